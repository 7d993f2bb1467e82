//! ML-KEM under the `kem` traits.

use core::marker::PhantomData;

use kem::common::array::{Array, ArraySize, sizes};
use kem::common::rand_core::{CryptoRng, TryCryptoRng};
use kem::{
    Ciphertext, Decapsulate, Decapsulator, Encapsulate, Generate, InvalidKey, Kem, Key, KeyExport,
    KeyInit, KeySizeUser, SharedKey, TryKeyInit,
};
use zeroize::Zeroizing;

use super::LENGTH_IS_FIXED;
use crate::hazmat::encapsulate_with_seed;
use crate::public_key::{KeyKind, PrivateKey, PublicKey};

/// The private key of one size of ML-KEM. Its bytes are its seed.
///
/// ```
/// use cyclesmith_crypto::rustcrypto::kem::{Decapsulate, FromSeed};
/// use cyclesmith_crypto::rustcrypto::MlKem768;
///
/// let (private, _public) = MlKem768::from_seed(&[7; 64].into());
/// assert_eq!(private.decapsulate_slice(&[0; 1088])?.len(), 32);
/// # Ok::<(), core::array::TryFromSliceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct DecapsulationKey<K>(PrivateKey, EncapsulationKey<K>);

/// The public key of one size of ML-KEM.
///
/// [`DecapsulationKey`] has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncapsulationKey<K>(PublicKey, PhantomData<K>);

impl<K> zeroize::ZeroizeOnDrop for DecapsulationKey<K> {}

fn array<N: ArraySize>(bytes: &[u8]) -> Array<u8, N> {
    bytes.try_into().expect(LENGTH_IS_FIXED)
}

macro_rules! ml_kem {
    ($name:ident, key $key:ident, ciphertext $ciphertext:ident) => {
        #[doc = concat!("[`KeyKind::", stringify!($name), "`] as a `kem::Kem`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name;

        impl Kem for $name {
            type DecapsulationKey = DecapsulationKey<Self>;
            type EncapsulationKey = EncapsulationKey<Self>;
            type SharedKeySize = sizes::U32;
            type CiphertextSize = sizes::$ciphertext;
        }

        impl KeySizeUser for DecapsulationKey<$name> {
            type KeySize = sizes::U64;
        }

        impl KeyInit for DecapsulationKey<$name> {
            fn new(seed: &Key<Self>) -> Self {
                let key = PrivateKey::from_bytes(KeyKind::$name, seed).expect(LENGTH_IS_FIXED);
                let public = EncapsulationKey(key.public_key().clone(), PhantomData);
                Self(key, public)
            }
        }

        impl KeyExport for DecapsulationKey<$name> {
            fn to_bytes(&self) -> Key<Self> {
                array(&self.0.to_bytes().expect("it was made from a seed"))
            }
        }

        impl Generate for DecapsulationKey<$name> {
            fn try_generate_from_rng<R: TryCryptoRng + ?Sized>(
                random: &mut R,
            ) -> Result<Self, R::Error> {
                let mut seed = Zeroizing::new([0; 64]);
                random.try_fill_bytes(&mut *seed)?;
                Ok(KeyInit::new((&*seed).into()))
            }
        }

        impl Decapsulator for DecapsulationKey<$name> {
            type Kem = $name;

            fn encapsulation_key(&self) -> &EncapsulationKey<$name> {
                &self.1
            }
        }

        impl Decapsulate for DecapsulationKey<$name> {
            fn decapsulate(&self, ciphertext: &Ciphertext<$name>) -> SharedKey<$name> {
                array(&self.0.decapsulate(ciphertext).expect(LENGTH_IS_FIXED))
            }
        }

        impl KeySizeUser for EncapsulationKey<$name> {
            type KeySize = sizes::$key;
        }

        impl TryKeyInit for EncapsulationKey<$name> {
            fn new(bytes: &Key<Self>) -> Result<Self, InvalidKey> {
                let key = PublicKey::from_bytes(KeyKind::$name, bytes).map_err(|_| InvalidKey)?;
                Ok(Self(key, PhantomData))
            }
        }

        impl KeyExport for EncapsulationKey<$name> {
            fn to_bytes(&self) -> Key<Self> {
                array(&self.0.value())
            }
        }

        impl Encapsulate for EncapsulationKey<$name> {
            type Kem = $name;

            fn encapsulate_with_rng<R: CryptoRng + ?Sized>(
                &self,
                random: &mut R,
            ) -> (Ciphertext<$name>, SharedKey<$name>) {
                let mut seed = Zeroizing::new([0; 32]);
                random.fill_bytes(&mut *seed);
                let (ciphertext, secret) =
                    encapsulate_with_seed(&self.0, &*seed).expect(LENGTH_IS_FIXED);
                (array(&ciphertext), array(&secret))
            }
        }
    };
}

ml_kem!(MlKem512, key U800, ciphertext U768);
ml_kem!(MlKem768, key U1184, ciphertext U1088);
ml_kem!(MlKem1024, key U1568, ciphertext U1568);
