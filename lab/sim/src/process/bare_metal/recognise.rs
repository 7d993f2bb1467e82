//! Tells a bare-metal program from a Linux one, which an ELF header does not.

use cyclesmith_target::Architecture;

use super::semihosting::CALL;
use crate::process::Program;

const ECALL: u32 = 0x0000_0073;
/// `csrw mtvec, REGISTER`.
const SETS_HANDLER: u32 = 0x3050_1073;
const SOURCE_FIELD: u32 = 0x1f << 15;

impl Program<'_> {
    /// Whether it talks to a debugger, handles its own traps, or has no way to call a kernel.
    pub fn is_bare_metal(&self) -> bool {
        let has = |wanted: &dyn Fn(u32) -> bool| {
            let mut places = (self.code.iter()).flat_map(|code| code.array_windows().step_by(2));
            places.any(|&bytes| wanted(u32::from_le_bytes(bytes)))
        };
        self.abi.architecture == Architecture::RiscV
            && !self.names_linux
            && (self.mailboxes[0].is_some()
                || has(&|bits| bits == CALL[0] || bits & !SOURCE_FIELD == SETS_HANDLER)
                || !has(&|bits| bits == ECALL))
    }
}
