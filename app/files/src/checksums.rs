//! The lines of `sha256sum` and its kin.

use std::io;
use std::path::{Path, PathBuf};

use crate::Input;
use crate::function::Function;
use crate::input::STANDARD_INPUT;

const MAX_LIST: u64 = 256 << 20;
/// With this many bad lines, it is some other kind of file.
pub const MAX_FAULTS: usize = 10_000;

/// One line of a list.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub hash: Function,
    pub digest: Vec<u8>,
    /// The file's name as listed, which need not be UTF-8.
    pub name: Vec<u8>,
}

pub struct List {
    pub entries: Vec<Entry>,
    /// A message, with its line number, for each line that isn't a checksum. Reading stops at
    /// [`MAX_FAULTS`] of them.
    pub faults: Vec<String>,
}

/// What a check found of one file.
#[derive(Clone, Copy)]
pub enum Verdict {
    Matches,
    Differs,
    Unreadable,
}

/// The forms of a line that `sha256sum` has flags for.
#[derive(Clone, Copy, Default)]
pub struct Style {
    /// `SHA256 (name) = DIGEST`.
    pub tagged: bool,
    /// A `*` before the name.
    pub binary: bool,
    /// Ends with a zero byte, and escapes nothing.
    pub zero: bool,
}

impl Entry {
    /// The file to check. If none has that very name, it is read as Windows would: with backslashes
    /// between folders, and without spaces at the end.
    pub fn path(&self) -> PathBuf {
        let slashed = |&byte| if byte == b'\\' { b'/' } else { byte };
        let relaxed: Vec<u8> = self.name.trim_ascii_end().iter().map(slashed).collect();
        let path = path_of(&self.name);
        if relaxed == self.name || path.exists() {
            path
        } else {
            path_of(&relaxed)
        }
    }

    /// The line that reports `verdict` on it.
    pub fn report(&self, verdict: Verdict) -> Vec<u8> {
        let verdict = match verdict {
            Verdict::Matches => "OK",
            Verdict::Differs => "FAILED",
            Verdict::Unreadable => "FAILED open or read",
        };
        let (mark, name) = match self.name.contains(&b'\n') {
            true => escape(&self.name),
            false => ("", self.name.clone()),
        };
        [mark.as_bytes(), &name, b": ", verdict.as_bytes(), b"\n"].concat()
    }
}

/// The line that `sha256sum` writes for a file.
pub fn line(hash: Function, digest: &[u8], path: &Path, style: Style) -> Vec<u8> {
    let (name, digest) = (path.as_os_str().as_encoded_bytes(), hex::encode(digest));
    let ((mark, name), end) = match style.zero {
        true => (("", name.to_vec()), '\0'),
        false => (escape(name), '\n'),
    };
    let (before, after) = if style.tagged {
        let tag = hash.name().to_uppercase().replace("512-", "512/");
        (format!("{mark}{tag} ("), format!(") = {digest}{end}"))
    } else {
        let mode = if style.binary { '*' } else { ' ' };
        (format!("{mark}{digest} {mode}"), end.into())
    };
    [before.as_bytes(), &name, after.as_bytes()].concat()
}

/// Reads GNU lines, and the tagged lines of BSD and OpenSSL. With no `hash`, each line's tag or
/// length chooses one.
pub fn read(input: &mut Input, hash: Option<Function>) -> io::Result<List> {
    let bytes = input.read_whole("a checksum list", MAX_LIST)?;
    Ok(parse(input.name(), &bytes, hash))
}

fn parse(name: &str, bytes: &[u8], hash: Option<Function>) -> List {
    let text = cyclesmith_text::decode(bytes);
    let line_end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    let mut list = List {
        entries: Vec::new(),
        faults: Vec::new(),
    };
    for (index, mut line) in text.split(|&byte| byte == line_end).enumerate() {
        // Joined lists keep each one's byte-order mark, and DOS ends a file with Ctrl-Z.
        line = line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(line)
            .trim_ascii_start();
        while let [rest @ .., b'\r'] = line {
            line = rest;
        }
        if matches!(line, [] | [0x1a] | [b'#' | b';', ..]) {
            continue;
        }
        let cause = match parse_line(line, hash) {
            Ok(entry) if entry.name == b"-" && name == STANDARD_INPUT => {
                "standard input holds the list, so it can't be checked too".into()
            }
            Ok(entry) => {
                list.entries.push(entry);
                continue;
            }
            Err(cause) => cause,
        };
        list.faults.push(format!("{name}:{}: {cause}", index + 1));
        if list.faults.len() == MAX_FAULTS {
            break;
        }
    }
    list
}

fn parse_line(line: &[u8], chosen: Option<Function>) -> Result<Entry, String> {
    const FORM: &str = "not a checksum line, which is a digest in hex, two spaces and a file name";
    let (escaped, line) = line
        .strip_prefix(b"\\")
        .map_or((false, line), |rest| (true, rest));
    let (tagged, digits, name) = split_gnu(line).or_else(|| split_tagged(line)).ok_or(FORM)?;
    let digest = hex::decode(digits).map_err(|_| FORM)?;
    let by_length = Function::all().find(|hash| hash.output_len() == digest.len());
    let hash = (tagged.or(chosen).or(by_length))
        .ok_or_else(|| format!("no hash has {} hex digits", digits.len()))?;
    if let Some(chosen) = chosen.filter(|&chosen| chosen.name() != hash.name()) {
        return Err(format!(
            "the line is for {}, not {}",
            hash.name(),
            chosen.name()
        ));
    }
    let Some(hash) = hash.at_len(digest.len()) else {
        return Err(format!(
            "the digest has {} hex digits, but {} has {}",
            digits.len(),
            hash.name(),
            2 * hash.output_len()
        ));
    };
    let name = if escaped {
        unescape(name).ok_or("the file name has a bad escape")?
    } else {
        name.to_vec()
    };
    Ok(Entry { hash, digest, name })
}

/// A line's hash if it names one, its hex digits and its file name.
type Parts<'a> = (Option<Function>, &'a [u8], &'a [u8]);

/// `DIGEST  name`, `DIGEST *name` or `DIGEST name`.
fn split_gnu(line: &[u8]) -> Option<Parts<'_>> {
    let (digits, rest) = line.split_at(line.iter().position(|byte| !byte.is_ascii_hexdigit())?);
    match rest {
        [b' ' | b'\t', b' ' | b'*', name @ ..] | [b' ' | b'\t', name @ ..] if !name.is_empty() => {
            Some((None, digits, name))
        }
        _ => None,
    }
}

/// `SHA256 (name) = DIGEST` or `SHA2-256(name)= DIGEST`.
fn split_tagged(line: &[u8]) -> Option<Parts<'_>> {
    let open = line.iter().position(|&byte| byte == b'(')?;
    let close = line.iter().rposition(|&byte| byte == b')')?;
    let tag = String::from_utf8_lossy(&line[..open]).trim().to_lowercase();
    let tag = tag
        .replace("sha2-", "sha")
        .replace("sha-", "sha")
        .replace("shake-", "shake")
        .replace(['/', 't'], "-");
    let hash = Function::all().find(|hash| hash.name() == tag)?;
    let digits = line[close + 1..]
        .trim_ascii()
        .strip_prefix(b"=")?
        .trim_ascii();
    Some((Some(hash), digits, line.get(open + 1..close)?))
}

const ESCAPES: [(u8, u8); 3] = [(b'\\', b'\\'), (b'\n', b'n'), (b'\r', b'r')];

/// The backslash that marks a line as escaped, if it needs one, and the name.
fn escape(name: &[u8]) -> (&'static str, Vec<u8>) {
    let mut escaped = Vec::new();
    for &byte in name {
        match ESCAPES.iter().find(|(raw, _)| *raw == byte) {
            Some(&(_, letter)) => escaped.extend([b'\\', letter]),
            None => escaped.push(byte),
        }
    }
    (if escaped.len() > name.len() { "\\" } else { "" }, escaped)
}

fn unescape(name: &[u8]) -> Option<Vec<u8>> {
    let (mut bytes, mut plain) = (name.iter(), Vec::new());
    while let Some(&byte) = bytes.next() {
        plain.push(match byte {
            b'\\' => {
                bytes
                    .next()
                    .and_then(|next| ESCAPES.iter().find(|(_, letter)| letter == next))?
                    .0
            }
            _ => byte,
        });
    }
    Some(plain)
}

fn path_of(name: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(name).into_owned().into();
}

#[cfg(test)]
mod tests {
    use cyclesmith_crypto::Hash;

    use super::*;

    #[test]
    fn every_dialect_gives_the_same_entry() {
        let digest = Hash::Sha256.digest(b"");
        let upper = digest.to_string().to_uppercase();
        for text in [
            format!("{digest}  a (b).txt\n"),
            format!("\u{feff}# comment\r\n\r\n{upper} *a (b).txt\r\n"),
            format!("{digest} a (b).txt"),
            format!("SHA256 (a (b).txt) = {digest}\r"),
            format!("SHA2-256(a (b).txt)= {digest}\n"),
        ] {
            let list = parse("list", text.as_bytes(), None);
            let expected = Entry {
                hash: Function::Fixed(Hash::Sha256),
                digest: digest.to_vec(),
                name: b"a (b).txt".into(),
            };
            assert_eq!(
                (list.entries, list.faults),
                (vec![expected], vec![]),
                "{text:?}"
            );
        }
    }

    #[test]
    fn awkward_names_survive_a_round_trip() {
        for name in ["back\\slash", "two\nlines", "return\r", " space ", "*star"] {
            let written = line(
                Function::Fixed(Hash::Md5),
                &Hash::Md5.digest(b""),
                Path::new(name),
                Style::default(),
            );
            assert_eq!(
                parse("list", &written, None).entries[0].name,
                name.as_bytes()
            );
        }
    }

    #[test]
    fn a_bad_line_is_named_and_the_rest_are_kept() {
        let text = format!(
            "nonsense\n{}  a\n{}  b\n",
            Hash::Md5.digest(b""),
            Hash::Sha1.digest(b"")
        );
        let list = parse("list", text.as_bytes(), Some(Function::Fixed(Hash::Sha1)));
        assert_eq!(list.entries.len(), 1);
        assert!(list.faults[0].starts_with("list:1: not a checksum line"));
        assert_eq!(
            list.faults[1],
            "list:2: the digest has 32 hex digits, but sha1 has 40"
        );
    }
}
