//! Erasing secrets.

use alloc::vec::Vec;

/// Zeroes `secret` with ordinary wide stores that the optimiser must keep. `Zeroize` stores one
/// element at a time, which would show in the time of a short message.
#[inline]
pub(crate) fn wipe<T: Copy + Default>(secret: &mut [T]) {
    secret.fill(T::default());
    zeroize::optimization_barrier(secret);
}

/// Makes room for `additional` more bytes. [`Vec::reserve`] may move the contents and free their old
/// place as it is; this wipes it first.
///
/// ```
/// let mut secret = b"plaintext".to_vec();
/// cyclesmith_crypto::reserve_secret(&mut secret, 16);
/// assert!(secret == b"plaintext" && secret.capacity() >= 25);
/// ```
#[inline]
pub fn reserve_secret(data: &mut Vec<u8>, additional: usize) {
    if data.capacity() - data.len() < additional {
        relocate(data, data.len().saturating_add(additional));
    }
}

fn relocate(data: &mut Vec<u8>, capacity: usize) {
    let mut old = core::mem::replace(data, Vec::with_capacity(capacity));
    data.extend_from_slice(&old);
    old.clear();
    wipe_spare_capacity(&mut old);
}

/// Past a vector's end may lie what it held before it was cut.
pub(crate) fn wipe_spare_capacity(data: &mut Vec<u8>) {
    let len = data.len();
    data.resize(data.capacity(), 0);
    zeroize::optimization_barrier(data.as_slice());
    data.truncate(len);
}
