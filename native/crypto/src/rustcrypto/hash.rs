//! The `digest` traits, with the block-level ones that `hmac`, `hkdf` and `pbkdf2` ask of a hash.

use core::marker::PhantomData;

use digest::block_api::{Buffer, BufferKindUser, CoreProxy, Eager, FixedOutputCore, UpdateCore};
use digest::common::hazmat::{DeserializeStateError, SerializableState, SerializedState};
use digest::common::{Block, BlockSizeUser, KeySizeUser};
use digest::const_oid::{AssociatedOid, ObjectIdentifier};
use digest::consts::{U16, U20, U24, U28, U32, U40, U48, U64, U80, U128};
use digest::typenum::{Sum, Unsigned};
use digest::{
    FixedOutput, FixedOutputReset, HashMarker, InvalidLength, Key, KeyInit, MacMarker, Output,
    OutputSizeUser, Reset, Update,
};

use super::named;
use crate::hash::chain_hasher::ChainHasher;
use crate::hash::midstate::Midstate;
use crate::scrub::{Depth, scrubbed};
use crate::{Hash, Hmac, HmacStream};

/// The hash `H` without its buffer, as `hmac::Hmac<H>` holds it.
#[derive(Clone)]
pub struct HashCore<H>(Midstate, PhantomData<H>);

impl<H> core::fmt::Debug for HashCore<H> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("HashCore { ... }")
    }
}

macro_rules! sizes {
    ($name:ty, $output:ty, $block:ty) => {
        impl OutputSizeUser for $name {
            type OutputSize = $output;
        }

        impl BlockSizeUser for $name {
            type BlockSize = $block;
        }
    };
}

/// What a hash and a MAC have in common, over a first field with `update` and `end`.
macro_rules! fixed_output {
    ($name:ident) => {
        impl Update for $name {
            #[inline]
            fn update(&mut self, data: &[u8]) {
                self.0.update(data);
            }
        }

        impl FixedOutput for $name {
            #[inline]
            fn finalize_into(mut self, out: &mut Output<Self>) {
                out.copy_from_slice(&self.0.end());
            }
        }

        impl FixedOutputReset for $name {
            fn finalize_into_reset(&mut self, out: &mut Output<Self>) {
                out.copy_from_slice(&self.0.end());
                Reset::reset(self);
            }
        }
    };
}

/// `$saved` is the size of the serialised core.
macro_rules! hash_core {
    ($name:ident, $saved:ty) => {
        impl HashMarker for HashCore<$name> {}

        impl BufferKindUser for HashCore<$name> {
            type BufferKind = Eager;
        }

        impl Default for HashCore<$name> {
            #[inline]
            fn default() -> Self {
                Self(Midstate::new(Hash::$name), PhantomData)
            }
        }

        impl Reset for HashCore<$name> {
            fn reset(&mut self) {
                *self = Self::default();
            }
        }

        impl UpdateCore for HashCore<$name> {
            #[inline]
            fn update_blocks(&mut self, blocks: &[Block<Self>]) {
                self.0.compress(Block::<Self>::slice_as_flattened(blocks));
            }
        }

        impl FixedOutputCore for HashCore<$name> {
            #[inline]
            fn finalize_fixed_core(&mut self, buffer: &mut Buffer<Self>, out: &mut Output<Self>) {
                out.copy_from_slice(&self.0.finish(buffer.get_data()));
                buffer.reset();
            }
        }

        impl CoreProxy for $name {
            type Core = HashCore<Self>;

            fn compose(core: Self::Core, buffer: Buffer<Self::Core>) -> Self {
                Self(core.0.joined(buffer.get_data()))
            }

            fn decompose(self) -> (Self::Core, Buffer<Self::Core>) {
                let (state, rest) = (Midstate::of(&self.0), self.0.pending());
                (
                    HashCore(state, PhantomData),
                    Buffer::<Self::Core>::new(rest),
                )
            }
        }

        /// In RustCrypto's format, so either crate resumes what the other saved.
        impl SerializableState for $name {
            type SerializedStateSize = Sum<$saved, <Self as BlockSizeUser>::BlockSize>;

            fn serialize(&self) -> SerializedState<Self> {
                let (core, buffer) = self.clone().decompose();
                let mut saved = SerializedState::<Self>::default();
                core.0.save(&mut saved[..<$saved>::USIZE]);
                saved[<$saved>::USIZE..].copy_from_slice(&buffer.serialize());
                saved
            }

            fn deserialize(saved: &SerializedState<Self>) -> Result<Self, DeserializeStateError> {
                let (state, buffer) = saved.split_ref::<$saved>();
                let state = Midstate::restore(Hash::$name, state).ok_or(DeserializeStateError)?;
                let buffer = Buffer::<HashCore<Self>>::deserialize(buffer)
                    .map_err(|_| DeserializeStateError)?;
                Ok(Self(state.joined(buffer.get_data())))
            }
        }
    };
}

macro_rules! hash {
    ($name:ident $title:literal $oid:literal, $mac:ident, output $output:ty, block $block:ty, saved $saved:ty) => {
        #[doc = concat!("[`Hash::", stringify!($name), "`] as a `digest::Digest`.")]
        #[derive(Clone)]
        pub struct $name(ChainHasher);

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.write_str(concat!(stringify!($name), " { ... }"))
            }
        }

        named!($name, $title);
        sizes!($name, $output, $block);
        fixed_output!($name);
        named!(HashCore<$name>, $title);
        sizes!(HashCore<$name>, $output, $block);
        hash_core!($name, $saved);

        impl HashMarker for $name {}

        impl AssociatedOid for $name {
            const OID: ObjectIdentifier = ObjectIdentifier::new_unwrap($oid);
        }

        impl Default for $name {
            #[inline]
            fn default() -> Self {
                Self(Midstate::new(Hash::$name).into_hasher())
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

        named!($mac, concat!("Hmac<", $title, ">"));
        sizes!($mac, $output, $block);
        fixed_output!($mac);

        impl MacMarker for $mac {}

        impl KeySizeUser for $mac {
            type KeySize = $block;
        }

        impl KeyInit for $mac {
            fn new(key: &Key<Self>) -> Self {
                scrubbed(Depth::MOVES, || Self::keyed(key))
            }

            fn new_from_slice(key: &[u8]) -> Result<Self, InvalidLength> {
                scrubbed(Depth::MOVES, || Ok(Self::keyed(key)))
            }
        }

        impl $mac {
            #[inline]
            fn keyed(key: &[u8]) -> Self {
                let key = Hmac::new(Hash::$name, key);
                Self(key.stream(), key)
            }
        }

        impl Reset for $mac {
            fn reset(&mut self) {
                self.0 = self.1.stream();
            }
        }
    };
}

hash!(Md5 "Md5" "1.2.840.113549.2.5", HmacMd5, output U16, block U64, saved U24);
hash!(Sha1 "Sha1" "1.3.14.3.2.26", HmacSha1, output U20, block U64, saved U28);
hash!(Sha224 "Sha256_28" "2.16.840.1.101.3.4.2.4", HmacSha224, output U28, block U64, saved U40);
hash!(Sha256 "Sha256_32" "2.16.840.1.101.3.4.2.1", HmacSha256, output U32, block U64, saved U40);
hash!(Sha384 "Sha512_48" "2.16.840.1.101.3.4.2.2", HmacSha384, output U48, block U128, saved U80);
hash!(Sha512 "Sha512_64" "2.16.840.1.101.3.4.2.3", HmacSha512, output U64, block U128, saved U80);
hash!(Sha512_224 "Sha512_28" "2.16.840.1.101.3.4.2.5", HmacSha512_224, output U28, block U128, saved U80);
hash!(Sha512_256 "Sha512_32" "2.16.840.1.101.3.4.2.6", HmacSha512_256, output U32, block U128, saved U80);
