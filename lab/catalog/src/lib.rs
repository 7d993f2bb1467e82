//! The built-in kernels, instruction sets and machines, as the text files they are.
//!
//! This crate is internal to Cyclesmith: its interface may change in any release.

#![forbid(unsafe_code)]

/// The three kinds of file that the lab reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Kernel,
    Isa,
    Machine,
}

/// One embedded file.
#[derive(Debug)]
pub struct File {
    pub kind: Kind,
    /// The path below the kind's folder, without the extension: `4w`.
    pub name: &'static str,
    /// The path below the catalog, as errors show it: `machines/4w.toml`.
    pub path: &'static str,
    pub text: &'static str,
}

static FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Every built-in file, by kind and then by name.
pub fn all() -> &'static [File] {
    FILES
}

/// The built-in files of one kind, by name.
pub fn files(kind: Kind) -> impl Iterator<Item = &'static File> {
    FILES.iter().filter(move |file| file.kind == kind)
}

/// The built-in file of this kind and name, in any letter case.
pub fn find(kind: Kind, name: &str) -> Option<&'static File> {
    files(kind).find(|file| file.name.eq_ignore_ascii_case(name))
}
