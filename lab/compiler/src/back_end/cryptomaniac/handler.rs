//! Fits one entry point into the element's memories and registers.

use std::time::{Duration, Instant};

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{Entry, Program};
use cyclesmith_target::Target;
use cyclesmith_target::cryptomaniac::{MOST_CODE_BYTES, MOST_DATA_BYTES};

use super::encode::Encoder;
use super::memories::Memories;
use super::plan::{self, Effort, Plan};
use super::problem::{REGISTERS, Rules};
use super::routine::Routine;
use crate::ir::code::Placed;
use crate::output::element::{Handler, Loop};

/// How many times more schedules are tried before an exact search, or for code that doesn't fit.
const THOROUGH: usize = 8;

pub(super) fn refuse(program: &Program, entry: &Entry, problem: String) -> Diagnostic {
    Diagnostic::new(format!("`{}` {problem}", entry.name))
        .at(program.origin(entry.origin).location.clone())
}

/// What every entry point is compiled with.
pub(super) struct Context<'a> {
    pub program: &'a Program,
    pub target: &'a Target,
    pub shared: &'a Memories,
    pub data_bytes: usize,
    pub exact: Option<Duration>,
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
        // Constants give up their registers only if nothing else makes room.
        let attempts = (attempts.map(|attempt| (attempt, None)).into_iter()).chain([
            ((1, false, 1), Some(REGISTERS / 3)),
            ((1, false, 4), Some(0)),
        ]);
        let mut has_registers = false;
        for ((factor, pipelines, thrift), kept_constants) in attempts {
            let routine = match kept_constants {
                None => routine.clone(),
                Some(_) if has_registers => break,
                Some(kept) => routine.with_local_constants(kept),
            };
            let rules = &rules.with_thrift(thrift);
            let deadline = self
                .exact
                .and_then(|limit| Instant::now().checked_add(limit));
            let Some(plan) = plan::plan(
                routine,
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
            (failure, has_registers) = (too_large(bytes), true);
            if bytes > size + if pipelines { size / 4 } else { size / 16 } {
                break;
            }
        }
        Err(failure)
    }

    pub(super) fn handler(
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
            Handler::new(program, &entry.name, &memories.map, needed, loops.collect()),
            code,
        ))
    }
}
