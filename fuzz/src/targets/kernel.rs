//! A kernel is refused, or its compiled code agrees with the interpreter.

use std::sync::{Arc, LazyLock};

use cyclesmith_catalog::Kind;
use cyclesmith_lang::kernel::{self, Options};
use cyclesmith_study::lab::{Build, Job, Kernel, Message, Request, Subject};
use cyclesmith_target::Target;

use crate::support::{accepted, catalog_only, examples, own_file, source};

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

/// Whole ciphers take too long to compile, so the seeds are the quoted texts of the language's tests.
pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = examples(&["kernel-language", "tutorial"], "rust");
    let tests =
        ["kernels", "errors"].map(|name| own_file(&format!("lab/lang/tests/languages/{name}.rs")));
    let quoted = tests
        .iter()
        .flat_map(|text| text.split('"').skip(1).step_by(2));
    seeds.extend(quoted.filter(|text| text.contains(['(', '='])).map(|text| {
        let item = ["fn ", "entry ", "const ", "state ", "type "].iter().any(|word| text.starts_with(word));
        let (items, body) = if item { (text, "x") } else { ("", text) };
        format!("{items}\nentry encrypt(i: &[u8; 4], o: &mut [u8; 4]) {{ let x = load_le(u32, i); let y: u32 = {{ {body} }}; store_le(o, y) }}").into()
    }));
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
