//! Which values can share a register.
//!
//! Two values in SSA form are live at once exactly when one is live where the other is defined. Each phi's class is
//! merged with those of its sources unless that is so of some pair of their members.

use midge_analysis::{Liveness, SpanEnd, returns_twice};
use midge_ir::{Block, Function, Module, Op, SecondaryMap, Value};
use rustc_hash::FxHashMap;

use crate::Context;

/// The most pairs of values that are compared to save one move.
const MOST_PAIRS: usize = 256;

/// Groups of values that are never live at once. Each phi is in one of them.
pub(super) fn classes(function: &Function, context: &mut Context) -> Vec<Vec<Value>> {
    let phis: Vec<Value> = function.blocks().flat_map(|block| function.phis(block)).collect();
    let mut classes: Vec<Vec<Value>> = phis.iter().map(|&phi| vec![phi]).collect();
    if phis.is_empty() || may_be_resumed(function, context.module) {
        return classes;
    }
    let mut class_of = function.value_table::<Option<usize>>();
    phis.iter().enumerate().for_each(|(class, &phi)| class_of[phi] = Some(class));
    let pairs =
        || phis.iter().flat_map(|&phi| function.sources(phi).iter().map(move |&source| (phi, source)));
    for (_, source) in pairs().filter(|&(_, source)| may_share(function.op(source))) {
        class_of[source].get_or_insert_with(|| {
            classes.push(vec![source]);
            classes.len() - 1
        });
    }
    let lives = Lives::new(function, context, classes.iter().map(|class| class[0]));
    for (phi, source) in pairs() {
        let (Some(kept), Some(other)) = (class_of[phi], class_of[source]) else { continue };
        let clashes = |&a: &Value| classes[other].iter().any(|&b| lives.overlap(a, b));
        if kept != other
            && classes[kept].len() * classes[other].len() <= MOST_PAIRS
            && !classes[kept].iter().any(clashes)
        {
            for member in std::mem::take(&mut classes[other]) {
                class_of[member] = Some(kept);
                classes[kept].push(member);
            }
        }
    }
    classes.retain(|class| class.first().is_some_and(|&first| function.op(first).is_phi()));
    classes
}

/// Whether `longjmp` may enter the function by a path that liveness does not see.
fn may_be_resumed(function: &Function, module: &Module) -> bool {
    function.values().any(|inst| returns_twice(module, function, inst))
}

/// Whether a value is computed at run time, at a place where it can be written to a register at once.
fn may_share(op: &Op) -> bool {
    !(op.is_constant() || op.is_terminator() || op.is_pad() || matches!(op, Op::Alloca { .. }))
}

/// Where some values are live.
struct Lives<'a> {
    function: &'a Function,
    /// Each instruction's position in its block. Phis and parameters, which are all defined at once, have zero.
    positions: SecondaryMap<Value, u32>,
    /// The position in each block until which each value is live.
    ends: FxHashMap<(Value, Block), u32>,
}

impl<'a> Lives<'a> {
    fn new(function: &'a Function, context: &mut Context, values: impl Iterator<Item = Value>) -> Self {
        let mut positions = function.value_table();
        for block in function.blocks() {
            let insts = function.insts(block).filter(|&inst| !function.op(inst).is_phi());
            insts.zip(1..).for_each(|(inst, position)| positions[inst] = position);
        }
        let liveness = Liveness::new(function, &context.analyses.order(function));
        let spans = values.flat_map(|value| liveness.lifespan(value).iter().map(move |span| (value, span)));
        let end = |end| if let SpanEnd::LastUse(inst) = end { positions[inst] } else { u32::MAX };
        let ends = spans.map(|(value, span)| ((value, span.block), end(span.end))).collect();
        Self { function, positions, ends }
    }

    fn overlap(&self, a: Value, b: Value) -> bool {
        self.birth(a) == self.birth(b) || self.outlives_birth(a, b) || self.outlives_birth(b, a)
    }

    fn birth(&self, value: Value) -> (Block, u32) {
        (self.function.block_of(value).unwrap_or(self.function.entry()), self.positions[value])
    }

    /// Whether `value` is live just after `other` is defined.
    fn outlives_birth(&self, value: Value, other: Value) -> bool {
        let ((home, start), (block, position)) = (self.birth(value), self.birth(other));
        (home != block || start < position)
            && self.ends.get(&(value, block)).is_some_and(|&end| end > position)
    }
}
