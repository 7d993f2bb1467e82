//! Standard input, which may be one side of a dialogue.

use std::io::{self, ErrorKind, Read};

use super::descriptors::{Object, Open};
use super::errno::{Answer, EAGAIN, EIO, ENOTTY};
use super::threads::Awaited;
use super::{Process, Streams};

#[derive(Default)]
pub(super) struct Input {
    /// Read from the host to see whether there was any.
    ahead: Option<u8>,
    /// Whether a person is at the standard streams.
    pub(super) is_at_terminal: bool,
    has_been_read: bool,
}

/// Ends where its source pauses.
struct UpToPause<'a>(&'a mut dyn Read);

impl Read for UpToPause<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(0),
            outcome => outcome,
        }
    }
}

impl Process<'_> {
    /// Whether a read would have something to say, if only that the input has ended.
    pub(super) fn has_input(&mut self, streams: &mut Streams) -> Answer<bool> {
        let mut byte = [0];
        if self.input.ahead.is_none() {
            match streams.input.read_exact(&mut byte) {
                Ok(()) => self.input.ahead = Some(byte[0]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(true)
    }

    /// Waits for as long as it takes. It fails at the end of the input.
    pub(super) fn input_byte(&mut self, streams: &mut Streams) -> Answer<u8> {
        while !self.has_input(streams)? {}
        self.input.ahead.take().ok_or(EIO)
    }

    /// Fills the whole buffer unless the input ends or pauses, so that the cycles don't depend on
    /// the pieces in which a pipe brings it.
    pub(super) fn read_input(
        &mut self,
        streams: &mut Streams,
        open: &Open,
        [address, length]: [u64; 2],
    ) -> Answer {
        self.check_writable(address, length)?;
        self.input.has_been_read = true;
        while length > 0 && !self.has_input(streams)? {
            if !open.blocks() {
                return Err(EAGAIN);
            }
            // With nothing else to run, the wait need not show in the program's time.
            if self.threads.all.len() > 1 || self.time_to_next_timer().is_some() {
                return self.wait(Awaited::Input, None);
            }
        }
        let Some(first) = self.input.ahead.take_if(|_| length > 0) else {
            return Ok(0);
        };
        let rest = UpToPause(streams.input);
        let count = self.fill(address, length, &mut [first].chain(rest))?;
        self.count_read(count);
        Ok(count)
    }

    /// A C library holds output back unless it is for a terminal, and that changes the cycles. So only
    /// a program that has begun a dialogue is told.
    pub(super) fn is_terminal(&self, object: &Object) -> bool {
        matches!(object, Object::Input | Object::Output)
            && self.input.is_at_terminal
            && self.input.has_been_read
    }

    pub(super) fn control_terminal(&mut self, request: u64, address: u64) -> Answer {
        const GET_SETTINGS: u64 = 0x5401;
        const SETTINGS_BYTES: usize = 36;
        match request {
            GET_SETTINGS => self.put(address, &[0; SETTINGS_BYTES]),
            _ => Err(ENOTTY),
        }
    }
}
