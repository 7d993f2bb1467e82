//! Builds a test bench with Verilator, and runs it on a script.

use std::fs;
use std::hash::Hash;
use std::path::PathBuf;

use crate::design::{ELEMENT, RAM, SYSTEM, Source};
use crate::tools::{self, COMPILER, MAKE, VERILATOR};
use crate::workshop::Workshop;
use crate::{Error, cache};

/// In place of Verilator's own, which starts an idle thread for each core.
const MAIN: Source = ("main.cpp", include_str!("../bench/main.cpp"));

/// Compiling takes far longer than any run, so only the model itself is optimised, and lightly.
const OPTIONS: [&str; 15] = [
    "--cc",
    "--exe",
    "--build",
    "--timing",
    "--prefix",
    "Vbench",
    "-j",
    "2",
    "-Wno-fatal",
    "--output-split",
    "0",
    "-o",
    "bench",
    "-MAKEFLAGS",
    "OPT_FAST=-Og OPT_SLOW=-O0 OPT_GLOBAL=-O0",
];

/// Verilator's own library, which takes longer to compile than a small design.
const RUNTIME: [&str; 4] = [
    "verilated.o",
    "verilated_dpi.o",
    "verilated_threads.o",
    "verilated_timing.o",
];

/// Has Verilator build a program. Those with the same `options` share the objects of its library.
pub(crate) fn compile(
    workshop: &Workshop,
    options: impl Hash,
    mut arguments: Vec<String>,
) -> Result<(), Error> {
    let versions = [VERILATOR.version(workshop)?, COMPILER.version(workshop)?];
    MAKE.version(workshop)?;
    let (folder, key) = (workshop.path("obj_dir"), |object| {
        (&options, &versions, object)
    });
    fs::create_dir(&folder)?;
    for object in RUNTIME {
        if let Some(kept) = cache::find("verilated", key(object))? {
            fs::write(folder.join(object), kept.content)?;
            arguments.extend(["-MAKEFLAGS".into(), format!("--old-file={object}")]);
        }
    }
    VERILATOR.run(workshop, arguments)?;
    for object in RUNTIME
        .into_iter()
        .filter(|object| folder.join(object).exists())
    {
        cache::entry("verilated", key(object), |_| Ok(folder.join(object)))?;
    }
    Ok(())
}

pub(crate) struct Bench(PathBuf);

/// A line of a bench's log: a letter, and numbers.
pub(crate) type Line = (char, Vec<u32>);

impl Bench {
    pub(crate) fn build(bench: Source, parameters: &[(&str, String)]) -> Result<Self, Error> {
        let sources = [ELEMENT, RAM, SYSTEM, &[bench, MAIN]].concat();
        let top = bench.0.trim_end_matches(".sv");
        let version = VERILATOR.version(&Workshop::new()?)?;
        let entry = cache::entry(top, (&sources, parameters, OPTIONS, version), |workshop| {
            let mut arguments: Vec<String> = OPTIONS.map(String::from).into();
            arguments.extend(["--top-module".into(), top.into()]);
            arguments.extend(
                parameters
                    .iter()
                    .map(|(name, value)| format!("-G{name}={value}")),
            );
            for (name, text) in &sources {
                workshop.write(name, text)?;
                arguments.push(name.to_string());
            }
            compile(workshop, OPTIONS, arguments)?;
            Ok(workshop.path("obj_dir/bench"))
        });
        Ok(Bench(entry?.path))
    }

    pub(crate) fn run(&self, script: &str) -> Result<Vec<Line>, Error> {
        let workshop = Workshop::new()?;
        workshop.write("script", script)?;
        let output = workshop.output(&self.0, ["+script=script", "+log=log"]);
        tools::printed(&self.0.to_string_lossy(), output)?;
        let parse = |line: &str| {
            let mut words = line.split(' ');
            let letter = words.next()?.chars().next()?;
            let numbers = words.map(|word| u32::from_str_radix(word, 16).ok());
            Some((letter, numbers.collect::<Option<_>>()?))
        };
        let log = workshop.read("log")?;
        let unreadable =
            |line| Error::Failed(format!("the test bench wrote an unexpected line: `{line}`"));
        log.lines()
            .map(|line| parse(line).ok_or_else(|| unreadable(line)))
            .collect()
    }
}
