//! Derives the Boolean circuits for the S-boxes of DES or Serpent, and prints them as Rust.
//!
//! `cargo run --release -p cyclesmith-crypto --example circuits -- des|serpent RUNS MOVES`
//!
//! Each S-box gets the best of `RUNS` seeded searches of `MOVES` moves.

mod circuit;
#[path = "../../src/legacy/des/sboxes.rs"]
mod des;
mod search;
#[path = "../../src/legacy/serpent/sboxes.rs"]
mod serpent;

use std::process::ExitCode;

use circuit::{Circuit, Table, Timing};

/// Serpent's linear layer finishes words 0 and 2 last, and needs them first.
const FORWARD: Timing = Timing {
    arrivals: [2, 0, 2, 0],
    tails: [2, 0, 2, 0],
};

/// Decryption always has other blocks to work on, so only a long delay costs anything.
const INVERSE: Timing = Timing {
    arrivals: [0; 4],
    tails: [0; 4],
};

#[derive(Clone, Copy)]
struct Effort {
    runs: u64,
    moves: u32,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((functions, effort)) = parse(&arguments) else {
        eprintln!("usage: circuits des|serpent RUNS MOVES");
        return ExitCode::from(2);
    };
    println!("//! The S-boxes as circuits. Bits go in and come out least significant first.");
    println!(
        "//! Written by the example `circuits {}`.",
        arguments.join(" ")
    );
    println!("\nuse crate::legacy::word::Bits;");
    functions(effort);
    ExitCode::SUCCESS
}

fn parse(arguments: &[String]) -> Option<(fn(Effort), Effort)> {
    let [cipher, runs, moves] = arguments else {
        return None;
    };
    let functions = match cipher.as_str() {
        "des" => print_des,
        "serpent" => print_serpent,
        _ => return None,
    };
    let runs = runs.parse().ok().filter(|&runs| runs > 0)?;
    let moves = moves.parse().ok()?;
    Some((functions, Effort { runs, moves }))
}

fn print_des(effort: Effort) {
    for sbox in 0..8 {
        let gates = |circuit: &Circuit| circuit.gates.len() as f64;
        let circuit = best(6, |x| des::substitute(sbox, x), gates, effort);
        print!("\n{}", circuit.to_rust(&format!("s{}", sbox + 1)));
    }
}

fn print_serpent(effort: Effort) {
    let cost = |timing, weight| {
        move |circuit: &Circuit| circuit.gates.len() as f64 + weight * circuit.delay(timing) as f64
    };
    for (index, sbox) in serpent::SBOXES.into_iter().enumerate() {
        let mut inverse = [0; 16];
        (0..16).for_each(|x| inverse[usize::from(sbox[usize::from(x)])] = x);
        let forward = best(4, |x| sbox[x % 16], cost(FORWARD, 0.7), effort);
        let inverse = best(4, |x| inverse[x % 16], cost(INVERSE, 0.3), effort);
        print!("\n{}", forward.to_rust(&format!("s{index}")));
        print!("\n{}", inverse.to_rust(&format!("inverse_s{index}")));
    }
}

fn best(
    inputs: usize,
    sbox: impl Fn(usize) -> u8,
    cost: impl Fn(&Circuit) -> f64,
    Effort { runs, moves }: Effort,
) -> Circuit {
    let table = |bit| (0..64).map(|x| Table::from(sbox(x) >> bit & 1) << x).sum();
    let outputs: [Table; 4] = std::array::from_fn(table);
    (0..runs)
        .map(|seed| search::anneal(inputs, outputs, &cost, seed, moves))
        .min_by(|a, b| cost(a).total_cmp(&cost(b)))
        .expect("there is at least one run")
}
