//! Shared by both tiers.

use cyclesmith_crypto::Backend;

/// Every backend that can be named. A list leaves out `scalar` where `rustcrypto` takes its place.
pub(crate) fn with_scalar(mut backends: Vec<Backend>) -> Vec<Backend> {
    if !backends.contains(&Backend::Scalar) {
        backends.push(Backend::Scalar);
    }
    backends
}
