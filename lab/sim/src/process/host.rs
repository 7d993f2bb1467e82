//! The few things about files that differ between hosts.

pub(super) use system::{create_with_mode, identity, mode, path_from_bytes};

#[cfg(unix)]
mod system {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::path::PathBuf;

    use cap_std::fs::{Metadata, MetadataExt, OpenOptions, OpenOptionsExt};

    pub(in crate::process) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
        OsStr::from_bytes(bytes).into()
    }

    pub(in crate::process) fn mode(found: &Metadata) -> u32 {
        found.mode()
    }

    pub(in crate::process) fn identity(found: &Metadata) -> (u64, u64) {
        (found.dev(), found.ino())
    }

    pub(in crate::process) fn create_with_mode(options: &mut OpenOptions, mode: u32) {
        options.mode(mode);
    }
}

#[cfg(not(unix))]
mod system {
    use std::path::PathBuf;

    use cap_std::fs::{Metadata, OpenOptions};

    pub(in crate::process) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
        String::from_utf8_lossy(bytes).into_owned().into()
    }

    pub(in crate::process) fn mode(found: &Metadata) -> u32 {
        if found.is_dir() { 0o040_755 } else { 0o100_644 }
    }

    pub(in crate::process) fn identity(_: &Metadata) -> (u64, u64) {
        (0, 0)
    }

    pub(in crate::process) fn create_with_mode(_: &mut OpenOptions, _: u32) {}
}
