//! The code for loads and stores. Each is checked against a window, and otherwise left to the interpreter.

use std::mem::offset_of;

use dynasmrt::DynamicLabel;

use super::arithmetic::Raw;
use super::host::Context;
use super::registers::{Operand, RAX, RCX};
use super::writer::Writer;
use crate::execute::emit::low_bits;
use crate::execute::micro::{Kind, Micro};
use crate::memory::{GRANULE, WINDOWS, Window, Windows};
use crate::record::{Access, AccessKind};

const WINDOW_BYTES: usize = size_of::<Window>();

impl Writer<'_> {
    /// Returns the register of a load's result. `refused` is where it goes if it can't be made here.
    pub(super) fn access(
        &mut self,
        micro: &Micro,
        (kind, length): (AccessKind, u8),
        [base, offset, value]: [Operand; 3],
        refused: DynamicLabel,
    ) -> Option<u8> {
        self.sum(RAX, base, offset);
        self.truncate_address();
        if self.setting.logs {
            let place = self.accesses.len() * size_of::<Access>() + offset_of!(Access, address);
            x64!(self.code
                ; mov rcx, [rsp]
                ; mov rcx, [rcx + offset_of!(Context, log) as i32]
                ; mov [rcx + place as i32], rax
            );
        }
        if kind == AccessKind::Store {
            self.find_frame(offset_of!(Windows, stores), length, refused);
            self.store(length, value);
            return None;
        }
        // Any eviction comes first, so that both ways leave the same slots up to date.
        let to = self.reuse(base);
        self.find_frame(offset_of!(Windows, loads), length, refused);
        if micro.kind == Kind::TableLoad {
            self.check_fresh(micro.extra, refused);
        }
        let is_plain_sign = u64::from(micro.sign) == 1 << (8 * length - 1)
            && !micro.mask & low_bits(8 * u32::from(length)) == 0;
        match length {
            1 if is_plain_sign => x64!(self.code; movsx Rq(to), BYTE [r15 + rax]),
            2 if is_plain_sign => x64!(self.code; movsx Rq(to), WORD [r15 + rax]),
            4 if is_plain_sign => x64!(self.code; movsxd Rq(to), DWORD [r15 + rax]),
            _ => {
                let raw = self.load(to, length);
                self.finish(raw, micro.mask, micro.sign);
            }
        }
        Some(to)
    }

    fn truncate_address(&mut self) {
        match self.address_mask.leading_zeros() as i8 {
            0 => {}
            32 => x64!(self.code; mov eax, eax),
            spare => x64!(self.code; shl rax, spare; shr rax, spare),
        }
    }

    /// Turns the address in `rax` into an offset in the frames.
    fn find_frame(&mut self, windows: usize, length: u8, refused: DynamicLabel) {
        x64!(self.code
            ; mov ecx, eax
            ; shr ecx, (GRANULE / WINDOW_BYTES).ilog2() as i8
            ; and ecx, ((WINDOWS - 1) * WINDOW_BYTES) as i32
            ; sub rax, [r14 + rcx + (windows + offset_of!(Window, start)) as i32]
            ; cmp rax, (GRANULE - usize::from(length)) as i32
            ; ja =>refused
            ; add rax, [r14 + rcx + (windows + offset_of!(Window, offset)) as i32]
        );
    }

    fn load(&mut self, to: u8, length: u8) -> Raw {
        match length {
            1 => x64!(self.code; movzx Rd(to), BYTE [r15 + rax]),
            2 => x64!(self.code; movzx Rd(to), WORD [r15 + rax]),
            4 => x64!(self.code; mov Rd(to), [r15 + rax]),
            _ => x64!(self.code; mov Rq(to), [r15 + rax]),
        }
        (to, low_bits(8 * u32::from(length)))
    }

    fn store(&mut self, length: u8, value: Operand) {
        let value = self.in_register(value, RCX);
        match length {
            1 => x64!(self.code; mov [r15 + rax], Rb(value)),
            2 => x64!(self.code; mov [r15 + rax], Rw(value)),
            4 => x64!(self.code; mov [r15 + rax], Rd(value)),
            _ => x64!(self.code; mov [r15 + rax], Rq(value)),
        }
        if !self.setting.has_tables {
            return;
        }
        x64!(self.code
            ; mov rcx, [rsp]
            ; mov edx, [rcx + offset_of!(Context, view.period) as i32]
            ; add rax, [rcx + offset_of!(Context, view.stamps) as i32]
        );
        for byte in (0..length).step_by(4).chain([length - 1]) {
            x64!(self.code; lea rcx, [rax + i32::from(byte)]; and rcx, -4; mov [rcx], edx);
        }
    }

    /// Lets through an aligned word that was not stored since the table's last sync.
    fn check_fresh(&mut self, table: u8, refused: DynamicLabel) {
        assert!(self.setting.has_tables);
        x64!(self.code
            ; test al, 3
            ; jnz =>refused
            ; mov rcx, [rsp]
            ; mov rdx, [rcx + offset_of!(Context, view.stamps) as i32]
            ; mov rcx, [rcx + offset_of!(Context, view.synced) as i32]
            ; mov edx, [rdx + rax]
            ; cmp edx, [rcx + 4 * i32::from(table)]
            ; ja =>refused
        );
    }
}
