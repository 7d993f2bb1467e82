//! Section 2: the ciphers on a plain Alpha.

use cyclesmith_report::Style;

use super::measure::{Measured, SESSION_BYTES};
use super::{by_cipher, ratio};
use crate::Report;
use crate::finding::Published::{About, AtMost};
use crate::finding::{Finding, NOTICEABLE};
use cyclesmith_study::explain::Bottleneck;

pub(super) fn headroom(report: &mut Report, ciphers: &[Measured]) {
    let rates = |cycles: fn(&Measured) -> u64| {
        ciphers
            .iter()
            .map(move |each| 1000.0 * ratio(SESSION_BYTES, cycles(each)))
    };
    let chart = by_cipher(
        Style::Bars,
        "An Alpha against a dataflow machine",
        "bytes per 1000 cycles",
    )
    .series("Alpha", rates(|each| each.bottlenecks.cycles))
    .series("DF", rates(|each| each.bottlenecks.dataflow_cycles));
    report.page.heading("Figure 3: headroom");
    report.chart(
        "figure-3",
        &chart,
        "The paper timed a real 21264. Ours is the model 4w-base.",
    );
    report.findings(ciphers.iter().map(
        |Measured {
             cipher,
             bottlenecks,
             ..
         }| {
            let published = match cipher.name {
                "MARS" => Some(About(1.29)),
                "Twofish" => Some(About(1.76)),
                "RC4" | "Rijndael" => None,
                _ => Some(AtMost(1.2)),
            };
            let ours = ratio(bottlenecks.cycles, bottlenecks.dataflow_cycles);
            Finding::new(
                format!("Figure 3: {}, DF over Alpha", cipher.name),
                "speedup",
                ours,
                published,
            )
        },
    ));
}

pub(super) fn bottlenecks(report: &mut Report, ciphers: &[Measured]) {
    let speed = |each: &Measured, limit: Bottleneck| {
        ratio(
            each.bottlenecks.dataflow_cycles,
            each.bottlenecks.each[limit as usize].alone,
        )
    };
    let mut chart = by_cipher(
        Style::Bars,
        "One limit at a time in the dataflow machine",
        "speed relative to dataflow",
    );
    let mut findings = Vec::new();
    for limit in Bottleneck::ALL {
        chart = chart.series(limit.name(), ciphers.iter().map(|each| speed(each, limit)));
        let slowest = ciphers
            .iter()
            .map(|each| speed(each, limit))
            .fold(1.0, f64::min);
        // The paper says that these two are no impediment.
        let published =
            matches!(limit, Bottleneck::Branch | Bottleneck::Memory).then_some(AtMost(NOTICEABLE));
        findings.push(Finding::new(
            format!("Figure 4: the most that {} costs", limit.name()),
            "slowdown",
            1.0 / slowest,
            published,
        ));
    }
    report.page.heading("Figure 4: bottlenecks");
    report.chart(
        "figure-4",
        &chart,
        "Each limit is that of 4w-base. Where the paper finds no cost, we allow 5%.",
    );
    report.findings(findings);
}

pub(super) fn mix(report: &mut Report, ciphers: &[Measured]) {
    let mut chart = by_cipher(
        Style::Stacked,
        "The operations of each cipher",
        "percent of instructions executed",
    );
    let mut findings = Vec::new();
    for (place, (class, _)) in ciphers[0].profile.mix.iter().enumerate() {
        let share = |each: &Measured| {
            100.0
                * ratio(
                    each.profile.mix[place].1,
                    each.profile.mix.iter().map(|part| part.1).sum(),
                )
        };
        chart = chart.series(class.name(), ciphers.iter().map(share));
        let mean = ciphers.iter().map(share).sum::<f64>() / ciphers.len() as f64;
        findings.push(Finding::new(
            format!("Figure 5: {}, mean share", class.name()),
            "percent",
            mean,
            None,
        ));
    }
    report.page.heading("Figure 5: operations");
    report.chart(
        "figure-5",
        &chart,
        "An instruction takes the class of the source operation that it was compiled from.",
    );
    report.findings(findings);
}
