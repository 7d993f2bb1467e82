//! One small program for each rule of the vector unit's timing, with cycles that follow from the manual.

use std::sync::LazyLock;

use cyclesmith_sim::{Cause, Observer, Retired, Simulator, Timing, critical_path};
use cyclesmith_target::{Machine, Target};

use crate::rig::run_on;

/// The core, the type and the length, a key that changes a rule, the code, and its cycles without and with the key.
type Row = (Core, &'static str, &'static str, &'static str, [u64; 2]);

#[derive(Clone, Copy, Debug)]
enum Core {
    InOrder,
    OutOfOrder,
}
use Core::{InOrder, OutOfOrder};

const ADDS: &str = "vadd.vv v8, v16, v24; vadd.vv v0, v16, v24;";
const CHAIN: &str = "vadd.vv v8, v8, v16;";
const LOADS: &str = "vle32.v v8, (a6); vle32.v v16, (a6);";

/// With the default keys, on registers of 256 bits and a datapath of 128, so that a beat is four words.
#[rustfmt::skip]
const BOTH: &[(&str, &str, &str, [u64; 2])] = &[
    ("e32, m2 16", "vector.datapath=256", ADDS, [8, 4]),
    ("e32, m4 31", "vector.length=128", ADDS, [16, 8]),
    ("e32, m2 16", "vector.dead_time=1", ADDS, [8, 10]),
    ("e32, m4 9", "vector.occupancy=lmul", ADDS, [6, 16]),
    ("e32, m2 16", "units.vector.count=2", ADDS, [8, 4]),
    ("e32, m1 8", "units.vector.latency=7", CHAIN, [3, 7]),
    ("e32, m4 31", "vector.chaining=false", CHAIN, [8, 10]),
    ("e16, m2 31", "vector.widening=full-rate", "vwaddu.vv v8, v16, v24;", [8, 4]),
    ("e16, m2 31", "vector.widening=full-rate", "vnsrl.wi v8, v16, 1;", [8, 8]),
    ("e32, m1 8", "units.vector_divider.interval=10", "vdivu.vv v8, v16, v24;", [64, 20]),
    ("e32, m8 31", "vector.datapath=64", "vmand.mm v8, v16, v24; vmand.mm v9, v16, v24; vmand.mm v10, v16, v24;", [3, 3]),
    // Memory
    ("e32, m2 16", "vector.memory_width=64", LOADS, [8, 16]),
    ("e32, m2 16", "vector.memory_width=64", "addi t1, a6, 4; vle32.v v8, (t1); vle32.v v16, (t1);", [10, 18]),
    ("e32, m2 16", "vector.memory_width=64", "vse32.v v8, (a6);", [4, 8]),
    ("e32, m2 16", "vector.scattered=2", "vlse32.v v8, (a6), zero;", [16, 8]),
    ("e32, m2 16", "vector.scattered=8", "vluxei32.v v8, (a6), v16;", [16, 4]),
    ("e32, m2 16", "vector.scattered=2", "vsse32.v v8, (a6), zero;", [16, 8]),
    ("e32, m2 16", "vector.segment_fields=1", "vlseg2e32.v v8, (a6);", [8, 16]),
    ("e32, m2 16", "vector.segment_fields=3", "vlseg3e32.v v8, (a6);", [16, 12]),
    ("e32, m1 4", "units.vector_load.latency=9", "vse32.v v8, (a6); vle32.v v8, (a6);", [6, 10]),
    // Across elements: four beats, two halvings and one more step
    ("e32, m2 16", "vector.reduction_penalty=5", "vredsum.vs v8, v16, v8;", [13, 18]),
    ("e32, m2 16", "units.vector_float.latency=2", "vfredosum.vs v8, v16, v8;", [80, 32]),
    ("e32, m1 8", "vector.gather=beats", "vrgather.vv v8, v16, v24;", [8, 4]),
    ("e32, m1 8", "vector.gather_penalty=3", "vcompress.vm v8, v16, v24;", [8, 11]),
    ("e32, m1 8", "vector.scalar_penalty=9", "vmv.s.x v8, t1; vmv.x.s t1, v8;", [8, 15]),
];

#[rustfmt::skip]
const EITHER: &[Row] = &[
    // The core goes on with its own multiplications only while the queue has room.
    (InOrder, "e32, m2 16", "vector.queue=1", QUEUED, [12, 14]),
    // In order, a load starts after the instruction before it, and a result comes after its register's last.
    (InOrder, "e32, m1 4", "units.vector_load.latency=9", "vle32.v v8, (a6); vmul.vv v16, v8, v8;", [6, 10]),
    (OutOfOrder, "e32, m1 4", "units.vector_load.latency=9", "vle32.v v8, (a6); vmul.vv v16, v8, v8;", [1, 1]),
    (InOrder, "e32, m1 4", "units.vector_load.latency=6", "vle32.v v8, (a6); vmv.v.i v8, 0;", [4, 5]),
    (OutOfOrder, "e32, m1 4", "units.vector_load.latency=6", "vle32.v v8, (a6); vmv.v.i v8, 0;", [1, 1]),
    // With renaming, a result waits for its register's old value only to keep its tail.
    (OutOfOrder, "e32, m1 3", "units.vector.latency=7", "vadd.vv v8, v16, v24;", [1, 1]),
    (OutOfOrder, "e32, m1 3 tu", "units.vector.latency=7", "vadd.vv v8, v16, v24;", [3, 7]),
    // A load passes a store of other bytes, unless it has to wait for that store's addresses.
    (OutOfOrder, "e32, m2 16", "load_ordering=after-store-addresses", "vsoxei32.v v8, (a7), v16; lw t1, 64(a6); vmv.v.x v16, t1;", [17, 23]),
];
const QUEUED: &str = "vadd.vv v8, v16, v24; vadd.vv v0, v16, v24; vadd.vv v4, v16, v24;
    mul t1, t1, t1; mul t1, t1, t1; mul t1, t1, t1; mul t1, t1, t1; add t2, t1, t1;";

/// Whether some row tries this key.
pub(crate) fn tries(key: &str) -> bool {
    let mut settings = (BOTH.iter().map(|row| row.1)).chain(EITHER.iter().map(|row| row.2));
    settings.any(|setting| setting.split('=').next() == Some(key))
}

fn target(core: Core, more: &[&str]) -> Target {
    static LOADED: LazyLock<Target> =
        LazyLock::new(|| Target::load("x280", Some("rv64+v+zvknhb"), &[]).unwrap());
    let settings = ["vector.length=256", "vector.datapath=128"]
        .iter()
        .chain(more);
    let name = if matches!(core, InOrder) {
        "u74"
    } else {
        "p550"
    };
    let machine = Machine::load(name, &Vec::from_iter(settings.map(|&each| each.into())));
    LOADED.with_machine(machine.unwrap()).unwrap()
}

/// `setting` is a type, a length and perhaps `tu`.
fn program(setting: &str, text: &str, times: usize) -> String {
    let words = Vec::from_iter(setting.split(' '));
    let tail = words.get(3).unwrap_or(&"ta");
    format!(
        "vsetivli zero, {}, {} {}, {tail}, ma; {}",
        words[2],
        words[0],
        words[1],
        text.repeat(times)
    )
}

/// What twenty more copies add, over twenty.
fn cycles_each(target: &Target, setting: &str, text: &str) -> u64 {
    let [few, many] = [40, 60].map(|times| {
        let mut simulator = Simulator::timed(target).unwrap();
        run_on(&mut simulator, &program(setting, text, times), &mut ())
            .unwrap()
            .cycles
    });
    (many - few + 10) / 20
}

fn check(rows: impl Iterator<Item = Row>) {
    let wrong = rows.filter_map(|(core, setting, key, text, expected)| {
        let found = [&[][..], &[key]].map(|more| cycles_each(&target(core, more), setting, text));
        (found != expected).then(|| format!("{core:?} {key} {text} {found:?}\n"))
    });
    let wrong = String::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn both_cores_follow_each_rule() {
    let on = |core| {
        BOTH.iter()
            .map(move |&(setting, key, text, cycles)| (core, setting, key, text, cycles))
    };
    check(on(InOrder).chain(on(OutOfOrder)));
}

#[test]
fn the_cores_differ_in_what_waits() {
    check(EITHER.iter().copied());
}

#[test]
fn a_group_of_elements_has_no_result_until_all_of_it_is_read() {
    // A group is two beats of 128 bits, or four of 64.
    let [wide, narrow] = ["vector.datapath=128", "vector.datapath=64"].map(|datapath| {
        let target = target(InOrder, &[datapath, "latencies.vsha2cl.vv=10"]);
        cycles_each(&target, "e64, m1 4", "vsha2cl.vv v8, v16, v24;")
    });
    assert_eq!([wide, narrow], [11, 13]);
}

struct Trace(Vec<Timing>);

impl Observer for Trace {
    fn retire(&mut self, _: &Retired, timing: Option<&Timing>) {
        self.0.extend(timing);
    }
}

/// The cycles, and the share of the critical path that has this cause.
fn traced(core: Core, setting: &str, text: &str, cause: Option<Cause>) -> f64 {
    let (target, text, mut trace) = (
        target(core, &[]),
        program(setting, text, 100),
        Trace(Vec::new()),
    );
    let run = |observer: &mut dyn Observer| {
        run_on(&mut Simulator::timed(&target).unwrap(), &text, observer)
            .unwrap()
            .cycles
    };
    let cycles = run(&mut trace);
    assert_eq!(cycles, run(&mut ()));
    let links = critical_path(&trace.0);
    assert_eq!(links.iter().map(|link| link.cycles).sum::<u64>(), cycles);
    let own = links.iter().filter(|link| link.cause == cause);
    own.map(|link| link.cycles).sum::<u64>() as f64 / cycles as f64
}

#[test]
fn the_critical_path_finds_what_holds_vector_code_back() {
    let scalar = "addi t1, zero, 1; addi t2, zero, 1; addi t3, zero, 1;".repeat(8);
    let mostly_scalar = format!("vle32.v v8, (a6); vadd.vv v16, v8, v8; {scalar}");
    for (core, width) in [
        (InOrder, Cause::IssueWidth),
        (OutOfOrder, Cause::FetchWidth),
    ] {
        for (setting, text, cause) in [
            ("e32, m4 31", ADDS, Some(Cause::VectorUnit)),
            ("e32, m1 4", CHAIN, None),
            ("e32, m1 4", &mostly_scalar, Some(width)),
        ] {
            let share = traced(core, setting, text, cause);
            assert!(share > 0.9, "{core:?} {text} {cause:?} {share}");
        }
    }
}

/// The comparison with QEMU leaves these out, since it departs from the specifications here.
#[test]
fn what_qemu_gets_wrong_follows_the_specification() {
    let target = Target::load("x280", Some("rv32+zvbc"), &[]).unwrap();
    let upper_half = "addi t2, zero, 32; vsrl.vx v8, v8, t2; vmv.x.s a0, v8";
    for (text, expected) in [
        (format!("vslide1up.vx v8, v16, t1; {upper_half}"), 0xffff_ffff),
        (format!("vmv.v.i v16, 1; vclmul.vx v8, v16, t1; {upper_half}"), 0),
        ("csrrw zero, vxrm, t1; csrrs a0, vxrm, zero".into(), 3),
        // Two whole segments, and half of a third, lie before the end of the memory.
        ("lui t1, 1; add t1, t1, a6; addi t1, t1, -20; vlseg2e32ff.v v8, (t1); csrrs a0, vl, zero".into(), 2),
    ] {
        let mut simulator = Simulator::functional(&target).unwrap();
        let text = program("e64, m1 4", &format!("addi t1, zero, -1; {text}"), 1);
        run_on(&mut simulator, &text, &mut ()).unwrap();
        assert_eq!(simulator.register(10), expected, "{text}");
    }
}

#[test]
fn a_users_instruction_pays_for_what_its_meaning_needs() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("x.isa");
    let text = "include v; state count: u32;
        insn plain(vd: out v, vs2: in v) { vd = ~vs2 }
        insn product(vd: out v, vs2: in v) { vd = vs2 * vs2 }
        insn running(vd: out v, vs2: in v) carry sum = 0 as element { sum += vs2; vd = sum }
        insn counted(vd: out v, vs2: in v) { vd = vs2 ^ count.element; count += 1 }
        insn waiting(vd: out v, vs2: in v) serial { vd = ~vs2 }
        insn twice(vd: out v fields of [element; 2], vs2: in v) { vd = [vs2, vs2] }";
    std::fs::write(&file, text).unwrap();
    let target = Target::load("x280", file.to_str(), &[]).unwrap();
    for (text, cycles) in [
        ("plain v8, v16;", 2),
        ("product v8, v8;", 8),
        ("running v8, v16;", 16 * 4),
        ("counted v8, v16;", 16 * 4),
        ("waiting v8, v16;", 16 * 4),
        ("twice v8, v16;", 4),
    ] {
        assert_eq!(cycles_each(&target, "e32, m1 16", text), cycles, "{text}");
    }
}
