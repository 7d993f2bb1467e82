//! Tink's streaming AES-GCM-HKDF format and its JSON keysets. `docs/systems/files.md` describes both.

mod keyset;
mod pipeline;
mod proto;
mod stream;

pub use self::keyset::Keyset;
pub use self::stream::{decrypt, encrypt};
