//! What an algorithm's two key types provide to [`PublicKey`](super::PublicKey) and
//! [`PrivateKey`](super::PrivateKey).
//!
//! An algorithm is a module with a `Public` and a `Private` type, and with the public constructors of
//! its keys. It has one variant in each of [`KeyKind`], [`AnyPublic`] and [`AnyPrivate`], and its arms
//! in `format`. It implements only the operations that it has: the defaults refuse the rest.
//!
//! Callers use the calls that end in `_together`, on the first of some keys of one kind and backend. An
//! algorithm that gains nothing from a batch implements the call for one job instead.

use alloc::vec::Vec;
use core::any::Any;

use zeroize::Zeroizing;

use super::curve25519::{ed25519, x25519};
use super::lattice::{ml_dsa, ml_kem};
use super::scheme::Signed;
use super::{Error, KeyKind, Scheme, dh, hybrid, nist, rsa, with_secrets};
#[cfg(feature = "legacy")]
use super::{dsa, ec};
use crate::Backend;
use crate::wipe::{CollectWiped, WipedBox, WipedVec};

pub(super) type Secret = Zeroizing<Vec<u8>>;
/// One for each job. They are wiped, since the room that a result leaves unused is filled from the stack.
pub(super) type Results<T> = WipedVec<Result<T, Error>>;
/// A ciphertext, and the secret in it.
pub(super) type Encapsulated = (Vec<u8>, Secret);
pub(super) type Agreement<'a> = (&'a AnyPrivate, &'a AnyPublic);
pub(super) type Decapsulation<'a> = (&'a AnyPrivate, &'a [u8]);

#[derive(Clone, Copy)]
pub(super) struct Signing<'a> {
    pub(super) key: &'a AnyPrivate,
    pub(super) scheme: Scheme,
    pub(super) signed: Signed<'a>,
    pub(super) hedge: Option<&'a [u8; 32]>,
}

#[derive(Clone, Copy)]
pub(super) struct Verifying<'a> {
    pub(super) key: &'a AnyPublic,
    pub(super) scheme: Scheme,
    pub(super) signed: Signed<'a>,
    pub(super) signature: &'a [u8],
}

/// Runs the jobs that passed their checks together, and gives each of the others its own error.
pub(super) fn with_valid<J, T>(
    checked: impl ExactSizeIterator<Item = Result<J, Error>>,
    run: impl FnOnce(&[J]) -> Results<T>,
) -> Results<T> {
    let mut valid = WipedVec::with_room(checked.len());
    let checks = checked.map(|job| job.map(|job| valid.push(job))).wiped();
    if valid.len() == checks.len() {
        return run(&valid);
    }
    let mut results = match valid.len() {
        0 => Results::default(),
        _ => run(&valid),
    };
    let mut results = results.drain();
    let mut next = |()| results.next().expect("there is a result for each job");
    checks.iter().map(|check| check.and_then(&mut next)).wiped()
}

pub(super) fn all_fail<T>(error: Error, count: usize) -> Results<T> {
    (0..count).map(|_| Err(error)).wiped()
}

pub(super) trait PublicHalf: Any {
    fn kind(&self) -> KeyKind;

    /// See [`PublicKey::bits`](super::PublicKey::bits).
    fn bits(&self) -> usize;

    /// See [`PublicKey::value`](super::PublicKey::value).
    fn value(&self) -> Vec<u8>;

    /// `backend` is one of [`KeyKind::backends`].
    fn set_backend(&mut self, backend: Backend);

    fn verify(&self, scheme: Scheme, _: Signed<'_>, _signature: &[u8]) -> Result<(), Error> {
        Err(scheme.refusal(self.kind()))
    }

    fn verify_together(&self, jobs: &[Verifying<'_>]) -> Results<()> {
        jobs.iter()
            .map(|job| job.key.get().verify(job.scheme, job.signed, job.signature))
            .wiped()
    }

    /// `seeds` has [`KeyKind::encapsulation_seed_len`] bytes for each key.
    fn encapsulate_together(&self, keys: &[&AnyPublic], _seeds: &[u8]) -> Results<Encapsulated> {
        all_fail(self.kind().refuses(ENCAPSULATION), keys.len())
    }
}

const ENCAPSULATION: &str = "key encapsulation";

/// Its callers clear the stack, and its implementations wipe their secrets on drop.
pub(super) trait PrivateHalf: Any {
    fn kind(&self) -> KeyKind;

    fn public(&self) -> AnyPublic;

    /// `backend` is one of [`KeyKind::backends`].
    fn set_backend(&mut self, backend: Backend);

    fn sign(&self, scheme: Scheme, _: Signed<'_>) -> Result<Vec<u8>, Error> {
        Err(scheme.refusal(self.kind()))
    }

    /// Signs with the caller's bytes in place of the scheme's random or derived ones.
    fn sign_with_nonce(
        &self,
        scheme: Scheme,
        _: Signed<'_>,
        _nonce: &[u8],
    ) -> Result<Vec<u8>, Error> {
        Err(scheme.refusal(self.kind()))
    }

    fn agree(&self, _peer: &AnyPublic) -> Result<Vec<u8>, Error> {
        Err(self.kind().refuses("key agreement"))
    }

    /// See [`PrivateKey::to_bytes`](super::PrivateKey::to_bytes).
    fn secret(&self) -> Option<Secret> {
        None
    }

    /// The private key of FIPS 203 or 204.
    fn expanded(&self) -> Option<Secret> {
        None
    }

    fn sign_together(&self, jobs: &[Signing<'_>]) -> Results<Vec<u8>> {
        jobs.iter()
            .map(|job| with_secrets(|| job.key.get().sign(job.scheme, job.signed)))
            .wiped()
    }

    /// Each peer is of the same kind too, if that kind agrees on secrets.
    fn agree_together(&self, jobs: &[Agreement<'_>]) -> Results<Secret> {
        jobs.iter()
            .map(|(key, peer)| with_secrets(|| key.get().agree(peer)).map(Secret::new))
            .wiped()
    }

    fn decapsulate_together(&self, jobs: &[Decapsulation<'_>]) -> Results<Secret> {
        all_fail(self.kind().refuses(ENCAPSULATION), jobs.len())
    }
}

/// Defines the two enums from one list. Keys are boxed, since the unused room in a small variant would
/// carry whatever was on the stack to the caller's memory, unwiped.
macro_rules! algorithms {
    ($($(#[$condition:meta])? $variant:ident in $module:ident $(<$curve:ty>)?,)+) => {
        algorithms!(@one AnyPublic, PublicHalf, [Clone, PartialEq], $($(#[$condition])? $variant $module::Public$(<$curve>)?,)+);
        algorithms!(@one AnyPrivate, PrivateHalf, [Clone], $($(#[$condition])? $variant $module::Private$(<$curve>)?,)+);
    };
    (@one $any:ident, $half:ident, [$($derived:ident),+], $($(#[$condition:meta])? $variant:ident $key:ty,)+) => {
        #[derive($($derived),+)]
        // A narrower tag would leave padding.
        #[repr(usize)]
        pub(super) enum $any {
            $($(#[$condition])? $variant(WipedBox<$key>),)+
        }

        impl $any {
            pub(super) fn get(&self) -> &dyn $half {
                match self {
                    $($(#[$condition])? Self::$variant(key) => &**key,)+
                }
            }

            /// The key, where its kind is known.
            pub(super) fn alike<T: Any>(&self) -> &T {
                (self.get() as &dyn Any).downcast_ref().expect("keys that run together are of one kind")
            }

            pub(super) fn get_mut(&mut self) -> &mut dyn $half {
                match self {
                    $($(#[$condition])? Self::$variant(key) => &mut **key,)+
                }
            }
        }

        $($(#[$condition])? impl From<$key> for $any {
            fn from(key: $key) -> Self {
                Self::$variant(WipedBox::new(key))
            }
        })+
    };
}

algorithms! {
    Rsa in rsa,
    Dh in dh,
    #[cfg(feature = "legacy")]
    Dsa in dsa,
    #[cfg(feature = "legacy")]
    Ec in ec,
    X25519 in x25519,
    Ed25519 in ed25519,
    P256 in nist<nist::P256>,
    P384 in nist<nist::P384>,
    MlKem in ml_kem,
    Hybrid in hybrid,
    MlDsa in ml_dsa,
}
