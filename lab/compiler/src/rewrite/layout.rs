//! Puts shorter blocks in a program. The code after one moves up, as far as the next jump that
//! always leaves, or the next address that must stay. So nothing runs the space that is saved.

use std::collections::BTreeMap;
use std::ops::Range;

use cyclesmith_lang::isa::{self, OperandKind};
use cyclesmith_lang::kernel::OriginId;
use cyclesmith_lang::ops::{BinaryOp, Compute, mask, signed};
use cyclesmith_target::Target;
use rustc_hash::FxHashSet;

use super::analysis::Analysis;
use super::block::{Encoded, Recompiler, Version, encode};
use super::step::Kind;
use crate::capabilities::jumps::displacement;
use crate::ir::class::Class;
use crate::ir::graph::Mark;

/// Bytes that take the place of a program's own, by address.
pub type Patches = BTreeMap<u64, Vec<u8>>;

/// Each block, by its first instruction.
pub(super) type Replacements<'a> = BTreeMap<usize, (Range<usize>, &'a Version)>;

struct Layout<'a> {
    program: &'a Analysis,
    target: &'a Target,
    replacements: &'a Replacements<'a>,
    /// The new address of each instruction that moves, and of each block that is replaced.
    moved: BTreeMap<usize, u64>,
    /// The spaces that are left.
    gaps: Vec<Range<u64>>,
}

pub(super) fn lay_out(
    program: &Analysis,
    replacements: &Replacements<'_>,
    recompiler: &mut Recompiler<'_>,
) -> Patches {
    let (target, mut pinned) = (recompiler.toolkit.target, program.code.pinned.clone());
    let jump = recompiler.toolkit.jump(Mark {
        origin: OriginId(0),
        class: Class::Branch,
        secret: false,
    });
    let forms = recompiler
        .compressor
        .shorter(&jump)
        .into_iter()
        .chain([jump]);
    let jumps = Vec::from_iter(forms.filter_map(|form| encode(target, &form, 0)));
    loop {
        let mut layout = Layout {
            program,
            target,
            replacements,
            moved: BTreeMap::new(),
            gaps: Vec::new(),
        };
        layout.close_up(&pinned);
        match layout.patches(&jumps) {
            Ok(patches) => return patches,
            Err(stuck) => pinned.extend(stuck),
        }
    }
}

impl Layout<'_> {
    fn close_up(&mut self, pinned: &FxHashSet<usize>) {
        let code = &self.program.code;
        for &start in self.replacements.keys() {
            if self.moved.contains_key(&start) {
                continue;
            }
            let (mut place, mut address) = (start, code.steps[start].address);
            loop {
                self.moved.insert(place, address);
                address += match self.replacements.get(&place) {
                    Some((block, version)) => {
                        place = block.end - 1;
                        version.bytes(self.target)
                    }
                    None => code.steps[place].end - code.steps[place].address,
                };
                // What never ran may be data, and a jump to it costs nothing.
                let may_move =
                    |next: &usize| !pinned.contains(next) && code.counts[*next].is_some();
                match code.next(place).filter(may_move) {
                    Some(next) if code.steps[place].goes_on() => place = next,
                    _ => break,
                }
            }
            self.gaps.push(address..code.steps[place].end);
        }
    }

    fn address(&self, place: usize) -> u64 {
        (self.moved.get(&place).copied()).unwrap_or(self.program.code.steps[place].address)
    }

    /// # Errors
    /// The instructions that must keep their addresses after all.
    fn patches(&self, jumps: &[Encoded]) -> Result<Patches, Vec<usize>> {
        let (code, target) = (&self.program.code, self.target);
        let bytes = |index: usize, fields: &[u64]| {
            let bits = target.bits(index, fields).expect("its fields were checked");
            bits.to_le_bytes()[..target.length(index)].to_vec()
        };
        let (mut patches, mut stuck) = (Patches::new(), Vec::new());
        let mut place = 0;
        while let Some(step) = code.steps.get(place) {
            let (address, mut last) = (self.address(place), place);
            let goal = step.goal().and_then(|goal| code.at(goal));
            let far_goal = code
                .next(place)
                .and_then(|next| code.at(code.steps[next].goal()?));
            let has_moved = |place: usize| self.address(place) != code.steps[place].address;
            if let Some((block, version)) = self.replacements.get(&place) {
                let all = version
                    .code
                    .iter()
                    .flat_map(|each| bytes(each.index, &each.fields));
                patches.insert(address, all.collect());
                last = block.end - 1;
            } else if step.kind == Kind::Relative && has_moved(place) {
                match self.pair(place) {
                    Some([upper, lower]) => {
                        last += 1;
                        let pair = [
                            bytes(step.index, &upper),
                            bytes(code.steps[last].index, &lower),
                        ];
                        patches.insert(address, pair.concat());
                        stuck.extend(far_goal.filter(|&goal| has_moved(goal)));
                    }
                    None => stuck.push(place),
                }
            } else if has_moved(place) || goal.is_some_and(has_moved) {
                let to = goal.map(|goal| self.address(goal)).or(step.goal());
                match to.map_or(Some(step.fields.clone()), |to| {
                    self.aimed(step.index, &step.fields, address, to)
                }) {
                    Some(fields) => _ = patches.insert(address, bytes(step.index, &fields)),
                    None => stuck.extend(goal.into_iter().chain([place])),
                }
            }
            place = last + 1;
        }
        for gap in self.gaps.iter().filter(|gap| !gap.is_empty()) {
            let size = (gap.end - gap.start) as usize;
            let fitting = jumps
                .iter()
                .filter(|jump| target.length(jump.index) <= size);
            let over = |jump: &Encoded| {
                Some(bytes(
                    jump.index,
                    &self.aimed(jump.index, &jump.fields, gap.start, gap.end)?,
                ))
            };
            let mut filling = fitting.filter_map(over).next().unwrap_or_default();
            filling.resize(size, 0);
            patches.insert(gap.start, filling);
        }
        patches.retain(|_, bytes| !bytes.is_empty());
        if stuck.is_empty() {
            Ok(patches)
        } else {
            Err(stuck)
        }
    }

    /// The fields of a jump or a branch from one address to another, if it reaches.
    fn aimed(&self, index: usize, fields: &[u64], from: u64, to: u64) -> Option<Vec<u64>> {
        let (target, mut fields) = (self.target, fields.to_vec());
        let label = displacement(target, index)?;
        fields[label.operand] = label.field(target, index, to.wrapping_sub(from) as i64);
        target.bits(index, &fields)?;
        (target.jump_target(index, &fields, from) == Some(to)).then_some(fields)
    }

    /// The fields with which `auipc` and the instruction after it make the same address from their
    /// new place, if nothing else sees the upper part.
    fn pair(&self, place: usize) -> Option<[Vec<u64>; 2]> {
        let (code, target) = (&self.program.code, self.target);
        let next = code
            .next(place)
            .filter(|next| !code.leaders.contains(next) && self.moved.contains_key(next))?;
        let (upper, lower) = (&code.steps[place], &code.steps[next]);
        let shift = upper.address - self.address(place);
        let described = &target.isa().instructions[lower.index];
        let mut readers = (0..lower.fields.len()).filter(|&operand| {
            let is_read = described
                .meaning
                .nodes
                .iter()
                .any(|node| node.op == isa::Op::Operand(operand));
            is_read
                && lower
                    .register(target, operand)
                    .is_some_and(|each| 1 << each == upper.writes)
        });
        let base = readers.next().filter(|_| readers.next().is_none())?;
        let adds = described.meaning.nodes.iter().any(|node| {
            matches!(node.op, isa::Op::Compute(Compute::Binary(BinaryOp::Add, a, _)) if described.meaning.node(a).op == isa::Op::Operand(base))
        });
        let is_seen = self.program.liveness.live(next) & upper.writes & !lower.writes != 0;
        let immediate = |index: usize, bits: u32| {
            let operands = &target.isa().instructions[index].operands;
            operands.iter().position(|operand| matches!(operand.kind, OperandKind::Immediate { width, .. } if width == bits))
        };
        let (high, low) = (immediate(upper.index, 20)?, immediate(lower.index, 12)?);
        let mut fields = [upper.fields.clone(), lower.fields.clone()];
        let sum = signed(fields[1][low].into(), 12) + i128::from(shift);
        fields[0][high] = (fields[0][high] + ((sum + 0x800) >> 12) as u64) & mask(20) as u64;
        fields[1][low] = sum as u64 & mask(12) as u64;
        (adds && !is_seen && lower.address - self.address(next) == shift).then_some(fields)
    }
}
