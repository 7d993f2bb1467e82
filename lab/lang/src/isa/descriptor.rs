//! A base's `descriptor`, as keys and values. The target gives the keys their meaning.

use super::released;
use crate::Location;
use crate::elaborate::modules::Role;
use crate::elaborate::value::Value;
use crate::elaborate::{Checked, Elaborator, Language};
use crate::limits;
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprKind, Name};

/// One `key = value;` of a descriptor.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: String,
    pub value: SettingValue,
    /// Where its key is.
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SettingValue {
    Text(String),
    Number(u32),
    Numbers(Vec<u32>),
}

impl Elaborator<'_> {
    pub(crate) fn declare_descriptor(
        &mut self,
        settings: &[(Name, Expr)],
        span: Span,
    ) -> Checked<()> {
        if self.modules[self.loading[0]].role != Role::Root {
            return Err(self
                .error(span, "only a base has a descriptor")
                .help("move this into the base's file"));
        }
        if std::mem::replace(&mut self.descriptor_is_settled, true) {
            return Err(self
                .error(span, "the base's descriptor is already settled")
                .help("declare it once, before anything reads `base_family` or `base_tuning`")
                .help("to change the descriptor of an included base, edit a copy of that base"));
        }
        for (key, value) in settings {
            if (self.isa.descriptor.iter()).any(|earlier| earlier.key == *key.text) {
                return Err(self.error(key.span, format!("`{}` is given twice", key.text)));
            }
            let setting = Setting {
                key: key.text.to_string(),
                value: self.setting_value(value)?,
                location: self.files.locate(key.span),
            };
            self.isa.to_mut().descriptor.push(setting);
        }
        Ok(())
    }

    /// Text, a number, or a list of numbers and ranges.
    fn setting_value(&mut self, value: &Expr) -> Checked<SettingValue> {
        let ExprKind::Array(items) = &value.kind else {
            return Ok(match self.evaluate(value, None)? {
                Value::Text(text) => SettingValue::Text(text.to_string()),
                _ => SettingValue::Number(self.count(value, u32::MAX as usize)? as u32),
            });
        };
        let mut numbers = Vec::new();
        for item in items {
            let ExprKind::Range(range) = &item.kind else {
                numbers.push(self.count(item, u32::MAX as usize)? as u32);
                continue;
            };
            let (Some(start), Some(end), None) = (&range.start, &range.end, &range.step) else {
                return Err(self.error(item.span, "a range here has both ends and no step"));
            };
            let start = self.count(start, limits::REGISTERS)? as u32;
            let end = self.count(end, limits::REGISTERS)? as u32;
            numbers.extend(start..end + u32::from(range.inclusive));
        }
        Ok(SettingValue::Numbers(numbers))
    }

    /// From here on the descriptor is fixed. A base that has declared none may be an old copy.
    pub(crate) fn settle_descriptor(&mut self) -> Checked<()> {
        if self.language == Language::Instructions
            && !std::mem::replace(&mut self.descriptor_is_settled, true)
        {
            self.isa.to_mut().descriptor = released::descriptor(&self.isa, self.resolver)?;
        }
        Ok(())
    }

    /// The text that the descriptor gives `key`, which is empty if it gives none.
    pub(crate) fn descriptor_text(&mut self, key: &str) -> Checked<Value> {
        self.settle_descriptor()?;
        let setting = (self.isa.descriptor.iter()).find(|setting| setting.key == key);
        Ok(Value::Text(match setting.map(|setting| &setting.value) {
            Some(SettingValue::Text(text)) => text.as_str().into(),
            _ => "".into(),
        }))
    }
}
