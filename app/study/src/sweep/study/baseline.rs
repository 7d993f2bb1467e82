//! `[baseline]`: the value of each list that its speedups are measured from.

use cyclesmith_lang::Diagnostic;
use toml::de::DeValue;

use super::{Axis, Item, Reader, text, value};

impl Reader<'_> {
    /// A key is a list's column, which TOML nests at each dot.
    pub(super) fn baselines(
        &self,
        prefix: &str,
        item: &Item<'_>,
        axes: &mut [Axis],
        seen: &mut Vec<String>,
    ) -> Result<(), Diagnostic> {
        let DeValue::Table(table) = item.get_ref() else {
            return Err(self
                .error(
                    item.span(),
                    "`baseline` must say which list each value is from",
                )
                .help(
                    "write a line such as `baseline.machine = \"4w\"` or `baseline.isa = \"rv64\"`",
                ));
        };
        for (key, item) in table {
            let name = format!("{prefix}{}", key.get_ref());
            if item.get_ref().is_table() {
                self.baselines(&format!("{name}."), item, axes, seen)?;
                continue;
            }
            if seen.contains(&name) {
                return Err(self.error(key.span(), format!("`{name}` is given twice")));
            }
            let columns = Vec::from_iter(
                axes.iter()
                    .filter(|axis| axis.has_baseline())
                    .map(Axis::column),
            );
            let Some(axis) =
                (axes.iter_mut()).find(|axis| axis.has_baseline() && axis.column() == name)
            else {
                let help = match columns.is_empty() {
                    true => "speedups are along a list of several machines, instruction sets or settings, and this study has none".into(),
                    false => format!("it has speedups along {}", columns.join(", ")),
                };
                return Err(self
                    .error(
                        key.span(),
                        format!("this study has no speedups along `{name}`"),
                    )
                    .suggest(&name, columns.iter().map(String::as_str))
                    .help(help));
            };
            let values = Vec::from_iter(axis.values.iter().map(text));
            let chosen = value(axis.role, item.get_ref()).ok();
            let place =
                chosen.and_then(|chosen| values.iter().position(|each| *each == text(&chosen)));
            axis.baseline = place.ok_or_else(|| {
                (self.error(item.span(), "a baseline must be one value of its list"))
                    .help(format!("`{name}` has {}", values.join(", ")))
            })?;
            seen.push(name);
        }
        Ok(())
    }
}
