//! Entry points with associated data and a tag.

use cyclesmith_study::sim::{self, Build, Job, Message, Request, Subject};
use serde_json::Value;

use crate::support::Folder;

/// The tag is the sum of all the other inputs, and a forgery is refused at once.
const SEALER: &str = "
fn sum(bytes: &[u8]) -> u8 {
    let mut total: u8 = 0;
    for i in 0..bytes.len() { total += bytes[i] }
    total
}
entry encrypt(input: &[u8], nonce: &[u8; 1], header: &[u8], output: &mut [u8; input.len()], tag: &mut [u8; 1]) {
    for i in 0..input.len() { output[i] = input[i] + 1 }
    tag[0] = sum(output) + sum(header) + nonce[0];
}
entry decrypt(header: &[u8], input: &[u8], tag: &[u8; 1], nonce: &[u8; 1], output: &mut [u8; input.len()], valid: &mut [u8; 1]) {
    valid[0] = (tag[0] == sum(input) + sum(header) + nonce[0]).u8;
    for i in 0..input.len() { output[i] = if valid[0] == 1 { input[i] - 1 } else { 0 } }
}
test \"no associated data\" { encrypt(input = [1], nonce = [3], output = [2], tag = [5]); }";

fn sealer() -> Folder {
    let folder = Folder::new();
    folder.write("k.kernel", SEALER);
    folder
}

/// A job is held to the native library, and a run to the job.
#[test]
fn the_built_in_ones_are_right_at_every_kind_of_ending() {
    for machine in ["ibex", "cva6"] {
        let target = sim::target(machine, None, &[]).unwrap();
        for name in ["aes-128-gcm", "chacha20-poly1305", "ascon-aead128"] {
            let build = Build::new(&Subject::find(name).unwrap(), &target).unwrap();
            for (ad, bytes) in [
                (0, 0),
                (1, 64),
                (15, 1),
                (16, 15),
                (17, 129),
                (32, 16),
                (40, 0),
            ] {
                for operation in ["encrypt", "decrypt"] {
                    let request = Request {
                        input: Message::Seeded(bytes),
                        associated_data: Some(Message::Seeded(ad)),
                        operation: Some(operation.into()),
                        ..Request::default()
                    };
                    let place = format!("{name} {operation} of {ad} and {bytes} on {machine}");
                    let job = Job::new(&build.kernel, request).expect(&place);
                    let output = build.run(&job).expect(&place).output;
                    assert_eq!(output.len() as u64, bytes + 16);
                }
            }
        }
    }
}

#[test]
fn a_row_is_by_the_messages_length() {
    let folder = sealer();
    let row = |more: &str| {
        let call = format!("sim k.kernel --machine ibex --bytes 100 {more} --format json");
        folder.run(&call).rows().remove(0)
    };
    let (bare, headed) = (row(""), row("--ad-bytes 50"));
    let sizes = |row: &Value| [row["bytes"].clone(), row["ad_bytes"].clone()];
    assert_eq!([sizes(&bare), sizes(&headed)], [[100, 0], [100, 50]]);
    let cycles = headed["cycles"].as_f64().unwrap();
    assert!(cycles > bare["cycles"].as_f64().unwrap() + 100.0);
    assert_eq!(headed["cycles_per_byte"], cycles / 100.0);
}

#[test]
fn each_input_can_be_given_and_a_program_reads_the_message_last() {
    let folder = sealer();
    let sim = "sim k.kernel --machine cva6 --iv 10 --ad-hex 0102 --input - -o -";
    let sealed = [6, 7, 6 + 7 + 1 + 2 + 0x10];
    assert_eq!(folder.pipe(sim, [5, 6]).bytes(), sealed);
    let open = |tag: u8| folder.pipe(&format!("{sim} -d --tag-hex {tag:02x}"), [6, 7]);
    assert_eq!(open(sealed[2]).bytes(), [5, 6, 1]);
    assert_eq!(open(0).bytes(), [0, 0, 0]);

    let compile = "compile k.kernel --machine cva6 --emit elf --ad-bytes 2 -o program";
    folder.run(compile).succeeds();
    let ran = folder.pipe("run --machine cva6 program", [0x10, 1, 2, 5, 6]);
    assert_eq!(ran.bytes(), sealed);
}

#[test]
fn a_seeded_message_is_opened_with_its_own_tag() {
    let call = "sim k.kernel --machine ibex -d --bytes 9 --ad-bytes 3 -o -";
    assert_eq!(sealer().run(call).bytes()[9], 1);
}

#[test]
fn what_a_kernel_cannot_take_is_refused() {
    let folder = sealer();
    folder.write(
        "three.kernel",
        SEALER
            .replace("nonce: &[u8; 1]", "extra: &[u8]")
            .replace("nonce", "extra")
            .replace("test \"", "// "),
    );
    for (call, status, message) in [
        ("sim rc4 --ad-bytes 1", 2, "rc4 takes no associated data"),
        (
            "compile rc4 --emit elf -o p --ad-bytes 1",
            2,
            "takes no associated data",
        ),
        (
            "sim aes-128-gcm -d --tag-hex 00",
            2,
            "takes no tag as an input",
        ),
        ("sim k.kernel -d --input k.kernel", 2, "pass `--tag-hex`"),
        (
            "sim k.kernel -d --tag-hex 0000",
            2,
            "the tag is 2 bytes long",
        ),
        ("sim three.kernel", 1, "three.kernel:7:"),
    ] {
        let call = format!("{call} --machine cva6");
        folder.run(&call).fails(status, message);
    }
}
