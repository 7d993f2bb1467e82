//! Everything that handles a secret, on each backend that this CPU has.

mod public_keys;
#[cfg(target_arch = "x86_64")]
mod rekeying;
mod setups;

use std::hint::black_box;

use cyclesmith_crypto::batch::{self, BatchHasher, CbcHmac, CbcHmacJob, CbcJob};
use cyclesmith_crypto::public_key::Zeroizing;
use cyclesmith_crypto::{
    AesGcm, AesXts, Backend, BlockCipher, Cipher, Ctr, Error, GcmSealer, Hash, HashOutput, Hasher,
    Hkdf, Hmac, Rc4,
};

use crate::residue::watched;
use crate::secrets::Secrets;

/// The part that is timed.
pub(crate) type Work = Box<dyn FnMut()>;

pub(crate) struct Operation {
    /// Ends with its backend.
    pub(crate) name: String,
    /// Ciphers that use tables don't claim it.
    pub(crate) constant_time: bool,
    pub(crate) compared: Compared,
    pub(crate) prepare: Box<dyn Fn(&mut Secrets) -> Work>,
}

/// What can be compared between runs on different secrets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compared {
    StepsAndTime,
    /// It draws random numbers until one fits, or is too long to step.
    Time,
    /// It shows how many nonces it discarded, and a fixed key always discards as many.
    Neither,
    /// Only what it leaves on the stack and in the registers.
    StackAlone,
}

/// Between them they reach every kernel's wide loop, narrow loop and tail.
const LENGTHS: [usize; 4] = [16, 48, 336, 4336];
/// More than any backend has lanes.
const SESSIONS: usize = 35;

/// Each cipher, its key lengths, and whether it claims constant time.
const CIPHERS: [(&str, Cipher, &[usize], bool); 10] = [
    ("aes", Cipher::Aes, &[16, 24, 32], true),
    ("serpent", Cipher::Serpent, &[16], true),
    ("idea", Cipher::Idea, &[16], true),
    ("rc5", Cipher::RC5, &[16], true),
    ("rc6", Cipher::RC6, &[16], true),
    ("des", Cipher::Des, &[8], false),
    ("3des", Cipher::TripleDes, &[24], false),
    ("blowfish", Cipher::Blowfish, &[16], false),
    ("mars", Cipher::Mars, &[16], false),
    ("twofish", Cipher::Twofish, &[16], false),
];

struct List(Vec<Operation>);

impl List {
    fn add<W: FnMut() + 'static>(
        &mut self,
        name: &str,
        backends: Vec<Backend>,
        constant_time: bool,
        compared: impl Fn(Backend) -> Compared,
        prepare: impl Fn(Backend, &mut Secrets) -> W + Copy + 'static,
    ) {
        self.0.extend(backends.into_iter().map(|backend| Operation {
            name: format!("{name} on {backend}"),
            constant_time,
            compared: compared(backend),
            prepare: Box::new(move |secrets| Box::new(prepare(backend, secrets))),
        }));
    }

    /// Work on a secret key and a secret message. Key setup is part of it.
    fn keyed(
        &mut self,
        name: &str,
        backends: Vec<Backend>,
        constant_time: bool,
        work: impl Fn(Backend, &[u8], &mut [u8]) + Copy + 'static,
    ) {
        let prepare = move |backend, secrets: &mut Secrets| {
            let (key, mut message) = (secrets.bytes(200), secrets.bytes(SESSIONS * 128));
            move || work(backend, black_box(&key), black_box(&mut message))
        };
        let compared = |_| Compared::StepsAndTime;
        self.add(name, backends, constant_time, compared, prepare);
    }
}

pub(crate) fn all() -> Vec<Operation> {
    let mut list = List(Vec::new());
    // A control with none of the library in it: if this leaks, the check is at fault.
    list.keyed("control", vec![Backend::Scalar], true, |_, _, message| {
        black_box(Zeroizing::new(message.to_vec()));
        watched(|| black_box(message.len()));
    });
    ciphers(&mut list);
    hashes(&mut list);
    public_keys::add(&mut list);
    #[cfg(target_arch = "x86_64")]
    rekeying::add(&mut list);
    setups::add(&mut list);
    list.0
}

/// One fault for each check to find.
pub(crate) fn leaky() -> Vec<Operation> {
    let (mut list, scalar) = (List(Vec::new()), || vec![Backend::Scalar]);
    list.keyed("leaky branch", scalar(), true, |_, key, _| {
        black_box(key[1..].iter().position(|&byte| black_box(byte) != 0));
    });
    list.keyed("leaky address", scalar(), true, |_, key, message| {
        message[0] = black_box([7; 256])[usize::from(key[1])];
    });
    list.keyed("leaky copy", scalar(), true, |_, key, _| {
        black_box(key.to_vec());
    });
    list.keyed("leaky stack", scalar(), true, |_, key, _| {
        watched(|| {
            black_box(&<[u8; 64]>::try_from(&key[..64]).unwrap());
        });
    });
    list.keyed("leaky register", scalar(), true, |_, key, message| {
        watched(|| message[..32].copy_from_slice(&key[..32]));
    });
    list.0
}

fn ciphers(list: &mut List) {
    for (name, cipher, sizes, constant_time) in CIPHERS {
        let keyed = move |backend, key: &[u8]| {
            let key = watched(|| BlockCipher::with_backend(cipher, backend, key)).unwrap();
            assert_eq!(key.backend(), backend);
            key
        };
        let modes = move |backend, key: &[u8], message: &mut [u8]| {
            for &size in sizes {
                let key = keyed(backend, &key[..size]);
                let iv = &mut [0xfe; 16][..cipher.block_len()];
                let mut stream = Box::new(Ctr::new(key.clone(), iv).unwrap());
                for length in LENGTHS {
                    let data = &mut message[..length];
                    key.encrypt_ecb(&mut *data).unwrap();
                    key.decrypt_ecb(&mut *data).unwrap();
                    key.encrypt_cbc(iv, &mut *data).unwrap();
                    key.decrypt_cbc(iv, &mut *data).unwrap();
                    stream.apply(&mut data[3..]);
                }
                black_box(&stream);
            }
        };
        list.keyed(
            &format!("{name} modes"),
            cipher.backends(),
            constant_time,
            modes,
        );
        let sessions = move |backend, key: &[u8], message: &mut [u8]| {
            let keys = [0, 1, 2].map(|skip| keyed(backend, &key[skip..][..sizes[0]]));
            let mut lanes = message.chunks_mut(128).enumerate();
            let mut jobs: [_; SESSIONS] = std::array::from_fn(|_| {
                let (lane, data) = lanes.next().unwrap();
                let iv = &[0; 16][..cipher.block_len()];
                CbcJob::new(&keys[lane % 3], iv, &mut data[lane % 4 * 16..]).unwrap()
            });
            batch::encrypt_cbc(&mut jobs);
            // A small batch has a kernel of its own.
            batch::encrypt_cbc(&mut jobs[..4]);
        };
        list.keyed(
            &format!("{name} batch"),
            cipher.backends(),
            constant_time,
            sessions,
        );
    }
    list.keyed("aes gcm", Cipher::Aes.backends(), true, gcm);
    list.keyed("aes xts", Cipher::Aes.backends(), true, xts);
    list.keyed("rc4", Rc4::backends(), false, |_, key, message| {
        black_box(Box::new(watched(|| Rc4::new(&key[..16])).unwrap())).apply(message);
    });
    list.keyed(
        "aes cbc-hmac",
        Cipher::Aes.backends()[..1].into(),
        true,
        cbc_hmac,
    );
}

fn gcm(backend: Backend, key: &[u8], message: &mut [u8]) {
    for (size, nonce) in [(16, &[1; 12][..]), (24, &[1; 12]), (32, &[1; 20])] {
        let (header, key) = (
            &key[40..],
            watched(|| AesGcm::with_backend(backend, &key[..size])).unwrap(),
        );
        assert_eq!(key.backend(), backend);
        let mut stream = Box::new(GcmSealer::new(key.clone(), nonce).unwrap());
        for length in LENGTHS {
            let data = &mut message[..length + 5];
            let tag = key.seal(nonce, header, &mut *data).unwrap();
            key.open(nonce, header, &mut *data, &tag).unwrap();
            stream.encrypt(data).unwrap();
        }
        black_box(&stream);
        let key = key.with_tag_len(12).unwrap();
        let forged = key.open(nonce, b"", &mut [0; 5], &header[..12]);
        assert_eq!(forged, Err(Error::Authentication));
    }
}

fn xts(backend: Backend, key: &[u8], message: &mut [u8]) {
    for size in [32, 64] {
        let key = watched(|| AesXts::with_backend(backend, &key[..size])).unwrap();
        assert_eq!(key.backend(), backend);
        for length in LENGTHS.into_iter().flat_map(|length| [length, length + 5]) {
            key.encrypt(&[1; 16], &mut message[..length]).unwrap();
            key.decrypt(&[2; 16], &mut message[..length]).unwrap();
        }
    }
}

fn cbc_hmac(_: Backend, key: &[u8], message: &mut [u8]) {
    let key = watched(|| CbcHmac::new(Cipher::Aes, &key[..16], Hash::Sha256, &key[16..32]));
    let key = Box::new(key.unwrap());
    // With no room for the padding, so that it must move.
    let mut data = Zeroizing::new(message[..100].to_vec());
    let jobs = &mut [CbcHmacJob::new(&key, &[1; 16], b"header", &mut data).unwrap()];
    batch::seal_cbc_hmac(jobs);
    assert_eq!(batch::open_cbc_hmac(jobs), [Ok(())]);
}

/// Results are the caller's to wipe.
fn discard(mut outputs: Vec<HashOutput>) {
    outputs.fill(Hash::Sha512.digest(b""));
    black_box(outputs);
}

fn hashes(list: &mut List) {
    for &hash in Hash::ALL {
        let alone = move |backend, key: &[u8], message: &mut [u8]| {
            let mut hasher = Box::new(Hasher::with_backend(hash, backend).unwrap());
            assert_eq!(hasher.backend(), backend);
            for length in LENGTHS {
                hasher.update(&message[..length]);
            }
            black_box(Hasher::clone(&hasher).finish());
            for key in [&key[..32], key] {
                let key = Box::new(watched(|| Hmac::with_backend(hash, backend, key)).unwrap());
                let tag = key.tag(&message[..200]);
                black_box(&key).verify(&message[..200], &tag).unwrap();
                assert!(key.verify(b"", &tag).is_err());
                black_box(tag == key.tag(b""));
            }
            let derived = black_box(Box::new(watched(|| Hkdf::new(hash, b"salt", key))));
            watched(|| derived.expand(b"", &mut message[..70])).unwrap();
        };
        list.keyed(
            &format!("{} hmac", hash.name()),
            hash.backends(),
            true,
            alone,
        );
        let together = move |backend, key: &[u8], message: &mut [u8]| {
            let hasher = BatchHasher::with_backend(hash, backend).unwrap();
            let key = Hmac::new(hash, &key[..32]);
            let messages = Vec::from_iter((0..SESSIONS).map(|lane| &message[..lane * 9]));
            discard(hasher.digest(&messages));
            discard(hasher.hmac(&Vec::from_iter(messages.iter().map(|&data| (&key, data)))));
        };
        list.keyed(
            &format!("{} batch", hash.name()),
            BatchHasher::backends(hash),
            true,
            together,
        );
    }
}
