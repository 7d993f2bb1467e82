//! Public-key operations: what they refuse, and what the published vectors leave out.

mod current;
mod dh;
mod files;
#[cfg(feature = "legacy")]
mod legacy;
mod rsa;

use std::sync::LazyLock;

use cyclesmith_crypto::public_key::PrivateKey;

static RSA: LazyLock<PrivateKey> = LazyLock::new(|| PrivateKey::generate_rsa(2048).unwrap());
