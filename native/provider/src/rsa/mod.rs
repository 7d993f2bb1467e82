//! RSA signing.
//!
//! Whoever offers RSA signatures must hold RSA keys, and OpenSSL never falls back for a missing
//! function. So each of our keys and contexts wraps one of the default provider's, which gets every
//! call, checks every setting and does everything but the signatures that we can make faster.

mod key;
mod key_calls;
mod plan;
mod signature;

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

use self::key::KeyFunctions;
use self::signature::SignatureFunctions;
use crate::ffi::{Algorithm, Opaque, Sibling};
use crate::provider::Provider;

pub(crate) const KEY_MANAGEMENT: c_int = 10;
pub(crate) const SIGNATURE: c_int = 12;

pub(crate) const NAMES: &CStr = c"RSA:rsaEncryption:1.2.840.113549.1.1.1";

pub(crate) struct Rsa {
    sibling: Box<Sibling>,
    stock: OnceLock<Stock>,
}

/// The default provider's RSA.
struct Stock {
    context: Opaque,
    key: KeyFunctions,
    signature: SignatureFunctions,
}

impl Rsa {
    pub(crate) fn new(sibling: Box<Sibling>) -> Self {
        let stock = OnceLock::new();
        Self { sibling, stock }
    }

    /// `None` while there is no default provider to lean on.
    pub(crate) fn algorithms(&self, operation: c_int) -> Option<&'static [Algorithm]> {
        const KEYS: &[Algorithm] = &[Algorithm::new(NAMES, key_calls::FUNCTIONS), Algorithm::END];
        const SIGNATURES: &[Algorithm] =
            &[Algorithm::new(NAMES, signature::FUNCTIONS), Algorithm::END];

        let (context, key) = self.sibling.find(KEY_MANAGEMENT, "RSA")?;
        let (_, signature) = self.sibling.find(SIGNATURE, "RSA")?;
        // SAFETY: each table is of the kind that was asked for.
        let (key, signature) = unsafe {
            (
                KeyFunctions::read(key)?,
                SignatureFunctions::read(signature)?,
            )
        };
        self.stock.get_or_init(|| Stock {
            context,
            key,
            signature,
        });
        Some(if operation == SIGNATURE {
            SIGNATURES
        } else {
            KEYS
        })
    }
}

impl Provider {
    fn stock(&self) -> &Stock {
        match self.rsa.as_ref().and_then(|rsa| rsa.stock.get()) {
            Some(stock) => stock,
            None => unreachable!("RSA is offered only once the default provider's is known"),
        }
    }
}
