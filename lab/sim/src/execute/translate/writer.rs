//! Writes one block's code: the way in, its operations, the calls for help and the way on.

use std::mem::offset_of;

use cyclesmith_lang::ops::{Compute, UnaryOp};
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, VecAssembler};

use super::accesses::Reopening;
use super::fates::{Fate, Uses, foresee};
use super::host::{Context, LINKS, Link};
use super::registers::{RAX, Registers, offset};
use crate::execute::blocks::Block;
use crate::execute::emit::low_bits;
use crate::execute::micro::{Action, Kind, Micro};
use crate::execute::slots::{NEXT_PC, Slot, Slots, is_constant};
use crate::execute::state::State;
use crate::record::{Access, AccessKind};

#[derive(Clone, Copy)]
pub(super) struct Setting {
    /// The block's number among the translations.
    pub(super) number: i32,
    pub(super) logs: bool,
    pub(super) has_tables: bool,
    /// The address of the function that interprets one operation.
    pub(super) helper: i64,
}

pub(super) struct Written {
    pub(super) code: Vec<u8>,
    /// The offset at which another block enters it.
    pub(super) body: usize,
    pub(super) accesses: Vec<Access>,
    pub(super) stores: bool,
}

pub(super) struct Writer<'a> {
    pub(super) code: VecAssembler<X64Relocation>,
    pub(super) block: &'a Block,
    pub(super) slots: &'a Slots,
    pub(super) address_mask: u64,
    pub(super) setting: Setting,
    pub(super) registers: Registers,
    /// Those so far.
    pub(super) accesses: Vec<Access>,
    pub(super) reopenings: Vec<Reopening>,
    detours: Vec<Detour>,
}

/// The way round an access that the code can't make itself.
struct Detour {
    start: DynamicLabel,
    back: DynamicLabel,
    micro: usize,
    access: usize,
    before: Registers,
    after: Registers,
}

/// How an operation is translated.
enum Way<'a> {
    Compute,
    Access(AccessKind, u8),
    LookUp(&'a [u128], u32),
    SwapBytes(u32),
    Interpret { accesses: bool },
}

pub(super) fn write(block: &Block, state: &State, setting: Setting) -> Written {
    let mut writer = Writer {
        code: VecAssembler::new(0),
        block,
        slots: &state.slots,
        address_mask: state.address_mask,
        setting,
        registers: Registers::default(),
        accesses: Vec::new(),
        reopenings: Vec::new(),
        detours: Vec::new(),
    };
    let micros = &block.code.micros;
    let (ways, mut uses): (Vec<_>, Vec<_>) = micros.iter().map(|micro| writer.plan(micro)).unzip();
    foresee(&mut uses);
    writer.enter();
    let body = writer.code.offset().0;
    for (index, (way, uses)) in ways.iter().zip(&uses).enumerate() {
        writer.operation(index, way, uses);
    }
    writer.go_on();
    writer.leave();
    writer.reopen_windows();
    writer.detours();
    Written {
        code: writer.code.finalize().expect("every label is defined"),
        body,
        accesses: writer.accesses,
        stores: (ways.iter()).any(|way| matches!(way, Way::Access(AccessKind::Store, _))),
    }
}

impl<'a> Writer<'a> {
    fn plan(&self, micro: &Micro) -> (Way<'a>, Uses) {
        let from = |count: usize| micro.from[..count].to_vec();
        let (way, reads) = match (micro.kind, micro.kind.access(micro.extra)) {
            (_, Some((AccessKind::Store, length))) => {
                (Way::Access(AccessKind::Store, length), from(3))
            }
            (_, Some((kind, length))) => (Way::Access(kind, length), from(2)),
            (Kind::General, _) => self.plan_general(micro),
            (Kind::Rotl | Kind::Rotr, _) if micro.extra < 8 => {
                (Way::Interpret { accesses: false }, from(2))
            }
            (Kind::Move | Kind::Turn, _) => (Way::Compute, from(1)),
            (Kind::Select, _) => (Way::Compute, from(3)),
            _ => (Way::Compute, from(2)),
        };
        let has_result = !matches!(way, Way::Access(AccessKind::Store, _));
        let uses = Uses {
            reads: reads.into_iter().map(|slot| (slot, Fate::Dead)).collect(),
            result: has_result.then_some((micro.to, Fate::Dead)),
            can_fault: matches!(way, Way::Access(..) | Way::Interpret { .. }),
        };
        (way, uses)
    }

    fn plan_general(&self, micro: &Micro) -> (Way<'a>, Vec<Slot>) {
        let general = &self.block.code.generals[micro.mask as usize];
        let is_zero = |slot: Slot| is_constant(slot) && self.slots[usize::from(slot)] == 0;
        match (&general.action, &general.inputs[..], general.width) {
            (Action::Lookup(table), &[[index, high]], width @ ..=64) if is_zero(high) => {
                (Way::LookUp(table, width), vec![index])
            }
            (Action::Compute(Compute::Unary(UnaryOp::SwapBytes, _), _), &[[low, _]], ..=64) => {
                (Way::SwapBytes(general.width), vec![low])
            }
            (action, inputs, _) => {
                let accesses = action.accesses_memory();
                (Way::Interpret { accesses }, inputs.as_flattened().to_vec())
            }
        }
    }

    fn operation(&mut self, index: usize, way: &Way, uses: &Uses) {
        let micro = &self.block.code.micros[index];
        let result = match *way {
            Way::Compute => {
                let inputs = self.inputs(uses);
                self.compute(micro, inputs)
            }
            Way::LookUp(table, width) => {
                let [index, ..] = self.inputs(uses);
                let raw = self.look_up(table, index);
                self.finish(raw, low_bits(width), 0)
            }
            Way::SwapBytes(width) => {
                let [word, ..] = self.inputs(uses);
                self.swap_bytes(word, width)
            }
            Way::Access(kind, length) => return self.checked_access(index, kind, length, uses),
            Way::Interpret { accesses } => {
                self.write_back(&self.registers.clone());
                self.registers.forget_all();
                self.call_helper(index, self.accesses.len());
                if accesses {
                    self.expect_access(AccessKind::Skipped, 0);
                }
                return;
            }
        };
        self.settle(uses, Some(result));
    }

    fn expect_access(&mut self, kind: AccessKind, length: u8) {
        self.accesses.push(Access {
            kind,
            address: 0,
            length,
        });
    }

    fn checked_access(&mut self, index: usize, kind: AccessKind, length: u8, uses: &Uses) {
        let inputs = self.inputs(uses);
        let before = self.registers.clone();
        let (start, back) = (self.code.new_dynamic_label(), self.code.new_dynamic_label());
        let result = self.access(
            &self.block.code.micros[index],
            (kind, length),
            inputs,
            start,
        );
        self.settle(uses, result);
        x64!(self.code; =>back);
        self.detours.push(Detour {
            start,
            back,
            micro: index,
            access: self.accesses.len(),
            before,
            after: self.registers.clone(),
        });
        self.expect_access(kind, length);
    }

    /// It loses every register that holds a slot, and does not come back from a fault.
    fn call_helper(&mut self, micro: usize, access: usize) {
        x64!(self.code; mov esi, micro as i32; mov edx, access as i32; call ->help);
    }

    fn enter(&mut self) {
        x64!(self.code
            ; push rbx; push rbp; push r12; push r13; push r14; push r15; push rdi
            ; mov rbx, [rdi + offset_of!(Context, slots) as i32]
            ; mov r14, [rdi + offset_of!(Context, view.windows) as i32]
            ; mov r15, [rdi + offset_of!(Context, view.frames) as i32]
            ; .align 32
        );
    }

    /// Follows a link to the next block, if the hart has nothing to do in between.
    fn go_on(&mut self) {
        let outline = &self.block.outline;
        self.write_back(&self.registers.clone());
        self.copy(RAX, self.locate(NEXT_PC));
        x64!(self.code
            ; mov [rbx + offset(NEXT_PC)], rax
            ; mov rdi, [rsp]
            ; sub QWORD [rdi + offset_of!(Context, budget) as i32], outline.shapes.len() as i32
        );
        let jump = outline.shapes.last().and_then(|shape| shape.control);
        let may_spin = jump.is_some_and(|jump| {
            !jump.conditional && !jump.computed && jump.target.is_none_or(|to| to == outline.last)
        });
        if self.setting.logs || may_spin {
            return;
        }
        x64!(self.code
            ; jle ->leave
            ; mov rcx, rax
            ; sub rcx, [rdi + offset_of!(Context, stretch_start) as i32]
            ; cmp rcx, [rdi + offset_of!(Context, stretch_length) as i32]
            ; jae ->leave
            ; mov rdx, [rdi + offset_of!(Context, links) as i32]
            ; mov ecx, eax
            ; and ecx, 2 * (LINKS as i32 - 1)
            ; cmp rax, [rdx + rcx * 8 + offset_of!(Link, pc) as i32]
            ; jne ->leave
            ; jmp QWORD [rdx + rcx * 8 + offset_of!(Link, code) as i32]
        );
        const { assert!(size_of::<Link>() == 2 * 8) };
    }

    fn leave(&mut self) {
        x64!(self.code
            ; ->leave:
            ; pop rdi
            ; mov DWORD [rdi + offset_of!(Context, block) as i32], self.setting.number
            ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
            ; ret
        );
    }

    fn detours(&mut self) {
        for detour in std::mem::take(&mut self.detours) {
            x64!(self.code; =>detour.start);
            self.write_back(&detour.before);
            self.call_helper(detour.micro, detour.access);
            self.reload(&detour.after);
            x64!(self.code; jmp =>detour.back);
        }
        x64!(self.code
            ; ->help:
            ; mov rdi, [rsp + 8]
            // This aligns the stack too.
            ; push rdi
            ; mov ecx, self.setting.number
            ; mov rax, QWORD self.setting.helper
            ; call rax
            ; pop rdi
            ; mov r15, [rdi + offset_of!(Context, view.frames) as i32]
            ; test al, al
            ; jz >fault
            ; ret
            ; fault:
            ; pop rax
            ; jmp ->leave
        );
    }
}
