//! Text as editors and shells on any system save it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

/// Base64 in either alphabet, padded or not.
pub(crate) fn base64(digits: &str) -> Option<Vec<u8>> {
    let digits = digits.trim_end_matches('=');
    let bytes = STANDARD_NO_PAD.decode(digits);
    bytes.or_else(|_| URL_SAFE_NO_PAD.decode(digits)).ok()
}

/// Turns UTF-16 into UTF-8, and drops a byte-order mark. Other bytes pass unchanged, since a file
/// name need not be UTF-8. Line ends are left to the caller.
pub fn normalise(bytes: &[u8]) -> Vec<u8> {
    let (bytes, unit): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => return rest.to_vec(),
        [0xff, 0xfe, rest @ ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => (rest, u16::from_be_bytes),
        // With no mark, ASCII in UTF-16 shows by its zero bytes.
        [1..=127, 0, 1..=127, 0, ..] => (bytes, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => (bytes, u16::from_be_bytes),
        _ => return bytes.to_vec(),
    };
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into_bytes()
}

#[cfg(test)]
mod tests {
    use super::normalise;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "ab é\r\n";
        for marked in [format!("\u{feff}{text}"), text.to_owned()] {
            assert_eq!(normalise(marked.as_bytes()), text.as_bytes());
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                let wide: Vec<u8> = marked.encode_utf16().flat_map(order).collect();
                assert_eq!(normalise(&wide), text.as_bytes());
            }
        }
    }
}
