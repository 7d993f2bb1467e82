//! Any unauthenticated cipher of the registry, keyed, behind one interface.

use std::io::{self, Read};

use cyclesmith_crypto::{AesXts, Backend, BlockCipher, Cipher, Ctr, Rc4, hazmat};

use crate::Error;
use crate::registry::{Algorithm, KeyLen, Kind, Mode};

/// A multiple of every block, and small enough to stay in the cache between read and write.
const CHUNK: usize = 256 << 10;

/// One message under one key and IV.
pub struct Transform {
    state: State,
    decrypt: bool,
    padded_cipher: Option<Cipher>,
}

enum State {
    Ecb(BlockCipher),
    Cbc(BlockCipher, Vec<u8>),
    Ctr(Ctr),
    Rc4(Rc4),
    Xts(AesXts, [u8; 16]),
}

impl Transform {
    /// `iv` is empty for a cipher that has none. With no `backend`, the fastest runs.
    pub fn new(
        algorithm: &Algorithm,
        backend: Option<Backend>,
        key: &[u8],
        iv: &[u8],
        decrypt: bool,
    ) -> Result<Self, Error> {
        let name = &algorithm.name;
        let backend = backend.unwrap_or_else(|| algorithm.backends()[0]);
        let check = |what: &str, given: &[u8], len: usize| match given.len() {
            actual if actual == len => Ok(()),
            _ if len == 0 => Err(Error::Usage(format!("{name} takes no {what}"))),
            0 => Err(Error::Usage(format!(
                "{name} needs a {len}-byte {what} ({} hex digits)",
                2 * len
            ))),
            actual => Err(Error::Usage(format!(
                "the {what} is {actual} bytes long, but {name} needs {len} ({} hex digits)",
                2 * len
            ))),
        };
        let state = match algorithm.kind {
            Kind::Block {
                cipher,
                mode,
                key: key_len,
            } => {
                if let KeyLen::Exactly(len) = key_len {
                    check("key", key, len)?;
                }
                check("IV", iv, algorithm.iv_len())?;
                let cipher = BlockCipher::with_backend(cipher, backend, key)?;
                match mode {
                    Mode::Ecb => State::Ecb(cipher),
                    Mode::Cbc => State::Cbc(cipher, iv.to_vec()),
                    Mode::Ctr => State::Ctr(Ctr::new(cipher, iv)?),
                }
            }
            Kind::Xts { key_len } => {
                check("key", key, key_len)?;
                check("IV", iv, 16)?;
                State::Xts(
                    AesXts::with_backend(backend, key)?,
                    std::array::from_fn(|i| iv[i]),
                )
            }
            Kind::Rc4 => {
                check("IV", iv, 0)?;
                if !Rc4::backends().contains(&backend) {
                    return Err(cyclesmith_crypto::Error::BackendUnavailable(backend).into());
                }
                State::Rc4(Rc4::new(key)?)
            }
            Kind::Gcm { .. } => {
                return Err(Error::Usage(format!(
                    "{name} makes a tag, which raw cipher output has no place for; use `encrypt` and `decrypt`"
                )));
            }
            _ => return Err(Error::Usage(format!("{name} is not a symmetric cipher"))),
        };
        Ok(Self {
            state,
            decrypt,
            padded_cipher: algorithm.padded_cipher(),
        })
    }

    /// Whether encrypting a ciphertext gives its plaintext.
    pub fn is_its_own_inverse(&self) -> bool {
        matches!(self.state, State::Ctr(_) | State::Rc4(_))
    }

    /// Runs the next piece in place, with no padding: whole blocks for ECB and CBC, and the whole
    /// message for XTS.
    #[inline]
    pub fn apply(&mut self, data: &mut [u8]) -> Result<(), Error> {
        match (&mut self.state, self.decrypt) {
            (State::Ecb(cipher), false) => cipher.encrypt_ecb(data)?,
            (State::Ecb(cipher), true) => cipher.decrypt_ecb(data)?,
            (State::Cbc(cipher, iv), false) => cipher.encrypt_cbc(iv, data)?,
            (State::Cbc(cipher, iv), true) => cipher.decrypt_cbc(iv, data)?,
            (State::Ctr(stream), _) => stream.apply(data),
            (State::Rc4(stream), _) => stream.apply(data),
            (State::Xts(xts, tweak), false) => xts.encrypt(tweak, data)?,
            (State::Xts(xts, tweak), true) => xts.decrypt(tweak, data)?,
        }
        Ok(())
    }

    /// Runs all of `input` in constant memory, as `openssl enc` does, giving the result to `emit`.
    pub fn stream<E: From<Error> + From<io::Error>>(
        mut self,
        pad: bool,
        mut input: impl Read,
        mut emit: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> Result<(), E> {
        // An XTS message is one data unit, so it is never cut.
        let chunk = if let State::Xts(..) = self.state {
            AesXts::MAX_LEN
        } else {
            CHUNK
        };
        let (mut buffer, mut total) = (Vec::with_capacity(chunk + 1), 0);
        loop {
            // One byte more shows that this chunk isn't the last, which holds the padding.
            let wanted = chunk + 1 - buffer.len();
            total += input
                .by_ref()
                .take(wanted as u64)
                .read_to_end(&mut buffer)?;
            if buffer.len() <= chunk || chunk != CHUNK {
                self.finish(pad, total, &mut buffer)?;
                return Ok(emit(&buffer)?);
            }
            self.apply(&mut buffer[..chunk])?;
            emit(&buffer[..chunk])?;
            buffer.drain(..chunk);
        }
    }

    fn finish(&mut self, pad: bool, total: usize, last: &mut Vec<u8>) -> Result<(), Error> {
        let Some(cipher) = self.padded_cipher else {
            return self.apply(last);
        };
        if pad && !self.decrypt {
            hazmat::pad(cipher, last);
        }
        let block = cipher.block_len();
        if !last.len().is_multiple_of(block) {
            return Err(cyclesmith_crypto::Error::PartialBlock {
                actual: total,
                block,
            }
            .into());
        }
        self.apply(last)?;
        if pad && self.decrypt {
            last.truncate(hazmat::unpadded_len(cipher, last)?);
        }
        Ok(())
    }
}
