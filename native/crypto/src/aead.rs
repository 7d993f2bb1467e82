//! The shape that every authenticated cipher has.

use alloc::vec::Vec;

use crate::verdict::publish;
use crate::wipe::wipe_spare_capacity;
use crate::{Backend, Buffer, Error};

/// Keeps [`Aead`] to this crate's ciphers, so that it can gain methods.
pub(crate) mod sealed {
    #[allow(unreachable_pub, reason = "it bounds a public trait")]
    pub trait Sealed {}
}

/// A key for authenticated encryption with associated data, for code that works with any such
/// cipher. It can be used as `dyn Aead`.
///
/// **Never use a nonce twice with one key.**
///
/// ```
/// use cyclesmith_crypto::{Aead, AesGcm};
///
/// let key: Box<dyn Aead> = Box::new(AesGcm::new(&[0x42; 32])?);
/// let mut record = b"attack at dawn".to_vec();
/// key.seal_vec(b"unique nonce", b"header", &mut record)?;
/// assert_eq!(record.len(), 14 + key.tag_len());
/// key.open_vec(b"unique nonce", b"header", &mut record)?;
/// assert_eq!(record, b"attack at dawn");
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
pub trait Aead: sealed::Sealed + core::fmt::Debug + Send + Sync {
    /// The backends that can run the cipher on this CPU, fastest first.
    fn backends() -> Vec<Backend>
    where
        Self: Sized;

    /// Prepares `key` for one of [`Aead::backends`].
    fn with_backend(backend: Backend, key: &[u8]) -> Result<Self, Error>
    where
        Self: Sized;

    /// The backend that does the work.
    fn backend(&self) -> Backend;

    /// The length in bytes of the cipher's standard nonce. Some ciphers also take other lengths.
    fn nonce_len(&self) -> usize;

    /// The length in bytes of this key's tags, which is at most 16.
    fn tag_len(&self) -> usize;

    /// Encrypts `data`. The first [`Aead::tag_len`] bytes of the result are the tag over it and
    /// `associated_data`.
    fn seal(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: Buffer<'_>,
    ) -> Result<[u8; 16], Error>;

    /// Decrypts `data` if `tag` matches. If it doesn't, the output is zeroed.
    fn open(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: Buffer<'_>,
        tag: &[u8],
    ) -> Result<(), Error>;

    /// Encrypts `data` in place and appends the tag. Spare capacity for the tag saves a copy.
    #[inline]
    fn seal_vec(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let tag = self.seal(nonce, associated_data, data.into())?;
        if data.capacity() - data.len() < self.tag_len() {
            // The vector may move, and all of it is ciphertext except what lies past its end.
            wipe_spare_capacity(data);
        }
        match self.tag_len() {
            16 => data.extend_from_slice(&tag),
            len => data.extend_from_slice(&tag[..len]),
        }
        Ok(())
    }

    /// Undoes [`Aead::seal_vec`]. If the tag doesn't match, the data and the tag are zeroed.
    #[inline]
    fn open_vec(
        &self,
        nonce: &[u8],
        associated_data: &[u8],
        data: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let len = data.len().checked_sub(self.tag_len());
        let (ciphertext, tag) = data.split_at_mut(len.ok_or(Error::Authentication)?);
        let (len, opened) = (
            ciphertext.len(),
            self.open(nonce, associated_data, ciphertext.into(), tag),
        );
        match opened {
            Ok(()) => data.truncate(len),
            Err(Error::Authentication) => tag.fill(0),
            Err(_) => {}
        }
        opened
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Encrypt,
    Decrypt,
}

/// Compares `tag`, of at most a block, with the start of `expected` in constant time.
#[inline]
pub(crate) fn check_tag(expected: [u8; 16], tag: &[u8]) -> Result<(), Error> {
    let given = <[u8; 16]>::try_from(tag).unwrap_or_else(|_| {
        let mut completed = expected;
        completed[..tag.len()].copy_from_slice(tag);
        completed
    });
    let difference = u128::from_ne_bytes(given) ^ u128::from_ne_bytes(expected);
    // Folded behind a barrier, so that no branch tests the halves one by one.
    match publish(core::hint::black_box(
        difference as u64 | (difference >> 64) as u64,
    )) {
        0 => Ok(()),
        _ => Err(Error::Authentication),
    }
}

#[inline]
pub(crate) fn check_tag_len(tag: &[u8]) -> Result<(), Error> {
    match tag.len() {
        16 => Ok(()),
        actual => Err(Error::TagLength {
            actual,
            expected: "16",
        }),
    }
}

#[inline]
pub(crate) fn checked_nonce<const N: usize>(nonce: &[u8]) -> Result<&[u8; N], Error> {
    nonce.try_into().map_err(|_| Error::IvLength {
        actual: nonce.len(),
        expected: N,
    })
}

/// Defines a cipher whose key needs no preparing. `$message` encrypts or decrypts, and returns the tag.
macro_rules! one_shot_aead {
    ($(#[$doc:meta])* $name:ident: key $key:literal, nonce $nonce:literal, ranking $ranking:ident, message $message:ident) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name {
            key: ::alloc::sync::Arc<::zeroize::Zeroizing<[u8; $key]>>,
            backend: $crate::Backend,
        }

        impl $name {
            #[doc = concat!("Takes a key of ", $key, " bytes.")]
            pub fn new(key: &[u8]) -> Result<Self, Error> {
                Self::with_backend($ranking.best(), key)
            }

            /// As [`Self::new`], on one of [`Aead::backends`](crate::Aead::backends).
            pub fn with_backend(backend: Backend, key: &[u8]) -> Result<Self, Error> {
                $ranking.check(backend)?;
                if key.len() != $key {
                    return Err(Error::KeyLength { actual: key.len(), expected: stringify!($key) });
                }
                let mut shared = ::alloc::sync::Arc::new(::zeroize::Zeroizing::new([0; $key]));
                let place = ::alloc::sync::Arc::make_mut(&mut shared);
                $crate::scrub::scrubbed($crate::scrub::Depth::SHORT_KEY, || place.copy_from_slice(key));
                Ok(Self { key: shared, backend })
            }

            /// The backend that does the work.
            pub fn backend(&self) -> Backend {
                self.backend
            }

            /// Encrypts `data`, and returns the tag over it and `associated_data`.
            #[inline]
            pub fn seal<'a>(
                &self,
                nonce: &[u8],
                associated_data: &[u8],
                data: impl Into<$crate::Buffer<'a>>,
            ) -> Result<[u8; 16], Error> {
                let mut tag = [0; 16];
                self.run(Direction::Encrypt, nonce, associated_data, &mut data.into().into_io(), &mut tag)?;
                Ok(tag)
            }

            /// Decrypts `data` if `tag` matches. If it doesn't, the output is zeroed.
            #[inline]
            pub fn open<'a>(
                &self,
                nonce: &[u8],
                associated_data: &[u8],
                data: impl Into<$crate::Buffer<'a>>,
                tag: &[u8],
            ) -> Result<(), Error> {
                let (mut data, mut expected) = (data.into().into_io(), [0; 16]);
                $crate::aead::check_tag_len(tag)?;
                self.run(Direction::Decrypt, nonce, associated_data, &mut data, &mut expected)?;
                $crate::aead::check_tag(expected, tag).inspect_err(|_| $crate::wipe::wipe(data.get_out()))
            }

            /// As [`Self::open`], but a failure leaves the output as it was.
            #[cfg(feature = "rustcrypto-traits")]
            pub(crate) fn open_or_keep(&self, nonce: &[u8], associated_data: &[u8], mut data: Io<'_>, tag: &[u8]) -> Result<(), Error> {
                let mut expected = [0; 16];
                if !core::ptr::eq(data.get_in().as_ptr(), data.get_out().as_ptr()) {
                    let mut copy = ::zeroize::Zeroizing::new(data.get_in().to_vec());
                    self.open(nonce, associated_data, &mut copy[..], tag)?;
                    data.get_out().copy_from_slice(&copy);
                    return Ok(());
                }
                self.run(Direction::Decrypt, nonce, associated_data, &mut data, &mut expected)?;
                $crate::aead::check_tag(expected, tag).or_else(|error| {
                    self.run(Direction::Encrypt, nonce, associated_data, &mut data, &mut expected).and(Err(error))
                })
            }

            fn run(&self, direction: Direction, nonce: &[u8], associated_data: &[u8], data: &mut Io<'_>, tag: &mut [u8; 16]) -> Result<(), Error> {
                let data = $crate::Buffer(data.reborrow()).into_io();
                $message(self.backend, &self.key, direction, nonce, associated_data, data, tag)
            }
        }

        impl $crate::aead::sealed::Sealed for $name {}

        impl $crate::Aead for $name {
            fn backends() -> ::alloc::vec::Vec<Backend> {
                $ranking.available()
            }

            fn with_backend(backend: Backend, key: &[u8]) -> Result<Self, Error> {
                Self::with_backend(backend, key)
            }

            fn backend(&self) -> Backend {
                self.backend
            }

            fn nonce_len(&self) -> usize {
                $nonce
            }

            fn tag_len(&self) -> usize {
                16
            }

            fn seal(&self, nonce: &[u8], associated_data: &[u8], data: $crate::Buffer<'_>) -> Result<[u8; 16], Error> {
                Self::seal(self, nonce, associated_data, data)
            }

            fn open(&self, nonce: &[u8], associated_data: &[u8], data: $crate::Buffer<'_>, tag: &[u8]) -> Result<(), Error> {
                Self::open(self, nonce, associated_data, data, tag)
            }
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                write!(f, "{}(on {})", stringify!($name), self.backend)
            }
        }
    };
}
pub(crate) use one_shot_aead;
