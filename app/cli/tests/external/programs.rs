//! `compile --emit elf` under QEMU, and `run`.

use crate::support::{Folder, bytes};

#[test]
fn qemu_and_run_give_what_cipher_gives() {
    let folder = Folder::new();
    let data = bytes(1, 2000);
    folder.write("data", &data);
    for (name, key_len, iv_len) in crate::support::BURKE_CIPHERS {
        let (key, iv) = (bytes(2, key_len), bytes(3, iv_len));
        folder.write("all", [&key[..], &iv, &data].concat());
        let iv_flag = if iv_len > 0 {
            format!("--iv {}", hex::encode(&iv))
        } else {
            String::new()
        };
        for direction in ["", "--decrypt"] {
            let expected = folder
                .run(&format!(
                    "cipher {name} {direction} --no-pad --key-hex {} {iv_flag} data",
                    hex::encode(&key)
                ))
                .bytes();
            folder
                .run(&format!(
                    "compile {name} {direction} --machine 4w --isa alpha --emit elf -o program"
                ))
                .succeeds();
            assert!(
                folder.shell("qemu-alpha ./program < all").bytes() == expected,
                "{name} {direction}"
            );
            assert!(
                folder
                    .pipe(
                        "run --machine 4w --stats stats.json program",
                        folder.read("all")
                    )
                    .bytes()
                    == expected
            );
            let stats: serde_json::Value =
                serde_json::from_slice(&folder.read("stats.json")).unwrap();
            assert_eq!(stats[0]["bytes"], key_len + iv_len + data.len());
        }
    }
}

#[test]
fn run_passes_on_the_status_and_stops_a_program_that_goes_wrong() {
    let folder = Folder::new();
    for (code, flags, status, message) in [
        ("lda $0, 1; ldq $16, 0($30); callsys", "", 3, "instructions"),
        (
            "lda $0, 9999; callsys; mov $0, $16; lda $0, 1; callsys",
            "--functional",
            78,
            "system call 9999",
        ),
        (
            "nop; ldq $1, 0($31)",
            "",
            1,
            "(`ldq $1, 0($31)`): it reads 8 bytes at 0x0",
        ),
        (
            "addt $f1, $f2, $f3",
            "",
            1,
            "is not an instruction of `alpha+burke`",
        ),
        ("1: br 1b", "", 1, "loops forever"),
        (
            "1: addq $1, 1, $1; br 1b",
            "--max-instructions 5000",
            1,
            "after 5000 instructions",
        ),
    ] {
        folder.write("p.s", format!(".globl _start\n_start: {code}\n"));
        folder
            .shell("alpha-linux-gnu-gcc -static -nostdlib p.s -o p")
            .succeeds();
        folder
            .run(&format!("run --machine 4w {flags} p one --two"))
            .fails(status, message);
    }
    folder
        .run("run --machine 4w p.s")
        .fails(1, "p.s is not an ELF file");
}
