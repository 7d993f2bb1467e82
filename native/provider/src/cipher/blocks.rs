//! Gathers pieces of any length into the whole blocks of ECB and CBC, and pads the last.

use cyclesmith_crypto::{Buffer, Cipher, hazmat};

use super::short::{self, Secret};
use super::{Direction, MAX_BLOCK};
use crate::error::{Reason, Result};
use crate::ffi::Io;

/// How a message is cut into blocks.
#[derive(Clone, Copy)]
pub(super) struct Framing {
    pub(super) cipher: Cipher,
    pub(super) direction: Direction,
    pub(super) padded: bool,
}

impl Framing {
    #[inline(always)]
    fn keeps_last(self) -> bool {
        self.padded && self.direction == Direction::Decrypt
    }
}

/// Input that hasn't been run yet: part of a block, or a whole one that may turn out to be padding.
#[derive(Clone)]
pub(super) struct Pending {
    /// Zero past its length.
    bytes: Secret,
    len: usize,
}

impl Pending {
    pub(super) const EMPTY: Self = Self {
        bytes: Secret::ZERO,
        len: 0,
    };

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        (*self.bytes, self.len) = ([0; MAX_BLOCK], 0);
    }

    #[inline(always)]
    fn hold(&mut self, bytes: &[u8]) {
        *self.bytes = match bytes.try_into() {
            Ok(whole) => whole,
            Err(_) => short::block(short::number(bytes)),
        };
        self.len = bytes.len();
    }

    /// What it holds, and then as much of `more` as fits.
    #[inline(always)]
    fn followed_by(&self, more: impl FnOnce() -> u128) -> [u8; MAX_BLOCK] {
        match self.len {
            0 => short::block(more()),
            MAX_BLOCK.. => *self.bytes,
            len => short::block(u128::from_le_bytes(*self.bytes) | more() << (8 * len)),
        }
    }

    #[inline(always)]
    pub(super) fn update(
        &mut self,
        framing: Framing,
        mut io: Io,
        mut run: impl FnMut(Buffer) -> Result,
    ) -> Result<usize> {
        let (block, held) = (framing.cipher.block_len(), self.len);
        if held | io.len() & (block - 1) == 0 && !framing.keeps_last() {
            run(io.whole()?)?;
            return Ok(io.len());
        }
        let ready = (held + io.len()).saturating_sub(framing.keeps_last().into()) & !(block - 1);
        io.check_room(ready)?;
        if ready == 0 {
            *self.bytes = self.followed_by(|| short::number(io.input()));
            self.len += io.len();
            return Ok(0);
        }
        // The output may lie over the input, so both ends are read before anything is written.
        if held == 0 {
            self.hold(&io.input()[ready..]);
            run(io.part(0, 0, ready)?)?;
        } else {
            let start = || short::number(&io.input()[..block - held]);
            let mut first = Secret(self.followed_by(start));
            self.hold(&io.input()[ready - held..]);
            run((&mut first[..block]).into())?;
            if ready > block {
                run(io.part(block - held, block, ready - block)?)?;
            }
            short::copy(io.output(block)?, &first[..block]);
        }
        Ok(ready)
    }

    #[inline(always)]
    pub(super) fn finish(
        &mut self,
        framing: Framing,
        mut io: Io,
        mut run: impl FnMut(Buffer) -> Result,
    ) -> Result<usize> {
        let block = framing.cipher.block_len();
        let missing = block - self.len;
        let padding = match (framing.padded, framing.direction) {
            (false, _) if self.len == 0 => return Ok(0),
            (true, Direction::Encrypt) => missing as u8,
            _ => {
                Reason::WrongFinalBlockLength.unless(missing == 0, "the last block isn't whole")?;
                0
            }
        };
        let mut last = Secret(self.followed_by(|| u128::from_ne_bytes([padding; MAX_BLOCK])));
        let block = &mut last[..block];
        if !framing.keeps_last() {
            run(Buffer::separate(block, io.output(block.len())?)?)?;
            self.clear();
            return Ok(block.len());
        }
        run(block.into())?;
        let len = hazmat::unpadded_len(framing.cipher, block)?;
        self.clear();
        short::copy(io.output(len)?, &block[..len]);
        Ok(len)
    }
}
