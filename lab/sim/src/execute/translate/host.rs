//! Keeps translated code, enters it, and takes its calls for help.
//!
//! The code comes only from [`writer`], and touches only this: the slots, which every `u16` is in
//! bounds of; its own [`Context`] and the links; a lookup table of its block, after a check of the
//! index; the addresses in the log; the memory's windows, and its table after a check of the index;
//! and a frame or its stamps, after a check against a window.
//! Its memory is writable or executable, and never both.

use std::ptr::NonNull;
use std::rc::Rc;

use dynasmrt::mmap::ExecutableBuffer;

use super::writer::{self, Setting};
use super::{Ran, Reach};
use crate::execute::blocks::Block;
use crate::execute::slots::NEXT_PC;
use crate::execute::state::State;
use crate::fault::BlockFault;
use crate::memory::{HostView, Memory};
use crate::record::Access;

/// Changing the protection of a stretch takes longer, the longer it is.
const CHUNK_BYTES: usize = 1 << 16;
const MOST_BYTES: usize = 1 << 26;
const CODE_ALIGNMENT: usize = 32;
pub(super) const LINKS: usize = 1024;

/// Where translated code goes on for the block at `pc`, whose place in the table is by its low bits.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Link {
    pub(super) pc: u64,
    pub(super) code: *const u8,
}

struct Translation {
    block: Rc<Block>,
    /// For a call from Rust, and for a jump from another block.
    entry: *const u8,
    body: *const u8,
    /// Those that it logs, but for their addresses.
    accesses: Vec<Access>,
    stores: bool,
}

/// What running code reads, and what it leaves.
#[repr(C)]
pub(super) struct Context<'a> {
    pub(super) slots: *mut u64,
    pub(super) view: HostView,
    pub(super) log: *mut Access,
    pub(super) links: *const Link,
    /// It goes on to another block only while this is above zero, and only within the stretch.
    pub(super) budget: i64,
    pub(super) stretch_start: u64,
    pub(super) stretch_length: u64,
    /// The number of the last block.
    pub(super) block: u32,
    /// What was left of the budget when a device ended the run.
    unspent: i64,
    logs: bool,
    fault: Option<BlockFault>,
    all: &'a [Translation],
    state: &'a mut State,
    memory: &'a mut Memory,
}

pub(super) struct Translations {
    all: Vec<Translation>,
    chunks: Vec<ExecutableBuffer>,
    bytes: usize,
    links: [Link; LINKS],
    logs: bool,
    has_tables: bool,
}

impl Translations {
    pub(super) fn new(logs: bool, has_tables: bool) -> Self {
        Translations {
            all: Vec::new(),
            chunks: Vec::new(),
            bytes: 0,
            // Each names an address that belongs in another place, so none is followed.
            links: std::array::from_fn(|place| Link {
                pc: 2 * (place as u64 + 1),
                code: std::ptr::null(),
            }),
            logs,
            has_tables,
        }
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.all.iter().map(|translation| &*translation.block)
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    /// Gives the translation's number. After `None`, there are none.
    pub(super) fn add(&mut self, block: &Rc<Block>, state: &State) -> Option<usize> {
        let setting = Setting {
            number: self.all.len() as i32,
            logs: self.logs,
            has_tables: self.has_tables,
            helper: help as *const () as i64,
        };
        let written = writer::write(block, state, setting);
        let Some(entry) = self.keep(&written.code) else {
            *self = Translations::new(self.logs, self.has_tables);
            return None;
        };
        self.all.push(Translation {
            block: block.clone(),
            entry,
            body: entry.wrapping_add(written.body),
            accesses: written.accesses,
            stores: written.stores,
        });
        Some(self.all.len() - 1)
    }

    fn keep(&mut self, code: &[u8]) -> Option<*const u8> {
        let length = code.len().next_multiple_of(CODE_ALIGNMENT);
        let chunk = match (self.chunks).pop_if(|last| last.len() + length <= last.size()) {
            Some(last) => last,
            None => ExecutableBuffer::new(length.max(CHUNK_BYTES)).ok()?,
        };
        let (start, mut chunk) = (chunk.len(), chunk.make_mut().ok()?);
        chunk.set_len(start + length);
        chunk[start..][..code.len()].copy_from_slice(code);
        let chunk = chunk.make_exec().ok()?;
        let entry = chunk[start..].as_ptr();
        self.chunks.push(chunk);
        self.bytes += length;
        Some(entry)
    }

    #[inline(always)]
    pub(super) fn run<const LOG: bool>(
        &mut self,
        number: usize,
        state: &mut State,
        memory: &mut Memory,
        reach: Reach,
    ) -> Ran<'_> {
        assert!(self.logs == LOG && self.has_tables == memory.has_tables());
        let first = &self.all[number];
        if LOG {
            state.log.clear();
            state.log.accesses.extend_from_slice(&first.accesses);
        } else {
            let (pc, code) = (first.block.outline.start, first.body);
            self.links[(pc / 2) as usize % LINKS] = Link { pc, code };
        }
        state.changed |= first.stores;
        let budget = reach.instructions.min(i64::MAX as u64) as i64;
        let mut context = Context {
            slots: state.slots.as_mut_ptr(),
            view: memory.host_view(),
            log: state.log.accesses.as_mut_ptr(),
            links: self.links.as_ptr(),
            budget,
            stretch_start: reach.addresses.start,
            stretch_length: reach.addresses.end - reach.addresses.start,
            block: number as u32,
            unspent: 0,
            logs: LOG,
            fault: None,
            all: &self.all,
            state,
            memory,
        };
        // SAFETY: `entry`, like every link that can be followed, is code that `writer` made for
        // these settings, in a chunk that is executable and lives as long as `self`. It keeps to
        // the C calling convention. Every pointer in the context was taken just now, and the log
        // has as many entries as the code fills.
        unsafe {
            let entry: extern "C" fn(*mut Context) = std::mem::transmute(first.entry);
            entry(&raw mut context);
        }
        let last = &*self.all[context.block as usize].block;
        let finished = (budget - context.unspent - context.budget) as u64;
        let (instructions_before_last, outcome) = match context.fault {
            Some(fault) => (finished, Err(fault)),
            None => (
                finished - last.outline.shapes.len() as u64,
                Ok(context.state.slots[usize::from(NEXT_PC)]),
            ),
        };
        Ran {
            last,
            instructions_before_last,
            outcome,
        }
    }
}

/// Interprets one micro-operation, whose access if any has the number `access`. False on a fault.
extern "C" fn help(mut context: NonNull<Context>, micro: u32, access: u32, block: u32) -> bool {
    // SAFETY: translated code passes the context that it was entered with, and stands still meanwhile.
    let context = unsafe { context.as_mut() };
    let (state, memory) = (&mut *context.state, &mut *context.memory);
    let translation = &context.all[block as usize];
    let outcome = state.run_one(
        &translation.block.code,
        micro as usize,
        memory,
        context.logs,
    );
    if context.logs && state.log.accesses.len() > translation.accesses.len() {
        state.log.accesses.swap_remove(access as usize);
    }
    if memory.has_device_stores() {
        context.unspent += std::mem::take(&mut context.budget);
    }
    (context.view, context.log) = (memory.host_view(), state.log.accesses.as_mut_ptr());
    context.fault = outcome.err();
    context.fault.is_none()
}
