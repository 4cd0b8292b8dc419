//! Simplifying phis, and operations that each of a phi's sources would decide.

use midge_analysis::is_well_defined;
use midge_ir::{CastOp, Function, Intrinsic, Op, Predicate, Type, Value};
use smallvec::SmallVec;

use super::Simplifier;
use crate::require;
use crate::rules::Rewriter;

/// The most members that a phi of aggregates may have to be split, and the most sources for an operation to move into them.
const MOST_MEMBERS: u64 = 4;
pub(super) const MOST_SOURCES: usize = 16;
/// In a block with more phis than this, none is narrowed.
const MOST_PHIS: usize = 64;

impl Simplifier<'_> {
    pub(super) fn visit_phi(&mut self, function: &mut Function, phi: Value) {
        if let Some(value) = self.tested_source(function, phi).filter(|&value| value != phi) {
            return function.replace(phi, value);
        }
        if let count @ ..=MOST_SOURCES = function.sources(phi).len() {
            for at in 0..count {
                self.refine_source(function, phi, at);
            }
        }
        if let Some(value) = self.only_value(function, phi).or_else(|| self.constant_flag(function, phi)) {
            function.replace(phi, value);
        } else if let Some(twin) = self.numbering.find_or_add(function, phi, |_| true) {
            self.merge(function, phi, twin);
        } else if function.ty(phi).is_aggregate() {
            self.split_aggregate(function, phi);
        } else if function.ty(phi).is_int() {
            self.narrow_truths(function, phi);
        }
    }

    /// A value that may stand for `phi`. Poison allows any value, and undef any but poison.
    fn only_value(&self, function: &mut Function, phi: Value) -> Option<Value> {
        let (mut only, mut has_undef, mut has_gaps) = (None, false, false);
        for &source in function.sources(phi).iter().filter(|&&source| source != phi) {
            match function.op(source) {
                Op::Undef => (has_undef, has_gaps) = (true, true),
                Op::Poison => has_gaps = true,
                _ if *only.get_or_insert(source) != source => return None,
                _ => {}
            }
        }
        let ty = function.ty(phi);
        let Some(only) = only else {
            return Some(if has_undef { function.undef(ty) } else { function.poison(ty) });
        };
        // An invoke's result exists along one of its block's edges only.
        let is_available = function.block_of(only).is_none_or(|home| match has_gaps {
            true => {
                home != self.block
                    && self.dominators.dominates(home, self.block)
                    && !function.op(only).is_terminator()
            }
            false => self.dominators.preorder_index(home) < self.dominators.preorder_index(self.block),
        });
        (is_available && (!has_undef || is_well_defined(self.module, function, only))).then_some(only)
    }

    /// The constant that a loop's `flag` starts as, if the flag gets another value only where a branch has found it
    /// changed. By induction it then never changes.
    fn constant_flag(&self, function: &Function, flag: Value) -> Option<Value> {
        const NEAREST: usize = 4;
        if function.ty(flag) != Type::BOOL || function.sources(flag).len() != 2 {
            return None;
        }
        let way_in = function
            .predecessors(self.block)
            .position(|from| !self.dominators.dominates(self.block, from))?;
        let (start, next) =
            (function.sources(flag)[way_in], function.resolve(function.sources(flag)[1 - way_in]));
        // A branch's first edge is for true, so this is the edge that the flag does not take at the start.
        let other_edge = function.as_u64(start)?;
        let join = function
            .block_of(next)
            .filter(|_| function.op(next).is_phi() && function.sources(next).len() <= MOST_SOURCES)?;
        let follows_change = |block| match *function.incoming(block) {
            [edge] => {
                u64::from(edge.index) == other_edge
                    && matches!(*function.op(function.terminator(edge.block)), Op::Branch { condition } if function.resolve(condition) == flag)
            }
            _ => false,
        };
        let is_harmless = |(&source, from)| {
            [start, flag].contains(&function.resolve(source))
                || self.dominators.ancestors(from).take(NEAREST).any(follows_change)
        };
        function.sources(next).iter().zip(function.predecessors(join)).all(is_harmless).then_some(start)
    }

    /// Turns a phi of zero-extended `i1` values into a phi of `i1` and one extension.
    fn narrow_truths(&mut self, function: &mut Function, phi: Value) {
        let widened = |function: &Function, source: Value| match *function.op(source) {
            Op::Cast { op: CastOp::ZExt, value, .. } if function.ty(value) == Type::BOOL => {
                Some(function.resolve(value))
            }
            _ => None,
        };
        let (sources, first) = (function.sources(phi), || function.first_non_phi(self.block));
        let is_truth = |&source: &Value| {
            function.as_u64(source).is_some_and(|bits| bits <= 1) || widened(function, source).is_some()
        };
        if sources.len() > MOST_SOURCES
            || !sources.iter().all(is_truth)
            || !sources.iter().any(|&source| widened(function, source).is_some())
            || function.phis(self.block).nth(MOST_PHIS).is_some()
            || function.op(first()).is_pad()
        {
            return;
        }
        let (first, truth) = (first(), function.create_phi(self.block, Type::BOOL));
        for at in 0..function.incoming(self.block).len() {
            let source = function.sources(phi)[at];
            let source = widened(function, source)
                .unwrap_or_else(|| function.bool(function.as_u64(source) == Some(1)));
            function.push_source(truth, source);
        }
        let wide = function.insert_op(first, Op::cast(CastOp::ZExt, truth), function.ty(phi));
        function.replace(phi, wide);
    }

    /// A phi of truth values for `op`, if it compares a constant with a phi of three-way comparisons, or of other
    /// choices between constants.
    pub(super) fn test_orderings(&self, function: &mut Function, op: Op) -> Option<Value> {
        let Op::Compare { predicate, lhs: phi, rhs, .. } = op else { return None };
        let is_ordering = |&source: &Value| match *function.op(source) {
            Op::Intrinsic { intrinsic, .. } => matches!(intrinsic, Intrinsic::SCompare | Intrinsic::UCompare),
            Op::Select { if_true, if_false, .. } => {
                [if_true, if_false].iter().all(|&arm| function.as_u64(arm).is_some())
            }
            _ => false,
        };
        let sources = function.sources(phi);
        let is_visited =
            |from| self.dominators.preorder_index(from) < self.dominators.preorder_index(self.block);
        let is_worthwhile = sources.len() <= MOST_SOURCES
            && sources.iter().any(is_ordering)
            && function.block_of(phi) == Some(self.block)
            && function.as_u64(rhs).is_some()
            && sources.iter().all(|source| is_ordering(source) || function.as_u64(*source).is_some())
            && function.predecessors(self.block).all(is_visited);
        require(is_worthwhile)?;
        let truth = function.create_phi(self.block, Type::BOOL);
        let mut answers = SmallVec::<[(Value, Value); 4]>::new();
        for at in 0..function.incoming(self.block).len() {
            let source = function.sources(phi)[at];
            let answer =
                answers.iter().find(|pair| pair.0 == source).map(|pair| pair.1).unwrap_or_else(|| {
                    let anchor = function
                        .block_of(source)
                        .and(function.next_inst(source))
                        .unwrap_or(function.terminator(function.entry()));
                    Rewriter::new(function, self.module, anchor)
                        .emit(Op::compare(predicate, source, rhs), Type::BOOL)
                });
            answers.push((source, answer));
            function.push_source(truth, answer);
        }
        Some(truth)
    }

    /// Turns a phi of aggregates that are built from their members into a phi for each member.
    fn split_aggregate(&mut self, function: &mut Function, phi: Value) {
        let ty = function.ty(phi);
        let Some(count @ ..=MOST_MEMBERS) = self.module.types.member_count(ty) else { return };
        let is_built = |&source: &Value| matches!(function.op(source), Op::InsertValue { .. });
        let is_awkward =
            |&source: &Value| function.op(source).is_terminator() || function.op(source).is_pad();
        let Some(first) =
            function.insts(self.block).take(MOST_PHIS).find(|&inst| !function.op(inst).is_phi())
        else {
            return;
        };
        if !function.sources(phi).iter().any(is_built)
            || function.sources(phi).iter().any(is_awkward)
            || function.op(first).is_pad()
        {
            return;
        }
        let mut whole = function.poison(ty);
        for (index, (member, _)) in
            (0..count as u32).filter_map(|index| Some((index, self.module.types.member(ty, index.into())?)))
        {
            let element = function.create_phi(self.block, member);
            // Two edges from one block must bring the same value.
            let mut extracted = rustc_hash::FxHashMap::default();
            for at in 0..function.incoming(self.block).len() {
                let (from, aggregate) = (function.incoming(self.block)[at].block, function.sources(phi)[at]);
                let end = function.terminator(from);
                let source = *extracted.entry(from).or_insert_with(|| {
                    Rewriter::new(function, self.module, end)
                        .emit(Op::ExtractValue { aggregate, index }, member)
                });
                function.push_source(element, source);
            }
            whole = function.insert_op(first, Op::InsertValue { aggregate: whole, element, index }, ty);
        }
        function.replace(phi, whole);
    }

    /// A phi of truth values for `op`, if it tests a phi for null and each source's answer is known on its edge.
    pub(super) fn test_sources_for_null(&self, function: &mut Function, op: Op) -> Option<Value> {
        let Op::Compare {
            predicate: predicate @ (Predicate::Eq | Predicate::Ne), lhs: phi, rhs: null, ..
        } = op
        else {
            return None;
        };
        if !matches!(function.op(null), Op::Zero)
            || !(1..=MOST_SOURCES).contains(&function.sources(phi).len())
        {
            return None;
        }
        let home = function.block_of(phi)?;
        let answer = |(&source, from): (&Value, _)| {
            let is_null = function.resolve(source) == null;
            (is_null || self.is_non_null_in(function, source, from))
                .then_some(is_null == (predicate == Predicate::Eq))
        };
        let answers: SmallVec<[bool; MOST_SOURCES]> = function
            .sources(phi)
            .iter()
            .zip(function.predecessors(home))
            .map(answer)
            .collect::<Option<_>>()?;
        let truth = function.create_phi(home, Type::BOOL);
        for answer in answers {
            let source = function.bool(answer);
            function.push_source(truth, source);
        }
        Some(crate::ssa_builder::sole_source(function, truth).unwrap_or(truth))
    }
}
