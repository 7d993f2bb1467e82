//! The library's keys, to and from OpenSSL's lists of parameters.

use std::ffi::c_int;
use std::sync::Arc;

use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, PublicKey};
use zeroize::Zeroizing;

use super::family::{Family, curve_name, curve_named, maker};
use crate::ffi::{Param, Setting, settings};

/// The bits of `OSSL_KEYMGMT_SELECT_`.
pub(super) const PRIVATE: c_int = 1;
pub(super) const PUBLIC: c_int = 2;
pub(super) const PAIR: c_int = PRIVATE | PUBLIC;
pub(super) const DOMAIN: c_int = 4;

#[derive(Clone)]
pub(crate) enum Parts {
    /// No numbers yet, and for EC perhaps no curve.
    Blank(Option<KeyKind>),
    Public(Arc<PublicKey>),
    Private(Arc<PrivateKey>),
}

impl Parts {
    pub(super) fn public(&self) -> Option<&PublicKey> {
        match self {
            Self::Blank(_) => None,
            Self::Public(key) => Some(key),
            Self::Private(key) => Some(key.public_key()),
        }
    }

    pub(crate) fn private(&self) -> Option<&PrivateKey> {
        match self {
            Self::Private(key) => Some(key),
            _ => None,
        }
    }

    pub(super) fn kind(&self) -> Option<KeyKind> {
        match self {
            Self::Blank(kind) => *kind,
            _ => self.public().map(PublicKey::kind),
        }
    }

    /// What it has, as a selection.
    pub(super) fn held(&self) -> c_int {
        match self {
            Self::Blank(None) => 0,
            Self::Blank(_) => DOMAIN,
            Self::Public(_) => DOMAIN | PUBLIC,
            Self::Private(_) => DOMAIN | PAIR,
        }
    }

    pub(super) fn with_public(kind: KeyKind, value: &[u8]) -> Option<Self> {
        let key = maker(kind).and_then(|maker| maker.public_key(value)).ok()?;
        Some(Self::Public(key.into()))
    }

    /// `None` unless the library takes these very numbers.
    ///
    /// # Safety
    /// `params` is a whole list.
    pub(super) unsafe fn read(
        family: Family,
        selection: c_int,
        params: *const Param,
    ) -> Option<Self> {
        // SAFETY: the caller's promise.
        let find = |name: &[u8]| unsafe { settings(params) }.find(|setting| setting.key() == name);
        let wanted = |bit: c_int, name: &[u8]| find(name).filter(|_| selection & bit != 0);
        if family == Family::Rsa {
            let number = |name: &[u8]| big_endian(find(name)?);
            let (p, q) = (number(b"rsa-factor1")?, number(b"rsa-factor2")?);
            let key = PrivateKey::rsa(
                &number(b"n")?,
                &number(b"e")?,
                &number(b"d")?,
                Some([&p, &q]),
            );
            return Some(Self::Private(key.ok()?.into()));
        }
        let kind = family
            .kind()
            .or_else(|| curve_named(wanted(DOMAIN, b"group")?.text().ok()?))?;
        let public = wanted(PAIR, b"pub").map(Setting::octets).transpose().ok()?;
        // A curve has a seed of its own.
        let seed = wanted(PRIVATE, b"seed").filter(|_| family != Family::Ec);
        let private = wanted(PRIVATE, b"priv");
        let secret = match (seed.or(private), public) {
            (None, Some(value)) => return Self::with_public(kind, value),
            (None, None) => return (family == Family::Ec).then_some(Self::Blank(Some(kind))),
            (Some(number), _) if family == Family::Ec => {
                padded(big_endian(number)?, kind.secret_len()?)?
            }
            (Some(bytes), _) => Zeroizing::new(bytes.octets().ok()?.to_vec()),
        };
        // The library tells a seed from an expanded key by its length, and OpenSSL by its name.
        let is_lattice = family.encapsulates() || family.is_ml_dsa();
        let is_seed = is_lattice && Some(secret.len()) == kind.secret_len();
        if is_seed != seed.is_some() || is_seed && family == Family::Hybrid {
            return None;
        }
        let key = maker(kind)
            .and_then(|maker| maker.private_key(&secret))
            .ok()?;
        if let (Some(_), Some(expanded)) = (seed, private) {
            let (ours, theirs) = (key.to_expanded_bytes().ok()?, expanded.octets().ok()?);
            (ours.len() == theirs.len() && crate::cipher::are_equal(&ours, theirs)).then_some(())?;
        }
        let is_a_pair = public.is_none_or(|value| value == key.public_key().value());
        is_a_pair.then(|| Self::Private(key.into()))
    }

    /// Calls `take` with the list of what is selected.
    pub(super) fn write<T>(&self, selection: c_int, take: impl FnOnce(*const Param) -> T) -> T {
        let curve = self.kind().and_then(curve_name);
        let public = self
            .public()
            .filter(|_| selection & PUBLIC != 0)
            .map(PublicKey::value);
        let key = self.private().filter(|_| selection & PRIVATE != 0);
        let mut secret = key.and_then(|key| key.to_bytes().ok());
        let expanded = key.and_then(|key| key.to_expanded_bytes().ok());
        let mut params = Vec::with_capacity(5);
        params.extend(curve.map(|name| Param::given_text(c"group", name)));
        params.extend(
            public
                .as_ref()
                .map(|value| Param::octets(c"pub").given(value)),
        );
        match (&mut secret, &expanded) {
            (Some(number), _) if curve.is_some() => {
                if cfg!(target_endian = "little") {
                    number.reverse();
                }
                params.push(Param::big_number(c"priv").given(number));
            }
            (Some(secret), None) => params.push(Param::octets(c"priv").given(secret)),
            (Some(seed), Some(expanded)) => {
                params.push(Param::octets(c"priv").given(expanded));
                if seed.len() < expanded.len() && self.kind() != Some(KeyKind::X25519MlKem768) {
                    params.push(Param::octets(c"seed").given(seed));
                }
            }
            (None, _) => {}
        }
        params.push(Param::END);
        take(params.as_ptr())
    }
}

/// Whether [`Parts::read`] loses nothing of this list, so that no stock key need be made from it.
///
/// # Safety
/// `params` is a whole list.
pub(super) unsafe fn is_plain(family: Family, params: *const Param) -> bool {
    let is_usual = |setting: Setting| match (family, setting.key()) {
        (Family::Rsa, _) => false,
        // OpenSSL keeps a point's form.
        (Family::Ec, b"pub") => setting
            .octets()
            .is_ok_and(|point| point.first() == Some(&4)),
        (_, b"pub" | b"priv" | b"seed") => true,
        // A curve's numbers come beside its name, which overrules them.
        (Family::Ec, b"group" | b"field-type" | b"p" | b"a" | b"b") => true,
        (Family::Ec, b"generator" | b"order" | b"cofactor") => true,
        (Family::Ec, b"encoding") => setting.text().is_ok_and(|text| text == b"named_curve"),
        (Family::Ec, b"point-format") => setting.text().is_ok_and(|text| text == b"uncompressed"),
        (Family::Ec, b"group-check") => setting.text().is_ok_and(|text| text == b"default"),
        (Family::Ec, b"decoded-from-explicit" | b"use-cofactor-flag") => {
            matches!(setting.number(), Ok(0))
        }
        (Family::Ec, b"include-public") => matches!(setting.number(), Ok(1)),
        _ => false,
    };
    // SAFETY: the caller's promise.
    let has = |name: &[u8]| unsafe { settings(params) }.any(|setting| setting.key() == name);
    // OpenSSL gives such a key no public half.
    let lacks_point = family == Family::Ec && has(b"priv") && !has(b"pub");
    // SAFETY: the caller's promise.
    !lacks_point && unsafe { settings(params) }.all(is_usual)
}

fn big_endian(number: Setting) -> Option<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(number.big_number().ok()?.to_vec());
    if cfg!(target_endian = "little") {
        bytes.reverse();
    }
    Some(bytes)
}

fn padded(number: Zeroizing<Vec<u8>>, len: usize) -> Option<Zeroizing<Vec<u8>>> {
    let (excess, digits) = number.split_at(number.len().saturating_sub(len));
    let mut bytes = Zeroizing::new(vec![0; len]);
    bytes[len - digits.len()..].copy_from_slice(digits);
    excess.iter().all(|&byte| byte == 0).then_some(bytes)
}
