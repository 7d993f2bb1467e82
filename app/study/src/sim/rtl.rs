//! A kernel on the CryptoManiac's RTL.

use cyclesmith_compiler::Buffer;
use cyclesmith_hardware::system::Segment;
use cyclesmith_hardware::{Design, element};
use cyclesmith_target::cryptomaniac::REQUEST;

use super::{Build, Job, Run};
use crate::Error;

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
            return Err(Error::Mismatch(
                "the RTL and the simulator give different results; this is a fault in Cyclesmith"
                    .into(),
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
