//! Runs the binary in a scratch folder, as a user would.

// Each tier uses its own part.
#![allow(dead_code)]

pub(crate) mod manual;
pub(crate) mod suite;

use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use assert_cmd::Command;
use tempfile::TempDir;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_cyclesmith");

/// The eight ciphers of Burke, McDonald and Austin, with the bytes in a key and an IV.
pub(crate) const BURKE_CIPHERS: [(&str, usize, usize); 8] = [
    ("des-ede3-cbc", 24, 8),
    ("bf-cbc", 16, 8),
    ("idea-cbc", 16, 8),
    ("mars-cbc", 16, 16),
    ("rc4", 16, 0),
    ("rc6-cbc", 16, 16),
    ("aes-128-cbc", 16, 16),
    ("twofish-cbc", 16, 16),
];

/// The instruction of `docs/processors/start.md`.
pub(crate) const XORROT: &str =
    "insn xorrot(rd: out, a, b, #n: u5) { rd = ((a.u32 ^ b.u32) <<< n).word }\n";

pub(crate) fn bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub(crate) struct Folder(TempDir);

/// A finished command.
pub(crate) struct Ran(pub(crate) Output);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Panics if it exists already.
    pub(crate) fn named(parent: &Path, name: &str) -> Self {
        let mut folder = tempfile::Builder::new();
        Self(
            folder
                .prefix(name)
                .rand_bytes(0)
                .tempdir_in(parent)
                .unwrap(),
        )
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Its files' names, sorted.
    pub(crate) fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Runs `cyclesmith` with the words of `arguments`.
    pub(crate) fn run(&self, arguments: &str) -> Ran {
        self.pipe(arguments, [])
    }

    /// As [`Folder::run`], with `input` on standard input.
    pub(crate) fn pipe(&self, arguments: &str, input: impl Into<Vec<u8>>) -> Ran {
        self.finish(
            Command::new(BINARY)
                .args(arguments.split_whitespace())
                .write_stdin(input),
        )
    }

    /// Runs a line of `sh`, in which `cyclesmith` and `$CYCLESMITH` are the binary.
    pub(crate) fn shell(&self, line: &str) -> Ran {
        self.finish(&mut self.sh(line))
    }

    /// As [`Folder::shell`], for as long as it takes.
    pub(crate) fn patient_shell(&self, line: &str) -> Ran {
        Ran(self.sh(line).output().unwrap())
    }

    fn sh(&self, line: &str) -> Command {
        let (first, rest) = (Path::new(BINARY).parent().unwrap(), std::env::var("PATH"));
        let mut command = Command::new("sh");
        command
            .args(["-c", line])
            .current_dir(self.0.path())
            .env("CYCLESMITH", BINARY)
            .env("PATH", format!("{}:{}", first.display(), rest.unwrap()));
        command
    }

    fn finish(&self, command: &mut Command) -> Ran {
        let minutes = if is_emulated() { 50 } else { 5 };
        Ran(command
            .current_dir(self.0.path())
            .timeout(Duration::from_secs(60 * minutes))
            .output()
            .unwrap())
    }
}

/// Whether the binary runs under `.ci/emulate`, and so about ten times slower.
pub(crate) fn is_emulated() -> bool {
    std::env::var_os("CYCLESMITH_EMULATED").is_some()
}

impl Ran {
    /// Standard output, after a success.
    #[track_caller]
    pub(crate) fn bytes(self) -> Vec<u8> {
        assert!(
            self.0.status.success(),
            "{}: {}\nafter: {}",
            self.0.status,
            self.errors(),
            String::from_utf8_lossy(&self.0.stdout)
        );
        self.0.stdout
    }

    #[track_caller]
    pub(crate) fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    /// The rows of `--format json`.
    #[track_caller]
    pub(crate) fn rows(self) -> Vec<serde_json::Value> {
        serde_json::from_slice(&self.bytes()).unwrap()
    }

    #[track_caller]
    pub(crate) fn succeeds(self) {
        self.bytes();
    }

    /// Asserts the exit status, and a part of the message. Returns standard output.
    #[track_caller]
    pub(crate) fn fails(self, status: i32, message: &str) -> Vec<u8> {
        assert_eq!(self.0.status.code(), Some(status), "{}", self.errors());
        assert!(self.errors().contains(message), "{}", self.errors());
        self.0.stdout
    }

    pub(crate) fn errors(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }
}
