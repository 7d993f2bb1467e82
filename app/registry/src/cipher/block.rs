//! Any block cipher of the library in ECB, CBC or CTR.

use cyclesmith_crypto::batch::{self, CbcJob};
use cyclesmith_crypto::{self as crypto, Backend, BlockCipher, Buffer, Ctr, Error};
use cyclesmith_engine::Key;

use super::{Cipher, CipherBatch, CipherKey, CipherStream, Direction, KeyLen, iv_of};
use crate::Message;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Ecb,
    Cbc,
    Ctr,
}

impl Mode {
    pub(crate) const ALL: [Mode; 3] = [Self::Ecb, Self::Cbc, Self::Ctr];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ecb => "ecb",
            Self::Cbc => "cbc",
            Self::Ctr => "ctr",
        }
    }
}

pub(crate) struct BlockMode {
    pub(crate) cipher: crypto::Cipher,
    pub(crate) mode: Mode,
    pub(crate) key_len: KeyLen,
    pub(crate) constant_time: bool,
}

impl BlockMode {
    fn expand(&self, backend: Option<Backend>, key: &[u8]) -> Result<BlockCipher, Error> {
        match backend {
            Some(backend) => BlockCipher::with_backend(self.cipher, backend, key),
            None => BlockCipher::new(self.cipher, key),
        }
    }
}

impl Cipher for BlockMode {
    fn key_len(&self) -> KeyLen {
        self.key_len
    }

    fn iv_len(&self) -> usize {
        match self.mode {
            Mode::Ecb => 0,
            Mode::Cbc | Mode::Ctr => self.cipher.block_len(),
        }
    }

    fn backends(&self) -> Vec<Backend> {
        self.cipher.backends()
    }

    fn is_constant_time(&self) -> bool {
        self.constant_time
    }

    fn is_its_own_inverse(&self) -> bool {
        self.mode == Mode::Ctr
    }

    fn padding(&self) -> Option<crypto::Cipher> {
        (self.mode != Mode::Ctr).then_some(self.cipher)
    }

    fn key(&self, backend: Option<Backend>, key: &[u8]) -> Result<Box<dyn CipherKey>, Error> {
        let key = self.expand(backend, key)?;
        // A type for each mode and block length leaves a message no choice to make, and copies its
        // IV without a call.
        Ok(match (self.mode, self.cipher.block_len()) {
            (Mode::Ecb, _) => Box::new(EcbKey(key)),
            (Mode::Cbc, 8) => Box::new(CbcKey::<8>(key)),
            (Mode::Cbc, _) => Box::new(CbcKey::<16>(key)),
            (Mode::Ctr, 8) => Box::new(CtrKey::<8>(key)),
            (Mode::Ctr, _) => Box::new(CtrKey::<16>(key)),
        })
    }

    fn batch(
        &self,
        backend: Option<Backend>,
        keys: &[&[u8]],
    ) -> Result<Option<Box<dyn CipherBatch>>, Error> {
        if self.mode != Mode::Cbc {
            return Ok(None);
        }
        let mut sessions = Vec::with_capacity(keys.len());
        for key in keys {
            sessions.push(self.expand(backend, key)?);
        }
        Ok(Some(Box::new(CbcSessions(sessions))))
    }

    fn engine_key(&self, key: &[u8]) -> Result<Option<Key>, Error> {
        let key = self.expand(None, key)?;
        Ok(Some(match self.mode {
            Mode::Ecb => Key::Ecb(key),
            Mode::Cbc => Key::Cbc(key),
            Mode::Ctr => Key::Ctr(key),
        }))
    }
}

struct EcbKey(BlockCipher);

impl CipherKey for EcbKey {
    fn backend(&self) -> Backend {
        self.0.backend()
    }

    fn encrypt(&mut self, _: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        self.0.encrypt_ecb(data)
    }

    fn decrypt(&mut self, _: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        self.0.decrypt_ecb(data)
    }

    fn stream(&self, direction: Direction, _: &[u8]) -> Result<Box<dyn CipherStream>, Error> {
        Ok(Box::new(EcbStream(self.0.clone(), direction)))
    }
}

struct EcbStream(BlockCipher, Direction);

impl CipherStream for EcbStream {
    fn apply(&mut self, data: Buffer<'_>) -> Result<(), Error> {
        match self.1 {
            Direction::Encrypt => self.0.encrypt_ecb(data),
            Direction::Decrypt => self.0.decrypt_ecb(data),
        }
    }
}

struct CbcKey<const BLOCK: usize>(BlockCipher);

impl<const BLOCK: usize> CipherKey for CbcKey<BLOCK> {
    fn backend(&self) -> Backend {
        self.0.backend()
    }

    fn encrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        self.0.encrypt_cbc(&mut { *iv_of::<BLOCK>(iv)? }, data)
    }

    fn decrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        self.0.decrypt_cbc(&mut { *iv_of::<BLOCK>(iv)? }, data)
    }

    fn stream(&self, direction: Direction, iv: &[u8]) -> Result<Box<dyn CipherStream>, Error> {
        Ok(Box::new(CbcStream {
            key: self.0.clone(),
            direction,
            chain: iv_of::<BLOCK>(iv)?.into(),
        }))
    }
}

struct CbcStream {
    key: BlockCipher,
    direction: Direction,
    chain: Vec<u8>,
}

impl CipherStream for CbcStream {
    fn apply(&mut self, data: Buffer<'_>) -> Result<(), Error> {
        match self.direction {
            Direction::Encrypt => self.key.encrypt_cbc(&mut self.chain, data),
            Direction::Decrypt => self.key.decrypt_cbc(&mut self.chain, data),
        }
    }
}

struct CbcSessions(Vec<BlockCipher>);

impl CipherBatch for CbcSessions {
    fn encrypt(
        &self,
        messages: &mut [Message<'_>],
        chained: Option<&mut Vec<u8>>,
    ) -> Result<(), Error> {
        let mut jobs = Vec::with_capacity(messages.len());
        for (key, message) in self.0.iter().zip(messages) {
            jobs.push(CbcJob::new(key, message.iv, &mut *message.data)?);
        }
        batch::encrypt_cbc(&mut jobs);
        if let Some(chained) = chained {
            for (job, key) in jobs.iter_mut().zip(&self.0) {
                chained.extend(job.iv());
                *job = CbcJob::new(key, &[0; 16][..job.iv().len()], &mut [][..])?;
            }
            std::hint::black_box(&jobs);
        }
        Ok(())
    }
}

struct CtrKey<const BLOCK: usize>(BlockCipher);

impl<const BLOCK: usize> CipherKey for CtrKey<BLOCK> {
    fn backend(&self) -> Backend {
        self.0.backend()
    }

    fn encrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        self.0.apply_ctr(&mut { *iv_of::<BLOCK>(iv)? }, data)
    }

    fn decrypt(&mut self, iv: &[u8], data: Buffer<'_>) -> Result<(), Error> {
        self.encrypt(iv, data)
    }

    fn stream(&self, _: Direction, iv: &[u8]) -> Result<Box<dyn CipherStream>, Error> {
        Ok(Box::new(Ctr::new(self.0.clone(), iv)?))
    }
}

impl CipherStream for Ctr {
    fn apply(&mut self, data: Buffer<'_>) -> Result<(), Error> {
        Ctr::apply(self, data);
        Ok(())
    }
}
