//! Liberty files that are wrong, which are refused before any outside program is needed.

use crate::support::Folder;

const LIBRARY: &str = "library (tiny) {
  capacitive_load_unit (1, ff)
  time_unit : \"10ps\"
  lu_table_template (by_load) { variable_1 : total_output_net_capacitance index_1 (\"1, 2\") }
  cell (INV) {
    area : 0.04
    pin (A) { direction : input }
    pin (Y) {
      direction : output
      function : A'
      timing () { related_pin : A cell_rise (by_load) { values (\"3, 4\") } }
    }
  }
}";

#[test]
fn each_mistake_is_named_with_its_line() {
    let folder = Folder::new();
    let deep = "a () {".repeat(100);
    for (right, wrong, message) in [
        ("", "", "no usable buffer"),
        ("library", "\u{feff}library", "no usable buffer"),
        (
            "area : 0.04",
            "area : 0.04 dont_use : true",
            "no usable inverter",
        ),
        ("area : 0.04", "", "no usable inverter"),
        ("cell_rise", "rise_constraint", "no usable inverter"),
        ("0.04", "big", "x.lib:6: `big` in `area` is not a number"),
        (
            "10ps",
            "1 week",
            "x.lib:3: `time_unit` takes a number of ns or ps",
        ),
        (
            "capacitive_load_unit (1, ff)",
            "",
            "x.lib:1: this library has no `capacitive_load_unit`",
        ),
        (
            "3, 4",
            "3",
            "x.lib:11: this table has 1 values for 2 points",
        ),
        (
            "cell_rise (by_load",
            "cell_rise (other",
            "x.lib:11: there is no template `other`",
        ),
        ("  }\n}", "", "x.lib:5: the file ends inside this `cell`"),
        ("area", "/* area", "x.lib:6: this comment is never closed"),
        (
            "area : 0.04",
            "include_file (more.lib);",
            "x.lib:6: `include_file`",
        ),
        (
            "area : 0.04",
            &deep,
            "x.lib:6: groups are nested more than 32 deep",
        ),
        (
            "library (tiny)",
            "VERSION 5.8 ;",
            "x.lib:1: expected `library (NAME) {`",
        ),
    ] {
        folder.write("x.lib", LIBRARY.replacen(right, wrong, 1));
        folder
            .run("synth --machine cm-4wc --liberty x.lib")
            .fails(1, message);
    }
    folder.write("x.lib", LIBRARY);
    folder.write("slow.lib", LIBRARY);
    folder.write("cut.lib.gz", [0x1f, 0x8b, 8, 0]);
    for (files, message) in [
        ("x.lib slow.lib", "slow.lib:5: `INV` is also in x.lib"),
        ("cut.lib.gz", "cut.lib.gz:1: the rest can't be read"),
        ("/dev/zero", "not a Liberty file"),
        ("x.lib absent.lib", "can't read absent.lib"),
    ] {
        folder
            .run(&format!("synth --machine cm-4wc --liberty {files}"))
            .fails(1, message);
    }
    folder
        .run("synth --isa zbb --liberty x.lib --feature-nm 7")
        .fails(2, "instructions have none");
}
