//! Arguments for a kernel that works on numbers: its sample's, or the user's in the same layout.

use cyclesmith_lang::kernel::{Entry, Interpreter, Length, Program, Test, TestInput};

use super::job::inputs;
use super::{Kernel, Message, Request};
use crate::Error;

type Arguments = Vec<Vec<u8>>;

/// `bytes` in pieces, whose lengths add up to its own.
pub(super) fn split<'a>(mut bytes: &'a [u8], lengths: &[usize]) -> Vec<&'a [u8]> {
    let pieces = lengths.iter().map(|&length| bytes.split_off(..length));
    pieces.flatten().collect()
}

/// The entry points that a sample calls, in order, less a `keygen` that makes the keys for the others.
pub(super) fn subjects(sample: &Test) -> impl Iterator<Item = &str> {
    let mut inputs = sample.calls.iter().flat_map(|call| &call.inputs);
    let passes_outputs_on = inputs.any(|input| matches!(input, TestInput::Output(_)));
    let entries = sample.calls.iter().map(|call| call.entry.as_str());
    entries.filter(move |&entry| !(passes_outputs_on && entry == "keygen"))
}

/// Those of key setup, and those of the operation.
pub(super) fn arguments(
    kernel: &Kernel,
    sample: &Test,
    setup: Option<&Entry>,
    entry: &Entry,
    request: Request,
) -> Result<(Arguments, Arguments), Error> {
    let name = &kernel.subject.name;
    let refuse = |cause: &str| Err(Error::Usage(format!("{name} {cause}")));
    if request.iv.is_some() {
        return refuse("takes no IV");
    }
    let input = match request.input {
        Message::Given(bytes) => Some(bytes),
        Message::About(_) => None,
        Message::Seeded(_) => return refuse("is timed by the operation; leave out `--bytes`"),
    };
    let usual = |entry| first_inputs(&kernel.program, sample, entry);
    let key = match (setup, request.key) {
        (Some(setup), None) => usual(setup)?,
        (Some(setup), Some(key)) => {
            cut(&key, setup, &usual(setup)?, "key").map_err(Error::Usage)?
        }
        (None, Some(_)) => {
            return refuse(&format!(
                "has no key setup; give `--input` what `{}` takes: {}",
                entry.name,
                layout(entry, &usual(entry)?)
            ));
        }
        (None, None) => Vec::new(),
    };
    let inputs = match input {
        Some(input) => cut(&input, entry, &usual(entry)?, "input").map_err(Error::Failed)?,
        None => usual(entry)?,
    };
    Ok((key, inputs))
}

/// What the sample first passes to `entry`.
fn first_inputs(program: &Program, sample: &Test, entry: &Entry) -> Result<Arguments, Error> {
    let name = &entry.name;
    let place = sample.calls.iter().position(|call| call.entry == *name);
    let place = place.ok_or_else(|| {
        let test = &sample.name;
        Error::Failed(format!("test \"{test}\" never calls `{name}`; add a call"))
    })?;
    let mut interpreter = Interpreter::new(program);
    Ok(sample.inputs(place, |entry, inputs| interpreter.call(entry, inputs))?)
}

/// The lengths that the last input may have, if it can vary. The others are as long as the sample's.
fn open_end(entry: &Entry) -> Option<Length> {
    let length = inputs(entry).last()?.length;
    matches!(length, Length::Range { .. }).then_some(length)
}

fn layout(entry: &Entry, usual: &Arguments) -> String {
    let mut lengths = Vec::from_iter(usual.iter().map(|input| Length::Fixed(input.len())));
    if let (Some(last), Some(open)) = (lengths.last_mut(), open_end(entry)) {
        *last = open;
    }
    let parts = inputs(entry).into_iter().zip(lengths);
    let parts = parts.map(|(parameter, length)| format!("{} ({length})", parameter.name));
    parts.collect::<Vec<_>>().join(", then ")
}

/// `given`, cut as `usual` is.
fn cut(given: &[u8], entry: &Entry, usual: &Arguments, what: &str) -> Result<Arguments, String> {
    let mut lengths: Vec<usize> = usual.iter().map(Vec::len).collect();
    if let (Some((last, others)), Some(open)) = (lengths.split_last_mut(), open_end(entry))
        && let Some(rest) = given.len().checked_sub(others.iter().sum())
        && open.allows(rest)
    {
        *last = rest;
    }
    if given.len() != lengths.iter().sum::<usize>() {
        return Err(format!(
            "the {what} is {} bytes long, but `{}` takes {}",
            given.len(),
            entry.name,
            layout(entry, usual)
        ));
    }
    Ok(split(given, &lengths).into_iter().map(Vec::from).collect())
}
