//! The record of work done, which shows that the provider is in use.

use std::ffi::CStr;
use std::fs::File;
use std::io::Write;

use crate::error::{Reason, Result};
use crate::ffi::first_name;

/// Opened at load, so that a server's workers inherit it after they give up their privileges.
pub(crate) struct Trace(Option<File>);

impl Trace {
    pub(crate) fn open(path: Option<&str>) -> Result<Self> {
        let open = |path| {
            let file = File::options().append(true).create(true).open(path);
            file.map_err(|error| {
                Reason::InvalidConfig.because(format!("`trace = {path}`: {error}"))
            })
        };
        path.map(open).transpose().map(Self)
    }

    /// One write for each line, so that the lines of threads and processes don't mix.
    pub(crate) fn record(&self, algorithm: &str, operation: &str, amount: u64) {
        if let Some(mut file) = self.0.as_ref() {
            let line = format!("{} {algorithm} {operation} {amount}\n", std::process::id());
            // A full disk must not stop a server.
            let _ = file.write_all(line.as_bytes());
        }
    }
}

/// Counts one context's bytes for one operation, and records them when it is dropped.
pub(crate) struct Meter {
    trace: &'static Trace,
    names: &'static CStr,
    operation: &'static str,
    bytes: u64,
}

impl Meter {
    pub(crate) fn new(
        trace: &'static Trace,
        names: &'static CStr,
        operation: &'static str,
    ) -> Self {
        Self {
            trace,
            names,
            operation,
            bytes: 0,
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, bytes: usize) {
        self.bytes = self.bytes.wrapping_add(bytes as u64);
    }
}

/// A copy starts from nothing, so that no byte is counted twice.
impl Clone for Meter {
    fn clone(&self) -> Self {
        Self::new(self.trace, self.names, self.operation)
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.trace.0.is_some() && self.bytes > 0 {
            let algorithm = first_name(self.names);
            self.trace.record(algorithm, self.operation, self.bytes);
        }
    }
}
