//! Full unrolling: a short loop with a constant trip count becomes a row of copies of its body.
//!
//! The counter is then a constant in each copy. What it alone decides folds away, and a small array that it indexes
//! can be [scalarised](crate::sroa). The size is estimated with that in mind. The pass [asks](crate::Exposed) for a clean-up at once
//! only if there is an array to scalarise, an outer loop that is now innermost, or little to clean.
//!
//! Time: O(instructions), since the copies of a loop have a bounded size. Changes the control-flow graph.

use std::cell::OnceCell;

use midge_analysis::{Evaluation, Object, fixed_slot_size, instruction_size};
use midge_ir::{Block, Function, Kinds, Module, Op, Value};
use rustc_hash::FxHashSet;

use crate::loops::{Exit, Form, Hints, Shape, Transformation, with_form};
use crate::region::{self, RegionCopy};
use crate::size::Goal;
use crate::tuning::SMALL_NEST;
use crate::tuning::unroll::{COPIED_PER_KEPT, FOR_ARRAYS, LARGEST_CALLEE, Limit, ORDINARY, REQUESTED};
use crate::{Changed, Context, edit};

/// Unrolls the short innermost loops in full.
pub fn run_full(function: &mut Function, context: &mut Context) -> Changed {
    unroll_loops(function, context, Scope::All)
}

/// Unrolls only the loops that keep a small array in memory. Callers then weigh the function without the array and
/// its copies.
pub fn run_on_arrays(function: &mut Function, context: &mut Context) -> Changed {
    let is_array = |base| small_slot(context.module, function, base).is_some();
    let indexes_array =
        |value| matches!(*function.op(value), Op::Address { base, scale: 1.., .. } if is_array(base));
    let is_small = function.value_bound() <= LARGEST_CALLEE;
    match function.may_have(Kinds::SLOT) && is_small && function.values().any(indexes_array) {
        true => unroll_loops(function, context, Scope::Arrays),
        false => Changed::No,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    All,
    Arrays,
}

impl Scope {
    fn admits(self, plan: &Plan) -> bool {
        // A longer loop may yet become a fill or a copy.
        self == Self::All || plan.indexes_slot && plan.back_edges < ORDINARY.iterations
    }
}

fn unroll_loops(function: &mut Function, context: &mut Context, scope: Scope) -> Changed {
    with_form(function, context, |function, context, form| {
        let (module, mut plans, passed) = (context.module, Vec::new(), OnceCell::new());
        form.close(function, |function, shape| {
            let plan = shape.is_innermost().then(|| plan(context, function, form, shape, &passed)).flatten();
            plan.filter(|plan| scope.admits(plan)).map(|plan| plans.push((shape.clone(), plan))).is_some()
        });
        for (shape, plan) in plans {
            context
                .remarks
                .done(function, shape.header, || format!("unrolled all {} iterations", plan.back_edges + 1));
            unroll(function, module, &shape, &plan);
            let is_small = |outer| form.loops.blocks(outer).len() <= SMALL_NEST;
            let is_in_small_loop = form.loops.parent(shape.id).is_some_and(is_small);
            context.exposed.constants |=
                plan.indexes_slot || is_in_small_loop || function.value_bound() <= LARGEST_CALLEE;
            context.exposed.invariants |= is_in_small_loop;
        }
        Changed::No
    })
}

struct Plan {
    /// The exit that the counter decides.
    exit: Exit,
    /// How often the back edge is taken before that.
    back_edges: u64,
    indexes_slot: bool,
}

/// `passed` keeps the objects that the function passes to calls, once they are needed.
fn plan(
    context: &Context,
    function: &Function,
    form: &Form,
    shape: &Shape,
    passed: &OnceCell<FxHashSet<Object>>,
) -> Option<Plan> {
    let module = context.module;
    let induction = form.induction(module, function, shape);
    let counted = |&exit: &Exit| Some((exit, induction.constant_trip_count(function, exit.from)?));
    let evaluated = || {
        let Evaluation { exit, back_edges, values } = induction.evaluate(function, ORDINARY.iterations)?;
        Some((*shape.exits.iter().find(|edge| edge.from == exit)?, back_edges, values.into_keys().collect()))
    };
    let least = shape.exits.iter().filter_map(counted).min_by_key(|&(_, count)| count);
    let (exit, back_edges, constants) =
        least.map(|(exit, count)| (exit, count, FxHashSet::default())).or_else(evaluated)?;
    let hints = Hints::of(module, function, shape.latch);
    if back_edges >= REQUESTED.iterations || !hints.allow(Transformation::Unroll) {
        return None;
    }
    let (size, iterations) = (region::size(module, function, &shape.blocks).ok()? as u64, back_edges + 1);
    let estimate = Estimate::of(module, function, form, shape, constants);
    let can_be_scalarised = |slot| !passed.get_or_init(|| passed_objects(function)).contains(slot);
    let indexes_slot = iterations <= FOR_ARRAYS.iterations && estimate.slots.iter().any(can_be_scalarised);
    let limit = match hints.get("unroll.count") {
        Some(count) if count < iterations => return None,
        count if count.is_some() || hints.says("unroll.full") || hints.says("unroll.enable") => REQUESTED,
        _ if shape.goal(module, function) != Goal::Speed => Limit { size, ..ORDINARY },
        _ if indexes_slot || estimate.indexes_table => FOR_ARRAYS,
        _ => ORDINARY,
    };
    let copied = shape.insts(function).count() as u64 * iterations;
    let fits = iterations <= limit.iterations
        && estimate.size * iterations <= limit.size
        && copied <= COPIED_PER_KEPT * limit.size;
    if !fits && iterations > 1 {
        context.remarks.missed(function, shape.header, || {
            format!(
                "not unrolled: {iterations} iterations would leave {} instructions of {copied}, and the limits are {} \
                 iterations and {} of {}",
                estimate.size * iterations,
                limit.iterations,
                limit.size,
                COPIED_PER_KEPT * limit.size,
            )
        });
    }
    (fits || iterations == 1).then_some(Plan { exit, back_edges, indexes_slot })
}

/// What one copy of a loop's body comes to when its counters are constants.
#[derive(Default)]
struct Estimate {
    size: u64,
    /// The small stack slots that it indexes.
    slots: Vec<Object>,
    indexes_table: bool,
    /// The values that become constants, or constant offsets from an invariant pointer.
    folded: FxHashSet<Value>,
}

impl Estimate {
    /// `folded` has the values that are already known to be constants in each copy.
    fn of(
        module: &Module,
        function: &Function,
        form: &Form,
        shape: &Shape,
        folded: FxHashSet<Value>,
    ) -> Self {
        let (mut estimate, induction) =
            (Self { folded, ..Self::default() }, form.induction(module, function, shape));
        for phi in function.phis(shape.header) {
            let Some(counter) = induction.recurrence(function, phi) else { continue };
            if counter.start.as_constant().is_some() && counter.step.as_constant().is_some() {
                estimate.folded.insert(phi);
                counter.base.inspect(|&base| estimate.note_indexing(module, function, base));
            }
        }
        for inst in shape.insts(function) {
            let is_known = |value| estimate.folded.contains(&value) || function.op(value).is_constant();
            let mut folds = true;
            match *function.op(inst) {
                Op::Address { base, index, .. } => {
                    folds = index.expand().is_none_or(is_known)
                        && (is_known(base) || induction.is_invariant(function, base));
                    if folds {
                        estimate.note_indexing(module, function, base);
                    }
                }
                Op::Load { address, access } => {
                    folds = access.is_plain() && is_known(address) && is_table(module, function, address)
                }
                ref op if op.is_pure() || matches!(op, Op::Branch { .. }) => {
                    function.for_each_operand(inst, |operand| folds &= is_known(operand))
                }
                _ => folds = false,
            }
            if folds {
                estimate.folded.insert(inst);
            } else {
                estimate.size += instruction_size(function, inst) as u64;
            }
        }
        estimate
    }

    fn note_indexing(&mut self, module: &Module, function: &Function, base: Value) {
        self.indexes_table |= is_table(module, function, base);
        self.slots.extend(small_slot(module, function, base));
    }
}

/// The slot that `address` points into, if it is small enough to be scalarised.
fn small_slot(module: &Module, function: &Function, address: Value) -> Option<Object> {
    const LARGEST_SLOT: u64 = 256;
    let object @ Object::Value(slot) = Object::of(function, address) else { return None };
    (fixed_slot_size(function, module, slot)? <= LARGEST_SLOT).then_some(object)
}

fn passed_objects(function: &Function) -> FxHashSet<Object> {
    let arguments = function.instructions().flat_map(|inst| match *function.op(inst) {
        Op::Call { operands, .. } => function.list(operands),
        _ => &[],
    });
    arguments
        .map(|&argument| Object::of(function, argument))
        .filter(|object| object.as_slot(function).is_some())
        .collect()
}

fn is_table(module: &Module, function: &Function, address: Value) -> bool {
    matches!(Object::of(function, address), Object::Global(global) if module.constant_contents(global).is_some())
}

fn unroll(function: &mut Function, module: &Module, shape: &Shape, plan: &Plan) {
    let (exit, back_edge) =
        (plan.exit, if plan.exit.from == shape.latch { 0 } else { shape.back_edge(function) });
    function.set_loop_id(shape.latch, None);
    // The edge that leads to the next copy.
    let mut arrival: (Block, usize) = (shape.preheader, 0);
    for iteration in 0..=plan.back_edges {
        let way = if iteration == plan.back_edges { exit.index } else { 1 - exit.index };
        let copy = RegionCopy::deciding(function, module, &shape.blocks, |block| {
            (block == exit.from).then_some(way)
        });
        edit::redirect_with_sources(function, arrival.0, arrival.1, copy.block(shape.header));
        arrival = (copy.block(shape.latch), back_edge);
    }
}
