//! The narrowest lanes for each operation.
//!
//! C computes in `int`, but a register holds four times as many bytes. An operation can be narrower than its type if
//! its users look only at low bits, or if its range is small. Ranges flow forwards and needed bits backwards.
//! Truncations and extensions then mean nothing by themselves: each operation resizes its operands to its own width.

use midge_analysis::{possible_bits, transfer};
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::{BinaryOp, CastOp, Facts, Flags, Function, Intrinsic, Module, Op, Signedness, Type, Value};

use super::carried::{Role, Work};
use super::graph::{Graph, Kind, NodeId, bits};

/// How one node is computed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Narrowed {
    /// The operation, which may have changed its signedness.
    pub kind: Kind,
    /// The bits in a lane of the result.
    pub width: u32,
    /// The bits in a lane of each operand that is not a condition.
    pub operand_width: u32,
    /// What the node may be, in its own type.
    pub facts: Facts,
}

/// How each node of a graph is computed.
pub(super) struct Widths(Vec<Narrowed>);

impl std::ops::Index<NodeId> for Widths {
    type Output = Narrowed;

    fn index(&self, id: NodeId) -> &Narrowed {
        &self.0[id.0]
    }
}

/// The narrowest lane with at least `bits`.
fn lane_for(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

/// The narrowest lane that holds the numbers from `least` to `greatest`, and how it must be read.
pub(super) fn lane_between(least: i128, greatest: i128) -> (u32, Signedness) {
    let length = |number: i128| 128 - number.leading_zeros();
    if least >= 0 {
        (lane_for(length(greatest)), Unsigned)
    } else {
        (lane_for(length(greatest.max(!least)) + 1), Signed)
    }
}

/// The narrowest lane from which extending with `signedness` gives back all of `facts`.
pub(super) fn lane_holding(facts: Facts, signedness: Signedness) -> u32 {
    let (least, greatest) = facts.bounds(signedness);
    lane_between(if signedness == Signed { least.min(-1) } else { least }, greatest).0
}

impl Widths {
    /// Narrows all that can be.
    pub fn new(module: &Module, function: &Function, work: &Work) -> Self {
        let graph = &work.graph;
        let mut widths = Self(Vec::with_capacity(graph.ids().len()));
        for id in graph.ids() {
            let (facts, width) = (widths.facts(module, function, graph, id), bits(graph[id].ty));
            let operand_width = graph[id].operands.last().map_or(width, |&operand| bits(graph[operand].ty));
            widths.0.push(Narrowed { kind: graph[id].kind, width, operand_width, facts });
        }
        let mut needed = vec![0; graph.ids().len()];
        work.results().for_each(|id| needed[id.0] = bits(graph[id].ty));
        let whole: Vec<NodeId> =
            work.carried.iter().flat_map(|carried| widths.idiom(graph, &carried.role)).collect();
        for id in graph.ids().rev() {
            let asked = if whole.contains(&id) { u32::MAX } else { widths.narrow(graph, id, needed[id.0]) };
            for &operand in &graph[id].operands {
                needed[operand.0] = needed[operand.0].max(asked.min(bits(graph[operand].ty)));
            }
        }
        widths
    }

    /// The nodes of a sum of 16-bit products or of differences of bytes. Processors have instructions for these, which
    /// the back end finds only if they are left in 32 bits.
    pub fn idiom(&self, graph: &Graph, role: &Role) -> Vec<NodeId> {
        let &Role::Reduction { combine: Kind::Binary(BinaryOp::Add, _), term } = role else {
            return Vec::new();
        };
        let all_fit = |id: NodeId, signedness, width| {
            graph[id].operands.iter().all(|&operand| lane_holding(self[operand].facts, signedness) <= width)
        };
        match (graph[term].kind, &*graph[term].operands) {
            _ if graph[term].ty != Type::I32 => Vec::new(),
            (Kind::Binary(BinaryOp::Mul, _), _) if all_fit(term, Signed, 16) => vec![term],
            (Kind::Intrinsic(Intrinsic::Abs, _), &[difference])
                if graph[difference].kind == Kind::integer(BinaryOp::Sub)
                    && all_fit(difference, Unsigned, 8) =>
            {
                vec![term, difference]
            }
            _ => Vec::new(),
        }
    }

    /// How the result of `id` must be extended.
    pub fn extension(&self, id: NodeId) -> Signedness {
        if lane_holding(self[id].facts, Unsigned) <= self[id].width { Unsigned } else { Signed }
    }

    fn facts(&self, module: &Module, function: &Function, graph: &Graph, id: NodeId) -> Facts {
        let (node, width, none) = (&graph[id], bits(graph[id].ty), Flags::empty());
        let operand = |at: usize| self[node.operands[at.min(node.operands.len() - 1)]].facts;
        match node.kind {
            _ if !node.ty.is_int() => Facts::any(width),
            Kind::Number(number) => Facts::between(width, number.into(), number.into()),
            Kind::Invariant(value) => invariant_facts(module, function, value, width),
            Kind::Binary(BinaryOp::Add, _) if let Some(greatest) = self.greatest_blend(graph, id) => {
                Facts::between(width, 0, greatest)
            }
            Kind::Binary(op, _) => transfer::binary(op, none, operand(0), operand(1)),
            Kind::Cast(op) if node.kind.is_resize() => transfer::cast(op, none, operand(0), width),
            Kind::Select => operand(1).union(operand(2)),
            Kind::Intrinsic(intrinsic, _) => {
                transfer::intrinsic(intrinsic, none, operand(0), operand(1), width)
            }
            _ => Facts::any(width),
        }
    }

    /// The greatest that `id` may be, if it is the weighted mean `x × t + y × (whole − t)` of unsigned numbers.
    /// The ranges of the two products would make it seem twice as large.
    fn greatest_blend(&self, graph: &Graph, id: NodeId) -> Option<i128> {
        let greatest = |id: NodeId| self[id].facts.bounds(Unsigned).1;
        let factors = |product: NodeId| match (graph[product].kind, &*graph[product].operands) {
            (Kind::Binary(BinaryOp::Mul, _), &[a, b]) => Some([(a, b), (b, a)]),
            _ => None,
        };
        let whole = |rest: NodeId, weight: NodeId| match (graph[rest].kind, &*graph[rest].operands) {
            (Kind::Binary(BinaryOp::Sub, _), &[whole, part]) if part == weight => {
                Some(i128::from(graph.as_number(whole)?)).filter(|&whole| whole >= greatest(weight))
            }
            _ => None,
        };
        let (left, right) = (factors(graph[id].operands[0])?, factors(graph[id].operands[1])?);
        let mut pairs = left.into_iter().flat_map(|left| right.map(|right| (left, right)));
        let found = pairs.find_map(|((x, s), (y, t))| {
            whole(s, t).or(whole(t, s))?.checked_mul(greatest(x).max(greatest(y)))
        });
        found.filter(|&found| found <= Facts::limits(bits(graph[id].ty), Unsigned).1)
    }

    /// Narrows `id`, of which `needed` low bits matter, and says how many bits of its operands then do.
    fn narrow(&mut self, graph: &Graph, id: NodeId, needed: u32) -> u32 {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
        let (node, Narrowed { kind, facts, operand_width: full, .. }) = (&graph[id], self[id]);
        if kind.is_resize() {
            return needed;
        }
        if full <= 8 || !node.operands.last().map_or(node.ty, |&operand| graph[operand].ty).is_int() {
            return full;
        }
        let holding = |signedness| {
            let lanes = node.operands.iter().map(|&operand| lane_holding(self[operand].facts, signedness));
            lanes.max().unwrap_or(full)
        };
        let (signed, unsigned) = (holding(Signed), holding(Unsigned));
        let low = lane_for(needed).min(lane_holding(facts, Signed)).min(lane_holding(facts, Unsigned));
        let amount = node.operands.get(1).and_then(|&amount| u32::try_from(graph.as_number(amount)?).ok());
        let amount = amount.filter(|&amount| amount < full);
        let (kind, width, asked) = match (kind, amount) {
            (Kind::Phi(_) | Kind::Select | Kind::Binary(Add | Sub | Mul | And | Or | Xor, _), _) => {
                (kind, low, needed)
            }
            (Kind::Binary(Shl, _), Some(amount)) => (kind, low.max(lane_for(amount + 1)), needed),
            (Kind::Binary(op @ (LShr | AShr), _), Some(amount)) => {
                let by_need = lane_for(needed + amount);
                let (op, width) = match op {
                    _ if by_need <= full.min(signed).min(unsigned) => (LShr, by_need),
                    AShr if signed <= unsigned => (AShr, signed),
                    _ => (LShr, unsigned),
                };
                (Kind::integer(op), width.max(lane_for(amount + 1)), needed + amount)
            }
            (Kind::Binary(SDiv | UDiv, _), _) if unsigned < full => (Kind::integer(UDiv), unsigned, full),
            (Kind::Binary(SRem | URem, _), _) if unsigned < full => (Kind::integer(URem), unsigned, full),
            (Kind::Binary(SDiv | SRem, _) | Kind::Intrinsic(Intrinsic::Abs, _), _) => (kind, signed, full),
            (Kind::Cast(CastOp::SiToFp | CastOp::UiToFp), _) if signed <= 32 && unsigned < full => {
                (Kind::Cast(CastOp::SiToFp), 32, full)
            }
            (Kind::Compare(predicate), _) if unsigned < signed => {
                (Kind::Compare(predicate.with_signedness(Unsigned)), unsigned, full)
            }
            // Sign extension keeps the unsigned order too.
            (Kind::Compare(_), _) => (kind, signed, full),
            _ => match kind.preference() {
                Some(order) if unsigned < signed => {
                    (Kind::extreme(order.with_signedness(Unsigned)).unwrap_or(kind), unsigned, full)
                }
                Some(_) => (kind, signed, full),
                None => return full,
            },
        };
        let own = &mut self.0[id.0];
        (own.kind, own.operand_width) = (kind, width);
        if !matches!(kind, Kind::Compare(_) | Kind::Cast(_)) {
            own.width = width;
        }
        asked.min(width)
    }
}

fn invariant_facts(module: &Module, function: &Function, value: Value, width: u32) -> Facts {
    match *function.op(value) {
        Op::Cast { op: op @ CastOp::SExt, value: from, .. } => {
            transfer::cast(op, Flags::empty(), Facts::any(bits(function.ty(from))), width)
        }
        _ => Facts::between(width, 0, possible_bits(module, function, value).into()),
    }
}
