//! Scheduled blocks to machine code. The instructions are found by their mnemonics.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Program, RegionKind};
use cyclesmith_target::Target;
use cyclesmith_target::cryptomaniac::SBOX_BYTES;

use super::memories::Memories;
use super::problem::{Instruction, Schedule};
use super::routine::{Access, Condition, Kind, Routine};
use crate::ir::class::Class;
use crate::ir::code::Placed;

pub(super) struct Encoder<'a> {
    pub program: &'a Program,
    pub target: &'a Target,
    pub routine: &'a Routine,
    pub memories: &'a Memories,
}

fn out_of_reach() -> Diagnostic {
    Diagnostic::new("an address is beyond the 16 bits that an instruction can add")
}

fn displacement(value: i64) -> Result<u64, Diagnostic> {
    Ok(u64::from(
        i16::try_from(value).map_err(|_| out_of_reach())? as u16
    ))
}

impl Encoder<'_> {
    fn access(&self, access: Access, stores: bool) -> Result<(String, u64), Diagnostic> {
        let region = usize::from(access.region);
        let is_queue = matches!(self.program.regions[region].kind, RegionKind::Parameter);
        let verb = [["ld", "st"], ["recv", "send"]][usize::from(is_queue)][usize::from(stores)];
        let size = ["b", "h", "w"][access.bytes.ilog2() as usize];
        let order = if access.big_endian { ".be" } else { "" };
        let start = self.memories.map.arrays.get(&region).copied().unwrap_or(0);
        Ok((
            format!("{verb}{size}{order}"),
            displacement(start as i64 + i64::from(access.offset))?,
        ))
    }

    /// An operation's mnemonic, and the fields that follow its first operand.
    fn operation(
        &self,
        kind: Kind,
        second: u64,
        slot: usize,
        distance: i64,
    ) -> Result<(String, Vec<u64>), Diagnostic> {
        let (name, fields) = match kind {
            Kind::Xor => ("xor", vec![second]),
            Kind::And => ("and", vec![second]),
            Kind::Add => ("add", vec![second]),
            Kind::Sub => ("sub", vec![second]),
            Kind::Rol => ("rol", vec![second]),
            Kind::Ror => ("ror", vec![second]),
            Kind::Mul => ("mul", vec![second]),
            Kind::MulMod => ("mulmod", vec![second]),
            Kind::Inc => ("inc", vec![]),
            Kind::SignExtend => ("sext", vec![]),
            Kind::Done => ("done", vec![]),
            Kind::RolBy(amount) => ("roli", vec![amount.into()]),
            Kind::AddConstant(constant) => ("addi", vec![displacement(constant.into())?]),
            Kind::Pooled(constant) => (
                "ldw",
                vec![displacement(self.memories.map.pool[&constant] as i64)?],
            ),
            Kind::Lookup {
                byte, paged: false, ..
            } => ("sbox", vec![slot as u64, byte.into()]),
            Kind::Lookup {
                table,
                byte,
                paged: true,
            } => {
                let page =
                    self.memories.map.pages[&self.routine.tables[usize::from(table)]] / SBOX_BYTES;
                ("ldt", vec![page as u64, byte.into()])
            }
            Kind::Load(access) | Kind::Store(access) => {
                let (name, offset) = self.access(access, !kind.has_result())?;
                return Ok((name, vec![offset]));
            }
            Kind::Branch(condition) => {
                let name = match condition {
                    Condition::Equal => "beq",
                    Condition::Unequal => "bne",
                    Condition::Below => "bltu",
                    Condition::NotBelow => "bgeu",
                };
                (name, vec![second, displacement(distance)?])
            }
        };
        Ok((name.into(), fields))
    }

    fn index(&self, mnemonic: &str) -> Result<usize, Diagnostic> {
        let found = self
            .target
            .isa()
            .instructions
            .iter()
            .position(|found| found.mnemonic == mnemonic);
        found.ok_or_else(|| {
            Diagnostic::new(format!(
                "`{}` has no instruction `{mnemonic}`",
                self.target.isa_name()
            ))
        })
    }

    fn placed(
        &self,
        instruction: &Instruction,
        address: u64,
        distance: i64,
    ) -> Result<Placed, Diagnostic> {
        let Instruction {
            first,
            second,
            slot,
            mark,
            ..
        } = *instruction;
        let [a, b, c] = instruction.operands.map(u64::from);
        let mut fields = match first {
            Kind::Done => vec![],
            Kind::Branch(_) => vec![a],
            Kind::Store(_) => vec![b, a],
            _ => vec![instruction.result.into(), a],
        };
        let (mut mnemonic, rest) = self.operation(first, b, slot, distance)?;
        fields.extend(rest);
        if let Some(second) = second {
            let (name, rest) = self.operation(second, c, slot, distance)?;
            mnemonic = format!("{mnemonic}-{name}");
            fields.extend(rest);
        }
        let addresses = |kind| matches!(kind, Kind::Lookup { .. } | Kind::Load(_) | Kind::Store(_));
        Ok(Placed {
            address,
            instruction: self.index(&mnemonic)?,
            fields,
            origin: mark.origin,
            class: mark.class,
            secret: mark.secret,
            secret_address: instruction.secret_operand
                && (addresses(first) || second.is_some_and(addresses)),
            secret_branch: mark.secret && first.ends_block(),
        })
    }

    /// Every slot of every bundle from `start`, and each block's address.
    pub(super) fn encode(
        &self,
        schedules: &[Schedule],
        start: u64,
    ) -> Result<(Vec<Placed>, Vec<u64>), Diagnostic> {
        let width = self.target.bundle_width();
        let mut starts = vec![start];
        for (block, schedule) in schedules.iter().enumerate() {
            starts.push(starts[block] + (4 * width * schedule.bundles.len()) as u64);
        }
        let mut code = Vec::new();
        for (block, schedule) in self.routine.blocks.iter().zip(schedules) {
            for bundle in &schedule.bundles {
                let here = start + 4 * code.len() as u64;
                let distance = block
                    .to
                    .map_or(0, |to| (starts[to] as i64 - here as i64) / 4);
                for (slot, address) in (0..width).zip((here..).step_by(4)) {
                    code.push(
                        match bundle.iter().find(|instruction| instruction.slot == slot) {
                            Some(instruction) => self.placed(instruction, address, distance)?,
                            None => Placed {
                                address,
                                instruction: self.index("nop")?,
                                fields: Vec::new(),
                                origin: bundle[0].mark.origin,
                                class: Class::Move,
                                secret: false,
                                secret_address: false,
                                secret_branch: false,
                            },
                        },
                    );
                }
            }
        }
        Ok((code, starts))
    }
}
