//! Key files for raw ciphers: hex digits, or the key's own bytes.

use std::io;
use std::path::Path;

use zeroize::Zeroizing;

use crate::error::invalid;
use crate::{Input, write_secret};

/// A file of nothing but hex digits and white space is hex. One that is nearly hex or base64 is
/// refused, since its text would make a key that its owner never meant. Any other is the key itself.
pub fn read(path: &Path) -> io::Result<Zeroizing<Vec<u8>>> {
    parse(Input::read_key(path)?).map_err(|cause| invalid(path.display(), cause))
}

/// Messages never quote the file, which is secret.
fn parse(bytes: Zeroizing<Vec<u8>>) -> Result<Zeroizing<Vec<u8>>, String> {
    const AS_IT_IS: &str = "If the text itself is the key, \
        `(umask 077; od -An -v -tx1 KEY > NEW)` writes it in hex";
    let text = cyclesmith_text::decode(&bytes);
    let fits = |byte: &u8| byte.is_ascii_hexdigit() || byte.is_ascii_whitespace();
    let Some(stray) = text.iter().position(|byte| !fits(byte)) else {
        let mut digits = text;
        digits.retain(u8::is_ascii_hexdigit);
        let key = hex::decode(&*digits).map_err(|_| "has an odd number of hex digits");
        return Ok(Zeroizing::new(key?));
    };
    // A zero byte can't be seen in an editor, so it doesn't stop a file from looking like text.
    let mut visible = text.clone();
    visible.retain(|&byte| byte != 0);
    let trimmed = visible.trim_ascii();
    if trimmed.starts_with(b"{") && trimmed.windows(5).any(|part| part == b"\"key\"") {
        Err("is a keyset for `encrypt` and `decrypt`; \
             `cyclesmith keygen ALG -o NEW` makes a raw cipher's key"
            .into())
    } else if is_nearly_hex(trimmed) {
        let lines = || text[..stray].split(|&byte| byte == b'\n');
        let (line, column) = (
            lines().count(),
            lines().next_back().map_or(0, <[u8]>::len) + 1,
        );
        Err(format!(
            "looks like hex, but line {line}, column {column} is not a hex digit; \
             correct it, and leave only the digits. {AS_IT_IS}"
        ))
    } else if is_nearly_base64(trimmed) {
        Err(format!(
            "looks like base64, and a key file holds hex or raw bytes; \
             `(umask 077; base64 -di KEY | od -An -v -tx1 > NEW)` converts it. {AS_IT_IS}"
        ))
    } else {
        Ok(bytes)
    }
}

/// Hex with slips of the finger, with punctuation between its bytes, or beside a label or a comment.
fn is_nearly_hex(text: &[u8]) -> bool {
    let is_punctuation = |byte: &u8| byte.is_ascii_whitespace() || b"x\\:-,;\"'{}[]".contains(byte);
    // A character of UTF-8 counts once, by its first byte.
    let counted =
        || (text.iter()).filter(|byte| !is_punctuation(byte) && !(0x80..0xc0).contains(*byte));
    let digits = counted().filter(|byte| byte.is_ascii_hexdigit()).count();
    let mut runs = text.split(|byte| !byte.is_ascii_hexdigit() && !is_punctuation(byte));
    (digits >= 8 && 4 * digits >= 3 * counted().count())
        || runs.any(|run| run.iter().filter(|byte| byte.is_ascii_hexdigit()).count() >= 16)
}

/// Base64 in either alphabet. With slips, or beside other text, it must also have the mix of
/// characters that random bytes give, which sets it apart from a phrase.
fn is_nearly_base64(text: &[u8]) -> bool {
    /// The digits that 8 and 16 bytes take.
    const SHORT_KEY: usize = 11;
    const USUAL_KEY: usize = 22;
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_=".contains(byte);
    let is_mixed = |part: &[u8]| {
        part.iter().any(u8::is_ascii_uppercase)
            && part.iter().any(u8::is_ascii_lowercase)
            && (part.iter()).any(|byte| byte.is_ascii_digit() || b"+/=".contains(byte))
    };
    let is_slip = |byte: &&u8| !is_digit(byte) && !b"\r\n\"'".contains(byte);
    let whole = match text.iter().filter(is_slip).count() {
        0 => text.len() >= SHORT_KEY || (text.len() >= 4 && text.ends_with(b"=")),
        1 | 2 => text.len() >= SHORT_KEY && is_mixed(text),
        _ => false,
    };
    whole || (text.split(|byte| !is_digit(byte))).any(|run| run.len() >= USUAL_KEY && is_mixed(run))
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

#[cfg(test)]
mod tests {
    use super::parse;

    fn key(file: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
        parse(file.as_ref().to_vec().into()).map(|key| key.to_vec())
    }

    #[test]
    fn text_that_is_nearly_hex_is_refused_where_it_strays() {
        for (text, place) in [
            ("2b7e151628aed2a6abf7158809cf4f3l", "line 1, column 32"),
            ("2b7e1516\n28aed2a6\nabf7l588\n", "line 3, column 5"),
            ("O1O2030405", "column 1"),
            ("0x2b7e151628aed2a6abf7158809cf4f", "column 2"),
            ("2b:7e:15:16:28:ae:d2:a6:ab:f7:15", "column 3"),
            ("{0x2b, 0x7e, 0x15, 0x16, 0x28}", "column 1"),
            ("\\x2b\\x7e\\x15\\x16\\x28\\xae\\xd2\\xa6", "column 1"),
            ("2b7e1516-28ae-d2a6-abf7-158809cf4f3c", "column 9"),
            ("\u{201c}2b7e151628\u{201d}", "column 1"),
            ("2b7e151628\u{430}ed2a6abf7158809cf4f3", "column 11"),
            ("2b7e151628aed2a6abf7158809cf4f3\0", "column 32"),
            (
                "# the key of the nightly backups\n2b 7e 15 16 28 ae d2 a6\n",
                "column 1",
            ),
            ("2\x00b\x007\x00e\x001\x005\x001\x006\x00", "column 2"),
            ("key=2B7E151628AED2A6ABF7158809CF", "column 1"),
        ] {
            let message = key(text).unwrap_err();
            assert!(
                message.contains("looks like hex") && message.contains(place),
                "{text}: {message}"
            );
        }
    }

    #[test]
    fn text_that_is_nearly_base64_is_refused() {
        for text in [
            "K34VFiiu0qar9xWICc9PPA==",
            "K34VFiiu0qar9xWICc9PPA\r\n",
            "jnOw99oOZFLIEPMrgJB55WL46tJSLGt7",
            "jnOw99oOZFLIEPM!gJB55WL46tJSLGt7",
            "jnOw99oOZFLIEPMr gJB55WL46tJSLGt",
            "jnOw-_oOZFLIEPMr\ngJB55WL46tJSLGt",
            "\"K34VFiiu0qY=\"",
            "K34VFig=",
            "the key is: K34VFiiu0qar9xWICc9PPA==",
        ] {
            assert!(
                key(text).unwrap_err().contains("looks like base64"),
                "{text}"
            );
        }
    }

    #[test]
    fn phrases_and_random_bytes_are_the_key_itself() {
        for text in [
            "YELLOW SUBMARINE",
            "Sixteen byte key",
            "correct horse battery staple 123",
            "Secret",
            "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0",
        ] {
            assert_eq!(key(text).unwrap(), text.as_bytes());
        }
        let mut random = fastrand::Rng::with_seed(1);
        for len in [16, 24, 32, 64, 256].repeat(4000) {
            let bytes = Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(len));
            assert_eq!(key(&bytes).unwrap(), bytes);
        }
    }
}
