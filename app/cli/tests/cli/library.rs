//! `compile --emit library`. The second tier links and runs what it writes.

use crate::support::Folder;

const KERNEL: &str = "entry run(input: &[u8; 4], output: &mut [u8; 4]) { store_le(output, load_le(u32, input) + 1) }";

#[test]
fn buffers_are_read_by_the_byte_unless_they_are_promised_to_be_aligned() {
    let folder = Folder::new();
    folder.write("2nd*try.kernel", KERNEL);
    for (flag, bytes_loaded, says) in [
        ("", 4, "may have any address"),
        ("--align 4", 0, "a multiple of 4"),
    ] {
        folder
            .run(&format!(
                "compile 2nd*try.kernel --machine ibex --emit library {flag} -o lib"
            ))
            .succeeds();
        let [assembly, header] = ["S", "h"].map(|end| {
            String::from_utf8(folder.read(&format!("lib/kernel_2nd_try.{end}"))).unwrap()
        });
        assert_eq!(
            assembly.matches("    lb").count(),
            bytes_loaded,
            "{assembly}"
        );
        assert!(
            header.contains(says) && header.contains("int kernel_2nd_try_run("),
            "{header}"
        );
    }
}

#[test]
fn what_makes_no_library_is_refused() {
    let folder = Folder::new();
    folder.write("k.kernel", KERNEL);
    folder.write("clash.kernel", KERNEL.replace("run", "context_init"));
    for (arguments, says) in [
        (
            "k.kernel --machine ibex --emit library",
            "name a folder with -o",
        ),
        (
            "k.kernel --machine ibex --align 4",
            "is for `--emit library`",
        ),
        (
            "k.kernel --machine 4w --emit library -o lib",
            "`rv32` or `rv64`",
        ),
        (
            "clash.kernel --machine ibex --emit library -o lib",
            "rename that entry point",
        ),
    ] {
        let ran = folder.run(&format!("compile {arguments}"));
        assert!(
            !ran.0.status.success() && ran.errors().contains(says),
            "{}",
            ran.errors()
        );
    }
    assert_eq!(folder.names(), ["clash.kernel", "k.kernel"]);
}

#[test]
fn an_operation_takes_only_its_own_code_and_buffers_share_their_place() {
    let folder = Folder::new();
    let entry = |name: &str, bytes: usize| {
        format!(
            "entry {name}(input: &[u8; 1], output: &mut [u8; 1]) {{
                buffer b: [u8; {bytes}];
                for i in 0..{bytes} {{ b[i] = i.u8 }}
                output[0] = b[input[0]] + 1;
            }}"
        )
    };
    let test =
        "test both { large(input = [4], output = [5]); small(input = large.output, output = [6]) }";
    folder.write(
        "k.kernel",
        entry("large", 4096) + &entry("small", 1024) + test,
    );
    for (flag, bytes) in [("", 4096), ("--operation small", 1024)] {
        folder
            .run(&format!(
                "compile k.kernel --machine ibex --emit library {flag} -o lib"
            ))
            .succeeds();
        let header = String::from_utf8(folder.read("lib/k.h")).unwrap();
        assert!(header.contains(&format!("bytes[{bytes}]")), "{header}");
        assert_eq!(header.contains("k_large("), flag.is_empty());
    }
}
