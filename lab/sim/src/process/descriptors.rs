//! The calls on open files.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::rc::Rc;

use cap_std::fs::{Dir, File};

use super::channels::{Counter, Pipe};
use super::errno::{Answer, EBADF, EINVAL, EISDIR, EMFILE, ENOTDIR, EPIPE, ESPIPE};
use super::polling::Watcher;
use super::signals::SIGPIPE;
use super::{Process, Streams};

pub(super) const MOST_DESCRIPTORS: u64 = 256;
const MOST_VECTORS: u64 = 1024;

pub(super) const READ_ONLY: u64 = 0;
pub(super) const WRITE_ONLY: u64 = 1;
pub(super) const READ_WRITE: u64 = 2;
pub(super) const ACCESS_MODE: u64 = 3;
pub(super) const NON_BLOCKING: u64 = 0o4000;

pub(super) enum Object {
    Input,
    Output,
    Errors,
    Null,
    Zeros,
    Random,
    /// A file that the simulator makes up.
    Text(RefCell<Cursor<Vec<u8>>>),
    File(File),
    Folder(Folder),
    Pipe(Rc<Pipe>),
    Counter(Counter),
    Watcher(Watcher),
}

impl Object {
    /// Whether it has no place to seek to, and may have to be waited for.
    pub(super) fn is_stream(&self) -> bool {
        use Object::{Counter, Errors, Input, Output, Pipe, Watcher};
        matches!(
            self,
            Input | Output | Errors | Pipe(_) | Counter(_) | Watcher(_)
        )
    }
}

pub(super) struct Folder {
    pub(super) handle: Dir,
    /// Where it was when it was opened. A path that starts from it may lead out of it again.
    pub(super) path: PathBuf,
    /// The entries that are still to be listed, once that has begun.
    pub(super) unlisted: RefCell<Option<VecDeque<Vec<u8>>>>,
}

pub(super) struct Open {
    pub(super) object: Object,
    /// As `open` was given them, and `fcntl` has changed them.
    pub(super) flags: Cell<u64>,
}

pub(super) fn standard_streams() -> Vec<Option<Rc<Open>>> {
    let streams = [
        (Object::Input, READ_ONLY),
        (Object::Output, WRITE_ONLY),
        (Object::Errors, WRITE_ONLY),
    ];
    let mut all = Vec::from(streams.map(|(object, flags)| Some(Open::new(object, flags))));
    all.resize(MOST_DESCRIPTORS as usize, None);
    all
}

impl Open {
    pub(super) fn new(object: Object, flags: u64) -> Rc<Self> {
        let flags = flags.into();
        Rc::new(Open { object, flags })
    }

    pub(super) fn blocks(&self) -> bool {
        self.flags.get() & NON_BLOCKING == 0
    }

    pub(super) fn file(&self) -> Answer<&File> {
        match &self.object {
            Object::File(file) => Ok(file),
            _ => Err(ESPIPE),
        }
    }
}

impl Process<'_> {
    fn slot(&mut self, descriptor: u64) -> Answer<&mut Option<Rc<Open>>> {
        self.descriptors
            .get_mut(descriptor as u32 as usize)
            .ok_or(EBADF)
    }

    pub(super) fn opened(&mut self, descriptor: u64) -> Answer<Rc<Open>> {
        self.slot(descriptor)?.clone().ok_or(EBADF)
    }

    /// An open file whose access mode is not `barred`.
    pub(super) fn opened_unless(&mut self, descriptor: u64, barred: u64) -> Answer<Rc<Open>> {
        let open = Some(self.opened(descriptor)?);
        open.filter(|open| open.flags.get() & ACCESS_MODE != barred)
            .ok_or(EBADF)
    }

    pub(super) fn install(&mut self, open: Rc<Open>, least: u64) -> Answer {
        let free = (least..MOST_DESCRIPTORS).find(|&at| self.descriptors[at as usize].is_none());
        let free = free.ok_or(EMFILE)?;
        *self.slot(free)? = Some(open);
        Ok(free)
    }

    pub(super) fn close(&mut self, descriptor: u64) -> Answer {
        self.slot(descriptor)?.take().ok_or(EBADF)?;
        self.stir_waiters();
        Ok(0)
    }

    pub(super) fn duplicate_to(&mut self, old: u64, new: u64) -> Answer {
        *self.slot(new)? = Some(self.opened(old)?);
        self.stir_waiters();
        Ok(new)
    }

    pub(super) fn control(&mut self, descriptor: u64, command: u64, argument: u64) -> Answer {
        const DUPLICATE: u64 = 0;
        const GET_CLOSE_ON_EXEC: u64 = 1;
        const SET_CLOSE_ON_EXEC: u64 = 2;
        const GET_FLAGS: u64 = 3;
        const SET_FLAGS: u64 = 4;
        const DUPLICATE_CLOSE_ON_EXEC: u64 = 1030;
        let open = self.opened(descriptor)?;
        match command {
            DUPLICATE | DUPLICATE_CLOSE_ON_EXEC => self.install(open, argument),
            GET_CLOSE_ON_EXEC | SET_CLOSE_ON_EXEC => Ok(0),
            GET_FLAGS => Ok(open.flags.get()),
            SET_FLAGS => {
                (open.flags).update(|flags| flags & !NON_BLOCKING | argument & NON_BLOCKING);
                Ok(0)
            }
            _ => Err(EINVAL),
        }
    }

    pub(super) fn read(
        &mut self,
        streams: &mut Streams,
        [descriptor, address, length]: [u64; 3],
    ) -> Answer {
        let open = self.opened_unless(descriptor, WRITE_ONLY)?;
        let source: &mut dyn Read = match &open.object {
            Object::Text(text) => return self.fill(address, length, &mut *text.borrow_mut()),
            Object::Input => return self.read_input(streams, &open, [address, length]),
            Object::Pipe(pipe) => return self.read_pipe(&open, pipe, [address, length]),
            Object::Counter(counter) => {
                return self.read_counter(&open, counter, [address, length]);
            }
            Object::Watcher(_) => return Err(EINVAL),
            Object::File(file) => &mut &*file,
            Object::Zeros => &mut io::repeat(0),
            Object::Random => return self.random_bytes(address, length),
            Object::Folder(_) => return Err(EISDIR),
            Object::Null | Object::Output | Object::Errors => return Ok(0),
        };
        let count = self.fill(address, length, source)?;
        self.count_read(count);
        Ok(count)
    }

    pub(super) fn write(
        &mut self,
        streams: &mut Streams,
        [descriptor, address, length]: [u64; 3],
    ) -> Answer {
        let open = self.opened_unless(descriptor, READ_ONLY)?;
        let answer = match &open.object {
            Object::Output => self.drain(address, length, streams.output),
            Object::Errors => self.drain(address, length, streams.errors),
            Object::File(file) => self.drain(address, length, &mut &*file),
            Object::Pipe(pipe) => self.write_pipe(&open, pipe, [address, length]),
            Object::Counter(counter) => self.write_counter(&open, counter, [address, length]),
            Object::Watcher(_) => Err(EINVAL),
            _ => self.drain(address, length, &mut io::sink()),
        };
        if answer == Err(EPIPE) {
            self.raise(SIGPIPE);
        }
        answer
    }

    /// `readv` or `writev`.
    pub(super) fn each_vector(
        &mut self,
        [descriptor, vectors, count]: [u64; 3],
        mut transfer: impl FnMut(&mut Self, [u64; 3]) -> Answer,
    ) -> Answer {
        if count > MOST_VECTORS {
            return Err(EINVAL);
        }
        let mut total = 0;
        for index in 0..count {
            let [address, length] =
                self.longs(vectors.wrapping_add(2 * self.long_bytes() * index))?;
            match transfer(self, [descriptor, address, length]) {
                Ok(moved) if moved == length => total += moved,
                Ok(moved) => return Ok(total + moved),
                Err(error) if total == 0 => return Err(error),
                Err(_) => break,
            }
        }
        Ok(total)
    }

    /// `pread` or `pwrite`.
    pub(super) fn at_offset(
        &mut self,
        descriptor: u64,
        offset: u64,
        transfer: impl FnOnce(&mut Self) -> Answer,
    ) -> Answer {
        let open = self.opened(descriptor)?;
        let mut file = open.file()?;
        let before = file.stream_position()?;
        file.seek(SeekFrom::Start(offset))?;
        let moved = transfer(self);
        file.seek(SeekFrom::Start(before))?;
        moved
    }

    pub(super) fn seek(&mut self, descriptor: u64, offset: u64, whence: u64) -> Answer {
        let to = match whence {
            0 => SeekFrom::Start(offset),
            1 => SeekFrom::Current(offset as i64),
            2 => SeekFrom::End(offset as i64),
            _ => return Err(EINVAL),
        };
        let open = self.opened(descriptor)?;
        match &open.object {
            Object::Folder(folder) if to == SeekFrom::Start(0) => _ = folder.unlisted.take(),
            Object::Null | Object::Zeros | Object::Random => {}
            Object::Text(text) => return Ok(text.borrow_mut().seek(to)?),
            _ => return Ok(open.file()?.seek(to)?),
        }
        Ok(0)
    }

    pub(super) fn truncate(&mut self, descriptor: u64, length: u64) -> Answer {
        let open = self.opened_unless(descriptor, READ_ONLY)?;
        open.file()?.set_len(length)?;
        Ok(0)
    }

    pub(super) fn list(&mut self, descriptor: u64, address: u64, length: u64) -> Answer {
        let open = self.opened(descriptor)?;
        let Object::Folder(Folder {
            handle, unlisted, ..
        }) = &open.object
        else {
            return Err(ENOTDIR);
        };
        let mut entries = unlisted.take().map_or_else(|| self.entries(handle), Ok)?;
        let mut listed = Vec::new();
        while let Some(entry) =
            entries.pop_front_if(|entry| (listed.len() + entry.len()) as u64 <= length)
        {
            listed.extend(entry);
        }
        let too_short = listed.is_empty() && !entries.is_empty();
        unlisted.replace(Some(entries));
        if too_short {
            return Err(EINVAL);
        }
        self.put(address, &listed)?;
        Ok(listed.len() as u64)
    }
}
