//! Builds a core with its memory under Verilator, and talks to the running program.

use std::io::{BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout};

use super::sources::Sources;
use super::{Core, Kind, socket};
use crate::Error;
use crate::coprocessor::File;
use crate::design::{Source, sources};
use crate::tools::VERILATOR;
use crate::verilator::Product;
use crate::workshop::Workshop;

const MAIN: Source = ("main.cpp", include_str!("../../bench/cores/main.cpp"));
const SHARED: [Source; 3] = sources!("bench/cores": "bench_pkg", "word_memory", "axi_memory");
/// In the order of [`Kind`].
const TOPS: [Source; 4] =
    sources!("bench/cores": "ibex_bench", "cv32e40x_bench", "cva6_bench", "rocket_bench");

/// CVA6 crashes Verilator 5.006 without the higher `--expand-limit`.
const OPTIONS: &str = "--cc --exe --build --prefix Vbench -j 2 -o bench --no-timing -I. -O3 \
    --x-assign fast --x-initial 0 --expand-limit 256 --unroll-count 256 \
    -Wno-fatal -Wno-lint -Wno-style -Wno-BLKANDNBLK -Wno-ENUMVALUE";
/// A bench leaves open the ports that it has no use for, and a core's wide structs look like loops.
const LINT_OPTIONS: &str = "--lint-only -Wall -Wno-fatal --no-timing -I. --unroll-count 256 \
    -Wno-PINMISSING -Wno-UNOPTFLAT -Wno-DECLFILENAME -Wno-BLKANDNBLK -Wno-ENUMVALUE";
const MAKE_FLAGS: &str = "OPT_FAST=-O1 OPT_SLOW=-O0 OPT_GLOBAL=-O1";

/// A built core, which can be started any number of times.
pub struct Bench {
    pub(super) kind: Kind,
    program: PathBuf,
    /// The coprocessor's library, or empty.
    plug: PathBuf,
}

/// The core's files and then ours, and the top module.
fn sources(core: &Core, read_ports: Option<usize>) -> Result<(Sources, &'static str), Error> {
    let top = TOPS[core.kind as usize];
    let mut sources = core.sources()?;
    if let Some(host) = core.kind.host() {
        (sources.files).extend(socket::socket(host, read_ports.unwrap_or(2)));
    }
    match (core.kind, read_ports) {
        (Kind::Cv32e40x, Some(_)) => sources.defines.push("COPROCESSOR"),
        (Kind::Cva6, Some(3)) => {
            sources.edit("ariane_pkg.sv", "NR_RGPR_PORTS = 2", "NR_RGPR_PORTS = 3")?;
        }
        _ => {}
    }
    let ours = SHARED.into_iter().chain([top]);
    (sources.files).extend(ours.map(|(name, text)| (name.into(), text.into())));
    Ok((sources, top.0.trim_end_matches(".sv")))
}

impl Bench {
    /// Verilator's warnings on the bench and the adapter, which can't be read without the core.
    pub fn lint(core: &Core) -> Result<Vec<String>, Error> {
        let ((sources, top), workshop) = (sources(core, Some(3))?, Workshop::new()?);
        let options = LINT_OPTIONS.split(' ').chain(["--top-module", top]);
        let defines = sources.defines.iter().map(|name| format!("-D{name}"));
        let arguments = options.map(String::from).chain(defines);
        let printed = VERILATOR.run(&workshop, arguments.chain(sources.write(&workshop)?))?;
        let ours = &sources.files[core.sources()?.files.len()..];
        let is_ours = |line: &&str| {
            let is_in = |(name, _): &File| line.contains(&format!(": {name}:"));
            line.starts_with("%Warning") && ours.iter().any(is_in)
        };
        Ok(printed.lines().filter(is_ours).map(String::from).collect())
    }

    pub fn build(core: &Core) -> Result<Self, Error> {
        Self::with_socket(core, None)
    }

    /// With the module `coprocessor` of `sources` behind its CV-X-IF.
    pub fn with_coprocessor(
        core: &Core,
        read_ports: usize,
        sources: &[File],
    ) -> Result<Self, Error> {
        let bench = Self::with_socket(core, Some(read_ports))?;
        Ok(Bench {
            plug: socket::plug(sources)?,
            ..bench
        })
    }

    fn with_socket(core: &Core, read_ports: Option<usize>) -> Result<Self, Error> {
        let (sources, top) = sources(core, read_ports)?;
        let options = OPTIONS.split(' ');
        let options = options.chain(["-MAKEFLAGS", MAKE_FLAGS, "--top-module", top]);
        let mut arguments = Vec::from_iter(options.chain([MAIN.0]).map(String::from));
        arguments.extend(sources.defines.iter().map(|name| format!("-D{name}")));
        if core.bit_manipulation && core.kind.word_bits() == 32 {
            arguments.push("-GBIT_MANIPULATION=1'b1".into());
        }
        let product = Product {
            name: top,
            file: "bench",
            options: (OPTIONS, MAKE_FLAGS),
        };
        let program = product.build((&sources, MAIN, &arguments), |workshop| {
            workshop.write(MAIN.0, MAIN.1)?;
            Ok([arguments.clone(), sources.write(workshop)?].concat())
        })?;
        Ok(Bench {
            kind: core.kind,
            program,
            plug: PathBuf::new(),
        })
    }

    /// The core waits for its first memory, and again whenever it stores to `doorbell`.
    pub(super) fn start(&self, doorbell: u64) -> Result<Running, Error> {
        let workshop = Workshop::new()?;
        let mut child = workshop.start(&self.program, ("COPROCESSOR", &self.plug))?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or_else(|| ended(()))?;
        let mut input = BufWriter::new(input);
        input.write_all(&doorbell.to_ne_bytes()).map_err(ended)?;
        Ok(Running {
            input,
            output: BufReader::new(output),
            child,
            _workshop: workshop,
        })
    }
}

pub(super) enum Event {
    Retired {
        address: u64,
        cycle: u64,
    },
    Wrote {
        register: usize,
        value: u64,
    },
    /// The core has read from this line of memory for the first time.
    FirstRead(u64),
    Waiting,
    /// It has retired nothing for very long.
    Stalled,
}

pub(super) struct Running {
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
    child: Child,
    _workshop: Workshop,
}

fn ended<T>(_: T) -> Error {
    Error::Failed("the core's simulation under Verilator ended early".into())
}

impl Running {
    pub(super) fn event(&mut self) -> Result<Event, Error> {
        let mut words = [[0; 8]; 2];
        (self.output.read_exact(words.as_flattened_mut())).map_err(ended)?;
        let [first, large] = words.map(u64::from_ne_bytes);
        let small = first >> 8;
        Ok(match first as u8 {
            0 => Event::Retired {
                address: large,
                cycle: small,
            },
            1 => Event::Wrote {
                register: small as usize % 32,
                value: large,
            },
            2 => Event::FirstRead(large),
            3 => Event::Waiting,
            _ => Event::Stalled,
        })
    }

    /// Writes the memory of a core that waits, behind its caches.
    pub(super) fn put(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        if bytes.is_empty() {
            return Ok(());
        }
        let header = [bytes.len() as u64, address].map(u64::to_ne_bytes);
        (self.input.write_all(header.as_flattened())).map_err(ended)?;
        self.input.write_all(bytes).map_err(ended)
    }

    pub(super) fn go_on(&mut self) -> Result<(), Error> {
        self.input.write_all(&[0; 8]).map_err(ended)?;
        self.input.flush().map_err(ended)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
