//! What a Linux program does around the kernel: which bytes it reads, calls with and writes.

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::kernel::{self, Length, Role};

use crate::output::call::EntryPoint;

/// The most data that the program takes.
const MOST_INPUT: usize = 64 << 20;
const DEFAULT_KEY_BYTES: usize = 16;

/// What the start-up code does. A step that fails prints the message and exits with 1.
pub(super) struct Script {
    pub data_pointer: u64,
    /// Its address and length.
    pub message: (u64, usize),
    pub steps: Vec<Step>,
}

pub(super) enum Step {
    ReadExactly {
        address: u64,
        bytes: usize,
    },
    /// Reads to the end of the input, whose length must be in the range.
    ReadRest {
        address: u64,
        min: usize,
        max: usize,
        step: usize,
    },
    Call {
        address: u64,
        arguments: Vec<Argument>,
    },
    Write {
        address: u64,
        length: Argument,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Argument {
    Address(u64),
    Count(usize),
    /// The length that `ReadRest` found.
    InputLength,
}

pub(super) struct Planner {
    pub steps: Vec<Step>,
    /// What standard input should hold, for the message.
    pub expected: Vec<String>,
    /// The address of the next buffer.
    pub free: u64,
    pub key_bytes: Option<usize>,
    pub ad_bytes: Option<usize>,
}

impl Planner {
    /// Reads an entry point's inputs, calls it and writes its outputs. With `rest`, one input is
    /// read last and takes all that is left: the message if its length can vary, or else the last.
    pub(super) fn call(
        &mut self,
        entry: &EntryPoint,
        address: u64,
        rest: bool,
    ) -> Result<(), Diagnostic> {
        let parameters = &entry.parameters;
        let roles = match rest {
            true => kernel::roles(parameters)?,
            false => Vec::new(),
        };
        let message = (roles.iter().position(|&role| role == Role::Message))
            .filter(|&place| matches!(parameters[place].length, Length::Range { .. }));
        let last_input = message.or(roles.iter().rposition(|&role| role != Role::Output));
        let mut last_read = None;
        let (mut arguments, mut lengths, mut writes) =
            (Vec::new(), Vec::<Argument>::new(), Vec::new());
        for (place, parameter) in entry.parameters.iter().enumerate() {
            let refuse = |message: String| Diagnostic::new(message).at(parameter.location.clone());
            let address = self.free;
            let is_rest =
                Some(place) == last_input && !matches!(parameter.length, Length::SameAs(_));
            let length = match parameter.length {
                Length::Fixed(bytes) => Argument::Count(bytes),
                Length::SameAs(other) => lengths[other],
                Length::Range { .. } if is_rest => Argument::InputLength,
                range @ Length::Range { min, .. } => {
                    let bytes = match roles.get(place) {
                        Some(Role::AssociatedData) => self.ad_bytes,
                        _ => (self.key_bytes)
                            .or(range.allows(DEFAULT_KEY_BYTES).then_some(DEFAULT_KEY_BYTES)),
                    };
                    let bytes = bytes.unwrap_or(min);
                    if !range.allows(bytes) || bytes > MOST_INPUT {
                        return Err(refuse(format!(
                            "`{}` takes {range}, not {bytes}",
                            parameter.name
                        )));
                    }
                    Argument::Count(bytes)
                }
            };
            let room = if let Argument::Count(bytes) = length {
                bytes
            } else {
                MOST_INPUT
            };
            self.free += (room as u64 + 1).next_multiple_of(64);
            match (parameter.output, parameter.length, length) {
                (true, ..) => writes.push(Step::Write { address, length }),
                (_, Length::Range { min, max, step }, Argument::InputLength) => {
                    let max = max.unwrap_or(usize::MAX).min(MOST_INPUT);
                    let expected =
                        format!("{} ({}, at most {max})", parameter.name, parameter.length);
                    let read = Step::ReadRest {
                        address,
                        min,
                        max,
                        step,
                    };
                    last_read = Some((expected, read));
                }
                (_, _, Argument::Count(bytes)) => {
                    self.expected
                        .push(format!("{} ({bytes} bytes)", parameter.name));
                    self.steps.push(if is_rest {
                        Step::ReadRest {
                            address,
                            min: bytes,
                            max: bytes,
                            step: 1,
                        }
                    } else {
                        Step::ReadExactly { address, bytes }
                    });
                }
                _ => {
                    return Err(refuse(format!(
                        "a program cannot tell where `{}` starts in its input",
                        parameter.name
                    )));
                }
            }
            lengths.push(length);
            arguments.push(Argument::Address(address));
            arguments.extend(matches!(parameter.length, Length::Range { .. }).then_some(length));
        }
        if let Some((expected, read)) = last_read {
            self.expected.push(expected);
            self.steps.push(read);
        }
        self.steps.push(Step::Call { address, arguments });
        self.steps.extend(writes);
        Ok(())
    }
}
