//! From a circuit to a library's cells, with Yosys and ABC.

use std::collections::BTreeMap;

use super::{Circuit, Library};
use crate::{Error, ram};

/// ABC's own script would turn adders back into ripple chains.
fn abc_script(enough_ns: Option<f64>) -> String {
    let goal = enough_ns.map_or(String::new(), |ns| format!(" -D {:.0}", 1000.0 * ns));
    format!("strash; dch; map -G 250{goal}; topo; buffer -p -N 6; upsize; dnsize\n")
}

const ABC_SCRIPT_FOR_AREA: &str = "strash; amap -m\n";
const PREFIX_ADDER: &str = include_str!("../../synthesis/prefix_adder.v");

fn script(circuit: &Circuit) -> String {
    // So that a timing report says which register a path ends at.
    let naming = match circuit.slang {
        Some(_) => "rename -wire -suffix .register t:$_DFF*\n",
        None => "",
    };
    format!(
        "{}opt -nodffe -nosdff; wreduce; alumacc; opt -nodffe -nosdff; memory; opt -full -nodffe -nosdff
techmap -map prefix_adder.v -map +/techmap.v
opt -fast -nodffe -nosdff
{}{naming}dfflibmap -liberty cells.lib
abc -liberty cells.lib -constr abc.constraints -script abc.script
setattr -mod -unset keep_hierarchy; flatten; setparam -unset WORDS t:cm_ram
setundef -zero; splitnets; opt_clean -purge
rename -top top
write_verilog -noattr -noexpr -nohex -nodec -simple-lhs gates.v
",
        circuit.reading(),
        circuit.trimming()
    )
}

/// `map.ys`, which writes `gates.v`, and all that it reads but `cells.lib`. No area is spent
/// to be faster than `enough_ns`.
pub(super) fn files(
    circuit: &Circuit,
    library: &Library,
    enough_ns: Option<f64>,
) -> Result<Vec<(String, String)>, Error> {
    // ABC takes each input to be driven by the smallest buffer, and each output to drive four.
    let buffer = library.buffer()?;
    let load = (4.0 * buffer.input_femtofarads) as f32;
    let abc_script = match circuit.for_area {
        true => ABC_SCRIPT_FOR_AREA.into(),
        false => abc_script(enough_ns),
    };
    let recipe = [
        ("prefix_adder.v", PREFIX_ADDER.into()),
        ("abc.script", abc_script),
        (
            "abc.constraints",
            format!("set_driving_cell {}\nset_load {load}\n", buffer.name),
        ),
        ("map.ys", script(circuit)),
    ];
    let mut files = circuit.files();
    files.extend(recipe.map(|(name, text)| (name.into(), text)));
    Ok(files)
}

/// How many there are of each cell in a netlist that Yosys wrote.
pub(super) fn census(netlist: &str) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for line in netlist.lines() {
        if let [cell, .., "(" | "#("] = line.split_whitespace().collect::<Vec<_>>()[..] {
            *counts.entry(cell.trim_start_matches('\\')).or_default() += 1;
        }
    }
    counts
}

/// In square micrometres. A cell that mapping left as it was would have no area and no delay.
pub(super) fn area(mut census: BTreeMap<&str, usize>, library: &Library) -> Result<f64, Error> {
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
