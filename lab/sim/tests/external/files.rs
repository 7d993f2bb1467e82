//! A C program's use of the host's files, against QEMU.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use cyclesmith_sim::{Process, Sandbox, Simulator, Streams};
use cyclesmith_target::Target;

use crate::tools::succeed;

/// Latin-1, which is not UTF-8.
const NAME: &[u8] = b"caf\xe9";

const PROGRAM: &str = r#"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHOW(call) (errno = 0, printf("%s: %d\n", #call, (call) < 0 ? errno : 0))

int main(int count, char **arguments) {
    char text[64] = "", *name = arguments[1];
    struct stat status;
    struct dirent **entries;
    SHOW(read(open("to-table", O_RDONLY), text, 8));
    SHOW(open("to-table", O_RDONLY | O_NOFOLLOW));
    SHOW(open("to-table/", O_RDONLY));
    SHOW(open("loop", O_RDONLY));
    SHOW(stat("loop", &status));
    SHOW(lstat("loop", &status));
    SHOW(open("absent/../to-table", O_RDONLY));
    SHOW(open("to-new", O_WRONLY | O_CREAT, 0600));
    SHOW(mkdir(name, 0777));
    SHOW(mkdir(name, 0777));
    SHOW(write(open("to-new", O_WRONLY | O_CREAT, 0600), "made", 4));
    int folder = open(name, O_RDONLY | O_DIRECTORY);
    SHOW(renameat(folder, "new", folder, name));
    SHOW(read(openat(folder, name, O_RDONLY), text + 5, 8));
    SHOW(openat(folder, "../to-table", O_RDONLY));
    SHOW(readlink("to-table", text + 9, 32));
    SHOW(rmdir(name));
    for (int left = scandir(name, &entries, NULL, alphasort); left-- > 0;) puts(entries[left]->d_name);
    SHOW(unlinkat(folder, name, 0));
    SHOW(rmdir(name));
    puts(text);
}
"#;

#[test]
fn links_between_allowed_places_and_names_that_are_not_utf8_work() {
    let scratch = tempfile::tempdir().unwrap();
    let (top, name) = (scratch.path(), Path::new(OsStr::from_bytes(NAME)));
    let work = top.join(name);
    fs::create_dir(&work).unwrap();
    fs::write(top.join("table"), "table").unwrap();
    fs::write(top.join("p.c"), PROGRAM).unwrap();
    symlink("../table", work.join("to-table")).unwrap();
    symlink(work.join(name).join("new"), work.join("to-new")).unwrap();
    symlink("loop", work.join("loop")).unwrap();
    let mut gcc = Command::new("riscv64-linux-gnu-gcc");
    succeed(gcc.args(["-static", "p.c", "-o", "p"]).current_dir(top));
    let mut qemu = Command::new("qemu-riscv64");
    let expected = succeed(qemu.arg("../p").arg(name).current_dir(&work));
    assert!(expected.ends_with(b"tablemade../table\n"));

    let mut sandbox = Sandbox::new(&work).unwrap();
    sandbox.allow_reading(Path::new("../table")).unwrap();
    sandbox.allow_writing(name).unwrap();
    let target = Target::load("u74", Some("rv64"), &[]).unwrap();
    let simulator = Simulator::functional(&target).unwrap();
    let file = fs::read(top.join("p")).unwrap();
    let mut process = Process::load(simulator, &file, &[b"p".into(), NAME.into()]).unwrap();
    process.confine(sandbox);
    let mut output = Vec::new();
    let streams = Streams {
        input: &mut io::empty(),
        output: &mut output,
        errors: &mut io::sink(),
    };
    assert_eq!(process.run(streams, 10_000_000, &mut ()), Ok(0));
    assert_eq!(
        output.escape_ascii().to_string(),
        expected.escape_ascii().to_string()
    );
    assert_eq!(process.notices(), []);
}
