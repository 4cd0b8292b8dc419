//! Loop peeling: running the first or the last few iterations of a loop apart from the others.
//!
//! Either way a copy of the loop runs first, counts its own iterations, and hands its values on to the original.
//! So nothing is asked of the loop's counter or its phis, and it may have any number of exits. Only peeling the end
//! needs a trip count, which may be known as late as run time.
//!
//! An *iteration* is a run of the loop's body. The failing test that ends a loop which tests first is not one.
//!
//! Time: O(instructions). Changes the control-flow graph.
//!
//! ```
//! use midge_transforms::loops::peel::{End, Refusal, can_peel, peel_before};
//! use midge_transforms::{Changed, Context, loops};
//!
//! let mut module = midge_llvm::read(b"
//!     declare i1 @more()
//!     define void @drain() {
//!       br label %again
//!     again:
//!       %more = call i1 @more()
//!       br i1 %more, label %again, label %done
//!     done:
//!       ret void
//!     }")?;
//! let global = module.find_global(b"drain").unwrap();
//! let mut function = module.bodies[global].take().unwrap();
//!
//! loops::with_form(&mut function, &mut Context::new(&module), |function, _, form| {
//!     let shape = &form.shapes[0];
//!     assert_eq!(can_peel(&module, function, form, shape, End::Last), Err(Refusal::NoTripCount));
//!     Changed::when(peel_before(function, &module, form, shape, 3).is_ok())
//! });
//! assert_eq!(midge_llvm::function_to_string(&module, &function).matches("@more()").count(), 2);
//! # Ok::<(), midge_llvm::ReadError>(())
//! ```

mod policy;

use midge_analysis::TripCount;
use midge_ir::{BinaryOp, Block, Facts, Function, Module, Op, Predicate, Signedness, Type};

use super::{Form, Hints, Shape, Transformation, with_form};
use crate::loops::common::lcssa::MOST_EXITS;
use crate::loops::common::prefix::Prefix;
use crate::region::{self, Obstacle};
use crate::{Changed, Context};
pub use policy::run;

/// Which of a loop's iterations to peel.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum End {
    /// The first ones.
    First,
    /// The last ones.
    Last,
}

/// Why a loop cannot be peeled.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Refusal {
    /// It cannot be copied.
    Copying(Obstacle),
    /// It has so many exits that closing it might take quadratic time.
    TooManyExits,
    /// No exit's test says which iterations are the last.
    NoTripCount,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Copying(obstacle) => obstacle.fmt(f),
            Self::TooManyExits => write!(f, "it has more than {MOST_EXITS} exits"),
            Self::NoTripCount => f.write_str("the number of its iterations is not known when it starts"),
        }
    }
}

impl std::error::Error for Refusal {}

/// Whether iterations can be peeled from this `end` of a loop, and if not, why.
pub fn can_peel(
    module: &Module,
    function: &Function,
    form: &Form,
    shape: &Shape,
    end: End,
) -> Result<(), Refusal> {
    Peeling::plan(module, function, form, shape, end).map(drop)
}

/// Has a copy of a loop run its first `factor` iterations, or all if there are fewer. The original runs the rest.
///
/// This is for use in [`with_form`], and leaves `form` out of date.
pub fn peel_before(
    function: &mut Function,
    module: &Module,
    form: &Form,
    shape: &Shape,
    factor: u32,
) -> Result<(), Refusal> {
    peel(function, module, form, shape, End::First, factor)
}

/// Has a copy of a loop run all but its last `factor` iterations, which are left to the original.
///
/// They are counted by the latch's exit if it has a trip count, and otherwise by the first exit that has. This is
/// for use in [`with_form`], and leaves `form` out of date.
pub fn peel_after(
    function: &mut Function,
    module: &Module,
    form: &Form,
    shape: &Shape,
    factor: u32,
) -> Result<(), Refusal> {
    peel(function, module, form, shape, End::Last, factor)
}

fn peel(
    function: &mut Function,
    module: &Module,
    form: &Form,
    shape: &Shape,
    end: End,
    factor: u32,
) -> Result<(), Refusal> {
    let peeling = Peeling::plan(module, function, form, shape, end)?;
    form.close(function, |_, other| other.id == shape.id);
    peeling.apply(function, module, shape, factor);
    Ok(())
}

/// Runs the pass that [peels the first](peel_before) `factor` iterations of each innermost loop.
pub fn run_before(function: &mut Function, context: &mut Context, factor: u32) -> Changed {
    peel_all(function, context, End::First, factor)
}

/// Runs the pass that [peels the last](peel_after) `factor` iterations of each innermost loop.
pub fn run_after(function: &mut Function, context: &mut Context, factor: u32) -> Changed {
    peel_all(function, context, End::Last, factor)
}

fn peel_all(function: &mut Function, context: &mut Context, end: End, factor: u32) -> Changed {
    with_form(function, context, |function, context, form| {
        let module = context.module;
        let plans = form.close_planned(function, |function, shape| {
            if factor == 0
                || !shape.is_innermost()
                || !Hints::of(module, function, shape.latch).allow(Transformation::Unroll)
            {
                return None;
            }
            let report = |refusal: &_| {
                context.remarks.missed(function, shape.header, || format!("not peeled: {refusal}"))
            };
            Peeling::plan(module, function, form, shape, end).inspect_err(report).ok()
        });
        for (shape, peeling) in &plans {
            context.remarks.done(function, shape.header, || format!("peeled by a factor of {factor}"));
            peeling.apply(function, module, shape, factor);
        }
        Changed::when(!plans.is_empty())
    })
}

/// What must be known to peel a loop.
#[allow(clippy::large_enum_variant, reason = "a loop has few, and a box would cost an allocation")]
enum Peeling {
    First,
    /// The exit that leaves `from` is taken after `count` back edges.
    Last {
        from: Block,
        count: TripCount,
    },
}

impl Peeling {
    fn plan(
        module: &Module,
        function: &Function,
        form: &Form,
        shape: &Shape,
        end: End,
    ) -> Result<Self, Refusal> {
        region::size(module, function, &shape.blocks).map_err(Refusal::Copying)?;
        if shape.exits.len() > MOST_EXITS {
            return Err(Refusal::TooManyExits);
        } else if end == End::First {
            return Ok(Self::First);
        }
        let induction = form.induction(module, function, shape);
        let mut exits = shape.latch_exit().into_iter().chain(shape.exits.iter().copied());
        let counted = exits.find_map(|exit| {
            Some(Self::Last { from: exit.from, count: induction.trip_count(function, exit.from)? })
        });
        counted.ok_or(Refusal::NoTripCount)
    }

    fn apply(&self, function: &mut Function, module: &Module, shape: &Shape, factor: u32) {
        let prefix = match *self {
            _ if factor == 0 => None,
            Self::First => Some(Prefix::first(function, factor)),
            Self::Last { from, ref count } => {
                all_but(function, module, shape, from, count, factor - u32::from(from == shape.latch))
            }
        };
        if let Some(prefix) = prefix {
            prefix.split_off(function, module, &mut shape.clone());
        }
    }
}

/// The iterations that take the back edge, less the last `spared`. None of them leaves by the exit of `from`.
fn all_but(
    function: &mut Function,
    module: &Module,
    shape: &Shape,
    from: Block,
    count: &TripCount,
    spared: u32,
) -> Option<Prefix> {
    // A count cannot reach a number that its type cannot hold.
    if i128::from(spared) >= Facts::limits(count.ty.int_width()?, Signedness::Unsigned).1 {
        return None;
    }
    let Op::Branch { condition } = *function.op(function.terminator(from)) else { return None };
    let stays = shape.exits.iter().any(|exit| exit.from == from && exit.index == 1);
    let mut expander = shape.in_preheader(function, module).freezing();
    let trips = expander.trip_count(count);
    let [spared, back] =
        [spared.into(), -1 - i128::from(spared)].map(|number| expander.constant(number, count.ty));
    Some(Prefix {
        is_entered: expander.emit(Op::compare(Predicate::Ugt, trips, spared), Type::BOOL),
        last: expander.binary(BinaryOp::Add, trips, back),
        ends_loop: None,
        outcomes: vec![(condition, stays)],
        is_likely_whole: false,
    })
}
