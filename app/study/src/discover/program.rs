//! One unmodified program of the workload: its profile, and its cycles when rewritten for new instructions.

use std::ffi::{OsStr, OsString};

use cyclesmith_search::Profile;

use super::work::{Run, Work};
use crate::Error;
use crate::run::{Invocation, Program};
use crate::sim::Target;
use crate::try_extension::ProgramTrial;
use crate::try_extension::program_row::places;
use crate::try_extension::uses::Use;

struct ProgramWork<'a> {
    trial: ProgramTrial<'a>,
    isa: Option<OsString>,
}

pub(super) fn profile<'a>(
    invocation: &Invocation<'a>,
    input: &'a [u8],
) -> Result<(Box<dyn Work + 'a>, Profile), Error> {
    let program = Program::for_rewriting(invocation.clone())?;
    let isa = program.isa();
    let trial = ProgramTrial::new(program, input)?;
    let profile = Profile {
        flow: trial.lifted().dataflow(),
        cycles: trial.original().cycles,
    };
    Ok((Box::new(ProgramWork { trial, isa }), profile))
}

impl Work for ProgramWork<'_> {
    fn name(&self) -> &str {
        self.trial.name()
    }

    fn conditions(&self) -> String {
        (self.trial.functions()).map_or("the whole run".into(), |names| format!("in {names}"))
    }

    fn base(&self) -> &Target {
        self.trial.base()
    }

    fn isa(&self) -> Option<&OsStr> {
        self.isa.as_deref()
    }

    fn cycles(&self) -> u64 {
        self.trial.original().cycles
    }

    /// What rewriting gains with no new instruction is not taken off its cycles.
    fn sample(&self, target: &Target, first: usize) -> Result<(u64, Vec<usize>), Error> {
        let gain = self.trial.with(target, first)?;
        let cycles = (self.cycles() as f64 / gain.speedup()).round() as u64;
        Ok((
            cycles,
            gain.uses.iter().map(|each| each.instruction).collect(),
        ))
    }

    fn run(&self, target: &Target, first: usize) -> Result<Run, Error> {
        let gain = self.trial.with(target, first)?;
        let uses = gain.uses.iter().map(|each| Use {
            mnemonic: target.isa().instructions[each.instruction].mnemonic.clone(),
            count: each.count,
            places: places(each),
        });
        Ok(Run {
            speedup: gain.speedup(),
            program_speedup: (self.trial.functions()).map(|_| gain.program_speedup()),
            instructions: gain.after.instructions,
            uses: uses.collect(),
            // Rewriting keeps each branch and each address.
            exposes_more: false,
            hot_code: (gain.hottest)
                .map_or_else(Default::default, |each| [each.before, each.after]),
        })
    }

    fn notes(&self) -> Vec<String> {
        let name = self.name();
        let within =
            (self.trial.functions()).map(|names| format!(" in {names}, with all that it calls"));
        let rewritten = format!(
            "The speedup of {name} is that of its cycles{}. Its hot blocks were rewritten, and its output checked. Recompiled with the instructions, it may gain more.",
            within.unwrap_or_default()
        );
        let warnings = self
            .trial
            .warnings()
            .iter()
            .map(|each| format!("{name}: {each}."));
        [rewritten].into_iter().chain(warnings).collect()
    }
}
