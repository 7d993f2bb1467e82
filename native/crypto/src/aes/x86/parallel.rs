//! The walk over a buffer that every parallel mode shares.

use super::aesni::Xmm;
use super::lanes::Lanes;
use crate::buffer::Io;

/// Vectors in flight: the round instruction's latency times its issue rate, on Zen 3 to 5 and on
/// Intel cores since Sandy Bridge.
pub(super) const DEPTH: usize = 8;

/// A shorter message is slower at twice the depth.
const LONG: usize = 4096;

/// A mode whose blocks don't wait for each other.
pub(super) trait Mode {
    /// Turns the `N` vectors of `input` into output, and moves past them.
    fn step<V: Lanes, const N: usize>(&mut self, cpu: V::Cpu, input: &[u8]) -> [V; N];
}

/// Runs all whole blocks, and returns the bytes left. The short steps at the end are independent,
/// so the CPU overlaps them.
#[inline(always)]
pub(super) fn walk<'a, V: Lanes>(cpu: V::Cpu, mode: &mut impl Mode, mut data: Io<'a>) -> Io<'a> {
    while data.len() >= DEPTH * V::BYTES {
        data = step::<V, DEPTH>(cpu, mode, data);
    }
    walk_tail::<V>(cpu, mode, data)
}

/// As [`walk`], but a long message goes at twice the depth where there are the registers for it. That
/// keeps the AES units fed while the mode's own instructions take their ports. CTR is slower so.
#[inline(always)]
pub(super) fn walk_deep<V: Lanes>(cpu: V::Cpu, mode: &mut impl Mode, mut data: Io<'_>) {
    if V::BLOCKS == 4 && data.len() >= LONG {
        while data.len() >= 2 * DEPTH * V::BYTES {
            data = step::<V, { 2 * DEPTH }>(cpu, mode, data);
        }
    }
    walk::<V>(cpu, mode, data);
}

/// As [`walk`], for fewer than [`DEPTH`] vectors.
#[inline(always)]
pub(super) fn walk_tail<'a, V: Lanes>(
    cpu: V::Cpu,
    mode: &mut impl Mode,
    mut data: Io<'a>,
) -> Io<'a> {
    if data.len() >= 4 * V::BYTES {
        data = step::<V, 4>(cpu, mode, data);
    }
    if data.len() >= 2 * V::BYTES {
        data = step::<V, 2>(cpu, mode, data);
    }
    if data.len() >= V::BYTES {
        data = step::<V, 1>(cpu, mode, data);
    }
    if V::BLOCKS > 2 && data.len() >= V::Half::BYTES {
        data = step::<V::Half, 1>(V::halve(cpu), mode, data);
    }
    if V::BLOCKS > 1 && data.len() >= Xmm::BYTES {
        data = step::<Xmm, 1>(V::narrow(cpu), mode, data);
    }
    data
}

#[inline(always)]
pub(super) fn step<'a, V: Lanes, const N: usize>(
    cpu: V::Cpu,
    mode: &mut impl Mode,
    data: Io<'a>,
) -> Io<'a> {
    let (mut batch, rest) = data.split_at(N * V::BYTES);
    let output = mode.step::<V, N>(cpu, batch.get_in());
    write_all(output, batch.get_out());
    rest
}

/// Vector `index` of `bytes`.
#[inline(always)]
pub(super) fn nth<V: Lanes>(cpu: V::Cpu, bytes: &[u8], index: usize) -> V {
    V::read(cpu, &bytes[index * V::BYTES..])
}

#[inline(always)]
pub(super) fn write_all<V: Lanes, const N: usize>(vectors: [V; N], bytes: &mut [u8]) {
    for (index, vector) in vectors.iter().enumerate() {
        vector.write(&mut bytes[index * V::BYTES..]);
    }
}
