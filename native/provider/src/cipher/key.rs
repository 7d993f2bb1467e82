//! The expanded keys of the modes that don't authenticate.

use cyclesmith_crypto::{AesXts, BlockCipher, Buffer, Rc4};

use super::Direction::{self, Decrypt, Encrypt};
use super::{Kind, MAX_BLOCK};
use crate::error::{Reason, Result};
use crate::memory;

pub(super) trait Key: Clone {
    /// The one kind that it serves, if so, which spares every call the choice.
    const KIND: Option<Kind>;

    /// As [`Mode::IS_FLAT`](super::Mode::IS_FLAT).
    const IS_FLAT: bool;

    const UNSET: Self;

    /// Whether this CPU can run it.
    fn is_usable() -> bool;

    fn set(&mut self, kind: Kind, direction: Direction, key: &[u8]) -> Result;

    /// Runs whole blocks, or one XTS data unit, or any piece of RC4.
    fn run(
        &mut self,
        kind: Kind,
        direction: Direction,
        iv: &mut [u8; MAX_BLOCK],
        data: Buffer,
    ) -> Result;
}

/// Any cipher on any CPU, through the library's types, which keep their keys on the heap.
#[derive(Clone)]
pub(super) enum AnyKey {
    Unset,
    Block(BlockCipher),
    Xts(AesXts),
    Rc4(Rc4),
}

impl Key for AnyKey {
    const KIND: Option<Kind> = None;
    const IS_FLAT: bool = false;
    const UNSET: Self = Self::Unset;

    fn is_usable() -> bool {
        true
    }

    fn set(&mut self, kind: Kind, _: Direction, key: &[u8]) -> Result {
        *self = memory::keep(match kind.cipher() {
            None => Self::Rc4(Rc4::new(key)?),
            Some(_) if kind == Kind::Xts => Self::Xts(AesXts::new(key)?),
            Some(cipher) => Self::Block(BlockCipher::new(cipher, key)?),
        })?;
        Ok(())
    }

    fn run(
        &mut self,
        kind: Kind,
        direction: Direction,
        iv: &mut [u8; MAX_BLOCK],
        data: Buffer,
    ) -> Result {
        let iv_len = kind.iv_len();
        match (self, kind, direction) {
            (Self::Block(key), Kind::Ctr, _) => key.apply_ctr(iv, data)?,
            (Self::Block(key), Kind::Cbc(_), Encrypt) => {
                key.encrypt_cbc(&mut iv[..iv_len], data)?
            }
            (Self::Block(key), Kind::Cbc(_), Decrypt) => {
                key.decrypt_cbc(&mut iv[..iv_len], data)?
            }
            (Self::Block(key), _, Encrypt) => key.encrypt_ecb(data)?,
            (Self::Block(key), _, Decrypt) => key.decrypt_ecb(data)?,
            (Self::Xts(key), _, Encrypt) => key.encrypt(iv, data)?,
            (Self::Xts(key), _, Decrypt) => key.decrypt(iv, data)?,
            (Self::Rc4(key), ..) => key.apply(data),
            (Self::Unset, ..) => return Err(Reason::NoKeySet.because("the cipher has no key yet")),
        }
        Ok(())
    }
}
