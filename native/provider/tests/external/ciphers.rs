//! The ciphers through EVP, call for call against OpenSSL's own.

use fastrand::Rng;

use crate::libcrypto::{Library, Owned, Word, call, compare, must, with_ours};
use crate::support::{Site, message, random};

pub(crate) const SET_IV_LEN: i32 = 0x9;
pub(crate) const GET_TAG: i32 = 0x10;
pub(crate) const SET_TAG: i32 = 0x11;
pub(crate) const SET_FIXED_IV: i32 = 0x12;
const NEXT_IV: i32 = 0x13;

/// What a call wrote, or `None` if it failed.
pub(crate) type Outcome = Option<Vec<u8>>;

pub(crate) struct Cipher<'a>(pub(crate) Owned<'a>);

impl<'a> Cipher<'a> {
    pub(crate) fn new(library: &'a Library, name: &str, encrypt: bool) -> Self {
        let (context, method) = (
            library.make("EVP_CIPHER_CTX"),
            library.fetch("CIPHER", name),
        );
        must!(
            library,
            EVP_CipherInit_ex2(&context, &method, 0, 0, encrypt, 0)
        );
        Self(context)
    }

    /// With a key and an IV that depend only on their lengths.
    pub(crate) fn keyed(library: &'a Library, name: &str, encrypt: bool) -> Self {
        let cipher = Self::new(library, name, encrypt);
        assert!(cipher.init(Some(&message(cipher.get("key_length"))), Some(&message(16))));
        cipher
    }

    pub(crate) fn get(&self, what: &str) -> usize {
        let name = format!("EVP_CIPHER_CTX_get_{what}");
        self.0.library.call(&name, &[self.0.word()]) as i32 as usize
    }

    pub(crate) fn init(&self, key: Option<&[u8]>, iv: Option<&[u8]>) -> bool {
        let [key, iv] = [key, iv].map(|bytes| bytes.map_or(0, Word::word));
        call!(
            self.0.library,
            EVP_CipherInit_ex2(&self.0, 0, key, iv, -1, 0)
        ) as i32
            > 0
    }

    pub(crate) fn control(&self, command: i32, number: i32, data: &mut [u8]) -> i32 {
        call!(
            self.0.library,
            EVP_CIPHER_CTX_ctrl(&self.0, command, number, data)
        ) as i32
    }

    fn copy(&self) -> Self {
        let copy = self.0.library.make("EVP_CIPHER_CTX");
        must!(self.0.library, EVP_CIPHER_CTX_copy(&copy, &self.0));
        Self(copy)
    }

    /// Takes addresses, so that they can be equal or null.
    pub(crate) fn update_at(&self, output: usize, input: usize, len: usize) -> Option<usize> {
        let mut written = 0;
        let status = call!(
            self.0.library,
            EVP_CipherUpdate(&self.0, output, &mut written, input, len)
        );
        (status as i32 > 0).then_some(written as usize)
    }

    pub(crate) fn update(&self, input: &[u8]) -> Outcome {
        let mut output = vec![0; input.len() + 16];
        let len = self.update_at(output.as_mut_slice().word(), input.word(), input.len())?;
        Some(output[..len].to_vec())
    }

    fn finish(&self) -> Outcome {
        let (mut output, mut len) = ([0; 16], 0);
        let status = call!(
            self.0.library,
            EVP_CipherFinal_ex(&self.0, &mut output[..], &mut len)
        );
        (status as i32 > 0).then(|| output[..len as usize].to_vec())
    }

    fn iv(&self, which: &str) -> Outcome {
        let mut iv = vec![0; self.get("iv_length")];
        let arguments = [self.0.word(), iv.as_mut_slice().word(), iv.len()];
        let status = self
            .0
            .library
            .call(&format!("EVP_CIPHER_CTX_get_{which}_iv"), &arguments);
        (status as i32 > 0).then_some(iv)
    }

    fn tag(&self, len: usize) -> Outcome {
        let mut tag = vec![0; len];
        (self.control(GET_TAG, len as i32, &mut tag) > 0).then_some(tag)
    }
}

pub(crate) fn named(pattern: &'static [&str]) -> impl Fn(&Site) -> Vec<&'static str> {
    move |site| {
        let matches = |name: &&str| pattern.iter().any(|part| name.contains(part));
        site.openssl.ciphers().filter(matches).collect()
    }
}

/// Mostly around a block or two, and sometimes past the widest kernel's stride.
fn pieces<'a>(rng: &mut Rng, mut data: &'a [u8]) -> Vec<&'a [u8]> {
    let mut pieces = Vec::new();
    while !data.is_empty() {
        let len = [rng.usize(..40), 16 * rng.usize(..4), rng.usize(..3000)][rng.usize(..3)];
        pieces.push(data.split_off(..len.min(data.len())).unwrap());
    }
    pieces
}

fn some_message(rng: &mut Rng) -> Vec<u8> {
    let len = [rng.usize(..70), 16 * rng.usize(..40), rng.usize(..9000)][rng.usize(..3)];
    random(rng, len)
}

/// Gives the key and the IV together, or apart in either order.
fn init_somehow(rng: &mut Rng, cipher: &Cipher, key: &[u8], iv: &[u8]) {
    assert!(match rng.u8(..3) {
        0 => cipher.init(Some(key), Some(iv)),
        1 => cipher.init(Some(key), None) && cipher.init(None, Some(iv)),
        _ => cipher.init(None, Some(iv)) && cipher.init(Some(key), None),
    });
}

#[test]
fn they_describe_themselves_alike() {
    compare(named(&[""]), |library, name| {
        let method = library.fetch("CIPHER", name);
        let facts = [
            "nid",
            "type",
            "block_size",
            "key_length",
            "iv_length",
            "mode",
            "flags",
        ];
        let fact = |fact| library.call(&format!("EVP_CIPHER_get_{fact}"), &[method.word()]) as i32;
        facts.map(fact).into()
    });
}

#[test]
fn any_split_gives_the_same_bytes_and_state_after_every_call() {
    compare(named(&["CBC", "ECB", "CTR", "RC4"]), |library, name| {
        let (rng, mut log) = (&mut Rng::with_seed(1), Vec::new());
        for _ in 0..60 {
            let mut cipher = Cipher::new(library, name, rng.bool());
            if name.starts_with("BF") || name == "RC4" {
                must!(
                    library,
                    EVP_CIPHER_CTX_set_key_length(&cipher.0, rng.usize(1..300))
                );
            }
            let (key, mut iv) = (random(rng, cipher.get("key_length")), random(rng, 16));
            // Makes CTR carry across every word of the counter.
            iv[rng.usize(..16)..15].fill(0xff);
            init_somehow(rng, &cipher, &key, &iv);
            must!(library, EVP_CIPHER_CTX_set_padding(&cipher.0, rng.bool()));
            for _message in 0..2 {
                let data = some_message(rng);
                for piece in pieces(rng, &data) {
                    log.extend([cipher.update(piece), cipher.iv("updated")]);
                    log.push(Some(vec![cipher.get("num") as u8]));
                    if rng.u8(..8) == 0 {
                        cipher = cipher.copy();
                    }
                }
                log.extend([cipher.finish(), cipher.iv("original")]);
                log.push(Some(library.take_reason().to_le_bytes().into()));
                assert!(cipher.init(None, None));
            }
        }
        log
    });
}

#[test]
fn a_message_in_one_buffer_survives_any_split_there_and_back() {
    with_ours(|library| {
        let rng = &mut Rng::with_seed(2);
        for name in [
            "AES-128-CBC",
            "DES-EDE3-CBC",
            "AES-256-ECB",
            "AES-128-CTR",
            "RC4",
        ] {
            for _ in 0..60 {
                let (original, lag) = (some_message(rng), rng.usize(..40) * rng.usize(..2));
                let mut data = original.clone();
                for encrypt in [true, false] {
                    let cipher = Cipher::keyed(library, name, encrypt);
                    let expected = cipher.copy().update(&data).unwrap();
                    let mut buffer = [&vec![0; lag], &*data].concat();
                    let (start, mut read, mut written) = (buffer.as_mut_slice().word(), lag, 0);
                    for piece in pieces(rng, &data) {
                        written += cipher
                            .update_at(start + written, start + read, piece.len())
                            .unwrap();
                        read += piece.len();
                    }
                    assert_eq!(buffer[..written], expected, "{name}");
                    data = [expected, cipher.finish().unwrap()].concat();
                }
                assert_eq!(data, original, "{name}");
            }
        }
    });
}

#[test]
fn xts_takes_each_update_as_a_data_unit() {
    compare(named(&["XTS"]), |library, name| {
        let (rng, mut log) = (&mut Rng::with_seed(3), Vec::new());
        for encrypt in [true, false] {
            let cipher = Cipher::keyed(library, name, encrypt);
            for len in (1..600).chain([4096, 4097]) {
                assert!(rng.bool() || cipher.init(None, Some(&random(rng, 16))));
                log.push(cipher.copy().update(&random(rng, len)));
            }
            library.take_reason();
            log.push(
                cipher
                    .init(Some(&[7; 64]), None)
                    .then(|| cipher.update(&[1; 32]).unwrap()),
            );
            log.push(Some(library.take_reason().to_le_bytes().into()));
        }
        log
    });
}

#[test]
fn gcm_agrees_for_any_split_iv_length_and_tag_length() {
    compare(named(&["GCM"]), |library, name| {
        let (rng, mut log) = (&mut Rng::with_seed(4), Vec::new());
        for _ in 0..100 {
            let iv_len = if rng.bool() { 12 } else { rng.usize(1..=128) };
            let (key, iv, header) = (random(rng, 32), random(rng, iv_len), some_message(rng));
            let run = |rng: &mut Rng, encrypt, data: &[u8]| {
                let mut cipher = Cipher::new(library, name, encrypt);
                assert_eq!(cipher.control(SET_IV_LEN, iv_len as i32, &mut []), 1);
                init_somehow(rng, &cipher, &key, &iv);
                for piece in pieces(rng, &header) {
                    assert_eq!(
                        cipher.update_at(0, piece.word(), piece.len()),
                        Some(piece.len())
                    );
                }
                let mut output = Vec::new();
                for piece in pieces(rng, data) {
                    output.extend(cipher.update(piece).unwrap());
                    cipher = cipher.copy();
                }
                (cipher, output)
            };
            let plain = some_message(rng);
            let (sealer, sealed) = run(rng, true, &plain);
            log.extend([
                sealer.tag(16),
                sealer.finish(),
                sealer.update(b"with a spent IV"),
            ]);
            let mut tag = sealer.tag(rng.usize(1..=16)).unwrap();
            let (opener, opened) = run(rng, false, &sealed);
            log.extend([Some(sealed), Some(tag.clone()), sealer.iv("original")]);
            assert_eq!(opened, plain);
            assert_eq!(opener.copy().finish(), None, "no tag was given");
            let (forged, place) = (rng.bool(), rng.usize(..tag.len()));
            tag[place] ^= u8::from(forged);
            assert_eq!(opener.control(SET_TAG, tag.len() as i32, &mut tag), 1);
            assert_eq!(opener.finish().is_none(), forged);
        }
        log
    });
}

#[test]
fn chacha_agrees_for_any_split() {
    compare(named(&["ChaCha"]), |library, name| {
        let (rng, mut log) = (&mut Rng::with_seed(5), Vec::new());
        for _ in 0..100 {
            let (key, iv) = (random(rng, 32), random(rng, 12));
            let (header, mut data, mut tag) = (some_message(rng), some_message(rng), Vec::new());
            for encrypt in [true, false] {
                let mut cipher = Cipher::new(library, name, encrypt);
                init_somehow(rng, &cipher, &key, &iv);
                for piece in pieces(rng, &header) {
                    cipher.update_at(0, piece.word(), piece.len()).unwrap();
                }
                for piece in pieces(rng, &std::mem::take(&mut data)) {
                    data.extend(cipher.update(piece).unwrap());
                    cipher = cipher.copy();
                }
                if !encrypt {
                    tag[0] ^= rng.u8(..2);
                    assert_eq!(cipher.control(SET_TAG, tag.len() as i32, &mut tag), 1);
                }
                log.extend([Some(data.clone()), cipher.finish()]);
                tag = cipher.tag(rng.usize(1..=16)).unwrap_or_default();
                log.push(Some(tag.clone()));
            }
        }
        log
    });
}

#[test]
fn gcm_counts_its_ivs_as_openssh_asks() {
    compare(named(&["GCM"]), |library, name| {
        let (cipher, mut log) = (Cipher::new(library, name, true), Vec::new());
        assert_eq!(cipher.control(SET_FIXED_IV, -1, &mut [0xff; 12]), 1);
        assert!(cipher.init(Some(&message(32)), None));
        for len in [1, 8, 12] {
            let (mut end, mut packet) = (vec![0; len], message(100));
            assert_eq!(cipher.control(NEXT_IV, len as i32, &mut end), 1);
            let start = packet.as_mut_slice().word();
            for (output, input, len) in [(0, start, 4), (start + 4, start + 4, 96), (0, 0, 0)] {
                assert!(call!(library, EVP_Cipher(&cipher.0, output, input, len)) as i32 >= 0);
            }
            log.extend([Some(end), Some(packet), cipher.tag(16)]);
        }
        log
    });
}

#[test]
fn gcm_chooses_an_iv_only_to_encrypt() {
    with_ours(|library| {
        let start = |encrypt| {
            let cipher = Cipher::new(library, "AES-128-GCM", encrypt);
            assert!(cipher.init(Some(&[1; 16]), None));
            cipher.update(b"data").and(cipher.iv("original"))
        };
        assert_ne!(start(true).unwrap(), start(true).unwrap());
        assert_eq!(start(false), None);
    });
}

#[test]
fn a_missing_key_is_an_error_on_the_queue() {
    with_ours(|library| {
        for name in crate::support::CIPHERS.split(' ') {
            assert_eq!(Cipher::new(library, name, true).update(&[0; 32]), None);
            assert_eq!(library.take_reason(), 57 << 23 | 114, "{name}");
        }
    });
}

#[test]
fn triple_des_makes_keys_with_odd_parity() {
    with_ours(|library| {
        let (cipher, mut keys) = (Cipher::new(library, "DES-EDE3-CBC", true), [[0; 24]; 2]);
        for key in &mut keys {
            must!(library, EVP_CIPHER_CTX_rand_key(&cipher.0, &mut key[..]));
            assert!(key.iter().all(|byte| byte.count_ones() % 2 == 1));
        }
        assert_ne!(keys[0], keys[1]);
    });
}

#[test]
fn threads_copy_one_context_and_go_their_own_ways() {
    compare(named(&["128", "EDE3", "RC4"]), |library, name| {
        let shared = Cipher::keyed(library, name, true);
        let work = |len| {
            (0..50)
                .map(|_| shared.copy().update(&message(len)))
                .collect::<Vec<_>>()
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (1..=8)
                .map(|n| scope.spawn(move || work(100 * n)))
                .collect();
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap())
                .collect()
        })
    });
}

#[test]
fn gcm_follows_every_change_of_key() {
    compare(named(&["GCM"]), |library, name| {
        let (cipher, mut key) = (Cipher::new(library, name, true), [0; 32]);
        let seal = |step: usize| {
            assert!(cipher.init(Some(&key), Some(&[1; 12])));
            key[step / 2] ^= step as u8 % 2;
            [cipher.update(b"data"), cipher.finish(), cipher.tag(16)]
        };
        (0..64).flat_map(seal).collect()
    });
}
