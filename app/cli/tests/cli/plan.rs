//! `plan`. The model itself is tested in its own crate.

use serde_json::Value;

use crate::support::Folder;

const TRACE: &str = "time,session,bytes\n0.0,a,4000\n0.001,b,500\n0.002,c,500\n0.009,a,1000\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", TRACE);
    folder
}

fn figure(row: &Value, column: &str) -> f64 {
    row[column].as_f64().unwrap()
}

#[test]
fn a_small_trace_gives_the_times_worked_by_hand() {
    let folder = folder();
    let call = "plan --trace t.csv --processor 1MB/s --count 1..2 --target mean=2ms";
    let rows = folder.run(&format!("{call} --format json")).rows();
    for (row, (mean, meets)) in rows.iter().zip([(2875.0, false), (1500.0, true)]) {
        assert!(row["requests"] == 4 && row["bytes"] == 6000 && row["meets_target"] == meets);
        assert_eq!(
            [
                figure(row, "mean_response_us"),
                figure(row, "p99_response_us")
            ],
            [mean, 4000.0]
        );
    }
    let text = folder.run(&format!("{call} --html p.html")).text();
    assert!(text.contains("that meets mean=2ms is 2."), "{text}");
    assert_eq!(
        String::from_utf8(folder.read("p.html"))
            .unwrap()
            .matches("<svg")
            .count(),
        3
    );
    let piped = folder
        .pipe(
            "plan --trace - --processor 8Mbps --count 1 --format csv",
            TRACE,
        )
        .text();
    assert!(
        piped.starts_with("processor,count,requests,mean_response_us,p99_response_us,utilization,")
    );
    assert!(piped.contains("8Mbps,1,4,2875.0,4000.0,0.6"), "{piped}");
}

#[test]
fn what_was_done_to_the_trace_is_said_in_every_format() {
    let folder = Folder::new();
    folder.write("t", "time,session,bytes\n1,a,5\n1,b,5\noops\n");
    let call = "plan --trace t --processor 1MB/s";
    for said in [
        folder.run(call).text(),
        folder.run(&format!("{call} --format csv")).errors(),
    ] {
        assert!(
            said.contains("were spread") && said.contains("line 4, as it has too few cells: oops"),
            "{said}"
        );
    }
}

#[test]
fn sessions_are_shown_and_flags_settle_what_a_file_leaves_open() {
    let folder = Folder::new();
    let line = |n| {
        format!(
            "api | 10.0.0.1 - - [09/Feb/2021:08:00:0{n} +0000] \"GET /\" 200 7 \"10.9.0.{}\"\n",
            n % 3
        )
    };
    folder.write("log", String::from_iter((0..6).map(line)));
    folder.write("disk", "0 0 8 8 1\n2000 0 16 8 1\n");
    let run = |rest: &str| folder.run(&format!("plan --processor 1MB/s --count 1 --trace {rest}"));
    run("log").fails(1, "--client-column 10");
    run("log --requests 2").fails(1, "--client-column 10");
    let table = run("log --client-column 10").text();
    let cell = |line: usize| table.lines().nth(line)?.split_whitespace().nth(2);
    assert!(
        cell(0) == Some("sessions") && (1..3).any(|line| cell(line) == Some("3")),
        "{table}"
    );
    assert_eq!(
        run("log --client-column 10 --idle 2s --format json").rows()[0]["sessions"],
        6
    );
    run("disk").fails(1, "--time-unit");
    for (units, status) in [
        ("ms", "held"),
        ("us", "saturated"),
        ("1us --size-unit 1", "held"),
    ] {
        let row = &run(&format!("disk --format json --time-unit {units}")).rows()[0];
        assert!(
            row["status"] == status && row["sessions"].is_null(),
            "{row}"
        );
    }
}

#[test]
fn the_hosts_cores_make_its_handshakes() {
    let folder = Folder::new();
    let rows = String::from_iter((0..30).map(|n| format!("{n}.0,s{n},100\n")));
    folder.write("t", format!("time,session,bytes\n{rows}"));
    let call = "plan --trace t --algorithm aes-128-gcm --handshake 2.5s --count 2..3";
    let rows = folder.run(&format!("{call} --format json")).rows();
    assert!(rows[0]["status"] == "saturated" && rows[1]["status"] == "held");
    assert!((figure(&rows[1], "peak_load") - 2.5 / 3.0).abs() < 0.01);
    (folder.run(&format!("{call} --handshake-units 4"))).fails(2, "no public-key units");
}

#[test]
fn overload_is_named_and_synthetic_traffic_is_labelled() {
    let ran = Folder::new().run("plan --synthetic disk --rate 16.7MB/s --requests 9000 --processor 10.375MB/s --count 1..2 --max-queue 500 --format json");
    assert!(ran.errors().contains("can't keep up") && ran.errors().contains("over 500 requests"));
    let rows = ran.rows();
    assert!(rows[0]["status"] == "overloaded" && rows[0]["mean_response_us"].is_null());
    assert!(rows[1]["status"] == "held" && rows[1]["trace"] == "synthetic");
    assert!((figure(&rows[1], "utilization") - 16.7 / 20.75).abs() < 0.03);
}

#[test]
fn a_machines_costs_are_those_that_sim_counts() {
    let folder = Folder::new();
    folder.write("t", "time,session,bytes\n0,a,1020\n");
    let sim = &folder
        .run("sim bf-cbc --machine 4w --bytes 1024 --format json")
        .rows()[0];
    let plan = &folder
        .run("plan --trace t --algorithm bf-cbc --processor 4w --format json")
        .rows()[0];
    let ratio =
        figure(plan, "mean_response_us") / (1e6 * figure(sim, "cycles") / figure(sim, "clock_hz"));
    assert!((ratio - 1.0).abs() < 0.03, "{ratio}");
    let link = &folder
        .run("plan --sizing link --algorithm bf-cbc --processor 4w --link 8Mbit/s --format json")
        .rows()[0];
    let ratio = figure(link, "required_clock_hz") / (1e6 * figure(sim, "cycles_per_byte"));
    assert!((ratio - 1.0).abs() < 0.1, "{ratio}");
}

#[test]
fn a_replay_sets_measured_beside_predicted() {
    let folder = folder();
    for choice in [
        "aes-128-cbc",
        "aes-128-gcm",
        "aes-128-xts --traffic disk --count 2",
    ] {
        let rows = folder
            .run(&format!(
                "plan --trace t.csv --replay --format json --algorithm {choice}"
            ))
            .rows();
        for column in [
            "mean_response_us",
            "measured_mean_response_us",
            "predicted_saturation_rate",
            "measured_saturation_rate",
        ] {
            assert!(figure(&rows[0], column) > 0.0);
        }
    }
}

#[test]
fn a_link_is_sized_for_its_cipher_and_hash() {
    let rows = Folder::new()
        .run("plan --sizing link --algorithm aes-128-cbc --hash sha1 --format json")
        .rows();
    let row = rows.iter().find(|row| row["link"] == "802.11g").unwrap();
    assert!(
        (figure(row, "required_clock_hz") / figure(row, "cycles_per_byte") - 54e6 / 8.0).abs()
            < 1.0
    );
}

#[test]
fn wrong_calls_and_bad_files_are_refused() {
    let folder = folder();
    folder.write("notes", "hello\n");
    for (call, status, message) in [
        (
            "--trace notes --processor 1MB/s",
            1,
            "notes: it is not an access log",
        ),
        ("--trace missing --processor 1MB/s", 1, "missing"),
        ("--trace t.csv", 2, "--algorithm"),
        ("--trace t.csv --algorithm sha1", 2, "neither"),
        (
            "--trace t.csv --processor 1MB/s --algorithm aes-128-cbx",
            2,
            "did you mean",
        ),
        ("--trace t.csv --processor 10MB", 2, "a rate such as"),
        ("--trace t.csv --processor 0MB/s", 2, "above zero"),
        ("--trace t.csv --count 4..2", 2, "rising range"),
        ("--trace t.csv --target p0=1ms", 2, "p99=1ms"),
        ("--trace t.csv --speed-up 0", 2, "give a number"),
        ("--trace t.csv --processor 1MB/s --replay", 2, "host"),
        (
            "--trace t.csv --processor 1MB/s --html ./t.csv",
            2,
            "is the trace",
        ),
        ("--trace t.csv --client-auth", 2, "cannot be used with"),
        (
            "--sizing link --algorithm rc4 --count 2",
            2,
            "cannot be used with",
        ),
        (
            "--sizing link --algorithm rc4 --link 802.11x",
            2,
            "did you mean",
        ),
        (
            "--trace t.csv --processor cm-4wc --algorithm aes-128-gcm",
            1,
            "such as a tag",
        ),
        ("--sizing server --algorithm rc4", 2, "RSA or a curve"),
    ] {
        folder.run(&format!("plan {call}")).fails(status, message);
    }
    assert_eq!(folder.read("t.csv"), TRACE.as_bytes());
}

#[test]
fn handshakes_count_their_operations() {
    let row = |call: &str| {
        let call = format!("plan --format json --sizing {call}");
        Folder::new().run(&call).rows().remove(0)
    };
    let server = row("server --algorithm rsa1024 --client-auth");
    assert_eq!(server["operations"], "decrypt + verify + verify");
    let cycles = figure(&server, "clock_hz") / figure(&server, "handshakes_per_second");
    assert!((cycles / figure(&server, "cycles") - 1.0).abs() < 1e-9);
    let client = row("client --algorithm ecdh-b163 --client-auth --delay 500ms");
    assert_eq!(client["operations"], "verify + generate + agree + sign");
    let cycles = figure(&client, "required_clock_hz") / 2.0;
    assert!((cycles / figure(&client, "cycles") - 1.0).abs() < 1e-9);
}

#[test]
fn a_missed_target_says_where_the_time_goes() {
    let folder = Folder::new();
    // The second waits 1 ms for the one unit, and then 2 ms for the one processor.
    folder.write("t.csv", "time,session,bytes\n0.0,a,1500\n0.0,b,1500\n");
    let call = "plan --trace t.csv --processor 500kB/s --count 1 --target max=1ms";
    let table = folder
        .run(&format!("{call} --handshake 1ms --handshake-units 1"))
        .text();
    let notes = Vec::from_iter(table.split_whitespace()).join(" ");
    let shares = "18.2% of their time waiting for a processor, 9.1% waiting for a public-key unit, \
                  18.2% in handshakes, and 54.5% on their own packets";
    assert!(notes.contains(shares), "{table}");
}

#[test]
fn several_files_are_one_trace_and_the_page_opens_with_the_answer() {
    let folder = folder();
    folder.write(
        "late.csv",
        "time,session,bytes\n0.002,c,500\n0.009,a,1000\n",
    );
    folder.write("early.csv", "time,session,bytes\n0.0,a,4000\n0.001,b,500\n");
    let call = |files| {
        folder.run(&format!(
            "plan --trace {files} --processor 1MB/s --count 1 --html p.html --format json"
        ))
    };
    let (whole, parts) = (
        call("t.csv").rows(),
        call("late.csv --trace early.csv").rows(),
    );
    for column in ["requests", "sessions", "mean_response_us"] {
        assert_eq!(whole[0][column], parts[0][column]);
    }
    let page = String::from_utf8(folder.read("p.html")).unwrap();
    assert!(page.contains(
        "early.csv, late.csv</h1>\n<p>The smallest count of 1MB/s that keeps up with the load is 1."
    ));
    call("t.csv ./t.csv").fails(2, "given twice");
}

#[test]
fn a_tls_server_pays_for_each_handshake_on_the_processor_being_sized() {
    let folder = folder();
    let tls =
        "--tls aes-128-gcm --group sect163r2 --certificate b163 --processor u74 --format json";
    let sized = |more| {
        folder
            .run(&format!("plan --sizing server {tls} {more}"))
            .rows()
            .remove(0)
    };
    let (full, resumed, half) = (sized(""), sized("--resumed 1"), sized("--resumed 50%"));
    assert_eq!(
        full["operations"],
        "ecdh-b163 keygen + ecdh-b163 agree + ecdsa-b163 sign"
    );
    let cycles = |row| figure(row, "cycles");
    let sim = |call| {
        figure(
            &folder
                .run(&format!("sim {call} --machine u74 --format json"))
                .rows()[0],
            "cycles",
        )
    };
    // The key schedule and the records add a little to each.
    let (exchange, signature) = (2.0 * sim("ecdh-b163"), sim("ecdsa-b163"));
    assert!(
        (1.0..1.3).contains(&(cycles(&resumed) / exchange)),
        "{resumed}"
    );
    assert!(
        (1.0..1.3).contains(&(cycles(&full) / (exchange + signature))),
        "{full}"
    );
    assert_eq!(2.0 * cycles(&half), cycles(&full) + cycles(&resumed));

    folder.write("t.csv", "time,session,bytes\n0,a,40000\n1,b,1\n2,a,1\n");
    let row = folder
        .run(&format!("plan --trace t.csv --count 1 {tls}"))
        .rows()
        .remove(0);
    assert!(row["packets"] == 5 && row["handshakes"] == 2, "{row}");
    let seconds = figure(&row, "handshake_us") / 1e6;
    assert!((seconds * figure(&full, "handshakes_per_second") - 1.0).abs() < 1e-9);
    assert!(figure(&row, "busy_processors") > 0.99 * seconds);
}

#[test]
fn todays_handshake_is_simulated_on_a_small_core() {
    let folder = folder();
    let cycles = |call: &str, machine: &str| {
        let rows = folder
            .run(&format!("{call} {machine} ibex --format json"))
            .rows();
        figure(&rows[0], "cycles")
    };
    let handshake = cycles(
        "plan --sizing server --tls chacha20-poly1305",
        "--processor",
    );
    let public_key: f64 = [
        "ml-kem-768 --operation encapsulate",
        "x25519 --operation keygen",
        "x25519",
        "ecdsa-p256",
    ]
    .map(|call| cycles(&format!("sim {call}"), "--machine"))
    .iter()
    .sum();
    // The key schedule, the transcript and the records add the rest.
    assert!(
        (1.05..1.4).contains(&(handshake / public_key)),
        "{handshake} {public_key}"
    );
    folder
        .run("plan --sizing server --tls aes-128-gcm --group secp384r1 --processor ibex")
        .fails(2, "ecdh-p384 has no kernel");
}

#[test]
fn the_host_times_each_side_of_tls() {
    let folder = folder();
    for (call, operations) in [
        (
            "server --tls TLS_AES_256_GCM_SHA384",
            "ml-kem-768 encapsulate + x25519 keygen + x25519 agree + ecdsa-p256 sign",
        ),
        (
            "client --tls chacha20-poly1305 --group MLKEM768 --certificate ed25519 --client-auth",
            "ml-kem-768 keygen + ml-kem-768 decapsulate + ed25519 verify x3 + ed25519 sign",
        ),
    ] {
        let rows = folder
            .run(&format!("plan --sizing {call} --format json"))
            .rows();
        assert!(
            rows[0]["operations"] == operations && figure(&rows[0], "cycles") > 0.0,
            "{rows:?}"
        );
    }
    for (more, cause) in [
        ("--tls aes-128-cbc", "TLS_AES_128_GCM_SHA256"),
        ("--tls aes-128-gcm --group rsa2048", "unknown group"),
        (
            "--tls aes-128-gcm --certificate x25519",
            "unknown kind of key",
        ),
        ("--tls aes-128-gcm --resumed 40", "from 0% to 100%"),
        ("--tls aes-128-gcm --processor 1MB/s", "pass `--handshake`"),
        ("--tls aes-128-gcm --traffic disk", "this is a disk's"),
        ("--tls aes-128-gcm --replay", "leave out `--tls`"),
        (
            "--tls aes-128-gcm --handshake 1ms --resumed 5%",
            "cannot be used with",
        ),
        ("--group x25519", "--tls"),
    ] {
        folder
            .run(&format!("plan --trace t.csv {more}"))
            .fails(2, cause);
    }
}
