//! `reproduce`: a paper's figures, computed afresh and set beside the published ones. Internal to
//! Cyclesmith: no stable interface.
//!
//! A paper is a module with one function that fills a `Report`, and a line in `PAPERS`.

#![forbid(unsafe_code)]

mod burke;
mod cryptomaniac;
mod finding;
mod gueron;
mod pax;
mod report;
mod verdict;

use std::path::{Path, PathBuf};

pub use self::finding::Row;
use self::report::Report;
pub use self::report::{causes, columns};
pub use self::verdict::{Bound, Verdict};
use cyclesmith_study::{Error, unknown};

/// Called once for each of a paper's steps, from any thread.
pub type Progress<'a> = &'a (dyn Fn() + Sync);

pub struct Paper {
    pub name: &'static str,
    title: &'static str,
    pub steps: usize,
    fill: fn(&mut Report, Progress<'_>) -> Result<(), Error>,
}

static PAPERS: &[Paper] = &[burke::PAPER, cryptomaniac::PAPER, pax::PAPER, gueron::PAPER];

/// The paper with this name, or else all.
pub fn papers(name: Option<&str>) -> Result<&'static [Paper], Error> {
    let Some(name) = name else {
        return Ok(PAPERS);
    };
    let names = || PAPERS.iter().map(|paper| paper.name);
    let mut papers = PAPERS.iter();
    let found = papers.find(|paper| paper.name.eq_ignore_ascii_case(name));
    found.map(std::slice::from_ref).ok_or_else(|| {
        let advice = format!("choose from {}", Vec::from_iter(names()).join(", "));
        unknown("paper", name, names(), &advice)
    })
}

pub struct Outcome {
    pub rows: Vec<Row>,
    /// How the verdicts were reached.
    pub rules: Vec<&'static str>,
    /// The pages that were written.
    pub pages: Vec<PathBuf>,
}

/// With a `folder`, writes there each paper's page, rows and charts, and for several, one page for all.
pub fn run(
    papers: &[Paper],
    folder: Option<&Path>,
    progress: Progress<'_>,
) -> Result<Outcome, Error> {
    if let Some(folder) = folder {
        report::check_folder(papers, folder)?;
    }
    let (mut reports, mut pages) = (Vec::new(), Vec::new());
    for paper in papers {
        let mut report = Report::new(paper.name, paper.title);
        (paper.fill)(&mut report, progress)?;
        pages.extend(folder.map(|folder| report.write(folder)).transpose()?);
        reports.push(report);
    }
    if let Some(folder) = folder.filter(|_| papers.len() > 1) {
        pages.push(report::write_together(&reports, folder)?);
    }
    let mut rules = Vec::from_iter(reports.iter().map(|report| report.rule));
    rules.dedup();
    let rows = reports.into_iter().flat_map(|report| report.rows).collect();
    Ok(Outcome { rows, rules, pages })
}
