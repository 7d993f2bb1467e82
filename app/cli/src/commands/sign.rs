//! `sign` and `verify`.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use cyclesmith_crypto::Hash;
use cyclesmith_crypto::public_key::{self, PrivateKey, PublicKey, Scheme};
use cyclesmith_files::function::Function;
use cyclesmith_files::{Input, signature};
use cyclesmith_registry::{Operation, find_hash, find_signature};

use crate::arguments::binary_output;
use crate::failure::Failure;
use crate::progress;
use crate::rows::print;

#[derive(clap::Args)]
struct Common {
    /// The key's file, in PEM or DER: Ed25519, ML-DSA, RSA, DSA, or EC on a NIST curve
    #[arg(long, value_name = "PEM")]
    key: PathBuf,
    /// The hash; Ed25519 and ML-DSA take none [default: sha256]
    #[arg(short, long, value_name = "HASH")]
    algorithm: Option<String>,
    /// ML-DSA's context string, of up to 255 bytes
    #[arg(long, value_name = "TEXT")]
    context: Option<OsString>,
    /// Pad an RSA signature with PSS, in place of PKCS#1 v1.5
    #[arg(long)]
    pss: bool,
    /// The message [default: standard input]
    #[arg(value_name = "IN")]
    input: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct Sign {
    #[command(flatten)]
    common: Common,
    /// The file for the signature, in binary as OpenSSL writes it [default: standard output]
    #[arg(short, long, value_name = "SIG")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct Verify {
    #[command(flatten)]
    common: Common,
    /// The signature's file, in binary, base64 or hex
    #[arg(long, value_name = "SIG")]
    signature: PathBuf,
}

impl Sign {
    pub(super) fn run(self) -> Result<(), Failure> {
        let common = &self.common;
        let hash = common.check(None)?;
        let key = read_key(&common.key, PrivateKey::parse)?;
        let scheme = common.scheme(key.public_key(), hash)?;
        let input = Input::open(common.input.as_deref())?;
        let mut output = binary_output(self.output.as_deref())?;
        let signed = what_is_signed(scheme, input)?;
        let signature = match scheme.signs_digests() {
            true => key.sign_digest(scheme, &signed),
            false => key.sign_with_context(scheme, common.context(), &signed),
        };
        output.write_all(&signature.map_err(|error| about(&common.key, error))?)?;
        Ok(output.commit()?)
    }
}

impl Verify {
    pub(super) fn run(self) -> Result<(), Failure> {
        let common = &self.common;
        let hash = common.check(Some(&self.signature))?;
        let key = read_key(&common.key, PublicKey::parse)?;
        let scheme = common.scheme(&key, hash)?;
        let signature = signature::read(&self.signature)?;
        let signed = what_is_signed(scheme, Input::open(common.input.as_deref())?)?;
        let verdict = match scheme.signs_digests() {
            true => key.verify_digest(scheme, &signed, &signature),
            false => key.verify_with_context(scheme, common.context(), &signed, &signature),
        };
        verdict.map_err(|error| about(&self.signature, error))?;
        print("Verified OK\n")
    }
}

impl Common {
    /// Checks the call before any file is read, and returns the hash.
    fn check(&self, signature: Option<&Path>) -> Result<Hash, Failure> {
        let message = self.input.as_deref().unwrap_or(Path::new("-"));
        let files = [&self.key, message].into_iter().chain(signature);
        if files.filter(|path| path.as_os_str() == "-").count() > 1 {
            return Err(Failure::Usage(
                "only one file can come from standard input".into(),
            ));
        }
        if self.context().len() > 255 {
            return Err(Failure::Usage("--context takes at most 255 bytes".into()));
        }
        Ok(find_hash(self.algorithm.as_deref().unwrap_or("sha256"))?)
    }

    fn context(&self) -> &[u8] {
        self.context
            .as_deref()
            .unwrap_or_default()
            .as_encoded_bytes()
    }

    fn scheme(&self, key: &PublicKey, hash: Hash) -> Result<Scheme, Failure> {
        let (kind, file) = (key.kind(), self.key.display());
        let usual = find_signature(kind, Operation::Sign).ok_or_else(|| {
            Failure::Failed(format!("{file}: {kind} keys can't be used for signatures"))
        })?;
        let signature = match self.pss {
            false => usual,
            true => find_signature(kind, Operation::SignPss).ok_or_else(|| {
                Failure::Usage(format!(
                    "--pss is for RSA keys, and the key in {file} is {kind}"
                ))
            })?,
        };
        match signature.scheme(hash) {
            scheme if self.algorithm.is_some() && !scheme.signs_digests() => {
                Err(Failure::Usage(format!(
                    "the key in {file} is {kind}, which signs the whole message; leave out --algorithm"
                )))
            }
            scheme if self.context.is_some() && scheme != Scheme::MlDsa => Err(Failure::Usage(
                format!("--context is for ML-DSA keys, and the key in {file} is {kind}"),
            )),
            scheme => Ok(scheme),
        }
    }
}

/// The message's digest, or the whole message if the scheme signs that.
fn what_is_signed(scheme: Scheme, input: Input) -> Result<Vec<u8>, Failure> {
    let (mut input, mut message) = (progress::reading(input), Vec::new());
    match scheme.signs_digests() {
        true => message = Function::Fixed(scheme.hash()).digest(&mut input)?,
        false => drop(input.read_to_end(&mut message)?),
    }
    Ok(message)
}

fn read_key<K>(
    path: &Path,
    parse: fn(&[u8]) -> Result<K, public_key::Error>,
) -> Result<K, Failure> {
    parse(&Input::read_key(path)?).map_err(|error| about(path, error))
}

fn about(path: &Path, error: public_key::Error) -> Failure {
    Failure::Failed(format!("{}: {error}", path.display()))
}
