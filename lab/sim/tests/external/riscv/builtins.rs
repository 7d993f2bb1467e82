//! The floating-point built-ins that no scalar instruction uses, beside QEMU's instructions for them.

use std::fmt::Write;
use std::fs;

use cyclesmith_target::Target;
use fastrand::Rng;

use super::results::awkward_float;
use super::{FINISH, link, simulated, under_qemu};

/// Our built-in with its arguments, QEMU's code, and the operands' precision. Both sides read
/// `fa0` to `fa2`, or `v2`, which is `fa0`. QEMU's result is the low `bits` of `a0`.
struct Case {
    ours: String,
    theirs: String,
    precision: char,
    bits: u32,
}

const PRECISIONS: [(char, u32, u32); 3] = [('s', 0, 32), ('d', 1, 64), ('h', 2, 16)];

fn vector(ours: &str, theirs: &str, precision: char, from: u32, bits: u32) -> Case {
    let width = |bits| format!("vsetivli zero, 1, e{bits}, m1, ta, ma");
    Case {
        ours: ours.into(),
        theirs: format!(
            "{}; vfmv.s.f v2, fa0; {}; {theirs} v4, v2; vmv.x.s a0, v4",
            width(from),
            width(bits)
        ),
        precision,
        bits,
    }
}

fn cases() -> Vec<Case> {
    let mut cases = vec![
        vector(
            r#""float_convert_odd", 0u2, 7u3, a"#,
            "vfncvt.rod.f.f.w",
            'd',
            64,
            32,
        ),
        vector(
            r#""float_convert_odd", 2u2, 7u3, a"#,
            "vfncvt.rod.f.f.w",
            's',
            32,
            16,
        ),
        vector(
            r#""float_to_integer", 0u2, 7u3, a, 4u3"#,
            "vfncvt.x.f.w",
            's',
            32,
            16,
        ),
        vector(
            r#""float_to_integer", 0u2, 7u3, a, 5u3"#,
            "vfncvt.xu.f.w",
            's',
            32,
            16,
        ),
        vector(
            r#""float_to_integer", 2u2, 7u3, a, 6u3"#,
            "vfncvt.x.f.w",
            'h',
            16,
            8,
        ),
        vector(
            r#""float_to_integer", 2u2, 7u3, a, 7u3"#,
            "vfncvt.xu.f.w",
            'h',
            16,
            8,
        ),
    ];
    for (kind, theirs) in [(4, "vfcvt.f.x.v"), (5, "vfcvt.f.xu.v")] {
        let ours = format!(r#""float_from_integer", 2u2, 7u3, a, {kind}u3"#);
        let case = vector(&ours, theirs, 'h', 16, 16);
        let theirs = case
            .theirs
            .replace("vfmv.s.f v2, fa0", "fmv.x.d a0, fa0; vmv.s.x v2, a0");
        cases.push(Case { theirs, ..case });
    }
    for (precision, number, bits) in PRECISIONS {
        for (ours, theirs) in [("reciprocal", "vfrec7.v"), ("root", "vfrsqrt7.v")] {
            let ours = format!(r#""float_{ours}_estimate", {number}u2, 7u3, a"#);
            cases.push(vector(&ours, theirs, precision, bits, bits));
        }
    }
    for (name, operands) in [
        ("add", "fa3, fa0, fa1"),
        ("mul", "fa3, fa0, fa1"),
        ("div", "fa3, fa0, fa1"),
        ("min", "fa3, fa0, fa1"),
        ("sqrt", "fa3, fa0"),
        ("nmsub", "fa3, fa0, fa1, fa2"),
    ] {
        cases.push(Case {
            ours: format!(r#""float_{name}", 2u2, 7u3, a, b, c"#),
            theirs: format!("f{name}.h {operands}; fmv.x.d a0, fa3"),
            precision: 'h',
            bits: 64,
        });
    }
    cases
}

/// Every entry of the estimates' tables at both ends of the range, and then awkward numbers.
fn operands(precision: char, random: &mut Rng) -> Vec<u64> {
    let (exponent_bits, fraction_bits) = match precision {
        'h' => (5, 10),
        's' => (8, 23),
        _ => (11, 52),
    };
    let top = (1 << exponent_bits) - 1;
    let mut all = Vec::new();
    for exponent in [0, 1, 2, top - 2, top - 1] {
        for entry in 0..128 {
            let negative = exponent == 0 && entry % 3 == 0;
            let sign_and_box = u64::MAX << 1 | u64::from(negative);
            let boxed = (sign_and_box << exponent_bits | exponent) << 7 | entry;
            all.push(boxed << (fraction_bits - 7) | random.u64(..1 << (fraction_bits - 7)));
        }
    }
    all.extend((0..400).map(|_| awkward_float(precision, random)));
    all
}

#[test]
fn half_precision_and_the_vector_operations_give_what_qemu_gives() {
    const MODES: usize = 5;
    let (cases, mut random) = (cases(), Rng::with_seed(3));
    let lists = PRECISIONS.map(|(precision, ..)| (precision, operands(precision, &mut random)));
    let count = lists[0].1.len();
    let program = |step: &dyn Fn(usize, &Case) -> String| {
        let mut text = String::from(".option arch, +v, +zfh, +zvfh\nlla gp, results\n");
        for (number, case) in cases.iter().enumerate() {
            let (step, unused, precision) = (step(number, case), 64 - case.bits, case.precision);
            writeln!(
                text,
                "lla s0, operands_{precision}; li s1, {count}
                 1: li s2, 0; fld fa0, 0(s0); fld fa1, 8(s0); fld fa2, 16(s0)
                 2: csrw fcsr, s2; {step}; slli a0, a0, {unused}; frflags a1
                 sd a0, 0(gp); sd a1, 8(gp); addi gp, gp, 16
                 addi s2, s2, 32; li t0, 32 * {MODES}; bne s2, t0, 2b
                 addi s0, s0, 8; addi s1, s1, -1; bnez s1, 1b"
            )
            .unwrap();
        }
        let bytes = 16 * MODES * count * cases.len();
        writeln!(text, "{FINISH}.comm results, {bytes}, 8\n.data").unwrap();
        for (precision, list) in &lists {
            let list = String::from_iter(list.iter().map(|value| format!("{value}, ")));
            writeln!(text, "operands_{precision}: .quad {list}0, 0").unwrap();
        }
        text
    };
    let folder = tempfile::tempdir().unwrap();
    let (file, extension) = (folder.path().join("p"), folder.path().join("probes.isa"));
    link(folder.path(), 64, &program(&|_, case| case.theirs.clone()));
    let theirs = under_qemu(&file, 64, &["v", "zfh", "zvfh"]);

    let probes = cases.iter().enumerate().map(|(number, Case { ours, .. })| {
        format!(
            "insn probe{number}(rd: out, a: in f[10], b: in f[11], c: in f[12]) on float latency 1
                encoding i_type(CUSTOM_0, 0, rd, 0, {number}) {{ rd = builtin(u64, {ours}) }}\n"
        )
    });
    fs::write(&extension, String::from_iter(probes)).unwrap();
    let target = Target::load("p550", Some(&format!("rv64+{}", extension.display())), &[]).unwrap();
    link(
        folder.path(),
        64,
        &program(&|number, _| format!(".insn i 0x0b, 0, a0, zero, {number}")),
    );
    let ours = simulated(&file, &target);

    assert_eq!(
        [ours.len(), theirs.len()],
        [2 * MODES * count * cases.len(); 2]
    );
    for (step, (ours, theirs)) in ours.chunks(2).zip(theirs.chunks(2)).enumerate() {
        let (case, place) = (&cases[step / MODES / count], step / MODES % count);
        let (_, list) = lists.iter().find(|list| list.0 == case.precision).unwrap();
        assert!(
            ours == theirs,
            "{} on {:#x} in mode {}: {ours:x?}, not {theirs:x?}",
            case.ours,
            list[place],
            step % MODES
        );
    }
}
