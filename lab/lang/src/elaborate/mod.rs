//! Checks a file by running it. Whatever is known at compile time is computed, and whatever is
//! not becomes an operation of the entry point or instruction being built.

mod builtins;
mod calls;
mod control;
mod expressions;
mod loops;
mod memory;
mod methods;
pub(crate) mod modules;
mod named;
mod operators;
pub(crate) mod places;
pub(crate) mod registers;
mod routines;
mod signed;
pub(crate) mod sink;
mod spelling;
mod types;
pub(crate) mod value;

use std::rc::Rc;

use crate::isa::InstructionSet;
use crate::syntax::ast::{Name, Pattern};
use crate::syntax::{Files, Span};
use crate::{Diagnostic, Resolver, limits};
use modules::Module;
use sink::{ProgramParts, Sink};
use value::Value;

pub(crate) type Checked<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Kernel,
    Instructions,
}

pub(crate) struct Elaborator<'a> {
    pub language: Language,
    pub files: Files,
    pub resolver: &'a dyn Resolver,
    pub modules: Vec<Module>,
    /// The modules being loaded, outermost first.
    pub loading: Vec<usize>,
    /// Values for parameters that no import sets, and whether each has been used.
    pub overrides: Vec<(String, i128, bool)>,
    /// The instruction set that a kernel is checked for, or the one being read.
    pub isa: std::borrow::Cow<'a, InstructionSet>,
    /// Whether the base being read has declared its descriptor, or something has depended on it.
    pub descriptor_is_settled: bool,
    /// Whether the vector instruction being checked has depended on the width of its elements.
    pub element_was_read: bool,
    pub program: ProgramParts,
    pub sink: Sink,
    pub scope: Scope,
    pub slots: Vec<Slot>,
    calls: Vec<CallFrame>,
    instances: Vec<routines::Instance>,
    /// How many run-time loops enclose the code being checked.
    loop_depth: usize,
    serial: u64,
    steps: u64,
    depth: usize,
}

/// What names mean: a module's items, under the slots from `floor` up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope {
    pub module: usize,
    pub floor: usize,
}

/// A local variable.
pub(crate) struct Slot {
    name: Name,
    pub value: Value,
    mutable: bool,
    /// Tells it from later variables in the same place.
    serial: u64,
    /// It may be assigned only at this depth of run-time loops.
    loop_depth: usize,
}

struct CallFrame {
    function: Rc<str>,
    site: Span,
    origin: Option<crate::kernel::OriginId>,
}

/// Runs `work` on a stack that is deep enough for the limits, whatever the caller's is.
pub(crate) fn on_deep_stack<T: Send>(work: impl FnOnce() -> Checked<T> + Send) -> Checked<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(limits::STACK_BYTES)
            .spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| {
            Diagnostic::new(format!("can't start a thread: {cause}"))
                .help("raise the limit on memory (`ulimit -v`) or on processes (`ulimit -u`)")
        })?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl<'a> Elaborator<'a> {
    pub(crate) fn new(
        language: Language,
        resolver: &'a dyn Resolver,
        isa: std::borrow::Cow<'a, InstructionSet>,
    ) -> Self {
        Self {
            language,
            files: Files::default(),
            resolver,
            modules: Vec::new(),
            loading: Vec::new(),
            overrides: Vec::new(),
            isa,
            descriptor_is_settled: false,
            element_was_read: false,
            program: ProgramParts::default(),
            sink: Sink::Constant,
            scope: Scope::default(),
            slots: Vec::new(),
            calls: Vec::new(),
            instances: Vec::new(),
            loop_depth: 0,
            serial: 0,
            steps: 0,
            depth: 0,
        }
    }

    #[cold]
    pub(crate) fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.files.locate(span))
    }

    #[cold]
    pub(crate) fn mismatch(&self, span: Span, wanted: &str, found: &Value) -> Diagnostic {
        self.error(
            span,
            format!("expected {wanted}, found {}", found.describe()),
        )
        .label(format!("expected {wanted}"))
    }

    pub(crate) fn word_bits(&self, span: Span) -> Checked<u32> {
        match self.isa.word_bits {
            0 => Err(self
                .error(span, "the size of `word` is not set yet")
                .help("put `word 64;` before this, in the base")),
            bits => Ok(bits),
        }
    }

    /// Counts work against the limit on evaluation.
    pub(crate) fn charge(&mut self, steps: usize, span: Span) -> Checked<()> {
        self.steps = self.steps.saturating_add(steps as u64);
        if self.steps > limits::EVALUATION_STEPS {
            let millions = limits::EVALUATION_STEPS / 1_000_000;
            return Err(self
                .error(
                    span,
                    format!("compile-time evaluation takes over {millions} million steps"),
                )
                .help("look for a loop that never ends, or move the work into an entry point"));
        }
        Ok(())
    }

    /// Runs `work` one level deeper.
    #[inline]
    fn descend<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.charge(1, span)?;
        if self.depth == limits::EVALUATION_DEPTH {
            return Err(self
                .error(
                    span,
                    format!(
                        "evaluation nests over {} levels deep",
                        limits::EVALUATION_DEPTH
                    ),
                )
                .help("calls are inlined, so recursion must end on a compile-time condition"));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Runs `work`, then forgets the variables that it declared.
    pub(crate) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let height = self.slots.len();
        let result = work(self);
        self.slots.truncate(height);
        result
    }

    /// Runs `work` where it sees `module`'s items and no variables.
    pub(crate) fn in_module<T>(
        &mut self,
        module: usize,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let outer = std::mem::replace(
            &mut self.scope,
            Scope {
                module,
                floor: self.slots.len(),
            },
        );
        let result = self.scoped(work);
        self.scope = outer;
        result
    }

    /// Runs `work` with its operations going to `sink`, and returns that too.
    pub(crate) fn with_sink<T>(
        &mut self,
        sink: Sink,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<(T, Sink)> {
        let outer = std::mem::replace(&mut self.sink, sink);
        let result = work(self);
        let sink = std::mem::replace(&mut self.sink, outer);
        Ok((result?, sink))
    }

    /// Runs `work` as the body of `function`, which origins will name.
    pub(crate) fn in_function<T>(
        &mut self,
        function: &Name,
        site: Span,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        self.calls.push(CallFrame {
            function: Rc::clone(&function.text),
            site,
            origin: None,
        });
        let result = work(self);
        self.calls.pop();
        result
    }

    pub(crate) fn declare(&mut self, name: &Name, value: Value, mutable: bool) {
        self.serial += 1;
        self.slots.push(Slot {
            name: name.clone(),
            value,
            mutable,
            serial: self.serial,
            loop_depth: self.loop_depth,
        });
    }

    fn find_slot(&mut self, name: &Name) -> Option<usize> {
        let floor = self.scope.floor;
        let place = self.slots[floor..]
            .iter()
            .rposition(|slot| slot.name.symbol == name.symbol);
        // Searching is quick, but not free in a function with thousands of variables.
        self.steps += (self.slots.len() - floor - place.unwrap_or(0)) as u64 / 64;
        place.map(|place| floor + place)
    }

    pub(crate) fn bind(&mut self, pattern: &Pattern, value: Value) -> Checked<()> {
        match pattern {
            Pattern::Ignore => {}
            Pattern::Bind { name, mutable } => self.declare(name, value, *mutable),
            Pattern::Parts(patterns, span) => {
                for (pattern, part) in
                    patterns
                        .iter()
                        .zip(self.parts(value, patterns.len(), *span)?)
                {
                    self.bind(pattern, part)?;
                }
            }
        }
        Ok(())
    }
}
