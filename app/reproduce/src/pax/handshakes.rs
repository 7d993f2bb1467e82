//! Figures 5 and 6: a server's handshakes a second, and the clock that a client needs.

use cyclesmith_report::{Chart, Style};
use cyclesmith_study::parallel;

use super::cores::{Core, ECDH, RSA, Runs};
use super::measure::WORD_SIZES;
use crate::Report;
use crate::finding::Finding;
use cyclesmith_plan::sizing::{self, Side};
use cyclesmith_study::Error;

const FAMILIES: [(&str, &str); 2] = [("RSA", RSA), ("ECC", ECDH)];
const SERVER_HZ: f64 = 1e9;
/// Issue width, memory pipes and multipliers.
const SHAPES: [[u32; 3]; 5] = [[1, 1, 1], [2, 1, 1], [4, 1, 1], [4, 2, 2], [8, 2, 2]];
const DELAYS_MS: [u32; 7] = [10, 20, 50, 100, 200, 500, 1000];

/// One side's cycles, without client authentication.
fn cycles(runs: &Runs, algorithm: &str, side: Side, core: &Core) -> Result<f64, Error> {
    let steps = sizing::steps(algorithm, side, false)?.into_iter();
    steps
        .map(|step| runs.cycles(&step.algorithm, step.operation, core))
        .sum()
}

pub(super) fn server(report: &mut Report, runs: &Runs) -> Result<(), Error> {
    let shapes = SHAPES.map(|[width, pipes, multipliers]| format!("{width}/{pipes}/{multipliers}"));
    let mut chart = Chart::new(
        Style::LogLines,
        "Handshakes on a 32-bit server at 1 GHz",
        ("issue width / memory pipes / multipliers", shapes.clone()),
        "handshakes a second",
    );
    let mut findings = Vec::new();
    for (family, algorithm) in FAMILIES {
        for (results, two_results) in [("one result", false), ("two results", true)] {
            let core = |shape| Core::wide(shape, two_results);
            let rates = parallel::map(&SHAPES, |&shape| {
                Ok(SERVER_HZ / cycles(runs, algorithm, Side::Server, &core(shape))?)
            })?;
            let name = format!("{family}, {results}");
            findings.extend(shapes.iter().zip(&rates).map(|(shape, &rate)| {
                Finding::new(
                    format!("Figure 5: {name}, {shape}"),
                    "handshakes/s",
                    rate,
                    None,
                )
            }));
            chart = chart.series(name, rates);
        }
    }
    report.page.heading("Figure 5: a server's handshakes");
    report.chart(
        "figure-5",
        &chart,
        "Without client authentication: one RSA-1024 decryption, or one agreement on B-163. The \
         paper's text lists neither the operations nor this figure's values and machines.",
    );
    report.findings(findings);
    Ok(())
}

pub(super) fn client(report: &mut Report, runs: &Runs) -> Result<(), Error> {
    let delays = ("delay", DELAYS_MS.map(|delay| format!("{delay} ms")));
    let mut chart = Chart::new(
        Style::LogLines,
        "A client's clock for a handshake",
        delays,
        "MHz",
    );
    let mut findings = Vec::new();
    for (family, algorithm) in FAMILIES {
        for bits in WORD_SIZES {
            let cycles = cycles(runs, algorithm, Side::Client, &Core::single_issue(bits))?;
            let clocks = DELAYS_MS.map(|delay| cycles / f64::from(delay) / 1e3);
            let name = format!("{family}, {bits}-bit");
            findings.extend(DELAYS_MS.into_iter().zip(clocks).map(|(delay, clock)| {
                Finding::new(format!("Figure 6: {name}, {delay} ms"), "MHz", clock, None)
            }));
            chart = chart.series(name, clocks);
        }
    }
    report.page.heading("Figure 6: a client's clock");
    report.chart(
        "figure-6",
        &chart,
        "Single issue, without client authentication. An RSA client verifies a certificate and \
         encrypts, both with the exponent 65537; an ECC client verifies, makes a key and agrees. The \
         paper's text gives no values.",
    );
    report.findings(findings);
    Ok(())
}
