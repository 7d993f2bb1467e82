//! `hash`.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use cyclesmith_crypto::Hash;
use cyclesmith_files::checksums::{self, List, MAX_FAULTS, Style, Verdict};
use cyclesmith_files::function::{Function, OUTPUT_LENS};
use cyclesmith_files::{Input, Output, hashing};
use cyclesmith_registry::{find, find_hash};

use crate::Cli;
use crate::failure::{Failure, complain};
use crate::program_arguments::warn;

// The flags are those of `sha256sum`, where the last of several that conflict wins.
#[derive(clap::Args)]
#[command(version, args_override_self = true, infer_long_args = true)]
pub(crate) struct Arguments {
    /// The hash [default: sha256; with --check, the one that each line's tag or length gives]
    #[arg(short, long, value_name = "ALG")]
    algorithm: Option<String>,
    /// The bits of output, for shake128, shake256 and ascon-xof128 [default: 256, or 512 for shake256]
    #[arg(short, long, value_name = "BITS")]
    length: Option<usize>,
    /// Read lists of checksums from the files, and check them
    #[arg(short, long)]
    check: bool,
    /// Put `*` before each name; the digest is the same
    #[arg(short, long, overrides_with = "text")]
    binary: bool,
    /// Put a space before each name, as is the default
    #[arg(short, long)]
    text: bool,
    /// Write lines in the BSD format, which names the hash
    #[arg(long)]
    tag: bool,
    /// End each line with a zero byte, and don't escape file names
    #[arg(short, long)]
    zero: bool,
    /// With --check, skip files that don't exist
    #[arg(long)]
    ignore_missing: bool,
    /// With --check, don't print OK for each file
    #[arg(long, overrides_with_all = ["status", "warn"])]
    quiet: bool,
    /// With --check, print nothing, and give the result in the exit status
    #[arg(long, overrides_with = "warn")]
    status: bool,
    /// With --check, fail on any line that is not a checksum
    #[arg(long)]
    strict: bool,
    /// With --check, warn about each line that is not a checksum
    #[arg(short, long)]
    warn: bool,
    /// The files; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        // `sha256sum` gives these wrong calls the status 1.
        self.misplaced_flag()
            .map_or(Ok(()), |message| Err(Failure::Failed(message)))?;
        let hash = self.algorithm.as_deref().map(function_named).transpose()?;
        let mut report = Report {
            output: BufWriter::new(Output::create(None)?),
            failed: false,
        };
        if self.check {
            for path in &self.files {
                self.check_list(path, hash, &mut report)?;
            }
        } else {
            self.write(
                self.at_length(hash.unwrap_or(Function::Fixed(Hash::Sha256)))?,
                &mut report,
            )?;
        }
        let output = report.output.into_inner();
        output.map_err(|error| error.into_error())?.commit()?;
        match report.failed {
            true => Err(Failure::Status(1)),
            false => Ok(()),
        }
    }

    fn at_length(&self, hash: Function) -> Result<Function, Failure> {
        let Some(bits) = self.length else {
            return Ok(hash);
        };
        let (name, shortest, longest) = (hash.name(), OUTPUT_LENS.start(), OUTPUT_LENS.end());
        hash.at_len(bits / 8)
            .filter(|_| bits % 8 == 0)
            .ok_or_else(|| {
                Failure::Usage(match hash.at_len(*longest) {
                    Some(_) => format!(
                        "--length must be a multiple of 8, from {} to {}",
                        8 * shortest,
                        8 * longest
                    ),
                    None => format!(
                        "{name} has {} bits; --length is for shake128, shake256 and ascon-xof128",
                        8 * hash.output_len()
                    ),
                })
            })
    }

    fn misplaced_flag(&self) -> Option<String> {
        let for_writing = [
            ("binary", self.binary),
            ("text", self.text),
            ("tag", self.tag),
            ("zero", self.zero),
            ("length", self.length.is_some()),
        ];
        let for_checking = [
            ("ignore-missing", self.ignore_missing),
            ("quiet", self.quiet),
            ("status", self.status),
            ("strict", self.strict),
            ("warn", self.warn),
        ];
        let (others, place) = match self.check {
            true => (&for_writing[..], "with"),
            false => (&for_checking[..], "without"),
        };
        // `sha256sum` lets `--tag` overrule `--text`, but refuses them the other way round.
        let text_after_tag = || {
            let matches = Cli::command().get_matches();
            let hash = matches.subcommand_matches("hash");
            hash.is_some_and(|hash| hash.index_of("text") > hash.index_of("tag"))
        };
        match others.iter().find(|(_, given)| *given) {
            Some((flag, _)) => Some(format!("--{flag} has no meaning {place} --check")),
            None if self.tag && self.text && text_after_tag() => {
                Some("--tag does not support --text".into())
            }
            None => None,
        }
    }

    fn write(&self, hash: Function, report: &mut Report) -> io::Result<()> {
        let style = Style {
            tagged: self.tag,
            binary: self.binary,
            zero: self.zero,
        };
        let files: Vec<_> = self.files.iter().map(|path| (hash, path.clone())).collect();
        for (path, digest) in self.files.iter().zip(hashing::digests(&files)) {
            match digest {
                Ok(digest) => {
                    (report.output).write_all(&checksums::line(hash, &digest, path, style))?
                }
                Err(error) => report.fail(error)?,
            }
        }
        Ok(())
    }

    fn check_list(
        &self,
        path: &Path,
        hash: Option<Function>,
        report: &mut Report,
    ) -> io::Result<()> {
        let read = |mut input: Input| Ok((checksums::read(&mut input, hash)?, input));
        let (list, input) = match Input::open(Some(path)).and_then(read) {
            Ok(read) => read,
            Err(error) => return report.fail(error),
        };
        let name = input.name();
        if self.warn {
            report.warn(&list.faults)?;
        }
        if list.faults.len() == MAX_FAULTS {
            let cause = format!("gave up after {MAX_FAULTS} lines that are not checksums");
            report.fail(format!("{name}: {cause}"))?;
        }
        if list.entries.is_empty() {
            let first = list.faults.first().filter(|_| !self.warn);
            first.map_or(Ok(()), |fault| report.fail(fault))?;
            return report.fail(format!("{name}: no checksum lines"));
        }
        let (matches, mismatches) = self.check_entries(&list, report)?;
        let nothing_verified = self.ignore_missing && matches == 0;
        report.failed |=
            mismatches > 0 || nothing_verified || (self.strict && !list.faults.is_empty());
        if self.status {
            return Ok(());
        }
        if !list.faults.is_empty() {
            let count = list.faults.len();
            let lines = if count == 1 { "line is" } else { "lines are" };
            let advice = if self.warn {
                ""
            } else {
                "; `--warn` names each"
            };
            report.warn(&[format!(
                "{name}: {count} {lines} improperly formatted{advice}"
            )])?;
        }
        if mismatches > 0 {
            let count = list.entries.len();
            report.fail(format!(
                "{name}: {mismatches} of {count} checksums did not match"
            ))?;
        }
        if nothing_verified {
            report.fail(format!("{name}: no file was verified"))?;
        }
        Ok(())
    }

    /// Returns how many files matched, and how many differed.
    fn check_entries(&self, list: &List, report: &mut Report) -> io::Result<(usize, usize)> {
        let files = Vec::from_iter(list.entries.iter().map(|entry| (entry.hash, entry.path())));
        let (mut matches, mut mismatches) = (0, 0);
        for (entry, digest) in list.entries.iter().zip(hashing::digests(&files)) {
            let verdict = match digest {
                Ok(digest) if digest == entry.digest => {
                    matches += 1;
                    if self.quiet {
                        continue;
                    }
                    Verdict::Matches
                }
                Ok(_) => {
                    mismatches += 1;
                    Verdict::Differs
                }
                Err(error) if self.ignore_missing && error.kind() == ErrorKind::NotFound => {
                    continue;
                }
                Err(error) => {
                    report.fail(error)?;
                    Verdict::Unreadable
                }
            };
            if !self.status {
                report.output.write_all(&entry.report(verdict))?;
            }
        }
        Ok((matches, mismatches))
    }
}

fn function_named(name: &str) -> Result<Function, Failure> {
    let algorithm = find(name)?;
    match Function::all().find(|function| function.name() == algorithm.name) {
        Some(function) => Ok(function),
        None => Ok(Function::Fixed(find_hash(name)?)),
    }
}

/// The lines and the complaints, in order. One bad file doesn't stop the others.
struct Report {
    output: BufWriter<Output>,
    failed: bool,
}

impl Report {
    fn fail(&mut self, message: impl Display) -> io::Result<()> {
        self.failed = true;
        self.output.flush()?;
        complain(message);
        Ok(())
    }

    fn warn(&mut self, warnings: &[String]) -> io::Result<()> {
        self.output.flush()?;
        warn(warnings)
    }
}
