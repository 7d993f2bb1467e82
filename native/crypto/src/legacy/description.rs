//! What the rest of the library knows of a legacy block cipher, declared beside the cipher's code.

use alloc::sync::Arc;

use super::scalar::{Portable, Rounds, Scalar};
use crate::backend::Ranking;
use crate::block::kernel::BlockKernel;
use crate::scrub::{Depth, scrubbed};
use crate::{Backend, Cipher, Error};

type Kernel = Arc<dyn BlockKernel>;

pub(crate) struct Description {
    pub(crate) block_len: usize,
    pub(crate) ranking: Ranking,
    /// Checks a key, and expands it for one of the ranking's backends.
    pub(crate) kernel: fn(Cipher, Backend, &[u8]) -> Result<Kernel, Error>,
}

/// Defines a module's `DESCRIPTION` and its RustCrypto types.
///
/// - The first line gives the cipher's [`Rounds`], its variant of [`Cipher`], and its state before
///   it has a key.
/// - `keys` is a pattern of the lengths that it takes, and the same in words.
/// - `x86` lists its backends, fastest first, each with its kernel in [`super::x86`]. `Scalar`
///   comes last.
/// - `rustcrypto` has the arguments of `block_cipher!` for each type.
macro_rules! describe {
    (
        $rounds:ty: $variant:pat => $empty:expr,
        keys: $fits:pat => $expected:literal,
        x86: [$($backend:ident => $kernel:path),+],
        rustcrypto: [$(($($wrapper:tt)+)),+ $(,)?] $(,)?
    ) => {
        pub(in $crate::legacy) const DESCRIPTION: $crate::legacy::description::Description =
            $crate::legacy::description::Description {
                block_len: <<$rounds as $crate::legacy::scalar::Rounds>::Block
                    as $crate::legacy::scalar::Block>::LEN,
                ranking: $crate::backend::Ranking(&[
                    $($crate::Backend::$backend,)+
                    $crate::Backend::Scalar,
                ]),
                kernel: keyed_kernel,
            };

        fn keyed_kernel(
            cipher: $crate::Cipher,
            backend: $crate::Backend,
            key: &[u8],
        ) -> Result<::alloc::sync::Arc<dyn $crate::block::kernel::BlockKernel>, $crate::Error> {
            #[cfg(target_arch = "x86_64")]
            use $crate::legacy::x86;
            use $crate::{Backend, Cipher, Error};

            // Only a count of rounds can fail to match.
            let $variant = cipher else {
                return Err(Error::Parameter("the cipher needs at least one round"));
            };
            if !matches!(key.len(), $fits) {
                return Err(Error::KeyLength { actual: key.len(), expected: $expected });
            }
            let kernel = match backend {
                Backend::Scalar => $crate::legacy::description::portable($empty, key),
                $(
                    #[cfg(target_arch = "x86_64")]
                    Backend::$backend => {
                        $crate::cpu::$backend::get().and_then(|cpu| $kernel($empty, cpu, key))
                    }
                )+
                _ => None,
            };
            kernel.ok_or(Error::BackendUnavailable(backend))
        }

        #[cfg(feature = "rustcrypto-traits")]
        pub(in $crate::legacy) mod rustcrypto {
            use ::cipher::consts::*;

            use $crate::Cipher;

            $($crate::rustcrypto::block::block_cipher!($($wrapper)+);)+
        }
    };
}
pub(super) use describe;

/// Ties each variant of [`Cipher`] to the module that describes it.
macro_rules! ciphers {
    ($($variant:ident => $($module:ident)::+,)+) => {
        #[inline]
        pub(crate) const fn described(cipher: $crate::Cipher) -> Option<description::Description> {
            match cipher {
                $crate::Cipher::Aes => None,
                $($crate::Cipher::$variant { .. } => Some($($module)::+::DESCRIPTION),)+
            }
        }

        #[cfg(feature = "rustcrypto-traits")]
        pub(crate) mod rustcrypto {
            $(pub use super::$($module)::+::rustcrypto::*;)+
        }
    };
}
pub(super) use ciphers;

pub(super) fn portable(empty: impl Rounds, key: &[u8]) -> Option<Kernel> {
    let empty = Scalar::<_, _, true>::new(empty, Portable);
    expand(empty, |kernel| &mut kernel.cipher, key)
}

/// Expands the key where it will stay, so that no move leaves a copy behind.
pub(super) fn expand<K: BlockKernel, C: Rounds>(
    empty: K,
    cipher: fn(&mut K) -> &mut C,
    key: &[u8],
) -> Option<Kernel> {
    let mut kernel = Arc::new(empty);
    let place = cipher(Arc::get_mut(&mut kernel)?);
    scrubbed(Depth::LEGACY_KEY, || place.expand(key));
    Some(kernel)
}
