//! The one list of algorithms. Internal to Cyclesmith: no stable interface.
//!
//! An [`Algorithm`] has names and a [`Family`], and each family is a trait over the native library.
//! The commands, the lab's cross-checks, the fuzzer, the leak checks and the benchmarks are written
//! once for each family, so an entry in `list/` is all that they need to take a new algorithm. Its
//! kernel, if it has one, is the catalog's file of the same name.
//!
//! Where a call takes an `Option<Backend>`, `None` leaves the choice to the library.

#![forbid(unsafe_code)]

mod aead;
mod algorithm;
mod cipher;
mod digest;
mod error;
mod list;
mod lookup;
mod message;
mod operation;
mod public_key;

pub use crate::aead::{Aead, AeadKey, AeadStream};
pub use crate::algorithm::{Algorithm, Family, KeyFile, with_portable};
pub use crate::cipher::{
    Cipher, CipherBatch, CipherKey, CipherStream, Direction, KeyLen, Transform,
};
pub use crate::digest::{Digest, DigestBatch, DigestKey, DigestStream};
pub use crate::error::{Error, Part};
pub use crate::list::{all, common};
pub use crate::lookup::{find, find_backend, find_hash, find_signature};
pub use crate::message::{Message, Tag};
pub use crate::operation::Operation;
pub use crate::public_key::{
    Agreement, Encryption, KeyPairs, Signature, Suite, Task, sign_request, verify_request,
};
