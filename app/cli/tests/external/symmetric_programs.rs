//! Every symmetric kernel as a RISC-V program under QEMU, at both word sizes.

use std::os::unix::fs::PermissionsExt;

use cyclesmith_registry::{self as registry, Algorithm, Family};
use cyclesmith_study::parallel;
use cyclesmith_study::sim::{self, Build, Job, Message, Request, Subject, Target};

use crate::support::{Folder, bytes};

/// More than the longest block, and no multiple of any but a block cipher's.
const MESSAGE_BYTES: usize = 179;
const AD_BYTES: usize = 21;

fn check(algorithm: &Algorithm, subject: &Subject, target: &Target, qemu: &str) {
    let place = format!("{} with {}", algorithm.name, target.isa_name());
    let build = Build::new(subject, target).expect(&place);
    let is_authenticated = matches!(algorithm.family, Family::Aead(_));
    let key = bytes(1, algorithm.key_len());
    let iv = bytes(2, algorithm.iv_len());
    let ad = bytes(3, if is_authenticated { AD_BYTES } else { 0 });
    let message = bytes(
        4,
        MESSAGE_BYTES.next_multiple_of(algorithm.packet_multiple()),
    );
    let folder = Folder::new();
    folder.write("input", [&key[..], &iv, &ad, &message].concat());
    for operation in algorithm.operations() {
        let request = Request {
            key: (!key.is_empty()).then(|| key.clone()),
            iv: (!iv.is_empty()).then(|| iv.clone()),
            associated_data: Some(Message::Given(ad.clone())),
            input: Message::Given(message.clone()),
            operation: Some(operation.name().into()),
            ..Request::default()
        };
        // A run's output is the native library's, or else an error.
        let job = Job::new(&build.kernel, request).expect(&place);
        let expected = build.run(&job).expect(&place).output;
        let program = build.elf(Some(operation.name()), None, Some(ad.len()));
        folder.write("program", program.expect(&place));
        std::fs::set_permissions(folder.path("program"), PermissionsExt::from_mode(0o700)).unwrap();
        let output = folder.shell(&format!("{qemu} ./program < input")).bytes();
        assert_eq!(output, expected, "{place}, {operation}");
    }
}

/// Each on the plain base, and one of each family also with the scalar cryptography extensions.
fn check_all(base: &str, machine: &str, qemu: &str) {
    let [plain, extended] = ["", "+zba+zbb+zkn"]
        .map(|more| sim::target(machine, Some(&format!("{base}{more}")), &[]).unwrap());
    let symmetric = registry::all()
        .iter()
        .filter(|algorithm| algorithm.is_symmetric());
    let kernels =
        symmetric.filter_map(|algorithm| Some((algorithm, Subject::built_in(algorithm).ok()?)));
    let kernels = Vec::from_iter(kernels);
    assert!(kernels.len() >= 65, "{}", kernels.len());
    let checked = parallel::map(&kernels, |(algorithm, subject)| {
        check(algorithm, subject, &plain, qemu);
        if algorithm.representative && !algorithm.legacy {
            check(algorithm, subject, &extended, qemu);
        }
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn each_gives_the_librarys_bytes_on_rv32() {
    check_all("rv32", "ibex", "qemu-riscv32 -cpu rv32,zkn=true");
}

#[test]
fn each_gives_the_librarys_bytes_on_rv64() {
    check_all("rv64", "cva6", "qemu-riscv64 -cpu rv64,zkn=true");
}
