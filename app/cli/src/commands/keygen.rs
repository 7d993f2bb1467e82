//! `keygen`.

use std::io::Write;
use std::path::{Path, PathBuf};

use cyclesmith_files::{Output, raw_key, tink, write_secret};
use cyclesmith_study::registry::{self, Kind, Suite};

use crate::failure::Failure;
use crate::progress;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// aes-256-gcm or aes-128-gcm makes a keyset for `encrypt`; another cipher, a key for `cipher`;
    /// rsa2048, ecdsa-b283 and the like, a private key in PEM
    #[arg(value_name = "ALG", default_value = "aes-256-gcm")]
    algorithm: String,
    /// The file to make, readable only by you; it must not exist
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write a private key's public half to this file too; it must not exist
    #[arg(long, value_name = "FILE")]
    public: Option<PathBuf>,
    /// Allow a modulus of under 2048 bits
    #[arg(long)]
    legacy: bool,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let algorithm = registry::find(&self.algorithm)?;
        match (algorithm.kind, algorithm.key_len()) {
            (Kind::PublicKey(suite), _) => self.key_pair(&algorithm.name, suite),
            _ if self.public.is_some() => Err(Failure::Usage(format!(
                "a key for {} has no public half",
                algorithm.name
            ))),
            (Kind::Gcm { .. }, 24) => Err(Failure::Usage(
                "Tink's format has no 192-bit keys; use aes-256-gcm".into(),
            )),
            (Kind::Gcm { .. }, len) => Ok(tink::Keyset::generate(&self.output, len)?),
            (_, 0) => Err(Failure::Usage(format!("{} takes no key", algorithm.name))),
            (_, len) => Ok(raw_key::generate(&self.output, len)?),
        }
    }

    fn key_pair(&self, name: &str, suite: Suite) -> Result<(), Failure> {
        if suite.is_short() && !self.legacy {
            return Err(Failure::Usage(format!(
                "{name} is weak, with under 2048 bits; for old systems or study, add --legacy"
            )));
        }
        if let Some(public) = &self.public {
            if place(public) == place(&self.output) {
                return Err(Failure::Usage(
                    "-o and --public must name two different files".into(),
                ));
            }
            if public.as_os_str() != "-" && public.symlink_metadata().is_ok() {
                return Err(Failure::Failed(format!(
                    "{}: already exists, and a key file never replaces anything",
                    public.display()
                )));
            }
        }
        // Opened first, so that a path that can't be written leaves no half of a pair.
        let public = self
            .public
            .as_deref()
            .map(|path| Output::create(Some(path)));
        let public = public.transpose()?;
        let spinner = progress::spinner("making the key");
        let key = suite.generate().map_err(cyclesmith_study::Error::from)?;
        drop(spinner);
        write_secret(&self.output, key.to_pem().as_bytes())?;
        if let Some(mut public) = public {
            public.write_all(key.public_key().to_pem().as_bytes())?;
            public.commit()?;
        }
        Ok(())
    }
}

/// The same for every spelling of a file that doesn't exist yet.
fn place(path: &Path) -> PathBuf {
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    let folder = folder.canonicalize().unwrap_or(folder);
    folder.join(path.file_name().unwrap_or_default())
}
