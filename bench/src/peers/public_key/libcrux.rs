//! libcrux's ML-KEM and ML-DSA.

use cyclesmith_crypto::public_key::{KeyKind, PrivateKey};

use super::{Call, MESSAGE, Task, keep, unseen};

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).unwrap();
    bytes
}

macro_rules! kem {
    ($key:ident, $task:ident, $module:ident) => {{
        use libcrux_ml_kem::$module::*;
        let seed = *$key.to_bytes().unwrap().first_chunk()?;
        match $task.clone() {
            Task::Encapsulate => {
                let pair = generate_key_pair(seed);
                Box::new(move |out| {
                    let (ciphertext, shared) = encapsulate(pair.public_key(), random());
                    keep(out, [ciphertext.as_ref(), &shared])
                })
            }
            // Its key is kept expanded, as ours is.
            Task::Decapsulate(ciphertext) if is_x86_feature_detected!("avx2") => {
                let pair = avx2::unpacked::generate_key_pair(seed);
                let ciphertext = ciphertext[..].try_into().unwrap();
                Box::new(move |out| keep(out, [&avx2::unpacked::decapsulate(&pair, &ciphertext)]))
            }
            Task::Generate => unseen(|| generate_key_pair(random())),
            _ => return None,
        }
    }};
}

macro_rules! dsa {
    ($key:ident, $task:ident, $module:ident) => {{
        use libcrux_ml_dsa::$module::*;
        let pair = generate_key_pair(*$key.to_bytes().unwrap().first_chunk()?);
        match $task.clone() {
            Task::Sign => Box::new(move |out| {
                keep(
                    out,
                    [sign(&pair.signing_key, MESSAGE, b"", random())
                        .unwrap()
                        .as_slice()],
                )
            }),
            Task::Verify(signature) => {
                let signature = libcrux_ml_dsa::MLDSASignature::new(*signature.first_chunk()?);
                unseen(move || verify(&pair.verification_key, MESSAGE, b"", &signature).unwrap())
            }
            _ => unseen(|| generate_key_pair(random())),
        }
    }};
}

pub fn open(key: &PrivateKey, task: &Task) -> Option<Call> {
    Some(match key.public_key().kind() {
        KeyKind::MlKem512 => kem!(key, task, mlkem512),
        KeyKind::MlKem768 => kem!(key, task, mlkem768),
        KeyKind::MlKem1024 => kem!(key, task, mlkem1024),
        KeyKind::MlDsa44 => dsa!(key, task, ml_dsa_44),
        KeyKind::MlDsa65 => dsa!(key, task, ml_dsa_65),
        KeyKind::MlDsa87 => dsa!(key, task, ml_dsa_87),
        _ => return None,
    })
}
