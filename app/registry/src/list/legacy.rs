//! The ciphers for old data and for study.

use cyclesmith_crypto::Cipher;

use crate::KeyLen::{self, Exactly, Usually};
use crate::cipher::{BlockMode, Mode, Rc4};
use crate::{Algorithm, Family};

const BLOCK_CIPHERS: &[Block] = &[
    Block {
        representative: false,
        ..Block::new(&["des"], "DES", Cipher::Des, Exactly(8)).with_tables()
    },
    Block {
        bare_mode: Mode::Ecb,
        representative: false,
        benchmarked: false,
        ..Block::new(&["des-ede"], "DES-EDE2", Cipher::TripleDes, Exactly(16)).with_tables()
    },
    Block {
        bare_mode: Mode::Ecb,
        ..Block::new(TRIPLE_DES, "DES-EDE3", Cipher::TripleDes, Exactly(24)).with_tables()
    },
    Block::new(BLOWFISH, "Blowfish", Cipher::Blowfish, Usually(16)).with_tables(),
    Block::new(&["idea"], "IDEA", Cipher::Idea, Exactly(16)),
    Block::new(&["mars"], "MARS", Cipher::Mars, Usually(16)).with_tables(),
    Block::new(&["rc5"], "RC5", Cipher::RC5, Usually(16)),
    Block::new(&["rc6"], "RC6", Cipher::RC6, Usually(16)),
    Block::new(&["serpent"], "Serpent", Cipher::Serpent, Usually(16)),
    Block::new(&["twofish"], "Twofish", Cipher::Twofish, Usually(16)).with_tables(),
];

const TRIPLE_DES: &[&str] = &["des-ede3", "des3", "3des"];
const BLOWFISH: &[&str] = &["bf", "blowfish"];

/// A block cipher, which is listed in each mode.
struct Block {
    /// The starts of its names, OpenSSL's first.
    stems: &'static [&'static str],
    primitive: &'static str,
    cipher: Cipher,
    key_len: KeyLen,
    /// The mode that the first stem means alone.
    bare_mode: Mode,
    constant_time: bool,
    representative: bool,
    benchmarked: bool,
}

impl Block {
    const fn new(
        stems: &'static [&'static str],
        primitive: &'static str,
        cipher: Cipher,
        key_len: KeyLen,
    ) -> Self {
        Self {
            stems,
            primitive,
            cipher,
            key_len,
            bare_mode: Mode::Cbc,
            constant_time: true,
            representative: true,
            benchmarked: true,
        }
    }

    /// It indexes tables by secrets, so the leak checks don't expect constant time of it.
    const fn with_tables(mut self) -> Self {
        self.constant_time = false;
        self
    }

    fn in_mode(&self, mode: Mode) -> Algorithm {
        let name = |stem: &&str| format!("{stem}-{}", mode.name());
        let (first, others) = self.stems.split_first().expect("a cipher has a name");
        let mut aliases = Vec::from_iter(others.iter().map(name));
        if mode == self.bare_mode {
            aliases.push((*first).into());
        }
        // As in OpenSSL, `des-ede3` is ECB but `des3` is CBC.
        if mode == Mode::Cbc {
            aliases.extend(others.iter().map(|&stem| stem.into()));
        }
        let family = Family::Cipher(Box::new(BlockMode {
            cipher: self.cipher,
            mode,
            key_len: self.key_len,
            constant_time: self.constant_time,
        }));
        Algorithm {
            aliases,
            legacy: true,
            representative: self.representative && mode == Mode::Cbc,
            benchmarked: self.benchmarked && mode != Mode::Ecb,
            ..Algorithm::new(name(first), self.primitive, family)
        }
    }
}

pub(super) fn algorithms() -> Vec<Algorithm> {
    let modes = |block: &Block| Mode::ALL.map(|mode| block.in_mode(mode));
    let rc4 = Algorithm {
        legacy: true,
        representative: true,
        benchmarked: true,
        ..Algorithm::new("rc4", "RC4", Family::Cipher(Box::new(Rc4))).alias("arcfour")
    };
    BLOCK_CIPHERS.iter().flat_map(modes).chain([rc4]).collect()
}
