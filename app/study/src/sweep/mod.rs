//! `sweep`: every point of a study, on all cores, into a folder that can be resumed and shared.

mod against_area;
mod along;
mod area;
mod chart_files;
mod inputs;
mod journal;
mod page;
mod panels;
mod provenance;
mod quantity;
mod study;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use cyclesmith_files::results;
use serde_json::Value;

use self::area::{Area, Areas};
use self::inputs::{Design, Loader, job_name};
use self::journal::Journal;
pub use self::page::columns;
pub use self::study::Study;
use self::study::{Point, Role, text};
use crate::sim::Built;
use crate::sort::sorted_by;
use crate::{Error, parallel, synth};

/// The columns of `sim`, one for each other axis, and then where the row came from.
pub type Row = serde_json::Map<String, Value>;

/// The columns that lead every row, even when every point fails.
const FIRST_COLUMNS: [&str; 8] = [
    "algorithm",
    "machine",
    "isa",
    "bytes",
    "instructions",
    "cycles",
    "setup_cycles",
    "cycles_per_byte",
];

const ROWS_FILE: &str = "results.csv";
const PAGE_FILE: &str = "index.html";

/// Whether a text is a sweep's rows, its page or one of its charts.
fn is_a_result(text: &str) -> bool {
    let header = text.lines().next().unwrap_or_default();
    let is_rows = header.starts_with("algorithm,machine,isa,") && header.contains(",sources,point");
    is_rows
        || chart_files::sealed_as(text).is_some()
        || (header == "<!doctype html>" && text.contains("results.csv, beside this page, has"))
}

/// One of `count` parts of a study, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers = (text.split_once('/')).map(|(i, n)| (i.trim().parse(), n.trim().parse()));
        match numbers {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => {
                Ok(Self { number, count })
            }
            _ => Err(Error::Usage(
                "write I/N with I from 1 to N, as in 1/4".into(),
            )),
        }
    }
}

pub struct Outcome {
    /// In the study's order. A failed point has its `error` and no figures.
    pub rows: Vec<Row>,
    /// How many of them the folder held already.
    pub reused: usize,
    pub failed: usize,
    /// The CSV, the page and the folder of charts, which a shard does not write.
    pub written: Option<[PathBuf; 3]>,
    /// Why a study that asks for areas got none.
    pub no_area: Option<String>,
    /// Each different error, with the points that it stopped.
    pub failures: Vec<String>,
}

pub struct Sweep<'a> {
    study: &'a Study,
    folder: &'a Path,
    shard: Option<Shard>,
    journal: Journal,
    done: HashMap<String, Row>,
    loader: Loader<'a>,
}

/// A row, and whether an earlier run made it.
type Found = (Row, bool);

impl<'a> Sweep<'a> {
    pub fn open(study: &'a Study, folder: &'a Path, shard: Option<Shard>) -> Result<Self, Error> {
        let stem = shard.map_or("run".into(), |Shard { number, count }| {
            format!("shard-{number}-of-{count}-run")
        });
        if shard.is_none() {
            results::Folder::new(folder, is_a_result).check([ROWS_FILE, PAGE_FILE])?;
            if study.wants_area {
                synth::library(&[])?;
            }
        }
        let journal = Journal::open(folder.join("journal"), stem)?;
        Ok(Self {
            study,
            folder,
            shard,
            done: journal.read()?,
            journal,
            loader: Loader::new(study),
        })
    }

    /// This run's points, in groups that differ only in what is run, and so share their code.
    /// Shards take the groups in turn, so that each gets its part of the slow ones.
    fn groups(&self) -> Vec<Vec<usize>> {
        let axes = &self.study.axes;
        let inner = axes.partition_point(|axis| !axis.role.keeps_the_code());
        let size = self.study.stride(inner);
        let groups = self.study.points() / size;
        let Shard { number, count } = self.shard.unwrap_or(Shard {
            number: 1,
            count: 1,
        });
        // With too few groups to go round, the shards take points in turn instead.
        let unit = if groups >= count { size } else { 1 };
        let ours = |point: &usize| point / unit % count == number - 1;
        (0..groups)
            .map(|group| Vec::from_iter((group * size..(group + 1) * size).filter(ours)))
            .filter(|points| !points.is_empty())
            .collect()
    }

    fn synthesises(&self) -> bool {
        self.study.wants_area && self.shard.is_none()
    }

    /// The points to simulate, and the designs to synthesise.
    pub fn steps(&self) -> usize {
        let designs = usize::from(self.synthesises()) * study::designs(&self.study.axes);
        self.groups().iter().map(Vec::len).sum::<usize>() + designs
    }

    /// Calls `progress` after each step. Unless this is a shard, writes the CSV, the page and the charts.
    pub fn run(&self, progress: &(dyn Fn() + Sync)) -> Result<Outcome, Error> {
        let found = self.points(progress)?;
        self.journal.finish()?;
        let reused = found.iter().filter(|(_, reused)| *reused).count();
        let mut rows = self.aligned(found.into_iter().map(|(row, _)| row).collect());
        let areas = match self.synthesises() {
            true => area::measure(self.study, &self.loader, &mut rows, progress),
            false => Areas::new(),
        };
        let outcome = Outcome {
            no_area: self.no_area(&areas),
            failures: self.failures(&rows),
            failed: rows.iter().filter(|row| !row["error"].is_null()).count(),
            written: (self.shard.is_none()).then(|| {
                [ROWS_FILE, PAGE_FILE, chart_files::FOLDER].map(|name| self.folder.join(name))
            }),
            rows,
            reused,
        };
        if self.shard.is_none() {
            self.write(&outcome, &areas)?;
        }
        Ok(outcome)
    }

    /// In the study's order. They run in the order of their code, since each thread takes a stretch
    /// of them, and would otherwise wait for what another is compiling.
    fn points(&self, progress: &(dyn Fn() + Sync)) -> Result<Vec<Found>, Error> {
        let keyed = |points: Vec<usize>| (self.study.first_with_code_of(points[0]), points);
        let groups = sorted_by(self.groups().into_iter().map(keyed).collect(), Ord::cmp);
        let run = |(_, points): &(_, Vec<usize>)| Ok((points[0], self.group(points, progress)?));
        let found = sorted_by(parallel::map(&groups, run)?, |a, b| a.0.cmp(&b.0));
        Ok(found.into_iter().flat_map(|(_, found)| found).collect())
    }

    fn no_area(&self, areas: &Areas) -> Option<String> {
        let (design, Area::Unknown(why)) = areas.first()? else {
            return None;
        };
        let none = areas
            .iter()
            .all(|(_, area)| matches!(area, Area::Unknown(_)));
        none.then(|| {
            format!(
                "the study has `area = true`, but no design has an area; for {}: {why}",
                design.describe(self.study)
            )
        })
    }

    /// The page comes after the charts that it links to.
    fn write(&self, outcome: &Outcome, areas: &Areas) -> Result<(), Error> {
        let (page, charts) = page::page(self.study, outcome, areas);
        let rows = [(ROWS_FILE.into(), cyclesmith_report::csv(&outcome.rows)?)];
        let files = [&rows, &charts.0[..], &[(PAGE_FILE.into(), page.html())]].concat();
        results::Folder::new(self.folder, is_a_result).write(&files)?;
        charts.remove_others(self.folder)
    }

    /// Only trouble with the folder is an error here. A point's own failure is a row.
    fn group(&self, indices: &[usize], progress: &(dyn Fn() + Sync)) -> Result<Vec<Found>, Error> {
        let points: Vec<Point<'_>> = indices.iter().map(|&i| self.study.point(i)).collect();
        let design = guarded(|| self.loader.design(&points[0]));
        let files = design.as_ref().map_or(&[][..], |design| &design.files);
        provenance::keep_copies(files, &self.folder.join("sources"))?;
        let sources = provenance::sources(files);
        let fingerprints = points.iter().map(|p| provenance::fingerprint(p, &sources));
        let fingerprints: Vec<String> = fingerprints.collect();

        // Nothing is compiled for a group that is done.
        let wanted = fingerprints.iter().any(|key| !self.done.contains_key(key));
        let build = wanted.then(|| guarded(|| self.loader.build(borrowed(&design)?)));
        let found = |point: &Point<'_>, fingerprint: &String| {
            let (Some(build), None) = (&build, self.done.get(fingerprint)) else {
                return Ok((self.done[fingerprint].clone(), true));
            };
            let measured = guarded(|| self.measure(borrowed(&design)?, borrowed(build)?, point));
            let mut row = measured.clone().unwrap_or_default();
            if let Ok(design) = &design {
                row.insert("isa".into(), design.isa.clone().into());
            }
            for (axis, value) in &point.0 {
                // An operation on numbers has no bytes, whatever the study asks of other kernels.
                if axis.role != Role::Bytes || measured.is_err() {
                    row.insert(axis.column(), (*value).clone());
                }
            }
            row.insert(
                "error".into(),
                measured.as_ref().err().map(Error::to_string).into(),
            );
            row.insert("cyclesmith".into(), provenance::PROGRAM.clone().into());
            row.insert("sources".into(), sources.clone().into());
            row.insert("point".into(), fingerprint.clone().into());
            // A failed point stays out of the journal, so that the next run tries it again.
            if measured.is_ok() {
                self.journal.append(fingerprint, &row)?;
            }
            Ok((row, false))
        };
        let each = Vec::from_iter(points.iter().zip(&fingerprints));
        parallel::map(&each, |(point, fingerprint)| {
            found(point, fingerprint).inspect(|_| progress())
        })
    }

    fn measure(&self, design: &Design, built: &Built, point: &Point<'_>) -> Result<Row, Error> {
        let job = self.loader.job(design, point)?;
        let run = built.run(&job_name(point), &job)?;
        Ok(cyclesmith_report::columns(&built.build.row(&job, &run))?)
    }

    /// Gives every row the same columns, in the order of the study as it now stands.
    fn aligned(&self, rows: Vec<Row>) -> Vec<Row> {
        let mut columns = FIRST_COLUMNS.map(String::from).to_vec();
        let good = rows.iter().find(|row| row["error"].is_null());
        let axes = self.study.axes.iter().map(|axis| axis.column());
        let others = good.or(rows.first()).into_iter().flat_map(Row::keys);
        for name in axes.chain(others.cloned()) {
            if !columns.contains(&name) {
                columns.push(name);
            }
        }
        let align = |mut row: Row| {
            let cell = |name: &String| (name.clone(), row.swap_remove(name).unwrap_or_default());
            columns.iter().map(cell).collect()
        };
        rows.into_iter().map(align).collect()
    }

    fn failures(&self, rows: &[Row]) -> Vec<String> {
        let mut groups: Vec<(&str, &Row, usize)> = Vec::new();
        let mut places: HashMap<&str, usize> = HashMap::new();
        for row in rows {
            let Some(error) = row["error"].as_str() else {
                continue;
            };
            match places.entry(error) {
                Entry::Occupied(place) => groups[*place.get()].2 += 1,
                Entry::Vacant(place) => {
                    place.insert(groups.len());
                    groups.push((error, row, 0));
                }
            }
        }
        let describe = |(error, row, others): (&str, &Row, usize)| {
            let columns = self.study.axes.iter().map(|axis| axis.column());
            let values = columns.map(|name| format!("{name}={}", text(&row[&name])));
            let point = values.collect::<Vec<_>>().join(" ");
            match others {
                0 => format!("at {point}:\n{error}"),
                _ => format!("at {point}, and {others} more:\n{error}"),
            }
        };
        groups.into_iter().map(describe).collect()
    }
}

fn borrowed<T>(result: &Result<T, Error>) -> Result<&T, Error> {
    result.as_ref().map_err(Error::clone)
}

/// A fault in the program itself should cost one point, not a night's work.
fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::Failed(
            "Cyclesmith itself failed here; please report it".into(),
        ))
    })
}
