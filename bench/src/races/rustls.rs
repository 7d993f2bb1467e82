//! A rustls client and server through memory, with both ends on each provider in turn.

use std::io::{BufRead, Write};
use std::sync::Arc;

use cyclesmith_measure::Work;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair, SignatureAlgorithm,
};
use rustls::client::Resumption;
use rustls::crypto::{CryptoProvider, aws_lc_rs, ring};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{
    CipherSuite, ClientConfig, ClientConnection, Connection, Error, NamedGroup, RootCertStore,
    ServerConfig, ServerConnection,
};

use crate::race::{Entrant, Race, seeded};

const RECORD: usize = 16384;
const P256: &SignatureAlgorithm = &rcgen::PKCS_ECDSA_P256_SHA256;

pub fn races() -> Vec<Race> {
    let handshakes = [
        (NamedGroup::X25519MLKEM768, "p256", P256),
        (NamedGroup::X25519MLKEM768, "ed25519", &rcgen::PKCS_ED25519),
        (
            NamedGroup::X25519MLKEM768,
            "rsa-2048",
            &rcgen::PKCS_RSA_SHA256,
        ),
        (NamedGroup::X25519, "p256", P256),
        (NamedGroup::secp256r1, "p256", P256),
    ];
    let handshakes = handshakes.map(|(group, key, algorithm)| Race {
        name: format!("rustls handshake {group:?} {key}").to_lowercase(),
        bytes: None,
        operations: 1,
        entrants: Box::new(move || {
            entrants(
                CipherSuite::TLS13_AES_128_GCM_SHA256,
                group,
                algorithm,
                handshake,
            )
        }),
    });
    let transfers = [
        ("aes-128-gcm", CipherSuite::TLS13_AES_128_GCM_SHA256),
        ("aes-256-gcm", CipherSuite::TLS13_AES_256_GCM_SHA384),
        (
            "chacha20-poly1305",
            CipherSuite::TLS13_CHACHA20_POLY1305_SHA256,
        ),
    ];
    let transfers = transfers.map(|(name, suite)| {
        Race::of_bytes(
            format!("rustls transfer {name} {RECORD}"),
            RECORD,
            move || {
                check_against_aws_lc();
                entrants(suite, NamedGroup::X25519, P256, transfer)
            },
        )
    });
    handshakes.into_iter().chain(transfers).collect()
}

/// Each with all of its groups.
#[allow(deprecated, reason = "ring is a peer")]
fn providers() -> [(&'static str, CryptoProvider); 4] {
    let with = |groups: &[_], provider| CryptoProvider {
        kx_groups: groups.into(),
        ..provider
    };
    [
        (
            "Cyclesmith",
            with(
                cyclesmith_rustls::ALL_KX_GROUPS,
                cyclesmith_rustls::default_provider(),
            ),
        ),
        (
            "AWS-LC",
            with(aws_lc_rs::ALL_KX_GROUPS, aws_lc_rs::default_provider()),
        ),
        ("ring", ring::default_provider()),
        ("graviola", rustls_graviola::default_provider()),
    ]
}

fn with_only(
    provider: &CryptoProvider,
    suite: CipherSuite,
    group: NamedGroup,
) -> Option<Arc<CryptoProvider>> {
    let mut provider = provider.clone();
    provider
        .cipher_suites
        .retain(|other| other.suite() == suite);
    provider.kx_groups.retain(|other| other.name() == group);
    (!provider.cipher_suites.is_empty() && !provider.kx_groups.is_empty()).then(|| provider.into())
}

fn entrants(
    suite: CipherSuite,
    group: NamedGroup,
    algorithm: &'static SignatureAlgorithm,
    work: fn(Ends) -> Work<'static>,
) -> Vec<Entrant> {
    let site = Site::new(algorithm);
    let entrant = |(name, provider)| {
        let provider = with_only(&provider, suite, group)?;
        let ends = site.ends(&provider, &provider).ok()?;
        ends.connect().ok()?;
        Some(Entrant {
            name,
            output: Vec::new(),
            work: work(ends),
        })
    };
    providers().into_iter().filter_map(entrant).collect()
}

fn handshake(ends: Ends) -> Work<'static> {
    Work::new(move || ends.connect().unwrap())
}

fn transfer(ends: Ends) -> Work<'static> {
    let ([mut client, mut server], message, mut wire) =
        (ends.connect().unwrap(), seeded(1, RECORD), Vec::new());
    Work::new(move || {
        server.writer().write_all(&message).unwrap();
        deliver(&mut server, &mut client, &mut wire).unwrap();
        let mut reader = client.reader();
        assert_eq!(reader.fill_buf().unwrap().len(), RECORD);
        reader.consume(RECORD);
    })
}

/// Each suite and group that both have, with AWS-LC at either end. An altered record must be refused.
fn check_against_aws_lc() {
    let [(_, ours), (_, theirs), ..] = providers();
    let sites = [P256, &rcgen::PKCS_RSA_SHA256].map(Site::new);
    for suite in &theirs.cipher_suites {
        let site = &sites[usize::from(format!("{suite:?}").contains("RSA"))];
        for group in theirs
            .kx_groups
            .iter()
            .filter(|group| group.usable_for_version(suite.version().version))
        {
            let name = format!("{suite:?} in {group:?}");
            let pair = [&ours, &theirs].map(|provider| {
                let mut provider = CryptoProvider::clone(
                    &with_only(provider, suite.suite(), group.name()).expect(&name),
                );
                // TLS 1.2 needs the certificate's curve among the client's groups.
                provider.kx_groups.push(aws_lc_rs::kx_group::SECP256R1);
                Arc::new(provider)
            });
            for [near, far] in [[0, 1], [1, 0]] {
                let [mut client, mut server] = site
                    .ends(&pair[near], &pair[far])
                    .unwrap()
                    .connect()
                    .expect(&name);
                assert_eq!(
                    client.negotiated_key_exchange_group().unwrap().name(),
                    group.name()
                );
                exchange_then_alter(&mut client, &mut server);
            }
        }
    }
}

fn exchange_then_alter(client: &mut Connection, server: &mut Connection) {
    let (message, mut wire) = (seeded(2, 1000), Vec::new());
    server.writer().write_all(&message).unwrap();
    deliver(server, client, &mut wire).unwrap();
    assert_eq!(client.reader().fill_buf().unwrap(), message);
    client.writer().write_all(&message).unwrap();
    deliver(client, server, &mut wire).unwrap();
    assert_eq!(server.reader().fill_buf().unwrap(), message);
    wire.clear();
    client.writer().write_all(&message).unwrap();
    client.write_tls(&mut wire).unwrap();
    wire[500] ^= 1;
    server.read_tls(&mut &wire[..]).unwrap();
    assert_eq!(
        server.process_new_packets().err(),
        Some(Error::DecryptError)
    );
}

/// A server's key and certificate, and the authority that signed it with a key of the same kind.
struct Site {
    key: PrivateKeyDer<'static>,
    certificate: CertificateDer<'static>,
    roots: RootCertStore,
}

struct Ends(Arc<ClientConfig>, Arc<ServerConfig>);

impl Site {
    fn new(algorithm: &'static SignatureAlgorithm) -> Self {
        let [signer, key] = [(); 2].map(|()| KeyPair::generate_for(algorithm).unwrap());
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let authority = CertifiedIssuer::self_signed(authority, signer).unwrap();
        let certificate = CertificateParams::new(["localhost".into()])
            .unwrap()
            .signed_by(&key, &authority);
        let mut roots = RootCertStore::empty();
        roots.add(authority.der().clone()).unwrap();
        Self {
            key: PrivateKeyDer::Pkcs8(key.serialize_der().into()),
            certificate: certificate.unwrap().into(),
            roots,
        }
    }

    fn ends(
        &self,
        client: &Arc<CryptoProvider>,
        server: &Arc<CryptoProvider>,
    ) -> Result<Ends, Error> {
        let mut client = ClientConfig::builder_with_provider(client.clone())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(self.roots.clone())
            .with_no_client_auth();
        client.resumption = Resumption::disabled();
        let server = ServerConfig::builder_with_provider(server.clone())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![self.certificate.clone()], self.key.clone_key())?;
        Ok(Ends(client.into(), server.into()))
    }
}

impl Ends {
    fn connect(&self) -> Result<[Connection; 2], Error> {
        let mut client =
            ClientConnection::new(self.0.clone(), "localhost".try_into().unwrap())?.into();
        let (mut server, mut wire) = (ServerConnection::new(self.1.clone())?.into(), Vec::new());
        for _ in 0..2 {
            deliver(&mut client, &mut server, &mut wire)?;
            deliver(&mut server, &mut client, &mut wire)?;
        }
        assert!(!client.is_handshaking() && !server.is_handshaking());
        Ok([client, server])
    }
}

fn deliver(from: &mut Connection, to: &mut Connection, wire: &mut Vec<u8>) -> Result<(), Error> {
    wire.clear();
    while from.wants_write() {
        from.write_tls(wire).unwrap();
    }
    let mut rest = &wire[..];
    while !rest.is_empty() {
        to.read_tls(&mut rest).unwrap();
        to.process_new_packets()?;
    }
    Ok(())
}
