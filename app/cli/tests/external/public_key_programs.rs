//! Today's public-key kernels as programs under QEMU, at both word sizes, against published vectors.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;

use cyclesmith_crypto::Hash;
use cyclesmith_study::sim::{Build, Subject, target};
use serde_json::Value;

use crate::support::Folder;

const VECTORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data/vectors");

/// Of the files with many records of one kind, only so many are run.
const FIRST: usize = 8;

type Record = HashMap<String, String>;

/// The records of the section `[name]`, or of the whole file.
fn records(file: &str, name: Option<&str>) -> Vec<Record> {
    let text = std::fs::read_to_string(format!("{VECTORS}/{file}"))
        .unwrap()
        .replace('\r', "");
    let section = name.map_or(&text[..], |name| {
        let (_, rest) = text.split_once(&format!("[{name}]")).unwrap();
        rest.split("\n[P-").next().unwrap()
    });
    let fields = |record: &str| {
        let pairs = record.lines().filter_map(|line| line.split_once(" ="));
        Record::from_iter(pairs.map(|(name, value)| (name.into(), value.trim().into())))
    };
    let all = Vec::from_iter(
        section
            .split("\n\n")
            .map(fields)
            .filter(|record| record.len() > 1),
    );
    assert!(all.len() >= 3, "{file}");
    all
}

/// The cases of an ACVP file that are for `name` and have the field `having`, each with its group's fields too.
fn cases(file: &str, name: &str, having: &str) -> Vec<Record> {
    let json: Value =
        serde_json::from_slice(&std::fs::read(format!("{VECTORS}/{file}")).unwrap()).unwrap();
    let groups = json["testGroups"].as_array().unwrap().iter();
    let groups = groups.filter(|group| group["parameterSet"] == name.to_uppercase());
    let all = groups.flat_map(|group| {
        group["tests"].as_array().unwrap().iter().map(move |case| {
            let fields = [group, case]
                .into_iter()
                .flat_map(|part| part.as_object().unwrap());
            Record::from_iter(
                fields.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.into()))),
            )
        })
    });
    let all =
        Vec::from_iter(all.filter(|case| {
            case.contains_key(having) || case.values().any(|value| value == having)
        }));
    assert!(all.len() >= FIRST, "{file}");
    all
}

/// The bytes of the fields that `names` lists. A word of hex that names no field stands for itself.
fn joined(record: &Record, names: &str) -> Vec<u8> {
    let parts = names
        .split(' ')
        .map(|name| record.get(name).map_or(name, String::as_str));
    parts.flat_map(|part| hex::decode(part).unwrap()).collect()
}

struct Programs {
    name: String,
    builds: [(u32, Build); 2],
    folder: Folder,
}

impl Programs {
    fn new(name: &str) -> Self {
        let builds = [(32, "ibex"), (64, "cva6")].map(|(bits, machine)| {
            let target = target(machine, None, &[]).unwrap();
            (
                bits,
                Build::new(&Subject::find(name).unwrap(), &target).unwrap(),
            )
        });
        Self {
            name: name.into(),
            builds,
            folder: Folder::new(),
        }
    }

    /// What both programs write.
    fn output(&self, operation: &str, input: &[u8], context_bytes: Option<usize>) -> Vec<u8> {
        self.folder.write("input", input);
        let [narrow, wide] = self.builds.each_ref().map(|(bits, build)| {
            self.folder.write(
                "program",
                build.elf(Some(operation), None, context_bytes).unwrap(),
            );
            std::fs::set_permissions(
                self.folder.path("program"),
                PermissionsExt::from_mode(0o755),
            )
            .unwrap();
            self.folder
                .shell(&format!("qemu-riscv{bits} ./program < input"))
                .bytes()
        });
        assert!(
            narrow == wide,
            "{} {operation}: the word sizes disagree",
            self.name
        );
        wide
    }

    #[track_caller]
    fn check(&self, operation: &str, record: &Record, inputs: &str, outputs: &str) {
        let context_bytes = record.get("ctx").map(|context| context.len() / 2);
        let output = self.output(operation, &joined(record, inputs), context_bytes);
        assert!(
            output == joined(record, outputs),
            "{} {operation}: {record:?}",
            self.name
        );
    }
}

fn verdict(passes: bool) -> &'static str {
    if passes { "01" } else { "00" }
}

#[test]
fn x25519() {
    let programs = Programs::new("x25519");
    let all = records("x25519/rfc7748.txt", None);
    for record in &all {
        programs.check("agree", record, "INPUT_SCALAR INPUT_U", "OUTPUT_U");
    }
    // The last one's peer is the base point.
    programs.check("keygen", &all[2], "INPUT_SCALAR", "OUTPUT_U");
}

#[test]
fn ecdh() {
    let programs = Programs::new("ecdh-p256");
    let all = records("cavp/ecdh/KAS_ECC_CDH_PrimitiveTest.txt", Some("P-256"));
    for record in &all[..FIRST] {
        programs.check("keygen", record, "dIUT", "04 QIUTx QIUTy 01");
        programs.check("agree", record, "dIUT 04 QCAVSx QCAVSy", "ZIUT 01");
    }
    // A coordinate of more than 32 bytes can't be given.
    let mut points = records("cavp/ecdsa/PKV.rsp", Some("P-256"));
    points.retain(|point| point["Qx"].len() == 64 && point["Qy"].len() == 64);
    assert_eq!(points.len(), 8);
    for point in points {
        let output = programs.output(
            "agree",
            &[vec![1; 32], joined(&point, "04 Qx Qy")].concat(),
            None,
        );
        assert_eq!(
            output[32] == 1,
            point["Result"].starts_with('P'),
            "{point:?}"
        );
    }
}

#[test]
fn ecdsa() {
    let programs = Programs::new("ecdsa-p256");
    let hashed = |file| {
        records(file, Some("P-256,SHA-256"))
            .into_iter()
            .map(|mut record| {
                let digest = Hash::Sha256.digest(&joined(&record, "Msg"));
                record.insert("digest".into(), hex::encode(&*digest));
                record
            })
    };
    for record in hashed("cavp/ecdsa/SigGen.txt").take(FIRST) {
        programs.check("keygen", &record, "d", "04 Qx Qy 01");
        programs.check("sign", &record, "d digest k", "R S 01");
    }
    for record in hashed("cavp/ecdsa/SigVer.rsp") {
        let verdict = verdict(record["Result"].starts_with('P'));
        programs.check("verify", &record, "04 Qx Qy digest R S", verdict);
    }
}

#[test]
fn ml_kem() {
    for name in ["ml-kem-512", "ml-kem-768", "ml-kem-1024"] {
        let programs = Programs::new(name);
        for case in &cases("ml-kem/keyGen.json", name, "d")[..FIRST] {
            programs.check("keygen", case, "d z", "ek dk");
        }
        for case in &cases("ml-kem/encapDecap.json", name, "m")[..FIRST] {
            programs.check("encapsulate", case, "ek m", "c k 01");
        }
        for case in &cases("ml-kem/encapDecap.json", name, "decapsulation") {
            programs.check("decapsulate", case, "dk c", "k");
        }
    }
}

#[test]
fn ml_dsa() {
    for size in [44, 65, 87] {
        let name = format!("ml-dsa-{size}");
        let programs = Programs::new(&name);
        for case in &cases("ml-dsa/keyGen.json", &name, "seed")[..FIRST] {
            programs.check("keygen", case, "seed", "pk sk");
        }
        // The deterministic signatures come first, and the hedged ones last.
        let signed = records(&format!("ml-dsa/ml_dsa_{size}_sign.acvp.kat"), None);
        for record in signed.iter().step_by(signed.len() / FIRST) {
            programs.check("sign", record, "skey rnd ctx msg", "sig");
        }
        for record in &records(&format!("ml-dsa/ml_dsa_{size}_verify.acvp.kat"), None) {
            programs.check(
                "verify",
                record,
                "pkey sig ctx msg",
                verdict(record["testPassed"] == "True"),
            );
        }
    }
}
