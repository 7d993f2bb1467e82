//! Hashing many files on all cores.

use std::io;
use std::path::{Path, PathBuf};

use cyclesmith_crypto::{HashOutput, batch};
use rayon::prelude::*;

use crate::Input;
use crate::function::Function;

/// Files hashed between one burst of results and the next.
const GROUP: usize = 4096;

/// Files up to this size are read whole, so that they can share the lanes of a batch.
const SMALL_FILE: u64 = 1 << 20;

/// The most files in a batch, and the bytes after which it takes no more.
const BATCH_FILES: usize = 64;
const BATCH_BYTES: u64 = 8 << 20;

type File = (Function, PathBuf);

/// The digest of each file, in order. `-` is standard input.
pub fn digests(files: &[File]) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    files.chunks(GROUP).flat_map(|group| {
        // A pipe may be named twice, or be written only after the one before it, so these go in order.
        let results = digest_regular_files(group).into_iter().zip(group);
        results.map(|(result, file)| result.unwrap_or_else(|| digest_alone(file)))
    })
}

/// A result for each of `files` that is a regular file.
fn digest_regular_files(files: &[File]) -> Vec<Option<io::Result<Vec<u8>>>> {
    let regular_size = |(_, path): &File| {
        let metadata = path.metadata().ok().filter(|_| path.as_os_str() != "-")?;
        metadata.is_file().then_some(metadata.len())
    };
    let sizes: Vec<_> = files.par_iter().map(regular_size).collect();
    let jobs = jobs(files, &sizes);
    let done = jobs.par_iter().with_max_len(1);
    let done: Vec<_> = done.map(|job| digest_together(files, job)).collect();
    let mut results: Vec<_> = files.iter().map(|_| None).collect();
    for (&index, result) in jobs.iter().flatten().zip(done.into_iter().flatten()) {
        results[index] = Some(result);
    }
    results
}

/// The regular files' indices, as jobs for the pool: a large file alone, small ones by their hash.
fn jobs(files: &[File], sizes: &[Option<u64>]) -> Vec<Vec<usize>> {
    let (mut jobs, mut batch, mut bytes) = (Vec::new(), Vec::<usize>::new(), 0);
    for (index, size) in sizes
        .iter()
        .enumerate()
        .filter_map(|(index, size)| Some((index, (*size)?)))
    {
        if size > SMALL_FILE || !matches!(files[index].0, Function::Fixed(_)) {
            jobs.push(vec![index]);
            continue;
        }
        let other_hash = batch
            .first()
            .is_some_and(|&first| files[first].0 != files[index].0);
        if other_hash || batch.len() == BATCH_FILES || bytes >= BATCH_BYTES {
            jobs.push(std::mem::take(&mut batch));
            bytes = 0;
        }
        batch.push(index);
        bytes += size;
    }
    jobs.extend((!batch.is_empty()).then_some(batch));
    jobs
}

fn digest_together(files: &[File], job: &[usize]) -> Vec<io::Result<Vec<u8>>> {
    let (Function::Fixed(hash), 2..) = (files[job[0]].0, job.len()) else {
        return vec![digest_alone(&files[job[0]])];
    };
    let read = |&index: &usize| open(&files[index].1)?.read_whole("a batch", SMALL_FILE);
    let contents: Vec<_> = job.iter().map(read).map(Result::ok).collect();
    let messages: Vec<&[u8]> = contents
        .iter()
        .map(|content| content.as_deref().unwrap_or_default())
        .collect();
    let digests = batch::digest(hash, &messages);
    // A file that has grown, or can't be read, gets its own try and its own error.
    let result = |((&index, content), digest): ((&usize, &Option<_>), HashOutput)| match content {
        Some(_) => Ok(digest.to_vec()),
        None => digest_alone(&files[index]),
    };
    job.iter().zip(&contents).zip(digests).map(result).collect()
}

fn digest_alone((hash, path): &File) -> io::Result<Vec<u8>> {
    hash.digest(&mut open(path)?)
}

/// As with `sha256sum * > SUMS`, the list that is being written may be among the files.
fn open(path: &Path) -> io::Result<Input> {
    Input::new(Some(path), None)
}
