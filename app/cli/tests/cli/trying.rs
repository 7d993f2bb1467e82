//! What `try` compares with what.

use serde_json::Value;

use crate::support::{Folder, XORROT};

/// It names the instruction if it is `fused`, and spends `waste` more steps on each word.
const MIXER: &str = "
param fused = false;
param waste = 0;
param amount = 7;
entry encrypt(input: &[u8; 0.. step 4], output: &mut [u8; input.len()]) {
    let mut x: u32 = 1;
    for i in 0..input.len() step 4 {
        let w = load_le(u32, input[i..]);
        x = if fused { instruction(\"xorrot\", x.word, w.word, amount).u32 } else { (x ^ w) <<< amount };
        for _ in 0..waste { store_le(output[i..], w) }
        store_le(output[i..], x);
    }
}";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("xorrot.isa", XORROT);
    folder.write("plain.kernel", MIXER);
    folder.write("fused.kernel", MIXER.replace("= false", "= true"));
    folder
}

fn tried(folder: &Folder, rest: &str) -> Vec<Value> {
    let call = format!("try xorrot.isa {rest} --bytes 64 --no-gates --format json");
    folder.run(&call).rows()
}

fn simulated(folder: &Folder, rest: &str) -> Value {
    let call = format!("sim {rest} --bytes 64 --format json");
    folder.run(&call).rows().remove(0)
}

#[test]
fn each_machine_gets_its_own_rows_and_mean() {
    let folder = folder();
    let rows = tried(&folder, "plain.kernel --machine ibex,cva6 --machine 4w");
    for (pair, machine) in rows.chunks(2).zip(["ibex", "cva6", "4w"]) {
        assert_eq!(
            pair,
            tried(&folder, &format!("plain.kernel --machine {machine}"))
        );
    }
    assert_eq!(rows.len(), 6);
    let table = folder
        .run("try xorrot.isa plain.kernel --machine ibex,cva6 --no-gates")
        .text();
    assert!(
        table.starts_with("machine") && table.contains("\ncva6 "),
        "{table}"
    );
}

#[test]
fn a_rewritten_kernel_is_measured_against_its_baseline() {
    let folder = folder();
    let row = &tried(
        &folder,
        "fused.kernel --baseline plain.kernel --machine cva6 --warm",
    )[0];
    let before = simulated(&folder, "plain.kernel --machine cva6 --warm");
    let after = simulated(
        &folder,
        "fused.kernel --machine cva6 --isa xorrot.isa --warm",
    );
    for column in ["cycles", "instructions", "code_bytes"] {
        assert_eq!(row[&format!("base_{column}")], before[column], "{column}");
        assert_eq!(row[column], after[column], "{column}");
    }
    assert!(
        row["baseline"] == "plain.kernel" && row["note"].is_null(),
        "{row}"
    );

    let weak = "plain.kernel --baseline plain.kernel --baseline-param waste=9 --machine cva6";
    let note = tried(&folder, weak)[0]["note"].to_string();
    assert!(note.contains("even without the extension"), "{note}");
    let unlike = "try xorrot.isa fused.kernel --machine cva6 --no-gates --baseline";
    for other in ["plain.kernel --baseline-param amount=8", "rc4"] {
        (folder.run(&format!("{unlike} {other}"))).fails(1, "give the same bytes");
    }
}

#[test]
fn a_parameter_is_set_in_each_kernel_that_has_it() {
    let folder = folder();
    let rows = tried(&folder, "plain.kernel rc4 --param waste=3 --machine cva6");
    assert_eq!(
        [&rows[0]["algorithm"], &rows[1]["algorithm"]],
        ["plain.kernel(waste=3)", "rc4"]
    );
    let alone = simulated(&folder, "plain.kernel --param waste=3 --machine cva6");
    assert_eq!(rows[0]["base_cycles"], alone["cycles"]);
    let usual = &simulated(&folder, "plain.kernel --machine cva6")["cycles"];
    let note = rows[0]["note"].as_str().unwrap();
    assert!(
        note.contains(&format!("the same bytes in {usual} cycles")),
        "{note}"
    );
    let both = "fused.kernel --baseline plain.kernel --param amount=9 --machine cva6";
    assert_eq!(
        tried(&folder, both)[0]["baseline"],
        "plain.kernel(amount=9)"
    );
    (folder.run("try xorrot.isa plain.kernel rc4 --param wast=3 --machine cva6"))
        .fails(2, "did you mean `waste`?");
}

#[test]
fn a_program_gains_what_its_kernel_does_and_never_loses() {
    let folder = folder();
    folder.write("slow.isa", XORROT.replace(" {", " latency 30 {"));
    folder.write("input", crate::support::bytes(1, 32 + 16 + 1024));
    folder
        .run("compile chacha20 --machine ibex --emit elf -o p")
        .succeeds();
    let tried = |rest: &str| folder.run(&format!("try {rest} --no-gates --format json"));
    let rows = tried("zbb chacha20 p --machine ibex --bytes 1024 --input input").rows();
    let [kernel, program] = [0, 1].map(|row| rows[row]["speedup"].as_f64().unwrap());
    assert!(
        program > 1.1 && (program / kernel - 1.0).abs() < 0.1,
        "{program} {kernel}"
    );
    // Each of 16 blocks has 80 quarter rounds of 4 rotates.
    assert_eq!(rows[1]["uses"], 16 * 80 * 4);
    assert_eq!(rows[2]["algorithm"], "geometric mean");
    let slow = tried("slow.isa p --machine ibex --input input")
        .rows()
        .remove(0);
    assert_eq!((&slow["speedup"], &slow["uses"]), (&1.0.into(), &0.into()));

    tried("zbb p --machine ibex --bytes 64").fails(2, "are for a kernel");
    tried("zbb chacha20 --machine ibex --function f").fails(2, "are for an ELF file");
    folder
        .run("compile rc4 --machine 4w --emit elf -o alpha")
        .succeeds();
    tried("xorrot.isa alpha --machine 4w").fails(2, "only RISC-V programs");
}
