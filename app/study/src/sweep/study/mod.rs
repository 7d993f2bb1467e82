//! A study file: the axes whose every combination is a point.

mod baseline;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use cyclesmith_lang::{Diagnostic, Source};
use cyclesmith_target::files;
use cyclesmith_target::machine::is_run_time_key;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::Error;
use crate::sort::sorted_by;

const KEYS: [&str; 13] = [
    "title",
    "algorithms",
    "machines",
    "isas",
    "small",
    "parameters",
    "set",
    "operations",
    "warm",
    "ad_bytes",
    "bytes",
    "baseline",
    "area",
];
const MOST_POINTS: usize = 1_000_000;
const MOST_AXES: usize = 256;
/// Each is synthesised, and is a point on one chart.
const MOST_DESIGNS: usize = 100;
const USUAL_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Algorithm,
    Machine,
    Isa,
    Small,
    Parameter,
    Field,
    Operation,
    Warm,
    AdBytes,
    Bytes,
}

impl Role {
    /// Whether its values change the processor.
    pub(super) fn is_hardware(self) -> bool {
        matches!(self, Self::Machine | Self::Isa | Self::Field)
    }

    /// Whether its values change only what is run, and not the code.
    pub(super) fn keeps_the_code(self) -> bool {
        matches!(
            self,
            Self::Operation | Self::Warm | Self::AdBytes | Self::Bytes
        )
    }
}

#[derive(Debug)]
pub(super) struct Axis {
    pub(super) role: Role,
    /// A machine's key or a kernel's parameter, or else the column's name.
    pub(super) name: String,
    pub(super) values: Vec<Value>,
    /// The place of the value that speedups are measured from.
    pub(super) baseline: usize,
}

impl Axis {
    /// Whether its values are several ways to do the same work.
    pub(super) fn has_baseline(&self) -> bool {
        let is_work = matches!(
            self.role,
            Role::Algorithm | Role::Operation | Role::AdBytes | Role::Bytes
        );
        self.values.len() > 1 && !is_work
    }

    pub(super) fn may_change_the_code(&self) -> bool {
        !(self.role.keeps_the_code() || self.role == Role::Field && is_run_time_key(&self.name))
    }

    pub(super) fn column(&self) -> String {
        match self.role {
            Role::Parameter => format!("parameters.{}", self.name),
            _ => self.name.clone(),
        }
    }
}

/// A value as `--set` would have it.
pub(super) fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

#[derive(Debug)]
pub struct Study {
    pub(super) source: Arc<Source>,
    pub(super) title: String,
    /// In the order of [`Role`]. The last changes fastest from point to point.
    pub(super) axes: Vec<Axis>,
    pub(super) wants_area: bool,
}

/// One combination, as a value for each axis.
pub(super) struct Point<'a>(pub(super) Vec<(&'a Axis, &'a Value)>);

impl<'a> Point<'a> {
    pub(super) fn all(&self, role: Role) -> impl Iterator<Item = (&'a str, &'a Value)> {
        (self.0.iter())
            .filter(move |(axis, _)| axis.role == role)
            .map(|&(axis, value)| (axis.name.as_str(), value))
    }

    pub(super) fn name(&self, role: Role) -> Option<&'a str> {
        self.all(role).find_map(|(_, value)| value.as_str())
    }

    pub(super) fn size(&self, role: Role) -> Option<u64> {
        self.all(role).find_map(|(_, value)| value.as_u64())
    }

    pub(super) fn is(&self, role: Role) -> bool {
        self.all(role).any(|(_, value)| *value == true)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.size(Role::Bytes).unwrap_or(USUAL_BYTES)
    }
}

impl Study {
    pub fn load(path: &Path) -> Result<Self, Error> {
        Ok(Self::parse(files::read(path).map_err(Error::unopened)?)?)
    }

    pub(super) fn parse(source: Arc<Source>) -> Result<Self, Diagnostic> {
        let study = Reader(&source).study()?;
        let mut sizes = study.axes.iter().map(|axis| axis.values.len());
        let points = sizes.try_fold(1, usize::checked_mul);
        if points.is_none_or(|points| points > MOST_POINTS) {
            let message = format!("this study has more than {MOST_POINTS} points");
            let error = Diagnostic::new(message).at(source.at(0..0));
            return Err(error.help("every combination is a point: shorten a list, or split it up"));
        }
        Ok(study)
    }

    pub fn points(&self) -> usize {
        self.stride(0)
    }

    /// The points that share a value of every axis before `axis`.
    pub(super) fn stride(&self, axis: usize) -> usize {
        let sizes = self.axes[axis..].iter().map(|axis| axis.values.len());
        sizes.product()
    }

    /// How many points after one with an axis's first value comes the same point with `value`.
    pub(super) fn offset(&self, axis: usize, value: usize) -> usize {
        value * self.stride(axis + 1)
    }

    /// The place of a point's value on an axis.
    fn value(&self, point: usize, axis: usize) -> usize {
        point / self.stride(axis + 1) % self.axes[axis].values.len()
    }

    pub(super) fn point(&self, index: usize) -> Point<'_> {
        let axes = self.axes.iter().enumerate();
        let values = axes.map(|(place, axis)| (axis, &axis.values[self.value(index, place)]));
        Point(values.collect())
    }

    /// The first of the points that are compiled as this one is.
    pub(super) fn first_with_code_of(&self, point: usize) -> usize {
        let axes = (0..self.axes.len()).filter(|&axis| self.axes[axis].may_change_the_code());
        axes.map(|axis| self.offset(axis, self.value(point, axis)))
            .sum()
    }
}

/// How many processors the axes describe.
pub(super) fn designs(axes: &[Axis]) -> usize {
    let hardware = axes.iter().filter(|axis| axis.role.is_hardware());
    hardware.fold(1, |count, axis| count.saturating_mul(axis.values.len()))
}

type Item<'a> = Spanned<DeValue<'a>>;

struct Reader<'a>(&'a Arc<Source>);

impl Reader<'_> {
    fn error(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.0.at(span))
    }

    fn study(&self) -> Result<Study, Diagnostic> {
        let table = DeTable::parse(self.0.text()).map_err(|error| {
            let message = format!("this is not valid TOML: {}", error.message());
            (self.error(error.span().unwrap_or(0..0), message))
                .help("write `key = [value, ...]`, with quotes around anything but a plain number")
        })?;
        let table = table.into_inner();
        if let Some(key) = (table.keys()).find(|key| !KEYS.contains(&key.get_ref().as_ref())) {
            let name = key.get_ref();
            return Err(self
                .error(key.span(), format!("a study has no key `{name}`"))
                .suggest(name, KEYS)
                .help(format!(
                    "it has {}; a machine's keys go under [set]",
                    KEYS.join(", ")
                )));
        }

        let mut axes = Vec::new();
        for (key, role, name, example) in [
            ("algorithms", Role::Algorithm, "algorithm", "aes-128-cbc"),
            ("machines", Role::Machine, "machine", "4w"),
        ] {
            let item = table.get(key).ok_or_else(|| {
                (self.error(0..0, format!("this study names no {key}")))
                    .help(format!("add `{key} = [\"{example}\"]`, above any [table]"))
            })?;
            axes.push(self.axis(role, name, item)?);
        }
        if let Some(item) = table.get("isas") {
            axes.push(self.axis(Role::Isa, "isa", item)?);
        }
        if let Some(item) = table.get("small") {
            axes.push(self.axis(Role::Small, "small", item)?);
        }
        for (key, role) in [("parameters", Role::Parameter), ("set", Role::Field)] {
            if let Some(item) = table.get(key) {
                self.nested(role, "", item, &mut axes)?;
            }
        }
        for (key, role, name, usual) in [
            ("operations", Role::Operation, "operation", None),
            ("warm", Role::Warm, "warm", None),
            ("ad_bytes", Role::AdBytes, "ad_bytes", None),
            ("bytes", Role::Bytes, "bytes", Some(USUAL_BYTES)),
        ] {
            match table.get(key) {
                Some(item) => axes.push(self.axis(role, name, item)?),
                None => axes.extend(usual.map(|usual| Axis {
                    role,
                    name: name.into(),
                    values: vec![usual.into()],
                    baseline: 0,
                })),
            }
        }

        let title = match table.get("title") {
            Some(item) => (item.get_ref().as_str().map(str::to_owned))
                .ok_or_else(|| self.error(item.span(), "`title` takes text in quotes"))?,
            None => (Path::new(self.0.name()).file_stem().unwrap_or_default())
                .to_string_lossy()
                .into_owned(),
        };
        if let Some(item) = table.get("baseline") {
            self.baselines("", item, &mut axes, &mut Vec::new())?;
        }
        Ok(Study {
            source: Arc::clone(self.0),
            title,
            wants_area: (table.get("area")).map_or(Ok(false), |item| self.area(item, &axes))?,
            axes,
        })
    }

    fn area(&self, item: &Item<'_>, axes: &[Axis]) -> Result<bool, Diagnostic> {
        match item.get_ref().as_bool() {
            Some(true) if designs(axes) > MOST_DESIGNS => Err(self
                .error(item.span(), format!("area is for at most {MOST_DESIGNS} designs"))
                .help("each machine with each instruction set and each setting under [set] is one: shorten a list")),
            Some(wanted) => Ok(wanted),
            None => Err(self.error(item.span(), "this must be `true` or `false`, without quotes")),
        }
    }

    /// An axis for each key under `item`, in the order written, with dots between nested names.
    fn nested(
        &self,
        role: Role,
        prefix: &str,
        item: &Item<'_>,
        axes: &mut Vec<Axis>,
    ) -> Result<(), Diagnostic> {
        let DeValue::Table(table) = item.get_ref() else {
            return Err(self
                .error(item.span(), "this must be a table of keys and their values")
                .help("write `[set]` or `[parameters]`, then lines such as `window = [32, 64]`"));
        };
        let entries = Vec::from_iter(table.iter());
        let entries = sorted_by(entries, |a, b| a.0.span().start.cmp(&b.0.span().start));
        for (key, item) in entries {
            let name = format!("{prefix}{}", key.get_ref());
            if let DeValue::Table(_) = item.get_ref() {
                self.nested(role, &format!("{name}."), item, axes)?;
            } else if role == Role::Field && name == "isa" {
                return Err(self
                    .error(key.span(), "instruction sets have a list of their own")
                    .help("write `isas = [...]`, above [set]"));
            } else if role == Role::Field && KEYS.contains(&name.as_str()) {
                return Err(self
                    .error(key.span(), format!("`{name}` is not a machine's key"))
                    .help("move this line above [set]"));
            } else if axes.len() >= MOST_AXES {
                return Err(self
                    .error(key.span(), format!("a study has at most {MOST_AXES} keys"))
                    .help("put those that have one value in a machine file"));
            } else if (axes.iter()).any(|axis| axis.role == role && axis.name == name) {
                return Err(self.error(key.span(), format!("`{name}` is given twice")));
            } else {
                axes.push(self.axis(role, &name, item)?);
            }
        }
        Ok(())
    }

    /// One value stands for a list of one.
    fn axis(&self, role: Role, name: &str, item: &Item<'_>) -> Result<Axis, Diagnostic> {
        let items = match item.get_ref() {
            DeValue::Array(items) => &items[..],
            _ => std::slice::from_ref(item),
        };
        if items.is_empty() {
            return Err(self
                .error(item.span(), "this list is empty, which leaves no points")
                .help("give it a value, or remove the line"));
        }
        let mut seen = std::collections::HashSet::new();
        let mut values = Vec::new();
        for item in items {
            let value = value(role, item.get_ref()).map_err(|why| self.error(item.span(), why))?;
            if !seen.insert(text(&value)) {
                return Err(self.error(item.span(), "this value is in the list already"));
            }
            values.push(value);
        }
        let name = name.into();
        Ok(Axis {
            role,
            name,
            values,
            baseline: 0,
        })
    }
}

fn value(role: Role, item: &DeValue<'_>) -> Result<Value, String> {
    let value = match item {
        DeValue::String(text) => Value::from(text.trim()),
        DeValue::Boolean(truth) => Value::from(*truth),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_err(|_| "this number is too large")?
            .into(),
        DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
        _ => Value::Null,
    };
    match (role, &value) {
        (_, Value::Null) => Err("a list holds plain numbers, or text in quotes".into()),
        (Role::Bytes | Role::AdBytes, _) => {
            match cyclesmith_text::units::parse_bytes(&text(&value))
                .map_err(|error| error.to_string())?
            {
                0 if role == Role::Bytes => Err("a message needs at least one byte".into()),
                bytes => Ok(bytes.into()),
            }
        }
        (Role::Small | Role::Warm, Value::Bool(_)) => Ok(value),
        (Role::Small | Role::Warm, _) => {
            Err("this must be `true` or `false`, without quotes".into())
        }
        (Role::Parameter, Value::Bool(truth)) => Ok(i64::from(*truth).into()),
        (Role::Parameter, _) if value.is_i64() => Ok(value),
        (Role::Parameter, _) => Err("a parameter takes whole numbers".into()),
        (Role::Field, _) | (_, Value::String(_)) => Ok(value),
        _ => Err("this must be a name in quotes".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(rest: &str) -> Result<Study, Diagnostic> {
        let text = format!("algorithms = ['rc4', 'bf-cbc']\nmachines = '4w'\n{rest}");
        Study::parse(Source::new("s.toml", text))
    }

    #[test]
    fn points_run_through_every_combination_in_the_order_written() {
        let rest = "bytes = [8, '1KiB']\n[set]\nwindow = [16, 'unlimited']\nunits.alu.count = 2";
        let study = parse(rest).unwrap();
        let show = |index| {
            let values = study.point(index).0.into_iter();
            Vec::from_iter(values.map(|(axis, value)| format!("{}={}", axis.name, text(value))))
        };
        assert_eq!(study.points(), 8);
        assert_eq!(
            show(3).join(" "),
            "algorithm=rc4 machine=4w window=unlimited units.alu.count=2 bytes=1024"
        );
        assert_eq!(show(4)[0], "algorithm=bf-cbc");
    }

    #[test]
    fn mistakes_are_pointed_at() {
        let ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
        let huge: String = (0..30).map(|key| format!("set.k{key} = {ten}\n")).collect();
        for (rest, line, message) in [
            ("isa = 'alpha'", 3, "`isas`"),
            ("bytes = []", 3, "empty"),
            ("bytes = ['4KiB', 4096]", 3, "already"),
            ("bytes = -1", 3, "not a size"),
            ("warm = 'yes'", 3, "`true` or `false`"),
            ("isas = [64]", 3, "name in quotes"),
            ("set = 4", 3, "must be a table"),
            ("[set]\nbytes = 64", 4, "above [set]"),
            ("[set]\nwindow = [[1]]", 4, "plain numbers"),
            ("[set]\n'l2.ways' = 1\nl2.ways = 2", 5, "twice"),
            ("[parameters]\nrounds = 1.5", 4, "whole numbers"),
            ("bytes = 4KiB", 3, "not valid TOML"),
            ("area = 'yes'", 3, "`true` or `false`"),
            (&format!("area = true\n{huge}"), 3, "at most 100 designs"),
            ("baseline = '4w'", 3, "which list"),
            ("baseline.machine = '4w'", 3, "no speedups along `machine`"),
            ("baseline.algorithm = 'rc4'", 3, "no speedups along"),
            ("set.window = [8, 16]\nbaseline.windw = 8", 4, "`window`"),
            ("set.window = [8, 16]\nbaseline.window = 4", 4, "has 8, 16"),
            (
                "set.a.b = [1, 2]\nbaseline = { a.b = 1, 'a.b' = 2 }",
                4,
                "twice",
            ),
            (&huge, 1, "more than 1000000 points"),
        ] {
            let error = parse(rest).unwrap_err();
            assert_eq!(error.location().unwrap().line(), line, "{error}");
            assert!(error.to_string().contains(message), "{error}");
        }
    }
}
