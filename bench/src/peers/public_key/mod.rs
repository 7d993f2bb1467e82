//! The peers' public-key operations. Each loads our key, and a peer's key too where its calls allow.

mod evp;
mod graviola;
mod libcrux;
mod ring;

use cyclesmith_crypto::public_key::{KeyKind, PrivateKey, PublicKey};

/// What every entrant signs: with SHA-384 on P-384, and else with SHA-256 or whole.
pub const MESSAGE: &[u8] = b"the transcript of a handshake";

#[derive(Clone)]
pub enum Task {
    Sign,
    Verify(Vec<u8>),
    Agree(Box<PublicKey>),
    /// Makes a key, and computes its public half.
    Generate,
    /// Its result is the ciphertext and then the secret.
    Encapsulate,
    Decapsulate(Vec<u8>),
}

pub type Output = [u8; 8192];

/// Does the task once, writes any result to the buffer, and returns its length.
pub type Call = Box<dyn FnMut(&mut Output) -> usize>;

/// Gives `None` if the peer lacks the algorithm.
type Open = fn(&PrivateKey, &Task) -> Option<Call>;

pub const PEERS: &[(&str, Open)] = &[
    (super::openssl::NAME, evp::openssl),
    ("AWS-LC", evp::aws_lc),
    ("ring", ring::open),
    ("graviola", graviola::open),
    ("libcrux", libcrux::open),
];

pub fn hash_for(kind: KeyKind) -> cyclesmith_crypto::Hash {
    match kind {
        KeyKind::P384 => cyclesmith_crypto::Hash::Sha384,
        _ => cyclesmith_crypto::Hash::Sha256,
    }
}

/// Writes `parts` end to end.
pub fn keep<const N: usize>(out: &mut Output, parts: [&[u8]; N]) -> usize {
    parts.iter().fold(0, |len, part| {
        out[len..][..part.len()].copy_from_slice(part);
        len + part.len()
    })
}

/// A call whose result can't be compared, and is only kept from being optimised away.
fn unseen<T>(mut call: impl FnMut() -> T + 'static) -> Call {
    Box::new(move |_| {
        std::hint::black_box(call());
        0
    })
}
