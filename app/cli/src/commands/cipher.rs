//! `cipher`.

use std::io::{Read, Write};
use std::path::PathBuf;

use cyclesmith_files::{raw_key, salted};
use cyclesmith_registry::{self as registry, Direction, Transform};

use crate::arguments::{Making, Streams, hex_value};
use crate::failure::Failure;
use crate::progress;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("the key").args(["key", "key_hex"]).required(true))]
pub(crate) struct Arguments {
    /// A cipher from `list algorithms`, such as aes-256-ctr
    #[arg(value_name = "ALG")]
    algorithm: String,
    /// A file with the key in hex, or as raw bytes
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// The key itself; other users of this machine can see it in the process list
    #[arg(long, value_name = "HEX")]
    key_hex: Option<String>,
    /// The IV, the first counter block, or the XTS tweak
    #[arg(long, value_name = "HEX")]
    iv: Option<String>,
    /// Decrypt instead of encrypting, and skip the `Salted__` header of `openssl enc` if there is one
    #[arg(short, long)]
    decrypt: bool,
    /// Neither add nor remove PKCS#7 padding in ECB and CBC
    #[arg(long)]
    no_pad: bool,
    #[command(flatten)]
    streams: Streams,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let algorithm = registry::find(&self.algorithm)?;
        let key = match &self.key {
            Some(path) => raw_key::read(path)?,
            None => hex_value("--key-hex", self.key_hex.as_deref().unwrap_or_default())?,
        };
        let iv = hex_value("--iv", self.iv.as_deref().unwrap_or_default())?;
        let direction = match self.decrypt {
            true => Direction::Decrypt,
            false => Direction::Encrypt,
        };
        let transform = Transform::new(algorithm, &key, &iv, direction)?;
        let making = match self.decrypt {
            true => Making::Plaintext,
            false if transform.is_its_own_inverse() => Making::Either,
            false => Making::Ciphertext,
        };
        let (input, mut output) = self.streams.open(self.key.as_deref(), making)?;
        let name = input.name().to_owned();
        let mut input: Box<dyn Read> = match self.decrypt {
            true => Box::new(salted::skip_header(&name, progress::reading(input))?),
            false => Box::new(progress::reading(input)),
        };
        transform.stream::<Failure>(!self.no_pad, &mut input, &mut |bytes| {
            output.write_all(bytes)
        })?;
        Ok(output.commit()?)
    }
}
