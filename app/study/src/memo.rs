//! Results that a study's points share.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Neighbouring points share the most, so a full memo can simply start again.
const MOST_REMEMBERED: usize = 256;

/// Works each key's value out once, however many threads ask.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if cells.len() >= MOST_REMEMBERED && !cells.contains_key(&key) {
            cells.clear();
        }
        let cell = Arc::clone(cells.entry(key).or_default());
        drop(cells);
        cell.get_or_init(make).clone()
    }
}
