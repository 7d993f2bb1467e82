//! Runs one request on a processing element's RTL, in lockstep with the simulator.

use std::fmt::{Debug, Write};

use cyclesmith_sim::{Observer, Permissions, Retired, Simulator, Timing};
use cyclesmith_target::Target;
use cyclesmith_target::cryptomaniac::{
    CODE, CODE_STRIDE, IDLE, LENGTH_REGISTER, REQUEST, RESULT, SBOXES,
};

use crate::design::sources;
use crate::verilator::Bench;
use crate::{Design, Error};

/// Every bundle is logged and compared, so a run is kept to what that can hold.
const MOST_INSTRUCTIONS: u64 = 40_000_000;

/// A request, and what the element holds when it starts.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Bytes at the simulator's addresses. A later piece overwrites an earlier one.
    pub memory: Vec<(u64, Vec<u8>)>,
    pub start: u64,
    /// The length of the request.
    pub length: u32,
    pub result_length: usize,
}

/// What the RTL did, which the simulator did too.
#[derive(Clone, Debug)]
pub struct Run {
    pub cycles: u64,
    pub bundles: usize,
    pub result: Vec<u8>,
}

#[derive(Default)]
struct Trace {
    /// The cycle in which each bundle executes, and its place in the code, in instructions.
    bundles: Vec<(u64, u64)>,
    /// The cycle of each write-back, its register and its value.
    writes: Vec<(u64, u32, u32)>,
    cycles: u64,
    data: Vec<u8>,
    result: Vec<u8>,
}

struct Recorder<'a> {
    target: &'a Target,
    trace: Trace,
}

impl Observer for Recorder<'_> {
    fn retire(&mut self, record: &Retired, timing: Option<&Timing>) {
        let Some(&Timing { issue, .. }) = timing else {
            return;
        };
        if self.trace.bundles.last().is_none_or(|last| last.0 != issue) {
            self.trace
                .bundles
                .push((issue, record.address % CODE_STRIDE / 4));
        }
        let written = issue + u64::from(self.target.latency(record.instruction));
        let results = record.results.iter().filter(|result| result.register != 0);
        self.trace
            .writes
            .extend(results.map(|result| (written, result.register.into(), result.value as u32)));
    }
}

/// Bytes as little-endian words, the last padded with zeros.
pub(crate) fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.chunks(4).map(|word| {
        word.iter()
            .rfold(0, |high, &byte| high << 8 | u32::from(byte))
    })
}

/// The word on an element's host port that one of the simulator's addresses stands for.
pub(crate) fn host_address(address: u64) -> u32 {
    let (space, offset) = match address {
        CODE.. => (2, address % CODE_STRIDE),
        SBOXES.. => (1, address - SBOXES),
        _ => (0, address),
    };
    space << 14 | (offset / 4) as u32
}

fn simulate(target: &Target, design: &Design, job: &Job) -> Result<Trace, Error> {
    let failed = |error: &dyn std::fmt::Display| Error::Failed(error.to_string());
    let mut simulator = Simulator::timed(target).map_err(|error| failed(&error))?;
    let memory = simulator.memory_mut();
    let spaces = [
        (0, design.data_bytes as u64),
        (RESULT, job.result_length as u64),
    ];
    for (address, length) in spaces {
        memory
            .map_zeros(address, length, Permissions::DATA)
            .map_err(|error| failed(&error))?;
    }
    for (address, bytes) in &job.memory {
        let is_code = (CODE..REQUEST).contains(address);
        let permissions = if is_code {
            Permissions::CODE
        } else {
            Permissions::DATA
        };
        memory
            .map(*address, bytes, permissions)
            .map_err(|error| failed(&error))?;
    }
    simulator.set_register(LENGTH_REGISTER, job.length.into());
    let mut recorder = Recorder {
        target,
        trace: Trace::default(),
    };
    let counters = simulator.call(job.start, IDLE, MOST_INSTRUCTIONS, &mut recorder);
    let read = |address, length| {
        simulator
            .memory()
            .read(address, length)
            .unwrap_or_default()
            .to_vec()
    };
    Ok(Trace {
        cycles: counters.map_err(|error| failed(&error))?.cycles,
        data: read(0, design.data_bytes),
        result: read(RESULT, job.result_length),
        ..recorder.trace
    })
}

fn script(design: &Design, job: &Job, cycles: u64) -> String {
    let mut script = String::new();
    for (address, bytes) in &job.memory {
        let (command, first) = match *address {
            RESULT.. => continue,
            REQUEST.. => (1, ((address - REQUEST) / 4) as u32),
            // Another entry point's code is not in the element.
            CODE.. if address / CODE_STRIDE != job.start / CODE_STRIDE => continue,
            _ => (0, host_address(*address)),
        };
        for (place, word) in (first..).zip(words(bytes)) {
            let _ = writeln!(script, "{command} {place:x} {word:x}");
        }
    }
    let _ = writeln!(
        script,
        "2 {:x} {:x}\n3 {:x} 0",
        job.length,
        cycles + 100,
        design.data_bytes / 4
    );
    script
}

fn agree<T: PartialEq + Debug>(what: &str, rtl: &[T], simulated: &[T]) -> Result<(), Error> {
    match (0..rtl.len().max(simulated.len())).find(|&place| rtl.get(place) != simulated.get(place))
    {
        None => Ok(()),
        Some(place) => Err(Error::Mismatch(format!(
            "{what} number {place} is {:?} in the RTL and {:?} in the simulator",
            rtl.get(place),
            simulated.get(place)
        ))),
    }
}

/// Runs the job on both, and compares each bundle's address and cycle, each register write with
/// its cycle, the total cycles, the data memory and the result.
pub fn lockstep(target: &Target, job: &Job) -> Result<Run, Error> {
    let design = Design::of(target)?;
    let bench = Bench::build(sources!("bench": "element_bench")[0], &design.parameters())?;
    let mut simulated = simulate(target, &design, job)?;
    let mut rtl = Trace {
        result: vec![0; job.result_length],
        ..Trace::default()
    };
    for (letter, numbers) in bench.run(&script(&design, job, simulated.cycles))? {
        match (letter, &numbers[..]) {
            ('B', &[cycle, place]) => rtl.bundles.push((cycle.into(), place.into())),
            ('W', &[cycle, register, value]) => rtl.writes.push((cycle.into(), register, value)),
            ('E', &[cycles]) => rtl.cycles = cycles.into(),
            ('D', &[word]) => rtl.data.extend(word.to_le_bytes()),
            ('S', &[word, lanes, value]) => {
                let bytes = rtl
                    .result
                    .iter_mut()
                    .skip(4 * word as usize)
                    .zip(value.to_le_bytes());
                for (_, (byte, new)) in bytes.enumerate().filter(|(lane, _)| lanes >> lane & 1 == 1)
                {
                    *byte = new;
                }
            }
            _ => {
                return Err(Error::Failed(format!(
                    "the test bench wrote an unexpected line that starts with `{letter}`"
                )));
            }
        }
    }
    rtl.writes.sort_unstable();
    simulated.writes.sort_unstable();
    agree(
        "write (cycle, register, value)",
        &rtl.writes,
        &simulated.writes,
    )?;
    agree("bundle (cycle, place)", &rtl.bundles, &simulated.bundles)?;
    agree("cycle count", &[rtl.cycles], &[simulated.cycles])?;
    agree("data byte", &rtl.data, &simulated.data)?;
    agree("result byte", &rtl.result, &simulated.result)?;
    Ok(Run {
        cycles: rtl.cycles,
        bundles: rtl.bundles.len(),
        result: rtl.result,
    })
}
