//! A study is refused, or it has points. This also covers the decoding of every lab file.

use cyclesmith_study::sweep::Study;

use crate::support::{accepted, examples, file_of};

const EVERY_KEY: &str = "title = 'All'
algorithms = 'rc4'
machines = ['4w', '1cpi']
operations = ['encrypt', 'decrypt']
bytes = [8, '1KiB', '1.5MB']
parameters = { rounds = [1, 0x20, true] }
set.l1d = { size = ['8KiB', 'unlimited'], latency = 2.5 }
";

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let wide = format!("\u{feff}{EVERY_KEY}");
    let mut seeds = examples(&["processors/sweep"], "toml");
    seeds.push(EVERY_KEY.into());
    seeds.push(wide.encode_utf16().flat_map(u16::to_le_bytes).collect());
    seeds
}

pub(super) fn check(input: &[u8]) -> bool {
    accepted(Study::load(file_of(input).path()))
        .inspect(|study| assert!(study.points() > 0))
        .is_some()
}
