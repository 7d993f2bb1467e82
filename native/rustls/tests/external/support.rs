//! Certificates, and the configurations that use them.

use std::process::{Command, Stdio};
use std::sync::Arc;

use cyclesmith_rustls::default_provider;
use rustls::crypto::{CryptoProvider, SupportedKxGroup};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig, SupportedCipherSuite};

/// The options of `openssl req` for each kind of key.
pub(crate) const KEYS: [&str; 8] = [
    "ec -pkeyopt group:P-256",
    "ec -pkeyopt group:P-384 -sha384",
    "ed25519",
    "rsa:2048",
    "rsa:2048 -sha512 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest",
    "ML-DSA-44",
    "ML-DSA-65",
    "ML-DSA-87",
];

/// A folder with `key`, `certificate`, and the `authority` that signed it with a key of the same kind. Both
/// ends of a connection use them.
pub(crate) struct Site(pub(crate) tempfile::TempDir);

impl Site {
    pub(crate) fn new(key: &str) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        let request = format!("req -config /dev/null -x509 -noenc -newkey {key}");
        for arguments in [
            "-subj /CN=authority -addext basicConstraints=CA:TRUE -keyout signer -out authority",
            "-subj /CN=end -addext subjectAltName=DNS:localhost -keyout key -out certificate -CA authority -CAkey signer",
        ] {
            let output = site
                .openssl(&format!("{request} {arguments}"))
                .output()
                .unwrap();
            assert!(output.status.success(), "{output:?}");
        }
        site
    }

    pub(crate) fn openssl(&self, arguments: &str) -> Command {
        let program = std::env::var_os("CYCLESMITH_OPENSSL4");
        let mut command = Command::new(program.expect("CYCLESMITH_OPENSSL4 names OpenSSL 4"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .stdin(Stdio::null());
        command
    }

    pub(crate) fn certificate(&self, name: &str) -> CertificateDer<'static> {
        CertificateDer::from_pem_file(self.0.path().join(name)).unwrap()
    }

    pub(crate) fn key(&self) -> PrivateKeyDer<'static> {
        PrivateKeyDer::from_pem_file(self.0.path().join("key")).unwrap()
    }

    fn roots(&self) -> RootCertStore {
        let mut roots = RootCertStore::empty();
        roots.add(self.certificate("authority")).unwrap();
        roots
    }

    pub(crate) fn client(&self, provider: &Arc<CryptoProvider>) -> ClientConfig {
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions();
        let builder = builder.unwrap().with_root_certificates(self.roots());
        builder
            .with_client_auth_cert(vec![self.certificate("certificate")], self.key())
            .unwrap()
    }

    /// It asks for the client's certificate.
    pub(crate) fn server(&self, provider: &Arc<CryptoProvider>) -> ServerConfig {
        let verifier =
            WebPkiClientVerifier::builder_with_provider(self.roots().into(), provider.clone());
        let builder = ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions();
        let builder = builder
            .unwrap()
            .with_client_cert_verifier(verifier.build().unwrap());
        builder
            .with_single_cert(vec![self.certificate("certificate")], self.key())
            .unwrap()
    }
}

pub(crate) fn with_only(
    suite: SupportedCipherSuite,
    group: &'static dyn SupportedKxGroup,
) -> Arc<CryptoProvider> {
    Arc::new(CryptoProvider {
        cipher_suites: vec![suite],
        kx_groups: vec![group],
        ..default_provider()
    })
}

/// Each suite, with a site whose key it can use.
pub(crate) fn for_each_suite(check: impl Fn(&Site, SupportedCipherSuite)) {
    let (ecdsa, rsa) = (Site::new(KEYS[0]), Site::new(KEYS[3]));
    for &suite in cyclesmith_rustls::ALL_CIPHER_SUITES {
        check(
            if format!("{suite:?}").contains("RSA") {
                &rsa
            } else {
                &ecdsa
            },
            suite,
        );
    }
}

/// Three records' worth.
pub(crate) fn message() -> Vec<u8> {
    (0..40_000u32).map(|index| (index % 251) as u8).collect()
}
