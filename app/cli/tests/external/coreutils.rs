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
