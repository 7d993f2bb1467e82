//! The manual's pages, their fenced blocks, and the figures that those blocks write.
//! `docs/contributing.md` describes the markers.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Folder;

const END: &str = "<!-- end -->\n";
const FENCE: &str = "```text\n";

/// For filters: the rows of `reproduce` whose item matches a pattern, as Markdown.
const ROWS: &str = r#"rows() {
    awk -F '  +' -v wanted="$1" '
        !NF { exit }
        NR == 1 || $2 ~ wanted { printf "| %s | %s | %s | %s | %s |\n", $2, $3, $4, $5, $NF }
        NR == 1 { print "|---|---|--:|--:|---|" }'
}"#;

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The README and every page under `docs/`.
pub(crate) fn pages() -> Vec<PathBuf> {
    let mut pages = vec![root().join("README.md")];
    let mut folders = vec![root().join("docs")];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|end| end == "md") {
                pages.push(path);
            }
        }
    }
    pages.sort();
    pages
}

/// The kind of figures to write into the pages, in place of checking them.
pub(crate) fn kind_to_rewrite() -> Option<String> {
    std::env::var("CYCLESMITH_REWRITE").ok()
}

enum Block<'a> {
    /// A listing whose first line is a comment with its file's name.
    File(&'a str, &'a str),
    Script(String),
    Other(&'a str),
}

fn blocks(page: &str) -> impl Iterator<Item = Block<'_>> {
    page.split("```").skip(1).step_by(2).map(|block| {
        let (language, text) = block.split_once('\n').unwrap();
        let first: Vec<&str> = text.lines().next().unwrap().split(' ').collect();
        match (language, &first[..]) {
            ("sh", _) => Block::Script(text.into()),
            ("console", _) => {
                let commands = text.lines().filter_map(|line| line.strip_prefix("$ "));
                Block::Script(Vec::from_iter(commands).join("\n"))
            }
            (_, &["//" | "#", name] | &["/*", name, "*/"]) => Block::File(name, text),
            _ => Block::Other(text),
        }
    })
}

fn is_command(line: &str) -> bool {
    let words: Vec<&str> = line.split(' ').take(2).collect();
    matches!(words[..], ["cyclesmith" | "cargo", next] if next != "=")
}

/// The text between `<!-- KIND: FILTER -->` and [`END`]: the output of the last script before it,
/// passed through the filter.
struct Figures<'a> {
    kind: &'a str,
    filter: &'a str,
    shown: &'a str,
}

impl<'a> Figures<'a> {
    /// The figures that a part of a page ends with, and the text before them.
    fn ending(part: &'a str) -> Option<(&'a str, Self)> {
        let rest = part.strip_suffix(END)?;
        let (marker, shown) = rest.rsplit_once(" -->\n").expect("an opening marker");
        let marker = marker.rsplit_once("<!-- ").expect("an opening marker").1;
        let (kind, filter) = marker.split_once(": ").unwrap_or((marker, "cat"));
        assert!(["simulated", "timed"].contains(&kind), "{marker}");
        let before = &rest[..rest.len() - shown.len()];
        Some((
            before,
            Self {
                kind,
                filter,
                shown,
            },
        ))
    }

    fn written_from(&self, printed: &str, folder: &Folder) -> String {
        folder.write(".printed", printed);
        let text = folder
            .shell(&format!("{ROWS}\n({}) < .printed", self.filter))
            .text();
        assert!(!text.is_empty(), "`{}` kept nothing", self.filter);
        match self.shown.starts_with(FENCE) {
            true => format!("{FENCE}{text}```\n"),
            false => text,
        }
    }
}

/// What a script printed, or nothing if it was not run in full. An error says how it failed.
pub(crate) type Outcome = Result<Option<String>, String>;

/// Saves a page's listings in `folder`, gives its scripts to `run`, and holds its simulated figures to
/// what the scripts print.
pub(crate) fn follow(
    page: &Path,
    folder: &Folder,
    run: &mut dyn FnMut(&str) -> Outcome,
) -> Result<(), String> {
    let text = fs::read_to_string(page).unwrap();
    let (mut rewritten, mut printed) = (String::new(), None);
    for part in text.split_inclusive(END) {
        let (before, figures) = Figures::ending(part).unzip();
        let before = before.unwrap_or(part);
        for block in blocks(before) {
            match block {
                Block::File(name, text) => folder.write(name, text),
                Block::Script(script) => printed = run(&script)?,
                Block::Other(text) if text.lines().any(is_command) => {
                    return Err(format!("mark this block as `sh`:\n{text}"));
                }
                Block::Other(_) => {}
            }
        }
        let (Some(figures), Some(printed)) = (figures, &printed) else {
            rewritten += part;
            continue;
        };
        let fresh = figures.written_from(printed, folder);
        if kind_to_rewrite().as_deref() == Some(figures.kind) {
            rewritten += &format!("{before}{fresh}{END}");
        } else if figures.kind == "simulated" && fresh != figures.shown {
            return Err(format!(
                "the page shows\n{}but its command writes\n{fresh}\
                 If that is right, run this test with CYCLESMITH_REWRITE=simulated.",
                figures.shown
            ));
        } else {
            rewritten += part;
        }
    }
    if rewritten != text {
        fs::write(page, rewritten).unwrap();
    }
    Ok(())
}

/// Runs a paper's `reproduce` as its page gives it, so that one slow run also checks the page's tables.
/// Returns the rows that it wrote.
pub(crate) fn reproduce(paper: &str, folder: &Folder) -> Vec<Value> {
    let command = format!("cyclesmith reproduce {paper} -o out\n");
    let mut run = |script: &str| Ok((script == command).then(|| folder.shell(script).text()));
    let page = root().join(format!("docs/papers/{paper}.md"));
    follow(&page, folder, &mut run).unwrap_or_else(|failure| panic!("{failure}"));

    let mut rows = csv::Reader::from_path(folder.path(&format!("out/{paper}.csv"))).unwrap();
    let columns = rows.headers().unwrap().clone();
    let value = |cell: &str| match cell {
        "" => Value::Null,
        _ => cell.parse::<f64>().map_or(cell.into(), Value::from),
    };
    let row = |cells: csv::StringRecord| columns.iter().zip(cells.iter().map(value)).collect();
    rows.records().map(|cells| row(cells.unwrap())).collect()
}
