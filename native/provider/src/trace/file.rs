//! The trace's file. It is opened at load, so that a server's workers inherit it after they give up
//! their privileges or change their root. But its descriptor is then in the program's hands, which
//! may close it and give the number to a file of its own.

use std::ffi::c_void;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::{fmt, mem, ptr};

use crate::host;

/// A trace that was left on must not fill the disk. It goes on once the file is emptied.
const MAX_LEN: libc::off_t = 64 << 20;

/// The least number to take, by preference. A high one leaves the program the numbers that it
/// expects, and is the last that it would reuse.
const DESCRIPTORS: [RawFd; 3] = [1000, 100, 3];

pub(super) struct TraceFile {
    descriptor: RawFd,
    identity: (libc::dev_t, libc::ino_t),
    /// A mapping that is never touched. It keeps the inode's number from going to another file.
    pin: *mut c_void,
}

impl TraceFile {
    pub(super) fn open(path: &str) -> io::Result<Self> {
        let refuse = |why| Err(io::Error::other(why));
        if host::is_privileged() {
            return refuse("a program with raised privileges isn't traced");
        }
        // A pipe or a device may block, or act on being opened. A link may lead to the program's
        // output, as `/dev/stdout` does, or have been laid for a program that runs as root.
        let irregular = "name a regular file, and not a link, a pipe or a device";
        if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
            return refuse(irregular);
        }
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
        let mut options = File::options();
        options.read(true).append(true).create(true);
        let opened = options.mode(0o600).custom_flags(flags).open(path)?;
        let first = opened.as_raw_fd();
        let is_regular = |status: &libc::stat| status.st_mode & libc::S_IFMT == libc::S_IFREG;
        let Some(status) = status(first).filter(is_regular) else {
            return refuse(irregular);
        };
        // SAFETY: the descriptor is open, and the mapping is new.
        let file = unsafe {
            let copies = DESCRIPTORS
                .iter()
                .map(|&least| libc::fcntl(first, libc::F_DUPFD_CLOEXEC, least));
            Self {
                descriptor: { copies }
                    .find(|&copy| copy >= 0)
                    .ok_or_else(io::Error::last_os_error)?,
                identity: (status.st_dev, status.st_ino),
                pin: libc::mmap(
                    ptr::null_mut(),
                    1,
                    libc::PROT_NONE,
                    libc::MAP_PRIVATE,
                    first,
                    0,
                ),
            }
        };
        match file.pin {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(file),
        }
    }

    /// Writes the process's number and `text` as one line, or nothing. One write for each line keeps
    /// the lines of threads and processes apart.
    pub(super) fn append(&self, text: fmt::Arguments) {
        host::unnoticed(|| {
            // This comes first, so that a sandbox that refuses it, as sshd's does, sees no other call.
            if self.len_if_ours().is_some_and(|len| len < MAX_LEN) {
                let mut line = io::Cursor::new([0; 96]);
                if writeln!(line, "{} {text}", std::process::id()).is_ok() {
                    host::write(self.descriptor, &line.get_ref()[..line.position() as usize]);
                }
            }
        });
    }

    fn len_if_ours(&self) -> Option<libc::off_t> {
        let status = status(self.descriptor)?;
        ((status.st_dev, status.st_ino) == self.identity).then_some(status.st_size)
    }
}

impl Drop for TraceFile {
    fn drop(&mut self) {
        // SAFETY: each is released only if it is still ours.
        host::unnoticed(|| unsafe {
            if self.len_if_ours().is_some() {
                libc::close(self.descriptor);
            }
            if self.pin != libc::MAP_FAILED {
                libc::munmap(self.pin, 1);
            }
        });
    }
}

/// The call that the C library's own streams make, and so the one that sandboxes know. Rust's
/// `metadata` tries others first.
fn status(descriptor: RawFd) -> Option<libc::stat> {
    // SAFETY: zeros are a valid `stat`, and the call takes any number.
    unsafe {
        let mut status = mem::zeroed();
        (libc::fstat(descriptor, &mut status) == 0).then_some(status)
    }
}
