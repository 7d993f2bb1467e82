//! Erasing secrets.

use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};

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

/// A list that never moves, and zeroes all of its memory when it is dropped. That includes its values'
/// padding, which carries whatever was on the stack where they were made.
#[derive(Clone, PartialEq)]
pub(crate) struct WipedVec<T>(Vec<T>);

impl<T> WipedVec<T> {
    #[inline]
    pub(crate) fn with_room(len: usize) -> Self {
        Self(Vec::with_capacity(len))
    }

    #[inline]
    pub(crate) fn filled(value: T, len: usize) -> Self
    where
        T: Clone,
    {
        Self(alloc::vec![value; len])
    }

    #[inline]
    pub(crate) fn copied(values: &[T]) -> Self
    where
        T: Clone,
    {
        Self(values.to_vec())
    }

    #[inline]
    pub(crate) fn push(&mut self, value: T) {
        assert!(self.0.len() < self.0.capacity(), "it would move");
        self.0.push(value);
    }

    /// Moves the values out. Their places are still wiped.
    #[inline]
    pub(crate) fn drain(&mut self) -> impl ExactSizeIterator<Item = T> {
        self.0.drain(..)
    }
}

impl<T> Default for WipedVec<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for WipedVec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for WipedVec<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> Drop for WipedVec<T> {
    fn drop(&mut self) {
        self.0.clear();
        let place = self.0.spare_capacity_mut();
        place.fill_with(MaybeUninit::zeroed);
        zeroize::optimization_barrier(place);
    }
}

pub(crate) trait CollectWiped: ExactSizeIterator + Sized {
    #[inline]
    fn wiped(self) -> WipedVec<Self::Item> {
        let mut list = WipedVec::with_room(self.len());
        list.0.extend(self);
        list
    }
}

impl<I: ExactSizeIterator> CollectWiped for I {}

/// A [`WipedVec`] of one.
#[derive(Clone, PartialEq)]
pub(crate) struct WipedBox<T>(WipedVec<T>);

impl<T> WipedBox<T> {
    #[inline(always)]
    pub(crate) fn new(value: T) -> Self {
        Self(WipedVec(alloc::vec![value]))
    }
}

impl<T> Deref for WipedBox<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0[0]
    }
}

impl<T> DerefMut for WipedBox<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0[0]
    }
}
