//! One buffer type for work in place and work into a separate output.

use alloc::vec::Vec;

use inout::InOutBuf;

use crate::Error;

/// Input and output of equal length: either the same bytes or two separate slices.
pub(crate) type Io<'a> = InOutBuf<'a, 'a, u8>;

/// The data of a cipher call. A mutable slice, array or vector converts to a buffer that is
/// changed in place; [`Buffer::separate`] leaves the input alone.
///
/// ```
/// use cyclesmith_crypto::{BlockCipher, Buffer, Cipher};
///
/// let aes = BlockCipher::new(Cipher::Aes, &[7; 16])?;
/// let (mut data, mut output) = ([1; 32], [0; 32]);
/// aes.encrypt_ecb(Buffer::separate(&data, &mut output)?)?;
/// aes.encrypt_ecb(&mut data)?;
/// assert_eq!(data, output);
/// # Ok::<(), cyclesmith_crypto::Error>(())
/// ```
pub struct Buffer<'a>(pub(crate) Io<'a>);

impl<'a> Buffer<'a> {
    /// Reads `input` and writes `output`, which must be as long.
    #[inline]
    pub fn separate(input: &'a [u8], output: &'a mut [u8]) -> Result<Self, Error> {
        let lengths = Error::BufferLengths {
            input: input.len(),
            output: output.len(),
        };
        InOutBuf::new(input, output).map(Self).map_err(|_| lengths)
    }

    /// Whether it has no bytes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its first `len` bytes, or all if it has fewer, and the rest.
    #[inline]
    pub fn split_at(self, len: usize) -> (Self, Self) {
        let len = len.min(self.0.len());
        let (head, rest) = self.into_io().split_at(len);
        (Self(head), Self(rest))
    }

    /// A plain move would read two words at once, and wait some 40 cycles for a caller that had just
    /// stored them singly.
    #[inline(always)]
    pub(crate) fn into_io(self) -> Io<'a> {
        #[cfg(target_arch = "x86_64")]
        return crate::barrier::in_words(self.0);
        #[cfg(not(target_arch = "x86_64"))]
        self.0
    }
}

impl<'a> From<&'a mut [u8]> for Buffer<'a> {
    #[inline]
    fn from(data: &'a mut [u8]) -> Self {
        Self(data.into())
    }
}

impl<'a, const N: usize> From<&'a mut [u8; N]> for Buffer<'a> {
    #[inline]
    fn from(data: &'a mut [u8; N]) -> Self {
        data.as_mut_slice().into()
    }
}

impl<'a> From<&'a mut Vec<u8>> for Buffer<'a> {
    #[inline]
    fn from(data: &'a mut Vec<u8>) -> Self {
        data.as_mut_slice().into()
    }
}
