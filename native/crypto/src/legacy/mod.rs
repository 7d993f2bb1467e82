//! Ciphers for old data and for study. `docs/systems/legacy.md` gives each one's technique and timing
//! behaviour.

// Away from x86-64, what only the vector kernels use is left over.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

mod blowfish;
mod des;
mod idea;
mod mars;
pub(crate) mod rc4;
mod rc5;
mod rc6;
mod scalar;
mod serpent;
mod twofish;
mod word;
#[cfg(target_arch = "x86_64")]
mod x86;

use alloc::sync::Arc;

use self::blowfish::Blowfish;
use self::des::Des;
use self::idea::Idea;
use self::mars::Mars;
use self::rc5::Rc5;
use self::rc6::Rc6;
use self::scalar::{Portable, Rounds, Scalar};
use self::serpent::Serpent;
use self::twofish::Twofish;
use crate::backend::Ranking;
use crate::block::kernel::BlockKernel;
use crate::scrub::{Depth, scrubbed};
use crate::{Backend, Cipher, Error};

pub(crate) fn ranking(cipher: Cipher) -> Ranking {
    Ranking(match cipher {
        Cipher::Blowfish => &[Backend::Avx2, Backend::Scalar],
        _ => &[Backend::Avx512, Backend::Avx2, Backend::Scalar],
    })
}

pub(crate) fn block_kernel(
    cipher: Cipher,
    backend: Backend,
    key: &[u8],
) -> Result<Arc<dyn BlockKernel>, Error> {
    let len = key.len();
    let require = |fits: bool, expected| {
        fits.then_some(()).ok_or(Error::KeyLength {
            actual: len,
            expected,
        })
    };
    macro_rules! kernel {
        ($empty:expr, $fits:expr, $expected:literal) => {{
            require($fits, $expected)?;
            match backend {
                Backend::Scalar => expand(
                    Scalar::<_, _, true>::new($empty, Portable),
                    |k| &mut k.cipher,
                    key,
                ),
                #[cfg(target_arch = "x86_64")]
                _ => x86::Tuned::kernel($empty, backend, key),
                #[cfg(not(target_arch = "x86_64"))]
                _ => None,
            }
        }};
    }
    match cipher {
        Cipher::Aes => None,
        Cipher::Rc5 { rounds: 0 } | Cipher::Rc6 { rounds: 0 } => {
            return Err(Error::Parameter("RC5 and RC6 need at least one round"));
        }
        Cipher::Des => kernel!(Des::EMPTY, len == 8, "8"),
        Cipher::TripleDes => kernel!(Des::EMPTY, matches!(len, 16 | 24), "16 or 24"),
        Cipher::Blowfish => kernel!(Blowfish::EMPTY, matches!(len, 1..=72), "1 to 72"),
        Cipher::Idea => kernel!(Idea::EMPTY, len == 16, "16"),
        Cipher::Mars => kernel!(
            Mars::EMPTY,
            matches!(len, 16..=56) && len.is_multiple_of(4),
            "a multiple of 4 from 16 to 56"
        ),
        Cipher::Rc5 { rounds } => kernel!(Rc5::empty(rounds), matches!(len, 1..=255), "1 to 255"),
        Cipher::Rc6 { rounds } => kernel!(Rc6::empty(rounds), matches!(len, 1..=255), "1 to 255"),
        Cipher::Twofish => kernel!(Twofish::EMPTY, matches!(len, 16 | 24 | 32), "16, 24 or 32"),
        Cipher::Serpent => kernel!(Serpent::EMPTY, matches!(len, 16..=32), "16 to 32"),
    }
    .ok_or(Error::BackendUnavailable(backend))
}

/// Expands the key where it will stay, so that no move leaves a copy behind.
fn expand<K: BlockKernel, C: Rounds>(
    empty: K,
    cipher: fn(&mut K) -> &mut C,
    key: &[u8],
) -> Option<Arc<dyn BlockKernel>> {
    let mut kernel = Arc::new(empty);
    let place = cipher(Arc::get_mut(&mut kernel)?);
    scrubbed(Depth::LEGACY_KEY, || place.expand(key));
    Some(kernel)
}
