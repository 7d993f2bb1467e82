//! Each fuzz target on its seeds, and on seeded mutations of them.

use std::ops::Range;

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

struct Seed {
    bytes: Vec<u8>,
    /// Where each word starts, and then where the last ends.
    words: Vec<usize>,
}

impl Seed {
    fn new(bytes: Vec<u8>) -> Self {
        let inside_word = |at: usize| bytes[at - 1..=at].iter().all(u8::is_ascii_alphanumeric);
        let starts =
            (0..=bytes.len()).filter(|&at| at == 0 || at == bytes.len() || !inside_word(at));
        let words = starts.collect();
        Self { bytes, words }
    }

    fn any_word(&self, random: &mut Rng) -> Range<usize> {
        let word = random.usize(..self.words.len() - 1);
        self.words[word]..self.words[word + 1]
    }

    /// One change to a byte, to a word or to the length.
    fn mutate(&self, random: &mut Rng) -> Vec<u8> {
        let bytes = &self.bytes[..];
        let (word, byte) = (self.any_word(random), random.usize(..bytes.len()));
        let (replaced, with) = match random.u8(..6) {
            0 => (byte..bytes.len(), &[][..]),
            1 | 2 => (byte..byte + 1, &[random.u8(..)][..]),
            3 => (word, EDGES[random.usize(..EDGES.len())].as_bytes()),
            _ => (word, &bytes[self.any_word(random)]),
        };
        [&bytes[..replaced.start], with, &bytes[replaced.end..]].concat()
    }
}

fn survives(name: &str, rounds: usize) {
    let fuzzer = cyclesmith_fuzz::find(name).unwrap();
    let mut seeds = (fuzzer.seeds)();
    seeds.sort_by_key(Vec::len);
    let seeds = Vec::from_iter(seeds.into_iter().map(Seed::new));
    let mut random = Rng::with_seed(1);
    let mut accepted = 0;
    for round in 0..rounds {
        // With more seeds than rounds, it takes some of every length.
        let seed = round * seeds.len().max(rounds) / rounds % seeds.len();
        let input = seeds[seed].mutate(&mut random);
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
    backends: 1100,
    checksums: 2000,
    elf: 300,
    encrypted: 1000,
    fast_paths: 100,
    isa: 100,
    kernel: 100,
    keys: 400,
    machine: 200,
    study: 2000,
    trace: 3000,
    translation: 150,
}
