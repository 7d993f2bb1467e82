//! Cycles by function. Each instruction remembers the inlined calls above it, and the calls of
//! routines are followed as the code runs.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Range;

use cyclesmith_compiler::Compiled;

use crate::sort::sorted_by;

#[derive(Clone, Debug)]
pub struct FunctionProfile {
    pub file: String,
    pub name: String,
    /// Cycles in its own lines. All functions' add up to the run's.
    pub own_cycles: u64,
    /// With those of the functions that it calls.
    pub cycles: u64,
}

/// A call of a routine, by way of the calls above it.
#[derive(Default)]
struct Context {
    /// The context that made the call, and the instruction that did.
    caller: Option<(usize, usize)>,
    /// By the instruction that calls them.
    callees: BTreeMap<usize, usize>,
    /// The cycles of each instruction here, from the first of its routine.
    cycles: Vec<u64>,
    /// Its routine's instructions.
    code: Range<usize>,
}

/// Where a run's cycles went. Instructions are named by their places in the code.
pub(super) struct CallTree {
    /// The instructions of each entry point and routine.
    bodies: Vec<Range<usize>>,
    contexts: Vec<Context>,
    current: usize,
    previous: usize,
}

impl CallTree {
    pub(super) fn new(compiled: &Compiled) -> Self {
        let at = |address| {
            compiled
                .instructions
                .partition_point(|placed| placed.address < address)
        };
        let bodies = (compiled.symbols.iter())
            .map(|symbol| at(symbol.addresses.start)..at(symbol.addresses.end));
        Self {
            bodies: bodies.collect(),
            contexts: vec![Context::default()],
            current: 0,
            previous: 0,
        }
    }

    pub(super) fn charge(&mut self, instruction: usize, cycles: u64) {
        // Nothing is recursive, so to leave a routine is to call another or to return.
        if !self.contexts[self.current].code.contains(&instruction) {
            self.current = match self.contexts[self.current].caller {
                Some((caller, _)) if self.contexts[caller].code.contains(&instruction) => caller,
                _ => self.callee(instruction),
            };
        }
        let context = &mut self.contexts[self.current];
        context.cycles[instruction - context.code.start] += cycles;
        self.previous = instruction;
    }

    fn callee(&mut self, first: usize) -> usize {
        let next = self.contexts.len();
        let callee = *self.contexts[self.current]
            .callees
            .entry(self.previous)
            .or_insert(next);
        if callee == next {
            let code = self.bodies.iter().find(|body| body.contains(&first));
            let code = code.cloned().expect("every instruction is in some body");
            self.contexts.push(Context {
                caller: (self.current > 0).then_some((self.current, self.previous)),
                callees: BTreeMap::new(),
                cycles: vec![0; code.len()],
                code,
            });
        }
        callee
    }
}

/// The most expensive first.
pub(super) fn by_function(compiled: &Compiled, tree: &CallTree) -> Vec<FunctionProfile> {
    let mut totals: BTreeMap<(&str, &str), (u64, u64)> = BTreeMap::new();
    let charges = tree
        .contexts
        .iter()
        .enumerate()
        .flat_map(|(place, context)| {
            (context
                .code
                .clone()
                .map(move |instruction| (place, instruction)))
            .zip(&context.cycles)
        });
    for (innermost, &cycles) in charges.filter(|&(_, &cycles)| cycles > 0) {
        let frames = successors(Some(innermost), |&(context, _)| {
            tree.contexts[context].caller
        });
        let calls = frames.flat_map(|(_, instruction)| {
            let origin = compiled.origin(compiled.instructions[instruction].origin);
            successors(Some(origin), |origin| {
                origin.caller.map(|caller| compiled.origin(caller))
            })
        });
        let mut counted = Vec::new();
        for origin in calls {
            let function = (origin.location.source().name(), &*origin.function);
            let (own, all) = totals.entry(function).or_default();
            if counted.is_empty() {
                *own += cycles;
            }
            if !counted.contains(&function) {
                counted.push(function);
                *all += cycles;
            }
        }
    }
    let profile = |((file, name), (own_cycles, cycles)): ((&str, &str), _)| FunctionProfile {
        file: file.into(),
        name: name.into(),
        own_cycles,
        cycles,
    };
    let functions = totals.into_iter().map(profile).collect();
    sorted_by(functions, |a: &FunctionProfile, b| {
        (b.cycles, a.own_cycles).cmp(&(a.cycles, b.own_cycles))
    })
}
