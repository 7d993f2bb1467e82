//! Knows OpenSSH's key files, to say how each is converted. No command here changes the user's file.

use crate::public_key::Error;

const OTHER_KIND: Error =
    Error::UnsupportedKey("it is an OpenSSH key, and not for RSA, DSA or a binary curve");

fn is_convertible(bytes: &[u8]) -> bool {
    (bytes.windows(7)).any(|name| name == b"ssh-rsa" || name == b"ssh-dss")
}

/// The refusal of a private key, whose kind is named in the clear even under a passphrase.
pub(super) fn private(decoded: &[u8]) -> Error {
    match is_convertible(decoded) {
        true => Error::UnsupportedKey(
            "it is in OpenSSH's format; \
             `cp KEY NEW && ssh-keygen -p -N '' -m PKCS8 -f NEW` converts a copy",
        ),
        false => OTHER_KIND,
    }
}

/// The refusal of a file, if it is a public key.
pub(super) fn public(file: &[u8]) -> Option<Error> {
    let file = file.trim_ascii_start();
    let starts = |start: &str| file.starts_with(start.as_bytes());
    if starts("---- BEGIN SSH2 PUBLIC KEY") {
        Some(Error::UnsupportedKey(
            "it is in SSH's format; \
             `ssh-keygen -i -f KEY | ssh-keygen -e -m PKCS8 -f /dev/stdin > NEW` converts it",
        ))
    } else if starts("ssh-rsa") || starts("ssh-dss") {
        Some(Error::UnsupportedKey(
            "it is in OpenSSH's format; `ssh-keygen -e -m PKCS8 -f KEY > NEW` converts it",
        ))
    } else {
        ["ssh-", "ecdsa-sha2-", "sk-"]
            .into_iter()
            .any(starts)
            .then_some(OTHER_KIND)
    }
}
