//! Ciphers and hashes at the limit of today's x86-64 CPUs, with the kernel chosen at run time. Every
//! algorithm also runs on any other CPU. Nothing here has been audited.
//!
//! | To | Use |
//! |---|---|
//! | encrypt and authenticate | [`AesGcm`], [`GcmSealer`], [`ChaCha20Poly1305`], [`XChaCha20Poly1305`], [`AsconAead128`]; [`Aead`] for generic code |
//! | encrypt disk sectors | [`AesXts`] |
//! | run ECB, CBC or CTR | [`BlockCipher`], [`Ctr`] |
//! | run a stream cipher | [`ChaCha20`] |
//! | hash, authenticate, derive keys | [`Hash`](enum@Hash), [`Hasher`], [`Hmac`], [`Hkdf`] |
//! | hash to an output of any length | [`Xof`], [`XofHasher`] |
//! | sign, verify, agree on or encapsulate a secret | [`public_key`] |
//! | run many sessions at once | [`batch`] |
//! | replace a RustCrypto type | the type of the same name in [`rustcrypto`] |
//!
//! No call panics on any input, and keys are wiped on drop. The crate is `no_std` with `alloc`.
//!
//! | Feature | Default | Gives |
//! |---|---|---|
//! | `std` | on | `CYCLESMITH_DISABLE=vaes,avx2,...`, which masks CPU features, and `io::Write` for hashers |
//! | `key-formats` | on | `parse`, `to_pem` and `to_der` for keys |
//! | `rustcrypto-backend` | on | [`Backend::Rustcrypto`], which uses other CPUs' instructions, such as ARM's |
//! | `rustcrypto-traits` | on | the module [`rustcrypto`] |
//! | `legacy` | off | older ciphers and public-key schemes |

#![no_std]
#![warn(missing_docs)]
// The tokens and the lane scheduler serve kernels that only x86-64 has.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod aead;
mod aes;
pub mod ascon;
mod backend;
#[cfg(target_arch = "x86_64")]
mod barrier;
pub mod batch;
mod block;
mod buffer;
mod carryless;
mod chacha;
mod cpu;
mod error;
mod hash;
pub mod hazmat;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
#[cfg(feature = "legacy")]
mod legacy;
mod partial;
mod poly1305;
pub mod public_key;
#[cfg(feature = "rustcrypto-traits")]
pub mod rustcrypto;
mod scrub;
mod simd;
mod unroll;
mod verdict;
mod wipe;

pub use crate::aead::Aead;
pub use crate::aes::gcm::{AesGcm, GcmSealer};
pub use crate::aes::xts::AesXts;
pub use crate::ascon::aead::AsconAead128;
pub use crate::backend::Backend;
pub use crate::block::{BlockCipher, Cipher, Ctr};
pub use crate::buffer::Buffer;
pub use crate::chacha::aead::{ChaCha20Poly1305, XChaCha20Poly1305};
pub use crate::chacha::stream::ChaCha20;
#[cfg(feature = "std")]
pub use crate::cpu::unknown_cpu_feature;
pub use crate::error::Error;
pub use crate::hash::hkdf::Hkdf;
pub use crate::hash::hmac::{Hmac, HmacStream};
pub use crate::hash::xof::{Xof, XofHasher, XofReader};
pub use crate::hash::{Hash, HashOutput, Hasher};
#[cfg(feature = "legacy")]
pub use crate::legacy::rc4::Rc4;
use crate::unroll::unroll;
pub use crate::wipe::reserve_secret;

/// The manual's Rust examples.
#[cfg(all(doctest, feature = "legacy"))]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/systems/legacy.md")]
#[doc = include_str!("../../../docs/systems/library.md")]
#[doc = include_str!("../../../docs/systems/public-key.md")]
struct Manual;
