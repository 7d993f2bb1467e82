//! Gueron, Indocrypt 2011: alternative forms of each kernel, timed on this CPU. `docs/papers/techniques.md`
//! discusses the results.

mod claim;
mod measure;
mod page;
mod tutorial;

use cyclesmith_techniques::Topic;

use self::claim::RULE;
use self::measure::PASSES;
use self::tutorial::PARTS;
use super::{Paper, Progress, Report};
use cyclesmith_study::Error;

pub(super) const PAPER: Paper = Paper {
    name: "gueron",
    title: "Gueron: Software Optimizations for Cryptographic Primitives on General Purpose x86_64 Platforms",
    steps: PASSES * Topic::ALL.len(),
    fill,
};

fn fill(report: &mut Report, progress: Progress<'_>) -> Result<(), Error> {
    report.rule = RULE;
    report.page.paragraph(
        "Each form's output is checked against an independent implementation, and so is the \
         library's. The forms of an experiment then take turns on one core. A figure is the best of \
         many short samples, and its spread is how much slower the median was; a claim has the \
         greater spread of its two forms. Published figures are Sandy Bridge's, from the tutorial's \
         text and tables. Pairs that it only sets side by side, and forms that came after it, are \
         put as claims too. A form marked unsafe leaks secrets through the cache.",
    );
    let measured = measure::measure(PARTS.map(|part| part.topic), progress)?;
    for (part, experiments) in PARTS.iter().zip(&measured) {
        page::part(report, part, experiments)?;
    }
    Ok(())
}
