//! A handshake's steps on this CPU, as an endpoint takes them: in turn, with new keys, and on a peer's keys
//! that have only just been read.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cyclesmith_crypto::public_key::{Error as KeyError, PrivateKey, PublicKey, Scheme};
use cyclesmith_crypto::{Hash, Hmac};
use cyclesmith_measure::Work;
use cyclesmith_registry::{self as registry, Algorithm, Family, Operation, Task};
use cyclesmith_study::Error;
use cyclesmith_study::trial::key_for;

use super::{Step, Tls, suite};
use crate::processor::Call;

const BUDGET: Duration = Duration::from_millis(300);

const SLEEPS: [Duration; 4] = [
    Duration::from_micros(20),
    Duration::from_micros(300),
    Duration::from_millis(1),
    Duration::from_millis(4),
];
const SLEEPS_BUDGET: Duration = Duration::from_secs(2);
const TURN: Duration = Duration::from_millis(20);

/// What a CertificateVerify message signs has about so many bytes.
const SIGNED: [u8; 130] = [b' '; 130];

type Outcome = Result<(), registry::Error>;

fn library<T>(result: Result<T, impl Into<registry::Error>>) -> Result<T, Error> {
    Ok(result.map_err(Into::into)?)
}

pub(super) fn key(algorithm: &Algorithm) -> Result<PrivateKey, Error> {
    library(key_for(&algorithm.name, &*suite(algorithm).keys))
}

/// TLS 1.3 signs with PSS where the key is RSA's.
fn scheme(algorithm: &Algorithm) -> Scheme {
    let suite = suite(algorithm);
    match suite
        .task(Operation::SignPss)
        .or(suite.task(Operation::Sign))
    {
        Some(Task::Sign(signature)) => signature.scheme(Hash::Sha256),
        _ => unreachable!("a certificate's key signs"),
    }
}

/// The bytes of a public key and of a signature.
pub(super) fn signature_sizes(algorithm: &Algorithm) -> Result<(usize, usize), Error> {
    let key = key(algorithm)?;
    let Some(Task::Sign(signature)) = suite(algorithm).task(Operation::Sign) else {
        unreachable!("a certificate's key signs")
    };
    let signature = library(key.sign(signature.raw_scheme(), &SIGNED))?;
    Ok((key.public_key().value().len(), signature.len()))
}

/// `fresh` is the key that the latest key generation made.
type Prepared = Box<dyn FnMut(&mut Option<PrivateKey>) -> Outcome>;

fn public_key_step(algorithm: &'static Algorithm, operation: Operation) -> Result<Prepared, Error> {
    let (suite, key) = (suite(algorithm), key(algorithm)?);
    let share = key.public_key().value();
    Ok(match suite.task(operation) {
        Some(Task::Agree(agreement)) => Box::new(move |fresh| {
            let peer = agreement.peer(key.public_key(), &share)?;
            black_box(agreement.agree(fresh.as_ref().unwrap_or(&key), &peer)?);
            Ok(())
        }),
        Some(Task::Encapsulate) => Box::new(move |_| {
            black_box(PublicKey::from_bytes(suite.keys.kind(), &share)?.encapsulate()?);
            Ok(())
        }),
        // A ciphertext for another key is rejected in the same time.
        Some(Task::Decapsulate) => {
            let (ciphertext, _) = library(key.public_key().encapsulate())?;
            Box::new(move |fresh| {
                black_box(fresh.as_ref().unwrap_or(&key).decapsulate(&ciphertext)?);
                Ok(())
            })
        }
        // A lattice signature's time depends on its message.
        Some(Task::Sign(_)) => {
            let (scheme, mut message) = (scheme(algorithm), SIGNED);
            Box::new(move |_| {
                let signature = key.sign(scheme, &message)?;
                message[..16].copy_from_slice(&signature[8..24]);
                Ok(())
            })
        }
        Some(Task::Verify(_)) => {
            let scheme = scheme(algorithm);
            let (certified, signature) = (
                key.public_key().to_der(),
                library(key.sign(scheme, &SIGNED))?,
            );
            Box::new(
                move |_| Ok(PublicKey::parse(&certified)?.verify(scheme, &SIGNED, &signature)?),
            )
        }
        _ => Box::new(move |fresh| {
            black_box(fresh.insert(suite.keys.generate()?).public_key().value());
            Ok(())
        }),
    })
}

fn prepare(tls: &Tls, step: Step) -> Result<Prepared, Error> {
    let (hash, cipher) = (tls.hash, tls.cipher);
    Ok(match step {
        Step::PublicKey(algorithm, operation) => public_key_step(algorithm, operation)?,
        Step::Derive(count) => Box::new(move |_| {
            black_box((0..count).fold(hash.digest(&[]), |secret, _| {
                Hmac::new(hash, &secret).tag(&secret)
            }));
            Ok(())
        }),
        Step::Random(count) => Box::new(move |_| {
            Ok((0..count)
                .try_for_each(|_| getrandom::fill(&mut [0; 32]))
                .map_err(|_| KeyError::Randomness)?)
        }),
        Step::Hash(bytes) => {
            let transcript = vec![0; bytes];
            Box::new(move |_| {
                black_box(hash.digest(&transcript));
                Ok(())
            })
        }
        Step::Protect(bytes) => {
            let Family::Aead(aead) = &cipher.family else {
                unreachable!("every suite has an AEAD")
            };
            let (key, mut record) = (vec![1; aead.key_len()], vec![0; bytes]);
            Box::new(move |_| {
                black_box(aead.key(None, &key)?.seal(
                    &[0; 12],
                    &[0; 5],
                    (&mut record[..]).into(),
                )?);
                Ok(())
            })
        }
    })
}

/// The steps as one call, which has run once.
fn handshake(tls: &Tls, steps: &[Step]) -> Result<impl FnMut() -> Outcome + use<>, Error> {
    let mut steps: Vec<_> = Result::from_iter(steps.iter().map(|&step| prepare(tls, step)))?;
    let mut handshake = move || {
        let mut fresh = None;
        steps.iter_mut().try_for_each(|step| step(&mut fresh))
    };
    handshake()?;
    Ok(handshake)
}

/// The seconds for a handshake after each of [`SLEEPS`]. A core that sleeps loses its caches and its predictors,
/// most of all in a virtual machine.
pub(super) fn after_sleeps(tls: &Tls, steps: &[Step]) -> Result<Vec<(f64, f64)>, Error> {
    let (mut handshake, began) = (handshake(tls, steps)?, Instant::now());
    let mut series = SLEEPS.map(|_| (0.0, Vec::new()));
    // They take turns, so that all meet the same noise.
    while began.elapsed() < SLEEPS_BUDGET {
        for (sleep, (slept, times)) in SLEEPS.into_iter().zip(&mut series) {
            let turn = Instant::now();
            while turn.elapsed() < TURN {
                let tired = Instant::now();
                std::thread::sleep(sleep);
                let woken = Instant::now();
                handshake()?;
                times.push(woken.elapsed().as_secs_f64());
                *slept += (woken - tired).as_secs_f64();
            }
        }
    }
    let means = series.map(|(slept, mut times)| {
        let slept = slept / times.len() as f64;
        // The slowest were paused, which the model charges apart.
        times.sort_by(f64::total_cmp);
        times.truncate(times.len() - times.len() / 50);
        (slept, times.iter().sum::<f64>() / times.len() as f64)
    });
    Ok(means.into())
}

pub(super) fn time(tls: &Tls, steps: &[Step]) -> Result<Call, Error> {
    let timing = cyclesmith_measure::time(Work::new(handshake(tls, steps)?), BUDGET);
    // The median: a server doesn't get the best time all day.
    Ok(Call {
        cycles: timing.cycles * (1.0 + timing.spread),
        clock_hz: timing.clock_hz(),
        ..Call::default()
    })
}
