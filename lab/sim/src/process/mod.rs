//! Runs a static Linux program that needs no C library.

mod abi;
mod elf;

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::ops::Range;

pub(crate) use abi::link_registers;
use abi::{Abi, Call};
pub use elf::ElfError;

use crate::fault::{Fault, Reason};
use crate::memory::{MEMORY_LIMIT, Permissions};
use crate::record::Observer;
use crate::simulator::Simulator;

const STACK_BYTES: u64 = 8 << 20;
const HEAP_BYTES: u64 = 256 << 20;
/// Unmapped, between the heap and the stack, so that a stack overflow faults.
const GUARD_BYTES: u64 = 1 << 20;

const EIO: u64 = 5;
const EBADF: u64 = 9;
const EFAULT: u64 = 14;
const EPIPE: u64 = 32;

/// The program's three standard streams.
pub struct Streams<'a> {
    pub input: &'a mut dyn Read,
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
}

pub struct Process<'a> {
    simulator: Simulator<'a>,
    abi: &'static Abi,
    heap: Range<u64>,
    heap_end: u64,
    bytes_read: u64,
    unknown_calls: BTreeSet<u64>,
}

impl<'a> Process<'a> {
    /// Loads the program into a fresh simulator. `arguments` begins with the program's name.
    pub fn load(
        mut simulator: Simulator<'a>,
        file: &[u8],
        arguments: &[Vec<u8>],
    ) -> Result<Self, ElfError> {
        let image = elf::parse(file)?;
        let abi = image.abi;
        if abi.base != simulator.target().isa().base {
            return Err(ElfError::WrongBase {
                program: abi.base,
                target: simulator.target().isa_name().to_owned(),
            });
        }
        let pages = |segment: &elf::Segment| {
            segment.address / abi.page_bytes * abi.page_bytes
                ..(segment.address + segment.size).next_multiple_of(abi.page_bytes)
        };
        let start = image
            .segments
            .iter()
            .map(|segment| pages(segment).start)
            .min()
            .unwrap_or(0);
        let end = image
            .segments
            .iter()
            .map(|segment| pages(segment).end)
            .max()
            .unwrap_or(0);
        let room = MEMORY_LIMIT.saturating_sub(end - start + GUARD_BYTES + STACK_BYTES);
        let heap = end..end + HEAP_BYTES.min(room);
        let stack_top = heap.end + GUARD_BYTES + STACK_BYTES;
        let (stack_pointer, stack) =
            initial_stack(arguments, stack_top).ok_or(ElfError::TooLarge)?;

        let memory = simulator.memory_mut();
        let mut map = || -> Result<(), Reason> {
            memory.reserve(start..stack_top)?;
            for segment in &image.segments {
                let pages = pages(segment);
                memory.map_zeros(pages.start, pages.end - pages.start, segment.permissions)?;
                memory.map(segment.address, segment.bytes, segment.permissions)?;
            }
            memory.map_zeros(stack_top - STACK_BYTES, STACK_BYTES, Permissions::DATA)?;
            memory.map(stack_pointer, &stack, Permissions::DATA)
        };
        map().map_err(|_| ElfError::TooLarge)?;
        // Linkers put constants beside the code, so a code segment goes in the data cache too.
        for segment in &image.segments {
            let range = segment.address..segment.address + segment.bytes.len() as u64;
            simulator.preload(range.clone(), false);
            if segment.is_code {
                simulator.preload(range, true);
            }
        }
        simulator.set_register(abi.stack_pointer, stack_pointer.into());
        simulator.jump(image.entry);
        Ok(Process {
            simulator,
            abi,
            heap_end: heap.start,
            heap,
            bytes_read: 0,
            unknown_calls: BTreeSet::new(),
        })
    }

    pub fn simulator(&self) -> &Simulator<'a> {
        &self.simulator
    }

    /// How much the program has read from its standard input.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// The numbers of the system calls that were answered with ENOSYS.
    pub fn unknown_calls(&self) -> impl Iterator<Item = u64> {
        self.unknown_calls.iter().copied()
    }

    /// Runs the program to its end, or for `limit` instructions, and returns its exit status.
    pub fn run(
        &mut self,
        mut streams: Streams,
        limit: u64,
        observer: &mut impl Observer,
    ) -> Result<u8, Fault> {
        loop {
            self.simulator.resume(None, 0, limit, observer)?;
            let number = self.simulator.register(self.abi.call_number) as u64;
            let [first, second, third] = self
                .abi
                .arguments
                .map(|register| self.simulator.register(register) as u64);
            let outcome = match self.abi.calls.iter().find(|(known, _)| *known == number) {
                Some((_, Call::Exit)) => return Ok(first as u8),
                Some((_, Call::Read)) => self.read(&mut streams, first, second, third),
                Some((_, Call::Write)) => self.write(&mut streams, first, second, third),
                Some((_, Call::Break)) => Ok(self.move_break(first)),
                None => {
                    self.unknown_calls.insert(number);
                    Err(self.abi.no_such_call)
                }
            };
            let outcome = match self.abi.failed {
                Some(failed) => {
                    self.simulator.set_register(failed, outcome.is_err().into());
                    outcome
                }
                None => outcome.map_err(u64::wrapping_neg),
            };
            self.simulator.set_register(
                self.abi.result,
                outcome.unwrap_or_else(|error| error).into(),
            );
        }
    }

    /// Fills the whole buffer unless the input ends, so that cycles don't depend on a pipe's timing.
    fn read(
        &mut self,
        streams: &mut Streams,
        descriptor: u64,
        address: u64,
        length: u64,
    ) -> Result<u64, u64> {
        if descriptor != 0 {
            return Err(EBADF);
        }
        let mut buffer = self
            .simulator
            .memory_mut()
            .writable(address, length as usize)
            .ok_or(EFAULT)?;
        let count = io::copy(&mut streams.input.take(length), &mut buffer).map_err(error_number)?;
        self.bytes_read += count;
        Ok(count)
    }

    fn write(
        &mut self,
        streams: &mut Streams,
        descriptor: u64,
        address: u64,
        length: u64,
    ) -> Result<u64, u64> {
        let stream: &mut dyn Write = match descriptor {
            1 => streams.output,
            2 => streams.errors,
            _ => return Err(EBADF),
        };
        let bytes = self
            .simulator
            .memory()
            .read(address, length as usize)
            .ok_or(EFAULT)?;
        stream
            .write_all(bytes)
            .and_then(|()| stream.flush())
            .map_err(error_number)?;
        Ok(length)
    }

    fn move_break(&mut self, wanted: u64) -> u64 {
        if (self.heap.start..=self.heap.end).contains(&wanted) {
            let memory = self.simulator.memory_mut();
            if let Some(freed) =
                memory.writable(wanted, self.heap_end.saturating_sub(wanted) as usize)
            {
                freed.fill(0);
            }
            if memory
                .map_zeros(
                    self.heap_end,
                    wanted.saturating_sub(self.heap_end),
                    Permissions::DATA,
                )
                .is_ok()
            {
                self.heap_end = wanted;
            }
        }
        self.heap_end
    }
}

fn error_number(error: io::Error) -> u64 {
    match error.kind() {
        io::ErrorKind::BrokenPipe => EPIPE,
        _ => EIO,
    }
}

/// The stack pointer and what lies above it: the argument count, the arguments, and an empty
/// environment and auxiliary vector.
fn initial_stack(arguments: &[Vec<u8>], top: u64) -> Option<(u64, Vec<u8>)> {
    let table_bytes = 8 * (arguments.len() as u64 + 5);
    let text_bytes: u64 = arguments
        .iter()
        .map(|argument| argument.len() as u64 + 1)
        .sum();
    let size = Some((table_bytes + text_bytes).next_multiple_of(16))
        .filter(|&size| size < STACK_BYTES / 2)?;
    let mut words = vec![arguments.len() as u64];
    let mut text = Vec::new();
    for argument in arguments {
        words.push(top - size + table_bytes + text.len() as u64);
        text.extend(argument.iter().chain(&[0]));
    }
    words.extend([0; 4]);
    Some((
        top - size,
        words
            .into_iter()
            .flat_map(u64::to_le_bytes)
            .chain(text)
            .collect(),
    ))
}
