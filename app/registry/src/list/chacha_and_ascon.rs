//! ChaCha20, Poly1305 and the two together, and Ascon.

use cyclesmith_crypto::ascon::{Hash256, Xof128};
use cyclesmith_crypto::{AsconAead128, ChaCha20Poly1305, XChaCha20Poly1305};
use cyclesmith_engine::Key;

use crate::aead::Whole;
use crate::cipher::ChaCha20;
use crate::digest::{ascon, poly1305};
use crate::{Algorithm, Family};

pub(super) fn algorithms() -> Vec<Algorithm> {
    let benchmarked = |name, primitive, family| Algorithm {
        benchmarked: true,
        ..Algorithm::new(name, primitive, family)
    };
    let short = Whole {
        key_len: 32,
        nonce_len: &[12],
        new: ChaCha20Poly1305::new,
        session: Key::ChaCha20Poly1305,
    };
    let long = Whole {
        key_len: 32,
        nonce_len: &[24],
        new: XChaCha20Poly1305::new,
        session: Key::XChaCha20Poly1305,
    };
    let light = Whole {
        key_len: 16,
        nonce_len: &[16],
        new: AsconAead128::new,
        session: Key::Ascon,
    };
    vec![
        Algorithm {
            representative: true,
            ..benchmarked(
                "chacha20-poly1305",
                "ChaCha20-Poly1305",
                Family::Aead(Box::new(short)),
            )
        },
        Algorithm::new(
            "xchacha20-poly1305",
            "XChaCha20-Poly1305",
            Family::Aead(Box::new(long)),
        ),
        benchmarked("chacha20", "ChaCha20", Family::Cipher(Box::new(ChaCha20))),
        benchmarked("poly1305", "Poly1305", Family::Digest(Box::new(poly1305()))),
        Algorithm {
            representative: true,
            ..Algorithm::new("ascon-aead128", "Ascon", Family::Aead(Box::new(light)))
        },
        Algorithm::new(
            "ascon-hash256",
            "Ascon",
            Family::Digest(Box::new(ascon::<Hash256>())),
        ),
        Algorithm::new(
            "ascon-xof128",
            "Ascon",
            Family::Digest(Box::new(ascon::<Xof128>())),
        ),
    ]
}
