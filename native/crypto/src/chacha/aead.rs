//! ChaCha20-Poly1305, and its form for long nonces.

use super::rounds::{BLOCK, COUNTER, State, derived_key, initial};
use super::{apply, keystream_block};
use crate::aead::{Direction, checked_nonce, one_shot_aead};
use crate::batch::aead::{AeadJob, OpenJob, Packets, SealJob};
use crate::buffer::Io;
use crate::poly1305::{self, Polynomial, RANKING};
use crate::wipe::wipe;
use crate::{Backend, Error, partial};

/// Block 0 makes the authenticator's key.
pub(super) const MAX_LEN: u64 = BLOCK as u64 * u32::MAX as u64;

one_shot_aead! {
    /// ChaCha20-Poly1305 (RFC 8439): authenticated encryption with a key of 32 bytes and a nonce of 12.
    /// Constant time. Clones share the key, which is wiped with the last.
    ///
    /// **Never use a nonce twice with one key.**
    ///
    /// ```
    /// use cyclesmith_crypto::ChaCha20Poly1305;
    ///
    /// let key = ChaCha20Poly1305::new(&[0x42; 32])?;
    /// let mut message = *b"attack at dawn";
    /// let tag = key.seal(b"unique nonce", b"header", &mut message)?;
    /// key.open(b"unique nonce", b"header", &mut message, &tag)?;
    /// assert_eq!(&message, b"attack at dawn");
    /// # Ok::<(), cyclesmith_crypto::Error>(())
    /// ```
    ChaCha20Poly1305: key 32, nonce 12, ranking RANKING, message with_short_nonce
}

one_shot_aead! {
    /// As [`ChaCha20Poly1305`], with a nonce of 24 bytes, which is long enough to be chosen at random.
    ///
    /// ```
    /// use cyclesmith_crypto::XChaCha20Poly1305;
    ///
    /// let (key, nonce) = (XChaCha20Poly1305::new(&[0x42; 32])?, b"24 bytes taken at random");
    /// let mut message = *b"attack at dawn";
    /// let tag = key.seal(nonce, b"header", &mut message)?;
    /// key.open(nonce, b"header", &mut message, &tag)?;
    /// # Ok::<(), cyclesmith_crypto::Error>(())
    /// ```
    XChaCha20Poly1305: key 32, nonce 24, ranking RANKING, message with_long_nonce
}

impl ChaCha20Poly1305 {
    #[inline(always)]
    pub(super) fn bytes(&self) -> &[u8; 32] {
        &self.key
    }
}

impl Packets for ChaCha20Poly1305 {
    const LONGEST: u64 = MAX_LEN;

    fn seal_all(jobs: &mut [SealJob<'_, Self>]) {
        run_all(jobs);
    }

    fn open_all(jobs: &mut [OpenJob<'_, Self>]) {
        run_all(jobs);
    }
}

fn run_all<const SEAL: bool>(jobs: &mut [AeadJob<'_, ChaCha20Poly1305, SEAL>]) {
    #[cfg(target_arch = "x86_64")]
    super::packets::run(jobs[0].key.backend, jobs);
    #[cfg(not(target_arch = "x86_64"))]
    jobs.iter_mut().for_each(|job| job.run_alone());
}

impl<const SEAL: bool> AeadJob<'_, ChaCha20Poly1305, SEAL> {
    pub(super) fn run_alone(&mut self) {
        let mut state = initial(self.key.bytes(), &(self.nonce << 32).to_le_bytes());
        let data = self.data.reborrow();
        let tag = message(
            self.key.backend,
            &mut state,
            Self::DIRECTION,
            self.associated_data,
            data,
        );
        self.add_tag(tag);
    }
}

fn with_short_nonce(
    backend: Backend,
    key: &[u8; 32],
    direction: Direction,
    nonce: &[u8],
    associated_data: &[u8],
    data: Io<'_>,
    tag: &mut [u8; 16],
) -> Result<(), Error> {
    let mut tail = [0; 16];
    tail[4..].copy_from_slice(checked_nonce::<12>(nonce)?);
    if data.len() as u64 > MAX_LEN {
        return Err(Error::TooLong { maximum: MAX_LEN });
    }
    *tag = message(
        backend,
        &mut initial(key, &tail),
        direction,
        associated_data,
        data,
    );
    Ok(())
}

/// Returns the tag, and wipes `state`.
#[inline(always)]
fn message(
    backend: Backend,
    state: &mut State,
    direction: Direction,
    associated_data: &[u8],
    data: Io<'_>,
) -> [u8; 16] {
    let len = data.len();
    let (mut polynomial, rest) = first_piece(backend, state, direction, associated_data, data);
    if !len.is_multiple_of(poly1305::BLOCK) {
        polynomial.block(&rest.to_le_bytes(), 1);
    }
    wipe(state);
    tag(polynomial, associated_data.len() as u64, len as u64)
}

fn with_long_nonce(
    backend: Backend,
    key: &[u8; 32],
    direction: Direction,
    nonce: &[u8],
    associated_data: &[u8],
    data: Io<'_>,
    tag: &mut [u8; 16],
) -> Result<(), Error> {
    let (nonce, mut short) = (checked_nonce::<24>(nonce)?, [0; 12]);
    short[4..].copy_from_slice(&nonce[16..]);
    let mut key = derived_key(&initial(key, &nonce.as_chunks().0[0]));
    let result = with_short_nonce(backend, &key, direction, &short, associated_data, data, tag);
    wipe(&mut key);
    result
}

/// Encrypts or decrypts the start of a message, given its `state` at block 0. Returns the polynomial of the
/// associated data and the ciphertext's whole blocks, and the rest of the ciphertext.
#[inline(always)]
pub(super) fn first_piece(
    backend: Backend,
    state: &State,
    direction: Direction,
    associated_data: &[u8],
    mut data: Io<'_>,
) -> (Polynomial, u128) {
    let whole = poly1305::whole(data.len());
    let before = partial::read(&data.get_in()[whole..]);
    #[cfg(target_arch = "x86_64")]
    let made = super::x86::message(backend, state, direction, associated_data, data.reborrow());
    #[cfg(not(target_arch = "x86_64"))]
    let made = None;
    let polynomial = made.unwrap_or_else(|| {
        in_two_passes(backend, state, direction, associated_data, data.reborrow())
    });
    match direction {
        Direction::Encrypt => (polynomial, partial::read(&data.get_out()[whole..])),
        Direction::Decrypt => (polynomial, before),
    }
}

#[inline(never)]
fn in_two_passes(
    backend: Backend,
    state: &State,
    direction: Direction,
    associated_data: &[u8],
    mut data: Io<'_>,
) -> Polynomial {
    let (mut polynomial, mut state) = (Polynomial::new(&keystream_block(state)), *state);
    let whole = poly1305::whole(data.len());
    state[COUNTER] = 1;
    polynomial.absorb(associated_data);
    if direction == Direction::Decrypt {
        polynomial.absorb(&data.get_in()[..whole]);
    }
    apply(backend, &state, data.reborrow());
    if direction == Direction::Encrypt {
        polynomial.absorb(&data.get_out()[..whole]);
    }
    wipe(&mut state);
    polynomial
}

#[inline(always)]
pub(super) fn tag(mut polynomial: Polynomial, associated_len: u64, len: u64) -> [u8; 16] {
    let lengths = u128::from(associated_len) | u128::from(len) << 64;
    polynomial.block(&lengths.to_le_bytes(), 1);
    polynomial.tag()
}
