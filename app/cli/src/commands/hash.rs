//! `hash`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use cyclesmith_crypto::Hash;
use cyclesmith_files::{Input, Output, checksums, hashing};

use crate::arguments::hash_named;
use crate::failure::{Failure, complain};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The hash [default: sha256, or with --check whichever each line has]
    #[arg(short, long, value_name = "ALG")]
    algorithm: Option<String>,
    /// Read lists of checksums from the files, and check them
    #[arg(short, long)]
    check: bool,
    /// The files; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let hash = self.algorithm.as_deref().map(hash_named).transpose()?;
        let mut report = Report {
            output: BufWriter::new(Output::create(None)?),
            failed: false,
        };
        if self.check {
            self.files
                .iter()
                .try_for_each(|list| check(list, hash, &mut report))?;
        } else {
            write(self.files, hash.unwrap_or(Hash::Sha256), &mut report)?;
        }
        unless_closed(report.output.flush())?;
        if report.failed {
            Err(Failure::Status(1))
        } else {
            Ok(())
        }
    }
}

/// The lines and the complaints, in order. One bad file doesn't stop the others.
struct Report {
    output: BufWriter<Output>,
    failed: bool,
}

impl Report {
    fn fail(&mut self, message: impl std::fmt::Display) -> io::Result<()> {
        self.failed = true;
        unless_closed(self.output.flush())?;
        complain(message);
        Ok(())
    }
}

/// A reader that stops listening must not turn a failed check into a success.
fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(error)
        }
    })
}

fn write(paths: Vec<PathBuf>, hash: Hash, report: &mut Report) -> io::Result<()> {
    let files: Vec<_> = paths.into_iter().map(|path| (hash, path)).collect();
    for ((_, path), digest) in files.iter().zip(hashing::digests(&files)) {
        match digest {
            Ok(digest) => report.output.write_all(&checksums::line(&digest, path))?,
            Err(error) => report.fail(error)?,
        }
    }
    Ok(())
}

fn check(path: &Path, hash: Option<Hash>, report: &mut Report) -> io::Result<()> {
    let list = match Input::open(Some(path)).and_then(|mut input| checksums::read(&mut input, hash))
    {
        Ok(list) => list,
        Err(error) => return report.fail(error),
    };
    list.faults
        .iter()
        .try_for_each(|fault| report.fail(fault))?;
    if list.entries.is_empty() {
        return report.fail(format!("{}: no checksum lines", path.display()));
    }
    let files: Vec<_> = list
        .entries
        .iter()
        .map(|entry| (entry.hash, entry.path()))
        .collect();
    let mut mismatches = 0;
    for (entry, digest) in list.entries.iter().zip(hashing::digests(&files)) {
        let verdict = match digest {
            Ok(digest) if *digest == entry.digest => "OK",
            Ok(_) => {
                mismatches += 1;
                "FAILED"
            }
            Err(error) => {
                report.fail(error)?;
                "FAILED open or read"
            }
        };
        unless_closed(report.output.write_all(&entry.report(verdict)))?;
    }
    if mismatches > 0 {
        report.fail(format!(
            "{}: {mismatches} of {} checksums did not match",
            path.display(),
            files.len()
        ))?;
    }
    Ok(())
}
