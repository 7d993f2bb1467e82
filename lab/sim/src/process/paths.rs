//! The calls that name a file, each of which goes through the sandbox.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use cap_std::fs::OpenOptions;

use super::descriptors::{ACCESS_MODE, Folder, Object, Open, READ_ONLY, WRITE_ONLY};
use super::errno::{
    Answer, EACCES, EEXIST, EINVAL, EISDIR, ELOOP, ENOENT, ENOTDIR, EOPNOTSUPP, ERANGE, Errno,
};
use super::sandbox::{LastLink, Need, Place, Refusal};
use super::status::Status;
use super::{Notice, Process, host, system};

pub(super) const WORKING_FOLDER: i32 = -100;

pub(super) const CREATE: u64 = 0o100;
const EXCLUSIVE: u64 = 0o200;
pub(super) const TRUNCATE: u64 = 0o1000;
pub(super) const APPEND: u64 = 0o2000;
const FOLDER_ONLY: u64 = 0o200_000;
const NO_FOLLOW: u64 = 0o400_000;
const NAMELESS: u64 = 0o20_000_000;

const AT_NO_FOLLOW: u64 = 0x100;
const AT_REMOVE_FOLDER: u64 = 0x200;
const AT_EMPTY_PATH: u64 = 0x1000;

/// A descriptor of the folder that a path starts from, and the path's address.
pub(super) type Named = [u64; 2];

fn last_link(keep: bool) -> LastLink {
    if keep {
        LastLink::Keep
    } else {
        LastLink::Follow
    }
}

impl Process<'_> {
    /// The devices and the kernel's files that every program has, none of which is the host's.
    fn device(&self, path: &Path) -> Option<Object> {
        Some(match path.to_str()? {
            "/dev/stdin" => Object::Input,
            "/dev/stdout" => Object::Output,
            "/dev/stderr" => Object::Errors,
            "/dev/null" => Object::Null,
            "/dev/zero" => Object::Zeros,
            "/dev/random" | "/dev/urandom" => Object::Random,
            other => Object::Text(Cursor::new(self.kernel_file(other)?.into()).into()),
        })
    }

    fn place(&mut self, [folder, path]: Named, need: Need, last: LastLink) -> Answer<Place> {
        let path = self.path(path)?;
        if path.as_os_str().is_empty() {
            return Err(ENOENT);
        }
        let whole = match path.is_absolute() || folder as i32 == WORKING_FOLDER {
            true => self.sandbox.working_folder.join(&path),
            false => match &self.opened(folder)?.object {
                Object::Folder(folder) => folder.path.join(&path),
                _ => return Err(ENOTDIR),
            },
        };
        let names_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let whole: PathBuf = whole.components().collect();
        match self.sandbox.resolve(&whole, need, last) {
            Ok(place) if names_folder && place.folder.is_file(&place.path) => Err(ENOTDIR),
            Ok(place) => Ok(place),
            Err(Refusal::Failed(error)) => Err(error),
            Err(Refusal::Forbidden) => {
                if !system::is_optional(&path) {
                    let writing = need == Need::Write;
                    self.notice(Notice::Refused { path, writing });
                }
                Err(EACCES)
            }
        }
    }

    pub(super) fn open(&mut self, named: Named, flags: u64, mode: u64) -> Answer {
        let object = match self.device(&self.path(named[1])?) {
            Some(device) => device,
            None => self.open_on_host(named, flags, mode)?,
        };
        self.install(Open::new(object, flags), 0)
    }

    fn open_on_host(&mut self, named: Named, flags: u64, mode: u64) -> Answer<Object> {
        let has = |wanted| flags & wanted == wanted;
        if has(NAMELESS) {
            return Err(EOPNOTSUPP);
        }
        let writes = flags & ACCESS_MODE != READ_ONLY || has(CREATE) || has(TRUNCATE);
        let need = if writes { Need::Write } else { Need::Read };
        let must_be_new = has(CREATE | EXCLUSIVE);
        let place = self.place(named, need, last_link(must_be_new || has(NO_FOLLOW)))?;
        match place.status().map_err(Errno::from) {
            Err(ENOENT) if has(CREATE) => {}
            Err(error) => return Err(error),
            Ok(_) if must_be_new => return Err(EEXIST),
            Ok(found) if found.is_symlink() => return Err(ELOOP),
            Ok(found) if found.is_dir() && writes => return Err(EISDIR),
            Ok(found) if found.is_dir() => {
                return Ok(Object::Folder(Folder {
                    handle: place.folder.open_dir(place.path)?,
                    path: place.absolute,
                    unlisted: None.into(),
                }));
            }
            Ok(_) if has(FOLDER_ONLY) => return Err(ENOTDIR),
            Ok(found) if found.is_file() => {}
            // A pipe or a device would not repeat, and might never answer.
            Ok(_) => return Err(EACCES),
        }
        if flags & ACCESS_MODE != WRITE_ONLY {
            // The program may read it all the same: it is the output that gives way.
            let _ = cyclesmith_target::files::announce(&place.absolute);
        }
        let mut options = OpenOptions::new();
        host::create_with_mode(&mut options, mode as u32 & 0o777);
        options
            .read(flags & ACCESS_MODE != WRITE_ONLY)
            .write(writes)
            .append(writes && has(APPEND))
            .create(has(CREATE))
            .truncate(false);
        let file = place.folder.open_with(place.path, &options)?;
        if has(TRUNCATE) {
            file.set_len(0)?;
        }
        Ok(Object::File(file))
    }

    pub(super) fn status(&mut self, named: Named, flags: u64) -> Answer<Status> {
        let path = self.path(named[1])?;
        if path.as_os_str().is_empty() && flags & AT_EMPTY_PATH != 0 {
            let open = self.opened(named[0])?;
            return self.describe(&open.object);
        }
        if let Some(device) = self.device(&path) {
            return self.describe(&device);
        }
        let place = self.place(named, Need::Read, last_link(flags & AT_NO_FOLLOW != 0))?;
        Ok(self.describe_file(&place.status()?))
    }

    pub(super) fn access(&mut self, named: Named, wanted: u64) -> Answer {
        const WRITABLE: u64 = 2;
        if self.device(&self.path(named[1])?).is_some() {
            return Ok(0);
        }
        let place = self.place(named, Need::Read, LastLink::Follow)?;
        let mut allowed = u64::from(host::mode(&place.status()?) >> 6);
        if !self.sandbox.allows(&place.absolute, Need::Write) {
            allowed &= !WRITABLE;
        }
        if wanted & !allowed & 7 == 0 {
            Ok(0)
        } else {
            Err(EACCES)
        }
    }

    pub(super) fn read_link(&mut self, named: Named, address: u64, length: u64) -> Answer {
        let place = self.place(named, Need::Read, LastLink::Keep)?;
        let target = place.folder.read_link_contents(place.path)?;
        let mut text = target.into_os_string().into_encoded_bytes();
        text.truncate(length as usize);
        self.put(address, &text)?;
        Ok(text.len() as u64)
    }

    pub(super) fn make_folder(&mut self, named: Named) -> Answer {
        let place = self.place(named, Need::Write, LastLink::Keep)?;
        place.folder.create_dir(place.path)?;
        Ok(0)
    }

    pub(super) fn remove(&mut self, named: Named, flags: u64) -> Answer {
        let place = self.place(named, Need::Write, LastLink::Keep)?;
        match flags & AT_REMOVE_FOLDER {
            0 => place.folder.remove_file(place.path)?,
            _ => place.folder.remove_dir(place.path)?,
        }
        Ok(0)
    }

    pub(super) fn rename(&mut self, old: Named, new: Named, flags: u64) -> Answer {
        if flags != 0 {
            return Err(EINVAL);
        }
        let old = self.place(old, Need::Write, LastLink::Keep)?;
        let new = self.place(new, Need::Write, LastLink::Keep)?;
        old.folder.rename(old.path, &new.folder, new.path)?;
        Ok(0)
    }

    pub(super) fn change_folder(&mut self, path: u64) -> Answer {
        let place = self.place([WORKING_FOLDER as u64, path], Need::Read, LastLink::Follow)?;
        if !place.status()?.is_dir() {
            return Err(ENOTDIR);
        }
        self.sandbox.working_folder = place.absolute;
        Ok(0)
    }

    pub(super) fn name_folder(&mut self, address: u64, length: u64) -> Answer {
        let text = [
            self.sandbox.working_folder.as_os_str().as_encoded_bytes(),
            &[0],
        ]
        .concat();
        if text.len() as u64 > length {
            return Err(ERANGE);
        }
        self.put(address, &text)?;
        Ok(text.len() as u64)
    }
}
