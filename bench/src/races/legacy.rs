//! The legacy ciphers, on one message and on many sessions.

use cyclesmith_crypto::{Cipher, Rc4};

use crate::race::Race;
use crate::sessions::Layout;
use crate::symmetric::{Mode, Spec, block_cipher};

const LEN: usize = 16384;

pub fn races() -> Vec<Race> {
    let mut races = Vec::new();
    for (stem, algorithm, cipher, key_len) in [
        ("des", "DES", Cipher::Des, 8),
        ("des-ede3", "DES-EDE3", Cipher::TripleDes, 24),
        ("bf", "Blowfish", Cipher::Blowfish, 16),
        ("idea", "IDEA", Cipher::Idea, 16),
        ("mars", "MARS", Cipher::Mars, 16),
        ("rc5", "RC5", Cipher::RC5, 16),
        ("rc6", "RC6", Cipher::RC6, 16),
        ("serpent", "Serpent", Cipher::Serpent, 16),
        ("twofish", "Twofish", Cipher::Twofish, 16),
    ] {
        for (mode, encrypt) in [(Mode::Cbc, true), (Mode::Cbc, false), (Mode::Ctr, true)] {
            let label = format!("legacy {stem}-{mode:?}").to_lowercase();
            let spec = Spec::cipher(algorithm, mode, encrypt, key_len, cipher.block_len());
            races.push(spec.race(&label, LEN, move |spec| block_cipher(cipher, spec)));
        }
        let label = format!("legacy {stem}-cbc batch");
        races.push(Layout::equal(256, 1024).cbc_race(&label, cipher, algorithm, key_len));
    }
    let rc4 = Spec::cipher("RC4", Mode::Stream, true, 16, 0);
    races.push(rc4.race("legacy rc4", LEN, |spec| {
        let mut rc4 = Rc4::new(&spec.key).unwrap();
        Box::new(move |_, data, _| rc4.apply(data))
    }));
    races
}
