//! Gates from Yosys, and their delay and power from OpenSTA, by one recipe for every design.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use crate::design::ELEMENT;
use crate::tools::{self, OPENSTA, YOSYS};
use crate::{Design, Error};

const DEFAULT_LIBERTY: &str = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib";
const DEFAULT_FEATURE_NM: f64 = 180.0;
/// Transitions of each net in a cycle.
pub const ACTIVITY: f64 = 0.1;
/// The CryptoManiac paper's CACTI estimate for 1 KiB at 250 nm. It scales with the feature's square.
const RAM_MM2_PER_KIB: f64 = 0.09;
/// An assumed access time at 250 nm. It scales with the feature.
const RAM_NS: f64 = 1.0;

/// ABC's own script would turn adders back into ripple chains.
const ABC_SCRIPT: &str = "strash; dch; map -G 250; topo; buffer -p -N 6; upsize; dnsize\n";
const PREFIX_ADDER: &str = include_str!("../synthesis/prefix_adder.v");
const RAM_BOX: &str = "(* blackbox *) module cm_ram #(parameter WORDS = 1) (input clk_i,
    input [15:0] address_i, input [3:0] lanes_i, input [31:0] write_i, output [31:0] read_o);
endmodule\n";

/// A Liberty file of standard cells.
#[derive(Clone, Debug)]
pub struct Library {
    text: String,
    feature_nm: f64,
}

impl Library {
    /// Reads a Liberty file, or the OSU 0.18 um one. The feature size scales only RAM's estimates.
    pub fn open(path: Option<&Path>, feature_nm: Option<f64>) -> Result<Self, Error> {
        let file = path.unwrap_or(Path::new(DEFAULT_LIBERTY));
        let bytes = fs::read(file).map_err(|error| match path {
            None => Error::Missing {
                what: "the OSU 0.18 um library".into(),
                packages: "qflow-tech-osu018",
            },
            Some(_) => Error::Failed(format!("can't read {}: {error}", file.display())),
        })?;
        let text = String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .replace('\r', "");
        let library = Library {
            text,
            feature_nm: feature_nm.unwrap_or(DEFAULT_FEATURE_NM),
        };
        if library.cells().next().is_none() {
            return Err(Error::Failed(format!(
                "{} is not a Liberty file: it has no `cell`",
                file.display()
            )));
        }
        Ok(library)
    }

    /// Each cell's name, and its text.
    fn cells(&self) -> impl Iterator<Item = (&str, &str)> {
        let text = self.text.as_str();
        let starts: Vec<usize> = (text.match_indices("cell").map(|(at, _)| at))
            .filter(|&at| {
                text[..at].ends_with(char::is_whitespace)
                    && text[at + 4..].trim_start().starts_with('(')
            })
            .chain([text.len()])
            .collect();
        (1..starts.len()).filter_map(move |next| {
            let cell = &text[starts[next - 1]..starts[next]];
            Some((
                cell.split(['(', ')']).nth(1)?.trim_matches(['"', ' ']),
                cell,
            ))
        })
    }

    /// What ABC should take to drive each input and to load each output: the smallest buffer, and
    /// four such buffers, in femtofarads.
    fn constraints(&self) -> Option<String> {
        fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
            let attributes = text
                .split([';', '{', '}'])
                .filter_map(|item| item.split_once(':'));
            attributes
                .filter(move |(name, _)| name.trim() == key)
                .map(|(_, value)| value.trim().trim_matches('"'))
        }
        let number = |text, key| {
            values(text, key)
                .filter_map(|value| value.parse::<f64>().ok())
                .find(|&value| value > 0.0)
        };
        let buffers = self.cells().filter(|(_, cell)| {
            let is_a_pin = |function: &str| {
                function
                    .trim_matches(['(', ')'])
                    .chars()
                    .all(char::is_alphabetic)
            };
            values(cell, "direction").count() == 2 && values(cell, "function").any(is_a_pin)
        });
        let sized = buffers.filter_map(|(name, cell)| {
            Some((number(cell, "area")?, name, number(cell, "capacitance")?))
        });
        let (_, name, capacitance) = sized.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let unit = self
            .text
            .split("capacitive_load_unit")
            .nth(1)?
            .split(')')
            .next()?;
        let femtofarads = if unit.to_lowercase().contains("ff") {
            1.0
        } else {
            1000.0
        };
        Some(format!(
            "set_driving_cell {name}\nset_load {}\n",
            4.0 * capacitance * femtofarads
        ))
    }

    pub fn feature_nm(&self) -> f64 {
        self.feature_nm
    }

    fn ram_ns(&self) -> f64 {
        RAM_NS * self.feature_nm / 250.0
    }
}

/// What to synthesise: SystemVerilog that Yosys can read.
#[derive(Clone, Debug, Default)]
pub struct Circuit {
    /// Each file's name and text.
    pub sources: Vec<(String, String)>,
    /// If it has an input `clk_i`, that is its clock.
    pub top: String,
    pub parameters: Vec<(&'static str, String)>,
    /// Modules that are mapped on their own, and once. ABC can't see through RAM, and would let the
    /// paths to and from one grow as long as the longest in their module.
    pub kept_whole: Vec<&'static str>,
    /// The total size of its instances of `cm_ram`.
    pub ram_bytes: usize,
}

impl Circuit {
    /// A whole processing element.
    pub fn element(design: &Design) -> Self {
        Circuit {
            sources: ELEMENT
                .iter()
                .map(|&(name, text)| (name.into(), text.into()))
                .collect(),
            top: "cm_element".into(),
            parameters: design.parameters(),
            kept_whole: vec![
                "cm_register_file",
                "cm_multiplier",
                "cm_bypass",
                "cm_logic",
                "cm_short",
                "cm_unit",
            ],
            ram_bytes: design.code_bytes + design.data_bytes + design.width * 1024,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Report {
    /// The shortest clock period, or without a clock the longest path.
    pub delay_ns: f64,
    /// The cells alone: no wires, no clock tree and no RAM.
    pub area_mm2: f64,
    /// Of the cells, at that period and at [`ACTIVITY`].
    pub power_mw: f64,
    pub ram_mm2: f64,
    /// The named signals along the slowest path, each with its arrival time.
    pub critical_path: Vec<(String, f64)>,
}

fn yosys_script(circuit: &Circuit) -> String {
    let Circuit { top, .. } = circuit;
    let files: Vec<&str> = circuit
        .sources
        .iter()
        .map(|(name, _)| name.as_str())
        .collect();
    let mut script = format!(
        "read_verilog -sv -defer {}\nread_verilog ram_box.v\nhierarchy -top {top}",
        files.join(" ")
    );
    for (name, value) in &circuit.parameters {
        let _ = write!(script, " -chparam {name} {value}");
    }
    for module in &circuit.kept_whole {
        let _ = write!(
            script,
            "\nsetattr -mod -set keep_hierarchy 1 *{module} *{module}\\*"
        );
    }
    script
        + "
proc; flatten; opt_clean; check -assert
opt -nodffe -nosdff; wreduce; alumacc; opt -nodffe -nosdff; memory; opt -full -nodffe -nosdff
techmap -map prefix_adder.v -map +/techmap.v
opt -fast -nodffe -nosdff
dfflibmap -liberty cells.lib
abc -liberty cells.lib -constr abc.constraints -script abc.script
setattr -mod -unset keep_hierarchy; flatten; setparam -unset WORDS t:cm_ram
setundef -zero; splitnets; opt_clean -purge
rename -top top
tee -o area.txt stat -liberty cells.lib
write_verilog -noattr -noexpr -nohex -nodec -simple-lhs gates.v
"
}

/// RAM's timing for OpenSTA, pin by pin, since it drops an arc from one bus to another.
fn ram_liberty(library: &Library) -> String {
    let table = |kind, value| format!("{kind}(scalar) {{ values(\"{value}\"); }}");
    let delay = library.ram_ns();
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

fn sta_script() -> String {
    format!(
        "read_liberty cells.lib
read_liberty ram.lib
read_verilog gates.v
link_design top
set_cmd_units -time ns
proc clocked {{period}} {{ create_clock -name clock -period $period {{*}}[get_ports -quiet clk_i] }}
clocked 100
foreach port [all_inputs] {{
  if {{[get_full_name $port] != \"clk_i\"}} {{ set_input_delay -clock clock 0 $port }}
}}
set_output_delay -clock clock 0 [all_outputs]
report_checks -path_delay max -fields {{net}} -digits 3
set delay [expr {{100 - [sta::worst_slack -max]}}]
puts \"delay $delay\"
clocked [expr {{max($delay, 0.001)}}]
set_power_activity -global -activity {ACTIVITY}
report_power -digits 6
"
    )
}

fn parse(text: &str, ram_mm2: f64) -> Option<Report> {
    let column = |start: &str, place: usize| {
        let line = text
            .lines()
            .rfind(|line| line.trim_start().starts_with(start))?;
        line.split_whitespace().nth(place)?.parse::<f64>().ok()
    };
    let (mut critical_path, mut arrival) = (Vec::new(), 0.0);
    for line in text
        .lines()
        .take_while(|line| !line.contains("data arrival time"))
    {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            [.., time, "^" | "v", _, _] => arrival = time.parse().ok()?,
            [.., name, "(net)"] if !name.starts_with('_') => {
                critical_path.push((name.replace('\\', ""), arrival))
            }
            _ => {}
        }
    }
    // Yosys gives no area for mere wiring.
    let has_cells = column("Number of cells", 3)? > 0.0;
    let of_cells = |start, place| {
        if has_cells {
            column(start, place)
        } else {
            Some(0.0)
        }
    };
    Some(Report {
        delay_ns: of_cells("delay ", 1)?,
        area_mm2: of_cells("Chip area", 5)? / 1e6,
        power_mw: column("Total", 4)? * 1e3,
        ram_mm2,
        critical_path,
    })
}

/// Fails with the command that installs a missing one.
pub fn check_tools() -> Result<(), Error> {
    YOSYS.version().and(OPENSTA.version()).map(drop)
}

/// Synthesises a circuit, or recalls the result for the same sources, library and tools.
pub fn synthesise(circuit: &Circuit, library: &Library) -> Result<Report, Error> {
    let no_buffer = || {
        Error::Failed("the Liberty file has no buffer cell, or no `capacitive_load_unit`".into())
    };
    let mut files = circuit.sources.clone();
    let recipe = [
        ("cells.lib", library.text.clone()),
        ("ram.lib", ram_liberty(library)),
        ("ram_box.v", RAM_BOX.into()),
        ("prefix_adder.v", PREFIX_ADDER.into()),
        ("abc.script", ABC_SCRIPT.into()),
        (
            "abc.constraints",
            library.constraints().ok_or_else(no_buffer)?,
        ),
        ("map.ys", yosys_script(circuit)),
        ("time.tcl", sta_script()),
    ];
    files.extend(recipe.map(|(name, text)| (name.into(), text)));
    let ram_mm2 =
        circuit.ram_bytes as f64 / 1024.0 * RAM_MM2_PER_KIB * (library.feature_nm / 250.0).powi(2);
    let unreadable = |text: &str| {
        Error::Failed(format!(
            "OpenSTA gave no timing or power:\n{}",
            tools::tail(text)
        ))
    };
    let make = |folder: &Path| -> Result<PathBuf, Error> {
        for (name, text) in &files {
            fs::write(folder.join(name), text)?;
        }
        YOSYS.run(folder, ["-q", "map.ys"])?;
        let timing = OPENSTA.run(folder, ["-no_init", "-no_splash", "-exit", "time.tcl"])?;
        let text = fs::read_to_string(folder.join("area.txt"))? + &timing;
        // OpenSTA reports its errors and carries on.
        if timing.contains("Error") || parse(&text, ram_mm2).is_none() {
            return Err(unreadable(&timing));
        }
        fs::write(folder.join("report"), text)?;
        Ok(folder.join("report"))
    };
    let text = fs::read_to_string(tools::cached(
        "synthesis",
        (&files, YOSYS.version()?, OPENSTA.version()?),
        make,
    )?)?;
    parse(&text, ram_mm2).ok_or_else(|| unreadable(&text))
}
