//! What each parameter of an operation is for.

use super::{Length, Parameter};
use crate::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The input by whose length the operation is timed.
    Message,
    /// The one other input whose length can vary.
    AssociatedData,
    /// Any other input. One called `key`, `iv`, `nonce` or `tag` is this even if its length can vary.
    Fixed,
    Output,
}

/// The message is the input whose length an output has; or else, of those whose length can vary if
/// there are any, the one called `input` or `message`, or the last.
///
/// # Errors
/// If more than two inputs have lengths that can vary.
pub fn roles(parameters: &[Parameter]) -> Result<Vec<Role>, Diagnostic> {
    let inputs = (0..parameters.len()).filter(|&place| !parameters[place].output);
    let varies = |&place: &usize| {
        let Parameter { name, length, .. } = &parameters[place];
        matches!(length, Length::Range { .. }) && !matches!(&**name, "key" | "iv" | "nonce" | "tag")
    };
    let mut candidates = Vec::from_iter(inputs.clone().filter(varies));
    if candidates.is_empty() {
        candidates.extend(inputs);
    }
    let message = candidates.iter().copied().max_by_key(|&place| {
        let follows = |other: &Parameter| other.output && other.length == Length::SameAs(place);
        let is_named = matches!(&*parameters[place].name, "input" | "message");
        (parameters.iter().any(follows), is_named)
    });
    let mut roles = Vec::new();
    for (place, parameter) in parameters.iter().enumerate() {
        roles.push(if parameter.output {
            Role::Output
        } else if Some(place) == message {
            Role::Message
        } else if !varies(&place) {
            Role::Fixed
        } else if !roles.contains(&Role::AssociatedData) {
            Role::AssociatedData
        } else {
            let cause = "only the message and the associated data may vary in length";
            return Err(Diagnostic::new(cause)
                .at(parameter.location.clone())
                .help(format!(
                    "give it a length, as in `{}: &[u8; 16]`",
                    parameter.name
                )));
        });
    }
    Ok(roles)
}

/// Whether `parameter`, of the entry point `entry`, is an operation's associated data.
pub(super) fn is_associated_data(entry: &super::Entry, parameter: &Parameter) -> bool {
    let roles = roles(&entry.parameters).unwrap_or_default();
    let mut each = entry.parameters.iter().zip(roles);
    !entry.name.starts_with("setup")
        && each.any(|(other, role)| other.name == parameter.name && role == Role::AssociatedData)
}
