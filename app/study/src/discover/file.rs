//! The chosen design as an `.isa` file, with what each instruction is for.

use std::fmt::Write;

use cyclesmith_report::figures::{percent, rounded};

use super::bench::Bench;
use super::front::Confirmed;
use super::notes::omissions;

const WIDEST: usize = 110;

/// Lines of comment. A file's name can't end one early, whatever is in it.
fn comment(text: &str) -> String {
    let (mut lines, mut line) = (String::new(), String::from("//"));
    for word in text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
    {
        if line.len() > 2 && line.len() + word.len() >= WIDEST {
            lines += &(std::mem::replace(&mut line, "//".into()) + "\n");
        }
        let _ = write!(line, " {word}");
    }
    lines + &line + "\n"
}

/// Sentences on where an instruction is used, and on the speedup `without` it.
pub(super) fn about(
    bench: &Bench<'_>,
    chosen: &Confirmed,
    mnemonic: &str,
    without: f64,
) -> Vec<String> {
    let uses = bench
        .works
        .iter()
        .zip(&chosen.runs)
        .filter_map(|(work, run)| {
            let own = run.uses.iter().find(|each| each.mnemonic == mnemonic)?;
            let share = percent(own.count as f64 / run.instructions as f64);
            Some(format!(
                "{share} of the instructions that {} now runs, at {}.",
                work.name(),
                own.places
            ))
        });
    let gain = format!(
        "It takes the speedup from {without:.2}x to {:.2}x.",
        chosen.speedup
    );
    uses.chain([gain]).collect()
}

/// `without` has the speedup without each instruction, and `overrides` are the machine's.
pub(super) fn text(
    bench: &Bench<'_>,
    overrides: &[String],
    chosen: &Confirmed,
    without: &[f64],
) -> String {
    let base = bench.base();
    let mut text = comment(&format!(
        "Found by `cyclesmith discover`. On {}{} and over {}, it takes {}{} kGE{} and gives these speedups:",
        base.machine().name,
        String::from_iter(overrides.iter().map(|each| format!(" with {each}"))),
        bench.base_names(),
        if bench.library.is_ok() {
            ""
        } else {
            "an estimated "
        },
        rounded(chosen.kge),
        (chosen.share).map_or(String::new(), |share| format!(
            ", or {} of the core,",
            percent(share)
        )),
    ));
    for (work, run) in bench.works.iter().zip(&chosen.runs) {
        let whole = (run.program_speedup).map_or(String::new(), |whole| {
            format!("; {whole:.2}x for the whole run")
        });
        text += &comment(&format!(
            "- {:.2}x for {} ({}){whole}",
            run.speedup,
            work.name(),
            work.conditions()
        ));
    }
    if bench.works.len() > 1 {
        text += &comment(&format!("- {:.2}x as their geometric mean", chosen.speedup));
    }
    text.extend(omissions(bench, chosen).iter().map(|each| comment(each)));
    let bits = base.isa().word_bits;
    let _ = writeln!(
        text,
        "assert(word_bits == {bits}, \"these instructions are for registers of {bits} bits\");"
    );
    for ((_, instruction), without) in chosen.instructions.iter().zip(without) {
        text += "\n";
        text.extend(
            about(bench, chosen, &instruction.name, *without)
                .iter()
                .map(|each| comment(each)),
        );
        text += &instruction.text;
    }
    text
}
