//! The curves `y^2 + x y = x^3 + x^2 + b` of FIPS 186-4.

/// A NIST curve over a binary field. The 163-bit ones are too small for new work.
///
/// ```
/// use cyclesmith_crypto::public_key::{Curve, PrivateKey};
///
/// let [ours, theirs] = [PrivateKey::generate_ec(Curve::B163)?, PrivateKey::generate_ec(Curve::B163)?];
/// assert_eq!(ours.agree(theirs.public_key())?, theirs.agree(ours.public_key())?);
/// # Ok::<(), cyclesmith_crypto::public_key::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Curve {
    /// B-163, or `sect163r2`.
    B163,
    /// K-163, or `sect163k1`.
    K163,
    /// B-233, or `sect233r1`.
    B233,
    /// B-283, or `sect283r1`.
    B283,
}

pub(crate) struct Parameters {
    name: &'static str,
    bits: usize,
    /// The last arc of its identifier, under 1.3.132.0.
    #[cfg_attr(not(feature = "key-formats"), expect(dead_code))]
    pub(crate) arc: u32,
    pub(super) b: &'static str,
    pub(super) generator: [&'static str; 2],
    pub(super) order: &'static str,
}

impl Curve {
    /// Every curve.
    pub const ALL: &[Curve] = &[Self::B163, Self::K163, Self::B233, Self::B283];

    /// NIST's name for it, such as `B-163`.
    pub const fn name(self) -> &'static str {
        self.parameters().name
    }

    /// The size of its field.
    pub const fn bits(self) -> usize {
        self.parameters().bits
    }

    pub(crate) const fn parameters(self) -> &'static Parameters {
        match self {
            Self::B163 => &Parameters {
                name: "B-163",
                bits: 163,
                arc: 15,
                b: "20a601907b8c953ca1481eb10512f78744a3205fd",
                generator: [
                    "03f0eba16286a2d57ea0991168d4994637e8343e36",
                    "00d51fbc6c71a0094fa2cdd545b11c5c0c797324f1",
                ],
                order: "40000000000000000000292fe77e70c12a4234c33",
            },
            Self::K163 => &Parameters {
                name: "K-163",
                bits: 163,
                arc: 1,
                b: "1",
                generator: [
                    "02fe13c0537bbc11acaa07d793de4e6d5e5c94eee8",
                    "0289070fb05d38ff58321f2e800536d538ccdaa3d9",
                ],
                order: "4000000000000000000020108a2e0cc0d99f8a5ef",
            },
            Self::B233 => &Parameters {
                name: "B-233",
                bits: 233,
                arc: 27,
                b: "66647ede6c332c7f8c0923bb58213b333b20e9ce4281fe115f7d8f90ad",
                generator: [
                    "00fac9dfcbac8313bb2139f1bb755fef65bc391f8b36f8f8eb7371fd558b",
                    "01006a08a41903350678e58528bebf8a0beff867a7ca36716f7e01f81052",
                ],
                order: "1000000000000000000000000000013e974e72f8a6922031d2603cfe0d7",
            },
            Self::B283 => &Parameters {
                name: "B-283",
                bits: 283,
                arc: 17,
                b: "27b680ac8b8596da5a4af8a19a0303fca97fd7645309fa2a581485af6263e313b79a2f5",
                generator: [
                    "05f939258db7dd90e1934f8c70b0dfec2eed25b8557eac9c80e2e198f8cdbecd86b12053",
                    "03676854fe24141cb98fe6d4b20d02b4516ff702350eddb0826779c813f0df45be8112f4",
                ],
                order: "3ffffffffffffffffffffffffffffffffffef90399660fc938a90165b042a7cefadb307",
            },
        }
    }
}
