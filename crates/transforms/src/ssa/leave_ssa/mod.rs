//! Leaving SSA form, for a back end that has no phis.
//!
//! A [`Plan`] puts each phi in a *register*, which is a variable that may be assigned many times. A source shares
//! its phi's register unless the two are live at once, and the others are copied on their edges. Three things go wrong
//! when that is done naively:
//!
//! - The copies of one edge happen at once, so they are ordered to read a register before they overwrite it,
//!   and a cycle, such as a swap, goes through a spare register.
//! - A copy must run on its own edge alone, or it destroys a value that another path needs. So an edge that leaves a
//!   branch gets a block of its own.
//! - An edge of an indirect jump, or one that unwinds, cannot be split. There each source is copied to a register that
//!   nothing else uses, and from that to the phi's once the edge has been taken.
//!
//! The pass carries a plan out with a stack slot for each register.
//!
//! Time: that of [liveness](midge_analysis::Liveness), plus O(phi sources). Splits edges.
//!
//! ```
//! use midge_transforms::Context;
//! use midge_transforms::leave_ssa::Plan;
//!
//! let mut module = midge_llvm::read(b"
//!     define i32 @swap(i32 %x, i32 %y, i1 %again) {
//!     entry:
//!       br label %loop
//!     loop:
//!       %a = phi i32 [ %x, %entry ], [ %b, %loop ]
//!       %b = phi i32 [ %y, %entry ], [ %a, %loop ]
//!       br i1 %again, label %loop, label %exit
//!     exit:
//!       ret i32 %a
//!     }")?;
//! let global = module.find_global(b"swap").unwrap();
//! let mut function = module.bodies[global].take().unwrap();
//!
//! let plan = Plan::new(&mut function, &mut Context::new(&module));
//! let copies: usize = function.blocks().map(|block| plan.on_exit(block).len()).sum();
//! assert_eq!((plan.registers().len(), copies), (3, 3));
//! # Ok::<(), midge_llvm::ReadError>(())
//! ```

mod coalesce;
mod returns_twice;
mod sequence;
mod slots;

use midge_ir::{Block, Function, Kinds, Op, SecondaryMap, Type, Value};

pub use self::returns_twice::run_across_setjmp;
use crate::{Changed, Context};

/// A variable of a [`Plan`], which may be assigned any number of times.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Register(u32);

impl Register {
    /// Its position in [`Plan::registers`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a [`Move`] reads.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    /// A register.
    Register(Register),
    /// A constant, or another value that has no register.
    Value(Value),
}

/// A copy into a register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Move {
    /// What is written.
    pub to: Register,
    /// What is read.
    pub from: Source,
}

/// How to run a function without its phis.
///
/// A back end skips the phis. It writes each value that [has a register](Self::register_of) there when it is defined,
/// reads it from there when it is used, and makes the moves of each block one after the other.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    types: Vec<Type>,
    homes: SecondaryMap<Value, Option<Register>>,
    on_entry: SecondaryMap<Block, Vec<Move>>,
    on_exit: SecondaryMap<Block, Vec<Move>>,
}

/// Runs the pass. A function with funclets stays as it is, since some of its blocks can hold no moves.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    if !function.blocks().any(|block| function.has_phis(block)) || function.may_have(Kinds::FUNCLET) {
        return Changed::No;
    }
    let plan = Plan::new(function, context);
    slots::carry_out(function, context.module, &plan);
    Changed::Yes
}

impl Plan {
    /// Plans `function`, and splits the edges that need moves of their own. It stays valid, with all its phis.
    pub fn new(function: &mut Function, context: &mut Context) -> Self {
        let mut plan = Self::default();
        for class in coalesce::classes(function, context) {
            let register = plan.add_register(function.ty(class[0]));
            class.into_iter().for_each(|value| plan.homes[value] = Some(register));
        }
        for block in function.block_ids() {
            if function.has_phis(block) {
                plan.place_moves(function, block);
            }
        }
        plan
    }

    /// The type of each register.
    pub fn registers(&self) -> &[Type] {
        &self.types
    }

    /// The register that holds `value`. Every phi has one, and so have some of their sources.
    pub fn register_of(&self, value: Value) -> Option<Register> {
        self.homes[value]
    }

    /// The moves to make at the start of `block`, after its landing pad if it has one.
    pub fn on_entry(&self, block: Block) -> &[Move] {
        &self.on_entry[block]
    }

    /// The moves to make just before the terminator of `block`.
    pub fn on_exit(&self, block: Block) -> &[Move] {
        &self.on_exit[block]
    }

    fn add_register(&mut self, ty: Type) -> Register {
        self.types.push(ty);
        Register(self.types.len() as u32 - 1)
    }

    fn place_moves(&mut self, function: &mut Function, block: Block) {
        let phis: Vec<Value> = function.phis(block).collect();
        let mut targets: Vec<Register> = phis.iter().filter_map(|&phi| self.homes[phi]).collect();
        let is_pad = function.op(function.first_non_phi(block)).is_pad();
        let is_fixed = |function: &Function, from| {
            is_pad || matches!(function.op(function.terminator(from)), Op::IndirectJump { .. })
        };
        if function.predecessors(block).any(|from| is_fixed(function, from)) {
            for target in &mut targets {
                let transit = self.add_register(self.types[target.index()]);
                self.on_entry[block].push(Move { to: *target, from: Source::Register(transit) });
                *target = transit;
            }
        }
        for position in 0..function.incoming(block).len() {
            let sources = phis.iter().map(|&phi| function.sources(phi)[position]);
            let sources =
                sources.map(|value| self.homes[value].map_or(Source::Value(value), Source::Register));
            let parallel: Vec<Move> =
                targets.iter().zip(sources).map(|(&to, from)| Move { to, from }).collect();
            let moves = sequence::sequence(&parallel, |like| self.add_register(self.types[like.index()]));
            let edge = function.incoming(block)[position];
            let is_shared = *function.op(function.terminator(edge.block)) != Op::Jump;
            let from = match is_shared && !moves.is_empty() && !is_fixed(function, edge.block) {
                true => function.split_edge(edge.block, edge.index as usize),
                false => edge.block,
            };
            self.on_exit[from].extend(moves);
        }
    }
}
