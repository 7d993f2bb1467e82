//! An AES key that lives in its owner's memory.

use core::fmt;

use super::lanes::Tier;
use super::rounds::RoundKeys;
use super::{modes, xts};
use crate::aes::xts::check_unit_len;
use crate::aes::{BLOCK, Key};
use crate::buffer::Io;
use crate::scrub::{Depth, scrubbed};
use crate::{Backend, Buffer, Error, cpu};

/// The round keys of AES for one direction, on x86-64 with AES-NI. Constant time.
///
/// It is for code that sets a new key as often as it runs a short message: unlike a
/// [`BlockCipher`](crate::BlockCipher), it allocates nothing and expands only what is needed. The
/// keys are wiped on drop, but **a move leaves a copy behind**, so put it in its final place before
/// setting a key. It holds no pointer, so a copy of its bytes is a clone.
///
/// ```
/// use cyclesmith_crypto::{Backend, hazmat::AesSchedule};
///
/// let (mut aes, mut block) = (AesSchedule::new(), [0; 16]);
/// if Backend::Aesni.is_available() {
///     aes.set_encryption_key(&[0; 16])?;
///     aes.encrypt_ecb(&mut block)?;
///     assert_eq!(block[..4], [0x66, 0xe9, 0x4b, 0xd4]);
/// }
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct AesSchedule {
    keys: RoundKeys,
    /// Chosen with the first key, if not before.
    width: Option<Width>,
    holds: Holds,
}

#[derive(Clone, Copy)]
enum Width {
    Vaes512(cpu::Vaes512),
    Vaes(cpu::Vaes),
    Aesni(cpu::Aesni),
}

impl Width {
    #[inline(always)]
    fn of(backend: Backend) -> Option<Self> {
        match backend {
            Backend::Vaes512 => cpu::Vaes512::get().map(Self::Vaes512),
            Backend::Vaes => cpu::Vaes::get().map(Self::Vaes),
            Backend::Aesni => cpu::Aesni::get().map(Self::Aesni),
            _ => None,
        }
    }

    #[inline(always)]
    fn fastest() -> Option<Self> {
        (Self::of(Backend::Vaes512))
            .or_else(|| Self::of(Backend::Vaes))
            .or_else(|| Self::of(Backend::Aesni))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Nothing,
    Encryption,
    Decryption,
}

/// Evaluates `$work` with the token of the schedule's width, which it has once it has a key.
macro_rules! widest {
    ($schedule:ident, |$tier:ident| $work:expr) => {
        match $schedule.width {
            Some(Width::Vaes512($tier)) => $work,
            Some(Width::Vaes($tier)) => $work,
            Some(Width::Aesni($tier)) => $work,
            None => {}
        }
    };
}

impl AesSchedule {
    /// With no key yet. It will use the fastest backend.
    #[inline(always)]
    pub const fn new() -> Self {
        Self {
            keys: RoundKeys::EMPTY,
            width: None,
            holds: Holds::Nothing,
        }
    }

    /// As [`AesSchedule::new`], on AES-NI or one of the VAES backends.
    pub fn with_backend(backend: Backend) -> Result<Self, Error> {
        let width = Width::of(backend).ok_or(Error::BackendUnavailable(backend))?;
        Ok(Self {
            width: Some(width),
            ..Self::new()
        })
    }

    /// Takes a key of 16, 24 or 32 bytes. It decrypts too, after a conversion at each change of
    /// direction.
    #[inline(always)]
    pub fn set_encryption_key(&mut self, key: &[u8]) -> Result<(), Error> {
        self.set::<true>(key)
    }

    /// As [`AesSchedule::set_encryption_key`], for a key that will decrypt in ECB, CBC or XTS first.
    #[inline(always)]
    pub fn set_decryption_key(&mut self, key: &[u8]) -> Result<(), Error> {
        self.set::<false>(key)
    }

    /// Takes the first half of an XTS key, to encrypt first or to decrypt, and gives `tweak_key` the
    /// second. It is faster than setting each.
    #[inline(always)]
    pub fn set_xts_keys(
        &mut self,
        tweak_key: &mut Self,
        key: &[u8],
        to_encrypt: bool,
    ) -> Result<(), Error> {
        let (first, second) = key.split_at(key.len() / 2);
        let (first, second) = (self.admit(first)?, tweak_key.admit(second)?);
        scrubbed(Depth::AES_KEY, move || {
            tweak_key.expand::<true>(second);
            match to_encrypt {
                true => self.expand::<true>(first),
                false => self.expand::<false>(first),
            }
        });
        Ok(())
    }

    /// As [`BlockCipher::encrypt_ecb`](crate::BlockCipher::encrypt_ecb).
    #[inline(always)]
    pub fn encrypt_ecb<'a>(&mut self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        let data = self.prepare(Holds::Encryption, data.into())?;
        widest!(self, |tier| modes::ecb::<_, true>(tier, &self.keys, data));
        Ok(())
    }

    /// As [`BlockCipher::decrypt_ecb`](crate::BlockCipher::decrypt_ecb).
    #[inline(always)]
    pub fn decrypt_ecb<'a>(&mut self, data: impl Into<Buffer<'a>>) -> Result<(), Error> {
        let data = self.prepare(Holds::Decryption, data.into())?;
        widest!(self, |tier| modes::ecb::<_, false>(tier, &self.keys, data));
        Ok(())
    }

    /// As [`BlockCipher::encrypt_cbc`](crate::BlockCipher::encrypt_cbc).
    #[inline(always)]
    pub fn encrypt_cbc<'a>(
        &mut self,
        iv: &mut [u8; 16],
        data: impl Into<Buffer<'a>>,
    ) -> Result<(), Error> {
        let data = self.prepare(Holds::Encryption, data.into())?;
        widest!(self, |tier| modes::encrypt_cbc(tier, &self.keys, iv, data));
        Ok(())
    }

    /// As [`BlockCipher::decrypt_cbc`](crate::BlockCipher::decrypt_cbc).
    #[inline(always)]
    pub fn decrypt_cbc<'a>(
        &mut self,
        iv: &mut [u8; 16],
        data: impl Into<Buffer<'a>>,
    ) -> Result<(), Error> {
        let data = self.prepare(Holds::Decryption, data.into())?;
        widest!(self, |tier| modes::decrypt_cbc(tier, &self.keys, iv, data));
        Ok(())
    }

    /// As [`BlockCipher::apply_ctr`](crate::BlockCipher::apply_ctr), but only on whole blocks.
    #[inline(always)]
    pub fn apply_ctr<'a>(
        &mut self,
        counter: &mut [u8; 16],
        data: impl Into<Buffer<'a>>,
    ) -> Result<(), Error> {
        let data = self.prepare(Holds::Encryption, data.into())?;
        widest!(self, |tier| modes::ctr(tier, &self.keys, counter, data));
        Ok(())
    }

    /// As [`AesXts::encrypt`](crate::AesXts::encrypt), with this as the data key. It is for the
    /// caller to see that the two keys differ.
    #[inline(always)]
    pub fn encrypt_xts<'a>(
        &mut self,
        tweak_key: &mut Self,
        tweak: &[u8; 16],
        data: impl Into<Buffer<'a>>,
    ) -> Result<(), Error> {
        self.xts::<true>(tweak_key, tweak, data.into().into_io())
    }

    /// As [`AesXts::decrypt`](crate::AesXts::decrypt), with this as the data key.
    #[inline(always)]
    pub fn decrypt_xts<'a>(
        &mut self,
        tweak_key: &mut Self,
        tweak: &[u8; 16],
        data: impl Into<Buffer<'a>>,
    ) -> Result<(), Error> {
        self.xts::<false>(tweak_key, tweak, data.into().into_io())
    }

    #[inline(always)]
    fn xts<const ENCRYPT: bool>(
        &mut self,
        tweak_key: &mut Self,
        tweak: &[u8; BLOCK],
        data: Io<'_>,
    ) -> Result<(), Error> {
        check_unit_len(data.len())?;
        self.hold(if ENCRYPT {
            Holds::Encryption
        } else {
            Holds::Decryption
        })?;
        tweak_key.hold(Holds::Encryption)?;
        let keys = [&self.keys, &tweak_key.keys];
        widest!(self, |tier| xts::unit::<_, ENCRYPT>(
            tier, keys, tweak, data
        ));
        Ok(())
    }

    /// Its caller clears the stack and the registers.
    #[inline(always)]
    fn expand<const ENCRYPT: bool>(&mut self, key: Key<'_>) {
        self.holds = if ENCRYPT {
            Holds::Encryption
        } else {
            Holds::Decryption
        };
        let keys = &mut self.keys;
        widest!(self, |tier| tier.enable_on(
            key,
            #[inline(always)]
            move |key| keys.expand_for::<ENCRYPT>(tier.aesni(), key),
        ));
    }

    /// Makes ready to take `key`.
    #[inline(always)]
    fn admit<'a>(&mut self, key: &'a [u8]) -> Result<Key<'a>, Error> {
        if self.width.is_none() {
            self.width = Some(Width::fastest().ok_or(Error::BackendUnavailable(Backend::Aesni))?);
        }
        Key::new(key)
    }

    #[inline(always)]
    fn set<const ENCRYPT: bool>(&mut self, key: &[u8]) -> Result<(), Error> {
        let key = self.admit(key)?;
        scrubbed(Depth::AES_KEY, move || self.expand::<ENCRYPT>(key));
        Ok(())
    }

    #[inline(always)]
    fn prepare<'a>(&mut self, needed: Holds, Buffer(data): Buffer<'a>) -> Result<Io<'a>, Error> {
        self.hold(needed)?;
        match data.len() {
            actual if actual % BLOCK == 0 => Ok(data),
            actual => Err(Error::PartialBlock {
                actual,
                block: BLOCK,
            }),
        }
    }

    #[inline(always)]
    fn hold(&mut self, needed: Holds) -> Result<(), Error> {
        match self.holds == needed || self.convert(needed) {
            true => Ok(()),
            false => Key::new(&[]).map(drop),
        }
    }

    /// False if there is no key.
    #[cold]
    #[inline(never)]
    fn convert(&mut self, needed: Holds) -> bool {
        let Some(aesni) = cpu::Aesni::get().filter(|_| self.holds != Holds::Nothing) else {
            return false;
        };
        // InvMixColumns four times over changes nothing, so three reversals undo one.
        let reversals = if needed == Holds::Decryption { 1 } else { 3 };
        let keys = &mut self.keys;
        scrubbed(Depth::AES_KEY, || {
            for _ in 0..reversals {
                aesni.enable(
                    #[inline(always)]
                    || keys.reverse(aesni),
                );
            }
        });
        self.holds = needed;
        true
    }
}

impl Default for AesSchedule {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for AesSchedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AesSchedule")
    }
}
