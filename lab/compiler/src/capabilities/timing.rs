//! When a machine can issue a run of instructions: list scheduling on its latencies, issue width
//! and pools.

use cyclesmith_lang::isa::{Access, OperandKind};
use cyclesmith_target::{ProductHalf, Target};

use crate::ir::code::{Instruction, Operand};

/// No instruction passes one this far before it, which keeps the work linear.
pub(crate) const WINDOW: usize = 64;

/// An earlier instruction, and the cycles that must pass from its issue.
pub(crate) type Waits = Vec<(usize, u32)>;

/// Decides whether another live value can be afforded.
pub(crate) trait Pressure {
    fn allows(&self, _task: usize) -> bool {
        true
    }

    fn issue(&mut self, _task: usize) {}
}

struct Unlimited;

impl Pressure for Unlimited {}

pub(crate) fn memory_waits(code: &[&Instruction], waits: &mut [Waits]) {
    for (later, instruction) in code.iter().enumerate() {
        for (earlier, other) in code
            .iter()
            .enumerate()
            .take(later)
            .skip(later.saturating_sub(WINDOW))
        {
            if other.ordering.conflicts(&instruction.ordering) {
                waits[later].push((earlier, other.ordering.writes().into()));
            }
        }
    }
}

/// For each multiply that the machine issues as one with another, that other.
fn product_partners(target: &Target, code: &[&Instruction], waits: &[Waits]) -> Vec<Option<usize>> {
    let half = |task: usize| target.costs()[code[task].index].half;
    let factors = |task: usize| {
        let described = &target.isa().instructions[code[task].index].operands;
        let operands = described.iter().zip(&code[task].operands);
        operands
            .filter(|(described, _)| {
                !matches!(
                    described.kind,
                    OperandKind::Register {
                        access: Access::Out,
                        ..
                    }
                )
            })
            .map(|(_, &operand)| operand)
    };
    let mut partners = vec![None; code.len()];
    for first in 0..code.len() {
        let Some(wanted) = half(first)
            .filter(|_| partners[first].is_none())
            .map(ProductHalf::other)
        else {
            continue;
        };
        let second = (first + 1..code.len().min(first + WINDOW)).find(|&second| {
            half(second) == Some(wanted)
                && partners[second].is_none()
                && (factors(first).eq(factors(second)) || factors(first).eq(factors(second).rev()))
                && waits[second]
                    .iter()
                    .all(|&(earlier, delay)| earlier != first || delay == 0)
        });
        if let Some(second) = second {
            (partners[first], partners[second]) = (Some(second), Some(first));
        }
    }
    partners
}

/// Each instruction's cycle and place in `code`, in the order of issue.
pub(crate) fn list_schedule(
    target: &Target,
    code: &[&Instruction],
    waits: &[Waits],
    pressure: &mut dyn Pressure,
) -> Vec<(u32, usize)> {
    let mut height: Vec<u32> = code
        .iter()
        .map(|instruction| target.latency(instruction.index))
        .collect();
    let mut waiters: Vec<Waits> = vec![Vec::new(); code.len()];
    for (later, waits) in waits.iter().enumerate().rev() {
        for &(earlier, delay) in waits {
            height[earlier] = height[earlier].max(height[later] + delay);
            waiters[earlier].push((later, delay));
        }
    }
    let partners = product_partners(target, code, waits);
    let mut blockers: Vec<usize> = waits.iter().map(Vec::len).collect();
    let (mut ready, mut issued) = (vec![0; code.len()], vec![false; code.len()]);
    let width = target.issue_width().finite().unwrap_or(u32::MAX);
    // What is taken of each pool, as the slots and the cycle at which they come free.
    let mut taken: Vec<Vec<(u32, u32)>> = vec![Vec::new(); target.pools().len()];
    let (mut cycle, mut in_cycle, mut oldest) = (0, 0, 0);
    let mut order = Vec::with_capacity(code.len());
    while oldest < code.len() {
        let steps = |task: usize| {
            let cost = &target.costs()[code[task].index];
            cost.address.into_iter().chain([cost.execute])
        };
        let has_units = |task: usize| {
            steps(task).all(|step| {
                let busy: u32 = taken[step.pool].iter().map(|&(slots, _)| slots).sum();
                busy == 0
                    || target.pools()[step.pool]
                        .slots
                        .finite()
                        .is_none_or(|slots| busy + step.slots <= slots)
            })
        };
        let unblocked = (oldest..code.len().min(oldest + WINDOW))
            .filter(|&task| !issued[task] && blockers[task] == 0);
        // Half of a product waits until nothing else holds up the other half.
        let pair_is_free = |task: usize| {
            partners[task].is_none_or(|other| {
                (waits[other].iter()).all(|&(earlier, _)| issued[earlier] || earlier == task)
            })
        };
        let candidates =
            unblocked.filter(|&task| task == oldest || pressure.allows(task) && pair_is_free(task));
        let ready_at = |task: usize| {
            partners[task]
                .map_or(0, |other| ready[other])
                .max(ready[task])
        };
        let best = candidates
            .clone()
            .filter(|&task| ready_at(task) <= cycle && has_units(task))
            .min_by_key(|&task| std::cmp::Reverse(height[task]));
        let Some(task) = best.filter(|_| in_cycle < width) else {
            cycle = candidates.map(ready_at).min().unwrap_or(0).max(cycle + 1);
            in_cycle = 0;
            taken
                .iter_mut()
                .for_each(|pool| pool.retain(|&(_, free)| free > cycle));
            continue;
        };
        for step in steps(task).filter(|step| target.pools()[step.pool].slots.finite().is_some()) {
            taken[step.pool].push((step.slots, cycle + step.interval));
        }
        for task in [task].into_iter().chain(partners[task]) {
            if issued[task] || blockers[task] > 0 {
                break;
            }
            for &(later, delay) in &waiters[task] {
                blockers[later] -= 1;
                ready[later] = ready[later].max(cycle + delay);
            }
            pressure.issue(task);
            issued[task] = true;
            order.push((cycle, task));
        }
        in_cycle += 1;
        oldest += issued[oldest..]
            .iter()
            .take_while(|&&issued| issued)
            .count();
    }
    order
}

/// Gives a cycle to each of `code`, which has its registers. With `ends`, its last instruction
/// stays last, and issues no sooner than every result will be ready for the code after it.
pub(crate) fn schedule_registers(
    target: &Target,
    code: &[&Instruction],
    ends: bool,
) -> Vec<(u32, usize)> {
    let files = &target.isa().register_files;
    let count = files.iter().map(|file| file.names.len()).sum();
    let mut writers: Vec<Option<(usize, u32)>> = vec![None; count];
    let mut readers: Vec<Vec<usize>> = vec![Vec::new(); count];
    let mut waits: Vec<Waits> = vec![Vec::new(); code.len()];
    for (place, instruction) in code.iter().enumerate() {
        let described = target.isa().instructions[instruction.index].operands.iter();
        let registers = described
            .zip(&instruction.operands)
            .filter_map(|(described, operand)| match (described.kind, *operand) {
                (OperandKind::Register { access, .. }, Operand::Register(number))
                    if Some(number) != files[0].zero =>
                {
                    Some((number as usize, access))
                }
                _ => None,
            });
        for (register, access) in registers.clone() {
            waits[place].extend(writers[register]);
            if access != Access::In {
                waits[place].extend(readers[register].drain(..).map(|reader| (reader, 0)));
            }
        }
        for (register, access) in registers {
            match access {
                Access::In => readers[register].push(place),
                Access::Out | Access::InOut => {
                    writers[register] = Some((place, target.latency(instruction.index)))
                }
            }
        }
    }
    memory_waits(code, &mut waits);
    if let (true, Some(last)) = (ends, waits.last_mut()) {
        let drain = |instruction: &Instruction| {
            if target.bundle_width() > 1 {
                target.latency(instruction.index) - 1
            } else {
                0
            }
        };
        last.extend(
            code[..code.len() - 1]
                .iter()
                .enumerate()
                .map(|(place, instruction)| (place, drain(instruction))),
        );
    }
    list_schedule(target, code, &waits, &mut Unlimited)
}
