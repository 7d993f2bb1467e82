//! Builds a test bench with Verilator, and runs it on a script.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::Error;
use crate::design::{ELEMENT, RAM, SYSTEM, Source};
use crate::tools::{self, COMPILER, MAKE, VERILATOR};

/// Compiling takes far longer than any run, so only the model itself is optimised, and lightly.
const OPTIONS: [&str; 10] = [
    "--binary",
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

pub(crate) struct Bench(PathBuf);

/// A line of a bench's log: a letter, and numbers.
pub(crate) type Line = (char, Vec<u32>);

impl Bench {
    pub(crate) fn build(bench: Source, parameters: &[(&str, String)]) -> Result<Self, Error> {
        let sources = [ELEMENT, RAM, SYSTEM, &[bench]].concat();
        let top = bench.0.trim_end_matches(".sv");
        let key = (&sources, parameters, OPTIONS, VERILATOR.version()?);
        let path = tools::cached(top, key, |folder| {
            COMPILER.version()?;
            MAKE.version()?;
            let mut arguments: Vec<String> = OPTIONS.map(String::from).into();
            arguments.extend(["--top-module".into(), top.into()]);
            arguments.extend(
                parameters
                    .iter()
                    .map(|(name, value)| format!("-G{name}={value}")),
            );
            for (name, text) in &sources {
                fs::write(folder.join(name), text)?;
                arguments.push(name.to_string());
            }
            VERILATOR.run(folder, arguments)?;
            Ok(folder.join("obj_dir/bench"))
        });
        path.map(Bench)
    }

    pub(crate) fn run(&self, script: &str) -> Result<Vec<Line>, Error> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("script"), script)?;
        tools::output(
            Command::new(&self.0)
                .args(["+script=script", "+log=log"])
                .current_dir(&folder),
        )?;
        let parse = |line: &str| {
            let mut words = line.split(' ');
            let letter = words.next()?.chars().next()?;
            let numbers = words.map(|word| u32::from_str_radix(word, 16).ok());
            Some((letter, numbers.collect::<Option<_>>()?))
        };
        let log = fs::read_to_string(folder.path().join("log"))?;
        let unreadable = |line| Error::Failed(format!("the test bench wrote `{line}`"));
        log.lines()
            .map(|line| parse(line).ok_or_else(|| unreadable(line)))
            .collect()
    }
}
