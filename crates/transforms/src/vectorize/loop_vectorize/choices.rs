//! Rewriting the selects, minima, maxima and saturating differences of a graph into the forms that suit vectors best.
//!
//! The [rules](Rewriter::prepare_for_lanes) for that work on instructions, so a node and what it is made from are written
//! into a scratch function, and what the rules make there is read back.

use midge_ir::{CastOp, Function, Intrinsic, Module, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Graph, Kind, NodeId, bits};
use crate::rules::{Rewrite, Rewriter};

/// Adds operations to one graph.
pub(super) struct Choices<'a> {
    module: &'a Module,
    scratch: Function,
    values: FxHashMap<NodeId, Value>,
    nodes: FxHashMap<Value, NodeId>,
}

impl<'a> Choices<'a> {
    /// For a loop in `function`.
    pub fn new(module: &'a Module, function: &Function) -> Self {
        let mut scratch = Function::new(module, function.global());
        scratch.create_block();
        Self { module, scratch, values: FxHashMap::default(), nodes: FxHashMap::default() }
    }

    /// Adds an operation, or others that do the same more cheaply.
    pub fn apply(&mut self, graph: &mut Graph, kind: Kind, ty: Type, operands: &[NodeId]) -> NodeId {
        match (kind, operands) {
            (Kind::Select, &[_, if_true, if_false]) if if_true == if_false => if_true,
            // Only 32-bit integers convert directly.
            (Kind::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)), &[value]) if bits(graph[value].ty) < 32 => {
                let extension = if op == CastOp::SiToFp { CastOp::SExt } else { CastOp::ZExt };
                let word = graph.push(Kind::Cast(extension), Type::I32, &[value]);
                graph.push(Kind::Cast(CastOp::SiToFp), ty, &[word])
            }
            _ => {
                let plain = graph.push(kind, ty, operands);
                let is_choice = matches!(kind, Kind::Select | Kind::Intrinsic(Intrinsic::USubSaturating, _))
                    || kind.preference().is_some();
                is_choice.then(|| self.improve(graph, plain)).flatten().unwrap_or(plain)
            }
        }
    }

    fn improve(&mut self, graph: &mut Graph, id: NodeId) -> Option<NodeId> {
        let anchor = self.value(graph, id);
        match Rewriter::new(&mut self.scratch, self.module, anchor).prepare_for_lanes()? {
            Rewrite::Value(value) => self.node(graph, value),
            Rewrite::Op(op) => self.add(graph, op, graph[id].ty),
        }
    }

    /// The value for `id` in the scratch function.
    fn value(&mut self, graph: &Graph, id: NodeId) -> Value {
        if let Some(&value) = self.values.get(&id) {
            return value;
        }
        let (node, entry) = (&graph[id], self.scratch.entry());
        let value = match node.kind {
            Kind::Number(number) => self.scratch.int(node.ty, number),
            // No rule knows anything of this operation's result.
            kind if node.operands.is_empty() || matches!(kind, Kind::Opaque(_)) => {
                self.scratch.append_op(entry, Op::StackSave, node.ty)
            }
            kind => {
                let operands: SmallVec<[_; 3]> =
                    node.operands.iter().map(|&it| self.value(graph, it)).collect();
                self.scratch.append_op(entry, kind.applied_to(&operands), node.ty)
            }
        };
        self.values.insert(id, value);
        self.nodes.insert(value, id);
        value
    }

    /// The node for `value`, which a rule may have made.
    fn node(&mut self, graph: &mut Graph, value: Value) -> Option<NodeId> {
        let ty = self.scratch.ty(value);
        match self.scratch.as_int(value) {
            _ if let Some(&known) = self.nodes.get(&value) => Some(known),
            Some(number) => Some(graph.number(ty, number.to_i64()?)),
            None => self.add(graph, *self.scratch.op(value), ty),
        }
    }

    fn add(&mut self, graph: &mut Graph, op: Op, ty: Type) -> Option<NodeId> {
        let (kind, operands) = Kind::of(op)?;
        let operands: Option<SmallVec<[_; 3]>> =
            operands.into_iter().map(|it| self.node(graph, it)).collect();
        Some(self.apply(graph, kind, ty, &operands?))
    }
}
