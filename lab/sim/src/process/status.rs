//! What a program is told about a file. Whatever would differ between two runs is fixed: times,
//! owners, inode numbers, the order of a folder, and what the standard streams are joined to.

use std::collections::VecDeque;

use cap_std::fs::{Dir, Metadata};

use super::clock::START_SECONDS;
use super::descriptors::Object;
use super::errno::Answer;
use super::system::USER;
use super::{Process, host};

const PIPE: u64 = 0o010_600;
const DEVICE: u64 = 0o020_666;
const BLOCK_BYTES: u64 = 4096;

pub(super) struct Status {
    inode: u64,
    mode: u64,
    pub(super) size: u64,
}

impl Process<'_> {
    /// Numbers files in the order in which the program meets them.
    fn inode(&mut self, found: &Metadata) -> u64 {
        let next = self.inodes.len() as u64 + 2;
        *self.inodes.entry(host::identity(found)).or_insert(next)
    }

    /// As `struct stat`.
    pub(super) fn put_status(&mut self, address: u64, status: &Status) -> Answer {
        let Status { inode, mode, size } = *status;
        let (links, owners, time) = (1 << 32, USER << 32 | USER, START_SECONDS);
        let identity = [1, inode, links | mode, owners, 0, 0];
        let sizes = [size, BLOCK_BYTES, size.div_ceil(512)];
        let times = [time, 0, time, 0, time, 0, 0];
        self.put_words(address, &[&identity[..], &sizes, &times].concat())
    }

    /// As `struct statx`, with the fields that `stat` has.
    pub(super) fn put_extended_status(&mut self, address: u64, status: &Status) -> Answer {
        const BASIC_FIELDS: u64 = 0x7ff;
        let Status { inode, mode, size } = *status;
        let identity = [
            BLOCK_BYTES << 32 | BASIC_FIELDS,
            0,
            USER << 32 | 1,
            mode << 32 | USER,
        ];
        let sizes = [inode, size, size.div_ceil(512), 0];
        let (times, devices) = ([START_SECONDS, 0].repeat(4), [0, 1 << 32]);
        self.put_words(
            address,
            &[&identity[..], &sizes, &times, &devices, &[0; 14]].concat(),
        )
    }

    pub(super) fn describe_file(&mut self, found: &Metadata) -> Status {
        Status {
            inode: self.inode(found),
            mode: host::mode(found).into(),
            size: if found.is_dir() {
                BLOCK_BYTES
            } else {
                found.len()
            },
        }
    }

    pub(super) fn describe(&mut self, object: &Object) -> Answer<Status> {
        let (mode, size) = match object {
            Object::File(file) => return Ok(self.describe_file(&file.metadata()?)),
            Object::Folder(folder) => return Ok(self.describe_file(&folder.handle.dir_metadata()?)),
            Object::Text(text) => (DEVICE, text.borrow().get_ref().len() as u64),
            _ if object.is_stream() && !self.is_terminal(object) => (PIPE, 0),
            _ => (DEVICE, 0),
        };
        Ok(Status {
            inode: 1,
            mode,
            size,
        })
    }

    /// A folder's entries by name, as `getdents64` lays them out.
    pub(super) fn entries(&mut self, folder: &Dir) -> Answer<VecDeque<Vec<u8>>> {
        let own = folder.dir_metadata()?;
        let mut found = vec![(".".into(), own.clone()), ("..".into(), own)];
        for entry in folder.entries()? {
            let entry = entry?;
            found.push((entry.file_name(), entry.metadata()?));
        }
        found[2..].sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let entries = (1u64..).zip(found).map(|(next, (name, found))| {
            let length = (20 + name.len()).next_multiple_of(8);
            let mut entry = [self.inode(&found), next].map(u64::to_le_bytes).concat();
            entry.extend((length as u16).to_le_bytes());
            entry.push((host::mode(&found) >> 12) as u8);
            entry.extend(name.as_encoded_bytes());
            entry.resize(length, 0);
            entry
        });
        Ok(entries.collect())
    }
}
