//! A race on one message of a cipher or a hash, among every peer that has the algorithm.

use cyclesmith_measure::Work;
use cyclesmith_registry::{Algorithm, Direction, Family, Tag};

use crate::peers;
use crate::race::{Entrant, Race, aligned, seeded};

/// The associated data of every sealed message: as long as a TLS 1.2 record's.
pub const AAD: &[u8] = b"thirteen long";

/// Processes one whole message in place, given its IV. An AEAD writes or checks its tag, and a hash
/// writes its digest, at the start of the last argument.
pub type Run = Box<dyn FnMut(&[u8], &mut [u8], &mut Tag)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Ecb,
    Cbc,
    Ctr,
    Xts,
    /// GCM, or the cipher that the name gives.
    Aead,
    Stream,
    Hash,
}

/// The work, in the terms that the peers are asked for it.
#[derive(Clone)]
pub struct Spec {
    /// The registry's [`Algorithm::primitive`], such as `AES` or `SHA-256`.
    pub algorithm: &'static str,
    pub mode: Mode,
    pub encrypt: bool,
    pub key: Vec<u8>,
    pub iv_len: usize,
}

impl Mode {
    /// OpenSSL's names end with the mode.
    fn of(algorithm: &Algorithm) -> Self {
        match (&algorithm.family, algorithm.name.rsplit('-').next()) {
            (Family::Digest(_), _) => Self::Hash,
            (Family::Aead(_), _) => Self::Aead,
            (_, Some("ecb")) => Self::Ecb,
            (_, Some("cbc")) => Self::Cbc,
            (_, Some("ctr")) => Self::Ctr,
            (_, Some("xts")) => Self::Xts,
            _ => Self::Stream,
        }
    }
}

impl Spec {
    pub fn new(algorithm: &Algorithm, direction: Direction) -> Self {
        Self {
            algorithm: algorithm.primitive,
            mode: Mode::of(algorithm),
            encrypt: direction == Direction::Encrypt,
            key: seeded(1, algorithm.key_len()),
            iv_len: algorithm.iv_len(),
        }
    }

    /// As the peers spell it.
    pub fn mode_name(&self) -> String {
        match (self.mode, self.algorithm) {
            (Mode::Aead, "AES") => "GCM".into(),
            (mode, _) => format!("{mode:?}").to_uppercase(),
        }
    }

    /// The race on a message of `len` bytes.
    pub fn race(self, algorithm: &'static Algorithm, label: &str, len: usize) -> Race {
        let direction = match (self.mode, self.encrypt) {
            (Mode::Hash | Mode::Ctr | Mode::Stream, _) => "",
            (_, true) => " encrypt",
            (_, false) => " decrypt",
        };
        Race::of_bytes(format!("{label}{direction} {len}"), len, move || {
            let input = self.input(algorithm, len);
            let ours = self.ours(algorithm, &input);
            let peers = (peers::SYMMETRIC.iter())
                .filter_map(|(name, open)| Some(input.entrant(name, open(&self)?)));
            [ours].into_iter().chain(peers).collect()
        })
    }

    fn input(&self, algorithm: &Algorithm, len: usize) -> Input {
        let (iv, mut data, mut tag) = (seeded(2, self.iv_len), seeded(3, len), [0; 64]);
        let is_sealed = match &algorithm.family {
            Family::Aead(aead) if !self.encrypt => {
                let key = aead.key(None, &self.key).unwrap();
                tag[..16].copy_from_slice(&key.seal(&iv, AAD, (&mut data).into()).unwrap());
                true
            }
            _ => false,
        };
        Input {
            iv,
            data,
            tag,
            is_sealed,
        }
    }

    /// A message costs it one dynamic call, as it costs each peer.
    fn ours(&self, algorithm: &Algorithm, input: &Input) -> Entrant {
        const NAME: &str = "Cyclesmith";
        match &algorithm.family {
            Family::Cipher(cipher) => {
                let mut key = cipher.key(None, &self.key).unwrap();
                match self.encrypt {
                    true => input.entrant(NAME, move |iv, data, _| {
                        key.encrypt(iv, data.into()).unwrap()
                    }),
                    false => input.entrant(NAME, move |iv, data, _| {
                        key.decrypt(iv, data.into()).unwrap()
                    }),
                }
            }
            Family::Aead(aead) => {
                let key = aead.key(None, &self.key).unwrap();
                match self.encrypt {
                    true => input.entrant(NAME, move |iv, data, tag| {
                        tag[..16].copy_from_slice(&key.seal(iv, AAD, data.into()).unwrap())
                    }),
                    false => input.entrant(NAME, move |iv, data, tag| {
                        key.open(iv, AAD, data.into(), &tag[..16]).unwrap()
                    }),
                }
            }
            Family::Digest(digest) => {
                let key = digest.key(None, &self.key).unwrap();
                input.entrant(NAME, move |_, data, output| key.digest(data, output))
            }
            Family::PublicKey(_) => unreachable!("{algorithm:?} takes no message"),
        }
    }
}

/// What every entrant starts from.
struct Input {
    iv: Vec<u8>,
    data: Vec<u8>,
    tag: Tag,
    /// Only a true ciphertext opens, so every entrant pays for a copy of it before each call.
    is_sealed: bool,
}

impl Input {
    fn entrant(
        &self,
        name: &'static str,
        mut run: impl FnMut(&[u8], &mut [u8], &mut Tag) + 'static,
    ) -> Entrant {
        let (iv, mut tag, is_sealed) = (self.iv.clone(), self.tag, self.is_sealed);
        let (input, data) = (aligned(&self.data), aligned(&self.data));
        run(&iv, data, &mut tag);
        let output = [&*data, &tag].concat();
        let work = Work::new(move || {
            if is_sealed {
                data.copy_from_slice(input);
            }
            run(&iv, data, &mut tag);
        });
        Entrant { name, output, work }
    }
}
