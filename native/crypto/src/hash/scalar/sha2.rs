//! SHA-256 and SHA-512 (FIPS 180-4, sections 6.2 and 6.4).

use crate::hash::constants::{SHA256, SHA512};

/// The lists are the distances in the standard's four sigma functions. In the schedule's two, the
/// last is a shift; all others are rotations.
macro_rules! compress {
    ($name:ident, $word:ty, $constants:ident, rounds $of_a:tt $of_e:tt, schedule $older:tt $newer:tt) => {
        #[inline(never)]
        pub(super) fn $name(state: &mut [$word; 8], data: &[u8]) {
            let big_sigma = |x: $word, [i, j, k]: [u32; 3]| {
                x.rotate_right(i) ^ x.rotate_right(j) ^ x.rotate_right(k)
            };
            let small_sigma =
                |x: $word, [i, j, k]: [u32; 3]| x.rotate_right(i) ^ x.rotate_right(j) ^ x >> k;
            for block in data.chunks_exact(16 * size_of::<$word>()) {
                let mut window = [0; 16];
                for (word, bytes) in window.iter_mut().zip(block.as_chunks().0) {
                    *word = <$word>::from_be_bytes(*bytes);
                }
                let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = *state;
                for (round, &constant) in $constants.iter().enumerate() {
                    if round >= 16 {
                        let earlier = |back: usize| window[(round - back) % 16];
                        window[round % 16] = earlier(16)
                            .wrapping_add(small_sigma(earlier(15), $older))
                            .wrapping_add(earlier(7))
                            .wrapping_add(small_sigma(earlier(2), $newer));
                    }
                    let first = window[round % 16]
                        .wrapping_add(constant)
                        .wrapping_add(h)
                        .wrapping_add(e & (f ^ g) ^ g)
                        .wrapping_add(big_sigma(e, $of_e));
                    let second = big_sigma(a, $of_a).wrapping_add(a & b ^ c & (a ^ b));
                    (e, f, g, h) = (d.wrapping_add(first), e, f, g);
                    (a, b, c, d) = (first.wrapping_add(second), a, b, c);
                }
                for (word, new) in state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
                    *word = word.wrapping_add(new);
                }
            }
        }
    };
}

compress!(compress_256, u32, SHA256, rounds [2, 13, 22] [6, 11, 25], schedule [7, 18, 3] [17, 19, 10]);
compress!(compress_512, u64, SHA512, rounds [28, 34, 39] [14, 18, 41], schedule [1, 8, 7] [19, 61, 6]);
