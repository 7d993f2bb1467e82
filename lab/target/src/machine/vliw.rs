//! The `[vliw]` table of a machine file.

use super::fields::Fields;
use super::{Limit, Machine};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vliw {
    /// Whether an instruction may be a pair of operations.
    pub combining: bool,
    /// Whether results are bypassed only within each half of the slots, and take a cycle more to
    /// reach the other half through the register file.
    pub half_crossbar: bool,
    pub code_bytes: Limit,
    pub data_bytes: Limit,
}

pub(super) fn read(fields: &mut Fields) -> Vliw {
    let mut size = |key, range| {
        let size = fields.limit(key, range).unwrap_or(Limit::Unlimited);
        if let Some(bytes) = size.finite().filter(|bytes| !bytes.is_power_of_two()) {
            let message = format!("`{key}` can't be {bytes} bytes");
            fields.reject(key, message, "give a power of two");
        }
        size
    };
    let code_bytes = size("vliw.code_size", 64..=1 << 16);
    let data_bytes = size("vliw.data_size", 1024..=1 << 15);
    Vliw {
        combining: fields
            .choice("vliw.combining", &[("true", true), ("false", false)])
            .unwrap_or(true),
        half_crossbar: fields
            .choice("vliw.bypass", &[("full", false), ("half", true)])
            .unwrap_or(false),
        code_bytes,
        data_bytes,
    }
}

impl Machine {
    /// The extra cycles that a result takes from one slot of a bundle to another.
    pub fn bypass_delay(&self, from: usize, to: usize) -> u32 {
        let width = self.issue_width.finite().unwrap_or(1) as usize;
        u32::from(self.vliw.half_crossbar && (2 * from < width) != (2 * to < width))
    }
}
