//! AES-GCM in OpenSSL's three ways of calling it: a message in pieces (TLS 1.3 too), pieces with
//! IVs that the context counts (SSH), and a whole TLS 1.2 record at once.

use cyclesmith_crypto::AesGcm;
use cyclesmith_crypto::hazmat::GcmStream;

use super::{Direction, Kind, Mode, Spec, short};
use crate::error::{Reason, Result};
use crate::ffi::{Io, Param, Query, Setting};
use crate::host;
use crate::memory;

const TAG: usize = 16;
const MAX_IV: usize = 128;
/// The end of a counted IV, which counts the messages. TLS 1.2 sends it before each record.
const COUNTER: usize = 8;

const GETTABLE: &[Param] = &[
    Param::size(c"keylen"),
    Param::size(c"ivlen"),
    Param::size(c"taglen"),
    Param::octets(c"iv"),
    Param::octets(c"updated-iv"),
    Param::octets(c"tag"),
    Param::size(c"tlsaadpad"),
    Param::octets(c"tlsivgen"),
    Param::uint(c"iv-generated"),
    Param::END,
];
const SETTABLE: &[Param] = &[
    Param::size(c"ivlen"),
    Param::octets(c"tag"),
    Param::octets(c"tlsaad"),
    Param::octets(c"tlsivfixed"),
    Param::octets(c"tlsivinv"),
    Param::END,
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Message {
    WithoutIv,
    Ready,
    /// As `Ready`, and the stream is at the start of this IV's message.
    Begun,
    Running,
    /// The IV is spent, and nothing more runs without a new one.
    Ended,
}

#[derive(Clone)]
pub(super) struct Gcm {
    key_len: usize,
    direction: Direction,
    /// It holds the key, and is restarted for each message.
    stream: Option<GcmStream>,
    message: Message,
    iv: [u8; MAX_IV],
    iv_len: usize,
    iv_is_counted: bool,
    iv_is_random: bool,
    tag: [u8; TAG],
    /// 0 until a tag is given or made.
    tag_len: usize,
    /// Its presence makes the next update a TLS 1.2 record.
    tls_header: Option<super::TlsHeader>,
    tls_overhead: usize,
}

impl Gcm {
    #[inline(always)]
    fn keyed(stream: &mut Option<GcmStream>) -> Result<&mut GcmStream> {
        let missing = || Reason::NoKeySet.because("the cipher has no key yet");
        stream.as_mut().ok_or_else(missing)
    }

    fn key(&self) -> Result<&AesGcm> {
        let missing = || Reason::NoKeySet.because("the cipher has no key yet");
        self.stream.as_ref().map(GcmStream::key).ok_or_else(missing)
    }

    fn set_key(&mut self, key: &[u8]) -> Result {
        let fits = key.len() == self.key_len;
        Reason::InvalidKeyLength.unless(fits, "the key's length isn't this cipher's")?;
        let iv = &self.iv[..self.iv_len];
        match &mut self.stream {
            Some(stream) => stream.restart_with_key(key, iv)?,
            None => self.stream = Some(GcmStream::new(AesGcm::new(key)?, iv)?),
        }
        self.message = match self.message {
            Message::Ready => Message::Begun,
            Message::Running => Message::Ended,
            other => other,
        };
        memory::keep(()).inspect_err(|_| self.stream = None)
    }

    fn iv(&self) -> &[u8] {
        &self.iv[..self.iv_len]
    }

    fn check_iv_len(len: usize) -> Result {
        Reason::InvalidIvLength.unless(matches!(len, 1..=MAX_IV), "an IV has 1 to 128 bytes")
    }

    /// To encrypt without an IV asks for a random one.
    fn ensure_iv(&mut self) -> Result {
        if let Message::WithoutIv = self.message {
            let can_choose = self.direction == Direction::Encrypt && self.iv_len >= 12;
            Reason::OperationFailed.unless(can_choose, "the cipher has no IV yet")?;
            host::random(&mut self.iv[..self.iv_len])?;
            (self.message, self.iv_is_random) = (Message::Ready, true);
        }
        Ok(())
    }

    #[inline(always)]
    fn begin(&mut self) -> Result {
        Self::keyed(&mut self.stream)?.restart(&self.iv[..self.iv_len])?;
        self.message = Message::Running;
        Ok(())
    }

    #[inline(always)]
    fn stream(&mut self) -> Result<&mut GcmStream> {
        if self.message != Message::Running {
            self.start_running()?;
        }
        Self::keyed(&mut self.stream)
    }

    #[inline(never)]
    fn start_running(&mut self) -> Result {
        match self.message {
            Message::Ready => self.begin()?,
            Message::Begun | Message::Running => self.message = Message::Running,
            Message::WithoutIv => self.ensure_iv().and_then(|()| self.begin())?,
            Message::Ended => {
                return Err(Reason::OperationFailed.because("each message needs a new IV"));
            }
        }
        Ok(())
    }

    /// Sets the fixed start of a counted IV, or all of it.
    fn set_fixed_iv(&mut self, setting: Setting) -> Result {
        let (fixed, whole) = setting.octets_or_whole(self.iv_len)?;
        let fits = whole || fixed.len() >= 4 && fixed.len() + COUNTER <= self.iv_len;
        Reason::FailedToGetParameter.unless(fits, "the IV's fixed part has a wrong length")?;
        self.iv[..fixed.len()].copy_from_slice(fixed);
        self.iv_is_random = !whole && self.direction == Direction::Encrypt;
        if self.iv_is_random {
            host::random(&mut self.iv[fixed.len()..self.iv_len])?;
        }
        (self.message, self.iv_is_counted) = (Message::Ready, true);
        Ok(())
    }

    fn counter(&mut self) -> Result<&mut [u8; COUNTER]> {
        let counter = self.iv[..self.iv_len].last_chunk_mut();
        let missing = || Reason::OperationFailed.because("the IV has no fixed part yet");
        counter.filter(|_| self.iv_is_counted).ok_or_else(missing)
    }

    fn count_message(&mut self) -> Result {
        let counter = self.counter()?;
        *counter = u64::from_be_bytes(*counter).wrapping_add(1).to_be_bytes();
        Ok(())
    }

    /// Begins a message with the next counted IV, and gives the caller the end of that IV.
    fn begin_counted(&mut self, query: Query) -> Result {
        self.counter()?;
        let len = match query.room() {
            Some(room) if (1..self.iv_len).contains(&room) => room,
            _ => self.iv_len,
        };
        // SAFETY: this is the query for the next IV, and `len` is at most that IV's length.
        unsafe { query.unsized_octets(&self.iv()[self.iv_len - len..]) }?;
        self.begin()?;
        self.count_message()
    }

    /// Begins to decrypt a message, given the end of its counted IV.
    fn begin_with_end(&mut self, end: &[u8]) -> Result {
        self.counter()?;
        let fits = self.direction == Direction::Decrypt && end.len() <= self.iv_len;
        Reason::OperationFailed.unless(fits, "only decryption takes the end of an IV")?;
        self.iv[self.iv_len - end.len()..self.iv_len].copy_from_slice(end);
        self.begin()
    }

    fn set_tls_header(&mut self, header: &[u8]) -> Result {
        let overhead = match self.direction {
            Direction::Encrypt => COUNTER,
            Direction::Decrypt => COUNTER + TAG,
        };
        let header = super::tls_header(header, overhead)?;
        (self.tls_header, self.tls_overhead) = (Some(header), TAG);
        Ok(())
    }

    #[inline(never)]
    fn run_record(&mut self, header: &[u8], mut io: Io) -> Result<usize> {
        self.message = Message::Ended;
        let record = io.record(0)?;
        let len = record.len();
        Reason::OperationFailed.unless(len >= COUNTER + TAG, "the record is too short")?;
        let (counter, rest) = record.split_at_mut(COUNTER);
        let (payload, tag) = rest.split_at_mut(len - COUNTER - TAG);
        if self.direction == Direction::Encrypt {
            counter.copy_from_slice(self.counter()?);
            tag.copy_from_slice(&self.key()?.seal(self.iv(), header, payload)?);
            self.count_message()?;
            Ok(len)
        } else {
            self.counter()?.copy_from_slice(counter);
            self.key()?.open(self.iv(), header, &mut *payload, tag)?;
            Ok(payload.len())
        }
    }

    fn get_tag(&self, query: Query) -> Result {
        let made = self.direction == Direction::Encrypt && self.tag_len > 0;
        Reason::TagNotSet.unless(made, "the tag comes after encryption's final")?;
        super::give_tag(&self.tag, query.room().unwrap_or(self.tag_len), query)
    }

    fn set_tag(&mut self, tag: &[u8]) -> Result {
        let needed = self.direction == Direction::Decrypt;
        Reason::TagNotNeeded.unless(needed, "only decryption takes a tag")?;
        Reason::InvalidTag.unless(matches!(tag.len(), 1..=TAG), "a tag has 1 to 16 bytes")?;
        short::copy(&mut self.tag, tag);
        self.tag_len = tag.len();
        Ok(())
    }

    fn set_iv_len(&mut self, len: usize) -> Result {
        Self::check_iv_len(len)?;
        if len != self.iv_len && !matches!(self.message, Message::WithoutIv) {
            self.message = Message::Ended;
        }
        self.iv_len = len;
        Ok(())
    }
}

impl Mode for Gcm {
    const IS_FLAT: bool = false;
    const BLANK: Self = Self {
        key_len: 0,
        direction: Direction::Encrypt,
        stream: None,
        message: Message::WithoutIv,
        iv: [0; MAX_IV],
        iv_len: 0,
        iv_is_counted: false,
        iv_is_random: false,
        tag: [0; TAG],
        tag_len: 0,
        tls_header: None,
        tls_overhead: 0,
    };

    fn is_usable() -> bool {
        true
    }

    fn gettable(_: Kind) -> &'static [Param] {
        GETTABLE
    }

    fn settable(_: Kind) -> &'static [Param] {
        SETTABLE
    }

    #[inline(always)]
    fn specify(&mut self, spec: &Spec) {
        (self.key_len, self.iv_len) = (spec.key_len, spec.kind.iv_len());
    }

    #[inline(always)]
    fn direction(&self) -> Direction {
        self.direction
    }

    #[inline(always)]
    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result {
        self.direction = direction;
        if let Some(iv) = iv {
            Self::check_iv_len(iv.len())?;
            short::copy(&mut self.iv, iv);
            (self.iv_len, self.iv_is_random) = (iv.len(), false);
            self.message = Message::Ready;
        }
        key.map_or(Ok(()), |key| self.set_key(key))
    }

    #[inline(always)]
    fn update(&mut self, io: Io) -> Result<usize> {
        match io.len() {
            0 => Ok(0),
            _ => self.run_bare(io),
        }
    }

    fn finish(&mut self, _: Io) -> Result<usize> {
        let in_tls = self.tls_header.take().is_some();
        Reason::OperationFailed.unless(!in_tls, "TLS records have no final")?;
        let encrypting = self.direction == Direction::Encrypt;
        let tag = self.stream()?.tag();
        Reason::TagNotSet.unless(encrypting || self.tag_len > 0, "decryption needs the tag")?;
        self.message = Message::Ended;
        if encrypting {
            (self.tag, self.tag_len) = (tag, TAG);
        } else {
            // OpenSSL allows shorter tags than the library's `verify` does.
            let authentic = short::are_equal(&tag[..self.tag_len], &self.tag[..self.tag_len]);
            Reason::BadDecrypt.unless(authentic, "the tag doesn't match")?;
        }
        Ok(0)
    }

    /// No input means the end of the message, and no output means associated data.
    #[inline(always)]
    fn run_bare(&mut self, mut io: Io) -> Result<usize> {
        if let Some(header) = self.tls_header {
            self.tls_header = None;
            return self.run_record(&header, io);
        }
        match (io.has_input(), io.has_output(), self.direction) {
            (false, ..) => return self.finish(io),
            (_, false, _) => self.stream()?.add_associated_data(io.input())?,
            (.., Direction::Encrypt) => self.stream()?.encrypt(io.whole()?)?,
            (.., Direction::Decrypt) => self.stream()?.decrypt(io.whole()?)?,
        }
        Ok(io.len())
    }

    fn get(&mut self, query: Query) -> Result {
        match query.key() {
            b"keylen" => query.number(self.key_len),
            b"ivlen" => query.number(self.iv_len),
            b"taglen" => query.number(if self.tag_len == 0 { TAG } else { self.tag_len }),
            b"iv" | b"updated-iv" => self.ensure_iv().and_then(|()| query.octets(self.iv())),
            b"tag" => self.get_tag(query),
            b"tlsaadpad" => query.number(self.tls_overhead),
            b"tlsivgen" => self.begin_counted(query),
            b"iv-generated" => query.number(self.iv_is_random),
            _ => Ok(()),
        }
    }

    fn set(&mut self, setting: Setting) -> Result {
        match setting.key() {
            b"ivlen" => self.set_iv_len(setting.number()?),
            b"tag" => self.set_tag(setting.octets()?),
            b"tlsaad" => self.set_tls_header(setting.octets()?),
            b"tlsivfixed" => self.set_fixed_iv(setting),
            b"tlsivinv" => self.begin_with_end(setting.octets()?),
            _ => Ok(()),
        }
    }
}
