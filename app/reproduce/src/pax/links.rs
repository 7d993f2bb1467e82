//! Table 11's SHA-1, Table 12, and Figures 7 and 8: AES and SHA-1 together at a link's speed.

use cyclesmith_plan::sizing::link_clock;
use cyclesmith_report::{Chart, Style};
use cyclesmith_study::parallel;

use super::lookups::AES_CYCLES;
use super::measure::{self, AES, HASHES};
use crate::Report;
use crate::finding::Published::About;
use crate::finding::{Finding, Trial};
use cyclesmith_study::Error;

/// The paper's prefixes are binary.
const KILO: f64 = 1024.0;
const MEGA: f64 = KILO * KILO;
const CLOCK_HZ: f64 = 400e6;
const SHA1_CYCLES: f64 = 1200.0;

/// Each processor's name and instruction set, and its throughput in Table 12.
const PROCESSORS: [(&str, &str, f64); 4] = [
    ("32-bit", "pax32", 41.61),
    ("32-bit with ptlu", "pax32+ptlu", 71.86),
    ("64-bit with ptlu", "pax64+ptlu", 80.91),
    ("128-bit with ptlu", "pax128+ptlu", 111.1),
];

/// A figure's number, the unit of its links, and their speeds.
const FIGURES: [(u32, (&str, f64), &[u32]); 2] = [
    (7, ("kbps", KILO), &[8, 16, 32, 64, 128, 256, 512, 1024]),
    (8, ("Mbps", MEGA), &[1, 2, 4, 11, 22, 54, 100, 128]),
];

/// The clocks in MHz that the text quotes, by instruction set and link.
const QUOTED: [(&str, &str, f64); 3] = [
    ("pax128+ptlu", "64 kbps", 0.225),
    ("pax32", "54 Mbps", 519.0),
    ("pax128+ptlu", "54 Mbps", 194.0),
];

/// Each processor's cycles a byte, from Table 11.
fn published_costs() -> [f64; 4] {
    AES_CYCLES.map(|(_, aes)| aes / AES.2 as f64 + SHA1_CYCLES / HASHES[0].2 as f64)
}

fn from_table_11(ours: f64) -> Trial {
    Trial {
        suspect: "that our AES and SHA-1 take other cycles than the paper's",
        change: "With the cycles of Table 11".into(),
        ours,
    }
}

/// `aes` is each processor's cycles a block.
pub(super) fn throughput(report: &mut Report, aes: [f64; 4]) -> Result<(), Error> {
    let sha1 @ (.., block_bytes) = HASHES[0];
    let hash = |(_, isa, _)| {
        measure::cycles_per_block(&measure::build(sha1, "pax", isa, &[])?, block_bytes)
    };
    let hashed = parallel::map(&PROCESSORS, |&processor| hash(processor))?;
    let per_byte = |(aes, sha1): (f64, &f64)| aes / AES.2 as f64 + sha1 / block_bytes as f64;
    let costs: Vec<f64> = aes.into_iter().zip(&hashed).map(per_byte).collect();
    let hashing = PROCESSORS
        .into_iter()
        .zip(hashed)
        .map(|((name, ..), cycles)| {
            let item = format!("Table 11: SHA-1, {name}");
            Finding::new(item, "cycles/block", cycles, About(SHA1_CYCLES))
        });
    let together = PROCESSORS
        .into_iter()
        .zip(&costs)
        .zip(published_costs())
        .map(|(((name, _, published), &cost), their_cost)| {
            let item = format!("Table 12: AES and SHA-1 at 400 MHz, {name}");
            let rate = |cost: f64| 8.0 * CLOCK_HZ / cost / MEGA;
            Finding::new(item, "Mbps", rate(cost), About(published))
                .tried(from_table_11(rate(their_cost)))
        });
    report.page.heading("Tables 11 and 12: AES with SHA-1");
    report.page.paragraph(
        "A block's cost in a long message, with AES in ECB mode as in Table 11. As in the paper, a \
         megabit is 2^20 bits and a kilobit 2^10.",
    );
    report.findings(hashing.chain(together));
    clocks(report, &costs);
    Ok(())
}

/// `costs` are each processor's cycles a byte.
fn clocks(report: &mut Report, costs: &[f64]) {
    report.page.heading("Figures 7 and 8: the clock for a link");
    let mut findings = Vec::new();
    for (figure, (unit, scale), speeds) in FIGURES {
        let links: Vec<String> = speeds
            .iter()
            .map(|speed| format!("{speed} {unit}"))
            .collect();
        let title = "The clock for AES and SHA-1";
        let mut chart = Chart::new(Style::LogLines, title, ("link", links.clone()), "MHz");
        for (((name, isa, _), &cost), their_cost) in
            PROCESSORS.into_iter().zip(costs).zip(published_costs())
        {
            let clocks =
                (speeds.iter()).map(|&speed| link_clock(cost, f64::from(speed) * scale) / 1e6);
            chart = chart.series(name, clocks.clone());
            for (link, clock) in links.iter().zip(clocks) {
                let quoted = QUOTED
                    .iter()
                    .find(|quoted| (quoted.0, quoted.1) == (isa, link));
                let published = quoted.map(|quoted| quoted.2);
                if let Some(published) = published {
                    chart = chart.published(link, published);
                }
                let item = format!("Figure {figure}: {name}, {link}");
                let finding = Finding::new(item, "MHz", clock, published.map(About));
                findings.push(finding.tried(from_table_11(clock * their_cost / cost)));
            }
        }
        let caption = "The marks are the values that the paper's text quotes.";
        report.chart(&format!("figure-{figure}"), &chart, caption);
    }
    report.findings(findings);
}
