//! Gates from Yosys, and their delay and power from OpenSTA, by one recipe for every design.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::design::ELEMENT;
pub use crate::liberty::Library;
use crate::tools::{self, OPENSTA, YOSYS};
use crate::workshop::Workshop;
use crate::{Design, Error, cache, ram};

/// That of the usual cells.
pub const DEFAULT_FEATURE_NM: f64 = 180.0;
/// Transitions of each net in a cycle.
pub const ACTIVITY: f64 = 0.1;

/// ABC's own script would turn adders back into ripple chains.
const ABC_SCRIPT: &str = "strash; dch; map -G 250; topo; buffer -p -N 6; upsize; dnsize\n";
const PREFIX_ADDER: &str = include_str!("../synthesis/prefix_adder.v");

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
    /// The process's feature size, which scales only RAM's estimates.
    pub feature_nm: Option<f64>,
}

impl Circuit {
    /// A whole processing element.
    pub fn element(design: &Design, feature_nm: Option<f64>) -> Self {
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
            feature_nm,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Report {
    /// The shortest clock period, or without a clock the longest path.
    pub delay_ns: f64,
    /// The cells alone: no wires, no clock tree and no RAM.
    pub area_mm2: f64,
    /// The same in thousands of the library's smallest two-input NAND gate, if it has one.
    pub area_kge: Option<f64>,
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
write_verilog -noattr -noexpr -nohex -nodec -simple-lhs gates.v
"
}

fn sta_script() -> String {
    format!(
        "foreach file [lsort -dictionary [glob timing_*.lib]] {{ read_liberty $file }}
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

/// How many there are of each cell in a netlist that Yosys wrote.
fn census(netlist: &str) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for line in netlist.lines() {
        if let [cell, .., "(" | "#("] = line.split_whitespace().collect::<Vec<_>>()[..] {
            *counts.entry(cell.trim_start_matches('\\')).or_default() += 1;
        }
    }
    counts
}

/// In square micrometres. A cell that mapping left as it was would have no area and no delay.
fn area(mut census: BTreeMap<&str, usize>, library: &Library) -> Result<f64, Error> {
    census.remove(ram::MODULE);
    let area = library.cells().iter().fold(0.0, |area, cell| {
        area + cell.area * census.remove(cell.name.as_str()).unwrap_or(0) as f64
    });
    match census.keys().next() {
        None => Ok(area),
        Some(cell) => Err(Error::Failed(format!(
            "Yosys found no cell in the Liberty files for `{cell}`"
        ))),
    }
}

fn parse(text: &str, library: &Library, ram_mm2: f64) -> Option<Report> {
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
    let area = column("area ", 1)?;
    Some(Report {
        // Mere wiring may have no path to time.
        delay_ns: if area > 0.0 {
            column("delay ", 1)?
        } else {
            0.0
        },
        area_mm2: area / 1e6,
        area_kge: library.nand().map(|nand| area / nand.area / 1e3),
        power_mw: column("Total", 4)? * 1e3,
        ram_mm2,
        critical_path,
    })
}

fn versions() -> Result<[String; 2], Error> {
    let workshop = Workshop::new()?;
    Ok([YOSYS.version(&workshop)?, OPENSTA.version(&workshop)?])
}

/// Fails with the command that installs a missing one.
pub fn check_tools() -> Result<(), Error> {
    versions().map(drop)
}

/// Synthesises a circuit, or recalls the result for the same sources, library and tools.
pub fn synthesise(circuit: &Circuit, library: &Library) -> Result<Report, Error> {
    if circuit.ram_bytes > 0 {
        library.check_flip_flop()?;
    }
    let feature_nm = circuit.feature_nm.unwrap_or(DEFAULT_FEATURE_NM);
    // ABC takes each input to be driven by the smallest buffer, and each output to drive four.
    let buffer = library.buffer()?;
    let load = (4.0 * buffer.input_femtofarads) as f32;
    let mut files = circuit.sources.clone();
    let recipe = [
        ("ram.lib", ram::liberty(feature_nm)),
        ("ram_box.v", ram::BOX.into()),
        ("prefix_adder.v", PREFIX_ADDER.into()),
        ("abc.script", ABC_SCRIPT.into()),
        (
            "abc.constraints",
            format!("set_driving_cell {}\nset_load {load}\n", buffer.name),
        ),
        ("map.ys", yosys_script(circuit)),
        ("time.tcl", sta_script()),
    ];
    files.extend(recipe.map(|(name, text)| (name.into(), text)));
    let read = |text: &str| {
        parse(text, library, ram::area_mm2(circuit.ram_bytes, feature_nm))
            // OpenSTA reports its errors and carries on.
            .filter(|_| !text.contains("Error"))
            .ok_or_else(|| {
                Error::Failed(format!(
                    "OpenSTA gave no timing or power:\n{}",
                    tools::tail(text)
                ))
            })
    };
    let entry = cache::entry("synthesis", (&files, library, versions()?), |workshop| {
        for (name, text) in &files {
            workshop.write(name, text)?;
        }
        workshop.write("cells.lib", &library.for_mapping())?;
        YOSYS.run(workshop, ["-q", "map.ys"])?;
        let netlist = workshop.read("gates.v")?;
        let census = census(&netlist);
        let used = library.for_timing(|cell| census.contains_key(cell.name.as_str()));
        for (number, text) in used.iter().enumerate() {
            workshop.write(&format!("timing_{number}.lib"), text)?;
        }
        let area = area(census, library)?;
        let timing = OPENSTA.run(workshop, ["-no_init", "-no_splash", "-exit", "time.tcl"])?;
        let report = format!("area {area}\n{timing}");
        read(&report)?;
        workshop.write("report", &report)?;
        Ok(workshop.path("report"))
    })?;
    read(&String::from_utf8_lossy(&entry.content))
}
