//! Data that starts a cache line, so that no form gains or loses by where it fell.

use std::ops::{Deref, DerefMut, Range};

const LINE: usize = 64;

pub(crate) struct Aligned<T> {
    room: Vec<T>,
    used: Range<usize>,
}

impl<T: Copy + Default> Aligned<T> {
    pub(crate) fn new(items: &[T]) -> Self {
        let mut room = vec![T::default(); items.len() + LINE];
        let start = room.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>();
        let used = start..start + items.len();
        room[used.clone()].copy_from_slice(items);
        Self { room, used }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.room[self.used.clone()]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.room[self.used.clone()]
    }
}
