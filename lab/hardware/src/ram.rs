//! RAM as synthesis sees it: a black box, with an estimated area and access time.

use std::fmt::Write;

/// The CryptoManiac paper's CACTI estimate for 1 KiB at 250 nm. It scales with the feature's square.
const MM2_PER_KIB: f64 = 0.09;
/// An assumed access time at 250 nm. It scales with the feature.
const NS: f64 = 1.0;

pub(crate) const MODULE: &str = "cm_ram";
pub(crate) const BOX: &str = "(* blackbox *) module cm_ram #(parameter WORDS = 1) (input clk_i,
    input [15:0] address_i, input [3:0] lanes_i, input [31:0] write_i, output [31:0] read_o);
endmodule\n";

pub(crate) fn area_mm2(bytes: usize, feature_nm: f64) -> f64 {
    bytes as f64 / 1024.0 * MM2_PER_KIB * (feature_nm / 250.0).powi(2)
}

/// RAM's timing for OpenSTA, pin by pin, since it drops an arc from one bus to another.
pub(crate) fn liberty(feature_nm: f64) -> String {
    let table = |kind, value| format!("{kind}(scalar) {{ values(\"{value}\"); }}");
    let delay = NS * feature_nm / 250.0;
    let arc = [
        ("cell_rise", delay),
        ("cell_fall", delay),
        ("rise_transition", delay / 8.0),
        ("fall_transition", delay / 8.0),
    ];
    let arc = arc.map(|(kind, value)| table(kind, value)).join(" ");
    let setup = [table("rise_constraint", 0.0), table("fall_constraint", 0.0)].join(" ");
    let mut text = String::from(
        "library(ram) { delay_model : table_lookup; time_unit : \"1ns\"; capacitive_load_unit(1, pf);\n",
    );
    for edge in ["rise", "fall"] {
        for (threshold, percent) in [
            ("input", 50),
            ("output", 50),
            ("slew_lower", 20),
            ("slew_upper", 80),
        ] {
            let _ = writeln!(text, "{threshold}_threshold_pct_{edge} : {percent};");
        }
    }
    let buses = [
        ("address_i", 16),
        ("lanes_i", 4),
        ("write_i", 32),
        ("read_o", 32),
    ];
    for (name, bits) in buses {
        let top = bits - 1;
        let _ = writeln!(
            text,
            "type({name}) {{ base_type : array; data_type : bit; bit_width : {bits}; bit_from : {top}; bit_to : 0; }}"
        );
    }
    text += "cell(cm_ram) { pin(clk_i) { direction : input; clock : true; }\n";
    for (name, bits) in buses {
        let (direction, timing) = match name {
            "read_o" => ("output", (0..16).map(|bit| format!("timing() {{ related_pin : \"address_i[{bit}]\"; timing_sense : non_unate; {arc} }}\n")).collect()),
            _ => ("input", format!("timing() {{ related_pin : \"clk_i\"; timing_type : setup_rising; {setup} }}\n")),
        };
        let _ = writeln!(
            text,
            "bus({name}) {{ bus_type : {name}; direction : {direction};"
        );
        for bit in 0..bits {
            let _ = writeln!(
                text,
                "pin({name}[{bit}]) {{ direction : {direction}; {timing} }}"
            );
        }
        text += "}\n";
    }
    text + "} }\n"
}
