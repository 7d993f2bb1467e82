//! Section 3.1: what the ciphers and hashes spend their time on.

use cyclesmith_report::figures::{or_dash, rounded};
use cyclesmith_report::{Chart, Style, Table};

use super::measure::Operation::{self, *};
use super::measure::{self, Measured, RC4};
use crate::Report;
use crate::finding::Published::About;
use crate::finding::{Finding, Trial};
use cyclesmith_study::Error;

/// Table 4's legible rows: tables, bits of index and bits of entry; and lookups in a block.
const TABLES: [(&str, [u32; 3], f64); 5] = [
    ("AES", [4, 8, 32], 160.0),
    ("RC4", [1, 8, 8], 3.0),
    ("Blowfish", [4, 8, 32], 64.0),
    ("MARS", [2, 8, 32], 56.0),
    ("Twofish", [4, 8, 8], 48.0),
];

/// Each cipher's column of Table 5, in percent.
const SHARES: [(&str, &[(Operation, f64)]); 6] = [
    ("AES", &[(Logic, 28.0), (Lookup, 72.0)]),
    (
        "DES",
        &[
            (Logic, 18.0),
            (Lookup, 35.0),
            (FixedRotate, 15.0),
            (Permutation, 32.0),
        ],
    ),
    ("RC4", &[(Add, 14.0), (Logic, 28.0), (Lookup, 58.0)]),
    ("Blowfish", &[(Add, 28.0), (Logic, 35.0), (Lookup, 37.0)]),
    (
        "MARS",
        &[
            (Add, 10.0),
            (Logic, 18.0),
            (Lookup, 34.0),
            (IntegerMultiply, 25.0),
            (FixedRotate, 5.0),
            (VariableRotate, 8.0),
        ],
    ),
    (
        "Twofish",
        &[
            (Add, 5.0),
            (Logic, 7.0),
            (Lookup, 24.0),
            (BinaryMultiply, 54.0),
            (FixedRotate, 10.0),
        ],
    ),
];

pub(super) fn published_share(cipher: &Measured, operation: Operation) -> Option<f64> {
    let (_, column) = SHARES.iter().find(|(name, _)| *name == cipher.name)?;
    let cell = column.iter().find(|(other, _)| *other == operation);
    cell.map(|&(_, percent)| percent)
}

/// In percent, as in Table 5.
pub(super) fn share(cipher: &Measured, operation: Operation) -> Option<f64> {
    Some(100.0 * cycles(cipher, operation)? / cipher.baseline.operations.values().sum::<f64>())
}

/// Shares add up to 100, so the one that is furthest from the paper's moves all the others.
fn beside_the_furthest(cipher: &Measured, operation: Operation) -> Option<Trial> {
    let both =
        |one| [share(cipher, one), published_share(cipher, one)].map(|part| part.unwrap_or(0.0));
    let gap = |one| (both(one)[0] - both(one)[1]).abs();
    let all = Operation::NAMES.into_iter();
    let (furthest, name) = all.max_by(|a, b| gap(a.0).total_cmp(&gap(b.0)))?;
    let [ours, theirs] = both(furthest);
    (furthest != operation).then(|| Trial {
        suspect: "the difference in another operation's share",
        change: format!("With {name} at the paper's {theirs}%"),
        ours: both(operation)[0] * (100.0 - theirs) / (100.0 - ours),
    })
}

fn cycles(algorithm: &Measured, operation: Operation) -> Option<f64> {
    algorithm.baseline.operations.get(&operation).copied()
}

pub(super) fn operations(report: &mut Report, all: &[Measured]) {
    report.page.heading("Table 3: the basic operations");
    report.page.paragraph(
        "Cycles a block on pax32, in instructions that work on the key or the message. Loads, stores, \
         moves and branches are left out, unless they are lookups. Our copy of the paper has lost this \
         table's cells.",
    );
    let mut table = Table::new(all).text("algorithm", |each| each.name);
    for (operation, name) in Operation::NAMES {
        table = table.figure(name, move |each| or_dash(cycles(each, operation), rounded));
    }
    report
        .page
        .table(&table.figure("whole block", |each| rounded(each.baseline.cycles)));
    report.findings(all.iter().flat_map(|each| {
        Operation::NAMES
            .into_iter()
            .filter_map(|(operation, name)| {
                let item = format!("Table 3: {} {name}", each.name);
                Some(Finding::new(
                    item,
                    "cycles per block",
                    cycles(each, operation)?,
                    None,
                ))
            })
    }));
}

pub(super) fn tables(report: &mut Report, all: &[Measured]) -> Result<(), Error> {
    let ciphers: Vec<&Measured> = all.iter().filter(|each| !each.tables.is_empty()).collect();
    let published = |cipher: &Measured| TABLES.iter().find(|(name, ..)| *name == cipher.name);
    let table = Table::new(&ciphers)
        .text("cipher", |cipher| cipher.name)
        .text("published tables", |cipher| {
            or_dash(published(cipher), |(_, [count, index, entry], _)| {
                format!("{} entries of {entry} bits", count << index)
            })
        })
        .text("our tables", |cipher| {
            let each = cipher
                .tables
                .iter()
                .map(|(name, entries, bits)| format!("{name}: {entries} entries of {bits} bits"));
            Vec::from_iter(each).join("; ")
        });
    report.page.heading("Table 4: the lookup tables");
    report.page.paragraph(
        "The paper's Twofish looks up bytes and then multiplies in the field, where ours has four keyed \
         tables. The specification of MARS has 80 lookups in a block.",
    );
    report.page.table(&table);

    let reads = ciphers.iter().map(|cipher| {
        let item = format!("Table 4: {} lookups", cipher.name);
        let published = published(cipher).map(|&(.., lookups)| About(lookups));
        Finding::new(item, "per block", cipher.baseline.table_reads, published)
    });
    let on_chip = measure::profile_block(&measure::build(RC4, "pax", "pax32+ptlu", &[])?, 1)?;
    let writes = Finding::new(
        "Table 4: RC4 writes",
        "per block",
        on_chip.on_chip_writes,
        About(2.0),
    );
    report.findings(reads.chain([writes]));
    Ok(())
}

pub(super) fn shares(report: &mut Report, all: &[Measured]) {
    let cipher = |name: &str| all.iter().find(|each| each.name == name);
    let names = SHARES.map(|(name, ..)| name);
    let mut chart = Chart::new(
        Style::Stacked,
        "Where the time goes on pax32",
        ("cipher", names),
        "percent",
    );
    let mut findings = Vec::new();
    for (operation, what) in Operation::NAMES {
        let shares = names.map(|name| share(cipher(name)?, operation));
        if shares.iter().any(Option::is_some) {
            chart = chart.series(what, shares);
        }
    }
    for cipher in names.into_iter().filter_map(cipher) {
        for (operation, what) in Operation::NAMES {
            let published = published_share(cipher, operation).map(About);
            if let Some(ours) = share(cipher, operation).or(published.map(|_| 0.0)) {
                let item = format!("Table 5: {} {what}", cipher.name);
                let finding = Finding::new(item, "percent", ours, published);
                findings.push(finding.tried(beside_the_furthest(cipher, operation)));
            }
        }
    }
    report.page.heading("Table 5: shares of the time");
    report.chart(
        "table-5",
        &chart,
        "As in the paper, the operations of Table 3 make up the whole. Cutting out an index and adding \
         its address count as part of a lookup. Our DES has the permutation P in its tables.",
    );
    report.findings(findings);
}
