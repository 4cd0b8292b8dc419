//! Type-based alias analysis, from `!tbaa` metadata.
//!
//! A tag names a base type, an access type and an offset. Each type node leads, by an offset, to the type of
//! the field there, or to its parent if it is a scalar. Two accesses may alias only if following one
//! tag's path arrives at the other's base type and offset. Anything malformed or unfamiliar may alias.

use midge_ir::{Metadata, MetadataOperand, Node};

/// How many steps a path may have before the search gives up.
const DEPTH: usize = 24;

/// Whether accesses with the tags `a` and `b` may touch the same bytes.
pub(crate) fn tags_may_alias(metadata: &Metadata, a: Node, b: Node) -> bool {
    let decide = || {
        let (a, b) = (start(metadata, a)?, start(metadata, b)?);
        match (follow(metadata, a, b)?, follow(metadata, b, a)?) {
            (End::Met { same_offset }, _) | (_, End::Met { same_offset }) => Some(same_offset),
            // Types from different hierarchies, such as two languages', say nothing of each other.
            (End::Root(a), End::Root(b)) => Some(a != b),
        }
    };
    a == b || decide().unwrap_or(true)
}

/// A type, and an offset into it.
type Position = (Node, u64);

enum End {
    Met { same_offset: bool },
    Root(Node),
}

fn start(metadata: &Metadata, tag: Node) -> Option<Position> {
    match metadata.operands(tag)? {
        [MetadataOperand::Node(base), MetadataOperand::Node(_), offset, ..] => Some((*base, number(offset)?)),
        _ => None,
    }
}

fn follow(metadata: &Metadata, (mut ty, mut offset): Position, goal: Position) -> Option<End> {
    for _ in 0..DEPTH {
        if ty == goal.0 {
            return Some(End::Met { same_offset: offset == goal.1 });
        }
        let [MetadataOperand::String(_), fields @ ..] = metadata.operands(ty)? else { return None };
        let (pairs, []) = fields.as_chunks::<2>() else { return None };
        if pairs.is_empty() {
            return Some(End::Root(ty));
        }
        let after = pairs.partition_point(|[_, start]| number(start).is_some_and(|start| start <= offset));
        let [MetadataOperand::Node(field), start] = &pairs[after.checked_sub(1)?] else { return None };
        (ty, offset) = (*field, offset.checked_sub(number(start)?)?);
    }
    None
}

fn number(operand: &MetadataOperand) -> Option<u64> {
    match operand {
        MetadataOperand::Constant(constant) => constant.as_int()?.to_u64(),
        _ => None,
    }
}
