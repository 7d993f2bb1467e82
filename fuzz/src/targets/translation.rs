//! The part of [`fast_paths`](super::fast_paths) that sets translated code against the interpreter.
//! It draws no machine, and so tries far more programs.

pub(super) use super::fast_paths::seeds;
use super::fast_paths::{Choices, WAYS, compare, random_base};

/// True if the program got far.
pub(super) fn check(input: &[u8]) -> bool {
    let choices = &mut Choices::new(input);
    let (target, _, words) = random_base(choices);
    let timed = choices.one_in(4);
    let (instructions, _) = compare(&target, &words, &[(timed, &WAYS[..1])], choices);
    instructions > 1000
}
