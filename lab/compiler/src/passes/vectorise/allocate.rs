//! Gives the variables vector registers, by colouring, and keeps in memory those that find none.

use std::collections::BTreeSet;
use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::vector::REGISTERS;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Argument, Line, Source, Step, Storage, Variable};
use super::nest::Nest;
use super::unit::Unit;

/// How many times a loop is taken to run, where that is not known.
pub(super) const PASSES: u32 = 8;

pub(super) struct Allocation {
    /// The first register of each variable.
    pub registers: FxHashMap<Variable, u32>,
    /// Whether masks have to be copied into the first register, which is kept for that.
    pub copies_masks: bool,
    /// Whether every variable found a register.
    pub is_complete: bool,
}

struct Allocator<'s, 'a> {
    unit: Unit<'a>,
    nest: &'s Nest<'a>,
    storage: &'s mut Storage,
    spans: &'s mut [Vec<Line>],
    /// Variables from this one on carry a value to or from memory, and can't be kept there in turn.
    first_carrier: usize,
}

/// `None` if it would take more than `patience` rounds of moving variables to memory.
pub(super) fn allocate(
    unit: Unit<'_>,
    nest: &Nest<'_>,
    storage: &mut Storage,
    spans: &mut [Vec<Line>],
    patience: usize,
) -> Result<Option<Allocation>, Diagnostic> {
    let mut allocator = Allocator {
        unit,
        nest,
        storage,
        spans,
        first_carrier: 0,
    };
    allocator.separate_constraints()?;
    allocator.coalesce();
    allocator.first_carrier = allocator.storage.variables.len();
    for _ in 0..=patience {
        match allocator.colour() {
            Ok(allocation) => return Ok(Some(allocation)),
            Err(evicted) if evicted.is_empty() => break,
            Err(evicted) => evicted
                .into_iter()
                .try_for_each(|variable| allocator.spill(variable))?,
        }
    }
    Ok(None)
}

impl Allocator<'_, '_> {
    fn steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        (self.spans.iter().enumerate()).flat_map(|(span, lines)| {
            lines
                .iter()
                .filter_map(move |line| Some((span, line.step()?)))
        })
    }

    fn size(&self, variable: Variable) -> u32 {
        self.unit.size(self.storage.holder(variable))
    }

    fn weight(&self, span: usize) -> f64 {
        f64::from(PASSES).powi(self.nest.spans[span].depth as i32)
    }

    /// Replaces each step by what `change` adds to the lines so far.
    fn rewrite(
        &mut self,
        mut change: impl FnMut(&mut Storage, Step, &mut Vec<Line>) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        for lines in self.spans.iter_mut() {
            for line in std::mem::take(lines) {
                match line {
                    Line::Vector(step) => change(self.storage, step, lines)?,
                    scalar => lines.push(scalar),
                }
            }
        }
        Ok(())
    }

    /// Copies what is updated in place, and the fields of a segment to store. Most of the copies go again.
    fn separate_constraints(&mut self) -> Result<(), Diagnostic> {
        let unit = self.unit;
        self.rewrite(|storage, mut step, lines| {
            for argument in &mut step.arguments {
                let copied = match argument {
                    Argument::Update { from, to } => vec![(std::mem::replace(from, *to), *to)],
                    Argument::Read(fields) if fields.len() > 1 => {
                        Vec::from_iter(fields.iter_mut().map(|field| {
                            let fresh = storage.variable(storage.holder(*field));
                            (std::mem::replace(field, fresh), fresh)
                        }))
                    }
                    _ => Vec::new(),
                };
                for (from, to) in copied {
                    lines.push(Line::Vector(unit.copy(
                        to,
                        from,
                        storage.holder(to).format,
                        step.source,
                    )?));
                }
            }
            lines.push(Line::Vector(step));
            Ok(())
        })
    }

    /// The variables that have to lie in consecutive registers.
    fn segments(&self) -> Vec<Vec<Variable>> {
        let arguments = self.steps().flat_map(|(_, step)| &step.arguments);
        Vec::from_iter(arguments.filter_map(|argument| match argument {
            Argument::Read(fields) | Argument::Write(fields) if fields.len() > 1 => {
                Some(fields.clone())
            }
            _ => None,
        }))
    }

    /// For each variable, those that it may share no register with.
    fn interference(&self) -> Vec<FxHashSet<Variable>> {
        let mut at_start = vec![BTreeSet::<Variable>::new(); self.spans.len()];
        let mut neighbours = vec![FxHashSet::default(); self.storage.variables.len()];
        let (mut changed, mut is_settled) = (false, false);
        loop {
            for (span, lines) in self.spans.iter().enumerate().rev() {
                let after = self.nest.spans[span].successors.iter();
                let mut live =
                    BTreeSet::from_iter(after.flat_map(|&next| at_start[next].iter().copied()));
                for step in lines.iter().rev().filter_map(Line::step) {
                    for written in step.writes().filter(|_| is_settled) {
                        let outlive = live
                            .iter()
                            .copied()
                            .filter(|&other| !(step.is_copy && step.reads().eq([other])));
                        let (is_apart, masks) = (self.unit.is_apart(step), |each: &Variable| {
                            self.storage.holder(*each).is_mask
                        });
                        let sources = step.reads().filter(|each| is_apart || masks(each));
                        for other in outlive
                            .chain(sources)
                            .chain(step.writes())
                            .filter(|&other| other != written)
                        {
                            neighbours[written.0].insert(other);
                            neighbours[other.0].insert(written);
                        }
                    }
                    step.writes().for_each(|each| _ = live.remove(&each));
                    live.extend(step.reads());
                }
                changed |= at_start[span] != live;
                at_start[span] = live;
            }
            if is_settled {
                return neighbours;
            }
            is_settled = !std::mem::take(&mut changed);
        }
    }

    /// Makes one variable of each copy's two, where they can be one, the busiest first.
    fn coalesce(&mut self) {
        let mut neighbours = self.interference();
        let mut in_segment = FxHashSet::from_iter(self.segments().concat());
        let mut leaders = Vec::from_iter((0..neighbours.len()).map(Variable));
        let leader = |leaders: &[Variable], mut variable: Variable| {
            while leaders[variable.0] != variable {
                variable = leaders[variable.0];
            }
            variable
        };
        let mut copies = Vec::from_iter(self.steps().filter(|(_, step)| step.is_copy));
        copies.sort_by_key(|&(span, _)| std::cmp::Reverse(self.nest.spans[span].depth));
        for (from, to) in copies
            .into_iter()
            .flat_map(|(_, copy)| copy.reads().zip(copy.writes()))
        {
            let (kept, gone) = (leader(&leaders, from), leader(&leaders, to));
            if kept == gone
                || neighbours[kept.0].contains(&gone)
                || in_segment.contains(&kept) && in_segment.contains(&gone)
            {
                continue;
            }
            leaders[gone.0] = kept;
            in_segment.extend(in_segment.contains(&gone).then_some(kept));
            for other in std::mem::take(&mut neighbours[gone.0]) {
                neighbours[other.0].insert(kept);
                neighbours[kept.0].insert(other);
            }
        }
        for lines in self.spans.iter_mut() {
            lines.retain_mut(|line| match line {
                Line::Vector(step) => {
                    step.rename(|variable| leader(&leaders, variable));
                    !(step.is_copy && step.reads().eq(step.writes()))
                }
                Line::Scalar(..) => true,
            });
        }
    }

    /// # Errors
    /// The variables to keep in memory before the next try.
    fn colour(&self) -> Result<Allocation, BTreeSet<Variable>> {
        let neighbours = self.interference();
        let (mut costs, mut lone) = (FxHashMap::<Variable, f64>::default(), Vec::new());
        for (span, step) in self.steps() {
            for variable in step.reads().chain(step.writes()) {
                lone.extend((!costs.contains_key(&variable)).then(|| vec![variable]));
                *costs.entry(variable).or_default() += self.weight(span);
            }
        }
        let masks = Vec::from_iter(
            costs
                .keys()
                .copied()
                .filter(|&each| self.storage.holder(each).is_mask),
        );
        let copies_masks = masks.len() > 1;
        let mut registers = FxHashMap::from_iter(
            masks
                .into_iter()
                .filter(|_| !copies_masks)
                .map(|mask| (mask, 0)),
        );
        // The larger a group, the fewer places it has.
        lone.sort_by_key(|only| std::cmp::Reverse(self.size(only[0])));
        let (mut evicted, mut all_fit) = (BTreeSet::new(), true);
        for fields in self.segments().into_iter().chain(lone) {
            if registers.contains_key(&fields[0]) {
                continue;
            }
            let size = self.size(fields[0]);
            let taken = |field: &Variable| {
                let others = neighbours[field.0]
                    .iter()
                    .filter(|other| !evicted.contains(*other));
                let others = others.filter_map(|other| {
                    registers
                        .get(other)
                        .map(|&first| bits(first..first + self.size(*other)))
                });
                others.fold(u64::from(copies_masks), |all, more| all | more)
            };
            let taken = Vec::from_iter(fields.iter().map(taken));
            let fits = |start: &u32| {
                (*start..)
                    .step_by(size as usize)
                    .zip(&taken)
                    .all(|(first, taken)| taken & bits(first..first + size) == 0)
            };
            // From the top, which leaves room beside a mask for the small ones that come last.
            let mut starts = (0..=REGISTERS - size * fields.len() as u32)
                .rev()
                .filter(|start| start % size == 0);
            if let Some(start) = starts.find(fits) {
                registers.extend(fields.into_iter().zip((start..).step_by(size as usize)));
                continue;
            }
            all_fit = false;
            let rivals = fields.iter().flat_map(|field| {
                neighbours[field.0]
                    .iter()
                    .filter(|other| registers.contains_key(other))
                    .chain([field])
            });
            let movable = rivals.filter(|each| {
                each.0 < self.first_carrier
                    && !self.storage.holder(**each).is_mask
                    && !evicted.contains(*each)
            });
            let price = |each: &Variable| {
                costs[each]
                    / f64::from(self.size(*each).min(size))
                    / (neighbours[each.0].len() as f64).sqrt()
            };
            let cheapest = movable
                .min_by(|a, b| price(a).total_cmp(&price(b)).then(a.cmp(b)))
                .copied();
            evicted.extend(cheapest);
            // With few registers, one eviction often makes room for many.
            if self.unit.registers > 1 {
                break;
            }
        }
        if all_fit {
            Ok(Allocation {
                registers,
                copies_masks,
                is_complete: self.storage.variables.len() == self.first_carrier,
            })
        } else {
            Err(evicted)
        }
    }

    /// The one step that sets a variable, if it is a recipe.
    fn recipe(&self, variable: Variable) -> Option<Step> {
        let makers = Vec::from_iter(
            self.steps()
                .filter(|(_, step)| step.writes().any(|each| each == variable)),
        );
        let [(_, maker)] = makers[..] else {
            return None;
        };
        self.unit.is_recipe(maker, self.nest).then(|| maker.clone())
    }

    fn spill(&mut self, variable: Variable) -> Result<(), Diagnostic> {
        let (unit, holder, recipe) = (
            self.unit,
            self.storage.holder(variable),
            self.recipe(variable),
        );
        let (format, mut slot) = (holder.format, None);
        let is_secret = self
            .steps()
            .any(|(_, step)| step.source.is_secret && step.writes().any(|each| each == variable));
        self.rewrite(|storage, mut step, lines| {
            let (reads, writes) = (
                step.reads().any(|each| each == variable),
                step.writes().any(|each| each == variable),
            );
            if !reads && !writes {
                lines.push(Line::Vector(step));
                return Ok(());
            }
            let (carrier, source) = (
                storage.variable(holder),
                Source {
                    is_secret,
                    ..step.source
                },
            );
            let renamed = |each| if each == variable { carrier } else { each };
            step.rename(renamed);
            if let Some(mut recipe) = recipe.clone() {
                recipe.rename(renamed);
                lines.extend(
                    [recipe, step]
                        .map(Line::Vector)
                        .into_iter()
                        .filter(|_| reads),
                );
                return Ok(());
            }
            let slot = *slot.get_or_insert_with(|| {
                storage.buffer(format.bits, unit.elements(format) as usize, is_secret)
            });
            let transfer = |verb: &str, data| {
                let mnemonic = format!("{verb}e{}.v", format.bits);
                unit.step(
                    &mnemonic,
                    vec![data, Argument::start_of(slot)],
                    format,
                    source,
                )
                .map(Line::Vector)
            };
            lines.extend(
                reads
                    .then(|| transfer("vl", Argument::write(carrier)))
                    .transpose()?,
            );
            lines.push(Line::Vector(step));
            lines.extend(
                writes
                    .then(|| transfer("vs", Argument::read(carrier)))
                    .transpose()?,
            );
            Ok(())
        })
    }
}

fn bits(registers: Range<u32>) -> u64 {
    (1 << registers.end) - (1 << registers.start)
}
