//! The paddings of RSA signatures: PKCS#1 v1.5 and PSS.

use alloc::vec;
use alloc::vec::Vec;

use super::{Public, mask_with};
use crate::public_key::error::require;
use crate::public_key::integer::Limbs;
use crate::public_key::{Error, Scheme, random};
use crate::{Hash, HashOutput, Hasher};

/// The integer to raise to the private exponent. PSS's salt is random unless it is given.
pub(crate) fn pad(
    key: &Public,
    scheme: Scheme,
    digest: &[u8],
    given_salt: Option<&[u8]>,
) -> Result<Limbs, Error> {
    let hash = scheme.hash();
    if let Scheme::Pkcs1v15(_) = scheme {
        return Ok(Limbs::from_bytes(&pkcs1v15(key, hash, digest)));
    }
    let mut padded = vec![0; key.n.byte_len()];
    let (block, tag, top_mask) = pss_parts(key, hash, &mut padded);
    let salt_len = match scheme {
        Scheme::PssWithSaltLen(_, len) => len,
        _ => digest.len().min(block.len() - 1),
    };
    require(salt_len < block.len(), Error::KeyTooShort)?;
    let salt = block.len() - salt_len;
    block[salt - 1] = 1;
    random::fill_or_copy(&mut block[salt..], given_salt)?;
    tag.copy_from_slice(&pss_tag(hash, digest, &block[salt..]));
    mask_with(hash, tag, block);
    block[0] &= top_mask;
    padded[key.n.byte_len() - 1] = PSS_TRAILER;
    Ok(Limbs::from_bytes(&padded))
}

pub(crate) fn verify(
    key: &Public,
    scheme: Scheme,
    digest: &[u8],
    signature: &[u8],
) -> Result<(), Error> {
    require(
        signature.len() == key.n.byte_len(),
        Error::MalformedSignature("it is not as long as the key's modulus"),
    )?;
    let too_large = Error::MalformedSignature("it is not less than the key's modulus");
    let mut padded = key.apply(&key.residue(signature).ok_or(too_large)?);
    let matches = match scheme {
        // Comparing whole encodings leaves no parser to be lenient.
        Scheme::Pkcs1v15(hash) => padded == pkcs1v15(key, hash, digest),
        _ => pss_matches(key, scheme, digest, &mut padded),
    };
    require(matches, Error::Verification)
}

/// `00 01 ff .. ff 00`, and the digest in a DER `DigestInfo`. The shortest modulus has room for it.
fn pkcs1v15(key: &Public, hash: Hash, digest: &[u8]) -> Vec<u8> {
    let nist = |last| [0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, last];
    let oid: &[u8] = match hash {
        Hash::Md5 => &[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 2, 5],
        Hash::Sha1 => &[0x2b, 0x0e, 3, 2, 0x1a],
        Hash::Sha256 => &nist(1),
        Hash::Sha384 => &nist(2),
        Hash::Sha512 => &nist(3),
        Hash::Sha224 => &nist(4),
        Hash::Sha512_224 => &nist(5),
        Hash::Sha512_256 => &nist(6),
        Hash::Sha3_224 => &nist(7),
        Hash::Sha3_256 => &nist(8),
        Hash::Sha3_384 => &nist(9),
        Hash::Sha3_512 => &nist(10),
    };
    let (oid_len, digest_len) = (oid.len() as u8, digest.len() as u8);
    let head = [
        0,
        0x30,
        oid_len + digest_len + 8,
        0x30,
        oid_len + 4,
        6,
        oid_len,
    ];
    let tail = [&head, oid, &[5, 0, 4, digest_len], digest];
    let mut padded = Vec::with_capacity(key.n.byte_len());
    padded.extend([0, 1]);
    let tail_len: usize = tail.iter().map(|part| part.len()).sum();
    padded.resize(key.n.byte_len() - tail_len, 0xff);
    tail.iter().for_each(|part| padded.extend_from_slice(part));
    padded
}

const PSS_TRAILER: u8 = 0xbc;

/// The masked block, the tag, and which bits of the block's first byte are in use. PSS has one bit
/// fewer than the modulus, which for some sizes is a whole byte fewer.
fn pss_parts<'a>(
    key: &Public,
    hash: Hash,
    padded: &'a mut [u8],
) -> (&'a mut [u8], &'a mut [u8], u8) {
    let (bits, len) = (key.n.bits() - 1, padded.len());
    let body = &mut padded[len - bits.div_ceil(8)..len - 1];
    let (block, tag) = body.split_at_mut(body.len() - hash.output_len());
    (block, tag, 0xff >> (bits.wrapping_neg() % 8))
}

fn pss_tag(hash: Hash, digest: &[u8], salt: &[u8]) -> HashOutput {
    let mut hasher = Hasher::new(hash);
    for part in [&[0; 8], digest, salt] {
        hasher.update(part);
    }
    hasher.finish()
}

fn pss_matches(key: &Public, scheme: Scheme, digest: &[u8], padded: &mut [u8]) -> bool {
    let top_bit = padded[0] >> ((key.n.bits() - 1) % 8);
    if top_bit != 0 || padded.last() != Some(&PSS_TRAILER) {
        return false;
    }
    let (block, tag, top_mask) = pss_parts(key, scheme.hash(), padded);
    mask_with(scheme.hash(), tag, block);
    block[0] &= top_mask;
    let zeros = block.iter().take_while(|&&byte| byte == 0).count();
    let [1, salt @ ..] = &block[zeros..] else {
        return false;
    };
    let wrong_len = matches!(scheme, Scheme::PssWithSaltLen(_, len) if len != salt.len());
    !wrong_len && *pss_tag(scheme.hash(), digest, salt) == *tag
}
