//! The manual's pages, and their fenced blocks.

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The README and every page under `docs/`.
pub(crate) fn pages() -> Vec<PathBuf> {
    let mut pages = vec![root().join("README.md")];
    let mut folders = vec![root().join("docs")];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|end| end == "md") {
                pages.push(path);
            }
        }
    }
    pages.sort();
    pages
}

pub(crate) enum Block<'a> {
    /// A listing whose first line is a comment with its file's name.
    File(&'a str, &'a str),
    /// Commands that each follow a `$`.
    Console(Vec<&'a str>),
    Script(&'a str),
    Other(&'a str),
}

pub(crate) fn blocks(page: &str) -> impl Iterator<Item = Block<'_>> {
    page.split("```").skip(1).step_by(2).map(|block| {
        let (language, text) = block.split_once('\n').unwrap();
        let first: Vec<&str> = text.lines().next().unwrap().split(' ').collect();
        match (language, &first[..]) {
            ("sh", _) => Block::Script(text),
            ("console", _) => Block::Console(
                text.lines()
                    .filter_map(|line| line.strip_prefix("$ "))
                    .collect(),
            ),
            (_, &["//" | "#", name] | &["/*", name, "*/"]) => Block::File(name, text),
            _ => Block::Other(text),
        }
    })
}
