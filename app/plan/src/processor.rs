//! What `--processor` names, and where its costs come from.

use std::ffi::{OsStr, OsString};

use cyclesmith_planner::{self as planner, Cost, System, Traffic};
use cyclesmith_report::figures::scaled;

use super::host;
use cyclesmith_registry::{self as registry, Algorithm};
use cyclesmith_study::sim::{Build, Job, Message, Request, Subject, Target, TargetNames};
use cyclesmith_study::{Error, speed};

/// Costs are a line through this size and a full packet.
pub(super) const SHORT_PACKET: u64 = 64;

pub enum Processor {
    /// As the user wrote it, and in bytes a second.
    Fixed(String, f64),
    Host,
    Machine(Box<Target>),
}

/// What one call takes on one core.
#[derive(Default)]
pub struct Call {
    pub cycles: f64,
    /// A machine's cycles for the key, which are not among the others.
    pub setup_cycles: f64,
    pub bytes: u64,
    pub clock_hz: f64,
}

impl Call {
    pub fn seconds(&self) -> f64 {
        self.cycles / self.clock_hz
    }
}

pub(super) fn needed(algorithm: Option<&OsStr>) -> Result<&OsStr, Error> {
    algorithm.ok_or_else(|| {
        Error::Usage(
            "this processor's speed depends on the algorithm; pass `--algorithm`, as in aes-128-cbc".into(),
        )
    })
}

/// The bytes that a packet is padded to a multiple of.
pub(super) fn block(algorithm: &Algorithm) -> u64 {
    algorithm.packet_multiple() as u64
}

impl Processor {
    /// Each of `names`. There must be a machine among them for any `isa` or `overrides` to change.
    pub fn find_all(
        names: &[OsString],
        isa: Option<&OsStr>,
        overrides: &[String],
    ) -> Result<Vec<Self>, Error> {
        let all = names.iter().map(|name| Self::find(name, isa, overrides));
        let all: Vec<Self> = all.collect::<Result<_, _>>()?;
        let has_machine = all.iter().any(|one| matches!(one, Self::Machine(_)));
        if !has_machine && (isa.is_some() || !overrides.is_empty()) {
            return Err(Error::Usage(
                "`--isa` and `--set` change a machine, and `--processor` names none".into(),
            ));
        }
        Ok(all)
    }

    /// `isa` and `overrides` are for a machine.
    pub fn find(given: &OsStr, isa: Option<&OsStr>, overrides: &[String]) -> Result<Self, Error> {
        let machine = given.to_str().map_or(given, |name| name.trim().as_ref());
        let name = &*machine.to_string_lossy();
        let has_rate_unit = name.ends_with("/s") || name.ends_with("ps");
        if name.eq_ignore_ascii_case("host") {
            Ok(Self::Host)
        } else if name.starts_with(|c: char| c.is_ascii_digit() || c == '.') && has_rate_unit {
            Ok(Self::Fixed(
                name.into(),
                cyclesmith_text::units::parse_rate(name)?,
            ))
        } else {
            match (TargetNames {
                machine,
                isa,
                overrides,
            })
            .target()
            {
                Ok(target) => Ok(Self::Machine(Box::new(target))),
                Err(cause) if cause.is_usage() && isa.is_none() && overrides.is_empty() => {
                    Err(Error::Usage(format!(
                        "{}\nA processor is a machine, `host`, or a rate such as 10.375MB/s.",
                        cause.to_string().trim_end()
                    )))
                }
                Err(error) => Err(error),
            }
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Fixed(name, _) => name.clone(),
            Self::Host => "host".into(),
            Self::Machine(target) => target.machine().name.clone(),
        }
    }

    /// Where its costs come from.
    pub(super) fn origin(&self) -> String {
        match self {
            Self::Fixed(..) => "a fixed rate".into(),
            Self::Host => "measured now".into(),
            Self::Machine(target) => format!(
                "simulated, {} at {}",
                target.isa_name(),
                scaled(target.machine().clock_hz, "Hz")
            ),
        }
    }

    /// Its costs, and how its elements share their work.
    pub(super) fn system(
        &self,
        algorithm: Option<&OsStr>,
        traffic: Traffic,
    ) -> Result<System, Error> {
        match self {
            Self::Fixed(_, rate) => {
                // The rate stands for any algorithm, but a misspelt one is still a mistake.
                algorithm
                    .filter(|name| Subject::find(name).is_err())
                    .map(|name| registry::find(&name.to_string_lossy()))
                    .transpose()?;
                Ok(System::new(planner::Processor::fixed_rate(*rate), traffic))
            }
            Self::Host => host::system(
                registry::find(&needed(algorithm)?.to_string_lossy())?,
                traffic,
            ),
            Self::Machine(target) => {
                let given = needed(algorithm)?;
                let name = &*given.to_string_lossy();
                let build = Build::new(&Subject::find(given)?, target)?;
                let timing =
                    |bytes| simulate(&build, None, bytes).map(|call| (call.bytes, call.seconds()));
                let (short, long) = (timing(SHORT_PACKET)?, timing(traffic.packet_bytes())?);
                if short.0 == long.0 {
                    return Err(Error::Usage(format!(
                        "{name} takes messages of one length, so it can't serve packets"
                    )));
                }
                let block = registry::find(name).map_or(1, block);
                let costs = planner::Processor::single(Cost::through(short, long));
                Ok(System::new(costs.with_block(block), traffic))
            }
        }
    }

    /// One call of `operation`, or of the usual one, on a message of about `bytes`.
    pub fn call(
        &self,
        algorithm: &OsStr,
        operation: Option<&str>,
        bytes: u64,
    ) -> Result<Call, Error> {
        match self {
            Self::Fixed(name, _) => Err(Error::Usage(format!(
                "{name} has no clock to size; pass `host` or a machine"
            ))),
            Self::Machine(target) => simulate(
                &Build::new(&Subject::find(algorithm)?, target)?,
                operation,
                bytes,
            ),
            Self::Host => {
                let points = speed::plan(&speed::Request {
                    algorithms: &[algorithm.to_string_lossy().into()],
                    sizes: &[bytes],
                    operation,
                    backend: None,
                    sessions: 1,
                    threads: 1,
                })?;
                let row = points[0].measure()?;
                Ok(Call {
                    cycles: row.cycles_per_op,
                    setup_cycles: 0.0,
                    bytes: row.bytes,
                    clock_hz: row.cycles_per_op * row.ops_per_second,
                })
            }
        }
    }
}

pub(crate) fn simulate(build: &Build, operation: Option<&str>, bytes: u64) -> Result<Call, Error> {
    let request = Request {
        input: Message::About(bytes),
        operation: operation.map(Into::into),
        ..Request::default()
    };
    let job = Job::new(&build.kernel, request)?;
    let run = build.run(&job)?;
    Ok(Call {
        cycles: run.message.cycles as f64,
        setup_cycles: run.setup.cycles as f64,
        bytes: job.bytes(),
        clock_hz: build.target.machine().clock_hz,
    })
}
