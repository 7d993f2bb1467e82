//! Runs outside programs, and keeps what they make.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::Error;

const LINES_SHOWN: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Tool {
    program: &'static str,
    version_flag: &'static str,
    packages: &'static str,
}

pub(crate) const VERILATOR: Tool = Tool {
    program: "verilator",
    version_flag: "--version",
    packages: "verilator g++ make",
};
pub(crate) const COMPILER: Tool = Tool {
    program: "g++",
    version_flag: "--version",
    packages: "g++",
};
pub(crate) const MAKE: Tool = Tool {
    program: "make",
    version_flag: "--version",
    packages: "make",
};
pub(crate) const YOSYS: Tool = Tool {
    program: "yosys",
    version_flag: "-V",
    packages: "yosys",
};
pub(crate) const OPENSTA: Tool = Tool {
    program: "sta",
    version_flag: "-version",
    packages: "opensta",
};

impl Tool {
    pub(crate) fn version(self) -> Result<String, Error> {
        self.run(Path::new("."), [self.version_flag])
    }

    /// Runs it in `folder`, and returns what it printed.
    pub(crate) fn run(
        self,
        folder: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
    ) -> Result<String, Error> {
        let mut command = Command::new(self.program);
        output(command.args(arguments).current_dir(folder)).map_err(|error| match error {
            Error::Missing { what, .. } => Error::Missing {
                what,
                packages: self.packages,
            },
            error => error,
        })
    }
}

pub(crate) fn output(command: &mut Command) -> Result<String, Error> {
    let what = format!("`{}`", command.get_program().display());
    let output = match command.stdin(Stdio::null()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(Error::Missing {
                what,
                packages: VERILATOR.packages,
            });
        }
        output => output.map_err(|error| Error::Failed(format!("can't run {what}: {error}")))?,
    };
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        return Ok(text);
    }
    Err(Error::Failed(format!(
        "{what} failed ({}):\n{}",
        output.status,
        tail(&text)
    )))
}

pub(crate) fn tail(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n")
}

fn cache_root() -> Result<PathBuf, Error> {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let root = variable("CYCLESMITH_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("cyclesmith")))
        .or_else(|| Some(variable("HOME")?.join(".cache/cyclesmith")));
    let help = "there is no home folder to keep results in; set CYCLESMITH_CACHE to a folder";
    Ok(std::path::absolute(
        root.ok_or_else(|| Error::Failed(help.into()))?,
    )?)
}

/// The cached file for `key`. If there is none, `make` is given an empty folder to work in, and
/// returns the file that it made there. A file appears whole, so several processes can share them.
pub(crate) fn cached(
    name: &str,
    key: impl Hash,
    make: impl FnOnce(&Path) -> Result<PathBuf, Error>,
) -> Result<PathBuf, Error> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let root = cache_root()?;
    let path = root.join(format!("{name}-{:016x}", hasher.finish()));
    if !path.is_file() {
        let unusable = |error| {
            let root = root.display();
            Error::Failed(format!(
                "can't write to {root}: {error}; set CYCLESMITH_CACHE to another folder"
            ))
        };
        fs::create_dir_all(&root).map_err(unusable)?;
        let staging = tempfile::tempdir_in(&root).map_err(unusable)?;
        // The tools can't work under a path with spaces, which a home folder may have.
        let work = tempfile::tempdir()?;
        let staged = staging.path().join(name);
        fs::copy(make(work.path())?, &staged)?;
        fs::rename(staged, &path)?;
    }
    Ok(path)
}
