//! A keyset, a zero byte and an encrypted file. Nothing but what was encrypted ever comes out.

use cyclesmith_files::tink::{self, Keyset};

use crate::support::{accepted, file_of};

/// Its segments are 64 bytes, so that a short file has several.
const KEYSET: &str = r#"{"primaryKeyId": 1, "key": [{"keyData": {
  "typeUrl": "type.googleapis.com/google.crypto.tink.AesGcmHkdfStreamingKey",
  "value": "EgYIQBAgGAMaIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f", "keyMaterialType": "SYMMETRIC"},
  "status": "ENABLED", "keyId": 1, "outputPrefixType": "RAW"}, {"status": "DESTROYED", "key_id": "2"}]}"#;

fn keyset(text: &[u8]) -> Option<Keyset> {
    accepted(Keyset::read(file_of(text).path()))
}

/// Each byte of the plaintext is its length, so that one cut short can be told from a whole one.
fn encrypt(keyset: &Keyset, length: u8) -> Vec<u8> {
    let (plain, mut file) = (vec![length; length.into()], Vec::new());
    tink::encrypt(keyset, b"", &mut &plain[..], &mut file).expect("any key that loads can encrypt");
    file
}

/// The plaintext's length, if the file is whole.
fn decrypt(keyset: &Keyset, file: &[u8]) -> Option<usize> {
    let mut plain = Vec::new();
    let whole = accepted(tink::decrypt(
        keyset,
        b"",
        "input",
        &mut { file },
        &mut plain,
    ));
    let length = whole.map_or(plain.first().map_or(0, |&b| b.into()), |()| plain.len());
    assert!(plain.iter().all(|&byte| usize::from(byte) == length));
    whole.map(|()| length)
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let keyset = keyset(KEYSET.as_bytes()).expect("a good keyset");
    let seed = |length| [KEYSET.as_bytes(), &[0], &encrypt(&keyset, length)].concat();
    [0, 7, 8, 9, 56, 200].map(seed).into()
}

pub(super) fn check(input: &[u8]) -> bool {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let Some(keyset) = parts.next().and_then(keyset) else {
        return false;
    };
    let length = input.len() as u8;
    let round_trip = decrypt(&keyset, &encrypt(&keyset, length));
    assert_eq!(round_trip, Some(length.into()));
    decrypt(&keyset, parts.next().unwrap_or_default()).is_some()
}
