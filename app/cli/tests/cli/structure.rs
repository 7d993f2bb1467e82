//! The workspace keeps the shape that `docs/architecture.md` gives it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// Each crate's folder, and the folders, or their starts, that it may depend on.
const ALLOWED: &[(&str, &[&str])] = &[
    ("native/crypto", &[]),
    ("native/measure", &[]),
    ("native/engine", &["native/crypto"]),
    ("native/provider", &["native/crypto"]),
    ("native/rustls", &["native/crypto"]),
    ("native/techniques", &["native/crypto", "native/measure"]),
    ("lab/catalog", &[]),
    ("lab/text", &[]),
    ("lab/lang", &[]),
    ("lab/planner", &[]),
    ("lab/target", &["lab/lang", "lab/catalog"]),
    ("lab/compiler", &["lab/lang", "lab/target"]),
    ("lab/search", &["lab/lang", "lab/target", "lab/compiler"]),
    ("lab/sim", &["lab/lang", "lab/target"]),
    ("lab/hardware", &["lab/lang", "lab/target", "lab/sim"]),
    ("app/files", &["native/crypto"]),
    ("app/report", &[]),
    ("app/registry", &["native/crypto", "native/engine"]),
    (
        "app/study",
        &[
            "native/crypto",
            "native/measure",
            "lab/catalog",
            "lab/lang",
            "lab/target",
            "lab/compiler",
            "lab/search",
            "lab/sim",
            "lab/hardware",
            "app/files",
            "app/registry",
            "app/report",
        ],
    ),
    (
        "app/plan",
        &[
            "native/crypto",
            "native/engine",
            "native/measure",
            "lab/planner",
            "app/registry",
            "app/report",
            "app/study",
        ],
    ),
    (
        "app/reproduce",
        &[
            "native/crypto",
            "native/techniques",
            "lab/lang",
            "app/files",
            "app/report",
            "app/study",
            "app/plan",
        ],
    ),
    ("app/cli", &["native/crypto", "app/"]),
    (
        "bench/leakage",
        &["native/crypto", "native/measure", "app/registry"],
    ),
    ("bench/provider", &["native/provider", "native/measure"]),
    ("fuzz", &["native/", "lab/", "app/"]),
];

const OFFERED: [&str; 5] = [
    "native/crypto",
    "native/rustls",
    "native/engine",
    "native/provider",
    "app/cli",
];
const MAY_PRINT: [&str; 2] = ["app/files", "app/cli"];
const MAY_BE_UNSAFE: [&str; 6] = [
    "native/crypto",
    "native/measure",
    "native/provider",
    "native/techniques",
    "bench/leakage",
    "bench/provider",
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

fn relative(path: &Value) -> Option<String> {
    let path = Path::new(path.as_str()?).strip_prefix(root()).unwrap();
    Some(path.to_str()?.trim_end_matches("/Cargo.toml").into())
}

/// Each crate's folder, and what Cargo says of it.
fn crates() -> Vec<(String, Value)> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO"))
        .args(arguments)
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap().iter();
    let named = |package: &Value| {
        (
            relative(&package["manifest_path"]).unwrap(),
            package.clone(),
        )
    };
    packages.map(named).collect()
}

fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => sources(&path),
        false => vec![(path.clone(), fs::read_to_string(path).unwrap())],
    };
    entries.flat_map(read).collect()
}

#[test]
fn dependencies_run_one_way() {
    for (folder, package) in crates() {
        let allowed = ALLOWED.iter().find(|(known, _)| *known == folder);
        let (_, allowed) = allowed.unwrap_or_else(|| panic!("give {folder} its place"));
        let half = folder.split('/').next().unwrap();
        for dependency in package["dependencies"].as_array().unwrap() {
            let Some(used) = relative(&dependency["path"]) else {
                continue;
            };
            if dependency["kind"] == "dev" {
                assert!(
                    half == "app" || used.starts_with(half),
                    "{folder}'s tests use {used}"
                );
            } else {
                let reads_text = used == "lab/text" && half != "native";
                let fits = reads_text
                    || allowed
                        .iter()
                        .any(|start| Path::new(&used).starts_with(start));
                assert!(fits, "{folder} may not depend on {used}");
                assert_ne!(
                    dependency["req"], "*",
                    "{folder} needs {used}'s version to be packaged"
                );
            }
        }
    }
}

#[test]
fn each_crate_is_on_the_map_and_says_what_it_is() {
    let map = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    for (folder, package) in crates() {
        assert_eq!(
            map.matches(&format!("\n| `{folder}` |")).count(),
            1,
            "{folder}"
        );
        let description = package["description"].as_str().unwrap_or_default();
        let internal = description.to_lowercase().contains("internal");
        assert_eq!(internal, !OFFERED.contains(&folder.as_str()), "{folder}");
    }
}

#[test]
fn unsafe_code_and_printing_stay_where_they_belong() {
    for (folder, _) in crates() {
        let sources = sources(&root().join(&folder).join("src"));
        let forbids = sources
            .iter()
            .any(|(_, text)| text.contains("#![forbid(unsafe_code)]"));
        // The workspace denies it, so only an `allow` lets any in.
        let allows = |(_, text): &&(PathBuf, String)| text.contains("allow(unsafe_code)");
        let has_one_place = folder == "lab/sim" && sources.iter().filter(allows).count() == 1;
        assert!(
            forbids || has_one_place || MAY_BE_UNSAFE.contains(&folder.as_str()),
            "{folder}"
        );
        if folder.starts_with("lab/")
            || (folder.starts_with("app/") && !MAY_PRINT.contains(&&*folder))
        {
            for (path, text) in sources {
                let prints = ["println!", "print!", "io::stdout", "io::stderr"];
                assert!(
                    !prints.iter().any(|call| text.contains(call)),
                    "{path:?} prints"
                );
            }
        }
    }
}

/// One cipher stands for every algorithm: none is listed anywhere but in the registry.
#[test]
fn only_a_few_files_name_a_cipher() {
    let allowed = [
        // Its own code, the two lines that make it a `Cipher`, and its entry.
        "native/crypto/src/legacy/serpent/",
        "native/crypto/examples/circuits/",
        "native/crypto/src/block/cipher.rs",
        "native/crypto/src/legacy/mod.rs",
        "app/registry/src/list/legacy.rs",
        "lab/catalog/kernels/",
        // What a paper measured, and what other libraries call it.
        "app/reproduce/src/pax/measure.rs",
        "bench/shims/cryptopp.cpp",
        "bench/src/peers/gcrypt.rs",
    ];
    let others = [
        "bench/src",
        "bench/shims",
        "native/crypto/examples",
        "lab/catalog/kernels",
    ];
    let folders = crates().into_iter().map(|(folder, _)| folder + "/src");
    let files = (folders.chain(others.map(String::from))).flat_map(|at| sources(&root().join(at)));
    let mut unused = allowed.to_vec();
    for (path, _) in files.filter(|(_, text)| text.to_lowercase().contains("serpent")) {
        let covers = |start: &&str| path.starts_with(root().join(start));
        assert!(
            allowed.iter().any(covers),
            "{path:?} should ask the registry"
        );
        unused.retain(|start| !covers(start));
    }
    assert!(unused.is_empty(), "{unused:?} no longer name it");
}
