//! A kernel is refused, or its compiled code agrees with the interpreter.

use std::sync::LazyLock;

use cyclesmith_study::Error;
use cyclesmith_study::sim::{Build, Job, Message, Request, Subject};
use cyclesmith_target::Target;

use crate::support::{accepted, examples, file_of, own_file};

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
    let mut seeds = examples(&["ciphers/kernel-language", "ciphers/start"], "rust");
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
    if text.split(|&byte| byte == b'\n').any(quotes_a_path) {
        return None;
    }
    let file = file_of(text);
    let subject = accepted(Subject::find(file.path().to_str()?))?;
    accepted(Build::checking_passes(&subject, target).inspect_err(blames_the_input))
}

/// No input may import a file from outside the scratch folder.
fn quotes_a_path(line: &[u8]) -> bool {
    let is_quote = |&byte: &u8| byte == b'"';
    let quotes = (line.iter().position(is_quote)).zip(line.iter().rposition(is_quote));
    quotes.is_some_and(|(first, last)| line[first..last].contains(&b'/'))
}

pub(super) fn run(build: &Build) -> bool {
    let request = Request {
        input: Message::About(48),
        ..Request::default()
    };
    let run = Job::new(&build.kernel, request).and_then(|job| build.run(&job));
    accepted(run.inspect_err(blames_the_input)).is_some()
}

fn blames_the_input(error: &Error) {
    assert!(!matches!(error, Error::Mismatch(_)), "{error}");
}
