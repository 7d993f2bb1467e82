//! Puts each `lanes for`, and the code around each vector instruction that is called by name, into the
//! vector unit. It works on the checked kernel, and leaves calls of vector instructions whose vector
//! registers are chosen, so the other passes treat those as any instruction that is called by name.

mod allocate;
mod clock;
mod code;
mod emit;
mod flow;
mod nest;
mod order;
mod places;
mod plan;
mod scalar_lane;
mod select;
mod unit;
mod width;

use std::borrow::Cow;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{Effect, Instruction};
use cyclesmith_lang::kernel::{Node, Origin, OriginId, Program, Region, Statement};
use cyclesmith_lang::ops::NodeId;
use cyclesmith_target::Target;
use cyclesmith_target::machine::VectorUnit;
use rustc_hash::FxHashMap;

use self::emit::{Emitted, emit};
use self::nest::{Kind, Nest, Surroundings, operands};
use self::places::Places;
use self::plan::{fastest, fastest_at_any_width};
use self::scalar_lane::with_scalar_lane;
use self::unit::Unit;
use crate::capabilities::abilities::Abilities;
use crate::capabilities::lanes::LanePatterns;
use crate::ir::call_graph;

/// A scalar lane doubles the code, so it has to save this share of the time.
const SCALAR_LANE_GAIN: f64 = 0.02;

struct Vectoriser<'a> {
    target: &'a Target,
    machine: &'a VectorUnit,
    scalar: &'a Abilities,
    unused: &'a [usize],
    /// By the width of an element.
    patterns: FxHashMap<u32, LanePatterns>,
    origins: &'a [Origin],
    regions: Vec<Region>,
    called: Vec<(usize, Instruction)>,
}

/// An entry point or a routine, as it is being rewritten.
struct Body<'b> {
    nodes: &'b mut Vec<Node>,
    aliases: Vec<usize>,
    uses: FxHashMap<NodeId, u32>,
}

/// Without a vector unit, a `lanes for` stays the plain loop that it is. `scalar` is what the scalar
/// instructions can do, and the instructions `unused` are not chosen.
///
/// # Errors
/// If the vector unit can't do what some lane does.
pub(crate) fn vectorise<'p>(
    program: &'p Program,
    target: &Target,
    scalar: &Abilities,
    unused: &[usize],
) -> Result<Cow<'p, Program>, Diagnostic> {
    let is_wanted = program
        .bodies()
        .any(|body| any_within(&body.body, &|each| is_lanes(each) || is_elementwise(each)));
    let (Some(machine), Some(_), true) = (
        &target.machine().vector,
        target.isa().vector_file(),
        is_wanted,
    ) else {
        return Ok(Cow::Borrowed(program));
    };
    let mut vectoriser = Vectoriser {
        target,
        machine,
        scalar,
        unused,
        patterns: FxHashMap::default(),
        origins: &program.origins,
        regions: program.regions.clone(),
        called: program.instructions.clone(),
    };
    let mut changed = program.clone();
    for (place, unit) in call_graph::units(program, &Vec::from_iter(&program.entries))
        .into_iter()
        .enumerate()
    {
        let (code, results) = match unit.routine {
            Some(routine) => (
                &mut changed.routines[routine].code,
                &program.routines[routine].results[..],
            ),
            None => (&mut changed.entries[place], &[][..]),
        };
        let mut uses = count_uses(&code.nodes, &code.body);
        results
            .iter()
            .for_each(|&id| *uses.entry(id).or_default() += 1);
        let mut body = Body {
            nodes: &mut code.nodes,
            aliases: unit.survey.aliases,
            uses,
        };
        code.body = vectoriser.block(&mut body, std::mem::take(&mut code.body))?;
    }
    (changed.regions, changed.instructions) = (vectoriser.regions, vectoriser.called);
    Ok(Cow::Owned(changed))
}

fn error_at(origins: &[Origin], origin: OriginId, message: impl Into<String>) -> Diagnostic {
    let origin = &origins[origin.0 as usize];
    let error = Diagnostic::new(message).at(origin.location.clone());
    match origin.caller {
        Some(caller) => error.related(origins[caller.0 as usize].location.clone(), "in this call"),
        None => error,
    }
}

fn is_lanes(statement: &Statement) -> bool {
    matches!(statement, Statement::Loop { in_lanes: true, .. })
}

fn is_elementwise(statement: &Statement) -> bool {
    matches!(statement, Statement::Elementwise { .. })
}

fn any_within(statements: &[Statement], is_it: &dyn Fn(&Statement) -> bool) -> bool {
    Statement::all_within(statements).any(is_it)
}

fn count_uses(nodes: &[Node], statements: &[Statement]) -> FxHashMap<NodeId, u32> {
    let mut uses = FxHashMap::default();
    for id in Statement::all_within(statements).flat_map(|statement| operands(nodes, statement)) {
        *uses.entry(id).or_default() += 1;
    }
    uses
}

impl Vectoriser<'_> {
    /// Vectors stay in their registers through straight code and whole loops, but not across a call.
    fn block(
        &mut self,
        body: &mut Body<'_>,
        statements: Vec<Statement>,
    ) -> Result<Vec<Statement>, Diagnostic> {
        let (mut done, mut run) = (Vec::new(), Vec::new());
        for mut statement in statements {
            let itself = std::slice::from_ref(&statement);
            let joins_run = match statement {
                Statement::Loop { .. } => {
                    let is_barrier =
                        |each: &Statement| is_lanes(each) || matches!(each, Statement::Call(_));
                    any_within(itself, &is_elementwise) && !any_within(itself, &is_barrier)
                }
                Statement::If { .. } | Statement::Call(_) => false,
                _ => true,
            };
            if joins_run {
                run.push(statement);
                continue;
            }
            done.extend(self.nest(body, std::mem::take(&mut run))?);
            match &mut statement {
                Statement::Loop { in_lanes: true, .. } => {
                    done.extend(self.nest(body, vec![statement])?);
                    continue;
                }
                Statement::Loop { body: inner, .. } => {
                    *inner = self.block(body, std::mem::take(inner))?
                }
                Statement::If {
                    then, otherwise, ..
                } => {
                    for side in [then, otherwise] {
                        *side = self.block(body, std::mem::take(side))?;
                    }
                }
                _ => {}
            }
            done.push(statement);
        }
        done.extend(self.nest(body, run)?);
        Ok(done)
    }

    fn nest(
        &mut self,
        body: &mut Body<'_>,
        statements: Vec<Statement>,
    ) -> Result<Vec<Statement>, Diagnostic> {
        let origin = Statement::all_within(&statements).find_map(|statement| match *statement {
            Statement::Loop {
                in_lanes: true,
                origin,
                ..
            }
            | Statement::Elementwise { origin, .. } => Some(origin),
            _ => None,
        });
        let Some(origin) = origin else {
            return Ok(statements);
        };
        let known = body.aliases.len();
        body.aliases.extend(known..self.regions.len());
        let helped = with_scalar_lane(body.nodes, &statements);
        let around = Surroundings {
            nodes: body.nodes,
            regions: &self.regions,
            aliases: &body.aliases,
        };
        let nest = Nest::new(around, &statements, None);
        let named = self.named_shape(&nest, origin)?;
        let group = named.map_or(1, |(_, group)| group);
        let places = Places::new(&nest, group);
        let inside = count_uses(body.nodes, &statements);
        let is_exported = |(id, uses): &(&NodeId, &u32)| {
            nest.kind(**id) != Kind::Scalar && inside.get(id) != Some(uses)
        };
        let mut exported = Vec::from_iter(body.uses.iter().filter(is_exported).map(|(&id, _)| id));
        exported.sort_unstable();

        let widths = named.map_or_else(
            || nest.element_widths(&places, self.target.isa().word_bits),
            |(bits, _)| vec![bits],
        );
        for &bits in &widths {
            (self.patterns.entry(bits))
                .or_insert_with(|| LanePatterns::new(self.target, bits, self.unused));
        }
        let units = widths.iter().map(|&bits| Unit {
            target: self.target,
            machine: self.machine,
            scalar: self.scalar,
            patterns: &self.patterns[&bits],
            origins: self.origins,
            bits,
            group,
            registers: 1,
            lanes: 1,
        });
        let alone = fastest_at_any_width(units, (&nest, &places), &self.called, &exported)?;
        let alone = alone.ok_or_else(|| {
            let message = "this needs more vector registers at once than there are";
            error_at(self.origins, origin, message).help("compare fewer things at a time")
        })?;
        let unit = Unit {
            registers: 1,
            lanes: 1,
            ..alone.unit
        };
        let helped =
            helped.map(|(statement, counter)| Nest::new(around, &[statement], Some(counter)));
        let helped = helped.as_ref().map(|nest| (nest, Places::new(nest, group)));
        let together = helped
            .as_ref()
            .map(|(nest, places)| fastest(unit, (nest, places), &self.called, &[]));
        let together = together.transpose()?.flatten();
        let plan = together
            .filter(|plan| plan.cycles < alone.cycles * (1.0 - SCALAR_LANE_GAIN))
            .unwrap_or(alone);
        let (
            Emitted {
                statements,
                nodes,
                redefined,
            },
            regions,
        ) = (emit(&plan, &mut self.called, origin)?, plan.storage.regions);
        body.nodes.extend(nodes);
        redefined
            .into_iter()
            .for_each(|(id, op)| body.nodes[id.index()].op = op);
        self.regions.extend(regions);
        Ok(statements)
    }

    /// The width of the elements of the nest's instructions, and how many each lane has, if it names any.
    ///
    /// # Errors
    /// If they differ, or if a statement can't be in lanes at all.
    fn named_shape(
        &self,
        nest: &Nest<'_>,
        origin: OriginId,
    ) -> Result<Option<(u32, usize)>, Diagnostic> {
        let (word_bits, mut shape) = (self.target.isa().word_bits, None);
        for (_, statement) in nest.statements() {
            match *statement {
                Statement::Elementwise {
                    ref results,
                    origin,
                    ..
                } => {
                    let own = (nest.node(results[0]).width, results.len());
                    let (bits, group) = *shape.get_or_insert(own);
                    if own != (bits, group) {
                        let message = format!(
                            "the vector instructions before this one work on {group} x {bits} bits, and it does not"
                        );
                        return Err(error_at(self.origins, origin, message)
                            .help("give it a `routine` or a `lanes for` of its own"));
                    }
                    if bits > word_bits {
                        return Err(error_at(
                            self.origins,
                            origin,
                            "the compiler takes no element that is wider than a `word`",
                        ));
                    }
                }
                Statement::Unset(region) if nest.counter.is_some() => {
                    let message = format!(
                        "every lane would share the buffer `{}`",
                        self.regions[region].name
                    );
                    return Err(error_at(self.origins, origin, message)
                        .help("declare it outside, with a part for each lane"));
                }
                Statement::Instruction {
                    instruction,
                    origin,
                    ..
                } if nest.counter.is_some()
                    && self.called[instruction]
                        .1
                        .meaning
                        .effects
                        .iter()
                        .any(|effect| !matches!(effect, Effect::Write { .. })) =>
                {
                    return Err(error_at(
                        self.origins,
                        origin,
                        "every lane would change the instruction set's state",
                    ));
                }
                _ => {}
            }
        }
        Ok(shape)
    }
}
