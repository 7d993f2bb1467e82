//! Each symmetric family: whole messages, messages in pieces, and batches.

use cyclesmith_crypto::Error;
use cyclesmith_registry::{Aead, Cipher, Digest, Direction, KeyLen, Message};

use super::agree;
use super::case::Case;

/// Sessions that share a key are this far apart in a batch.
const KEYS: usize = 5;

fn slices(keys: &[Vec<u8>]) -> Vec<&[u8]> {
    keys.iter().map(Vec::as_slice).collect()
}

fn messages<'a>(iv: &'a [u8], data: &'a mut [Vec<u8>]) -> Vec<Message<'a>> {
    data.iter_mut().map(|data| Message { iv, data }).collect()
}

/// A key of the first length from `wanted` up that the cipher takes, or else of its usual length.
fn key_for(cipher: &dyn Cipher, case: &Case, start: usize, wanted: usize) -> Vec<u8> {
    let other = match cipher.key_len() {
        KeyLen::Exactly(_) => None,
        KeyLen::Usually(_) => (wanted % 64..=64)
            .map(|len| case.key_at(start, len))
            .find(|key| cipher.key(None, key).is_ok()),
    };
    other.unwrap_or_else(|| case.key_at(start, cipher.key_len().usual()))
}

fn whole_blocks<'a>(cipher: &dyn Cipher, data: &'a [u8]) -> &'a [u8] {
    let block = cipher.padding().map_or(1, |padded| padded.block_len());
    &data[..data.len() - data.len() % block]
}

pub(super) fn cipher(cipher: &dyn Cipher, case: &Case) {
    let (key, iv) = (
        key_for(cipher, case, 0, case.choice),
        case.iv_of(cipher.iv_len()),
    );
    let message = whole_blocks(cipher, case.message);
    let pieces = Vec::from_iter((case.pieces().into_iter()).map(|each| whole_blocks(cipher, each)));
    // A key or a length may be rejected, so long as every backend rejects it.
    let _ = agree(cipher.backends(), |backend| {
        let mut key = cipher.key(Some(backend), &key)?;
        let mut outputs = vec![
            case.apply(message, |data| key.encrypt(&iv, data)),
            case.apply(message, |data| key.decrypt(&iv, data)),
        ];
        for direction in [Direction::Encrypt, Direction::Decrypt] {
            let mut stream = key.stream(direction, &iv)?;
            outputs.extend((pieces.iter()).map(|each| case.apply(each, |data| stream.apply(data))));
        }
        Ok::<_, Error>(outputs)
    });

    // Half of the batches mix key lengths.
    let wanted = |lane: usize| case.choice + lane * 8 * (case.choice % 2);
    let keys = Vec::from_iter((0..KEYS).map(|lane| key_for(cipher, case, lane, wanted(lane))));
    let keys = Vec::from_iter(slices(&keys).into_iter().cycle().take(pieces.len()));
    agree(cipher.backends(), |backend| {
        let batch = cipher.batch(Some(backend), &keys).unwrap()?;
        let (mut data, mut chained) = (Vec::from_iter(pieces.iter().map(|p| p.to_vec())), vec![]);
        (batch.encrypt(&mut messages(&iv, &mut data), Some(&mut chained))).unwrap();
        Some((data, chained))
    });
}

pub(super) fn aead(aead: &dyn Aead, case: &Case) {
    // Half of the nonces have the usual length.
    let lens = aead.nonce_lens();
    let nonce = case.iv_of(
        *lens
            .get(case.choice % (2 * lens.len() - 2).max(1))
            .unwrap_or(&lens[0]),
    );
    let secret = case.key_at(0, aead.key_len());
    let header = case.operand(case.choice / 4 * 11);
    let message = &case.message[header.len()..];
    agree(aead.backends(), |backend| {
        let key = aead.key(Some(backend), &secret).unwrap();
        let (sealed, tag) = case.apply(message, |data| key.seal(&nonce, header, data).unwrap());
        let tag_len = key.tag_len();
        let opened = case.apply(&sealed, |data| {
            key.open(&nonce, header, data, &tag[..tag_len])
        });
        assert_eq!(opened, (message.to_vec(), Ok(())));

        let stream = aead.stream(backend, &secret, &nonce, header).unwrap();
        let streamed = stream.map(|mut stream| {
            let encrypt = |piece| case.apply(piece, |data| stream.encrypt(data));
            (
                Vec::from_iter(case.pieces().into_iter().map(encrypt)),
                stream.tag(),
            )
        });
        (sealed, tag, streamed)
    });
}

pub(super) fn digest(digest: &dyn Digest, case: &Case) {
    let (pieces, len) = (case.pieces(), digest.output_len());
    agree(digest.backends(), |backend| {
        let key = digest.key(Some(backend), case.operand(case.shape));
        // Not every MAC takes a key of any length.
        let key =
            (key.or_else(|_| digest.key(Some(backend), &case.key[..digest.key_len()]))).unwrap();
        let (mut whole, mut streamed, mut stream) = ([0; 64], [0; 64], key.stream());
        key.digest(case.message, &mut whole);
        pieces.iter().for_each(|piece| stream.update(piece));
        stream.digest(&mut streamed);
        assert_eq!(whole, streamed, "{backend}");
        assert_ne!(key.verify(case.message, &whole[..len]), Some(false));
        whole
    });

    let Some(backends) = digest.batch_backends() else {
        return;
    };
    let keys = [&case.key[..], case.iv].into_iter().cycle();
    let keys = Vec::from_iter(keys.take(pieces.len()));
    let together = agree(backends, |backend| {
        let batch = digest.batch(Some(backend), &keys).unwrap().unwrap();
        let mut data = Vec::from_iter(pieces.iter().map(|piece| piece.to_vec()));
        batch.digests(&messages(&[], &mut data))
    });
    assert_eq!(together.len(), pieces.len());
    for ((key, piece), output) in keys.iter().zip(pieces).zip(together) {
        let mut alone = [0; 64];
        digest.key(None, key).unwrap().digest(piece, &mut alone);
        assert_eq!(*output, alone[..len]);
    }
}
