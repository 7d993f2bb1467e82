//! Wu, Weaver and Austin, ISCA 2001. `docs/papers/cryptomaniac.md` discusses the results.

mod alpha;
mod designs;
mod measure;
mod speed;
mod system;

use cyclesmith_report::{Chart, Style};
use cyclesmith_study::parallel;

use self::designs::Designs;
use self::measure::{CIPHERS, MACHINES};
use super::{Paper, Progress, Report};
use cyclesmith_study::Error;

pub(super) const PAPER: Paper = Paper {
    name: "cryptomaniac",
    title: "Wu, Weaver and Austin: CryptoManiac",
    steps: CIPHERS.len() + MACHINES.len(),
    fill,
};

fn fill(report: &mut Report, progress: Progress<'_>) -> Result<(), Error> {
    let ciphers = parallel::map(&CIPHERS, |cipher| {
        measure::measure(cipher).inspect(|_| progress())
    })?;
    let designs = Designs::synthesise(progress)?;
    report.page.paragraph(
        "Each cipher encrypts 4 KiB, in CBC mode but for RC4, and RC6 has the paper's 18 rounds. The \
         paper scheduled its kernels by hand; ours are compiled from the kernels that every other \
         machine runs. Published values are those in the paper's text and tables.",
    );
    alpha::headroom(report, &ciphers);
    alpha::bottlenecks(report, &ciphers);
    alpha::mix(report, &ciphers);
    speed::rounds(report, &ciphers);
    speed::half_crossbar(report, &ciphers);
    designs.table(report);
    speed::throughput(report, &ciphers, &designs);
    speed::against_area(report, &ciphers, &designs);
    system::response_times(report)
}

fn by_cipher(style: Style, title: &str, y_label: &str) -> Chart {
    let names = CIPHERS.iter().map(|cipher| cipher.name);
    Chart::new(style, title, ("cipher", names), y_label)
}

fn ratio(a: u64, b: u64) -> f64 {
    a as f64 / b as f64
}
