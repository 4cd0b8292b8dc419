//! Loop-carried load elimination, or predictive commoning (Callahan, Carr and Kennedy, 1990): keeps in a phi what one
//! iteration stores and the next would load again.
//!
//! ```text
//! for i in 1..n { a[i] = a[i − 1] + b[i] }   ⇒   t = a[0]; for i in 1..n { t += b[i]; a[i] = t }
//! ```
//!
//! That takes a store and a load out of the chain that limits the loop's speed, and may leave a sum that the
//! [vectoriser](crate::loop_vectorize) knows. If another store may reach the array, a test before the loop compares
//! the two ranges of addresses, and a copy of the loop as it was runs where they overlap.
//!
//! Time: O(instructions), since only innermost loops with few accesses are looked at. Preserves the control flow of the loops.

use midge_analysis::{Aliases, Extent, Induction, Recurrence, TripCount};
use midge_ir::{BinaryOp, Flags, Function, Module, Op, Predicate, Type, Value};

use super::{Expander, Form, Hints, Shape, Transformation, with_form};
use crate::loops::common::effects::LoopEffects;
use crate::region::{self, RegionCopy};
use crate::size::Goal;
use crate::tuning::load_elim::{LARGEST_VERSIONED, MOST_TESTS};
use crate::{Changed, Context, edit, require};

/// The most writes, and the most accesses of any kind, in a loop that is looked at.
const MOST_WRITERS: usize = 4;
const MOST_ACCESSES: usize = 24;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, aliases) = (context.module, Aliases::new(context.module));
        let plan = |function: &Function, shape: &Shape| Plan::of(function, module, form, &aliases, shape);
        let plans = form.close_planned(function, plan);
        for (shape, plan) in &plans {
            let mut shape = (*shape).clone();
            plan.test_for_overlap(function, module, &mut shape);
            for carry in &plan.carries {
                context
                    .remarks
                    .done(function, carry.load, || "the previous iteration's store replaces a load".into());
                carry.apply(function, module, &shape);
            }
        }
        Changed::when(!plans.is_empty())
    })
}

/// The places that one access touches, a constant distance apart.
#[derive(Clone)]
struct Stream {
    address: Recurrence,
    stride: i128,
    size: i32,
}

/// A load that reads what a store wrote one iteration earlier.
struct Carry {
    load: Value,
    read: Stream,
    stored: Value,
    /// The other stores, which must not overlap what the load reads.
    hazards: Vec<Stream>,
}

struct Plan {
    carries: Vec<Carry>,
    /// The trip count, if there are hazards.
    count: Option<TripCount>,
}

impl Stream {
    fn of(function: &Function, module: &Module, induction: &Induction, inst: Value) -> Option<Self> {
        let (address, access, value) = match *function.op(inst) {
            Op::Load { address, access } => (address, access, inst),
            Op::Store { address, value, access } => (address, access, value),
            _ => return None,
        };
        require(access.is_plain() && induction.runs_once_an_iteration(function.block_of(inst)?))?;
        let (address, size) =
            (induction.recurrence(function, address)?, module.types.store_size(function.ty(value))?);
        Some(Self { stride: address.step.as_constant()?, address, size: size.try_into().ok()? })
    }

    /// Its lowest address and the one past its highest, if the back edge is taken `last` times.
    fn ends(&self, expander: &mut Expander, last: Value) -> [Value; 2] {
        let (first, last) = (expander.start(&self.address), expander.value_at(&self.address, last));
        let (low, high) = if self.stride < 0 { (last, first) } else { (first, last) };
        [low, expander.emit(Op::offset(high, self.size, Flags::empty()), self.address.ty)]
    }
}

impl Plan {
    fn of(
        function: &Function,
        module: &Module,
        form: &Form,
        aliases: &Aliases,
        shape: &Shape,
    ) -> Option<Self> {
        require(shape.is_innermost())?;
        let (body, induction) =
            (LoopEffects::of(module, function, form, shape), form.induction(module, function, shape));
        require(body.writers.len() <= MOST_WRITERS && body.accesses.len() <= MOST_ACCESSES)?;
        let stream = |inst| Stream::of(function, module, &induction, inst);
        let carry = |store: Value, load: Value| {
            let (Op::Store { value: stored, .. }, Op::Load { address, .. }) =
                (*function.op(store), *function.op(load))
            else {
                return None;
            };
            require(function.ty(load) == function.ty(stored) && body.is_guaranteed(load))?;
            let (written, read) =
                (stream(store).filter(|written| written.stride.abs() >= written.size.into())?, stream(load)?);
            require(
                read.stride == written.stride
                    && written.address.lead_over(function, &read.address) == Some(read.stride.into()),
            )?;
            let may_disturb = |&&other: &&Value| {
                other != store && aliases.may_clobber(function, other, &Extent::new(function, address, None))
            };
            let hazards =
                body.writers.iter().filter(may_disturb).map(|&other| stream(other)).collect::<Option<_>>()?;
            Some(Carry { load, read, stored, hazards })
        };
        let mut carries: Vec<Carry> = body
            .accesses
            .iter()
            .filter_map(|&load| body.writers.iter().find_map(|&store| carry(store, load)))
            .collect();
        let tests: usize = carries.iter().map(|carry| carry.hazards.len()).sum();
        // The address ranges are known only if the loop runs for its whole trip count.
        let can_be_tested = (1..=MOST_TESTS).contains(&tests)
            && shape.exits.len() == 1
            && !body.may_stop
            && carries.iter().all(|carry| {
                carry.hazards.iter().all(|hazard| hazard.address.base != carry.read.address.base)
            })
            && shape.goal(module, function) == Goal::Speed
            && Hints::of(module, function, shape.latch).allow(Transformation::Version)
            && region::size(module, function, &shape.blocks).is_ok_and(|size| size <= LARGEST_VERSIONED);
        let count = can_be_tested.then(|| induction.trip_count(function, shape.latch)).flatten();
        carries.retain(|carry| count.is_some() || carry.hazards.is_empty());
        (!carries.is_empty()).then_some(Self { carries, count })
    }

    /// Leads to a copy of the loop where a hazard overlaps what is read.
    fn test_for_overlap(&self, function: &mut Function, module: &Module, shape: &mut Shape) {
        let Some(count) = &self.count else { return };
        let mut expander = shape.in_preheader(function, module).freezing();
        let (last, mut overlaps) = (expander.trip_count(count), expander.function.bool(false));
        for (read, hazard) in
            self.carries.iter().flat_map(|carry| carry.hazards.iter().map(|hazard| (&carry.read, hazard)))
        {
            let [[low, high], [start, end]] = [read, hazard].map(|stream| stream.ends(&mut expander, last));
            let [begins, ends] = [(low, end), (start, high)]
                .map(|(a, b)| expander.emit(Op::compare(Predicate::Ult, a, b), Type::BOOL));
            let both = expander.binary(BinaryOp::And, begins, ends);
            overlaps = expander.binary(BinaryOp::Or, overlaps, both);
        }
        let copy = RegionCopy::deciding(function, module, &shape.blocks, |_| None);
        let sources = edit::phi_sources(function, shape.preheader, 0);
        let test = shape.preheader;
        shape.preheader = function.split_edge(test, 0);
        edit::branch_off(function, test, overlaps, copy.block(shape.header), &sources);
    }
}

impl Carry {
    fn apply(&self, function: &mut Function, module: &Module, shape: &Shape) {
        let (Op::Load { access, .. }, ty) = (*function.op(self.load), function.ty(self.load)) else { return };
        let address = shape.in_preheader(function, module).start(&self.read.address);
        let first =
            function.insert_op(function.terminator(shape.preheader), Op::Load { address, access }, ty);
        let phi = function.create_phi(shape.header, ty);
        shape.set_sources(function, phi, first, self.stored);
        function.replace(self.load, phi);
    }
}
