//! A recording takes on another machine what the program takes when it is run there.

use cyclesmith_sim::{Recording, Simulator};
use cyclesmith_target::machine::is_run_time_key;

use crate::rig::{machine, run_on, target};

/// It misses, forwards a store, calls, and has branches that go both ways.
const LOOP: &str = "lda $1, 600($31);
    ldq $2, 8($17); addq $2, $1, $3; stq $3, 16($16); lda $17, 40($17); ldq $4, 16($16);
    mulq $4, $4, $5; and $1, 3, $6; beq $6, 2; addq $5, $16, $7; ldl $8, 26($16); stq $5, 0($16);
    ldq $9, 64($16); br $31, 0; subq $1, 1, $1; bne $1, -15";

fn record(name: &str, text: &str) -> Option<Recording> {
    let target = target(name);
    let mut simulator = Simulator::recording(&target).unwrap();
    run_on(&mut simulator, text, &mut ()).unwrap();
    simulator.take_recording()
}

#[test]
fn each_run_time_key_takes_effect_whatever_was_timed_before() {
    let any =
        "window=6 window=unlimited commit_width=1 fetch_width=1 fetch_blocks=2 load_store_queue=2
        load_ordering=perfect branch.penalty=20 branch.decode_penalty=3 branch.predictor=none
        l1d.line=16 l1d.prefetch=none l1i.line=16 l2.latency=40 dram.latency=9 dram.bus_cycles=70
        dtlb.penalty=3 clock=1GHz barrier_penalty=9";
    let in_order =
        "in_order.load_after_store=wait in_order.miss_blocks=everything in_order.fetch_bytes=4
        in_order.commit_delay=2 in_order.misaligned_penalty=3 l2.latency=40";
    for (base, keys) in [("4w", any), ("4w model=in-order", in_order)] {
        let (first, recording) = (target(base), record(base, LOOP).unwrap());
        let mut cycles = Vec::new();
        for key in keys.split_whitespace() {
            assert!(is_run_time_key(key), "{key}");
            let name = format!("{base} {key}");
            let expected = run_on(
                &mut Simulator::timed(&target(&name)).unwrap(),
                LOOP,
                &mut (),
            );
            recording.time(&first).unwrap();
            let timed = recording.time(&first.retimed(machine(&name)).unwrap());
            assert_eq!(timed.unwrap(), [expected.clone().unwrap()], "{name}");
            assert_eq!(target(&name).costs(), first.costs(), "{name}");
            cycles.push(expected.unwrap().cycles);
        }
        cycles.dedup();
        assert!(cycles.len() > 4, "{cycles:?}");
    }
}

#[test]
fn a_program_that_reads_the_clock_is_not_recorded() {
    assert!(record("4w", "addq $1, $2, $3").is_some());
    assert!(record("4w", "addq $1, $2, $3; rpcc $4").is_none());
}
