//! A compiled kernel: its code and data, how to call it, and where each instruction comes from.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{self, Length, Origin, OriginId};
use cyclesmith_target::Convention;

use super::call::{Buffer, Call, EntryPoint, Output};
use super::element::Element;
use crate::capabilities::doubt::Restraint;
use crate::ir::code::Placed;

/// The code does not depend on its address, nor the data on its own.
pub(crate) const CODE_ADDRESS: u64 = 0x1_0000;
/// Code, data and buffers each start a page, with at least this much between them.
pub(crate) const GAP: u64 = 0x2000;

/// The code of an entry point or of one copy of a routine, under a name that no other has.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub addresses: std::ops::Range<u64>,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub code_address: u64,
    pub code: Vec<u8>,
    pub data_address: u64,
    /// Tables, state and working space, as they start. It is kept from call to call.
    pub data: Vec<u8>,
    pub entries: Vec<EntryPoint>,
    /// By address.
    pub symbols: Vec<Symbol>,
    /// The instructions in it that may be slower than what they replace. See [`crate::compile_with`].
    pub doubtful: Vec<usize>,
    pub restraint: Restraint,
    /// Every instruction, by address.
    pub instructions: Vec<Placed>,
    /// The address of each block, by its unit and its number there.
    pub(crate) blocks: rustc_hash::FxHashMap<(usize, usize), u64>,
    pub(crate) origins: Vec<Origin>,
    pub(crate) data_pointer: u64,
    /// What the data pointer must be a multiple of.
    pub(crate) data_alignment: usize,
    pub(crate) convention: Convention,
    pub(crate) element: Option<std::sync::Arc<Element>>,
}

impl Compiled {
    /// Whether another build of the same kernel has the same bytes in the same places.
    pub fn runs_as(&self, other: &Compiled) -> bool {
        let places = |it: &Compiled| {
            let entries = it.entries.iter();
            let entries = entries.map(|entry| (entry.address, Vec::from_iter(entry.code())));
            (
                it.code_address,
                it.data_address,
                it.data_pointer,
                Vec::from_iter(entries),
            )
        };
        self.element.is_none()
            && (&self.code, &self.data, places(self)) == (&other.code, &other.data, places(other))
    }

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
        // A message at the key's address would find its first lines and its page already cached.
        if !entry.name.starts_with("setup") {
            let setups = (self.entries.iter()).filter(|other| other.name.starts_with("setup"));
            let buffers = setups.map(|setup| setup.parameters.len() as u64).max();
            free += 2 * GAP * buffers.unwrap_or(0);
        }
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
}
