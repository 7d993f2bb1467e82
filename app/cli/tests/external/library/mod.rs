//! `compile --emit library`, linked into a C program by GCC and by Clang.

use crate::support::{Folder, XORROT, bytes};

const FLAGS: &str = "-O2 -Wall -Wextra -Werror -ffreestanding -Ilib -c";

/// What `main.c` must write. `sim` holds its own results to the native library.
fn expected(folder: &Folder) -> Vec<u8> {
    let [key, iv, ad, message] =
        [(1, 32), (2, 12), (3, 21), (4, 333)].map(|(seed, len)| bytes(seed, len));
    folder.write("all", [&key[..], &iv, &ad, &message].concat());
    folder.write("key", &key);
    folder.write("message", &message);
    let [key_hex, iv_hex, ad_hex] = [&key, &iv, &ad].map(hex::encode);
    let sim = |arguments: &str| {
        folder
            .run(&format!("sim {arguments} --machine ibex -o -"))
            .bytes()
    };

    let table = |byte: &u8| u32::from(byte & 63).wrapping_mul(0x9e37_79b9);
    let mixed = [&key[..5], &iv[..7], &ad[..9], &message[..14]].concat();
    let mut sum = (mixed.iter().map(table))
        .fold(0_u32, |sum, entry| sum.wrapping_mul(31).wrapping_add(entry));
    let kept = Vec::from_iter((0..560).map(|i| {
        sum = (sum ^ i).rotate_left(7);
        sum = sum.wrapping_add(sum.wrapping_mul(sum));
        sum
    }));
    let sum = kept
        .iter()
        .rfold(sum, |sum, &each| sum.wrapping_mul(3).wrapping_add(each));
    [
        sim(&format!(
            "chacha20-poly1305 --key-hex {key_hex} --iv {iv_hex} --ad-hex {ad_hex} --input message"
        )),
        folder
            .shell("openssl dgst -sha3-256 -binary message")
            .bytes(),
        sim("x25519 --operation keygen --input key"),
        [sum, kept[0], kept[1], kept[559]]
            .map(u32::to_be_bytes)
            .concat(),
    ]
    .concat()
}

/// Builds the program with each compiler, neither of which is told of any extension, and runs it.
fn check(bits: u32, options: &str, run: &str) -> Folder {
    let folder = Folder::new();
    folder.write("mine.isa", XORROT);
    folder.write("main.c", include_str!("main.c"));
    folder.write("start.S", include_str!("start.S"));
    folder.write("many.kernel", include_str!("many.kernel"));
    let expected = expected(&folder);
    for kernel in ["chacha20-poly1305", "sha3-256", "x25519", "many.kernel"] {
        folder
            .run(&format!("compile {kernel} {options} --emit library -o lib"))
            .succeeds();
    }
    let machine = format!(
        "-march=rv{bits}im -mabi={}",
        if bits == 32 { "ilp32" } else { "lp64" }
    );
    let gcc = format!("riscv64-linux-gnu-gcc {machine}");
    for compiler in [&gcc, &format!("clang --target=riscv{bits} {machine}")] {
        let build = format!(
            "{compiler} {FLAGS} main.c start.S lib/*.S && {gcc} -static -nostdlib -Wl,--no-relax *.o -o main"
        );
        folder.shell(&build).succeeds();
        assert!(
            folder.shell(&format!("{run} ./main < all")).bytes() == expected,
            "{compiler}"
        );
    }
    folder
}

#[test]
fn a_program_gives_the_right_bytes_under_qemu_on_rv32() {
    check(32, "--machine ibex --isa rv32+zbb --small", "qemu-riscv32");
}

#[test]
fn a_program_gives_the_right_bytes_under_qemu_on_rv64() {
    check(64, "--machine u74 --isa rv64", "qemu-riscv64");
}

#[test]
fn a_program_with_a_custom_instruction_gives_the_right_bytes_under_run() {
    let target = "--machine ibex --isa rv32+zcb+mine.isa";
    let folder = check(32, target, &format!("cyclesmith run {target}"));
    let assembly = String::from_utf8(folder.read("lib/chacha20_poly1305.S")).unwrap();
    let uses = assembly
        .lines()
        .filter(|line| line.contains(".insn r") && line.contains("xorrot"));
    assert!(uses.count() >= 16);
    folder.write(
        "first.isa",
        "insn other(rd: out, a, b, #n: u5) { rd = a + b << n }",
    );
    let moved = folder.run("run --machine ibex --isa rv32+zcb+first.isa+mine.isa main");
    moved.fails(1, "was built when `xorrot` had another encoding");
}
