//! Linux's error numbers.

use std::io::{self, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Errno(pub(super) u64);

/// What a system call gives.
pub(super) type Answer<T = u64> = Result<T, Errno>;

pub(super) const EPERM: Errno = Errno(1);
pub(super) const ENOENT: Errno = Errno(2);
pub(super) const ESRCH: Errno = Errno(3);
pub(super) const EINTR: Errno = Errno(4);
pub(super) const EIO: Errno = Errno(5);
pub(super) const EBADF: Errno = Errno(9);
pub(super) const EAGAIN: Errno = Errno(11);
pub(super) const ENOMEM: Errno = Errno(12);
pub(super) const EACCES: Errno = Errno(13);
pub(super) const EFAULT: Errno = Errno(14);
pub(super) const EEXIST: Errno = Errno(17);
pub(super) const ENODEV: Errno = Errno(19);
pub(super) const ENOTDIR: Errno = Errno(20);
pub(super) const EISDIR: Errno = Errno(21);
pub(super) const EINVAL: Errno = Errno(22);
pub(super) const EMFILE: Errno = Errno(24);
pub(super) const ENOTTY: Errno = Errno(25);
pub(super) const ESPIPE: Errno = Errno(29);
pub(super) const EPIPE: Errno = Errno(32);
pub(super) const ERANGE: Errno = Errno(34);
pub(super) const ENAMETOOLONG: Errno = Errno(36);
pub(super) const ENOSYS: Errno = Errno(38);
pub(super) const ELOOP: Errno = Errno(40);
pub(super) const EOPNOTSUPP: Errno = Errno(95);
pub(super) const ETIMEDOUT: Errno = Errno(110);

// A program never sees these three.
/// A signal has interrupted a call, which is made again if the handler was installed so.
pub(super) const RESTART: Errno = Errno(512);
/// The thread is to sleep.
pub(super) const BLOCKED: Errno = Errno(513);
/// The thread has ended, or has left its core with its result.
pub(super) const GONE: Errno = Errno(514);

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => ENOENT,
            ErrorKind::PermissionDenied => EACCES,
            ErrorKind::AlreadyExists => EEXIST,
            ErrorKind::CrossesDevices => Errno(18),
            ErrorKind::NotADirectory => ENOTDIR,
            ErrorKind::IsADirectory => EISDIR,
            ErrorKind::InvalidInput => EINVAL,
            ErrorKind::FileTooLarge => Errno(27),
            ErrorKind::StorageFull => Errno(28),
            ErrorKind::ReadOnlyFilesystem => Errno(30),
            ErrorKind::BrokenPipe => EPIPE,
            ErrorKind::InvalidFilename => ENAMETOOLONG,
            ErrorKind::DirectoryNotEmpty => Errno(39),
            // `ErrorKind` has no stable name for this one.
            _ if rustix::io::Errno::from_io_error(&error) == Some(rustix::io::Errno::LOOP) => ELOOP,
            _ => EIO,
        }
    }
}
