//! Every command in the README and `docs/`, run as it is printed. `docs/contributing.md` says which
//! are left to the long test.

use std::fs;
use std::path::Path;

use crate::support::Folder;
use crate::support::manual::{self, pages, root};

/// The first tier follows this page, and checks what it claims.
const FIRST_TIER: &str = "docs/ciphers/start.md";

/// These pages synthesise real cores, which Debian's Yosys can't read.
const CORES: [&str; 2] = ["docs/processors/gates.md", "docs/processors/discover.md"];

/// A block with one of these builds the project, or needs something that does.
const BUILDS: [&str; 4] = ["cargo ", "run.sh", "race.sh", "sweeps.sh"];

/// These take minutes, so the quick test only has their arguments read, and those of a `try` that needs their output.
const SLOW: [&str; 3] = [
    "cyclesmith reproduce",
    "cyclesmith synth",
    "cyclesmith discover",
];
const ARGUMENTS_ONLY: &str = r#"cyclesmith() {
    case $1 in
        reproduce | synth | discover) command cyclesmith "$@" --help ;;
        try) command cyclesmith "$@" $(grep -q "^ *cyclesmith discover" .block && echo --help) ;;
        *) command cyclesmith "$@" ;;
    esac
}"#;

/// For what would change this machine, or needs a cluster.
const STAND_INS: &str = r#"sudo() { :; }
apt-get() { command apt-get --simulate "$@"; }
sbatch() { SLURM_ARRAY_TASK_ID=1 bash -c "${*: -1}" >&2 && echo 1; }"#;

/// An empty folder for a page that builds. It has `../shared`, and a `target` that outlasts it but is
/// not this checkout's. Its path never changes, since built tests remember it.
fn building_site() -> Folder {
    let parent = std::env::temp_dir().join("cyclesmith-manual");
    fs::create_dir_all(&parent).unwrap();
    fs::create_dir_all(root().join("target/manual")).unwrap();
    let folder = Folder::named(&parent, "project");
    let links = format!(
        "ln -s {0:?}/target/manual target && ln -sfn {0:?}/../shared ../shared",
        root()
    );
    folder.shell(&links).succeeds();
    folder
}

/// Follows a page in a copy of the repository. Returns the failure, if there is one.
pub(crate) fn follow(page: &Path, long: bool) -> Option<String> {
    let folder = if long { building_site() } else { Folder::new() };
    let copy = "git ls-files -z | tar -c --null -T -";
    let setup = format!("(cd {:?} && {copy}) | tar -x", root());
    folder.shell(&setup).succeeds();
    let name = page.strip_prefix(root()).unwrap_or(page).display();
    println!("{name}");
    let mut run = |script: &str| {
        let has = |words: &[&str]| words.iter().any(|word| script.contains(word));
        let prelude = match long {
            false if has(&BUILDS) => "set -n",
            false if has(&SLOW) => ARGUMENTS_ONLY,
            _ => "",
        };
        let yosys = match CORES.iter().any(|each| page.ends_with(each)) {
            true => "export CYCLESMITH_YOSYS=$CYCLESMITH_YOSYS069",
            false => "",
        };
        folder.write(
            ".block",
            format!("{STAND_INS}\n{yosys}\n{prelude}\n{script}"),
        );
        let ran = folder.patient_shell("CARGO_INSTALL_ROOT=$PWD/.local bash -e -o pipefail .block");
        let printed = String::from_utf8_lossy(&ran.0.stdout).into_owned();
        match ran.0.status.success() {
            true => Ok(prelude.is_empty().then_some(printed)),
            false => Err(format!("{script}\n{printed}{}", ran.errors())),
        }
    };
    let failure = manual::follow(page, &folder, &mut run).err()?;
    Some(format!("{name}:\n{failure}"))
}

fn follow_all(long: bool) {
    let wanted = std::env::var("CYCLESMITH_PAGE").unwrap_or_default();
    let mut pages = pages();
    pages.retain(|page| {
        page.strip_prefix(root())
            .unwrap()
            .to_string_lossy()
            .contains(&wanted)
    });
    assert!(!pages.is_empty());
    pages.retain(|page| long || !page.ends_with(FIRST_TIER));
    let failures = Vec::from_iter(pages.iter().filter_map(|page| follow(page, long)));
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_quick_commands_run() {
    follow_all(false);
}

#[test]
#[ignore = "it builds the project several times; see docs/contributing.md"]
fn every_command_runs() {
    follow_all(true);
}
