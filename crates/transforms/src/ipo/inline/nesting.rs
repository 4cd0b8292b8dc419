//! The inline history: the stack of inlined callees that enclose a call. It stops the inliner at a recursive cycle.

use midge_ir::Global;
use rustc_hash::FxHashSet;

/// The callees whose copies are being gone through, depth first.
#[derive(Default)]
pub(super) struct Nesting {
    /// The outermost comes first.
    path: Vec<Global>,
    members: FxHashSet<Global>,
}

impl Nesting {
    /// Goes into a copy of `callee`.
    pub fn enter(&mut self, callee: Global) {
        self.path.push(callee);
        self.members.insert(callee);
    }

    /// Leaves all but the outermost `depth` copies.
    pub fn leave_to(&mut self, depth: usize) {
        self.path.drain(depth..).for_each(|callee| _ = self.members.remove(&callee));
    }

    /// Whether one of the copies is of `callee`.
    pub fn contains(&self, callee: Global) -> bool {
        self.members.contains(&callee)
    }
}
