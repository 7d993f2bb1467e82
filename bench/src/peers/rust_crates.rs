//! ring, AWS-LC and graviola.

use crate::symmetric::{AAD, Mode, Run, Spec};

/// ring and AWS-LC have the same interface, but for how they open a message with a separate tag.
macro_rules! ring_like {
    ($name:ident, $library:ident, [$($hash:literal => $digest:ident),*], |$key:ident, $nonce:ident, $data:ident, $tag:ident| $open:expr) => {
        pub fn $name(spec: &Spec) -> Option<Run> {
            use ::$library::aead::*;
            use ::$library::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512, digest};
            if spec.mode == Mode::Aead {
                let algorithm = match (spec.algorithm, spec.key.len()) {
                    ("AES", 16) => &AES_128_GCM,
                    ("AES", _) => &AES_256_GCM,
                    _ => &CHACHA20_POLY1305,
                };
                let $key = LessSafeKey::new(UnboundKey::new(algorithm, &spec.key).ok()?);
                let encrypt = spec.encrypt;
                return Some(Box::new(move |iv, $data, $tag| {
                    let $nonce = Nonce::try_assume_unique_for_key(iv).unwrap();
                    let $tag = &mut $tag[..16];
                    if encrypt {
                        let made = $key.seal_in_place_separate_tag($nonce, Aad::from(AAD), $data);
                        $tag.copy_from_slice(made.unwrap().as_ref());
                    } else {
                        $open.unwrap();
                    }
                }));
            }
            let algorithm = match spec.algorithm {
                "SHA-1" => &SHA1_FOR_LEGACY_USE_ONLY,
                "SHA-256" => &SHA256,
                "SHA-512" => &SHA512,
                $($hash => &::$library::digest::$digest,)*
                _ => return None,
            };
            Some(Box::new(move |_, data, output| {
                output[..algorithm.output_len()].copy_from_slice(digest(algorithm, data).as_ref());
            }))
        }
    };
}

ring_like!(ring, ring, [], |key, nonce, data, tag| {
    key.open_in_place_separate_tag(
        nonce,
        Aad::from(AAD),
        Tag::try_from(&*tag).unwrap(),
        data,
        0..,
    )
});
ring_like!(aws_lc, aws_lc_rs, ["SHA3-256" => SHA3_256], |key, nonce, data, tag| {
    key.open_in_place_separate_tag(nonce, Aad::from(AAD), tag, data)
});

pub fn graviola(spec: &Spec) -> Option<Run> {
    use graviola::hashing::{Hash, Sha256, Sha512};
    macro_rules! sealing {
        ($key:expr) => {{
            let (key, encrypt) = ($key, spec.encrypt);
            Box::new(move |iv, data, tag| match encrypt {
                true => key.encrypt(
                    iv.try_into().unwrap(),
                    AAD,
                    data,
                    tag.first_chunk_mut().unwrap(),
                ),
                false => key
                    .decrypt(iv.try_into().unwrap(), AAD, data, &tag[..16])
                    .unwrap(),
            })
        }};
    }
    Some(match (spec.algorithm, spec.mode) {
        ("AES", Mode::Aead) => sealing!(graviola::aead::AesGcm::new(&spec.key)),
        (_, Mode::Aead) => sealing!(graviola::aead::ChaCha20Poly1305::new(
            *spec.key.first_chunk()?
        )),
        ("SHA-256", _) => {
            Box::new(|_, data, digest| digest[..32].copy_from_slice(Sha256::hash(data).as_ref()))
        }
        ("SHA-512", _) => {
            Box::new(|_, data, digest| digest.copy_from_slice(Sha512::hash(data).as_ref()))
        }
        _ => return None,
    })
}
