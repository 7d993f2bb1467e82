//! Decides which of the host's files a program can reach.
//!
//! A path is followed one name at a time, through every symbolic link and `..`, and it is the place
//! where it ends that must be allowed. The host is then given that place, with no link left in it.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::errno::{Answer, EACCES, ELOOP, ENOENT, ENOTDIR, Errno};

/// Linux's own limit.
const MOST_LINKS: u32 = 40;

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

/// The default allows nothing.
#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    pub(super) working_folder: PathBuf,
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    /// The allowed places as they were spelt, whose folders a path may pass through.
    spellings: Vec<PathBuf>,
}

impl Sandbox {
    /// Lets a program that starts in `folder` read what is under it.
    pub fn new(folder: &Path) -> io::Result<Self> {
        let working_folder = fs::canonicalize(folder)?;
        Ok(Sandbox {
            readable: vec![working_folder.clone()],
            working_folder,
            ..Sandbox::default()
        })
    }

    /// Lets it read a file, or all that is under a folder.
    pub fn allow_reading(&mut self, path: &Path) -> io::Result<()> {
        let path = self.working_folder.join(path);
        self.readable.push(fs::canonicalize(&path)?);
        self.spellings.push(path);
        Ok(())
    }

    /// Lets it write there too. The path need not exist, but its folder must.
    pub fn allow_writing(&mut self, path: &Path) -> io::Result<()> {
        let path = self.working_folder.join(path);
        let real = match (fs::canonicalize(&path), path.parent().zip(path.file_name())) {
            (Err(error), Some((folder, name))) if error.kind() == io::ErrorKind::NotFound => {
                fs::canonicalize(folder)?.join(name)
            }
            (real, _) => real?,
        };
        self.readable.push(real.clone());
        self.writable.push(real);
        self.spellings.push(path);
        Ok(())
    }

    pub(super) fn allows(&self, place: &Path, need: Need) -> bool {
        let roots = match need {
            Need::Read => &self.readable,
            Need::Write => &self.writable,
        };
        roots.iter().any(|root| place.starts_with(root))
    }

    fn is_on_the_way(&self, place: &Path) -> bool {
        let mut ends = self.readable.iter().chain(&self.spellings);
        self.allows(place, Need::Read) || ends.any(|end| end.starts_with(place))
    }

    /// Where an absolute path ends, which need not exist. A failure outside the allowed places is
    /// always the same, so that it tells nothing of what is there.
    pub(super) fn resolve(
        &self,
        path: &Path,
        need: Need,
        last: LastLink,
    ) -> Result<PathBuf, Refusal> {
        let mut place = PathBuf::from("/");
        match self.walk(path, last, &mut place) {
            Ok(()) if self.allows(&place, need) => Ok(place),
            Err(error) if self.allows(&place, Need::Read) => Err(Refusal::Failed(error)),
            _ => Err(Refusal::Forbidden),
        }
    }

    fn walk(&self, path: &Path, last: LastLink, place: &mut PathBuf) -> Answer<()> {
        let mut ahead = names_backwards(path);
        let mut links = 0;
        while let Some(name) = ahead.pop() {
            match name.to_str() {
                Some("/") => *place = "/".into(),
                Some("..") => _ = place.pop(),
                _ => place.push(name),
            }
            let is_last = ahead.is_empty();
            if !self.is_on_the_way(place) {
                return Err(EACCES);
            }
            let kind = match fs::symlink_metadata(&*place).map_err(Errno::from) {
                Err(ENOENT) if is_last => break,
                found => found?.file_type(),
            };
            if kind.is_symlink() && (!is_last || last == LastLink::Follow) {
                links += 1;
                if links > MOST_LINKS {
                    return Err(ELOOP);
                }
                ahead.extend(names_backwards(&fs::read_link(&*place)?));
                place.pop();
            } else if !is_last && !kind.is_dir() {
                return Err(ENOTDIR);
            }
        }
        Ok(())
    }
}

fn names_backwards(path: &Path) -> Vec<OsString> {
    let names = path.components().filter(|name| *name != Component::CurDir);
    names.rev().map(|name| name.as_os_str().into()).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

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
            ("work/loop", "loop".into()),
            ("links/data", "../data".into()),
        ] {
            symlink(to, top.join(link)).unwrap();
        }
        let mut sandbox = Sandbox::new(&top.join("work")).unwrap();
        sandbox.allow_reading(&top.join("links/data")).unwrap();
        sandbox.allow_writing(Path::new("out")).unwrap();
        sandbox.allow_writing(Path::new("log")).unwrap();
        let resolve = |path, need, last| sandbox.resolve(&top.join("work").join(path), need, last);

        use {LastLink::*, Need::*};
        for (path, need, last, end) in [
            ("in", Read, Follow, "work/in"),
            ("../work/./out/../in", Read, Follow, "work/in"),
            ("to-table", Read, Follow, "data/table"),
            ("../links/data/table", Read, Follow, "data/table"),
            ("out/new", Write, Follow, "work/out/new"),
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
            ("to-key", Read),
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
        for (path, error) in [("loop", ELOOP), ("in/x", ENOTDIR), ("absent/../in", ENOENT)] {
            assert_eq!(
                resolve(path, Read, Follow),
                Err(Refusal::Failed(error)),
                "{path}"
            );
        }
        let closed = Sandbox::default().resolve(&top, Read, Follow);
        assert_eq!(closed, Err(Refusal::Forbidden));
    }
}
