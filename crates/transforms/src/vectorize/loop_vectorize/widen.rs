//! The body of a vector loop: a vector for each node of the graph.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, Block, CastOp, Constant, ConstantKind, Int, Type, Value};
use smallvec::SmallVec;

use super::carried::{Role, neutral};
use super::graph::{Kind, NodeId, PhiId, bits};
use super::lanes::Builder;
use super::narrow::lane_between;
use super::plan::Plan;
use super::streams::Layout;
use super::transfer::Transfer;
use crate::tuning::loop_vectorize::ACCUMULATORS;

const ADD: Kind = Kind::integer(BinaryOp::Add);

/// The state of the loop before or after a vector loop.
#[derive(Clone)]
pub(super) struct Progress {
    /// The number of iterations that are done.
    pub done: Value,
    /// The value of each phi that is not a counter. A counter's follows from `done`.
    pub carried: Vec<Option<Value>>,
}

/// Fills the blocks of one vector loop.
pub(super) struct Widener<'a, 'f> {
    /// The builder stands in the vector loop's only block, whose second predecessor is itself.
    pub builder: &'a mut Builder<'f>,
    pub plan: &'a Plan,
    pub transfer: Transfer<'a>,
    /// The blocks just before and after the loop.
    pub before: Block,
    pub after: Block,
    pub start: &'a Progress,
    /// The vectors so far, by node. Constants, invariants and resized values are made where they are used.
    pub vectors: Vec<Option<Value>>,
}

impl Widener<'_, '_> {
    /// Makes the body, and gives the carried values after the loop.
    pub fn run(mut self) -> Vec<Option<Value>> {
        let plan = self.plan;
        let mut loaded = vec![None; plan.streams.places.len()];
        for group in &plan.loads {
            let block = if group.layout == Layout::Fixed { self.before } else { self.builder.block };
            let vectors = self.builder.within(block, |builder| self.transfer.load(builder, group));
            group.members.iter().zip(vectors).for_each(|(member, vector)| loaded[member.0] = Some(vector));
        }
        for id in plan.work.graph.ids() {
            let (function, node) = (&mut *self.builder.function, &plan.work.graph[id]);
            // New instructions take their source location from the terminator.
            if node.location.is_some() {
                function.notes_mut(function.terminator(self.builder.block)).location = node.location;
            }
            let vector = if let Kind::Load(place) = node.kind { loaded[place.0] } else { self.compute(id) };
            self.vectors.push(vector);
        }
        for group in &plan.stores {
            let written = group
                .members
                .iter()
                .flat_map(|member| plan.work.stores.iter().find(|store| store.0 == *member));
            let vectors: Vec<Value> = written.map(|store| self.whole(store.1)).collect();
            self.transfer.store(self.builder, group, &vectors);
        }
        (0..plan.work.carried.len()).map(|at| self.finish(PhiId(at))).collect()
    }

    fn start_of(&self, phi: PhiId) -> Value {
        self.start.carried[phi.0].expect("the phi is no counter")
    }

    /// The vector of `id`, in its own type.
    fn whole(&mut self, id: NodeId) -> Value {
        self.vector(id, bits(self.plan.work.graph[id].ty))
    }

    /// The vector of `id` with lanes of `width` bits, which its type has at least.
    fn vector(&mut self, id: NodeId, width: u32) -> Value {
        let (graph, lanes) = (&self.plan.work.graph, self.transfer.lanes);
        match graph[id].kind {
            Kind::Number(number) => {
                let scalar = self.builder.function.int(Type::int(width), number);
                self.builder.splat(scalar, lanes)
            }
            Kind::Invariant(mut scalar) => self.builder.within(self.before, |builder| {
                if graph[id].ty.is_int() {
                    scalar = builder.expander().resize(scalar, Unsigned, Type::int(width));
                }
                builder.splat(scalar, lanes)
            }),
            kind if kind.is_resize() => {
                let from = graph[id].operands[0];
                let vector = self.vector(from, width.min(bits(graph[from].ty)));
                self.builder.resize(
                    vector,
                    width,
                    if kind == Kind::Cast(CastOp::SExt) { Signed } else { Unsigned },
                )
            }
            _ => {
                let vector = self.vectors[id.0].expect("operands come first");
                self.builder.resize(vector, width, self.plan.widths.extension(id))
            }
        }
    }

    fn compute(&mut self, id: NodeId) -> Option<Value> {
        let (graph, own) = (&self.plan.work.graph, self.plan.widths[id]);
        let lane = if graph[id].ty.is_int() { Type::int(own.width) } else { graph[id].ty };
        if own.kind.is_resize() {
            return None;
        }
        let operand =
            |&operand: &NodeId| self.vector(operand, own.operand_width.min(bits(graph[operand].ty)));
        let operands: SmallVec<[Value; 3]> = graph[id].operands.iter().map(operand).collect();
        Some(match own.kind {
            Kind::Number(_) | Kind::Invariant(_) => return None,
            Kind::Phi(phi) => self.counter(phi, lane),
            Kind::Previous(phi) => self.previous(phi, operands[0]),
            Kind::RunningSum(phi) => self.running_sum(phi, operands[0]),
            kind => {
                let ty = self.builder.module.types.vector(lane, self.transfer.lanes);
                self.builder.emit(kind.applied_to(&operands), ty)
            }
        })
    }

    fn counter(&mut self, phi: PhiId, lane: Type) -> Value {
        let Role::Counter(recurrence) = &self.plan.work.carried[phi.0].role else {
            unreachable!("only counters are left as phis")
        };
        let lanes = self.transfer.lanes;
        let (first, stride) = self.builder.within(self.before, |builder| {
            let mut expander = builder.expander().freezing_for([&recurrence.step]);
            let (start, step) =
                (expander.value_at(recurrence, self.start.done), expander.linear(&recurrence.step, lane));
            let (start, count) =
                (expander.resize(start, Unsigned, lane), expander.constant(lanes.into(), lane));
            let stride = expander.binary(BinaryOp::Mul, step, count);
            let [start, step, stride] = [start, step, stride].map(|scalar| builder.splat(scalar, lanes));
            let ramp = builder.numbers(lane, (0..lanes).map(Some));
            let ramp = builder.combine(Kind::integer(BinaryOp::Mul), step, ramp);
            (builder.combine(ADD, start, ramp), stride)
        });
        let counter = self.builder.open_phi(first);
        let next = self.builder.combine(ADD, counter, stride);
        self.builder.close_phi(counter, next);
        counter
    }

    fn previous(&mut self, phi: PhiId, current: Value) -> Value {
        let (start, lanes) = (self.start_of(phi), self.transfer.lanes);
        let first = self.builder.within(self.before, |builder| builder.alone_in(start, lanes - 1, lanes));
        let earlier = self.builder.phi(first, current);
        self.builder.shuffle(earlier, current, lanes - 1..2 * lanes - 1)
    }

    /// Computes the prefix sums of each register in logarithmically many steps, and adds the total of the earlier registers.
    fn running_sum(&mut self, phi: PhiId, terms: Value) -> Value {
        let start = self.start_of(phi);
        let lanes =
            self.transfer.lanes.min(self.plan.target.register_bits() / bits(self.builder.lane_type(terms)));
        let first = self.builder.within(self.before, |builder| builder.splat(start, lanes));
        let builder = &mut *self.builder;
        let (so_far, zero) = (builder.open_phi(first), builder.function.zero(builder.function.ty(first)));
        let (mut total, mut registers) = (so_far, builder.cut(terms, lanes));
        for sums in &mut registers {
            for shift in (0..lanes.ilog2()).map(|power| 1 << power) {
                let shifted = builder.shuffle(zero, *sums, lanes - shift..2 * lanes - shift);
                *sums = builder.combine(ADD, *sums, shifted);
            }
            // The next register waits only for this one addition.
            let last = builder.pick(*sums, (0..lanes).map(|_| lanes - 1));
            (*sums, total) = (builder.combine(ADD, *sums, total), builder.combine(ADD, total, last));
        }
        builder.close_phi(so_far, total);
        builder.concatenate(&registers)
    }

    /// Carries `phi` round the loop, and gives its value afterwards.
    fn finish(&mut self, phi: PhiId) -> Option<Value> {
        let (role, lanes) = (&self.plan.work.carried[phi.0].role, self.transfer.lanes);
        Some(match *role {
            Role::Counter(_) => return None,
            Role::Latest(node) => {
                let vector = self.whole(node);
                self.builder.within(self.after, |builder| builder.extract(vector, lanes - 1))
            }
            Role::Ordered { combine, term } => {
                let (terms, start) = (self.whole(term), self.start_of(phi));
                let so_far = self.builder.open_phi(start);
                let next = (0..lanes).fold(so_far, |total, lane| {
                    let term = self.builder.extract(terms, lane);
                    self.builder.combine(combine, total, term)
                });
                self.builder.close_phi(so_far, next);
                next
            }
            Role::Reduction { combine, term } => {
                let is_idiom = !self.plan.widths.idiom(&self.plan.work.graph, role).is_empty();
                let terms = if is_idiom { self.whole(term) } else { self.folded(combine, term) };
                let (start, first) = (self.start_of(phi), self.neutral(combine, terms));
                let so_far = self.builder.open_phi(first);
                let next = self.builder.combine(combine, so_far, terms);
                self.builder.close_phi(so_far, next);
                self.builder.within(self.after, |builder| {
                    let total = builder.reduce(combine, next);
                    builder.combine(combine, total, start)
                })
            }
        })
    }

    /// The lanes of `term`, combined until they fit the accumulators. A sum stays narrow for as long as it can.
    fn folded(&mut self, combine: Kind, term: NodeId) -> Value {
        let full = bits(self.plan.work.graph[term].ty);
        let (mut least, mut greatest) = self.plan.widths[term].facts.bounds(Signed);
        let lane = |least, greatest| match lane_between(least, greatest) {
            (width, signedness) if combine == ADD && width < full => (width, signedness),
            _ => (full, Unsigned),
        };
        let (width, mut signedness) = lane(least, greatest);
        let mut terms = self.vector(term, width);
        while self.plan.target.registers(self.builder.lanes(terms), full) > ACCUMULATORS {
            (least, greatest) = (2 * least, 2 * greatest);
            let (width, next) = lane(least, greatest);
            terms = self.builder.resize(terms, width, signedness);
            (terms, signedness) = (self.builder.halve(combine, terms), next);
        }
        self.builder.resize(terms, full, signedness)
    }

    /// A vector of the type of `like`, with the identity element of `combine` in every lane.
    fn neutral(&mut self, combine: Kind, like: Value) -> Value {
        let ty = self.builder.lane_type(like);
        let float = |pattern| Constant { ty, kind: ConstantKind::Float(Int::new(bits(ty), pattern)) };
        let scalar = match combine {
            Kind::Binary(BinaryOp::FAdd, _) => float(1 << (bits(ty) - 1)),
            Kind::Binary(BinaryOp::FMul, _) if ty == Type::F32 => float(1f32.to_bits().into()),
            Kind::Binary(BinaryOp::FMul, _) => float(1f64.to_bits()),
            _ => Int::signed(bits(ty), neutral(combine, ty)).into(),
        };
        let scalar = self.builder.function.constant(scalar);
        self.builder.splat(scalar, self.builder.lanes(like))
    }
}
