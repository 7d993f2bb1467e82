//! A key in the library's form, the default provider's, or both. Each is made from the other when it is needed.

use std::ffi::c_int;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use cyclesmith_crypto::public_key::KeyKind;

use super::parts::{DOMAIN, PAIR, Parts};
use super::table::{Table, stock};
use super::{Family, MANAGEMENT};
use crate::ffi::{Opaque, Param, contained};
use crate::memory;
use crate::provider::Provider;

pub(super) type Callback = Option<unsafe extern "C" fn(*const Param, Opaque) -> c_int>;

/// A stock key that is made at its first use. No thread waits for another, which after a fork may be gone.
#[derive(Default)]
pub(super) struct Lazy(AtomicPtr<std::ffi::c_void>);

impl Lazy {
    fn get(&self, table: &Table, make: impl FnOnce() -> Opaque) -> Opaque {
        let known = self.0.load(Ordering::Acquire);
        if !known.is_null() {
            return known;
        }
        let mut made = Self(make().into());
        let key = *made.0.get_mut();
        match (self.0).compare_exchange(known, key, Ordering::AcqRel, Ordering::Acquire) {
            Ok(_) => key,
            Err(first) => {
                made.free(table);
                first
            }
        }
    }

    pub(super) fn free(&mut self, table: &Table) {
        let key = std::mem::take(self.0.get_mut());
        if !key.is_null() {
            // SAFETY: this was its only owner.
            unsafe { stock!(table, 10, (key => Opaque) -> ()) };
        }
    }
}

/// OpenSSL holds it as a raw `Arc`, and so does each context that uses it.
pub(crate) struct Key {
    pub(super) provider: &'static Provider,
    pub(super) family: Family,
    stock: Lazy,
    ours: RwLock<Ours>,
}

// SAFETY: OpenSSL's keys may be shared by threads, and so may the provider.
unsafe impl Send for Key {}
// SAFETY: as above.
unsafe impl Sync for Key {}

#[derive(Clone)]
enum Ours {
    /// All that there is to know of the key.
    Whole(Parts),
    /// Only the stock key is, and this is yet to be read from it.
    Untried,
    /// Its numbers, if the library takes them.
    Read(Option<Parts>),
}

impl Key {
    fn create(
        provider: &'static Provider,
        family: Family,
        stock: Opaque,
        ours: Ours,
    ) -> *const Self {
        let (stock, ours) = (Lazy(stock.into()), RwLock::new(ours));
        let make = || {
            memory::keep(Arc::new(Self {
                provider,
                family,
                stock,
                ours,
            }))
        };
        provider.core.guard(make).map_or(ptr::null(), Arc::into_raw)
    }

    pub(super) fn new(provider: &'static Provider, family: Family, parts: Parts) -> *const Self {
        Self::create(provider, family, ptr::null_mut(), Ours::Whole(parts))
    }

    /// Takes `stock` over. Null stays null.
    pub(super) fn wrap(provider: &'static Provider, family: Family, stock: Opaque) -> *const Self {
        match stock.is_null() {
            true => ptr::null(),
            false => Self::create(provider, family, stock, Ours::Untried),
        }
    }

    /// # Safety
    /// `key` is null, or came from [`Key::new`] or [`Key::wrap`].
    pub(crate) unsafe fn share(key: *const Self) -> Option<Arc<Self>> {
        // SAFETY: the caller's promise; the count that is added here is the new owner's to drop.
        (!key.is_null()).then(|| unsafe {
            Arc::increment_strong_count(key);
            Arc::from_raw(key)
        })
    }

    pub(super) fn table(&self) -> &'static Table {
        self.provider.stock_table(self.family, MANAGEMENT)
    }

    /// The library's form, if that can answer for the key.
    pub(super) fn whole(&self) -> Option<Parts> {
        match &*self.ours.try_read().ok()? {
            Ours::Whole(parts) => Some(parts.clone()),
            _ => None,
        }
    }

    /// Whether [`Key::fill`] may be called.
    pub(super) fn is_empty(&self) -> bool {
        matches!(self.whole(), Some(Parts::Blank(_)))
            && self.stock.0.load(Ordering::Acquire).is_null()
    }

    /// No other thread may be using a key that changes.
    fn set(&self, ours: Ours) {
        *self.ours.write().unwrap_or_else(PoisonError::into_inner) = ours;
    }

    pub(super) fn fill(&self, parts: Parts) {
        self.set(Ours::Whole(parts));
    }

    /// As [`Key::stock`], for a call that changes it.
    pub(super) fn stock_to_change(&self) -> Opaque {
        let stock = self.stock();
        if !stock.is_null() {
            self.set(Ours::Untried);
        }
        stock
    }

    /// Null if it can't be made.
    pub(crate) fn stock(&self) -> Opaque {
        let make = |parts| stock_key(self.provider, self.family, &parts);
        (self.stock).get(self.table(), || self.whole().map_or(ptr::null_mut(), make))
    }

    /// The library's form, for an operation. It never waits, and leaves the work to OpenSSL instead.
    pub(crate) fn ours(&self) -> Option<Parts> {
        match &*self.ours.try_read().ok()? {
            Ours::Whole(parts) => return Some(parts.clone()),
            Ours::Read(parts) => return parts.clone(),
            Ours::Untried => {}
        }
        let mut reading: Reading = (self.family, None);
        let (take, place): (Callback, Opaque) = (Some(take_parts), (&raw mut reading).cast());
        // SAFETY: the key is live, and `take_parts` gets the type that it expects.
        unsafe {
            let has = stock!(self.table(), 21, (self.stock() => Opaque, PAIR => c_int) -> c_int);
            let selection = DOMAIN | if has > 0 { PAIR } else { super::parts::PUBLIC };
            stock!(self.table(), 42, (self.stock() => Opaque, selection => c_int, take => Callback, place => Opaque) -> c_int);
        }
        if let Ok(mut ours) = self.ours.try_write() {
            *ours = Ours::Read(reading.1.clone());
        }
        reading.1
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        let table = self.table();
        self.stock.free(table);
    }
}

/// A stock key with no numbers, for the questions that every key of its kind answers alike.
pub(super) fn blank(provider: &'static Provider, family: Family, kind: KeyKind) -> Opaque {
    let blank = &provider.stock().blanks[family as usize][usize::from(kind == KeyKind::P384)];
    let make = || stock_key(provider, family, &Parts::Blank(Some(kind)));
    blank.get(provider.stock_table(family, MANAGEMENT), make)
}

fn stock_key(provider: &'static Provider, family: Family, parts: &Parts) -> Opaque {
    let (table, held) = (provider.stock_table(family, MANAGEMENT), parts.held());
    // SAFETY: the context is the default provider's.
    let mut key =
        Lazy(unsafe { stock!(table, 1, (provider.stock_context() => Opaque) -> Opaque) }.into());
    let made = *key.0.get_mut();
    let has_numbers = held & PAIR != 0 || family == Family::Ec && held != 0;
    // SAFETY: the key is live, and the list is whole.
    let import = |params| unsafe {
        stock!(table, 40, (made => Opaque, held => c_int, params => *const Param) -> c_int)
    };
    if has_numbers
        && !made.is_null()
        && provider.core.guard(|| Ok(parts.write(held, import))) != Some(1)
    {
        key.free(table);
    }
    key.0.into_inner()
}

type Reading = (Family, Option<Parts>);

unsafe extern "C" fn take_parts(params: *const Param, reading: Opaque) -> c_int {
    // SAFETY: `Key::ours` passed this, and waits for it.
    let (family, parts) = unsafe { &mut *reading.cast::<Reading>() };
    // SAFETY: by the contract.
    let read = || memory::keep(unsafe { Parts::read(*family, DOMAIN | PAIR, params) });
    *parts = contained(read).ok().flatten();
    1
}
