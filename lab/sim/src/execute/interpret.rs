//! The loop that runs a block's micro-operations.

use super::blocks::Block;
use super::emit::Code;
use super::micro::{Kind, Micro};
use super::slots::{NEXT_PC, Slots};
use super::state::State;
use crate::fault::{BlockFault, Reason};
use crate::memory::Memory;
use crate::record::{Access, AccessKind, Log};

impl State {
    /// Runs a block and returns the next address, or a fault. `LOG` keeps its accesses.
    #[inline(always)]
    pub(crate) fn run<const LOG: bool>(
        &mut self,
        block: &Block,
        memory: &mut Memory,
    ) -> Result<u64, BlockFault> {
        if LOG {
            self.log.clear();
        }
        self.slots[usize::from(NEXT_PC)] = block.outline.end;
        self.run_code::<LOG>(&block.code, memory)?;
        Ok(self.slots[usize::from(NEXT_PC)])
    }

    #[inline(always)]
    pub(super) fn run_code<const LOG: bool>(
        &mut self,
        code: &Code,
        memory: &mut Memory,
    ) -> Result<(), BlockFault> {
        self.run_micros::<LOG>(code, &code.micros, memory)
    }

    /// Does what translated code can't.
    pub(super) fn run_one(
        &mut self,
        code: &Code,
        index: usize,
        memory: &mut Memory,
        logs: bool,
    ) -> Result<(), BlockFault> {
        let one = &code.micros[index..=index];
        match logs {
            true => self.run_micros::<true>(code, one, memory),
            false => self.run_micros::<false>(code, one, memory),
        }
    }

    #[inline(always)]
    fn run_micros<const LOG: bool>(
        &mut self,
        code: &Code,
        micros: &[Micro],
        memory: &mut Memory,
    ) -> Result<(), BlockFault> {
        let mut micros = micros.iter();
        while let Some(micro) = self.run_common::<LOG>(&mut micros, memory) {
            let outcome = match micro.kind.access(micro.extra) {
                Some(access) => self.retry_access(micro, access, memory),
                None => self.general(&code.generals[micro.mask as usize], micro.to, memory, LOG),
            };
            outcome.map_err(|reason| (usize::from(micro.place), reason))?;
        }
        Ok(())
    }

    /// Runs micro-operations up to the first that is general or faults, and returns that one.
    #[inline(never)]
    fn run_common<'a, const LOG: bool>(
        &mut self,
        remaining: &mut std::slice::Iter<'a, Micro>,
        memory: &mut Memory,
    ) -> Option<&'a Micro> {
        let State {
            slots,
            log: Log { accesses, .. },
            address_mask,
            changed,
            ..
        } = self;
        let (slots, address_mask): (&mut Slots, u64) = (slots, *address_mask);
        let mut micros = remaining.clone();
        let stopped_at = loop {
            let micro = micros.next()?;
            let (a, b) = (
                slots[usize::from(micro.from[0])],
                slots[usize::from(micro.from[1])],
            );
            let c = || slots[usize::from(micro.from[2])];
            let extra = u32::from(micro.extra);
            let mut address = |kind, length| {
                let address = a.wrapping_add(b) & address_mask;
                if LOG {
                    accesses.push(Access {
                        kind,
                        address,
                        length,
                    });
                }
                address
            };
            macro_rules! load {
                ($length:literal) => {
                    match memory.load_quickly(address(AccessKind::Load, $length), $length) {
                        Some(value) => value as u64,
                        None => break micro,
                    }
                };
            }
            macro_rules! store {
                ($length:literal) => {{
                    *changed = true;
                    let address = address(AccessKind::Store, $length);
                    match memory.store_unreserved(address, $length, c().into()) {
                        Some(()) => continue,
                        None => break micro,
                    }
                }};
            }
            macro_rules! bare {
                ($result:expr) => {{
                    slots[usize::from(micro.to)] = $result;
                    continue;
                }};
            }
            let result = match micro.kind {
                Kind::BareAdd => bare!(a.wrapping_add(b)),
                Kind::BareAnd => bare!(a & b),
                Kind::BareOr => bare!(a | b),
                Kind::BareXor => bare!(a ^ b),
                Kind::Turn => a.rotate_left(extra),
                Kind::Move => a,
                Kind::Add => a.wrapping_shl(extra).wrapping_add(b),
                Kind::Sub => a.wrapping_sub(b),
                Kind::Mul => a.wrapping_mul(b),
                Kind::MulHigh => (u128::from(a) * u128::from(b)).wrapping_shr(extra) as u64,
                Kind::Rem => a.checked_rem(b).unwrap_or(a),
                Kind::And => a & b,
                Kind::Or => a | b,
                Kind::Xor => a ^ b,
                Kind::Shl => a.unbounded_shl(b.min(64) as u32),
                Kind::Shr => a.unbounded_shr(b.min(64) as u32),
                Kind::ShrSigned => (signed(a, extra) >> b.min(63)) as u64,
                Kind::LtSigned => (signed(a, extra) < signed(b, extra)).into(),
                Kind::LeSigned => (signed(a, extra) <= signed(b, extra)).into(),
                Kind::Rotl => rotate_left(a, b, extra),
                Kind::Rotr => rotate_left(a, b.wrapping_neg(), extra),
                Kind::Eq => (a == b).into(),
                Kind::Ne => (a != b).into(),
                Kind::Lt => (a < b).into(),
                Kind::Le => (a <= b).into(),
                Kind::Select => std::hint::select_unpredictable(a != 0, b, c()),
                Kind::Load1 => load!(1),
                Kind::Load2 => load!(2),
                Kind::Load4 => load!(4),
                Kind::Load8 => load!(8),
                Kind::TableLoad => {
                    let address = address(AccessKind::TableLoad(micro.extra), 4);
                    match memory.load_fresh_entry(address, micro.extra) {
                        Some(value) => value.into(),
                        None => break micro,
                    }
                }
                Kind::Store1 => store!(1),
                Kind::Store2 => store!(2),
                Kind::Store4 => store!(4),
                Kind::Store8 => store!(8),
                Kind::General => break micro,
            };
            slots[usize::from(micro.to)] = narrowed(result, micro);
        };
        *remaining = micros;
        Some(stopped_at)
    }

    /// Takes over an access that the loop gave up on. It may still succeed, on memory's long path.
    #[cold]
    fn retry_access(
        &mut self,
        micro: &Micro,
        (kind, length): (AccessKind, u8),
        memory: &mut Memory,
    ) -> Result<(), Reason> {
        let [a, b, value] = micro.from.map(|slot| self.slots[usize::from(slot)]);
        let address = a.wrapping_add(b) & self.address_mask;
        if kind == AccessKind::Store {
            let stored = memory.store(address, length.into(), value.into());
            return stored.ok_or(Reason::BadStore { address, length });
        }
        let loaded = memory.load(address, length.into());
        let loaded = loaded.ok_or(Reason::BadLoad { address, length })?;
        if let AccessKind::TableLoad(table) = kind
            && memory.is_stale(address, 4, table)
        {
            return Err(Reason::StaleTable { table, address });
        }
        self.slots[usize::from(micro.to)] = narrowed(loaded as u64, micro);
        Ok(())
    }
}

#[inline(always)]
fn narrowed(result: u64, micro: &Micro) -> u64 {
    let sign = u64::from(micro.sign);
    ((result & micro.mask) ^ sign).wrapping_sub(sign)
}

/// Reads a word that falls `spare` bits short of 64 as two's complement.
#[inline(always)]
fn signed(word: u64, spare: u32) -> i64 {
    (word.wrapping_shl(spare) as i64).wrapping_shr(spare)
}

/// Leaves rubbish above `width`, a power of two, for the caller to mask off.
#[inline(always)]
fn rotate_left(word: u64, amount: u64, width: u32) -> u64 {
    let amount = amount as u32 & (width - 1);
    let at_top = word.wrapping_shl(64 - width);
    word.wrapping_shl(amount) | at_top.unbounded_shr(64 - amount)
}
