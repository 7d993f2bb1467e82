//! What a row says of our figure.

use std::fmt;

use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agrees,
    Higher,
    Lower,
    /// A claim that one form is faster than another is true here.
    Holds,
    Tie,
    Reversed,
    /// The row makes no claim.
    Measured,
    NotRun,
    /// The paper's text gives no figure.
    Unpublished,
}

impl Verdict {
    pub(crate) const ALL: [Self; 9] = [
        Self::Agrees,
        Self::Higher,
        Self::Lower,
        Self::Holds,
        Self::Tie,
        Self::Reversed,
        Self::Measured,
        Self::NotRun,
        Self::Unpublished,
    ];
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Agrees => "agrees",
            Self::Higher => "higher",
            Self::Lower => "lower",
            Self::Holds => "holds",
            Self::Tie => "tie",
            Self::Reversed => "reversed",
            Self::Measured => "measured",
            Self::NotRun => "not run",
            Self::Unpublished => "unpublished",
        })
    }
}

/// The kind of a published figure that is only a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    AtMost,
    AtLeast,
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AtMost => "at most",
            Self::AtLeast => "at least",
        })
    }
}

impl Serialize for Bound {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
