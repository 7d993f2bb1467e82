//! RISC-V's semihosting, by which a program asks its debugger for files, the time and its end. The
//! operations are Arm's, and files are reached as a Linux program reaches them.

use std::io::Cursor;

use crate::fault::{Fault, Reason};
use crate::process::clock::{SECOND, START_SECONDS, TICKS_PER_SECOND};
use crate::process::descriptors::{Object, Open, READ_ONLY, READ_WRITE, WRITE_ONLY};
use crate::process::errno::{Answer, EINVAL, ENOSYS, Errno};
use crate::process::paths::{APPEND, CREATE, Named, TRUNCATE, WORKING_FOLDER};
use crate::process::{Notice, Process, Streams};

/// `ebreak`, between two shifts that do nothing.
pub const CALL: [u32; 3] = [0x01f0_1013, 0x0010_0073, 0x4070_5013];

const OPEN: u64 = 0x01;
const CLOSE: u64 = 0x02;
const WRITE_BYTE: u64 = 0x03;
const WRITE_TEXT: u64 = 0x04;
const WRITE: u64 = 0x05;
const READ: u64 = 0x06;
const READ_BYTE: u64 = 0x07;
const IS_ERROR: u64 = 0x08;
const IS_TERMINAL: u64 = 0x09;
const SEEK: u64 = 0x0a;
const FILE_LENGTH: u64 = 0x0c;
const REMOVE: u64 = 0x0e;
const RENAME: u64 = 0x0f;
const CLOCK: u64 = 0x10;
const TIME: u64 = 0x11;
const LAST_ERROR: u64 = 0x13;
const COMMAND_LINE: u64 = 0x15;
const HEAP_INFO: u64 = 0x16;
const EXIT: u64 = 0x18;
const EXIT_EXTENDED: u64 = 0x20;
const ELAPSED: u64 = 0x30;
const TICK_FREQUENCY: u64 = 0x31;

const FAILED: u64 = u64::MAX;
const APPLICATION_EXIT: u64 = 0x2_0026;
/// A magic number, and bits for `EXIT_EXTENDED` and for standard error.
const FEATURES: &[u8] = b"SHFB\x03";
/// picolibc's `clock` takes a tick to be this long, whatever it is told.
const TICK_NANOSECONDS: u64 = 1000;
/// picolibc's `getchar` takes a failure for the byte 0xff, so a loop that waits for `EOF` never ends.
const MOST_READS_PAST_END: u32 = 100;

pub(super) struct Semihosting {
    /// With its closing zero.
    command_line: Vec<u8>,
    last_error: u64,
    reads_past_end: u32,
}

pub(super) fn is_call(process: &Process, fault: &Fault) -> bool {
    let around = process.bytes(fault.address.wrapping_sub(4), 12);
    matches!(fault.reason, Reason::Trap(_))
        && around.as_deref() == Ok(CALL.map(u32::to_le_bytes).as_flattened())
}

fn named(path: u64) -> Named {
    [WORKING_FOLDER as u64, path]
}

impl Semihosting {
    pub(super) fn new(arguments: &[Vec<u8>]) -> Self {
        Semihosting {
            command_line: [arguments.join(&b' '), vec![0]].concat(),
            last_error: 0,
            reads_past_end: 0,
        }
    }

    pub(super) fn serve(&mut self, process: &mut Process, streams: &mut Streams) {
        let abi = process.abi;
        let [operation, argument, ..] = abi
            .arguments
            .map(|at| process.simulator.register(at) as u64);
        let answer = self.answer(process, streams, operation, argument);
        let result = answer.unwrap_or_else(|Errno(error)| {
            self.last_error = error;
            FAILED
        });
        process.simulator.set_register(abi.result, result.into());
    }

    /// For most operations, `block` is the address of their arguments.
    fn answer(
        &mut self,
        process: &mut Process,
        streams: &mut Streams,
        operation: u64,
        block: u64,
    ) -> Answer {
        let now = process.simulator.hart().clock().nanoseconds();
        let first = process.longs(block).map(|[first]| first);
        match operation {
            OPEN => open(process, process.longs(block)?),
            CLOSE => process.close(first?),
            WRITE_BYTE => print(process, streams, block, 1),
            WRITE_TEXT => {
                let is_text = |&length: &u64| {
                    process
                        .bytes(block + length, 1)
                        .is_ok_and(|byte| *byte != [0])
                };
                print(
                    process,
                    streams,
                    block,
                    (0..).take_while(is_text).count() as u64,
                )
            }
            WRITE | READ => {
                let part @ [_, _, length] = process.longs(block)?;
                let moved = match operation {
                    WRITE => process.write(streams, part),
                    _ => process.read(streams, part),
                };
                // Both say how much they left undone.
                Ok(length
                    - moved
                        .inspect_err(|error| self.last_error = error.0)
                        .unwrap_or(0))
            }
            READ_BYTE => {
                let byte = process.input_byte(streams).inspect_err(|_| {
                    self.reads_past_end += 1;
                    if self.reads_past_end == MOST_READS_PAST_END {
                        process.notice(Notice::InputEnded);
                        process.exit_with(1);
                    }
                })?;
                process.count_read(1);
                Ok(byte.into())
            }
            IS_ERROR => Ok(first? >> (process.abi.word_bits - 1)),
            IS_TERMINAL => {
                let object = &process.opened(first?)?.object;
                Ok(matches!(object, Object::Input | Object::Output | Object::Errors).into())
            }
            SEEK => {
                let [file, place] = process.longs(block)?;
                process.seek(file, place, 0).and(Ok(0))
            }
            FILE_LENGTH => {
                let open = process.opened(first?)?;
                Ok(process.describe(&open.object)?.size)
            }
            REMOVE => process.remove(named(first?), 0),
            RENAME => {
                let [old, _, new] = process.longs(block)?;
                process.rename(named(old), named(new), 0)
            }
            CLOCK => Ok(now / (SECOND / TICKS_PER_SECOND)),
            TIME => Ok(START_SECONDS + now / SECOND),
            ELAPSED => process.put_words(block, &[now / TICK_NANOSECONDS]),
            TICK_FREQUENCY => Ok(SECOND / TICK_NANOSECONDS),
            LAST_ERROR => Ok(self.last_error),
            COMMAND_LINE => {
                let ([buffer, room], length) =
                    (process.longs(block)?, self.command_line.len() as u64);
                if room < length {
                    return Err(EINVAL);
                }
                process.put(buffer, &self.command_line)?;
                process.put_longs(block, &[buffer, length - 1])
            }
            // Zeros leave the heap and the stack where the linker put them.
            HEAP_INFO => process.put_longs(first?, &[0; 4]),
            EXIT | EXIT_EXTENDED => {
                let [reason, code] = match (operation, process.abi.word_bits) {
                    (EXIT, 32) => [block, 0],
                    _ => process.longs(block)?,
                };
                process.exit_with(if reason == APPLICATION_EXIT { code } else { 1 });
                Ok(0)
            }
            _ => {
                process.notice(Notice::UnknownOperation(operation));
                Err(ENOSYS)
            }
        }
    }
}

fn print(process: &Process, streams: &mut Streams, address: u64, length: u64) -> Answer {
    streams.output.write_all(&process.bytes(address, length)?)?;
    Ok(0)
}

/// `mode` counts through `fopen`'s "r", "rb", "r+" and "r+b", and then the same for "w" and "a".
fn open(process: &mut Process, [path, mode]: [u64; 2]) -> Answer {
    let (access, how, stream) = match mode / 4 {
        0 => (READ_ONLY, 0, Object::Input),
        1 => (WRITE_ONLY, CREATE | TRUNCATE, Object::Output),
        2 => (WRITE_ONLY, CREATE | APPEND, Object::Errors),
        _ => return Err(EINVAL),
    };
    let flags = how | if mode & 2 == 0 { access } else { READ_WRITE };
    let object = match process.path(path)?.to_str() {
        Some(":tt") => stream,
        Some(":semihosting-features") => Object::Text(Cursor::new(FEATURES.into()).into()),
        _ => return process.open(named(path), flags, 0o666),
    };
    process.install(Open::new(object, flags), 0)
}
