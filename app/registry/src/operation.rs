//! What an algorithm can be asked to do.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Encrypt,
    Decrypt,
    Hash,
    Mac,
    Sign,
    Verify,
    SignPss,
    VerifyPss,
    Agree,
    AgreeCofactor,
    Keygen,
    Encapsulate,
    Decapsulate,
}

impl Operation {
    /// Its name on the command line, in rows, and as a kernel's entry point.
    pub fn name(self) -> &'static str {
        match self {
            Self::Encrypt => "encrypt",
            Self::Decrypt => "decrypt",
            Self::Hash => "hash",
            Self::Mac => "mac",
            Self::Sign => "sign",
            Self::Verify => "verify",
            Self::SignPss => "sign-pss",
            Self::VerifyPss => "verify-pss",
            Self::Agree => "agree",
            Self::AgreeCofactor => "agree-cofactor",
            Self::Keygen => "keygen",
            Self::Encapsulate => "encapsulate",
            Self::Decapsulate => "decapsulate",
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
