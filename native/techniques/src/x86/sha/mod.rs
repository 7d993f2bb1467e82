//! Parts IV and V: the SHA family. What is timed is the compression of a padded message, as in the
//! tutorial's figures for `Update`.

mod lanes;
mod rotate;
mod sha1;
mod sha2;
mod word;

use std::arch::asm;

use ::sha2::Digest;
use cyclesmith_crypto::hazmat::save_hasher;
use cyclesmith_crypto::{Backend, Hash, Hasher};
use fastrand::Rng;

use self::lanes::Lanes;
use self::rotate::{Rol, Rorx, Rotate, Shld};
use self::sha1::{ADDS, LEA};
use self::sha2::{Schedules, in_128_bits, in_256_bits, one_at_a_time};
use self::word::Word;
use super::aes::accepted;
use super::{bytes, instructions, size_name};
use crate::buffer::Aligned;
use crate::experiment::{Experiment, Form, Lack, Unit, needs};

const LONG: usize = 8 << 10;
/// The size of the tutorial's table for four schedules at a time.
const FOUR_BLOCKS: usize = 256;

const SSSE3: &str = "ssse3";
const AVX: &str = "sse4.1,avx";
const AVX2: &str = "sse4.1,avx,avx2";

/// Makes the compiler forget what `table` holds, so that its words stay in memory and leave the
/// registers to the rounds.
#[inline(always)]
fn flush<T>(table: &mut T) {
    let address = std::ptr::from_mut(table);
    // SAFETY: the assembly is only a comment.
    unsafe { asm!("/* {} */", in(reg) address, options(nostack, preserves_flags)) };
}

/// An experiment on one message, which is held with its padding.
struct Trial {
    hash: Hash,
    experiment: Experiment,
}

impl Trial {
    /// `len` includes the padding.
    fn new<D: Digest>(name: &str, hash: Hash, len: usize, random: &mut Rng) -> Self {
        let name = format!("{name}, {}", size_name(len));
        let mut experiment = Experiment::new(name, Unit::per_byte(len));
        let mut message = bytes(random, len - hash.block_len() / 8 - 1);
        experiment.expected = D::digest(&message).to_vec();
        let bits = 8 * message.len() as u64;
        message.push(0x80);
        message.resize(len - 8, 0);
        message.extend(bits.to_be_bytes());
        experiment.input = message;
        Self { hash, experiment }
    }

    fn add<W: Word, const WORDS: usize>(
        &mut self,
        name: String,
        step: Result<impl FnMut(&mut [W; WORDS]) + 'static, Lack>,
    ) -> &mut Form {
        let (hash, initial) = (self.hash, save_hasher(&Hasher::new(self.hash)).0);
        let state = std::array::from_fn(|index| W::cut(initial[index]));
        let output = |state: &[W; WORDS]| digest(hash, &state.map(Into::into));
        self.experiment.add(name, state, step, output)
    }

    /// # Safety
    /// `kernel` needs no more than `features` and those of `R`.
    unsafe fn kernel<W: Word, R: Rotate, const WORDS: usize>(
        &mut self,
        method: &str,
        features: &'static str,
        kernel: unsafe fn(&mut [W; WORDS], &[u8]),
    ) {
        let message = Aligned::new(&self.experiment.input);
        // SAFETY: it is called only if the CPU has the features.
        let step = move |state: &mut _| unsafe { kernel(state, &message) };
        let usable = needs(features).and(needs(R::FEATURES));
        self.add(format!("{method}, {}", R::NAME), usable.map(|()| step));
    }

    fn sha1<R: Rotate>(&mut self) {
        // SAFETY: each kernel's features are listed.
        unsafe {
            self.kernel::<_, R, _>("LEA", "", sha1::scalar::<R, LEA>);
            self.kernel::<_, R, _>("adds", "", sha1::scalar::<R, ADDS>);
            self.kernel::<_, R, _>("vector schedule", SSSE3, sha1::vector_schedule::<R>);
        }
    }

    fn one_schedule<W: Word, R: Rotate>(&mut self) {
        // SAFETY: the kernel needs only its rotation.
        unsafe { self.kernel::<W, R, 8>("1 schedule", "", one_at_a_time::<W, R>) };
    }

    fn narrow_schedules<R: Rotate>(&mut self) {
        // SAFETY: the kernel's features are listed.
        unsafe { self.kernel::<_, R, 8>("4 schedules", AVX, in_128_bits::<R>) };
    }

    fn wide_schedules<W: Word, const N: usize>(&mut self)
    where
        [W; N]: Lanes,
    {
        let method = format!("{N} schedules");
        // SAFETY: the kernel's features are listed.
        unsafe { self.kernel::<W, Rorx, 8>(&method, AVX2, in_256_bits::<W, Rorx, N>) };
    }

    /// With the schedules made beforehand, to find their share of the time.
    fn rounds_alone<W: Word>(&mut self) {
        let blocks = self.experiment.input.chunks(W::BLOCK_LEN);
        let schedules = Vec::from_iter(blocks.map(Schedules::<W, 1>::of_block));
        let step = move |state: &mut _| schedules.iter().for_each(|one| one.rounds::<Rol>(state));
        self.add("rounds alone, ROL".into(), Ok(step)).unfit();
    }

    fn with_library(mut self, named: &[Backend]) -> Experiment {
        let hash = self.hash;
        (self.experiment).library(&hash.backends(), named, |experiment, name, backend| {
            let message = Aligned::new(&experiment.input);
            let hasher = backend.map_or(Ok(Hasher::new(hash)), |b| Hasher::with_backend(hash, b));
            let step = backend.map(|_| move |hasher: &mut Hasher| hasher.update(&message));
            let output = |hasher: &Hasher| digest(hash, &save_hasher(hasher).0);
            experiment.add(name, accepted(hasher), step, output)
        });
        self.experiment
    }
}

fn digest(hash: Hash, words: &[u64]) -> Vec<u8> {
    let unused = 8 - hash.block_len() / 16;
    let bytes = (words.iter()).flat_map(|word| word.to_be_bytes().into_iter().skip(unused));
    bytes.take(hash.output_len()).collect()
}

pub(super) fn experiments(random: &mut Rng) -> Vec<Experiment> {
    let mut experiments = vec![instructions::lea_recurrence(random)];

    let mut trial = Trial::new::<::sha1::Sha1>("SHA-1", Hash::Sha1, 1 << 10, random);
    trial.sha1::<Rol>();
    trial.sha1::<Shld>();
    trial.sha1::<Rorx>();
    experiments.push(trial.with_library(&[Backend::Avx2, Backend::Shani]));

    for len in [64, FOUR_BLOCKS, 512, LONG] {
        let mut trial = Trial::new::<::sha2::Sha256>("SHA-256", Hash::Sha256, len, random);
        if len == LONG {
            trial.rounds_alone::<u32>();
        }
        if len == LONG || len == FOUR_BLOCKS {
            trial.one_schedule::<u32, Rol>();
            trial.narrow_schedules::<Rol>();
            trial.one_schedule::<u32, Shld>();
            trial.narrow_schedules::<Shld>();
        }
        trial.one_schedule::<u32, Rorx>();
        trial.narrow_schedules::<Rorx>();
        trial.wide_schedules::<u32, 8>();
        experiments.push(trial.with_library(&[Backend::Avx2, Backend::Shani]));
    }

    for len in [128, 512, LONG] {
        let mut trial = Trial::new::<::sha2::Sha512>("SHA-512", Hash::Sha512, len, random);
        if len == LONG {
            trial.rounds_alone::<u64>();
        }
        if len >= 512 {
            trial.one_schedule::<u64, Rol>();
            trial.one_schedule::<u64, Shld>();
        }
        trial.one_schedule::<u64, Rorx>();
        trial.wide_schedules::<u64, 4>();
        experiments.push(trial.with_library(&[Backend::Avx2]));
    }

    let hash = Hash::Sha512_256;
    let mut trial = Trial::new::<::sha2::Sha512_256>("SHA-512/256", hash, LONG, random);
    trial.one_schedule::<u64, Rol>();
    experiments.push(trial.with_library(&[Backend::Avx2]));
    experiments
}
