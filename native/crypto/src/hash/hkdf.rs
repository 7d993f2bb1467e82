//! HKDF (RFC 5869).

use super::Hash;
use super::hmac::Hmac;
use crate::Error;
use crate::scrub::{Depth, scrubbed};

/// The bytes of stack that the HMACs take, over their kernel.
const FRAMES: usize = 3 << 10;

/// Derives keys from one secret.
///
/// ```
/// use cyclesmith_crypto::{Hash, Hkdf};
///
/// let mut key = [0; 32];
/// Hkdf::new(Hash::Sha256, b"salt", b"shared secret").expand(b"purpose", &mut key)?;
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Hkdf(Hmac);

impl Hkdf {
    /// Extracts a key from `secret`. The salt may be empty.
    pub fn new(hash: Hash, salt: &[u8], secret: &[u8]) -> Self {
        scrubbed(Depth::hashing(hash, hash.ranking().best(), FRAMES), || {
            let mut extracted = Hmac::unscrubbed(hash, salt).tag(secret);
            let key = Hmac::unscrubbed(hash, &extracted);
            extracted.wipe();
            Self(key)
        })
    }

    /// Fills `output`, of at most 255 digests, with the key for `info`.
    pub fn expand(&self, info: &[u8], output: &mut [u8]) -> Result<(), Error> {
        let size = self.0.hash().output_len();
        if output.len() > 255 * size {
            return Err(Error::TooLong {
                maximum: 255 * size as u64,
            });
        }
        scrubbed(
            Depth::hashing(self.0.hash(), self.0.backend(), FRAMES),
            || self.fill(info, output),
        );
        Ok(())
    }

    fn fill(&self, info: &[u8], output: &mut [u8]) {
        let mut previous: &[u8] = &[];
        for (chunk, counter) in output.chunks_mut(self.0.hash().output_len()).zip(1..=255) {
            let mut stream = self.0.stream();
            for part in [previous, info, &[counter]] {
                stream.update(part);
            }
            let mut block = stream.finish();
            chunk.copy_from_slice(&block[..chunk.len()]);
            block.wipe();
            previous = chunk;
        }
    }
}
