//! SHA-3, SHAKE and Ascon's hashes under the `digest` traits.

use digest::common::BlockSizeUser;
use digest::const_oid::{AssociatedOid, ObjectIdentifier};
use digest::consts::{U28, U32, U48, U64, U72, U104, U136, U144};
use digest::{
    ExtendableOutput, ExtendableOutputReset, FixedOutput, FixedOutputReset, HashMarker, Output,
    OutputSizeUser, Reset, Update, XofReader,
};

use super::named;
use crate::{Hash, Hasher, Xof, XofHasher, ascon};

macro_rules! sponge {
    ($name:ident: $ours:ty = $new:expr) => {
        #[doc = concat!("`", stringify!($name), "` under the `digest` traits.")]
        #[derive(Clone, Debug)]
        pub struct $name($ours);

        named!($name, stringify!($name));

        impl Default for $name {
            fn default() -> Self {
                Self($new)
            }
        }

        impl Reset for $name {
            fn reset(&mut self) {
                *self = Self::default();
            }
        }

        impl Update for $name {
            fn update(&mut self, data: &[u8]) {
                self.0.update(data);
            }
        }
    };
}

macro_rules! fixed {
    ($name:ident: $ours:ty = $new:expr, output $output:ty) => {
        sponge!($name: $ours = $new);

        impl HashMarker for $name {}

        impl OutputSizeUser for $name {
            type OutputSize = $output;
        }

        impl FixedOutput for $name {
            fn finalize_into(self, out: &mut Output<Self>) {
                out.copy_from_slice(&self.0.finish());
            }
        }

        impl FixedOutputReset for $name {
            fn finalize_into_reset(&mut self, out: &mut Output<Self>) {
                core::mem::take(self).finalize_into(out);
            }
        }
    };
}

macro_rules! sha3 {
    ($name:ident $oid:literal, output $output:ty, block $block:ty) => {
        fixed!($name: Hasher = Hasher::new(Hash::$name), output $output);

        impl BlockSizeUser for $name {
            type BlockSize = $block;
        }

        impl AssociatedOid for $name {
            const OID: ObjectIdentifier = ObjectIdentifier::new_unwrap($oid);
        }
    };
}

macro_rules! extendable {
    ($name:ident: $ours:ty = $new:expr, $reader:ty) => {
        sponge!($name: $ours = $new);

        impl ExtendableOutput for $name {
            type Reader = $reader;

            fn finalize_xof(self) -> $reader {
                self.0.finish()
            }
        }

        impl ExtendableOutputReset for $name {
            fn finalize_xof_reset(&mut self) -> $reader {
                core::mem::take(self).finalize_xof()
            }
        }
    };
}

sha3!(Sha3_224 "2.16.840.1.101.3.4.2.7", output U28, block U144);
sha3!(Sha3_256 "2.16.840.1.101.3.4.2.8", output U32, block U136);
sha3!(Sha3_384 "2.16.840.1.101.3.4.2.9", output U48, block U104);
sha3!(Sha3_512 "2.16.840.1.101.3.4.2.10", output U64, block U72);
fixed!(AsconHash256: ascon::Hash256 = ascon::Hash256::new(), output U32);
extendable!(Shake128: XofHasher = XofHasher::new(Xof::Shake128), crate::XofReader);
extendable!(Shake256: XofHasher = XofHasher::new(Xof::Shake256), crate::XofReader);
extendable!(AsconXof128: ascon::Xof128 = ascon::Xof128::new(), ascon::Xof128Reader);

impl XofReader for crate::XofReader {
    fn read(&mut self, output: &mut [u8]) {
        Self::read(self, output);
    }
}

impl XofReader for ascon::Xof128Reader {
    fn read(&mut self, output: &mut [u8]) {
        Self::read(self, output);
    }
}
