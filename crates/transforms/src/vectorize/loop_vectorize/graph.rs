//! One iteration of a loop as a graph of scalar operations, without branches.
//!
//! Each node comes after its operands. Integer operations carry no flags, so they may run in iterations that would
//! have skipped them, and in narrower types.

use midge_ir::{Location, PackedOption, Type};
use smallvec::SmallVec;

pub(super) use crate::vectorize::common::operation::{Kind, PhiId, bits, is_lane_type};
use crate::vectorize::common::refusal::Refusal;

/// The position of a node in its [`Graph`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct NodeId(pub usize);

/// One value of an iteration.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub kind: Kind,
    /// A scalar type.
    pub ty: Type,
    pub operands: SmallVec<[NodeId; 3]>,
    pub location: PackedOption<Location>,
}

/// The nodes of one loop.
#[derive(Default, Debug)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    /// The source location that new nodes get.
    pub location: PackedOption<Location>,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Graph {
    /// The nodes, each after its operands.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// Adds a node just as it is given.
    pub fn push(&mut self, kind: Kind, ty: Type, operands: &[NodeId]) -> NodeId {
        let kind = if is_lane_type(ty) { kind } else { Kind::Opaque(Refusal::Operation) };
        self.nodes.push(Node { kind, ty, operands: operands.into(), location: self.location });
        NodeId(self.nodes.len() - 1)
    }

    /// An integer constant: `number`, wrapped to `ty`.
    pub fn number(&mut self, ty: Type, number: i64) -> NodeId {
        let spare = 64 - bits(ty).min(64);
        self.push(Kind::Number(number << spare >> spare), ty, &[])
    }

    /// The constant that `id` is, if it is an integer.
    pub fn as_number(&self, id: NodeId) -> Option<i64> {
        if let Kind::Number(number) = self[id].kind { Some(number) } else { None }
    }

    /// What `id` is a truncation or extension of, at any remove, or else `id` itself.
    pub fn unresized(&self, mut id: NodeId) -> NodeId {
        while self[id].kind.is_resize() {
            id = self[id].operands[0];
        }
        id
    }
}
