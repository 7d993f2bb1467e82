//! rustls on the provider, with certificates from the OpenSSL 4 that `CYCLESMITH_OPENSSL4` names.

mod in_memory;
mod openssl;
mod support;
