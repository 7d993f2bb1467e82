//! `compare`, `speed` and `list`: their rows and refusals, never their figures.

use cyclesmith_crypto::Cipher;

use crate::support::{Folder, bytes};

#[test]
fn compare_has_a_measured_row_for_every_backend() {
    let folder = Folder::new();
    folder.write("input", bytes(1, 1000));
    let rows = folder
        .run("compare AES-128-GCM --sim-bytes 0 --input input --format json")
        .rows();
    assert!(rows.iter().all(|row| row["kind"] == "measured"));
    assert_eq!(rows.len(), Cipher::Aes.backends().len());
    for (row, backend) in rows.iter().zip(Cipher::Aes.backends()) {
        assert!(
            row["algorithm"] == "aes-128-gcm"
                && row["target"] == backend.name()
                && row["bytes"] == 1000
        );
        assert!(
            row["cycles_per_byte"].as_f64() > Some(0.0)
                && row["bytes_per_second"].as_f64() > Some(0.0)
        );
    }
    let table = folder
        .run("compare aes-128-xts --input input --operation decrypt")
        .text();
    assert!(
        table.contains('█') && table.contains("all 1000 bytes"),
        "{table}"
    );
}

#[test]
fn compare_takes_an_empty_input_unless_the_mode_cannot() {
    let folder = Folder::new();
    let rows = folder
        .run("compare aes-128-gcm --input /dev/null --format json")
        .rows();
    assert!(rows[0]["bytes"] == 0 && rows[0]["cycles_per_byte"].is_null());
    folder
        .run("compare aes-128-xts --input /dev/null")
        .fails(1, "the minimum is 16");
}

#[test]
fn an_algorithm_without_a_kernel_runs_on_this_cpu_alone() {
    let folder = Folder::new();
    folder.write("abc", "abc");
    // FIPS 202's example.
    let digest = "3a985da74fe225b2045c172d6bd390bd855f086e3e9d525b46bfe24511431532";
    let tagged = folder.run("hash -a SHA3-256 --tag abc").text();
    assert_eq!(tagged, format!("SHA3-256 (abc) = {digest}\n"));
    folder.write("sums", tagged);
    assert_eq!(folder.run("hash -c sums").text(), "abc: OK\n");

    let rows = folder
        .run("speed sha3-512 shake128 --bytes 64 --sessions 2 --format json")
        .rows();
    assert!(rows.len() == 2 && rows.iter().all(|row| row["operation"] == "hash"));
    let table = folder.run("compare hmac-sha3-256").text();
    assert!(
        table.contains("measured") && table.contains("because it has no kernel"),
        "{table}"
    );
    folder
        .run("sim hmac-sha3-256 --machine 4w")
        .fails(2, "has no kernel to simulate");
}

#[test]
fn speed_has_the_promised_columns() {
    let csv = Folder::new()
        .run("speed sha-256 aes256 --bytes 64,1KiB --backend rustcrypto --format csv")
        .text();
    let lines: Vec<_> = csv.lines().collect();
    let header = "algorithm,operation,backend,bytes,sessions,bytes_per_second,ops_per_second,cycles_per_byte";
    assert!(lines.len() == 5 && lines[0].starts_with(header), "{csv}");
    assert!(
        lines[2].starts_with("sha256,hash,rustcrypto,1024,1,"),
        "{csv}"
    );
    assert!(
        lines[3].starts_with("aes-256-cbc,encrypt,rustcrypto,64,1,"),
        "{csv}"
    );
}

#[test]
fn speed_runs_sessions_and_threads() {
    let folder = Folder::new();
    let rows = folder
        .run("speed aes-128-cbc aes-128-gcm md5 hmac-sha1 --bytes 100 --sessions 9 --format json")
        .rows();
    assert_eq!(
        rows.iter()
            .map(|row| row["bytes"].as_u64().unwrap())
            .collect::<Vec<_>>(),
        [112, 100, 100, 100]
    );
    assert!(
        rows.iter()
            .all(|row| row["sessions"] == 9 && row["threads"] == 1)
    );
    let rows = folder
        .run("speed sha256 --bytes 100 --sessions 2 --threads 3 --format json")
        .rows();
    assert!(rows[0]["threads"] == 3 && rows[0]["ops_per_second"].as_f64() > Some(0.0));
    folder.run("speed --sessions 0").fails(2, "from 1 to 65536");
}

#[test]
fn wrong_calls_exit_with_2_and_the_fix() {
    let folder = Folder::new();
    folder
        .run("speed sha265")
        .fails(2, "did you mean `sha256`?");
    folder
        .run("speed sha256 --backend vaes")
        .fails(2, "choose from");
    folder
        .run("speed sha256 --operation decrypt")
        .fails(2, "it has hash");
    folder
        .run("speed --bytes 3parsecs")
        .fails(2, "not a unit of size");
    folder.run("speed --bytes 2GiB").fails(2, "at most 1 GiB");
    folder
        .shell("CYCLESMITH_DISABLE=vase $CYCLESMITH list backends")
        .fails(2, "`vase`");
}

#[test]
fn masking_features_removes_their_backends() {
    let rows = Folder::new()
        .shell("CYCLESMITH_DISABLE=aesni,shani,avx2 $CYCLESMITH list backends --format json")
        .rows();
    let listed = |name: &str| rows.iter().any(|row| row["backend"] == name);
    assert!(listed("rustcrypto") && !["vaes", "aesni", "shani", "avx2"].into_iter().any(listed));
}

#[test]
fn the_manual_and_completions_cover_the_flags() {
    let folder = Folder::new();
    assert!(folder.run("man").text().contains(r"\-\-key\-hex"));
    assert!(folder.run("completions bash").text().contains("--key-hex"));
}
