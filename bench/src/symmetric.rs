//! A race on one message of a cipher or a hash, among every peer that has the algorithm.

use cyclesmith_crypto::{AesGcm, AesXts, BlockCipher, Cipher, Hash};
use cyclesmith_measure::Work;

use crate::peers;
use crate::race::{Entrant, Race, aligned, seeded};

/// The associated data of every GCM message: as long as a TLS 1.2 record's.
pub const AAD: &[u8] = b"thirteen long";

/// Processes one whole message in place, given its IV. GCM writes or checks its tag, and a hash
/// writes its digest, at the start of the last argument.
pub type Run = Box<dyn FnMut(&[u8], &mut [u8], &mut [u8; 64])>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Ecb,
    Cbc,
    Ctr,
    Xts,
    Gcm,
    Stream,
    Hash,
}

#[derive(Clone)]
pub struct Spec {
    /// `AES`, `DES`, `DES-EDE2`, `DES-EDE3`, `Blowfish`, `IDEA`, `MARS`, `RC4`, `RC5` (12 rounds),
    /// `RC6`, `Serpent`, `Twofish`, `MD5`, `SHA-1`, `SHA-256` or `SHA-512`.
    pub algorithm: &'static str,
    pub mode: Mode,
    pub encrypt: bool,
    pub key: Vec<u8>,
    pub iv_len: usize,
}

impl Spec {
    pub fn cipher(
        algorithm: &'static str,
        mode: Mode,
        encrypt: bool,
        key_len: usize,
        block_len: usize,
    ) -> Self {
        let iv_len = match mode {
            Mode::Cbc | Mode::Ctr | Mode::Xts => block_len,
            Mode::Gcm => 12,
            Mode::Ecb | Mode::Stream | Mode::Hash => 0,
        };
        Self {
            algorithm,
            mode,
            encrypt,
            key: seeded(1, key_len),
            iv_len,
        }
    }

    /// The race on a message of `len` bytes. `ours` opens Cyclesmith's entrant.
    pub fn race(self, label: &str, len: usize, ours: impl Fn(&Spec) -> Run + 'static) -> Race {
        let direction = match (self.mode, self.encrypt) {
            (Mode::Hash | Mode::Ctr | Mode::Stream, _) => "",
            (_, true) => " encrypt",
            (_, false) => " decrypt",
        };
        Race::of_bytes(format!("{label}{direction} {len}"), len, move || {
            let mut runs = vec![("Cyclesmith", ours(&self))];
            runs.extend(
                peers::SYMMETRIC
                    .iter()
                    .filter_map(|(name, open)| Some((*name, open(&self)?))),
            );
            runs.into_iter()
                .map(|(name, run)| self.entrant(name, run, len))
                .collect()
        })
    }

    fn entrant(&self, name: &'static str, mut run: Run, len: usize) -> Entrant {
        let (iv, mut input, mut tag) = (seeded(2, self.iv_len), seeded(3, len), [0; 64]);
        // Only a true ciphertext opens, so every entrant pays for a copy of it before each call.
        let opens = self.mode == Mode::Gcm && !self.encrypt;
        if opens {
            tag[..16].copy_from_slice(
                &AesGcm::new(&self.key)
                    .unwrap()
                    .seal(&iv, AAD, &mut input)
                    .unwrap(),
            );
        }
        let (input, data) = (aligned(&input), aligned(&input));
        run(&iv, data, &mut tag);
        let output = [&*data, &tag].concat();
        let work = Work::new(move || {
            if opens {
                data.copy_from_slice(input);
            }
            run(&iv, data, &mut tag);
        });
        Entrant { name, output, work }
    }
}

/// Cyclesmith's entrant for a block cipher in any of its modes.
pub fn block_cipher(cipher: Cipher, spec: &Spec) -> Run {
    match cipher.block_len() {
        8 => with_block_len::<8>(cipher, spec),
        _ => with_block_len::<16>(cipher, spec),
    }
}

fn with_block_len<const N: usize>(cipher: Cipher, spec: &Spec) -> Run {
    let copy = |iv: &[u8]| <[u8; N]>::try_from(iv).unwrap();
    if spec.mode == Mode::Xts {
        let xts = AesXts::new(&spec.key).unwrap();
        return match spec.encrypt {
            true => Box::new(move |iv, data, _| xts.encrypt(iv.try_into().unwrap(), data).unwrap()),
            false => {
                Box::new(move |iv, data, _| xts.decrypt(iv.try_into().unwrap(), data).unwrap())
            }
        };
    }
    if spec.mode == Mode::Gcm {
        let gcm = AesGcm::new(&spec.key).unwrap();
        return match spec.encrypt {
            true => Box::new(move |iv, data, tag| {
                tag[..16].copy_from_slice(&gcm.seal(iv, AAD, data).unwrap())
            }),
            false => Box::new(move |iv, data, tag| gcm.open(iv, AAD, data, &tag[..16]).unwrap()),
        };
    }
    let key = BlockCipher::new(cipher, &spec.key).unwrap();
    match (spec.mode, spec.encrypt) {
        (Mode::Ecb, true) => Box::new(move |_, data, _| key.encrypt_ecb(data).unwrap()),
        (Mode::Ecb, false) => Box::new(move |_, data, _| key.decrypt_ecb(data).unwrap()),
        (Mode::Cbc, true) => {
            Box::new(move |iv, data, _| key.encrypt_cbc(&mut copy(iv), data).unwrap())
        }
        (Mode::Cbc, false) => {
            Box::new(move |iv, data, _| key.decrypt_cbc(&mut copy(iv), data).unwrap())
        }
        _ => Box::new(move |iv, data, _| key.apply_ctr(&mut copy(iv), data).unwrap()),
    }
}

/// Cyclesmith's entrant for a hash.
pub fn hash(hash: Hash) -> Run {
    Box::new(move |_, data, digest| digest[..hash.output_len()].copy_from_slice(&hash.digest(data)))
}
