//! The paper that introduces the mCrypt suite on PAX. `docs/papers/pax.md` discusses the results.

mod cores;
mod handshakes;
mod links;
mod lookups;
mod measure;
mod public_key;
mod workload;

use cyclesmith_study::parallel;

use self::cores::Runs;
use self::measure::{CIPHERS, HASHES, Measured};
use super::{Paper, Progress, Report};
use cyclesmith_study::Error;

pub(super) const PAPER: Paper = Paper {
    name: "pax",
    title: "The mCrypt suite on Princeton's PAX: table lookups, word size and two-result multiplies",
    steps: CIPHERS.len() + HASHES.len() + 1 + PUBLIC_KEY.len(),
    fill,
};

type Section = fn(&mut Report, &Runs) -> Result<(), Error>;

const PUBLIC_KEY: [Section; 5] = [
    public_key::time_in_multiplication,
    public_key::word_size,
    public_key::wider_issue,
    handshakes::server,
    handshakes::client,
];

fn fill(report: &mut Report, progress: Progress<'_>) -> Result<(), Error> {
    let algorithms = [&CIPHERS[..], &HASHES].concat();
    let all = parallel::map(&algorithms, |each| {
        measure::measure(each).inspect(|_| progress())
    })?;
    report.page.paragraph(
        "The paper does not give its base instructions, its latencies or its code, so ours stand in: \
         the machine pax, whose memory never misses, and one compiled kernel for each algorithm. A \
         cipher encrypts in ECB mode under a 128-bit key (DES has 56 bits, and 3DES 112). Its cost is \
         what one more block adds, with its loads and stores but without key setup or filling tables.",
    );
    workload::operations(report, &all);
    workload::tables(report, &all)?;
    workload::shares(report, &all);

    let with_tables: Vec<&Measured> = all.iter().filter(|each| each.with_ptlu.is_some()).collect();
    lookups::speedups(report, &with_tables);
    lookups::word_sizes(report, &with_tables);
    let aes = all[0].cycles_per_block();
    lookups::aes_cycles(report, aes);
    lookups::against_sbox(report, aes)?;
    progress();

    let runs = Runs::default();
    for section in PUBLIC_KEY {
        section(report, &runs)?;
        progress();
    }
    links::throughput(report, aes)
}
