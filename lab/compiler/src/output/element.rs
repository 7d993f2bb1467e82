//! What a processing element must be loaded with, and what the compiler made of its loops.

use std::fmt::Write;
use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Interpreter, Program, RegionKind};
use cyclesmith_target::cryptomaniac::{IDLE, LENGTH_REGISTER, REQUEST, RESULT};

use super::call::{Buffer, Call, EntryPoint, Output};
use super::memory_map::{MemoryMap, Table};

/// A kernel's part in a CryptoManiac.
#[derive(Debug)]
pub struct Element {
    program: Program,
    state: MemoryMap,
    pub handlers: Vec<Handler>,
}

/// An entry point that runs on the element.
#[derive(Clone, Debug)]
pub struct Handler {
    pub name: String,
    /// Tables and words that are loaded with its code.
    pub constants: Vec<Buffer>,
    pub data_bytes: usize,
    /// Where each table is, in words.
    pub placement: String,
    /// The innermost loops that have no branch inside.
    pub loops: Vec<Loop>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub addresses: Range<u64>,
    /// For one pass, in the steady state.
    pub cycles: u32,
    pub instructions: usize,
    /// After an exact search, whether it showed that these instructions can't take fewer cycles.
    pub proven: Option<bool>,
}

impl Handler {
    pub(crate) fn new(
        program: &Program,
        name: &str,
        memories: &MemoryMap,
        data_bytes: usize,
        loops: Vec<Loop>,
    ) -> Self {
        let constants = memories.image(program, &|region| match &program.regions[region].kind {
            RegionKind::Constant(words) => Some(words.to_vec()),
            _ => None,
        });
        let named = |table: &Table| {
            format!(
                "{}[{}..]",
                program.regions[table.region].name,
                table.offset / 4
            )
        };
        let sboxes = memories
            .sboxes
            .iter()
            .enumerate()
            .map(|(slot, table)| format!("s{slot} = {}", named(table)));
        let pages = memories
            .pages
            .iter()
            .map(|(table, address)| format!("p{} = {}", address / 1024, named(table)));
        let placement = sboxes.chain(pages).collect::<Vec<_>>().join(", ");
        Handler {
            name: name.into(),
            constants,
            data_bytes,
            placement,
            loops,
        }
    }
}

impl Element {
    pub(crate) fn new(program: &Program, state: MemoryMap, handlers: Vec<Handler>) -> Self {
        Element {
            program: program.clone(),
            state,
            handlers,
        }
    }

    pub fn handler(&self, name: &str) -> Option<&Handler> {
        self.handlers.iter().find(|handler| handler.name == name)
    }

    /// The kernel's state before any setup, where the element keeps it.
    pub fn initial_state(&self) -> Vec<Buffer> {
        let fresh = Interpreter::new(&self.program);
        self.state
            .image(&self.program, &|region| fresh.state(region))
    }

    /// The same as one image of the data memory and the S-boxes.
    pub(crate) fn initial_data(&self, data_bytes: usize) -> Vec<u8> {
        let mut data = vec![0; data_bytes];
        for Buffer { address, bytes } in self.initial_state() {
            let end = address as usize + bytes.len();
            data.resize(data.len().max(end), 0);
            data[address as usize..end].copy_from_slice(&bytes);
        }
        data
    }

    /// Whether a handler can change the state that a setup put at this address.
    pub fn changes(&self, address: u64) -> bool {
        self.state
            .written
            .iter()
            .any(|region| self.state.arrays.get(region) == Some(&(address as usize)))
    }

    /// A setup has no code: it runs here, from a fresh state, and its buffers are what it leaves.
    pub(crate) fn call(
        &self,
        entry: &EntryPoint,
        inputs: &[&[u8]],
        lengths: &[usize],
    ) -> Result<Call, Diagnostic> {
        let mut call = Call {
            start: entry.address,
            stop: IDLE,
            registers: Vec::new(),
            buffers: Vec::new(),
            outputs: Vec::new(),
        };
        let mut outputs: Vec<Vec<u8>> = Vec::new();
        if let Some(handler) = self.handler(&entry.name) {
            let input = inputs.first().copied().unwrap_or_default();
            call.buffers.clone_from(&handler.constants);
            call.buffers.push(Buffer {
                address: REQUEST,
                bytes: input.to_vec(),
            });
            call.registers.push((LENGTH_REGISTER, input.len() as u128));
            let written = entry
                .parameters
                .iter()
                .zip(lengths)
                .filter(|(parameter, _)| parameter.output);
            outputs.extend(written.map(|(_, &length)| vec![0; length]));
        } else {
            let mut host = Interpreter::new(&self.program);
            outputs = host.call(&entry.name, inputs)?;
            call.buffers = self
                .state
                .image(&self.program, &|region| host.state(region));
        }
        let mut address = RESULT;
        for bytes in outputs {
            let length = bytes.len();
            call.outputs.push(Output { address, length });
            call.buffers.push(Buffer { address, bytes });
            address += length as u64;
        }
        Ok(call)
    }

    /// Comments for the assembly text.
    pub(crate) fn summary(&self, entries: &[EntryPoint]) -> String {
        let mut text = String::new();
        for entry in entries {
            let Some(Handler {
                name,
                data_bytes,
                placement,
                loops,
                ..
            }) = self.handler(&entry.name)
            else {
                let _ = writeln!(text, "# {} runs on the host.", entry.name);
                continue;
            };
            let _ = writeln!(
                text,
                "# {name}: {} bytes of code and {data_bytes} of data.",
                entry.end - entry.address
            );
            if !placement.is_empty() {
                let _ = writeln!(text, "#   Tables: {placement}.");
            }
            for Loop {
                addresses,
                cycles,
                instructions,
                proven,
            } in loops
            {
                let verdict = match proven {
                    Some(true) => ", proven shortest for these instructions and tables",
                    Some(false) => ", not proven shortest in the time allowed",
                    None => "",
                };
                let label = addresses.start - cyclesmith_target::cryptomaniac::CODE;
                let _ = writeln!(
                    text,
                    "#   Loop .L{label:x}: {instructions} instructions in {cycles} cycles{verdict}."
                );
            }
        }
        text
    }
}
