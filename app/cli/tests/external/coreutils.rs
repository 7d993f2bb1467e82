//! `hash` against `sha256sum` and its kin.

use crate::support::{Folder, bytes};

#[test]
fn lines_and_verdicts_are_those_of_coreutils() {
    let folder = Folder::new();
    let names = [
        "f-plain",
        "f two words",
        "f\\slash",
        "f\nline",
        "f(1) = 2",
        "f-é",
    ];
    for (index, name) in names.iter().enumerate() {
        folder.write(name, bytes(1, index * index * 50_001));
    }
    for index in 0..200 {
        folder.write(&format!("f{index}"), bytes(index as u64, index * 37));
    }
    for hash in ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"] {
        let lines = folder.shell(&format!("{hash}sum f*")).text();
        assert_eq!(
            folder
                .shell(&format!("$CYCLESMITH hash -a {hash} f*"))
                .text(),
            lines
        );
        for style in ["", "--binary", "--tag"] {
            let verdicts = folder
                .shell(&format!(
                    "{hash}sum {style} f* > list && {hash}sum --check list"
                ))
                .text();
            assert_eq!(folder.run("hash --check list").text(), verdicts);
        }
    }
    for hash in ["sha256", "sha512-224", "sha512-256"] {
        let line = format!("openssl dgst -{hash} f-plain | $CYCLESMITH hash --check");
        assert_eq!(folder.shell(&line).text(), "f-plain: OK\n");
    }
}

#[test]
fn flags_and_exit_statuses_are_those_of_sha256sum() {
    let folder = Folder::new();
    let lists = r"set -e; echo a > a; echo b > 'b\c'; mkdir folder
        sha256sum a b* > good
        { cat good; echo nonsense; } > stray
        sed s/a$/gone/ good > missing
        grep gone missing > all-missing
        sed s/a$/folder/ good > unreadable
        sed 's/^8/9/' good > wrong
        grep ^9 wrong > all-wrong
        echo nonsense > none; : > empty; sha256sum - < empty > dash
        { printf '%s\n' '-----BEGIN PGP SIGNED MESSAGE-----' 'Hash: SHA512' ''; sha256sum --tag a
          printf '%s\n' '-----BEGIN PGP SIGNATURE-----' '' iQIzBAEB '-----END PGP SIGNATURE-----'; } > signed
        { cat good; yes nonsense | head -9000; cat all-wrong; } > buried";
    folder.shell(lists).succeeds();
    let writing = [
        "",
        "-b",
        "-t",
        "-z",
        "--tag",
        "--tag -z",
        "-bt",
        "-tb",
        "-t --tag",
        "--tag -t",
        "--tag -b",
        "--tag -t -b",
        "-b -b",
        "--bin",
        "gone",
        "folder",
        "--quiet",
        "--status",
        "--strict",
        "-w",
        "--ignore-missing",
        "-c -b",
        "-c -t",
        "-c -z",
        "-c --tag",
    ];
    let mut calls = Vec::from(writing.map(|flags| format!("{flags} a b*")));
    for list in [
        "good",
        "stray",
        "missing",
        "all-missing",
        "unreadable",
        "wrong",
        "all-wrong",
        "none",
        "empty",
        "signed",
        "buried",
        "gone",
        "wrong good",
        "dash",
        "< dash",
        "< good",
    ] {
        let checking = [
            "",
            "--quiet",
            "--status",
            "--strict",
            "-w",
            "--ignore-missing",
            "--ignore-missing --status",
            "--status --strict",
            "--status --quiet",
            "--quiet --status",
            "--status -w",
            "--quiet -w",
        ];
        calls.extend(checking.map(|flags| format!("-c {flags} {list}")));
    }
    for call in calls {
        let [ours, theirs] = ["cyclesmith hash", "sha256sum"].map(|program| {
            let ran = folder.shell(&format!("{program} {call}")).0;
            (
                ran.status.code(),
                String::from_utf8(ran.stdout).unwrap(),
                ran.stderr.is_empty(),
            )
        });
        assert_eq!(ours, theirs, "{call}");
    }
    folder.run("hash --version").succeeds();
    for hash in ["md5", "sha1", "sha512"] {
        let theirs = folder.shell(&format!("{hash}sum --tag a")).text();
        assert_eq!(
            folder.run(&format!("hash -a {hash} --tag a")).text(),
            theirs
        );
    }
    let round_trip = "cyclesmith hash -a sha512-224 --tag a | cyclesmith hash -c";
    assert_eq!(folder.shell(round_trip).text(), "a: OK\n");
}
