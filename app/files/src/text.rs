//! Base64 as keysets and signature files hold it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

/// Base64 in either alphabet, padded or not.
pub(crate) fn base64(digits: &str) -> Option<Vec<u8>> {
    let digits = digits.trim_end_matches('=');
    let bytes = STANDARD_NO_PAD.decode(digits);
    bytes.or_else(|_| URL_SAFE_NO_PAD.decode(digits)).ok()
}
