//! The `cipher` traits for RC4, and the types that each legacy block cipher defines.

use cipher::consts::{U1, U32};
use cipher::{
    BlockSizeUser, InOutBuf, InvalidLength, Key, KeyInit, KeySizeUser, StreamCipher,
    StreamCipherError,
};

use super::LENGTH_IS_FIXED;
use crate::Buffer;
pub use crate::legacy::rustcrypto::*;

/// RC4. `new_from_slice` takes a key of 1 to 256 bytes.
///
/// ```
/// use cipher::{KeyInit, StreamCipher};
///
/// let mut data = *b"Plaintext";
/// cyclesmith_crypto::rustcrypto::Rc4::new_from_slice(b"Key")?.apply_keystream(&mut data);
/// assert_eq!(data[..3], [0xbb, 0xf3, 0x16]);
/// # Ok::<(), cipher::InvalidLength>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rc4(crate::Rc4);

impl zeroize::ZeroizeOnDrop for Rc4 {}

impl BlockSizeUser for Rc4 {
    type BlockSize = U1;
}

impl KeySizeUser for Rc4 {
    type KeySize = U32;
}

impl KeyInit for Rc4 {
    fn new(key: &Key<Self>) -> Self {
        Self::new_from_slice(key).expect(LENGTH_IS_FIXED)
    }

    fn new_from_slice(key: &[u8]) -> Result<Self, InvalidLength> {
        crate::Rc4::new(key).map(Self).map_err(|_| InvalidLength)
    }
}

impl StreamCipher for Rc4 {
    fn check_remaining(&self, _: usize) -> Result<(), StreamCipherError> {
        Ok(())
    }

    #[inline]
    fn unchecked_apply_keystream_inout(&mut self, mut data: InOutBuf<'_, '_, u8>) {
        self.0.apply(Buffer(data.reborrow()));
    }

    fn unchecked_write_keystream(&mut self, keystream: &mut [u8]) {
        keystream.fill(0);
        self.0.apply(keystream);
    }
}
