//! ChaCha20 and ChaCha20-Poly1305 (RFC 8439). They take constant time.

pub(crate) mod aead;
#[cfg(target_arch = "x86_64")]
mod packets;
pub(crate) mod pieces;
mod rounds;
pub(crate) mod stream;
#[cfg(target_arch = "x86_64")]
mod x86;

use self::rounds::{BLOCK, COUNTER, State};
use crate::buffer::Io;
use crate::wipe::wipe;
use crate::{Backend, Error};

#[inline]
pub(crate) fn checked_key(key: &[u8]) -> Result<&[u8; 32], Error> {
    let (actual, expected) = (key.len(), "32");
    key.try_into()
        .map_err(|_| Error::KeyLength { actual, expected })
}

fn keystream_block<const N: usize>(state: &State) -> [u8; N] {
    rounds::output(state, &rounds::permuted(state))
}

/// Adds the keystream to `data`, from the block of `state` on.
fn apply(backend: Backend, state: &State, mut data: Io<'_>) {
    #[cfg(target_arch = "x86_64")]
    if x86::apply(backend, state, data.reborrow()).is_some() {
        return;
    }
    let (_, mut state) = (backend, *state);
    while !data.is_empty() {
        let (mut block, len);
        len = data.len().min(BLOCK);
        (block, data) = data.split_at(len);
        block.xor_in2out(&keystream_block::<BLOCK>(&state)[..len]);
        state[COUNTER] = state[COUNTER].wrapping_add(1);
    }
    wipe(&mut state);
}
