use std::io::Write;

use cyclesmith_planner::Traffic;
use cyclesmith_planner::trace::{Options, Spread, Summary, Trace};
use flate2::write::GzEncoder;

/// Each request's microsecond, its session in order of appearance, and its bytes.
pub(crate) type Requests = Vec<(u64, usize, u64)>;

fn read_with(file: &[u8], spread: Spread) -> Result<(Requests, Summary), String> {
    read(
        file,
        Options {
            spread,
            ..Options::default()
        },
    )
}

pub(crate) fn read(file: &[u8], options: Options) -> Result<(Requests, Summary), String> {
    let mut trace = Trace::open(file, options).map_err(|error| error.to_string())?;
    let (mut sessions, mut requests) = (Vec::new(), Vec::new());
    for request in trace.by_ref() {
        let request = request.map_err(|error| error.to_string())?;
        if !sessions.contains(&request.session) {
            sessions.push(request.session);
        }
        let session = sessions
            .iter()
            .position(|&id| id == request.session)
            .unwrap();
        requests.push(((request.time * 1e6).round() as u64, session, request.bytes));
    }
    Ok((requests, trace.summary()))
}

#[track_caller]
fn clean(file: impl AsRef<[u8]>) -> Requests {
    let (requests, summary) = read_with(file.as_ref(), Spread::Even).unwrap();
    assert_eq!(summary.first_unreadable, None);
    requests
}

fn gzip(file: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(file).unwrap();
    encoder.finish().unwrap()
}

const LOG: &str = "a - - [31/Dec/1999:23:59:59 +0000] \"GET / HTTP/1.0\" 200 1500
b - - [01/Jan/2000:00:00:01 +0000] \"GET /x HTTP/1.0\" 304 0
a - - [01/Jan/2000:00:00:01 +0000] \"GET /y HTTP/1.0\" 200 1234567
";
const EXPECTED: [(u64, usize, u64); 3] =
    [(0, 0, 1500), (2_000_000, 1, 0), (2_500_000, 0, 1_234_567)];

#[test]
fn any_packing_encoding_or_line_end_gives_the_same() {
    for text in [
        LOG,
        "time,session,bytes\n0,é😀,1500\n2,b,0\n2.5,é😀,1234567\n",
    ] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let wide = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
        let (start, end) = text.as_bytes().split_at(30);
        let files: [Vec<u8>; 8] = [
            text.into(),
            text.trim_end().replace('\n', "\r").into(),
            text.replace('\n', "\n\n \n").into(),
            marked.clone().into(),
            wide(u16::to_le_bytes),
            gzip(&wide(u16::to_be_bytes)),
            [gzip(start), gzip(end)].concat(),
            [&[0; 5000], text.as_bytes()].concat(),
        ];
        for file in files {
            assert_eq!(clean(file), EXPECTED);
        }
    }
}

#[test]
fn logs_as_servers_write_them() {
    let log = r#"www.example.org:443 2001:db8::1 - - [01/Jan/2000:05:30:01 +0530] "GET /a\" 200 7 b" 304 - "-" "agent [x] \"1\" 200 9"
[2001:db8::2]:5000 - J. Doe [31/Dec/1999:19:59:59 -0400] "GET /"q" HTTP/1.1" 200 1500 "http://example.org/" "agent"
2001:db8::2, 10.0.0.1 - - [2000-01-01T00:00:01+00:00] "-" 400 1234567"#;
    assert_eq!(clean(log), EXPECTED);
}

#[test]
fn tables_as_spreadsheets_save_them() {
    for table in [
        "Traffic, by time\n\n;;\nBytes;Note;Time (s);Session ID\n1.500;\"x;\ny\";10,0;a\n-;;12;b\n;;;\n1.234.567;;12,5;a\n",
        "sep=,\n\"time\", \"session\", \"bytes\"\n0,a,\"1,500\"\n2E0,b,\ntime,session,bytes\n25e-1,\"a\",1234567.0\n# end",
        "note,time,session,bytes\r\n\"a \"\"b\"\",\r\nc\",0,\"x,\"\"y\",1500\r\n,=\"2\",x,0\r\n5\" disk,2.5, \"x,\"\"y\" ,1234567\r\n",
        "time,session,bytes\n0,\"a\"\"b\",1500\n2,b,0\n2.5,a\"b,1234567",
        "time_ms\tsession\tbytes\n1700000002000\tb\t0\n1700000000000\ta\t1 500\n1700000002500\ta\t1'234'567",
        "timestamp|client|size\n2024-02-29T23:59:59Z|a|1500\n2024-03-01 01:00:01+01:00|b|0\n2024-03-01T00:00:01.5 UTC|a|1234567",
        "time,session,bytes\n12/31/2023 11:59:59 PM,a,1500\n1/1/2024 12:00:01 AM,b,0\n1/1/2024 12:00:01 AM,a,1234567",
        "time,session,bytes\n31/01/24 23:59:59,a,1500\n01/02/24 00:00:01,b,0\n01/02/24 00:00:01,a,1234567",
        "time,session,bytes\n01/02/2024 10:00:00,a,1500\n01/02/2024 10:00:02,b,0\n01/02/2024 10:00:02,a,1234567",
        "time,session,bytes\n23:59:59,a,1500\n0:00:01,b,0\n0:00:01.5,a,1234567",
    ] {
        assert_eq!(clean(table), EXPECTED, "{table}");
    }
}

#[test]
fn world_cup_records() {
    let record = |time: u32, client: u32, size: u32| {
        [time, client, 77, size, 0x0042_0121]
            .map(u32::to_be_bytes)
            .concat()
    };
    let file = [
        record(898_000_000, 9, 1500),
        record(898_000_002, 4, u32::MAX),
        record(898_000_002, 9, 1_234_567),
    ]
    .concat();
    assert_eq!(clean(gzip(&file)), EXPECTED);
    let (requests, summary) = read_with(&file[..50], Spread::Even).unwrap();
    assert_eq!(
        (requests.len(), summary.first_unreadable.unwrap().as_str()),
        (2, "record 3, as the file ends in the middle of it")
    );
}

#[test]
fn disk_traces() {
    for trace in [
        "W Hit 4583176 4 600.00000 400.00000\nR Hit 10 1 5.0 5.0\n",
        "128166372003061629,hm,1,Read,383496192,2048,1331\n128166372003071629,hm,1,Write,0,512,9\n",
        "Timestamp;Hostname;DiskNumber;Type;Offset;Size;ResponseTime\n128166372000000000;hm;1;Read;0;2048;1\n128166372000010000;hm;1;Write;0;512;9\n",
    ] {
        assert_eq!(clean(trace), [(0, 0, 2048), (1000, 0, 512)], "{trace}");
        assert_eq!(
            Trace::open(trace.as_bytes(), Options::default())
                .unwrap()
                .traffic(),
            Traffic::Disk
        );
    }
}

#[test]
fn only_whole_seconds_are_spread_and_the_order_of_lines_is_of_no_account() {
    let table = |rows: &str, spread| {
        read_with(format!("time,session,bytes\n{rows}").as_bytes(), spread).unwrap()
    };
    let (requests, summary) = table("7,a,1\n8,a,2\n8,b,3\n8,c,4\n", Spread::Random);
    assert_eq!(summary.spread, 3);
    assert!(
        requests[1..]
            .iter()
            .all(|request| (1_000_001..2_000_000).contains(&request.0))
    );
    assert_eq!(
        table("8,c,4\n8,a,2\n7,a,1\n8,b,3\n", Spread::Random).0,
        requests
    );
    assert_eq!(
        table("0,a,1\n0,b,1\n", Spread::None).0,
        [(0, 0, 1), (0, 1, 1)]
    );
    assert_eq!(
        table("0,a,1\n0,b,1\n0.5,a,1\n", Spread::Random).0[..2],
        [(0, 0, 1), (0, 1, 1)]
    );
}

#[test]
fn unreadable_lines_are_counted_and_the_first_is_shown() {
    let (requests, summary) = read_with(
        format!("{LOG}\r\nrestart\x1b\na - - [01/Jan/2000:00:0").as_bytes(),
        Spread::Even,
    )
    .unwrap();
    assert_eq!((&requests[..], summary.unreadable), (&EXPECTED[..], 2));
    assert_eq!(
        summary.first_unreadable.unwrap(),
        "line 5, as it has no [time] before a quoted request: restart "
    );
    let table =
        "time,session,bytes\n1,a,1,500\n2,a,-4\n3,a,1.5\nnan,a,1\n4,,1\n5,a,1e15\n6,a,7\n7,\"a";
    let (requests, summary) = read_with(table.as_bytes(), Spread::Even).unwrap();
    assert_eq!((requests, summary.unreadable), (vec![(0, 0, 7)], 7));
}

#[test]
fn lost_requests_are_refused_but_other_programs_lines_are_not() {
    let with = |other: &str| {
        let log = LOG.repeat(100) + &other.repeat(11);
        read_with(log.as_bytes(), Spread::Even).map(|(_, summary)| summary.unreadable)
    };
    let error_log = "2000/01/01 00:00:01 [error] 7#7: no file, request: \"GET /z HTTP/1.1\"\n";
    assert_eq!(with(error_log), Ok(11));
    let other_format = "c - - [01/Jan/2000:00:00:01 +0000] 200 9 \"GET /z HTTP/1.1\"\n";
    assert!(
        with(other_format)
            .unwrap_err()
            .contains("11 of its 311 requests")
    );
    let table = format!(
        "time,session,bytes\n{}{}",
        "1,a,1\n".repeat(300),
        "1,a,2k\n".repeat(11)
    );
    let error = read_with(table.as_bytes(), Spread::Even).unwrap_err();
    assert!(error.contains("understate the load"), "{error}");
}

#[test]
fn a_file_that_cannot_be_trusted_is_refused_with_the_cause() {
    let table = |rows: &str| format!("time,session,bytes\n{rows}").into_bytes();
    let backwards: String = (0..300_000)
        .rev()
        .map(|time| format!("{time},a,1\n"))
        .collect();
    for (file, cause) in [
        (Vec::new(), "no requests"),
        (table(""), "no requests"),
        (b"1,a,5\n".to_vec(), "a header that names"),
        (
            b"time,user,bytes\n1,a,5\n".to_vec(),
            "no column called `session`",
        ),
        (
            b"time,session,bytes,Bytes\n".to_vec(),
            "two columns are called `bytes`",
        ),
        (
            table("01/02/2024 10:00:00,a,1\n02/02/2024 10:00:00,a,1"),
            "line 3: the dates don't show",
        ),
        (
            table("2024-01-02 10:00:00Z,a,1\n2024-01-02 10:00:00,a,1"),
            "zone",
        ),
        (table("1/2/2024 10:00,a,1"), "with seconds"),
        (table("1700000000000,a,1"), "time_ms"),
        (table("\"1,500\",a,1"), "decimal mark"),
        (table("1,\"a,1\n2,b,1\n3,c,1\n"), "line 2: a quotation mark"),
        (table(&backwards), "sort it"),
        (table(&"1,a,\n".repeat(11)), "requests has a size"),
        (b"1.28166E+17,hm,1,Read,0,512,9".to_vec(), "has rounded"),
        (gzip(LOG.as_bytes())[..60].to_vec(), "cut short"),
        (b"PK\x03\x04".to_vec(), "save it as CSV"),
    ] {
        let error = read_with(&file, Spread::Even).map(drop).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn damage_never_panics_or_breaks_the_order() {
    let mut rng = fastrand::Rng::with_seed(7);
    let pieces = [
        "é",
        "\"",
        ":",
        ",",
        "-",
        "9999999999999999999",
        "e99",
        " ",
        "\n",
        "[",
        "\\",
        "\x1b[",
        ".",
    ];
    let mut read = 0;
    for file in [
        LOG,
        "<6>1 - h a 1 - [b c=\"é\"] f:1:[::1]:2, é - - [1/Jan/2000:0:00:01] \"\" 200 1 x=\"::2\\é\"\n",
        "time,session,bytes\n1.5,a,1\n2.5,b,3\n",
        "time;session;bytes\n1/2/2024 1:02:03,5 PM +01:00;a;1\n",
        "R Hit 1 4 6.0 4.0\nR Hit 1 4 6.0 4.0\n",
    ] {
        for _ in 0..1000 {
            let mut text = file.to_owned();
            for _ in 0..rng.usize(1..4) {
                text.insert_str(
                    text.floor_char_boundary(rng.usize(..text.len())),
                    rng.choice(pieces).unwrap(),
                );
            }
            if let Ok((requests, _)) = read_with(text.as_bytes(), Spread::Random) {
                assert!(requests.is_sorted_by_key(|request| request.0), "{text}");
                read += 1;
            }
        }
    }
    assert!(read > 1000);
}
