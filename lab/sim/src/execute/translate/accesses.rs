//! The code for loads and stores. Each is checked against a window, and otherwise left to the interpreter.

use std::mem::offset_of;

use dynasmrt::DynamicLabel;

use super::arithmetic::Raw;
use super::host::Context;
use super::registers::{Operand, RAX, RCX};
use super::writer::Writer;
use crate::execute::emit::low_bits;
use crate::execute::micro::{Kind, Micro};
use crate::memory::{GRANULE, PERMISSION_BITS, READ, UNRESERVED, WINDOWS, Window, Windows};
use crate::record::{Access, AccessKind};

const WINDOW_BYTES: usize = size_of::<Window>();

fn windows(is_store: bool) -> usize {
    match is_store {
        true => offset_of!(Windows, stores),
        false => offset_of!(Windows, loads),
    }
}

/// The way from an access whose window shows another granule, and back.
pub(super) struct Reopening {
    start: DynamicLabel,
    back: DynamicLabel,
    refused: DynamicLabel,
    is_store: bool,
    length: u8,
}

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
            self.find_frame(true, length, refused);
            self.store(length, value);
            return None;
        }
        // Any eviction comes first, so that both ways leave the same slots up to date.
        let to = self.reuse(base);
        self.find_frame(false, length, refused);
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
    fn find_frame(&mut self, is_store: bool, length: u8, refused: DynamicLabel) {
        let (start, back) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
        self.reopenings.push(Reopening {
            start,
            back,
            refused,
            is_store,
            length,
        });
        let windows = windows(is_store);
        x64!(self.code
            ; mov ecx, eax
            ; shr ecx, (GRANULE / WINDOW_BYTES).ilog2() as i8
            ; and ecx, ((WINDOWS - 1) * WINDOW_BYTES) as i32
            ; sub rax, [r14 + rcx + (windows + offset_of!(Window, start)) as i32]
            ; cmp rax, (GRANULE - usize::from(length)) as i32
            ; ja =>start
            ; =>back
            ; add rax, [r14 + rcx + (windows + offset_of!(Window, offset)) as i32]
        );
    }

    /// Writes the ways that [`find_frame`](Self::find_frame) has left for later.
    pub(super) fn reopen_windows(&mut self) {
        let mut openers = [None; 2];
        for way in std::mem::take(&mut self.reopenings) {
            let new = || self.code.new_dynamic_label();
            let opener = *openers[usize::from(way.is_store)].get_or_insert_with(new);
            x64!(self.code
                ; =>way.start
                ; call =>opener
                ; cmp rax, (GRANULE - usize::from(way.length)) as i32
                ; jbe =>way.back
                ; jmp =>way.refused
            );
        }
        for (is_store, opener) in [false, true].into_iter().zip(openers) {
            if let Some(opener) = opener {
                x64!(self.code; =>opener);
                self.open_window(is_store);
            }
        }
    }

    /// Points the window in `rcx` at the granule that was wanted, if the memory's table allows the
    /// access. Leaves in `rax` the place in that granule, or else all ones.
    fn open_window(&mut self, is_store: bool) {
        let [start, offset] = [offset_of!(Window, start), offset_of!(Window, offset)]
            .map(|field| (windows(is_store) + field) as i32);
        x64!(self.code
            ; add rax, [r14 + rcx + start]
            ; push rdi
            ; mov rdi, [rsp + 16]
            ; mov rdx, rax
            ; shr rdx, GRANULE.ilog2() as i8
            ; sub rdx, [rdi + offset_of!(Context, view.table.first_granule) as i32]
            ; cmp rdx, [rdi + offset_of!(Context, view.table.length) as i32]
            ; mov rdi, [rdi + offset_of!(Context, view.table.entries) as i32]
            ; jae >forbidden
            ; mov edx, [rdi + rdx * 4]
            ; test edx, i32::from(if is_store { UNRESERVED } else { READ })
            ; jz >forbidden
            ; shr edx, PERMISSION_BITS as i8
            ; shl rdx, GRANULE.ilog2() as i8
            ; mov [r14 + rcx + offset], rdx
            ; mov rdx, rax
            ; and eax, GRANULE as i32 - 1
            ; sub rdx, rax
            ; mov [r14 + rcx + start], rdx
            ; pop rdi
            ; ret
            ; forbidden:
            ; or rax, -1
            ; pop rdi
            ; ret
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
