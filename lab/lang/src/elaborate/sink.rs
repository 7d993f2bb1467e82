//! Where run-time operations go.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::registers::UpdatedRegister;
use super::value::{Array, Scalar};
use super::{Checked, Elaborator};
use crate::kernel::{self, Failure, Origin, OriginId, Region, RegionKind, Statement};
use crate::ops::{Compute, NodeId};
use crate::syntax::Span;
use crate::{Diagnostic, isa, limits};

pub(crate) enum Sink {
    /// Nowhere: everything must be known.
    Constant,
    Entry(EntrySink),
    Meaning(MeaningSink),
}

#[derive(Default)]
pub(crate) struct EntrySink {
    pub nodes: Vec<kernel::Node>,
    pub block: Vec<Statement>,
    /// How many run-time branches and loops enclose `block`.
    pub depth: usize,
    pub lanes_depth: Option<usize>,
    operations: usize,
    constants: HashMap<(u128, u32), NodeId>,
}

#[derive(Default)]
pub(crate) struct MeaningSink {
    pub meaning: isa::Meaning,
    /// The condition under which the code being checked runs.
    pub guard: Option<NodeId>,
    pub updated: Vec<UpdatedRegister>,
    /// Present in a vector instruction.
    pub element_bits: Option<u32>,
    computed: HashMap<(Compute, u32), NodeId>,
}

/// What a kernel's entry points share.
#[derive(Default)]
pub(crate) struct ProgramParts {
    pub regions: Vec<Region>,
    pub routines: Vec<kernel::Routine>,
    pub origins: Vec<Origin>,
    pub instructions: Vec<(usize, isa::Instruction)>,
    pub variant_causes: Vec<usize>,
    origin_ids: HashMap<(Span, Option<OriginId>), OriginId>,
    /// Constant tables by identity. Each is held, so that its address stays its own.
    tables: HashMap<*const Array, (Rc<Array>, usize)>,
    memory_bytes: usize,
}

/// The size in memory of a word of `width` bits.
pub(crate) fn stored_width(width: u32) -> u32 {
    width.next_power_of_two().max(8)
}

impl Elaborator<'_> {
    pub(crate) fn origin(&mut self, span: Span) -> OriginId {
        self.origin_in_call(span, self.calls.len().saturating_sub(1))
    }

    fn origin_in_call(&mut self, span: Span, call: usize) -> OriginId {
        if call > 0 && self.calls[call].origin.is_none() {
            self.calls[call].origin = Some(self.origin_in_call(self.calls[call].site, call - 1));
        }
        let frame = self.calls.get(call);
        let caller = frame.and_then(|frame| frame.origin);
        *self
            .program
            .origin_ids
            .entry((span, caller))
            .or_insert_with(|| {
                let function = frame.map_or("", |frame| &frame.function).into();
                self.program.origins.push(Origin {
                    location: self.files.locate(span),
                    function,
                    caller,
                });
                OriginId(self.program.origins.len() as u32 - 1)
            })
    }

    #[cold]
    pub(crate) fn not_constant(&self, span: Span) -> Diagnostic {
        self.error(span, "this is not known at compile time")
            .label("needed at compile time")
    }

    pub(crate) fn entry_sink(&mut self, span: Span) -> Checked<&mut EntrySink> {
        match self.sink {
            Sink::Entry(EntrySink {
                operations: limits::ENTRY_OPERATIONS..,
                ..
            }) => Err(self
                .error(
                    span,
                    format!(
                        "this entry point or routine grows past {} operations",
                        limits::ENTRY_OPERATIONS
                    ),
                )
                .help("unroll less, make large functions routines, and pass large arrays by reference")),
            Sink::Entry(ref mut sink) => {
                sink.operations += 1;
                Ok(sink)
            }
            Sink::Constant => Err(self.not_constant(span)),
            Sink::Meaning(_) => {
                Err(self.error(span, "only a kernel can do this, not an instruction"))
            }
        }
    }

    pub(crate) fn meaning_sink(&mut self, span: Span) -> Checked<&mut MeaningSink> {
        match self.sink {
            Sink::Meaning(MeaningSink { ref meaning, .. })
                if meaning.nodes.len() + meaning.effects.len() >= limits::MEANING_OPERATIONS =>
            {
                Err(self.error(
                    span,
                    format!(
                        "this instruction grows past {} operations",
                        limits::MEANING_OPERATIONS
                    ),
                ))
            }
            Sink::Meaning(ref mut sink) => Ok(sink),
            Sink::Constant => Err(self.not_constant(span)),
            Sink::Entry(_) => {
                Err(self.error(span, "only an instruction can do this, not a kernel"))
            }
        }
    }

    /// Adds a node to the entry point, without a statement to set it.
    pub(crate) fn entry_node(&mut self, op: kernel::Op, width: u32, span: Span) -> Checked<NodeId> {
        let origin = self.origin(span);
        let sink = self.entry_sink(span)?;
        sink.nodes.push(kernel::Node {
            op,
            width,
            origin,
            secret: false,
        });
        Ok(NodeId(sink.nodes.len() as u32 - 1))
    }

    pub(crate) fn define(&mut self, op: kernel::Op, width: u32, span: Span) -> Checked<Scalar> {
        let id = self.entry_node(op, width, span)?;
        if let Sink::Entry(sink) = &mut self.sink {
            sink.block.push(Statement::Define(id));
        }
        Ok(Scalar::Dynamic(id, width.into()))
    }

    pub(crate) fn emit(
        &mut self,
        span: Span,
        statement: impl FnOnce(OriginId) -> Statement,
    ) -> Checked<()> {
        let origin = self.origin(span);
        self.entry_sink(span)?.block.push(statement(origin));
        Ok(())
    }

    pub(crate) fn meaning_node(&mut self, op: isa::Op, width: u32, span: Span) -> Checked<NodeId> {
        self.charge(8, span)?;
        let nodes = &mut self.meaning_sink(span)?.meaning.nodes;
        nodes.push(isa::Node { op, width });
        Ok(NodeId(nodes.len() as u32 - 1))
    }

    /// Adds an effect to the instruction, given the condition under which it happens.
    pub(crate) fn effect(
        &mut self,
        span: Span,
        effect: impl FnOnce(Option<NodeId>) -> isa::Effect,
    ) -> Checked<()> {
        let sink = self.meaning_sink(span)?;
        sink.meaning.effects.push(effect(sink.guard));
        Ok(())
    }

    pub(crate) fn compute(&mut self, compute: Compute, width: u32, span: Span) -> Checked<NodeId> {
        match (&self.sink, compute) {
            (Sink::Meaning(sink), _) => {
                if let Some(&id) = sink.computed.get(&(compute, width)) {
                    return Ok(id);
                }
                let id = self.meaning_node(isa::Op::Compute(compute), width, span)?;
                self.meaning_sink(span)?
                    .computed
                    .insert((compute, width), id);
                Ok(id)
            }
            (Sink::Entry(sink), Compute::Constant(value)) => {
                if let Some(&id) = sink.constants.get(&(value, width)) {
                    return Ok(id);
                }
                let id = self.entry_node(kernel::Op::Compute(compute), width, span)?;
                self.entry_sink(span)?.constants.insert((value, width), id);
                Ok(id)
            }
            _ => {
                let value = self.define(kernel::Op::Compute(compute), width, span)?;
                self.node(value, span)
            }
        }
    }

    /// The node that holds a typed number.
    pub(crate) fn node(&mut self, scalar: Scalar, span: Span) -> Checked<NodeId> {
        match scalar {
            Scalar::Dynamic(id, _) => Ok(id),
            Scalar::Known(value, width) => self.compute(Compute::Constant(value), width.bits, span),
            Scalar::Int(_) => Err(self.untyped(span)),
        }
    }

    /// What computes a node, if nothing but other nodes does.
    pub(crate) fn computation(&self, id: NodeId) -> Option<Compute> {
        match &self.sink {
            Sink::Entry(sink) => match sink.nodes[id.index()].op {
                kernel::Op::Compute(compute) => Some(compute),
                _ => None,
            },
            Sink::Meaning(sink) => match sink.meaning.node(id).op {
                isa::Op::Compute(compute) => Some(compute),
                _ => None,
            },
            Sink::Constant => None,
        }
    }

    /// Fails now if `holds` is known to be false, and has the interpreter check it if unknown.
    pub(crate) fn require(&mut self, holds: Scalar, span: Span, message: &str) -> Checked<()> {
        match holds {
            Scalar::Dynamic(..) if matches!(self.sink, Sink::Meaning(_)) => Ok(()),
            Scalar::Dynamic(holds, _) => self.emit(span, |origin| Statement::Check {
                holds,
                failure: Failure::Message(message.into()),
                origin,
            }),
            Scalar::Known(1, _) => Ok(()),
            _ => Err(self.error(span, message)),
        }
    }

    pub(crate) fn add_region(&mut self, region: Region, span: Span) -> Checked<usize> {
        let length = match &region.kind {
            RegionKind::Constant(words) | RegionKind::State(words) => words.len(),
            RegionKind::Buffer(length) => *length,
            RegionKind::Parameter => 0,
        };
        self.charge(length, span)?;
        self.program.memory_bytes += (length * region.width as usize / 8).max(16);
        if self.program.memory_bytes > limits::MEMORY_BYTES {
            let limit = limits::MEMORY_BYTES >> 20;
            return Err(self.error(
                span,
                format!("the kernel's tables, state and buffers pass {limit} MiB"),
            ));
        }
        self.program.regions.push(region);
        Ok(self.program.regions.len() - 1)
    }

    /// The words of an array that is indexed at run time.
    pub(crate) fn table_words(&mut self, array: &Array, span: Span) -> Checked<Arc<[u128]>> {
        self.charge(array.items.len(), span)?;
        let words = array.items.iter().map(|item| match item {
            Scalar::Known(word, _) => Ok(*word),
            Scalar::Int(_) => Err(self
                .error(span, "a table indexed at run time needs a type")
                .help("declare it with one, as in `const TABLE: [u8; 256] = ...`")),
            Scalar::Dynamic(..) => Err(self.held_in_registers(span)),
        });
        words.collect()
    }

    #[cold]
    pub(crate) fn held_in_registers(&self, span: Span) -> Diagnostic {
        self.error(
            span,
            "this array is held in registers, but its index is not known at compile time",
        )
        .help("use `unroll for`, or put the array in memory with `buffer` or `state`")
    }

    /// The region that holds a constant array.
    pub(crate) fn table_region(&mut self, array: &Rc<Array>, span: Span) -> Checked<usize> {
        if let Some(&(_, region)) = self.program.tables.get(&Rc::as_ptr(array)) {
            return Ok(region);
        }
        let words = self.table_words(array, span)?;
        let width = stored_width(array.width.map_or(8, |width| width.bits));
        self.charge(self.program.regions.len(), span)?;
        let equal = self.program.regions.iter().position(|region| {
            region.width == width
                && matches!(&region.kind, RegionKind::Constant(other) if *other == words)
        });
        let region = match equal {
            Some(region) => region,
            None => {
                let name = self.name_of_table(array).unwrap_or_else(|| "table".into());
                self.add_region(
                    Region {
                        name,
                        width,
                        kind: RegionKind::Constant(words),
                        secret: false,
                    },
                    span,
                )?
            }
        };
        self.program
            .tables
            .insert(Rc::as_ptr(array), (Rc::clone(array), region));
        Ok(region)
    }
}
