//! P-256 and P-384 (SP 800-186): the curves `y^2 = x^3 - 3 x + b`, for ECDH and ECDSA.

#[cfg(target_arch = "x86_64")]
mod across;
mod ecdsa;
mod keys;
mod multiply;
mod points;
mod public_sums;

use once_cell::race::OnceBox;

pub(super) use self::keys::{Private, Public, derive};
use super::KeyKind;
use super::field::{Modulus, Number, Table, Words, modulus, words_of};

pub(super) trait Curve: Copy + Send + Sync + 'static {
    type Words: Words;
    type Prime: Modulus<Words = Self::Words>;
    type Order: Modulus<Words = Self::Words>;
    #[cfg(target_arch = "x86_64")]
    type Lanes: super::field::Halving<Modulus = Self::Prime, Cpu = crate::cpu::Ifma>;
    #[cfg(target_arch = "x86_64")]
    const ACROSS_LANES: fn(crate::cpu::Ifma, Scalar<Self>, Affine<Self>) -> multiply::Point<Self>;
    const KIND: KeyKind;
    const B: Self::Words;
    const GENERATOR: [Self::Words; 2];

    /// The generator's multiples, for one lane and for each layout of eight.
    fn tables() -> &'static [OnceBox<Table>; 3];
}

type Coordinate<C> = Number<<C as Curve>::Prime>;
type Scalar<C> = Number<<C as Curve>::Order>;
/// A point's `x` and `y`.
type Affine<C> = [Coordinate<C>; 2];

macro_rules! curve {
    ($name:ident: $words:literal words or $limbs:literal limbs, $prime:ident $p:literal, $order:ident $n:literal, $b:literal, $x:literal, $y:literal) => {
        modulus!($prime: [u64; $words], $name, $p);
        modulus!($order: [u64; $words], General, $n);

        #[derive(Clone, Copy)]
        pub(super) struct $name;

        impl Curve for $name {
            type Words = [u64; $words];
            type Prime = $prime;
            type Order = $order;
            #[cfg(target_arch = "x86_64")]
            type Lanes = super::field::x86::Lanes<super::field::x86::Radix52<$prime>, $limbs>;
            #[cfg(target_arch = "x86_64")]
            const ACROSS_LANES: fn(crate::cpu::Ifma, Scalar<Self>, Affine<Self>) -> multiply::Point<Self> =
                across::multiple::<Self, $limbs>;
            const KIND: KeyKind = KeyKind::$name;
            const B: Self::Words = words_of($b);
            const GENERATOR: [Self::Words; 2] = [words_of($x), words_of($y)];

            fn tables() -> &'static [OnceBox<Table>; 3] {
                static TABLES: [OnceBox<Table>; 3] = [const { OnceBox::new() }; 3];
                &TABLES
            }
        }
    };
}

curve! {
    P256: 4 words or 5 limbs,
    Prime256 "ffffffff00000001000000000000000000000000ffffffffffffffffffffffff",
    Order256 "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551",
    "5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b",
    "6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296",
    "4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5"
}

curve! {
    P384: 6 words or 8 limbs,
    Prime384 "fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffeffffffff0000000000000000ffffffff",
    Order384 "ffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973",
    "b3312fa7e23ee7e4988e056be3f82d19181d9c6efe8141120314088f5013875ac656398d8a2ed19d2a85c8edd3ec2aef",
    "aa87ca22be8b05378eb1c71ef320ad746e1d3b628ba79b9859f741e082542a385502f25dbf55296c3a545e3872760ab7",
    "3617de4a96262c6f5d9e98bf9292dc29f8f41dbd289a147ce9da3113b5f0b8c00a60b1ce1d7e819d7a431d7c90ea0e5f"
}

/// A big-endian number that fits.
fn words<W: Words>(bytes: &[u8]) -> W {
    let mut padded = [0; 48];
    padded[48 - bytes.len()..].copy_from_slice(bytes);
    let mut words = W::ZERO;
    for (word, bytes) in words
        .as_mut()
        .iter_mut()
        .zip(padded.as_chunks().0.iter().rev())
    {
        *word = u64::from_be_bytes(*bytes);
    }
    words
}

/// Appends a number's big-endian bytes.
fn append<M: Modulus>(bytes: &mut alloc::vec::Vec<u8>, number: Number<M>) {
    for word in number.words().as_ref().iter().rev() {
        bytes.extend_from_slice(&word.to_be_bytes());
    }
}

/// All ones if `words` are over zero and under the order.
fn is_scalar<C: Curve>(words: C::Words) -> u64 {
    Scalar::<C>::is_reduced(words) & !Scalar::<C>::new(words).is_zero()
}
