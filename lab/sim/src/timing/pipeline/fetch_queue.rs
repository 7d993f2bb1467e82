//! An in-order core's fetch when it runs on its own: a piece of code in each cycle, into a queue.
//! What it gains while the core stalls hides a later miss or taken branch.

use super::{Cursor, Pipeline};
use crate::record::{Cause, Timing};
use crate::timing::Shape;
use crate::timing::keeper::Keeper;

pub(super) struct FetchQueue {
    piece_bits: u32,
    /// The latest piece, or none after a jump, and the cycle of its fetch.
    piece: Option<u64>,
    pub(super) fetched: u64,
    /// No piece comes before this.
    earliest: u64,
    /// A ring of the cycles in which the core finished with the pieces before that.
    finished: Vec<u64>,
    oldest: usize,
    /// Whether the latest instruction waited in the decoder's buffer of half a word. If it is a jump,
    /// the first half of its target can enter as it leaves.
    pub(super) is_buffered: bool,
}

impl FetchQueue {
    pub(super) fn new(piece_bytes: u32, depth: u32) -> Self {
        FetchQueue {
            piece_bits: piece_bytes.ilog2(),
            piece: None,
            fetched: 0,
            earliest: 0,
            finished: vec![0; depth as usize],
            oldest: 0,
            is_buffered: false,
        }
    }

    pub(super) fn keep(&mut self, keeper: &mut impl Keeper) {
        let mut piece = self.piece.unwrap_or(u64::MAX);
        keeper.address(&mut piece);
        self.piece = Some(piece).filter(|&piece| piece != u64::MAX);
        self.finished.rotate_left(std::mem::take(&mut self.oldest));
        keeper.cycles(&mut self.finished);
        keeper.cycles([&mut self.fetched, &mut self.earliest]);
        self.is_buffered = keeper.number(self.is_buffered.into()) != 0;
    }

    /// Fetch goes on elsewhere, from this cycle.
    pub(super) fn redirect(&mut self, cycle: u64) {
        (self.piece, self.earliest) = (None, cycle);
    }

    /// The same after a taken branch that fetch has foreseen.
    pub(super) fn follow(&mut self, pause: u64) {
        self.redirect(self.fetched + 1 + pause);
    }

    /// The latest piece is fetched again, in this cycle.
    pub(super) fn replay(&mut self, cycle: u64) {
        (self.fetched, self.earliest) = (cycle, cycle + 1);
    }
}

impl Pipeline {
    /// The cycle in which the last of an instruction is fetched, and what held that up.
    #[inline(always)]
    pub(super) fn through_queue(
        &mut self,
        cursor: &mut Cursor,
        shape: &Shape,
    ) -> Option<(u64, Cause)> {
        let queue = self.fetch_queue.as_mut()?;
        let follows_in_word = queue.piece.is_some() && !shape.address.is_multiple_of(4);
        let (is_short, was_buffered) = (shape.length == 2, queue.is_buffered);
        queue.is_buffered =
            is_short && (follows_in_word || (was_buffered && shape.control.is_some()));
        let (bits, mut cause) = (queue.piece_bits, Cause::FetchWidth);
        let last = (shape.address + u64::from(shape.length) - 1) >> bits;
        let first = queue.piece.map_or(shape.address >> bits, |piece| piece + 1);
        for piece in first..last + 1 {
            let queue = self.fetch_queue.as_mut()?;
            queue.finished[queue.oldest] = cursor.issue;
            queue.oldest = if queue.oldest + 1 == queue.finished.len() {
                0
            } else {
                queue.oldest + 1
            };
            let has_room = (queue.finished[queue.oldest] + 1).saturating_sub(Timing::FRONT_END);
            let asked = queue.earliest.max(has_room);
            let arrives = self.fetch_line(cursor, piece << bits, asked);
            if arrives > asked {
                cause = Cause::InstructionMiss;
            }
            let queue = self.fetch_queue.as_mut()?;
            queue.piece = Some(piece);
            queue.replay(arrives);
        }
        Some((self.fetch_queue.as_ref()?.fetched, cause))
    }
}
