//! One message through any cipher, with its lengths checked and its padding done.

use std::io::{self, Read};

use cyclesmith_crypto::{self as crypto, hazmat};

use super::{Cipher, CipherStream, Direction, KeyLen};
use crate::{Algorithm, Error, Family, Part};

/// A multiple of every block, and small enough to stay in the cache between read and write.
const CHUNK: usize = 256 << 10;

/// One message under one key and IV, on the fastest backend.
pub struct Transform<'a> {
    cipher: &'a dyn Cipher,
    stream: Box<dyn CipherStream>,
    direction: Direction,
}

impl<'a> Transform<'a> {
    /// `iv` is empty for a cipher that has none.
    pub fn new(
        algorithm: &'a Algorithm,
        key: &[u8],
        iv: &[u8],
        direction: Direction,
    ) -> Result<Self, Error> {
        let name = algorithm.name.clone();
        let cipher = match &algorithm.family {
            Family::Cipher(cipher) => &**cipher,
            Family::Aead(_) => return Err(Error::MakesTag { algorithm: name }),
            _ => return Err(Error::NotACipher { algorithm: name }),
        };
        if let KeyLen::Exactly(expected) = cipher.key_len() {
            check_length(&name, Part::Key, key.len(), expected)?;
        }
        check_length(&name, Part::Iv, iv.len(), cipher.iv_len())?;
        Ok(Self {
            cipher,
            stream: cipher.key(None, key)?.stream(direction, iv)?,
            direction,
        })
    }

    /// Whether encrypting a ciphertext gives its plaintext.
    pub fn is_its_own_inverse(&self) -> bool {
        self.cipher.is_its_own_inverse()
    }

    /// Runs the next piece in place, with no padding.
    pub fn apply(&mut self, data: &mut [u8]) -> Result<(), Error> {
        Ok(self.stream.apply(data.into())?)
    }

    /// Runs all of `input` in constant memory, as `openssl enc` does, giving the result to `emit`.
    pub fn stream<E: From<Error> + From<io::Error>>(
        mut self,
        pad: bool,
        input: &mut dyn Read,
        emit: &mut dyn FnMut(&[u8]) -> io::Result<()>,
    ) -> Result<(), E> {
        let unbroken = self.cipher.longest_unbroken_message();
        let chunk = unbroken.unwrap_or(CHUNK);
        let (mut buffer, mut total) = (Vec::with_capacity(chunk + 1), 0);
        loop {
            // One byte more shows that this chunk isn't the last, which holds the padding.
            let wanted = chunk + 1 - buffer.len();
            total += input.take(wanted as u64).read_to_end(&mut buffer)?;
            if buffer.len() <= chunk || unbroken.is_some() {
                self.finish(pad, total, &mut buffer)?;
                return Ok(emit(&buffer)?);
            }
            self.apply(&mut buffer[..chunk])?;
            emit(&buffer[..chunk])?;
            buffer.drain(..chunk);
        }
    }

    fn finish(&mut self, pad: bool, total: usize, last: &mut Vec<u8>) -> Result<(), Error> {
        let Some(cipher) = self.cipher.padding() else {
            return self.apply(last);
        };
        if pad && self.direction == Direction::Encrypt {
            hazmat::pad(cipher, last);
        }
        let (actual, block) = (total, cipher.block_len());
        if !last.len().is_multiple_of(block) {
            return Err(crypto::Error::PartialBlock { actual, block }.into());
        }
        self.apply(last)?;
        if pad && self.direction == Direction::Decrypt {
            last.truncate(hazmat::unpadded_len(cipher, last)?);
        }
        Ok(())
    }
}

fn check_length(algorithm: &str, part: Part, actual: usize, expected: usize) -> Result<(), Error> {
    let algorithm = algorithm.to_owned();
    match (actual, expected) {
        _ if actual == expected => Ok(()),
        (_, 0) => Err(Error::Unwanted { algorithm, part }),
        (0, _) => Err(Error::Missing {
            algorithm,
            part,
            expected,
        }),
        _ => Err(Error::Length {
            algorithm,
            part,
            actual,
            expected,
        }),
    }
}
