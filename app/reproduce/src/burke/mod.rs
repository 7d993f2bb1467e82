//! Burke, McDonald and Austin, ASPLOS 2000. `docs/papers/burke.md` discusses the results.

mod analysis;
mod measure;
mod session;
mod speedup;

use cyclesmith_report::{Chart, Style};
use cyclesmith_study::parallel;

use self::measure::CIPHERS;
use super::{Paper, Progress, Report};
use cyclesmith_study::Error;

pub(super) const PAPER: Paper = Paper {
    name: "burke",
    title: "Burke, McDonald and Austin: Architectural Support for Fast Symmetric-Key Cryptography",
    steps: CIPHERS.len(),
    fill,
};

fn fill(report: &mut Report, progress: Progress<'_>) -> Result<(), Error> {
    let ciphers = parallel::map(&CIPHERS, |&cipher| {
        measure::measure(cipher).inspect(|_| progress())
    })?;
    session::shares(report)?;
    report.page.heading("The simulated figures");
    report.page.paragraph("Each cipher encrypts 4 KiB, in CBC mode but for RC4, under a 128-bit key (168 for 3DES). \
         RC6 has the paper's 18 rounds. Only Figure 6 counts key setup. The paper compiled its \
         baselines from C and wrote the other code by hand; all of ours is compiled from one kernel \
         for each cipher. Published values are those in the paper's text, not read from its charts.",
    );
    analysis::throughput(report, &ciphers);
    analysis::bottlenecks(report, &ciphers);
    analysis::setup(report, &ciphers);
    analysis::mix(report, &ciphers);
    analysis::values(report, &ciphers);
    speedup::speedups(report, &ciphers);
    Ok(())
}

fn by_cipher(style: Style, title: &str, y_label: &str) -> Chart {
    let names = CIPHERS.map(|(name, _)| name);
    Chart::new(style, title, ("cipher", names), y_label)
}

/// What `published` gives for the cipher called `name`.
fn given<T: Copy>(published: &[(&str, T)], name: &str) -> Option<T> {
    let found = published.iter().find(|(cipher, _)| *cipher == name);
    found.map(|&(_, value)| value)
}

fn ratio(a: u64, b: u64) -> f64 {
    a as f64 / b as f64
}
