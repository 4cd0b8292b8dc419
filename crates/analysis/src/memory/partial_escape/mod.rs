//! Partial escape analysis (Stadler, Würthinger and Mössenböck, 2014): where a heap object has not yet escaped, and so need not
//! exist.
//!
//! An object is *virtual* from its allocation until some use needs its real address, and *real* from then on. It is followed
//! through tags, casts and phis. A [`Holder`] is an allocation or a phi that holds such an object, and a [`Web`] is a set of holders
//! that pass objects to each other. Each use is told whether its object may be virtual there, real, or either.
//!
//! ```
//! use midge_analysis::{Analyses, partial_escape::{self, Action}};
//!
//! let module = midge_llvm::read(br#"
//!     declare nonnull ptr @new(i64) nounwind allockind("alloc,zeroed") allocsize(0) "alloc-family"="own"
//!     define ptr @seldom(i1 %keeps) {
//!       %object = call ptr @new(i64 8)
//!       br i1 %keeps, label %keep, label %drop
//!     keep:
//!       ret ptr %object
//!     drop:
//!       ret ptr null
//!     }"#)?;
//! let webs = partial_escape::webs(&module, module.functions().next().unwrap(), &mut Analyses::default());
//! assert_eq!(webs[0].holders[0].uses[0].action, Action::Escape);
//! # Ok::<(), midge_llvm::ReadError>(())
//! ```
//!
//! Time: O(instructions + operands). The walks over the blocks where objects are live share a budget.

mod allocation;
mod holders;
mod layout;
mod roles;
mod verdict;

use midge_ir::{Block, EntitySet, Function, Module, SecondaryMap, Type, Value};

pub use self::allocation::Allocation;
use self::holders::Search;
use crate::{Analyses, Uses, cold_blocks, is_sanitised, returns_twice};

/// The address that a virtual object may be given. Its tags then pass the same tests as those of any real address.
pub const PLACEHOLDER: u64 = 4096;

/// The steps that the walks may take for each value of the function.
const STEPS_PER_VALUE: usize = 16;

/// Holders that pass objects to each other.
#[derive(Debug)]
pub struct Web {
    /// The first is an allocation.
    pub holders: Vec<Holder>,
    /// An allocation that makes any of the objects real.
    pub allocation: Allocation,
    /// Where to go if that gives null.
    pub failure: Option<Block>,
    /// The bytes of the largest object.
    pub size: u32,
    /// The offset and type of each scalar that is accessed, in order, if all accesses agree on those.
    pub fields: Option<Vec<(u32, Type)>>,
}

/// An allocation, or a phi that may take a virtual object.
#[derive(Debug)]
pub struct Holder {
    /// The call or the phi.
    pub value: Value,
    /// The allocation that it is, or the first that leads to it.
    pub allocation: Allocation,
    /// What has been added to the object's address to give this value.
    pub bias: u64,
    /// Whether it may start as something other than a virtual object.
    pub is_mixed: bool,
    /// The instructions that compute from it another form of the address, each from its first operand, or that test a tag.
    pub derived: Vec<Value>,
    /// The other uses of all those forms.
    pub uses: Vec<ObjectUse>,
}

/// One use of a holder's object.
#[derive(Clone, Copy, Debug)]
pub struct ObjectUse {
    /// The instruction.
    pub user: Value,
    /// Its operand, which is the holder or is derived from that.
    pub operand: Value,
    /// If the user is a phi, the position of that source.
    pub source: Option<usize>,
    /// Where the operand leads.
    pub position: Position,
    /// What the user does.
    pub action: Action,
    /// What the object may be just before.
    pub presence: Presence,
}

/// A distance from the start of an object.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// Its constant part, which includes any tags.
    pub offset: u64,
    /// An index, and the number that it is multiplied by.
    pub index: Option<(Value, u32)>,
}

/// What a use does with an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Action {
    /// It needs the real address.
    Escape,
    /// It is a plain load, store, copy or fill.
    Access,
    /// It frees the object.
    Free,
    /// It is a phi, which becomes the object's holder.
    Move,
}

bitflags::bitflags! {
    /// What an object may be at some point.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Presence: u8 {
        /// It has not escaped.
        const VIRTUAL = 1;
        /// It has escaped, or its holder has taken some other value.
        const REAL = 2;
    }
}

/// What may be assumed of an object's address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// The object never becomes real, so its address can be chosen to suit, and its allocation does not fail.
    Whole,
    /// Only what the allocator promises.
    Partial,
}

/// What both searches in a function share.
struct Context<'a> {
    module: &'a Module,
    function: &'a Function,
    uses: Uses,
    /// Numbers that rise through each block.
    ranks: SecondaryMap<Value, u32>,
    cold: EntitySet<Block>,
}

/// The webs of `function` in which some likely path needs no allocation. All its blocks must be reachable.
pub fn webs(module: &Module, function: &Function, analyses: &mut Analyses) -> Vec<Web> {
    if is_sanitised(module, function)
        || function.instructions().any(|inst| returns_twice(module, function, inst))
    {
        return Vec::new();
    }
    let order = analyses.order(function);
    let (uses, cold) = (Uses::new(function), cold_blocks(function, &order));
    let mut ranks = SecondaryMap::with_capacity(function.value_bound());
    function.all_insts().zip(0..).for_each(|(inst, rank)| ranks[inst] = rank);
    let context = Context { module, function, uses, ranks, cold };
    let mut allocations: Vec<_> =
        function.all_insts().filter_map(|inst| Allocation::of(module, function, inst)).collect();
    let (mut webs, mut taken) = (Vec::new(), EntitySet::new());
    for mode in [Mode::Whole, Mode::Partial] {
        let search =
            Search::run(&context, mode, &allocations, &taken, STEPS_PER_VALUE * function.value_bound());
        for web in search.into_iter().flatten().filter_map(|group| verdict::web(&context, mode, group)) {
            web.holders.iter().for_each(|holder| _ = taken.insert(holder.value));
            webs.push(web);
        }
        allocations.retain(|allocation| !taken.contains(allocation.call));
    }
    verdict::drop_entangled(function, &mut webs, &taken);
    webs
}

impl Web {
    /// The uses of all its holders.
    pub fn uses(&self) -> impl Iterator<Item = &ObjectUse> {
        self.holders.iter().flat_map(|holder| &holder.uses)
    }

    /// The uses before which an object may have to be allocated.
    pub fn materialisations(&self) -> impl Iterator<Item = &ObjectUse> {
        self.uses().filter(|it| it.action == Action::Escape && it.presence.contains(Presence::VIRTUAL))
    }
}
