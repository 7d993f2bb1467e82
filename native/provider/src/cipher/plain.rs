//! The modes that don't authenticate: ECB, CBC, CTR, XTS, and RC4.

use cyclesmith_crypto::{AesXts, Buffer, Cipher};
use zeroize::Zeroizing;

use super::blocks::{Framing, Pending};
use super::key::Key;
use super::short::{self, Secret};
use super::tls_cbc::Records;
use super::{Direction, Kind, MAX_BLOCK, Mode, Spec};
use crate::error::{Reason, Result};
use crate::ffi::{Io, Param, Query, Setting};
use crate::host;

/// Only some ciphers have the first of each list.
const GETTABLE: &[Param] = &[
    Param::octets(c"randkey"),
    Param::size(c"keylen"),
    Param::size(c"ivlen"),
    Param::uint(c"padding"),
    Param::uint(c"num"),
    Param::octets(c"iv"),
    Param::octets(c"updated-iv"),
    Param::octet_pointer(c"tls-mac"),
    Param::END,
];
const SETTABLE: &[Param] = &[
    Param::size(c"keylen"),
    Param::uint(c"padding"),
    Param::uint(c"num"),
    Param::uint(c"tls-version"),
    Param::size(c"tls-mac-size"),
    Param::END,
];

#[derive(Clone)]
pub(super) struct Plain<K> {
    chain: Chain<K>,
    key_len: usize,
    /// The IV as it was given, if `has_iv`.
    first_iv: [u8; MAX_BLOCK],
    has_iv: bool,
    padded: bool,
    pending: Pending,
    records: Records,
}

/// The key, and what carries over from one block to the next.
#[derive(Clone)]
struct Chain<K> {
    key: K,
    has_key: bool,
    kind: Kind,
    direction: Direction,
    iv: [u8; MAX_BLOCK],
    /// CTR's last block of keystream, and how much of it is spent: OpenSSL's `num`.
    keystream: Secret,
    spent: usize,
}

impl<K: Key> Chain<K> {
    #[inline(always)]
    fn kind(&self) -> Kind {
        K::KIND.unwrap_or(self.kind)
    }

    #[inline(always)]
    fn run(&mut self, data: Buffer) -> Result {
        self.key
            .run(self.kind(), self.direction, &mut self.iv, data)
    }

    #[inline(always)]
    fn check_key(&self) -> Result {
        Reason::NoKeySet.unless(self.has_key, "the cipher has no key yet")
    }

    /// The library's `Ctr` would do, but that OpenSSL shows the counter and the place in the block.
    #[inline(always)]
    fn run_ctr_in_pieces(&mut self, mut io: Io) -> Result {
        io.align()?;
        let (len, spent) = (io.len(), self.spent % MAX_BLOCK);
        let head = len.min((MAX_BLOCK - spent) % MAX_BLOCK);
        let tail = (len - head) % MAX_BLOCK;
        io.xor(0, &self.keystream[spent..][..head]);
        if len > head + tail {
            self.run(io.part(head, head, len - head - tail)?)?;
        }
        if tail > 0 {
            let keystream = Buffer::separate(&[0; MAX_BLOCK], &mut *self.keystream)?;
            self.key
                .run(Kind::Ctr, self.direction, &mut self.iv, keystream)?;
            io.xor(len - tail, &self.keystream[..tail]);
        }
        self.spent = (spent + len) % MAX_BLOCK;
        Ok(())
    }
}

impl<K: Key> Plain<K> {
    #[inline(always)]
    fn set_key(&mut self, key: &[u8]) -> Result {
        let (kind, direction) = (self.chain.kind(), self.chain.direction);
        let limit = kind.variable_key_limit();
        let fits = limit.is_some() || key.len() == self.key_len;
        Reason::InvalidKeyLength.unless(fits, "the key's length isn't this cipher's")?;
        if kind == Kind::Xts && direction == Direction::Encrypt {
            let (data_key, tweak_key) = key.split_at(key.len() / 2);
            let weak = short::are_equal(data_key, tweak_key);
            Reason::XtsDuplicatedKeys.unless(!weak, "the key's halves must differ")?;
        }
        let used = &key[..key.len().min(limit.unwrap_or(usize::MAX))];
        self.chain.key.set(kind, direction, used)?;
        (self.key_len, self.chain.has_key) = (key.len(), true);
        Ok(())
    }

    #[inline(always)]
    fn framing(&self, cipher: Cipher) -> Framing {
        Framing {
            cipher,
            direction: self.chain.direction,
            padded: self.padded,
        }
    }

    /// In TLS, each update is a whole record.
    #[inline(never)]
    fn run_record(&mut self, block: usize, mut io: Io) -> Result<usize> {
        Reason::OperationFailed.unless(self.padded, "TLS records need padding")?;
        let len = io.len();
        if self.chain.direction == Direction::Encrypt {
            let record = io.record(block - len % block)?;
            self.records.fill_padding(&mut record[len..]);
            self.chain.run(record.into())?;
            Ok(record.len())
        } else {
            let record = io.record(0)?;
            self.chain.run(record.into())?;
            self.records.strip_padding_and_mac(record, block)
        }
    }

    /// A triple DES key, with odd parity in every byte.
    fn random_key(&self, query: Query) -> Result {
        let mut key = Zeroizing::new(vec![0; self.key_len]);
        host::random(&mut key)?;
        for byte in key.iter_mut() {
            *byte ^= !byte.count_ones() as u8 & 1;
        }
        // SAFETY: this is the query for a random key, of this context's length.
        unsafe { query.unsized_octets(&key) }
    }
}

impl<K: Key> Mode for Plain<K> {
    const IS_FLAT: bool = K::IS_FLAT;
    const BLANK: Self = Self {
        chain: Chain {
            key: K::UNSET,
            has_key: false,
            kind: Kind::Ctr,
            direction: Direction::Encrypt,
            iv: [0; MAX_BLOCK],
            keystream: Secret::ZERO,
            spent: 0,
        },
        key_len: 0,
        first_iv: [0; MAX_BLOCK],
        has_iv: false,
        padded: true,
        pending: Pending::EMPTY,
        records: Records::NONE,
    };

    fn is_usable() -> bool {
        K::is_usable()
    }

    fn gettable(kind: Kind) -> &'static [Param] {
        &GETTABLE[usize::from(!kind.makes_keys())..]
    }

    fn settable(kind: Kind) -> &'static [Param] {
        &SETTABLE[usize::from(kind.variable_key_limit().is_none())..]
    }

    #[inline(always)]
    fn specify(&mut self, spec: &Spec) {
        (self.chain.kind, self.key_len) = (spec.kind, spec.key_len);
    }

    #[inline(always)]
    fn direction(&self) -> Direction {
        self.chain.direction
    }

    #[inline(always)]
    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result {
        let chain = &mut self.chain;
        (chain.direction, chain.spent) = (direction, 0);
        self.pending.clear();
        match (iv, chain.kind()) {
            (_, Kind::Ecb(_) | Kind::Rc4) => {}
            (Some(iv), kind) => {
                let fits = iv.len() == kind.iv_len();
                Reason::InvalidIvLength.unless(fits, "the IV's length isn't this cipher's")?;
                chain.iv[..kind.iv_len()].copy_from_slice(iv);
                (self.first_iv, self.has_iv) = (chain.iv, true);
            }
            // CBC starts over. CTR goes on, for to start over would repeat its keystream.
            (None, Kind::Cbc(_)) if self.has_iv => chain.iv = self.first_iv,
            (None, _) => {}
        }
        match key {
            Some(key) => self.set_key(key),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn update(&mut self, mut io: Io) -> Result<usize> {
        self.chain.check_key()?;
        let in_tls = self.records.version != 0;
        match self.chain.kind() {
            Kind::Ecb(cipher) | Kind::Cbc(cipher) if in_tls => {
                self.run_record(cipher.block_len(), io)
            }
            Kind::Ecb(cipher) | Kind::Cbc(cipher) => {
                let framing = self.framing(cipher);
                self.pending.update(
                    framing,
                    io,
                    #[inline(always)]
                    |data| self.chain.run(data),
                )
            }
            Kind::Rc4 if in_tls && self.chain.direction == Direction::Decrypt && io.len() > 0 => {
                self.chain.run(io.whole()?)?;
                self.records.strip_mac(io.output(io.len())?)
            }
            _ => self.run_bare(io),
        }
    }

    #[inline(always)]
    fn finish(&mut self, io: Io) -> Result<usize> {
        self.chain.check_key()?;
        let (Kind::Ecb(cipher) | Kind::Cbc(cipher)) = self.chain.kind() else {
            return Ok(0);
        };
        Reason::OperationFailed.unless(self.records.version == 0, "TLS records have no final")?;
        let framing = self.framing(cipher);
        self.pending.finish(
            framing,
            io,
            #[inline(always)]
            |data| self.chain.run(data),
        )
    }

    #[inline(always)]
    fn run_bare(&mut self, mut io: Io) -> Result<usize> {
        self.chain.check_key()?;
        let len = io.len();
        io.check_room(len)?;
        match self.chain.kind() {
            Kind::Ctr if !(self.chain.spent | len).is_multiple_of(MAX_BLOCK) => {
                self.chain.run_ctr_in_pieces(io)?
            }
            Kind::Xts => {
                Reason::OperationFailed.unless(self.has_iv, "XTS has no tweak yet")?;
                let fits = io.len() <= AesXts::MAX_LEN;
                Reason::XtsUnitTooLarge.unless(fits, "a data unit has at most 16 MiB")?;
                self.chain.run(io.whole()?)?;
            }
            // OpenSSL's ECB passes over a partial block.
            Kind::Ecb(cipher) => {
                let whole = io.len() & !(cipher.block_len() - 1);
                self.chain.run(io.part(0, 0, whole)?)?;
            }
            _ => self.chain.run(io.whole()?)?,
        }
        Ok(len)
    }

    fn get(&mut self, query: Query) -> Result {
        let iv_len = self.chain.kind().iv_len();
        match query.key() {
            b"keylen" => query.number(self.key_len),
            b"ivlen" => query.number(iv_len),
            b"padding" => query.number(self.padded),
            b"num" => query.number(self.chain.spent),
            b"iv" => query.octets(&self.first_iv[..iv_len]),
            b"updated-iv" => query.octets(&self.chain.iv[..iv_len]),
            b"tls-mac" => query.octets(self.records.mac()),
            b"randkey" if self.chain.kind().makes_keys() => self.random_key(query),
            _ => Ok(()),
        }
    }

    fn set(&mut self, setting: Setting) -> Result {
        let any_key_len = self.chain.kind().variable_key_limit().is_some();
        match setting.key() {
            b"keylen" if any_key_len && setting.number()? != self.key_len => {
                self.key_len = setting.number()?;
                (self.chain.key, self.chain.has_key) = (K::UNSET, false);
            }
            b"padding" => self.padded = setting.number()? != 0,
            b"num" => {
                let spent = setting.number()?;
                Reason::FailedToGetParameter
                    .unless(spent < MAX_BLOCK, "`num` is past the block")?;
                self.chain.spent = spent;
            }
            b"tls-version" => self.records.version = setting.number()?,
            b"tls-mac-size" => self.records.set_mac_len(setting.number()?)?,
            _ => {}
        }
        Ok(())
    }
}
