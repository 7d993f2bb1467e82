//! Turns the micro-operations of hot blocks into x86-64 code.
//!
//! The interpreter remains the definition: translated code hands it every operation that is rare,
//! and every access that it can't prove harmless. All of this crate's `unsafe` is in [`host`].

// The assembler converts each register's number to the type that it has.
#![allow(clippy::useless_conversion)]

/// Assembles for x86-64 whatever the host is.
macro_rules! x64 {
    ($assembler:expr; $($code:tt)*) => {{
        #[allow(unused_imports)]
        use dynasmrt::{DynasmApi, DynasmLabelApi};
        dynasmrt::dynasm!($assembler; .arch x64; $($code)*)
    }};
}

mod accesses;
mod arithmetic;
mod fates;
#[allow(unsafe_code)]
mod host;
mod registers;
mod writer;

use std::ops::Range;
use std::rc::Rc;

use self::host::Translations;
use super::blocks::Block;
use super::micro::Action;
use super::state::State;
use crate::fast_paths::Policy;
use crate::fault::BlockFault;
use crate::memory::Memory;

const HOST_IS_SUPPORTED: bool = cfg!(all(target_arch = "x86_64", unix));

/// What a translation costs, in micro-operations interpreted: at all, and for each of its own.
const FIXED_COST: usize = 6000;
const COST_PER_MICRO: usize = 100;
/// What the hart spends between blocks, in the same units.
const DISPATCH_COST: usize = 4;

/// How far a block is from being translated.
#[derive(Clone, Copy)]
pub(super) enum Heat {
    Runs(usize),
    Translated(usize),
    Unfit,
}

impl Default for Heat {
    fn default() -> Self {
        Heat::Runs(0)
    }
}

/// How far translated code may go on from block to block.
#[derive(Default)]
pub(crate) struct Reach {
    /// Another block starts only while fewer than this many have run.
    pub(crate) instructions: u64,
    pub(crate) addresses: Range<u64>,
}

/// One block or more that have run.
pub(crate) struct Ran<'a> {
    pub(crate) last: &'a Block,
    pub(crate) instructions_before_last: u64,
    /// The next address, or the last block's fault.
    pub(crate) outcome: Result<u64, BlockFault>,
}

impl Ran<'_> {
    /// Those that were completed.
    fn instructions(&self) -> u64 {
        let of_last = match self.outcome {
            Ok(_) => self.last.outline.shapes.len(),
            Err((place, _)) => place,
        };
        self.instructions_before_last + of_last as u64
    }
}

pub(crate) struct Translator {
    pub(crate) policy: Policy,
    /// The instructions that have run as translated code.
    pub(crate) instructions: u64,
    translations: Option<Box<Translations>>,
}

impl Translator {
    pub(super) fn new() -> Self {
        Translator {
            policy: Policy::default(),
            instructions: 0,
            translations: None,
        }
    }

    /// Lets every block start cold again.
    pub(crate) fn forget(&mut self) {
        for block in self.translations.take().iter().flat_map(|all| all.blocks()) {
            block.heat.take();
        }
    }

    /// Runs a block by the fastest means. With `LOG`, which must be the same until the next
    /// [`forget`](Self::forget), it keeps its accesses and goes no further.
    #[inline(always)]
    pub(crate) fn run<'a, const LOG: bool>(
        &'a mut self,
        block: &'a Rc<Block>,
        state: &mut State,
        memory: &mut Memory,
        reach: Reach,
    ) -> Ran<'a> {
        if let Heat::Runs(runs) = block.heat.get() {
            let micros = block.code.micros.len();
            block.heat.set(Heat::Runs(runs + 1));
            let is_hot = runs * (micros + DISPATCH_COST) >= FIXED_COST + micros * COST_PER_MICRO;
            if is_hot || self.policy == Policy::Always {
                self.translate(block, state, memory, LOG);
            }
        }
        if let (Heat::Translated(number), Some(all)) = (block.heat.get(), &mut self.translations) {
            let ran = all.run::<LOG>(number, state, memory, reach);
            self.instructions += ran.instructions();
            return ran;
        }
        Ran {
            last: block,
            instructions_before_last: 0,
            outcome: state.run::<LOG>(block, memory),
        }
    }

    #[cold]
    fn translate(&mut self, block: &Rc<Block>, state: &State, memory: &Memory, logs: bool) {
        block.heat.set(Heat::Unfit);
        // The hart has to see a barrier, and vector code spends its time in the lanes.
        let mut generals = block.code.generals.iter();
        if !HOST_IS_SUPPORTED
            || self.policy == Policy::Never
            || block.outline.footprints.iter().any(|each| each.barrier)
            || generals.any(|general| matches!(general.action, Action::Vector(_)))
        {
            return;
        }
        if self.translations.as_ref().is_some_and(|all| all.is_full()) {
            self.forget();
        }
        let new = || Box::new(Translations::new(logs, memory.has_tables()));
        match (self.translations.get_or_insert_with(new)).add(block, state) {
            Some(number) => block.heat.set(Heat::Translated(number)),
            // The host gives no memory that can be executed.
            None => {
                self.forget();
                self.policy = Policy::Never;
            }
        }
    }
}
