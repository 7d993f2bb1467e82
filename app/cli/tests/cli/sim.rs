//! `sim`, `compile`, `show` and the simulated rows of `compare`.

use crate::support::{Folder, bytes};

const MACHINES: [&str; 6] = ["1cpi", "4w-base", "4w", "4w-plus", "8w-plus", "dataflow"];

const XOR: &str = "
state pad: u8;
entry setup(secret key: &[u8; 1]) { pad = key[0] }
entry encrypt(input: &[u8], output: &mut [u8; input.len()]) {
    for i in 0..input.len() { output[i] = input[i] ^ pad }
}";

#[test]
fn rows_repeat_and_leave_out_key_setup() {
    let folder = Folder::new();
    let call = "sim bf-cbc --machine 1cpi --bytes 64 --format json";
    let row = folder.run(call).rows().remove(0);
    assert_eq!(folder.run(call).rows()[0], row);
    let count = |column: &str| row[column].as_u64().unwrap();
    assert_eq!(
        (&row["algorithm"], &row["machine"], &row["isa"]),
        (&"bf-cbc".into(), &"1cpi".into(), &"alpha".into())
    );
    assert_eq!(count("cycles"), count("instructions") + 2);
    assert_eq!(row["cycles_per_byte"], count("cycles") as f64 / 64.0);
    // Setup encrypts 521 blocks, and the message has 8.
    assert!(
        (40..90).contains(&(count("setup_cycles") / count("cycles"))),
        "{row}"
    );
}

#[test]
fn shown_files_work_as_the_users_own() {
    let folder = Folder::new();
    for (name, file) in [
        ("4w", "m.toml"),
        ("burke", "b.isa"),
        ("rijndael", "a.kernel"),
    ] {
        folder.write(file, folder.run(&format!("show {name}")).bytes());
    }
    let cycles = |call: &str| {
        folder
            .run(&format!("sim {call} --bytes 256 --format json"))
            .rows()[0]["cycles"]
            .as_u64()
            .unwrap()
    };
    let built_in = cycles("aes-128-cbc --machine 4w");
    assert_eq!(
        cycles("a.kernel --machine m.toml --isa alpha+b.isa"),
        built_in
    );
    assert!(cycles("aes-128-cbc --machine m.toml --set issue_width=1") > 2 * built_in);
    let listing = folder
        .run("compile a.kernel --machine m.toml --emit asm")
        .text();
    assert!(listing.contains("sbox.") && listing.contains("aes.kernel:"));
}

#[test]
fn the_result_can_go_to_standard_output() {
    let folder = Folder::new();
    folder.write("xor.kernel", XOR);
    let ran = folder.pipe(
        "sim xor.kernel --machine 4w --key-hex 20 --input - -o -",
        "hello",
    );
    assert!(ran.errors().contains("cycles/byte"));
    assert_eq!(ran.text(), "HELLO");
}

#[test]
fn mistakes_are_pointed_at_and_leave_no_output() {
    let folder = Folder::new();
    folder.write("odd", bytes(1, 13));
    folder.write("xor.kernel", XOR);
    folder.write("slip.kernel", XOR.replace("^ pad", "^ pda"));
    folder.write(
        "wrong.kernel",
        format!("{XOR} test \"t\" {{ setup(key = [1]); encrypt(input = [2], output = [2]); }}"),
    );
    folder.write("m.toml", "extends = \"4w\"\nwindw = 3");
    folder.write(
        "unit.isa",
        "extension e; insn f(a, c: out) on fpu encoding operate(4, 0, a, 0, c) { c = a }",
    );
    folder.write(
        "clash.isa",
        "extension e; insn f(a, c: out) encoding operate(0x10, 0, a, 0, c) { c = a }",
    );
    let before = folder.names();
    for (call, status, message) in [
        ("bf-cbx --machine 4w", 2, "did you mean `bf-cbc`?"),
        ("bf-cbc --machine 4w-pls", 2, "did you mean `4w-plus`?"),
        (
            "bf-cbc --machine 4w --isa alpha+burk",
            2,
            "did you mean `burke`?",
        ),
        (
            "bf-cbc --machine 4w --set units.alus.count=2",
            2,
            "did you mean `alu`?",
        ),
        (
            "bf-cbc --machine 4w --set latencies.xro=2",
            2,
            "did you mean `xor`?",
        ),
        ("bf-cbc --machine m.toml", 1, "m.toml:2:1"),
        ("bf-cbc --machine absent.toml", 1, "can't read"),
        (
            "bf-cbc --machine 4w --isa alpha+unit.isa",
            1,
            "--set units.fpu.count=1",
        ),
        (
            "bf-cbc --machine 4w --isa alpha+clash.isa",
            1,
            "`f` and `addl` clash",
        ),
        (
            "bf-cbc --machine 4w --input odd",
            1,
            "a multiple of 8 bytes",
        ),
        ("bf-cbc --machine 4w --bytes 1GiB", 2, "at most 64 MiB"),
        ("bf-cbc --machine 4w --key-hex 0011223344", 2, "pass `--iv`"),
        ("aes-128-ecb --machine 4w --key-hex 00", 2, "takes 16 bytes"),
        ("aes-128-xts --machine 4w", 2, "no kernel"),
        ("slip.kernel --machine 4w", 1, "slip.kernel:5:"),
        ("wrong.kernel --machine 4w", 1, "test \"t\" fails"),
        ("xor.kernel --machine 4w --decrypt", 2, "decrypt"),
        ("xor.kernel --machine 4w --iv 00", 2, "takes no IV"),
    ] {
        folder
            .run(&format!("sim {call} -o out"))
            .fails(status, message);
    }
    assert_eq!(folder.names(), before);
}

#[test]
fn compare_has_a_row_for_every_machine() {
    let folder = Folder::new();
    folder.write("in", bytes(1, 1000));
    let machines = folder.run("list machines --format json").rows();
    let simulated = |call: &str| {
        let mut rows = folder
            .run(&format!("compare {call} --input in --format json"))
            .rows();
        rows.retain(|row| row["kind"] == "simulated");
        assert_eq!(rows.len(), machines.len());
        rows
    };
    let rows = simulated("rc6-cbc --sim-bytes 100");
    for name in MACHINES {
        let row = rows.iter().find(|row| row["target"] == name).unwrap();
        assert_eq!(
            (&row["bytes"], &row["clock_hz"]),
            (&96.into(), &600e6.into())
        );
        assert!(row["cycles_per_byte"].as_f64().unwrap() > 1.0 && row["isa"].is_string());
    }
    assert!(
        simulated("aes-128-xts")
            .iter()
            .all(|row| row["note"] == "no kernel" && row["cycles_per_byte"].is_null())
    );
}

#[test]
fn lab_files_may_end_their_lines_in_any_way() {
    let folder = Folder::new();
    let mut results = Vec::new();
    for end in ["\n", "\r\n", "\r"] {
        for (name, file) in [("rc4", "k.kernel"), ("4w", "m.toml"), ("rotate", "r.isa")] {
            let text = folder.run(&format!("show {name}")).text();
            folder.write(file, text.replace('\n', end));
        }
        let command = "sim k.kernel --machine m.toml --isa alpha+./r.isa --bytes 8";
        results.push(folder.run(command).text());
    }
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn compare_leads_with_todays_cores_or_takes_the_machines_named() {
    let folder = Folder::new();
    folder.write("xor.kernel", XOR);
    let call = "compare xor.kernel --sim-bytes 256";
    let rows = folder.run(&format!("{call} --format json")).rows();
    let mut groups = Vec::from_iter(rows.iter().map(|row| row["group"].as_str().unwrap()));
    groups.dedup();
    assert_eq!(groups, ["current", "papers"]);
    assert_eq!(rows[0]["isa"], "rv32");
    let table = folder.run(call).text();
    assert!(
        table.contains("\n\nThe papers' machines:\n1cpi "),
        "{table}"
    );

    folder.write("m.toml", "extends = 'cva6'");
    let rows = folder
        .run(&format!("{call} --machine u74,m.toml --warm --format json"))
        .rows();
    let sim = "sim xor.kernel --bytes 256 --machine cva6 --warm --format json";
    assert!(rows.len() == 2 && rows[0]["target"] == "u74");
    assert_eq!(
        rows[1]["cycles_per_op"].as_f64(),
        folder.run(sim).rows()[0]["cycles"].as_f64()
    );
    (folder.run(&format!("{call} --machine u47"))).fails(2, "u47");
}

#[test]
fn a_warm_message_never_misses_if_it_fits() {
    let folder = Folder::new();
    let sim = |more: &str| {
        folder.run(&format!(
            "sim aes-128-ctr --machine u74 --format json {more}"
        ))
    };
    let [cold, warm] = ["", "--warm"].map(|more| sim(more).rows().remove(0));
    assert!(cold["l1d_misses"].as_u64() > Some(0));
    assert_eq!([&warm["l1d_misses"], &warm["l2_misses"]], [0, 0]);
    assert!(warm["cycles"].as_u64() < cold["cycles"].as_u64());
    assert_eq!(warm["instructions"], cold["instructions"]);
    sim("--warm --set preload=false").fails(2, "no message can be warm");
}

#[test]
fn key_setup_leaves_the_message_and_its_output_cold() {
    let call = "sim aes-128-ctr --machine p550 --bytes 16 --format json";
    let row = Folder::new().run(call).rows().remove(0);
    assert_eq!([&row["l1d_misses"], &row["dtlb_misses"]], [2, 2]);
}
