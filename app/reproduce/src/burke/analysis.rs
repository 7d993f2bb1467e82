//! Section 4: the ciphers on a plain Alpha.

use cyclesmith_report::figures::{self, rounded};
use cyclesmith_report::{Chart, Style};

use super::measure::{Measured, SESSION_BYTES};
use super::{by_cipher, given, ratio};
use crate::Report;
use crate::finding::Published::{About, AtLeast, AtMost};
use crate::finding::{Finding, NOTICEABLE};
use cyclesmith_study::explain::Bottleneck;

const RATE: &str = "bytes per 1000 cycles";

/// Figure 4, on 4W.
pub(super) const RATES: [(&str, f64); 3] = [("3DES", 7.32), ("Rijndael", 48.51), ("RC4", 88.16)];

fn rate(cycles: u64) -> f64 {
    1000.0 * ratio(SESSION_BYTES, cycles)
}

pub(super) fn throughput(report: &mut Report, ciphers: &[Measured]) {
    let rates = |cycles: fn(&Measured) -> u64| ciphers.iter().map(move |c| rate(cycles(c)));
    let mut chart = by_cipher(Style::Bars, "Encryption on a plain Alpha", RATE)
        .series("1 CPI", rates(|cipher| cipher.plain.instructions))
        .series("4W", rates(|cipher| cipher.plain.cycles));
    for (name, value) in RATES {
        chart = chart.published(name, value);
    }
    let chart = chart.series("DF", rates(|cipher| cipher.bottlenecks.dataflow_cycles));
    report.page.heading("Figure 4: throughput");
    report.chart(
        "figure-4", &chart.ceiling(250.0),
        "1 CPI takes a cycle for each instruction. 4W is 4w-base, and DF is that machine with every \
         limit lifted. The paper's bar for a real Alpha 21264 has no counterpart here.",
    );

    report.findings(ciphers.iter().map(|cipher| {
        let (name, ours) = (cipher.name, rate(cipher.plain.cycles));
        let published = given(&RATES, name).map(About);
        Finding::new(format!("Figure 4: {name} on 4W"), RATE, ours, published).observed(format!(
            "Ours is {} instructions a byte, at {} a cycle.",
            rounded(ratio(cipher.plain.instructions, SESSION_BYTES)),
            rounded(ratio(cipher.plain.instructions, cipher.plain.cycles)),
        ))
    }));
    let headroom = [
        ("3DES", About(12.0)),
        ("Blowfish", AtMost(10.0)),
        ("IDEA", AtMost(10.0)),
        ("MARS", About(13.0)),
        ("RC6", AtMost(10.0)),
        ("Twofish", About(32.0)),
    ];
    report.findings(ciphers.iter().map(|cipher| {
        let (name, limits) = (cipher.name, &cipher.bottlenecks);
        let ours = 100.0 * (ratio(limits.cycles, limits.dataflow_cycles) - 1.0);
        let item = format!("Figure 4: {name}, DF over 4W");
        let wanted = rounded(ratio(cipher.plain.instructions, limits.dataflow_cycles));
        Finding::new(item, "percent faster", ours, given(&headroom, name)).observed(format!(
            "With no limit, our code runs {wanted} instructions a cycle."
        ))
    }));
}

fn slowdown(cipher: &Measured, bottleneck: Bottleneck) -> f64 {
    let limits = &cipher.bottlenecks;
    ratio(
        limits.each[bottleneck as usize].alone,
        limits.dataflow_cycles,
    )
}

pub(super) fn bottlenecks(report: &mut Report, ciphers: &[Measured]) {
    let title = "Each limit of 4W, put back alone into the dataflow machine";
    let mut chart = by_cipher(Style::Bars, title, "speed relative to dataflow");
    for limit in Bottleneck::ALL {
        let speeds = ciphers.iter().map(|cipher| 1.0 / slowdown(cipher, limit));
        chart = chart.series(limit.name(), speeds);
    }
    report.page.heading("Figure 5: bottlenecks");
    report.chart(
        "figure-5",
        &chart,
        "The paper's findings here are in words. We count a limit as slowing a cipher if it adds \
         more than 5% to its cycles.",
    );

    let count = |limit: Bottleneck, with_rc4: bool| {
        let slowed = ciphers.iter().filter(|cipher| {
            (with_rc4 || cipher.name != "RC4") && slowdown(cipher, limit) > NOTICEABLE
        });
        let cost = |cipher: &Measured| figures::percent(slowdown(cipher, limit) - 1.0);
        let slowed = Vec::from_iter(slowed.map(|c| format!("{} by {}", c.name, cost(c))));
        let but = if with_rc4 { "" } else { ", RC4 aside" };
        let item = format!("Figure 5: slowed by {}{but}", limit.name());
        Finding::new(item, "ciphers", slowed.len() as f64, About(0.0))
            .observed(format!("It slows {}.", slowed.join(", ")))
    };
    let mut findings = vec![
        count(Bottleneck::Branch, true),
        count(Bottleneck::Memory, true),
        count(Bottleneck::Alias, false),
        count(Bottleneck::Window, false),
    ];
    for rc4 in ciphers.iter().filter(|cipher| cipher.name == "RC4") {
        findings.extend([Bottleneck::Alias, Bottleneck::Window].map(|limit| {
            let item = format!("Figure 5: RC4 under {}", limit.name());
            Finding::new(item, "slowdown", slowdown(rc4, limit), AtLeast(NOTICEABLE))
        }));
    }
    report.findings(findings);
}

fn setup_percent(cipher: &Measured, bytes: u64) -> f64 {
    let share = cipher.setup_shares.iter().find(|s| s.bytes == bytes);
    100.0 * share.map_or(f64::NAN, |share| share.share)
}

pub(super) fn setup(report: &mut Report, ciphers: &[Measured]) {
    let sizes = ciphers[0].setup_shares.iter().map(|share| share.bytes);
    let sizes: Vec<u64> = sizes.collect();
    let mut chart = Chart::new(
        Style::Lines,
        "Key setup's share of a session on 4W",
        ("session length", sizes.iter().map(|&n| figures::bytes(n))),
        "percent of cycles",
    );
    for cipher in ciphers {
        let shares = sizes.iter().map(|&bytes| setup_percent(cipher, bytes));
        chart = chart.series(cipher.name, shares);
    }
    report.page.heading("Figure 6: key setup");
    report.chart(
        "figure-6",
        &chart.level(10.0),
        "Sessions longer than 4 KiB are extended at the simulated cost of a byte.",
    );

    let mut findings = Vec::new();
    for cipher in ciphers {
        let (name, share) = (cipher.name, setup_percent(cipher, SESSION_BYTES));
        let item = format!("Figure 6: {name}'s setup at 4 KiB");
        let bytes = SESSION_BYTES as f64 * share / (100.0 - share);
        let cost = format!("Our setup costs as much as encrypting {bytes:.0} bytes.");
        if name != "Blowfish" {
            findings.push(Finding::new(item, "percent", share, AtMost(10.0)).observed(cost));
            continue;
        }
        let costlier = (ciphers.iter()).filter(|c| setup_percent(c, SESSION_BYTES) > share);
        let rank = costlier.count() as f64 + 1.0;
        let long = setup_percent(cipher, 64 << 10);
        findings.extend([
            Finding::new(
                "Figure 6: Blowfish's setup, dearest first",
                "rank",
                rank,
                About(1.0),
            ),
            Finding::new(
                "Figure 6: Blowfish's setup at 64 KiB",
                "percent",
                long,
                About(10.0),
            )
            .observed(format!("{cost} The paper puts it at 8 KiB.")),
        ]);
    }
    report.findings(findings);
}

pub(super) fn mix(report: &mut Report, ciphers: &[Measured]) {
    let title = "What each cipher's instructions are for";
    let mut chart = by_cipher(Style::Stacked, title, "percent of instructions executed");
    for (place, (class, _)) in ciphers[0].profile.mix.iter().enumerate() {
        let share = |c: &Measured| 100.0 * ratio(c.profile.mix[place].1, c.plain.instructions);
        chart = chart.series(class.name(), ciphers.iter().map(share));
    }
    report.page.heading("Figure 7: operations");
    report.chart(
        "figure-7",
        &chart,
        "The paper sorted instructions by hand. Ours take the class of the source operation that \
         they were compiled from.",
    );

    report.findings(ciphers.iter().flat_map(|cipher| {
        cipher.profile.mix.iter().map(|&(class, count)| {
            let item = format!("Figure 7: {}, {}", cipher.name, class.name());
            Finding::new(
                item,
                "percent",
                100.0 * ratio(count, cipher.plain.instructions),
                None,
            )
        })
    }));
}

pub(super) fn values(report: &mut Report, ciphers: &[Measured]) {
    let percent = |rate: Option<f64>| 100.0 * rate.unwrap_or(0.0);
    let dependent = |cipher: &Measured| percent(cipher.profile.values.message_dependent);
    let all = |cipher: &Measured| percent(cipher.profile.values.all);
    let best = |cipher: &Measured| percent(cipher.profile.values.best.map(|(rate, _)| rate));
    let title = "Hits of an unbounded last-value predictor";
    let chart = by_cipher(Style::Bars, title, "percent of predictions")
        .series(
            "results that depend on the message",
            ciphers.iter().map(dependent),
        )
        .series("the best instruction among those", ciphers.iter().map(best))
        .series("all results", ciphers.iter().map(all));
    report.page.heading("Section 4.3: value prediction");
    report.chart(
        "values",
        &chart.level(6.3),
        "The dashed line is the paper's best, 6.3%. All results include the loads of round keys, \
         which an unrolled cipher repeats exactly and which no round waits for.",
    );

    let findings = ciphers.iter().map(|cipher| {
        let item = format!("Values: {}'s results predicted", cipher.name);
        Finding::new(item, "percent", dependent(cipher), AtMost(6.3))
    });
    let highest = ciphers.iter().map(best).fold(0.0, f64::max);
    let over = ciphers.iter().filter(|cipher| best(cipher) > 6.3);
    let over =
        Vec::from_iter(over.map(|cipher| format!("{} ({}%)", cipher.name, rounded(best(cipher)))));
    let item = "Values: the best instruction of any cipher";
    let best = Finding::new(item, "percent", highest, About(6.3)).observed(format!(
        "{} of our ciphers pass the paper's figure: {}.",
        over.len(),
        over.join(", ")
    ));
    report.findings(findings.chain([best]));
}
