//! Block counts: how often each block ran in a profile, from its function's entry count and its [frequency](BlockFrequencies).
//!
//! Time: O(1) for a function without an entry count, and else O(blocks + edges).

use midge_ir::{Block, Function, Module};

use crate::{Analyses, BlockFrequencies};

/// The share of all counts, in millionths, that the hot blocks make up, and the share that all but the cold ones do.
/// These are LLVM's figures.
const HOT: u64 = 990_000;
const NOT_COLD: u64 = 999_999;

/// How much a block's count matters beside those of the whole program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Heat {
    /// It ran never, or too seldom to matter.
    Cold,
    /// It is neither cold nor hot.
    Warm,
    /// It is among those in which the program spends nearly all its time.
    Hot,
}

/// How often each block of a function ran.
///
/// ```
/// use midge_analysis::{Analyses, BlockCounts, Heat};
///
/// let module = midge_llvm::read(br#"
///     define void @f(i1 %fails) !prof !{!"function_entry_count", i64 50} {
///       br i1 %fails, label %failed, label %done, !prof !{!"branch_weights", i32 0, i32 50}
///     failed:
///       ret void
///     done:
///       ret void
///     }"#)?;
/// let function = module.functions().next().unwrap();
/// let counts = BlockCounts::new(&module, function, &mut Analyses::default()).unwrap();
/// assert!(function.blocks().map(|block| counts.of(block)).eq([50.0, 0.0, 50.0]));
/// assert!(function.blocks().map(|block| counts.heat(block)).eq([Heat::Warm, Heat::Cold, Heat::Warm]));
/// # Ok::<(), midge_llvm::ReadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockCounts {
    entry_count: f64,
    frequencies: BlockFrequencies,
    least_warm: f64,
    least_hot: f64,
}

impl BlockCounts {
    /// The counts in `function`, if it has an entry count. No block is hot unless the module has a summary of the profile.
    #[inline]
    pub fn new(module: &Module, function: &Function, analyses: &mut Analyses) -> Option<Self> {
        let least = |share, default| module.least_count_within(share).unwrap_or(default).max(1) as f64;
        Some(Self {
            entry_count: module.entry_count(function.global())? as f64,
            frequencies: BlockFrequencies::measured(function, analyses),
            least_warm: least(NOT_COLD, 1),
            least_hot: least(HOT, u64::MAX),
        })
    }

    /// The count of `block`.
    pub fn of(&self, block: Block) -> f64 {
        (self.entry_count * f64::from(self.frequencies.of(block))).round()
    }

    /// The heat of `block`.
    pub fn heat(&self, block: Block) -> Heat {
        match self.of(block) {
            count if count < self.least_warm => Heat::Cold,
            count if count < self.least_hot => Heat::Warm,
            _ => Heat::Hot,
        }
    }
}
