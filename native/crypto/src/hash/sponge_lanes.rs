//! Runs many sponges at once, and gives a lane the next when its own ends. They need have nothing in
//! common, so one long hash can run beside many short ones.

use super::Hash;
pub(crate) use super::keccak::State;
use super::keccak::{self, MOST_STATES, STATE_LEN};
use super::sponge::Suffix;
use super::xof::Xof;
use crate::Backend;
use crate::block::kernel::xor;
use crate::simd::Aligned;
use crate::wipe::wipe;

/// A message in parts, and the place for as much output as is wanted.
pub(crate) struct Job<'a> {
    rate: usize,
    next: Next,
    start: &'a State,
    input: [&'a [u8]; 4],
    output: &'a mut [u8],
}

/// What follows the input.
#[derive(Clone, Copy)]
enum Next {
    Pad(Suffix),
    Squeeze,
    /// The output is the whole state.
    Pause,
}

/// One byte of a job's input.
pub(crate) fn byte(value: usize) -> &'static [u8] {
    static ALL: [u8; 256] = {
        let (mut all, mut value) = ([0; 256], 0);
        while value < 256 {
            all[value] = value as u8;
            value += 1;
        }
        all
    };
    &ALL[value % 256..][..1]
}

impl<'a> Job<'a> {
    #[inline]
    pub(crate) fn sha3<const N: usize>(
        hash: Hash,
        parts: [&'a [u8]; N],
        output: &'a mut [u8],
    ) -> Self {
        Self::new(hash.block_len(), Next::Pad(Suffix::Sha3), parts, output)
    }

    #[inline]
    pub(crate) fn shake<const N: usize>(
        xof: Xof,
        parts: [&'a [u8]; N],
        output: &'a mut [u8],
    ) -> Self {
        Self::new(xof.block_len(), Next::Pad(Suffix::Shake), parts, output)
    }

    /// Takes in one or more whole blocks, for a job that comes [`Job::after`] it.
    #[inline]
    pub(crate) fn begin(hash: Hash, blocks: &'a [u8], state: &'a mut State) -> Self {
        Self::new(hash.block_len(), Next::Pause, [blocks], state)
    }

    #[inline]
    pub(crate) fn after(self, start: &'a State) -> Self {
        Self { start, ..self }
    }

    #[inline]
    fn new<const N: usize>(
        rate: usize,
        next: Next,
        parts: [&'a [u8]; N],
        output: &'a mut [u8],
    ) -> Self {
        let mut input = [&[][..]; 4];
        input[..N].copy_from_slice(&parts);
        Self {
            rate,
            next,
            start: &[0; STATE_LEN],
            input,
            output,
        }
    }

    /// Adds the next block of the message, if there is one.
    #[inline]
    fn feed(&mut self, state: &mut State) {
        if let Next::Squeeze = self.next {
            return;
        }
        let mut used = 0;
        for part in self.input.iter_mut().filter(|part| !part.is_empty()) {
            let head;
            (head, *part) = part.split_at(part.len().min(self.rate - used));
            match head {
                [byte] => state[used] ^= byte,
                _ => xor(&mut state[used..], head),
            }
            used += head.len();
            if used == self.rate {
                return;
            }
        }
        if let Next::Pad(suffix) = core::mem::replace(&mut self.next, Next::Squeeze) {
            state[used] ^= suffix as u8;
            state[self.rate - 1] ^= 0x80;
        }
    }

    /// Takes the next block of output, if it has begun. Returns whether the job is done.
    #[inline]
    fn drain(&mut self, state: &State) -> bool {
        let len = match self.next {
            Next::Squeeze => self.rate.min(self.output.len()),
            Next::Pause if self.input[0].is_empty() => STATE_LEN,
            _ => return false,
        };
        let head;
        (head, self.output) = core::mem::take(&mut self.output).split_at_mut(len);
        head.copy_from_slice(&state[..len]);
        self.output.is_empty()
    }

    /// Does all that is left of the job, with the kernel for one state.
    fn finish(mut self, backend: Backend, state: &mut State) {
        loop {
            if let Some(part) = self.input.iter_mut().find(|part| !part.is_empty())
                && part.len() >= self.rate
            {
                let blocks;
                (blocks, *part) = part.split_at(part.len() / self.rate * self.rate);
                keccak::absorb(backend, state, self.rate, blocks);
            } else {
                self.feed(state);
                keccak::permute(backend, state);
            }
            if self.drain(state) {
                return;
            }
        }
    }
}

/// Runs `jobs` on one of [`Xof::backends`]. The longest should come first, so that the lanes end together.
#[inline]
pub(crate) fn run<'a>(backend: Backend, jobs: impl IntoIterator<Item = Job<'a>>) {
    let mut jobs = jobs.into_iter().fuse();
    match jobs.size_hint() {
        (_, Some(..=1)) => jobs.for_each(|job| run_alone(backend, job)),
        _ => run_each(backend, &mut jobs),
    }
}

#[inline(never)]
fn run_alone(backend: Backend, job: Job<'_>) {
    let Aligned(state) = &mut Aligned(*job.start);
    job.finish(backend, state);
    wipe(state);
}

fn run_each(backend: Backend, jobs: &mut dyn Iterator<Item = Job<'_>>) {
    let Aligned(states) = &mut Aligned([[0; STATE_LEN]; MOST_STATES]);
    let mut lanes = [const { None }; MOST_STATES];
    let lanes = &mut lanes[..keccak::states_of(backend)];
    loop {
        for (lane, state) in lanes.iter_mut().zip(&mut *states) {
            if lane.is_none() {
                *lane = jobs.next();
                let Some(job) = lane else { break };
                *state = *job.start;
            }
        }
        match lanes.iter().flatten().count() {
            0 => break,
            1 => {
                for (lane, state) in lanes.iter_mut().zip(&mut *states) {
                    if let Some(job) = lane.take() {
                        job.finish(backend, state);
                    }
                }
            }
            _ => step(backend, lanes, states),
        }
    }
    wipe(states.as_flattened_mut());
}

fn step(backend: Backend, lanes: &mut [Option<Job<'_>>], states: &mut [State; MOST_STATES]) {
    for (lane, state) in lanes.iter_mut().zip(&mut *states) {
        if let Some(job) = lane {
            job.feed(state);
        }
    }
    keccak::permute_together(backend, states);
    for (lane, state) in lanes.iter_mut().zip(&*states) {
        if lane.as_mut().is_some_and(|job| job.drain(state)) {
            *lane = None;
        }
    }
}
