//! Section 4: where public-key time goes, and what wider words, wider issue and two results gain.

use cyclesmith_report::{Chart, Style};
use cyclesmith_study::parallel;

use super::cores::{Core, ECDH, RSA, Runs};
use super::measure::WORD_SIZES;
use crate::Report;
use crate::finding::Published::About;
use crate::finding::{Finding, Trial};
use cyclesmith_study::Error;
use cyclesmith_study::explain::{self, Class};

/// The paper's name, the operation that stands for it, and the percentage spent multiplying.
const TABLE_8: [(&str, &str, &str, f64); 8] = [
    ("DH", "dh1024", "agree", 99.0),
    ("ElGamal", "elgamal1024", "encrypt", 98.0),
    ("RSA", RSA, "decrypt", 98.0),
    ("RSA signature", RSA, "sign", 98.0),
    ("DSA", "dsa1024", "sign", 94.0),
    ("ECDH", ECDH, "agree", 99.0),
    ("EC-ElGamal", "ec-elgamal-b163", "encrypt", 98.0),
    ("ECDSA", "ecdsa-b163", "sign", 95.0),
];

/// The functions that hold all of a field's multiplying and squaring, with the reduction.
const INTEGER: (&str, &[&str]) = ("kernels/montgomery.kernel", &["multiply", "square"]);
const BINARY: (&str, &[&str]) = ("kernels/binary_field.kernel", &["reduce"]);

/// One of the two algorithms that Tables 9 and 10 follow.
struct Followed {
    name: &'static str,
    algorithm: &'static str,
    operation: &'static str,
    /// The published speedups at 64 and 128 bits.
    by_word_size: [f64; 2],
    with_two_results: f64,
}

const FOLLOWED: [Followed; 2] = [
    Followed {
        name: "RSA",
        algorithm: RSA,
        operation: "decrypt",
        by_word_size: [5.33, 23.32],
        with_two_results: 1.43,
    },
    Followed {
        name: "ECDH",
        algorithm: ECDH,
        operation: "agree",
        by_word_size: [5.56, 27.67],
        with_two_results: 1.39,
    },
];
const EIGHT_WAY: f64 = 4.31;

pub(super) fn time_in_multiplication(report: &mut Report, runs: &Runs) -> Result<(), Error> {
    let finding = |(name, algorithm, operation, published): (&str, _, _, f64)| {
        let (build, job) = runs.prepare(algorithm, operation, &Core::single_issue(32))?;
        let functions = explain::profile(&build, &job)?.functions;
        let (kind, own, other) = match name.starts_with("EC") {
            true => ("binary", BINARY, INTEGER),
            false => ("integer", INTEGER, BINARY),
        };
        let all: u64 = functions.iter().map(|function| function.own_cycles).sum();
        let cycles_in = |(file, names): (&str, &[&str])| {
            let named = (functions.iter())
                .filter(|function| function.file == file && names.contains(&&*function.name));
            named.map(|function| function.cycles).sum::<u64>()
        };
        let share_of = |whole: u64| 100.0 * cycles_in(own) as f64 / whole as f64;
        let without_the_other = (cycles_in(other) > 0).then(|| Trial {
            suspect: "our arithmetic modulo the group's order",
            change: "Leaving out the integer multiplications".into(),
            ours: share_of(all - cycles_in(other)),
        });
        let item = format!("Table 8: {name} time in {kind} multiplication");
        Ok(Finding::new(item, "%", share_of(all), About(published)).tried(without_the_other))
    };
    let findings = parallel::map(&TABLE_8, |&row| finding(row))?;
    report.page.heading("Table 8: public-key time");
    report.page.paragraph(
        "On the single-issue machine with 32-bit words. A multiplication includes its reduction, and \
         a square is one. RSA uses the Chinese remainder theorem, and the other exponents have 160 \
         bits. ElGamal encrypts and DSA signs; the paper doesn't say which way it ran them.",
    );
    report.findings(findings);
    Ok(())
}

impl Followed {
    fn cycles(&self, runs: &Runs, core: &Core) -> Result<f64, Error> {
        runs.cycles(self.algorithm, self.operation, core)
    }

    /// Its cycles and its multiply instructions, at each word size.
    fn at_each_word_size(&self, runs: &Runs) -> Result<Vec<(f64, f64)>, Error> {
        let measure = |bits| {
            let core = Core::single_issue(bits);
            let (build, job) = runs.prepare(self.algorithm, self.operation, &core)?;
            let mut mix = explain::profile(&build, &job)?.mix.into_iter();
            let multiplies =
                mix.find_map(|(class, count)| (class == Class::Multiply).then_some(count));
            Ok((self.cycles(runs, &core)?, multiplies.unwrap_or(0) as f64))
        };
        parallel::map(&WORD_SIZES, |&bits| measure(bits))
    }

    fn eight_way(&self, runs: &Runs) -> Result<Vec<Finding>, Error> {
        let (name, core) = (self.name, Core::wide([8, 2, 2], false));
        let single = self.cycles(runs, &Core::single_issue(32))?;
        let in_order = single / self.cycles(runs, &core)?;
        let reordered = single / self.cycles(runs, &core.with("model=out-of-order"))?;
        let item = format!("Section 4.2: {name} speedup with 8-way issue");
        let trial = Trial {
            suspect: "that our core issues in order",
            change: "Out of order, with no limit on the window".into(),
            ours: reordered,
        };
        Ok(vec![
            Finding::new(&item, "speedup", in_order, About(EIGHT_WAY)).tried(trial),
            Finding::new(format!("{item}, out of order"), "speedup", reordered, None),
        ])
    }

    fn two_results(&self, runs: &Runs) -> Result<Vec<Finding>, Error> {
        let gain = |vary: fn(Core) -> Core| {
            let cycles = |two_results| self.cycles(runs, &vary(Core::wide([2, 1, 1], two_results)));
            Ok::<_, Error>(cycles(false)? / cycles(true)?)
        };
        let pipelined = gain(|core| core)?;
        let unpipelined = gain(|core| core.with("units.multiplier.interval=3"))?;
        let item = format!("Table 10: {} speedup with two results", self.name);
        let trial = Trial {
            suspect: "that our multiplier is pipelined",
            change: "With a multiplier that is busy for all three of its cycles".into(),
            ours: unpipelined,
        };
        Ok(vec![
            Finding::new(&item, "speedup", pipelined, About(self.with_two_results)).tried(trial),
            Finding::new(
                format!("{item}, multiplier not pipelined"),
                "speedup",
                unpipelined,
                None,
            ),
        ])
    }
}

pub(super) fn word_size(report: &mut Report, runs: &Runs) -> Result<(), Error> {
    let label = |bits: u32| format!("{bits}-bit");
    let sizes = ("word size", WORD_SIZES.map(label));
    let mut chart = Chart::new(
        Style::Bars,
        "Speedup from wider words",
        sizes,
        "times 32-bit",
    );
    let mut findings = Vec::new();
    for followed in &FOLLOWED {
        let (name, measured) = (followed.name, followed.at_each_word_size(runs)?);
        let narrow = measured[0];
        chart = chart.series(name, measured.iter().map(|wide| narrow.0 / wide.0));
        for (bits, (cycles, _)) in WORD_SIZES.into_iter().zip(&measured) {
            let item = format!("Table 9: {name} with {bits}-bit words");
            findings.push(Finding::new(item, "cycles", *cycles, None));
        }
        let wider = WORD_SIZES.into_iter().zip(measured).skip(1);
        for ((bits, wide), published) in wider.zip(followed.by_word_size) {
            chart = chart.published(&label(bits), published);
            let fewer = narrow.1 / wide.1;
            let item = format!("Table 9: {name} speedup with {bits}-bit words");
            findings.extend([
                Finding::new(&item, "speedup", narrow.0 / wide.0, About(published)).observed(
                    format!(
                        "The wider word divides our count of multiply instructions by {fewer:.1}."
                    ),
                ),
                Finding::new(
                    format!("{item}, in multiplies alone"),
                    "speedup",
                    fewer,
                    None,
                ),
            ]);
        }
    }
    report.page.heading("Table 9: word size");
    report.chart(
        "table-9",
        &chart,
        "A product of n limbs takes n squared multiplies. A 512-bit half of RSA has 16, 8 and 4 limbs, \
         so it can gain 4 and 16 times; an element of B-163's field has 6, 3 and 2, so 4 and 9 times. \
         The published gains are beyond those. Ours is one source, and its multiplier takes three cycles at every size.",
    );
    report.findings(findings);
    Ok(())
}

pub(super) fn wider_issue(report: &mut Report, runs: &Runs) -> Result<(), Error> {
    let both = |followed: &Followed| Ok((followed.eight_way(runs)?, followed.two_results(runs)?));
    let (eight_way, two_results): (Vec<_>, Vec<_>) =
        parallel::map(&FOLLOWED, both)?.into_iter().unzip();
    report
        .page
        .heading("Section 4.2 and Table 10: wider issue, and two results");
    report.page.paragraph(
        "The 8-way machine has two multipliers and two memory pipes; the paper doesn't say which \
         algorithm its figure is for. Two results are tried on the 2-way machine, whose one multiplier \
         is pipelined, so that fusing a pair saves an issue slot and no more: one of about ten \
         instructions for an integer product with its carries, and one of about five for a binary one. \
         The rows also hold each gain under the other choice, out of order or not pipelined.",
    );
    report.findings(eight_way.into_iter().chain(two_results).flatten());
    Ok(())
}
