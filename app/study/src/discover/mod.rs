//! `discover`: the instructions that speed a workload up most within an area.

mod bench;
mod budget;
mod file;
mod front;
mod kernel;
mod limits;
mod notes;
mod page;
mod program;
mod rounds;
mod samples;
mod work;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use cyclesmith_search::Search;

use self::bench::Bench;
pub use self::budget::Budget;
pub use self::front::Row;
use self::limits::{Ports, limits};
use self::rounds::{Rounds, Tally};
use crate::Error;
use crate::run::Invocation;
use crate::sim::{self, TargetNames};

pub struct Request<'a> {
    pub target: TargetNames<'a>,
    /// Algorithms or kernel files. With none and no program, those that `try` runs.
    pub algorithms: &'a [OsString],
    pub programs: &'a [Invocation<'a>],
    /// Each program's standard input.
    pub input: &'a [u8],
    pub parameters: &'a [(String, i128)],
    pub job: sim::Request,
    pub area: Budget,
    pub instructions: usize,
    /// The registers that one instruction may read and write, if not as many as the machine has ports for.
    pub reads: Option<usize>,
    pub writes: Option<usize>,
    pub may_load: bool,
    pub synthesise: bool,
    pub time_limit: Duration,
}

pub struct Discovery {
    /// From the cheapest. The last is the one chosen.
    pub rows: Vec<Row>,
    /// The text of the `.isa` file.
    pub file: String,
    pub html: String,
    /// What the figures mean.
    pub notes: Vec<String>,
    /// What may make them other than expected.
    pub warnings: Vec<String>,
}

impl Request<'_> {
    /// `tell` is given each stage of the work.
    pub fn run(&self, tell: &(dyn Fn(String) + Sync)) -> Result<Discovery, Error> {
        let (start, machine) = (Instant::now(), self.target.machine()?);
        let ports = Ports::of(self, &machine)?;
        tell("profiling".into());
        let (bench, profiles) = Bench::new(self, machine)?;
        tell("sizing the core".into());
        let allowances = self.area.allowances(&bench, ports.reads)?;

        let (mut tally, mut measured) = (Tally::default(), Vec::new());
        for (number, allowance) in (1..).zip(&allowances) {
            tell("finding candidates".into());
            let limits = limits(self, &bench, allowance, ports.writes)?;
            let mut search = Search::new(&profiles, limits, |text| bench.appraise(text))?;
            let rounds = Rounds {
                bench: &bench,
                gates: 1000.0 * allowance.kge,
                deadline: start.checked_add(self.time_limit / allowances.len() as u32 * number),
                tell,
            };
            rounds.explore(&mut search, &mut tally)?;
            tell("checking the front".into());
            measured.extend(front::measure(&search, &bench, allowance, &allowances)?);
        }
        let front = front::front(measured);
        let nothing = || Error::Failed(notes::nothing(&bench, &allowances[0], self.may_load));
        let chosen = front.last().ok_or_else(nothing)?;
        let without = front::without_each(&bench, chosen)?;
        let notes = notes::method(&bench, ports, &allowances, &tally);
        let warnings = notes::warnings(&bench, chosen, &tally);
        let rows = front::rows(&bench, &front);
        Ok(Discovery {
            file: file::text(&bench, self.target.overrides, chosen, &without),
            html: page::page(
                &bench,
                &rows,
                chosen,
                &without,
                &[&notes[..], &warnings].concat(),
            ),
            rows,
            notes,
            warnings,
        })
    }
}
