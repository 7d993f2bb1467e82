//! What an algorithm's two key types provide to [`PublicKey`](super::PublicKey) and
//! [`PrivateKey`](super::PrivateKey).
//!
//! An algorithm is a module with a `Public` and a `Private` type, and with the public constructors of
//! its keys. It has one variant in each of [`KeyKind`], [`AnyPublic`] and [`AnyPrivate`], and its arms
//! in `format`. It implements only the operations that it has: the defaults refuse the rest.

use alloc::vec::Vec;

use super::scheme::Signed;
use super::{Error, KeyKind, Scheme, dh, rsa};
#[cfg(feature = "legacy")]
use super::{dsa, ec};
use crate::Backend;
use crate::wipe::WipedBox;

pub(super) trait PublicHalf {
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
}

/// Its callers clear the stack, and its implementations wipe their secrets on drop.
pub(super) trait PrivateHalf {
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
}

/// Defines the two enums from one list. Keys are boxed, since the unused room in a small variant would
/// carry whatever was on the stack to the caller's memory, unwiped.
macro_rules! algorithms {
    ($($(#[$condition:meta])? $variant:ident in $module:ident,)+) => {
        algorithms!(@one AnyPublic, PublicHalf, [Clone, PartialEq], $($(#[$condition])? $variant $module::Public,)+);
        algorithms!(@one AnyPrivate, PrivateHalf, [Clone], $($(#[$condition])? $variant $module::Private,)+);
    };
    (@one $any:ident, $half:ident, [$($derived:ident),+], $($(#[$condition:meta])? $variant:ident $key:ty,)+) => {
        #[derive($($derived),+)]
        pub(super) enum $any {
            $($(#[$condition])? $variant(WipedBox<$key>),)+
        }

        impl $any {
            pub(super) fn get(&self) -> &dyn $half {
                match self {
                    $($(#[$condition])? Self::$variant(key) => &**key,)+
                }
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
}
