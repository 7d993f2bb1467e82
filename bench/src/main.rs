//! Races Cyclesmith against peer libraries on one core, and prints a Markdown table.

mod peers;
mod race;
mod races;
mod sessions;
mod symmetric;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// Run only the races whose names contain one of these; `$` matches the end of a name
    filters: Vec<String>,
    /// Milliseconds for each entrant in each race
    #[arg(long, default_value_t = 50)]
    milliseconds: u64,
    /// Show every peer, not only the fastest and OpenSSL
    #[arg(long)]
    all: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut races = races::all();
    if !arguments.filters.is_empty() {
        races.retain(|race| {
            arguments
                .filters
                .iter()
                .any(|filter| format!("{}$", race.name).contains(filter))
        });
    }
    if races.is_empty() {
        eprintln!("error: no race has such a name");
        return ExitCode::from(2);
    }
    println!("{}\n", peers::versions());
    println!("| Work | Cyclesmith | Cycles | Fastest peer | Ratio | OpenSSL | Ratio |");
    println!("|---|--:|--:|---|--:|--:|--:|");
    for race in races {
        let outcome = match race.run(Duration::from_millis(arguments.milliseconds)) {
            Ok(outcome) => outcome,
            Err(message) => {
                eprintln!("error: {message}");
                return ExitCode::FAILURE;
            }
        };
        let (scale, unit, cycles) = match race.bytes {
            Some(_) => (1e6, "MB/s", format!("{:.3}/B", outcome.cycles)),
            None => (1.0, "/s", format!("{:.0}", outcome.cycles)),
        };
        let (ours, peers) = (outcome.rates[0].1, &outcome.rates[1..]);
        let shown = if arguments.all { peers } else { &peers[..1] };
        let fastest: Vec<_> = shown
            .iter()
            .map(|(name, rate)| format!("{name} {:.0}", rate / scale))
            .collect();
        let openssl = match peers.iter().find(|(name, _)| *name == peers::openssl::NAME) {
            Some((_, rate)) => format!("{:.0} | {:.2}", rate / scale, ours / rate),
            None => "|".into(),
        };
        let (name, fastest, ratio) = (race.name, fastest.join(", "), ours / peers[0].1);
        println!(
            "| {name} | {:.0} {unit} | {cycles} | {fastest} | {ratio:.2} | {openssl} |",
            ours / scale
        );
    }
    ExitCode::SUCCESS
}
