//! `plan --sizing`.

use std::ffi::{OsStr, OsString};

use cyclesmith_plan::sizing::{self, Protocol};
use cyclesmith_plan::{Processor, Tls};
use cyclesmith_report::figures::{duration, or_dash, percent, rounded, scaled};
use cyclesmith_text::units;

use crate::failure::Failure;
use crate::rows::FormatOption;

const USUAL_DELAYS: [f64; 3] = [0.01, 0.1, 1.0];

#[derive(clap::Args)]
#[group(id = "sizing_options", multiple = true, conflicts_with_all = ["trace", "synthetic"])]
pub(super) struct Options {
    /// What to size
    #[arg(long, value_enum)]
    pub(super) sizing: Option<Question>,
    /// Include client authentication in the handshake
    #[arg(long)]
    client_auth: bool,
    /// The time that a client may spend on a handshake [default: 10ms,100ms,1s]
    #[arg(long, value_name = "T,...", value_delimiter = ',', value_parser = units::parse_seconds)]
    delay: Vec<f64>,
    /// The hash or HMAC that a link runs as well as its cipher
    #[arg(long, value_name = "ALG")]
    hash: Option<OsString>,
    /// Links such as 802.11g or 10gbe, or rates such as 54Mbit/s [default: all that are built in]
    #[arg(long, value_name = "NAME|RATE,...", value_delimiter = ',')]
    link: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Question {
    /// Handshakes per second on one core
    Server,
    /// The clock rate needed to finish a handshake within a delay
    Client,
    /// The clock rate needed to run a cipher and a hash at a link's speed
    Link,
}

fn hertz(clock: f64) -> String {
    scaled(clock, "Hz")
}

impl Options {
    pub(super) fn run(
        &self,
        question: Question,
        processors: &[Processor],
        algorithm: Option<&OsStr>,
        tls: Option<&Tls>,
        format: &FormatOption,
    ) -> Result<(), Failure> {
        for (given, fits, flag, owner) in [
            (
                self.client_auth,
                question != Question::Link,
                "client-auth",
                "server` or `client",
            ),
            (
                !self.delay.is_empty(),
                question == Question::Client,
                "delay",
                "client",
            ),
            (
                self.hash.is_some(),
                question == Question::Link,
                "hash",
                "link",
            ),
            (
                !self.link.is_empty(),
                question == Question::Link,
                "link",
                "link",
            ),
        ] {
            if given && !fits {
                return Err(Failure::Usage(format!(
                    "`--{flag}` goes with `--sizing {owner}`"
                )));
            }
        }
        let example = if question == Question::Link {
            "aes-128-cbc"
        } else {
            "rsa2048 or ecdh-b163"
        };
        let algorithm =
            (tls.map(|tls| tls.cipher.name.as_ref()).or(algorithm)).ok_or_else(|| {
                Failure::Usage(format!("pass `--algorithm`, as in {example}, or `--tls`"))
            })?;
        let name = algorithm.to_string_lossy();
        match question {
            Question::Link => self.links(processors, algorithm, format),
            _ => self.handshakes(
                question,
                processors,
                tls.map_or(Protocol::StaticKey(&name), Protocol::Tls13),
                format,
            ),
        }
    }

    fn handshakes(
        &self,
        question: Question,
        processors: &[Processor],
        protocol: Protocol<'_>,
        format: &FormatOption,
    ) -> Result<(), Failure> {
        let delays = if self.delay.is_empty() {
            &USUAL_DELAYS[..]
        } else {
            &self.delay
        };
        let mut rows = Vec::new();
        for processor in processors {
            match question {
                Question::Server => {
                    rows.push(sizing::server(processor, protocol, self.client_auth)?)
                }
                _ => rows.extend(sizing::client(
                    processor,
                    protocol,
                    self.client_auth,
                    delays,
                )?),
            }
        }
        format.print(&rows, |table| {
            let table = (table.text("processor", |row| &row.processor))
                .text("algorithm", |row| &row.algorithm)
                .text("operations", |row| &row.operations)
                .figure("cycles", |row| rounded(row.cycles));
            let table = match rows[0].resumed_share.filter(|&share| share > 0.0) {
                Some(share) => table.figure("resumed", move |_| percent(share)),
                None => table,
            };
            match question {
                Question::Server => (table.figure("clock", |row| hertz(row.clock_hz)))
                    .figure("handshakes/s per core", |row| {
                        rounded(row.handshakes_per_second)
                    }),
                _ => (table.figure("delay", |row| {
                    or_dash(row.delay_us, |delay| duration(delay / 1e6))
                }))
                .figure("clock needed", |row| or_dash(row.required_clock_hz, hertz)),
            }
        })
    }

    fn links(
        &self,
        processors: &[Processor],
        algorithm: &OsStr,
        format: &FormatOption,
    ) -> Result<(), Failure> {
        let mut rows = Vec::new();
        for processor in processors {
            rows.extend(sizing::links(
                processor,
                algorithm,
                self.hash.as_deref(),
                &self.link,
            )?);
        }
        format.print(&rows, |table| {
            (table.text("processor", |row| &row.processor))
                .text("link", |row| &row.link)
                .figure("rate", |row| scaled(row.bits_per_second, "bit/s"))
                .figure("cycles/byte", |row| rounded(row.cycles_per_byte))
                .figure("clock needed", |row| hertz(row.required_clock_hz))
                .figure("of one core", |row| {
                    percent(row.required_clock_hz / row.clock_hz)
                })
        })
    }
}
