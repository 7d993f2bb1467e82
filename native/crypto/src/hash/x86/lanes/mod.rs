//! One message in each lane of an AVX2 vector.

mod md5;
mod sha1;
mod sha2;
mod vector;

pub(super) use self::md5::compress as md5;
pub(super) use self::sha1::compress as sha1;
pub(super) use self::sha2::compress as sha2;
pub(super) use self::vector::{U32x8, U64x4};
