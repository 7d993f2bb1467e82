//! The `cipher` traits. The mode crates (`cbc`, `ctr`, ...) work over the block ciphers here; the
//! CTR types are faster than `ctr`'s, since their kernels make the counters in registers.

use core::marker::PhantomData;

use cipher::array::{Array, ArraySize};
use cipher::consts::{U16, U24, U32};
use cipher::{
    Block, BlockCipherDecBackend, BlockCipherEncBackend, BlockSizeUser, InOut, InOutBuf, Iv,
    IvSizeUser, Key, KeyIvInit, KeySizeUser, OverflowError, ParBlocks, ParBlocksSizeUser, SeekNum,
    StreamCipher, StreamCipherError, StreamCipherSeek,
};

use super::LENGTH_IS_FIXED;
use crate::block::kernel::BlockKernel;
use crate::{BlockCipher, Buffer, Cipher, Ctr};

/// A kernel with blocks of `N` bytes, as the traits' backend.
pub(crate) struct Blocks<'a, N>(pub(crate) &'a dyn BlockKernel, pub(crate) PhantomData<N>);

impl<N: ArraySize> BlockSizeUser for Blocks<'_, N> {
    type BlockSize = N;
}

impl<N: ArraySize> ParBlocksSizeUser for Blocks<'_, N> {
    type ParBlocksSize = U16;
}

macro_rules! backend {
    ($backend:ident, $ecb:ident, $one:ident, $parallel:ident, $tail:ident) => {
        impl<N: ArraySize> $backend for Blocks<'_, N>
        where
            Array<u8, N>: Copy,
        {
            #[inline]
            fn $one(&self, mut block: InOut<'_, '_, Block<Self>>) {
                self.0.$ecb(block.reborrow().into_buf());
            }

            #[inline]
            fn $parallel(&self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
                self.$tail(blocks.into_buf());
            }

            #[inline]
            fn $tail(&self, blocks: InOutBuf<'_, '_, Block<Self>>) {
                let blocks = blocks.into_out_with_copied_in();
                self.0.$ecb(Array::slice_as_flattened_mut(blocks).into());
            }
        }
    };
}

backend!(
    BlockCipherEncBackend,
    encrypt_ecb,
    encrypt_block,
    encrypt_par_blocks,
    encrypt_tail_blocks
);
backend!(
    BlockCipherDecBackend,
    decrypt_ecb,
    decrypt_block,
    decrypt_par_blocks,
    decrypt_tail_blocks
);

/// Defines a block cipher type. `$key` is the usual key size, and `$fits` says which others
/// `new_from_slice` takes.
macro_rules! block_cipher {
    ($(#[$doc:meta])* $name:ident $title:literal = $cipher:expr, block $block:ty, key $key:ty, fits $fits:pat) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name($crate::BlockCipher);

        $crate::rustcrypto::named!($name, $title);

        impl ::cipher::BlockSizeUser for $name {
            type BlockSize = $block;
        }

        impl ::cipher::KeySizeUser for $name {
            type KeySize = $key;
        }

        impl ::cipher::KeyInit for $name {
            fn new(key: &::cipher::Key<Self>) -> Self {
                Self::new_from_slice(key).expect($crate::rustcrypto::LENGTH_IS_FIXED)
            }

            fn new_from_slice(key: &[u8]) -> Result<Self, ::cipher::InvalidLength> {
                match (key.len(), $crate::BlockCipher::new($cipher, key)) {
                    ($fits, Ok(cipher)) => Ok(Self(cipher)),
                    _ => Err(::cipher::InvalidLength),
                }
            }
        }

        impl ::cipher::BlockCipherEncrypt for $name {
            #[inline]
            fn encrypt_with_backend(&self, f: impl ::cipher::BlockCipherEncClosure<BlockSize = $block>) {
                f.call(&$crate::rustcrypto::block::Blocks(&*self.0.kernel, core::marker::PhantomData));
            }
        }

        impl ::cipher::BlockCipherDecrypt for $name {
            #[inline]
            fn decrypt_with_backend(&self, f: impl ::cipher::BlockCipherDecClosure<BlockSize = $block>) {
                f.call(&$crate::rustcrypto::block::Blocks(&*self.0.kernel, core::marker::PhantomData));
            }
        }
    };
}
#[cfg(feature = "legacy")]
pub(crate) use block_cipher;

block_cipher!(#[doc = "AES with a 16-byte key."] Aes128 "Aes128" = Cipher::Aes, block U16, key U16, fits 16);
block_cipher!(#[doc = "AES with a 24-byte key."] Aes192 "Aes192" = Cipher::Aes, block U16, key U24, fits 24);
block_cipher!(#[doc = "AES with a 32-byte key."] Aes256 "Aes256" = Cipher::Aes, block U16, key U32, fits 32);

macro_rules! counter_mode {
    ($name:ident, $key:ty) => {
        /// AES in counter mode, in place of `ctr::Ctr128BE`.
        #[derive(Clone, Debug)]
        pub struct $name {
            stream: Ctr,
            first_counter: u128,
        }

        impl zeroize::ZeroizeOnDrop for $name {}

        impl KeySizeUser for $name {
            type KeySize = $key;
        }

        impl IvSizeUser for $name {
            type IvSize = U16;
        }

        impl KeyIvInit for $name {
            fn new(key: &Key<Self>, iv: &Iv<Self>) -> Self {
                let stream = BlockCipher::new(Cipher::Aes, key).and_then(|aes| Ctr::new(aes, iv));
                Self {
                    stream: stream.expect(LENGTH_IS_FIXED),
                    first_counter: u128::from_be_bytes(iv.0),
                }
            }
        }

        impl StreamCipher for $name {
            fn check_remaining(&self, _: usize) -> Result<(), StreamCipherError> {
                Ok(())
            }

            #[inline]
            fn unchecked_apply_keystream_inout(&mut self, mut data: InOutBuf<'_, '_, u8>) {
                self.stream.apply(Buffer(data.reborrow()));
            }

            fn unchecked_write_keystream(&mut self, keystream: &mut [u8]) {
                keystream.fill(0);
                self.stream.apply(keystream);
            }
        }

        impl StreamCipherSeek for $name {
            fn try_current_pos<T: SeekNum>(&self) -> Result<T, OverflowError> {
                let (counter, unused) = self.stream.place();
                T::from_block_byte(counter.wrapping_sub(self.first_counter), 16 - unused, 16)
            }

            fn try_seek<T: SeekNum>(&mut self, position: T) -> Result<(), StreamCipherError> {
                let (block, byte) = position.into_block_byte::<u128>(16)?;
                self.stream
                    .move_to(self.first_counter.wrapping_add(block), byte);
                Ok(())
            }
        }
    };
}

counter_mode!(Aes128Ctr, U16);
counter_mode!(Aes192Ctr, U24);
counter_mode!(Aes256Ctr, U32);
