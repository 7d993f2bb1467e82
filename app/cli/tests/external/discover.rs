//! `discover` with real gates, and on a program from GCC.

use crate::support::Folder;
use crate::synthesis::figure;

const BENCH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../bench");

#[test]
fn its_first_round_matches_the_experts_on_ascon_and_try_gives_the_same_area() {
    let folder = Folder::new();
    let work = "ascon-hash256 --machine ibex --bytes 64 --format json";
    let tried = |file: &str| {
        folder
            .shell(&format!("cyclesmith try '{file}' {work}"))
            .rows()
            .remove(0)
    };
    let experts = tried(&format!("{BENCH}/discover/experts/ascon.isa"));
    let area = 1.05 * figure(&experts, "area_kge");
    let found = folder.run(&format!(
        "discover {work} --area {area}kGE --time-limit 1ms -o x.isa"
    ));
    let (chosen, ours) = (found.rows().pop().unwrap(), tried("x.isa"));
    assert!(
        figure(&ours, "speedup") >= figure(&experts, "speedup")
            && figure(&ours, "area_kge") <= area
    );
    for column in ["speedup", "area_kge"] {
        assert_eq!(chosen[column], ours[column]);
    }
    // Two barrel shifters of a pair would take several times this.
    assert!(area < 0.9, "{area}");
}

#[test]
fn a_c_program_gets_instructions_with_their_source_lines() {
    let folder = Folder::new();
    let build =
        "riscv64-linux-gnu-gcc -march=rv32imac -mabi=ilp32 -O2 -g -ffreestanding -nostdlib -static";
    folder
        .shell(&format!("{build} '{BENCH}/rewriting/speck.c' -o speck"))
        .succeeds();
    let work = "speck --machine ibex --function work --no-gates";
    let table = folder
        .run(&format!("discover {work} --instructions 2 -o x.isa"))
        .text();
    assert!(
        table.contains("Recompiled with the instructions, it may gain more."),
        "{table}"
    );
    let file = String::from_utf8(folder.read("x.isa")).unwrap();
    assert!(file.contains("at speck.c:"), "{file}");
    let speedup = figure(
        &folder
            .run(&format!("try x.isa {work} --format json"))
            .rows()[0],
        "speedup",
    );
    assert!(
        speedup > 1.5 && file.contains(&format!("{speedup:.2}x for speck (in work)")),
        "{file}"
    );
}

#[test]
fn a_program_is_not_given_what_its_core_has_already() {
    let folder = Folder::new();
    let build =
        "riscv64-linux-gnu-gcc -march=rv64imac -mabi=lp64 -O2 -ffreestanding -nostdlib -static";
    folder
        .shell(&format!("{build} '{BENCH}/rewriting/speck.c' -o speck"))
        .succeeds();
    folder.write(
        "x.isa",
        "insn turn(rd: out, a, #n: u5) { rd = (a.u32 <<< n).sext(64) }",
    );
    let speedup = |isa: &str| {
        let rows = folder
            .run(&format!(
                "try x.isa speck --machine u74 {isa} --no-gates --format json"
            ))
            .rows();
        figure(&rows[0], "speedup")
    };
    // The U74 has Zbb's rotates.
    assert!(speedup("") < 1.01 && speedup("--isa rv64") > 1.2);
}
