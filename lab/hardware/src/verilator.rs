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

/// A file that Verilator builds, and that is then kept.
pub(crate) struct Product<'a, O> {
    pub(crate) name: &'a str,
    /// Its name in Verilator's folder.
    pub(crate) file: &'a str,
    /// Products with the same options share the objects of Verilator's library.
    pub(crate) options: O,
}

impl<O: Hash> Product<'_, O> {
    /// Unless it has been built from these `inputs`, `prepare` writes them and gives the arguments.
    pub(crate) fn build(
        &self,
        inputs: impl Hash,
        prepare: impl FnOnce(&Workshop) -> Result<Vec<String>, Error>,
    ) -> Result<PathBuf, Error> {
        let recipe = (&self.options, VERILATOR.version(&Workshop::new()?)?);
        let entry = cache::entry(self.name, (inputs, &recipe), |workshop| {
            Ok(compile(workshop, &recipe, prepare(workshop)?)?.join(self.file))
        });
        Ok(entry?.path)
    }
}

/// Gives the folder that it built in.
fn compile(
    workshop: &Workshop,
    recipe: impl Hash,
    mut arguments: Vec<String>,
) -> Result<PathBuf, Error> {
    let recipe = (recipe, COMPILER.version(workshop)?);
    MAKE.version(workshop)?;
    let (folder, mut missing) = (workshop.path("obj_dir"), Vec::new());
    fs::create_dir(&folder)?;
    for object in RUNTIME {
        match cache::find("verilated", (&recipe, object))? {
            Some(kept) => {
                fs::write(folder.join(object), kept.content)?;
                arguments.extend(["-MAKEFLAGS".into(), format!("--old-file={object}")]);
            }
            None => missing.push(object),
        }
    }
    VERILATOR.run(workshop, arguments)?;
    missing.retain(|object| folder.join(object).exists());
    for object in missing {
        cache::entry("verilated", (&recipe, object), |_| Ok(folder.join(object)))?;
    }
    Ok(folder)
}

pub(crate) struct Bench(PathBuf);

/// A line of a bench's log: a letter, and numbers.
pub(crate) type Line = (char, Vec<u32>);

impl Bench {
    pub(crate) fn build(bench: Source, parameters: &[(&str, String)]) -> Result<Self, Error> {
        let sources = [ELEMENT, RAM, SYSTEM, &[bench, MAIN]].concat();
        let top = bench.0.trim_end_matches(".sv");
        let product = Product {
            name: top,
            file: "bench",
            options: OPTIONS,
        };
        let program = product.build((&sources, parameters), |workshop| {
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
            Ok(arguments)
        });
        Ok(Bench(program?))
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
