//! Words of several messages side by side.

use core::marker::PhantomData;
use core::ops::{Add, BitAnd, BitOr, BitXor};

use crate::barrier::flush;
use crate::simd::Plain;
use crate::simd::Vector as Register;

/// `u32` or `u64`.
pub(crate) trait Word: Plain + Into<u64> {
    const WIDE: bool = size_of::<Self>() == 8;
}

impl Word for u32 {}
impl Word for u64 {}

#[derive(Clone, Copy)]
pub(super) struct Vector<R, W>(R, PhantomData<W>);

/// Calls a method of [`Register`] for the size of `W`.
macro_rules! sized {
    ($method:ident($($argument:expr),*)) => {
        if W::WIDE { R::$method::<64>($($argument),*) } else { R::$method::<32>($($argument),*) }
    };
}

impl<R: Register, W: Word> Vector<R, W> {
    pub(super) const LANES: usize = size_of::<R>() / size_of::<W>();
    /// The words in 128 bits.
    const GROUP: usize = 16 / size_of::<W>();

    #[inline(always)]
    fn new(register: R) -> Self {
        Self(register, PhantomData)
    }

    #[inline(always)]
    pub(super) fn splat(cpu: R::Cpu, word: W) -> Self {
        Self::new(sized!(splat(cpu, word.into())))
    }

    /// The chaining values of one message for each lane.
    #[inline(always)]
    pub(super) fn gather(cpu: R::Cpu, states: &[[W; 8]]) -> [Self; 8] {
        Self::columns(
            cpu,
            #[inline(always)]
            |lane, piece| &states[lane][Self::GROUP * piece..],
        )
    }

    #[inline(always)]
    pub(super) fn scatter(mut words: [Self; 8], states: &mut [[W; 8]]) {
        for piece in 0..8 / Self::GROUP {
            let group = &mut words[Self::GROUP * piece..];
            Self::transpose(group);
            for lane in 0..Self::LANES {
                let place = &mut states[lane][Self::GROUP * piece..][..Self::GROUP];
                group[lane % Self::GROUP]
                    .0
                    .store_part(lane / Self::GROUP, place);
            }
        }
    }

    /// The sixteen little-endian words of block `index` of each lane's `data`.
    #[inline(always)]
    pub(super) fn block(cpu: R::Cpu, data: &[&[u8]], index: usize) -> [Self; 16] {
        Self::columns(
            cpu,
            #[inline(always)]
            |lane, piece| match W::WIDE {
                true => &data[lane].as_chunks::<128>().0[index][16 * piece..],
                false => &data[lane].as_chunks::<64>().0[index][16 * piece..],
            },
        )
    }

    /// The first `N` words of each lane, from `read(lane, piece)`, which gives 128 bits of them.
    /// Loading different lanes into the parts of a register leaves only a transpose within parts.
    #[inline(always)]
    fn columns<'a, T: Plain, const N: usize>(
        cpu: R::Cpu,
        read: impl Fn(usize, usize) -> &'a [T],
    ) -> [Self; N] {
        let mut words = [Self::splat(cpu, W::default()); N];
        crate::unroll!(piece in [0, 1, 2, 3, 4, 5, 6, 7] {
            if Self::GROUP * piece < N {
                let group = &mut words[Self::GROUP * piece..][..Self::GROUP];
                for (lane, word) in group.iter_mut().enumerate() {
                    word.0 = R::join(cpu, #[inline(always)] |part| read(Self::GROUP * part + lane, piece));
                }
                Self::transpose(group);
                for word in group {
                    *word = word.pin();
                }
            }
        });
        words
    }

    /// Transposes each part of the first [`Self::GROUP`] vectors.
    #[inline(always)]
    fn transpose(group: &mut [Self]) {
        if W::WIDE {
            [group[0].0, group[1].0] = group[0].0.interleave::<64>(group[1].0);
        } else {
            let [low_01, high_01] = group[0].0.interleave::<32>(group[1].0);
            let [low_23, high_23] = group[2].0.interleave::<32>(group[3].0);
            [group[0].0, group[1].0] = low_01.interleave::<64>(low_23);
            [group[2].0, group[3].0] = high_01.interleave::<64>(high_23);
        }
    }

    #[inline(always)]
    pub(super) fn swap_bytes(self, cpu: R::Cpu) -> Self {
        let order = const {
            let (mut order, mut byte) = ([0; 64], 0);
            while byte < 64 {
                order[byte] = ((byte % 16) ^ (size_of::<W>() - 1)) as u8;
                byte += 1;
            }
            order
        };
        Self::new(self.0.shuffle(R::load(cpu, &order)))
    }

    /// `!self & other`.
    #[inline(always)]
    pub(super) fn and_not(self, other: Self) -> Self {
        Self::new(self.0.and_not(other.0))
    }

    #[inline(always)]
    pub(super) fn rotate_left(self, bits: u32) -> Self {
        Self::new(sized!(rotate_left(self.0, bits)))
    }

    #[inline(always)]
    pub(super) fn rotate_right(self, bits: u32) -> Self {
        self.rotate_left(8 * size_of::<W>() as u32 - bits)
    }

    #[inline(always)]
    pub(super) fn shift_right(self, bits: u32) -> Self {
        Self::new(sized!(shift_right(self.0, bits)))
    }

    #[inline(always)]
    pub(super) fn pin(self) -> Self {
        Self::new(self.0.pin())
    }

    /// Pins a step of some logic, unless the whole of it can be one instruction.
    #[inline(always)]
    pub(super) fn pin_step(self) -> Self {
        if R::ROOMY { self } else { self.pin() }
    }

    /// Keeps `vectors` in memory, unless there are registers for them.
    #[inline(always)]
    pub(super) fn spill<const N: usize>(vectors: &mut [Self; N]) {
        if !R::ROOMY {
            flush(vectors);
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl<R: Register, W: Word> $trait for Vector<R, W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self::new($body)
            }
        }
    )*};
}

operators! {
    Add add |a, b| sized!(add(a, b));
    BitAnd bitand |a, b| a.and(b);
    BitOr bitor |a, b| a.or(b);
    BitXor bitxor |a, b| a.xor(b);
}
