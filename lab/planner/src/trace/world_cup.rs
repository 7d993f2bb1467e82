//! WorldCup98's binary log: records of 20 bytes, big-endian.

use std::io::{self, BufReader, Read};

use super::stamp::{SECOND, Stamp};
use super::{Flaw, Record};

const RECORD: usize = 20;
const NO_SIZE: u32 = u32::MAX;

pub(super) struct WorldCup<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    raw: Vec<u8>,
    /// Of the latest record, from 1.
    pub(super) number: u64,
}

/// No text passes: it has no bytes as low as a method's.
pub(super) fn recognise(head: &[u8]) -> bool {
    let records = head.as_chunks().0;
    2 * records
        .iter()
        .filter(|record| parse(record).is_some())
        .count()
        > records.len()
}

impl<'a> WorldCup<'a> {
    pub(super) fn new(input: Box<dyn Read + 'a>) -> Self {
        Self {
            input: BufReader::new(input),
            raw: Vec::with_capacity(2 * RECORD),
            number: 0,
        }
    }

    pub(super) fn next(&mut self) -> io::Result<Option<Result<Record, Flaw>>> {
        self.raw.clear();
        self.input
            .by_ref()
            .take(RECORD as u64)
            .read_to_end(&mut self.raw)?;
        self.number += 1;
        Ok(match self.raw.first_chunk() {
            Some(record) => {
                Some(parse(record).ok_or_else(|| "its time, method or type is out of range".into()))
            }
            None if self.raw.is_empty() => None,
            None => Some(Err("the file ends in the middle of it".into())),
        })
    }
}

fn parse(record: &[u8; RECORD]) -> Option<Record> {
    let word = |place: usize| u32::from_be_bytes(record.as_chunks().0[place]);
    let (time, client, size, method, kind) = (word(0), word(1), word(3), record[16], record[18]);
    // From 1987 to 2038.
    ((1 << 29..1 << 31).contains(&time) && method <= 8 && kind <= 12).then(|| Record {
        stamp: Stamp::new(i64::from(time) * SECOND, true),
        session: client.into(),
        bytes: (size != NO_SIZE).then_some(size.into()),
    })
}
