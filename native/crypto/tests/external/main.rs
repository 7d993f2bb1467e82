//! Every backend against the published vectors in `../shared/data/vectors`.

mod aes;
mod hash;
mod records;
