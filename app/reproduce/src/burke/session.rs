//! Figure 2: public-key against symmetric time in an SSL session, on this CPU.

use cyclesmith_report::{Chart, Style, figures};

use crate::Report;
use crate::finding::Finding;
use crate::finding::Published::AtLeast;
use cyclesmith_plan::Processor;
use cyclesmith_study::Error;

/// The paper's typical web object.
const OBJECT: u64 = 21 << 10;
const LENGTHS: [u64; 7] = [
    1 << 10,
    2 << 10,
    4 << 10,
    8 << 10,
    16 << 10,
    OBJECT,
    32 << 10,
];

/// A suite of the paper's day, and one of ours.
const SUITES: [(&str, &[&str]); 2] = [
    ("rsa1024", &["des-ede3-cbc", "hmac-sha1"]),
    ("rsa2048", &["aes-128-gcm"]),
];

/// The percentage of a session's cycles that are symmetric, at each of [`LENGTHS`].
fn symmetric_shares(public_key: &str, symmetric: &[&str]) -> Result<Vec<f64>, Error> {
    let handshake = Processor::Host
        .call(public_key.as_ref(), Some("decrypt"), 32)?
        .cycles;
    let share = |bytes| {
        let calls = symmetric
            .iter()
            .map(|name| Ok(Processor::Host.call(name.as_ref(), None, bytes)?.cycles));
        let records = calls.sum::<Result<f64, Error>>()?;
        Ok(100.0 * records / (records + handshake))
    };
    LENGTHS.into_iter().map(share).collect()
}

pub(super) fn shares(report: &mut Report) -> Result<(), Error> {
    let lengths = ("session length", LENGTHS.map(figures::bytes));
    let mut chart = Chart::new(
        Style::Lines,
        "The symmetric share of a session",
        lengths,
        "percent",
    );
    let mut findings = Vec::new();
    for (index, (public_key, symmetric)) in SUITES.into_iter().enumerate() {
        let name = format!("{public_key} with {}", symmetric.join(" and "));
        let shares = symmetric_shares(public_key, symmetric)?;
        findings.extend(LENGTHS.into_iter().zip(&shares).map(|(bytes, &share)| {
            let item = format!(
                "Figure 2: symmetric share at {}, {name}",
                figures::bytes(bytes)
            );
            let published = (index == 0 && bytes == OBJECT).then_some(AtLeast(50.0));
            Finding::new(item, "%", share, published)
        }));
        chart = chart.series(name, shares);
    }
    report
        .page
        .heading("Figure 2: public-key and symmetric time");
    report.chart(
        "figure-2",
        &chart.level(50.0),
        "Measured on this CPU, so it differs from run to run. A session is the server's RSA \
         decryption and one message; the rest of each total is the RSA. The paper names no suite, \
         and its 48% at 32 KiB is of a total that includes the server and the system, so only its \
         finding that symmetric work leads at 21 KiB is compared.",
    );
    report.findings(findings);
    Ok(())
}
