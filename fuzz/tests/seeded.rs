//! Each fuzz target on its seeds, and on seeded mutations of them.

use fastrand::Rng;

const EDGES: [&str; 12] = [
    "",
    "0",
    "1",
    "-1",
    "255",
    "65536",
    "4294967296",
    "18446744073709551615",
    "1e999",
    "é",
    "\r",
    "\0",
];

/// One change to a byte, to a word or to the length.
fn mutate(random: &mut Rng, seed: &[u8]) -> Vec<u8> {
    let mut words: Vec<&[u8]> = seed
        .chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric())
        .collect();
    let (word, byte) = (random.usize(..words.len()), random.usize(..seed.len()));
    match random.u8(..6) {
        0 => return seed[..byte].to_vec(),
        1 | 2 => return [&seed[..byte], &[random.u8(..)], &seed[byte + 1..]].concat(),
        3 => words[word] = EDGES[random.usize(..EDGES.len())].as_bytes(),
        _ => words[word] = words[random.usize(..words.len())],
    }
    words.concat()
}

fn survives(name: &str, rounds: usize) {
    let fuzzer = cyclesmith_fuzz::find(name).unwrap();
    let mut seeds = (fuzzer.seeds)();
    seeds.sort_by_key(Vec::len);
    let mut random = Rng::with_seed(1);
    let mut accepted = 0;
    for round in 0..rounds {
        let input = mutate(&mut random, &seeds[round % seeds.len()]);
        let verdict = std::panic::catch_unwind(|| (fuzzer.check)(&input));
        let verdict = verdict.unwrap_or_else(|_| panic!("on {}", input.escape_ascii()));
        accepted += usize::from(verdict);
    }
    // A target that refuses everything, or nothing, is not reaching its code.
    assert!(0 < accepted && accepted < rounds, "{accepted} of {rounds}");
}

macro_rules! seeded {
    ($($name:ident: $rounds:literal,)*) => {$(
        #[test]
        fn $name() {
            survives(stringify!($name), $rounds);
        }
    )*};
}

seeded! {
    backends: 800,
    checksums: 2000,
    elf: 300,
    encrypted: 1000,
    isa: 100,
    kernel: 100,
    keys: 400,
    machine: 200,
    study: 2000,
    trace: 3000,
}
