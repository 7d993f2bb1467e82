//! A trace is refused, or its requests come in order of time and within the limits.

use std::io::Write;

use cyclesmith_planner::MAX_REQUEST;
use cyclesmith_planner::trace::{Options, Spread, Trace};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::accepted;

const TEXTS: [&str; 17] = [
    "{\"ts\":1740996000.25,\"request\":{\"remote_ip\":\"::1\",\"uri\":\"\\x22\"},\"size\":5}\n{\"msg\":1}\n",
    "lb: ::1:443 [03/Mar/2025:10:00:00.250] fe be/s 0/0/-1/2/+3 200 +5000 - - ---- \"GET /\"\n",
    "[2025-03-03T10:00:00.250Z] \"GET / HTTP/2\" 200 - 1 50 3 2 \"10.0.0.1, 10.0.0.2\" \"a\" \"b\"\n",
    "h2 2025-03-03T10:00:00.25Z lb 10.0.0.1:4 - -1 -1 -1 503 - 9 50 \"GET / HTTP/2.0\"\n",
    "  8,16 1 1 0.400000000 55 Q WS 1000 + 8 [fio]\n  8,16 1 2 0.5 55 D WS 1000 + 8 [fio]\nCPU0 (sdb):\n",
    "'$remote_addr|${msec}|\"$request\" ' '$bytes_sent $a$b'\n::1|1740996000.250|\"GET /\" 5 c\n",
    "LogFormat \"%h %{%F %T}t.%{msec_frac}t %>s %b\" a\nb 2025-03-03 10:00:00.250 200 -\n",
    "a - - [31/Dec/1999:23:59:59 +0000] \"GET / HTTP/1.0\" 200 1500\n\
     b - me [01/Jan/2000:00:00:01 -0130] \"GET /x HTTP/1.1\" 304 - \"-\" \"agent \\\"x\\\"\"\n",
    "time,session,bytes\n0,é,1500\n2,b,0\n2.5,é,1234567\n",
    "sep=,\r\n\"time\", \"session\", \"bytes\"\r\n0,a,\"1,500\"\r\n25e-1,\"a\nb\",7.0\r\n# end",
    "time_ms\tsession\tbytes\n1700000002000\tb\t0\n1700000000000\ta\t1 500\n",
    "timestamp|client|size\n2024-02-29T23:59:59Z|a|1\n2024-03-01 01:00:01.5+01:00|b|0\n",
    "time;session;bytes\n12/31/2023 11:59:59,5 PM;a;1\n1/1/2024 12:00:01 AM;b;2\n",
    "time,session,bytes\n23:59:59,a,1500\n0:00:01,b,0\n",
    "R Hit 100 8 1500.5 200\nW Miss 108 16 900 0\n",
    "0.0 0 100 8 1\n1.5 0 108 16 0\n",
    "128166372000000000,host,0,Read,4096,512,100\n128166372000100000,host,0,Write,0,8192,90\n",
];

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(TEXTS[0].as_bytes()).expect("in memory");
    let wide = format!("\u{feff}{}", TEXTS[1]);
    let world_cup = [900_000_000u32, 7, 1, 1500, 0].map(u32::to_be_bytes);
    let mut seeds = TEXTS.map(Vec::from).to_vec();
    seeds.push(packed.finish().expect("in memory"));
    seeds.push(wide.encode_utf16().flat_map(u16::to_be_bytes).collect());
    seeds.push(world_cup.as_flattened().repeat(3));
    seeds
}

pub(super) fn check(input: &[u8]) -> bool {
    let spread = [Spread::Random, Spread::Even, Spread::None][input.len() % 3];
    let read = |options| Trace::open(input, options)?.collect::<Result<Vec<_>, _>>();
    let mut options = Options {
        spread,
        ..Options::default()
    };
    let requests = read(options.clone()).or_else(|_| {
        options.time_unit = Some(1_000_000);
        read(options.clone())
    });
    // The first line may be the format of the others.
    let requests = requests.or_else(|refusal| {
        let first = input
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let Ok(format) = String::from_utf8_lossy(first).parse() else {
            return Err(refusal);
        };
        (options.time_unit, options.log_format, options.connections) = (None, Some(format), true);
        read(options)
    });
    let Some(requests) = accepted(requests) else {
        return false;
    };
    assert!(!requests.is_empty() && requests.is_sorted_by_key(|request| request.time));
    for request in requests {
        assert!(
            request.time.is_finite() && request.time >= 0.0,
            "{request:?}"
        );
        assert!(request.bytes <= MAX_REQUEST, "{request:?}");
    }
    true
}
