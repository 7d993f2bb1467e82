//! Paths need not be UTF-8.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::support::{Folder, XORROT};

const KERNEL: &str = "import \"./mix.kernel\" as mix;
entry encrypt(input: &[u8; 8], output: &mut [u8; 8]) {
    let [a, b] = load_le([u32; 2], input);
    store_le(output, [mix.mixed(a, b), a]);
}
";

/// Each file that a command names lies in a folder with a Latin-1 name, and refers to its neighbours.
#[test]
fn every_command_works_in_a_folder_with_a_latin_1_name() {
    let folder = Folder::new();
    let inner = folder.path("").join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&inner).unwrap();
    for (name, text) in [
        ("k.kernel", KERNEL),
        (
            "mix.kernel",
            "fn mixed(a: u32, b: u32) -> u32 { (a ^ b) <<< 5 }\n",
        ),
        ("x.isa", "include \"xorrot.isa\";\n"),
        ("xorrot.isa", XORROT),
        ("plain.toml", "extends = 'u74'\n"),
        ("m.toml", "extends = './plain.toml'\nisa = 'rv64+./x.isa'\n"),
        (
            "s.toml",
            "algorithms = './k.kernel'\nmachines = './m.toml'\nisas = ['rv64', 'rv64+./x.isa']\nbytes = 8\n",
        ),
        ("t.csv", "time,session,bytes\n0,a,1500\n1,b,3000\n"),
        ("data", "8 bytes!"),
    ] {
        fs::write(inner.join(name), text).unwrap();
    }
    fs::write(inner.join("rc4.kernel"), folder.run("show rc4").bytes()).unwrap();
    let run = |line: &str| folder.shell(&format!("D=$(printf 'caf\\351'); cyclesmith {line}"));

    for (line, printed) in [
        (
            "sim $D/k.kernel --machine $D/m.toml --input $D/data -o $D/out",
            "caf\u{fffd}/k.kernel",
        ),
        (
            "compile $D/k.kernel --machine $D/plain.toml --isa rv64+./$D/x.isa",
            "xorrot",
        ),
        ("compile $D/x.isa --emit header", "xorrot"),
        ("compile --machine $D/m.toml --emit header", "xorrot"),
        (
            "compile $D/k.kernel --machine $D/m.toml --emit elf -o $D/elf",
            "",
        ),
        (
            "run --machine $D/m.toml --allow-read $D --stats $D/stats.csv $D/elf <$D/data >$D/ran",
            "",
        ),
        (
            "explain $D/elf --machine $D/m.toml --input $D/data",
            "BOTTLENECKS",
        ),
        (
            "explain $D/k.kernel --machine $D/m.toml --html $D/e.html --kanata $D/e.log",
            "mix.kernel:1",
        ),
        (
            "try $D/x.isa $D/k.kernel --machine $D/plain.toml --no-gates",
            "xorrot at",
        ),
        ("compare $D/k.kernel --input $D/data", "simulated"),
        ("sweep $D/s.toml -o $D/sweep", "2 simulated"),
        ("sweep $D/s.toml -o $D/sweep", "2 from earlier runs"),
        (
            "plan --trace $D/t.csv --processor 1MB/s,$D/plain.toml --isa rv64+$D/x.isa --algorithm $D/rc4.kernel --count 1 --html $D/p.html",
            "2 requests",
        ),
        ("keygen -o $D/keyset", ""),
        ("encrypt --key $D/keyset $D/data -o $D/sealed", ""),
        ("decrypt --key $D/keyset $D/sealed", "8 bytes!"),
        ("keygen aes-128-ecb -o $D/key", ""),
        ("cipher aes-128-ecb --key $D/key $D/data -o $D/raw", ""),
        ("cipher aes-128-ecb --key $D/key -d $D/raw", "8 bytes!"),
        ("keygen ecdsa-b283 -o $D/private --public $D/public", ""),
        ("sign --key $D/private $D/data -o $D/signature", ""),
        (
            "verify --key $D/public --signature $D/signature $D/data",
            "Verified OK",
        ),
        ("hash $D/data >$D/sums", ""),
        ("hash --check $D/sums", "data: OK"),
    ] {
        let output = run(line).bytes();
        let output = String::from_utf8_lossy(&output);
        assert!(output.contains(printed), "{line}: {output}");
    }
    let read = |name| fs::read(inner.join(name)).unwrap();
    assert_eq!((read("out").len(), read("out")), (8, read("ran")));

    // These show that the path was reached, without the minutes or the programs that the rest needs.
    fs::write(inner.join("burke.csv"), "mine").unwrap();
    run("reproduce burke -o $D").fails(1, "Cyclesmith did not write this file");
    run("synth --machine cm-4wc --liberty $D/data").fails(1, "caf\u{fffd}/data");
    run("synth --isa $D/x.isa --machine $D/plain.toml --verilog $D/x.sv --liberty $D/data")
        .fails(1, "");
    assert!(String::from_utf8(read("x.sv")).unwrap().contains("module"));
    // Nothing went to a folder with the name as it is displayed.
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}
