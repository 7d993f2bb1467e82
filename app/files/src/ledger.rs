//! The files that this process reads and writes, so that no output lands on an input or on another
//! output. Files are told apart as the system tells them apart, so no link or spelling hides one.
//! Whichever of the two is opened second is refused.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use cyclesmith_crypto::{Hash, HashOutput};
use zeroize::Zeroizing;

use crate::error::invalid;
use crate::output::disk::folder_of;
use crate::output::standard_output;

/// Something that keeps what is written to it, as a pipe or a terminal does not.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
    },
    Path(PathBuf),
}

impl Identity {
    #[cfg(unix)]
    fn of(_: &Path, metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        crate::disk::stores(metadata).then(|| Self::Inode {
            device: metadata.dev(),
            number: metadata.ino(),
        })
    }

    #[cfg(not(unix))]
    fn of(path: &Path, metadata: &Metadata) -> Option<Self> {
        let path = path.canonicalize().ok();
        path.filter(|_| metadata.is_file()).map(Self::Path)
    }

    /// Of the file at `path`, or of the place if there is none yet.
    fn at(path: &Path) -> Option<Self> {
        if let Ok(metadata) = path.metadata() {
            return Self::of(path, &metadata);
        }
        let folder = folder_of(path).canonicalize().ok()?;
        Some(Self::Path(folder.join(path.file_name()?)))
    }
}

/// What may become of a file that is read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    Kept,
    /// A finished output may take its name, but nothing may write into it.
    Replaceable,
}

#[derive(Default)]
struct Ledger {
    inputs: BTreeMap<Identity, (String, Fate)>,
    /// The names of the outputs that are open.
    outputs: BTreeMap<Identity, String>,
    standard_output: Option<Identity>,
    /// A pipe doesn't say which file fed it, so these keys are known by their length and digest.
    piped_keys: Vec<(u64, HashOutput)>,
}

fn ledger() -> MutexGuard<'static, Ledger> {
    static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(|| {
        let metadata = standard_output().and_then(|file| file.metadata()).ok();
        Mutex::new(Ledger {
            standard_output: metadata.and_then(|found| Identity::of(Path::new(""), &found)),
            ..Ledger::default()
        })
    });
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn overlap(output: &str, input: &str) -> io::Error {
    let read_as = match input == output {
        true => String::new(),
        false => format!(" ({input})"),
    };
    let cause = format!("is also an input of this command{read_as}; name another output");
    invalid(output, cause)
}

/// Keeps every output off a file that is read without an [`Input`](crate::Input). A file that
/// isn't there is left for its reader to report.
pub fn protect(path: &Path) -> io::Result<()> {
    let metadata = path.metadata();
    metadata.map_or(Ok(()), |found| note_input(path, &found, Fate::Kept))
}

/// Notes the file even if it refuses it, so that a reader which goes on is still safe.
pub(crate) fn note_input(path: &Path, metadata: &Metadata, fate: Fate) -> io::Result<()> {
    let Some(identity) = Identity::of(path, metadata) else {
        return Ok(());
    };
    let (mut ledger, name) = (ledger(), path.display().to_string());
    if fate == Fate::Kept || !ledger.inputs.contains_key(&identity) {
        ledger.inputs.insert(identity.clone(), (name.clone(), fate));
    }
    match ledger.outputs.get(&identity) {
        Some(output) => Err(overlap(output, &name)),
        None if ledger.standard_output == Some(identity) => Err(overlap("standard output", &name)),
        None => Ok(()),
    }
}

pub(crate) fn note_piped_key(key: &[u8]) {
    let known_by = (key.len() as u64, Hash::Sha256.digest(key));
    ledger().piped_keys.push(known_by);
}

/// An open output's entry in the ledger, which goes when this is dropped.
pub(crate) struct Claim {
    name: String,
    path: PathBuf,
    in_place: bool,
    identity: Option<Identity>,
}

impl Claim {
    pub(crate) fn new(name: &str, path: &Path, in_place: bool) -> io::Result<Self> {
        let mut claim = Self {
            name: name.into(),
            path: path.into(),
            in_place,
            identity: None,
        };
        claim.check()?;
        if let Some(identity) = Identity::at(path) {
            let mut ledger = ledger();
            if ledger.outputs.contains_key(&identity) {
                drop(ledger);
                return Err(invalid(name, "is named for two outputs; give each its own"));
            }
            ledger.outputs.insert(identity.clone(), name.into());
            claim.identity = Some(identity);
        }
        Ok(claim)
    }

    /// Fails if what is now at the path has been read.
    pub(crate) fn check(&self) -> io::Result<()> {
        let Ok(metadata) = self.path.metadata() else {
            return Ok(());
        };
        let ledger = ledger();
        let input = Identity::of(&self.path, &metadata).and_then(|found| ledger.inputs.get(&found));
        if let Some((input, fate)) = input
            && (self.in_place || *fate == Fate::Kept)
        {
            return Err(overlap(&self.name, input));
        }
        let holds = |(len, digest): &(u64, HashOutput)| {
            let is_key =
                |bytes| **digest == *Hash::Sha256.digest(&Zeroizing::<Vec<u8>>::new(bytes));
            metadata.is_file() && metadata.len() == *len && fs::read(&self.path).is_ok_and(is_key)
        };
        match ledger.piped_keys.iter().any(holds) {
            true => Err(overlap(&self.name, "it holds the key")),
            false => Ok(()),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(identity) = &self.identity {
            ledger().outputs.remove(identity);
        }
    }
}
