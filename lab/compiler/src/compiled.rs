//! A compiled kernel: its code and data, how to call it, and where each instruction comes from.

use std::collections::BTreeSet;
use std::fmt::Write;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{self, Length, Origin, OriginId, Parameter};
use cyclesmith_target::{Convention, Target};

use crate::{Class, Element};

/// The code does not depend on its address, nor the data on its own.
pub(crate) const CODE_ADDRESS: u64 = 0x1_0000;
/// Code, data and buffers each start a page, with at least this much between them.
pub(crate) const GAP: u64 = 0x2000;

#[derive(Clone, Debug)]
pub struct Compiled {
    pub code_address: u64,
    pub code: Vec<u8>,
    pub data_address: u64,
    /// Tables, state and working space, as they start. It is kept from call to call.
    pub data: Vec<u8>,
    pub entries: Vec<EntryPoint>,
    /// Every instruction, by address.
    pub instructions: Vec<Placed>,
    pub(crate) origins: Vec<Origin>,
    pub(crate) data_pointer: u64,
    pub(crate) convention: Convention,
    pub(crate) element: Option<std::sync::Arc<Element>>,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    pub address: u64,
    /// The address after its last instruction.
    pub end: u64,
    pub parameters: Vec<Parameter>,
}

/// An instruction in the code, with what it keeps of its source.
#[derive(Clone, Debug)]
pub struct Placed {
    pub address: u64,
    /// Its place in the instruction set.
    pub instruction: usize,
    pub fields: Vec<u64>,
    /// See [`Compiled::origin`].
    pub origin: OriginId,
    pub class: Class,
    /// Whether what it computes, moves or tests may depend on a secret.
    pub secret: bool,
    /// Whether it reaches memory at an address that may depend on a secret.
    pub secret_address: bool,
    /// Whether it is a branch that a secret may decide.
    pub secret_branch: bool,
}

/// One call of an entry point. With the code and data in memory: add the buffers, set the
/// registers, run from `start` until the program counter is `stop`, and read the outputs.
#[derive(Clone, Debug)]
pub struct Call {
    pub start: u64,
    /// An address with no code.
    pub stop: u64,
    pub registers: Vec<(u32, u128)>,
    /// One for each parameter, and on a CryptoManiac its tables and keys. An output's is zeros.
    pub buffers: Vec<Buffer>,
    pub outputs: Vec<Output>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub address: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub address: u64,
    pub length: usize,
}

impl Compiled {
    /// What a CryptoManiac needs besides its code, if that is the target.
    pub fn element(&self) -> Option<&Element> {
        self.element.as_deref()
    }

    pub fn entry(&self, name: &str) -> Option<&EntryPoint> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// The source location and function of an instruction, or of a call that was inlined.
    pub fn origin(&self, id: OriginId) -> &Origin {
        &self.origins[id.0 as usize]
    }

    pub fn instruction_at(&self, address: u64) -> Option<&Placed> {
        self.instructions
            .binary_search_by_key(&address, |placed| placed.address)
            .ok()
            .map(|place| &self.instructions[place])
    }

    /// Lays out a call, given an argument for each parameter that is not an output.
    ///
    /// # Errors
    /// If there is no such entry point, or the arguments do not fit it.
    pub fn call(&self, entry: &str, inputs: &[&[u8]]) -> Result<Call, Diagnostic> {
        let entry = self.entry(entry).ok_or_else(|| {
            Diagnostic::new(format!("the kernel has no entry point `{entry}`"))
                .suggest(entry, self.entries.iter().map(|entry| entry.name.as_str()))
        })?;
        let lengths =
            kernel::lengths(&entry.name, &entry.parameters, inputs).map_err(Diagnostic::new)?;
        if let Some(element) = &self.element {
            return element.call(entry, inputs, &lengths);
        }
        let stop = self.code_address - 0x100;
        let mut call = Call {
            start: entry.address,
            stop,
            registers: Vec::new(),
            buffers: Vec::new(),
            outputs: Vec::new(),
        };
        let (mut inputs, mut arguments) = (inputs.iter(), Vec::new());
        let mut free = self.data_address + self.data.len() as u64;
        for (parameter, length) in entry.parameters.iter().zip(lengths) {
            let address = (free + GAP).next_multiple_of(GAP);
            free = address + length as u64;
            let input = if parameter.output {
                None
            } else {
                inputs.next()
            };
            call.buffers.push(Buffer {
                address,
                bytes: input.map_or_else(|| vec![0; length], |input| input.to_vec()),
            });
            call.outputs
                .extend(parameter.output.then_some(Output { address, length }));
            arguments.push(address.into());
            arguments
                .extend(matches!(parameter.length, Length::Range { .. }).then_some(length as u128));
        }
        let Convention { data, link, .. } = self.convention;
        call.registers = self
            .convention
            .arguments
            .iter()
            .copied()
            .zip(arguments)
            .collect();
        call.registers
            .extend([(data, self.data_pointer.into()), (link, stop.into())]);
        Ok(call)
    }

    /// The code as text, a bundle to a line, with the class and source line of its first instruction.
    pub fn assembly(&self, target: &Target) -> String {
        let bundles = || self.instructions.chunks(target.bundle_width());
        let goal = |placed: &Placed, bundle: &[Placed]| {
            target.jump_target(placed.instruction, &placed.fields, bundle[0].address)
        };
        let goals: BTreeSet<u64> = bundles()
            .flat_map(|bundle| bundle.iter().filter_map(move |placed| goal(placed, bundle)))
            .collect();
        let label = |address: u64| format!(".L{:x}", address - self.code_address);
        let names = &target.isa().register_files[0].names;
        let mut text = format!(
            "# For {} on {}: {} bytes of code and {} of data. {} points {} bytes into the data.\n",
            target.isa_name(),
            target.machine().name,
            self.code.len(),
            self.data.len(),
            names[self.convention.data as usize],
            self.data_pointer - self.data_address,
        );
        if let Some(element) = &self.element {
            text = format!(
                "# For {}.\n{}",
                target.machine().name,
                element.summary(&self.entries)
            );
        }
        let mut places = rustc_hash::FxHashMap::default();
        for bundle in bundles() {
            let first = &bundle[0];
            for entry in self
                .entries
                .iter()
                .filter(|entry| entry.address == first.address)
            {
                let _ = writeln!(text, "\n{}:", entry.name);
            }
            if goals.contains(&first.address) {
                let _ = writeln!(text, "{}:", label(first.address));
            }
            let parts = bundle.iter().map(|placed| {
                let part = target.format_with_label(
                    placed.instruction,
                    &placed.fields,
                    goal(placed, bundle).map(label).as_deref(),
                );
                format!("{part:<32}")
            });
            let place = places.entry(first.origin).or_insert_with(|| {
                let location = &self.origin(first.origin).location;
                format!(
                    "{}:{}",
                    location.source().name().escape_debug(),
                    location.line()
                )
            });
            let _ = writeln!(
                text,
                "    {} # {:<12} {place}",
                parts.collect::<Vec<_>>().join(" | "),
                first.class.name()
            );
        }
        text
    }
}
