//! What a bare-metal program can store to: a console, QEMU's test finisher, and Spike's `tohost`.

use cyclesmith_lang::ops::mask;
use cyclesmith_target::Abi;

use crate::memory::{DeviceStore, Memory};
use crate::process::errno::{ENOSYS, Errno};
use crate::process::{Notice, Process, Streams};

/// The console has a 16550's registers, of a byte each.
pub(super) const CONSOLE_BYTES: u64 = 8;
const LINE_CONTROL: u64 = 3;
/// The line status, in byte 5, says that it can take a byte and has none to give.
const IDLE_CONSOLE: u128 = 0x60 << 40;

pub(super) const FINISHER_BYTES: u64 = 4;
const FINISHER_PASS: u16 = 0x5555;
/// The upper half holds the exit status.
const FINISHER_FAIL: u16 = 0x3333;

const MAILBOX_BYTES: u64 = 8;

pub(super) struct Devices {
    console: Option<u64>,
    /// While this is set, the console's first byte is a part of its baud rate.
    setting_divisor: bool,
    finisher: Option<u64>,
    to_host: Option<u64>,
    from_host: Option<u64>,
}

fn offset_in(device: Option<u64>, bytes: u64, address: u64) -> Option<u64> {
    address
        .checked_sub(device?)
        .filter(|&offset| offset < bytes)
}

/// A write by the device, which no device hears of.
fn put(memory: &mut Memory, address: u64, length: usize, value: u128) {
    memory.write(address, &value.to_le_bytes()[..length]);
}

fn print(streams: &mut Streams, byte: u8) {
    // A wire has no way to say that nobody listens.
    let _ = streams.output.write_all(&[byte]);
}

impl Devices {
    pub(super) fn attach(
        memory: &mut Memory,
        console: Option<u64>,
        finisher: Option<u64>,
        [to_host, from_host]: [Option<u64>; 2],
    ) -> Self {
        for (start, bytes) in [
            (console, CONSOLE_BYTES),
            (finisher, FINISHER_BYTES),
            (to_host, MAILBOX_BYTES),
        ] {
            if let Some(start) = start {
                memory.watch(start..start.saturating_add(bytes));
            }
        }
        let devices = Devices {
            console,
            setting_divisor: false,
            finisher,
            to_host,
            from_host,
        };
        devices.reset_console(memory);
        devices
    }

    fn reset_console(&self, memory: &mut Memory) {
        if let Some(console) = self.console {
            put(memory, console, CONSOLE_BYTES as usize, IDLE_CONSOLE);
        }
    }

    /// Acts on the stores since the last time.
    pub(super) fn serve(&mut self, process: &mut Process, streams: &mut Streams) {
        // A 32-bit program writes its command in halves, or writes only the lower.
        let (mut command, mut written) = (0, 0);
        for store in process.simulator.memory_mut().take_device_stores() {
            let DeviceStore {
                address, length, ..
            } = store;
            let bits = mask(8 * length as u32);
            let (value, memory) = (store.value & bits, process.simulator.memory_mut());
            if let Some(register) = offset_in(self.console, CONSOLE_BYTES, address) {
                match register {
                    0 if !self.setting_divisor => print(streams, value as u8),
                    LINE_CONTROL => self.setting_divisor = value & 0x80 != 0,
                    _ => {}
                }
                self.reset_console(memory);
            } else if let Some(offset) = offset_in(self.to_host, MAILBOX_BYTES, address) {
                put(memory, address, length, 0);
                if written & bits << (8 * offset) != 0 {
                    self.obey(process, streams, command as u64);
                    (command, written) = (0, 0);
                }
                command |= value << (8 * offset);
                written |= bits << (8 * offset);
            } else if Some(address) == self.finisher {
                match value as u16 {
                    FINISHER_PASS => process.exit_with(0),
                    FINISHER_FAIL => process.exit_with((value as u64 >> 16).max(1)),
                    _ => {}
                }
            }
        }
        self.obey(process, streams, command as u64);
    }

    /// A command's top two bytes name a device and what it is to do.
    fn obey(&self, process: &mut Process, streams: &mut Streams, command: u64) {
        const SYSTEM: u64 = 0x0000;
        const PRINT: u64 = 0x0101;
        match command >> 48 {
            _ if command == 0 => {}
            SYSTEM if command & 1 == 1 => process.exit_with(command >> 1),
            SYSTEM if system_call(process, streams, command).is_some() => {
                if let Some(from_host) = self.from_host {
                    put(process.simulator.memory_mut(), from_host, 1, 1);
                }
            }
            PRINT => print(streams, command as u8),
            _ => process.notice(Notice::UnknownCommand(command)),
        }
    }
}

/// The call's number and arguments lie at `block`, and its result takes the number's place.
fn system_call(process: &mut Process, streams: &mut Streams, block: u64) -> Option<()> {
    let [call, a, b, c] = process.words(block).ok()?;
    let answer = match call {
        Abi::READ => process.read(streams, [a, b, c]),
        Abi::WRITE => process.write(streams, [a, b, c]),
        Abi::EXIT => {
            process.exit_with(a);
            Ok(0)
        }
        _ => {
            process.notice(Notice::unknown_generic_call(call));
            Err(ENOSYS)
        }
    };
    let result = answer.unwrap_or_else(|Errno(error)| error.wrapping_neg());
    process.put_words(block, &[result]).ok().map(drop)
}
