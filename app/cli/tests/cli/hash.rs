//! `hash`.

use crate::support::Folder;

const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const EMPTY: &str = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

#[test]
fn lines_come_in_order_and_one_bad_file_stops_no_other() {
    let folder = Folder::new();
    folder.write("abc", "abc");
    assert_eq!(folder.run("hash").text(), format!("{EMPTY}  -\n"));
    let lines = folder
        .pipe("hash - missing abc -", "abc")
        .fails(1, "can't read missing");
    assert_eq!(
        lines,
        format!("{ABC}  -\n{ABC}  abc\n{EMPTY}  -\n").as_bytes()
    );
    folder.run("hash .").fails(1, "Is a directory");
    folder.run("hash -a aes-128-cbc").fails(2, "is not a hash");
}

#[test]
fn a_list_saved_on_windows_checks() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("sub")).unwrap();
    folder.write("sub/abc", "abc");
    let list = format!("\u{feff}{} *sub\\abc \r\n", ABC.to_uppercase());
    folder.write(
        "list",
        list.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    assert_eq!(folder.run("hash --check list").text(), "sub\\abc : OK\n");
}

#[test]
fn a_check_fails_on_a_mismatch_a_missing_file_no_lines_or_when_strict_a_bad_line() {
    let folder = Folder::new();
    folder.write("abc", "abc");
    for (list, message, lines) in [
        (
            format!("{EMPTY}  abc\n{ABC}  abc\n"),
            "1 of 2 checksums did not match",
            "abc: FAILED\nabc: OK\n",
        ),
        (
            format!("{ABC}  gone\n"),
            "can't read gone",
            "gone: FAILED open or read\n",
        ),
        (
            format!("{ABC}  abc\nnonsense\n"),
            "1 line is improperly formatted",
            "abc: OK\n",
        ),
        (String::new(), "no checksum lines", ""),
    ] {
        folder.write("list", list);
        assert_eq!(
            folder.run("hash --check --strict list").fails(1, message),
            lines.as_bytes()
        );
    }
}

#[test]
fn text_around_the_checksums_is_only_warned_of() {
    let folder = Folder::new();
    folder.write("abc", "abc");
    folder.write("list", format!("Checksums of this release\n\n{ABC}  abc\n"));
    let lines = folder
        .run("hash -cw list")
        .fails(0, "list:1: not a checksum line");
    assert_eq!(lines, b"abc: OK\n");
}
