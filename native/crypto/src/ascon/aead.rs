//! Ascon-AEAD128.

use super::{PADDING, State};
use crate::aead::{Direction, checked_nonce, one_shot_aead};
use crate::backend::Ranking;
use crate::buffer::Io;
use crate::partial;
use crate::{Backend, Error};

const RANKING: Ranking = Ranking(&[Backend::Scalar]);
const INITIAL: u64 = 0x0000_1000_808c_0001;
const RATE: usize = 16;

one_shot_aead! {
    /// Ascon-AEAD128: authenticated encryption with a key and a nonce of 16 bytes each. Constant time.
    /// Clones share the key, which is wiped with the last.
    ///
    /// **Never use a nonce twice with one key.**
    ///
    /// ```
    /// use cyclesmith_crypto::AsconAead128;
    ///
    /// let key = AsconAead128::new(&[0x42; 16])?;
    /// let mut message = *b"attack at dawn";
    /// let tag = key.seal(b"one unique nonce", b"header", &mut message)?;
    /// key.open(b"one unique nonce", b"header", &mut message, &tag)?;
    /// # Ok::<(), cyclesmith_crypto::Error>(())
    /// ```
    AsconAead128: key 16, nonce 16, ranking RANKING, message message
}

fn message(
    _: Backend,
    key: &[u8; 16],
    direction: Direction,
    nonce: &[u8],
    associated_data: &[u8],
    mut data: Io<'_>,
    tag: &mut [u8; 16],
) -> Result<(), Error> {
    let (key, mut state) = (u128::from_le_bytes(*key), State([INITIAL, 0, 0, 0, 0]));
    state.add_pair(1, key);
    state.add_pair(3, u128::from_le_bytes(*checked_nonce(nonce)?));
    state.permute(12);
    state.add_pair(3, key);
    if !associated_data.is_empty() {
        let (blocks, rest) = associated_data.as_chunks::<RATE>();
        let last = partial::read(rest) | padding(rest.len());
        for block in blocks
            .iter()
            .map(|block| u128::from_le_bytes(*block))
            .chain([last])
        {
            state.add_pair(0, block);
            state.permute(8);
        }
    }
    state.0[4] ^= 1 << 63;

    let (whole, rest) = (data.len() / RATE * RATE, data.len() % RATE);
    let mut crypt = |state: &mut State, at: usize, len: usize| {
        let mut block = [0; RATE];
        block[..len].copy_from_slice(&data.get_in()[at..][..len]);
        let input = u128::from_le_bytes(block);
        let output = (input ^ state.pair(0)) & u128::MAX.unbounded_shr(8 * (RATE - len) as u32);
        data.get_out()[at..][..len].copy_from_slice(&output.to_le_bytes()[..len]);
        state.add_pair(
            0,
            if direction == Direction::Encrypt {
                input
            } else {
                output
            },
        );
    };
    for at in (0..whole).step_by(RATE) {
        crypt(&mut state, at, RATE);
        state.permute(8);
    }
    crypt(&mut state, whole, rest);
    state.add_pair(0, padding(rest));

    state.add_pair(2, key);
    state.permute(12);
    *tag = (state.pair(3) ^ key).to_le_bytes();
    Ok(())
}

fn padding(after: usize) -> u128 {
    u128::from(PADDING) << (8 * after)
}
