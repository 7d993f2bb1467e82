//! System calls on behalf of a program that doesn't know of them, and so must not notice them.

use std::ffi::{CStr, c_int};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::RawFd;
use std::{mem, ptr};

const CANCEL_DISABLE: c_int = 1;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
    static program_invocation_short_name: *const libc::c_char;
}

/// Runs `work` with the thread's cancellation put off, since that would unwind through our frames,
/// and then puts `errno` back.
pub(crate) fn unnoticed<T>(work: impl FnOnce() -> T) -> T {
    struct Restore {
        errno: c_int,
        cancellation: c_int,
    }
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: both belong to this thread.
            unsafe {
                pthread_setcancelstate(self.cancellation, &mut 0);
                *libc::__errno_location() = self.errno;
            }
        }
    }
    // SAFETY: as above.
    let _restore = unsafe {
        let (errno, mut cancellation) = (*libc::__errno_location(), 0);
        pthread_setcancelstate(CANCEL_DISABLE, &mut cancellation);
        Restore {
            errno,
            cancellation,
        }
    };
    work()
}

/// Where `getrandom` is refused, the crate of that name would keep a descriptor of the device, and go
/// on reading it after the program had closed and reused it.
pub(crate) fn random(bytes: &mut [u8]) -> io::Result<()> {
    unnoticed(|| {
        // SAFETY: it writes at most the length that it is given.
        let filled = bytes.is_empty()
            || unsafe { libc::getrandom(bytes.as_mut_ptr().cast(), bytes.len(), 0) }
                == bytes.len() as isize;
        match filled {
            true => Ok(()),
            false => File::open("/dev/urandom")?.read_exact(bytes),
        }
    })
}

/// Whether the program has more rights than the user who started it, and chose its folder.
pub(crate) fn is_privileged() -> bool {
    // SAFETY: it only reads what the kernel gave the process.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Says what is wrong with the configuration, but only to a terminal or from the `openssl` command.
/// In another program, descriptor 2 may be a client's connection, or a file of its own.
pub(crate) fn complain(message: &str) {
    // SAFETY: the C library sets it to a C string before any module is loaded.
    let program = unsafe { CStr::from_ptr(program_invocation_short_name) };
    if program.to_bytes().starts_with(b"openssl") || io::stderr().is_terminal() {
        write(
            libc::STDERR_FILENO,
            format!("cyclesmith: {message}\n").as_bytes(),
        );
    }
}

/// One `write`, which may fail but sends the program no signal.
pub(crate) fn write(descriptor: RawFd, bytes: &[u8]) {
    let mut before = signals(&[]);
    let held = signals(&[libc::SIGXFSZ, libc::SIGPIPE, libc::SIGTTOU]);
    // SAFETY: every pointer is to a live value of the type that the call takes.
    unsafe {
        if libc::pthread_sigmask(libc::SIG_BLOCK, &held, &mut before) != 0 {
            return;
        }
        // One that the program has blocked may be waiting for it already, and must go on waiting.
        let mut waiting = signals(&[]);
        let was_blocked = |signal| libc::sigismember(&before, signal) == 1;
        if was_blocked(libc::SIGXFSZ) || was_blocked(libc::SIGPIPE) {
            libc::sigpending(&mut waiting);
        }
        let failed = libc::write(descriptor, bytes.as_ptr().cast(), bytes.len()) < 0;
        let raised = match io::Error::last_os_error().raw_os_error().filter(|_| failed) {
            Some(libc::EFBIG) => Some(libc::SIGXFSZ),
            Some(libc::EPIPE) => Some(libc::SIGPIPE),
            _ => None,
        };
        if let Some(signal) = raised.filter(|&signal| libc::sigismember(&waiting, signal) == 0) {
            let taken = libc::sigtimedwait(&signals(&[signal]), ptr::null_mut(), &mem::zeroed());
            // Where a sandbox won't let it be taken, it must stay blocked.
            if taken < 0 && io::Error::last_os_error().raw_os_error() != Some(libc::EAGAIN) {
                libc::sigaddset(&mut before, signal);
            }
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
    }
}

fn signals(members: &[c_int]) -> libc::sigset_t {
    // SAFETY: a set of zeros is empty, and each member is a signal.
    unsafe {
        let mut set = mem::zeroed();
        for &signal in members {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}
