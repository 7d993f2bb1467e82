//! The `digest` traits. The `hmac` and `hkdf` crates take these types as `SimpleHmac<Sha256>` and
//! `SimpleHkdf<Sha256>`.

use digest::common::{BlockSizeUser, KeySizeUser};
use digest::consts::{U16, U20, U28, U32, U48, U64, U128};
use digest::{
    FixedOutput, FixedOutputReset, HashMarker, InvalidLength, Key, KeyInit, MacMarker, Output,
    OutputSizeUser, Reset, Update,
};

use crate::{Hash, Hasher, Hmac, HmacStream};

/// What a hash and a MAC have in common, over a first field with `update` and `finish`.
macro_rules! fixed_output {
    ($name:ident, $output:ty) => {
        impl OutputSizeUser for $name {
            type OutputSize = $output;
        }

        impl Update for $name {
            #[inline]
            fn update(&mut self, data: &[u8]) {
                self.0.update(data);
            }
        }

        impl FixedOutput for $name {
            #[inline]
            fn finalize_into(self, out: &mut Output<Self>) {
                out.copy_from_slice(&self.0.finish());
            }
        }

        impl FixedOutputReset for $name {
            fn finalize_into_reset(&mut self, out: &mut Output<Self>) {
                out.copy_from_slice(&self.0.clone().finish());
                Reset::reset(self);
            }
        }
    };
}

macro_rules! hash {
    ($name:ident, $mac:ident, output $output:ty, block $block:ty) => {
        #[doc = concat!("[`Hash::", stringify!($name), "`] as a `digest::Digest`.")]
        #[derive(Clone, Debug)]
        pub struct $name(Hasher);

        fixed_output!($name, $output);

        impl HashMarker for $name {}

        impl BlockSizeUser for $name {
            type BlockSize = $block;
        }

        impl Default for $name {
            #[inline]
            fn default() -> Self {
                Self(Hasher::new(Hash::$name))
            }
        }

        impl Reset for $name {
            fn reset(&mut self) {
                *self = Self::default();
            }
        }

        #[doc = concat!("HMAC with [`Hash::", stringify!($name), "`] as a `digest::Mac`.")]
        #[derive(Clone, Debug)]
        pub struct $mac(HmacStream, Hmac);

        fixed_output!($mac, $output);

        impl MacMarker for $mac {}

        impl KeySizeUser for $mac {
            type KeySize = $block;
        }

        impl KeyInit for $mac {
            fn new(key: &Key<Self>) -> Self {
                Self::new_from_slice(key).expect(super::LENGTH_IS_FIXED)
            }

            fn new_from_slice(key: &[u8]) -> Result<Self, InvalidLength> {
                let key = Hmac::new(Hash::$name, key);
                Ok(Self(key.stream(), key))
            }
        }

        impl Reset for $mac {
            fn reset(&mut self) {
                self.0 = self.1.stream();
            }
        }
    };
}

hash!(Md5, HmacMd5, output U16, block U64);
hash!(Sha1, HmacSha1, output U20, block U64);
hash!(Sha224, HmacSha224, output U28, block U64);
hash!(Sha256, HmacSha256, output U32, block U64);
hash!(Sha384, HmacSha384, output U48, block U128);
hash!(Sha512, HmacSha512, output U64, block U128);
hash!(Sha512_224, HmacSha512_224, output U28, block U128);
hash!(Sha512_256, HmacSha512_256, output U32, block U128);
