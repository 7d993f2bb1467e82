//! The ciphers (provider-cipher(7)): which there are, and what every mode must do.

#[cfg(target_arch = "x86_64")]
mod aes_key;
mod blocks;
mod calls;
mod chacha;
mod gcm;
mod key;
mod plain;
mod short;
mod tls_cbc;

use std::ffi::CStr;

use cyclesmith_crypto::Cipher;

#[cfg(target_arch = "x86_64")]
use self::aes_key::{CbcKey, CtrKey, EcbKey, XtsKey};
use self::chacha::ChaCha;
use self::gcm::Gcm;
use self::key::AnyKey;
#[cfg(not(target_arch = "x86_64"))]
use self::key::{AnyKey as CbcKey, AnyKey as CtrKey, AnyKey as EcbKey, AnyKey as XtsKey};
use self::plain::Plain;
pub(crate) use self::short::are_equal;
use crate::error::{Reason, Result};
use crate::ffi::{Algorithm, Io, Param, Query, Setting};
use crate::offer::Offer;

/// The longest block of any cipher.
const MAX_BLOCK: usize = 16;

/// A mode and its cipher, which is AES where none is named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Ecb(Cipher),
    Cbc(Cipher),
    Ctr,
    Gcm,
    Xts,
    Rc4,
    ChaCha,
}

impl Kind {
    #[inline(always)]
    pub(crate) fn cipher(self) -> Option<Cipher> {
        match self {
            Self::Ecb(cipher) | Self::Cbc(cipher) => Some(cipher),
            Self::Ctr | Self::Gcm | Self::Xts => Some(Cipher::Aes),
            Self::Rc4 | Self::ChaCha => None,
        }
    }

    /// `EVP_CIPH_..._MODE`
    fn mode_number(self) -> usize {
        match self {
            Self::Rc4 | Self::ChaCha => 0,
            Self::Ecb(_) => 1,
            Self::Cbc(_) => 2,
            Self::Ctr => 5,
            Self::Gcm => 6,
            Self::Xts => 0x10001,
        }
    }

    fn block_len(self) -> usize {
        match self {
            Self::Ecb(cipher) | Self::Cbc(cipher) => cipher.block_len(),
            _ => 1,
        }
    }

    #[inline(always)]
    fn iv_len(self) -> usize {
        match self {
            Self::Ecb(_) | Self::Rc4 => 0,
            Self::Cbc(cipher) => cipher.block_len(),
            Self::Ctr | Self::Xts => 16,
            Self::Gcm | Self::ChaCha => 12,
        }
    }

    /// The most bytes of a key that count, for the ciphers that take any length.
    #[inline(always)]
    fn variable_key_limit(self) -> Option<usize> {
        match self.cipher() {
            Some(Cipher::Blowfish) => Some(72),
            None => Some(256),
            _ => None,
        }
    }

    #[inline(always)]
    fn makes_keys(self) -> bool {
        self.cipher() == Some(Cipher::TripleDes)
    }
}

struct Spec {
    kind: Kind,
    key_len: usize,
    names: &'static CStr,
}

/// OpenSSL doesn't say which algorithm it asks about, so each is a type with functions of its own.
trait Named {
    const SPEC: &'static Spec;
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Encrypt,
    Decrypt,
}

/// The calls that handle data return how many bytes they wrote.
trait Mode: Clone {
    /// Whether it owns no other memory, so that a copy of its bytes is a clone.
    const IS_FLAT: bool;
    /// A context before [`Mode::specify`].
    const BLANK: Self;

    /// Whether this CPU can run it.
    fn is_usable() -> bool;
    fn gettable(kind: Kind) -> &'static [Param];
    fn settable(kind: Kind) -> &'static [Param];
    fn specify(&mut self, spec: &Spec);
    fn direction(&self) -> Direction;
    /// The key and the IV may come together, or apart in either order.
    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result;
    fn update(&mut self, io: Io) -> Result<usize>;
    fn finish(&mut self, io: Io) -> Result<usize>;
    /// `EVP_Cipher`, which neither buffers nor pads.
    fn run_bare(&mut self, io: Io) -> Result<usize>;
    /// Unknown parameters are passed over, here and in `set`.
    fn get(&mut self, query: Query) -> Result;
    fn set(&mut self, setting: Setting) -> Result;
}

/// A TLS 1.2 record's sequence number, type, version and length.
type TlsHeader = [u8; 13];

/// libssl gives the length of what it will pass, and the header must hold the payload's.
fn tls_header(given: &[u8], overhead: usize) -> Result<TlsHeader> {
    let invalid = || Reason::InvalidAad.because("this is no header of a TLS record");
    let mut header: TlsHeader = given.try_into().map_err(|_| invalid())?;
    let [.., high, low] = &mut header;
    let len = u16::from_be_bytes([*high, *low]).checked_sub(overhead as u16);
    [*high, *low] = len.ok_or_else(invalid)?.to_be_bytes();
    Ok(header)
}

/// Answers with the first `len` bytes.
#[inline(always)]
fn give_tag(tag: &[u8; 16], len: usize, query: Query) -> Result {
    Reason::InvalidTag.unless(matches!(len, 1..=16), "a tag has 1 to 16 bytes")?;
    match len {
        // A length that the compiler knows spares a call of `memmove`.
        16 => query.copy_octets(tag),
        _ => query.copy_octets(&tag[..len]),
    }
}

pub(crate) fn algorithms(offer: &mut Offer) -> Vec<Algorithm> {
    use Cipher::{Aes, Blowfish, Idea, TripleDes};
    use Kind::{Cbc, Ctr, Ecb, Rc4, Xts};

    let mut list = Vec::new();
    macro_rules! offer {
        ($($mode:ty, $kind:expr, $key_len:literal, $names:literal;)*) => {$({
            struct This;
            impl Named for This {
                const SPEC: &'static Spec = &Spec { kind: $kind, key_len: $key_len, names: $names };
            }
            if offer.cipher($kind, $names) {
                list.push(match <$mode>::is_usable() {
                    true => calls::algorithm::<$mode, This>(),
                    false => calls::algorithm::<Plain<AnyKey>, This>(),
                });
            }
        })*};
    }
    offer! {
        Gcm, Kind::Gcm, 16, c"AES-128-GCM:id-aes128-GCM:2.16.840.1.101.3.4.1.6";
        Gcm, Kind::Gcm, 24, c"AES-192-GCM:id-aes192-GCM:2.16.840.1.101.3.4.1.26";
        Gcm, Kind::Gcm, 32, c"AES-256-GCM:id-aes256-GCM:2.16.840.1.101.3.4.1.46";
        ChaCha, Kind::ChaCha, 32, c"ChaCha20-Poly1305";
        Plain<CtrKey>, Ctr, 16, c"AES-128-CTR";
        Plain<CtrKey>, Ctr, 24, c"AES-192-CTR";
        Plain<CtrKey>, Ctr, 32, c"AES-256-CTR";
        Plain<CbcKey>, Cbc(Aes), 16, c"AES-128-CBC:AES128:2.16.840.1.101.3.4.1.2";
        Plain<CbcKey>, Cbc(Aes), 24, c"AES-192-CBC:AES192:2.16.840.1.101.3.4.1.22";
        Plain<CbcKey>, Cbc(Aes), 32, c"AES-256-CBC:AES256:2.16.840.1.101.3.4.1.42";
        Plain<EcbKey>, Ecb(Aes), 16, c"AES-128-ECB:2.16.840.1.101.3.4.1.1";
        Plain<EcbKey>, Ecb(Aes), 24, c"AES-192-ECB:2.16.840.1.101.3.4.1.21";
        Plain<EcbKey>, Ecb(Aes), 32, c"AES-256-ECB:2.16.840.1.101.3.4.1.41";
        Plain<XtsKey>, Xts, 32, c"AES-128-XTS:1.3.111.2.1619.0.1.1";
        Plain<XtsKey>, Xts, 64, c"AES-256-XTS:1.3.111.2.1619.0.1.2";
        Plain<AnyKey>, Cbc(TripleDes), 24, c"DES-EDE3-CBC:DES3:1.2.840.113549.3.7";
        Plain<AnyKey>, Ecb(TripleDes), 24, c"DES-EDE3-ECB:DES-EDE3";
        Plain<AnyKey>, Cbc(TripleDes), 16, c"DES-EDE-CBC";
        Plain<AnyKey>, Ecb(TripleDes), 16, c"DES-EDE-ECB:DES-EDE:1.3.14.3.2.17";
        Plain<AnyKey>, Cbc(Blowfish), 16, c"BF-CBC:BF:BLOWFISH:1.3.6.1.4.1.3029.1.2";
        Plain<AnyKey>, Ecb(Blowfish), 16, c"BF-ECB";
        Plain<AnyKey>, Cbc(Idea), 16, c"IDEA-CBC:IDEA:1.3.6.1.4.1.188.7.1.1.2";
        Plain<AnyKey>, Ecb(Idea), 16, c"IDEA-ECB";
        Plain<AnyKey>, Rc4, 16, c"RC4:1.2.840.113549.3.4";
    }
    list.push(Algorithm::END);
    list
}
