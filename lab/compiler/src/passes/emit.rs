//! Bundles, addresses, branch relaxation and encoding.

use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::OperandKind;
use cyclesmith_target::Target;
use cyclesmith_target::machine::Model;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::capabilities::jumps::displacement;
use crate::capabilities::timing::schedule_registers;
use crate::capabilities::toolkit::Toolkit;
use crate::ir::class::Class;
use crate::ir::code::{Chunk, Instruction, Operand, Placed};
use crate::ir::function::Transfer;
use crate::ir::graph::Mark;
use crate::ir::layout::Layout;
use crate::ir::registers::RegisterClass;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Label {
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

/// Bundles that always follow one another, and the label that the last instruction goes to.
#[derive(Default)]
struct Run {
    label: Option<Label>,
    bundles: Vec<Vec<Instruction>>,
    goal: Option<Label>,
}

impl Run {
    fn at(label: Label) -> Self {
        Self {
            label: Some(label),
            ..Self::default()
        }
    }
}

pub(crate) struct Emitted {
    pub code: Vec<u8>,
    pub placed: Vec<Placed>,
    /// The addresses of each unit.
    pub ranges: Vec<Range<u64>>,
}

/// Lays out units one after another from `start`. Each has its routine's number, if it is one.
pub(crate) fn emit(
    units: Vec<(Option<usize>, Vec<Chunk>)>,
    toolkit: &Toolkit<'_>,
    start: u64,
    layout: &mut Layout<'_>,
) -> Result<Emitted, Diagnostic> {
    let (target, count) = (toolkit.target, units.len());
    let mut runs = runs(units, toolkit);
    let labels = loop {
        let (labels, far) = measure(&runs, target, start);
        if far.is_empty() {
            break labels;
        }
        runs = relax(runs, &far, toolkit)?;
    };
    for (label, &address) in &labels {
        if let Label::Return(word) = *label {
            layout.fill(word, address.into());
        }
    }
    let (mut code, mut placed) = (Vec::new(), Vec::new());
    let mut address = start;
    for run in &runs {
        for bundle in &run.bundles {
            let distance = run
                .goal
                .map_or(0, |goal| labels[&goal].wrapping_sub(address) as i64);
            for instruction in bundle {
                let fields = fields(target, instruction, distance);
                target.encode(instruction.index, &fields, &mut code)?;
                let Mark {
                    origin,
                    class,
                    secret,
                } = instruction.mark;
                placed.push(Placed {
                    address,
                    instruction: instruction.index,
                    fields,
                    origin,
                    class,
                    secret,
                    secret_address: instruction.secret_address,
                    secret_branch: secret && instruction.operands.contains(&Operand::Label),
                });
                address += target.length(instruction.index) as u64;
            }
        }
    }
    let ends = || (0..count).map(|place| labels[&Label::End(place)]);
    let starts = std::iter::once(start).chain(ends());
    let ranges = starts.zip(ends()).map(|(start, end)| start..end).collect();
    Ok(Emitted {
        code,
        placed,
        ranges,
    })
}

fn runs(units: Vec<(Option<usize>, Vec<Chunk>)>, toolkit: &Toolkit<'_>) -> Vec<Run> {
    let mut runs = Vec::new();
    for (place, (routine, mut chunks)) in units.into_iter().enumerate() {
        drop_needless_jumps(&mut chunks, toolkit);
        runs.extend(routine.map(Label::Routine).map(Run::at));
        for chunk in chunks {
            let goal = chunk
                .last
                .as_ref()
                .and_then(|(last, goal)| match last.transfer {
                    Some(Transfer::Call(callee)) => Some(Label::Routine(callee)),
                    _ => goal.map(|goal| Label::Block(place, goal)),
                });
            runs.push(Run {
                label: chunk.label.map(|label| Label::Block(place, label)),
                bundles: bundle(chunk.code, chunk.last.map(|(last, _)| last), toolkit),
                goal,
            });
            runs.extend(chunk.return_word.map(Label::Return).map(Run::at));
        }
        runs.push(Run::at(Label::End(place)));
    }
    runs
}

/// Removes each jump over nothing.
fn drop_needless_jumps(chunks: &mut [Chunk], toolkit: &Toolkit<'_>) {
    // The labels that have the same address as the end of the chunk at hand.
    let mut next = FxHashSet::default();
    for chunk in chunks.iter_mut().rev() {
        chunk.last.take_if(|(last, goal)| {
            last.index == toolkit.jump(last.mark).index
                && goal.is_some_and(|goal| next.contains(&goal))
        });
        if !chunk.code.is_empty() || chunk.last.is_some() {
            next.clear();
        }
        next.extend(chunk.label);
    }
}

fn bundle(
    mut code: Vec<Instruction>,
    last: Option<Instruction>,
    toolkit: &Toolkit<'_>,
) -> Vec<Vec<Instruction>> {
    let (target, ends) = (toolkit.target, last.is_some());
    code.extend(last);
    let (width, model) = (target.bundle_width(), target.machine().model);
    if model == Model::OutOfOrder {
        return code
            .into_iter()
            .map(|instruction| vec![instruction])
            .collect();
    }
    let order = schedule_registers(target, &code.iter().collect::<Vec<_>>(), ends);
    if model != Model::Vliw {
        return order
            .into_iter()
            .map(|(_, place)| vec![code[place].clone()])
            .collect();
    }
    // Nothing waits for a result on a VLIW, so empty bundles pass the time.
    let done = order.iter().map(|&(cycle, place)| {
        cycle
            + if ends {
                1
            } else {
                target.latency(code[place].index)
            }
    });
    let mut bundles = vec![Vec::new(); done.max().unwrap_or(0) as usize];
    for (cycle, place) in order {
        bundles[cycle as usize].push(code[place].clone());
    }
    let mut mark = None;
    for bundle in &mut bundles {
        mark = bundle.first().map(|first| first.mark).or(mark);
        if let Some(mark) = mark {
            bundle.resize(
                width,
                toolkit.no_operation(Mark {
                    class: Class::Move,
                    secret: false,
                    ..mark
                }),
            );
        }
    }
    bundles
}

fn size(bundle: &[Instruction], target: &Target) -> u64 {
    bundle
        .iter()
        .map(|instruction| target.length(instruction.index) as u64)
        .sum()
}

/// Each label's address, and the runs whose branches do not reach theirs.
fn measure(runs: &[Run], target: &Target, start: u64) -> (FxHashMap<Label, u64>, FxHashSet<usize>) {
    let (mut labels, mut ends, mut address) = (FxHashMap::default(), Vec::new(), start);
    for run in runs {
        labels.extend(run.label.map(|label| (label, address)));
        address += run
            .bundles
            .iter()
            .map(|bundle| size(bundle, target))
            .sum::<u64>();
        ends.push(address);
    }
    let far = runs
        .iter()
        .zip(ends)
        .enumerate()
        .filter_map(|(index, (run, end))| {
            let (goal, bundle) = (labels[&run.goal?], run.bundles.last()?);
            let (branch, from) = (
                bundle
                    .iter()
                    .find(|each| each.operands.contains(&Operand::Label))?,
                end - size(bundle, target),
            );
            let fields = fields(target, branch, goal.wrapping_sub(from) as i64);
            let reaches = target.bits(branch.index, &fields).is_some()
                && target.jump_target(branch.index, &fields, from) == Some(goal);
            (!reaches).then_some(index)
        });
    let far = far.collect();
    (labels, far)
}

/// Sends each far branch to a jump just after it, which the other path jumps over.
fn relax(
    runs: Vec<Run>,
    far: &FxHashSet<usize>,
    toolkit: &Toolkit<'_>,
) -> Result<Vec<Run>, Diagnostic> {
    // Each round adds runs, so these numbers are new.
    let mut fresh = runs.len();
    let mut relaxed = Vec::new();
    for (index, mut run) in runs.into_iter().enumerate() {
        let branch = run.bundles.last().and_then(|bundle| {
            bundle
                .iter()
                .find(|each| each.operands.contains(&Operand::Label))
        });
        let Some(branch) = branch.filter(|_| far.contains(&index)) else {
            relaxed.push(run);
            continue;
        };
        let jump = toolkit.jump(Mark {
            secret: false,
            ..branch.mark
        });
        // A branch that cannot reach the jump beside it will never do better.
        let hopeless = matches!(run.goal, Some(Label::Relaxed(_)));
        if branch.index == jump.index || branch.transfer.is_some() || hopeless {
            let described = &toolkit.target.isa().instructions[branch.index];
            return Err(Diagnostic::new(format!(
                "the code is too long for `{}` to jump across",
                described.mnemonic
            ))
            .at(described.location.clone())
            .help("unroll less"));
        }
        fresh += 2;
        let (hop, onward) = (Label::Relaxed(fresh - 1), Label::Relaxed(fresh));
        let goal = run.goal.replace(hop);
        let jumping = |label, goal| Run {
            label,
            bundles: bundle(Vec::new(), Some(jump.clone()), toolkit),
            goal,
        };
        relaxed.extend([
            run,
            jumping(None, Some(onward)),
            jumping(Some(hop), goal),
            Run::at(onward),
        ]);
    }
    Ok(relaxed)
}

fn fields(target: &Target, instruction: &Instruction, distance: i64) -> Vec<u64> {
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
