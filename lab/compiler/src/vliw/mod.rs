//! The back half of the compiler for the base `cryptomaniac`, whose tables are bound to slots and
//! whose key setup runs on the host. `docs/papers/cryptomaniac.md` describes the passes.

mod addresses;
mod arithmetic;
mod element;
mod encode;
mod exact;
mod memories;
mod motion;
mod pack;
mod pipeline;
mod plan;
mod problem;
mod registers;
mod routine;
mod search;
mod translate;
mod variables;

use std::sync::Arc;
use std::time::{Duration, Instant};

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Entry, Program};
use cyclesmith_target::Target;
use cyclesmith_target::cryptomaniac::{
    CODE, CODE_STRIDE, IDLE, MOST_CODE_BYTES, MOST_DATA_BYTES, MOST_SLOTS,
};

pub use element::{Element, Handler, Loop};

use crate::graph::Mark;
use crate::layout::Layout;
use crate::lower::{self, ModularProducts, Survey};
use crate::{Class, Compiled, EntryPoint, Placed};
use encode::Encoder;
use memories::Memories;
use plan::{Effort, Plan};
use problem::{REGISTERS, Rules};
use routine::Routine;

/// How many times more schedules are tried before an exact search, or for code that doesn't fit.
const THOROUGH: usize = 8;

fn runs_on_host(entry: &str) -> bool {
    matches!(entry, "setup" | "setup_decrypt")
}

fn refuse(program: &Program, entry: &Entry, problem: String) -> Diagnostic {
    Diagnostic::new(format!("`{}` {problem}", entry.name))
        .at(program.origin(entry.origin).location.clone())
}

fn routines<'p>(
    program: &'p Program,
    entries: &[&'p Entry],
    target: &Target,
) -> Result<Vec<Routine>, Diagnostic> {
    let surveys: Vec<Survey> = entries
        .iter()
        .map(|entry| Survey::new(program, entry))
        .collect();
    let written: Vec<bool> = (0..program.regions.len())
        .map(|region| surveys.iter().any(|survey| survey.writes[region]))
        .collect();
    let mut layout = Layout::new(program, lower::shapes(program, &[], false));
    let (abilities, mut products) = (translate::abilities(), ModularProducts::default());
    let routine = |(&entry, survey): (&&'p Entry, &Survey)| {
        let outputs = entry
            .parameters
            .iter()
            .filter(|parameter| parameter.output)
            .count();
        let reads_output = entry.nodes.iter().any(|node| {
            matches!(node.op, cyclesmith_lang::kernel::Op::Load(access)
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
                .help(
                    "choose a mode with one input and one output, such as CBC, or another machine",
                )
                .help("only `setup` and `setup_decrypt`, which run on the host, can do more"));
        }
        let mut function = lower::lower(
            (program, entry),
            survey,
            &abilities,
            &mut layout,
            &mut products,
        )?;
        let usage = function.usage();
        function.retain_parameters(|id| usage.uses[id.index()] > 0);
        let mark = Mark {
            origin: entry.origin,
            class: Class::Move,
            secret: false,
        };
        translate::translate(
            (program, entry),
            &function,
            (survey, &written),
            &mut layout,
            mark,
        )
        .map_err(|id| crate::unsupported(program, target, &function, id))
    };
    entries.iter().zip(&surveys).map(routine).collect()
}

/// What every entry point is compiled with.
struct Context<'a> {
    program: &'a Program,
    target: &'a Target,
    shared: &'a Memories,
    data_bytes: usize,
    exact: Option<Duration>,
}

impl Context<'_> {
    /// The fastest plan that fits the code memory.
    fn plan(&self, entry: &Entry, routine: &Routine, rules: &Rules) -> Result<Plan, Diagnostic> {
        let size = self
            .target
            .machine()
            .vliw
            .code_bytes
            .finite()
            .map_or(MOST_CODE_BYTES, |size| size as usize);
        let too_large = |bytes: usize| {
            let needed = bytes.next_power_of_two().min(MOST_CODE_BYTES);
            refuse(
                self.program,
                entry,
                format!("needs {bytes} bytes of code, and the machine has {size}; unroll less"),
            )
            .help(format!("or use `--set vliw.code_size={needed}`"))
        };
        // Even with every operation in a pair and every slot full, it would not fit any machine.
        let least = 2 * routine.operations().count();
        if least > MOST_CODE_BYTES {
            return Err(too_large(least));
        }
        let first = if self.exact.is_some() { THOROUGH } else { 1 };
        let mut failure = refuse(
            self.program,
            entry,
            format!("needs more than {REGISTERS} registers at once"),
        )
        .help("keep some of its values in a `buffer`, or unroll less");
        let attempts = [
            (first, true, 0),
            (first, false, 0),
            (THOROUGH, false, 0),
            (1, false, 1),
            (1, false, 2),
            (1, false, 4),
        ];
        for (factor, pipelines, thrift) in attempts {
            let rules = &rules.with_thrift(thrift);
            let deadline = self
                .exact
                .and_then(|limit| Instant::now().checked_add(limit));
            let Some(plan) = plan::plan(
                routine.clone(),
                rules,
                Effort {
                    factor,
                    pipelines,
                    deadline,
                },
            ) else {
                continue;
            };
            let bytes = 4
                * rules.width
                * plan
                    .schedules
                    .iter()
                    .map(|schedule| schedule.bundles.len())
                    .sum::<usize>();
            if bytes <= size {
                return Ok(plan);
            }
            failure = too_large(bytes);
            if bytes > size + if pipelines { size / 4 } else { size / 16 } {
                break;
            }
        }
        Err(failure)
    }

    fn handler(
        &self,
        entry: &Entry,
        mut routine: Routine,
        start: u64,
    ) -> Result<(Handler, Vec<Placed>), Diagnostic> {
        let Context {
            program,
            target,
            data_bytes,
            ..
        } = *self;
        let memories = self
            .shared
            .with_constants(program, &mut routine, target.bundle_width());
        let needed = memories.data_bytes();
        if needed > data_bytes {
            let larger = needed.next_power_of_two().min(MOST_DATA_BYTES);
            return Err(refuse(
                program,
                entry,
                format!("needs {needed} bytes of data memory, and the machine has {data_bytes}"),
            )
            .help(format!(
                "make its tables smaller, or use `--set vliw.data_size={larger}`"
            )));
        }
        let tables = routine
            .tables
            .iter()
            .map(|&table| memories.slots(table))
            .collect();
        let plan = self.plan(entry, &routine, &Rules::new(target, tables))?;
        let encoder = Encoder {
            program,
            target,
            routine: &plan.routine,
            memories: &memories,
        };
        let (code, starts) = encoder.encode(&plan.schedules, start)?;
        let loops = plan.loops.iter().map(|&(block, cycles, proven)| Loop {
            addresses: starts[block]..starts[block + 1],
            cycles,
            instructions: plan.schedules[block].instructions().count(),
            proven,
        });
        Ok((
            Handler::new(program, &entry.name, &memories, loops.collect()),
            code,
        ))
    }
}

/// With `exact`, each entry point gets that long to prove its loops shortest.
pub(crate) fn compile(
    program: &Program,
    target: &Target,
    exact: Option<Duration>,
) -> Result<Compiled, Diagnostic> {
    let (machine, width) = (target.machine(), target.bundle_width());
    if machine.model != cyclesmith_target::machine::Model::Vliw || width > MOST_SLOTS {
        return Err(Diagnostic::new(format!(
            "`{}` needs a VLIW of 1 to {MOST_SLOTS} slots, which `{}` is not",
            target.isa_name(),
            machine.name
        ))
        .help("start from `--machine cm-4wc`"));
    }
    let served: Vec<&Entry> = program
        .entries
        .iter()
        .filter(|entry| !runs_on_host(&entry.name))
        .collect();
    let routines = routines(program, &served, target)?;
    let data_bytes = machine
        .vliw
        .data_bytes
        .finite()
        .map_or(MOST_DATA_BYTES, |size| size as usize);
    let shared = Memories::shared(program, &routines, width, data_bytes);
    let context = &Context {
        program,
        target,
        shared: &shared,
        data_bytes,
        exact,
    };
    let starts = (CODE..).step_by(CODE_STRIDE as usize);
    let handlers = served
        .iter()
        .zip(routines)
        .zip(starts)
        .map(|((entry, routine), start)| context.handler(entry, routine, start));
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
            parameters: entry.parameters.clone(),
        });
    }
    let element = Element::new(program, shared, handlers);
    Ok(Compiled {
        code_address: CODE,
        code,
        data_address: 0,
        data: element.initial_data(data_bytes),
        entries,
        instructions: placed.concat(),
        origins: program.origins.clone(),
        data_pointer: 0,
        convention: crate::bases::convention(target)?.clone(),
        element: Some(Arc::new(element)),
    })
}
