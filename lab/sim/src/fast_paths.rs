//! The two ways in which the simulator saves work. Neither changes any result.

/// When a fast path is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    Never,
    #[default]
    WhereItPays,
    /// From the first instruction and whatever it costs, so that short tests reach it.
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FastPaths {
    /// Blocks run as the host's own code.
    pub translation: Policy,
    /// What a block did to the pipeline is remembered, and replayed.
    pub memoisation: Policy,
}

impl FastPaths {
    /// The interpreter and the plain timing model, against which the rest is checked.
    pub const NONE: Self = FastPaths {
        translation: Policy::Never,
        memoisation: Policy::Never,
    };
}

/// The instructions that took each fast path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Savings {
    pub translated: u64,
    pub replayed: u64,
}
