//! Arguments that several commands share.

use std::path::{Path, PathBuf};

use cyclesmith_files::{Input, Output};
use zeroize::Zeroizing;

use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Streams {
    /// The file to read [default: standard input]
    #[arg(value_name = "IN")]
    input: Option<PathBuf>,
    /// The file to write, which appears only once it is complete; it may be the input [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

/// What a command makes of its data.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Making {
    Ciphertext,
    Plaintext,
    /// Called encryption, under a cipher that decrypts in the very same way.
    Either,
}

impl Streams {
    /// `key` is the key's file.
    pub(crate) fn open(
        &self,
        key: Option<&Path>,
        making: Making,
    ) -> Result<(Input, Output), Failure> {
        let is_standard_input = |path: &Path| path.as_os_str() == "-";
        if key.is_some_and(is_standard_input) && self.input.as_deref().is_none_or(is_standard_input)
        {
            return Err(Failure::Usage(
                "the key and the data can't both come from standard input".into(),
            ));
        }
        let input = Input::open_replaceable(self.input.as_deref())?;
        let path = self.output.as_deref();
        let output = match making {
            Making::Ciphertext => binary_output(path)?,
            Making::Plaintext => Output::create_private(path)?,
            Making::Either => off_the_terminal(Output::create_private(path)?)?,
        };
        Ok((input, output))
    }
}

/// For bytes that would garble a terminal, and be lost on it.
pub(crate) fn binary_output(path: Option<&Path>) -> Result<Output, Failure> {
    off_the_terminal(Output::create(path)?)
}

fn off_the_terminal(output: Output) -> Result<Output, Failure> {
    match output.is_terminal() {
        true => Err(Failure::Usage(
            "the output is binary, and would go to a terminal; name a file with `-o OUT`".into(),
        )),
        false => Ok(output),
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
