//! Everything that handles a secret, on each backend that this CPU has.

use std::hint::black_box;
use std::sync::LazyLock;

use cyclesmith_crypto::batch::{self, BatchHasher, CbcHmac, CbcHmacJob, CbcJob};
use cyclesmith_crypto::public_key::{
    Curve, Group, KeyKind, NamedGroup, Oaep, PrivateKey, Scheme, SignRequest, Zeroizing, sign_batch,
};
use cyclesmith_crypto::{
    AesGcm, AesXts, Backend, BlockCipher, Cipher, Ctr, GcmSealer, Hash, HashOutput, Hasher, Hkdf,
    Hmac, Rc4,
};

use crate::secrets::Secrets;

/// The part that is timed.
pub(crate) type Work = Box<dyn FnMut()>;

pub(crate) struct Operation {
    /// Ends with its backend.
    pub(crate) name: String,
    /// Ciphers that use tables don't claim it.
    pub(crate) constant_time: bool,
    /// Public-key work doesn't: it blinds, and tries nonces until one fits.
    pub(crate) repeats_exactly: bool,
    pub(crate) prepare: Box<dyn Fn(&mut Secrets) -> Work>,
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
        prepare: impl Fn(Backend, &mut Secrets) -> W + Copy + 'static,
    ) {
        self.0.extend(backends.into_iter().map(|backend| Operation {
            name: format!("{name} on {backend}"),
            constant_time,
            repeats_exactly: true,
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
        self.add(name, backends, constant_time, move |backend, secrets| {
            let (key, mut message) = (secrets.bytes(200), secrets.bytes(SESSIONS * 128));
            move || work(backend, black_box(&key), black_box(&mut message))
        });
    }
}

pub(crate) fn all() -> Vec<Operation> {
    let mut list = List(Vec::new());
    // A control with none of the library in it: if this leaks, the check is at fault.
    list.keyed("control", vec![Backend::Scalar], true, |_, _, message| {
        black_box(Zeroizing::new(message.to_vec()));
    });
    ciphers(&mut list);
    hashes(&mut list);
    let symmetric = list.0.len();
    public_keys(&mut list);
    for operation in &mut list.0[symmetric..] {
        operation.repeats_exactly = false;
    }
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
    list.0
}

fn ciphers(list: &mut List) {
    for (name, cipher, sizes, constant_time) in CIPHERS {
        let keyed = move |backend, key: &[u8]| {
            let key = BlockCipher::with_backend(cipher, backend, key).unwrap();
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
        black_box(Box::new(Rc4::new(&key[..16]).unwrap())).apply(message);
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
            AesGcm::with_backend(backend, &key[..size]).unwrap(),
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
        assert!(key.open(nonce, b"", &mut [0; 5], &header[..12]).is_err());
    }
}

fn xts(backend: Backend, key: &[u8], message: &mut [u8]) {
    for size in [32, 64] {
        let key = AesXts::with_backend(backend, &key[..size]).unwrap();
        assert_eq!(key.backend(), backend);
        for length in LENGTHS.into_iter().flat_map(|length| [length, length + 5]) {
            key.encrypt(&[1; 16], &mut message[..length]).unwrap();
            key.decrypt(&[2; 16], &mut message[..length]).unwrap();
        }
    }
}

fn cbc_hmac(_: Backend, key: &[u8], message: &mut [u8]) {
    let key = Box::new(CbcHmac::new(Cipher::Aes, &key[..16], Hash::Sha256, &key[16..32]).unwrap());
    let mut data = Zeroizing::new(message.to_vec());
    data.truncate(100);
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
                let key = Box::new(Hmac::with_backend(hash, backend, key).unwrap());
                let tag = key.tag(&message[..200]);
                black_box(&key).verify(&message[..200], &tag).unwrap();
                assert!(key.verify(b"", &tag).is_err());
                black_box(tag == key.tag(b""));
            }
            black_box(Box::new(Hkdf::new(hash, b"salt", key)))
                .expand(b"", &mut message[..70])
                .unwrap();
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

fn on(backend: Backend, key: PrivateKey) -> PrivateKey {
    let key = key.with_backend(backend).unwrap();
    assert_eq!(key.public_key().backend(), backend);
    key
}

fn sign(key: &PrivateKey, scheme: Scheme) {
    black_box(Zeroizing::new(key.sign_digest(scheme, &[7; 32]).unwrap()));
}

fn public_keys(list: &mut List) {
    const PKCS1: Scheme = Scheme::Pkcs1v15(Hash::Sha256);
    const DSA: Scheme = Scheme::DsaFixed(Hash::Sha256);
    static DSA_GROUP: LazyLock<Group> = LazyLock::new(|| Group::generate(1024).unwrap());

    list.add(
        "rsa sign",
        KeyKind::Rsa.backends(),
        true,
        |backend, secrets| {
            let key = on(backend, secrets.rsa());
            move || sign(&key, PKCS1)
        },
    );
    list.add(
        "rsa batch",
        KeyKind::Rsa.backends(),
        true,
        |backend, secrets| {
            let key = on(backend, secrets.rsa());
            move || {
                for signature in sign_batch(&[SignRequest::new(&key, PKCS1, &[7; 32]); 4]) {
                    black_box(Zeroizing::new(signature.unwrap()));
                }
            }
        },
    );
    list.add(
        "rsa decrypt",
        KeyKind::Rsa.backends(),
        true,
        |backend, secrets| {
            let (key, oaep) = (on(backend, secrets.rsa()), Oaep::new(Hash::Sha256));
            let mut sealed = Zeroizing::new(key.public_key().encrypt(oaep, &[7; 32]).unwrap());
            move || {
                black_box(key.decrypt(oaep, &sealed).unwrap());
                sealed[255] ^= 1;
                assert!(key.decrypt(oaep, &sealed).is_err());
            }
        },
    );
    for name in [NamedGroup::Ffdhe2048, NamedGroup::Ffdhe3072] {
        let agree = move |backend, secrets: &mut Secrets| {
            let group = Group::named(name);
            let key = on(backend, PrivateKey::dh(&group, &secrets.bytes(32)).unwrap());
            let peer = PrivateKey::dh(&group, &[7; 8]).unwrap();
            move || drop(black_box(key.agree(peer.public_key()).unwrap()))
        };
        list.add(
            &format!("dh {}", name.name()),
            KeyKind::Dh.backends(),
            true,
            agree,
        );
    }
    list.add(
        "dsa sign",
        KeyKind::Dsa.backends(),
        true,
        |backend, secrets| {
            let key = on(
                backend,
                PrivateKey::dsa(&DSA_GROUP, &secrets.bytes(20)).unwrap(),
            );
            move || sign(&key, DSA)
        },
    );
    for &curve in Curve::ALL {
        let both = move |backend, secrets: &mut Secrets| {
            let key = on(backend, PrivateKey::ec(curve, &secrets.bytes(20)).unwrap());
            let peer = PrivateKey::ec(curve, &[7]).unwrap();
            move || {
                sign(&key, DSA);
                black_box(key.agree(peer.public_key()).unwrap());
            }
        };
        list.add(
            &format!("ec {}", curve.name()),
            KeyKind::Ec.backends(),
            true,
            both,
        );
    }
}
