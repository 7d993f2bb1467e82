//! The secrets that an operation works on. Under Valgrind they are marked undefined.

use std::hint::black_box;
use std::sync::LazyLock;

use cyclesmith_crypto::internals::conceal;
use cyclesmith_crypto::public_key::{PrivateKey, Zeroizing};
use fastrand::Rng;

pub(crate) enum Secrets<'a> {
    /// Nearly all zero bits, which is where shortcuts show.
    Fixed,
    Random(&'a mut Rng),
}

/// `n`, `d`, and two primes that are nearly all zero bits.
static SPARSE_RSA: LazyLock<PrivateKey> = LazyLock::new(|| {
    let lines = include_str!("sparse_rsa.txt").lines();
    let mut numbers = Vec::from_iter(lines.map(|line| hex::decode(line).expect("hex")));
    numbers[1..].iter_mut().for_each(|number| conceal(number));
    let [n, d, p, q] = &numbers[..] else {
        unreachable!("four lines")
    };
    PrivateKey::rsa(n, &[1, 0, 1], d, Some([p, q])).expect("a good key")
});

static RANDOM_RSA: LazyLock<[PrivateKey; 4]> =
    LazyLock::new(|| std::array::from_fn(|_| PrivateKey::generate_rsa(2048).expect("randomness")));

impl Secrets<'_> {
    /// The first byte is 1, so that as a number its length is no secret.
    pub(crate) fn bytes(&mut self, len: usize) -> Zeroizing<Vec<u8>> {
        let mut bytes = Zeroizing::new(vec![0; len]);
        // Both kinds are written by the same stores. Otherwise they lie differently in the cache, and
        // even a plain copy tells them apart.
        let (seed, kept) = black_box(match self {
            Self::Fixed => (0, 0),
            Self::Random(random) => (random.u64(..), u8::MAX),
        });
        Rng::with_seed(seed).fill(&mut bytes);
        bytes.iter_mut().for_each(|byte| *byte &= kept);
        bytes[0] = 1;
        conceal(&mut bytes);
        bytes
    }

    pub(crate) fn rsa(&mut self) -> PrivateKey {
        match self {
            Self::Fixed => SPARSE_RSA.clone(),
            Self::Random(random) => RANDOM_RSA[random.usize(..RANDOM_RSA.len())].clone(),
        }
    }
}
