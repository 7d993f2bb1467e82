//! Verification.

use alloc::vec::Vec;

use super::kernels::ZERO;
use super::{Digest, Dsa, Parameters, Public};
use crate::Xof;
use crate::hash::sponge_lanes::{Job, run};
use crate::public_key::Error;
use crate::public_key::error::require;

impl Dsa {
    pub(super) fn verify(
        &self,
        key: &Public,
        message: &Digest,
        signature: &[u8],
    ) -> Result<(), Error> {
        let sizes @ Parameters {
            rows,
            columns,
            rounding,
            ..
        } = self.sizes;
        let kernels = &*self.kernels;
        let malformed = Error::MalformedSignature;
        require(
            signature.len() == sizes.signature_len(),
            malformed("it is not as long as this key's signatures"),
        )?;
        let (commitment, rest) = signature.split_at(sizes.commitment_len);
        let (places, counts) =
            rest[columns * sizes.mask_format().len()..].split_at(sizes.most_hints);
        let hints = read_hints(places, counts).ok_or(malformed("its hints are not canonical"))?;

        let mut polynomials = alloc::vec![ZERO; columns + 3];
        let (vector, [low, high]) = polynomials.split_last_chunk_mut().expect("it has room");
        for (index, response) in vector[..columns].iter_mut().enumerate() {
            kernels.unpack(
                sizes.mask_format(),
                &rest[index * sizes.mask_format().len()..],
                response,
            );
            require(
                kernels.slack(response, sizes.response_bound()) >= 0,
                malformed("its response is out of range"),
            )?;
            kernels.forward(response);
        }
        let mut stream = [0; _];
        run(
            self.backend,
            [Job::shake(Xof::Shake256, [commitment], &mut stream)],
        );
        self.challenge(commitment, &stream, &mut vector[columns]);

        let mut packed = alloc::vec![0; rows * sizes.high_format().len()];
        for (index, (row, hints)) in key.shared.rows.chunks(columns + 1).zip(hints).enumerate() {
            kernels.inner_product(row, vector, low);
            kernels.split(rounding, low, high);
            for place in hints.iter().map(|&place| usize::from(place)) {
                high.0[place] = match (high.0[place], low.0[place] > 0) {
                    (last, true) if last == rounding.parts - 1 => 0,
                    (part, true) => part + 1,
                    (0, false) => rounding.parts - 1,
                    (part, false) => part - 1,
                };
            }
            kernels.pack(
                sizes.high_format(),
                high,
                &mut packed[index * sizes.high_format().len()..],
            );
        }
        let expected = &mut [0; 64][..commitment.len()];
        run(
            self.backend,
            [Job::shake(Xof::Shake256, [message, &packed], expected)],
        );
        require(expected == commitment, Error::Verification)
    }
}

/// The hinted places of each row. They must rise, and the spare bytes must be zero.
fn read_hints<'a>(places: &'a [u8], counts: &[u8]) -> Option<Vec<&'a [u8]>> {
    let mut start = 0;
    let rows = counts.iter().map(|&count| {
        let row = places.get(core::mem::replace(&mut start, count.into())..count.into())?;
        row.is_sorted_by(|a, b| a < b).then_some(row)
    });
    let rows = Option::from_iter(rows)?;
    places[start..]
        .iter()
        .all(|&spare| spare == 0)
        .then_some(rows)
}
