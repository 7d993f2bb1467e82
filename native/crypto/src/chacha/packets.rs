//! ChaCha20-Poly1305 on many short packets. Each lane of ChaCha20 takes a block of any packet, and each lane
//! of Poly1305 a whole packet, which needs no powers of its key.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::aead::tag;
use super::rounds::{BLOCK, initial};
use super::x86::{add_keystream, blocks_from_words, transpose};
use crate::batch::AeadJob;
use crate::cpu::{Avx2, Ifma};
use crate::poly1305::x86::{Radix, absorb_across};
use crate::poly1305::{self, Polynomial, whole};
use crate::scrub::{Depth, scrubbed};
use crate::simd::{Aligned, Vector, Wide, Ymm, Zmm, each, enabled};
use crate::{Backend, ChaCha20Poly1305};

type Job<'a, const SEAL: bool> = AeadJob<'a, ChaCha20Poly1305, SEAL>;

const GROUP: usize = 32;
/// Fewer leave too many lanes idle.
const FEWEST: usize = 4;

pub(super) fn run<const SEAL: bool>(backend: Backend, jobs: &mut [Job<'_, SEAL>]) {
    // A longer packet fills the lanes by itself.
    let longest = match backend {
        Backend::Ifma => 1600,
        _ => 640,
    };
    let mut short = Vec::with_capacity(jobs.len());
    for job in jobs {
        match job.data.len() <= longest {
            true => short.push(job),
            false => job.run_alone(),
        }
    }
    short.sort_unstable_by_key(|job| Reverse(job.data.len()));
    for group in short.chunks_mut(GROUP) {
        let count = group.len();
        let in_lanes = || match backend {
            Backend::Ifma => Ifma::get().map(|cpu| {
                Zmm::enable_ifma(
                    cpu,
                    #[inline(always)]
                    || together(cpu, backend, group),
                )
            }),
            Backend::Avx2 => {
                Avx2::get().map(|cpu| enabled!(Ymm, cpu, together(cpu, backend, group)))
            }
            _ => None,
        };
        if count < FEWEST || scrubbed(Depth::PACKETS, in_lanes).is_none() {
            group.iter_mut().for_each(|job| job.run_alone());
        }
    }
}

/// The longest job comes first.
#[inline(always)]
fn together<R: Radix<L, Vector: Wide>, const L: usize, const SEAL: bool>(
    cpu: R,
    backend: Backend,
    jobs: &mut [&mut Job<'_, SEAL>],
) {
    let lanes = 4 * R::Vector::PARTS;
    let (mut polynomials, mut stream) = ([Polynomial::default(); GROUP], Aligned([0; _]));
    let mut rows = Aligned([[[0; 16]; 16]; 3]);
    // Every job's block 0 comes first, since decryption in place must authenticate before the others.
    for is_keying in [true, false] {
        if !is_keying && !SEAL {
            authenticate(cpu, backend, &mut polynomials, jobs);
        }
        let (mut index, mut offset) = (0, 0);
        loop {
            let (mut places, mut count) = ([(0, 0); 16], 0);
            while count < lanes && index < jobs.len() {
                let job = &*jobs[index];
                if offset >= if is_keying { 1 } else { job.data.len() } {
                    (index, offset) = (index + 1, 0);
                    continue;
                }
                let counter = (offset / BLOCK + usize::from(!is_keying)) as u128;
                let (place, key) = (
                    count % 4 * R::Vector::PARTS + count / 4,
                    job.key.bytes().as_chunks().0,
                );
                (rows.0[0][place], rows.0[1][place]) = (key[0], key[1]);
                rows.0[2][place] = (job.nonce << 32 | counter).to_le_bytes();
                (places[count], count, offset) = ((index, offset), count + 1, offset + BLOCK);
            }
            if count == 0 {
                break;
            }
            blocks_from_words(words::<R::Vector>(cpu.cpu(), &rows.0), &mut stream);
            for (&(index, offset), block) in
                places[..count].iter().zip(stream.0.as_chunks::<BLOCK>().0)
            {
                if is_keying {
                    polynomials[index] = Polynomial::new(&block.as_chunks().0[0]);
                } else {
                    let rest = jobs[index].data.reborrow().split_at(offset).1;
                    let len = rest.len().min(BLOCK);
                    add_keystream::<R::Vector>(cpu.cpu(), block, rest.split_at(len).0);
                }
            }
        }
    }
    if SEAL {
        authenticate(cpu, backend, &mut polynomials, jobs);
    }
}

/// Each lane's state, from the three rows that follow the constants.
#[inline(always)]
fn words<V: Wide>(cpu: V::Cpu, rows: &[[[u8; 16]; 16]; 3]) -> [V; 16] {
    let constants = initial(&[0; 32], &[0; 16]);
    let rows = each!(3, |row| transpose(each!(4, |block| V::load(
        cpu,
        rows[row][block * V::PARTS..].as_flattened()
    ))));
    each!(16, |word| match word {
        ..4 => V::splat::<32>(cpu, constants[word].into()),
        _ => rows[word / 4 - 1][word % 4],
    })
}

#[inline(always)]
fn authenticate<R: Radix<L>, const L: usize, const SEAL: bool>(
    cpu: R,
    backend: Backend,
    polynomials: &mut [Polynomial],
    jobs: &mut [&mut Job<'_, SEAL>],
) {
    let lanes = 2 * R::Vector::PARTS;
    for (polynomials, jobs) in polynomials.chunks_mut(lanes).zip(jobs.chunks_mut(lanes)) {
        let (mut ciphertexts, count) = ([&[][..]; 8], jobs.len());
        for ((polynomial, ciphertext), job) in
            polynomials.iter_mut().zip(&mut ciphertexts).zip(&mut *jobs)
        {
            poly1305::absorb(backend, polynomial, job.associated_data);
            *ciphertext = if SEAL {
                job.data.get_out()
            } else {
                job.data.get_in()
            };
        }
        absorb_across(cpu, polynomials, &ciphertexts[..count]);
        for (polynomial, ciphertext) in polynomials.iter_mut().zip(ciphertexts) {
            polynomial.absorb(&ciphertext[whole(ciphertext.len())..]);
        }
        for (&mut polynomial, job) in polynomials.iter_mut().zip(jobs) {
            job.add_tag(tag(
                polynomial,
                job.associated_data.len() as u64,
                job.data.len() as u64,
            ));
        }
    }
}
