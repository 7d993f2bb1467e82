//! The `aead` traits.

use aead::consts::{U12, U16, U24, U32};
use aead::inout::InOutBuf;
use aead::{AeadCore, AeadInOut, Key, KeyInit, KeySizeUser, Nonce, Tag, TagPosition};

use super::LENGTH_IS_FIXED;
use crate::{AesGcm, Buffer};

macro_rules! gcm {
    ($name:ident, $key:ty) => {
        /// AES-GCM with a 12-byte nonce and a 16-byte tag. A failed decryption leaves its buffer as it was.
        #[derive(Clone, Debug)]
        pub struct $name(AesGcm);

        impl zeroize::ZeroizeOnDrop for $name {}

        impl KeySizeUser for $name {
            type KeySize = $key;
        }

        impl KeyInit for $name {
            fn new(key: &Key<Self>) -> Self {
                Self(AesGcm::new(key).expect(LENGTH_IS_FIXED))
            }
        }

        impl AeadCore for $name {
            type NonceSize = U12;
            type TagSize = U16;
            const TAG_POSITION: TagPosition = TagPosition::Postfix;
        }

        impl AeadInOut for $name {
            #[inline]
            fn encrypt_inout_detached(
                &self,
                nonce: &Nonce<Self>,
                associated_data: &[u8],
                mut buffer: InOutBuf<'_, '_, u8>,
            ) -> aead::Result<Tag<Self>> {
                let tag = self
                    .0
                    .seal(nonce, associated_data, Buffer(buffer.reborrow()));
                tag.map(Into::into).map_err(|_| aead::Error)
            }

            #[inline]
            fn decrypt_inout_detached(
                &self,
                nonce: &Nonce<Self>,
                associated_data: &[u8],
                mut buffer: InOutBuf<'_, '_, u8>,
                tag: &Tag<Self>,
            ) -> aead::Result<()> {
                let opened = self
                    .0
                    .open_or_keep(nonce, associated_data, buffer.reborrow(), tag);
                opened.map_err(|_| aead::Error)
            }
        }
    };
}

gcm!(Aes128Gcm, U16);
gcm!(Aes192Gcm, U24);
gcm!(Aes256Gcm, U32);
