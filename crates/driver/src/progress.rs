//! What the driver remembers of a function from one pass to the next, so as to skip those that have nothing to do.
//!
//! The passes that have seen the function are a set and not a count of edits, so that it does not depend on how the
//! function came to be as it is. The cache and worlds compare it.

use midge_ir::{Function, Kinds};
use midge_transforms::{Changed, Context};

use crate::pipeline::{Action, Skipping, VARIANTS, VariantId};

/// One bit for each of [`VARIANTS`].
type VariantSet = u128;

const _: () = assert!(VARIANTS.len() <= VariantSet::BITS as usize);

const POINTWISE: VariantSet = {
    let (mut set, mut at) = (0, 0);
    while at < VARIANTS.len() {
        set |= (matches!(VARIANTS[at].action, Action::Pointwise(_)) as VariantSet) << at;
        at += 1;
    }
    set
};

/// What a function's earlier phases have established.
#[derive(Clone, Copy, PartialEq, Default)]
pub(crate) struct Progress {
    /// The passes that have seen the function as it is now, and so need not run again.
    pub settled: VariantSet,
    /// Whether the function is to be changed only as far as `alwaysinline` demands.
    pub is_exempt: bool,
    /// Whether nothing has changed since the function was compacted.
    pub is_compact: bool,
}

impl Progress {
    pub fn new(function: &Function, context: &Context) -> Self {
        let attributes = context.module.function_attributes(function.signature);
        // Funclets tie blocks together in ways that the passes do not keep.
        let has_funclets = function.may_have(Kinds::FUNCLET);
        Self { settled: 0, is_compact: false, is_exempt: has_funclets || attributes.make_body_opaque() }
    }

    /// Whether `variant` has nothing to do in the function as it is.
    pub fn is_settled(&self, variant: VariantId) -> bool {
        self.settled & 1 << variant.0 != 0
    }

    /// Notes that `variant` has run.
    pub fn record(&mut self, variant: VariantId, changed: Changed, skipping: Skipping) {
        let own = 1 << variant.0;
        self.settled |= own;
        if changed == Changed::Yes {
            self.is_compact = false;
            self.settled &= match (skipping, variant.get().action) {
                (Skipping::Unchanged, _) => 0,
                (Skipping::Unpromising, Action::Cleaning(_)) => own | POINTWISE,
                (Skipping::Unpromising, _) => own,
            };
        }
    }

    /// Notes that the function has changed between phases.
    pub fn disturb(&mut self) {
        (self.settled, self.is_compact) = (0, false);
    }

    /// Compacts a function whose blocks are still in order.
    pub fn compact(&mut self, function: &mut Function) {
        function.compact();
        self.is_compact = true;
    }
}
