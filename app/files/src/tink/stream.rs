//! An encrypted file: a header, then segments that are each sealed alone.

use std::io::{self, Read, Write};

use cyclesmith_crypto::{AesGcm, Hkdf};
use zeroize::Zeroizing;

use super::keyset::{Key, Keyset, NONCE_PREFIX_LEN, TAG_LEN};
use super::pipeline::{self, Chunk, Sizes};
use crate::error::invalid;
use crate::raw_key::random;
use crate::salted;

/// Encrypts all of `input` with the primary key.
pub fn encrypt(
    keyset: &Keyset,
    associated_data: &[u8],
    input: &mut (dyn Read + Send),
    output: &mut (dyn Write + Send),
) -> io::Result<()> {
    let key = &keyset.keys[0];
    let mut header = random(key.header_len())?;
    header[0] = key.header_len() as u8;
    let file = FileKey::derive(key, &header, associated_data)?;
    pipeline::run(input, output, &header, &sizes(key, TAG_LEN), &|chunk| {
        let nonce = file.nonce(&chunk)?;
        let (data, rest) = chunk.buffer.split_at_mut(chunk.len);
        rest[..TAG_LEN]
            .copy_from_slice(&file.gcm.seal(&nonce, &[], data).map_err(io::Error::other)?);
        Ok(chunk.len + TAG_LEN)
    })
}

/// Decrypts with whichever key fits. A segment is written only after its tag has been checked.
/// `name` is the input's, for errors.
pub fn decrypt(
    keyset: &Keyset,
    associated_data: &[u8],
    name: &str,
    input: &mut (dyn Read + Send),
    output: &mut (dyn Write + Send),
) -> io::Result<()> {
    let longest = keyset
        .keys
        .iter()
        .map(|key| key.segment_len)
        .fold(0, usize::max);
    let mut start = Vec::new();
    Read::take(&mut *input, longest as u64 + 1).read_to_end(&mut start)?;
    let (key, file) =
        choose_key(keyset, associated_data, &start)?.map_err(|cause| invalid(name, cause))?;

    let input = &mut start[key.header_len()..].chain(input);
    pipeline::run(input, output, &[], &sizes(key, 0), &|chunk| {
        let offset = chunk.index * key.segment_len as u64;
        let cause = match chunk.last {
            true => "the file was cut short, extended or altered",
            false => "the file was altered or extended",
        };
        file.open(chunk).ok_or_else(|| {
            invalid(
                name,
                format!("authentication failed after byte {offset}: {cause}"),
            )
        })
    })
}

/// The key that opens the first segment, of which `start` holds all and one byte more.
fn choose_key<'a>(
    keyset: &'a Keyset,
    associated_data: &[u8],
    start: &[u8],
) -> io::Result<Result<(&'a Key, FileKey), &'static str>> {
    let mut cause = match start {
        [] => "is empty, so it is not an encrypted file",
        _ if start.starts_with(salted::MAGIC) => {
            "starts with `Salted__`, so `openssl enc` wrote it and `encrypt` did not"
        }
        [24 | 40, ..] => "the key is wrong: the file was encrypted with a key of another size",
        _ => "is not an encrypted file, or its header was altered",
    };
    for key in keyset
        .keys
        .iter()
        .filter(|key| start.first() == Some(&(key.header_len() as u8)))
    {
        if start.len() < key.header_len() + TAG_LEN {
            cause = "is too short for an encrypted file; it was cut short";
            continue;
        }
        let (header, segment) =
            start[..start.len().min(key.segment_len)].split_at(key.header_len());
        let file = FileKey::derive(key, header, associated_data)?;
        let last = start.len() <= key.segment_len;
        let buffer = &mut Zeroizing::new(segment.to_vec());
        if file
            .open(Chunk {
                index: 0,
                last,
                buffer,
                len: segment.len(),
            })
            .is_some()
        {
            return Ok(Ok((key, file)));
        }
        cause = "authentication failed: the key or the associated data is wrong, or the file was cut short, extended or altered";
    }
    Ok(Err(cause))
}

/// Segments as they are read, each `missing` that many bytes of what is stored.
fn sizes(key: &Key, missing: usize) -> Sizes {
    let later = key.segment_len - missing;
    Sizes {
        first: later - key.header_len(),
        later,
        room: key.segment_len,
    }
}

struct FileKey {
    gcm: AesGcm,
    nonce_prefix: [u8; NONCE_PREFIX_LEN],
}

impl FileKey {
    fn derive(key: &Key, header: &[u8], associated_data: &[u8]) -> io::Result<Self> {
        let (salt, prefix) = header[1..].split_at(key.derived_len);
        let mut derived = Zeroizing::new(vec![0; key.derived_len]);
        let expanded = Hkdf::new(key.hash, salt, &key.secret).expand(associated_data, &mut derived);
        let gcm = expanded
            .and_then(|()| AesGcm::new(&derived))
            .map_err(io::Error::other)?;
        Ok(Self {
            gcm,
            nonce_prefix: std::array::from_fn(|i| prefix[i]),
        })
    }

    fn nonce(&self, chunk: &Chunk<'_>) -> io::Result<Vec<u8>> {
        let number = u32::try_from(chunk.index)
            .map_err(|_| io::Error::other("the format allows at most 2^32 segments"))?;
        Ok([
            &self.nonce_prefix[..],
            &number.to_be_bytes(),
            &[chunk.last.into()],
        ]
        .concat())
    }

    /// Decrypts a segment in place, and returns its plaintext's length if it is authentic.
    fn open(&self, chunk: Chunk<'_>) -> Option<usize> {
        let nonce = self.nonce(&chunk).ok()?;
        let (data, tag) = chunk.buffer[..chunk.len].split_last_chunk_mut::<TAG_LEN>()?;
        self.gcm
            .open(&nonce, &[], &mut *data, tag)
            .ok()
            .map(|()| data.len())
    }
}

#[cfg(test)]
mod tests {
    use cyclesmith_crypto::Hash;

    use super::*;

    /// Segments of 64 bytes: 8 of plaintext in the first, and 48 in each after it.
    fn key(byte: u8) -> Key {
        Key {
            secret: vec![byte; 32].into(),
            derived_len: 32,
            segment_len: 64,
            hash: Hash::Sha256,
        }
    }

    fn sealed(plain: &[u8]) -> Vec<u8> {
        let mut sealed = Vec::new();
        encrypt(
            &Keyset { keys: vec![key(1)] },
            b"aad",
            &mut { plain },
            &mut sealed,
        )
        .unwrap();
        sealed
    }

    fn opened(sealed: &[u8]) -> (bool, Vec<u8>) {
        let (keyset, mut plain) = (
            Keyset {
                keys: vec![key(2), key(1)],
            },
            Vec::new(),
        );
        (
            decrypt(&keyset, b"aad", "file", &mut { sealed }, &mut plain).is_ok(),
            plain,
        )
    }

    #[test]
    fn every_length_round_trips_with_a_key_that_is_no_longer_primary() {
        for len in 0..250u8 {
            let plain: Vec<u8> = (0..len).collect();
            let sealed = sealed(&plain);
            let segments = 1 + plain.len().saturating_sub(8).div_ceil(48);
            assert_eq!(sealed.len(), 40 + plain.len() + 16 * segments);
            assert_eq!(opened(&sealed), (true, plain));
        }
    }

    #[test]
    fn any_damage_fails_and_only_earlier_segments_come_out() {
        let plain: Vec<u8> = (0..8 + 3 * 48).collect();
        let sealed = sealed(&plain);
        let before = |offset: usize| plain[..(offset / 64 * 48).saturating_sub(40)].to_vec();
        for offset in 0..sealed.len() {
            let mut altered = sealed.clone();
            altered[offset] ^= 1;
            assert_eq!(
                opened(&altered),
                (false, before(offset)),
                "altered at {offset}"
            );
            assert_eq!(
                opened(&sealed[..offset]),
                (false, before(offset.saturating_sub(1))),
                "cut at {offset}"
            );
        }
        assert_eq!(opened(&[&sealed[..], &[0]].concat()), (false, before(255)));
        assert_eq!(
            opened(
                &[
                    &sealed[..64],
                    &sealed[128..192],
                    &sealed[64..128],
                    &sealed[192..]
                ]
                .concat()
            ),
            (false, before(64))
        );
    }
}
