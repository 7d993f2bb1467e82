//! Runs a kernel directly: the reference that compiled code is checked against.

use super::lanes::LaneWatch;
use super::{Access, Call, Entry, Failure, Op, OriginId, Program, RegionKind, Statement};
use crate::Diagnostic;
use crate::isa::{self, Effect, OperandKind};
use crate::ops::{BinaryOp, Compute, NodeId, mask};

/// Steps that any call may take, and more for each byte that it is given.
const BASE_STEPS: u64 = 500_000_000;
const STEPS_PER_BYTE: u64 = 20_000;

/// A kernel's state between calls.
pub struct Interpreter<'a> {
    program: &'a Program,
    memory: Vec<Cells>,
    /// For each region, the one that holds its elements and where in that they start.
    homes: Vec<(usize, u128)>,
    /// The values of each routine's nodes. No routine is running twice at once.
    frames: Vec<Vec<u128>>,
    machine_state: Vec<Vec<u128>>,
    lanes: LaneWatch,
    step_limit: Option<u64>,
}

/// A region's elements, and which have been set.
#[derive(Default)]
struct Cells {
    values: Values,
    set: Vec<bool>,
}

enum Values {
    Bytes(Vec<u8>),
    Words(Vec<u128>),
}

impl Default for Values {
    fn default() -> Self {
        Self::Bytes(Vec::new())
    }
}

impl Cells {
    fn new(width: u32, words: &[u128], set: bool) -> Self {
        let values = match width {
            8 => Values::Bytes(words.iter().map(|&word| word as u8).collect()),
            _ => Values::Words(words.to_vec()),
        };
        Self {
            values,
            set: vec![set; words.len()],
        }
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program) -> Self {
        let memory = program.regions.iter().map(|region| match &region.kind {
            RegionKind::Constant(words) | RegionKind::State(words) => {
                Cells::new(region.width, words, true)
            }
            RegionKind::Buffer(length) => Cells::new(region.width, &vec![0; *length], false),
            RegionKind::Parameter => Cells::default(),
        });
        let machine_state = program
            .states
            .iter()
            .map(|state| vec![0; state.length])
            .collect();
        Self {
            program,
            memory: memory.collect(),
            homes: (0..program.regions.len())
                .map(|region| (region, 0))
                .collect(),
            frames: (program.routines.iter())
                .map(|routine| starting_values(&routine.code, &[]))
                .collect(),
            machine_state,
            lanes: LaneWatch::default(),
            step_limit: None,
        }
    }

    /// Stops any call after `steps` operations, in place of a limit that grows with its input.
    #[must_use]
    pub fn with_step_limit(mut self, steps: u64) -> Self {
        self.step_limit = Some(steps);
        self
    }

    /// The elements of a `state`, as the calls so far have left them.
    pub fn state(&self, region: usize) -> Option<Vec<u128>> {
        let is_state = matches!(self.program.regions[region].kind, RegionKind::State(_));
        is_state.then(|| match &self.memory[region].values {
            Values::Bytes(bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
            Values::Words(words) => words.clone(),
        })
    }

    /// Calls an entry point with an argument for each input, and returns its outputs.
    ///
    /// # Errors
    /// If the arguments do not fit, or the kernel indexes out of range, reads what it has not
    /// written, fails an assertion, leaves output unwritten or does not end.
    pub fn call(&mut self, name: &str, inputs: &[&[u8]]) -> Result<Vec<Vec<u8>>, Diagnostic> {
        let program = self.program;
        let entry = program.entry(name).ok_or_else(|| {
            Diagnostic::new(format!("the kernel has no entry point `{name}`")).suggest(
                name,
                program.entries.iter().map(|entry| entry.name.as_str()),
            )
        })?;
        let lengths = entry.lengths(inputs).map_err(|message| {
            Diagnostic::new(message).at(program.origin(entry.origin).location.clone())
        })?;
        let mut given = inputs.iter();
        for (parameter, &length) in entry.parameters.iter().zip(&lengths) {
            let input = if parameter.output { None } else { given.next() };
            let bytes = input.map_or_else(|| vec![0; length], |input| input.to_vec());
            self.memory[parameter.region] = Cells {
                values: Values::Bytes(bytes),
                set: vec![input.is_some(); length],
            };
        }
        let bytes = inputs.iter().map(|input| input.len() as u64).sum::<u64>();
        let limit = self
            .step_limit
            .unwrap_or(BASE_STEPS + STEPS_PER_BYTE * bytes);
        // The call before may have failed in one.
        self.lanes.end_loop();
        Run {
            interpreter: self,
            entry,
            values: starting_values(entry, &lengths),
            steps: 0,
            limit,
        }
        .block(&entry.body)?;

        let mut outputs = Vec::new();
        for parameter in entry.parameters.iter().filter(|parameter| parameter.output) {
            let cells = std::mem::take(&mut self.memory[parameter.region]);
            if let Some(byte) = cells.set.iter().position(|&set| !set) {
                return Err(Diagnostic::new(format!(
                    "`{name}` never writes byte {byte} of `{}`",
                    parameter.name
                ))
                .at(parameter.location.clone())
                .help("an entry point must fill each of its outputs"));
            }
            if let Values::Bytes(bytes) = cells.values {
                outputs.push(bytes);
            }
        }
        Ok(outputs)
    }
}

fn starting_values(entry: &Entry, lengths: &[usize]) -> Vec<u128> {
    let values = entry.nodes.iter().map(|node| match node.op {
        Op::Compute(Compute::Constant(value)) => value,
        Op::Length(parameter) => lengths[parameter] as u128,
        _ => 0,
    });
    values.collect()
}

/// One call in progress.
struct Run<'a, 'b> {
    interpreter: &'b mut Interpreter<'a>,
    entry: &'a Entry,
    values: Vec<u128>,
    steps: u64,
    limit: u64,
}

impl Run<'_, '_> {
    fn value(&self, id: NodeId) -> u128 {
        self.values[id.index()]
    }

    #[cold]
    fn fault(&self, origin: OriginId, message: impl Into<String>) -> Diagnostic {
        let program = self.interpreter.program;
        let origin = program.origin(origin);
        let error = Diagnostic::new(message).at(origin.location.clone());
        match origin.caller {
            Some(caller) => error.related(program.origin(caller).location.clone(), "in this call"),
            None => error,
        }
    }

    fn block(&mut self, block: &[Statement]) -> Result<(), Diagnostic> {
        self.steps += block.len() as u64 + 1;
        for statement in block {
            match statement {
                Statement::Define(id) => {
                    let node = self.entry.node(*id);
                    self.values[id.index()] = match node.op {
                        Op::Compute(compute) => compute
                            .evaluate(node.width, |id| (self.value(id), self.entry.node(id).width)),
                        Op::Load(access) => self.load(access, node.width, node.origin)?,
                        Op::Length(_) | Op::Variable | Op::Address { .. } => continue,
                    };
                }
                Statement::Store {
                    access,
                    value,
                    origin,
                } => self.store(*access, *value, *origin)?,
                Statement::If {
                    condition,
                    then,
                    otherwise,
                    merges,
                    ..
                } => {
                    let taken = self.value(*condition) == 1;
                    self.block(if taken { then } else { otherwise })?;
                    for merge in merges {
                        self.values[merge.node.index()] =
                            self.value(if taken { merge.then } else { merge.otherwise });
                    }
                }
                Statement::Loop {
                    variables,
                    body,
                    repeat,
                    in_lanes,
                    origin,
                } => {
                    let mut carried: Vec<u128> = variables
                        .iter()
                        .map(|variable| self.value(variable.initial))
                        .collect();
                    loop {
                        for (variable, &value) in variables.iter().zip(&carried) {
                            self.values[variable.node.index()] = value;
                        }
                        if *in_lanes {
                            self.interpreter.lanes.start_pass();
                        }
                        self.block(body)?;
                        if self.value(*repeat) == 0 {
                            break;
                        }
                        self.steps += variables.len() as u64;
                        self.check_steps(*origin)?;
                        for (variable, value) in variables.iter().zip(&mut carried) {
                            *value = self.value(variable.next);
                        }
                    }
                    if *in_lanes {
                        self.interpreter.lanes.end_loop();
                    }
                }
                Statement::Elementwise {
                    instruction,
                    arguments,
                    results,
                    ..
                } => self.elementwise(*instruction, arguments, results),
                Statement::Instruction {
                    instruction,
                    arguments,
                    results,
                    origin,
                } => {
                    self.instruction(*instruction, arguments, results)
                        .map_err(|message| self.fault(*origin, message))?;
                }
                Statement::Check {
                    holds,
                    failure,
                    origin,
                } if self.value(*holds) == 0 => {
                    let message = match failure {
                        Failure::Index { index, length } => {
                            format!(
                                "index {} is out of range for {} elements",
                                self.value(*index),
                                self.value(*length)
                            )
                        }
                        Failure::Message(message) => message.to_string(),
                    };
                    return Err(self.fault(*origin, message));
                }
                Statement::Check { .. } => {}
                Statement::Call(call) => self.call(call)?,
                Statement::Unset(region) => {
                    let set = &mut self.interpreter.memory[*region].set;
                    self.steps += set.len() as u64 / 64;
                    set.fill(false);
                    self.interpreter.lanes.forget(*region);
                }
            }
        }
        Ok(())
    }

    fn check_steps(&self, origin: OriginId) -> Result<(), Diagnostic> {
        if self.steps <= self.limit {
            return Ok(());
        }
        Err(self
            .fault(origin, format!("still running after {} steps", self.limit))
            .help("check that this loop, and those around it, can end"))
    }

    fn call(&mut self, call: &Call) -> Result<(), Diagnostic> {
        self.check_steps(call.origin)?;
        let program = self.interpreter.program;
        let routine = &program.routines[call.routine];
        let mut values = std::mem::take(&mut self.interpreter.frames[call.routine]);
        for (input, &argument) in routine.inputs.iter().zip(&call.arguments) {
            values[input.index()] = self.value(argument);
        }
        for (reference, &access) in routine.references.iter().zip(&call.references) {
            self.interpreter.homes[reference.region] = self.locate(access);
        }
        let mut callee = Run {
            interpreter: self.interpreter,
            entry: &routine.code,
            values,
            steps: self.steps,
            limit: self.limit,
        };
        let outcome = callee.block(&routine.code.body);
        let Run { values, steps, .. } = callee;
        self.steps = steps;
        for (result, given) in call.results.iter().zip(&routine.results) {
            self.values[result.index()] = values[given.index()];
        }
        self.interpreter.frames[call.routine] = values;
        outcome.map_err(|error| {
            error.related_up_to(
                3,
                program.origin(call.origin).location.clone(),
                "in this call",
            )
        })
    }

    /// The region that holds an access's first element, and its place there.
    fn locate(&self, access: Access) -> (usize, u128) {
        let (region, first) = self.interpreter.homes[access.region];
        let index = access.index.map_or(0, |index| self.value(index));
        let word_bits = self.interpreter.program.word_bits;
        (
            region,
            BinaryOp::Add.apply(index, first.wrapping_add(access.offset as u128), word_bits),
        )
    }

    /// The region and the elements that an access of `width` bits covers.
    fn elements(
        &mut self,
        access: Access,
        (width, writes): (u32, bool),
        origin: OriginId,
    ) -> Result<(usize, std::ops::Range<usize>), Diagnostic> {
        let (index, start) = self.locate(access);
        let region = &self.interpreter.program.regions[index];
        let count = (width >> region.width.trailing_zeros()) as usize;
        if start.saturating_add(count as u128) > self.interpreter.memory[index].set.len() as u128 {
            return Err(self.fault(
                origin,
                format!("this reaches past the end of `{}`", region.name),
            ));
        }
        let elements = start as usize..start as usize + count;
        if let Some(shared) = self
            .interpreter
            .lanes
            .clash(index, elements.clone(), writes)
        {
            return Err(self
                .fault(
                    origin,
                    format!(
                        "one lane writes element {shared} of `{}`, and another uses it",
                        region.name
                    ),
                )
                .help("the passes of a `lanes for` must be independent; or use a plain `for`"));
        }
        Ok((index, elements))
    }

    fn load(&mut self, access: Access, width: u32, origin: OriginId) -> Result<u128, Diagnostic> {
        let (region, range) = self.elements(access, (width, false), origin)?;
        let cells = &self.interpreter.memory[region];
        if let Some(unset) = range.clone().find(|&element| !cells.set[element]) {
            let name = &self.interpreter.program.regions[region].name;
            return Err(self
                .fault(
                    origin,
                    format!("element {unset} of `{name}` is read before it is written"),
                )
                .help("buffers and outputs start unset"));
        }
        let append = |word: u128, &byte: &u8| word << 8 | u128::from(byte);
        Ok(match &cells.values {
            Values::Words(words) => words[range.start],
            Values::Bytes(bytes) if access.big_endian => bytes[range].iter().fold(0, append),
            Values::Bytes(bytes) => bytes[range].iter().rev().fold(0, append),
        })
    }

    fn store(&mut self, access: Access, value: NodeId, origin: OriginId) -> Result<(), Diagnostic> {
        let (region, range) =
            self.elements(access, (self.entry.node(value).width, true), origin)?;
        let value = self.value(value);
        let cells = &mut self.interpreter.memory[region];
        cells.set[range.clone()].fill(true);
        match &mut cells.values {
            Values::Words(words) => words[range.start] = value,
            Values::Bytes(bytes) => {
                let bytes = &mut bytes[range];
                bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
                if access.big_endian {
                    bytes.reverse();
                }
            }
        }
        Ok(())
    }

    fn elementwise(&mut self, instruction: usize, arguments: &[NodeId], results: &[NodeId]) {
        let (_, instruction) = &self.interpreter.program.instructions[instruction];
        let lane = instruction
            .vector
            .as_ref()
            .and_then(|vector| vector.lane(self.entry.node(results[0]).width));
        let lane = lane.expect("the call was checked");
        self.steps += lane.meaning.nodes.len() as u64;
        let values =
            instruction.apply_to_elements(lane, arguments.iter().map(|&id| self.value(id)));
        for (result, value) in results.iter().zip(values) {
            self.values[result.index()] = value;
        }
    }

    fn instruction(
        &mut self,
        instruction: usize,
        arguments: &[NodeId],
        results: &[NodeId],
    ) -> Result<(), String> {
        let program = self.interpreter.program;
        let (_, instruction) = &program.instructions[instruction];
        let (mut arguments, mut results) = (arguments.iter(), results.iter());
        let operands: Vec<(u128, Option<&NodeId>)> = (instruction.operands.iter())
            .map(|operand| {
                let access = match operand.kind {
                    OperandKind::Register { access, .. } => access,
                    OperandKind::Immediate { .. } => isa::Access::In,
                };
                let argument = if access == isa::Access::Out {
                    None
                } else {
                    arguments.next()
                };
                let result = if access == isa::Access::In {
                    None
                } else {
                    results.next()
                };
                (argument.map_or(0, |&id| self.value(id)), result)
            })
            .collect();
        let place = |state: usize, index: u128| {
            let isa::State { name, length, .. } = &program.states[state];
            let fits = usize::try_from(index).ok().filter(|index| index < length);
            fits.ok_or_else(|| {
                format!(
                    "`{}` reaches past the end of `{name}`",
                    instruction.mnemonic
                )
            })
        };
        let machine_state = &mut self.interpreter.machine_state;
        let values = instruction.meaning.evaluate(|node, values| match node.op {
            isa::Op::Operand(operand) => Ok(operands[operand].0),
            isa::Op::State { state, index } => {
                Ok(machine_state[state][place(state, values[index.index()])?])
            }
            _ => Err(format!(
                "`{}` cannot be called by name",
                instruction.mnemonic
            )),
        })?;
        self.steps += values.len() as u64;
        for effect in &instruction.meaning.effects {
            match *effect {
                Effect::Write { operand, value } => {
                    if let Some(result) = operands[operand].1 {
                        self.values[result.index()] =
                            values[value.index()] & mask(program.word_bits);
                    }
                }
                Effect::WriteState {
                    condition,
                    state,
                    index,
                    value,
                } if condition.is_none_or(|condition| values[condition.index()] == 1) => {
                    machine_state[state][place(state, values[index.index()])?] =
                        values[value.index()];
                }
                _ => {}
            }
        }
        Ok(())
    }
}
