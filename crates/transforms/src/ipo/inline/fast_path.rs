//! Partial inlining: the tests that a large callee starts with, and the short paths from them to a return.
//!
//! ```text
//!   test ─ test ─ short work ─ return          test ─ test ─ short work ─┬─
//!     └──────┴─── long work ── return            └──────┴─── the call ───┘
//! ```
//!
//! The tests have no side effects, so the slow path need not be outlined: the copy calls the original function there,
//! which repeats the tests.
//!
//! Time: O(1), since a fast path is small.

use midge_analysis::{guessed_probabilities, instruction_size};
use midge_ir::{Block, Function, Module, Op, PointeeRole};
use smallvec::{SmallVec, smallvec};

use crate::tuning::inline::{CALL_SIZE, LARGEST_FAST_PATH, LARGEST_GUARD};
use crate::{Callee, require};

/// The most instructions that are looked at in one block, and the most blocks in a fast path.
const LONGEST_BLOCK: usize = 64;
const MOST_BLOCKS: usize = 16;

/// The blocks of a callee that are worth copying alone.
#[derive(Clone, Debug)]
pub(super) struct FastPath {
    /// The blocks. An edge leaves them only before any side effect.
    pub blocks: SmallVec<[Block; 8]>,
    /// About how many machine instructions they become.
    pub size: usize,
    /// The estimated probability that a call stays within them.
    pub share: f64,
}

impl<'a> Callee<'a> {
    /// Its fast path, if it has one.
    pub(super) fn fast_path(self, module: &Module) -> Option<&'a FastPath> {
        self.summary.fast_path.get(|| FastPath::of(module, self)).as_ref()
    }
}

impl FastPath {
    fn of(module: &Module, callee: Callee) -> Option<Self> {
        let (body, summary) = (callee.body, callee.summary);
        let is_copied = |index| {
            matches!(module.param_attributes(body.signature, index).pointee, Some((PointeeRole::ByValue, _)))
        };
        require(!summary.grows_stack && !summary.is_irreducible && !(0..body.params().len()).any(is_copied))?;
        let mut path = Self { blocks: SmallVec::new(), size: 0, share: 0.0 };
        path.add_test(body, body.entry())?;
        // `best` is the path as it was when the last route to a return was added, since later tests alone save no call.
        let (mut best, mut tests, mut at): (Option<Self>, SmallVec<[Block; 8]>, _) =
            (None, smallvec![body.entry()], 0);
        let mut shares: SmallVec<[f64; 8]> = smallvec![1.0];
        while let Some(&test) = tests.get(at) {
            let chances = guessed_probabilities(body, test, &summary.throw_blocks);
            for (to, chance) in
                body.successors(test).zip(chances).filter(|&(to, _)| !summary.throw_blocks.contains(to))
            {
                let share = shares[at] * chance;
                let mut longer = Self { share: path.share + share, ..path.clone() };
                if tests.contains(&to) {
                    continue;
                } else if path.blocks.contains(&to) || longer.add_all_from(body, to, &tests).is_some() {
                    (best, path) = (Some(longer.clone()), longer);
                } else if path.add_test(body, to).is_some() {
                    tests.push(to);
                    shares.push(share);
                }
            }
            at += 1;
        }
        // The call stays as well, with its arguments.
        let best = best.filter(|best| 3 * best.size <= summary.size && best.share > 0.0)?;
        Some(Self { size: best.size + CALL_SIZE + body.params().len(), ..best })
    }

    /// The size divided by the probability of the fast path, which can be compared with the size of a whole callee.
    pub fn equivalent_size(&self) -> f64 {
        self.size as f64 / self.share
    }

    /// Adds `block` as a test, if it fits and has no side effects.
    fn add_test(&mut self, body: &Function, block: Block) -> Option<()> {
        let is_harmless = |inst| match *body.op(inst) {
            Op::Load { access, .. } => access.is_plain(),
            Op::Alloca { .. } | Op::Lifetime { .. } | Op::Assume { .. } => true,
            Op::Phi { .. } | Op::Jump | Op::Branch { .. } | Op::Switch { .. } => true,
            ref op => op.is_pure(),
        };
        require(body.insts(block).take(LONGEST_BLOCK).all(is_harmless))?;
        self.add(body, block, LARGEST_GUARD)
    }

    /// Adds `block` and all blocks reachable from it, if they fit. They must contain no loop. Nor may they include one of the
    /// `tests`, since the slow path from there would repeat a side effect.
    fn add_all_from(&mut self, body: &Function, block: Block, tests: &[Block]) -> Option<()> {
        self.add(body, block, LARGEST_FAST_PATH)?;
        body.successors(block).try_for_each(|to| {
            require(to > block && !tests.contains(&to))?;
            if self.blocks.contains(&to) { Some(()) } else { self.add_all_from(body, to, tests) }
        })
    }

    /// Adds `block`, unless the path would then be larger than `limit`.
    fn add(&mut self, body: &Function, block: Block, limit: usize) -> Option<()> {
        require(self.blocks.len() < MOST_BLOCKS && body.insts(block).nth(LONGEST_BLOCK).is_none())?;
        let size = self.size + body.insts(block).map(|inst| instruction_size(body, inst)).sum::<usize>();
        require(size <= limit)?;
        self.blocks.push(block);
        self.size = size;
        Some(())
    }
}
