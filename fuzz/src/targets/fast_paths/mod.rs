//! A random program on a random machine leaves the same registers, memory, cycles, counts and
//! faults with each of the simulator's fast paths as without. Up to three harts share its memory,
//! and some of its stores land in its own code.

mod choices;
mod machines;
mod meanings;
mod programs;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use cyclesmith_sim::{
    Counters, FastPaths, Fault, Hart, Memory, Pause, Permissions, Policy, Reason, Savings,
};
use cyclesmith_target::{Machine, Target};

pub use self::choices::Choices;
pub use self::machines::on_random_machine;
use self::programs::{POINTERS, Program};

const CODE: u64 = 0x1_0000;
const DATA: Range<u64> = 0x4_0000..0x4_4000;
/// Its granules have the same places among the windows as those of the data.
const FAR_DATA: Range<u64> = 0x14_0000..0x14_1000;
const READ_ONLY: Range<u64> = DATA.end..DATA.end + 1024;
const TURNS: usize = 40;

/// Each fast path alone, both, and both only where they pay.
pub const WAYS: [FastPaths; 4] = {
    use Policy::{Always, Never, WhereItPays};
    const fn way(translation: Policy, memoisation: Policy) -> FastPaths {
        FastPaths {
            translation,
            memoisation,
        }
    }
    [
        way(Always, Never),
        way(Never, Always),
        way(Always, Always),
        way(WhereItPays, WhereItPays),
    ]
};

const ALPHA_MACHINES: &[&str] = &["4w", "4w-plus", "8w-plus", "dataflow"];
const RISCV_MACHINES: &[&str] = &["p550", "u74", "boom-large", "cva6", "rocket"];

static BASES: LazyLock<[(Target, &[&str]); 7]> = LazyLock::new(|| {
    [
        ("alpha+burke", ALPHA_MACHINES),
        ("rv64", RISCV_MACHINES),
        ("rv64+zba+zbb+zbs+zbc+zkn+zicond+zcb", &RISCV_MACHINES[..3]),
        ("rv32", &["ibex", "cv32e40x"]),
        ("pax64+ptlu", &["pax", "pax-8way"]),
        ("rv64+v", &["x280"]),
        ("cryptomaniac", &["cm-4wc", "cm-2wc"]),
    ]
    .map(|(isa, machines)| {
        (
            Target::load(machines[0], Some(isa), &[]).expect("built in"),
            machines,
        )
    })
});

/// What can be seen after a turn.
#[derive(Debug, PartialEq)]
struct Seen {
    ending: Result<Pause, Fault>,
    pc: u64,
    registers: Vec<u128>,
    counters: Counters,
    memory: Contents,
}

#[derive(PartialEq)]
struct Contents([Vec<u8>; 3]);

impl fmt::Debug for Contents {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sum = self.0.iter().flatten().map(|&byte| u64::from(byte));
        write!(formatter, "bytes that add up to {}", sum.sum::<u64>())
    }
}

/// What is done to the harts between turns, which is the same however they run.
struct Turn {
    hart: usize,
    budget: u64,
    registers: Vec<(u32, u128)>,
    /// Where a hart goes on after a fault.
    restart: u64,
    reloads_code: bool,
}

fn pointer(choices: &mut Choices, code: &Range<u64>) -> u128 {
    let region = choices.of(&[&DATA, &DATA, &DATA, &DATA, &DATA, &DATA, &FAR_DATA]);
    let anywhere = region.start + choices.below((region.end - region.start) as usize) as u64;
    u128::from(match choices.below(60) {
        0 => code.start + choices.below((code.end - code.start) as usize) as u64,
        1 => choices.of(&[DATA.end, READ_ONLY.end, DATA.start + 1024]) - choices.below(40) as u64,
        2 => anywhere,
        3..30 => DATA.start + 8 * choices.below(4) as u64,
        _ => anywhere & !7,
    })
}

fn turns(target: &Target, program: &Program, harts: usize, choices: &mut Choices) -> Vec<Turn> {
    let code = CODE..CODE + program.code.len() as u64;
    let count = target.isa().register_files[0].names.len() as u32;
    Vec::from_iter((0..TURNS).map(|turn| {
        let mut registers = Vec::new();
        for number in 0..count {
            if POINTERS.contains(&number) && (turn < harts || choices.one_in(2)) {
                registers.push((number, pointer(choices, &code)));
            } else if !POINTERS.contains(&number) && (turn < harts || choices.one_in(24)) {
                let is_code = choices.one_in(6);
                let value = if is_code {
                    choices.of(&program.starts).into()
                } else {
                    choices.awkward()
                };
                registers.push((number, value));
            }
        }
        Turn {
            hart: turn % harts,
            budget: choices.of(&[1, 30, 300, 300, 1500]),
            registers,
            restart: choices.of(&program.starts),
            reloads_code: choices.one_in(30),
        }
    }))
}

fn run(
    target: &Target,
    program: &Program,
    turns: &[Turn],
    timed: bool,
    paths: FastPaths,
) -> (Vec<Seen>, Savings) {
    let mut memory = Memory::new(target);
    let code = CODE..CODE + program.code.len() as u64;
    static FILLING: LazyLock<Vec<u8>> = LazyLock::new(|| {
        Vec::from_iter((0..4096u32).map(|at| (at.wrapping_mul(0x9e37_79b9) >> 21) as u8))
    });
    let mapped = [
        memory.map(CODE, &program.code, Permissions::CODE | Permissions::DATA),
        memory.map_zeros(DATA.start, DATA.end - DATA.start, Permissions::DATA),
        memory.map(DATA.start, &FILLING, Permissions::DATA),
        memory.map_zeros(
            FAR_DATA.start,
            FAR_DATA.end - FAR_DATA.start,
            Permissions::DATA,
        ),
        memory.map(READ_ONLY.start, &FILLING[..1024], Permissions::CODE),
    ];
    assert!(mapped.iter().all(Result::is_ok));
    let count = turns.iter().map(|turn| turn.hart + 1).max().unwrap_or(0);
    let mut harts = Vec::from_iter((0..count).map(|_| {
        let new = if timed { Hart::timed } else { Hart::functional };
        let mut hart = new(target, &mut memory).expect("a machine that can be simulated");
        hart.set_fast_paths(paths);
        hart.preload(code.clone(), true);
        hart.preload(DATA, false);
        hart.jump(CODE);
        hart
    }));
    let registers = target
        .isa()
        .register_files
        .iter()
        .map(|file| file.names.len() as u32)
        .sum();
    let seen = Vec::from_iter(turns.iter().map(|turn| {
        let hart = &mut harts[turn.hart];
        for &(number, value) in &turn.registers {
            hart.set_register(number, value);
        }
        if turn.reloads_code {
            memory.write(CODE, &program.code).expect("it is writable");
            memory.invalidate_code();
        }
        let ending = hart.run(&mut memory, None, turn.budget, &mut ());
        let seen = Seen {
            pc: hart.pc(),
            registers: (0..registers).map(|number| hart.register(number)).collect(),
            counters: hart.counters(),
            memory: Contents([&code, &DATA, &FAR_DATA].map(|range| memory.contents(range))),
            ending,
        };
        if let Err(_) | Ok(Pause::Spinning) = seen.ending {
            hart.jump(turn.restart);
        }
        seen
    }));
    (seen, harts[0].savings())
}

/// An instruction set on its usual machine, the machines that can run it, and the words that say which it is.
pub(super) fn random_base(
    choices: &mut Choices,
) -> (Cow<'static, Target>, &'static [&'static str], String) {
    if let Some((base, machines)) = BASES.get(choices.below(BASES.len() + 3)) {
        return (Cow::Borrowed(base), machines, base.isa_name().to_owned());
    }
    static MACHINE: LazyLock<Machine> =
        LazyLock::new(|| Machine::load("4w-base", &[]).expect("built in"));
    let (isa, text) = meanings::random_isa(choices);
    let base = Target::new(isa, MACHINE.clone()).unwrap_or_else(|error| panic!("{error}"));
    (Cow::Owned(base), &["4w-base"], text)
}

/// The address at which a program soon goes wrong, if it does.
fn first_fault(target: &Target, program: &Program) -> Option<u64> {
    let turn = Turn {
        hart: 0,
        budget: 600,
        registers: POINTERS
            .map(|number| (number, (DATA.start + 8192).into()))
            .into(),
        restart: CODE,
        reloads_code: false,
    };
    let (mut seen, _) = run(target, program, &[turn], false, FastPaths::NONE);
    let fault = seen.pop()?.ending.err()?;
    match fault.reason {
        Reason::NoCode { from } => from,
        _ => Some(fault.address),
    }
}

/// Runs a random program in each of these ways, timed or not. Gives the instructions of its first
/// hart, and the most of those that were replayed.
pub(super) fn compare(
    target: &Target,
    words: &str,
    ways: &[(bool, &[FastPaths])],
    choices: &mut Choices,
) -> (u64, u64) {
    let harts = choices.of(&[1, 1, 2, 3]);
    let program = Program::random(target, choices, &|program| first_fault(target, program));
    let turns = turns(target, &program, harts, choices);
    let (mut instructions, mut replayed) = (0, 0);
    for &(timed, ways) in ways {
        let (expected, _) = run(target, &program, &turns, timed, FastPaths::NONE);
        for &way in ways {
            let (actual, savings) = run(target, &program, &turns, timed, way);
            for (turn, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
                assert_eq!(actual, expected, "turn {turn} by {way:?} on {words}");
            }
            replayed = savings.replayed.max(replayed);
        }
        let last = expected.iter().step_by(harts).next_back();
        instructions = last.map_or(0, |seen| seen.counters.instructions);
    }
    (instructions, replayed)
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    Vec::from_iter((0..300).map(|_| Vec::from_iter((0..400).map(|_| random.u8(..)))))
}

/// True if most of the instructions were replayed.
pub(super) fn check(input: &[u8]) -> bool {
    let choices = &mut Choices::new(input);
    let (base, machines, isa) = random_base(choices);
    let (target, machine) = on_random_machine(&base, choices.of(machines), choices);
    let ways = [(true, &WAYS[..]), (false, &WAYS[..1])];
    let (instructions, replayed) =
        compare(&target, &format!("{machine} with {isa}"), &ways, choices);
    2 * replayed > instructions
}
