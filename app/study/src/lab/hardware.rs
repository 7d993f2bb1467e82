//! Studies of the CryptoManiac's hardware: a kernel on its RTL, and its gates.

use std::path::PathBuf;

use cyclesmith_compiler::Buffer;
use cyclesmith_hardware::synthesis::{self, ACTIVITY, Circuit};
use cyclesmith_hardware::system::Segment;
use cyclesmith_hardware::{Design, element};
use cyclesmith_report::figures::rounded;
use cyclesmith_target::cryptomaniac::REQUEST;
use cyclesmith_target::machine::Model;
use cyclesmith_target::{Machine, Target};
use serde::Serialize;

pub use cyclesmith_hardware::synthesis::{DEFAULT_FEATURE_NM, Library};

use super::{Build, Job, Run};
use crate::Error;

impl From<cyclesmith_hardware::Error> for Error {
    fn from(error: cyclesmith_hardware::Error) -> Self {
        match error {
            cyclesmith_hardware::Error::Unsupported(message) => Self::Usage(message),
            error => Self::Failed(error.to_string()),
        }
    }
}

impl Build {
    /// An entry point's code and constants.
    fn program(&self, name: &str) -> Vec<Buffer> {
        let compiled = &self.compiled;
        let code = compiled.entry(name).map(|entry| {
            let [start, end] =
                [entry.address, entry.end].map(|at| (at - compiled.code_address) as usize);
            Buffer {
                address: entry.address,
                bytes: compiled.code[start..end].to_vec(),
            }
        });
        let handler = compiled.element().and_then(|element| element.handler(name));
        code.into_iter()
            .chain(
                handler
                    .into_iter()
                    .flat_map(|handler| handler.constants.clone()),
            )
            .collect()
    }

    /// What the job's key setup leaves in the element's memories.
    fn state(&self, job: &Job) -> Result<Vec<Buffer>, Error> {
        let Some((entry, arguments)) = &job.setup else {
            return Ok(self
                .compiled
                .element()
                .map(|element| element.initial_state())
                .unwrap_or_default());
        };
        let arguments: Vec<&[u8]> = arguments.iter().map(Vec::as_slice).collect();
        let buffers = self.compiled.call(entry, &arguments)?.buffers.into_iter();
        Ok(buffers.filter(|buffer| buffer.address < REQUEST).collect())
    }

    /// Like [`run`](Self::run), and then on the RTL, which must agree at every bundle. Returns how
    /// many bundles that was.
    pub fn run_on_rtl(&self, job: &Job) -> Result<(Run, usize), Error> {
        Design::of(&self.target)?;
        let run = self.run(job)?;
        let request = Buffer {
            address: REQUEST,
            bytes: job.input.clone(),
        };
        let pieces = self
            .state(job)?
            .into_iter()
            .chain(self.program(&job.operation))
            .chain([request]);
        let rtl = element::lockstep(
            &self.target,
            &element::Job {
                memory: pieces.map(|piece| (piece.address, piece.bytes)).collect(),
                start: self.compiled.call(&job.operation, &[&job.input])?.start,
                length: job.input.len() as u32,
                result_length: run.output.len(),
            },
        )?;
        if rtl.result != run.output || rtl.cycles != run.message.cycles {
            return Err(Error::Failed(
                "the RTL's result is not the simulator's; this is a fault in Cyclesmith".into(),
            ));
        }
        Ok((run, rtl.bundles))
    }

    /// The context of a session with the job's key, for the job's direction.
    pub fn context(&self, job: &Job) -> Result<Vec<Segment>, Error> {
        let pieces = self
            .state(job)?
            .into_iter()
            .chain(self.program(&job.operation));
        let segments = pieces.map(|Buffer { address, bytes }| Segment {
            for_encrypt: job.operation != "decrypt",
            for_decrypt: job.operation == "decrypt",
            saved: self
                .compiled
                .element()
                .is_some_and(|element| element.changes(address)),
            address,
            bytes,
        });
        Ok(segments.collect())
    }
}

/// Whether `synth` takes a machine as one design, whatever its instruction set.
pub fn is_synthesised_whole(machine: &Machine) -> bool {
    machine.model == Model::Vliw
}

/// The cells for a machine's gates. A machine that has no RTL is refused first.
pub fn library(target: &Target, liberty: &[PathBuf]) -> Result<Library, Error> {
    Design::of(target)?;
    Ok(Library::open(liberty)?)
}

/// One synthesised design.
#[derive(Clone, Debug, Serialize)]
pub struct Gates {
    pub design: String,
    pub delay_ns: f64,
    /// Without RAM, as is the power.
    pub area_mm2: f64,
    pub power_mw: f64,
    /// An estimate.
    pub ram_mm2: f64,
    /// Transitions of each net in a cycle, which the power assumes.
    pub activity: f64,
    pub critical_path: String,
    /// The area in thousands of the library's two-input NAND gates, if it has one.
    pub area_kge: Option<f64>,
}

impl Gates {
    pub(crate) fn of_circuit(
        design: &str,
        circuit: &Circuit,
        library: &Library,
    ) -> Result<Self, Error> {
        let report = synthesis::synthesise(circuit, library)?;
        let steps = report
            .critical_path
            .iter()
            .map(|(signal, arrival)| format!("{signal} ({} ns)", rounded(*arrival)));
        Ok(Gates {
            design: design.into(),
            delay_ns: report.delay_ns,
            area_mm2: report.area_mm2,
            power_mw: report.power_mw,
            ram_mm2: report.ram_mm2,
            activity: ACTIVITY,
            critical_path: steps.collect::<Vec<_>>().join(" > "),
            area_kge: report.area_kge,
        })
    }

    /// A whole processing element. The feature size scales only the estimates for its RAM.
    pub fn of_machine(
        target: &Target,
        library: &Library,
        feature_nm: Option<f64>,
    ) -> Result<Self, Error> {
        Self::of_circuit(
            &target.machine().name,
            &Circuit::element(&Design::of(target)?, feature_nm),
            library,
        )
    }
}
