//! Whole records, passed as libssl passes them, with the faults that no honest client makes.

use fastrand::Rng;

use crate::ciphers::{Cipher, Outcome, SET_FIXED_IV, named};
use crate::libcrypto::{Param, Word, call, compare, must};
use crate::support::{message, random};

const SET_TLS_HEADER: i32 = 0x16;

fn in_place(cipher: &Cipher, record: &[u8]) -> (Vec<u8>, Option<usize>) {
    let mut buffer = [record, &[0; 16]].concat();
    let start = buffer.as_mut_slice().word();
    let len = cipher.update_at(start, start, record.len());
    (buffer, len)
}

fn set_records(cipher: &Cipher, version: usize, mac_len: usize) {
    let params = [
        Param::number(c"tls-version", &version),
        Param::number(c"tls-mac-size", &mac_len),
        Param::END,
    ];
    must!(
        cipher.0.library,
        EVP_CIPHER_CTX_set_params(&cipher.0, &params[..])
    );
}

fn mac(cipher: &Cipher, len: usize) -> Vec<u8> {
    let mut address = 0;
    let params = [Param::pointer(c"tls-mac", &mut address), Param::END];
    must!(
        cipher.0.library,
        EVP_CIPHER_CTX_get_params(&cipher.0, &params[..])
    );
    // SAFETY: the provider has pointed at a MAC of this length.
    (0..len)
        .map(|index| unsafe { *((address + index) as *const u8) })
        .collect()
}

#[test]
fn cbc_records_lose_their_padding_and_mac_alike() {
    compare(named(&["AES-128-CBC", "EDE3-CBC"]), |library, name| {
        let (rng, mut log) = (&mut Rng::with_seed(5), Vec::new());
        for round in 0..1500 {
            let (version, mac_len) = (
                [0x301, 0x303, 0xfefd][round % 3],
                [0, 20, 32, 48][round % 4],
            );
            let [bare, writer, reader] =
                [true, true, false].map(|way| Cipher::keyed(library, name, way));
            set_records(&writer, version, mac_len);
            set_records(&reader, version, mac_len);
            let (block, count) = (bare.get("block_size"), rng.u8(..));

            let mut plain = random(rng, block * (round % 25 + 2));
            let (sealed, len) = in_place(&writer, &plain[usize::from(count) % block..]);
            log.push((len, sealed));

            let padding = plain.len().saturating_sub(usize::from(count) + 1);
            plain[padding..].fill(count);
            let spoiled = count > 0 && rng.u8(..4) == 0;
            plain[padding] ^= u8::from(spoiled);
            let (opened, len) = in_place(&reader, &bare.update(&plain).unwrap());
            log.push((len, opened));
            if len.is_some() {
                let iv_len = if version == 0x301 { 0 } else { block };
                let mac = mac(&reader, mac_len);
                if !spoiled && padding >= iv_len + mac_len && usize::from(count) < plain.len() {
                    assert_eq!(mac, plain[padding - mac_len..padding]);
                } else {
                    assert!(!plain.windows(mac_len).any(|bytes| bytes == mac));
                }
            }
        }
        log
    });
}

#[test]
fn rc4_records_lose_their_mac_alike() {
    compare(named(&["RC4"]), |library, name| {
        let reader = Cipher::keyed(library, name, false);
        set_records(&reader, 0x303, 20);
        let open = |len| {
            let (opened, len) = in_place(&reader, &message(len));
            let mac = len.map(|_| mac(&reader, 20));
            (opened, len, mac)
        };
        [20, 21, 500, 19].map(open).into()
    });
}

fn aead_record(cipher: &Cipher, record: &[u8], claimed_len: usize) -> Outcome {
    let mut header = [&[3; 11][..], &(claimed_len as u16).to_be_bytes()].concat();
    (cipher.control(SET_TLS_HEADER, 13, &mut header) == 16).then_some(())?;
    let (mut buffer, len) = in_place(cipher, record);
    buffer.truncate(record.len());
    buffer.extend(len.unwrap_or(usize::MAX).to_le_bytes());
    Some(buffer)
}

#[test]
fn gcm_records_are_sealed_opened_and_refused_alike() {
    compare(named(&["GCM"]), |library, name| {
        let [writer, reader] = [true, false].map(|encrypt| Cipher::keyed(library, name, encrypt));
        assert_eq!(writer.control(SET_FIXED_IV, -1, &mut [0xfe; 12]), 1);
        assert_eq!(reader.control(SET_FIXED_IV, 4, &mut [0xfe; 4]), 1);
        let mut log = Vec::new();
        for len in [24, 25, 40, 300, 16408] {
            let mut record = aead_record(&writer, &message(len), len - 16).unwrap()[..len].to_vec();
            let opened = aead_record(&reader, &record, len).unwrap();
            assert_eq!(opened[8..len - 16], message(len)[8..len - 16]);
            record[len / 2] ^= 1;
            log.extend([
                Some(opened),
                aead_record(&reader, &record, len),
                Some(record),
            ]);
        }
        log.extend([
            aead_record(&reader, &[0; 23], 24),
            aead_record(&reader, &[0; 23], 23),
        ]);
        log
    });
}

#[test]
fn chacha_records_are_sealed_opened_and_refused_alike() {
    compare(named(&["ChaCha"]), |library, name| {
        let [writer, reader] = [true, false].map(|encrypt| Cipher::keyed(library, name, encrypt));
        let mut log = Vec::new();
        for len in [16, 17, 40, 300, 16400] {
            let mut record = aead_record(&writer, &message(len), len - 16).unwrap()[..len].to_vec();
            let opened = aead_record(&reader, &record, len).unwrap();
            assert_eq!(opened[..len - 16], message(len)[..len - 16]);
            record[len / 2] ^= 1;
            log.extend([
                Some(opened),
                aead_record(&reader, &record, len),
                Some(record),
            ]);
        }
        log
    });
}
