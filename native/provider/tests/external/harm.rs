//! Nothing that the provider does, its trace above all, hurts the program that loaded it.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use crate::support::Side::Ours;
use crate::support::{Openssl, Site};

/// What `host.c` encrypts at a time.
const WORK: usize = 100;

/// `host.c`, built for OpenSSL 3 and for 4.
static HOSTS: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    Openssl::both().map(|openssl| {
        let program =
            PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("host{}", openssl.major));
        let prefix = openssl.program.ancestors().nth(2).unwrap().display();
        let status = Command::new("cc")
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/tests/external/host.c"
            ))
            .args(["-Wall", "-Werror", "-rdynamic", "-pthread", "-lcrypto"])
            .args([
                format!("-I{prefix}/include"),
                format!("-L{prefix}/lib"),
                format!("-Wl,-rpath,{prefix}/lib"),
            ])
            .arg("-o")
            .arg(&program)
            .status();
        assert!(
            status.expect("no C compiler").success(),
            "is libssl-dev installed?"
        );
        program
    })
});

#[track_caller]
fn survive(site: &Site, scenario: &str) -> Output {
    let output = Command::new(&HOSTS[usize::from(site.openssl.major == 4)])
        .arg(site.config(Ours))
        .arg(scenario)
        .current_dir(site.path(""))
        .output()
        .unwrap();
    let is_unharmed = output.status.success() && output.stderr.is_empty();
    assert!(
        is_unharmed,
        "{scenario} in {}: {output:?}",
        site.openssl.major
    );
    output
}

/// `lines` is how many pieces of work the trace must show.
#[track_caller]
fn survive_with_trace(scenario: &str, lines: usize) {
    for site in Site::both() {
        survive(&site, scenario);
        assert_eq!(site.take_work().bytes("AES-128-GCM encrypt"), lines * WORK);
    }
}

#[test]
fn a_limit_on_file_sizes_sends_no_signal_and_takes_none() {
    survive_with_trace("size_limit", 0);
}

#[test]
fn a_reused_descriptor_is_neither_written_nor_closed() {
    for site in Site::both() {
        survive(&site, "reused_descriptors");
    }
}

#[test]
fn the_trace_takes_no_standard_descriptor() {
    survive_with_trace("closed_output", 1);
}

#[test]
fn errno_is_left_alone() {
    survive_with_trace("kept_errno", 0);
}

#[test]
fn a_sandbox_like_that_of_sshd_only_stops_the_trace() {
    survive_with_trace("sandbox", 1);
}

#[test]
fn a_cancelled_thread_is_not_unwound_through_the_trace() {
    survive_with_trace("cancelled", 1);
}

#[test]
fn running_out_of_memory_is_an_error_that_passes() {
    survive_with_trace("no_memory", 1);
}

#[test]
fn every_algorithm_fits_the_stack_of_an_asynchronous_job() {
    for site in Site::both() {
        survive(&site, "small_stack");
        assert_eq!(site.take_work().bytes("RSA sign"), 256);
    }
}

#[test]
fn by_default_a_key_with_its_own_method_keeps_it() {
    for openssl in Openssl::both() {
        survive(&Site::new(openssl, ""), "key_in_token");
    }
}

#[test]
fn a_child_is_traced_under_its_own_number_in_a_private_file() {
    for site in Site::both() {
        let child = String::from_utf8(survive(&site, "forked").stdout).unwrap();
        let trace = site.path("trace");
        let expected = format!("{child} AES-128-GCM encrypt {WORK}\n");
        assert_eq!(fs::read_to_string(&trace).unwrap(), expected);
        assert_eq!(trace.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_privileged_program_creates_no_file() {
    for site in Site::both() {
        survive(&site, "privileged");
        assert!(!site.path("trace").exists());
    }
}

#[test]
fn a_trace_that_is_no_regular_file_is_left_alone() {
    for site in Site::both() {
        let trace = site.path("trace");
        assert!(
            Command::new("mkfifo")
                .arg(&trace)
                .status()
                .unwrap()
                .success()
        );
        survive(&site, "plain");
        site.write("other", "");
        for target in ["other", "/dev/stdout", "/dev/full"] {
            fs::remove_file(&trace).unwrap();
            symlink(target, &trace).unwrap();
            assert!(survive(&site, "plain").stdout.is_empty());
        }
        assert!(fs::read(site.path("other")).unwrap().is_empty());
    }
}

#[test]
fn a_forgotten_trace_stops_growing() {
    for site in Site::both() {
        let trace = File::create(site.path("trace")).unwrap();
        trace.set_len(64 << 20).unwrap();
        survive(&site, "plain");
        assert_eq!(trace.metadata().unwrap().len(), 64 << 20);
    }
}

#[test]
fn a_complaint_into_a_closed_pipe_or_a_full_file_sends_no_signal() {
    for openssl in Openssl::both() {
        let site = Site::new(openssl, "legacy = perhaps");
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = site
            .command(Ours, "list -providers")
            .stderr(writer)
            .output();
        assert!(output.unwrap().status.success());
        let output = Command::new("sh")
            .args(["-c", "ulimit -f 0; exec \"$0\" list -providers 2>errors"])
            .arg(&site.openssl.program)
            .env("OPENSSL_CONF", site.config(Ours))
            .current_dir(site.path(""))
            .output();
        assert!(output.unwrap().status.success());
    }
}
