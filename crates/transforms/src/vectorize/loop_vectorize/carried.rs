//! Classification of the loop-carried values, and the acyclic graph that computes them and the stores in all lanes.
//!
//! A phi of the header is a counter; or a *reduction*, whose next value is itself combined with a term that does not
//! depend on it; or a *first-order recurrence*, the previous iteration's value of something else. Conditions move
//! into the term: `c ? sum + x : sum` is `sum + (c ? x : 0)`. If a cycle is still left in the graph, the loop is refused.

use midge_analysis::{Induction, Recurrence};
use midge_ir::{BinaryOp, Flags, Function, Int, Intrinsic, Predicate, Type, Value};

use super::flatten::Body;
use super::graph::{Graph, Kind, NodeId, PhiId, bits};
use crate::loops::Shape;
use crate::require;
use crate::vectorize::common::operation::PlaceId;
use crate::vectorize::common::refusal::{Planned, Refusal};
use crate::vectorize::common::target::Target;

const ADD: Kind = Kind::integer(BinaryOp::Add);

/// How a phi of the header changes.
#[derive(Clone, Debug)]
pub(super) enum Role {
    /// By the same amount in each iteration.
    Counter(Box<Recurrence>),
    /// It is combined with a term, in any order.
    Reduction { combine: Kind, term: NodeId },
    /// The same, but rounding forbids another order: only the terms are computed in vectors.
    Ordered { combine: Kind, term: NodeId },
    /// It becomes the value of a node that does not depend on it: a first-order recurrence.
    Latest(NodeId),
}

/// A phi of the header.
pub(super) struct Carried {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    pub role: Role,
}

/// All that the vector loop must compute.
pub(super) struct Work {
    /// A graph without cycles, opaque nodes or unused ones.
    pub graph: Graph,
    pub carried: Vec<Carried>,
    /// What is written to each place that moves.
    pub stores: Vec<(PlaceId, NodeId)>,
    /// The stores of a phi's next value to an invariant address, which are done once, after the loop.
    pub sunk_stores: Vec<(PlaceId, PhiId)>,
}

impl Work {
    /// The nodes whose values leave the graph.
    pub fn results(&self) -> impl Iterator<Item = NodeId> {
        let carried = self.carried.iter().filter_map(|carried| match carried.role {
            Role::Counter(_) => None,
            Role::Reduction { term: node, .. } | Role::Ordered { term: node, .. } | Role::Latest(node) => {
                Some(node)
            }
        });
        self.stores.iter().map(|store| store.1).chain(carried)
    }

    /// The places that are read.
    pub fn loads(&self) -> impl Iterator<Item = PlaceId> {
        self.graph
            .ids()
            .filter_map(|id| if let Kind::Load(place) = self.graph[id].kind { Some(place) } else { None })
    }
}

/// The identity element of the integer operation `combine`.
pub(super) fn neutral(combine: Kind, ty: Type) -> i64 {
    let int = match (combine, combine.preference()) {
        (_, Some(less @ (Predicate::Slt | Predicate::Ult))) => Int::greatest(bits(ty), less.signedness()),
        (_, Some(greater)) => Int::least(bits(ty), greater.signedness()),
        (Kind::Binary(BinaryOp::Mul, _), _) => Int::new(bits(ty), 1),
        (Kind::Binary(BinaryOp::And, _), _) => return -1,
        _ => return 0,
    };
    int.to_i64().expect("a lane has at most 64 bits")
}

/// Finds the role of each phi, and keeps of `body` what they and the stores need.
pub(super) fn resolve(
    function: &Function,
    shape: &Shape,
    induction: &Induction,
    target: Target,
    body: &mut Body,
) -> Planned<Work> {
    let mut carried = Vec::new();
    for (phi, &(own, next)) in function.phis(shape.header).zip(&body.phis) {
        let (start, next_value) = induction.start_and_next(function, phi);
        let role = match induction.recurrence(function, phi) {
            Some(recurrence) => Role::Counter(recurrence.into()),
            None => role(&mut body.graph, target, own, next)
                .or_else(|| flag(&mut body.graph, function.as_int(start)?.to_i64()?, own, next))
                .ok_or(Refusal::Recurrence)?,
        };
        carried.push(Carried { phi, start, next: next_value, role });
    }
    let visits = vec![Visit::NotYet; body.graph.ids().len()];
    let mut copier = Copier { body, carried: &carried, graph: Graph::default(), visits, running: Vec::new() };
    let (mut stores, mut sunk_stores) = (Vec::new(), Vec::new());
    for &(place, node) in &body.stores {
        if body.streams[place].stride != 0 {
            stores.push((place, copier.copy(node)?));
        } else {
            let phi = body.phis.iter().position(|&(_, next)| next == node).ok_or(Refusal::FixedStore)?;
            sunk_stores.push((place, PhiId(phi)));
        }
    }
    let roles = carried.iter().map(|carried| copier.copy_role(&carried.role)).collect::<Planned<Vec<_>>>()?;
    let Copier { graph, running, .. } = copier;
    carried.iter_mut().zip(roles).for_each(|(carried, role)| carried.role = role);
    running.into_iter().for_each(|(PhiId(at), sum)| carried[at].role = Role::Latest(sum));
    Ok(Work { graph, carried, stores, sunk_stores })
}

/// How a node depends on the phi that is being looked at.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// Not at all.
    Free,
    /// It is the phi.
    Own,
    /// It is the phi, combined with a term.
    Combined(Kind, NodeId),
    /// In some other way.
    Other,
}

/// The role of the phi `own`, which is no counter and becomes `next` in the following iteration.
fn role(graph: &mut Graph, target: Target, own: NodeId, next: NodeId) -> Option<Role> {
    let mut parts = Vec::new();
    for id in graph.ids().take(next.0 + 1) {
        let part = match graph[id].operands.iter().all(|operand| parts[operand.0] == Part::Free) {
            _ if id == own => Part::Own,
            true => Part::Free,
            false => split(graph, target, &parts, id).unwrap_or(Part::Other),
        };
        parts.push(part);
    }
    match parts[next.0] {
        Part::Free => Some(Role::Latest(next)),
        Part::Combined(combine, term) if may_regroup(combine) => Some(Role::Reduction { combine, term }),
        Part::Combined(combine, term) => Some(Role::Ordered { combine, term }),
        Part::Own | Part::Other => None,
    }
}

/// Recognises a flag: a phi that starts as one constant and conditionally becomes another, as in `if (c) found = 1`. It is an
/// `or` reduction if the change only sets bits, and an `and` reduction if it only clears them.
fn flag(graph: &mut Graph, start: i64, own: NodeId, next: NodeId) -> Option<Role> {
    let (Kind::Select, ty, &[condition, if_true, if_false]) =
        (graph[next].kind, graph[next].ty, &*graph[next].operands)
    else {
        return None;
    };
    require(if_true == own || if_false == own)?;
    let changed = graph.as_number(if if_true == own { if_false } else { if_true })?;
    let combine = Kind::integer(match start & changed {
        common if common == start => BinaryOp::Or,
        common if common == changed => BinaryOp::And,
        _ => return None,
    });
    // The condition is frozen: a later iteration may overwrite a poison flag, but a reduction would keep the poison.
    let condition = graph.push(Kind::Freeze, Type::BOOL, &[condition]);
    let idle = graph.number(ty, neutral(combine, ty));
    let [if_true, if_false] = [if_true, if_false].map(|arm| if arm == own { idle } else { arm });
    Some(Role::Reduction { combine, term: graph.push(Kind::Select, ty, &[condition, if_true, if_false]) })
}

fn may_regroup(combine: Kind) -> bool {
    !matches!(combine, Kind::Binary(op, flags) if op.is_float() && !flags.contains(Flags::REASSOCIATE))
}

/// Writes `id` as the phi combined with a term, given that for its operands.
fn split(graph: &mut Graph, target: Target, parts: &[Part], id: NodeId) -> Option<Part> {
    use BinaryOp::{Add, And, FAdd, FMul, FSub, Mul, Or, Sub, Xor};
    let (kind, ty, operands) = (graph[id].kind, graph[id].ty, graph[id].operands.clone());
    let is_free = |id: NodeId| parts[id.0] == Part::Free;
    let (combine, so_far, term) = match (kind, &*operands) {
        (Kind::Select, &[condition, if_true, if_false]) if is_free(condition) && ty.is_int() => {
            return split_choice(graph, condition, [parts[if_true.0], parts[if_false.0]], ty);
        }
        (Kind::Binary(Sub, _), &[so_far, term]) if is_free(term) => {
            let zero = graph.number(ty, 0);
            (ADD, so_far, graph.push(kind, ty, &[zero, term]))
        }
        (Kind::Binary(FSub, flags), &[so_far, term]) if is_free(term) => {
            (Kind::Binary(FAdd, flags), so_far, graph.push(Kind::Negate(Flags::empty()), ty, &[term]))
        }
        (Kind::Intrinsic(Intrinsic::FMulAdd, flags), &[a, b, so_far])
            if is_free(a) && is_free(b) && (flags.contains(Flags::REASSOCIATE) || !target.may_fuse()) =>
        {
            (Kind::Binary(FAdd, flags), so_far, graph.push(Kind::Binary(FMul, Flags::empty()), ty, &[a, b]))
        }
        (_, &[a, b])
            if matches!(kind, Kind::Binary(Add | Mul | And | Or | Xor | FAdd | FMul, _))
                || kind.preference().is_some() =>
        {
            [(kind, a, b), (kind, b, a)].into_iter().find(|way| is_free(way.2))?
        }
        _ => return None,
    };
    // Partial results in another order may be infinite where the original's are not.
    let combine = match combine {
        Kind::Binary(op, flags) => {
            Kind::Binary(op, flags & (Flags::REASSOCIATE | Flags::NO_SIGNED_ZEROS | Flags::CONTRACT))
        }
        other => other,
    };
    match parts[so_far.0] {
        Part::Own => Some(Part::Combined(combine, term)),
        Part::Combined(same, earlier) if same == combine && may_regroup(combine) => {
            Some(Part::Combined(combine, graph.push(combine, ty, &[earlier, term])))
        }
        _ => None,
    }
}

/// Moves a select between two forms of one reduction into its term.
fn split_choice(graph: &mut Graph, condition: NodeId, arms: [Part; 2], ty: Type) -> Option<Part> {
    let ([Part::Combined(combine, _), _] | [_, Part::Combined(combine, _)]) = arms else { return None };
    let [if_true, if_false] = arms.map(|arm| match arm {
        Part::Own => Some(graph.number(ty, neutral(combine, ty))),
        Part::Combined(same, term) if same == combine => Some(term),
        _ => None,
    });
    Some(Part::Combined(combine, graph.push(Kind::Select, ty, &[condition, if_true?, if_false?])))
}

#[derive(Clone, Copy)]
enum Visit {
    NotYet,
    Open,
    Copied(NodeId),
}

/// Copies what is needed of a graph, and puts in place of each phi the way to compute it in all lanes.
struct Copier<'a> {
    body: &'a Body,
    carried: &'a [Carried],
    graph: Graph,
    visits: Vec<Visit>,
    /// The sums whose value is needed in each iteration, and not only at the end.
    running: Vec<(PhiId, NodeId)>,
}

impl Copier<'_> {
    fn copy_role(&mut self, role: &Role) -> Planned<Role> {
        Ok(match *role {
            Role::Counter(_) => role.clone(),
            Role::Reduction { combine, term } => Role::Reduction { combine, term: self.copy(term)? },
            Role::Ordered { combine, term } => Role::Ordered { combine, term: self.copy(term)? },
            Role::Latest(node) => Role::Latest(self.copy(node)?),
        })
    }

    /// The recursion is no deeper than the graph is large, which is limited.
    fn copy(&mut self, id: NodeId) -> Planned<NodeId> {
        match std::mem::replace(&mut self.visits[id.0], Visit::Open) {
            Visit::Open => Err(Refusal::Recurrence),
            Visit::NotYet => self.copy_anew(id),
            Visit::Copied(copy) => Ok(copy),
        }
        .inspect(|&copy| self.visits[id.0] = Visit::Copied(copy))
    }

    fn copy_anew(&mut self, id: NodeId) -> Planned<NodeId> {
        let node = &self.body.graph[id];
        let running = self.carried.iter().enumerate().find_map(|(at, carried)| match carried.role {
            Role::Reduction { combine: ADD, term } if self.body.phis[at].1 == id => Some((PhiId(at), term)),
            _ => None,
        });
        let (kind, mut operands) = match (node.kind, running) {
            (Kind::Opaque(why), _) => return Err(why),
            (_, Some((phi, term))) => (Kind::RunningSum(phi), [term][..].into()),
            (Kind::Load(PlaceId(at)), _) if self.body.touched >> at & 1 == 0 => {
                return Err(Refusal::ConditionalLoad);
            }
            (Kind::Phi(phi), _) => match self.carried[phi.0].role {
                Role::Counter(_) if node.ty.is_int() => (node.kind, node.operands.clone()),
                Role::Counter(_) => return Err(Refusal::Operation),
                _ => (Kind::Previous(phi), [self.body.phis[phi.0].1][..].into()),
            },
            _ => (node.kind, node.operands.clone()),
        };
        for operand in &mut operands {
            *operand = self.copy(*operand)?;
        }
        self.graph.location = node.location;
        let copy = self.graph.push(kind, node.ty, &operands);
        self.running.extend(running.map(|(phi, _)| (phi, copy)));
        Ok(copy)
    }
}
