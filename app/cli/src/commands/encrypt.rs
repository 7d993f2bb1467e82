//! `encrypt` and `decrypt`.

use std::path::PathBuf;

use cyclesmith_files::tink::{self, Keyset};

use crate::arguments::{Making, Streams};
use crate::failure::Failure;
use crate::progress;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A Tink JSON keyset, such as `keygen` makes
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Text that is authenticated but not stored in the file; decryption needs the same text
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    associated_data: String,
    #[command(flatten)]
    streams: Streams,
}

impl Arguments {
    pub(super) fn encrypt(self) -> Result<(), Failure> {
        let keyset = Keyset::read(&self.key)?;
        let (input, mut output) = self.streams.open(Some(&self.key), Making::Ciphertext)?;
        tink::encrypt(
            &keyset,
            self.associated_data.as_bytes(),
            &mut progress::reading(input),
            &mut output,
        )?;
        Ok(output.commit()?)
    }

    pub(super) fn decrypt(self) -> Result<(), Failure> {
        let keyset = Keyset::read(&self.key)?;
        let (input, mut output) = self.streams.open(Some(&self.key), Making::Plaintext)?;
        let name = input.name().to_owned();
        tink::decrypt(
            &keyset,
            self.associated_data.as_bytes(),
            &name,
            &mut progress::reading(input),
            &mut output,
        )?;
        Ok(output.commit()?)
    }
}
