//! The making of keys. The library makes those that are given no setting but their group.

use std::ffi::c_int;
use std::ptr;

use cyclesmith_crypto::public_key::KeyKind;
use zeroize::Zeroizing;

use super::family::{curve_name, curve_named, maker};
use super::key::{Callback, Key, blank};
use super::parts::{DOMAIN, PAIR, Parts};
use super::table::{Table, stock};
use super::{Family, MANAGEMENT};
use crate::error::{Reason, Result};
use crate::ffi::{Context, Opaque, Param, Setting, settings};
use crate::host;
use crate::provider::Provider;

pub(super) struct Generator {
    provider: &'static Provider,
    family: Family,
    selection: c_int,
    kind: Option<KeyKind>,
    has_template: bool,
    /// Once there is one, it gets every call.
    stock: Opaque,
}

impl Generator {
    fn table(&self) -> &'static Table {
        self.provider.stock_table(self.family, MANAGEMENT)
    }

    /// The kind after this setting, if the library needs to know no more of it.
    fn kind_after(&self, setting: Setting) -> Option<KeyKind> {
        let group = setting.text().ok().filter(|_| setting.key() == b"group")?;
        match self.family {
            Family::Ec => curve_named(group).filter(|_| !self.has_template),
            Family::X25519 => self.kind.filter(|_| group.eq_ignore_ascii_case(b"x25519")),
            // libssl names a group, and these have none.
            family => self.kind.filter(|_| family.encapsulates()),
        }
    }

    /// Hands over to the default provider, with what has been set so far.
    fn stock(&mut self) -> Result<Opaque> {
        if self.stock.is_null() {
            let curve = self
                .kind
                .and_then(curve_name)
                .filter(|_| !self.has_template);
            let group = curve.map_or(Param::END, |name| Param::given_text(c"group", name));
            let (params, context) = ([group, Param::END], self.provider.stock_context());
            // SAFETY: the context and the template are live, and the list is whole.
            unsafe {
                self.stock = stock!(self.table(), 2, (
                    context => Opaque, self.selection => c_int, params.as_ptr() => *const Param
                ) -> Opaque);
                if let Some(kind) = self
                    .kind
                    .filter(|_| self.has_template && !self.stock.is_null())
                {
                    let template = blank(self.provider, self.family, kind);
                    stock!(self.table(), 3, (self.stock => Opaque, template => Opaque) -> c_int);
                }
            }
        }
        Reason::OperationFailed.unless(!self.stock.is_null(), "OpenSSL can't make such a key")?;
        Ok(self.stock)
    }

    /// # Safety
    /// `params` is null or a whole list.
    unsafe fn set(&mut self, params: *const Param) -> Result<c_int> {
        // SAFETY: the caller's promise.
        let kind = unsafe { settings(params) }
            .try_fold(self.kind, |_, setting| self.kind_after(setting).map(Some));
        if let Some(kind) = kind.filter(|_| self.stock.is_null()) {
            self.kind = kind;
            return Ok(1);
        }
        let stock = self.stock()?;
        // SAFETY: passed on.
        Ok(unsafe { stock!(self.table(), 4, (stock => Opaque, params => *const Param) -> c_int) })
    }

    fn make(&self, kind: KeyKind) -> Result<Parts> {
        if self.selection & PAIR == 0 {
            return Ok(Parts::Blank(Some(kind)));
        }
        let mut secret = Zeroizing::new(vec![0; kind.secret_len().unwrap_or(0)]);
        // A number may be too large for a curve, once in `2^32` times.
        for _ in 0..4 {
            host::random(&mut secret)?;
            if let Ok(key) = maker(kind)?.private_key(&secret) {
                self.provider.trace.record_key(kind, "keygen", secret.len());
                return Ok(Parts::Private(key.into()));
            }
        }
        Err(Reason::OperationFailed.because("the system's random bytes are not random"))
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        if !self.stock.is_null() {
            // SAFETY: this is its only owner.
            unsafe { stock!(self.table(), 7, (self.stock => Opaque) -> ()) };
        }
    }
}

pub(super) unsafe extern "C" fn new<const FAMILY: usize>(
    provider: &'static Provider,
    selection: c_int,
    params: *const Param,
) -> *mut Context<Generator> {
    let family = Family::ALL[FAMILY];
    Context::create(provider, || {
        let mut generator = Generator {
            provider,
            family,
            selection,
            kind: family.kind(),
            has_template: false,
            stock: ptr::null_mut(),
        };
        let blank_is_usual = selection & DOMAIN != 0 && !family.signs_messages();
        if family == Family::Rsa || selection & PAIR == 0 && !blank_is_usual {
            generator.stock()?;
        }
        // SAFETY: by the contract.
        let is_set = unsafe { generator.set(params) }? > 0;
        Reason::FailedToGetParameter.unless(is_set, "a setting was refused")?;
        Ok(generator)
    })
}

pub(super) unsafe extern "C" fn set_params(
    context: &mut Context<Generator>,
    params: *const Param,
) -> c_int {
    // SAFETY: by the contract.
    context.answer(|generator| unsafe { generator.set(params) })
}

pub(super) unsafe extern "C" fn get_params(
    context: &mut Context<Generator>,
    params: *mut Param,
) -> c_int {
    context.answer(|generator| {
        let stock = generator.stock()?;
        // SAFETY: passed on.
        Ok(unsafe {
            stock!(generator.table(), 15, (stock => Opaque, params => *mut Param) -> c_int)
        })
    })
}

pub(super) extern "C" fn set_template(
    context: &mut Context<Generator>,
    key: Option<&Key>,
) -> c_int {
    context.answer(|generator| {
        let Some(key) = key else { return Ok(0) };
        if let Some(kind) = key
            .whole()
            .and_then(|parts| parts.kind())
            .filter(|_| generator.stock.is_null())
        {
            (generator.kind, generator.has_template) = (Some(kind), true);
            return Ok(1);
        }
        let stock = generator.stock()?;
        // SAFETY: passed on.
        Ok(unsafe {
            stock!(generator.table(), 3, (stock => Opaque, key.stock() => Opaque) -> c_int)
        })
    })
}

/// These lists don't depend on the generator, and may be asked without one.
pub(super) extern "C" fn list<const FAMILY: usize, const ID: c_int>(
    _: Opaque,
    provider: &Provider,
) -> *const Param {
    let table = provider.stock_table(Family::ALL[FAMILY], MANAGEMENT);
    // SAFETY: passed on.
    unsafe {
        stock!(table, ID, (ptr::null_mut() => Opaque, provider.stock_context() => Opaque) -> *const Param)
    }
}

pub(super) unsafe extern "C" fn generate(
    context: &mut Context<Generator>,
    progress: Callback,
    argument: Opaque,
) -> *const Key {
    context.answer(|generator| {
        let (provider, family) = (generator.provider, generator.family);
        if let Some(kind) = generator.kind.filter(|_| generator.stock.is_null()) {
            return Ok(Key::new(provider, family, generator.make(kind)?));
        }
        let stock = generator.stock()?;
        // SAFETY: passed on.
        let key = unsafe {
            stock!(generator.table(), 6, (
                stock => Opaque, progress => Callback, argument => Opaque
            ) -> Opaque)
        };
        Ok(Key::wrap(provider, family, key))
    })
}
