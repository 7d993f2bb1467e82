//! The manual's worked examples, run as they are printed, and its links.

use std::fs;

use crate::support::Folder;
use crate::support::manual::{self, Block, pages, root};

/// Saves each listing that starts with its file's name, and runs each `console` line.
fn follow(page: &str) -> (Folder, Vec<String>) {
    let folder = Folder::new();
    let mut printed = Vec::new();
    for block in manual::blocks(page) {
        match block {
            Block::File(name, text) => folder.write(name, text),
            Block::Console(lines) => {
                printed.extend(lines.iter().map(|line| folder.shell(line).text()))
            }
            _ => {}
        }
    }
    (folder, printed)
}

#[test]
fn the_tutorial_works_and_what_it_says_is_true() {
    let (folder, printed) = follow(include_str!("../../../../docs/ciphers/start.md"));
    let printed = printed.concat().replace('\n', " ");
    assert!(printed.contains("chain of dependences"), "{printed}");
    assert!(printed.contains("18 simulated"));
    assert!(
        String::from_utf8(folder.read("speck.s"))
            .unwrap()
            .contains("speck.kernel:11")
    );
    let cycles = |isa: &str| {
        let command = format!("sim speck.kernel --machine 4w --isa alpha{isa} --format json");
        folder.run(&command).rows()[0]["cycles"].as_f64().unwrap()
    };
    assert!(cycles("+rotate") < 0.8 * cycles(""));
    assert!(cycles("+burke+./addxor.isa") < 0.7 * cycles("+burke"));
}

#[test]
fn the_sweep_example_runs() {
    let (_, printed) = follow(include_str!("../../../../docs/processors/sweep.md"));
    assert!(printed[0].contains("96 simulated"));
}

/// The lines of a page outside its fenced blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(str::lines)
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    prose(page)
        .filter(|line| line.starts_with('#'))
        .map(|line| {
            let title = line.trim_start_matches('#').trim().to_lowercase();
            title
                .replace(' ', "-")
                .replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
        })
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages().into_iter().chain([root().join("CHANGELOG.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let outside_code = text.split('`').step_by(2);
        for rest in outside_code.flat_map(|words| words.split("](").skip(1)) {
            let link = rest.split(')').next().unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).any(|a| a == anchor);
            let resolves = target.exists() && (anchor.is_empty() || has_anchor());
            if !resolves && !link.contains("://") {
                broken.push(format!("{} links to {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let (_, index) = readme.split_once("\n## Manual\n").unwrap();
    for page in pages() {
        let name = page.strip_prefix(root()).unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || index.contains(&format!("({name})")),
            "{name}"
        );
    }
}
