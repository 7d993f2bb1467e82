//! ChaCha20-Poly1305: a message in pieces (TLS 1.3 too), or a whole TLS 1.2 record at once.

use cyclesmith_crypto::hazmat::ChaChaStream;

use super::{Direction, Kind, Mode, Spec, short};
use crate::error::{Reason, Result};
use crate::ffi::{Io, Param, Query, Setting};

const KEY: usize = 32;
const NONCE: usize = 12;
const TAG: usize = 16;

const GETTABLE: &[Param] = &[
    Param::size(c"keylen"),
    Param::size(c"ivlen"),
    Param::size(c"taglen"),
    Param::octets(c"tag"),
    Param::size(c"tlsaadpad"),
    Param::END,
];
const SETTABLE: &[Param] = &[
    Param::size(c"keylen"),
    Param::size(c"ivlen"),
    Param::octets(c"tag"),
    Param::octets(c"tlsaad"),
    Param::octets(c"tlsivfixed"),
    Param::END,
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Message {
    WithoutNonce,
    /// The stream is in this nonce's message, if it has a key.
    Running,
    /// The nonce is spent, and nothing more runs without a new one or a new key.
    Ended,
}

#[derive(Clone)]
pub(super) struct ChaCha {
    direction: Direction,
    stream: Option<ChaChaStream>,
    message: Message,
    nonce: [u8; NONCE],
    /// OpenSSL 3.0 takes a shorter one, and puts zeros before it.
    nonce_len: usize,
    tag: [u8; TAG],
    /// 0 until a tag is given.
    tag_len: usize,
    /// Its presence makes the next update a TLS 1.2 record.
    tls_header: Option<super::TlsHeader>,
}

impl ChaCha {
    #[inline(always)]
    fn keyed(&mut self) -> Result<&mut ChaChaStream> {
        let missing = || Reason::NoKeySet.because("the cipher has no key yet");
        self.stream.as_mut().ok_or_else(missing)
    }

    #[inline(always)]
    fn running(&mut self) -> Result<&mut ChaChaStream> {
        let running = self.message == Message::Running;
        let stream = self.keyed()?;
        Reason::OperationFailed.unless(running, "each message needs a new IV")?;
        Ok(stream)
    }

    /// The record's number, which starts its header, is added to the nonce.
    #[inline(never)]
    fn run_record(&mut self, header: super::TlsHeader, mut io: Io) -> Result<usize> {
        Reason::OperationFailed.unless(
            self.message != Message::WithoutNonce,
            "the cipher has no IV yet",
        )?;
        let len = usize::from(u16::from_be_bytes([header[11], header[12]]));
        Reason::OperationFailed.unless(
            io.len() == len + TAG,
            "the record is not as long as its header says",
        )?;
        let (mut nonce, direction) = (self.nonce, self.direction);
        nonce[4..]
            .iter_mut()
            .zip(header)
            .for_each(|(byte, count)| *byte ^= count);
        self.message = Message::Ended;
        let stream = self.keyed()?;
        stream.restart(&nonce)?;
        stream.add_associated_data(&header)?;
        io.align()?;
        if direction == Direction::Encrypt {
            stream.encrypt(io.part(0, 0, len)?)?;
            io.output(len + TAG)?[len..].copy_from_slice(&stream.tag());
            return Ok(len + TAG);
        }
        stream.decrypt(io.part(0, 0, len)?)?;
        let verdict = stream.verify(&io.input()[len..]);
        if verdict.is_err() {
            io.output(len)?.fill(0);
        }
        Ok(verdict.map(|()| len)?)
    }

    fn set_tag(&mut self, setting: Setting) -> Result {
        // With no bytes, it only gives the length.
        let len = setting.size();
        Reason::InvalidTag.unless(matches!(len, 1..=TAG), "a tag has 1 to 16 bytes")?;
        if setting.has_data() {
            Reason::TagNotNeeded.unless(
                self.direction == Direction::Decrypt,
                "only decryption takes a tag",
            )?;
            short::copy(&mut self.tag, setting.octets()?);
        }
        self.tag_len = len;
        Ok(())
    }

    fn get_tag(&self, query: Query) -> Result {
        let is_made = self.direction == Direction::Encrypt && self.message == Message::Ended;
        Reason::TagNotSet.unless(is_made, "the tag comes after encryption's final")?;
        super::give_tag(&self.tag, query.room().unwrap_or(TAG), query)
    }
}

impl Mode for ChaCha {
    const IS_FLAT: bool = true;
    const BLANK: Self = Self {
        direction: Direction::Encrypt,
        stream: None,
        message: Message::WithoutNonce,
        nonce: [0; NONCE],
        nonce_len: NONCE,
        tag: [0; TAG],
        tag_len: 0,
        tls_header: None,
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

    fn specify(&mut self, _: &Spec) {}

    #[inline(always)]
    fn direction(&self) -> Direction {
        self.direction
    }

    #[inline(always)]
    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result {
        self.direction = direction;
        if let Some(iv) = iv {
            Reason::InvalidIvLength.unless(
                iv.len() == self.nonce_len,
                "the IV's length isn't this cipher's",
            )?;
            self.nonce = [0; NONCE];
            short::copy(&mut self.nonce[NONCE - iv.len()..], iv);
        }
        match (&mut self.stream, key) {
            (Some(stream), Some(key)) => stream.restart_with_key(key, &self.nonce)?,
            (None, Some(key)) => self.stream = Some(ChaChaStream::new(key, &self.nonce)?),
            (Some(stream), None) if iv.is_some() => stream.restart(&self.nonce)?,
            _ => {}
        }
        if iv.is_some() || key.is_some() && self.message == Message::Ended {
            (self.message, self.tls_header) = (Message::Running, None);
        }
        Ok(())
    }

    #[inline(always)]
    fn update(&mut self, io: Io) -> Result<usize> {
        match io.len() {
            0 => Ok(0),
            _ => self.run_bare(io),
        }
    }

    fn finish(&mut self, _: Io) -> Result<usize> {
        let tag = self.running()?.tag();
        self.message = Message::Ended;
        if self.direction == Direction::Encrypt {
            self.tag = tag;
            return Ok(0);
        }
        Reason::TagNotSet.unless(self.tag_len > 0, "decryption needs the tag")?;
        let authentic = short::are_equal(&tag[..self.tag_len], &self.tag[..self.tag_len]);
        Reason::BadDecrypt
            .unless(authentic, "the tag doesn't match")
            .map(|()| 0)
    }

    /// No input means the end of the message, and no output means associated data.
    #[inline(always)]
    fn run_bare(&mut self, mut io: Io) -> Result<usize> {
        if let Some(header) = self.tls_header.take() {
            return self.run_record(header, io);
        }
        match (io.has_input(), io.has_output(), self.direction) {
            (false, ..) => return self.finish(io),
            (_, false, _) => self.running()?.add_associated_data(io.input())?,
            (.., Direction::Encrypt) => self.running()?.encrypt(io.whole()?)?,
            (.., Direction::Decrypt) => self.running()?.decrypt(io.whole()?)?,
        }
        Ok(io.len())
    }

    fn get(&mut self, query: Query) -> Result {
        match query.key() {
            b"keylen" => query.number(KEY),
            b"ivlen" => query.number(self.nonce_len),
            b"taglen" => query.number(self.tag_len),
            b"tag" => self.get_tag(query),
            b"tlsaadpad" => query.number(TAG),
            _ => Ok(()),
        }
    }

    fn set(&mut self, setting: Setting) -> Result {
        match setting.key() {
            b"keylen" => {
                Reason::InvalidKeyLength.unless(setting.number()? == KEY, "a key has 32 bytes")?
            }
            b"ivlen" => {
                let len = setting.number()?;
                Reason::InvalidIvLength
                    .unless(matches!(len, 1..=NONCE), "an IV has at most 12 bytes")?;
                self.nonce_len = len;
            }
            b"tag" => self.set_tag(setting)?,
            b"tlsaad" => {
                let overhead = if self.direction == Direction::Decrypt {
                    TAG
                } else {
                    0
                };
                self.tls_header = Some(super::tls_header(setting.octets()?, overhead)?);
            }
            b"tlsivfixed" => self.init(self.direction, None, Some(setting.octets()?))?,
            _ => {}
        }
        Ok(())
    }
}
