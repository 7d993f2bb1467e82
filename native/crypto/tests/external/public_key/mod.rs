//! Public-key vectors, the cases that must fail included.

mod curve25519;
mod curves;
mod dh;
mod lattice;
#[cfg(feature = "legacy")]
mod legacy;
mod rsa;

use cyclesmith_crypto::Hash;

use crate::records::{Record, read, vectors};

/// The records that have the field `last`, each with what earlier records left for it.
fn cases(path: &str, last: &str) -> Vec<Record> {
    let mut carried = Record::default();
    let merge = |record: Record| {
        let is_case = record.has(last);
        carried.section = record.section;
        carried.fields.extend(record.fields);
        is_case.then(|| carried.clone())
    };
    read(&vectors(path)).into_iter().filter_map(merge).collect()
}

/// The hash whose name ends `text`.
fn hash(text: &str) -> Hash {
    let text = text.to_lowercase().replace('-', "");
    let mut all = Hash::ALL.iter().copied();
    all.find(|hash| text.ends_with(hash.name())).unwrap()
}

fn must_pass(case: &Record) -> bool {
    !case.has("Result") || case.text("Result").starts_with('P')
}

/// Without leading zeros.
fn trimmed(number: &[u8]) -> &[u8] {
    &number[number.iter().take_while(|&&byte| byte == 0).count()..]
}
