//! ChaCha20 under the `cipher` traits.

use cipher::consts::{U12, U32};
use cipher::inout::InOutBuf;
use cipher::{
    Iv, IvSizeUser, Key, KeyIvInit, KeySizeUser, OverflowError, SeekNum, StreamCipher,
    StreamCipherError, StreamCipherSeek,
};

use super::LENGTH_IS_FIXED;
use crate::Buffer;

const BLOCK: u8 = 64;
/// As in the `chacha20` crate, the last of the counter's values is not used.
const STREAM_LEN: u64 = BLOCK as u64 * u32::MAX as u64;

/// [`crate::ChaCha20`] as a `cipher::StreamCipher`.
#[derive(Debug)]
pub struct ChaCha20(crate::ChaCha20);

impl zeroize::ZeroizeOnDrop for ChaCha20 {}

impl KeySizeUser for ChaCha20 {
    type KeySize = U32;
}

impl IvSizeUser for ChaCha20 {
    type IvSize = U12;
}

impl KeyIvInit for ChaCha20 {
    fn new(key: &Key<Self>, iv: &Iv<Self>) -> Self {
        Self(crate::ChaCha20::new(key, iv).expect(LENGTH_IS_FIXED))
    }
}

impl StreamCipher for ChaCha20 {
    fn check_remaining(&self, len: usize) -> Result<(), StreamCipherError> {
        (len as u64 <= STREAM_LEN.saturating_sub(self.0.position()))
            .then_some(())
            .ok_or(StreamCipherError)
    }

    #[inline]
    fn unchecked_apply_keystream_inout(&mut self, mut data: InOutBuf<'_, '_, u8>) {
        self.0
            .apply(Buffer(data.reborrow()))
            .expect("the keystream has not run out");
    }

    fn unchecked_write_keystream(&mut self, keystream: &mut [u8]) {
        keystream.fill(0);
        self.unchecked_apply_keystream_inout(keystream.into());
    }
}

impl StreamCipherSeek for ChaCha20 {
    fn try_current_pos<T: SeekNum>(&self) -> Result<T, OverflowError> {
        let blocks = self.0.position().div_ceil(BLOCK.into());
        T::from_block_byte(
            blocks,
            BLOCK - (blocks * u64::from(BLOCK) - self.0.position()) as u8,
            BLOCK,
        )
    }

    fn try_seek<T: SeekNum>(&mut self, position: T) -> Result<(), StreamCipherError> {
        let (block, byte) = position.into_block_byte::<u32>(BLOCK)?;
        self.0
            .seek(u64::from(block) * u64::from(BLOCK) + u64::from(byte))
            .map_err(|_| StreamCipherError)
    }
}
