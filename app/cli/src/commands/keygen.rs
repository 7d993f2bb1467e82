//! `keygen`.

use std::io::Write;
use std::path::{Path, PathBuf};

use cyclesmith_crypto::public_key::KeyForm;
use cyclesmith_files::{Output, raw_key, tink, write_secret};
use cyclesmith_registry::{self as registry, Family, KeyFile, KeyPairs};

use crate::failure::Failure;
use crate::progress;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// aes-256-gcm and aes-128-gcm make a keyset for `encrypt`. Another cipher makes a key for
    /// `cipher`, and a public-key algorithm such as ed25519 makes a private key in PEM
    #[arg(value_name = "ALG", default_value = "aes-256-gcm")]
    algorithm: String,
    /// The file to make, readable only by you; it must not exist
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write a private key's public half to this file too; it must not exist
    #[arg(long, value_name = "FILE")]
    public: Option<PathBuf>,
    /// What an ML-KEM or ML-DSA key's file holds [default: both]
    #[arg(long, value_name = "FORM")]
    form: Option<Form>,
    /// Allow a modulus of under 2048 bits
    #[arg(long)]
    legacy: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Seed,
    Expanded,
    Both,
}

impl Arguments {
    pub(super) fn run(self) -> Result<(), Failure> {
        let algorithm = registry::find(&self.algorithm)?;
        let (name, len) = (&algorithm.name, algorithm.key_len());
        match &algorithm.family {
            _ if self.form.is_some() && !matches!(algorithm.primitive, "ML-KEM" | "ML-DSA") => {
                Err(Failure::Usage(format!(
                    "--form is for ML-KEM and ML-DSA, and not for {name}"
                )))
            }
            Family::PublicKey(suite) => self.key_pair(name, &*suite.keys),
            _ if self.public.is_some() => Err(Failure::Usage(format!(
                "a key for {name} has no public half"
            ))),
            _ if len == 0 => Err(Failure::Usage(format!("{name} takes no key"))),
            Family::Aead(aead) if aead.key_file() == KeyFile::Keyset => match len {
                24 => Err(Failure::Usage(
                    "Tink's format has no 192-bit keys; use aes-256-gcm".into(),
                )),
                _ => Ok(tink::Keyset::generate(&self.output, len)?),
            },
            _ => Ok(raw_key::generate(&self.output, len)?),
        }
    }

    fn key_pair(&self, name: &str, keys: &dyn KeyPairs) -> Result<(), Failure> {
        if keys.is_weak() && !self.legacy {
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
        let key = keys.generate().map_err(registry::Error::from)?;
        drop(spinner);
        let pem = match self.form {
            None | Some(Form::Both) => Ok(key.to_pem()),
            Some(Form::Seed) => key.to_pem_in(KeyForm::Seed),
            Some(Form::Expanded) => key.to_pem_in(KeyForm::Expanded),
        };
        write_secret(&self.output, pem.map_err(registry::Error::from)?.as_bytes())?;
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
