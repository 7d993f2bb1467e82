//! The options of `plan` that describe a TLS 1.3 endpoint.

use cyclesmith_plan::Tls;

use crate::failure::Failure;

#[derive(clap::Args)]
#[group(id = "tls_options", multiple = true, conflicts_with_all = ["algorithm", "hash"])]
pub(super) struct Options {
    /// Price TLS 1.3 with this suite, such as TLS_AES_128_GCM_SHA256 or just aes-128-gcm
    #[arg(long, value_name = "SUITE")]
    tls: Option<String>,
    /// The group for key exchange, such as X25519 or secp256r1 [default: X25519MLKEM768]
    #[arg(long, requires = "tls", conflicts_with = "handshake")]
    group: Option<String>,
    /// The kind of key in the certificate, such as rsa2048 or ed25519 [default: ecdsa-p256]
    #[arg(
        long,
        value_name = "KEY",
        requires = "tls",
        conflicts_with = "handshake"
    )]
    certificate: Option<String>,
    /// The share of handshakes that resume a session, as in 40% [default: 0]
    #[arg(long, value_name = "SHARE", requires = "tls", conflicts_with = "handshake", value_parser = share)]
    resumed: Option<f64>,
}

fn share(text: &str) -> Result<f64, String> {
    let (number, whole) = text
        .strip_suffix('%')
        .map_or((text, 1.0), |percent| (percent, 100.0));
    let share = number.trim().parse().ok().map(|number: f64| number / whole);
    (share.filter(|share| (0.0..=1.0).contains(share)))
        .ok_or_else(|| "give a share from 0% to 100%, or from 0 to 1".into())
}

impl Options {
    pub(super) fn find(&self) -> Result<Option<Tls>, Failure> {
        let (group, certificate) = (self.group.as_deref(), self.certificate.as_deref());
        let find = |suite| Tls::find(suite, group, certificate, self.resumed.unwrap_or(0.0));
        Ok(self.tls.as_deref().map(find).transpose()?)
    }

    pub(super) fn describe_handshakes(&self) -> bool {
        self.group.is_some() || self.certificate.is_some() || self.resumed.is_some()
    }
}
