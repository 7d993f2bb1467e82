//! Section 6: what the new instructions gain.

use cyclesmith_report::Style;
use cyclesmith_report::figures::rounded;

use super::analysis::RATES;
use super::measure::{MACHINES, Measured, SESSION_BYTES};
use super::{by_cipher, given, ratio};
use crate::Report;
use crate::finding::Published::About;
use crate::finding::{Finding, Trial};
use cyclesmith_study::sim::Counters;

/// The text has "almost doubling" for Rijndael, and "near 50%" for the four at 1.5.
const SPEEDUPS: [(&str, f64); 6] = [
    ("3DES", 1.5),
    ("Blowfish", 1.5),
    ("IDEA", 2.59),
    ("RC4", 1.5),
    ("Rijndael", 2.0),
    ("Twofish", 1.5),
];

/// The percent of speed lost without rotates.
const LOSSES: [(&str, f64); 2] = [("MARS", 40.0), ("RC6", 24.0)];

/// Over the paper's denominator.
fn speedup(cipher: &Measured, run: &Counters) -> f64 {
    ratio(cipher.rotating.cycles, run.cycles)
}

pub(super) fn speedups(report: &mut Report, ciphers: &[Measured]) {
    let title = "What the crypto instructions gain";
    let mut chart = by_cipher(Style::Bars, title, "speedup over Alpha with rotates")
        .series("no rotates", ciphers.iter().map(|c| speedup(c, &c.plain)));
    for (name, loss) in LOSSES {
        chart = chart.published(name, 1.0 - loss / 100.0);
    }
    for (place, (machine, _)) in MACHINES.into_iter().enumerate() {
        let speedups = ciphers.iter().map(|c| speedup(c, &c.extended[place]));
        chart = chart.series(format!("crypto, {machine}"), speedups);
        if place == 0 {
            for (name, value) in SPEEDUPS {
                chart = chart.published(name, value);
            }
        }
    }
    report.page.heading("Figure 10: speedups");
    report.chart(
        "figure-10",
        &chart.level(1.0).ceiling(4.0),
        "As in the paper, the denominator is alpha+rotate on 4w-base, whose multiplies take 7 cycles \
         where 4W's take 4. The rows marked \"one machine\" run both programs on 4w.",
    );

    let mean = |name: &str, over: fn(&Measured) -> &Counters, published: Option<f64>| {
        let each = ciphers
            .iter()
            .map(|c| ratio(over(c).cycles, c.extended[0].cycles));
        let mean = each.sum::<f64>() / ciphers.len() as f64;
        let item = format!("Figure 10: mean over {name}");
        Finding::new(item, "speedup", mean, published.map(About))
    };
    let mut findings = vec![
        mean("rotates", |c| &c.rotating, Some(1.59)),
        mean("no rotates", |c| &c.plain, Some(1.74)),
        mean("rotates, one machine", |c| &c.rotating_on_4w, None),
        mean("no rotates, one machine", |c| &c.plain_on_4w, None),
    ];
    for cipher in ciphers {
        findings.extend(each(cipher));
    }
    report.findings(findings);

    let title = "The same machine, 4w, with each instruction set";
    let costs = |run: fn(&Measured) -> &Counters| {
        (ciphers.iter()).map(move |cipher| ratio(run(cipher).cycles, SESSION_BYTES))
    };
    let chart = by_cipher(Style::Bars, title, "cycles per byte")
        .series("alpha", costs(|cipher| &cipher.plain_on_4w))
        .series("alpha+rotate", costs(|cipher| &cipher.rotating_on_4w))
        .series("alpha+burke", costs(|cipher| &cipher.extended[0]));
    report.chart("one-machine", &chart, "The paper has no such chart.");
    report.findings(ciphers.iter().map(|cipher| {
        let ours = ratio(cipher.rotating_on_4w.cycles, cipher.extended[0].cycles);
        let item = format!("Figure 10: {} over rotates, one machine", cipher.name);
        Finding::new(item, "speedup", ours, None)
    }));
}

fn each(cipher: &Measured) -> Vec<Finding> {
    let (name, on_4w) = (cipher.name, &cipher.extended[0]);
    let item = |what: &str| format!("Figure 10: {name} {what}");
    let issue_rate = |run: &Counters| ratio(run.instructions, run.cycles);
    let per_byte = |run: &Counters| rounded(ratio(run.instructions, SESSION_BYTES));

    let published = given(&SPEEDUPS, name).map(About);
    let saving = format!(
        "The new instructions take a byte from {} instructions to {}.",
        per_byte(&cipher.rotating),
        per_byte(on_4w)
    );
    let unaliased = cipher.without_aliasing.map(|[before, after]| Trial {
        suspect: "that our loads wait for the addresses of earlier stores",
        change: "With no load waiting for a store's address".into(),
        ours: ratio(before, after),
    });
    let gain = Finding::new(item("on 4W"), "speedup", speedup(cipher, on_4w), published)
        .tried(unaliased)
        .observed(saving);

    let published = given(&LOSSES, name).map(About);
    let loss = 100.0 * (1.0 - speedup(cipher, &cipher.plain));
    let loss =
        Finding::new(item("without rotates"), "percent lost", loss, published).tried(Trial {
            suspect: "that idle issue slots hide the added instructions",
            change: "At one instruction a cycle".into(),
            ours: 100.0 * (1.0 - ratio(cipher.rotating.instructions, cipher.plain.instructions)),
        });

    let mut findings = vec![gain, loss];
    if ["Rijndael", "Twofish"].contains(&name) {
        let (item, ours) = (item("on 4W, issue rate"), issue_rate(on_4w));
        findings.push(
            Finding::new(item, "per cycle", ours, About(4.0)).tried(Trial {
                suspect: "that lookups wait for the two cache ports",
                change: "With the SBox caches of 4W+".into(),
                ours: issue_rate(&cipher.extended[1]),
            }),
        );
    }
    if name == "3DES" {
        let ours = 1000.0 * ratio(SESSION_BYTES, on_4w.cycles);
        let finding = Finding::new("Section 7: 3DES on 4W at 1 GHz", "MB/s", ours, About(12.0));
        findings.push(finding.tried(given(&RATES, name).map(|baseline| Trial {
            suspect: "our faster baseline",
            change: "With our speedup over the paper's baseline of Figure 4".into(),
            ours: baseline * ratio(cipher.plain.cycles, on_4w.cycles),
        })));
    }
    findings
}
