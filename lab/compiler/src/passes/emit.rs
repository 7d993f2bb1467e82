//! Bundles, addresses, branch relaxation and encoding.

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
use crate::ir::graph::Mark;
use crate::ir::registers::RegisterClass;

/// The labels that relaxation makes.
const RELAXED: std::ops::RangeFrom<usize> = 1 << 30..;

/// Bundles that always follow one another, and the label that the last instruction goes to.
struct Run {
    label: Option<usize>,
    bundles: Vec<Vec<Instruction>>,
    goal: Option<usize>,
}

/// Appends a routine's code, which starts at `start`, to `code` and `placed`.
pub(crate) fn emit(
    mut chunks: Vec<Chunk>,
    toolkit: &Toolkit<'_>,
    start: u64,
    code: &mut Vec<u8>,
    placed: &mut Vec<Placed>,
) -> Result<(), Diagnostic> {
    let target = toolkit.target;
    drop_needless_jumps(&mut chunks, toolkit);
    let mut runs: Vec<Run> = chunks
        .into_iter()
        .map(|chunk| bundle(chunk, toolkit))
        .collect();
    let labels = loop {
        let (labels, far) = measure(&runs, target, start);
        if far.is_empty() {
            break labels;
        }
        runs = relax(runs, &far, toolkit)?;
    };
    let mut address = start;
    for run in &runs {
        for bundle in &run.bundles {
            let distance = run
                .goal
                .map_or(0, |goal| labels[&goal].wrapping_sub(address) as i64);
            for instruction in bundle {
                let fields = fields(target, instruction, distance);
                target.encode(instruction.index, &fields, code)?;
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
    Ok(())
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

fn bundle(chunk: Chunk, toolkit: &Toolkit<'_>) -> Run {
    let target = toolkit.target;
    let Chunk {
        label,
        mut code,
        last,
    } = chunk;
    let (ends, goal) = (last.is_some(), last.as_ref().and_then(|&(_, goal)| goal));
    code.extend(last.map(|(last, _)| last));
    let (width, model) = (target.bundle_width(), target.machine().model);
    if model == Model::OutOfOrder {
        return Run {
            label,
            bundles: code
                .into_iter()
                .map(|instruction| vec![instruction])
                .collect(),
            goal,
        };
    }
    let order = schedule_registers(target, &code.iter().collect::<Vec<_>>(), ends);
    if model != Model::Vliw {
        return Run {
            label,
            bundles: order
                .into_iter()
                .map(|(_, place)| vec![code[place].clone()])
                .collect(),
            goal,
        };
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
    Run {
        label,
        bundles,
        goal,
    }
}

fn size(bundle: &[Instruction], target: &Target) -> u64 {
    bundle
        .iter()
        .map(|instruction| target.length(instruction.index) as u64)
        .sum()
}

/// Each label's address, and the runs whose branches do not reach theirs.
fn measure(runs: &[Run], target: &Target, start: u64) -> (FxHashMap<usize, u64>, FxHashSet<usize>) {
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
    let mut fresh = runs.iter().filter_map(|run| run.label).max().unwrap_or(0);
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
        let hopeless = RELAXED.contains(&run.goal.unwrap_or(0));
        if branch.index == jump.index || hopeless {
            let described = &toolkit.target.isa().instructions[branch.index];
            return Err(Diagnostic::new(format!(
                "the code is too long for `{}` to jump across",
                described.mnemonic
            ))
            .at(described.location.clone())
            .help("unroll less"));
        }
        fresh = fresh.max(RELAXED.start) + 2;
        let (hop, onward) = (fresh - 1, fresh);
        let goal = run.goal.replace(hop);
        let jumping = |label, goal| {
            bundle(
                Chunk {
                    label,
                    code: Vec::new(),
                    last: Some((jump.clone(), goal)),
                },
                toolkit,
            )
        };
        relaxed.extend([
            run,
            jumping(None, Some(onward)),
            jumping(Some(hop), goal),
            Run {
                label: Some(onward),
                bundles: Vec::new(),
                goal: None,
            },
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
