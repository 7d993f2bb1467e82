//! Erasing secrets.

/// Zeroes `secret` with ordinary wide stores that the optimiser must keep. `Zeroize` stores one
/// element at a time, which would show in the time of a short message.
#[inline]
pub(crate) fn wipe<T: Copy + Default>(secret: &mut [T]) {
    secret.fill(T::default());
    zeroize::optimization_barrier(secret);
}
