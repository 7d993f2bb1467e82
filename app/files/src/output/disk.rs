//! Making what was written survive a loss of power.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::error::during;

/// Forces a file to disk, and closes it.
pub fn finish(file: File) -> io::Result<()> {
    file.sync_all()?;
    close(file)
}

/// A network file system may report a full disk only here, and dropping a file ignores that.
pub(super) fn close(file: File) -> io::Result<()> {
    #[cfg(unix)]
    nix::unistd::close(file)?;
    #[cfg(not(unix))]
    drop(file);
    Ok(())
}

/// Forces the names in a folder to disk.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // A drop box can't be opened, and some file systems have no such call.
        Err(error) if matches!(error.kind(), PermissionDenied | InvalidInput | Unsupported) => {
            Ok(())
        }
        result => result,
    }
}

/// Makes a folder and those above it, and forces each new one to disk.
pub fn make_folder(folder: &Path) -> io::Result<()> {
    let is_new = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
    let new: Vec<&Path> = folder.ancestors().take_while(is_new).collect();
    fs::create_dir_all(folder)
        .and_then(|()| new.iter().try_for_each(|new| sync_folder(folder_of(new))))
        .map_err(|error| during("make", folder.display(), &error))
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Whether it keeps what is written to it: a regular file, or a disk.
pub(crate) fn stores(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_block_device(&metadata.file_type()) {
        return true;
    }
    metadata.is_file()
}
