//! Typed access to a machine's keys. It keeps the first mistake, and knows a key to be unknown
//! because nothing asked for it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use cyclesmith_lang::{Diagnostic, Location};
use cyclesmith_text::{did_you_mean, units};

use super::Limit;
use super::layers::{Layer, Origin, Settings};

pub(super) struct Fields {
    settings: Settings,
    asked: BTreeSet<String>,
    mistake: Option<Diagnostic>,
}

/// The advice for a name that is not one of `known`.
pub(crate) fn unknown_name<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.collect();
    did_you_mean(name, known.iter().copied())
        .unwrap_or_else(|| format!("use one of: {}", known.join(", ")))
}

fn whole_number(text: &str, range: &RangeInclusive<u32>) -> Option<u32> {
    let value = units::parse_bytes(text).ok()?.try_into().ok()?;
    range.contains(&value).then_some(value)
}

fn describe(range: &RangeInclusive<u32>) -> String {
    match *range.end() >= 1 << 30 {
        true => format!(
            "a size of {} bytes to 1GiB, such as \"32KiB\"",
            range.start()
        ),
        false => format!("a whole number from {} to {}", range.start(), range.end()),
    }
}

/// The order of the overrides means nothing, so they rank together.
fn rank(origin: &Origin) -> usize {
    match origin.kind {
        Layer::CommandLine => usize::MAX,
        Layer::BuiltIn | Layer::File => origin.layer,
    }
}

impl Fields {
    pub(super) fn new(settings: Settings) -> Self {
        Fields {
            settings,
            asked: BTreeSet::new(),
            mistake: None,
        }
    }

    pub(super) fn text(&mut self, key: &str) -> Option<String> {
        self.asked.insert(key.to_owned());
        self.settings.values.get(key).map(|(text, _)| text.clone())
    }

    fn parsed<T>(
        &mut self,
        key: &str,
        parse: impl Fn(&str) -> Option<T>,
        help: impl Fn(&str) -> String,
    ) -> Option<T> {
        let text = self.text(key)?;
        let value = parse(&text);
        if value.is_none() {
            self.reject(key, format!("`{key}` can't be `{text}`"), help(&text));
        }
        value
    }

    pub(super) fn number(&mut self, key: &str, range: RangeInclusive<u32>) -> Option<u32> {
        self.parsed(
            key,
            |text| whole_number(text, &range),
            |_| format!("give {}", describe(&range)),
        )
    }

    pub(super) fn power_of_two(&mut self, key: &str, range: RangeInclusive<u32>) -> Option<u32> {
        self.parsed(
            key,
            |text| whole_number(text, &range).filter(|value| value.is_power_of_two()),
            |_| format!("give a power of two: {}", describe(&range)),
        )
    }

    pub(super) fn bits(&mut self, key: &str, range: RangeInclusive<u32>) -> Option<u32> {
        self.parsed(
            key,
            |text| {
                text.parse()
                    .ok()
                    .filter(|bits: &u32| range.contains(bits) && bits.is_power_of_two())
            },
            |_| {
                format!(
                    "give the bits, as a power of two from {} to {}",
                    range.start(),
                    range.end()
                )
            },
        )
    }

    /// A number, or `None` for `word`.
    pub(super) fn number_or(
        &mut self,
        key: &str,
        range: RangeInclusive<u32>,
        word: &str,
    ) -> Option<Option<u32>> {
        self.parsed(
            key,
            |text| match text.eq_ignore_ascii_case(word) {
                true => Some(None),
                false => whole_number(text, &range).map(Some),
            },
            |_| format!("give {}, or \"{word}\"", describe(&range)),
        )
    }

    pub(super) fn limit(&mut self, key: &str, range: RangeInclusive<u32>) -> Option<Limit> {
        let number = self.number_or(key, range, "unlimited")?;
        Some(number.map_or(Limit::Unlimited, Limit::Finite))
    }

    pub(super) fn ratio(&mut self, key: &str, range: RangeInclusive<f64>) -> Option<f64> {
        self.parsed(
            key,
            |text| text.parse().ok().filter(|ratio| range.contains(ratio)),
            |_| format!("give a number from {} to {}", range.start(), range.end()),
        )
    }

    pub(super) fn frequency(&mut self, key: &str) -> Option<f64> {
        self.parsed(
            key,
            |text| units::parse_hertz(text).ok(),
            |_| "give a frequency with its unit, such as \"600MHz\" or \"1.5GHz\"".to_owned(),
        )
    }

    pub(super) fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Option<T> {
        self.parsed(
            key,
            |text| {
                choices
                    .iter()
                    .find(|(name, _)| name.eq_ignore_ascii_case(text))
                    .map(|choice| choice.1)
            },
            |text| unknown_name(text, choices.iter().map(|choice| choice.0)),
        )
    }

    pub(super) fn truth(&mut self, key: &str) -> Option<bool> {
        self.choice(key, &[("true", true), ("false", false)])
    }

    /// The keys below `table`, without that prefix.
    pub(super) fn keys_under(&mut self, table: &str) -> Vec<String> {
        let prefix = format!("{table}.");
        let keys = self
            .settings
            .values
            .keys()
            .filter_map(|key| key.strip_prefix(&prefix));
        let keys = keys.map(str::to_owned).collect();
        self.asked.insert(format!("{prefix}NAME"));
        keys
    }

    /// The names of the tables directly below `table`.
    pub(super) fn children(&mut self, table: &str) -> Vec<String> {
        let prefix = format!("{table}.");
        let names = self
            .settings
            .tables
            .keys()
            .filter_map(|key| key.strip_prefix(&prefix));
        let names = names
            .filter(|name| !name.contains('.'))
            .map(str::to_owned)
            .collect();
        self.asked.insert(format!("{prefix}NAME.count"));
        names
    }

    /// How late a key was written, if it was.
    pub(super) fn rank(&self, key: &str) -> Option<usize> {
        self.settings
            .values
            .get(key)
            .map(|(_, origin)| rank(origin))
    }

    /// The first key that `wanted` takes, given its name and its rank.
    pub(super) fn find(&self, wanted: impl Fn(&str, usize) -> bool) -> Option<String> {
        let mut keys = self.settings.values.iter();
        let found = keys.find(|(key, (_, origin))| wanted(key, rank(origin)));
        found.map(|(key, _)| key.clone())
    }

    fn fail(&mut self, at: Option<Location>, message: String, help: String) {
        let error = Diagnostic::new(message).help(help);
        self.mistake.get_or_insert(match at {
            Some(location) => error.at(location),
            None => error,
        });
    }

    pub(super) fn reject(
        &mut self,
        key: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.reject_latest(&[key], message, help);
    }

    /// Blames whichever of some keys that disagree was set last.
    pub(super) fn reject_latest(
        &mut self,
        keys: &[&str],
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        let origins = keys
            .iter()
            .rev()
            .filter_map(|key| self.settings.values.get(*key));
        let at = origins
            .max_by_key(|(_, origin)| origin.layer)
            .map(|(_, origin)| origin.value.clone());
        self.fail(at, message.into(), help.into());
    }

    pub(super) fn reject_table(&mut self, table: &str, message: String, help: String) {
        let at = self
            .settings
            .tables
            .get(table)
            .map(|origin| origin.key.clone());
        self.fail(at, message, help);
    }

    /// Where every key was last set, and where every table was first mentioned.
    pub(super) fn origins(&self) -> BTreeMap<String, Origin> {
        let values = self
            .settings
            .values
            .iter()
            .map(|(key, (_, origin))| (key.clone(), origin.clone()));
        self.settings
            .tables
            .clone()
            .into_iter()
            .chain(values)
            .collect()
    }

    /// An unknown key is reported first, since a slip in one often causes the other mistakes.
    pub(super) fn finish(self) -> Result<(), Diagnostic> {
        let values = self
            .settings
            .values
            .iter()
            .filter(|(key, _)| !self.asked.contains(*key));
        let values = values.map(|(key, (_, origin))| (key, origin));
        let tables = self
            .settings
            .tables
            .iter()
            .filter(|(table, _)| self.below(table).next().is_none());
        match values.chain(tables).next() {
            Some((key, origin)) => Err(Diagnostic::new(format!("a machine has no key `{key}`"))
                .at(origin.key.clone())
                .help(self.mend(key))),
            None => self.mistake.map_or(Ok(()), Err),
        }
    }

    fn below(&self, table: &str) -> impl Iterator<Item = &str> {
        let known = self.asked.iter().map(String::as_str);
        known.filter(move |key| {
            key.strip_prefix(table)
                .is_some_and(|rest| rest.starts_with('.'))
        })
    }

    fn mend(&self, key: &str) -> String {
        let known = || self.asked.iter().map(String::as_str);
        let inside: Vec<&str> = self.below(key).collect();
        if !inside.is_empty() {
            return format!("`{key}` is a table: set one of {}", inside.join(", "));
        }
        let (table, field) = key.rsplit_once('.').unwrap_or(("", key));
        if self.asked.contains(field) {
            return format!("`{field}` belongs at the top of the file, before any table");
        }
        let mut siblings: BTreeSet<&str> = self
            .below(table)
            .filter_map(|key| key[table.len() + 1..].split('.').next())
            .collect();
        if siblings.is_empty() {
            if let Some(question) = did_you_mean(key, known()) {
                return question;
            }
            siblings = known()
                .filter_map(|key| key.split('.').next())
                .chain(["extends"])
                .collect();
        }
        unknown_name(field, siblings.into_iter())
    }
}
