//! Runs one batch of requests, sorting them into the library's batch calls.

use cyclesmith_crypto::batch::{self, CbcHmacJob, CbcJob};
use cyclesmith_crypto::public_key::KeyKind;
use cyclesmith_crypto::{Aead, Error as CryptoError, Hmac, reserve_secret};
use subtle::ConstantTimeEq;
use zeroize::Zeroize;

use crate::keystore::Keystore;
use crate::public_key;
use crate::request::Operation::{
    self, Agree, Decapsulate, Decrypt, Encapsulate, Encrypt, Generate, Mac, Sign, Verify,
};
use crate::{Error, Key, Request};

pub(crate) type Outcome = Result<(), Error>;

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

/// `first` is the position of the first request, for [`Keystore::get`]. `results` start as `Ok`.
pub(crate) fn execute(
    keystore: &mut Keystore,
    first: usize,
    requests: &mut [Request],
    results: &mut [Outcome],
) {
    let mut lanes = Lanes::default();
    lanes.cbc.reserve(requests.len());
    for ((request, result), position) in requests.iter_mut().zip(results).zip(first..) {
        match keystore.get(request.session, position) {
            Some(key) => lanes.add(key, request, result),
            None => *result = Err(Error::UnknownSession),
        }
    }
    #[cfg(feature = "legacy")]
    let streams = std::mem::take(&mut lanes.streams);
    lanes.run();
    #[cfg(feature = "legacy")]
    for request in streams {
        if let Some(Key::Rc4(stream)) = keystore.get_mut(request.session) {
            stream.apply(&mut request.data);
        }
    }
}

/// The requests that wait for a batch call. Keys live for `'k`, and requests for `'r`.
#[derive(Default)]
struct Lanes<'k, 'r> {
    cbc: Vec<CbcJob<'k>>,
    seals: Vec<CbcHmacJob<'k>>,
    opens: Vec<CbcHmacJob<'k>>,
    open_results: Vec<&'r mut Outcome>,
    macs: Vec<(&'k Hmac, &'r mut Request, &'r mut Outcome)>,
    public_key: public_key::Waiting<'k, 'r>,
    /// These change their keys, so they run once no other key is borrowed.
    #[cfg(feature = "legacy")]
    streams: Vec<&'r mut Request>,
}

impl<'k, 'r: 'k> Lanes<'k, 'r> {
    /// Runs `request` now, or keeps it for its batch call.
    #[inline]
    fn add(&mut self, key: &'k Key, request: &'r mut Request, result: &'r mut Outcome) {
        if let Err(unsuitable) = check(key, request) {
            return *result = Err(Error::Unsuitable(unsuitable));
        }
        let encrypt = request.operation == Encrypt;
        let started = match key {
            Key::Gcm(gcm) => run_aead(gcm, request),
            Key::ChaCha20Poly1305(key) => run_aead(key, request),
            Key::XChaCha20Poly1305(key) => run_aead(key, request),
            Key::Ascon(key) => run_aead(key, request),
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
            Key::Cbc(cipher) if encrypt => {
                CbcJob::new(cipher, &request.iv, &mut request.data).map(|job| self.cbc.push(job))
            }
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
                    return self.open_results.push(result);
                }
                Err(error) => Err(error),
            },
            Key::Hmac(key) => return self.macs.push((key, request, result)),
            Key::Signing(..) | Key::Exchange(_) | Key::Ephemeral(_) => {
                return self.public_key.add(key, request, result);
            }
            #[cfg(feature = "legacy")]
            Key::Rc4(_) => return self.streams.push(request),
        };
        if let Err(error) = started {
            *result = Err(error.into());
        }
    }

    fn run(mut self) {
        batch::encrypt_cbc(&mut self.cbc);
        batch::seal_cbc_hmac(&mut self.seals);
        for (opened, result) in batch::open_cbc_hmac(&mut self.opens)
            .into_iter()
            .zip(self.open_results)
        {
            *result = opened.map_err(Error::from);
        }
        let messages = self
            .macs
            .iter()
            .map(|(key, request, _)| (*key, &request.data[..authenticated_len(key, request)]));
        let mut tags = batch::hmac(&messages.collect::<Vec<_>>());
        for ((key, request, result), tag) in self.macs.into_iter().zip(&mut tags) {
            let len = authenticated_len(key, request);
            if request.operation == Mac {
                reserve_secret(&mut request.data, tag.len());
                request.data.extend_from_slice(tag);
            } else if request.data[len..].ct_eq(tag).into() {
                request.data.truncate(len);
            } else {
                *result = Err(CryptoError::Authentication.into());
            }
            // It is the tag that would make a forgery pass.
            tag.zeroize();
        }
        self.public_key.run();
    }
}

/// Refuses what would otherwise be ignored without a word.
#[inline]
fn check(key: &Key, request: &Request) -> Result<(), &'static str> {
    const CIPHER: &[Operation] = &[Encrypt, Decrypt];
    let (operations, takes_iv, authenticates) = match key {
        Key::Gcm(_)
        | Key::ChaCha20Poly1305(_)
        | Key::XChaCha20Poly1305(_)
        | Key::Ascon(_)
        | Key::CbcHmac(_) => (CIPHER, true, true),
        Key::Xts(_) | Key::Cbc(_) | Key::Ctr(_) => (CIPHER, true, false),
        Key::Ecb(_) => (CIPHER, false, false),
        #[cfg(feature = "legacy")]
        Key::Rc4(_) => (CIPHER, false, false),
        Key::Hmac(_) => (&[Mac, Verify][..], false, false),
        Key::Signing(..) => (&[Sign][..], false, false),
        Key::Exchange(_) => (&[Agree, Decapsulate][..], false, false),
        Key::Ephemeral(_) => (&[Generate, Encapsulate][..], false, false),
    };
    if !operations.contains(&request.operation) {
        Err("can't do this operation")
    } else if !takes_iv && !request.iv.is_empty() {
        Err("takes no IV")
    } else if !authenticates && !request.associated_data.is_empty() {
        Err("takes no associated data")
    } else {
        Ok(())
    }
}

#[inline]
fn run_aead(key: &impl Aead, request: &mut Request) -> Result<(), CryptoError> {
    let (nonce, associated_data) = (&request.iv, &request.associated_data);
    match request.operation {
        Encrypt => key.seal_vec(nonce, associated_data, &mut request.data),
        _ => key.open_vec(nonce, associated_data, &mut request.data),
    }
}

/// The length of the request's data without the MAC that it may bring.
fn authenticated_len(key: &Hmac, request: &Request) -> usize {
    match request.operation {
        Verify => request.data.len().saturating_sub(key.hash().output_len()),
        _ => request.data.len(),
    }
}
