//! Ciphers and hashes at the limit of the CPU.
