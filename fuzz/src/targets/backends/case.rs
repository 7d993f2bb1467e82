//! An input, as choices and operands.

use cyclesmith_crypto::Buffer;

pub(super) struct Case<'a> {
    /// Chooses among operations and key lengths.
    pub(super) choice: usize,
    /// Chooses among sizes, alignments and cuts.
    pub(super) shape: usize,
    pub(super) key: &'a [u8; 64],
    pub(super) iv: &'a [u8; 16],
    pub(super) message: &'a [u8],
}

impl<'a> Case<'a> {
    /// The algorithm's number, and the rest.
    pub(super) fn read(input: &'a [u8]) -> Option<(usize, Self)> {
        let (&[algorithm, choice, shape], rest) = input.split_first_chunk()?;
        let (key, rest) = rest.split_first_chunk()?;
        let (iv, message) = rest.split_first_chunk()?;
        let case = Self {
            choice: choice.into(),
            shape: shape.into(),
            key,
            iv,
            message,
        };
        Some((algorithm.into(), case))
    }

    /// `len` bytes of the key, from `start` on and then round again.
    pub(super) fn key_at(&self, start: usize, len: usize) -> Vec<u8> {
        let bytes = self.key.iter().copied().cycle();
        bytes.skip(start).take(len).collect()
    }

    /// It ends as the input's IV does, where counters carry.
    pub(super) fn iv_of(&self, len: usize) -> Vec<u8> {
        [&self.key[..], self.iv].concat()[80 - len..].into()
    }

    /// The start of the message.
    pub(super) fn operand(&self, len: usize) -> &[u8] {
        &self.message[..self.message.len().min(len)]
    }

    /// Transforms `input` in place or not, at some alignment.
    pub(super) fn apply<T>(
        &self,
        input: &[u8],
        work: impl FnOnce(Buffer<'_>) -> T,
    ) -> (Vec<u8>, T) {
        let offset = self.shape % 64;
        let mut room = vec![0; offset + input.len()];
        let output = &mut room[offset..];
        let result = if self.shape < 128 {
            work(Buffer::separate(input, output).unwrap())
        } else {
            output.copy_from_slice(input);
            work((&mut *output).into())
        };
        (output.to_vec(), result)
    }

    /// The message, in up to 64 pieces of uneven length.
    pub(super) fn pieces(&self) -> Vec<&[u8]> {
        let (mut rest, scale) = (self.message, [1, 2, 5][self.shape % 3]);
        let mut pieces = Vec::new();
        for &byte in &self.key[..self.shape % 64] {
            let piece;
            (piece, rest) = rest.split_at(rest.len().min(usize::from(byte) * scale / 2));
            pieces.push(piece);
        }
        pieces.push(rest);
        pieces
    }
}
