//! A program's cycles on one machine, without an extension and with it.

use std::path::Path;

use super::program::{Gain, Line, ProgramTrial, Uses};
use super::speedup::{Details, Speedup};
use crate::Error;
use crate::sim::{RealCore, Target};

/// As in `main.c:12,13 util.h:7`, or `mix+0x1c,0x2a`.
pub(crate) fn places(uses: &Uses) -> String {
    let parts = |line: &Line| match line {
        Line::Source { file, line } => {
            let name = Path::new(file).file_name().unwrap_or_default();
            (format!("{}:", name.display()), line.to_string())
        }
        Line::Code { symbol, offset } => {
            let name = symbol.as_ref().map(|symbol| format!("{symbol}+"));
            (name.unwrap_or_default(), format!("{offset:#x}"))
        }
    };
    let lines = Vec::from_iter(uses.lines.keys().map(parts));
    let groups = lines.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let numbers = Vec::from_iter(group.iter().map(|(_, number)| number.as_str()));
        format!("{}{}", group[0].0, numbers.join(","))
    });
    Vec::from_iter(groups).join(" ")
}

fn note(trial: &ProgramTrial, gain: &Gain) -> Option<String> {
    let original = trial.original().cycles;
    let faster = (gain.before.cycles < original).then(|| {
        format!("the program itself takes {original} cycles, but compiling the same blocks again with no extension is faster, and the speedup is over that")
    });
    let rejected = gain.rejected.map(|_| {
        "where the extension could be used, the code is as fast without it, so the program is left as it was".into()
    });
    let unfitted = (gain.unfitted > 0).then(|| {
        format!(
            "blocks that could use the extension but lacked the registers or the room: {}",
            gain.unfitted
        )
    });
    let notes = faster.into_iter().chain(rejected).chain(unfitted);
    notes.reduce(|notes, next| format!("{notes}; {next}"))
}

/// `whole` has the extension from instruction number `first`, and so has `core`.
pub(super) fn row(
    trial: &ProgramTrial,
    (whole, first): (&Target, usize),
    core: Option<&RealCore>,
) -> Result<Speedup, Error> {
    let gain = trial.with(whole, first)?;
    let rtl = core
        .map(|core| trial.on_core(core, whole, &gain))
        .transpose()?;
    let mnemonic = |uses: &Uses| whole.isa().instructions[uses.instruction].mnemonic.clone();
    let used_at = (gain.uses.iter()).map(|uses| format!("{} at {}", mnemonic(uses), places(uses)));
    let (bytes, code_bytes) = trial.sizes();
    Ok(Speedup {
        algorithm: trial.name().into(),
        machine: whole.machine().name.clone(),
        base_isa: trial.base().isa_name().into(),
        isa: whole.isa_name().replace("+machine_mode+", "+"),
        speedup: Some(gain.speedup()),
        bytes: Some(bytes),
        base_cycles: Some(gain.before.cycles),
        cycles: Some(gain.after.cycles),
        base_instructions: Some(gain.before.instructions),
        instructions: Some(gain.after.instructions),
        uses: Some(gain.uses.iter().map(|uses| uses.count).sum()),
        used_at: used_at.reduce(|all, next| format!("{all}; {next}")),
        note: note(trial, &gain),
        details: Details {
            base_code_bytes: Some(code_bytes),
            code_bytes: code_bytes.checked_sub(gain.bytes_saved),
            sites_matched: Some(gain.uses.iter().map(|uses| uses.sites as u64).sum()),
            evidence: whole.machine().evidence.name(),
            rtl_speedup: rtl.map(|(before, after)| before as f64 / after as f64),
            rtl_base_cycles: rtl.map(|(before, _)| before),
            rtl_cycles: rtl.map(|(_, after)| after),
            function: trial.functions().map(str::to_owned),
            program_speedup: Some(gain.program_speedup()),
            program_base_cycles: Some(gain.before.program_cycles),
            program_cycles: Some(gain.after.program_cycles),
            mnemonics: gain.uses.iter().map(mnemonic).collect(),
            warnings: trial.warnings().to_vec(),
            ..Details::default()
        },
    })
}
