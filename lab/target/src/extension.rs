//! Extensions under study, and the instruction set that they are laid over.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::sync::Arc;

use cyclesmith_catalog::Kind;
use cyclesmith_lang::isa::{Instruction, InstructionSet};
use cyclesmith_lang::{Diagnostic, Source};

use crate::parts::Parts;
use crate::{Cost, Descriptor, Machine, Target, costs, encoding, files, opcodes};

const USUAL_BASE: &str = "rv64";

pub struct Extension {
    /// The set beneath, and the whole, each with its name for `--isa`.
    sets: [(String, Arc<InstructionSet>); 2],
    descriptor: Descriptor,
    /// Those of the set beneath, and of the whole.
    beneath: Parts,
    parts: Parts,
}

fn load(parts: &Parts) -> Result<(String, Arc<InstructionSet>), Diagnostic> {
    let mut isa = parts.load(&files::Recorder::new(Kind::Isa))?;
    let descriptor = Descriptor::of(&isa)?;
    opcodes::assign(&mut isa, &descriptor)?;
    encoding::check(&isa).map(|_| (parts.name.clone(), Arc::new(isa)))
}

impl Extension {
    /// Loads `[BASE+]EXTENSION+...`. With no base of its own, it lies over what `--isa over` means
    /// on the machine, or else over `rv64`.
    pub fn load(
        parts: impl AsRef<OsStr>,
        over: Option<&OsStr>,
        machine: Option<&Machine>,
    ) -> Result<Self, Diagnostic> {
        Self::of_parts(Parts::given(parts.as_ref())?, over, machine)
    }

    /// One that is no file yet, over what `--isa over` means on the machine.
    pub fn of_source(
        source: Arc<Source>,
        over: Option<&OsStr>,
        machine: &Machine,
    ) -> Result<Self, Diagnostic> {
        Self::of_parts(Parts::of_source(source), over, Some(machine))
    }

    /// Another such in its place, over the same set.
    pub fn replaced_by(&self, source: Arc<Source>) -> Result<Self, Diagnostic> {
        let parts = self.beneath.with(&Parts::of_source(source));
        Ok(Extension {
            sets: [self.sets[0].clone(), load(&parts)?],
            descriptor: self.descriptor.clone(),
            beneath: self.beneath.clone(),
            parts,
        })
    }

    /// What each instruction of `source` would cost beside this one's. They may be more than have encodings.
    pub fn appraise(
        &self,
        source: Arc<Source>,
        machine: &Machine,
    ) -> Result<Vec<Cost>, Diagnostic> {
        let parts = self.parts.with(&Parts::of_source(source));
        let isa = parts.load(&files::Recorder::new(Kind::Isa))?;
        let (_, mut costs) = costs::resolve(&isa, machine)?;
        Ok(costs.split_off(self.isa().instructions.len()))
    }

    /// The extensions that a machine's own `isa` names.
    pub fn of_machine(machine: &Machine) -> Result<Self, Diagnostic> {
        let none = || {
            Diagnostic::new(format!(
                "machine `{}` names no instruction set",
                machine.name
            ))
        };
        Self::of_parts(
            Parts::chosen(None, Some(machine))?.ok_or_else(none)?,
            None,
            Some(machine),
        )
    }

    fn of_parts(
        laid: Parts,
        over: Option<&OsStr>,
        machine: Option<&Machine>,
    ) -> Result<Self, Diagnostic> {
        let parts = laid.name.clone();
        let (beneath, whole) = if over.is_none() && laid.has_base()? {
            (laid.base(), laid.clone())
        } else {
            let chosen = Parts::chosen(over, machine)?;
            let beneath = chosen.map_or_else(|| Parts::given(USUAL_BASE.as_ref()), Ok)?;
            let whole = beneath.with(&laid);
            (beneath, whole)
        };
        let plain = load(&beneath)?;
        // A file that was written for another word size fails with no word of that.
        let with_size = |error: Diagnostic| {
            let other = if plain.1.word_bits == 64 {
                "rv32"
            } else {
                "rv64"
            };
            match Parts::given(other.as_ref()).and_then(|base| load(&base.with(&laid))) {
                Ok((_, isa)) if isa.word_bits != plain.1.word_bits => error.help(format!(
                    "it suits `{other}`, but a `word` of `{}` has {} bits; `--machine` or `--isa` chooses the base",
                    beneath.name, plain.1.word_bits
                )),
                _ => error,
            }
        };
        let extended = load(&whole).map_err(with_size)?;
        let has_vectors = |set: &(String, Arc<InstructionSet>)| set.1.vector_file().is_some();
        let names_v = laid
            .name
            .split('+')
            .any(|part| ["v", "rva23"].contains(&part));
        // An extension builds on the vector instructions that it includes: they are not its own.
        let (sets, lower, whole) = if has_vectors(&extended) && !has_vectors(&plain) && !names_v {
            let beneath = beneath.with(&Parts::given("v".as_ref())?);
            let whole = beneath.with(&laid.without_base()?);
            ([load(&beneath)?, load(&whole)?], beneath, whole)
        } else {
            ([plain, extended], beneath.clone(), whole)
        };
        let extension = Self {
            descriptor: Descriptor::of(&sets[0].1)?,
            sets,
            beneath: lower,
            parts: whole,
        };
        if extension.instructions().is_empty() {
            return Err(Diagnostic::new(format!("`{parts}` adds no instruction to `{}`", beneath.name))
                .help("name an extension that it lacks, or write one: `insn xor3(rd: out, a, b, c) { rd = a ^ b ^ c }`"));
        }
        Ok(extension)
    }

    /// The whole instruction set, which has every encoding.
    pub fn isa(&self) -> &InstructionSet {
        &self.sets[1].1
    }

    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// The whole instruction set, as `--isa` names it.
    pub fn isa_name(&self) -> &str {
        &self.sets[1].0
    }

    /// The place of its first instruction in the whole set.
    pub fn first(&self) -> usize {
        self.sets[0].1.instructions.len()
    }

    /// Those that it adds.
    pub fn instructions(&self) -> &[Instruction] {
        self.isa()
            .instructions
            .get(self.first()..)
            .unwrap_or_default()
    }

    /// An instruction's mnemonic, and its operands if another has the same one.
    pub fn label(&self, instruction: &Instruction) -> String {
        let Instruction {
            mnemonic, operands, ..
        } = instruction;
        let namesakes = self
            .instructions()
            .iter()
            .filter(|other| other.mnemonic == *mnemonic);
        let names: Vec<&str> = operands
            .iter()
            .map(|operand| operand.name.as_str())
            .collect();
        match namesakes.count() {
            1 => mnemonic.clone(),
            _ => format!("{mnemonic}({})", names.join(", ")),
        }
    }

    pub fn identifiers(&self) -> Vec<String> {
        identifiers(self.instructions())
    }

    /// A machine without it, and with it.
    pub fn targets(&self, machine: &Machine) -> Result<[Target; 2], Diagnostic> {
        let [(base_name, beneath), (name, whole)] = self.sets.clone();
        let with = Target {
            isa_name: name,
            ..Target::new(whole, machine.clone())?
        };
        // Not resolved afresh, since the machine may name units that only the extension has.
        let without = Target {
            isa: beneath,
            isa_name: base_name,
            encodings: Arc::new(with.encodings[..self.first()].iter().cloned().collect()),
            costs: with.costs[..self.first()].into(),
            ..with.clone()
        };
        Ok([without, with])
    }
}

/// A name for each instruction that C and Verilog accept, and that no other has.
pub fn identifiers<'a>(instructions: impl IntoIterator<Item = &'a Instruction>) -> Vec<String> {
    let (mut names, mut used) = (Vec::new(), HashSet::new());
    let mut last_numbers: HashMap<String, u32> = HashMap::new();
    for Instruction { mnemonic, .. } in instructions {
        let stem = format!(
            "insn_{}",
            mnemonic.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        );
        let number = last_numbers.entry(stem.clone()).or_insert(1);
        let mut name = stem.clone();
        while !used.insert(name.clone()) {
            *number += 1;
            name = format!("{stem}_{number}");
        }
        names.push(name);
    }
    names
}
