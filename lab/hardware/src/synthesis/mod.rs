//! Gates from Yosys, and their delay and power from OpenSTA, by one recipe for every design.

mod addition;
mod circuit;
mod cores;
mod fpga;
mod mapping;
mod timing;

pub use self::addition::Addition;
pub use self::circuit::{Circuit, Cone, Cycle, DataPorts, Slang};
pub use self::cores::{Configuration, Surroundings};
pub use self::fpga::{Fpga, map_to_fpga};
pub use self::timing::Report;
pub use crate::liberty::Library;
use crate::tools::{self, OPENSTA, YOSYS};
use crate::workshop::Workshop;
use crate::{Datapath, Error, cache, ram};

/// That of the usual cells.
pub const DEFAULT_FEATURE_NM: f64 = 180.0;
/// Transitions of each net in a cycle.
pub const ACTIVITY: f64 = 0.1;

/// Fails with the command that installs a Yosys that can read the circuit, if this one can't.
fn yosys_version(circuit: &Circuit) -> Result<String, Error> {
    let workshop = Workshop::new()?;
    let version = YOSYS.version(&workshop)?;
    if circuit.slang.is_some() && !YOSYS.run(&workshop, ["-H"])?.contains("read_slang") {
        let found = version.split(" (").next().unwrap_or_default().trim();
        return Err(Error::NoRtl(format!(
            "{found} can't read the core's SystemVerilog, since it lacks `read_slang`; run: \
             micromamba create -y -p ~/yosys -c conda-forge yosys=0.69 && \
             export CYCLESMITH_YOSYS=~/yosys/bin/yosys"
        )));
    }
    Ok(version)
}

fn versions(circuit: &Circuit) -> Result<[String; 2], Error> {
    Ok([yosys_version(circuit)?, OPENSTA.version(&Workshop::new()?)?])
}

/// Fails with the command that installs a missing one.
pub fn check_tools() -> Result<(), Error> {
    versions(&Circuit::default()).map(drop)
}

/// Synthesises a circuit, or recalls the result for the same sources, library and tools.
pub fn synthesise(circuit: &Circuit, library: &Library) -> Result<Report, Error> {
    if circuit.ram_bytes > 0 || circuit.slang.is_some() {
        library.check_flip_flop()?;
    }
    let feature_nm = circuit.feature_nm.unwrap_or(DEFAULT_FEATURE_NM);
    let cycle_ns = circuit.cycle.map(|Cycle { adders, bits }| {
        let adder = synthesise(&Datapath::adder(bits).circuit()?, library)?;
        Ok::<_, Error>(adders * adder.delay_ns)
    });
    let mut files = mapping::files(circuit, library, cycle_ns.transpose()?)?;
    files.push(("ram.lib".into(), ram::liberty(feature_nm)));
    files.push(("time.tcl".into(), timing::script(circuit)));
    let read = |text: &str| {
        timing::parse(text, library, ram::area_mm2(circuit.ram_bytes, feature_nm))
            // OpenSTA reports its errors and carries on.
            .filter(|_| !text.contains("Error"))
            .ok_or_else(|| {
                Error::Failed(format!(
                    "OpenSTA gave no timing or power:\n{}",
                    tools::tail(text)
                ))
            })
    };
    let key = (&files, library, versions(circuit)?);
    let entry = cache::entry("synthesis", key, |workshop| {
        for (name, text) in &files {
            workshop.write(name, text)?;
        }
        workshop.write("cells.lib", &library.for_mapping())?;
        YOSYS.run(workshop, ["-q", "map.ys"])?;
        let netlist = workshop.read("gates.v")?;
        let census = mapping::census(&netlist);
        let used = library.for_timing(|cell| census.contains_key(cell.name.as_str()));
        for (number, text) in used.iter().enumerate() {
            workshop.write(&format!("timing_{number}.lib"), text)?;
        }
        let area = mapping::area(census, library)?;
        let timing = OPENSTA.run(workshop, ["-no_init", "-no_splash", "-exit", "time.tcl"])?;
        let report = format!("area {area}\n{timing}");
        read(&report)?;
        workshop.write("report", &report)?;
        Ok(workshop.path("report"))
    })?;
    read(&String::from_utf8_lossy(&entry.content))
}
