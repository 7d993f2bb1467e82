//! Finds the file that a name stands for: a built-in one, or one on disk.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cyclesmith_catalog::{self as catalog, Kind};
use cyclesmith_lang::{Diagnostic, Resolver, Source};
use cyclesmith_text::{decode, did_you_mean};

/// No description is this long, and a device such as `/dev/zero` never ends.
const MAX_BYTES: u64 = 4 << 20;

/// Is told of each file that the lab is about to read, and may refuse it.
pub type Watcher = fn(&Path) -> io::Result<()>;

static WATCHER: OnceLock<Watcher> = OnceLock::new();

/// Sets the process's one watcher.
pub fn watch(watcher: Watcher) {
    WATCHER.get_or_init(|| watcher);
}

/// Tells the watcher of a user's file. Whatever reads one without [`read`] calls this.
pub fn announce(path: &Path) -> io::Result<()> {
    WATCHER.get().map_or(Ok(()), |watcher| watcher(path))
}

/// Whether the user meant a file, and not a built-in name.
pub fn is_path(name: impl AsRef<OsStr>) -> bool {
    let name = name.as_ref().to_string_lossy();
    name.contains(['/', '\\'])
        || [".kernel", ".isa", ".toml"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// Opens `name`, which is built in or a path. A path in the file `from` is relative to that file.
pub fn open(
    kind: Kind,
    name: impl AsRef<OsStr>,
    from: Option<&Source>,
) -> Result<Arc<Source>, Diagnostic> {
    open_named(kind, name.as_ref(), from)
}

fn open_named(kind: Kind, given: &OsStr, from: Option<&Source>) -> Result<Arc<Source>, Diagnostic> {
    let name = &*given.to_string_lossy();
    if let Some(file) = catalog::find(kind, name) {
        return Ok(Source::new(file.path, file.text));
    }
    let folder = from.and_then(|from| from.path().parent());
    let path = folder.unwrap_or(Path::new("")).join(given);
    if is_path(name) || path.is_file() {
        return read(&path.components().collect::<std::path::PathBuf>());
    }
    let what = match kind {
        Kind::Kernel => "kernel",
        Kind::Isa => "instruction set",
        Kind::Machine => "machine",
    };
    let names: Vec<&str> = catalog::files(kind).map(|file| file.name).collect();
    let base = ["rv32", "rv64"]
        .into_iter()
        .find(|base| kind == Kind::Isa && name.starts_with(base));
    let hint =
        base.map(|base| format!("join a base and its extensions with `+`, as in `{base}+v+zbb`"));
    let message = match hint.or_else(|| did_you_mean(name, names.iter().copied())) {
        Some(question) => format!("there is no built-in {what} `{name}`: {question}"),
        None => format!(
            "there is no built-in {what} `{name}`: give a file's path, or one of {}",
            names.join(", ")
        ),
    };
    Err(Diagnostic::new(message))
}

/// Resolves imports with [`open`], and remembers the files.
pub struct Recorder {
    kind: Kind,
    opened: Mutex<Vec<Arc<Source>>>,
}

impl Recorder {
    pub fn new(kind: Kind) -> Self {
        Recorder {
            kind,
            opened: Mutex::default(),
        }
    }

    pub fn finish(self) -> Vec<Arc<Source>> {
        self.opened
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Resolver for Recorder {
    fn resolve(&self, name: &str, from: &Source) -> Result<Arc<Source>, String> {
        let source =
            open(self.kind, name, Some(from)).map_err(|error| error.message().to_owned())?;
        self.opened
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(source.clone());
        Ok(source)
    }
}

/// Reads a text file as editors save it: UTF-8 with or without a mark, or UTF-16 with one.
pub fn read(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    let name = path.display().to_string();
    announce(path).map_err(|error| Diagnostic::new(error.to_string()))?;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Diagnostic::unreadable(format!("can't read `{name}`: {error}")))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Diagnostic::new(format!(
            "`{name}` is over {} MiB, too long for a description",
            MAX_BYTES >> 20
        )));
    }
    if bytes.starts_with(b"\x7fELF") {
        return Err(Diagnostic::new(format!(
            "`{name}` is a compiled program, but a text file is needed here"
        )));
    }
    str::from_utf8(&decode(&bytes))
        .map(|text| Source::of_file(path.into(), with_line_feeds(text)))
        .map_err(|_| Diagnostic::new(format!("`{name}` is not UTF-8 text: save it as UTF-8")))
}

/// A carriage return alone ends a line too. Left as it is, the first comment would take in the file.
fn with_line_feeds(text: &str) -> String {
    let lines = text.split("\r\n").map(|line| line.replace('\r', "\n"));
    lines.collect::<Vec<_>>().join("\r\n")
}
