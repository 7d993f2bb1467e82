//! An RSA key: the default provider's, and from its first signature on, ours beside it.

use std::ffi::c_int;
use std::sync::{Arc, PoisonError, RwLock};

use cyclesmith_crypto::public_key::PrivateKey;
use zeroize::Zeroizing;

use crate::ffi::{Opaque, Param, contained, foreign_functions, settings};
use crate::memory;
use crate::provider::Provider;

/// `OSSL_KEYMGMT_SELECT_KEYPAIR`
pub(super) const KEY_PAIR: c_int = 3;

pub(super) type Callback = Option<unsafe extern "C" fn(*const Param, Opaque) -> c_int>;

foreign_functions! {
    /// provider-keymgmt(7)
    KeyFunctions {
        1 => new(Opaque) -> Opaque;
        2 => new_generator(Opaque, c_int, *const Param) -> Opaque;
        4 => set_generator_params(Opaque, *const Param) -> c_int;
        5 => settable_generator_params(Opaque, Opaque) -> *const Param;
        6 => generate(Opaque, Callback, Opaque) -> Opaque;
        7 => free_generator(Opaque);
        10 => free(Opaque);
        11 => get_params(Opaque, *mut Param) -> c_int;
        12 => gettable_params(Opaque) -> *const Param;
        21 => has(Opaque, c_int) -> c_int;
        22 => validate(Opaque, c_int, c_int) -> c_int;
        23 => matches(Opaque, Opaque, c_int) -> c_int;
        40 => import(Opaque, c_int, *const Param) -> c_int;
        42 => export(Opaque, c_int, Callback, Opaque) -> c_int;
        44 => duplicate(Opaque, c_int) -> Opaque;
    }
}

/// OpenSSL holds it as a raw `Arc`, and so does each signature context that uses it.
pub(super) struct Key {
    pub(super) provider: &'static Provider,
    pub(super) stock: Opaque,
    ours: RwLock<Ours>,
}

// SAFETY: OpenSSL's keys may be shared by threads, and so may the provider.
unsafe impl Send for Key {}
// SAFETY: as above.
unsafe impl Sync for Key {}

enum Ours {
    Untried,
    /// Public, or with more than two primes, or of a size that the library refuses.
    Unfit,
    Ready(Arc<PrivateKey>),
}

impl Key {
    /// Takes `stock` over. Null stays null.
    pub(super) fn wrap(provider: &'static Provider, stock: Opaque) -> *const Self {
        if stock.is_null() {
            return std::ptr::null();
        }
        let ours = RwLock::new(Ours::Untried);
        let make = || {
            memory::keep(Arc::new(Self {
                provider,
                stock,
                ours,
            }))
        };
        (provider.core.guard(make)).map_or(std::ptr::null(), Arc::into_raw)
    }

    pub(super) fn functions(&self) -> &'static KeyFunctions {
        &self.provider.stock().key
    }

    /// For when the numbers have changed, which no other thread may be using.
    pub(super) fn forget_ours(&self) {
        *self.ours.write().unwrap_or_else(PoisonError::into_inner) = Ours::Untried;
    }

    /// It never waits: after a fork, the thread that holds the lock may be gone. OpenSSL signs instead.
    pub(super) fn ours(&self) -> Option<Arc<PrivateKey>> {
        match &*self.ours.try_read().ok()? {
            Ours::Ready(key) => return Some(key.clone()),
            Ours::Unfit => return None,
            Ours::Untried => {}
        }
        let mut made = Ours::Unfit;
        let place = (&raw mut made).cast();
        // SAFETY: the key is live, and `take_numbers` gets the type that it expects.
        unsafe { (self.functions().export)(self.stock, KEY_PAIR, Some(take_numbers), place) };
        let key = match &made {
            Ours::Ready(key) => Some(key.clone()),
            _ => None,
        };
        if let Ok(mut ours) = self.ours.try_write() {
            *ours = made;
        }
        key
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        unsafe { (self.functions().free)(self.stock) };
    }
}

unsafe extern "C" fn take_numbers(params: *const Param, ours: Opaque) -> c_int {
    let number = |name: &[u8]| {
        // SAFETY: by the contract.
        let setting = unsafe { settings(params) }.find(|setting| setting.key() == name)?;
        let mut bytes = Zeroizing::new(setting.big_number().ok()?.to_vec());
        if cfg!(target_endian = "little") {
            bytes.reverse();
        }
        Some(bytes)
    };
    let assemble = || {
        let (p, q) = (number(b"rsa-factor1")?, number(b"rsa-factor2")?);
        PrivateKey::rsa(
            &number(b"n")?,
            &number(b"e")?,
            &number(b"d")?,
            Some([&p, &q]),
        )
        .ok()
    };
    if let Ok(Some(key)) = contained(|| memory::keep(assemble().map(Arc::new))) {
        // SAFETY: `Key::ours` passed this, and waits for it.
        unsafe { *ours.cast() = Ours::Ready(key) };
    }
    1
}
