//! Both ends on the provider: what they refuse, and QUIC.

use std::io::Write;
use std::sync::Arc;

use cyclesmith_rustls::{cipher_suite, default_provider, kx_group};
use rustls::crypto::CryptoProvider;
use rustls::quic::{self, KeyChange, Space, Version};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, ClientConnection, Connection, Error, ServerConfig,
    ServerConnection,
};

use crate::support::{KEYS, Site, for_each_suite, with_only};

/// Passes on all that `from` has to send, after `change`.
fn deliver(
    from: &mut Connection,
    to: &mut Connection,
    change: impl Fn(&mut [u8]),
) -> Result<(), Error> {
    let mut bytes = Vec::new();
    while from.wants_write() {
        from.write_tls(&mut bytes).unwrap();
    }
    change(&mut bytes);
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        to.read_tls(&mut rest).unwrap();
        to.process_new_packets()?;
    }
    Ok(())
}

fn connect(client: ClientConfig, server: ServerConfig) -> Result<[Connection; 2], Error> {
    let mut client = Connection::from(ClientConnection::new(
        client.into(),
        "localhost".try_into().unwrap(),
    )?);
    let mut server = Connection::from(ServerConnection::new(server.into())?);
    while client.is_handshaking() || server.is_handshaking() {
        deliver(&mut client, &mut server, |_| {})?;
        deliver(&mut server, &mut client, |_| {})?;
    }
    Ok([client, server])
}

#[test]
fn a_record_that_is_changed_anywhere_is_refused() {
    for_each_suite(|site, suite| {
        let provider = with_only(suite, kx_group::X25519);
        // Its first bytes after the header, its middle and its tag.
        for place in [5, 14, 60, 120] {
            let [mut client, mut server] =
                connect(site.client(&provider), site.server(&provider)).unwrap();
            client.writer().write_all(&[7; 100]).unwrap();
            let outcome = deliver(&mut client, &mut server, |record| record[place] ^= 1);
            assert_eq!(outcome, Err(Error::DecryptError), "{suite:?}");
        }
    });
}

#[test]
fn a_handshake_or_a_certificate_that_another_key_signed_is_refused() {
    let provider = Arc::new(default_provider());
    for key in KEYS {
        let (site, other) = (Site::new(key), Site::new(key));
        let signer = provider.key_provider.load_private_key(other.key()).unwrap();
        let mut impostor = site.server(&provider);
        let stolen = CertifiedKey::new(vec![site.certificate("certificate")], signer);
        impostor.cert_resolver = Arc::new(SingleCertAndKey::from(stolen));
        // The other authority has the same name.
        for server in [impostor, other.server(&provider)] {
            let refusal = connect(site.client(&provider), server).err();
            assert_eq!(
                refusal,
                Some(CertificateError::BadSignature.into()),
                "{key}"
            );
        }
    }
}

#[test]
fn a_key_that_tls_has_no_use_for_is_named() {
    let site = Site::new("rsa:1024");
    let refusal = || {
        default_provider()
            .key_provider
            .load_private_key(site.key())
            .unwrap_err()
            .to_string()
    };
    assert!(refusal().contains("1024 bits is too short"));
    assert!(
        site.openssl("genpkey -algorithm X25519 -out key")
            .status()
            .unwrap()
            .success()
    );
    assert!(refusal().contains("X25519 keys can't sign"));
}

#[test]
fn a_server_without_the_hybrid_takes_its_curve_at_once() {
    let (site, kx_groups) = (Site::new(KEYS[0]), vec![kx_group::X25519]);
    let server = site.server(
        &CryptoProvider {
            kx_groups,
            ..default_provider()
        }
        .into(),
    );
    let [client, _] = connect(site.client(&default_provider().into()), server).unwrap();
    assert_eq!(client.handshake_kind(), Some(rustls::HandshakeKind::Full));
}

#[test]
fn quic_ends_open_each_others_packets() {
    for_each_suite(|site, suite| {
        if suite.tls13().is_none() {
            return;
        }
        // QUIC's first packets always use AES-128-GCM.
        let provider = Arc::new(CryptoProvider {
            cipher_suites: vec![suite, cipher_suite::TLS13_AES_128_GCM_SHA256],
            ..default_provider()
        });
        let name = "localhost".try_into().unwrap();
        let client =
            quic::ClientConnection::new(site.client(&provider).into(), Version::V1, name, vec![1]);
        let server =
            quic::ServerConnection::new(site.server(&provider).into(), Version::V1, vec![2]);
        let mut ends = [
            quic::Connection::from(client.unwrap()),
            server.unwrap().into(),
        ];
        let mut keys = Vec::new();
        let mut spaces = [Space::Initial; 2];
        for writer in [0, 1].repeat(6) {
            let mut flight = Vec::new();
            let change = ends[writer].write_hs(&mut flight);
            if !flight.is_empty() {
                ends[1 - writer]
                    .read_hs_in_space(&flight, spaces[writer])
                    .unwrap();
            }
            match change {
                Some(KeyChange::Handshake { .. }) => spaces[writer] = Space::Handshake,
                Some(KeyChange::OneRtt { keys: made, .. }) => {
                    spaces[writer] = Space::ApplicationData;
                    keys.push(made);
                }
                None => {}
            }
        }
        assert_eq!(ends[0].negotiated_cipher_suite(), Some(suite));
        let mut packet = vec![7; 100];
        let tag = keys[0]
            .local
            .packet
            .encrypt_in_place(9, b"header", &mut packet)
            .unwrap();
        packet.extend(tag.as_ref());
        let open = |number| {
            keys[1]
                .remote
                .packet
                .decrypt_in_place(number, b"header", &mut packet.clone())
                .map(<[u8]>::to_vec)
        };
        assert_eq!(
            [open(9), open(8)],
            [Ok(vec![7; 100]), Err(Error::DecryptError)]
        );
    });
}
