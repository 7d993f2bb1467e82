//! The client's column, behind whatever collected the log.

use cyclesmith_planner::trace::Options;

use crate::traces::{Requests, read};

const CLIENTS: [fn(usize) -> String; 4] = [
    |n| format!("203.0.113.{n}"),
    |n| format!("2001:db8::{n:x}"),
    |n| format!("2600:3c00:1:2:3:4:5:{n}"),
    |n| format!("pc{n}.example.net"),
];

/// 24 requests from 6 clients. In `shape`, CLIENT is the client, NUMBER the line's number, SERVER one
/// of two digits, and REQUEST the time, request, status and size.
fn log(shape: &str, client: fn(usize) -> String) -> String {
    let line = |n: usize| {
        let request = format!("[09/Feb/2021:08:00:{n:02} +0100] \"GET /a HTTP/1.1\" 200 {n}00");
        (shape.replace("CLIENT", &client(n % 6 + 1)))
            .replace("NUMBER", &(n + 1).to_string())
            .replace("SERVER", &(n / 12).to_string())
            .replace("REQUEST", &request)
            + "\n"
    };
    (0..24).map(line).collect()
}

fn requests(log: &str, client_column: Option<usize>) -> Result<Requests, String> {
    let options = Options {
        client_column,
        ..Options::default()
    };
    read(log.as_bytes(), options).map(|(requests, _)| requests)
}

fn expected() -> Result<Requests, String> {
    Ok((0..24)
        .map(|n| (n * 1_000_000, n as usize % 6, n * 100))
        .collect())
}

#[test]
fn a_prefix_changes_nothing() {
    for prefix in [
        "",
        "Feb  9 08:00:00 edgeSERVER httpd: ",
        "<190>Feb  9 08:00:00 10.1.0.SERVER nginx[NUMBER]: ",
        "Feb  9 08:00:00 edge nginx:",
        "2021-02-09T08:00:00.NUMBER+01:00 edge nginx ",
        "<190>1 2021-02-09T08:00:00Z 10.1.0.SERVER nginx - - - ",
        "<190>1 2021-02-09T08:00:00Z edge nginx 7 - [meta sequenceId=\"NUMBER\"] \u{feff}",
        "[ 1234.NUMBER] edge nginx[7]: ",
        "site-SERVER  | ",
        "site.SERVER.k3j2@node    | 2021-02-09T08:00:00.NUMBERZ ",
        "\x1b[36msite-SERVER  | \x1b[0m",
        "[pod/site-SERVER/nginx] ",
        "[pod/site-SERVER/nginx] 2021-02-09T08:00:00.NUMBERZ ",
        "2021-02-09T08:00:00.NUMBERZ stdout F ",
        "site-SERVER nginx ",
        "access.log.SERVER:",
        "/var/log/access.log:NUMBER:",
        "NUMBER:",
        "\x1b[35m\x1b[Kaccess.log\x1b[m\x1b[K\x1b[36m\x1b[K:\x1b[m\x1b[K",
        "     NUMBER\t",
        "wwwSERVER.example.org ",
        "wwwSERVER.example.org:443 ",
        "10.1.0.SERVER:443 ",
        "other_vhosts.log:www.example.org:443 ",
    ] {
        for user in ["-", "ann", "Ann B. Smith", "\"\""] {
            for client in CLIENTS {
                let log = log(
                    &format!("{prefix}CLIENT - {user} REQUEST \"-\" \"x\""),
                    client,
                );
                assert_eq!(requests(&log, None), expected(), "{log}");
            }
        }
    }
}

#[test]
fn other_columns_beside_an_address_change_nothing() {
    for shape in [
        "CLIENT REQUEST",
        "site | CLIENT REQUEST",
        "CLIENT:500NUMBER - - REQUEST",
        "CLIENT www.example.org - REQUEST",
        "CLIENT www.example.org - - REQUEST",
        "CLIENT - [CLIENT] - - REQUEST",
        "CLIENT, 10.1.0.SERVER - - REQUEST",
        "edge nginx: \"CLIENT,10.1.0.SERVER\" - - REQUEST",
        "10.1.0.SERVER CLIENT - - REQUEST",
        "10.1.0.SERVER (CLIENT) - - REQUEST",
        "CLIENT - - REQUEST \"-\" \"x\" \"-\" 10.1.0.SERVER:8080",
        "CLIENT - - REQUEST \"-\" \"Chrome/NUMBER.0.0.0\" \"CLIENT\"",
    ] {
        let log = log(shape, CLIENTS[0]);
        assert_eq!(requests(&log, None), expected(), "{log}");
    }
}

#[test]
fn a_proxy_in_the_clients_place_stops_and_the_flag_that_is_named_settles_it() {
    for (shape, column) in [
        ("10.1.0.SERVER - - REQUEST \"-\" \"a b\" \"CLIENT\"", 10),
        (
            "site | 10.1.0.1 - - REQUEST \"-\" \"a \\\" b\" \"CLIENT, 10.2.0.1\"",
            12,
        ),
        ("10.1.0.1 - - REQUEST rt=0.1 xff=\"CLIENT\"", 9),
        ("CLIENT 10.1.0.SERVER - - REQUEST", 1),
        ("unix: - - REQUEST CLIENT", 8),
    ] {
        for client in &CLIENTS[..3] {
            let log = log(shape, *client);
            let error = requests(&log, None).unwrap_err();
            assert!(
                error.contains(&format!("pass `--client-column {column}`")),
                "{error}"
            );
            assert_eq!(requests(&log, Some(column)), expected(), "{log}");
        }
    }
}

#[test]
fn a_proxy_is_noticed_after_any_number_of_health_checks() {
    let checks = log("10.1.0.1 - - REQUEST \"-\"", CLIENTS[0]).repeat(500);
    let log = checks + &log("10.1.0.1 - - REQUEST \"CLIENT\"", CLIENTS[0]);
    assert!(
        requests(&log, None)
            .unwrap_err()
            .contains("--client-column 8")
    );
    let sessions = requests(&log, Some(8))
        .unwrap()
        .iter()
        .map(|request| request.1)
        .max();
    assert_eq!(sessions, Some(6));
}

#[test]
fn a_client_is_never_guessed() {
    for (shape, column, cause) in [
        ("- - - REQUEST CLIENT", None, "--client-column N"),
        (
            "www.example.org:443 - - - REQUEST",
            None,
            "--client-column N",
        ),
        ("edge CLIENT REQUEST", None, "--client-column N"),
        ("10.1.0.1 CLIENT - - REQUEST", None, "--client-column 2"),
        (
            "CLIENT - - REQUEST",
            Some(4),
            "no line has a client in column 4",
        ),
        (
            "CLIENT - - REQUEST",
            Some(30),
            "no line has a client in column 30",
        ),
        // Envoy's format, which has flags where the size would be.
        ("[pod/mesh/envoy] REQUEST", None, "it is not an access log"),
        (
            "mesh [2021-02-09T08:00:00Z] \"GET /\" 200 - 0 70",
            None,
            "none of its 24 requests has a size",
        ),
    ] {
        let error = requests(&log(shape, CLIENTS[3]), column).unwrap_err();
        assert!(error.contains(cause), "{shape}: {error}");
    }
}

#[test]
fn a_message_that_syslog_folded_counts_each_time() {
    let message = "203.0.113.1 - - [09/Feb/2021:08:00:00 +0100] \"GET / HTTP/1.1\" 200 70";
    let log = format!("edge nginx: {message}\nedge nginx: message repeated 3 times: [ {message}]");
    let read = requests(&log, None).unwrap();
    assert!(read.len() == 4 && read.iter().all(|request| (request.1, request.2) == (0, 70)));
}
