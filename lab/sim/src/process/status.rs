//! What a program is told about a file. Whatever would differ between two runs is fixed: times,
//! owners, inode numbers, the order of a folder, and what the standard streams are joined to.

use std::collections::VecDeque;

use cap_std::fs::{Dir, Metadata};

use super::calls::USER;
use super::clock::START_SECONDS;
use super::descriptors::Object;
use super::errno::Answer;
use super::{Process, host};

const PIPE: u64 = 0o010_600;
const DEVICE: u64 = 0o020_666;
const BLOCK_BYTES: u64 = 4096;

impl Process<'_> {
    /// Numbers files in the order in which the program meets them.
    fn inode(&mut self, found: &Metadata) -> u64 {
        let next = self.inodes.len() as u64 + 2;
        *self.inodes.entry(host::identity(found)).or_insert(next)
    }

    fn put_status(&mut self, address: u64, inode: u64, mode: u64, size: u64) -> Answer {
        let (links, owners, time) = (1 << 32, USER << 32 | USER, START_SECONDS);
        let identity = [1, inode, links | mode, owners, 0, 0];
        let sizes = [size, BLOCK_BYTES, size.div_ceil(512)];
        let times = [time, 0, time, 0, time, 0, 0];
        self.put_words(address, &[&identity[..], &sizes, &times].concat())
    }

    pub(super) fn describe_file(&mut self, found: &Metadata, address: u64) -> Answer {
        let size = if found.is_dir() {
            BLOCK_BYTES
        } else {
            found.len()
        };
        let inode = self.inode(found);
        self.put_status(address, inode, host::mode(found).into(), size)
    }

    pub(super) fn describe(&mut self, object: &Object, address: u64) -> Answer {
        match object {
            Object::File(file) => self.describe_file(&file.metadata()?, address),
            Object::Folder(folder) => self.describe_file(&folder.handle.dir_metadata()?, address),
            Object::Input | Object::Output | Object::Errors => self.put_status(address, 1, PIPE, 0),
            Object::Null | Object::Zeros | Object::Random => self.put_status(address, 1, DEVICE, 0),
        }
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
