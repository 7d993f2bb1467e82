//! nginx with the provider, on loopback, against a client without it.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use crate::support::Side::{self, Ours, Stock};
use crate::support::{EVERYTHING, Openssl, Site, message};

/// The client's options, and the cipher that the provider must then run.
const SUITES: [(&str, &str); 12] = [
    (
        "-tls1_3 -ciphersuites TLS_AES_128_GCM_SHA256",
        "AES-128-GCM",
    ),
    (
        "-tls1_3 -ciphersuites TLS_AES_256_GCM_SHA384",
        "AES-256-GCM",
    ),
    ("-tls1_2 -cipher ECDHE-RSA-AES128-GCM-SHA256", "AES-128-GCM"),
    (
        "-tls1_2 -cipher ECDHE-RSA-AES256-GCM-SHA384 -sigalgs RSA+SHA256",
        "AES-256-GCM",
    ),
    ("-tls1_2 -cipher ECDHE-RSA-AES128-SHA", "AES-128-CBC"),
    ("-tls1_2 -cipher ECDHE-RSA-AES128-SHA256", "AES-128-CBC"),
    ("-tls1_2 -cipher ECDHE-RSA-AES256-SHA384", "AES-256-CBC"),
    (
        "-tls1_2 -cipher ECDHE-RSA-AES256-SHA384 -no_etm",
        "AES-256-CBC",
    ),
    // Here libssl takes the default provider's CBC with HMAC.
    ("-tls1_2 -cipher ECDHE-RSA-AES128-SHA -no_etm", ""),
    ("-tls1_2 -cipher ECDHE-RSA-AES128-SHA256 -no_etm", ""),
    (
        "-tls1_3 -ciphersuites TLS_CHACHA20_POLY1305_SHA256",
        "ChaCha20-Poly1305",
    ),
    (
        "-tls1_2 -cipher ECDHE-RSA-CHACHA20-POLY1305",
        "ChaCha20-Poly1305",
    ),
];

const SIZES: [usize; 3] = [1, 16_385, 300_001];

struct Nginx {
    process: Child,
    port: u16,
}

impl Nginx {
    fn start(site: &Site) -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|name| format!("{name}_temp_path temporary;"))
            .concat();
        let config = format!(
            "daemon off; pid nginx.pid; error_log stderr; events {{}}
             http {{ access_log off; {temporary} server {{
                 listen 127.0.0.1:{port} ssl; root .;
                 ssl_certificate certificate; ssl_certificate_key key;
                 ssl_protocols TLSv1.2 TLSv1.3; ssl_ciphers HIGH;
             }} }}"
        );
        site.write("nginx.conf", config);
        let mut command = Command::new("/usr/sbin/nginx");
        command
            .arg("-p")
            .arg(site.path(""))
            .args(["-c", "nginx.conf"]);
        let process = command
            .env("OPENSSL_CONF", site.config(Ours))
            .spawn()
            .expect("no nginx");
        let nginx = Self { process, port };
        assert!(
            soon(|| TcpStream::connect(("127.0.0.1", port)).is_ok()),
            "nginx didn't start"
        );
        nginx
    }

    fn fetch(&self, client: &Site, side: Side, options: &str, file: &str) -> Vec<u8> {
        client.write("request", format!("GET /{file} HTTP/1.0\r\n\r\n"));
        let connect = format!("s_client -quiet -connect 127.0.0.1:{} {options}", self.port);
        let request = File::open(client.path("request")).unwrap();
        let output = client
            .command(side, &connect)
            .stdin(request)
            .output()
            .unwrap();
        let end_of_header = output
            .stdout
            .windows(4)
            .position(|bytes| bytes == b"\r\n\r\n");
        let errors = String::from_utf8_lossy(&output.stderr);
        output.stdout[end_of_header.unwrap_or_else(|| panic!("{options}: {errors}")) + 4..].to_vec()
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        // SAFETY: the process is our child. On this signal it lets its worker finish first.
        unsafe { libc::kill(self.process.id() as i32, libc::SIGQUIT) };
        self.process.wait().unwrap();
    }
}

fn soon(mut condition: impl FnMut() -> bool) -> bool {
    (0..1000).any(|_| {
        sleep(Duration::from_millis(10));
        condition()
    })
}

/// With a key, a certificate, and a file of each size.
fn server() -> Site {
    let server = Site::new(Openssl::system(), EVERYTHING);
    // Under root, nginx's worker is another user.
    let readable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    fs::set_permissions(server.path(""), readable).unwrap();
    server.run(
        Stock,
        "req -x509 -newkey rsa:2048 -noenc -keyout key -subj /CN=test -out certificate",
    );
    for size in SIZES {
        server.write(&size.to_string(), message(size));
    }
    server
}

#[test]
fn nginx_serves_every_suite_and_the_provider_does_the_work() {
    let server = server();
    let clients = Site::both();
    for (options, cipher) in SUITES {
        let nginx = Nginx::start(&server);
        for client in &clients {
            for size in SIZES {
                assert!(
                    nginx.fetch(client, Stock, options, &size.to_string()) == message(size),
                    "{options}"
                );
            }
        }
        // A context is recorded when it is freed, which may be after the client has gone.
        drop(nginx);
        let (work, connections) = (server.take_work(), clients.len() * SIZES.len());
        assert_eq!(work.bytes("RSA sign"), 256 * connections, "{options}");
        if !cipher.is_empty() {
            let sent = clients.len() * SIZES.iter().sum::<usize>();
            assert!(
                work.bytes(&format!("{cipher} encrypt")) > sent,
                "{options}: {work:?}"
            );
            assert!(
                work.bytes(&format!("{cipher} decrypt")) > 18 * connections,
                "{options}"
            );
        }
    }
}

/// This puts the provider under OpenSSL 4's libssl too, and has it decrypt long records.
#[test]
fn a_client_with_the_provider_fetches_from_nginx() {
    let (server, size) = (server(), SIZES[2]);
    let nginx = Nginx::start(&server);
    for client in Site::both() {
        for (options, cipher) in SUITES {
            assert!(nginx.fetch(&client, Ours, options, &size.to_string()) == message(size));
            let decrypted = client.take_work().bytes(&format!("{cipher} decrypt"));
            assert_eq!(decrypted > size, !cipher.is_empty(), "{options}");
        }
    }
}
