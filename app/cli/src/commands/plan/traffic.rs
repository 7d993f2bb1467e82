//! The options of `plan` that say what the traffic is.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use cyclesmith_files::{Input, Output};
use cyclesmith_plan::trace::{self, Field, LogFormat};
use cyclesmith_plan::{self as plan, Synthetic, TraceOptions, Traffic, Workload};
use cyclesmith_text::units;

use super::at_least_one;
use crate::failure::Failure;
use crate::progress;

/// A replay runs in real time and from memory, so it takes only this many unless told otherwise.
const REPLAYED_REQUESTS: u64 = 100_000;

#[derive(clap::Args)]
#[group(id = "workload", multiple = true, conflicts_with = "sizing")]
pub(super) struct Options {
    /// Access logs, load balancers' logs, JSON lines, disk traces, or CSV with the columns time, session and
    /// bytes. Several are merged by time, each may be gzipped, and `-` is standard input
    #[arg(long, value_name = "FILE", num_args = 1..)]
    trace: Vec<PathBuf>,
    /// The layout of the log's lines: nginx's log_format or Apache's LogFormat, as the string or the whole directive
    #[arg(
        long,
        value_name = "FORMAT",
        conflicts_with = "synthetic",
        allow_hyphen_values = true
    )]
    log_format: Option<LogFormat>,
    /// The JSON key or the format's variable that holds the time, the client or the bytes, as in client=http_x_real_ip
    #[arg(
        long,
        value_name = "time|client|bytes=NAME",
        conflicts_with = "synthetic",
        value_delimiter = ','
    )]
    field: Vec<Field>,
    /// The zone of the times that have none, as in UTC or +01:00; it is needed to merge them with times that have one
    #[arg(long, value_name = "ZONE", conflicts_with = "synthetic", allow_hyphen_values = true, value_parser = zone)]
    time_zone: Option<i64>,
    /// The kind of traffic in the trace [default: as its format suggests; CSV is web]
    #[arg(long, value_enum, conflicts_with = "synthetic")]
    traffic: Option<Kind>,
    /// The column of an access log that holds the client, from 1; quoted or bracketed text is one column
    #[arg(long, value_name = "N", conflicts_with = "synthetic", value_parser = at_least_one::<usize>())]
    client_column: Option<usize>,
    /// The unit of times that are plain numbers: ns, us, ms, s, days, or a time such as 100ns
    #[arg(long, value_name = "UNIT", conflicts_with = "synthetic", value_parser = nanoseconds)]
    time_unit: Option<i64>,
    /// The unit, in bytes, of sizes that are plain numbers, such as 512 for sectors
    #[arg(long, value_name = "N", conflicts_with = "synthetic", value_parser = size_unit)]
    size_unit: Option<u64>,
    /// How to spread requests that share a whole-second timestamp across that second
    #[arg(
        long,
        value_enum,
        default_value = "random",
        conflicts_with = "synthetic"
    )]
    spread: Spread,
    /// Use only this many requests [default: all of a trace; 100000 to generate or replay]
    #[arg(long, value_name = "N", value_parser = at_least_one::<u64>())]
    requests: Option<u64>,
    /// Generate traffic with Poisson arrivals, in place of a trace
    #[arg(long, value_enum, requires = "rate")]
    synthetic: Option<Kind>,
    /// The rate of generated traffic, in requests or in bytes, as in 1971/s or 16.7MB/s
    #[arg(long, conflicts_with = "trace", value_parser = rate)]
    rate: Option<Rate>,
    /// The mean size of a generated request [default: 4439 for web, 4KiB for disk]
    #[arg(long, value_name = "N", conflicts_with = "trace", value_parser = units::parse_bytes)]
    bytes: Option<u64>,
    /// The distribution of generated sizes [default: log-normal for web, exponential for disk]
    #[arg(long, value_enum, conflicts_with = "trace")]
    sizes: Option<Sizes>,
    /// The mean number of generated requests in a session [default: 20]
    #[arg(long, value_name = "N", conflicts_with = "trace", value_parser = at_least_one::<u64>())]
    session_requests: Option<u64>,
    /// The seed for generated traffic [default: 1]
    #[arg(long, value_name = "N", conflicts_with = "trace")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Web,
    Disk,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Spread {
    Random,
    Even,
    None,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Sizes {
    Fixed,
    Exponential,
    LogNormal,
}

#[derive(Clone, Copy)]
enum Rate {
    Requests(f64),
    Bytes(f64),
}

/// What the argument parser shows beside the flag's name.
type Refusal = Box<dyn std::error::Error + Send + Sync>;

fn rate(text: &str) -> Result<Rate, Refusal> {
    match text.strip_suffix("/s").unwrap_or(text).parse() {
        Ok(requests @ 1e-6..=1e12) => Ok(Rate::Requests(requests)),
        Ok(_) => Err("give from 0.000001 to 1e12 requests a second".into()),
        Err(_) => Ok(Rate::Bytes(units::parse_rate(text)?)),
    }
}

fn nanoseconds(unit: &str) -> Result<i64, Refusal> {
    let seconds = match unit {
        "days" => 86_400.0,
        _ if unit.starts_with(char::is_alphabetic) => units::parse_seconds(&format!("1{unit}"))?,
        _ => units::parse_seconds(unit)?,
    };
    let whole = (seconds * 1e9).round();
    match whole >= 1.0 && (seconds * 1e9 / whole - 1.0).abs() < 1e-9 {
        true => Ok(whole as i64),
        false => Err("give a whole number of nanoseconds, at least 1".into()),
    }
}

fn zone(text: &str) -> Result<i64, Refusal> {
    let zone = trace::zone(&text.to_uppercase()).filter(|_| !text.is_empty());
    Ok(zone.ok_or("give UTC, or an offset such as +01:00")?)
}

fn size_unit(text: &str) -> Result<u64, Refusal> {
    match units::parse_bytes(text)? {
        0 => Err("give at least 1 byte".into()),
        bytes => Ok(bytes),
    }
}

impl From<Kind> for Traffic {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Web => Self::Web,
            Kind::Disk => Self::Disk,
        }
    }
}

impl Options {
    /// Each file of the trace, once it has been seen to open.
    pub(super) fn inputs(&self) -> Result<Vec<trace::Input<'static>>, Failure> {
        let mut seen = HashSet::new();
        let input = |path: &PathBuf| {
            let input = Input::open(Some(path))?;
            let name = input.name().to_owned();
            let mut unpacked = path.canonicalize().unwrap_or(path.clone());
            if unpacked
                .extension()
                .is_some_and(|extension| extension == "gz")
            {
                unpacked.set_extension("");
            }
            if !seen.insert(unpacked) {
                return Err(Failure::Usage(format!(
                    "{name} is given twice, packed or not, which would double its load"
                )));
            }
            let reopens = input.size().is_some() && path.as_os_str() != "-";
            let (path, mut pipe) = (path.clone(), (!reopens).then_some(input));
            let open = Box::new(move || {
                let input = pipe.take().map_or_else(|| Input::open(Some(&path)), Ok)?;
                Ok(Box::new(progress::reading(input)) as Box<dyn Read>)
            });
            Ok(trace::Input {
                name,
                open,
                reopens,
            })
        };
        self.trace.iter().map(input).collect()
    }

    /// With no `inputs`, the traffic is generated.
    pub(super) fn workload(
        &self,
        inputs: Vec<trace::Input<'static>>,
        replay: bool,
        connections: bool,
    ) -> Result<Workload<'static>, Failure> {
        if inputs.is_empty() {
            return Ok(Workload::synthetic(&self.generator()?));
        }
        let spread = match self.spread {
            Spread::Random => plan::Spread::Random,
            Spread::Even => plan::Spread::Even,
            Spread::None => plan::Spread::None,
        };
        let options = TraceOptions {
            spread,
            traffic: self.traffic.map(Traffic::from),
            client_column: self.client_column,
            time_unit: self.time_unit,
            size_unit: self.size_unit,
            time_zone: self.time_zone,
            log_format: self.log_format.clone(),
            fields: self.field.clone(),
            connections,
        };
        let mut workload = Workload::trace(inputs, options)?;
        workload.most_requests =
            self.requests
                .unwrap_or(if replay { REPLAYED_REQUESTS } else { u64::MAX });
        Ok(workload)
    }

    /// The file for the page, which must not replace the trace.
    pub(super) fn page(&self, path: &Path) -> Result<Output, Failure> {
        let page = path.canonicalize().ok();
        if page.is_some()
            && self
                .trace
                .iter()
                .any(|trace| trace.canonicalize().ok() == page)
        {
            return Err(Failure::Usage(format!(
                "{} is the trace; give the page another name",
                path.display()
            )));
        }
        Ok(Output::create(Some(path))?)
    }

    fn generator(&self) -> Result<Synthetic, Failure> {
        let (Some(kind), Some(rate)) = (self.synthetic, self.rate) else {
            return Err(Failure::Usage(
                "pass `--trace`, or `--synthetic` and `--rate`".into(),
            ));
        };
        let usual = Synthetic::new(kind.into(), 0.0);
        let mean_bytes = self.bytes.unwrap_or(usual.mean_bytes);
        let least = if usual.traffic == Traffic::Disk {
            Traffic::Disk.packet_bytes()
        } else {
            1
        };
        if !(least..=1 << 30).contains(&mean_bytes) {
            return Err(Failure::Usage(format!(
                "`--bytes` must be from {least} to 1GiB"
            )));
        }
        Ok(Synthetic {
            requests_per_second: match rate {
                Rate::Requests(requests) => requests,
                Rate::Bytes(bytes) => bytes / mean_bytes as f64,
            },
            mean_bytes,
            sizes: self.sizes.map_or(usual.sizes, |sizes| match sizes {
                Sizes::Fixed => plan::Sizes::Fixed,
                Sizes::Exponential => plan::Sizes::Exponential,
                Sizes::LogNormal => plan::Sizes::LogNormal,
            }),
            requests: self.requests.unwrap_or(usual.requests),
            session_requests: self.session_requests.unwrap_or(usual.session_requests),
            seed: self.seed.unwrap_or(usual.seed),
            ..usual
        })
    }
}
