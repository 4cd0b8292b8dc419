//! Sets of kinds of operations, by which a pass sees at once that a function has nothing for it.

use crate::{Intrinsic, Op};

bitflags::bitflags! {
    /// Some of the kinds of operation that passes look for. See [`Function::may_have`](crate::Function::may_have).
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Kinds: u16 {
        /// [`Op::Alloca`].
        const SLOT = 1;
        /// [`Op::Load`].
        const LOAD = 1 << 1;
        /// [`Op::Store`].
        const STORE = 1 << 2;
        /// [`Op::Copy`].
        const COPY = 1 << 3;
        /// [`Op::Fill`].
        const FILL = 1 << 4;
        /// [`Op::Call`].
        const CALL = 1 << 5;
        /// [`Op::Phi`].
        const PHI = 1 << 6;
        /// [`Op::Select`].
        const SELECT = 1 << 7;
        /// [`Op::Branch`].
        const BRANCH = 1 << 8;
        /// [`Op::Switch`].
        const SWITCH = 1 << 9;
        /// [`Op::Assume`].
        const ASSUME = 1 << 10;
        /// [`Op::Funclet`].
        const FUNCLET = 1 << 11;
        /// [`Intrinsic::Expect`] and [`Intrinsic::IsConstant`].
        const HINT = 1 << 12;
        /// [`Op::ExtractElement`].
        const LANE = 1 << 13;

        /// A store, a copy or a fill.
        const WRITE = Self::STORE.bits() | Self::COPY.bits() | Self::FILL.bits();
        /// A branch or a switch.
        const CHOICE = Self::BRANCH.bits() | Self::SWITCH.bits();
    }
}

impl Kinds {
    /// The kind of `op`, or none.
    #[inline]
    pub(crate) fn of(op: &Op) -> Self {
        let is_hint =
            matches!(op, Op::Intrinsic { intrinsic: Intrinsic::Expect | Intrinsic::IsConstant, .. });
        // Without guards, this match is one lookup in a table.
        let kind = match op {
            Op::Alloca { .. } => Self::SLOT,
            Op::Load { .. } => Self::LOAD,
            Op::Store { .. } => Self::STORE,
            Op::Copy { .. } => Self::COPY,
            Op::Fill { .. } => Self::FILL,
            Op::Call { .. } => Self::CALL,
            Op::Phi { .. } => Self::PHI,
            Op::Select { .. } => Self::SELECT,
            Op::Branch { .. } => Self::BRANCH,
            Op::Switch { .. } => Self::SWITCH,
            Op::Assume { .. } => Self::ASSUME,
            Op::Funclet { .. } => Self::FUNCLET,
            Op::ExtractElement { .. } => Self::LANE,
            _ => Self::empty(),
        };
        if is_hint { Self::HINT } else { kind }
    }
}
