//! What is known of a value wherever it is used.

use crate::Int;

/// Facts about an integer, or about a pointer's address. They hold unless the value is poison.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Facts {
    /// The first value that it may have, and the one past the last. The range may wrap around.
    pub range: Option<(Int, Int)>,
    /// The bits that are known to be zero, and those that are known to be one.
    pub bits: Option<(Int, Int)>,
}
