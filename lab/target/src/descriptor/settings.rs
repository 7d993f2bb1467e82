//! Reads a descriptor's keys, with errors that point at them.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::{Setting, SettingValue};

const KEYS: [&str; 14] = [
    "family",
    "tuning",
    "back_end",
    "abi",
    "data_register",
    "link_register",
    "scratch_register",
    "far_register",
    "argument_registers",
    "allocatable_registers",
    "return_instruction",
    "free_opcodes",
    "opcode_mask",
    "register_fields",
];

pub(super) struct Settings<'a>(&'a [Setting]);

impl<'a> Settings<'a> {
    pub(super) fn new(settings: &'a [Setting]) -> Result<Self, Diagnostic> {
        match settings.iter().find(|each| !KEYS.contains(&&*each.key)) {
            Some(Setting { key, location, .. }) => {
                Err(Diagnostic::new(format!("a descriptor has no key `{key}`"))
                    .at(location.clone())
                    .suggest(key, KEYS))
            }
            None => Ok(Self(settings)),
        }
    }

    fn find(&self, key: &str) -> Option<&'a Setting> {
        self.0.iter().find(|setting| setting.key == key)
    }

    pub(super) fn error(&self, key: &str, message: &str) -> Diagnostic {
        match self.find(key) {
            Some(setting) => Diagnostic::new(message).at(setting.location.clone()),
            None => Diagnostic::new(message),
        }
    }

    /// Whether the keys, which are of no use apart, are given.
    pub(super) fn all_or_none(&self, keys: &[&str]) -> Result<bool, Diagnostic> {
        let given = keys.iter().find(|key| self.find(key).is_some());
        let missing = keys.iter().find(|key| self.find(key).is_none());
        match (given, missing) {
            (Some(given), Some(missing)) => {
                Err(self.error(given, &format!("`{given}` needs `{missing}` too")))
            }
            _ => Ok(given.is_some()),
        }
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<&'a str>, Diagnostic> {
        match self.find(key).map(|setting| &setting.value) {
            None => Ok(None),
            Some(SettingValue::Text(text)) => Ok(Some(text)),
            Some(_) => Err(self.error(key, &format!("`{key}` takes quoted text"))),
        }
    }

    pub(super) fn number(&self, key: &str) -> Result<Option<u32>, Diagnostic> {
        match self.find(key).map(|setting| &setting.value) {
            None => Ok(None),
            Some(SettingValue::Number(number)) => Ok(Some(*number)),
            Some(_) => Err(self.error(key, &format!("`{key}` takes a number"))),
        }
    }

    pub(super) fn numbers(&self, key: &str) -> Result<Option<&'a [u32]>, Diagnostic> {
        match self.find(key).map(|setting| &setting.value) {
            None => Ok(None),
            Some(SettingValue::Numbers(numbers)) => Ok(Some(numbers)),
            Some(_) => Err(self.error(key, &format!("`{key}` takes a list, such as `[1, 5..8]`"))),
        }
    }

    pub(super) fn choice<T: Copy>(
        &self,
        key: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, Diagnostic> {
        let Some(text) = self.text(key)? else {
            return Ok(None);
        };
        let chosen = choices.iter().find(|(name, _)| *name == text);
        chosen.map(|(_, value)| Some(*value)).ok_or_else(|| {
            let names = Vec::from_iter(choices.iter().map(|(name, _)| format!("\"{name}\"")));
            (self.error(key, &format!("`{key}` can't be \"{text}\"")))
                .help(format!("choose {}", names.join(" or ")))
        })
    }
}
