//! Decides which of the host's files a program can reach.
//!
//! Every use of a file goes through a `cap-std` handle of an allowed folder, which no path can leave.
//! A link may lead from one allowed folder into another, so the host first says where a path ends,
//! and that chooses the handle.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata};

use super::errno::Errno;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Read,
    Write,
}

/// Whether a path that ends in a symbolic link means the link or what it points to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LastLink {
    Follow,
    Keep,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    Forbidden,
    Failed(Errno),
}

/// A file, or a folder with all that is under it. It need not exist.
#[derive(Clone, Debug)]
struct Grant {
    path: PathBuf,
    /// The folder that holds it, and its name there.
    parent: Arc<Dir>,
    name: PathBuf,
    writable: bool,
}

/// Where a path ends, in an allowed place.
pub(super) struct Place {
    pub(super) folder: Arc<Dir>,
    /// Relative to `folder`.
    pub(super) path: PathBuf,
    pub(super) absolute: PathBuf,
}

/// The default allows nothing.
#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    pub(super) working_folder: PathBuf,
    grants: Vec<Grant>,
    /// The folders on the way to the grants, which a path may pass through.
    approaches: Vec<PathBuf>,
}

impl Sandbox {
    /// Lets a program that starts in `folder` read what is under it.
    pub fn new(folder: &Path) -> io::Result<Self> {
        let mut sandbox = Sandbox {
            working_folder: fs::canonicalize(folder)?,
            ..Sandbox::default()
        };
        sandbox.allow_reading(Path::new("."))?;
        Ok(sandbox)
    }

    /// Lets it read a file, or all that is under a folder.
    pub fn allow_reading(&mut self, path: &Path) -> io::Result<()> {
        let given = self.working_folder.join(path);
        self.allow(&given, fs::canonicalize(&given)?, false)
    }

    /// Lets it write there too. The path need not exist, but its folder must.
    pub fn allow_writing(&mut self, path: &Path) -> io::Result<()> {
        let given = self.working_folder.join(path);
        let real = match (
            fs::canonicalize(&given),
            given.parent().zip(given.file_name()),
        ) {
            (Err(error), Some((folder, name))) if error.kind() == io::ErrorKind::NotFound => {
                fs::canonicalize(folder)?.join(name)
            }
            (real, _) => real?,
        };
        self.allow(&given, real, true)
    }

    /// The places that it may write.
    pub fn writable(&self) -> Vec<PathBuf> {
        let grants = self.grants.iter().filter(|grant| grant.writable);
        grants.map(|grant| grant.path.clone()).collect()
    }

    /// The same, but what seems to be writable place number `n` is really `folder/n`.
    pub fn writing_to_copies(&self, folder: &Path) -> io::Result<Self> {
        let parent = Arc::new(Dir::open_ambient_dir(folder, ambient_authority())?);
        let (writable, others): (Vec<_>, Vec<_>) = self
            .grants
            .iter()
            .cloned()
            .partition(|grant| grant.writable);
        let copies = writable
            .into_iter()
            .enumerate()
            .map(|(number, grant)| Grant {
                parent: parent.clone(),
                name: number.to_string().into(),
                ..grant
            });
        // The first grant that covers a path counts, so it reads back what it wrote.
        Ok(Self {
            grants: copies.chain(others).collect(),
            ..self.clone()
        })
    }

    fn allow(&mut self, given: &Path, path: PathBuf, writable: bool) -> io::Result<()> {
        self.approaches
            .extend(folders_passed(given).chain(folders_passed(&path)));
        let parent = Dir::open_ambient_dir(path.parent().unwrap_or(&path), ambient_authority())?;
        self.grants.push(Grant {
            parent: Arc::new(parent),
            name: path.file_name().unwrap_or(".".as_ref()).into(),
            path,
            writable,
        });
        Ok(())
    }

    fn grant(&self, absolute: &Path, need: Need) -> Option<&Grant> {
        let mut grants = self.grants.iter();
        grants.find(|grant| {
            absolute.starts_with(&grant.path) && (grant.writable || need == Need::Read)
        })
    }

    pub(super) fn allows(&self, absolute: &Path, need: Need) -> bool {
        self.grant(absolute, need).is_some()
    }

    /// Where an absolute path ends, which need not exist. A failure outside the allowed places is
    /// always the same, so that it tells nothing of what is there.
    pub(super) fn resolve(
        &self,
        path: &Path,
        need: Need,
        last: LastLink,
    ) -> Result<Place, Refusal> {
        // `../private/../work` would otherwise tell whether `private` exists.
        let may_pass =
            |folder: PathBuf| self.approaches.contains(&folder) || self.allows(&folder, Need::Read);
        if !folders_passed(path).all(may_pass) {
            return Err(Refusal::Forbidden);
        }
        let absolute = match (last, path.parent().zip(path.file_name())) {
            (LastLink::Keep, Some((folder, name))) => end_of(folder).join(name),
            _ => end_of(path),
        };
        let grant = self.grant(&absolute, need).ok_or(Refusal::Forbidden)?;
        let place = grant.place(absolute)?;
        let found = match last {
            LastLink::Follow => place.folder.metadata(&place.path),
            LastLink::Keep => place.status(),
        };
        match found {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(place),
        }
    }
}

impl Grant {
    fn place(&self, absolute: PathBuf) -> io::Result<Place> {
        let (folder, path) = match absolute.strip_prefix(&self.path) {
            Ok(inner) if inner != "" => (Arc::new(self.parent.open_dir(&self.name)?), inner.into()),
            _ => (self.parent.clone(), self.name.clone()),
        };
        Ok(Place {
            folder,
            path,
            absolute,
        })
    }
}

impl Place {
    pub(super) fn status(&self) -> io::Result<Metadata> {
        self.folder.symlink_metadata(&self.path)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        // `cap-std` reports a path that leaves its folder with an error of its own making.
        match (error.kind(), error.raw_os_error()) {
            (io::ErrorKind::PermissionDenied, None) => Refusal::Forbidden,
            _ => Refusal::Failed(error.into()),
        }
    }
}

fn folders_passed(path: &Path) -> impl Iterator<Item = PathBuf> {
    path.ancestors().skip(1).flat_map(fs::canonicalize)
}

/// [`fs::canonicalize`] for as much of a path as exists, with the rest as it is written.
fn end_of(path: &Path) -> PathBuf {
    let existing = |start| {
        Some((
            fs::canonicalize(start).ok()?,
            path.strip_prefix(start).ok()?,
        ))
    };
    let Some((real, rest)) = path.ancestors().find_map(existing) else {
        return path.into();
    };
    let mut names = rest.iter();
    let next = real.join(names.next().unwrap_or_default());
    // A link to a file that is still to be made ends there. A loop of links gives another error.
    let dangles = next.try_exists().is_ok_and(|exists| !exists);
    match fs::read_link(&next) {
        Ok(target) if dangles => end_of(&real.join(target)).iter().chain(names).collect(),
        _ => real.iter().chain(rest).collect(),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::process::errno::{ELOOP, ENOENT, ENOTDIR};

    #[test]
    fn a_path_counts_where_it_ends() {
        let scratch = tempfile::tempdir().unwrap();
        let top = fs::canonicalize(scratch.path()).unwrap();
        for folder in ["work/out", "work-not", "data", "secret/deep", "links"] {
            fs::create_dir_all(top.join(folder)).unwrap();
        }
        for file in ["work/in", "secret/key", "data/table"] {
            fs::write(top.join(file), "").unwrap();
        }
        for (link, to) in [
            ("work/to-key", top.join("secret/key")),
            ("work/to-deep", "../secret/deep".into()),
            ("work/to-table", "../data/table".into()),
            ("work/out/to-in", "../in".into()),
            ("work/out/dangling", "../../secret/new".into()),
            ("work/to-new", top.join("work/out/new")),
            ("work/to-absent", "../secret/absent".into()),
            ("work/through-key", "../secret/key/x".into()),
            ("work/loop", "loop".into()),
            ("links/data", "../data".into()),
        ] {
            symlink(to, top.join(link)).unwrap();
        }
        let mut sandbox = Sandbox::new(&top.join("work")).unwrap();
        sandbox.allow_reading(&top.join("links/data")).unwrap();
        sandbox.allow_writing(Path::new("out")).unwrap();
        sandbox.allow_writing(Path::new("log")).unwrap();
        let place = |path, need, last| sandbox.resolve(&top.join("work").join(path), need, last);
        let resolve = |path, need, last| place(path, need, last).map(|place| place.absolute);

        use {LastLink::*, Need::*};
        for (path, need, last, end) in [
            ("in", Read, Follow, "work/in"),
            ("../work/./out/../in", Read, Follow, "work/in"),
            ("to-table", Read, Follow, "data/table"),
            ("../links/data/table", Read, Follow, "data/table"),
            ("out/new", Write, Follow, "work/out/new"),
            ("to-new", Write, Follow, "work/out/new"),
            ("log", Write, Follow, "work/log"),
            ("out/to-in", Write, Keep, "work/out/to-in"),
        ] {
            assert_eq!(resolve(path, need, last), Ok(top.join(end)), "{path}");
        }
        for (path, need) in [
            ("in", Write),
            ("..", Read),
            ("../work-not", Read),
            ("../secret/key", Read),
            ("../secret/absent", Read),
            ("../secret/../work/in", Read),
            ("../absent/../work/in", Read),
            ("to-key", Read),
            ("to-absent", Read),
            ("through-key", Read),
            ("to-deep/../key", Read),
            ("out/../in", Write),
            ("out/to-in", Write),
            ("out/dangling", Write),
            ("to-table", Write),
        ] {
            assert_eq!(
                resolve(path, need, Follow),
                Err(Refusal::Forbidden),
                "{path}"
            );
        }
        for (path, error) in [("loop", ELOOP), ("in/x", ENOTDIR)] {
            assert_eq!(
                resolve(path, Read, Follow),
                Err(Refusal::Failed(error)),
                "{path}"
            );
        }
        for (path, need) in [("absent/../in", Read), ("out/absent/../../in", Write)] {
            let found = place(path, need, Follow).unwrap().status();
            assert_eq!(found.map_err(Errno::from).err(), Some(ENOENT), "{path}");
        }
        let latin = Path::new(OsStr::from_bytes(b"caf\xe9"));
        sandbox.allow_writing(latin).unwrap();
        let latin = top.join("work").join(latin);
        assert_eq!(
            sandbox.resolve(&latin, Write, Follow).unwrap().absolute,
            latin
        );
        let closed = Sandbox::default().resolve(&top, Read, Follow);
        assert_eq!(closed.err(), Some(Refusal::Forbidden));
    }
}
