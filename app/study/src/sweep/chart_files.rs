//! The charts as files of their own. Each ends with a seal of its name and its text, so an earlier
//! run's chart is known even in a copied folder, and one that the user renamed or edited is theirs.

use std::fs;
use std::path::Path;

use super::provenance::digest;
use crate::Error;

pub(super) const FOLDER: &str = "charts";
const SEAL: &str = "<!-- cyclesmith sweep ";
const LONGEST_STEM: usize = 120;

/// Each one's path in the result folder, and its text.
#[derive(Default)]
pub(super) struct ChartFiles(pub(super) Vec<(String, String)>);

impl ChartFiles {
    /// Returns its path, which depends on nothing but the first three arguments.
    pub(super) fn add(
        &mut self,
        kind: &str,
        values: Vec<String>,
        part: usize,
        svg: String,
    ) -> String {
        let part = (part > 0).then(|| format!("part-{}", part + 1));
        let words = Vec::from_iter([kind.to_owned()].into_iter().chain(values).chain(part));
        let path = format!("{FOLDER}/{}.svg", stem(&words));
        let seal = seal(&path, &svg);
        self.0.push((path.clone(), svg + &seal));
        path
    }

    /// Removes the charts of earlier runs that are not among these.
    pub(super) fn remove_others(&self, results: &Path) -> Result<(), Error> {
        let entries = fs::read_dir(results.join(FOLDER)).into_iter().flatten();
        for entry in entries.flatten() {
            let name = format!("{FOLDER}/{}", entry.file_name().display());
            let is_stale = name.ends_with(".svg")
                && self.0.iter().all(|(path, _)| *path != name)
                && entry.file_type().is_ok_and(|kind| kind.is_file())
                && fs::read_to_string(entry.path())
                    .is_ok_and(|text| sealed_as(&text) == Some(&name));
            if is_stale {
                fs::remove_file(entry.path()).map_err(|error| {
                    Error::Failed(format!("can't remove {}: {error}", entry.path().display()))
                })?;
            }
        }
        Ok(())
    }
}

fn seal(path: &str, svg: &str) -> String {
    format!("{SEAL}{path} {} -->\n", &digest(svg.as_bytes())[..32])
}

/// The path that a chart was written to, if it is unchanged.
pub(super) fn sealed_as(text: &str) -> Option<&str> {
    let (svg, last_line) = text.split_at(text.rfind(SEAL)?);
    let path = last_line[SEAL.len()..].split(' ').next()?;
    (last_line == seal(path, svg)).then_some(path)
}

/// Safe in a shell, in a link, in an XML comment, and on a file system that ignores case. If that
/// loses anything, a digest keeps it apart from other names.
fn stem(words: &[String]) -> String {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "._".contains(letter);
    let safe = Vec::from_iter(words.iter().map(|word| {
        let pieces = word.split(|letter| !is_safe(letter));
        let pieces = Vec::from_iter(pieces.filter(|piece| !piece.is_empty()));
        pieces.join("-").to_ascii_lowercase()
    }));
    let stem = safe.join("+");
    if safe == words && stem.len() <= LONGEST_STEM {
        return stem;
    }
    let digest = digest(serde_json::json!(words).to_string().as_bytes());
    format!("{}@{}", &stem[..stem.len().min(LONGEST_STEM)], &digest[..8])
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn names_are_safe_and_stay_apart() {
        let long = "x".repeat(300);
        let awkward = [
            "a-b",
            "a+b",
            "A-b",
            "a--b",
            "../a/b",
            "é",
            "è",
            "",
            "-->",
            &long,
            &long[1..],
        ];
        let stems =
            HashSet::<String>::from_iter(awkward.map(|word| stem(&["k".into(), word.into()])));
        assert_eq!(stems.len(), awkward.len());
        assert!(stems.contains("k+a-b"));
        for stem in stems {
            let is_plain =
                |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "._+-@".contains(c);
            assert!(
                stem.chars().all(is_plain) && !stem.contains("--") && stem.len() < 140,
                "{stem}"
            );
        }
    }
}
