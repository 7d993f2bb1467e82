//! RSA signing. Each context wraps one of the default provider's, which gets every call, checks every setting
//! and does everything but the signatures that we can make faster.

mod plan;
mod signature;

pub(crate) use self::signature::{FUNCTIONS, SignatureFunctions};
