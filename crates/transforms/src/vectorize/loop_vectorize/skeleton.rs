//! The blocks around the vector loops.
//!
//! ```text
//! preheader:  too few iterations?  ──────────┐
//!             do the arrays overlap?  ───────┤
//!             the vector loop                │
//!             perhaps a narrower one         │
//!     ┌─────  was that every iteration?      │
//!     │       resume  ◄──────────────────────┘
//!     │       the original loop
//!     └────►  exit
//! ```

use midge_analysis::Recurrence;
use midge_ir::{
    BinaryOp, Block, EntityRef, Function, Intrinsic, Module, Op, Predicate, Signedness, Type, Value,
};

use super::carried::{Carried, Role};
use super::dependence::{Limit, Overlap, Span};
use super::graph::PhiId;
use super::lanes::Builder;
use super::plan::Plan;
use super::transfer::Transfer;
use super::widen::{Progress, Widener};
use crate::edit::{branch_off, fold_branch};
use crate::loops::{Form, Hints, Shape};

/// A way from the vector loop straight to the exit of a loop that tests last. Without one, the original loop must
/// run the last iteration.
pub(super) struct Shortcut {
    to: Block,
    /// What each phi there takes.
    sources: Vec<Outcome>,
}

/// How to find a value of the last iteration.
enum Outcome {
    Invariant(Value),
    Next(PhiId),
    Counted(Box<Recurrence>),
}

impl Shortcut {
    /// The shortcut of a closed loop, if all that it hands to its exit is known without running it.
    pub fn find(
        module: &Module,
        function: &Function,
        form: &Form,
        shape: &Shape,
        plan: &Plan,
    ) -> Option<Self> {
        let exit = shape.latch_exit().filter(|_| !plan.overshoots())?;
        let induction = form.induction(module, function, shape);
        let position = function.outgoing(exit.from)[exit.index].index as usize;
        let outcome = |phi| {
            let source = function.sources(phi)[position];
            match plan.work.carried.iter().position(|carried| carried.next == source) {
                _ if induction.is_invariant(function, source) => Some(Outcome::Invariant(source)),
                Some(at) => Some(Outcome::Next(PhiId(at))),
                None => Some(Outcome::Counted(induction.recurrence(function, source)?.into())),
            }
        };
        Some(Self { to: exit.to, sources: function.phis(exit.to).map(outcome).collect::<Option<_>>()? })
    }
}

struct Skeleton<'a> {
    builder: Builder<'a>,
    shape: &'a Shape,
    plan: &'a Plan,
    /// The address of each stream in the first iteration.
    origins: Vec<Value>,
}

/// Puts the vector loops of `plan` in front of the loop.
pub(super) fn build(
    function: &mut Function,
    module: &Module,
    shape: &Shape,
    plan: &Plan,
    shortcut: Option<Shortcut>,
) {
    let resume = function.split_edge(shape.preheader, 0);
    let builder = Builder { function, module, block: shape.preheader };
    let mut skeleton = Skeleton { builder, shape, plan, origins: Vec::new() };
    let (safe, all) = skeleton.count(shortcut.is_some());
    let fewest = skeleton.number(plan.stages[plan.stages.len() - 1].into());
    let too_few = skeleton.compare(Predicate::Ult, safe, fewest);
    skeleton.leave_if(too_few, resume, &[]);
    // From here on the first iteration is sure to run, so no address is poison.
    if let Some(overlap) = skeleton.any_overlap(safe) {
        skeleton.leave_if(overlap, resume, &[]);
    }
    let progress = skeleton.vector_loops(safe);
    let values = skeleton.hand_over(&progress);
    if let Some((shortcut, all)) = shortcut.zip(all) {
        skeleton.take_shortcut(&shortcut, all, progress.done, &values);
    }

    let entry = function.outgoing(resume)[0].index as usize;
    for (carried, value) in plan.work.carried.iter().zip(values) {
        let merged = function.create_phi(resume, function.ty(value));
        function.push_source(merged, value);
        (1..function.incoming(resume).len()).for_each(|_| function.push_source(merged, carried.start));
        function.sources_mut(carried.phi)[entry] = merged;
    }
    Hints::mark_vectorized(module, function, shape.latch);
    // With a constant trip count most tests are decided, and no later pass simplifies.
    let new_blocks = (resume.index()..function.block_bound()).map(Block::new);
    new_blocks.chain([shape.preheader]).for_each(|block| fold_branch(function, block));
}

impl Skeleton<'_> {
    fn number(&mut self, number: i64) -> Value {
        self.builder.function.int(Type::I64, number)
    }

    fn compare(&mut self, predicate: Predicate, lhs: Value, rhs: Value) -> Value {
        self.builder.emit(Op::compare(predicate, lhs, rhs), Type::BOOL)
    }

    fn arithmetic(&mut self, op: BinaryOp, lhs: Value, rhs: i64) -> Value {
        let rhs = self.number(rhs);
        self.builder.expander().binary(op, lhs, rhs)
    }

    /// Moves on to a new block, and gives the old one.
    fn advance(&mut self) -> Block {
        let next = self.builder.function.split_edge(self.builder.block, 0);
        std::mem::replace(&mut self.builder.block, next)
    }

    fn leave_if(&mut self, condition: Value, to: Block, sources: &[Value]) {
        let from = self.advance();
        branch_off(self.builder.function, from, condition, to, sources);
    }

    /// How many iterations the vector loops may run; and with a shortcut, after how many it is taken.
    fn count(&mut self, has_shortcut: bool) -> (Value, Option<Value>) {
        let (mut expander, mut counts, mut all) = (self.builder.expander(), Vec::new(), None);
        // One exit may be taken before another's test is reached, and that may then be poison.
        if self.shape.exits.len() > 1 {
            expander = expander.freezing();
        }
        let one = expander.constant(1, Type::I64);
        for (count, exit) in self.plan.counts.iter().zip(&self.shape.exits) {
            let count = expander.trip_count(count);
            let mut count = expander.resize(count, Signedness::Unsigned, Type::I64);
            if has_shortcut && exit.from == self.shape.latch {
                count = *all.insert(expander.binary(BinaryOp::Add, count, one));
            }
            counts.push(count);
        }
        let least = |a, b| expander.emit(Op::intrinsic(Intrinsic::UMin, &[a, b]), Type::I64);
        let mut safe = counts.into_iter().reduce(least).expect("the loop has an exit");
        if self.plan.overshoots() {
            safe = expander.emit(Op::intrinsic(Intrinsic::USubSaturating, &[safe, one]), Type::I64);
        }
        (safe, all)
    }

    fn any_overlap(&mut self, iterations: Value) -> Option<Value> {
        let tests: Vec<Value> =
            self.plan.dependences.tests.iter().map(|test| self.overlap(test, iterations)).collect();
        tests.into_iter().reduce(|a, b| self.builder.expander().binary(BinaryOp::Or, a, b))
    }

    fn overlap(&mut self, test: &Overlap, iterations: Value) -> Value {
        let iterations =
            if test.span == Span::Loop { iterations } else { self.number(self.plan.stages[0].into()) };
        let mut limit = |Limit { at_first, drift }| {
            let drifted = self.arithmetic(BinaryOp::Mul, iterations, drift);
            self.arithmetic(BinaryOp::Add, drifted, (at_first - i128::from(drift)) as i64)
        };
        let low = limit(test.low);
        let length = limit(Limit {
            at_first: test.high.at_first - test.low.at_first,
            drift: test.high.drift - test.low.drift,
        });
        let mut expander = self.builder.expander();
        let distance = expander.linear(&test.distance, Type::I64);
        let beyond = expander.binary(BinaryOp::Sub, distance, low);
        self.compare(Predicate::Ule, beyond, length)
    }

    fn vector_loops(&mut self, safe: Value) -> Progress {
        let plan = self.plan;
        self.origins =
            plan.streams.addresses.iter().map(|address| self.builder.expander().start(address)).collect();
        let starts = plan.work.carried.iter();
        let carried =
            starts.map(|carried| Some(carried.start).filter(|_| !matches!(carried.role, Role::Counter(_))));
        let mut progress = Progress { done: self.number(0), carried: carried.collect() };
        for &lanes in &plan.stages {
            let end = self.arithmetic(BinaryOp::And, safe, -i64::from(lanes));
            progress = match plan.stages.len() {
                1 => self.vector_loop(&progress, end, lanes),
                _ => self.optional_vector_loop(&progress, end, lanes),
            };
        }
        progress
    }

    fn optional_vector_loop(&mut self, start: &Progress, end: Value, lanes: u32) -> Progress {
        let is_idle = self.compare(Predicate::Eq, start.done, end);
        let guard = self.advance();
        let mut progress = self.vector_loop(start, end, lanes);
        self.advance();
        branch_off(self.builder.function, guard, is_idle, self.builder.block, &[]);
        for (after, before) in progress.carried.iter_mut().flatten().zip(start.carried.iter().flatten()) {
            *after = self.builder.phi(*after, *before);
        }
        progress
    }

    /// A loop that runs at least once, until `end` iterations are done.
    fn vector_loop(&mut self, start: &Progress, end: Value, lanes: u32) -> Progress {
        let (before, body, after) = (self.advance(), self.advance(), self.builder.block);
        self.builder.block = body;
        let for_now = self.builder.function.bool(true);
        branch_off(self.builder.function, body, for_now, body, &[]);
        let iteration = self.builder.open_phi(start.done);
        let (plan, builder) = (self.plan, &mut self.builder);
        let transfer = Transfer {
            keeps_order: plan.keeps_order(),
            target: plan.target,
            streams: &plan.streams,
            origins: &self.origins,
            iteration,
            lanes,
        };
        let carried = Widener { builder, plan, transfer, before, after, start, vectors: Vec::new() }.run();

        let next = self.arithmetic(BinaryOp::Add, iteration, lanes.into());
        let condition = self.compare(Predicate::Ne, next, end);
        self.builder.close_phi(iteration, next);
        let function = &mut *self.builder.function;
        function.set_op(function.terminator(body), Op::Branch { condition });
        Hints::mark_vectorized(self.builder.module, function, body);
        self.builder.block = after;
        Progress { done: end, carried }
    }

    /// The value of each phi after the vector loops. Those that the loop keeps in memory are stored.
    fn hand_over(&mut self, progress: &Progress) -> Vec<Value> {
        let plan = self.plan;
        let value = |(carried, value): (&Carried, &Option<Value>)| match &carried.role {
            Role::Counter(recurrence) => self.builder.expander().value_at(recurrence, progress.done),
            _ => value.expect("the phi is no counter"),
        };
        let values: Vec<Value> = plan.work.carried.iter().zip(&progress.carried).map(value).collect();
        for &(place, PhiId(at)) in &plan.work.sunk_stores {
            let place = &plan.streams[place];
            let address = Op::offset(self.origins[place.stream], place.offset as i32, Default::default());
            let address = self.builder.emit(address, Type::POINTER);
            self.builder.store(address, values[at], place.align);
        }
        values
    }

    fn take_shortcut(&mut self, shortcut: &Shortcut, all: Value, done: Value, values: &[Value]) {
        let source = |outcome: &Outcome| match *outcome {
            Outcome::Invariant(value) => value,
            Outcome::Next(PhiId(at)) => values[at],
            Outcome::Counted(ref recurrence) => {
                let last = self.arithmetic(BinaryOp::Add, done, -1);
                self.builder.expander().value_at(recurrence, last)
            }
        };
        let sources: Vec<Value> = shortcut.sources.iter().map(source).collect();
        let is_finished = self.compare(Predicate::Eq, done, all);
        self.leave_if(is_finished, shortcut.to, &sources);
    }
}
