//! The back end for the CryptoManiac, whose tables are bound to slots and whose key setup runs on
//! the host. It knows the instructions by their mnemonics. `docs/papers/cryptomaniac.md` describes it.

mod encode;
mod exact;
mod handler;
mod memories;
mod pack;
mod pipeline;
mod plan;
mod problem;
mod registers;
mod routine;
mod search;
mod stage;
mod translate;
mod variables;

use std::sync::Arc;
use std::time::Duration;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Entry, Op, Program};
use cyclesmith_target::Target;
use cyclesmith_target::cryptomaniac::{CODE, CODE_STRIDE, IDLE, MOST_DATA_BYTES, MOST_SLOTS};
use cyclesmith_target::machine::Model;

use super::interface::{BackEnd, unsupported};
use crate::capabilities::abilities::Abilities;
use crate::inspect::{Inspector, Pass, Stop};
use crate::ir::code::Placed;
use crate::ir::function::Function;
use crate::ir::layout::Layout;
use crate::ir::registers::convention;
use crate::ir::survey::Unit;
use crate::output::call::EntryPoint;
use crate::output::compiled::{Compiled, Symbol};
use crate::output::element::{Element, Handler};
use handler::{Context, refuse};
use memories::Memories;
use routine::Routine;

pub(crate) struct CryptoManiac<'a> {
    target: &'a Target,
    abilities: Abilities,
    /// How long each entry point may take to prove its loops shortest.
    exact: Option<Duration>,
}

impl BackEnd for CryptoManiac<'_> {
    fn generate<'p>(
        &self,
        code: Vec<Function>,
        mut layout: Layout<'p>,
        passes: &Inspector<'_, 'p>,
    ) -> Result<Compiled, Stop> {
        let Inspector { program, units, .. } = *passes;
        let written: Vec<bool> = (0..program.regions.len())
            .map(|region| units.iter().any(|unit| unit.survey.writes[region]))
            .collect();
        let code = passes.run(Pass::Translate, code, |unit, function| {
            translate::translate(program, unit, function, &written, &mut layout)
                .map_err(|node| unsupported(program, self.target, &node))
        })?;
        Ok(self.link(program, units, code)?)
    }

    fn passes(&self) -> &'static [Pass] {
        &[Pass::Translate]
    }

    fn entries<'p>(&self, program: &'p Program) -> Result<Vec<&'p Entry>, Diagnostic> {
        let served = program
            .entries
            .iter()
            .filter(|entry| !runs_on_host(&entry.name));
        served
            .map(|entry| check_request(program, entry).map(|()| entry))
            .collect()
    }

    fn abilities(&self) -> &Abilities {
        &self.abilities
    }
}

fn runs_on_host(entry: &str) -> bool {
    matches!(entry, "setup" | "setup_decrypt")
}

/// A request has one input, and its result is one output that can only be written.
fn check_request(program: &Program, entry: &Entry) -> Result<(), Diagnostic> {
    let outputs = entry
        .parameters
        .iter()
        .filter(|parameter| parameter.output)
        .count();
    let reads_output = entry.nodes.iter().any(|node| {
            matches!(node.op, Op::Load(access)
            if entry.parameters.iter().any(|parameter| parameter.output && parameter.region == access.region))
        });
    let has_second = outputs > 1 || entry.parameters.len() - outputs > 1;
    if has_second || reads_output {
        let excess = match has_second {
            true => "has a second input or output, such as a tag",
            false => "reads its output back",
        };
        let cause = format!("{excess}, which does not fit a request to a CryptoManiac");
        return Err(refuse(program, entry, cause)
            .help("choose a mode with one input and one output, such as CBC, or another machine")
            .help("only `setup` and `setup_decrypt`, which run on the host, can do more"));
    }
    Ok(())
}

impl<'a> CryptoManiac<'a> {
    pub(crate) fn new(target: &'a Target, exact: Option<Duration>) -> Result<Self, Diagnostic> {
        let (machine, width) = (target.machine(), target.bundle_width());
        if machine.model != Model::Vliw || width > MOST_SLOTS {
            return Err(Diagnostic::new(format!(
                "`{}` needs a VLIW of 1 to {MOST_SLOTS} slots, which `{}` is not",
                target.isa_name(),
                machine.name
            ))
            .help("start from `--machine cm-4wc`"));
        }
        Ok(Self {
            target,
            abilities: translate::abilities(),
            exact,
        })
    }

    /// Places the data, and then schedules and encodes each routine.
    fn link(
        &self,
        program: &Program,
        units: &[Unit<'_>],
        routines: Vec<Routine>,
    ) -> Result<Compiled, Diagnostic> {
        let Self { target, exact, .. } = *self;
        let data_bytes = target
            .machine()
            .vliw
            .data_bytes
            .finite()
            .map_or(MOST_DATA_BYTES, |size| size as usize);
        let shared = Memories::shared(program, &routines, target.bundle_width(), data_bytes);
        let context = &Context {
            program,
            target,
            shared: &shared,
            data_bytes,
            exact,
        };
        let starts = (CODE..).step_by(CODE_STRIDE as usize);
        let handlers = units
            .iter()
            .zip(routines)
            .zip(starts)
            .map(|((unit, routine), start)| context.handler(unit.entry, routine, start));
        let (handlers, placed): (Vec<Handler>, Vec<Vec<Placed>>) =
            handlers.collect::<Result<_, _>>()?;

        let (mut code, mut entries, mut codes) = (Vec::new(), Vec::new(), placed.iter());
        for entry in &program.entries {
            let (mut address, mut end) = (IDLE, IDLE);
            if !runs_on_host(&entry.name) {
                code.resize(code.len().next_multiple_of(CODE_STRIDE as usize), 0);
                address = CODE + code.len() as u64;
                for placed in codes.next().into_iter().flatten() {
                    target.encode(placed.instruction, &placed.fields, &mut code)?;
                }
                end = CODE + code.len() as u64;
            }
            entries.push(EntryPoint {
                name: entry.name.clone(),
                address,
                end,
                routines: Vec::new(),
                parameters: entry.parameters.clone(),
            });
        }
        let symbols = entries.iter().filter(|entry| !runs_on_host(&entry.name));
        let symbols = symbols.map(|entry| Symbol {
            name: entry.name.clone(),
            addresses: entry.address..entry.end,
        });
        let symbols = symbols.collect();
        let element = Element::new(program, shared.map, handlers);
        Ok(Compiled {
            code_address: CODE,
            code,
            data_address: 0,
            data: element.initial_data(data_bytes),
            entries,
            symbols,
            doubtful: Vec::new(),
            restraint: Default::default(),
            instructions: placed.concat(),
            blocks: Default::default(),
            origins: program.origins.clone(),
            data_pointer: 0,
            data_alignment: 1,
            convention: convention(target)?.clone(),
            element: Some(Arc::new(element)),
        })
    }
}
