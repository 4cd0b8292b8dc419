//! What is known of one function's code. This is worked out on the thread that compiled it.

use std::ops::Range;

use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::TargetIsa;
use midge_ir::{Function, Location, Module, Node};

use super::places::Places;
use super::scopes::{Scope, Scopes};
use super::variables::{self, Variable};
use crate::lower::trace::{Point, Trace};
use crate::target::Layout;

/// The lines, scopes and variables of a function's code.
pub(crate) struct CodeMap {
    pub(super) subprogram: Node,
    pub(super) length: u32,
    /// Whether the function may return before its prologue.
    pub(super) exits_early: bool,
    /// Each offset at which the source location changes, in order.
    pub lines: Vec<(u32, Location)>,
    pub(super) scopes: Vec<Scope>,
    pub(super) variables: Vec<Variable>,
}

/// The code of one [`Point`], or a piece of it.
pub(super) type Segment<'a> = (Range<u32>, &'a Point);

impl CodeMap {
    /// The map of `function`, which was lowered with `trace`, compiled for `isa` to `code`, and then given `layout`.
    pub fn new(
        module: &Module,
        function: &Function,
        trace: &Trace,
        isa: &dyn TargetIsa,
        code: &CompiledCode,
        layout: &Layout,
    ) -> Option<Self> {
        let (subprogram, length) = (function.subprogram?, layout.moved(u32::MAX));
        let segments = segments(trace, code, layout);
        let lines = segments.iter().filter_map(|(range, point)| Some((range.start, point.location?)));
        let mut lines: Vec<_> = lines.collect();
        lines.dedup_by_key(|&mut (_, location)| location);
        let mut scopes = Scopes::new(&module.metadata, function, subprogram, &lines, length);
        let cold = segments.iter().find(|(_, point)| point.is_cold).map_or(length, |(range, _)| range.start);
        let places = Places::new(trace, isa, code, layout, cold);
        let variables = variables::of(module, function, &trace.blocks, &segments, &mut scopes, &places);
        Some(Self {
            subprogram,
            length,
            exits_early: layout.exits_early,
            lines,
            scopes: scopes.list,
            variables,
        })
    }
}

/// The segments in order. Code that belongs to no point, such as a copy between blocks, counts as part of the one before.
fn segments<'a>(trace: &'a Trace, code: &CompiledCode, layout: &Layout) -> Vec<Segment<'a>> {
    let (mut segments, length) = (Vec::<Segment>::new(), layout.moved(u32::MAX));
    for range in code.buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default()) {
        let (start, point) = (layout.moved(range.start), &trace.points[range.loc.bits() as usize]);
        if start < layout.moved(range.end) && segments.last().is_none_or(|last| last.1.first != point.first) {
            segments.last_mut().into_iter().for_each(|last| last.0.end = start);
            segments.push((start..length, point));
        }
    }
    segments
}
