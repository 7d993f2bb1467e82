//! Undoes gzip and UTF-16, in a stream.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

use super::Error;

const HEAD: usize = 256 << 10;

const OTHER_PACKINGS: [(&[u8], &str); 5] = [
    (
        b"PK\x03\x04",
        "a zip archive or a workbook; unpack it, or save it as CSV",
    ),
    (b"\xd0\xcf\x11\xe0", "a workbook; save it as CSV"),
    (b"BZh9", "packed with bzip2; pipe it through `bzcat`"),
    (b"\xfd7zXZ", "packed with xz; pipe it through `xzcat`"),
    (
        b"\x28\xb5\x2f\xfd",
        "packed with zstd; pipe it through `zstdcat`",
    ),
];

/// A stream whose start can be looked at.
pub(super) struct Peeked<'a> {
    pub(super) head: Vec<u8>,
    rest: Box<dyn Read + 'a>,
}

impl<'a> Peeked<'a> {
    fn new(mut rest: Box<dyn Read + 'a>) -> io::Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
        Ok(Self { head, rest })
    }

    pub(super) fn may_have_more(&self) -> bool {
        self.head.len() == HEAD
    }

    pub(super) fn whole(self) -> Box<dyn Read + 'a> {
        Box::new(Cursor::new(self.head).chain(self.rest))
    }
}

pub(super) fn unpacked<'a>(input: Box<dyn Read + 'a>) -> Result<Peeked<'a>, Error> {
    let mut input = Peeked::new(input)?;
    if input.head.starts_with(b"\x1f\x8b") {
        input = Peeked::new(Box::new(Gzip(MultiGzDecoder::new(input.whole()))))?;
    }
    match OTHER_PACKINGS
        .iter()
        .find(|(magic, _)| input.head.starts_with(magic))
    {
        Some((_, what)) => Err(Error::Content(format!("it is {what}"))),
        None => Ok(input),
    }
}

pub(super) fn decoded(input: Peeked<'_>) -> io::Result<Peeked<'_>> {
    Peeked::new(Box::new(cyclesmith_text::decoder(input.whole())))
}

struct Gzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof
            | io::ErrorKind::InvalidInput
            | io::ErrorKind::InvalidData => {
                let cause = format!("its gzip data is cut short or damaged ({error})");
                io::Error::other(Error::Content(cause))
            }
            _ => error,
        })
    }
}
