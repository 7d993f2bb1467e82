//! Sizing without a trace, from any processor's cycles.

use std::ffi::OsStr;

use cyclesmith_planner::sizing::{self, Family, LINKS, Operation};
pub use cyclesmith_planner::sizing::{Side, link_clock};
use serde::Serialize;

use super::processor::Call;
use super::{Processor, Tls};
use cyclesmith_registry as registry;
use cyclesmith_study::{Error, unknown};

/// What a cipher and a hash are timed on: a full TLS record.
const RECORD: u64 = 16 << 10;

/// What a public-key operation is timed on.
const DIGEST: u64 = 32;

#[derive(Clone, Debug, Serialize)]
pub struct HandshakeRow {
    pub processor: String,
    pub algorithm: String,
    #[serde(serialize_with = "cyclesmith_report::as_text")]
    pub side: Side,
    pub client_authentication: bool,
    pub operations: String,
    pub cycles: f64,
    pub clock_hz: f64,
    /// On one core at `clock_hz`.
    pub handshakes_per_second: f64,
    pub delay_us: Option<f64>,
    /// The clock at which its cycles take `delay_us`.
    pub required_clock_hz: Option<f64>,
    /// These three are of TLS 1.3, whose `algorithm` is the certificate's and whose `cycles` are a mean.
    pub suite: Option<&'static str>,
    pub group: Option<String>,
    pub resumed_share: Option<f64>,
}

#[derive(Clone, Copy)]
pub enum Protocol<'a> {
    /// The secret goes under the server's certified key, of this algorithm.
    StaticKey(&'a str),
    Tls13(&'a Tls),
}

#[derive(Debug, Serialize)]
pub struct LinkRow {
    pub processor: String,
    pub algorithm: String,
    pub hash: Option<String>,
    pub link: String,
    pub bits_per_second: f64,
    pub cycles_per_byte: f64,
    pub clock_hz: f64,
    pub required_clock_hz: f64,
}

/// The family that `name` belongs to, and the algorithms that exchange a key and that sign.
fn suite(name: &str) -> Result<(Family, String, String), Error> {
    let name = &registry::find(name)?.name;
    match name.split_once('-') {
        None if name.starts_with("rsa") => Ok((Family::Rsa, name.clone(), name.clone())),
        Some(("ecdh" | "ecdsa", curve)) => Ok((
            Family::Ecc,
            format!("ecdh-{curve}"),
            format!("ecdsa-{curve}"),
        )),
        _ => Err(Error::Usage(format!(
            "a handshake takes RSA or a curve, such as rsa2048 or ecdh-b163, and {name} is neither; \
             for TLS 1.3, pass `--tls`, `--group` and `--certificate`"
        ))),
    }
}

/// One public-key operation of a handshake.
pub struct Step {
    pub algorithm: String,
    /// The operation that is timed for it.
    pub operation: &'static str,
    name: &'static str,
}

/// The public-key operations of one side of a handshake.
pub fn steps(algorithm: &str, side: Side, client_authentication: bool) -> Result<Vec<Step>, Error> {
    let (family, exchange, signature) = suite(algorithm)?;
    let has_keygen =
        (registry::find(&exchange)?.operations()).contains(&registry::Operation::Keygen);
    let step = |operation| {
        let (algorithm, operation, name) = match operation {
            Operation::Sign => (&signature, "sign", "sign"),
            Operation::Verify => (&signature, "verify", "verify"),
            Operation::Encrypt => (&exchange, "encrypt", "encrypt"),
            Operation::Decrypt => (&exchange, "decrypt", "decrypt"),
            Operation::Agree => (&exchange, "agree", "agree"),
            Operation::Generate if has_keygen => (&exchange, "keygen", "generate"),
            // Either is one multiplication of a point.
            Operation::Generate => (&exchange, "agree", "generate"),
        };
        Step {
            algorithm: algorithm.clone(),
            operation,
            name,
        }
    };
    let operations = sizing::handshake(family, side, client_authentication);
    Ok(operations.into_iter().map(step).collect())
}

fn static_key(processor: &Processor, steps: &[Step]) -> Result<(Call, String), Error> {
    let call = |step: &Step| processor.call(step.algorithm.as_ref(), Some(step.operation), DIGEST);
    let calls: Vec<Call> = steps.iter().map(call).collect::<Result<_, _>>()?;
    let names: Vec<&str> = steps.iter().map(|step| step.name).collect();
    let cycles: f64 = calls.iter().map(|call| call.cycles).sum();
    let clock_hz = cycles / calls.iter().map(Call::seconds).sum::<f64>();
    Ok((
        Call {
            cycles,
            clock_hz,
            ..Call::default()
        },
        names.join(" + "),
    ))
}

fn handshake(
    processor: &Processor,
    protocol: Protocol<'_>,
    side: Side,
    client_authentication: bool,
) -> Result<HandshakeRow, Error> {
    let (algorithm, (call, operations), tls) = match protocol {
        Protocol::StaticKey(name) => (
            suite(name)?.1,
            static_key(processor, &steps(name, side, client_authentication)?)?,
            None,
        ),
        Protocol::Tls13(tls) => {
            let times = tls.handshakes(processor, side, client_authentication)?;
            (
                tls.certificate.name.clone(),
                (times.mean(tls.resumed), times.operations),
                Some(tls),
            )
        }
    };
    Ok(HandshakeRow {
        processor: processor.name(),
        algorithm,
        side,
        client_authentication,
        operations,
        cycles: call.cycles,
        clock_hz: call.clock_hz,
        handshakes_per_second: call.seconds().recip(),
        delay_us: None,
        required_clock_hz: None,
        suite: tls.map(Tls::suite_name),
        group: tls.map(|tls| tls.group_name().into()),
        resumed_share: tls.map(|tls| tls.resumed),
    })
}

pub fn server(
    processor: &Processor,
    protocol: Protocol<'_>,
    client_authentication: bool,
) -> Result<HandshakeRow, Error> {
    handshake(processor, protocol, Side::Server, client_authentication)
}

/// A row for each of `delays`, in seconds.
pub fn client(
    processor: &Processor,
    protocol: Protocol<'_>,
    client_authentication: bool,
    delays: &[f64],
) -> Result<Vec<HandshakeRow>, Error> {
    if delays.contains(&0.0) {
        return Err(Error::Usage("a delay must be above zero".into()));
    }
    let row = handshake(processor, protocol, Side::Client, client_authentication)?;
    let within = |&delay: &f64| HandshakeRow {
        delay_us: Some(delay * 1e6),
        required_clock_hz: Some(row.cycles / delay),
        ..row.clone()
    };
    Ok(delays.iter().map(within).collect())
}

/// A link's name and its bits a second.
fn link(name: &str) -> Result<(String, f64), Error> {
    match LINKS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
    {
        Some(&(name, rate)) => Ok((name.into(), rate)),
        None if name.ends_with('s') => {
            Ok((name.into(), 8.0 * cyclesmith_text::units::parse_rate(name)?))
        }
        None => {
            let known: Vec<&str> = LINKS.iter().map(|&(name, _)| name).collect();
            Err(unknown(
                "link",
                name,
                known.clone(),
                &format!(
                    "give a rate such as 54Mbit/s, or one of {}",
                    known.join(", ")
                ),
            ))
        }
    }
}

/// A row for each of the links that are named, or else for all that are built in.
pub fn links(
    processor: &Processor,
    algorithm: &OsStr,
    hash: Option<&OsStr>,
    names: &[String],
) -> Result<Vec<LinkRow>, Error> {
    let links: Vec<(String, f64)> = match names {
        [] => LINKS
            .iter()
            .map(|&(name, rate)| (name.into(), rate))
            .collect(),
        _ => names
            .iter()
            .map(|name| link(name))
            .collect::<Result<_, _>>()?,
    };
    let (mut cycles_per_byte, mut clock_hz) = (0.0, 0.0);
    for name in std::iter::once(algorithm).chain(hash) {
        let call = processor.call(name, None, RECORD)?;
        if call.bytes < RECORD / 2 {
            return Err(Error::Usage(format!(
                "a link takes a cipher and a hash, and {} is neither",
                name.display()
            )));
        }
        cycles_per_byte += call.cycles / call.bytes as f64;
        clock_hz = call.clock_hz;
    }
    let row = |(link, bits_per_second)| LinkRow {
        processor: processor.name(),
        algorithm: algorithm.display().to_string(),
        hash: hash.map(|name| name.display().to_string()),
        link,
        bits_per_second,
        cycles_per_byte,
        clock_hz,
        required_clock_hz: link_clock(cycles_per_byte, bits_per_second),
    };
    Ok(links.into_iter().map(row).collect())
}
