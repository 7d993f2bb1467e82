//! The peers, each called in the fastest way that it offers and with its own CPU dispatch. Keys are
//! set once, outside the timing. Their contexts live until the process ends.

mod gcrypt;
pub mod openssl;
pub mod public_key;
mod rust_crates;
pub mod shims;

use crate::symmetric::{Run, Spec};

/// Gives `None` if the peer lacks the algorithm.
type Open = fn(&Spec) -> Option<Run>;

pub const SYMMETRIC: &[(&str, Open)] = &[
    (openssl::NAME, openssl::open),
    ("libgcrypt", gcrypt::open),
    ("ring", rust_crates::ring),
    ("AWS-LC", rust_crates::aws_lc),
    ("graviola", rust_crates::graviola),
    ("Botan", shims::botan),
    ("Crypto++", shims::cryptopp),
    ("intel-ipsec-mb", shims::ipsec_mb),
];

/// The versions of the peers that aren't pinned in the lock file by name.
pub fn versions() -> String {
    format!(
        "{}, libgcrypt {}, {}",
        openssl::version(),
        gcrypt::version(),
        shims::versions()
    )
}
