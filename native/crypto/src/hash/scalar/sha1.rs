//! SHA-1 (FIPS 180-4, section 6.1).

use crate::hash::constants::SHA1;

#[inline(never)]
pub(super) fn compress(state: &mut [u32; 5], data: &[u8]) {
    for block in data.as_chunks::<64>().0 {
        let mut window = [0; 16];
        for (word, bytes) in window.iter_mut().zip(block.as_chunks().0) {
            *word = u32::from_be_bytes(*bytes);
        }
        let [mut a, mut b, mut c, mut d, mut e] = *state;
        crate::unroll!(STAGE in [0, 1, 2, 3] {
            for round in 20 * STAGE..20 * (STAGE + 1) {
                if round >= 16 {
                    let earlier = |back: usize| window[(round - back) % 16];
                    window[round % 16] = (earlier(3) ^ earlier(8) ^ earlier(14) ^ earlier(16)).rotate_left(1);
                }
                let mixed = match STAGE {
                    0 => b & (c ^ d) ^ d,
                    2 => b & c ^ d & (b ^ c),
                    _ => b ^ c ^ d,
                };
                let input = window[round % 16].wrapping_add(SHA1[STAGE]).wrapping_add(e);
                let new = input.wrapping_add(mixed).wrapping_add(a.rotate_left(5));
                (a, b, c, d, e) = (new, a, b.rotate_left(30), c, d);
            }
        });
        for (word, new) in state.iter_mut().zip([a, b, c, d, e]) {
            *word = word.wrapping_add(new);
        }
    }
}
