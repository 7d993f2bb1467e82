//! Key files for raw ciphers: hex digits, or the key's own bytes.

use std::io;
use std::path::Path;

use zeroize::Zeroizing;

use crate::error::invalid;
use crate::{Input, text, write_secret};

/// The most bytes in any key file.
pub const MAX_KEY_FILE: u64 = 1 << 20;

/// A file of nothing but hex digits and white space is hex. Any other is the key itself.
pub fn read(path: &Path) -> io::Result<Zeroizing<Vec<u8>>> {
    let bytes = Zeroizing::new(Input::open(Some(path))?.read_whole("a key file", MAX_KEY_FILE)?);
    let mut digits = Zeroizing::new(text::normalise(&bytes));
    digits.retain(|byte| !byte.is_ascii_whitespace());
    if digits.starts_with(b"{\"") {
        Err(invalid(
            path.display(),
            "is a keyset for `encrypt` and `decrypt`; `keygen ALG` makes a raw cipher's key",
        ))
    } else if digits.iter().all(u8::is_ascii_hexdigit) {
        let key = hex::decode(&*digits)
            .map_err(|_| invalid(path.display(), "has an odd number of hex digits"));
        key.map(Zeroizing::new)
    } else {
        Ok(bytes)
    }
}

/// Writes a random key of `len` bytes, in hex, to a new file.
pub fn generate(path: &Path, len: usize) -> io::Result<()> {
    let mut line = Zeroizing::new(vec![b'\n'; 2 * len + 1]);
    hex::encode_to_slice(&*random(len)?, &mut line[..2 * len]).map_err(io::Error::other)?;
    write_secret(path, &line)
}

pub(crate) fn random(len: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(vec![0; len]);
    getrandom::fill(&mut bytes)
        .map_err(|error| io::Error::other(format!("the system gave no random bytes: {error}")))?;
    Ok(bytes)
}
