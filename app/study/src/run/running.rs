//! One run of a checked program, and the rows that it leaves.

use std::path::Path;

use cyclesmith_sim::{Counters, FastPaths, Observer, Process, Simulator, Skip, Streams};
use serde::Serialize;

use super::{Invocation, KEEP_IT, NO_SYMBOL, Program, entries, messages};
use crate::Error;
use crate::sim::{RealCore, Row};
use crate::sort::sorted_by;

/// The part of a run that is timed.
#[derive(Clone, Copy, Debug)]
pub enum Timed<'a> {
    All,
    /// It counts only instructions.
    Nothing,
    AfterInstructions(u64),
    FromFunction(&'a str),
}

/// The whole run, the measured function with all that it calls, one core, or the code of one symbol.
#[derive(Serialize)]
pub struct ProgramRow {
    #[serde(flatten)]
    pub run: Row,
    pub function: Option<String>,
    pub calls: Option<u64>,
    pub symbol: Option<String>,
    pub core: Option<usize>,
    /// The lines that came from another core's first-level cache, if there are other cores.
    pub line_transfers: Option<u64>,
    /// Those that ran before timing started, if some were to be skipped.
    pub skipped_instructions: Option<u64>,
}

pub struct Finished {
    /// The program's exit status, unless it went wrong.
    pub status: Result<u8, Error>,
    pub total: ProgramRow,
    /// None, unless there are several.
    pub cores: Vec<ProgramRow>,
    /// The most expensive first.
    pub symbols: Vec<ProgramRow>,
    pub warnings: Vec<String>,
}

impl Program<'_> {
    pub fn run(&self, timed: Timed, paths: FastPaths, streams: Streams) -> Result<Finished, Error> {
        let (name, is_timed) = (self.invocation.name, !matches!(timed, Timed::Nothing));
        let simulator = match is_timed {
            true => Simulator::timed(&self.target)?,
            false => Simulator::functional(&self.target)?,
        };
        let mut process = self.load(simulator.with_fast_paths(paths))?;
        let unreached = match timed {
            Timed::All | Timed::Nothing => None,
            Timed::AfterInstructions(count) => {
                process.skip(Skip::Instructions(count));
                Some(": skip fewer".to_owned())
            }
            Timed::FromFunction(function) => {
                process.skip(Skip::Until(entries(&self.symbols, function, name)?));
                Some(format!(": it never called `{function}`; {KEEP_IT}"))
            }
        };
        let mut finished = self.finish(&mut process, is_timed, streams, &mut ());
        let simulator = process.simulator();
        if let (Some(why), None, Ok(status)) = (unreached, simulator.skipped(), &finished.status) {
            finished.status = Err(Error::Failed(format!(
                "{name} ended with status {status} after {} instructions, and none was timed{why}",
                simulator.instructions()
            )));
        }
        Ok(finished)
    }

    /// The RTL of the machine's core, from `checkout` or else from its package.
    pub fn core(&self, checkout: Option<&Path>) -> Result<RealCore, Error> {
        RealCore::build(&self.target, checkout)
    }

    /// One run, on the model and on the RTL at once.
    pub fn run_on_core(&self, core: &RealCore, streams: Streams) -> Result<Finished, Error> {
        let (mut finished, stand_in) = core.beside(&self.target, |simulator| {
            Ok(self.finish(&mut self.load(simulator)?, true, streams, &mut ()))
        })?;
        finished.warnings.extend(stand_in.map(|stand_in| {
            format!(
                "the core traps on {} of the instructions run, first on {}; the simulator did them \
                 in its place, and the RTL's cycles leave out what a trap handler would take",
                stand_in.count, stand_in.first
            )
        }));
        Ok(finished)
    }

    pub(crate) fn finish(
        &self,
        process: &mut Process,
        timed: bool,
        streams: Streams,
        observer: &mut dyn Observer,
    ) -> Finished {
        let Invocation {
            name,
            function,
            max_instructions,
            ..
        } = self.invocation;
        let status = process.run(streams, max_instructions, observer);
        let (bytes, calls) = (process.bytes_read(), function.map(|_| process.calls()));
        let mut warnings = Vec::from_iter(self.isa_warning.clone());
        let notices = process.notices().iter();
        warnings.extend(notices.map(|notice| messages::warning(self, notice)));
        if let (Some(function), Some(0), Ok(_)) = (function, calls, &status) {
            warnings.push(format!("`{function}` was never called; {KEEP_IT}"));
        }
        let skipped = process.simulator().skipped();
        let has_cores = self.invocation.linux.cores > 1;
        let row = |counters: &Counters, code_bytes, calls, symbol: Option<&str>| ProgramRow {
            run: Row {
                code_bytes,
                ..Row::new(name, &self.target, bytes, counters, timed)
            },
            function: function.map(str::to_owned),
            calls,
            symbol: symbol.map(str::to_owned),
            core: None,
            line_transfers: (timed && has_cores).then_some(counters.line_transfers),
            skipped_instructions: skipped.map(|skipped| skipped.instructions),
        };
        let by_core = process.by_core();
        let mut total: Counters = by_core.iter().copied().sum();
        if has_cores && function.is_none() {
            total.cycles = process.elapsed_cycles();
        }
        let cores = by_core.iter().enumerate().map(|(core, part)| ProgramRow {
            core: Some(core),
            ..row(part, None, None, None)
        });
        let cost = |part: &Counters| (part.cycles, part.instructions);
        let parts = sorted_by(process.by_symbol(), |a, b| cost(&b.1).cmp(&cost(&a.1)));
        let symbols = parts.iter().map(|(symbol, part)| {
            row(
                part,
                symbol.map(|symbol| symbol.bytes),
                None,
                Some(symbol.map_or(NO_SYMBOL, |symbol| &symbol.name)),
            )
        });
        let code_bytes = match function {
            Some(_) => (parts
                .iter()
                .filter_map(|(symbol, _)| symbol.map(|symbol| symbol.bytes)))
            .sum(),
            None => self.code_bytes,
        };
        Finished {
            status: status.map_err(|fault| messages::failure(self, &fault)),
            total: row(&total, Some(code_bytes), calls, None),
            cores: cores.filter(|_| has_cores).collect(),
            symbols: symbols.collect(),
            warnings,
        }
    }
}
