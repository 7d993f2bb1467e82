//! What observers see.

use cyclesmith_sim::{Cause, Observer, Retired, Simulator, Timing, Wait, critical_path};

use crate::rig::{run, run_on, target};

#[derive(Default)]
struct Timings(Vec<Timing>);

impl Observer for Timings {
    fn retire(&mut self, _: &Retired, timing: Option<&Timing>) {
        self.0.extend(timing);
    }
}

fn trace(machine: &str, text: &str) -> Vec<Timing> {
    let mut timings = Timings::default();
    run_on(
        &mut Simulator::timed(&target(machine)).unwrap(),
        text,
        &mut timings,
    )
    .unwrap();
    timings.0
}

#[test]
fn each_stall_has_its_cause() {
    for (machine, text, stall) in [
        ("4w", "mulq $1, 3, $1; addq $1, 1, $1", (Cause::Operand, 7)),
        ("4w", "mulq $1, 3, $2; mulq $1, 3, $3", (Cause::Unit, 1)),
        (
            "4w issue_width=1",
            "addq $1, 3, $2; addq $1, 3, $3",
            (Cause::IssueWidth, 1),
        ),
        (
            "4w window=1",
            "mulq $1, 3, $2; addq $1, 3, $3",
            (Cause::Window, 8),
        ),
        ("4w", "bne $1, 1; addq $1, 3, $3", (Cause::Misprediction, 9)),
        (
            "4w",
            "mulq $16, 1, $1; stq $31, 8($1); ldq $2, 16($16)",
            (Cause::Alias, 8),
        ),
        (
            "4w",
            "mulq $1, 3, $1; stl $1, 8($16); ldl $2, 8($16)",
            (Cause::StoreData, 7),
        ),
        (
            "pax",
            "load.4 r1, 0(r16); add r2, r1, r1",
            (Cause::Operand, 1),
        ),
        (
            "pax-2way",
            "mul.lo r1, r2, r3; mul.hi r4, r2, r3",
            (Cause::Unit, 1),
        ),
        ("4w", "ldq $1, 0($17)", (Cause::DataMiss, 162)),
    ] {
        assert_eq!(
            trace(machine, text)
                .pop()
                .unwrap()
                .stalls()
                .collect::<Vec<_>>(),
            [stall],
            "{text}"
        );
    }
}

#[test]
fn the_critical_predecessor_is_the_last_input() {
    let timings = trace("4w", "mulq $1, 3, $1; addq $2, 1, $2; xor $1, $2, $3");
    assert_eq!(
        timings[2].input_wait,
        Some(Wait {
            cause: Cause::Operand,
            on: 0
        })
    );
    let path: Vec<_> = critical_path(&timings)
        .into_iter()
        .filter(|link| link.cause.is_none())
        .collect();
    assert_eq!(
        path.iter()
            .map(|link| (link.index, link.cycles))
            .collect::<Vec<_>>(),
        [(0, 7), (2, 1)]
    );
}

#[test]
fn watching_changes_nothing_and_the_critical_path_accounts_for_every_cycle() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut body = String::new();
    for _ in 0..200 {
        let [a, b] = [0; 2].map(|_| random.u32(1..6));
        let offset = random.u32(..500) * 4;
        body += &match random.u32(..8) {
            0 => format!("mull ${a}, 3, ${b};"),
            1 => format!("ldl ${a}, {offset}($17);"),
            2 => format!("and ${a}, 252, $7; addq $7, $17, $7; stl ${b}, 0($7);"),
            3 => format!("sbox.{a}.0 $16, ${a}, ${b};"),
            4 => format!("blbs ${a}, 1; addq ${a}, 5, ${b};"),
            5 => format!("mulq ${a}, ${b}, $10; umulh ${b}, ${a}, ${a};"),
            _ => format!("subq ${a}, $9, ${b};"),
        };
    }
    let text = format!(
        "lda $9, 20($31); {body} subq $9, 1, $9; bne $9, -{}",
        body.matches(';').count() + 2
    );
    for machine in [
        "4w-base",
        "4w-plus",
        "8w-plus",
        "dataflow",
        "1cpi",
        "4w fuse_multiplies=true",
        "4w model=in-order",
        "4w-plus model=in-order issue_width=1 fuse_multiplies=true",
        "dataflow model=in-order fuse_multiplies=true",
        "4w window=8 load_store_queue=2 preload=false",
    ] {
        let cycles = run(machine, &text).unwrap().cycles;
        let timings = trace(machine, &text);
        assert_eq!(timings.last().unwrap().commit, cycles, "{machine}");
        assert_eq!(
            critical_path(&timings)
                .iter()
                .map(|link| link.cycles)
                .sum::<u64>(),
            cycles - timings[0].fetch,
            "{machine}"
        );
    }
}

#[test]
fn an_in_order_path_runs_through_each_issue_and_not_through_fetch() {
    // The multiply issues beside the load's use, and so waits for the load as that does.
    let text = "load.4 r1, 0(r16); add r2, r1, r1; mul.lo r3, r4, r4;".to_owned()
        + &"add r5, r3, r3; mul.lo r3, r4, r4;".repeat(9);
    let path = critical_path(&trace("pax-8way", &text));
    let spent = |cause| {
        path.iter()
            .filter(|link| link.cause == cause)
            .map(|link| link.cycles)
            .sum::<u64>()
    };
    assert_eq!(
        (spent(Some(Cause::FetchWidth)), spent(None)),
        (2, 2 + 10 * 3)
    );
}
