//! What Linux on RISC-V puts on the stack for a handler, which may read and change all of it:
//!
//! ```text
//! siginfo_t | flags, link, stack_t, mask | pc, x1..x31 | f0..f31, fcsr | vector state | end mark
//!           ^ ucontext_t                 ^ mcontext_t
//! ```

use cyclesmith_lang::ops::mask;

use super::Sent;
use crate::process::Process;
use crate::process::errno::{Answer, EFAULT};
use crate::process::guest::as_longs;

const DETAILS_BYTES: usize = 128;
const MASK_BYTES: u64 = 128;
const REGISTERS: u32 = 32;
/// From `f0` to the first extension's header, which leaves room for quad precision.
const FLOAT_BYTES: u64 = 520;
/// A mark and a size, of 32 bits each.
const HEADER_BYTES: u64 = 8;
const VECTOR_MARK: u64 = 0x5346_5457;
/// `vstart`, `vl`, `vtype`, `vcsr`, `vlenb`, and the address of the registers.
const VECTOR_LONGS: u64 = 6;

/// The address of each part.
pub(super) struct Frame {
    pub(super) details: u64,
    pub(super) context: u64,
    mask: u64,
    registers: u64,
    floats: u64,
    header: u64,
    vectors: u64,
}

impl Frame {
    fn at(details: u64, long: u64) -> Self {
        let context = details + DETAILS_BYTES as u64;
        let registers = context + (5 * long + MASK_BYTES).next_multiple_of(16);
        let floats = registers + u64::from(REGISTERS) * long;
        let header = floats + FLOAT_BYTES;
        Frame {
            details,
            context,
            mask: context + 5 * long,
            registers,
            floats,
            header,
            vectors: header + HEADER_BYTES + (VECTOR_LONGS * long).next_multiple_of(16),
        }
    }
}

impl Process<'_> {
    /// Where the fields after the number, the error and the code begin.
    fn details_offset(&self) -> u64 {
        12u64.next_multiple_of(self.long_bytes())
    }

    pub(super) fn put_details(&mut self, address: u64, sent: &Sent) -> Answer {
        let mut bytes = [sent.signal as i32, 0, sent.code]
            .map(i32::to_le_bytes)
            .concat();
        bytes.resize(self.details_offset() as usize, 0);
        bytes.extend(
            [sent.origin, sent.value]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        bytes.resize(DETAILS_BYTES, 0);
        self.put(address, &bytes)
    }

    pub(super) fn read_details(&self, signal: u64, address: u64) -> Answer<Sent> {
        let [origin, value] = self.words(address.wrapping_add(self.details_offset()))?;
        let code = self.int(address.wrapping_add(8))? as i32;
        Ok(Sent {
            signal,
            code,
            origin,
            value,
        })
    }

    /// The numbers of `f0` to `f31`, if there are such.
    fn float_registers(&self) -> std::ops::Range<u32> {
        let files = &self.simulator.target().isa().register_files;
        let start = |place: usize| {
            files[..place]
                .iter()
                .map(|file| file.names.len() as u32)
                .sum()
        };
        let place = files.iter().position(|file| file.name == "f");
        place.map_or(0..0, |place| {
            start(place)..start(place + 1).min(start(place) + REGISTERS)
        })
    }

    /// What a frame takes of a stack that is aligned.
    pub(in crate::process) fn frame_bytes(&mut self) -> u64 {
        let vectors = self.simulator.hart_mut().vector_registers().len() as u64;
        (Frame::at(0, self.long_bytes()).vectors + vectors + HEADER_BYTES).next_multiple_of(16)
    }

    /// Saves the running thread below `top`, with the mask that it is to get back.
    pub(super) fn push_frame(&mut self, top: u64, sent: &Sent, mask: u64) -> Answer<Frame> {
        let long = self.long_bytes();
        let vectors = self.simulator.hart_mut().vector_registers().to_vec();
        let size = self.frame_bytes();
        let start = top.checked_sub(size).ok_or(EFAULT)? & !15;
        self.put(start, &vec![0; size as usize])?;
        let frame = Frame::at(start, long);
        self.put_details(frame.details, sent)?;
        let stack = self.thread().signals.describe_stack(self.stack_pointer());
        self.put_longs(frame.context + 2 * long, &stack)?;
        self.put_words(frame.mask, &[mask])?;

        let (floats, hart) = (self.float_registers(), self.simulator.hart_mut());
        let mut registers = Vec::from_iter((0..REGISTERS).map(|n| hart.register(n) as u64));
        registers[0] = hart.pc();
        let mut floats = Vec::from_iter(floats.map(|number| hart.register(number) as u64));
        floats.resize(REGISTERS as usize, 0);
        floats.push((*hart.float_control()).into());
        self.put_longs(frame.registers, &registers)?;
        self.put_words(frame.floats, &floats)?;

        if !vectors.is_empty() {
            let [first, length, kind, bytes, rounding, saturated] =
                ["vstart", "vl", "vtype", "vlenb", "vxrm", "vxsat"]
                    .map(|name| self.read_state(name));
            let control = [
                first,
                length,
                kind,
                rounding << 1 | saturated,
                bytes,
                frame.vectors,
            ];
            let extent = frame.vectors + vectors.len() as u64 - frame.header;
            self.put_words(frame.header, &[extent << 32 | VECTOR_MARK])?;
            self.put(frame.header + HEADER_BYTES, &as_longs(&control, self.abi))?;
            self.put(frame.vectors, &vectors)?;
        }
        Ok(frame)
    }

    /// Goes on from the frame at `start`, and returns its mask.
    pub(super) fn pop_frame(&mut self, start: u64) -> Answer {
        self.bytes(start, 1)?;
        let frame = Frame::at(start, self.long_bytes());
        let registers: [u64; REGISTERS as usize] = self.longs(frame.registers)?;
        let [floats @ .., control]: [u64; REGISTERS as usize + 1] = self.words(frame.floats)?;
        let (numbers, hart) = (self.float_registers(), self.simulator.hart_mut());
        for (number, value) in (0..).zip(registers) {
            hart.set_register(number, value.into());
        }
        for (number, value) in numbers.zip(floats) {
            hart.set_any_register(number, value.into());
        }
        *hart.float_control() = control as u8;
        hart.return_to(registers[0]);
        if u64::from(self.int(frame.header)?) == VECTOR_MARK {
            self.restore_vectors(&frame)?;
        }
        Ok(self.words::<1>(frame.mask)?[0])
    }

    fn restore_vectors(&mut self, frame: &Frame) -> Answer<()> {
        let [first, length, kind, control, _, address] = self.longs(frame.header + HEADER_BYTES)?;
        let size = self.simulator.hart_mut().vector_registers().len();
        let bytes = self.bytes(address, size as u64)?.into_owned();
        let hart = self.simulator.hart_mut();
        hart.vector_registers().copy_from_slice(&bytes);
        hart.set_vector_type(kind, length, first);
        for (name, value, bits) in [("vxrm", control >> 1, 2), ("vxsat", control, 1)] {
            if let Some(word) = hart.state(name) {
                *word = u128::from(value) & mask(bits);
            }
        }
        Ok(())
    }
}
