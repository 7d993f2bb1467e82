//! The `aead` traits.

use aead::consts::{U12, U16, U24, U32};
use aead::inout::InOutBuf;
use aead::{AeadCore, AeadInOut, Key, KeyInit, KeySizeUser, Nonce, Tag, TagPosition};

use super::LENGTH_IS_FIXED;
use crate::Buffer;

macro_rules! aead {
    ($name:ident: $ours:ident, key $key:ty, nonce $nonce:ty) => {
        #[doc = concat!("[`crate::", stringify!($ours), "`] with its usual nonce and tag. A failed decryption leaves its buffer as it was.")]
        #[derive(Clone, Debug)]
        pub struct $name(crate::$ours);

        impl zeroize::ZeroizeOnDrop for $name {}

        impl KeySizeUser for $name {
            type KeySize = $key;
        }

        impl KeyInit for $name {
            fn new(key: &Key<Self>) -> Self {
                Self(crate::$ours::new(key).expect(LENGTH_IS_FIXED))
            }
        }

        impl AeadCore for $name {
            type NonceSize = $nonce;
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

aead!(Aes128Gcm: AesGcm, key U16, nonce U12);
aead!(Aes192Gcm: AesGcm, key U24, nonce U12);
aead!(Aes256Gcm: AesGcm, key U32, nonce U12);
aead!(ChaCha20Poly1305: ChaCha20Poly1305, key U32, nonce U12);
aead!(XChaCha20Poly1305: XChaCha20Poly1305, key U32, nonce U24);
aead!(AsconAead128: AsconAead128, key U16, nonce U16);
