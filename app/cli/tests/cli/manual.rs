//! The manual's links and headline figures, and the one first page that needs only Rust.

use std::fs;

use crate::support::Folder;
use crate::support::manual::{self, pages, root};

#[test]
fn the_cipher_designers_first_page_works_and_prints_what_it_shows() {
    let folder = Folder::new();
    let mut run = |script: &str| {
        let installs = script.starts_with("cargo install");
        Ok((!installs).then(|| folder.shell(&format!("set -e\n{script}")).text()))
    };
    let page = root().join("docs/ciphers/start.md");
    manual::follow(&page, &folder, &mut run).unwrap_or_else(|failure| panic!("{failure}"));
    let assembly = String::from_utf8(folder.read("speck.s")).unwrap();
    assert!(assembly.contains("speck.kernel:11"));
}

#[test]
fn the_readmes_speeds_are_those_of_the_performance_page() {
    let read = |name| fs::read_to_string(root().join(name)).unwrap();
    let (readme, full) = (read("README.md"), read("docs/systems/performance.md"));
    fn cells(line: &str) -> Vec<&str> {
        line.split('|').skip(1).map(str::trim).collect()
    }
    let lines = readme
        .lines()
        .skip_while(|line| !line.starts_with("| Work |"));
    let headlines = Vec::from_iter(lines.skip(2).take_while(|line| !line.is_empty()).map(cells));
    assert!(!headlines.is_empty());
    for shown in headlines {
        let row = full
            .lines()
            .map(cells)
            .find(|row| row.first() == shown.first());
        let row = row.expect(shown[0]);
        assert_eq!(shown[..4], [row[0], row[1], row[6], row[4]]);
    }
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
