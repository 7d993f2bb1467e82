//! Arguments for a kernel that works on numbers: its sample's, or the user's in the same layout.

use cyclesmith_lang::kernel::{Entry, Test};

use super::job::inputs;
use super::{Message, Request};
use crate::Error;

type Arguments = Vec<Vec<u8>>;

/// `bytes` in pieces, whose lengths add up to its own.
pub(super) fn split<'a>(mut bytes: &'a [u8], lengths: &[usize]) -> Vec<&'a [u8]> {
    let pieces = lengths.iter().map(|&length| bytes.split_off(..length));
    pieces.flatten().collect()
}

/// Those of key setup, and those of the operation.
pub(super) fn arguments(
    name: &str,
    sample: &Test,
    setup: Option<&Entry>,
    entry: &Entry,
    request: Request,
) -> Result<(Arguments, Arguments), Error> {
    let refuse = |cause: &str| Err(Error::Usage(format!("{name} {cause}")));
    if request.iv.is_some() {
        return refuse("takes no IV");
    }
    let input = match request.input {
        Message::Given(bytes) => Some(bytes),
        Message::About(_) => None,
        Message::Seeded(_) => return refuse("is timed by the operation; leave out `--bytes`"),
    };
    let key = match (setup, request.key) {
        (Some(setup), key) => of_entry(sample, setup, "key", key, Error::Usage)?,
        (None, Some(_)) => return refuse("takes no key"),
        (None, None) => Vec::new(),
    };
    Ok((key, of_entry(sample, entry, "input", input, Error::Failed)?))
}

/// What the sample first passes to `entry`, or else `given`, cut to the same lengths.
fn of_entry(
    sample: &Test,
    entry: &Entry,
    what: &str,
    given: Option<Vec<u8>>,
    refusal: fn(String) -> Error,
) -> Result<Arguments, Error> {
    let name = &entry.name;
    let call = sample.calls.iter().find(|call| call.entry == *name);
    let call = call.ok_or_else(|| {
        let test = &sample.name;
        Error::Failed(format!("test \"{test}\" never calls `{name}`; add a call"))
    })?;
    let Some(given) = given else {
        return Ok(call.inputs.clone());
    };
    let lengths: Vec<usize> = call.inputs.iter().map(Vec::len).collect();
    if given.len() != lengths.iter().sum::<usize>() {
        let parts = inputs(entry).into_iter().zip(&lengths);
        let parts = parts.map(|(parameter, length)| format!("{} ({length} bytes)", parameter.name));
        return Err(refusal(format!(
            "the {what} is {} bytes long, but `{name}` takes {}",
            given.len(),
            parts.collect::<Vec<_>>().join(", then ")
        )));
    }
    Ok(split(&given, &lengths).into_iter().map(Vec::from).collect())
}
