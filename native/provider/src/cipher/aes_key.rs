//! AES keys that lie in the context itself, with a type for each mode. A new key then costs no
//! allocation, and a call goes straight to its kernel.

use cyclesmith_crypto::hazmat::AesSchedule;
use cyclesmith_crypto::{Backend, Buffer, Cipher, Error};

use super::Direction::{self, Decrypt, Encrypt};
use super::key::Key;
use super::{Kind, MAX_BLOCK, short};
use crate::error::Result;

const KINDS: [Kind; 3] = [Kind::Ecb(Cipher::Aes), Kind::Cbc(Cipher::Aes), Kind::Ctr];

pub(super) type EcbKey = AesKey<0>;
pub(super) type CbcKey = AesKey<1>;
pub(super) type CtrKey = AesKey<2>;

/// For one of [`KINDS`].
#[derive(Clone)]
pub(super) struct AesKey<const INDEX: usize>(AesSchedule);

impl<const INDEX: usize> Key for AesKey<INDEX> {
    const KIND: Option<Kind> = Some(KINDS[INDEX]);
    const IS_FLAT: bool = true;
    const UNSET: Self = Self(AesSchedule::new());

    fn is_usable() -> bool {
        Backend::Aesni.is_available()
    }

    #[inline(always)]
    fn set(&mut self, kind: Kind, direction: Direction, key: &[u8]) -> Result {
        Ok(match (kind, direction) {
            (Kind::Ctr, _) | (_, Encrypt) => self.0.set_encryption_key(key),
            (_, Decrypt) => self.0.set_decryption_key(key),
        }?)
    }

    #[inline(always)]
    fn run(
        &mut self,
        kind: Kind,
        direction: Direction,
        iv: &mut [u8; MAX_BLOCK],
        data: Buffer,
    ) -> Result {
        match (kind, direction) {
            (Kind::Ctr, _) => self.0.apply_ctr(iv, data)?,
            (Kind::Cbc(_), Encrypt) => self.0.encrypt_cbc(iv, data)?,
            (Kind::Cbc(_), Decrypt) => self.0.decrypt_cbc(iv, data)?,
            (_, Encrypt) => self.0.encrypt_ecb(data)?,
            (_, Decrypt) => self.0.decrypt_ecb(data)?,
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(super) struct XtsKey {
    data: AesSchedule,
    tweak: AesSchedule,
    /// Such a key may decrypt old data, and must not then be turned to encrypt.
    halves_are_equal: bool,
}

impl Key for XtsKey {
    const KIND: Option<Kind> = Some(Kind::Xts);
    const IS_FLAT: bool = true;
    const UNSET: Self = Self {
        data: AesSchedule::new(),
        tweak: AesSchedule::new(),
        halves_are_equal: false,
    };

    fn is_usable() -> bool {
        Backend::Aesni.is_available()
    }

    #[inline(always)]
    fn set(&mut self, _: Kind, direction: Direction, key: &[u8]) -> Result {
        let (data, tweak) = key.split_at(key.len() / 2);
        self.halves_are_equal = direction == Decrypt && short::are_equal(data, tweak);
        Ok(self
            .data
            .set_xts_keys(&mut self.tweak, key, direction == Encrypt)?)
    }

    #[inline(always)]
    fn run(
        &mut self,
        _: Kind,
        direction: Direction,
        iv: &mut [u8; MAX_BLOCK],
        data: Buffer,
    ) -> Result {
        match direction {
            Encrypt if self.halves_are_equal => return Err(Error::EqualKeyHalves.into()),
            Encrypt => self.data.encrypt_xts(&mut self.tweak, iv, data)?,
            Decrypt => self.data.decrypt_xts(&mut self.tweak, iv, data)?,
        }
        Ok(())
    }
}
