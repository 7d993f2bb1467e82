//! `keygen`.

use std::path::PathBuf;

use cyclesmith_files::{raw_key, tink};
use cyclesmith_study::registry::{self, Kind};

use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// aes-256-gcm or aes-128-gcm makes a keyset for `encrypt`; another cipher, a key for `cipher`
    #[arg(value_name = "ALG", default_value = "aes-256-gcm")]
    algorithm: String,
    /// The file to make, readable only by you; it must not exist
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let algorithm = registry::find(&self.algorithm)?;
        match (algorithm.kind, algorithm.key_len()) {
            (Kind::Gcm { .. }, 24) => Err(Failure::Usage(
                "Tink's format has no 192-bit keys; use aes-256-gcm".into(),
            )),
            (Kind::Gcm { .. }, len) => Ok(tink::Keyset::generate(&self.output, len)?),
            (_, 0) => Err(Failure::Usage(format!("{} takes no key", algorithm.name))),
            (_, len) => Ok(raw_key::generate(&self.output, len)?),
        }
    }
}
