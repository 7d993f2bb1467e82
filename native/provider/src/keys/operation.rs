//! The context of a signature, an agreement or an encapsulation. It remembers the calls that the library can
//! serve. At the first that it can't, it repeats them to a context of the default provider's, and hands over.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;
use std::sync::Arc;

use cyclesmith_crypto::{Hash, Hasher};

use super::parts::Parts;
use super::table::{Table, stock};
use super::{EXCHANGE, Family, Key, SIGNATURE, text};
use crate::digest::hash_named;
use crate::error::{Reason, Result};
use crate::ffi::{Context, Opaque, Param, Setting, settings};
use crate::provider::Provider;

/// The numbers of the functions that begin a signature over a digest's name.
pub(super) const DIGEST_SIGN: c_int = 8;
pub(super) const DIGEST_VERIFY: c_int = 12;

/// One of the default provider's contexts.
pub(super) struct Wrapped {
    pub(super) context: Opaque,
    table: &'static Table,
    operation: c_int,
}

impl Wrapped {
    fn own(table: &'static Table, operation: c_int, context: Opaque) -> Result<Self> {
        Reason::OperationFailed.unless(!context.is_null(), "OpenSSL made no context")?;
        Ok(Self {
            context,
            table,
            operation,
        })
    }

    /// The number of the function that frees one. The next copies one.
    fn free_id(&self) -> c_int {
        match self.operation {
            SIGNATURE => 16,
            EXCHANGE => 5,
            _ => 6,
        }
    }

    fn duplicate(&self) -> Result<Self> {
        // SAFETY: the context is live.
        let copy =
            unsafe { stock!(self.table, self.free_id() + 1, (self.context => Opaque) -> Opaque) };
        Self::own(self.table, self.operation, copy)
    }

    /// # Safety
    /// `id` begins an operation, and the rest is as its contract has it.
    unsafe fn begin(
        &self,
        id: c_int,
        digest: Option<&CStr>,
        key: Opaque,
        params: *const Param,
    ) -> c_int {
        let (context, digest) = (self.context, digest.map_or(ptr::null(), CStr::as_ptr));
        // SAFETY: the caller's promise.
        unsafe {
            match (self.operation, id) {
                (SIGNATURE, DIGEST_SIGN | DIGEST_VERIFY) => {
                    stock!(self.table, id, (
                        context => Opaque, digest => *const c_char, key => Opaque, params => *const Param
                    ) -> c_int)
                }
                _ => {
                    stock!(self.table, id, (context => Opaque, key => Opaque, params => *const Param) -> c_int)
                }
            }
        }
    }
}

impl Drop for Wrapped {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        unsafe { stock!(self.table, self.free_id(), (self.context => Opaque) -> ()) };
    }
}

/// What the calls so far have said.
#[derive(Clone, Default)]
pub(super) struct Calls {
    properties: Option<CString>,
    /// The function that began the operation, or 0.
    pub(super) begun_by: c_int,
    key: Option<Arc<Key>>,
    borrowed: Option<Arc<Key>>,
    parts: Option<Parts>,
    pub(super) peer: Option<Arc<Key>>,
    pub(super) digest: Option<(Hash, CString)>,
    /// ML-DSA's.
    pub(super) context_string: Vec<u8>,
    /// It has taken in data that can't be repeated.
    pub(super) hasher: Option<Hasher>,
}

pub(super) struct Operation {
    pub(super) provider: &'static Provider,
    pub(super) family: Family,
    number: c_int,
    pub(super) calls: Calls,
    /// Once there is one, it gets every call.
    stock: Option<Wrapped>,
}

impl Operation {
    pub(super) fn create(
        provider: &'static Provider,
        family: Family,
        number: c_int,
        properties: Option<&CStr>,
    ) -> *mut Context<Self> {
        Context::create(provider, || {
            let properties = properties.map(CStr::to_owned);
            let calls = Calls {
                properties,
                ..Calls::default()
            };
            Ok(Self {
                provider,
                family,
                number,
                calls,
                stock: None,
            })
        })
    }

    pub(super) fn table(&self) -> &'static Table {
        self.provider.stock_table(self.family, self.number)
    }

    /// The key, while the operation is still the library's.
    pub(super) fn ours(&self) -> Option<Parts> {
        self.calls.parts.clone().filter(|_| self.stock.is_none())
    }

    /// A stock context that has had the calls so far.
    fn repeat(&self) -> Result<Wrapped> {
        let (table, calls, provider) = (self.table(), &self.calls, self.provider.stock_context());
        let properties = calls
            .properties
            .as_deref()
            .map_or(ptr::null(), CStr::as_ptr);
        // SAFETY: the provider is live.
        let wrapped = Wrapped::own(table, self.number, unsafe {
            match self.number {
                SIGNATURE => {
                    stock!(table, 1, (provider => Opaque, properties => *const c_char) -> Opaque)
                }
                _ => stock!(table, 1, (provider => Opaque) -> Opaque),
            }
        })?;
        let Some(key) = &calls.key else {
            return Ok(wrapped);
        };
        let digest = calls.digest.as_ref().map(|(_, name)| name.as_c_str());
        let setting = match (digest, &calls.context_string[..]) {
            (Some(name), _) if !self.hashes() => Param::given_text(c"digest", name),
            (_, []) => Param::END,
            (_, string) => Param::octets(c"context-string").given(string),
        };
        // SAFETY: the keys are live, the list is whole, and only an agreement has a peer.
        let is_repeated = unsafe {
            wrapped.begin(
                calls.begun_by,
                digest,
                key.stock(),
                [setting, Param::END].as_ptr(),
            ) > 0
                && calls.peer.as_ref().is_none_or(|peer| {
                    stock!(table, 4, (wrapped.context => Opaque, peer.stock() => Opaque) -> c_int)
                        > 0
                })
        };
        Reason::OperationFailed.unless(is_repeated, "OpenSSL refused the key")?;
        Ok(wrapped)
    }

    pub(super) fn hand_over(&mut self) -> Result<Opaque> {
        let is_fresh = self.calls.hasher.is_none();
        Reason::OperationFailed.unless(is_fresh, "this call must come before the message")?;
        let wrapped = self.stock.take().map_or_else(|| self.repeat(), Ok)?;
        Ok(self.stock.insert(wrapped).context)
    }

    /// Has `ask` take a stock context, for a call that leaves it as it was.
    fn consult<T>(&self, ask: impl FnOnce(Opaque) -> T) -> Result<T> {
        match &self.stock {
            Some(wrapped) => Ok(ask(wrapped.context)),
            None => self.repeat().map(|spare| ask(spare.context)),
        }
    }

    fn hashes(&self) -> bool {
        self.number == SIGNATURE && matches!(self.calls.begun_by, DIGEST_SIGN | DIGEST_VERIFY)
    }

    /// Whether the library can serve an operation that begins so.
    fn can_begin(&self, id: c_int, parts: &Parts) -> bool {
        let has_digest = self.calls.digest.is_some();
        let needs_private = match (self.number, self.family, id) {
            (SIGNATURE, Family::Ec, 2 | 4) => id == 2,
            (SIGNATURE, Family::Ec, DIGEST_SIGN | DIGEST_VERIFY) if has_digest => id == DIGEST_SIGN,
            (SIGNATURE, Family::Ec, _) | (SIGNATURE, _, 2 | 4) => return false,
            (SIGNATURE, _, _) => matches!(id, DIGEST_SIGN | 27),
            (EXCHANGE, ..) => true,
            _ => id == 4,
        };
        parts.private().is_some() || !needs_private && parts.public().is_some()
    }

    fn take_digest(&mut self, name: &[u8]) -> Option<()> {
        let hash =
            hash_named(name).filter(|&hash| self.family == Family::Ec && hash != Hash::Md5)?;
        let is_fixed = self.hashes()
            && self
                .calls
                .digest
                .as_ref()
                .is_some_and(|known| known.0 != hash);
        (self.number == SIGNATURE && !is_fixed).then_some(())?;
        self.calls.digest = Some((hash, CString::new(name).ok()?));
        Some(())
    }

    /// `None` if the library can't follow it. Taking one again changes nothing.
    fn take(&mut self, setting: Setting) -> Option<()> {
        match setting.key() {
            // Only SM2 has a use for it.
            b"tls-version" => {}
            b"digest" => self.take_digest(setting.text().ok()?)?,
            b"context-string" if self.family.is_ml_dsa() => {
                let string = setting.octets().ok().filter(|string| string.len() <= 255)?;
                self.calls.context_string = string.into();
            }
            _ => return None,
        }
        Some(())
    }

    /// # Safety
    /// `params` is null or a whole list.
    unsafe fn take_all(&mut self, params: *const Param) -> bool {
        // SAFETY: the caller's promise.
        self.stock.is_none()
            && unsafe { settings(params) }.all(|setting| self.take(setting).is_some())
    }

    /// A null `key` keeps the last one.
    ///
    /// # Safety
    /// The arguments are as the contract of function `id` has them.
    pub(super) unsafe fn begin(
        &mut self,
        id: c_int,
        digest: Option<&CStr>,
        key: *const Key,
        params: *const Param,
    ) -> Result<c_int> {
        self.calls.hasher = None;
        let before = self.calls.clone();
        // SAFETY: the caller's promise.
        let given = unsafe { Key::share(key) };
        let name = digest.map(CStr::to_bytes).filter(|name| !name.is_empty());
        let key = given.clone().or(before.key.clone());
        self.calls = Calls {
            properties: before.properties.clone(),
            begun_by: id,
            parts: key.as_ref().and_then(|key| key.ours()),
            key,
            ..Calls::default()
        };
        // OpenSSL may keep a setting from one operation to the next.
        if before.context_string.is_empty()
            && name.is_none_or(|name| self.take_digest(name).is_some())
            // SAFETY: the caller's promise.
            && unsafe { self.take_all(params) }
            && self.ours().is_some_and(|parts| self.can_begin(id, &parts))
        {
            return Ok(1);
        }
        let after = std::mem::replace(&mut self.calls, before);
        self.hand_over()?;
        let stock = given.map(|key| key.stock());
        Reason::OperationFailed
            .unless(stock != Some(ptr::null_mut()), "OpenSSL refused the key")?;
        let stock = stock.unwrap_or_default();
        let begin = |wrapped: &Wrapped| {
            // SAFETY: passed on.
            unsafe { wrapped.begin(id, digest, stock, params) }
        };
        let status = self.stock.as_ref().map_or(0, begin);
        // Some of OpenSSL's contexts only borrow their key, and a failure may leave them with either.
        self.calls.borrowed = std::mem::replace(&mut self.calls.key, after.key);
        Ok(status)
    }
}

pub(super) extern "C" fn new<const FAMILY: usize, const OPERATION: c_int>(
    provider: &'static Provider,
) -> *mut Context<Operation> {
    Operation::create(provider, Family::ALL[FAMILY], OPERATION, None)
}

pub(super) extern "C" fn duplicate(context: &Context<Operation>) -> *mut Context<Operation> {
    let source = &context.state;
    Context::create(context.provider, || {
        let stock = source.stock.as_ref().map(Wrapped::duplicate).transpose()?;
        let calls = source.calls.clone();
        Ok(Operation {
            calls,
            stock,
            ..*source
        })
    })
}

pub(super) unsafe extern "C" fn begin<const ID: c_int>(
    context: &mut Context<Operation>,
    key: *const Key,
    params: *const Param,
) -> c_int {
    // SAFETY: by the contract.
    context.answer(|operation| unsafe { operation.begin(ID, None, key, params) })
}

pub(super) unsafe extern "C" fn begin_hashing<const ID: c_int>(
    context: &mut Context<Operation>,
    digest: *const c_char,
    key: *const Key,
    params: *const Param,
) -> c_int {
    // SAFETY: by the contract.
    context.answer(|operation| unsafe { operation.begin(ID, text(digest), key, params) })
}

pub(super) unsafe extern "C" fn set_params<const ID: c_int>(
    context: &mut Context<Operation>,
    params: *const Param,
) -> c_int {
    context.answer(|operation| {
        let table = operation.table();
        // SAFETY: passed on.
        let set = |stock| unsafe {
            stock!(table, ID, (stock => Opaque, params => *const Param) -> c_int)
        };
        // SAFETY: by the contract.
        match unsafe { operation.take_all(params) } {
            true => Ok(1),
            false => operation.hand_over().map(set),
        }
    })
}

pub(super) unsafe extern "C" fn get_params<const ID: c_int>(
    context: &mut Context<Operation>,
    params: *mut Param,
) -> c_int {
    context.answer(|operation| {
        // SAFETY: passed on.
        operation.consult(|stock| unsafe {
            stock!(operation.table(), ID, (stock => Opaque, params => *mut Param) -> c_int)
        })
    })
}

/// These may be asked without a context.
pub(super) extern "C" fn list<const FAMILY: usize, const OPERATION: c_int, const ID: c_int>(
    context: Option<&Context<Operation>>,
    provider: &Provider,
) -> *const Param {
    let table = provider.stock_table(Family::ALL[FAMILY], OPERATION);
    let wrapped = context.and_then(|context| context.state.stock.as_ref());
    let stock = wrapped.map_or(ptr::null_mut(), |wrapped| wrapped.context);
    // SAFETY: passed on.
    unsafe {
        stock!(table, ID, (stock => Opaque, provider.stock_context() => Opaque) -> *const Param)
    }
}

/// The lists of a signature's digest, which take no provider.
pub(super) extern "C" fn digest_list<const ID: c_int>(
    context: &mut Context<Operation>,
) -> *const Param {
    context.answer(|operation| {
        // SAFETY: passed on.
        operation.consult(|stock| unsafe {
            stock!(operation.table(), ID, (stock => Opaque) -> *const Param)
        })
    })
}

/// Defines functions that the library serves where `$ours` gives a status, and that otherwise hand over.
macro_rules! served {
    ($($name:ident($($argument:ident: $type:ty),*) = $ours:expr;)*) => {$(
        unsafe extern "C" fn $name<const ID: c_int>(context: &mut Context<Operation>, $($argument: $type),*) -> c_int {
            context.answer(|operation| {
                let ours: unsafe fn(&mut Operation, Parts, $($type),*) -> Option<Result<c_int>> = $ours;
                // SAFETY: by the contract, and passed on.
                unsafe {
                    operation.ours().and_then(|parts| ours(operation, parts, $($argument),*)).unwrap_or_else(|| {
                        let stock = operation.hand_over()?;
                        Ok(stock!(operation.table(), ID, (stock => Opaque $(, $argument => $type)*) -> c_int))
                    })
                }
            })
        }
    )*};
}
pub(super) use served;

/// Writes a result and its length.
///
/// # Safety
/// `output` has room for it, and `len` can be written.
pub(super) unsafe fn give(bytes: &[u8], output: *mut u8, len: *mut usize) {
    // SAFETY: the caller's promise.
    unsafe {
        output.copy_from(bytes.as_ptr(), bytes.len());
        len.write(bytes.len());
    }
}
