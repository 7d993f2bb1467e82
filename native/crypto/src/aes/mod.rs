//! AES: the choice of backend, and the modes that only AES has.

pub(crate) mod gcm;
mod portable;
#[cfg(feature = "rustcrypto-backend")]
mod rustcrypto;
mod scalar;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;
pub(crate) mod xts;

use alloc::sync::Arc;

use self::gcm::GcmKernel;
use self::portable::PortableAes;
use self::xts::XtsKernel;
pub(crate) use crate::aead::Direction;
use crate::backend::Ranking;
use crate::block::kernel::BlockKernel;
use crate::scrub::{Depth, scrubbed};
use crate::{Backend, Error};

pub(crate) const BLOCK: usize = 16;

pub(crate) const RANKING: Ranking = Ranking(&[
    Backend::Vaes512,
    Backend::Vaes,
    Backend::Aesni,
    Backend::Rustcrypto,
]);

/// A key of one of the three lengths.
#[derive(Clone, Copy)]
pub(crate) enum Key<'a> {
    Aes128(&'a [u8; 16]),
    Aes192(&'a [u8; 24]),
    Aes256(&'a [u8; 32]),
}

impl<'a> Key<'a> {
    #[inline(always)]
    fn new(key: &'a [u8]) -> Result<Self, Error> {
        if let Ok(key) = key.try_into() {
            Ok(Self::Aes128(key))
        } else if let Ok(key) = key.try_into() {
            Ok(Self::Aes256(key))
        } else {
            key.try_into()
                .map(Self::Aes192)
                .map_err(|_| Error::KeyLength {
                    actual: key.len(),
                    expected: "16, 24 or 32",
                })
        }
    }
}

/// The kernel of `$backend`, if this CPU can run it. `$portable` is written over the type `$aes`.
macro_rules! kernel {
    ($backend:ident, |$aes:ident| $portable:expr, $x86:expr) => {
        match $backend {
            #[cfg(feature = "rustcrypto-backend")]
            Backend::Rustcrypto => {
                type $aes = rustcrypto::Aes;
                Ok(scrubbed(Depth::PORTABLE_AES_KEY, || Arc::new($portable)))
            }
            Backend::Scalar => {
                type $aes = scalar::Aes;
                Ok(scrubbed(Depth::PORTABLE_AES_KEY, || Arc::new($portable)))
            }
            #[cfg(target_arch = "x86_64")]
            Backend::Vaes512 | Backend::Vaes | Backend::Aesni => {
                $x86.ok_or(Error::BackendUnavailable($backend))
            }
            _ => Err(Error::BackendUnavailable($backend)),
        }
    };
}

pub(crate) fn block_kernel(backend: Backend, key: &[u8]) -> Result<Arc<dyn BlockKernel>, Error> {
    let key = Key::new(key)?;
    kernel!(
        backend,
        |Aes| Aes::new(key),
        x86::block_kernel(backend, key)
    )
}

fn xts_kernel(
    backend: Backend,
    data_key: &[u8],
    tweak_key: &[u8],
) -> Result<Arc<dyn XtsKernel>, Error> {
    let keys = [Key::new(data_key)?, Key::new(tweak_key)?];
    kernel!(
        backend,
        |Aes| portable::Xts::<Aes>::new(keys),
        x86::xts_kernel(backend, keys)
    )
}

fn gcm_kernel(backend: Backend, key: &[u8]) -> Result<Arc<dyn GcmKernel>, Error> {
    let key = Key::new(key)?;
    kernel!(
        backend,
        |Aes| portable::Gcm::<Aes>::new(key),
        x86::gcm_kernel(backend, key)
    )
}
