//! The compiler's modules import one way, as read from their source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

type Module = Vec<String>;

/// Each module's text, less its comments and with single spaces.
fn read(folder: &Path, parent: &[String], sources: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.to_vec();
        module.extend((!["mod", "lib"].contains(&stem)).then(|| stem.to_owned()));
        if path.is_dir() {
            read(&path, &module, sources);
        } else if stem != "tests" {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.lines().filter_map(|line| line.split("//").next());
            let words = Vec::from_iter(code.flat_map(str::split_whitespace));
            sources.insert(module, words.join(" "));
        }
    }
}

/// The paths in the tree that `text` starts with, as `a::b` and `a::c` are in `a::{b, c}`.
fn paths(text: &mut &str, mut path: Vec<String>) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    if text.starts_with('{') {
        while !text.starts_with('}') {
            *text = text[1..].trim_start();
            found.extend(paths(text, path.clone()));
            *text = &text[text.find([',', '}']).unwrap()..];
        }
        *text = &text[1..];
        return found;
    }
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '*');
    let (name, rest) = text.split_at(end.unwrap());
    match name {
        "" => return found,
        "crate" => path.clear(),
        "super" => _ = path.pop(),
        "self" => {}
        _ => path.push(name.to_owned()),
    }
    *text = rest.strip_prefix("::").unwrap_or(rest);
    match rest.starts_with("::") {
        true => paths(text, path),
        false => vec![path],
    }
}

/// Each pair of sibling modules where the first, or a part of it, uses the second.
fn imports(sources: &BTreeMap<Module, String>) -> BTreeSet<(Module, Module)> {
    let mut imports = BTreeSet::new();
    for (module, text) in sources {
        let starts = ["crate::", "super::"]
            .into_iter()
            .flat_map(|word| text.match_indices(word));
        let starts = starts.filter(|&(start, _)| !text[..start].ends_with("::"));
        for path in starts.flat_map(|(start, _)| paths(&mut &text[start..], module.clone())) {
            let shared = module.iter().zip(&path).take_while(|(a, b)| a == b).count();
            if shared == module.len() || shared == path.len() {
                continue;
            }
            if sources.contains_key(&path[..=shared]) {
                imports.insert((module[..=shared].to_vec(), path[..=shared].to_vec()));
                continue;
            }
            // A part may use what its parent defines, but no sibling by way of the parent.
            let (parent, name) = (&sources[&path[..shared]], &path[shared]);
            let kinds = ["struct", "enum", "type", "trait", "const", "fn"];
            let defines = kinds
                .iter()
                .any(|kind| parent.contains(&format!("{kind} {name}")));
            assert!(
                shared > 0 && defines,
                "{module:?} reaches back for {path:?}"
            );
        }
    }
    imports
}

/// The imports that lie on a circle or lead to one.
fn circular(mut imports: BTreeSet<(Module, Module)>) -> BTreeSet<(Module, Module)> {
    loop {
        let importers = BTreeSet::from_iter(imports.iter().map(|(from, _)| from.clone()));
        let before = imports.len();
        imports.retain(|(_, to)| importers.contains(to));
        if imports.len() == before {
            return imports;
        }
    }
}

#[test]
fn the_modules_form_no_circle_and_no_pass_imports_another() {
    let mut sources = BTreeMap::new();
    read(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        &[],
        &mut sources,
    );
    let found = imports(&sources);
    assert_eq!(circular(found.clone()), BTreeSet::new());
    let layers = [
        "driver",
        "rewrite",
        "back_end",
        "output",
        "inspect",
        "passes",
        "capabilities",
        "ir",
    ];
    let layer = |name: &str| layers.iter().position(|layer| *layer == name).expect(name);
    for (from, to) in &found {
        match (&from[..], &to[..]) {
            ([from], [to]) => assert!(layer(from) < layer(to), "{from} imports {to}"),
            ([parent, _], _) => assert_ne!(parent, "passes", "{from:?} imports {to:?}"),
            _ => {}
        }
    }

    // The same reading finds a circle once there is one.
    let graph = sources
        .get_mut(&["ir", "graph", "bits"].map(String::from)[..])
        .unwrap();
    graph.push_str(" use crate::{ir::class::Class, passes::{lower, select::select}};");
    assert!(circular(imports(&sources)).contains(&(vec!["ir".into()], vec!["passes".into()])));
}
