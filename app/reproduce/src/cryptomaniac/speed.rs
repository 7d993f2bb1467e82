//! Sections 4.1 and 4.3: cycles per round, and whole messages.

use cyclesmith_report::figures::rounded;
use cyclesmith_report::{Chart, Style};

use super::designs::{Designs, PUBLISHED};
use super::measure::{MACHINES, Measured, SESSION_BYTES, WIDTHS};
use super::{by_cipher, ratio};
use crate::Report;
use crate::finding::Published::{About, AtLeast, AtMost};
use crate::finding::{Finding, Trial};

const ALPHA_NS: f64 = 1000.0 / 600.0;
/// Each line's rate in MB/s, and how many ciphers the paper says can fill it.
const LINES: [(&str, f64, Option<f64>); 4] = [
    ("T-3", 5.375, Some(8.0)),
    ("HDTV", 8.0, Some(8.0)),
    ("OC-3", 19.375, Some(6.0)),
    ("OC-12", 77.5, None),
];

fn megabytes_per_second(cycles: u64, period_ns: f64) -> f64 {
    1000.0 * ratio(SESSION_BYTES, cycles) / period_ns
}

pub(super) fn rounds(report: &mut Report, ciphers: &[Measured]) {
    const UNIT: &str = "cycles per round";
    let mut chart = by_cipher(Style::Bars, "The round loops' steady state", UNIT);
    for (place, (design, _)) in MACHINES.iter().enumerate() {
        chart = chart.series(*design, ciphers.iter().map(|each| each.maniac[place].1));
        for Measured { cipher, .. } in ciphers {
            chart = chart.published(cipher.name, cipher.published[place + 1]);
        }
    }
    report.page.heading("Table 1: cycles per round");
    report.chart(
        "table-1",
        &chart,
        "Counted in simulation, with key loads and the branch, in 1 KiB of code and 4 KiB of data. \
         The paper's schedules are the bound to beat. An Alpha's figure is a whole message over its rounds.",
    );
    report.findings(ciphers.iter().flat_map(
        |Measured {
             cipher,
             bottlenecks,
             maniac,
             searched,
             ..
         }| {
            let item = |design| format!("Table 1: {} on {design}", cipher.name);
            let alpha = ratio(bottlenecks.cycles, cipher.session_rounds());
            let designs = MACHINES
                .iter()
                .enumerate()
                .map(move |(place, &(design, _))| {
                    let bound = AtMost(cipher.published[place + 1]);
                    let longer = searched[place].map(|ours| Trial {
                        suspect: "that the default search is short",
                        change: "With `compile --optimal`".into(),
                        ours,
                    });
                    Finding::new(item(design), UNIT, maniac[place].1, bound).tried(longer)
                });
            [Finding::new(
                item("Alpha"),
                UNIT,
                alpha,
                About(cipher.published[0]),
            )]
            .into_iter()
            .chain(designs)
        },
    ));
    report.findings(ciphers.iter().map(|Measured { cipher, maniac, .. }| {
        let ours = ratio(maniac[0].0, cipher.session_rounds()) / cipher.published[1];
        Finding::new(
            format!(
                "Table 1: a whole {} message on 4WC, over the paper's rounds",
                cipher.name
            ),
            "ratio",
            ours,
            None,
        )
    }));
}

pub(super) fn half_crossbar(report: &mut Report, ciphers: &[Measured]) {
    let cost = |each: &Measured| 100.0 * (ratio(each.crossbars[1], each.crossbars[0]) - 1.0);
    let chart = by_cipher(
        Style::Bars,
        "4WC with a half crossbar",
        "percent more cycles",
    );
    report.page.heading("Section 4.1: a half crossbar");
    report.chart(
        "half-crossbar",
        &chart
            .series("half crossbar", ciphers.iter().map(cost))
            .level(40.0),
        "The dashed line is the paper's worst. These runs have 2 KiB of code.",
    );
    let each = ciphers.iter().map(|each| {
        Finding::new(
            format!("Half crossbar: {}", each.cipher.name),
            "percent",
            cost(each),
            None,
        )
    });
    let worst = Finding::new(
        "Half crossbar: the worst cost",
        "percent",
        ciphers.iter().map(cost).fold(0.0, f64::max),
        About(40.0),
    );
    report.findings(each.chain([worst]));
}

pub(super) fn throughput(report: &mut Report, ciphers: &[Measured], designs: &Designs) {
    let alpha = |each: &Measured| megabytes_per_second(each.bottlenecks.cycles, ALPHA_NS);
    let maniac = |each: &Measured| megabytes_per_second(each.maniac[0].0, PUBLISHED[0][0]);
    let chart = |title: &str, clocks: &[[f64; 3]]| {
        let mut chart =
            by_cipher(Style::Bars, title, "MB/s").series("Alpha", ciphers.iter().map(alpha));
        for (place, name) in ["ISA+", "ISA++"].into_iter().enumerate() {
            chart = chart.series(
                name,
                ciphers
                    .iter()
                    .map(|each| megabytes_per_second(each.extended[place], ALPHA_NS)),
            );
        }
        for (place, (design, _)) in MACHINES.iter().enumerate() {
            chart = chart.series(
                *design,
                ciphers
                    .iter()
                    .map(|each| megabytes_per_second(each.maniac[place].0, clocks[place][0])),
            );
        }
        LINES
            .iter()
            .fold(chart, |chart, &(_, rate, _)| chart.level(rate))
    };
    let caption = "Whole messages, with loading, chaining and storing. The Alphas run at 600 MHz. From the \
        bottom, the dashed lines are T-3, HDTV, OC-3 and OC-12.";
    report.page.heading("Figure 11: throughput");
    report.chart(
        "figure-11",
        &chart("Encryption at the paper's clocks", &PUBLISHED),
        caption,
    );
    if designs.are_ours() {
        report.chart(
            "figure-11-synthesised",
            &chart("Encryption at our synthesised clocks", &designs.figures()),
            caption,
        );
    }

    let over_table_1 = |each: &Measured| {
        let (cipher, ours) = (each.cipher, each.bottlenecks.cycles as f64);
        maniac(each) / alpha(each) * cipher.published[0] * cipher.session_rounds() as f64 / ours
    };
    let slower_alpha = |ours| Trial {
        suspect: "that our Alpha is faster",
        change: "Over an Alpha that takes the cycles of Table 1".into(),
        ours,
    };
    let mut findings = Vec::new();
    for each in ciphers {
        let name = each.cipher.name;
        let given = |value| (name == "Rijndael").then_some(About(value));
        let item = format!("Figure 11: {name} on 4WC at 360 MHz");
        findings.push(
            Finding::new(item, "MB/s", maniac(each), given(64.0)).observed(format!(
                "Our rounds take {} cycles, and the paper's {}.",
                rounded(each.maniac[0].1),
                each.cipher.published[1]
            )),
        );
        let item = format!("Figure 11: {name}, 4WC over Alpha");
        let speedup = Finding::new(item, "speedup", maniac(each) / alpha(each), given(2.25));
        findings.push(speedup.tried(slower_alpha(over_table_1(each))));
    }
    let mean =
        |of: &dyn Fn(&Measured) -> f64| ciphers.iter().map(of).sum::<f64>() / ciphers.len() as f64;
    let ours = mean(&|each| maniac(each) / alpha(each));
    let speedup = Finding::new(
        "Figure 11: 4WC over Alpha, mean",
        "speedup",
        ours,
        About(2.2),
    );
    findings.push(speedup.tried(slower_alpha(mean(&over_table_1))));
    findings.extend(LINES.map(|(line, rate, published)| {
        let filling = ciphers.iter().filter(|each| maniac(each) >= rate).count();
        Finding::new(
            format!("Figure 11: 4WC fills {line}"),
            "ciphers",
            filling as f64,
            published.map(AtLeast),
        )
    }));
    report.findings(findings);
}

pub(super) fn against_area(report: &mut Report, ciphers: &[Measured], designs: &Designs) {
    let area = |width, combining| rounded(designs.estimate(width, combining)[1]);
    let labels =
        WIDTHS.map(|width| format!("{width}: {}, {}", area(width, true), area(width, false)));
    let axis = ("width: mm2 with combining, and without", labels);
    let (mut chart, mut findings) = (
        Chart::new(Style::Lines, "Speed against area", axis, "MB/s"),
        Vec::new(),
    );
    for each in ciphers.iter().filter(|each| !each.by_width.is_empty()) {
        let (name, mut rates) = (each.cipher.name, Vec::new());
        for (cycles, (combining, suffix)) in each.by_width.iter().zip([(true, "C"), (false, "NC")])
        {
            let rate = |(width, &cycles)| {
                megabytes_per_second(cycles, designs.estimate(width, combining)[0])
            };
            let line: Vec<f64> = WIDTHS.zip(cycles).map(rate).collect();
            for (width, &rate) in WIDTHS.zip(&line) {
                findings.push(Finding::new(
                    format!("Figure 12: {name} on {width}W{suffix}"),
                    "MB/s",
                    rate,
                    None,
                ));
            }
            chart = chart.series(format!("{name}, {suffix}"), line.iter().copied());
            rates.push(line);
        }
        let at = |line: usize, width: usize| rates[line][width - WIDTHS.start()];
        let wider = Finding::new(
            format!("Figure 12: {name}, 8WC over 4WC"),
            "speedup",
            at(0, 8) / at(0, 4),
            (name == "Rijndael").then_some(About(1.3)),
        );
        let cycles = |line: usize, width: usize| each.by_width[line][width - WIDTHS.start()];
        let at_one_clock = |ours| Trial {
            suspect: "the difference between the two designs' clocks",
            change: "At one clock".into(),
            ours,
        };
        findings.push(wider.tried(at_one_clock(ratio(cycles(0, 4), cycles(0, 8)))));
        let combining = Finding::new(
            format!("Figure 12: {name}, 4WC over 4WNC"),
            "speedup",
            at(0, 4) / at(1, 4),
            AtLeast(1.1),
        );
        findings.push(combining.tried(at_one_clock(ratio(cycles(1, 4), cycles(0, 4)))));
    }
    let whose = if designs.are_ours() {
        "our synthesised"
    } else {
        "the paper's"
    };
    let caption = format!(
        "Cycles are simulated at each width, with 2 KiB of code. Clocks and areas lie on the line through \
         {whose} 2WC and 4WC, moved to 4WNC for the designs that do not combine."
    );
    report.page.heading("Figure 12: speed against area");
    report.chart("figure-12", &chart, &caption);
    report.findings(findings);
}
