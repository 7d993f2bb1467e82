//! Runs requests, sorting them into the library's batch calls.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cyclesmith_crypto::batch::{self, CbcHmacJob, CbcJob};
use cyclesmith_crypto::public_key::KeyKind;
use cyclesmith_crypto::{
    AesGcm, BlockCipher, ChaCha20Poly1305, Error as CryptoError, Hmac, reserve_secret,
};
use subtle::ConstantTimeEq;
use zeroize::Zeroize;

use crate::keystore::Keystore;
use crate::packets::{self, Packets};
use crate::public_key;
use crate::request::Ending;
use crate::request::Operation::{
    self, Agree, Decapsulate, Decrypt, Encapsulate, Encrypt, Generate, Mac, Open, Seal, Sign,
    Verify,
};
use crate::{Error, Key, Request};

/// Requests that are worth waiting for: the lanes of the widest kernels for AES and the hashes.
pub(crate) const FULL_LANES: usize = 32;

/// The most requests in a batch. More would fill lanes little better, and delay the first.
pub(crate) const MAX_BATCH: usize = 128;

/// The longest packets that gain from a batch call, with their tags.
const SHORT_GCM: usize = 400;
const SHORT_CHACHA: usize = 1600;

pub(crate) fn runs_in_lanes(keystore: &Keystore, request: &Request) -> bool {
    match (keystore.get(request.session, 0), request.operation) {
        (Some(Key::Cbc(_)), Encrypt) | (Some(Key::CbcHmac(_) | Key::Hmac(_)), _) => true,
        (Some(Key::Ephemeral(_)), _) => true,
        (Some(Key::Signing(key, _) | Key::Exchange(key)), _) => {
            let kind = key.public_key().kind();
            kind == KeyKind::Rsa || kind.secret_len().is_some()
        }
        _ => false,
    }
}

/// `first` is the position of the first request, for [`Keystore::get`].
pub(crate) fn execute(keystore: &Keystore, first: usize, requests: &mut [Request]) {
    let run = || {
        let mut lanes = Lanes {
            count: requests.len(),
            ..Lanes::default()
        };
        for (request, position) in requests.iter_mut().zip(first..) {
            // The two commonest requests skip the general checks.
            match keystore.get(request.session, position) {
                Some(Key::Gcm(key))
                    if request.operation == Encrypt && request.data.len() > SHORT_GCM =>
                {
                    packets::run_alone(key, request)
                        .unwrap_or_else(|error| request.ending.fail(error));
                }
                Some(Key::Cbc(cipher))
                    if request.operation == Encrypt && request.associated_data.is_empty() =>
                {
                    lanes.add_cbc(cipher, request);
                }
                Some(key) => lanes.add(key, request),
                None => request.ending.fail(Error::UnknownSession),
            }
        }
        lanes.run();
    };
    if catch_unwind(AssertUnwindSafe(run)).is_err() {
        for request in requests {
            request.data.fill(0);
            request.ending.fail(Error::Internal);
        }
    }
}

/// The requests that wait for a batch call.
#[derive(Default)]
struct Lanes<'a> {
    /// Of all the requests.
    count: usize,
    cbc: Vec<CbcJob<'a>>,
    gcm: Packets<'a, AesGcm>,
    chacha: Packets<'a, ChaCha20Poly1305>,
    seals: Vec<CbcHmacJob<'a>>,
    opens: Vec<CbcHmacJob<'a>>,
    open_endings: Vec<&'a mut Ending>,
    macs: Vec<(&'a Hmac, &'a mut Request)>,
    public_key: public_key::Waiting<'a>,
}

impl<'a> Lanes<'a> {
    /// Runs `request` now, or keeps it for its batch call.
    #[inline(always)]
    fn add(&mut self, key: &'a Key, request: &'a mut Request) {
        let key = match admit(key, request) {
            Ok(key) => key,
            Err(unsuitable) => return request.ending.fail(Error::Unsuitable(unsuitable)),
        };
        let encrypt = request.operation == Encrypt;
        let is_short = |longest| packets::suits(request, longest) && self.count >= packets::FEWEST;
        let started = match key {
            Key::Gcm(key) if is_short(SHORT_GCM) => return self.gcm.add(key, request),
            Key::Gcm(key) => packets::run_alone(key, request),
            Key::ChaCha20Poly1305(key) if is_short(SHORT_CHACHA) => {
                return self.chacha.add(key, request);
            }
            Key::ChaCha20Poly1305(key) => packets::run_alone(key, request),
            Key::XChaCha20Poly1305(key) => packets::run_alone(key, request),
            Key::Ascon(key) => packets::run_alone(key, request),
            Key::Xts(xts) => match (request.iv.as_slice().try_into(), encrypt) {
                (Ok(tweak), true) => xts.encrypt(tweak, &mut request.data),
                (Ok(tweak), false) => xts.decrypt(tweak, &mut request.data),
                (Err(_), _) => Err(CryptoError::IvLength {
                    actual: request.iv.len(),
                    expected: 16,
                }),
            },
            Key::Ecb(cipher) if encrypt => cipher.encrypt_ecb(&mut request.data),
            Key::Ecb(cipher) => cipher.decrypt_ecb(&mut request.data),
            Key::Cbc(cipher) if encrypt => return self.add_cbc(cipher, request),
            Key::Cbc(cipher) => cipher.decrypt_cbc(&mut request.iv, &mut request.data),
            Key::Ctr(cipher) => cipher.apply_ctr(&mut request.iv, &mut request.data),
            Key::CbcHmac(key) => match CbcHmacJob::new(
                key,
                &request.iv,
                &request.associated_data,
                &mut request.data,
            ) {
                Ok(job) if encrypt => return self.seals.push(job),
                Ok(job) => {
                    self.opens.push(job);
                    return self.open_endings.push(&mut request.ending);
                }
                Err(error) => Err(error),
            },
            Key::Hmac(key) => return self.macs.push((key, request)),
            Key::Signing(..) | Key::Exchange(_) | Key::Ephemeral(_) => {
                return self.public_key.add(key, request);
            }
            Key::Counted(_) => unreachable!("it holds a plain key"),
            #[cfg(feature = "legacy")]
            Key::Rc4(_) => return request.ending = Ending::AwaitsKeystream,
        };
        if let Err(error) = started {
            request.ending.fail(error);
        }
    }

    #[inline(always)]
    fn add_cbc(&mut self, cipher: &'a BlockCipher, request: &'a mut Request) {
        if self.cbc.is_empty() {
            self.cbc.reserve(self.count);
        }
        match CbcJob::new(cipher, &request.iv, &mut request.data) {
            Ok(job) => self.cbc.push(job),
            Err(error) => request.ending.fail(error),
        }
    }

    #[inline(always)]
    fn run(mut self) {
        self.gcm.run();
        self.chacha.run();
        if !self.cbc.is_empty() {
            batch::encrypt_cbc(&mut self.cbc);
        }
        if !self.seals.is_empty() {
            batch::seal_cbc_hmac(&mut self.seals);
        }
        if !self.opens.is_empty() {
            for (opened, ending) in batch::open_cbc_hmac(&mut self.opens)
                .into_iter()
                .zip(self.open_endings)
            {
                opened.unwrap_or_else(|error| ending.fail(error));
            }
        }
        if !self.macs.is_empty() {
            authenticate(self.macs);
        }
        self.public_key.run();
    }
}

fn authenticate(requests: Vec<(&Hmac, &mut Request)>) {
    let messages = (requests.iter())
        .map(|(key, request)| (*key, &request.data[..authenticated_len(key, request)]));
    let mut tags = batch::hmac(&messages.collect::<Vec<_>>());
    for ((key, request), tag) in requests.into_iter().zip(&mut tags) {
        let len = authenticated_len(key, request);
        if request.operation == Mac {
            reserve_secret(&mut request.data, tag.len());
            request.data.extend_from_slice(tag);
        } else if request.data[len..].ct_eq(tag).into() {
            request.data.truncate(len);
        } else {
            request.ending.fail(CryptoError::Authentication);
        }
        // It is the tag that would make a forgery pass.
        tag.zeroize();
    }
}

/// Refuses what would otherwise be ignored without a word. A numbered message gets its nonce, and a plain key.
#[inline(always)]
fn admit<'k>(key: &'k Key, request: &mut Request) -> Result<&'k Key, &'static str> {
    const CIPHER: &[Operation] = &[Encrypt, Decrypt];
    let has = |operations: &[Operation]| operations.contains(&request.operation);
    let (can, takes_iv, authenticates) = match key {
        Key::Gcm(_)
        | Key::ChaCha20Poly1305(_)
        | Key::XChaCha20Poly1305(_)
        | Key::Ascon(_)
        | Key::CbcHmac(_) => (has(CIPHER), true, true),
        Key::Counted(counted) if has(&[Seal, Open]) => {
            counted.number(request);
            return Ok(&counted.key);
        }
        Key::Counted(_) => return Err("counts its own nonces, so it only seals and opens"),
        Key::Xts(_) | Key::Cbc(_) | Key::Ctr(_) => (has(CIPHER), true, false),
        Key::Ecb(_) => (has(CIPHER), false, false),
        #[cfg(feature = "legacy")]
        Key::Rc4(_) => (has(CIPHER), false, false),
        Key::Hmac(_) => (has(&[Mac, Verify]), false, false),
        Key::Signing(..) => (has(&[Sign]), false, false),
        Key::Exchange(_) => (has(&[Agree, Decapsulate]), false, false),
        Key::Ephemeral(_) => (has(&[Generate, Encapsulate]), false, false),
    };
    if !can && has(&[Seal, Open]) {
        Err("doesn't count nonces: give the session a `Key::Counted`")
    } else if !can {
        Err("can't do this operation")
    } else if !takes_iv && !request.iv.is_empty() {
        Err("takes no IV")
    } else if !authenticates && !request.associated_data.is_empty() {
        Err("takes no associated data")
    } else {
        Ok(key)
    }
}

/// The length of the request's data without the MAC that it may bring.
fn authenticated_len(key: &Hmac, request: &Request) -> usize {
    match request.operation {
        Verify => request.data.len().saturating_sub(key.hash().output_len()),
        _ => request.data.len(),
    }
}
