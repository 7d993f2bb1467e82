//! Every backend of this CPU gives the same result as every other. An input is three bytes that
//! choose the work, then the bytes that keys, IVs, lengths and messages are taken from.

use std::fmt::Debug;

use cyclesmith_crypto::batch::{self, BatchHasher, CbcJob};
use cyclesmith_crypto::hazmat::{self, GcmStream};
use cyclesmith_crypto::public_key::{Curve, Group, KeyKind, NamedGroup, PrivateKey};
use cyclesmith_crypto::{
    AesGcm, AesXts, Backend, BlockCipher, Buffer, Cipher, Ctr, Hash, Hasher, Hmac,
};

const CIPHERS: [(Cipher, &[usize]); 10] = [
    (Cipher::Aes, &[16, 24, 32]),
    (Cipher::Des, &[8]),
    (Cipher::TripleDes, &[16, 24]),
    (Cipher::Blowfish, &[4, 16, 56]),
    (Cipher::Idea, &[16]),
    (Cipher::Mars, &[16, 32]),
    (Cipher::RC5, &[5, 16]),
    (Cipher::RC6, &[16, 32]),
    (Cipher::Twofish, &[16, 24, 32]),
    (Cipher::Serpent, &[16, 32]),
];

const WORK: [fn(&Case); 8] = [
    modes, gcm, xts, cbc_lanes, hashes, hash_lanes, integers, aes,
];

struct Case<'a> {
    /// Chooses among algorithms.
    choice: usize,
    /// Chooses among sizes, alignments and cuts.
    shape: usize,
    key: &'a [u8],
    iv: &'a [u8; 16],
    message: &'a [u8],
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let seed = |number: usize| {
        let mut seed = vec![0; [100, 400, 1200, 4500][random.usize(..4)]];
        random.fill(&mut seed);
        seed[..2].copy_from_slice(&[number % WORK.len(), number / WORK.len()].map(|n| n as u8));
        // Counters about to carry.
        seed[67 + random.usize(..16)..82].fill(0xff);
        seed
    };
    (0..WORK.len() * CIPHERS.len()).map(seed).collect()
}

pub(super) fn check(input: &[u8]) -> bool {
    let case = || {
        let (&[work, choice, shape], rest) = input.split_first_chunk()?;
        let (key, rest) = rest.split_at_checked(64)?;
        let (iv, message) = rest.split_first_chunk()?;
        let (choice, shape) = (choice.into(), shape.into());
        WORK[usize::from(work) % WORK.len()](&Case {
            choice,
            shape,
            key,
            iv,
            message,
        });
        Some(())
    };
    case().is_some()
}

#[track_caller]
fn agree<T: PartialEq + Debug>(backends: Vec<Backend>, work: impl Fn(Backend) -> T) {
    let (&reference, others) = backends.split_last().expect("one runs anywhere");
    let expected = work(reference);
    for &backend in others {
        assert_eq!(work(backend), expected, "{backend} against {reference}");
    }
}

impl Case<'_> {
    fn pick<T: Copy>(&self, among: &[T]) -> T {
        among[self.shape % among.len()]
    }

    fn hash(&self) -> Hash {
        Hash::ALL[self.choice % Hash::ALL.len()]
    }

    /// Transforms `input` in place or not, at some alignment.
    fn apply<T>(&self, input: &[u8], work: impl FnOnce(Buffer<'_>) -> T) -> (Vec<u8>, T) {
        let offset = self.shape % 64;
        let mut room = vec![0; offset + input.len()];
        let output = &mut room[offset..];
        let result = if self.shape < 128 {
            work(Buffer::separate(input, output).unwrap())
        } else {
            output.copy_from_slice(input);
            work((&mut *output).into())
        };
        (output.to_vec(), result)
    }

    /// The message, in up to 64 pieces of uneven length.
    fn pieces(&self) -> Vec<&[u8]> {
        let (mut rest, scale) = (self.message, self.pick(&[1, 2, 5]));
        let mut pieces = Vec::new();
        for &byte in &self.key[..self.shape % 64] {
            let piece;
            (piece, rest) = rest.split_at(rest.len().min(usize::from(byte) * scale / 2));
            pieces.push(piece);
        }
        pieces.push(rest);
        pieces
    }
}

fn whole_blocks(cipher: Cipher, data: &[u8]) -> &[u8] {
    &data[..data.len() - data.len() % cipher.block_len()]
}

fn aes(case: &Case) {
    modes(&Case { choice: 0, ..*case });
}

fn modes(case: &Case) {
    let (cipher, sizes) = CIPHERS[case.choice % CIPHERS.len()];
    let (blocks, iv) = (
        whole_blocks(cipher, case.message),
        &case.iv[..cipher.block_len()],
    );
    agree(cipher.backends(), |backend| {
        let key = BlockCipher::with_backend(cipher, backend, &case.key[..case.pick(sizes)])?;
        let mut chain = iv.to_vec();
        let mut outputs = vec![
            case.apply(blocks, |data| key.encrypt_ecb(data)),
            case.apply(blocks, |data| key.decrypt_ecb(data)),
            case.apply(blocks, |data| key.apply_ctr(&mut chain, data)),
            case.apply(blocks, |data| key.encrypt_cbc(&mut chain, data)),
            case.apply(blocks, |data| key.decrypt_cbc(&mut chain, data)),
        ];
        let mut stream = Ctr::new(key, iv)?;
        for piece in case.pieces() {
            outputs.push((case.apply(piece, |data| stream.apply(data)).0, Ok(())));
        }
        Ok::<_, cyclesmith_crypto::Error>((outputs, chain))
    });
}

fn gcm(case: &Case) {
    let nonce = &case.iv[..[12, 12, 1, 16][case.choice % 4]];
    let (header, message) = case
        .message
        .split_at(case.message.len().min(case.choice / 4 * 11));
    agree(Cipher::Aes.backends(), |backend| {
        let key = AesGcm::with_backend(backend, &case.key[..case.pick(&[16, 24, 32])]).unwrap();
        let (sealed, tag) = case.apply(message, |data| key.seal(nonce, header, data).unwrap());
        let opened = case.apply(&sealed, |data| key.open(nonce, header, data, &tag));
        assert_eq!(opened, (message.to_vec(), Ok(())));

        let mut stream = GcmStream::new(key, nonce).unwrap();
        stream.add_associated_data(header).unwrap();
        let pieces = case.pieces().into_iter();
        let streamed =
            Vec::from_iter(pieces.map(|piece| case.apply(piece, |data| stream.encrypt(data))));
        (sealed, tag, streamed, stream.finish())
    });
}

fn xts(case: &Case) {
    agree(Cipher::Aes.backends(), |backend| {
        AesXts::with_backend(backend, &case.key[..case.pick(&[32, 64])]).map(|key| {
            let encrypted = case.apply(case.message, |data| key.encrypt(case.iv, data));
            (
                encrypted,
                case.apply(case.message, |data| key.decrypt(case.iv, data)),
            )
        })
    });
}

fn cbc_lanes(case: &Case) {
    let (cipher, sizes) = CIPHERS[case.choice.saturating_sub(128) % CIPHERS.len()];
    let pieces = case.pieces();
    agree(cipher.backends(), |backend| {
        let key = |lane: usize| {
            let size = sizes[(case.shape + lane * (case.choice % 2)) % sizes.len()];
            BlockCipher::with_backend(cipher, backend, &case.key[lane..][..size])
        };
        let keys: Vec<_> = (0..5).map(key).collect::<Result<_, _>>().ok()?;
        let mut messages = Vec::from_iter(
            pieces
                .iter()
                .map(|piece| whole_blocks(cipher, piece).to_vec()),
        );
        let iv = &case.iv[..cipher.block_len()];
        let jobs = messages.iter_mut().zip(keys.iter().cycle());
        let mut jobs =
            Vec::from_iter(jobs.map(|(data, key)| CbcJob::new(key, iv, &mut data[..]).unwrap()));
        batch::encrypt_cbc(&mut jobs);
        Some((
            Vec::from_iter(jobs.into_iter().map(|job| job.iv().to_vec())),
            messages,
        ))
    });
}

fn hashes(case: &Case) {
    let hash = case.hash();
    agree(hash.backends(), |backend| {
        let mut hasher = Hasher::with_backend(hash, backend).unwrap();
        for piece in case.pieces() {
            hasher.update(piece);
        }
        let key = &case.message[..case.message.len().min(case.shape)];
        let tag = Hmac::with_backend(hash, backend, key)
            .unwrap()
            .tag(case.message);
        [hasher.finish(), tag].map(|output| output.to_vec())
    });
}

fn hash_lanes(case: &Case) {
    let (hash, pieces) = (case.hash(), case.pieces());
    let keys = [case.key, case.iv].map(|key| Hmac::new(hash, key));
    let jobs = Vec::from_iter(keys.iter().cycle().zip(pieces.iter().copied()));
    let digests = Vec::from_iter(pieces.iter().map(|piece| hash.digest(piece)));
    let tags = Vec::from_iter(jobs.iter().map(|(key, piece)| key.tag(piece)));
    for backend in BatchHasher::backends(hash) {
        let hasher = BatchHasher::with_backend(hash, backend).unwrap();
        assert_eq!(hasher.digest(&pieces), digests, "{backend}");
        assert_eq!(hasher.hmac(&jobs), tags, "{backend}");
    }
}

/// Modular powers and curve multiples, with operands from the input.
fn integers(case: &Case) {
    let operand = |bytes: usize| &case.message[..case.message.len().min(bytes)];
    match case.choice % 3 {
        0 => {
            let group = Group::named(NamedGroup::ALL[0]);
            agreed(
                PrivateKey::dh(&group, case.key).ok(),
                PrivateKey::dh(&group, operand(64)).ok(),
            );
        }
        1 => {
            let curve = case.pick(Curve::ALL);
            let key = |secret| PrivateKey::ec(curve, secret).ok();
            agreed(key(&case.key[..20]), key(operand(curve.bits() / 8)));
        }
        _ => agree(KeyKind::Rsa.backends(), |backend| {
            let key = RSA[case.shape % RSA.len()]
                .clone()
                .with_backend(backend)
                .unwrap();
            let input = operand(key.public_key().bits().div_ceil(8));
            let public = hazmat::rsa_public(key.public_key(), input);
            (hazmat::rsa_private(&key, input), public)
        }),
    }
}

static RSA: std::sync::LazyLock<[PrivateKey; 2]> = std::sync::LazyLock::new(|| {
    [
        PrivateKey::generate_legacy_rsa(1024),
        PrivateKey::generate_rsa(2048),
    ]
    .map(Result::unwrap)
});

fn agreed(ours: Option<PrivateKey>, theirs: Option<PrivateKey>) {
    if let (Some(ours), Some(theirs)) = (ours, theirs) {
        agree(ours.public_key().kind().backends(), |backend| {
            let key = ours.clone().with_backend(backend).unwrap();
            key.agree(theirs.public_key())
        });
    }
}
