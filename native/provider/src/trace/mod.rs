//! The record of work done, which shows that the provider is in use.

#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod file;

use std::ffi::CStr;
use std::fmt::Display;

use cyclesmith_crypto::public_key::KeyKind;

use self::file::TraceFile;
use crate::ffi::first_name;
use crate::host;

pub(crate) struct Trace(Option<TraceFile>);

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Encrypt,
    Decrypt,
    Hash,
}

impl Trace {
    /// A file that one program can't have is no reason for that program to lose the provider.
    pub(crate) fn open(path: Option<&str>) -> Self {
        Self(path.and_then(|path| {
            let complain = |error| host::complain(&format!("no trace: `trace = {path}`: {error}"));
            TraceFile::open(path).map_err(complain).ok()
        }))
    }

    pub(crate) fn record(&self, algorithm: impl Display, operation: &str, amount: u64) {
        if let Some(file) = &self.0 {
            file.append(format_args!("{algorithm} {operation} {amount}"));
        }
    }

    pub(crate) fn record_key(&self, kind: KeyKind, operation: &str, bytes: usize) {
        self.record(kind, operation, bytes as u64);
    }
}

/// Counts one context's bytes, and records them when it is dropped.
pub(crate) struct Meter {
    trace: &'static Trace,
    names: &'static CStr,
    /// By [`Operation`].
    bytes: [u64; 3],
}

impl Meter {
    #[inline]
    pub(crate) fn new(trace: &'static Trace, names: &'static CStr) -> Self {
        Self {
            trace,
            names,
            bytes: [0; _],
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, operation: Operation, bytes: usize) {
        let total = &mut self.bytes[operation as usize];
        *total = total.wrapping_add(bytes as u64);
    }

    #[cold]
    fn record(&self) {
        for (operation, bytes) in ["encrypt", "decrypt", "hash"].into_iter().zip(self.bytes) {
            if bytes > 0 {
                self.trace.record(first_name(self.names), operation, bytes);
            }
        }
    }
}

/// A copy starts from nothing, so that no byte is counted twice.
impl Clone for Meter {
    #[inline]
    fn clone(&self) -> Self {
        Self::new(self.trace, self.names)
    }
}

impl Drop for Meter {
    #[inline]
    fn drop(&mut self) {
        if self.trace.0.is_some() {
            self.record();
        }
    }
}
