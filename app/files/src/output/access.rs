//! Gives a new file the access rights of the one that it replaces, and never more.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// `new` must be its owner's alone until now. The set-user-ID and set-group-ID bits are left
/// behind, as any write to the old file would have cleared them.
#[cfg(unix)]
pub(super) fn copy(old_path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    // Only root may give a file away; anyone else can at most keep its group.
    let _ = fchown(new, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(new, None, Some(old.gid())));
    let (mut mode, mut acl) = (old.mode() & 0o777, acl::read(old_path)?);
    if new.metadata()?.gid() != old.gid() {
        mode = for_another_group(mode, acl.take().is_some());
    }
    acl::write(new, acl.as_deref())?;
    new.set_permissions(PermissionsExt::from_mode(mode))
}

/// People move between "group" and "others", so each gets only what both had. An ACL may have
/// denied somebody even that.
#[cfg(unix)]
fn for_another_group(mode: u32, had_acl: bool) -> u32 {
    let shared = if had_acl { 0 } else { (mode >> 3) & mode & 0o7 };
    (mode & 0o700) | (shared << 3) | shared
}

#[cfg(not(unix))]
pub(super) fn copy(_: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

#[cfg(target_os = "linux")]
mod acl {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
    use rustix::io::Errno;

    use super::{File, Path, io};

    const NAME: &str = "system.posix_acl_access";
    /// Linux's limit on any attribute.
    const MAX_LEN: usize = 64 << 10;

    pub(super) fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
        let mut acl = vec![0; MAX_LEN];
        match getxattr(path, NAME, &mut acl[..]) {
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(None),
            len => Ok(Some(acl[..len?].to_vec())),
        }
    }

    /// With no ACL, this removes the one that the file got from its folder.
    pub(super) fn write(file: &File, acl: Option<&[u8]>) -> io::Result<()> {
        match acl {
            Some(acl) => Ok(fsetxattr(file, NAME, acl, XattrFlags::empty())?),
            None => match fremovexattr(file, NAME) {
                Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
                removed => Ok(removed?),
            },
        }
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
mod acl {
    use super::{File, Path, io};

    pub(super) fn read(_: &Path) -> io::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    pub(super) fn write(_: &File, _: Option<&[u8]>) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::for_another_group;

    #[test]
    fn nobody_gains_when_the_group_is_lost() {
        for (old, new) in [
            (0o640, 0o600),
            (0o606, 0o600),
            (0o664, 0o644),
            (0o755, 0o755),
        ] {
            assert_eq!(for_another_group(old, false), new);
        }
        assert_eq!(for_another_group(0o666, true), 0o600);
    }
}
