//! A signature's file: binary, or the same bytes in base64 or hex.

use std::io;
use std::path::Path;

use crate::error::invalid;
use crate::{Input, text};

/// Far past any signature, so that a wrong file of a plausible size is called malformed.
const MAX_FILE: u64 = 64 << 10;

/// No signature takes fewer digits, and no binary one has so many printable bytes by chance.
const SHORTEST: usize = 48;

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut input = Input::open(Some(path))?;
    let bytes = input.read_whole("a signature", MAX_FILE)?;
    let text = cyclesmith_text::decode(&bytes);
    let text = String::from_utf8_lossy(&text);
    // `openssl dgst -hex` puts the algorithm and the message's name first.
    let digits = text.rsplit_once(")= ").map_or(&*text, |(_, digits)| digits);
    let digits: String = digits.split_whitespace().collect();
    if digits.len() < SHORTEST || !digits.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(bytes);
    }
    let cause = "the signature is malformed: it is text, but neither base64 nor hex";
    (hex::decode(&digits).ok().or_else(|| text::base64(&digits)))
        .ok_or_else(|| invalid(input.name(), cause))
}
