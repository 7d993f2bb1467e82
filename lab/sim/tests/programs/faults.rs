//! A program that goes wrong stops with its address and the reason.

use cyclesmith_sim::{Reason, Simulator};
use cyclesmith_target::Target;

use crate::rig::{CODE, WARM, run, run_on};

#[track_caller]
fn check(text: &str, address: u64, reason: Reason) {
    let fault = run("4w", text).unwrap_err();
    assert_eq!((fault.address, fault.reason), (address, reason));
}

#[test]
fn bad_accesses() {
    check(
        "addq $1, 1, $1; ldl $1, 8($31)",
        CODE + 4,
        Reason::BadLoad {
            address: 8,
            length: 4,
        },
    );
    check(
        "ldq $1, -8($31)",
        CODE,
        Reason::BadLoad {
            address: u64::MAX - 7,
            length: 8,
        },
    );
    check(
        "ldq $1, 4092($16)",
        CODE,
        Reason::BadLoad {
            address: WARM + 4092,
            length: 8,
        },
    );
    check(
        "ldah $1, 1($31); stb $1, 0($1)",
        CODE + 4,
        Reason::BadStore {
            address: CODE,
            length: 1,
        },
    );
    check("jmp $31, ($16)", WARM, Reason::NoCode { from: Some(CODE) });
}

#[test]
fn traps() {
    check("halt", CODE, Reason::Trap("halt".into()));
    let overflow = "ldah $1, 16384($31); addq/v $1, $1, $2; addl/v $1, $1, $2";
    check(overflow, CODE + 8, Reason::Trap("integer overflow".into()));
}

#[test]
fn endless_programs() {
    check("addq $1, 1, $1; br $31, -1", CODE + 4, Reason::EndlessLoop);
    check(
        "addq $1, 1, $1; br $31, -2",
        CODE,
        Reason::InstructionLimit(1_000_000),
    );
}

#[test]
fn a_stale_table_entry_is_named() {
    let stale = Reason::StaleTable {
        table: 2,
        address: WARM,
    };
    check(
        "stb $1, 3($16); sbox.2.0 $16, $31, $1",
        CODE + 4,
        stale.clone(),
    );
    check(
        "stl $1, 0($16); sboxsync.1; sbox.2.0 $16, $31, $1",
        CODE + 8,
        stale,
    );
    for fine in [
        "stl $1, 0($16); sboxsync.2; sbox.2.0 $16, $31, $1",
        "stl $1, 0($16); sbox.aliased.0 $16, $31, $1",
        "stl $1, 4($16); sbox.2.0 $16, $31, $1",
    ] {
        run("4w", fine).unwrap();
    }
}

#[test]
fn the_message_shows_the_instruction() {
    let target = Target::load("4w", Some("alpha"), &[]).unwrap();
    let fault = run_on(
        &mut Simulator::functional(&target).unwrap(),
        "ldl $1, 8($31)",
        &mut (),
    )
    .unwrap_err();
    assert_eq!(
        fault.to_string(),
        "the simulated program stopped at 0x10000 (`ldl $1, 8($31)`): it reads 4 bytes at 0x8, where nothing is mapped"
    );
}
