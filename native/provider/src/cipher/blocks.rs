//! Gathers pieces of any length into the whole blocks of ECB and CBC, and pads the last.

use cyclesmith_crypto::{Buffer, Cipher, hazmat};
use zeroize::Zeroizing;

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

/// Input that hasn't been run yet: part of a block, or a whole one that may turn out to be padding.
#[derive(Clone, Default)]
pub(super) struct Pending {
    bytes: Zeroizing<[u8; MAX_BLOCK]>,
    len: usize,
}

impl Pending {
    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    fn append(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
            self.len += bytes.len();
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
        let keeps_last = framing.padded && framing.direction == Direction::Decrypt;
        if held == 0 && !keeps_last && io.len() & (block - 1) == 0 {
            run(io.whole()?)?;
            return Ok(io.len());
        }
        let ready = (held + io.len()).saturating_sub(keeps_last.into()) & !(block - 1);
        io.check_room(ready)?;
        if ready == 0 {
            self.append(io.input());
            return Ok(0);
        }
        // The output may lie over the input, so both ends are read before anything is written.
        self.clear();
        if held == 0 {
            self.append(&io.input()[ready..]);
            run(io.part(0, 0, ready)?)?;
        } else {
            let mut first = self.bytes.clone();
            first[held..block].copy_from_slice(&io.input()[..block - held]);
            self.append(&io.input()[ready - held..]);
            run((&mut first[..block]).into())?;
            run(io.part(block - held, block, ready - block)?)?;
            io.write(&first[..block])?;
        }
        Ok(ready)
    }

    pub(super) fn finish(
        &mut self,
        framing: Framing,
        mut io: Io,
        run: impl FnOnce(Buffer) -> Result,
    ) -> Result<usize> {
        let block = &mut self.bytes[..framing.cipher.block_len()];
        let missing = block.len() - self.len;
        match (framing.padded, framing.direction) {
            (false, _) if self.len == 0 => return Ok(0),
            (true, Direction::Encrypt) => block[self.len..].fill(missing as u8),
            _ => {
                Reason::WrongFinalBlockLength.unless(missing == 0, "the last block isn't whole")?
            }
        }
        run(block.into())?;
        let len = match (framing.padded, framing.direction) {
            (true, Direction::Decrypt) => hazmat::unpadded_len(framing.cipher, block)?,
            _ => block.len(),
        };
        self.len = 0;
        io.write(&block[..len])
    }
}
