//! C wrappers on RISC-V's `.insn`, through which a stock compiler calls an extension's instructions.

mod vector;

use std::fmt::Write;

use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::vector::READ_ELEMENT;
use cyclesmith_lang::isa::{Access, Effect, Encoding, Instruction, Meaning, Op, OperandKind};
use cyclesmith_lang::ops::mask;
use cyclesmith_target::{Architecture, Extension, records};

use self::vector::General;

/// Where `.insn r4` puts its registers. `.insn r` has the first three.
const REGISTER_PLACES: [u32; 4] = [7, 15, 20, 27];
const FRAME_POINTER: u32 = 8;

/// A C header with a wrapper for each instruction of `extension`.
///
/// # Errors
/// If the base is not RISC-V, or no instruction can be wrapped.
pub fn c_header(extension: &Extension) -> Result<String, Diagnostic> {
    let isa = extension.isa_name();
    if extension.descriptor().architecture() != Some(Architecture::RiscV) {
        return Err(Diagnostic::new(format!("there is no C header for `{isa}`"))
            .help("only RISC-V's assembler has `.insn`: use the base `rv64` or `rv32`"));
    }
    let word_bits = extension.isa().word_bits;
    let mut text = format!(
        "/* Written by `cyclesmith compile --emit header`. Run what includes it with\n   --isa {}\n   \
         A wrapper takes the operands in order, and an immediate must be a constant. */\n\
         #pragma once\n\n#include <stdint.h>\n\n\
         #if defined __riscv_xlen && __riscv_xlen != {word_bits}\n\
         #error \"these wrappers are for RV{word_bits}: write the header again for this base\"\n\
         #endif\n",
        isa.replace("*/", "* /")
    );
    if extension
        .instructions()
        .iter()
        .any(|each| each.vector.is_some())
    {
        text += vector::OPENING;
    }
    let (mut refusals, word) = (Vec::new(), format!("uint{word_bits}_t"));
    for (instruction, name) in extension.instructions().iter().zip(extension.identifiers()) {
        let wrapped = match &instruction.vector {
            Some(vector) => vector::wrappers(instruction, vector, &name, &word),
            None => wrapper(instruction, &name, &word, None),
        };
        let _ = match wrapped {
            Ok(wrapper) => write!(text, "\n{wrapper}"),
            Err(reason) => {
                refusals.push((instruction, reason));
                writeln!(text, "\n/* There is no {name}: {reason}. */")
            }
        };
    }
    match refusals[..] {
        [(first, reason), ..] if refusals.len() == extension.instructions().len() => Err(
            Diagnostic::new(format!("C can't call `{}`: {reason}", first.mnemonic))
                .at(first.location.clone()),
        ),
        _ => Ok(text),
    }
}

/// The instruction's bits as a constant expression in C, with zeros for its registers.
fn bits(instruction: &Instruction, encoding: &Encoding) -> String {
    let mut text = format!("{:#010x}u", encoding.bits);
    for field in &encoding.fields {
        let operand = &instruction.operands[field.operand];
        if let OperandKind::Immediate { .. } = operand.kind {
            let (low, kept, place) = (field.operand_bit, mask(field.width), field.position);
            let _ = write!(
                text,
                " | ((uint64_t)({}_) >> {low} & {kept}) << {place}",
                operand.name
            );
        }
    }
    text
}

/// The assembler's text, and the constants that it names.
fn assembly(
    instruction: &Instruction,
    encoding: &Encoding,
    general: Option<&General>,
) -> Result<(String, Vec<String>), &'static str> {
    let mut registers = [None; 4];
    for (index, operand) in instruction.operands.iter().enumerate() {
        let OperandKind::Register { file, count, .. } = operand.kind else {
            continue;
        };
        if general.is_some_and(|general| general.shape(index).is_some()) {
            let is_barred = instruction.barred_registers(index).next().is_some();
            if is_barred || (count != 32 && !vector::is_v0(operand.kind)) {
                return Err("it does not take every vector register");
            }
        } else if (file, count) != (0, 32) {
            return Err("it does not take every general register");
        }
        for field in encoding
            .fields
            .iter()
            .filter(|field| field.operand == index)
        {
            let place = REGISTER_PLACES
                .iter()
                .position(|&place| (place, 5) == (field.position, field.width));
            registers[place.ok_or("a register is not where `.insn` can put it")?] =
                Some(&operand.name);
        }
    }
    let mut constants = Vec::new();
    let mut constant = |place: u32, width: u32| {
        constants.push(format!(
            "[f{place}] \"i\"(insn_bits >> {place} & {})",
            mask(width)
        ));
        format!("%[f{place}]")
    };
    let (format, places) = if registers[3].is_some() {
        ("r4", 4)
    } else {
        ("r", 3)
    };
    let mut fields = vec![
        constant(0, 7),
        constant(12, 3),
        constant(25, if places == 4 { 2 } else { 7 }),
    ];
    for (register, place) in registers.into_iter().zip(REGISTER_PLACES).take(places) {
        fields.push(register.map_or_else(
            || format!("x{}", constant(place, 5)),
            |name| format!("%[r_{name}]"),
        ));
    }
    let mut lines = vec![format!(".insn {format} {}", fields.join(", "))];
    lines.extend(records::directives(instruction).into_iter().flatten());
    Ok((lines.join("\n").escape_default().to_string(), constants))
}

/// Operands that are held in one register each, since a C compiler can't be told which to avoid.
#[derive(Default)]
struct Pins {
    taken: Vec<u32>,
    /// They come after every argument is evaluated, since a call there would overwrite them.
    declarations: Vec<String>,
}

impl Pins {
    /// The variable that carries `local`, of the type `word`, in a register that its `where` clauses allow.
    fn hold(
        &mut self,
        instruction: &Instruction,
        operand: usize,
        (word, local): (&str, &str),
        is_read: bool,
    ) -> Result<String, &'static str> {
        let barred = Vec::from_iter(instruction.barred_registers(operand));
        // No compiler chooses the register that holds zero.
        if barred.iter().all(|&register| register == 0) {
            return Ok(local.into());
        }
        let mut usable = (5..32).filter(|&register| register != FRAME_POINTER);
        let register =
            usable.find(|register| !barred.contains(register) && !self.taken.contains(register));
        let register = register.ok_or("its `where` clauses leave C no register")?;
        self.taken.push(register);
        let initial = if is_read {
            format!(" = {local}")
        } else {
            String::new()
        };
        self.declarations.push(format!(
            "register {word} {local}_x{register} __asm__(\"x{register}\"){initial};"
        ));
        Ok(format!("{local}_x{register}"))
    }
}

fn is_pure(meaning: &Meaning) -> bool {
    let computes = |op: &Op| match op {
        Op::Builtin { name, .. } => name == READ_ELEMENT,
        op => matches!(op, Op::Compute(_) | Op::Operand(_) | Op::Lookup { .. }),
    };
    (meaning.effects.iter()).all(|effect| matches!(effect, Effect::Write { .. }))
        && meaning.nodes.iter().all(|node| computes(&node.op))
}

fn first_result(instruction: &Instruction) -> Option<usize> {
    (instruction.operands.iter()).position(|operand| operand.kind.access() != Access::In)
}

/// A macro, since an immediate must be a constant even without optimisation. Its value is the
/// first result, and each later result is stored through a pointer. That of a vector instruction
/// first takes the text of `vtype`, the type of each vector and any mask, and last the length.
fn wrapper(
    instruction: &Instruction,
    name: &str,
    word: &str,
    general: Option<&General>,
) -> Result<String, &'static str> {
    let meaning = instruction.logic();
    let encoding = instruction.encoding.as_ref();
    let encoding = encoding
        .filter(|encoding| encoding.width == 32)
        .ok_or("it is not 32 bits long")?;
    if meaning
        .effects
        .iter()
        .any(|effect| matches!(effect, Effect::Jump { .. }))
    {
        return Err("it jumps");
    }
    let (assembly, constants) = assembly(instruction, encoding, general)?;
    let (mut parameters, mut checks, mut locals) = (Vec::new(), Vec::new(), Vec::new());
    let (mut outputs, mut inputs, mut after) = (Vec::new(), Vec::new(), Vec::new());
    let (mut value, mut pins, mut saves) = (None, Pins::default(), Vec::new());
    let mut types = Vec::new();
    for (index, operand) in instruction.operands.iter().enumerate() {
        // The underscore keeps an operand's name from being a word of C.
        let (own, parameter) = (&operand.name, format!("{}_", operand.name));
        // Named for the wrapper, so that no argument is likely to mean another variable by it.
        let local = format!("{name}_{own}");
        let of_vectors = general.filter(|general| general.shape(index).is_some());
        let class = match of_vectors {
            Some(_) if vector::is_v0(operand.kind) => "vm",
            Some(_) => "vr",
            None => "r",
        };
        let (word, cast) = match of_vectors {
            Some(_) => (format!("insn_type_{own}"), String::new()),
            None => (word.to_owned(), format!("({word})")),
        };
        let word = word.as_str();
        types.extend(of_vectors.map(|_| word.to_owned()));
        match operand.kind {
            OperandKind::Immediate { width, signed } => {
                let bias = if signed { 1_u64 << (width - 1) } else { 0 };
                let mut fits = format!("(uint64_t)({parameter}) + {bias}u <= {}u", mask(width));
                for (_, barred) in instruction
                    .excluded
                    .iter()
                    .filter(|(operand, _)| *operand == index)
                {
                    let _ = write!(fits, " && (({parameter}) & {}) != {barred}", mask(width));
                }
                checks.push(format!(
                    "_Static_assert({fits}, \"{name}: {own} is out of range\");"
                ));
            }
            OperandKind::Register {
                access: Access::In, ..
            } => {
                locals.push(format!("{word} {local} = {cast}({parameter});"));
                let held = pins.hold(instruction, index, (word, &local), true)?;
                inputs.push(format!("[r_{own}] \"{class}\"({held})"));
            }
            OperandKind::Register { access, .. } => {
                let (updated, first) = (access == Access::InOut, value.is_none());
                let through = if first { "" } else { "*" };
                locals.push(match updated {
                    true => format!("{word} {local} = {through}({parameter});"),
                    false => format!("{word} {local};"),
                });
                let held = pins.hold(instruction, index, (word, &local), updated)?;
                let is_apart = of_vectors.is_some_and(|general| general.is_apart(index));
                outputs.push(format!(
                    "[r_{own}] \"{}{}{class}\"({held})",
                    if updated { '+' } else { '=' },
                    if is_apart { "&" } else { "" }
                ));
                saves.extend((held != local).then(|| format!("{local} = {held};")));
                after.extend((!first).then(|| format!("*({parameter}) = {local};")));
                value.get_or_insert(format!("{local};"));
                if first && !updated {
                    continue;
                }
            }
        }
        parameters.push(parameter);
    }
    let (mut clobbers, mut setting) = (Vec::new(), "");
    if let Some(general) = general {
        types.insert(0, "insn_vtype".into());
        types.extend(general.is_masked.then(|| "insn_mask".into()));
        parameters = [types, parameters, vec!["insn_length".into()]].concat();
        locals.push(format!("{word} {name}_length = (insn_length);"));
        inputs.push(format!("[length] \"r\"({name}_length)"));
        inputs.extend(general.is_masked.then(|| "\"vm\"(insn_mask)".into()));
        clobbers.push("INSN_VECTOR_STATE");
        setting = r#""vsetvli zero, %[length], " insn_vtype ", ta, ma\n" "#;
    }
    let is_pure = is_pure(meaning);
    clobbers.extend((!is_pure).then_some("\"memory\""));
    let qualifier = if is_pure { "" } else { " volatile" };
    let clobbers = match clobbers.is_empty() {
        true => String::new(),
        false => format!(" : {}", clobbers.join(", ")),
    };
    let bits = format!("({})", bits(instruction, encoding));
    let statement = [
        format!("__asm__{qualifier}({setting}\"{assembly}\""),
        format!("    : {}", outputs.join(", ")),
        format!(
            "    : {}{clobbers});",
            [inputs, constants]
                .concat()
                .join(", \\\n          ")
                .replace("insn_bits", &bits)
        ),
    ];
    let lines = checks
        .into_iter()
        .chain(locals)
        .chain(pins.declarations)
        .chain(statement)
        .chain(saves)
        .chain(after)
        .chain(value);
    let body: String = lines.map(|line| format!("    {line} \\\n")).collect();
    Ok(format!(
        "#define {name}({}) __extension__({{ \\\n{body}}})\n",
        parameters.join(", ")
    ))
}
