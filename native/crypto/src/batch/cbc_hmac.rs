//! CBC with HMAC, as encrypt-then-MAC.

use alloc::vec::Vec;
use core::fmt;

use super::cbc::{CbcJob, encrypt_cbc};
use super::hashes::tags;
use crate::block::kernel::MAX_BLOCK;
use crate::block::padding::{pad, padding_len, unpadded_len};
use crate::hash::lanes::Message;
use crate::scrub::{Depth, scrubbed};
use crate::verdict::are_equal;
use crate::wipe::wipe;
use crate::{BlockCipher, Cipher, Error, Hash, HashOutput, Hmac, reserve_secret};

/// The keys for CBC with HMAC. A sealed message is the PKCS#7-padded ciphertext and then the MAC of
/// the associated data, the IV and the ciphertext.
///
/// Those three alone would let bytes move unnoticed from one to the next. So the MAC also covers
/// the associated data's length in bits, as 8 big-endian bytes at the end (RFC 7518, section 5.2),
/// unless [`CbcHmac::fixed_associated_len`] makes that needless.
///
/// [`seal_cbc_hmac`] has an example.
#[derive(Clone, Debug)]
pub struct CbcHmac {
    cipher: BlockCipher,
    mac: Hmac,
    tag_len: usize,
    fixed_associated_len: Option<usize>,
}

impl CbcHmac {
    /// The two keys must differ.
    pub fn new(
        cipher: Cipher,
        cipher_key: &[u8],
        hash: Hash,
        mac_key: &[u8],
    ) -> Result<Self, Error> {
        scrubbed(Depth::MOVES, || {
            if are_equal(cipher_key, mac_key) {
                return Err(Error::Parameter(
                    "the cipher and the MAC need different keys",
                ));
            }
            Ok(Self {
                cipher: BlockCipher::new(cipher, cipher_key)?,
                mac: Hmac::new(hash, mac_key),
                tag_len: hash.output_len(),
                fixed_associated_len: None,
            })
        })
    }

    /// Cuts tags to `len` bytes, which is at least 12.
    pub fn tag_len(mut self, len: usize) -> Result<Self, Error> {
        if !(12..=self.mac.hash().output_len()).contains(&len) {
            return Err(Error::TagLength {
                actual: len,
                expected: "from 12 to the length of the digest",
            });
        }
        self.tag_len = len;
        Ok(self)
    }

    /// Takes only associated data of `len` bytes, and leaves its length out of the MAC, as TLS and
    /// IPsec do.
    pub fn fixed_associated_len(mut self, len: usize) -> Self {
        self.fixed_associated_len = Some(len);
        self
    }
}

/// One message for [`seal_cbc_hmac`] or [`open_cbc_hmac`].
///
/// [`seal_cbc_hmac`] has an example.
pub struct CbcHmacJob<'a> {
    key: &'a CbcHmac,
    iv: &'a [u8],
    associated_data: &'a [u8],
    associated_bits: [u8; 8],
    data: &'a mut Vec<u8>,
}

impl<'a> CbcHmacJob<'a> {
    /// Checks the lengths, so that a bad job fails here and alone. To seal, `iv` must be one block
    /// that no attacker can predict.
    #[inline]
    pub fn new(
        key: &'a CbcHmac,
        iv: &'a [u8],
        associated_data: &'a [u8],
        data: &'a mut Vec<u8>,
    ) -> Result<Self, Error> {
        key.cipher.check_iv(iv)?;
        if key
            .fixed_associated_len
            .is_some_and(|len| len != associated_data.len())
        {
            return Err(Error::Parameter(
                "the associated data does not have the length fixed for this key",
            ));
        }
        let associated_bits = (associated_data.len() as u64 * 8).to_be_bytes();
        Ok(Self {
            key,
            iv,
            associated_data,
            associated_bits,
            data,
        })
    }

    /// What the MAC covers, if the last `tag_len` bytes of the data are left out.
    fn authenticated(&self, tag_len: usize) -> Message<'_> {
        let ciphertext = &self.data[..self.data.len().saturating_sub(tag_len)];
        let length = if self.key.fixed_associated_len.is_some() {
            &[][..]
        } else {
            &self.associated_bits
        };
        Message::keyed(
            &self.key.mac,
            [self.associated_data, self.iv, ciphertext, length],
        )
    }

    fn open(&mut self, expected: &HashOutput) -> Result<(), Error> {
        let len = self
            .data
            .len()
            .checked_sub(self.key.tag_len)
            .ok_or(Error::Authentication)?;
        let (ciphertext, tag) = self.data.split_at_mut(len);
        if !are_equal(&expected[..tag.len()], tag) {
            return Err(Error::Authentication);
        }
        let iv = &mut [0; MAX_BLOCK][..self.iv.len()];
        iv.copy_from_slice(self.iv);
        self.key.cipher.decrypt_cbc(iv, &mut *ciphertext)?;
        let plain_len = unpadded_len(self.key.cipher.cipher(), ciphertext)
            .inspect_err(|_| ciphertext.fill(0))?;
        self.data.truncate(plain_len);
        Ok(())
    }
}

impl fmt::Debug for CbcHmacJob<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "CbcHmacJob({} bytes under {:?})",
            self.data.len(),
            self.key
        )
    }
}

/// Pads and encrypts each job's data, and appends its tag. Room in the vector for a block and a tag
/// saves a copy.
///
/// ```
/// use cyclesmith_crypto::batch::{self, CbcHmac, CbcHmacJob};
/// use cyclesmith_crypto::{Cipher, Hash};
///
/// let key = CbcHmac::new(Cipher::Aes, &[1; 16], Hash::Sha256, &[2; 32])?;
/// let mut data = b"message".to_vec();
/// let jobs = &mut [CbcHmacJob::new(&key, b"unpredictable IV", b"header", &mut data)?];
/// batch::seal_cbc_hmac(jobs);
/// assert_eq!(batch::open_cbc_hmac(jobs), [Ok(())]);
/// assert_eq!(data, b"message");
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
pub fn seal_cbc_hmac(jobs: &mut [CbcHmacJob<'_>]) {
    let mut chains = Vec::with_capacity(jobs.len());
    for job in jobs.iter_mut() {
        let cipher = job.key.cipher.cipher();
        reserve_secret(job.data, padding_len(cipher, job.data) + job.key.tag_len);
        pad(cipher, job.data);
        let chain = CbcJob::new(&job.key.cipher, job.iv, &mut *job.data);
        chains.push(chain.expect("the IV was checked, and the data is padded"));
    }
    encrypt_cbc(&mut chains);
    chains.iter_mut().for_each(|chain| wipe(&mut chain.iv));
    let mut tags = tags(jobs.iter().map(|job| job.authenticated(0)), None);
    for (job, tag) in jobs.iter_mut().zip(&mut tags) {
        job.data.extend_from_slice(&tag[..job.key.tag_len]);
        tag.wipe();
    }
}

/// Checks each job's tag and only then decrypts and unpads its data. A job whose tag is wrong keeps
/// its data as it was.
///
/// [`seal_cbc_hmac`] has an example.
#[must_use = "a job that failed holds no plaintext"]
pub fn open_cbc_hmac(jobs: &mut [CbcHmacJob<'_>]) -> Vec<Result<(), Error>> {
    let mut tags = tags(
        jobs.iter().map(|job| job.authenticated(job.key.tag_len)),
        None,
    );
    jobs.iter_mut()
        .zip(&mut tags)
        .map(|(job, tag)| {
            let opened = job.open(tag);
            // It is the tag that would make a forgery pass.
            tag.wipe();
            opened
        })
        .collect()
}
