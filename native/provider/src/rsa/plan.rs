//! How a signature is to be padded, as the default provider's context has it, and whether the
//! library can make it.

use std::ffi::c_int;

use cyclesmith_crypto::public_key::{PrivateKey, Scheme};
use cyclesmith_crypto::{Hash, hazmat};

use crate::digest::hash_named;
use crate::ffi::Param;

/// The padding modes of `rsa.h`.
const PKCS1: c_int = 1;
const PSS: c_int = 6;

/// The salt lengths of `rsa.h` that stand for a rule.
const SALT_AS_DIGEST: c_int = -1;
const SALT_AUTO: c_int = -2;
const SALT_LONGEST: c_int = -3;
const SALT_AT_MOST_DIGEST: c_int = -4;

/// More than OpenSSL's longest name.
type Name = [u8; 64];

fn text(name: &Name) -> &[u8] {
    name.split(|&byte| byte == 0).next().unwrap_or_default()
}

pub(super) struct Plan {
    padding: c_int,
    salt: c_int,
    digest: Name,
    mask_digest: Name,
}

impl Plan {
    /// Has `get` fill in a list of parameters.
    pub(super) fn read(get: impl FnOnce(*mut Param) -> c_int) -> Option<Self> {
        let mut plan = Self {
            padding: 0,
            salt: 0,
            digest: [0; _],
            mask_digest: [0; _],
        };
        let mut params = plan.params([size_of::<Name>(); 2]);
        (get(params.as_mut_ptr()) > 0).then_some(plan)
    }

    /// Has `set` take the same parameters to another context.
    pub(super) fn apply(mut self, set: impl FnOnce(*const Param) -> c_int) -> c_int {
        let is_pss = self.padding == PSS;
        let mut params = self.params([&self.digest, &self.mask_digest].map(|n| text(n).len()));
        if !is_pss {
            params[2] = Param::END;
        }
        set(params.as_ptr())
    }

    /// PSS's own come last.
    fn params(&mut self, name_lens: [usize; 2]) -> [Param; 5] {
        [
            Param::text(c"digest", name_lens[0]).at(&raw mut self.digest),
            Param::int(c"pad-mode").at(&raw mut self.padding),
            Param::int(c"saltlen").at(&raw mut self.salt),
            Param::text(c"mgf1-digest", name_lens[1]).at(&raw mut self.mask_digest),
            Param::END,
        ]
    }

    pub(super) fn hash(&self) -> Option<Hash> {
        hash_named(text(&self.digest))
    }

    /// `None` leaves it to OpenSSL, to sign or to say what is wrong.
    pub(super) fn sign(&self, key: &PrivateKey, digest: &[u8]) -> Option<Vec<u8>> {
        let bits = key.public_key().bits();
        let scheme = match self.padding {
            PKCS1 if text(&self.digest).is_empty() => return sign_bare(key, digest),
            PKCS1 => Scheme::Pkcs1v15(self.hash()?),
            PSS if hash_named(text(&self.mask_digest)) == self.hash() => {
                let longest = (bits - 1).div_ceil(8).checked_sub(digest.len() + 2)?;
                let salt_len = match self.salt {
                    SALT_AS_DIGEST => digest.len(),
                    SALT_AUTO | SALT_LONGEST => longest,
                    SALT_AT_MOST_DIGEST => longest.min(digest.len()),
                    len => len.try_into().ok()?,
                };
                Scheme::PssWithSaltLen(self.hash()?, salt_len)
            }
            _ => return None,
        };
        key.sign_digest(scheme, digest).ok()
    }
}

/// PKCS#1 v1.5 with no `DigestInfo`: `00 01`, at least eight `ff`, `00`, and the data.
fn sign_bare(key: &PrivateKey, data: &[u8]) -> Option<Vec<u8>> {
    let len = key.public_key().bits().div_ceil(8);
    let filler = len.checked_sub(data.len() + 3).filter(|&len| len >= 8)?;
    let padded = [&[0, 1], &*vec![0xff; filler], &[0], data].concat();
    Some(hazmat::rsa_private(key, &padded).ok()?.to_vec())
}
