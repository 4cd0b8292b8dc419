//! The canonical form of loops, as LLVM's `loop-simplify` makes it: a preheader, one back edge, and dedicated exits.
//!
//! Making it only adds blocks, which [`simplifycfg`](crate::simplifycfg) takes away again. It is kept until the control-flow graph
//! changes, so a pass that follows another finds it ready.
//!
//! Time: O(edges × log), plus the phis that are split. A loop with very tall nests inside gets no shape, so that
//! looking at all of every shape takes linear time.

use std::cell::RefCell;
use std::rc::Rc;

use midge_analysis::{Analyses, BlockCounts, Dominators, Heat, Induction, Loop, Loops, gives_up};
use midge_ir::{Block, CallKind, EntitySet, Function, Module, Op, Predecessor, SecondaryMap, Value, Version};
use smallvec::SmallVec;

use crate::expand::Expander;
use crate::size::Goal;
use crate::{Changed, Context, edit, ssa_builder};

/// How many levels of loops a shape may have within it.
const TALLEST: u32 = 6;

/// A loop in canonical form. It and all the loops in it are reducible.
#[derive(Clone, Debug)]
pub struct Shape {
    /// Its handle in [`Form::loops`].
    pub id: Loop,
    /// The only block that leads into it. It ends in a jump.
    pub preheader: Block,
    /// Where each iteration starts.
    pub header: Block,
    /// The start of its only back edge. It is in no inner loop.
    pub latch: Block,
    /// Its blocks and those of its inner loops, each after those that lead to it in one iteration.
    pub blocks: SmallVec<[Block; 8]>,
    /// The edges that leave it, in the order of those blocks.
    pub exits: SmallVec<[Exit; 2]>,
    /// How many levels of loops it has within it.
    height: u32,
    /// Whether only the loop leads to the ends of its exits. A landing pad or a computed goto can prevent that.
    pub has_dedicated_exits: bool,
    /// Whether a profile shows that it runs too seldom to be worth more code.
    pub is_cold: bool,
}

/// An edge that leaves a loop.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Exit {
    /// The block in the loop.
    pub from: Block,
    /// The edge's position among the successors of that.
    pub index: usize,
    /// The block outside.
    pub to: Block,
}

impl Shape {
    /// Whether it has no loop within it.
    pub fn is_innermost(&self) -> bool {
        self.height == 0
    }

    /// Whether it has so many blocks, as an interpreter's has, that a small saving in one iteration would not show.
    pub(crate) fn is_huge(&self) -> bool {
        self.blocks.len() > 48
    }

    /// What its code is for, in `function`.
    pub fn goal(&self, module: &Module, function: &Function) -> Goal {
        Goal::of(module, function).max(if self.is_cold { Goal::Small } else { Goal::Speed })
    }

    /// The exit that leaves the latch, if the loop tests last.
    pub fn latch_exit(&self) -> Option<Exit> {
        self.exits.iter().copied().find(|exit| exit.from == self.latch)
    }

    /// The position of the back edge among the latch's successors.
    pub fn back_edge(&self, function: &Function) -> usize {
        function
            .successors(self.latch)
            .position(|to| to == self.header)
            .expect("the latch leads to the header")
    }

    /// Gives a new `phi` of the header its sources: `first` from the preheader, and `next` from the latch.
    pub fn set_sources(&self, function: &mut Function, phi: Value, first: Value, next: Value) {
        let is_entry_first = function.incoming(self.header)[0].block == self.preheader;
        let sources = if is_entry_first { [first, next] } else { [next, first] };
        sources.into_iter().for_each(|source| function.push_source(phi, source));
    }

    /// An expander whose instructions go at the end of the preheader.
    pub fn in_preheader<'a>(&self, function: &'a mut Function, module: &'a Module) -> Expander<'a> {
        let anchor = function.terminator(self.preheader);
        Expander::new(function, module, anchor)
    }

    /// Its instructions.
    pub fn insts(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| function.insts(block))
    }

    fn find(function: &Function, loops: &Loops, id: Loop, height: u32) -> Option<Self> {
        let header = loops.header(id);
        let &[a, b] = function.incoming(header) else { return None };
        let (preheader, latch) =
            if loops.contains(id, a.block) { (b.block, a.block) } else { (a.block, b.block) };
        if *function.op(function.terminator(preheader)) != Op::Jump || loops.innermost(latch) != Some(id) {
            return None;
        }
        let edges = |&from: &Block| {
            function.successors(from).enumerate().map(move |(index, to)| Exit { from, index, to })
        };
        let exits: SmallVec<[Exit; 2]> =
            loops.blocks(id).iter().flat_map(edges).filter(|exit| !loops.contains(id, exit.to)).collect();
        let mut shape = Self {
            id,
            preheader,
            header,
            latch,
            blocks: loops.blocks(id).into(),
            exits,
            height,
            has_dedicated_exits: false,
            is_cold: false,
        };
        let arrivals: usize = shape.exit_blocks().iter().map(|&to| function.incoming(to).len()).sum();
        shape.has_dedicated_exits = arrivals == shape.exits.len();
        Some(shape)
    }

    /// The ends of its exits, each once.
    pub fn exit_blocks(&self) -> SmallVec<[Block; 4]> {
        let mut blocks: SmallVec<[Block; 4]> = self.exits.iter().map(|exit| exit.to).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }
}

/// The loops of a function in canonical form, and its analyses at that time.
pub struct Form {
    /// The dominator tree.
    pub dominators: Rc<Dominators>,
    /// The loop forest.
    pub loops: Rc<Loops>,
    /// The loops that could be put in form, each before those around it.
    pub shapes: Vec<Shape>,
    /// The phis that closing has made during the current pass.
    pub(crate) closing_phis: RefCell<Vec<Value>>,
}

impl Form {
    /// The induction analysis of one of the shapes.
    pub fn induction<'a>(&'a self, module: &'a Module, function: &Function, shape: &Shape) -> Induction<'a> {
        Induction::new(module, function, &self.dominators, &self.loops, shape.id)
            .expect("the loop is in form")
    }

    /// Whether `value` is defined in the loop.
    #[inline]
    pub fn defines(&self, function: &Function, shape: &Shape, value: Value) -> bool {
        function.block_of(value).is_some_and(|block| self.loops.contains(shape.id, block))
    }

    /// Those of `shapes`, which are in the form's order, that hold none of the others.
    pub fn innermost_among<'a>(&self, mut shapes: Vec<&'a Shape>) -> Vec<&'a Shape> {
        let mut holds_one = EntitySet::<Loop>::new();
        shapes.retain(|shape| {
            let mut around = std::iter::successors(self.loops.parent(shape.id), |&id| self.loops.parent(id));
            around.all(|id| holds_one.insert(id));
            !holds_one.contains(shape.id)
        });
        shapes
    }

    fn make(function: &mut Function, analyses: &mut Analyses) -> Option<Self> {
        if !analyses.has_cycle(function) {
            return None;
        }
        let loops = analyses.loops(function);
        function.block_ids().for_each(|block| separate_arrivals(function, &loops, block));

        let (dominators, loops) = (analyses.dominators(function), analyses.loops(function));
        let (mut heights, mut shapes) = (SecondaryMap::<Loop, u32>::new(), Vec::new());
        for id in loops.innermost_first() {
            let height = if loops.is_reducible(id) { heights[id] } else { TALLEST + 1 };
            if let Some(parent) = loops.parent(id) {
                heights[parent] = heights[parent].max(height + 1);
            }
            if height <= TALLEST {
                shapes.extend(Shape::find(function, &loops, id, height));
            }
        }
        Some(Self { dominators, loops, shapes, closing_phis: RefCell::default() })
    }
}

/// The latest [`Form`] of a function, or that it had no loops, with the version of the graph at that time.
#[derive(Default)]
pub struct FormCache(Option<(Version, Option<Rc<Form>>)>);

/// Puts the loops of `function` in form and runs `pass`, unless there are none.
///
/// Afterwards it removes what `pass` has made unreachable and the closing phis that were not needed, and sweeps.
pub fn with_form(
    function: &mut Function,
    context: &mut Context,
    pass: impl FnOnce(&mut Function, &mut Context, &Form) -> Changed,
) -> Changed {
    let start = function.graph_version().clone();
    let form = match &context.loop_form.0 {
        Some((version, form)) if *version == start => form.clone(),
        _ => Form::make(function, &mut context.analyses).map(|mut form| {
            if let Some(counts) = BlockCounts::new(context.module, function, &mut context.analyses) {
                form.shapes
                    .iter_mut()
                    .for_each(|shape| shape.is_cold = counts.heat(shape.header) == Heat::Cold);
            }
            Rc::new(form)
        }),
    };
    let formed = function.graph_version().clone();
    context.loop_form.0 = Some((formed.clone(), form.clone()));
    let Some(form) = form else { return Changed::No };

    let mut changed = pass(function, context, &form);
    if *function.graph_version() != formed {
        edit::remove_unreachable(function, &mut context.analyses);
    }
    let closing_phis = form.closing_phis.take();
    changed |= Changed::when(*function.graph_version() != start || !closing_phis.is_empty());
    ssa_builder::remove_trivial_phis(function, closing_phis);
    function.sweep();
    changed
}

pub(crate) type Edges = SmallVec<[Predecessor; 4]>;

/// Sorts the edges into `block`: a loop's entries meet in a preheader, its back edges in a latch, and its exits in a
/// block of their own.
fn separate_arrivals(function: &mut Function, loops: &Loops, block: Block) {
    if function.incoming(block).len() < 2 {
        return;
    }
    let Some(id) = loops.innermost(block).filter(|&id| loops.header(id) == block) else {
        return dedicate_exits(function, loops, block, block);
    };
    if !loops.is_reducible(id) || !can_split(function, block) {
        return;
    }
    let (back, entering): (Edges, Edges) =
        function.incoming(block).iter().copied().partition(|edge| loops.contains(id, edge.block));
    if !matches!(*entering, [edge] if *function.op(function.terminator(edge.block)) == Op::Jump) {
        let preheader = edit::merge_edges(function, &entering);
        dedicate_exits(function, loops, preheader, block);
    }
    let is_own = |edge: &Predecessor| loops.innermost(edge.block) == Some(id);
    if !matches!(&*back, [edge] if is_own(edge)) {
        // Hints hold for the whole loop only if all its back edges have them.
        let hints = function.loop_id(back[0].block);
        let agree = back.iter().all(|edge| is_own(edge) && function.loop_id(edge.block) == hints);
        back.iter().filter(|edge| is_own(edge)).for_each(|edge| function.set_loop_id(edge.block, None));
        let latch = edit::merge_edges(function, &back);
        function.set_loop_id(latch, hints.filter(|_| agree));
        dedicate_exits(function, loops, latch, block);
    }
}

/// Gives each loop that exits to `block` an exit of its own. `block` may be new, and `place` then stands in for it.
fn dedicate_exits(function: &mut Function, loops: &Loops, block: Block, place: Block) {
    let left = |edge: &Predecessor| loops.innermost(edge.block).filter(|&id| !loops.contains(id, place));
    let edges = function.incoming(block);
    if edges.iter().all(|edge| left(edge) == left(&edges[0])) || !can_split(function, block) {
        return;
    }
    let mut exits: Edges = edges.iter().copied().filter(|edge| left(edge).is_some()).collect();
    exits.sort_by_key(left);
    for group in exits.chunk_by(|a, b| left(a) == left(b)) {
        edit::merge_edges(function, group);
    }
}

/// Whether blocks can be put into the edges that enter `block`.
pub(crate) fn can_split(function: &Function, block: Block) -> bool {
    let is_fixed = |from| {
        matches!(
            function.op(function.terminator(from)),
            Op::IndirectJump { .. } | Op::Call { kind: CallKind::Branch, .. }
        )
    };
    !function.op(function.first_non_phi(block)).is_pad() && !function.predecessors(block).any(is_fixed)
}

/// Whether `block` does nothing but fail, as one side of a bounds check does.
pub(crate) fn is_failing_exit(function: &Function, block: Block) -> bool {
    let is_jump = *function.op(function.terminator(block)) == Op::Jump;
    gives_up(function, if is_jump { function.outgoing(block)[0].block } else { block })
}
