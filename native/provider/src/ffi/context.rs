//! The objects that OpenSSL holds for us, and the guard around every call on them.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use crate::error::{Reason, Result};
use crate::memory;
use crate::provider::Provider;

/// Runs `work`; a panic becomes an error.
#[inline(always)]
pub(crate) fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Reason::Internal.because("the provider panicked")))
}

/// One operation's state. OpenSSL lets one thread at a time change it, and keeps the provider for
/// as long as it lives, which is all that `'static` means here.
pub(crate) struct Context<T> {
    pub(crate) provider: &'static Provider,
    pub(crate) state: T,
}

impl<T> Context<T> {
    /// Null if `make` fails.
    pub(crate) fn create(
        provider: &'static Provider,
        make: impl FnOnce() -> Result<T>,
    ) -> *mut Self {
        let boxed = || {
            memory::keep(Box::new(Self {
                provider,
                state: make()?,
            }))
        };
        (provider.core.guard(boxed)).map_or(ptr::null_mut(), Box::into_raw)
    }

    /// Runs `work`, and returns OpenSSL's 1 or 0.
    #[inline(always)]
    pub(crate) fn call(&mut self, work: impl FnOnce(&mut T) -> Result) -> c_int {
        let outcome = self.provider.core.guard(|| work(&mut self.state));
        outcome.is_some().into()
    }

    /// Runs `work`. A failure gives zero or null.
    pub(crate) fn answer<R: Default>(&mut self, work: impl FnOnce(&mut T) -> Result<R>) -> R {
        let outcome = self.provider.core.guard(|| work(&mut self.state));
        outcome.unwrap_or_default()
    }
}

pub(crate) extern "C" fn duplicate<T: Clone>(context: &Context<T>) -> *mut Context<T> {
    Context::create(context.provider, || Ok(context.state.clone()))
}

pub(crate) extern "C" fn free<T>(context: Option<Box<Context<T>>>) {
    if let Some(context) = context {
        context.provider.core.guard(|| {
            drop(context);
            Ok(())
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let error = contained::<()>(|| panic!("on purpose")).unwrap_err();
        assert_eq!(error.0.reason, Reason::Internal);
    }
}
