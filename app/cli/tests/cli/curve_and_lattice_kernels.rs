//! The kernels of today's public-key algorithms. A job fails unless its result is the native library's.

use cyclesmith_lang::kernel::Interpreter;
use cyclesmith_study::sim::{Build, Job, Message, Request, Subject, target};

use crate::support::{Folder, bytes};

const ORDER: &str = "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551";

fn build(name: &str, machine: &str) -> Build {
    Build::new(
        &Subject::find(name).unwrap(),
        &target(machine, None, &[]).unwrap(),
    )
    .unwrap()
}

#[track_caller]
fn run(build: &Build, operation: &str, inputs: &[&[u8]]) -> Vec<u8> {
    let request = Request {
        input: Message::Given(inputs.concat()),
        operation: Some(operation.into()),
        ..Request::default()
    };
    build
        .run(&Job::new(&build.kernel, request).unwrap())
        .unwrap()
        .output
}

/// The outputs for inputs that the library refuses.
fn unchecked(build: &Build, operation: &str, inputs: &[&[u8]]) -> Vec<Vec<u8>> {
    Interpreter::new(&build.kernel.program)
        .call(operation, inputs)
        .unwrap()
}

fn scalar(value: u8) -> Vec<u8> {
    [&[0; 31][..], &[value]].concat()
}

fn order_less(value: u8) -> Vec<u8> {
    let mut order = hex::decode(ORDER).unwrap();
    order[31] -= value;
    order
}

#[test]
fn x25519_takes_any_bytes() {
    let x25519 = build("x25519", "ibex");
    // The prime plus 9, with the bit that is ignored.
    let past_the_prime = [&[0xf6][..], &[0xff; 31]].concat();
    for private in [[0; 32], [0xff; 32]] {
        let public = run(&x25519, "keygen", &[&private]);
        assert_eq!(run(&x25519, "agree", &[&private, &past_the_prime]), public);
    }
    assert_eq!(
        unchecked(&x25519, "agree", &[&bytes(1, 32), &[0; 32]]),
        [[0; 32]]
    );
}

#[test]
fn ecdh_takes_the_scalars_at_either_end_and_withholds_what_is_invalid() {
    let ecdh = build("ecdh-p256", "cva6");
    let peer = run(&ecdh, "keygen", &[&bytes(1, 32)])[..65].to_vec();
    for private in [1, 2, 3, 30, 31, 34, 62]
        .map(|value| [scalar(value), order_less(value)])
        .concat()
    {
        assert_eq!(run(&ecdh, "keygen", &[&private])[65], 1);
        assert_eq!(run(&ecdh, "agree", &[&private, &peer])[32], 1);
    }
    let changed = |place: usize| {
        let mut point = peer.clone();
        point[place] ^= 1;
        point
    };
    for (private, peer) in [
        (scalar(0), &peer),
        (order_less(0), &peer),
        (scalar(5), &changed(0)),
        (scalar(5), &changed(64)),
    ] {
        assert_eq!(
            unchecked(&ecdh, "agree", &[&private, peer]).concat(),
            [0; 33]
        );
    }
    assert_eq!(
        unchecked(&ecdh, "keygen", &[&[0xff; 32]]).concat()[1..],
        [0; 65]
    );
}

#[test]
fn ecdsa_verifies_where_its_sums_meet_equal_or_opposite_points() {
    let ecdsa = build("ecdsa-p256", "ibex");
    let verdict = |public: &[u8], digest: &[u8], signature: &[u8]| {
        run(&ecdsa, "verify", &[public, digest, signature]) == [1]
    };
    // Where the digest, `r` and `s` are equal, the verifier adds the generator to the key.
    let r = run(&ecdsa, "keygen", &[&scalar(2)])[1..33].to_vec();
    let [generator, opposite] =
        [scalar(1), order_less(1)].map(|key| run(&ecdsa, "keygen", &[&key])[..65].to_vec());
    let signature = [&r[..], &r].concat();
    assert!(verdict(&generator, &r, &signature) && !verdict(&opposite, &r, &signature));
    for digest in [[0; 32], [0xff; 32]] {
        let signature = run(&ecdsa, "sign", &[&scalar(1), &digest, &order_less(1)])[..64].to_vec();
        assert!(verdict(&generator, &digest, &signature) && !verdict(&generator, &r, &signature));
    }
    for s in [scalar(0), order_less(0)] {
        assert!(!verdict(&generator, &r, &[&r[..], &s].concat()));
    }
    assert_eq!(
        unchecked(&ecdsa, "sign", &[&scalar(1), &r, &scalar(0)]).concat(),
        [0; 65]
    );
}

/// The point whose x is the order plus 3, as a key, with a digest of zero and `r` and `s` of 3.
#[test]
fn ecdsa_reduces_x_by_the_order() {
    let y = "484f0c0fda434ef0a808458914f328715d7a545e198ac7eee31dffe861b5d23f";
    let point = hex::decode(format!("04{}4{y}", &ORDER[..63])).unwrap();
    let signature = [scalar(3), scalar(3)].concat();
    assert_eq!(
        run(
            &build("ecdsa-p256", "cva6"),
            "verify",
            &[&point, &[0; 32], &signature]
        ),
        [1]
    );
}

#[test]
fn ml_kem_rejects_a_changed_ciphertext_and_an_unreduced_key() {
    let kem = build("ml-kem-512", "ibex");
    let keys = run(&kem, "keygen", &[&bytes(1, 64)]);
    let (public, private) = keys.split_at(800);
    let mut sealed = run(&kem, "encapsulate", &[public, &bytes(2, 32)]);
    assert_eq!(
        run(&kem, "decapsulate", &[private, &sealed[..768]]),
        sealed[768..800]
    );
    sealed[767] ^= 1;
    assert_ne!(
        run(&kem, "decapsulate", &[private, &sealed[..768]]),
        sealed[768..800]
    );
    for (last, valid) in [(3328u16, 1), (3329, 0)] {
        let mut public = public.to_vec();
        public[766..768].copy_from_slice(&(last << 4).to_le_bytes());
        let outputs = unchecked(&kem, "encapsulate", &[&public, &[0; 32]]);
        assert!(outputs[2] == [valid] && (outputs[1] == [0; 32]) == (valid == 0));
    }
}

#[test]
fn ml_kem_can_multiply_by_montgomerys_method() {
    Folder::new()
        .run("sim ml-kem-1024 --machine ibex --param montgomery=1")
        .succeeds();
}

#[test]
fn the_small_forms_are_smaller_and_ml_dsa_takes_a_users_instruction() {
    let folder = Folder::new();
    for (name, operation) in [
        ("x25519", "agree"),
        ("ecdsa-p256", "sign"),
        ("ml-kem-512", "encapsulate"),
        ("ml-dsa-44", "sign"),
    ] {
        let small = &folder
            .run(&format!(
                "sim {name} --machine ibex --param compact=1 --format json"
            ))
            .rows()[0];
        assert_eq!(small["operation"], operation);
        assert!(
            small["code_bytes"].as_u64().unwrap() < build(name, "ibex").code_bytes() * 9 / 10,
            "{name}"
        );
    }
    folder.write(
        "product.isa",
        "insn product(rd: out, a, b) on multiplier latency 4 {
            let whole = a.i32.i64 * b.i32.i64;
            rd = ((whole - (whole.i32 * 58728449).i64 * 8380417) >> 32).i32.word
        }",
    );
    let call = "compile ml-dsa-44 --machine cva6 --isa product.isa --param montgomery=1 --emit asm";
    assert!(folder.run(call).text().matches("    product ").count() > 100);
}

#[test]
fn ml_dsa_signs_a_message_of_any_length() {
    let dsa = build("ml-dsa-44", "ibex");
    let keys = run(&dsa, "keygen", &[&bytes(1, 32)]);
    let (public, private) = keys.split_at(1312);
    let message = bytes(2, 1001);
    let mut signature = run(&dsa, "sign", &[private, &[0; 32], &message]);
    assert_eq!(run(&dsa, "verify", &[public, &signature, &message]), [1]);
    assert_eq!(run(&dsa, "verify", &[public, &signature]), [0]);
    // The last byte counts the hints.
    signature[2419] = 0xff;
    assert_eq!(run(&dsa, "verify", &[public, &signature, &message]), [0]);
}

#[test]
fn a_key_is_part_of_the_input() {
    let folder = Folder::new();
    folder.write("short", [1; 5]);
    let layout = "private (32 bytes), then peer (32 bytes)";
    folder
        .run("sim x25519 --machine cva6 --key-hex 00")
        .fails(2, layout);
    folder
        .run("sim x25519 --machine cva6 --input short")
        .fails(1, layout);
}

#[test]
fn only_sampling_by_rejection_depends_on_a_secret() {
    let leaks = |call: &str| {
        let command = format!("explain {call} --machine ibex --format json");
        let mut rows = Folder::new().run(&command).rows();
        rows.retain(|row| row["section"].as_str().unwrap().starts_with("secret"));
        rows
    };
    for call in ["x25519", "ecdh-p256", "ecdsa-p256"] {
        assert_eq!(leaks(call), [] as [serde_json::Value; 0], "{call}");
    }
    let rows = leaks("ml-kem-512 --operation decapsulate");
    assert!(!rows.is_empty());
    for row in rows.iter().map(ToString::to_string) {
        assert!(
            row.contains("lattice.kernel") && row.contains("count"),
            "{row}"
        );
    }
}
