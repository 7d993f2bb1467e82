//! Unrolling that the optimiser can't decline.

/// Repeats a block once for each listed value, which is a constant inside it. For loops whose
/// bodies are past the optimiser's size limit, or whose index must be an immediate operand.
macro_rules! unroll {
    ($index:ident in [$($value:expr),+] $body:block) => {$({
        #[allow(non_upper_case_globals)]
        const $index: usize = $value;
        $body
    })+};
}
pub(crate) use unroll;
