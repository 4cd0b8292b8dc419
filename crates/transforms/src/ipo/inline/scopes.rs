//! Keeping what `noalias` parameters say of a callee's loops, as [alias scopes](AliasScope) on the copy.
//!
//! The callee's straight-line code was simplified while it still had its parameters, so only the loads and stores in
//! its loops are marked.

use crate::Callee;

use midge_analysis::{AliasScope, Aliases, BlockOrder, Extent, Object, PointsTo};
use midge_ir::{Attribute, Function, KnownAttachment, Module, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many of a callee's parameters get a scope.
const MOST_SCOPES: usize = 4;

/// A callee with more values than this gets no scopes.
const LARGEST: usize = 400;

/// How one access in a callee relates to those parameters.
#[derive(Clone, Copy, Debug)]
pub(super) struct Relation {
    access: Value,
    /// The parameter that its address is based on.
    through: Option<u8>,
    /// A bit for each parameter that it does not alias.
    apart: u8,
}

fn relations(module: &Module, function: &Function) -> Vec<Relation> {
    let is_exclusive = |&(index, _): &(usize, Value)| {
        module.param_attributes(function.signature, index).has(Attribute::NoAlias)
    };
    let params: SmallVec<[Value; MOST_SCOPES]> = function
        .params()
        .iter()
        .copied()
        .enumerate()
        .filter(is_exclusive)
        .map(|(_, param)| param)
        .take(MOST_SCOPES)
        .collect();
    let is_large = function.value_bound() > LARGEST;
    if params.is_empty()
        || is_large
        || function.blocks().all(|from| function.successors(from).all(|to| to > from))
    {
        return Vec::new();
    }
    let order = BlockOrder::new(function);
    let cycles = order.with_cycles(function).filter(|(_, cycle)| cycle.is_some());
    let in_loops: Vec<Value> = cycles.flat_map(|(block, _)| function.insts(block)).collect();
    if !in_loops.iter().any(|&inst| matches!(function.op(inst), Op::Store { .. })) {
        return Vec::new();
    }
    let (aliases, points_to) = (Aliases::new(module), PointsTo::new(function));
    let relate = |access: Value| {
        let (Op::Load { address, .. } | Op::Store { address, .. }) = *function.op(access) else {
            return None;
        };
        let (objects, whole) = (points_to.objects(function, address), Extent::new(function, address, None));
        let through =
            params.iter().position(|&param| objects[..] == [Object::Value(param)]).map(|at| at as u8);
        let is_apart =
            |&at: &usize| !aliases.may_alias(function, &whole, &Extent::new(function, params[at], None));
        Some(Relation { access, through, apart: (0..params.len()).filter(is_apart).map(|at| 1 << at).sum() })
    };
    let relations: Vec<_> = in_loops.into_iter().filter_map(relate).collect();
    if relations.iter().any(|relation| relation.through.is_some()) { relations } else { Vec::new() }
}

/// Hands out the scopes of one caller.
#[derive(Default)]
pub(super) struct Scopes {
    /// The lowest number that is free, once that has been looked for.
    next: Option<u32>,
}

impl Scopes {
    /// Marks the accesses of a copy of `callee`. It must run at most once in a call of `caller`.
    pub fn mark(
        &mut self,
        caller: &mut Function,
        module: &Module,
        callee: Callee,
        copy_of: impl Fn(Value) -> Option<Value>,
    ) {
        let relations = callee.summary.noalias_accesses.get(|| relations(module, callee.body));
        if relations.is_empty() {
            return;
        }
        let metadata = &module.metadata;
        let first = self.next.unwrap_or_else(|| {
            let mut next = 0;
            for attachments in caller.instructions().map(|inst| caller.notes(inst).attachments) {
                for kind in [KnownAttachment::AliasScope, KnownAttachment::NoAlias] {
                    if metadata.attached(attachments, kind).is_some() {
                        next = AliasScope::listed(metadata, attachments, kind)
                            .fold(next, |next, scope| scope.0.saturating_add(1).max(next));
                    }
                }
            }
            next
        });
        let Some(next) = first.checked_add(MOST_SCOPES as u32) else { return };
        self.next = Some(next);
        let (scope, mut marked) = (|at: u8| AliasScope(first + u32::from(at)), FxHashMap::default());
        for &Relation { access, through, apart } in relations {
            let Some(copy) = copy_of(access) else { continue };
            let attachments = &mut caller.notes_mut(copy).attachments;
            *attachments = *marked.entry((*attachments, through, apart)).or_insert_with(|| {
                let apart: SmallVec<[_; MOST_SCOPES]> =
                    (0..MOST_SCOPES as u8).filter(|at| apart >> at & 1 == 1).map(scope).collect();
                AliasScope::attach(metadata, *attachments, through.map(scope), &apart)
            });
        }
    }
}
