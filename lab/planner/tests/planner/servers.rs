//! The same three requests, as each server logs them.

use cyclesmith_planner::trace::{Options, Spread};

use crate::traces::{Requests, read};

const EXPECTED: [(u64, usize, u64); 3] =
    [(0, 0, 1500), (1_250_000, 1, 0), (2_500_000, 0, 1_234_567)];

/// `line` for each request. The first client has two connections.
fn log(line: &str) -> String {
    let requests = [
        ["192.0.2.1", "40000", "00", "000", "1500"],
        ["2001:db8::2", "4001", "01", "250", "0"],
        ["192.0.2.1", "40002", "02", "500", "1234567"],
    ];
    let line = (line.replace("CLF", "03/Mar/2025:10:00:SS"))
        .replace("ISO", "2025-03-03T10:00:SS")
        .replace("UNIX", "17409960SS");
    String::from_iter(requests.map(|values| {
        let names = ["IP", "PORT", "SS", "MS", "SIZE"].into_iter().zip(values);
        names.fold(line.clone(), |line, (name, value)| {
            line.replace(name, value)
        }) + "\n"
    }))
}

fn options(format: Option<&str>, fields: &[&str]) -> Options {
    Options {
        spread: Spread::Even,
        log_format: format.map(|format| format.parse().unwrap()),
        fields: fields.iter().map(|field| field.parse().unwrap()).collect(),
        ..Options::default()
    }
}

#[track_caller]
fn clean(log: &str, options: Options) -> Requests {
    let (requests, summary) = read(log.as_bytes(), options).expect(log);
    assert_eq!(summary.first_unreadable, None);
    requests
}

const HAPROXY: &str = r#"IP:PORT [CLF.MS] fe~ be/<NOSRV> 0/-1/1/2/+3 200 +SIZE - - ---- 1/1/0/0/0 0/0 {a b} "GET /p HTTP/1.1""#;
const CADDY: &str = r#"{"level":"info","ts":UNIX.MS,"request":{"remote_ip":"IP","remote_port":"PORT","headers":{"Bytes-Sent":["9"],"Connection":["close"]}},"bytes_read":7,"size":SIZE}"#;
const ALB: &str = r#"h2 ISO.MS000Z app/lb/01 IP:PORT - -1 -1 -1 503 - 90 SIZE "GET https://a.example:443/p HTTP/2.0" "ua" - -"#;
const ENVOY: &str =
    r#"[ISO.MSZ] "GET /p HTTP/2" 200 - 12 SIZE 3 - "IP, 10.0.0.1" "a b" "r" "a.example" "-""#;

const KNOWN: [&str; 14] = [
    r#"{"@timestamp":"ISO.MSZ","client":{"ip":"IP","bytes":9},"http":{"request":{"bytes":9},"response":{"bytes":SIZE}}}"#,
    r#"IP - - [CLF.MS +0000] "GET / HTTP/1.1" 200 SIZE "-" "ua" 90 0.002 [web-80] [] 10.1.0.1SS:80 SIZE 0.002 200 r"#,
    HAPROXY,
    CADDY,
    ALB,
    ENVOY,
    "IP:PORT [CLF.MS] fe be/s1 0/0/5007 SIZE -- 0/0/0/0/3 0/0",
    r#"[ISO.MSZ] "GET /p HTTP/1.1" 200 - via_upstream - "-" 12 SIZE 4 4 "-" "a b" "r" "a" "10.0.0.9:80" outbound|80||a 10.0.0.8:5 10.0.0.7:80 IP - default"#,
    r#"ISO.MS000Z lb IP:PORT 10.0.0.1:80 0.000073 0.001048 0.000057 200 200 29 SIZE "GET http://a.example:80/ HTTP/1.1" "ua" - -"#,
    "tls 2.0 ISO.MS net/lb/c6 g3 IP:PORT 10.0.0.1:443 5 2 98 SIZE - arn - ECDHE tlsv12 -",
    r#"{"time":0.002,"time_local":"CLF +0000","msec":"UNIX.MS","remote_addr":"IP","upstream_bytes_sent":"3","body_bytes_sent":"SIZE","agent":"\x22"}"#,
    r#"{"start_time":"ISO.MSZ","downstream_remote_address":"IP","x_forwarded_for":null,"bytes_received":3,"bytes_sent":SIZE}"#,
    r#"{"@timestamp":UNIXMS,"client":{"ip":"IP"},"upstream":{"bytes":1},"http":{"response":{"bytes":SIZE}}},"#,
    r#"IP - - [CLF.MS +0000] 18598 a.example "GET /[p] HTTP/1.1" 200 SIZE "-" "{}""#,
];

#[test]
fn every_known_format_is_recognised_behind_any_prefix() {
    for line in KNOWN {
        for prefix in [
            "",
            "Mar  3 10:00:00 lb daemon[12]: ",
            "\x1b[36mweb-1  |\x1b[0m ",
        ] {
            let log = log(&format!("{prefix}{line}"));
            assert_eq!(clean(&log, options(None, &[])), EXPECTED, "{log}");
        }
    }
}

#[test]
fn a_format_string_is_taken_in_each_way_that_it_is_written() {
    let nginx = r#"10.0.0.9 IP a b 0.1, 0.2 UNIX.MS GET /a b HTTP/1.1 200 "x\" 7 " SIZE 33"#;
    let apache = "\"GET /?a HTTP/1.1\"\tIP 03.03.2025 10:00:SS.MS 99% SIZE";
    let cases = [
        (
            nginx,
            r#"$server_addr $remote_addr $remote_user $upstream_response_time ${msec} $request $status "$http_referer" $bytes_sent $request_length"#,
        ),
        (
            nginx,
            "log_format  main escape=default '$server_addr $remote_addr $remote_user '\n  '$upstream_response_time $msec $request '\n \"$status \\\"$http_referer\\\" $bytes_sent $request_length\";",
        ),
        (
            apache,
            r#""%m %U%q %H"\t%a %{%d.%m.%Y %T}t.%{msec_frac}t %D%% %!404>B"#,
        ),
        (
            apache,
            r#"LogFormat "\"%r\"\t%h %{%d.%m.%Y %T}t.%{msec_frac}t %D%% %O" timed"#,
        ),
        (
            apache,
            r#""\"%r\"\t%h %{%d.%m.%Y %T}t.%{msec_frac}t %D%% %b""#,
        ),
        (
            "IP\tUNIX.MS\tSIZE\t",
            r"$remote_addr\t$msec\t$bytes_sent\t$http_referer",
        ),
        ("IP|UNIXMS|SIZE", "%{X-Forwarded-For}i|%{msec}t|%b"),
        ("IP [CLF +0000] MS SIZE", "%h %t %{msec_frac}t %b"),
        (
            r#""IP" "UNIX.MS" "SIZE""#,
            r#""$remote_addr" "$msec" "$bytes_sent""#,
        ),
        (
            "Foo 5 bar SIZE http://x IP UNIX.MS",
            "$http_user_agent $bytes_sent $http_referer $remote_addr $msec",
        ),
        (
            "web-1  | IP - UNIX.MS SIZE",
            "$remote_addr $remote_user $msec $bytes_sent",
        ),
    ];
    for (line, format) in cases {
        assert_eq!(
            clean(&log(line), options(Some(format), &[])),
            EXPECTED,
            "{format}"
        );
    }
}

#[test]
fn a_format_that_cannot_work_says_why() {
    for (format, cause) in [
        (" - - [] ", "single quotes"),
        ("%h %J", "`%J` is not"),
        ("%h %{%Q}t %b", "strftime"),
        ("log_format main '$msec", "isn't closed"),
    ] {
        let refusal = format
            .parse::<cyclesmith_planner::trace::LogFormat>()
            .unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    for (format, cause) in [
        ("$remote_addr $msec $status", "`--field bytes=NAME`"),
        (
            "$remote_addr $msec $status$bytes_sent",
            "nothing between `bytes_sent`",
        ),
        (
            "$remote_addr $msec [$bytes_sent]",
            "stops fitting the format at `msec`",
        ),
    ] {
        let refusal = read(
            log("IP UNIX.MS SIZE").as_bytes(),
            options(Some(format), &[]),
        )
        .unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn doubt_about_a_field_is_settled_by_naming_it() {
    let json = r#"{"ts":UNIX.MS,"remote_addr":"10.0.0.1","http_x_forwarded_for":"IP","size":SIZE}"#;
    for (line, format, cause, fields) in [
        (
            json,
            None,
            "`--field client=http_x_forwarded_for`",
            &["client=http_x_forwarded_for"][..],
        ),
        (
            "10.0.0.1 IP UNIX.MS SIZE",
            Some("%h %{X-Real-IP}i %{sec}t.%{msec_frac}t %b"),
            "two fields",
            &["client=http_x_real_ip"],
        ),
        (
            r#"{"a":{"t":"ISO.MSZ"},"who":"IP","n":SIZE}"#,
            None,
            "one of a.t, who, n",
            &["time=a.t", "client=who", "bytes=n"],
        ),
    ] {
        let refusal = read(log(line).as_bytes(), options(format, &[])).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
        assert_eq!(clean(&log(line), options(format, fields)), EXPECTED);
    }
    let refusal = read(
        log(&ENVOY.replace("IP, 10.0.0.1", "-")).as_bytes(),
        Options::default(),
    );
    assert!(refusal.unwrap_err().contains("its sessions are unknown"));
}

#[test]
fn a_servers_own_messages_are_no_lost_requests() {
    let failure = "192.0.2.7:5 [03/Mar/2025:10:00:00.100] fe/1: SSL handshake failure\n";
    let log_with = |extra: &str| log(HAPROXY).repeat(10) + &extra.repeat(20);
    let (requests, summary) = read(log_with(failure).as_bytes(), Options::default()).unwrap();
    assert_eq!((requests.len(), summary.unreadable), (30, 20));
    let cut = "192.0.2.7:5 [03/Mar/2025:10:00:00.100] fe be/s1 0/0/1/2/3 200\n";
    assert!(
        read(log_with(cut).as_bytes(), Options::default())
            .unwrap_err()
            .contains("understate")
    );
    let message = "{\"level\":\"info\",\"ts\":1740996000.5,\"msg\":\"serving\"}\n".repeat(20);
    assert_eq!(
        clean(&(message + &log(CADDY)), Options::default()),
        EXPECTED
    );
}

#[test]
fn connections_are_told_apart_where_the_log_has_them() {
    for (line, sessions) in [(HAPROXY, 3), (CADDY, 3), (ALB, 3), (ENVOY, 2)] {
        let options = Options {
            connections: true,
            ..Options::default()
        };
        let (requests, summary) = read(log(line).repeat(2).as_bytes(), options).unwrap();
        let found = requests.iter().map(|request| request.1 + 1).max();
        assert_eq!(
            (found, summary.connections),
            (Some(sessions), sessions == 3)
        );
    }
}

#[test]
fn blkparse_counts_each_transfer_once() {
    let whole = "  8,16   1        1     0.400000000  5529  A  WS 1000 + 8 <- (8,17) 8
  8,16   1        2     0.400000100  5529  Q  WS 1000 + 8 [fio]
  8,16   1        3     0.400000200  5529  M  WS 1008 + 8 [fio]
  8,16   1        0     0.400000300     0  m   N cfq5529 insert_request
  8,16   1        4     0.500000000  5529  D  WS 1000 + 16 [fio]
  8,16   1        4     0.500000100     0  R  WS 1000 + 16 [0]
  8,16   1        4     0.500000200  5529  D  WS 1000 + 16 [fio]
  8,16   1        5     0.600000000     0  C  WS 1000 + 16 [0]
  8,16   1        6     0.700000000  5529  D  FN [kworker/1:1H]
  8,16   1        7     0.700000000  5529  D  DS 2048 + 4096 [fstrim]
  8,16   1        8     0.700000000  5529  D   R 36 (12 00 00 00 24 00 ..) [scsi_id]
253,0    1        9     0.750000000  5529  Q  RA 64 + 1 [cat]
253,0    1       10     0.760000000     0  C  RA 64 + 1 [0]
CPU1 (sdb):
 Reads Queued:           0,        0KiB\t Writes Queued:           1,        4KiB
 Read depth:             0        \t Write depth:             1
 IO unplugs:             0        \t Timer unplugs:           0

Throughput (R/W): 0KiB/s / 8KiB/s
Events (sdb): 10 entries
Skips: 0 forward (0 -   0.0%)
";
    assert_eq!(
        clean(whole, Options::default()),
        [(0, 0, 8192), (250_000, 0, 512)]
    );
}

#[test]
fn dockers_wrapping_is_undone() {
    for line in KNOWN {
        let wrapped = format!(
            r#"{{"log":{:?},"stream":"stdout","time":"ISO.9Z"}}"#,
            format!("{line}\n")
        );
        assert_eq!(
            clean(&log(&wrapped), Options::default()),
            EXPECTED,
            "{line}"
        );
    }
}

#[test]
fn a_flag_that_a_known_format_cannot_use_is_named() {
    let zoned = Options {
        time_zone: Some(0),
        ..Options::default()
    };
    let network = "tls 2.0 ISO net/lb/c6 g3 IP:PORT 10.0.0.1:443 5 2 98 SIZE - arn";
    for (line, options, flag) in [
        (ALB, options(None, &["bytes=n"]), "--field"),
        (network, zoned, "--time-zone"),
    ] {
        let refusal = read(log(line).as_bytes(), options).unwrap_err();
        assert!(
            refusal.contains(&format!("no use for `{flag}`")),
            "{refusal}"
        );
    }
}
