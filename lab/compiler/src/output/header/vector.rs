//! Wrappers for a vector instruction, with a name for each of RVV's types, as its intrinsics have.

use std::fmt::Write;

use cyclesmith_lang::isa::vector::{ELEMENT_BITS, Grouping, Placement, Shape, Vector};
use cyclesmith_lang::isa::{Access, Instruction, OperandKind};

use super::{first_result, wrapper};

/// LMUL, by the logarithm of its eighths.
const GROUPINGS: [&str; 7] = ["mf8", "mf4", "mf2", "m1", "m2", "m4", "m8"];
/// A C type has the same registers at any VLEN, so it has to suit the least.
const LEAST_LENGTH: u32 = 128;
const GREATEST_LENGTH: u32 = 1024;

pub(super) const OPENING: &str = r#"
/* A vector instruction has a wrapper for each type, such as NAME_u32m1, which takes the
   length last. One that ends in _m takes a mask first. */
#include <riscv_vector.h>

/* Older versions of Clang have no names for these, and take it that all assembly changes them. */
#if defined __clang__ && __clang_major__ < 19
#define INSN_VECTOR_STATE "cc"
#else
#define INSN_VECTOR_STATE "vl", "vtype"
#endif
"#;

/// What a macro for any type needs beyond a scalar instruction's.
pub(super) struct General<'a> {
    pub(super) vector: &'a Vector,
    pub(super) is_masked: bool,
}

impl General<'_> {
    pub(super) fn shape(&self, operand: usize) -> Option<Shape> {
        self.vector.widest().shapes[operand]
    }

    /// Whether a result has to stay clear of the sources and the mask.
    pub(super) fn is_apart(&self, result: usize) -> bool {
        let width = |operand| self.shape(operand).map(|shape| shape.bits);
        let mut operands = self.vector.widest().vectors();
        self.is_masked
            || self.vector.apart
            || self.vector.apart_from.is_some()
            || operands.any(|(operand, _)| width(operand) != width(result))
    }
}

pub(super) fn is_v0(kind: OperandKind) -> bool {
    matches!(
        kind,
        OperandKind::Register {
            first: 0,
            count: 1,
            ..
        }
    )
}

/// `None` if C has no such type.
fn c_type(shape: Shape, grouping: Grouping) -> Option<String> {
    if shape.bits == 1 {
        return Some(format!(
            "vbool{}_t",
            8 * grouping.element_bits / grouping.eighths
        ));
    }
    let eighths = shape.eighths(Grouping {
        register_bits: LEAST_LENGTH,
        ..grouping
    });
    let name = GROUPINGS.get(eighths.checked_ilog2()? as usize)?;
    (shape.bits <= 8 * eighths).then(|| format!("vuint{}{name}_t", shape.bits))
}

/// The type of each vector operand, if the instruction is legal under this grouping.
fn c_types(vector: &Vector, grouping: Grouping) -> Option<Vec<String>> {
    let lane = vector.lane(grouping.element_bits)?;
    let holds_a_group = grouping.most_elements() >= lane.group() as u32
        && grouping.element_bits <= 8 * grouping.eighths;
    let types = lane.vectors().map(|(_, shape)| c_type(shape, grouping));

    types.collect::<Option<_>>().filter(|_| holds_a_group)
}

pub(super) fn wrappers(
    instruction: &Instruction,
    vector: &Vector,
    name: &str,
    word: &str,
) -> Result<String, &'static str> {
    let mut shapes = vector.widest().vectors();
    if shapes.any(|(_, shape)| shape.placement == Placement::Fields && shape.parts > 1) {
        return Err("it takes segments");
    }
    let mut text = String::new();
    for is_masked in [false, true]
        .into_iter()
        .filter(|&masked| !masked || vector.mask.is_some())
    {
        let suffix = if is_masked { "_m" } else { "" };
        let general = format!("{name}_any{suffix}");
        text += &wrapper(
            instruction,
            &general,
            word,
            Some(&General { vector, is_masked }),
        )?;
        let own = parameters(instruction, vector, is_masked, None);
        let passed = parameters(instruction, vector, is_masked, Some(u8::from(!is_masked)));
        for (element_bits, (size, grouping_name)) in ELEMENT_BITS
            .into_iter()
            .flat_map(|bits| (0..).zip(GROUPINGS).map(move |each| (bits, each)))
        {
            let grouping = Grouping {
                element_bits,
                eighths: 1 << size,
                register_bits: GREATEST_LENGTH,
            };
            if let Some(types) = c_types(vector, grouping) {
                let _ = writeln!(
                    text,
                    "#define {name}_u{element_bits}{grouping_name}{suffix}({own}) {general}(\"e{element_bits}, {grouping_name}\", {}, {passed})",
                    types.join(", ")
                );
            }
        }
    }
    Ok(text)
}

/// The mask, the operands but a plain first result, and the length. `mask_bit` is the field that says whether there is a mask.
fn parameters(
    instruction: &Instruction,
    vector: &Vector,
    is_masked: bool,
    mask_bit: Option<u8>,
) -> String {
    let operands = instruction
        .operands
        .iter()
        .enumerate()
        .filter_map(|(index, operand)| match operand.kind.access() {
            _ if vector.mask == Some(index) => mask_bit.map(|bit| bit.to_string()),
            Access::Out if first_result(instruction) == Some(index) => None,
            _ => Some(format!("{}_", operand.name)),
        });
    let mask = is_masked.then(|| "insn_mask".to_owned());
    Vec::from_iter(
        mask.into_iter()
            .chain(operands)
            .chain(["insn_length".into()]),
    )
    .join(", ")
}
