//! The modes that don't authenticate: ECB, CBC, CTR, XTS, and RC4.

use cyclesmith_crypto::{AesXts, BlockCipher, Buffer, Cipher, Rc4};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::blocks::{Framing, Pending};
use super::tls_cbc::Records;
use super::{Direction, Kind, MAX_BLOCK, Mode, Spec};
use crate::error::{Reason, Result};
use crate::ffi::{Io, Param, Query, Setting};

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
pub(super) struct Plain {
    chain: Chain,
    key_len: usize,
    /// The IV as it was given, if it was.
    first_iv: Option<[u8; MAX_BLOCK]>,
    padded: bool,
    pending: Pending,
    records: Records,
}

#[derive(Clone)]
enum Key {
    Unset,
    Block(BlockCipher),
    Xts(AesXts),
    Rc4(Rc4),
}

/// The key, and what carries over from one block to the next.
#[derive(Clone)]
struct Chain {
    kind: Kind,
    direction: Direction,
    key: Key,
    iv: [u8; MAX_BLOCK],
    /// CTR's last block of keystream, and how much of it is spent: OpenSSL's `num`.
    keystream: Zeroizing<[u8; MAX_BLOCK]>,
    spent: usize,
}

impl Chain {
    /// Runs whole blocks, or one XTS data unit, or any piece of RC4.
    #[inline(always)]
    fn run(&mut self, data: Buffer) -> Result {
        use Direction::{Decrypt, Encrypt};
        let iv = &mut self.iv[..self.kind.iv_len()];
        match (&mut self.key, self.kind, self.direction) {
            (Key::Block(key), Kind::Ctr, _) => key.apply_ctr(iv, data)?,
            (Key::Block(key), Kind::Cbc(_), Encrypt) => key.encrypt_cbc(iv, data)?,
            (Key::Block(key), Kind::Cbc(_), Decrypt) => key.decrypt_cbc(iv, data)?,
            (Key::Block(key), _, Encrypt) => key.encrypt_ecb(data)?,
            (Key::Block(key), _, Decrypt) => key.decrypt_ecb(data)?,
            (Key::Xts(key), _, Encrypt) => key.encrypt(&self.iv, data)?,
            (Key::Xts(key), _, Decrypt) => key.decrypt(&self.iv, data)?,
            (Key::Rc4(key), ..) => key.apply(data),
            (Key::Unset, ..) => self.check_key()?,
        }
        Ok(())
    }

    #[inline]
    fn check_key(&self) -> Result {
        Reason::NoKeySet.unless(!matches!(self.key, Key::Unset), "the cipher has no key yet")
    }

    /// The library's `Ctr` would do, but that OpenSSL shows the counter and the place in the block.
    #[inline(always)]
    fn run_ctr(&mut self, io: &mut Io) -> Result {
        let head = io.len().min((MAX_BLOCK - self.spent) % MAX_BLOCK);
        let tail = (io.len() - head) % MAX_BLOCK;
        if head + tail == 0 {
            return self.run(io.whole()?);
        }
        // The output may lie over the input, so both ends are read before anything is written.
        let (len, mut ends) = (io.len(), Zeroizing::new([[0; MAX_BLOCK]; 2]));
        let [first, last] = &mut *ends;
        self.spend_keystream(&io.input()[..head], first);
        last[..tail].copy_from_slice(&io.input()[len - tail..]);
        self.run(io.part(head, head, len - head - tail)?)?;
        let output = io.output(len)?;
        output[..head].copy_from_slice(&first[..head]);
        if tail > 0 {
            let mut keystream = Zeroizing::new([0; MAX_BLOCK]);
            self.run((&mut *keystream).into())?;
            self.keystream = keystream;
            self.spend_keystream(&last[..tail], &mut output[len - tail..]);
        }
        Ok(())
    }

    fn spend_keystream(&mut self, input: &[u8], output: &mut [u8]) {
        let keystream = &self.keystream[self.spent..];
        for ((output, input), key) in output.iter_mut().zip(input).zip(keystream) {
            *output = input ^ key;
        }
        self.spent = (self.spent + input.len()) % MAX_BLOCK;
    }
}

impl Plain {
    fn expand(&self, key: &[u8]) -> Result<Key> {
        let kind = self.chain.kind;
        let limit = kind.variable_key_limit();
        let fits = limit.is_some() || key.len() == self.key_len;
        Reason::InvalidKeyLength.unless(fits, "the key's length isn't this cipher's")?;
        let key = &key[..key.len().min(limit.unwrap_or(usize::MAX))];
        Ok(match kind.cipher() {
            None => Key::Rc4(Rc4::new(key)?),
            Some(_) if kind == Kind::Xts => {
                let (data_key, tweak_key) = key.split_at(key.len() / 2);
                let weak = self.chain.direction == Direction::Encrypt
                    && bool::from(data_key.ct_eq(tweak_key));
                Reason::XtsDuplicatedKeys.unless(!weak, "the key's halves must differ")?;
                Key::Xts(AesXts::new(key)?)
            }
            Some(cipher) => Key::Block(BlockCipher::new(cipher, key)?),
        })
    }

    fn framing(&self, cipher: Cipher) -> Framing {
        Framing {
            cipher,
            direction: self.chain.direction,
            padded: self.padded,
        }
    }

    /// In TLS, each update is a whole record.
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
        getrandom::fill(&mut key)?;
        for byte in key.iter_mut() {
            *byte ^= !byte.count_ones() as u8 & 1;
        }
        // SAFETY: this is the query for a random key, of this context's length.
        unsafe { query.unsized_octets(&key) }
    }
}

impl Mode for Plain {
    fn gettable(kind: Kind) -> &'static [Param] {
        &GETTABLE[usize::from(!kind.makes_keys())..]
    }

    fn settable(kind: Kind) -> &'static [Param] {
        &SETTABLE[usize::from(kind.variable_key_limit().is_none())..]
    }

    fn new(spec: &'static Spec) -> Self {
        Self {
            chain: Chain {
                kind: spec.kind,
                direction: Direction::Encrypt,
                key: Key::Unset,
                iv: [0; MAX_BLOCK],
                keystream: Zeroizing::default(),
                spent: 0,
            },
            key_len: spec.key_len,
            first_iv: None,
            padded: true,
            pending: Pending::default(),
            records: Records::NONE,
        }
    }

    fn direction(&self) -> Direction {
        self.chain.direction
    }

    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result {
        let chain = &mut self.chain;
        (chain.direction, chain.spent) = (direction, 0);
        self.pending.clear();
        match (iv, chain.kind) {
            (_, Kind::Ecb(_) | Kind::Rc4) => {}
            (Some(iv), kind) => {
                let fits = iv.len() == kind.iv_len();
                Reason::InvalidIvLength.unless(fits, "the IV's length isn't this cipher's")?;
                chain.iv[..iv.len()].copy_from_slice(iv);
                self.first_iv = Some(chain.iv);
            }
            // CBC starts over. CTR goes on, for to start over would repeat its keystream.
            (None, Kind::Cbc(_)) => chain.iv = self.first_iv.unwrap_or(chain.iv),
            (None, _) => {}
        }
        if let Some(key) = key {
            self.chain.key = self.expand(key)?;
            self.key_len = key.len();
        }
        Ok(())
    }

    #[inline(always)]
    fn update(&mut self, mut io: Io) -> Result<usize> {
        self.chain.check_key()?;
        let in_tls = self.records.version != 0;
        match self.chain.kind {
            Kind::Ecb(cipher) | Kind::Cbc(cipher) if in_tls => {
                self.run_record(cipher.block_len(), io)
            }
            Kind::Ecb(cipher) | Kind::Cbc(cipher) => {
                let framing = self.framing(cipher);
                self.pending
                    .update(framing, io, |data| self.chain.run(data))
            }
            Kind::Rc4 if in_tls && self.chain.direction == Direction::Decrypt && io.len() > 0 => {
                self.chain.run(io.whole()?)?;
                self.records.strip_mac(io.output(io.len())?)
            }
            _ => self.run_bare(io),
        }
    }

    fn finish(&mut self, io: Io) -> Result<usize> {
        self.chain.check_key()?;
        let (Kind::Ecb(cipher) | Kind::Cbc(cipher)) = self.chain.kind else {
            return Ok(0);
        };
        Reason::OperationFailed.unless(self.records.version == 0, "TLS records have no final")?;
        let framing = self.framing(cipher);
        self.pending
            .finish(framing, io, |data| self.chain.run(data))
    }

    #[inline(always)]
    fn run_bare(&mut self, mut io: Io) -> Result<usize> {
        self.chain.check_key()?;
        io.check_room(io.len())?;
        match self.chain.kind {
            Kind::Ctr => self.chain.run_ctr(&mut io)?,
            Kind::Xts => {
                Reason::OperationFailed.unless(self.first_iv.is_some(), "XTS has no tweak yet")?;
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
        Ok(io.len())
    }

    fn get(&mut self, query: Query) -> Result {
        let iv_len = self.chain.kind.iv_len();
        match query.key() {
            b"keylen" => query.number(self.key_len),
            b"ivlen" => query.number(iv_len),
            b"padding" => query.number(self.padded),
            b"num" => query.number(self.chain.spent),
            b"iv" => query.octets(&self.first_iv.as_ref().unwrap_or(&[0; MAX_BLOCK])[..iv_len]),
            b"updated-iv" => query.octets(&self.chain.iv[..iv_len]),
            b"tls-mac" => query.octets(self.records.mac()),
            b"randkey" if self.chain.kind.makes_keys() => self.random_key(query),
            _ => Ok(()),
        }
    }

    fn set(&mut self, setting: Setting) -> Result {
        let any_key_len = self.chain.kind.variable_key_limit().is_some();
        match setting.key() {
            b"keylen" if any_key_len && setting.number()? != self.key_len => {
                (self.key_len, self.chain.key) = (setting.number()?, Key::Unset);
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
