//! Sections 3.3 and 3.4, and Table 11's row for AES: what `ptlu` gains.

use cyclesmith_report::figures::rounded;
use cyclesmith_report::{Chart, Style};
use cyclesmith_study::parallel;

use super::measure::{self, AES, Measured, Operation, WORD_SIZES};
use super::workload::{published_share, share};
use crate::Report;
use crate::finding::Published::{About, AtLeast};
use crate::finding::{Finding, Trial};
use cyclesmith_study::Error;

const SPEEDUPS: [(&str, f64); 7] = [
    ("AES", 2.29),
    ("DES", 1.28),
    ("3DES", 1.25),
    ("RC4", 1.92),
    ("Blowfish", 1.73),
    ("MARS", 1.40),
    ("Twofish", 1.61),
];

/// Of Figure 3 the text gives only these, at each word size.
const AES_SPEEDUPS: [f64; 3] = [2.29, 2.85, 6.10];

pub(super) const AES_CYCLES: [(&str, f64); 4] = [
    ("32 bits", 878.0),
    ("32 bits with ptlu", 384.0),
    ("64 bits with ptlu", 308.0),
    ("128 bits with ptlu", 144.0),
];

const ISSUE_WIDTHS: [u32; 4] = [1, 2, 4, 8];

/// Over plain `pax32`, at each word size.
fn gains(cipher: &Measured) -> [f64; 3] {
    let [baseline, with_ptlu @ ..] = cipher.cycles_per_block();
    with_ptlu.map(|cycles| baseline / cycles)
}

fn over_their_aes(aes: &Measured, speedup: f64) -> Trial {
    Trial {
        suspect: "our faster baseline",
        change: format!("Over the paper's baseline of {} cycles", AES_CYCLES[0].1),
        ours: speedup * AES_CYCLES[0].1 / aes.baseline.cycles,
    }
}

/// By Amdahl's law, since `ptlu` saves time in the lookups alone.
fn with_their_lookups(cipher: &Measured, speedup: f64) -> Option<Trial> {
    let ours = share(cipher, Operation::Lookup)?;
    let theirs = published_share(cipher, Operation::Lookup)?;
    Some(Trial {
        suspect: "the share of the time that our baseline spends on lookups",
        change: format!("With lookups at Table 5's {theirs}% in place of our {ours:.0}%"),
        ours: 1.0 / (1.0 - (1.0 - 1.0 / speedup) * theirs / ours),
    })
}

pub(super) fn speedups(report: &mut Report, ciphers: &[&Measured]) {
    let names = ciphers.iter().map(|cipher| cipher.name);
    let mut chart = Chart::new(
        Style::Bars,
        "What ptlu gains at 32 bits",
        ("cipher", names),
        "speedup",
    )
    .series("pax32+ptlu", ciphers.iter().map(|cipher| gains(cipher)[0]));
    for (name, published) in SPEEDUPS {
        chart = chart.published(name, published);
    }
    report.page.heading("Table 6: speedups with ptlu");
    report.chart(
        "table-6",
        &chart.level(1.0),
        "Over pax32, on the same single-issue machine.",
    );
    report.findings(ciphers.iter().map(|cipher| {
        let published = SPEEDUPS.iter().find(|(name, _)| *name == cipher.name);
        let (item, ours) = (format!("Table 6: {}", cipher.name), gains(cipher)[0]);
        let trial = match cipher.name == AES.0 {
            true => Some(over_their_aes(cipher, ours)),
            false => with_their_lookups(cipher, ours),
        };
        Finding::new(
            item,
            "speedup",
            ours,
            published.map(|&(_, value)| About(value)),
        )
        .tried(trial)
    }));
}

pub(super) fn word_sizes(report: &mut Report, ciphers: &[&Measured]) {
    let mut chart = Chart::new(
        Style::Lines,
        "What ptlu gains at each word size",
        ("bits in a word", WORD_SIZES),
        "speedup",
    );
    let mut findings = Vec::new();
    for cipher in ciphers {
        chart = chart.series(cipher.name, gains(cipher));
        for ((bits, ours), of_aes) in WORD_SIZES.into_iter().zip(gains(cipher)).zip(AES_SPEEDUPS) {
            let published = (cipher.name == AES.0).then_some(of_aes);
            if let Some(value) = published {
                chart = chart.published(&bits.to_string(), value);
            }
            let item = format!("Figure 3: {} at {bits} bits", cipher.name);
            findings.push(
                Finding::new(item, "speedup", ours, published.map(About))
                    .tried(published.map(|_| over_their_aes(cipher, ours))),
            );
        }
    }
    report.page.heading("Figure 3: ptlu and the word size");
    report.chart(
        "figure-3",
        &chart.level(1.0),
        "Over pax32, a block at a time. The lookups of one instruction share a table, so a wider word helps only where a \
         round reads one table several times at once. Blowfish reads each of its four once, each of \
         RC4's reads waits for the last, and MARS would spend what it saved on parting the results.",
    );
    report.findings(findings);
}

pub(super) fn aes_cycles(report: &mut Report, ours: [f64; 4]) {
    report.page.heading("Table 11: cycles for AES");
    let finding = |((processor, published), ours): ((&str, f64), f64)| {
        Finding::new(
            format!("Table 11: AES at {processor}"),
            "cycles per block",
            ours,
            About(published),
        )
    };
    report.findings(AES_CYCLES.into_iter().zip(ours).map(finding));
}

/// AES with `sbox` on Burke's widest machine, narrowed, and with memory as perfect as PAX's.
fn with_sbox(width: u32) -> Result<f64, Error> {
    let widths = ["fetch_width", "issue_width", "commit_width"].map(|key| format!("{key}={width}"));
    let memory = ["l1i.size", "l1d.size", "itlb.entries", "dtlb.entries"]
        .map(|key| format!("{key}=unlimited"));
    let settings = [&widths[..], &memory].concat();
    measure::cycles_per_block(
        &measure::build(AES, "8w-plus", "alpha+burke", &settings)?,
        AES.2,
    )
}

pub(super) fn against_sbox(
    report: &mut Report,
    [_, with_ptlu @ ..]: [f64; 4],
) -> Result<(), Error> {
    let with_sbox = parallel::map(&ISSUE_WIDTHS, |&width| with_sbox(width))?;
    let title = "AES with sbox on a wider machine, and with ptlu on a wider word";
    let mut chart = Chart::new(
        Style::LogLines,
        title,
        ("issue width with sbox", ISSUE_WIDTHS),
        "cycles per block",
    )
    .series("sbox", with_sbox.iter().copied());
    let by_width = || ISSUE_WIDTHS.into_iter().zip(with_sbox.iter().copied());
    let mut findings = Vec::from_iter(by_width().map(|(width, cycles)| {
        Finding::new(
            format!("Section 3.4: AES with sbox, {width}-way"),
            "cycles per block",
            cycles,
            None,
        )
    }));
    for (bits, cycles) in WORD_SIZES.into_iter().zip(with_ptlu) {
        chart = chart.series(
            format!("single-issue ptlu, {bits} bits"),
            ISSUE_WIDTHS.map(|_| cycles),
        );
        findings.extend(
            by_width()
                .find(|&(_, theirs)| theirs <= cycles)
                .map(|(width, theirs)| {
                    let item = format!("Section 3.4: sbox to match {bits}-bit ptlu");
                    Finding::new(item, "issue width", width.into(), AtLeast(4.0)).observed(format!(
                "With {bits}-bit ptlu a block takes {} cycles, and with {width}-way sbox {}.",
                rounded(cycles),
                rounded(theirs),
            ))
                }),
        );
    }
    report.page.heading("Section 3.4: ptlu against sbox");
    report.chart(
        "section-3-4",
        &chart,
        "The sbox code is alpha+burke on the out-of-order 8w-plus, with its widths cut to 1, 2, 4 or 8 \
         and with caches that never miss.",
    );
    report.findings(findings);
    Ok(())
}
