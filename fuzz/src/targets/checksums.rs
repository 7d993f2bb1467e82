//! Each line of a checksum list is a fault or a digest of the right length, and any file name
//! survives being listed and read back.

use std::path::Path;

use cyclesmith_crypto::Hash;
use cyclesmith_files::Input;
use cyclesmith_files::checksums::{self, List, Style, Verdict};
use cyclesmith_files::function::Function;

use crate::support::file_of;

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let digest = Hash::Sha256.digest(b"");
    let tagged = format!("\u{feff}# note\r\nSHA256 (a) = {digest}\r\nSHA2-256(b)= {digest}\r\n");
    let line = |hash: Function| {
        let digest = hash.digest(&mut &b""[..]).expect("it reads from memory");
        checksums::line(hash, &digest, Path::new("a\\b\nc"), Style::default())
    };
    let mut seeds: Vec<Vec<u8>> = Function::all().map(line).collect();
    seeds.push(tagged.encode_utf16().flat_map(u16::to_le_bytes).collect());
    seeds.extend([tagged.into(), format!("{digest} *a (b).txt").into()]);
    seeds
}

fn read(text: &[u8], hash: Option<Function>) -> List {
    let file = file_of(text);
    let mut input = Input::open(Some(file.path())).expect("just written");
    checksums::read(&mut input, hash).expect("under the size limit")
}

pub(super) fn check(input: &[u8]) -> bool {
    let list = read(input, Function::all().nth(input.len() % 32));
    for entry in &list.entries {
        assert_eq!(entry.digest.len(), entry.hash.output_len());
        assert!(entry.report(Verdict::Matches).ends_with(b": OK\n"));
    }
    let name = list
        .entries
        .first()
        .map(|entry| str::from_utf8(&entry.name));
    if let Some(name) = name.and_then(Result::ok).filter(|name| !name.is_empty()) {
        let line = checksums::line(
            Function::Fixed(Hash::Md5),
            &Hash::Md5.digest(b""),
            Path::new(name),
            Style::default(),
        );
        assert_eq!(read(&line, None).entries[0].name, name.as_bytes());
    }
    list.faults.is_empty()
}
