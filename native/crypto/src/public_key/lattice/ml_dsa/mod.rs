//! ML-DSA's sizes, and what its keys and signatures share.

mod kernels;
mod keys;
mod sign;
mod verify;

use alloc::boxed::Box;

use self::kernels::{Format, Kernels, Polynomial, Rounding, ZERO};
pub(crate) use self::keys::{Private, Public};
use super::sample_from;
use crate::hash::sponge_lanes::{Job, run};
use crate::public_key::scheme::Signed;
use crate::public_key::{Error, KeyKind, Scheme};
use crate::{Backend, Xof};

/// What stands for a key's public half, or for a message under that key.
type Digest = [u8; 64];

/// The bits of `t` that the public key drops.
const DROPPED: usize = 13;
const T_HIGH: Format = Format {
    bits: 10,
    offset: 0,
};
const T_LOW: Format = Format {
    bits: DROPPED,
    offset: 1 << (DROPPED - 1),
};
/// One block, which is all but always enough.
type ChallengeStream = [u8; 136];

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Parameters {
    kind: KeyKind,
    rows: usize,
    columns: usize,
    eta: i32,
    /// The coefficients of a challenge that aren't zero.
    tau: usize,
    gamma_bits: usize,
    rounding: Rounding,
    most_hints: usize,
    commitment_len: usize,
}

impl Parameters {
    pub(crate) const fn of(kind: KeyKind) -> Self {
        let (rows, columns, eta, tau, gamma_bits, rounding, most_hints, commitment_len) = match kind
        {
            KeyKind::MlDsa44 => (4, 4, 2, 39, 17, const { Rounding::new(44) }, 80, 32),
            KeyKind::MlDsa65 => (6, 5, 4, 49, 19, const { Rounding::new(16) }, 55, 48),
            _ => (8, 7, 2, 60, 19, const { Rounding::new(16) }, 75, 64),
        };
        Self {
            kind,
            rows,
            columns,
            eta,
            tau,
            gamma_bits,
            rounding,
            most_hints,
            commitment_len,
        }
    }

    const fn secret_format(self) -> Format {
        Format {
            bits: if self.eta == 2 { 3 } else { 4 },
            offset: self.eta,
        }
    }

    const fn mask_format(self) -> Format {
        Format {
            bits: self.gamma_bits + 1,
            offset: 1 << self.gamma_bits,
        }
    }

    const fn high_format(self) -> Format {
        Format {
            bits: if self.rounding.parts == 44 { 6 } else { 4 },
            offset: 0,
        }
    }

    /// The greatest size of a challenge times a secret.
    const fn beta(self) -> i32 {
        self.tau as i32 * self.eta
    }

    const fn response_bound(self) -> i32 {
        (1 << self.gamma_bits) - self.beta()
    }

    const fn public_len(self) -> usize {
        32 + self.rows * T_HIGH.len()
    }

    pub(crate) const fn expanded_len(self) -> usize {
        128 + (self.rows + self.columns) * self.secret_format().len() + self.rows * T_LOW.len()
    }

    const fn signature_len(self) -> usize {
        self.commitment_len + self.columns * self.mask_format().len() + self.most_hints + self.rows
    }
}

/// One size of ML-DSA on one backend.
pub(crate) struct Dsa {
    sizes: Parameters,
    backend: Backend,
    kernels: Box<dyn Kernels>,
}

impl Dsa {
    pub(crate) fn new(sizes: Parameters, backend: Backend) -> Self {
        Self {
            sizes,
            backend,
            kernels: kernels::of(backend),
        }
    }

    /// FIPS 204's `mu`.
    fn representative(
        &self,
        key: &Public,
        scheme: Scheme,
        signed: Signed<'_>,
    ) -> Result<Digest, Error> {
        if let Signed::Representative(representative) = signed {
            return Ok(*representative);
        }
        let (message, context) = scheme.message(self.sizes.kind, signed)?;
        let mut representative = [0; 64];
        let parts = [
            &key.shared.digest[..],
            &[0, context.len() as u8],
            context,
            message,
        ];
        run(
            self.backend,
            [Job::shake(Xof::Shake256, parts, &mut representative)],
        );
        Ok(representative)
    }

    /// The transform of the challenge for a commitment, which is public. `start` begins its stream.
    fn challenge(&self, commitment: &[u8], start: &ChallengeStream, challenge: &mut Polynomial) {
        sample_from(self.backend, Xof::Shake256, [commitment], start, |stream| {
            let (signs, places) = stream.split_first_chunk().expect("it has a block");
            let signs = u64::from_le_bytes(*signs);
            let mut places = places.iter().map(|&place| usize::from(place));
            *challenge = ZERO;
            (256 - self.sizes.tau..256)
                .enumerate()
                .all(|(count, last)| {
                    let Some(place) = places.find(|&place| place <= last) else {
                        return false;
                    };
                    challenge.0[last] = challenge.0[place];
                    challenge.0[place] = 1 - 2 * (signs >> count & 1) as i32;
                    true
                })
        });
        self.kernels.forward(challenge);
    }
}

/// Does to 640 bytes all that an attempt at a signature does to its secrets, and nothing that it reveals.
#[cfg(feature = "internals")]
pub fn arithmetic(kind: KeyKind, backend: Backend, secret: &[u8]) {
    let (sizes, kernels) = (Parameters::of(kind), kernels::of(backend));
    let ([mut mask, mut low, mut high], mut packed) = ([ZERO; 3], [0; 640]);
    kernels.unpack(sizes.mask_format(), secret, &mut mask);
    kernels.pack(sizes.mask_format(), &mask, &mut packed);
    kernels.forward(&mut mask);
    kernels.inner_product(&[mask], &[mask], &mut low);
    kernels.split(sizes.rounding, &mut low, &mut high);
    kernels.pack(sizes.high_format(), &high, &mut packed);
    kernels.add(&mut low, -1, &high);
    core::hint::black_box((
        kernels.slack(&low, sizes.rounding.gamma),
        kernels.hints(sizes.rounding, &mut low, &high),
        packed,
    ));
}
