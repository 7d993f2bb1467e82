//! A TLS 1.3 endpoint: its algorithms, and the steps of its handshakes.

mod host;
mod machine;
mod names;

use std::fmt;

use cyclesmith_crypto::Hash;
use cyclesmith_planner::sizing::Side;
use cyclesmith_registry::{Algorithm, Family, Operation, Suite};
use cyclesmith_study::Error;

use crate::Processor;
use crate::processor::Call;

/// The secrets, keys, IVs and Finished values of RFC 8446's key schedule, with two tickets. Each is an HMAC
/// under a key of its own.
const DERIVATIONS: usize = 24;
/// Resuming adds the binder's two keys, and the binder.
const BINDER: usize = 3;

/// The usual bytes of the two hellos without their shares, of a certificate without its key and signature,
/// and of a ticket.
const HELLOS: usize = 600;
const CERTIFICATE: usize = 700;
const TICKET: usize = 200;
const FINISHED: usize = 64;

/// The site's certificate and an intermediate one.
const CHAIN: usize = 2;

pub struct Tls {
    suite: &'static str,
    pub cipher: &'static Algorithm,
    hash: Hash,
    group: String,
    /// A hybrid group has two.
    parts: Vec<&'static Algorithm>,
    pub(crate) certificate: &'static Algorithm,
    /// The share of the handshakes that resume a session.
    pub(crate) resumed: f64,
}

#[derive(Clone, Copy)]
enum Step {
    PublicKey(&'static Algorithm, Operation),
    Derive(usize),
    /// So many bytes of the transcript.
    Hash(usize),
    /// So many bytes sealed or opened, under a new key.
    Protect(usize),
    /// So many draws from the operating system's generator.
    Random(usize),
}

/// What one side's handshakes take on one core.
pub(crate) struct Handshakes {
    pub(crate) full: Call,
    pub(crate) resumed: Call,
    /// The public-key operations of a full one.
    pub(crate) operations: String,
}

fn suite(algorithm: &Algorithm) -> &Suite {
    match &algorithm.family {
        Family::PublicKey(suite) => suite,
        _ => unreachable!("groups and certificates are checked when they are named"),
    }
}

impl Tls {
    /// A resumed handshake makes a new key exchange, as browsers ask, but no signature.
    fn steps(
        &self,
        side: Side,
        client_authentication: bool,
        is_resumed: bool,
    ) -> Result<Vec<Step>, Error> {
        use Operation::*;
        let (mut steps, mut transcript) = (Vec::new(), HELLOS + 2 * FINISHED);
        for &part in &self.parts {
            let operations: &[_] = match (suite(part).task(Encapsulate), side) {
                (Some(_), Side::Server) => &[Encapsulate],
                (Some(_), Side::Client) => &[Keygen, Decapsulate],
                (None, _) => &[Keygen, Agree],
            };
            steps.extend(
                operations
                    .iter()
                    .map(|&operation| Step::PublicKey(part, operation)),
            );
            transcript += 2 * host::key(part)?.public_key().value().len();
        }
        let (key, signature) = host::signature_sizes(self.certificate)?;
        let credentials = CHAIN * (CERTIFICATE + key + signature) + signature;
        let mut flights = [FINISHED; 2];
        let provers = [(Side::Server, true), (Side::Client, client_authentication)];
        for (flight, (prover, proves)) in flights.iter_mut().zip(provers) {
            if proves && !is_resumed {
                let operations: &[_] = if prover == side {
                    &[Sign]
                } else {
                    &[Verify; CHAIN + 1]
                };
                steps.extend(
                    operations
                        .iter()
                        .map(|&operation| Step::PublicKey(self.certificate, operation)),
                );
                *flight += credentials;
                transcript += credentials;
            }
        }
        steps.push(Step::Derive(
            DERIVATIONS + if is_resumed { BINDER } else { 0 },
        ));
        steps.push(Step::Hash(transcript));
        steps.extend([flights[0], flights[1], 2 * TICKET, FINISHED].map(Step::Protect));
        // The hello's random bytes, and for each ticket a nonce, an age's mask and the nonce that seals it.
        match side {
            Side::Server => steps.extend([
                Step::Random(7),
                Step::Protect(TICKET),
                Step::Protect(TICKET),
            ]),
            Side::Client => steps.push(Step::Random(1)),
        }
        Ok(steps)
    }

    pub(crate) fn handshakes(
        &self,
        processor: &Processor,
        side: Side,
        client_authentication: bool,
    ) -> Result<Handshakes, Error> {
        let full = self.steps(side, client_authentication, false)?;
        let resumed = self.steps(side, client_authentication, true)?;
        let [full_call, resumed_call] = match processor {
            Processor::Host => [host::time(self, &full)?, host::time(self, &resumed)?],
            Processor::Machine(target) => machine::time(self, target, [&full, &resumed])?,
            Processor::Fixed(name, _) => {
                return Err(Error::Usage(format!(
                    "{name} is only a rate, so its handshakes can't be timed; pass `--handshake`, or `host` or a machine"
                )));
            }
        };
        let names = full.iter().filter_map(|step| match step {
            Step::PublicKey(algorithm, operation) => {
                Some(format!("{} {operation}", algorithm.name))
            }
            _ => None,
        });
        let names = Vec::from_iter(names);
        let counted = names.chunk_by(|a, b| a == b).map(|same| match same.len() {
            1 => same[0].clone(),
            count => format!("{} x{count}", same[0]),
        });
        Ok(Handshakes {
            full: full_call,
            resumed: resumed_call,
            operations: Vec::from_iter(counted).join(" + "),
        })
    }

    /// Idle times, each with the seconds for a server's full handshake after it. A model's core never cools.
    pub(crate) fn after_idling(&self, processor: &Processor) -> Result<Vec<(f64, f64)>, Error> {
        match processor {
            Processor::Host => host::after_sleeps(self, &self.steps(Side::Server, false, false)?),
            _ => Ok(Vec::new()),
        }
    }

    pub(crate) fn suite_name(&self) -> &'static str {
        self.suite
    }

    pub(crate) fn group_name(&self) -> &str {
        &self.group
    }
}

impl Handshakes {
    /// The mean, where this share is resumed.
    pub(crate) fn mean(&self, resumed: f64) -> Call {
        let mean =
            |of: fn(&Call) -> f64| (1.0 - resumed) * of(&self.full) + resumed * of(&self.resumed);
        let cycles = mean(|call| call.cycles);
        Call {
            cycles,
            clock_hz: cycles / mean(Call::seconds),
            ..Call::default()
        }
    }
}

impl fmt::Display for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, {} and a certificate for {}",
            self.suite, self.group, self.certificate.name
        )
    }
}
