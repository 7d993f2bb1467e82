//! The code for operations that can't fail.

use super::registers::Operand::{self, Constant, Memory, Register};
use super::registers::{RAX, RCX, RDX, immediate};
use super::writer::Writer;
use crate::execute::micro::{Kind, Micro};

const LOW_WORD: u64 = 0xffff_ffff;

/// One of the instructions that take a register and any operand. It may overwrite `rcx`.
macro_rules! apply {
    ($writer:ident, $instruction:ident, $to:expr, $operand:expr) => {
        match $operand {
            Memory(offset) => x64!($writer.code; $instruction Rq($to), [rbx + offset]),
            Constant(value) if immediate(value).is_some() => {
                x64!($writer.code; $instruction Rq($to), DWORD value as i32)
            }
            other => {
                let from = $writer.in_register(other, RCX);
                x64!($writer.code; $instruction Rq($to), Rq(from))
            }
        }
    };
}

/// A result before its mask and sign: its register, and the bits of it that may be set.
pub(super) type Raw = (u8, u64);

impl Writer<'_> {
    /// Returns the register of the result.
    pub(super) fn compute(&mut self, micro: &Micro, [a, b, c]: [Operand; 3]) -> u8 {
        use Kind::{Add, And, BareAdd, BareAnd, BareOr, BareXor, Or, Sub, Xor};
        let extra = micro.extra;
        let raw = match micro.kind {
            Kind::Move => return self.narrow(a, u64::MAX, micro.mask, micro.sign),
            Add | BareAdd if extra == 0 => self.add(a, b),
            Add => self.add_shifted(a, extra, b),
            Sub | And | BareAnd | Or | BareOr | Xor | BareXor | Kind::Mul => {
                self.combine(micro.kind, a, b)
            }
            Kind::Turn => self.turn(a, u32::from(extra) % 64, micro.mask),
            Kind::Shl | Kind::Shr => self.shift(micro.kind, a, b),
            Kind::ShrSigned => self.shift_signed(a, b, extra),
            Kind::Rotl | Kind::Rotr => self.rotate(micro.kind, a, b, extra),
            Kind::MulHigh => self.multiply_wide(a, b, extra),
            Kind::Rem => self.remainder(a, b),
            Kind::Select => self.select(a, b, c),
            comparison => self.compare(comparison, a, b, extra),
        };
        self.finish(raw, micro.mask, micro.sign)
    }

    pub(super) fn finish(&mut self, (from, possible): Raw, mask: u64, sign: u32) -> u8 {
        let to = if from <= RDX { self.vacate() } else { from };
        self.narrow_into(to, Register(from), possible, mask, sign);
        to
    }

    fn narrow(&mut self, from: Operand, possible: u64, mask: u64, sign: u32) -> u8 {
        let to = self.reuse(from);
        self.narrow_into(to, from, possible, mask, sign);
        to
    }

    /// A value that has a `sign` has no bits above it once it is masked.
    fn narrow_into(&mut self, to: u8, from: Operand, possible: u64, mask: u64, sign: u32) {
        let mut from = self.in_register(from, to);
        let extends = possible & mask & u64::from(sign) != 0;
        let matters = match extends {
            true => 2 * u64::from(sign) - 1,
            false => u64::MAX,
        };
        if possible & matters & !mask != 0 {
            match mask {
                0xff => x64!(self.code; movzx Rd(to), Rb(from)),
                0xffff => x64!(self.code; movzx Rd(to), Rw(from)),
                LOW_WORD => x64!(self.code; mov Rd(to), Rd(from)),
                ..LOW_WORD => {
                    self.copy(to, Register(from));
                    x64!(self.code; and Rd(to), DWORD mask as i32);
                }
                _ => {
                    self.copy(to, Register(from));
                    apply!(self, and, to, Constant(mask));
                }
            }
            from = to;
        }
        match sign {
            _ if !extends => self.copy(to, Register(from)),
            0x80 => x64!(self.code; movsx Rq(to), Rb(from)),
            0x8000 => x64!(self.code; movsx Rq(to), Rw(from)),
            0x8000_0000 => x64!(self.code; movsxd Rq(to), Rd(from)),
            _ => {
                let spare = (63 - sign.ilog2()) as i8;
                self.copy(to, Register(from));
                x64!(self.code; shl Rq(to), spare; sar Rq(to), spare);
            }
        }
    }

    /// A register that holds the operand, and may be overwritten.
    pub(super) fn own(&mut self, operand: Operand) -> u8 {
        let to = self.reuse(operand);
        self.copy(to, operand);
        to
    }

    /// It may overwrite `rcx`, and `to` must not be the register of `b` alone.
    pub(super) fn sum(&mut self, to: u8, a: Operand, b: Operand) {
        match (a, b) {
            (_, Constant(0)) => self.copy(to, a),
            (Register(a), Constant(b)) if immediate(b).is_some() => {
                x64!(self.code; lea Rq(to), [Rq(a) + b as i32]);
            }
            (Register(a), Register(b)) if a != to => {
                x64!(self.code; lea Rq(to), [Rq(a) + Rq(b)]);
            }
            _ => {
                self.copy(to, a);
                apply!(self, add, to, b);
            }
        }
    }

    /// The operands of a commutative operation, with the one that is better overwritten first.
    fn ordered(&self, a: Operand, b: Operand) -> (Operand, Operand) {
        match self.registers.is_spent(b) && !self.registers.is_spent(a) {
            true => (b, a),
            false => (a, b),
        }
    }

    fn add(&mut self, a: Operand, b: Operand) -> Raw {
        let (a, b) = self.ordered(a, b);
        let to = self.reuse(a);
        self.sum(to, a, b);
        (to, u64::MAX)
    }

    fn add_shifted(&mut self, a: Operand, shift: u8, b: Operand) -> Raw {
        let to = self.reuse(self.ordered(a, b).0);
        let (a, b) = (self.in_register(a, RAX), self.in_register(b, RCX));
        match shift {
            1 => x64!(self.code; lea Rq(to), [Rq(b) + Rq(a) * 2]),
            2 => x64!(self.code; lea Rq(to), [Rq(b) + Rq(a) * 4]),
            3 => x64!(self.code; lea Rq(to), [Rq(b) + Rq(a) * 8]),
            _ => x64!(self.code; mov rax, Rq(a); shl rax, shift as i8; lea Rq(to), [rax + Rq(b)]),
        }
        (to, u64::MAX)
    }

    fn combine(&mut self, kind: Kind, a: Operand, b: Operand) -> Raw {
        let (a, b) = match kind {
            Kind::Sub => (a, b),
            _ => self.ordered(a, b),
        };
        let to = self.own(a);
        match kind {
            Kind::Sub => apply!(self, sub, to, b),
            Kind::And | Kind::BareAnd => apply!(self, and, to, b),
            Kind::Or | Kind::BareOr => apply!(self, or, to, b),
            Kind::Xor | Kind::BareXor => apply!(self, xor, to, b),
            _ => {
                let b = self.in_register(b, RCX);
                x64!(self.code; imul Rq(to), Rq(b));
            }
        }
        (to, u64::MAX)
    }

    /// The mask mostly shows the rotation to be a shift.
    fn turn(&mut self, a: Operand, left: u32, mask: u64) -> Raw {
        let (to, right) = (self.own(a), (64 - left) % 64);
        let (of_word, of_all) = (LOW_WORD >> right, u64::MAX >> right);
        let possible = match () {
            () if left == 0 => u64::MAX,
            () if mask & !of_word == 0 && right < 32 => {
                x64!(self.code; shr Rd(to), right as i8);
                of_word
            }
            () if mask & !of_all == 0 => {
                x64!(self.code; shr Rq(to), right as i8);
                of_all
            }
            () if mask & !(LOW_WORD << left & LOW_WORD) == 0 && left < 32 => {
                x64!(self.code; shl Rd(to), left as i8);
                LOW_WORD << left & LOW_WORD
            }
            () if mask & !(u64::MAX << left) == 0 => {
                x64!(self.code; shl Rq(to), left as i8);
                u64::MAX << left
            }
            () => {
                x64!(self.code; rol Rq(to), left as i8);
                u64::MAX
            }
        };
        (to, possible)
    }

    fn shift(&mut self, kind: Kind, a: Operand, amount: Operand) -> Raw {
        self.copy(RCX, amount);
        let to = self.own(a);
        match kind {
            Kind::Shl => x64!(self.code; shl Rq(to), cl),
            _ => x64!(self.code; shr Rq(to), cl),
        }
        x64!(self.code; xor eax, eax; cmp rcx, 64; cmovae Rq(to), rax);
        (to, u64::MAX)
    }

    fn shift_signed(&mut self, a: Operand, amount: Operand, spare: u8) -> Raw {
        if !matches!(amount, Constant(_)) {
            self.copy(RCX, amount);
        }
        let to = self.own(a);
        if spare > 0 {
            x64!(self.code; shl Rq(to), spare as i8);
        }
        match amount {
            Constant(amount) => {
                let amount = amount.saturating_add(spare.into()).min(63);
                x64!(self.code; sar Rq(to), amount as i8);
            }
            _ => x64!(self.code
                ; sar Rq(to), spare as i8
                ; mov eax, 63
                ; cmp rcx, rax
                ; cmova ecx, eax
                ; sar Rq(to), cl
            ),
        }
        (to, u64::MAX)
    }

    fn rotate(&mut self, kind: Kind, a: Operand, amount: Operand, width: u8) -> Raw {
        let left = match amount {
            Constant(amount) if kind == Kind::Rotr => Some(amount.wrapping_neg()),
            Constant(amount) => Some(amount),
            _ => None,
        };
        if left.is_none() {
            self.copy(RCX, amount);
            if kind == Kind::Rotr {
                x64!(self.code; neg ecx);
            }
        }
        let to = self.own(a);
        match (width, left.map(|left| (left % u64::from(width)) as i8)) {
            (8, Some(left)) => x64!(self.code; rol Rb(to), left),
            (8, None) => x64!(self.code; rol Rb(to), cl),
            (16, Some(left)) => x64!(self.code; rol Rw(to), left),
            (16, None) => x64!(self.code; rol Rw(to), cl),
            (32, Some(left)) => x64!(self.code; rol Rd(to), left),
            (32, None) => x64!(self.code; rol Rd(to), cl),
            (_, Some(left)) => x64!(self.code; rol Rq(to), left),
            (_, None) => x64!(self.code; rol Rq(to), cl),
        }
        (to, u64::MAX)
    }

    fn multiply_wide(&mut self, a: Operand, b: Operand, width: u8) -> Raw {
        self.copy(RAX, a);
        let b = self.in_register(b, RCX);
        x64!(self.code; mul Rq(b));
        if width == 64 {
            return (RDX, u64::MAX);
        }
        x64!(self.code; shrd rax, rdx, width as i8);
        (RAX, u64::MAX)
    }

    fn remainder(&mut self, a: Operand, b: Operand) -> Raw {
        self.copy(RAX, a);
        let b = self.in_register(b, RCX);
        x64!(self.code
            ; mov rdx, rax
            ; test Rq(b), Rq(b)
            ; jz >by_zero
            ; xor edx, edx
            ; div Rq(b)
            ; by_zero:
        );
        (RDX, u64::MAX)
    }

    fn select(&mut self, condition: Operand, yes: Operand, no: Operand) -> Raw {
        if let Constant(condition) = condition {
            return (self.own(if condition != 0 { yes } else { no }), u64::MAX);
        }
        let (condition, yes) = (self.in_register(condition, RAX), self.in_register(yes, RCX));
        let to = self.own(no);
        x64!(self.code; test Rq(condition), Rq(condition); cmovnz Rq(to), Rq(yes));
        (to, u64::MAX)
    }

    fn compare(&mut self, kind: Kind, mut a: Operand, mut b: Operand, spare: u8) -> Raw {
        if spare > 0 {
            self.copy(RDX, a);
            self.copy(RCX, b);
            x64!(self.code; shl rdx, spare as i8; shl rcx, spare as i8);
            (a, b) = (Register(RDX), Register(RCX));
        }
        let a = self.in_register(a, RDX);
        x64!(self.code; xor eax, eax);
        apply!(self, cmp, a, b);
        match kind {
            Kind::Eq => x64!(self.code; sete al),
            Kind::Ne => x64!(self.code; setne al),
            Kind::Lt => x64!(self.code; setb al),
            Kind::Le => x64!(self.code; setbe al),
            Kind::LtSigned => x64!(self.code; setl al),
            Kind::LeSigned => x64!(self.code; setle al),
            other => unreachable!("{other:?} is no arithmetic"),
        }
        (RAX, 1)
    }

    pub(super) fn swap_bytes(&mut self, a: Operand, width: u32) -> u8 {
        let to = self.own(a);
        x64!(self.code; bswap Rq(to));
        if width < 64 {
            x64!(self.code; shr Rq(to), (64 - width) as i8);
        }
        to
    }

    /// An index beyond the table gives zero. The block keeps the table alive.
    pub(super) fn look_up(&mut self, table: &[u128], index: Operand) -> Raw {
        let index = self.in_register(index, RDX);
        x64!(self.code; xor eax, eax);
        apply!(self, cmp, index, Constant(table.len() as u64));
        x64!(self.code
            ; jae >beyond
            ; mov rcx, QWORD table.as_ptr() as i64
            ; lea rdx, [Rq(index) + Rq(index)]
            ; mov rax, [rcx + rdx * 8]
            ; beyond:
        );
        (RAX, u64::MAX)
    }
}
