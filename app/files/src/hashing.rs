//! Hashing many files on all cores.

use std::io;
use std::path::{Path, PathBuf};

use cyclesmith_crypto::{Hash, HashOutput, Hasher};
use rayon::prelude::*;

use crate::Input;
use crate::input::fill;

/// Files hashed between one burst of results and the next.
const GROUP: usize = 1024;

const BUFFER: usize = 128 << 10;

/// The digest of each file, in order. `-` is standard input.
pub fn digests(files: &[(Hash, PathBuf)]) -> impl Iterator<Item = io::Result<HashOutput>> {
    files.chunks(GROUP).flat_map(|group| {
        // Standard input may be named twice, so it is read in order and not by the pool.
        let pooled = |buffer: &mut Vec<u8>, (hash, path): &(Hash, PathBuf)| {
            (path.as_os_str() != "-").then(|| digest(*hash, path, buffer))
        };
        let results: Vec<_> = group
            .par_iter()
            .map_init(|| vec![0; BUFFER], pooled)
            .collect();
        let in_order = |(result, (hash, path)): (Option<_>, &(Hash, PathBuf))| {
            result.unwrap_or_else(|| digest(*hash, path, &mut vec![0; BUFFER]))
        };
        results.into_iter().zip(group).map(in_order)
    })
}

fn digest(hash: Hash, path: &Path, buffer: &mut [u8]) -> io::Result<HashOutput> {
    let (mut input, mut hasher) = (Input::open(Some(path))?, Hasher::new(hash));
    loop {
        let count = fill(&mut input, buffer)?;
        hasher.update(&buffer[..count]);
        if count < buffer.len() {
            return Ok(hasher.finish());
        }
    }
}
