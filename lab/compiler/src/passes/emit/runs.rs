//! Code between labels, and how long each instruction and branch must be.
//!
//! Every instruction starts in its shortest form, and only ever grows.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::OperandKind;
use cyclesmith_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bundles::arrange;
use crate::capabilities::compress::Compressor;
use crate::capabilities::jumps::displacement;
use crate::capabilities::toolkit::Toolkit;
use crate::ir::code::{Instruction, Operand};
use crate::ir::graph::Mark;
use crate::ir::registers::RegisterClass;

/// A core that fetches this many bytes at a time needs two fetches for an instruction across them.
const FETCH_BYTES: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Label {
    /// A unit's place, and one of its chunks' labels.
    Block(usize, usize),
    Routine(usize),
    /// After the unit at this place.
    End(usize),
    /// After a call, whose return address goes in this word of the data.
    Return(i64),
    /// One that relaxation makes.
    Relaxed(usize),
}

pub(super) type Addresses = FxHashMap<Label, u64>;

/// An instruction, and the shorter one that stands for it while that will do.
struct Forms {
    long: Instruction,
    short: Option<Instruction>,
}

impl Forms {
    fn chosen(&self) -> &Instruction {
        self.short.as_ref().unwrap_or(&self.long)
    }

    fn length(&self, target: &Target) -> u64 {
        target.length(self.chosen().index) as u64
    }
}

/// Instructions that always follow one another, and the label that the last bundle goes to.
#[derive(Default)]
struct Run {
    label: Option<Label>,
    code: Vec<Forms>,
    goal: Option<Label>,
}

pub(super) struct Runs<'a> {
    toolkit: &'a Toolkit<'a>,
    compressor: Compressor<'a>,
    start: u64,
    list: Vec<Run>,
    /// How many labels relaxation has made.
    relaxed: usize,
}

impl<'a> Runs<'a> {
    pub(super) fn new(toolkit: &'a Toolkit<'a>, start: u64) -> Self {
        Self {
            toolkit,
            compressor: Compressor::new(toolkit.target),
            start,
            list: Vec::new(),
            relaxed: 0,
        }
    }

    pub(super) fn label(&mut self, label: Label) {
        self.list.push(Run {
            label: Some(label),
            ..Run::default()
        });
    }

    pub(super) fn push(
        &mut self,
        code: Vec<Instruction>,
        last: Option<Instruction>,
        goal: Option<Label>,
    ) {
        let code = arrange(code, last, self.toolkit)
            .into_iter()
            .map(|long| Forms {
                short: self.compressor.shorter(&long),
                long,
            });
        self.list.push(Run {
            label: None,
            code: code.collect(),
            goal,
        });
    }

    /// Lengthens the code until every branch reaches. With `aligns`, no instruction that is jumped
    /// to lies across two fetches.
    pub(super) fn settle(&mut self, aligns: bool) -> Result<Addresses, Diagnostic> {
        loop {
            let (labels, far) = self.measure();
            if !far.is_empty() {
                self.relax(&far)?;
            } else if !aligns || !self.align() {
                return Ok(labels);
            }
        }
    }

    /// Each instruction, and the distance from its bundle to its run's goal.
    pub(super) fn instructions(&self, labels: &Addresses) -> Vec<(&Instruction, i64)> {
        let target = self.toolkit.target;
        let (mut all, mut address) = (Vec::new(), self.start);
        for run in &self.list {
            for bundle in run.code.chunks(target.bundle_width()) {
                let distance = run
                    .goal
                    .map_or(0, |goal| labels[&goal].wrapping_sub(address) as i64);
                all.extend(bundle.iter().map(|each| (each.chosen(), distance)));
                address += size(bundle, target);
            }
        }
        all
    }

    /// Each label's address, and the runs whose branches do not reach theirs.
    fn measure(&self) -> (Addresses, FxHashSet<usize>) {
        let target = self.toolkit.target;
        let (mut labels, mut ends, mut address) = (Addresses::default(), Vec::new(), self.start);
        for run in &self.list {
            labels.extend(run.label.map(|label| (label, address)));
            address += size(&run.code, target);
            ends.push(address);
        }
        let far = self
            .list
            .iter()
            .zip(ends)
            .enumerate()
            .filter_map(|(index, (run, end))| {
                let (goal, bundle) = (
                    labels[&run.goal?],
                    run.code.rchunks(target.bundle_width()).next()?,
                );
                let branch = bundle.iter().find(|each| is_branch(each))?.chosen();
                let from = end - size(bundle, target);
                let fields = fields(target, branch, goal.wrapping_sub(from) as i64);
                let reaches = target.bits(branch.index, &fields).is_some()
                    && target.jump_target(branch.index, &fields, from) == Some(goal);
                (!reaches).then_some(index)
            });
        let far = far.collect();
        (labels, far)
    }

    /// Gives each far branch its long form, or else sends it to a jump just after it, which the
    /// other path jumps over.
    fn relax(&mut self, far: &FxHashSet<usize>) -> Result<(), Diagnostic> {
        for (index, mut run) in std::mem::take(&mut self.list).into_iter().enumerate() {
            let branch = run.code.iter_mut().rfind(|each| is_branch(each));
            let branch = branch.filter(|_| far.contains(&index));
            let Some(branch) =
                branch.and_then(|each| each.short.take().is_none().then_some(&each.long))
            else {
                self.list.push(run);
                continue;
            };
            let jump = self.toolkit.jump(Mark {
                secret: false,
                ..branch.mark
            });
            // A branch that cannot reach the jump beside it will never do better.
            let hopeless = matches!(run.goal, Some(Label::Relaxed(_)));
            if branch.index == jump.index || branch.transfer.is_some() || hopeless {
                let described = &self.toolkit.target.isa().instructions[branch.index];
                return Err(Diagnostic::new(format!(
                    "the code is too long for `{}` to jump across",
                    described.mnemonic
                ))
                .at(described.location.clone())
                .help("unroll less"));
            }
            self.relaxed += 2;
            let (hop, onward) = (
                Label::Relaxed(self.relaxed - 1),
                Label::Relaxed(self.relaxed),
            );
            let goal = run.goal.replace(hop);
            self.list.push(run);
            self.push(Vec::new(), Some(jump.clone()), Some(onward));
            self.label(hop);
            self.push(Vec::new(), Some(jump), goal);
            self.label(onward);
        }
        Ok(())
    }

    /// Moves each long instruction that is jumped to off a boundary between fetches, by giving the
    /// last short one before it its long form. That costs no cycle. Says whether any moved.
    fn align(&mut self) -> bool {
        let target = self.toolkit.target;
        let goals: FxHashSet<Label> = self.list.iter().filter_map(|run| run.goal).collect();
        let (mut address, mut is_goal, mut moved) = (self.start, false, false);
        let mut last_short: Option<&mut Forms> = None;
        for run in &mut self.list {
            is_goal |= run.label.is_some_and(|label| goals.contains(&label));
            let returns_here = matches!(run.goal, Some(Label::Routine(_)));
            for each in &mut run.code {
                let is_split = address % FETCH_BYTES + each.length(target) > FETCH_BYTES;
                if std::mem::take(&mut is_goal)
                    && let Some(earlier) = last_short.take().filter(|_| is_split)
                {
                    address -= earlier.length(target);
                    earlier.short = None;
                    address += earlier.length(target);
                    moved = true;
                }
                address += each.length(target);
                if each.short.is_some() {
                    last_short = Some(each);
                }
            }
            is_goal |= returns_here;
        }
        moved
    }
}

fn is_branch(forms: &Forms) -> bool {
    forms.long.operands.contains(&Operand::Label)
}

fn size(code: &[Forms], target: &Target) -> u64 {
    code.iter().map(|each| each.length(target)).sum()
}

pub(super) fn fields(target: &Target, instruction: &Instruction, distance: i64) -> Vec<u64> {
    let described = &target.isa().instructions[instruction.index].operands;
    let fields = instruction
        .operands
        .iter()
        .zip(described)
        .map(|(operand, described)| match (*operand, described.kind) {
            (Operand::Register(number), OperandKind::Register { first, .. }) => {
                let class = RegisterClass::of(described.kind);
                let file = class.map_or(0, |class| class.numbers(target.isa()).start);
                u64::from(number).wrapping_sub((file + first).into())
            }
            (Operand::Immediate(field), _) => field,
            (Operand::Label, _) => displacement(target, instruction.index)
                .map_or(0, |label| label.field(target, instruction.index, distance)),
            // Allocation leaves no other kind, and this value fails to encode.
            _ => u64::MAX,
        });
    fields.collect()
}
