//! `discover`: the instructions that speed a workload up most within an area.

mod bench;
mod budget;
mod file;
mod front;
mod kernel;
mod page;
mod rounds;
mod work;

use std::ffi::{OsStr, OsString};
use std::time::{Duration, Instant};

use cyclesmith_search::{Profile, Search};

use self::bench::Bench;
pub use self::budget::Budget;
pub use self::front::Row;
use crate::sim::{self, Kernel, Subject, TargetNames};
use crate::try_extension::usual;
use crate::{Error, parallel};

pub struct Request<'a> {
    pub target: TargetNames<'a>,
    /// Algorithms or kernel files. With none, those that `try` runs.
    pub algorithms: &'a [OsString],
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
    pub notes: Vec<String>,
}

impl Request<'_> {
    /// `tell` is given each stage of the work.
    pub fn run(&self, tell: &(dyn Fn(String) + Sync)) -> Result<Discovery, Error> {
        let deadline = Instant::now().checked_add(self.time_limit);
        let mut bench = Bench::new(self)?;
        let base = bench.base().clone();
        tell("profiling".into());
        let names: Vec<&OsStr> = match self.algorithms {
            [] => usual(),
            names => names.iter().map(OsString::as_os_str).collect(),
        };
        let subjects: Vec<Subject> = names.iter().map(Subject::find).collect::<Result<_, _>>()?;
        let kernels = Kernel::load_each(&subjects, self.parameters, &|_| false, &base)?;
        let profiled = parallel::map(&kernels, |kernel| kernel::profile(kernel, &base, &self.job))?;
        let (works, profiles): (_, Vec<Profile>) = profiled.into_iter().unzip();
        bench.take(works)?;

        tell("sizing the core".into());
        let allowance = self.area.allowance(&bench)?;
        tell("finding candidates".into());
        let limits = bench.limits(self, allowance.kge)?;
        let mut search = Search::new(&profiles, limits, |text| bench.appraise(text))?;
        let tally = rounds::explore(&mut search, &bench, allowance.kge, deadline, tell)?;

        if std::env::var_os("DUMP").is_some() {
            let mut ps = search.points().to_vec();
            ps.sort_by(|a, b| b.speed.total_cmp(&a.speed));
            for p in ps.iter().take(60) {
                eprintln!(
                    "{:.3} {:.0} {:.0} {} {:?}",
                    p.speed.exp(),
                    p.estimate,
                    p.gates,
                    p.is_settled,
                    search
                        .instructions(&p.design)
                        .iter()
                        .map(|e| format!("{}#{}", e.1.name, e.0))
                        .collect::<Vec<_>>()
                );
            }
            let all = Vec::from_iter(0..25);
            for n in all {
                eprint!("#{n} {}", search.instructions(&[n])[0].1.text);
            }
        } //DUMP
        tell("checking the front".into());
        let front = front::measure(&search, &bench, &allowance)?;
        let chosen = front
            .last()
            .ok_or_else(|| front::why_none(&search, &bench, &allowance))?;
        let shares = front::shares(&search, &bench, chosen)?;
        let mut notes = vec![bench.comparison(), tally.note(self.time_limit)];
        notes.extend(bench.area_notes(&allowance));
        let rows = front::rows(&bench, &front, &allowance);
        Ok(Discovery {
            file: file::text(&bench, chosen, &shares),
            html: page::page(&bench, &rows, chosen, &shares, &notes),
            rows,
            notes,
        })
    }
}
