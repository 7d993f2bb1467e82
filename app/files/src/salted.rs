//! The header that `openssl enc` writes when it derives the key from a password.

use std::io::{self, Read};

use crate::error::invalid;

pub(crate) const MAGIC: &[u8] = b"Salted__";
/// How `openssl enc -a` writes it.
const MAGIC_IN_BASE64: &[u8] = b"U2FsdGVkX1";
/// With the salt.
const HEADER_LEN: usize = 16;

/// The ciphertext in `input`, past the header if it has one. `name` is the input's, for errors.
pub fn skip_header<R: Read>(name: &str, mut input: R) -> io::Result<impl Read + use<R>> {
    let mut start = Vec::new();
    (input.by_ref().take(HEADER_LEN as u64)).read_to_end(&mut start)?;
    if start.starts_with(MAGIC_IN_BASE64) {
        let cause = "is base64, with OpenSSL's `Salted__` header inside; \
                     `base64 -di IN > NEW` gives the ciphertext";
        return Err(invalid(name, cause));
    }
    if start.starts_with(MAGIC) {
        if start.len() < HEADER_LEN {
            return Err(invalid(name, "ends within OpenSSL's `Salted__` header"));
        }
        start.clear();
    }
    Ok(io::Cursor::new(start).chain(input))
}
