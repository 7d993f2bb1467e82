//! Many independent messages in one call. A chained cipher or a hash leaves most of a core idle on
//! one message, so these calls run several side by side in vector lanes, and refill a lane when its
//! message ends. Each job has its own key and length. A batch too small to gain runs one by one.
//!
//! The results are those of the one-message calls. What a batch reveals beyond them is only the
//! lengths, which those reveal too.

pub(crate) mod aead;
mod cbc;
mod cbc_hmac;
mod hashes;

pub use self::aead::{AeadJob, BatchAead, OpenJob, SealJob, open, seal};
pub use self::cbc::{CbcJob, encrypt_cbc};
pub use self::cbc_hmac::{CbcHmac, CbcHmacJob, open_cbc_hmac, seal_cbc_hmac};
pub use self::hashes::{BatchHasher, digest, hmac};
use alloc::vec::Vec;

/// Calls `run` on each group of `items` that are `alike`.
fn for_each_group<T>(
    mut items: Vec<T>,
    alike: impl Fn(&T, &T) -> bool,
    mut run: impl FnMut(&mut [T]),
) {
    let mut rest = items.as_mut_slice();
    while !rest.is_empty() {
        let mut len = 1;
        for index in 1..rest.len() {
            if alike(&rest[0], &rest[index]) {
                if index != len {
                    rest.swap(len, index);
                }
                len += 1;
            }
        }
        let group;
        (group, rest) = rest.split_at_mut(len);
        run(group);
    }
}
