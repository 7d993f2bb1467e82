//! Two harts that take turns on one memory.

use std::sync::LazyLock;

use cyclesmith_sim::{Counters, Hart, Memory, Pause, Permissions};
use cyclesmith_target::Target;

use crate::rig::{CODE, WARM, assemble};

static TARGET: LazyLock<Target> = LazyLock::new(|| Target::load("u74", Some("rv64"), &[]).unwrap());

const A0: u32 = 10;
const A1: u32 = 11;
const S0: u32 = 8;

/// Each hart has the address of 4 KiB of zeros in `s0`, and the code is writable.
struct Pair {
    memory: Memory,
    harts: [Hart<'static>; 2],
    code_end: u64,
}

impl Pair {
    fn new() -> Self {
        let mut memory = Memory::new(&TARGET);
        memory.map_zeros(WARM, 4096, Permissions::DATA).unwrap();
        let harts = [(); 2].map(|()| {
            let mut hart = Hart::timed(&TARGET, &mut memory).unwrap();
            hart.set_register(S0, WARM.into());
            hart
        });
        Pair {
            memory,
            harts,
            code_end: CODE,
        }
    }

    /// Adds code that ends in a system call, and returns its address.
    fn load(&mut self, text: &str) -> u64 {
        let (start, code) = (self.code_end, assemble(&TARGET, &format!("{text}; ecall")));
        let permissions = Permissions::CODE | Permissions::DATA;
        self.memory.map(start, &code, permissions).unwrap();
        self.code_end += code.len() as u64;
        start
    }

    fn turn(&mut self, hart: usize, budget: u64) -> Pause {
        let pause = self.harts[hart].run(&mut self.memory, None, budget, &mut ());
        pause.unwrap()
    }

    /// Returns what the code leaves in `a0`.
    fn call(&mut self, hart: usize, start: u64) -> u128 {
        self.harts[hart].jump(start);
        assert_eq!(self.turn(hart, 100), Pause::SystemCall);
        self.harts[hart].register(A0)
    }

    fn run(&mut self, hart: usize, text: &str) -> u128 {
        let start = self.load(text);
        self.call(hart, start)
    }
}

#[test]
fn harts_share_memory_and_nothing_else() {
    let mut pair = Pair::new();
    pair.run(0, "addi a0, zero, 7; sd a0, 8(s0); lr.d a1, (s0)");
    assert_eq!(pair.run(1, "addi a0, a0, 1"), 1);
    assert_eq!(pair.run(1, "ld a0, 8(s0)"), 7);
    assert_eq!(pair.run(1, "sc.d a0, a0, (s0)"), 1);
    let counts = pair
        .harts
        .each_ref()
        .map(|hart| hart.counters().instructions);
    assert_eq!(counts, [4, 6]);
}

#[test]
fn a_write_to_its_line_breaks_another_harts_reservation() {
    for (other, breaks) in [
        ("ld a0, 0(s0)", false),
        ("lr.d a0, (s0)", false),
        ("sc.d a0, zero, (s0)", false),
        ("sd s0, 64(s0)", false),
        ("sd s0, 2040(s0)", false),
        ("sd zero, 0(s0)", true),
        ("sb zero, 63(s0)", true),
        ("sd s0, 64(s0); sd zero, 0(s0)", true),
        ("amoor.d a0, zero, (s0)", true),
        ("lr.d a0, (s0); sc.d a0, a0, (s0)", true),
    ] {
        let mut pair = Pair::new();
        pair.run(0, "lr.d a0, (s0)");
        pair.run(1, other);
        let failed = pair.run(0, "addi a1, zero, 5; sc.d a0, a1, (s0)");
        let stored = pair.run(1, "ld a0, 0(s0)");
        assert_eq!(
            (failed, stored),
            if breaks { (1, 0) } else { (0, 5) },
            "{other}"
        );
    }
}

#[test]
fn a_store_beside_a_reservation_is_made_and_a_system_calls_write_breaks_it() {
    let mut pair = Pair::new();
    pair.run(0, "lr.d a0, (s0)");
    assert_eq!(pair.run(1, "sd s0, 64(s0); ld a0, 64(s0)"), WARM.into());
    pair.memory.write(WARM, &[0]).unwrap();
    assert_eq!(pair.run(0, "sc.d a0, zero, (s0)"), 1);
}

/// Both add 1 to a counter 200 times, in turns of seeded lengths.
fn count(increment: &str) -> (u128, [Counters; 2]) {
    let mut pair = Pair::new();
    let start = pair.load(&format!(
        "addi a2, zero, 200; {increment}; addi a2, a2, -1; bne a2, zero, -24"
    ));
    pair.harts.iter_mut().for_each(|hart| hart.jump(start));
    let (mut random, mut running) = (fastrand::Rng::with_seed(1), vec![0, 1]);
    while !running.is_empty() {
        running.retain(|&hart| pair.turn(hart, random.u64(1..12)) == Pause::Budget);
    }
    let counters = pair.harts.each_ref().map(Hart::counters);
    (pair.run(0, "ld a0, 0(s0)"), counters)
}

#[test]
fn interleaved_increments_are_lost_unless_atomic_and_repeat_exactly() {
    // The branch after the load ends a block, so that a turn can end there.
    let plain = "ld a0, 0(s0); blt a0, zero, 4; addi a0, a0, 1; sd a0, 0(s0); blt a0, zero, 4";
    let atomic =
        "lr.d a0, (s0); blt a0, zero, 4; addi a0, a0, 1; sc.d a1, a0, (s0); bne a1, zero, -16";
    assert!(count(plain).0 < 400);
    let first = count(atomic);
    assert_eq!(first.0, 400);
    assert_eq!(first, count(atomic));
}

#[test]
fn a_spinning_hart_pauses_until_the_other_stores() {
    let mut pair = Pair::new();
    let start = pair.load("ld a0, 0(s0); beq a0, zero, -4");
    pair.harts[0].jump(start);
    assert_eq!(pair.turn(0, u64::MAX), Pause::Spinning);
    pair.run(1, "sd s0, 0(s0)");
    assert_eq!(pair.turn(0, u64::MAX), Pause::SystemCall);
}

#[test]
fn code_that_another_hart_rewrites_is_seen_after_a_fence_or_an_invalidation() {
    let mut pair = Pair::new();
    let function = pair.load("addi a0, zero, 1");
    let rewrite = |pair: &mut Pair, value: u32| {
        let code = assemble(&TARGET, &format!("addi a0, zero, {value}"));
        pair.harts[1].set_register(A0, u32::from_le_bytes(code.try_into().unwrap()).into());
        pair.harts[1].set_register(A1, function.into());
        pair.run(1, "sw a0, 0(a1); fence.i");
    };
    let results = |pair: &mut Pair| [0, 1].map(|hart| pair.call(hart, function));
    assert_eq!(results(&mut pair), [1, 1]);
    rewrite(&mut pair, 2);
    assert_eq!(results(&mut pair), [1, 2]);
    pair.run(0, "fence.i");
    assert_eq!(results(&mut pair), [2, 2]);
    rewrite(&mut pair, 3);
    pair.memory.invalidate_code();
    assert_eq!(results(&mut pair), [3, 3]);
}
