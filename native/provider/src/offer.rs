//! Which algorithms to offer: those that are at least as fast as OpenSSL's own on this CPU.
//! `docs/openssl.md` has the measurements.

use cyclesmith_crypto::{Backend, Cipher, Hash};

use crate::cipher::Kind;
use crate::config::Config;

pub(crate) struct Offer<'a> {
    config: &'a Config,
    /// OpenSSL's major and minor version.
    version: (u32, u32),
    extensions: Extensions,
}

/// What OpenSSL has kernels for, even where we have none or `CYCLESMITH_DISABLE` masks ours.
#[derive(Clone, Copy, Default)]
struct Extensions {
    vaes512: bool,
    ifma: bool,
    sha512: bool,
}

impl Extensions {
    #[cfg(target_arch = "x86_64")]
    fn detect() -> Self {
        use std::arch::is_x86_feature_detected as has;
        Self {
            vaes512: has!("avx512f") && has!("vaes"),
            ifma: has!("avx512ifma") || has!("avxifma"),
            sha512: has!("sha512"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn detect() -> Self {
        Self::default()
    }
}

impl<'a> Offer<'a> {
    pub(crate) fn new(config: &'a Config, openssl_version: &str) -> Self {
        let mut parts = openssl_version.split('.').map(str::parse);
        let mut next = || parts.next().and_then(Result::ok).unwrap_or(u32::MAX);
        Self {
            config,
            version: (next(), next()),
            extensions: Extensions::detect(),
        }
    }

    pub(crate) fn cipher(&self, kind: Kind) -> bool {
        let allowed =
            self.config.legacy || matches!(kind.cipher(), Some(Cipher::Aes | Cipher::TripleDes));
        // OpenSSL's 512-bit kernels began with GCM in 3.1.
        let outrun =
            self.extensions.vaes512 && self.version >= (3, 1) && !Backend::Vaes512.is_available();
        let fast = match kind {
            Kind::Ecb(Cipher::Aes) | Kind::Ctr => Backend::Vaes.is_available(),
            Kind::Cbc(Cipher::Aes) | Kind::Gcm | Kind::Xts => {
                Backend::Vaes.is_available() && !outrun
            }
            Kind::Ecb(_) | Kind::Cbc(_) => Backend::Avx2.is_available(),
            Kind::Rc4 => cfg!(target_arch = "x86_64"),
        };
        allowed && (fast || self.config.always)
    }

    pub(crate) fn hash(&self, hash: Hash) -> bool {
        let fast = match hash {
            Hash::Md5 => cfg!(target_arch = "x86_64"),
            Hash::Sha1 | Hash::Sha224 | Hash::Sha256 => Backend::Shani.is_available(),
            _ => Backend::Avx2.is_available() && !self.extensions.sha512,
        };
        fast || self.config.always
    }

    pub(crate) fn rsa(&self) -> bool {
        let fast =
            Backend::Ifma.is_available() || Backend::Adx.is_available() && !self.extensions.ifma;
        self.config.rsa && (fast || self.config.always)
    }
}
