//! SHAKE.

use cyclesmith_crypto::{Backend, Error, Xof, XofHasher};
use digest::ExtendableOutput;

use crate::support::{bytes, pieces};

fn check<R: ExtendableOutput + Default>(xof: Xof) {
    let longest = 2 * xof.block_len() + 1;
    for len in 0..=longest {
        let mut message = bytes(len as u64, len);
        let [mut expected, mut output] = [(); 2].map(|()| vec![0; longest - len]);
        R::digest_xof(&message, &mut expected);
        xof.digest(&message, &mut output);
        assert!(output == expected, "{xof:?}, {len} bytes");
        for backend in xof.backends() {
            let mut hasher = XofHasher::with_backend(xof, backend).unwrap();
            for piece in pieces(len as u64, &mut message) {
                hasher.update(piece);
            }
            let mut reader = hasher.finish();
            output.fill(0);
            for piece in pieces(len as u64, &mut output) {
                reader.read(piece);
            }
            assert!(output == expected, "{reader:?}, {len} bytes in pieces");
        }
    }
}

#[test]
fn shake_matches_rustcrypto_at_every_length_of_input_and_output() {
    check::<sha3::Shake128>(Xof::Shake128);
    check::<sha3::Shake256>(Xof::Shake256);
}

#[test]
fn another_algorithms_backend_is_refused() {
    let refusal = XofHasher::with_backend(Xof::Shake128, Backend::Shani).unwrap_err();
    assert_eq!(refusal, Error::BackendUnavailable(Backend::Shani));
}
