//! OpenSSH's key files. Ed25519 keys are read, since not every `ssh-keygen` can convert them. For the other
//! kinds it says how, and no command here changes the user's file.

use base64ct::{Base64, Encoding};

use super::read::{DAMAGED, WRONG_HALF};
use crate::public_key::error::require;
use crate::public_key::{Error, KeyKind, PrivateKey, PublicKey};

const ED25519: &[u8] = b"ssh-ed25519";
const OTHER_KIND: Error =
    Error::UnsupportedKey("it is an OpenSSH key, and not one for Ed25519, RSA, DSA or ECDSA");

/// Takes `N` strings off the start of `bytes`. Each has its length before it.
fn strings<'a, const N: usize>(bytes: &mut &'a [u8]) -> Option<[&'a [u8]; N]> {
    let mut strings = [&[][..]; N];
    for string in &mut strings {
        let (len, rest) = bytes.split_first_chunk()?;
        (*string, *bytes) = rest.split_at_checked(u32::from_be_bytes(*len) as usize)?;
    }
    Some(strings)
}

fn is_convertible(bytes: &[u8]) -> bool {
    (bytes.windows(7)).any(|name| name == b"ssh-rsa" || name == b"ssh-dss" || name == b"\x13ecdsa-")
}

/// The key's kind is named in the clear even under a passphrase.
pub(super) fn private(decoded: &[u8]) -> Result<PrivateKey, Error> {
    let parts = decoded
        .strip_prefix(b"openssh-key-v1\0")
        .and_then(|mut rest| {
            let [cipher, _derivation, _salt] = strings(&mut rest)?;
            let [mut public, secret] = strings(&mut rest.strip_prefix(&1u32.to_be_bytes())?)?;
            (strings(&mut public)? == [ED25519]).then_some((cipher, secret))
        });
    let (cipher, secret) = parts.ok_or_else(|| refusal(decoded))?;
    let under_passphrase = Error::UnsupportedKey(
        "it is an OpenSSH key under a passphrase; \
         `cp KEY NEW && ssh-keygen -p -N '' -f NEW` decrypts a copy",
    );
    require(cipher == b"none", under_passphrase)?;
    // Two numbers that tell a wrong passphrase come first.
    let fields = secret.get(8..).and_then(|mut rest| strings(&mut rest));
    let [_kind, public, pair] = fields.ok_or(DAMAGED)?;
    let key = PrivateKey::from_bytes(KeyKind::Ed25519, pair.get(..32).ok_or(DAMAGED)?)?;
    require(key.public.value() == public, WRONG_HALF).map(|()| key)
}

fn refusal(decoded: &[u8]) -> Error {
    match is_convertible(decoded) {
        true => Error::UnsupportedKey(
            "it is in OpenSSH's format; \
             `cp KEY NEW && ssh-keygen -p -N '' -m PKCS8 -f NEW` converts a copy",
        ),
        false => OTHER_KIND,
    }
}

/// The key or its refusal, if the file is a public key.
pub(super) fn public(file: &[u8]) -> Option<Result<PublicKey, Error>> {
    let file = file.trim_ascii_start();
    let Some(rest) = file.strip_prefix(b"ssh-ed25519 ") else {
        return public_refusal(file).map(Err);
    };
    let digits = rest
        .trim_ascii_start()
        .split(u8::is_ascii_whitespace)
        .next()?;
    let mut room = [0; 64];
    let decoded = Base64::decode(digits, &mut room).ok();
    Some(match decoded.and_then(|mut bytes| strings(&mut bytes)) {
        Some([ED25519, value]) => PublicKey::from_bytes(KeyKind::Ed25519, value),
        _ => Err(DAMAGED),
    })
}

fn public_refusal(file: &[u8]) -> Option<Error> {
    let starts = |start: &str| file.starts_with(start.as_bytes());
    if starts("---- BEGIN SSH2 PUBLIC KEY") {
        Some(Error::UnsupportedKey(
            "it is in SSH's format; \
             `ssh-keygen -i -f KEY | ssh-keygen -e -m PKCS8 -f /dev/stdin > NEW` converts it",
        ))
    } else if starts("ssh-rsa") || starts("ssh-dss") || starts("ecdsa-sha2-") {
        Some(Error::UnsupportedKey(
            "it is in OpenSSH's format; `ssh-keygen -e -m PKCS8 -f KEY > NEW` converts it",
        ))
    } else {
        ["ssh-", "sk-"]
            .into_iter()
            .any(starts)
            .then_some(OTHER_KIND)
    }
}
