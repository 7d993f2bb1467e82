//! Hash and public-key kernels as Alpha programs under QEMU, against OpenSSL.

use crate::support::{Folder, bytes};

/// The number after `label` in `openssl pkey -text`, as `length` bytes.
fn number(text: &str, label: &str, length: usize) -> Vec<u8> {
    let lines = text.lines().skip_while(|line| *line != label).skip(1);
    let digits: String = (lines.take_while(|line| line.starts_with(' ')))
        .flat_map(|line| line.chars().filter(char::is_ascii_hexdigit))
        .collect();
    let padded = [vec![0; length], hex::decode(digits).unwrap()].concat();
    padded[padded.len() - length..].to_vec()
}

/// Makes the key `name`, and gives its text.
fn generate(folder: &Folder, name: &str, options: &str) -> String {
    let make = format!("openssl genpkey -algorithm {options} -out {name}");
    let show = format!("openssl pkey -in {name} -text -noout");
    folder.shell(&format!("{make} && {show}")).text()
}

fn under_qemu(folder: &Folder, subject: &str, input: &[Vec<u8>]) -> Vec<u8> {
    let compile = format!("compile {subject} --machine 4w --isa alpha --emit elf -o program");
    folder.run(&compile).succeeds();
    folder.write("input", input.concat());
    folder.shell("qemu-alpha ./program < input").bytes()
}

#[test]
fn a_digest_and_its_rsa_signature_are_openssls() {
    let folder = Folder::new();
    let digest = under_qemu(&folder, "sha256", &[bytes(1, 5000)]);
    let text = generate(&folder, "key", "RSA -pkeyopt rsa_keygen_bits:1024");
    let expected = folder.shell("openssl dgst -sha256 -sign key input").bytes();
    let input = [
        number(&text, "modulus:", 128),
        number(&text, "privateExponent:", 128),
        number(&text, "prime1:", 64),
        number(&text, "prime2:", 64),
        digest,
    ];
    let signature = under_qemu(&folder, "rsa1024 --operation sign", &input);
    assert_eq!(signature, expected, "{text}");
}

#[test]
fn an_agreement_on_b163_is_openssls() {
    let folder = Folder::new();
    let [ours, theirs] = ["ours", "theirs"]
        .map(|name| generate(&folder, name, "EC -pkeyopt ec_paramgen_curve:sect163r2"));
    let derive = "openssl pkey -in theirs -pubout -out peer && \
                  openssl pkeyutl -derive -inkey ours -peerkey peer";
    let input = [
        number(&ours, "pub:", 43),
        number(&ours, "priv:", 21),
        number(&theirs, "pub:", 43),
    ];
    let secret = under_qemu(&folder, "ecdh-b163", &input);
    assert_eq!(secret, folder.shell(derive).bytes(), "{ours}{theirs}");
}
