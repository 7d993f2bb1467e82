//! The functions that a checksum can be made with.

use std::io::{self, BufRead, BufReader, Read};

use cyclesmith_crypto::ascon::{Hash256, Xof128};
use cyclesmith_crypto::{Hash, Hasher, Xof, XofHasher};

/// Those with a number have an output of any length, and that many bytes of it are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Fixed(Hash),
    Shake(Xof, usize),
    AsconHash,
    AsconXof(usize),
}

/// A shorter output could be matched by chance or by search, and a longer one adds nothing.
pub const OUTPUT_LENS: std::ops::RangeInclusive<usize> = 16..=1 << 20;

impl Function {
    /// Each at its usual length. Of those with one length, the commonest comes first.
    pub fn all() -> impl Iterator<Item = Self> {
        let others = [
            Self::Shake(Xof::Shake128, 32),
            Self::Shake(Xof::Shake256, 64),
            Self::AsconHash,
            Self::AsconXof(32),
        ];
        Hash::ALL.iter().copied().map(Self::Fixed).chain(others)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed(hash) => hash.name(),
            Self::Shake(xof, _) => xof.name(),
            Self::AsconHash => "ascon-hash256",
            Self::AsconXof(_) => "ascon-xof128",
        }
    }

    pub fn output_len(self) -> usize {
        match self {
            Self::Fixed(hash) => hash.output_len(),
            Self::AsconHash => 32,
            Self::Shake(_, len) | Self::AsconXof(len) => len,
        }
    }

    /// The same function with an output of `len` bytes, if it has one.
    pub fn at_len(self, len: usize) -> Option<Self> {
        let changed = match self {
            Self::Shake(xof, _) => Self::Shake(xof, len),
            Self::AsconXof(_) => Self::AsconXof(len),
            _ => self,
        };
        (changed.output_len() == len && OUTPUT_LENS.contains(&len)).then_some(changed)
    }

    /// The digest of all that is left in `input`.
    pub fn digest(self, input: &mut dyn Read) -> io::Result<Vec<u8>> {
        let mut output = vec![0; self.output_len()];
        match self {
            Self::Fixed(hash) => {
                output.copy_from_slice(&fed(Hasher::new(hash), Hasher::update, input)?.finish())
            }
            Self::Shake(xof, _) => fed(XofHasher::new(xof), XofHasher::update, input)?
                .finish()
                .read(&mut output),
            Self::AsconHash => {
                output.copy_from_slice(&fed(Hash256::new(), Hash256::update, input)?.finish())
            }
            Self::AsconXof(_) => fed(Xof128::new(), Xof128::update, input)?
                .finish()
                .read(&mut output),
        }
        Ok(output)
    }
}

fn fed<H>(mut hasher: H, update: fn(&mut H, &[u8]), input: &mut dyn Read) -> io::Result<H> {
    let mut input = BufReader::with_capacity(128 << 10, input);
    loop {
        match input.fill_buf() {
            Ok([]) => return Ok(hasher),
            Ok(piece) => update(&mut hasher, piece),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        input.consume(input.buffer().len());
    }
}
