//! `reproduce`: a paper's figures, computed afresh and set beside the published ones. Internal to
//! Cyclesmith: no stable interface.
//!
//! A paper is a module with one function that fills a [`Report`], and a line in [`PAPERS`].

#![forbid(unsafe_code)]

mod burke;
mod cryptomaniac;
mod finding;
mod gueron;
mod pax;
mod report;

pub use self::finding::Row;
pub use self::report::{Report, causes, check_folder, columns, write_together};
use cyclesmith_study::{Error, unknown};

/// Called once for each of a paper's steps, from any thread.
pub type Progress<'a> = &'a (dyn Fn() + Sync);

pub struct Paper {
    pub name: &'static str,
    title: &'static str,
    pub steps: usize,
    fill: fn(&mut Report, Progress<'_>) -> Result<(), Error>,
}

pub static PAPERS: &[Paper] = &[burke::PAPER, cryptomaniac::PAPER, pax::PAPER, gueron::PAPER];

pub fn find(name: &str) -> Result<&'static Paper, Error> {
    let names = || PAPERS.iter().map(|paper| paper.name);
    let mut papers = PAPERS.iter();
    let found = papers.find(|paper| paper.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| {
        let advice = format!("choose from {}", Vec::from_iter(names()).join(", "));
        unknown("paper", name, names(), &advice)
    })
}

impl Paper {
    pub fn run(&self, progress: Progress<'_>) -> Result<Report, Error> {
        let mut report = Report::new(self.name, self.title);
        (self.fill)(&mut report, progress)?;
        Ok(report)
    }
}
