//! Arguments that several commands share.

use std::path::{Path, PathBuf};

use cyclesmith_crypto::Hash;
use cyclesmith_files::{Input, Output};
use cyclesmith_study::registry::{self, Kind};
use zeroize::Zeroizing;

use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Streams {
    /// The file to read [default: standard input]
    #[arg(value_name = "IN")]
    input: Option<PathBuf>,
    /// The file to write, whole or not at all; it may be the input [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Streams {
    /// `key` is the key's file, which the output must not replace.
    pub(crate) fn open(&self, key: Option<&Path>) -> Result<(Input, Output), Failure> {
        let is_standard_input = |path: &Path| path.as_os_str() == "-";
        if key.is_some_and(is_standard_input) && self.input.as_deref().is_none_or(is_standard_input)
        {
            return Err(Failure::Usage(
                "the key and the data can't both come from standard input".into(),
            ));
        }
        let input = Input::open(self.input.as_deref())?;
        let output = Output::create_for(self.output.as_deref(), &input, key)?;
        Ok((input, output))
    }
}

/// The value of a flag that takes hex. An error doesn't repeat it, since it may be a key.
pub(crate) fn hex_value(flag: &str, digits: &str) -> Result<Zeroizing<Vec<u8>>, Failure> {
    hex::decode(digits.trim())
        .map(Zeroizing::new)
        .map_err(|error| {
            Failure::Usage(match error {
                hex::FromHexError::InvalidHexCharacter { index, .. } => {
                    format!(
                        "{flag} must be hex digits, and character {} isn't one",
                        index + 1
                    )
                }
                _ => format!("{flag} has an odd number of hex digits"),
            })
        })
}

pub(crate) fn hash_named(name: &str) -> Result<Hash, Failure> {
    match registry::find(name)?.kind {
        Kind::Hash(hash) => Ok(hash),
        _ => {
            let names: Vec<_> = Hash::ALL.iter().map(|hash| hash.name()).collect();
            Err(Failure::Usage(format!(
                "{name} is not a hash; choose from {}",
                names.join(", ")
            )))
        }
    }
}
