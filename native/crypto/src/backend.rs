//! The techniques that an algorithm can run on.

use alloc::vec::Vec;
use core::fmt;

use crate::{Error, cpu};

/// One way of running an algorithm. Every constructor picks the fastest by itself; name one only
/// to test or to time it.
///
/// ```
/// use cyclesmith_crypto::{Backend, Hash};
///
/// assert_eq!(Hash::Sha256.backends().last(), Some(&Backend::Rustcrypto));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// VAES and VPCLMULQDQ on 256-bit vectors.
    Vaes,
    /// AES-NI and PCLMULQDQ on 128-bit vectors.
    Aesni,
    /// The SHA extensions.
    Shani,
    /// AVX2 with BMI1 and BMI2.
    Avx2,
    /// MULX, ADCX and ADOX.
    Adx,
    /// Carry-less multiplication.
    Pclmul,
    /// Ordinary integer code, for any CPU. Every algorithm has it.
    Scalar,
    /// The RustCrypto crates, for any CPU, with the feature `rustcrypto-backend`. They do their own
    /// CPU detection. Where an algorithm has this backend, its list of backends may leave out
    /// [`Backend::Scalar`], which can still be named.
    Rustcrypto,
    /// VAES and VPCLMULQDQ on 512-bit vectors.
    Vaes512,
    /// AVX-512, as on Ice Lake, Zen 4 and later.
    Avx512,
    /// AVX-512's 52-bit multiply-add.
    Ifma,
}

impl Backend {
    /// Every backend, whether or not this CPU can run it.
    pub const ALL: &[Backend] = &[
        Self::Vaes512,
        Self::Vaes,
        Self::Aesni,
        Self::Shani,
        Self::Avx512,
        Self::Avx2,
        Self::Ifma,
        Self::Adx,
        Self::Pclmul,
        Self::Scalar,
        Self::Rustcrypto,
    ];

    /// The lower-case name, as on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Vaes512 => "vaes512",
            Self::Vaes => "vaes",
            Self::Aesni => "aesni",
            Self::Shani => "shani",
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Ifma => "ifma",
            Self::Adx => "adx",
            Self::Pclmul => "pclmul",
            Self::Scalar => "scalar",
            Self::Rustcrypto => "rustcrypto",
        }
    }

    /// Whether this CPU can run it, after `CYCLESMITH_DISABLE`.
    #[inline]
    pub fn is_available(self) -> bool {
        match self {
            Self::Vaes512 => cpu::Vaes512::get().is_some(),
            Self::Vaes => cpu::Vaes::get().is_some(),
            Self::Aesni => cpu::Aesni::get().is_some(),
            Self::Shani => cpu::Shani::get().is_some(),
            Self::Avx512 => cpu::Avx512::get().is_some(),
            Self::Avx2 => cpu::Avx2::get().is_some(),
            Self::Ifma => cpu::Ifma::get().is_some(),
            Self::Adx => cpu::Adx::get().is_some(),
            Self::Pclmul => cpu::Pclmul::get().is_some(),
            Self::Scalar => true,
            Self::Rustcrypto => cfg!(feature = "rustcrypto-backend"),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// An algorithm's backends, fastest first. Every algorithm also has [`Backend::Scalar`], which takes
/// the last place in a build without [`Backend::Rustcrypto`].
#[derive(Clone, Copy)]
pub(crate) struct Ranking(pub(crate) &'static [Backend]);

impl Ranking {
    pub(crate) fn available(self) -> Vec<Backend> {
        let mut backends = self.0.to_vec();
        backends.retain(|backend| backend.is_available());
        if !backends.contains(&Backend::Rustcrypto) && !backends.contains(&Backend::Scalar) {
            backends.push(Backend::Scalar);
        }
        backends
    }

    #[inline]
    pub(crate) fn best(self) -> Backend {
        let found = self.0.iter().find(|backend| backend.is_available());
        *found.unwrap_or(&Backend::Scalar)
    }

    pub(crate) fn check(self, backend: Backend) -> Result<(), Error> {
        if self.0.contains(&backend) && backend.is_available() || backend == Backend::Scalar {
            Ok(())
        } else {
            Err(Error::BackendUnavailable(backend))
        }
    }
}
