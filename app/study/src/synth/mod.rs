//! `synth`: the delay, area and power of a machine, or of an extension's instructions.

mod instructions;
mod machine;

pub use cyclesmith_hardware::synthesis::{DEFAULT_FEATURE_NM, Library};

pub use self::instructions::{Cost, costs, library, verilog};
pub use self::machine::{Gates, is_synthesised_whole, machine_library};
