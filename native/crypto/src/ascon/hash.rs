//! Ascon's hash and its extendable-output functions.

use core::fmt;

use super::{PADDING, State};
use crate::Error;

const RATE: usize = 8;
const HASH: u64 = 0x0000_0801_00cc_0002;
const XOF: u64 = 0x0000_0800_00cc_0003;
const CUSTOMISED_XOF: u64 = 0x0000_0800_00cc_0004;

#[derive(Clone)]
struct Sponge {
    state: State,
    /// The bytes of the first word that have been absorbed or squeezed.
    used: usize,
}

impl Sponge {
    fn new(initial: u64) -> Self {
        let mut sponge = Self {
            state: State([initial, 0, 0, 0, 0]),
            used: 0,
        };
        sponge.next_block();
        sponge
    }

    fn next_block(&mut self) {
        self.state.permute(12);
        self.used = 0;
    }

    fn absorb(&mut self, mut data: &[u8]) {
        while let Some(&byte) = data.first() {
            let (word, len) = match data.first_chunk() {
                Some(&word) if self.used == 0 => (u64::from_le_bytes(word), RATE),
                _ => (u64::from(byte) << (8 * self.used), 1),
            };
            self.state.0[0] ^= word;
            (self.used, data) = (self.used + len, &data[len..]);
            if self.used == RATE {
                self.next_block();
            }
        }
    }

    fn pad(&mut self) {
        self.state.0[0] ^= u64::from(PADDING) << (8 * self.used);
        self.next_block();
    }

    fn squeeze(&mut self, output: &mut [u8]) {
        for byte in output {
            if self.used == RATE {
                self.next_block();
            }
            *byte = self.state.0[0].to_le_bytes()[self.used];
            self.used += 1;
        }
    }
}

/// Ascon-Hash256.
///
/// ```
/// use cyclesmith_crypto::ascon::Hash256;
///
/// let mut hasher = Hash256::new();
/// hasher.update(b"");
/// assert_eq!(hasher.finish()[..4], [0x0b, 0x3b, 0xe5, 0x85]);
/// ```
#[derive(Clone)]
pub struct Hash256(Sponge);

impl Hash256 {
    /// Begins a message.
    pub fn new() -> Self {
        Self(Sponge::new(HASH))
    }

    /// Adds the next piece.
    pub fn update(&mut self, data: &[u8]) {
        self.0.absorb(data);
    }

    /// Ends the message, and returns its digest.
    pub fn finish(mut self) -> [u8; 32] {
        let mut digest = [0; 32];
        self.0.pad();
        self.0.squeeze(&mut digest);
        digest
    }
}

/// Ascon-XOF128 and Ascon-CXOF128, whose output is as long as the caller wants.
///
/// ```
/// use cyclesmith_crypto::ascon::Xof128;
///
/// let (mut hasher, mut output) = (Xof128::customised(b"session keys")?, [0; 48]);
/// hasher.update(b"a seed");
/// hasher.finish().read(&mut output);
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Xof128(Sponge);

impl Xof128 {
    /// Begins a message of Ascon-XOF128.
    pub fn new() -> Self {
        Self(Sponge::new(XOF))
    }

    /// Begins a message of Ascon-CXOF128. Each `label`, of up to 256 bytes, makes it another function.
    pub fn customised(label: &[u8]) -> Result<Self, Error> {
        if label.len() > 256 {
            return Err(Error::TooLong { maximum: 256 });
        }
        let mut sponge = Sponge::new(CUSTOMISED_XOF);
        sponge.absorb(&(8 * label.len() as u64).to_le_bytes());
        sponge.absorb(label);
        sponge.pad();
        Ok(Self(sponge))
    }

    /// Adds the next piece.
    pub fn update(&mut self, data: &[u8]) {
        self.0.absorb(data);
    }

    /// Ends the message.
    pub fn finish(mut self) -> Xof128Reader {
        self.0.pad();
        Xof128Reader(self.0)
    }
}

/// Gives the output of an [`Xof128`] in pieces.
///
/// [`Xof128`] has an example.
#[derive(Clone)]
pub struct Xof128Reader(Sponge);

impl Xof128Reader {
    /// Fills `output` with the next bytes.
    pub fn read(&mut self, output: &mut [u8]) {
        self.0.squeeze(output);
    }
}

impl Default for Hash256 {
    fn default() -> Self {
        Self::new()
    }
}

impl Default for Xof128 {
    fn default() -> Self {
        Self::new()
    }
}

macro_rules! opaque {
    ($($name:ident)+) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($name))
            }
        }
    )+};
}
opaque!(Hash256 Xof128 Xof128Reader);
