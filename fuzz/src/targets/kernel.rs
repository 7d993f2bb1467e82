//! A kernel is refused, or its compiled code agrees with the interpreter.

use std::sync::{Arc, LazyLock};

use cyclesmith_catalog::Kind;
use cyclesmith_lang::kernel::{self, Options};
use cyclesmith_study::lab::{Build, Job, Kernel, Message, Request, Subject};
use cyclesmith_target::Target;

use crate::support::{accepted, built_in, catalog_only, examples, source};

/// Small, so that most of the time goes on new inputs.
pub(super) const SMALL: &str = "
const TABLE: [u32; 4] = [3, 5, 0x8000_0001, 7];
state total: u32;
entry setup(secret key: &[u8; 4]) { total = load_be(u32, key) }
entry encrypt(input: &[u8; 8], output: &mut [u8; 8]) {
    let [mut a, mut b] = load_le([u32; 2], input);
    for i in 0..3 { (a, b) = ((b <<< 5) + TABLE[a & 3], if a < b { a ^ total } else { a * i.u32 }) }
    store_le(output, [a, b >> 1]);
}
";

static TARGET: LazyLock<Target> =
    LazyLock::new(|| Target::load("4w", Some("alpha+burke"), &[]).expect("built in"));

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = examples(&["kernel-language", "tutorial"], "rust");
    seeds.extend(built_in(Kind::Kernel).filter(|text| !text.starts_with(b"// AES")));
    seeds.push(SMALL.into());
    seeds
}

pub(super) fn check(input: &[u8]) -> bool {
    build(input, &TARGET).is_some_and(|build| run(&build))
}

pub(super) fn build(text: &[u8], target: &Target) -> Option<Build> {
    let options = Options {
        isa: Some(target.isa()),
        parameters: &[],
    };
    let source = source("input.kernel", text);
    let program = accepted(kernel::load(&source, &catalog_only(Kind::Kernel), options))?;
    accepted(program.run_tests())?;
    let kernel = Kernel {
        // Any kernel that is not in the registry will do: only its name is used.
        subject: Subject::find("blocks").expect("built in"),
        program,
        sources: Vec::new(),
    };
    accepted(Build::compile(Arc::new(kernel), target))
}

pub(super) fn run(build: &Build) -> bool {
    let request = Request {
        input: Message::About(48),
        ..Request::default()
    };
    let run = Job::new(&build.kernel, request).and_then(|job| build.run(&job));
    accepted(run).is_some()
}
