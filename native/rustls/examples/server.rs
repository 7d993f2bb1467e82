//! A small HTTPS server on loopback, which answers one request on each connection with 1 KiB. It prints its
//! address on standard error, and an access log that `cyclesmith plan` reads on standard output.
//!
//! `cargo run --release -p cyclesmith-rustls --example server CERTIFICATE.pem KEY.pem`

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

const BODY: usize = 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, certificate, key] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("name the certificate's file and the key's".into());
    };
    let chain = Result::from_iter(CertificateDer::pem_file_iter(certificate)?)?;
    let mut config =
        ServerConfig::builder_with_provider(cyclesmith_rustls::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?;
    config.ticketer = cyclesmith_rustls::Ticketer::new()?;
    let (config, listener) = (Arc::new(config), TcpListener::bind("127.0.0.1:0")?);
    eprintln!("{}", listener.local_addr()?);
    for connection in 0u64.. {
        let (socket, client) = listener.accept()?;
        if let Err(error) = answer(&config, socket) {
            eprintln!("{client}: {error}");
            continue;
        }
        let (client, time) = (client.ip(), SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64());
        println!(
            r#"{{"ts":{time:.6},"client":"{client}","connection":{connection},"bytes":{BODY}}}"#
        );
    }
    Ok(())
}

fn answer(config: &Arc<ServerConfig>, socket: TcpStream) -> Result<(), Box<dyn Error>> {
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(Duration::from_secs(5)))?;
    let mut stream = StreamOwned::new(ServerConnection::new(config.clone())?, socket);
    for line in BufReader::new(&mut stream).lines() {
        if line?.is_empty() {
            break;
        }
    }
    let response = format!(
        "HTTP/1.0 200 OK\r\nContent-Length: {BODY}\r\n\r\n{}",
        "x".repeat(BODY)
    );
    stream.conn.writer().write_all(response.as_bytes())?;
    stream.conn.send_close_notify();
    Ok(stream.flush()?)
}
