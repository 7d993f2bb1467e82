//! Our client against `s_server`, and our server against `s_client`, on loopback. Each end checks the other's
//! certificate.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::Arc;

use cyclesmith_rustls::cipher_suite::{
    TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
    TLS13_AES_128_GCM_SHA256,
};
use cyclesmith_rustls::{ALL_KX_GROUPS, Ticketer, default_provider, kx_group};
use rustls::crypto::CryptoProvider;
use rustls::{ClientConnection, HandshakeKind, ServerConfig, ServerConnection, StreamOwned};

use crate::support::{KEYS, Site, for_each_suite, message, with_only};

const GROUPS: &str =
    "X25519MLKEM768:X25519:P-256:P-384:SecP256r1MLKEM768:SecP384r1MLKEM1024:MLKEM768:MLKEM1024";
const IDENTITY: &str = "-key key -cert certificate -CAfile authority -verify_return_error";

fn fetch(site: &Site, provider: &Arc<CryptoProvider>) {
    std::fs::write(site.0.path().join("file"), message()).unwrap();
    let serve = format!(
        "s_server -naccept 1 -WWW -accept 127.0.0.1:0 -Verify 1 -groups {GROUPS} {IDENTITY}"
    );
    let mut server = site
        .openssl(&serve)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let address = lines.find_map(|line| line.strip_prefix("ACCEPT ").map(String::from));
    let client = ClientConnection::new(
        site.client(provider).into(),
        "localhost".try_into().unwrap(),
    );
    let mut stream = StreamOwned::new(
        client.unwrap(),
        TcpStream::connect(address.unwrap()).unwrap(),
    );
    let mut page = Vec::new();
    let outcome = stream
        .write_all(b"GET /file HTTP/1.0\r\n\r\n")
        .and_then(|()| stream.read_to_end(&mut page));
    drop(stream);
    server.wait().unwrap();
    assert!(
        outcome.is_ok() && page.ends_with(&message()),
        "{provider:?}: {outcome:?}"
    );
}

fn serve(site: &Site, config: &Arc<ServerConfig>, options: &str) -> Option<HandshakeKind> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let connect =
        format!("s_client -quiet -connect {address} -groups {GROUPS} {IDENTITY} {options}");
    let client = site
        .openssl(&connect)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let server = ServerConnection::new(config.clone()).unwrap();
    let mut stream = StreamOwned::new(server, listener.accept().unwrap().0);
    let outcome = stream.write_all(&message()).and_then(|()| {
        stream.conn.send_close_notify();
        stream.flush()
    });
    let output = client.wait_with_output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        outcome.is_ok() && output.stdout == message(),
        "{outcome:?}: {errors}"
    );
    stream.conn.handshake_kind()
}

fn both_ways(site: &Site, provider: Arc<CryptoProvider>) {
    fetch(site, &provider);
    serve(site, &site.server(&provider).into(), "");
}

#[test]
fn every_suite() {
    for_each_suite(|site, suite| both_ways(site, with_only(suite, kx_group::SECP256R1)));
}

#[test]
fn every_group() {
    let site = Site::new(KEYS[3]);
    for &group in ALL_KX_GROUPS {
        both_ways(&site, with_only(TLS13_AES_128_GCM_SHA256, group));
        if group.usable_for_version(rustls::ProtocolVersion::TLSv1_2) {
            both_ways(
                &site,
                with_only(TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, group),
            );
        }
    }
}

#[test]
fn every_kind_of_certificate() {
    for key in KEYS {
        let site = Site::new(key);
        both_ways(&site, default_provider().into());
        if key.starts_with('e') {
            let cipher_suites = vec![TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256];
            both_ways(
                &site,
                CryptoProvider {
                    cipher_suites,
                    ..default_provider()
                }
                .into(),
            );
        }
    }
}

#[test]
fn openssl_resumes_from_a_ticket() {
    let site = Site::new(KEYS[0]);
    let mut config = site.server(&default_provider().into());
    config.ticketer = Ticketer::new().unwrap();
    config.session_storage = Arc::new(rustls::server::NoServerSessionStorage {});
    let config = Arc::new(config);
    for version in ["-tls1_3", "-tls1_2"] {
        let kinds = ["out", "in"]
            .map(|way| serve(&site, &config, &format!("{version} -sess_{way} session")));
        assert_eq!(
            kinds,
            [Some(HandshakeKind::Full), Some(HandshakeKind::Resumed)]
        );
    }
}
