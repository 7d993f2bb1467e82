//! Bundles, short instructions, branch relaxation and encoding.

mod bundles;
mod runs;

use std::ops::Range;

use cyclesmith_lang::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::capabilities::toolkit::Toolkit;
use crate::ir::code::{Chunk, Operand, Placed};
use crate::ir::function::Transfer;
use crate::ir::graph::Mark;
use crate::ir::layout::Layout;
use runs::{Label, Runs, fields};

pub(crate) struct Emitted {
    pub code: Vec<u8>,
    pub placed: Vec<Placed>,
    /// The addresses of each unit.
    pub ranges: Vec<Range<u64>>,
    /// The address of each block, by its unit and its number there.
    pub blocks: FxHashMap<(usize, usize), u64>,
}

/// Lays out units one after another from `start`. Each has its routine's number, if it is one.
pub(crate) fn emit(
    units: Vec<(Option<usize>, Vec<Chunk>)>,
    toolkit: &Toolkit<'_>,
    start: u64,
    layout: &mut Layout<'_>,
) -> Result<Emitted, Diagnostic> {
    let (target, count) = (toolkit.target, units.len());
    let mut runs = Runs::new(toolkit, start);
    for (place, (routine, mut chunks)) in units.into_iter().enumerate() {
        drop_needless_jumps(&mut chunks, toolkit);
        routine
            .into_iter()
            .for_each(|routine| runs.label(Label::Routine(routine)));
        chunks
            .into_iter()
            .for_each(|chunk| add_chunk(&mut runs, place, chunk));
        runs.label(Label::End(place));
    }
    let labels = runs.settle(!layout.program.compact)?;
    for (label, &address) in &labels {
        if let Label::Return(word) = *label {
            layout.fill(word, address.into());
        }
    }
    let (mut code, mut placed) = (Vec::new(), Vec::new());
    for (instruction, distance) in runs.instructions(&labels) {
        let (address, fields) = (
            start + code.len() as u64,
            fields(target, instruction, distance),
        );
        target.encode(instruction.index, &fields, &mut code)?;
        let Mark {
            origin,
            class,
            secret,
        } = instruction.mark;
        placed.push(Placed {
            address,
            instruction: instruction.index,
            fields,
            origin,
            class,
            secret,
            secret_address: instruction.secret_address,
            secret_branch: secret && instruction.operands.contains(&Operand::Label),
        });
    }
    let ends = || (0..count).map(|place| labels[&Label::End(place)]);
    let starts = std::iter::once(start).chain(ends());
    let ranges = starts.zip(ends()).map(|(start, end)| start..end).collect();
    let blocks = labels.iter().filter_map(|(label, &address)| match *label {
        Label::Block(unit, block) => Some(((unit, block), address)),
        _ => None,
    });
    Ok(Emitted {
        code,
        placed,
        ranges,
        blocks: blocks.collect(),
    })
}

fn add_chunk(runs: &mut Runs<'_>, unit: usize, chunk: Chunk) {
    if let Some(label) = chunk.label {
        runs.label(Label::Block(unit, label));
    }
    let goal = chunk
        .last
        .as_ref()
        .and_then(|(last, goal)| match last.transfer {
            Some(Transfer::Call(callee)) => Some(Label::Routine(callee)),
            _ => goal.map(|goal| Label::Block(unit, goal)),
        });
    runs.push(chunk.code, chunk.last.map(|(last, _)| last), goal);
    if let Some(word) = chunk.return_word {
        runs.label(Label::Return(word));
    }
}

/// Removes each jump over nothing.
fn drop_needless_jumps(chunks: &mut [Chunk], toolkit: &Toolkit<'_>) {
    // The labels that have the same address as the end of the chunk at hand.
    let mut next = FxHashSet::default();
    for chunk in chunks.iter_mut().rev() {
        chunk.last.take_if(|(last, goal)| {
            last.index == toolkit.jump(last.mark).index
                && goal.is_some_and(|goal| next.contains(&goal))
        });
        if !chunk.code.is_empty() || chunk.last.is_some() {
            next.clear();
        }
        next.extend(chunk.label);
    }
}
