//! Builds one bundle's micro-operations, folding each truncation, extension and address addition
//! into its neighbour so that most instructions come to a single one.

use cyclesmith_lang::ops::{BinaryOp, mask};

use super::micro::{Action, General, Kind, Micro};
use super::slots::{Constants, FIRST_TEMPORARY, Slot, Slots, TEMPORARIES};

/// 64 bits that a micro-operation can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Half {
    Constant(u64),
    Slot(Slot),
    /// The result of the draft with this index, and the upper half of a general one's.
    Low(usize),
    High(usize),
}

pub(super) const ZERO: Half = Half::Constant(0);

/// The low and high half of a value.
pub(super) type Value = [Half; 2];

#[derive(Clone)]
struct Draft {
    kind: Kind,
    extra: u8,
    place: u16,
    inputs: Vec<Half>,
    mask: u64,
    sign: u32,
    general: Option<(Action, u32)>,
    /// Kept even if nothing reads its result.
    effect: bool,
    /// A slot of the machine that it writes in place of a temporary.
    to: Option<Slot>,
}

impl Draft {
    /// The same operation in a kind that does less, if there is one.
    fn streamlined(self) -> Self {
        let bare = self.mask == u64::MAX && self.sign == 0 && self.extra == 0;
        let (kind, extra, kept) = match (self.kind, self.inputs.get(1)) {
            (Kind::Shl, Some(&Half::Constant(amount @ ..64))) => {
                (Kind::Turn, amount as u8, u64::MAX << amount)
            }
            (Kind::Shr, Some(&Half::Constant(amount @ ..64))) => {
                (Kind::Turn, 64 - amount as u8, u64::MAX >> amount)
            }
            (Kind::Add, _) if bare => (Kind::BareAdd, 0, u64::MAX),
            (Kind::And, _) if bare => (Kind::BareAnd, 0, u64::MAX),
            (Kind::Or, _) if bare => (Kind::BareOr, 0, u64::MAX),
            (Kind::Xor, _) if bare => (Kind::BareXor, 0, u64::MAX),
            _ => return self,
        };
        Draft {
            kind,
            extra,
            mask: self.mask & kept,
            ..self
        }
    }

    fn accesses_memory(&self) -> bool {
        self.kind.access(self.extra).is_some()
            || self
                .general
                .as_ref()
                .is_some_and(|(action, _)| action.accesses_memory())
    }
}

#[derive(Default)]
pub(super) struct Emitter {
    drafts: Vec<Draft>,
    writes: Vec<(Slot, Half, u16)>,
    /// The place of the instruction being lowered.
    pub(super) place: u16,
}

/// The micro-operations of a block.
#[derive(Default)]
pub(super) struct Code {
    pub(super) micros: Vec<Micro>,
    pub(super) generals: Vec<General>,
}

pub(super) fn low_bits(width: u32) -> u64 {
    mask(width) as u64
}

impl Emitter {
    fn push(&mut self, draft: Draft) -> Half {
        self.drafts.push(draft);
        Half::Low(self.drafts.len() - 1)
    }

    fn draft(&self, kind: Kind, extra: u8, inputs: &[Half], mask: u64) -> Draft {
        let inputs = inputs.to_vec();
        Draft {
            kind,
            extra,
            place: self.place,
            inputs,
            mask,
            sign: 0,
            general: None,
            effect: false,
            to: None,
        }
    }

    pub(super) fn operation(&mut self, kind: Kind, extra: u8, inputs: &[Half], mask: u64) -> Half {
        self.push(self.draft(kind, extra, inputs, mask))
    }

    pub(super) fn effect(&mut self, kind: Kind, inputs: &[Half], to: Option<Slot>) {
        self.push(Draft {
            effect: true,
            to,
            ..self.draft(kind, 0, inputs, u64::MAX)
        });
    }

    pub(super) fn general(&mut self, action: Action, inputs: &[Value], width: u32) -> Value {
        let effect = matches!(
            action,
            Action::Store
                | Action::Float(_)
                | Action::WriteState(_)
                | Action::TableSync
                | Action::System(_)
                | Action::Vector(_)
                | Action::WriteElement(_)
        );
        let draft = self.draft(Kind::General, 0, inputs.as_flattened(), 0);
        let low = self.push(Draft {
            general: Some((action, width)),
            effect,
            ..draft
        });
        [
            low,
            if width > 64 {
                Half::High(self.drafts.len() - 1)
            } else {
                ZERO
            },
        ]
    }

    /// Writes a slot of the machine once everything in the bundle has been read.
    pub(super) fn write(&mut self, slot: Slot, value: Half) {
        self.writes.push((slot, value, self.place));
    }

    fn producer(&self, value: Half) -> Option<&Draft> {
        match value {
            Half::Low(index) => Some(&self.drafts[index]).filter(|draft| draft.general.is_none()),
            _ => None,
        }
    }

    /// A copy of the operation behind `value`, to be finished differently. The original goes if
    /// nothing else reads it. A load may be copied only by its `sole_reader`, so it happens once.
    fn copy_of(&self, value: Half, sole_reader: bool) -> Option<Draft> {
        self.producer(value)
            .filter(|draft| sole_reader || !draft.accesses_memory())
            .cloned()
    }

    pub(super) fn masked(&mut self, value: Half, mask: u64, sole_reader: bool) -> Half {
        match (value, self.copy_of(value, sole_reader)) {
            _ if mask == u64::MAX => value,
            _ if mask == 0 => ZERO,
            (Half::Constant(constant), _) => Half::Constant(constant & mask),
            (_, Some(draft)) if draft.sign == 0 => self.push(Draft {
                mask: draft.mask & mask,
                ..draft
            }),
            _ => self.operation(Kind::Move, 0, &[value], mask),
        }
    }

    /// Extends a value of at most 32 bits to 64.
    pub(super) fn sign_extended(&mut self, value: Half, width: u32, sole_reader: bool) -> Half {
        let draft = self
            .copy_of(value, sole_reader)
            .filter(|draft| draft.sign == 0);
        let draft = draft.unwrap_or_else(|| self.draft(Kind::Move, 0, &[value], u64::MAX));
        self.push(Draft {
            sign: 1 << (width - 1),
            ..draft
        })
    }

    /// The input and mask of `value`, if it is only another value masked.
    fn unmasked(&self, value: Half) -> (Half, u64) {
        match self.producer(value) {
            Some(draft) if draft.kind == Kind::Move && draft.sign == 0 => {
                (draft.inputs[0], draft.mask)
            }
            _ => (value, u64::MAX),
        }
    }

    /// Something that equals `value` in the bits of `mask`.
    pub(super) fn low_part(&self, value: Half, mask: u64) -> Half {
        let (whole, kept) = self.unmasked(value);
        if kept & mask == mask { whole } else { value }
    }

    /// Two values whose sum, within `mask`, is the address.
    pub(super) fn address(&self, address: Half, mask: u64) -> [Half; 2] {
        match self.producer(address) {
            Some(Draft {
                kind: Kind::Add,
                extra: 0,
                sign: 0,
                mask: kept,
                inputs,
                ..
            }) if *kept == mask => [inputs[0], inputs[1]],
            _ => [address, ZERO],
        }
    }

    /// An operation on words of at most 64 bits, if there is a fast one.
    pub(super) fn binary(&mut self, op: BinaryOp, a: Half, b: Half, width: u32) -> Option<Half> {
        use BinaryOp as Op;
        let mask = low_bits(width);
        let (bits, spare) = (width as u8, (64 - width) as u8);
        let commutes = matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor);
        let (a, b) = if commutes && matches!(a, Half::Constant(_)) {
            (b, a)
        } else {
            (a, b)
        };
        let (low_a, low_b) = (self.low_part(a, mask), self.low_part(b, mask));
        let (kind, extra, inputs) = match (op, b) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr | Op::ShrSigned, ZERO) => {
                return Some(a);
            }
            (Op::And, Half::Constant(constant)) => return Some(self.masked(a, constant, false)),
            (Op::Mul, Half::Constant(constant)) if constant.is_power_of_two() => (
                Kind::Shl,
                0,
                [low_a, Half::Constant(constant.ilog2().into())],
            ),
            (Op::Shr, Half::Constant(amount @ ..64)) => {
                let (whole, kept) = self.unmasked(a);
                return Some(self.operation(Kind::Shr, 0, &[whole, b], (kept & mask) >> amount));
            }
            (Op::Add, _) => match (self.scaled(low_a, mask), self.scaled(low_b, mask)) {
                (Some((index, shift)), _) => (Kind::Add, shift, [index, low_b]),
                (_, Some((index, shift))) => (Kind::Add, shift, [index, low_a]),
                _ => (Kind::Add, 0, [low_a, low_b]),
            },
            (Op::Sub, _) => (Kind::Sub, 0, [low_a, low_b]),
            (Op::Mul, _) => (Kind::Mul, 0, [low_a, low_b]),
            (Op::And, _) => (Kind::And, 0, [low_a, low_b]),
            (Op::Or, _) => (Kind::Or, 0, [low_a, low_b]),
            (Op::Xor, _) => (Kind::Xor, 0, [low_a, low_b]),
            (Op::Shl, _) => (Kind::Shl, 0, [low_a, b]),
            (Op::Shr, _) => (Kind::Shr, 0, [a, b]),
            (Op::ShrSigned, _) => (Kind::ShrSigned, spare, [low_a, b]),
            (Op::MulHigh, _) => (Kind::MulHigh, bits, [a, b]),
            (Op::Rem, _) => (Kind::Rem, 0, [a, b]),
            (Op::Rotl, _) if width.is_power_of_two() => (Kind::Rotl, bits, [low_a, b]),
            (Op::Rotr, _) if width.is_power_of_two() => (Kind::Rotr, bits, [low_a, b]),
            (Op::Eq, _) => (Kind::Eq, 0, [a, b]),
            (Op::Ne, _) => (Kind::Ne, 0, [a, b]),
            (Op::Lt, _) => (Kind::Lt, 0, [a, b]),
            (Op::Le, _) => (Kind::Le, 0, [a, b]),
            (Op::LtSigned, _) => (Kind::LtSigned, spare, [low_a, low_b]),
            (Op::LeSigned, _) => (Kind::LeSigned, spare, [low_a, low_b]),
            _ => return None,
        };
        Some(self.operation(kind, extra, &inputs, mask))
    }

    /// The input and amount of `value`, if it is a left shift by a constant.
    fn scaled(&self, value: Half, mask: u64) -> Option<(Half, u8)> {
        let draft = self
            .producer(value)
            .filter(|draft| draft.kind == Kind::Shl && draft.sign == 0 && draft.mask == mask)?;
        match draft.inputs[1] {
            Half::Constant(amount @ ..64) => Some((draft.inputs[0], amount as u8)),
            _ => None,
        }
    }

    /// Turns the pending writes into operations at the end of the bundle.
    fn finish_writes(&mut self) {
        let mut writes = std::mem::take(&mut self.writes);
        // A lone write can be the very operation that computes the value. A load can move only if
        // there is no store to overtake it, and then nothing else can be reading it.
        if let [(slot, value, _)] = writes[..]
            && let Some(draft) = self.copy_of(value, !self.drafts.iter().any(|draft| draft.effect))
        {
            self.push(Draft {
                effect: true,
                to: Some(slot),
                ..draft
            });
            return;
        }
        if writes.len() > 1 {
            for (_, value, _) in writes
                .iter_mut()
                .filter(|(_, value, _)| matches!(value, Half::Slot(_)))
            {
                *value = self.operation(Kind::Move, 0, &[*value], u64::MAX);
            }
        }
        for (slot, value, place) in writes {
            self.place = place;
            self.effect(Kind::Move, &[value], Some(slot));
        }
    }

    /// Appends the bundle to `code`, and returns the place of the instruction behind each access.
    /// `None` if it needs more slots than there are.
    pub(super) fn finish(
        mut self,
        code: &mut Code,
        constants: &mut Constants,
        slots: &mut Slots,
    ) -> Option<Vec<u16>> {
        self.finish_writes();
        let mut live: Vec<bool> = self.drafts.iter().map(|draft| draft.effect).collect();
        for (index, draft) in self.drafts.iter().enumerate().rev() {
            for input in &draft.inputs {
                if let Half::Low(from) | Half::High(from) = *input {
                    live[from] |= live[index];
                }
            }
        }
        if self.drafts.len() > TEMPORARIES {
            return None;
        }
        let temporary = |index: usize| FIRST_TEMPORARY + 2 * index as Slot;
        let mut accesses = Vec::new();
        for (index, draft) in self
            .drafts
            .into_iter()
            .enumerate()
            .filter(|(index, _)| live[*index])
        {
            let draft = draft.streamlined();
            let resolve = |input: &Half| match *input {
                Half::Constant(value) => constants.slot(value, slots),
                Half::Slot(slot) => Some(slot),
                Half::Low(from) => Some(temporary(from)),
                Half::High(from) => Some(temporary(from) + 1),
            };
            let inputs: Vec<Slot> = draft.inputs.iter().map(resolve).collect::<Option<_>>()?;
            if draft.accesses_memory() {
                accesses.push(draft.place);
            }
            let Draft {
                kind,
                extra,
                place,
                mut mask,
                sign,
                ..
            } = draft;
            let from = [0, 1, 2].map(|input| inputs.get(input).copied().unwrap_or(0));
            if let Some((action, width)) = draft.general {
                mask = code.generals.len() as u64;
                code.generals.push(General {
                    action,
                    inputs: inputs.as_chunks().0.to_vec(),
                    width,
                });
            }
            code.micros.push(Micro {
                kind,
                extra,
                place,
                to: draft.to.unwrap_or(temporary(index)),
                from,
                sign,
                mask,
            });
        }
        Some(accesses)
    }
}
