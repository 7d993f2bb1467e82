//! Arguments that the lab's commands share.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cyclesmith_files::Input;
use cyclesmith_study::run;
use cyclesmith_study::sim::{self, Build, Job, Message, Request, Subject, TargetNames};
use cyclesmith_text::units::parse_bytes;

use crate::arguments::hex_value;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct TargetOptions {
    /// A machine from `list machines`, or a .toml file
    #[arg(long, value_name = "NAME|FILE")]
    pub(crate) machine: OsString,
    /// A base and its extensions, each from `list isas` or a file; extensions without a base are added to the machine's set [default: the machine's, or what an ELF file declares]
    #[arg(long, value_name = "[BASE+]EXT...")]
    isa: Option<OsString>,
    /// Override a key of the machine, as in window=64 or units.alu.count=unlimited
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl TargetOptions {
    pub(crate) fn names(&self) -> TargetNames<'_> {
        TargetNames {
            machine: &self.machine,
            isa: self.isa.as_deref(),
            overrides: &self.set,
        }
    }
}

/// As [`TargetOptions`], for a command that takes several machines.
#[derive(clap::Args)]
pub(crate) struct TargetsOptions {
    /// A machine from `list machines`, or a .toml file; repeat it, or use commas, for several
    #[arg(long, value_name = "NAME|FILE")]
    machine: Vec<OsString>,
    /// A base and its extensions, each from `list isas` or a file; extensions without a base are added to each machine's set [default: each machine's]
    #[arg(long, value_name = "[BASE+]EXT...", requires = "machine")]
    isa: Option<OsString>,
    /// Override a key of each machine, as in window=64 or units.alu.count=unlimited
    #[arg(long, value_name = "KEY=VALUE", requires = "machine")]
    set: Vec<String>,
}

impl TargetsOptions {
    pub(crate) fn names(&self) -> Vec<TargetNames<'_>> {
        let mut machines = Vec::new();
        for given in &self.machine {
            // A file's own name may have a comma in it.
            match given.to_str().filter(|text| !Path::new(text).is_file()) {
                Some(list) => machines.extend(list.split(',').map(|name| OsStr::new(name.trim()))),
                None => machines.push(given),
            }
        }
        let names = |machine| TargetNames {
            machine,
            isa: self.isa.as_deref(),
            overrides: &self.set,
        };
        machines.into_iter().map(names).collect()
    }
}

/// What every command that simulates a kernel lets the user say about its message.
#[derive(clap::Args)]
pub(crate) struct MessageOptions {
    /// The length of pseudorandom associated data, for an authenticated cipher [default: 0]
    #[arg(long, value_name = "N", value_parser = parse_bytes)]
    ad_bytes: Option<u64>,
    /// Start the message and its output in the caches, as published cycles per byte assume
    #[arg(long)]
    warm: bool,
}

impl MessageOptions {
    pub(crate) fn request(&self) -> Request {
        Request {
            associated_data: self.ad_bytes.map(Message::Seeded),
            warm: self.warm,
            ..Request::default()
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct SizeOption {
    /// Make small code in place of the fastest; it is the parameter compact=1
    #[arg(long)]
    small: bool,
}

impl SizeOption {
    /// `parameters`, with the one that asks for small code if this does.
    pub(crate) fn with(
        &self,
        parameters: &[(String, i128)],
    ) -> Result<Vec<(String, i128)>, Failure> {
        if self.small && parameters.contains(&(sim::COMPACT.into(), 0)) {
            return Err(Failure::Usage(
                "`--small` sets compact=1, and `--param` sets compact=0; leave one out".into(),
            ));
        }
        let small = self.small.then(|| (sim::COMPACT.into(), 1));
        Ok(small
            .into_iter()
            .chain(parameters.iter().cloned())
            .collect())
    }
}

#[derive(clap::Args)]
pub(crate) struct KernelOptions {
    /// An algorithm from `list algorithms`, such as bf-cbc, or a .kernel file
    #[arg(value_name = "ALG|FILE")]
    pub(crate) kernel: OsString,
    #[command(flatten)]
    pub(crate) target: TargetOptions,
    /// Set one of the kernel's parameters, as in rounds=18
    #[arg(long, value_name = "NAME=N", value_parser = parse_parameter)]
    param: Vec<(String, i128)>,
    #[command(flatten)]
    size: SizeOption,
    /// On a CryptoManiac, search for each loop's shortest schedule and try to prove that it is the shortest
    #[arg(long)]
    pub(crate) optimal: bool,
    /// How long --optimal may search for each entry point
    #[arg(
        long,
        value_name = "SECONDS",
        default_value = "10",
        requires = "optimal"
    )]
    time_limit: u32,
}

pub(crate) fn parse_parameter(text: &str) -> Result<(String, i128), String> {
    let parsed = text.split_once('=').and_then(|(name, value)| {
        let value = match value.trim() {
            "true" => 1,
            "false" => 0,
            number => number.parse().ok()?,
        };
        Some((name.trim().to_owned(), value))
    });
    parsed.ok_or_else(|| "write a name, `=` and a whole number, as in rounds=18".into())
}

impl KernelOptions {
    pub(crate) fn shapes_a_kernel(&self) -> bool {
        self.optimal || self.size.small || !self.param.is_empty()
    }

    /// The path, if what was named in a kernel's place is an ELF file.
    pub(crate) fn elf_file(&self) -> Result<Option<&Path>, Failure> {
        let is_elf = run::is_program(&self.kernel);
        if is_elf && self.shapes_a_kernel() {
            return Err(Failure::Usage(
                "`--param`, `--small` and `--optimal` are for a kernel, and this is an ELF file"
                    .into(),
            ));
        }
        Ok(is_elf.then_some(Path::new(&self.kernel)))
    }

    pub(crate) fn subject(&self) -> Result<Subject, Failure> {
        let subject = Subject::find(&self.kernel)?;
        Ok(subject.with_parameters(&self.size.with(&self.param)?))
    }

    pub(crate) fn build(&self) -> Result<Build, Failure> {
        let subject = self.subject()?;
        let target = self.target.names().target()?;
        Ok(match self.optimal {
            true => Build::optimal(
                &subject,
                &target,
                Duration::from_secs(self.time_limit.into()),
            )?,
            false => Build::new(&subject, &target)?,
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct JobOptions {
    /// The length of a pseudorandom message [default: 4KiB]
    #[arg(long, value_name = "N", value_parser = parse_bytes, conflicts_with = "input")]
    bytes: Option<u64>,
    /// A file with the message, which is not padded; - is standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The key [default: pseudorandom, and the same in every run]
    #[arg(long, value_name = "HEX")]
    key_hex: Option<String>,
    /// The IV or the first counter block [default: pseudorandom, unless you give a key]
    #[arg(long, value_name = "HEX")]
    iv: Option<String>,
    #[command(flatten)]
    message: MessageOptions,
    /// The associated data
    #[arg(long, value_name = "HEX", conflicts_with = "ad_bytes")]
    ad_hex: Option<String>,
    /// The tag, for an entry point that has the input `tag` [default: the pseudorandom message's own]
    #[arg(long, value_name = "HEX")]
    tag_hex: Option<String>,
    /// Decrypt instead of encrypting
    #[arg(short, long, conflicts_with = "operation")]
    decrypt: bool,
    /// The kernel's entry point to run [default: encrypt, the only one, or the first that its sample test calls]
    #[arg(long, value_name = "OP")]
    operation: Option<String>,
}

impl JobOptions {
    /// What `--input` gives an ELF program, which takes none of the other options.
    pub(crate) fn standard_input(&self) -> Result<Vec<u8>, Failure> {
        let texts = [
            &self.key_hex,
            &self.iv,
            &self.ad_hex,
            &self.tag_hex,
            &self.operation,
        ];
        if self.message.warm {
            return Err(Failure::Usage(
                "`--warm` is for a kernel; an ELF program reads its own input".into(),
            ));
        }
        if self.bytes.or(self.message.ad_bytes).is_some()
            || self.decrypt
            || texts.iter().any(|text| text.is_some())
        {
            return Err(Failure::Usage("an ELF program takes no message, key or operation: give it `--input`, and its arguments after `--`".into()));
        }
        Ok(match &self.input {
            Some(path) => Input::open(Some(path))?.read_whole("a simulation", sim::MAX_BYTES)?,
            None => Vec::new(),
        })
    }

    pub(crate) fn job(&self, build: &Build) -> Result<Job, Failure> {
        let hex = |flag, digits: &Option<String>| {
            digits
                .as_deref()
                .map(|digits| hex_value(flag, digits).map(|bytes| bytes.to_vec()))
                .transpose()
        };
        let request = Request {
            key: hex("--key-hex", &self.key_hex)?,
            iv: hex("--iv", &self.iv)?,
            input: match (&self.input, self.bytes) {
                (Some(path), _) => Message::Given(
                    Input::open(Some(path))?.read_whole("a simulation", sim::MAX_BYTES)?,
                ),
                (None, Some(bytes)) => Message::Seeded(bytes),
                (None, None) => Message::default(),
            },
            associated_data: (hex("--ad-hex", &self.ad_hex)?.map(Message::Given))
                .or(self.message.request().associated_data),
            tag: hex("--tag-hex", &self.tag_hex)?,
            warm: self.message.warm,
            operation: self
                .operation
                .clone()
                .or(self.decrypt.then(|| "decrypt".into())),
        };
        Ok(Job::new(&build.kernel, request)?)
    }
}
