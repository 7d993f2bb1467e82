//! Which algorithms to offer. By default, those that beat OpenSSL's own on long messages on this
//! CPU, and are within 5% of them in every case of `bench/provider`. `docs/systems/openssl.md` has the figures.

use std::ffi::CStr;

use cyclesmith_crypto::{Backend, Cipher};

use crate::cipher::Kind;
use crate::config::Config;
use crate::error::{Reason, Result};
use crate::ffi::is_among;
use crate::keys::Family;

pub(crate) struct Offer<'a> {
    config: &'a Config,
    machine: Machine,
    /// The words of `algorithms` that no algorithm has answered to yet.
    unknown: Vec<&'a str>,
}

/// All that the default offer depends on.
#[derive(Clone, Copy)]
struct Machine {
    /// Our fastest for AES, after `CYCLESMITH_DISABLE`.
    aes: Backend,
    /// Whether OpenSSL has 512-bit kernels for this CPU, which it may where ours are masked.
    rival_is_wide: bool,
}

impl Machine {
    fn detect(openssl_version: &str) -> Self {
        let mut parts = openssl_version.split('.').map(str::parse);
        let mut next = || parts.next().and_then(|part| part.ok()).unwrap_or(u32::MAX);
        let version = (next(), next());
        #[cfg(target_arch = "x86_64")]
        let cpu_is_wide = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("vaes");
        #[cfg(not(target_arch = "x86_64"))]
        let cpu_is_wide = false;
        Self {
            aes: Cipher::Aes.backends()[0],
            // They began with GCM in 3.1.
            rival_is_wide: cpu_is_wide && version >= (3, 1),
        }
    }

    /// The hashes only tie. 3DES loses on a new key, and ChaCha20 on tiny records and on pieces of 1 KiB.
    fn wins(self, kind: Kind) -> bool {
        let has_vaes = matches!(self.aes, Backend::Vaes | Backend::Vaes512);
        match kind {
            Kind::Ecb(Cipher::Aes) | Kind::Ctr => has_vaes,
            Kind::Cbc(Cipher::Aes) if self.rival_is_wide => self.aes == Backend::Vaes512,
            Kind::Cbc(Cipher::Aes) => has_vaes,
            // At 512 bits, OpenSSL's XTS ties with ours, and its GCM is faster on short pieces.
            Kind::Xts | Kind::Gcm => has_vaes && !self.rival_is_wide,
            Kind::ChaCha | Kind::Ecb(_) | Kind::Cbc(_) | Kind::Rc4 => false,
        }
    }
}

/// RSA and EC lose on a key that is used once, and EC on the curves that we only pass on, since OpenSSL must
/// first copy a key over from the provider that read it.
fn wins_with(family: Family) -> bool {
    (family.kind()).is_some_and(|kind| kind.backends()[0] != Backend::Scalar)
}

impl<'a> Offer<'a> {
    pub(crate) fn new(config: &'a Config, openssl_version: &str) -> Self {
        Self {
            config,
            machine: Machine::detect(openssl_version),
            unknown: config.algorithms.iter().map(String::as_str).collect(),
        }
    }

    pub(crate) fn cipher(&mut self, kind: Kind, names: &CStr) -> bool {
        let groups = match kind.cipher() {
            Some(Cipher::Aes) => c"all:AES",
            Some(Cipher::TripleDes) => c"all:3DES",
            _ if kind == Kind::ChaCha => c"all",
            _ => return self.is_named(&[names]) || self.config.legacy,
        };
        self.is_named(&[names, groups]) || self.machine.wins(kind)
    }

    pub(crate) fn hash(&mut self, names: &CStr) -> bool {
        self.is_named(&[names, c"all:hashes"])
    }

    pub(crate) fn families(&mut self) -> Result<Vec<Family>> {
        let (mut families, offers_rsa) = (Family::ALL.to_vec(), self.rsa(Family::Rsa.names())?);
        families.retain(|&family| match family {
            Family::Rsa => offers_rsa,
            _ => self.is_named(&[family.names(), c"all"]) || wins_with(family),
        });
        Ok(families)
    }

    fn rsa(&mut self, names: &CStr) -> Result<bool> {
        let (by_name, by_group) = (self.is_named(&[names]), self.is_named(&[c"all"]));
        let agree = !by_name || self.config.rsa != Some(false);
        Reason::InvalidConfig
            .unless(agree, "`algorithms` names RSA, but `rsa = no`: remove one")?;
        Ok(self.config.rsa.unwrap_or(by_name || by_group))
    }

    /// Call it after asking about every algorithm.
    pub(crate) fn check_names(&self) -> Result {
        self.unknown.first().map_or(Ok(()), |word| {
            Err(Reason::InvalidConfig.because(format!(
                "`algorithms` names `{word}`, which the provider doesn't have: write `all`, `AES`, \
                 `3DES`, `hashes`, `RSA`, `EC`, or a name such as `SHA256` or `AES-128-XTS`"
            )))
        })
    }

    /// Whether `algorithms` has a word in one of these lists of names.
    fn is_named(&mut self, lists: &[&CStr]) -> bool {
        let answers = |word: &str| lists.iter().any(|list| is_among(word.as_bytes(), list));
        self.unknown.retain(|word| !answers(word));
        self.config.algorithms.iter().any(|word| answers(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mode_is_offered_only_where_our_kernel_is_the_faster() {
        let aes = Cipher::Aes;
        let kinds = [
            Kind::Gcm,
            Kind::Cbc(aes),
            Kind::Xts,
            Kind::Ctr,
            Kind::Ecb(aes),
        ];
        for (aes, rival_is_wide, expected) in [
            (Backend::Vaes512, false, [true; 5]),
            (Backend::Vaes512, true, [false, true, false, true, true]),
            (Backend::Vaes, false, [true; 5]),
            (Backend::Vaes, true, [false, false, false, true, true]),
            (Backend::Aesni, false, [false; 5]),
            (Backend::Rustcrypto, true, [false; 5]),
        ] {
            let machine = Machine { aes, rival_is_wide };
            assert_eq!(kinds.map(|kind| machine.wins(kind)), expected, "{aes}");
        }
    }
}
