//! A whole extension's gates, alone and against a real core's.

use serde_json::Value;

use crate::support::{Folder, XORROT};
use crate::synthesis::{assert_near, figure};

const NEW_YOSYS: &str = "CYCLESMITH_YOSYS=$CYCLESMITH_YOSYS069";

fn rows(folder: &Folder, setting: &str, arguments: &str) -> Vec<Value> {
    let command = format!("{setting} CYCLESMITH_CACHE=cache cyclesmith {arguments} --format json");
    folder.shell(&command).rows()
}

fn of_kind<'a>(rows: &'a [Value], kind: &str) -> &'a Value {
    rows.iter().find(|row| row["kind"] == kind).unwrap()
}

#[test]
fn ibex_has_room_for_one_adder_and_not_for_four() {
    let folder = Folder::new();
    let core = rows(&folder, NEW_YOSYS, "synth --machine ibex").remove(0);
    // Yosys's stock flow gives 32 kGE, and spends nothing on speed.
    assert!((32.0..48.0).contains(&figure(&core, "area_kge")), "{core}");
    assert!((4.5..6.5).contains(&figure(&core, "delay_ns")), "{core}");
    // Beside 31 registers, it has two 64-bit counters, CSRs and a queue of three words.
    let flip_flops = figure(&core, "flip_flops");
    assert!((1800.0..2100.0).contains(&flip_flops), "{core}");
    assert!((2500.0..6000.0).contains(&figure(&core, "luts")), "{core}");
    let path = core["critical_path"].as_str().unwrap();
    assert!(path.contains(" > ") && !path.contains("rst_ni"), "{path}");

    let chain = |adders: usize| {
        let step = " <<< 19) + b".repeat(adders - 1);
        let meaning = format!("{}a + b{step}", "(".repeat(adders - 1));
        let text = format!("insn chain(rd: out, a, b) latency 1 {{ rd = {meaning} }}");
        folder.write("x.isa", text);
        rows(&folder, NEW_YOSYS, "synth --isa x.isa --machine ibex")
    };
    let [short, long] = [1, 4].map(chain);
    let kinds = Vec::from_iter(short.iter().map(|row| row["kind"].as_str().unwrap()));
    assert_eq!(kinds, ["instruction", "extension", "core", "adder"]);
    assert_eq!(of_kind(&short, "core")["area_kge"], core["area_kge"]);
    let [short, long] = [&short, &long].map(|rows| of_kind(rows, "extension"));
    let share = figure(short, "area_kge") / figure(&core, "area_kge");
    assert_near(figure(short, "share_of_core"), share, 1e-9);
    assert!((32.0..100.0).contains(&figure(short, "luts")), "{short}");
    assert_eq!(short["lengthens_critical_path"], false);
    sweep_has_these_areas(&folder, &core, long);
    assert_eq!(long["lengthens_critical_path"], true);
    // Ibex takes this long with four adders written into its RTL, and synthesised as one.
    assert_near(figure(long, "path_ns"), 6.85, 0.1);
}

/// It comes after `synth`, whose cache it uses.
fn sweep_has_these_areas(folder: &Folder, core: &Value, extension: &Value) {
    let study = "algorithms = 'rc4'\nmachines = 'ibex'\nisas = ['rv32', 'rv32+x.isa']\nbytes = 8";
    folder.write("s.toml", format!("{study}\narea = true"));
    let swept = rows(folder, NEW_YOSYS, "sweep s.toml -o out");
    let [core, added] = [core, extension].map(|row| figure(row, "area_mm2"));
    assert_near(figure(&swept[0], "area_mm2"), core, 1e-9);
    assert_near(figure(&swept[1], "area_mm2"), core + added, 1e-9);
    let chart = String::from_utf8(folder.read("out/charts/speedup-against-area.svg")).unwrap();
    assert!(
        chart.contains(&format!("<title>rv32: 1.00 at {core:.3}<")),
        "{chart}"
    );
}

#[test]
fn without_its_core_an_extension_still_has_an_area() {
    let folder = Folder::new();
    folder.write("x.isa", XORROT);
    folder
        .run("synth --machine ibex")
        .fails(1, "conda-forge yosys=0.69 && export CYCLESMITH_YOSYS=");
    folder
        .shell("CYCLESMITH_YOSYS=absent cyclesmith synth --isa x.isa")
        .fails(1, "CYCLESMITH_YOSYS=");
    folder
        .run("synth --isa x.isa --machine ibex --rtl-dir .")
        .fails(1, "name the top of a checkout");

    let all = rows(&folder, "", "synth --isa x.isa --machine cv32e40x");
    let whole = of_kind(&all, "extension");
    assert!(whole["share_of_core"].is_null() && whole["lengthens_critical_path"].is_null());
    assert!(whole["note"].as_str().unwrap().contains("read_slang"));
    // The coprocessor holds two operands and a result.
    assert!(figure(whole, "flip_flops") > 96.0, "{whole}");
    assert!(figure(whole, "area_kge") > figure(&all[0], "area_kge") + 0.096 * 4.0);
    let trial = "try x.isa chacha20 --machine cv32e40x --bytes 64";
    assert_eq!(rows(&folder, "", trial)[0]["area_kge"], whole["area_kge"]);
}

#[test]
fn try_counts_shared_logic_once_and_adds_up_what_cannot_be_one_unit() {
    let folder = Folder::new();
    let areas = |text: &str| {
        folder.write("x.isa", text);
        let apart = rows(&folder, "", "synth --isa rv32+x.isa");
        let tried = rows(&folder, "", "try x.isa rc4 --machine ibex --bytes 8");
        let sum = figure(&apart[0], "area_kge") + figure(&apart[1], "area_kge");
        (figure(&tried[0], "area_kge"), sum)
    };
    let times = "insn times(rd: out, a, b) { rd = a.u12.word * b.u12.word }";
    let (unit, sum) = areas(&format!(
        "{times} insn flip(rd: out, a, b) {{ rd = ~(a.u12.word * b.u12.word) }}"
    ));
    assert!(sum / 2.0 < unit && unit < sum, "{unit} {sum}");
    let (unit, sum) = areas(&format!(
        "{times} insn put(a, b) {{ store(a ^ a >> 1, b) }}"
    ));
    assert_near(unit, sum, 1e-9);
    // A load's address needs a way to the memory.
    let get = "insn get(rd: out, a) { rd = load(u8, a ^ a >> 1).word }";
    let (unit, sum) = areas(&format!(
        "{get} insn turn(rd: out, a) {{ rd = a ^ a <<< 1 }}"
    ));
    assert!(unit > sum + 0.1, "{unit} {sum}");
}

/// To map CV32E40X would take minutes, so a small circuit takes its place once Yosys has read it.
/// The manual's long test checks its figures.
#[test]
fn each_part_of_cv32e40x_is_found() {
    let folder = Folder::new();
    let stand_in = r#"#!/bin/sh
        if [ "$1" = -q ] && grep -q ^read_slang "$2"; then
            echo 'module small(input a, b, output y); assign y = a & b; endmodule' > small.v
            sed -i -e '/^synth_xilinx/c design -reset' -e '/^select -set logic/,/^delete c/d' \
                -e '/^opt.*wreduce/c design -reset; read_verilog small.v; hierarchy -top small' "$2"
        fi
        exec "$CYCLESMITH_YOSYS069" "$@""#;
    folder.write("script", stand_in);
    folder.shell("install script yosys").succeeds();
    folder.write("x.isa", "insn xor3(rd: out, a, b, c) { rd = a ^ b ^ c }");
    let arguments = "synth --isa x.isa --machine cv32e40x --set isa=rv32+zbc";
    let all = rows(&folder, "CYCLESMITH_YOSYS=yosys", arguments);
    let designs = Vec::from_iter(all.iter().map(|row| row["design"].as_str().unwrap()));
    let expected = [
        "whole extension",
        "its coprocessor",
        "the core's side of CV-X-IF",
        "cv32e40x_core B_EXT=ZBA_ZBB_ZBC_ZBS",
    ];
    assert_eq!(designs[1..all.len() - 1], expected, "{all:?}");
    let parts = figure(&all[2], "area_kge") + figure(&all[3], "area_kge");
    assert_near(figure(&all[1], "area_kge"), parts, 1e-9);
}

#[test]
fn what_lies_beneath_an_extension_is_not_part_of_its_area() {
    let folder = Folder::new();
    folder.write("x.isa", "insn xr(rd: out, a, b) { rd = (a ^ b) <<< 7 }");
    for machine in ["ibex", "cv32e40x"] {
        let [alone, over_more] = ["rv32", "rv32+zknh"].map(|isa| {
            let arguments =
                format!("try x.isa chacha20 --bytes 64 --machine {machine} --isa {isa}");
            figure(&rows(&folder, "", &arguments)[0], "area_kge")
        });
        assert_near(over_more, alone, 1e-9);
    }
}
