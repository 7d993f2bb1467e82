//! How a study's lists are named on charts, and how those that a chart doesn't show split it into several.

use cyclesmith_report::figures;

use super::study::{Axis, Role, Study, text};

impl Axis {
    pub(super) fn is_ordered(&self) -> bool {
        matches!(
            self.role,
            Role::Parameter | Role::Field | Role::AdBytes | Role::Bytes
        )
    }

    pub(super) fn title(&self) -> &str {
        match self.role {
            Role::Bytes => "message size",
            Role::AdBytes => "size of the associated data",
            Role::Isa => "instruction set",
            Role::Small => "kind of code",
            Role::Warm => "state of the caches",
            _ => &self.name,
        }
    }

    pub(super) fn label(&self, value: usize) -> String {
        let value = &self.values[value];
        match (self.role, value.as_u64()) {
            (Role::Bytes | Role::AdBytes, Some(bytes)) => figures::bytes(bytes),
            (Role::Small, _) if *value == true => "small".into(),
            (Role::Small, _) => "fast".into(),
            (Role::Warm, _) if *value == true => "warm".into(),
            (Role::Warm, _) => "cold".into(),
            _ => text(value),
        }
    }

    /// A value's label where its list is not named.
    pub(super) fn setting(&self, value: usize) -> String {
        match self.is_ordered() && self.role != Role::Bytes {
            true => format!("{} = {}", self.name, self.label(value)),
            false => self.label(value),
        }
    }
}

/// A value of each of some lists, as places in the study.
#[derive(Clone, Default)]
pub(super) struct Choice(pub(super) Vec<(usize, usize)>);

impl Choice {
    /// Every combination of the lists. Those that would make more than `most` stay at their last value.
    pub(super) fn each(study: &Study, axes: impl Iterator<Item = usize>, most: usize) -> Vec<Self> {
        let mut choices = vec![Self::default()];
        for axis in axes {
            let size = study.axes[axis].values.len();
            let values = if choices.len() * size <= most {
                0
            } else {
                size - 1
            }..size;
            choices = Vec::from_iter(choices.iter().flat_map(|Self(chosen)| {
                (values.clone()).map(move |value| Self([chosen, &[(axis, value)][..]].concat()))
            }));
        }
        choices
    }

    /// The first point that has these values. Choices from different lists add up.
    pub(super) fn offset(&self, study: &Study) -> usize {
        let offsets = self
            .0
            .iter()
            .map(|&(axis, value)| study.offset(axis, value));
        offsets.sum()
    }

    pub(super) fn only(&self, keep: impl Fn(usize) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .copied()
                .filter(|&(axis, _)| keep(axis))
                .collect(),
        )
    }

    /// Without the lists that have one value.
    pub(super) fn varying(&self, study: &Study) -> Self {
        self.only(|axis| study.axes[axis].values.len() > 1)
    }

    pub(super) fn describe(&self, study: &Study) -> String {
        let settings = self
            .0
            .iter()
            .map(|&(axis, value)| study.axes[axis].setting(value));
        Vec::from_iter(settings).join(", ")
    }

    /// What tells its chart's file from those of the other choices.
    pub(super) fn words(&self, study: &Study) -> Vec<String> {
        let word = |(axis, value): (usize, usize)| {
            let axis = &study.axes[axis];
            match axis.role {
                Role::Small | Role::Warm => axis.label(value),
                _ => text(&axis.values[value]),
            }
        };
        self.varying(study).0.into_iter().map(word).collect()
    }
}
