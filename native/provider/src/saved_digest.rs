//! A SHA-2 hash in mid-message, as OpenSSL 4's `EVP_MD_CTX_serialize` stores it. We keep to the
//! default provider's layout, so that what either saved, the other can resume.
//!
//! All is little-endian: the magic; the digest's length and the count of pending bytes, in 4 bytes
//! each; eight chaining words; the count of bits in two words; and a block that starts with the
//! pending bytes.

use cyclesmith_crypto::{Hash, Hasher, hazmat};
use zeroize::Zeroizing;

/// The first 12 bytes, and the bytes in a word. `None` where OpenSSL has no layout.
fn layout(hash: Hash) -> Option<(Vec<u8>, usize)> {
    let magic = match (hash, hash.block_len()) {
        (Hash::Md5 | Hash::Sha1, _) => return None,
        (_, 64) => b"SHA256v1",
        _ => b"SHA512v1",
    };
    let header = [&magic[..], &(hash.output_len() as u32).to_le_bytes()].concat();
    Some((header, hash.block_len() / 16))
}

fn saved_len(word: usize) -> usize {
    16 + (8 + 2 + 16) * word
}

pub(crate) fn save(hasher: &Hasher) -> Option<Zeroizing<Vec<u8>>> {
    let (header, word) = layout(hasher.hash())?;
    let (words, total, pending) = hazmat::save_hasher(hasher);
    let mut saved = Zeroizing::new(Vec::with_capacity(saved_len(word)));
    saved.extend(header);
    saved.extend((pending.len() as u32).to_le_bytes());
    saved.extend(
        words
            .iter()
            .flat_map(|value| value.to_le_bytes().into_iter().take(word)),
    );
    saved.extend(&(8 * u128::from(total)).to_le_bytes()[..2 * word]);
    saved.extend(pending);
    saved.resize(saved_len(word), 0);
    Some(saved)
}

pub(crate) fn restore(hash: Hash, saved: &[u8]) -> Option<Hasher> {
    let (header, word) = layout(hash).filter(|&(_, word)| saved.len() == saved_len(word))?;
    let mut rest = saved.strip_prefix(&*header)?;
    let mut number = |len| {
        let bytes = rest.split_off(..len).unwrap_or_default().iter().rev();
        bytes.fold(0, |sum, &byte| sum << 8 | u128::from(byte))
    };
    let pending_len = number(4) as usize;
    let words = std::array::from_fn(|_| number(word) as u64);
    let total = (number(2 * word) / 8).try_into().ok()?;
    hazmat::restore_hasher(hash, words, total, rest.get(..pending_len)?).ok()
}
