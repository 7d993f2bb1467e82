//! The `cipher` traits for the legacy ciphers.

use cipher::consts::{U1, U8, U16, U24, U32, U56};
use cipher::{
    BlockSizeUser, InOutBuf, InvalidLength, Key, KeyInit, KeySizeUser, StreamCipher,
    StreamCipherError,
};

use super::LENGTH_IS_FIXED;
use super::block::block_cipher;
use crate::{Buffer, Cipher};

block_cipher!(#[doc = "DES."] Des "Des" = Cipher::Des, block U8, key U8, fits 8);
block_cipher!(#[doc = "Triple DES with two keys."] TdesEde2 "TdesEde2" = Cipher::TripleDes, block U8, key U16, fits 16);
block_cipher!(#[doc = "Triple DES with three keys."] TdesEde3 "TdesEde3" = Cipher::TripleDes, block U8, key U24, fits 24);
block_cipher!(#[doc = "Blowfish."] Blowfish "Blowfish<BE>" = Cipher::Blowfish, block U8, key U56, fits 4..=56);
block_cipher!(#[doc = "IDEA."] Idea "Idea" = Cipher::Idea, block U8, key U16, fits 16);
block_cipher!(#[doc = "MARS."] Mars "Mars" = Cipher::Mars, block U16, key U16, fits 16..=56);
block_cipher!(#[doc = "RC5 with 32-bit words and 12 rounds."] Rc5 "Rc5" = Cipher::RC5, block U8, key U16, fits 1..=255);
block_cipher!(#[doc = "RC6 with 20 rounds."] Rc6 "Rc6" = Cipher::RC6, block U16, key U16, fits 1..=255);
block_cipher!(#[doc = "Serpent."] Serpent "Serpent" = Cipher::Serpent, block U16, key U16, fits 16..=32);
block_cipher!(#[doc = "Twofish."] Twofish "Twofish" = Cipher::Twofish, block U16, key U32, fits 16..=32);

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
