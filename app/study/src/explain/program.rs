//! The same analyses of an ELF program, where symbols stand for functions and instructions for lines.

use std::collections::BTreeMap;
use std::io;

use cyclesmith_compiler::Class;
use cyclesmith_lang::isa::{Effect, Instruction, Op, vector};
use cyclesmith_sim::{Observer, Process, Retired, Simulator, Streams, Timing};
use cyclesmith_target::{Machine, Target};

use super::bottlenecks::{Workload, bottlenecks_of};
use super::functions::FunctionProfile;
use super::profile::Profiler;
use super::{Explanation, Line, Site, Sites, Window, summary};
use crate::Error;
use crate::run::{Finished, Program};
use crate::sim::Watcher;

/// A program with its standard input, which every run gets afresh.
struct Rerun<'a> {
    program: &'a Program<'a>,
    input: &'a [u8],
}

impl Rerun<'_> {
    fn on<'t>(
        &self,
        target: &'t Target,
        observer: &mut dyn Observer,
    ) -> Result<(Process<'t>, Finished), Error> {
        let mut process = self.program.load(Simulator::timed(target)?)?;
        let streams = Streams {
            input: &mut { self.input },
            output: &mut io::sink(),
            errors: &mut io::sink(),
        };
        let finished = self.program.finish(&mut process, true, streams, observer);
        Ok((process, finished))
    }
}

impl Workload for Rerun<'_> {
    fn target(&self) -> &Target {
        &self.program.target
    }

    fn cycles_on(&self, machine: Machine) -> Result<u64, Error> {
        let (_, finished) = self.on(&self.target().with_machine(machine)?, &mut ())?;
        finished
            .status
            .and(Ok(finished.total.run.cycles.unwrap_or(0)))
    }
}

/// Which instruction ran at each address.
struct Survey(BTreeMap<u64, usize>);

impl Observer for Survey {
    fn retire(&mut self, record: &Retired, _: Option<&Timing>) {
        self.0.insert(record.address, record.instruction);
    }
}

/// With no source to go by, an instruction is classed by what it does.
fn class(instruction: &Instruction) -> Class {
    let meaning = instruction.logic();
    let by_effect = meaning.effects.iter().find_map(|effect| match effect {
        Effect::Jump { .. } => Some(Class::Branch),
        Effect::Store { .. } => Some(Class::LoadStore),
        _ => None,
    });
    let by_input = meaning.nodes.iter().find_map(|node| match &node.op {
        Op::Load { .. } => Some(Class::LoadStore),
        Op::TableLoad { .. } => Some(Class::Substitution),
        Op::Builtin { name, .. } if name == vector::READ_ELEMENT => Some(Class::Move),
        // Such as `vl`, which is no table.
        Op::State { .. } if instruction.vector.is_some() || instruction.extension == "rvv" => {
            Some(Class::Arithmetic)
        }
        Op::Builtin { arguments, .. } if !arguments.is_empty() => Some(Class::Arithmetic),
        _ => None,
    });
    by_effect
        .or(by_input)
        .unwrap_or_else(|| Class::of_meaning(meaning))
}

fn sites(program: &Program, process: &Process, survey: Survey) -> Sites {
    let site = |(line, (address, instruction)): (usize, (u64, usize))| {
        let described = &program.target.isa().instructions[instruction];
        let text = process.simulator().disassemble(address).unwrap_or_default();
        let (symbol, offset) = program.locate(address);
        let place = Line {
            place: format!("{symbol}+{offset:#x}"),
            text: text.clone(),
        };
        let site = Site {
            address,
            text,
            line,
            class: class(described),
            instruction,
            reads_table: described.meaning.loads_from_table(),
            secret_address: false,
            secret_branch: false,
        };
        (site, place)
    };
    let (all, lines) = survey.0.into_iter().enumerate().map(site).unzip();
    Sites { all, lines }
}

/// Also gives the warnings that `run` would. The program runs many times, and its output is dropped.
pub fn explain_program(
    program: &Program,
    input: &[u8],
    window: Option<Window>,
) -> Result<(Explanation, Vec<String>), Error> {
    let rerun = Rerun { program, input };
    let mut survey = Survey(BTreeMap::new());
    let (process, finished) = rerun.on(&program.target, &mut survey)?;
    let Finished {
        status,
        total,
        symbols,
        mut warnings,
        ..
    } = finished;
    let status = status?;
    if total.run.instructions == 0 {
        return Err(Error::Failed(warnings.join("; ")));
    }
    warnings.extend((status != 0).then(|| format!("the program exited with status {status}")));
    let sites = sites(program, &process, survey);
    let mut profiler = Profiler::new(sites);
    rerun.on(&program.target, &mut profiler)?;
    let functions = symbols.into_iter().map(|row| FunctionProfile {
        file: row.run.algorithm,
        name: row.symbol.unwrap_or_default(),
        own_cycles: row.run.cycles.unwrap_or(0),
        cycles: row.run.cycles.unwrap_or(0),
    });
    let profile = profiler.finish(functions.collect());
    let bottlenecks = bottlenecks_of(&rerun)?;
    let operation = total
        .function
        .map_or("run".into(), |function| format!("run `{function}`"));
    let (limit, summary) =
        summary::opening(&rerun, &operation, &total.run, &bottlenecks, &profile)?;
    let again = |watcher: &mut dyn Watcher| rerun.on(&program.target, watcher).map(drop);
    let explanation = Explanation {
        pipeline: (window.map(|window| profile.pipeline(window, &again))).transpose()?,
        summary,
        limit,
        setup_shares: Vec::new(),
        is_program: true,
        has_secrets: false,
        leaks: Vec::new(),
        run: total.run,
        bottlenecks,
        profile,
    };
    Ok((explanation, warnings))
}
