//! What an error tells the user to run is taken from the message, and run.

use crate::support::{Folder, XORROT, bytes};

/// The text in backticks that holds `mark`, in what `command` complains of.
#[track_caller]
fn advice(folder: &Folder, command: &str, mark: &str) -> String {
    let errors = folder.shell(&format!("cyclesmith {command}")).errors();
    let mut quoted = errors.split('`').skip(1).step_by(2);
    let found = quoted.find(|text| text.contains(mark));
    found
        .unwrap_or_else(|| panic!("{command}: {errors}"))
        .into()
}

/// Runs the advice for the file `given`, which must stay as it is. Its result is the file `new`.
#[track_caller]
fn convert(folder: &Folder, command: &str, mark: &str, more: &str) {
    let before = folder.read("given");
    let line = advice(folder, command, mark)
        .replace("KEY", "given")
        .replace(" IN ", " given ");
    let line = line.replace("NEW", "new").replace("ALG", "aes-128-ecb");
    folder
        .shell(&format!("rm -f new; {line} {more}"))
        .succeeds();
    assert_eq!(folder.read("given"), before, "{line}");
}

#[track_caller]
fn assert_private(folder: &Folder, name: &str) {
    assert_eq!(folder.shell(&format!("stat -c %a {name}")).text(), "600\n");
}

#[test]
fn a_private_key_in_another_form_is_converted_to_a_private_copy() {
    let folder = Folder::new();
    let setup = "set -e; echo hello > message; ssh-keygen -q -t rsa -b 2048 -N '' -m PKCS8 -f key
        openssl dgst -sha256 -sign key -out expected message";
    folder.shell(setup).succeeds();
    let ssh = "cp key given; ssh-keygen -p -f given -N";
    let (out, pass) = ("-out given -passout pass:password", "-passin pass:password");
    // The passphrase is given where a user would type it.
    for (make, mark, passphrase) in [
        (format!("{ssh} ''"), "ssh-keygen", ""),
        (format!("{ssh} password"), "ssh-keygen", "-P password"),
        (
            format!("openssl pkey -in key -aes128 {out}"),
            "openssl",
            pass,
        ),
        (
            format!("openssl pkey -in key -aes128 -traditional {out}"),
            "openssl",
            pass,
        ),
        (
            format!("openssl pkcs8 -topk8 -in key -outform DER {out}"),
            "openssl",
            pass,
        ),
        (
            format!("openssl pkcs12 -export -nocerts -inkey key {out}"),
            "openssl",
            pass,
        ),
    ] {
        folder.shell(&format!("rm -f given; {make}")).succeeds();
        convert(&folder, "sign --key given message", mark, passphrase);
        assert_private(&folder, "new");
        assert_eq!(
            folder.run("sign --key new message").bytes(),
            folder.read("expected"),
            "{make}"
        );
    }
    for make in ["cp key.pub given", "ssh-keygen -e -f key.pub > given"] {
        folder.shell(make).succeeds();
        let verify = "verify --signature expected message --key";
        convert(&folder, &format!("{verify} given"), "ssh-keygen", "");
        folder.run(&format!("{verify} new")).succeeds();
    }
}

#[test]
fn openssh_keys_on_the_curves_are_read_or_converted() {
    let folder = Folder::new();
    folder.write("message", "hello");
    for (kind, passphrase) in [("ed25519", "password"), ("ecdsa", "")] {
        let make = format!("rm -f given*; ssh-keygen -q -t {kind} -N '{passphrase}' -f given");
        folder.shell(&make).succeeds();
        let answer = format!("-P '{passphrase}'");
        convert(&folder, "sign --key given message", "ssh-keygen", &answer);
        folder.run("sign --key new message -o signature").succeeds();
        let verify = "verify --signature signature message --key";
        if kind == "ed25519" {
            folder.run(&format!("{verify} given.pub")).succeeds();
        } else {
            folder.shell("mv given.pub given").succeeds();
            convert(&folder, &format!("{verify} given"), "ssh-keygen", "");
            folder.run(&format!("{verify} new")).succeeds();
        }
    }
}

#[test]
fn a_raw_key_in_another_form_is_converted_or_made() {
    let folder = Folder::new();
    folder.write("message", "hello");
    let cipher = |key: &str| format!("cipher aes-256-ecb --key {key} message");
    let openssl = |key: &[u8]| {
        let line = format!(
            "openssl enc -aes-256-ecb -K {} -in message",
            hex::encode(key)
        );
        folder.shell(&line).bytes()
    };
    folder.write("raw", bytes(1, 32));
    folder
        .shell("openssl base64 -in raw | sed 's/$/\r/' > given")
        .succeeds();
    convert(&folder, &cipher("given"), "base64 -d", "");
    assert_private(&folder, "new");
    assert_eq!(folder.run(&cipher("new")).bytes(), openssl(&bytes(1, 32)));

    // The first release took these as they are, and this is how what they encrypted still opens.
    for text in [
        "2b7e151628aed2a6abf7158809cf4f3l",
        "jnOw99oOZFLIEPMrgJB55WL46tJSLGt7",
    ] {
        folder.write("given", text);
        convert(&folder, &cipher("given"), "tx1 KEY", "");
        assert_private(&folder, "new");
        assert_eq!(folder.run(&cipher("new")).bytes(), openssl(text.as_bytes()));
    }

    convert(&folder, "encrypt --key given message", "keygen", "");
    folder.run("encrypt --key new message").succeeds();
    folder.write("given", folder.read("new"));
    convert(&folder, &cipher("given"), "keygen", "");
    folder
        .run("cipher aes-128-ecb --key new message")
        .succeeds();
}

#[test]
fn openssls_salted_output_is_decrypted() {
    let folder = Folder::new();
    folder.write("message", bytes(1, 300_001));
    for cipher in ["aes-256-cbc", "aes-128-ctr"] {
        let enc = format!("openssl enc -{cipher} -pbkdf2 -pass pass:word");
        folder.shell(&format!("{enc} -in message -out salted; {enc} -d -P -in salted > numbers; base64 salted > given")).succeeds();
        let numbers = String::from_utf8(folder.read("numbers")).unwrap();
        let [_salt, key, iv] =
            Vec::from_iter(numbers.lines().map(|line| line.split_once('=').unwrap().1))[..]
        else {
            panic!("{numbers}");
        };
        let decrypt = format!("cipher {cipher} -d --key-hex {key} --iv {iv}");
        assert!(folder.run(&format!("{decrypt} salted")).bytes() == folder.read("message"));
        convert(&folder, &format!("{decrypt} given"), "base64", "");
        assert!(folder.run(&format!("{decrypt} new")).bytes() == folder.read("message"));
    }
}

#[test]
fn a_suggested_command_runs() {
    let folder = Folder::new();
    folder.write("mine.isa", XORROT);
    folder.write("list.toml", "extends = '4w'\nwindow = [8, 16]");
    folder.write(
        "s.toml",
        "algorithms = 'rc4'\nmachines = '4w'\nbytes = 8\nset.window = [8, 16]",
    );
    folder.write("p.c", "int main(void) { return 0; }");
    let and_run = "-o program && cyclesmith run --machine u74 program";
    for (command, mark, rest) in [
        ("compile", "compile ", ""),
        ("compile --emit header", "compile ", ""),
        ("speed qqqqqqqq", "list", ""),
        ("speed sha256 --backend qqqqqqqq", "list", ""),
        ("show qqqqqqqq", "list algorithms", ""),
        ("show qqqqqqqq", "list machines", ""),
        ("show qqqqqqqq", "list isas", ""),
        ("sim rc4 --machine list.toml", "sweep", "s.toml -o out"),
        ("run --machine u74 p.c", "gcc", &format!("p.c {and_run}")),
        (
            "run --machine u74 /bin/true",
            "gcc",
            &format!("p.c {and_run}"),
        ),
        (
            "run --machine u74 p.c",
            "compile ",
            &format!("sha256 --machine u74 {and_run}"),
        ),
    ] {
        let line = advice(&folder, command, mark);
        let line = line
            .strip_prefix("compile")
            .map_or(line.clone(), |rest| format!("cyclesmith compile{rest}"));
        let ran = folder.shell(&format!("{line} {rest}"));
        assert!(ran.0.status.success(), "{line}: {}", ran.errors());
    }
}

#[test]
fn a_suggested_flag_cures_the_error() {
    let folder = Folder::new();
    folder.write("mine.isa", XORROT);
    folder.write(
        "unit.isa",
        "insn mix(rd: out, a) on mixer { rd = a ^ (a >> 7) }",
    );
    folder.write(
        "sums",
        "d41d8cd98f00b204e9800998ecf8427e  /dev/null\nnonsense\n",
    );
    folder
        .run("compile sha256 --machine u74 --isa rv64+zknh --emit elf -o zknh")
        .succeeds();
    folder
        .run("compile sha256 --machine u74 --isa rv64 --emit elf -o plain")
        .succeeds();
    // `FLAG` is where the advice goes, and the words after `|` are those that it takes the place of.
    for (command, mark) in [
        ("run --machine p550 FLAG plain|--isa alpha", "--isa"),
        ("run --machine u74 FLAG zknh|--isa rv64", "--isa"),
        ("compile rc4 --machine cm-4wc FLAG|--emit elf", "--emit"),
        (
            "compile rc4 --isa cryptomaniac FLAG|--machine 4w",
            "--machine",
        ),
        ("sim rc4 --bytes 8 --rtl FLAG|--machine 4w", "--machine"),
        ("compile rc4 --machine 4w FLAG|--set window", "--set window"),
        ("compile rc4 --machine 4w FLAG|--set window", "--set units"),
        (
            "compile rc4 --machine u74 --isa unit.isa FLAG|",
            "--set units",
        ),
        (
            "compile bf-cbc --machine cm-4wc FLAG|--set vliw.code_size=64",
            "--set vliw",
        ),
        (
            "compile rc4 --machine cm-4wc FLAG|--set vliw.data_size=1024",
            "--set vliw",
        ),
        ("hash --check FLAG sums|", "--warn"),
    ] {
        let (command, wrong) = command.split_once('|').unwrap();
        let flag = advice(&folder, &command.replace("FLAG", wrong), mark);
        let ran = folder.run(&command.replace("FLAG", &flag));
        assert!(
            ran.0.status.success(),
            "{command} with {flag}: {}",
            ran.errors()
        );
    }
}

#[test]
fn a_flag_that_is_named_takes_the_users_value() {
    let folder = Folder::new();
    folder.write(
        "p.c",
        "#include <stdio.h>\nint main(void) { return !fopen(\"new\", \"w\"); }",
    );
    folder
        .shell("riscv64-linux-gnu-gcc -static p.c -o p")
        .succeeds();
    let key = "--key-hex 000102030405060708090a0b0c0d0e0f";
    for (command, flag, value) in [
        ("run --machine u74 FLAG p", "--allow-write", "new"),
        ("keygen rsa1024 -o weak FLAG", "--legacy", ""),
        (
            &format!("sim aes-128-cbc --machine 4w --bytes 16 {key} FLAG"),
            "--iv",
            &key[10..],
        ),
        (
            "plan --processor u74 --sizing link FLAG",
            "--algorithm",
            "aes-128-cbc",
        ),
        (
            "plan --processor u74 --sizing server FLAG",
            "--algorithm",
            "ecdh-b163",
        ),
    ] {
        let refused = folder.run(&command.replace("FLAG", ""));
        assert!(
            !refused.0.status.success() && refused.errors().contains(flag),
            "{command}: {}",
            refused.errors()
        );
        folder
            .run(&command.replace("FLAG", &format!("{flag} {value}")))
            .succeeds();
    }
}

#[test]
fn the_packages_that_are_named_exist() {
    let folder = Folder::new();
    folder.write("mine.isa", XORROT);
    for command in [
        "synth --isa mine.isa",
        "sim rc4 --machine cm-4wc --bytes 8 --rtl",
    ] {
        let errors = folder
            .shell(&format!("PATH=/nowhere $CYCLESMITH {command}"))
            .errors();
        let (_, install) = errors.split_once("sudo apt-get ").expect(&errors);
        let install = install.lines().next().unwrap();
        folder
            .shell(&format!("apt-get --simulate {install}"))
            .succeeds();
    }
}
