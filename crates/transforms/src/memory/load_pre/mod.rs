//! Partial redundancy elimination (PRE; Morel and Renvoise, 1979) of loads, as in LLVM's `gvn`: removes a load whose
//! value is available on every incoming path, or on all but one. It also forwards copies.
//!
//! From a load, a search goes back along each path until it meets a *witness*, which shows the bytes: a store, load,
//! fill or copy, or the allocation of the object. An address that comes from a phi is translated for each edge. The
//! values that are found are joined by phis. If just one edge into the load's join has none, the load moves onto that
//! edge, which also keeps in a register what one round of a loop stores for the next. If only one side path of a loop may
//! change the value, as growing a vector changes its capacity, the load moves to the end of that path. A copy from a slot that was
//! itself copied or filled takes the original's bytes instead.
//!
//! Time: O(instructions), since each search has a budget. Splits edges, and leaves the rest of the graph alone.

mod contents;

use midge_analysis::{BlockOrder, Extent, Finding, Index, MemoryIndex, Object, Place, is_in_slot};
use midge_ir::{Block, CallKind, Constant, Flags, Function, Kinds, Op, Overlap, SecondaryMap, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::contents::{Contents, drop_promises, step};
use crate::rules::Rewriter;
use crate::tuning::load_pre::FEW_CASES;
use crate::{Changed, Context, edit, require, speculative_loads, ssa_builder};

/// How many blocks and operations one search may look at.
const BUDGET: u32 = 160;
/// Through how many copies in a row a load is followed.
const MOST_COPIES: usize = 3;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    run_on(function, context, Reach::Everywhere)
}

/// Runs the pass on the headers of loops alone. Once a loop is rotated, the first loads of its body are there.
pub fn run_on_headers(function: &mut Function, context: &mut Context) -> Changed {
    run_on(function, context, Reach::Headers)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Everywhere,
    Headers,
}

fn run_on(function: &mut Function, context: &mut Context, reach: Reach) -> Changed {
    if !function.may_have(Kinds::LOAD | Kinds::COPY) {
        return Changed::No;
    }
    let order = context.analyses.order(function);
    let is_wanted = |&(block, _): &(Block, _)| reach == Reach::Everywhere || order.is_header(function, block);
    let blocks: Vec<_> = order.with_cycles(function).filter(is_wanted).collect();
    if blocks.is_empty() {
        return Changed::No;
    }
    let index = MemoryIndex::new(context.module, function, order.reverse_postorder());
    let mut search = Search {
        index,
        order: &order,
        nodes: Vec::new(),
        node_of: function.block_table(),
        copied: Vec::new(),
        reloads: FxHashMap::default(),
    };
    // A search can succeed only if the place has been accessed before, or its object written as a whole.
    let (mut places, mut objects) = (FxHashSet::default(), function.value_table::<bool>());
    let mut changed = Changed::No;
    for (block, cycle) in blocks {
        for position in search.index.range(block) {
            let inst = search.index.inst(position);
            let Some(extent) = search.index.refresh(function, position) else { continue };
            let start = if let Object::Value(start) = extent.place.start { Some(start) } else { None };
            let is_new = places.insert(extent.place);
            match *function.op(inst) {
                Op::Load { .. } => {
                    let is_phi = |value: Value| function.op(value).is_phi();
                    let is_promising = |start| {
                        objects[start]
                            || matches!(
                                function.op(start),
                                Op::Phi { .. } | Op::Alloca { .. } | Op::Call { .. }
                            )
                    };
                    if !is_new
                        || cycle.is_some()
                        || start.is_none_or(is_promising)
                        || extent.place.index.is_some_and(|index| is_phi(index.value))
                    {
                        search.follow(function, inst, position, extent);
                    }
                }
                Op::Copy { .. } | Op::Fill { .. } => {
                    start.into_iter().for_each(|start| objects[start] = true);
                    changed |= Changed::when(search.forward_copy(function, inst, position).is_some());
                }
                _ => {}
            }
        }
    }
    changed | edit::sweep(function)
}

/// What one place holds at the end of one block.
struct Node {
    block: Block,
    extent: Extent,
    /// The witness in the block, or `None` if the bytes come from its predecessors.
    contents: Option<Contents>,
    value: Option<Value>,
}

/// The result of searching part of a block for the value of some bytes.
enum Lookup {
    /// An instruction there gives their value.
    Found(Contents),
    /// No instruction there changes them.
    Transparent,
    /// An instruction there may clobber them, or the budget has run out.
    Unknown,
}

struct Search<'a> {
    index: MemoryIndex<'a>,
    order: &'a BlockOrder,
    nodes: Vec<Node>,
    /// The position of each block's node, if the node there is for that block.
    node_of: SecondaryMap<Block, u32>,
    /// The loads that were made just before copies, with the positions of those.
    copied: Vec<(Value, u32)>,
    /// The loads that were made at the ends of side paths, which the index does not know.
    reloads: FxHashMap<(Block, Place), Value>,
}

impl Search<'_> {
    /// Tries to remove `load`, and then the loads that this makes.
    fn follow(&mut self, function: &mut Function, load: Value, position: u32, extent: Extent) {
        self.remove(function, load, position, extent);
        for _ in 0..MOST_COPIES {
            let Some((load, position)) = self.copied.pop() else { return };
            if let Some(extent) = Extent::of_access(self.index.module, function, load) {
                self.remove(function, load, position, extent);
            }
        }
        self.copied.clear();
    }

    /// Removes `load`, which stands just before `position` in the index, if its value can be found.
    fn remove(&mut self, function: &mut Function, load: Value, position: u32, extent: Extent) -> Option<()> {
        let (mut block, ty) = (function.block_of(load)?, function.ty(load));
        let mut range = self.index.range(block).start..position;
        self.index.budget = BUDGET;
        let mut passed = SmallVec::<[_; 4]>::new();
        let (mut is_certain, mut is_in_case) = (true, false);
        loop {
            match self.look(function, block, range.clone(), &extent, ty) {
                Lookup::Found(contents) => {
                    let value = self.materialise(function, contents, load, load);
                    function.replace(load, value);
                    return Some(());
                }
                Lookup::Unknown => return None,
                Lookup::Transparent => passed.push(range),
            }
            let &[edge] = function.incoming(block) else { break };
            require(translate(function, block, 0, &extent)?.place == extent.place)?;
            is_certain &= function.outgoing(edge.block).len() == 1;
            is_in_case |= function.outgoing(edge.block).len() > FEW_CASES;
            (block, range) = (edge.block, self.index.range(edge.block));
        }

        require(function.incoming(block).len() <= BUDGET as usize)?;
        self.nodes.clear();
        let mut missing = None;
        for at in 0..function.incoming(block).len() {
            let (explored, there) = (self.nodes.len(), translate(function, block, at, &extent)?);
            let from = function.incoming(block)[at].block;
            let may_reload = self.order.is_retreating(from, block) && there.place == extent.place;
            let is_found = self
                .explore(function, from, there, (block, &extent), ty, may_reload.then_some(load))
                .is_some();
            // Carrying a loaded element to the next iteration saves only a load from the cache, and in vectors costs a shuffle.
            let is_loaded = |node: &Node| matches!(node.contents, Some(Contents::Loaded(_)));
            if self.order.is_retreating(from, block)
                && there.place != extent.place
                && self.nodes[explored..].iter().any(is_loaded)
            {
                return None;
            }
            if !is_found {
                self.nodes.truncate(explored);
                require(is_certain && missing.replace((at, there)).is_none())?;
            }
        }
        // In a large switch on a copied union, this would load the member of every case before any case is chosen.
        let is_copied = |node: &Node| matches!(node.contents, Some(Contents::Copied { .. }));
        if self.nodes.is_empty() || is_in_case && self.nodes.iter().any(is_copied) {
            return None;
        }
        let moved = match missing {
            Some((at, there)) => {
                require(passed.into_iter().all(|range| self.index.is_passed_through(function, range)))?;
                Some((at, self.load_on_edge(function, load, block, at, &there)?))
            }
            None => None,
        };
        self.join(function, load, block, moved);
        Some(())
    }

    /// What the accesses at `range` in `block` show of `extent`.
    fn look(
        &mut self,
        function: &Function,
        block: Block,
        range: std::ops::Range<u32>,
        extent: &Extent,
        ty: Type,
    ) -> Lookup {
        let Some(budget) = self.index.budget.checked_sub(1) else { return Lookup::Unknown };
        self.index.budget = budget;
        match self.index.search(function, range, extent, |load| function.ty(load) == ty) {
            Finding::Witness { position, offset } => {
                let witness = self.index.inst(position);
                Contents::shown_by(self.index.module, function, witness, position, offset, ty)
                    .map_or(Lookup::Unknown, Lookup::Found)
            }
            Finding::Clobbered => Lookup::Unknown,
            Finding::Nothing
                if extent
                    .object
                    .as_slot(function)
                    .is_some_and(|slot| function.block_of(slot) == Some(block)) =>
            {
                Lookup::Found(Contents::Constant(Constant::undef(ty)))
            }
            Finding::Nothing if block == function.entry() => Lookup::Unknown,
            Finding::Nothing => Lookup::Transparent,
        }
    }

    fn node(&self, block: Block) -> Option<usize> {
        Some(self.node_of[block] as usize)
            .filter(|&at| self.nodes.get(at).is_some_and(|node| node.block == block))
    }

    /// Adds nodes until every path back from the end of `block` has met a witness, or the start of the `join`. One path may
    /// end in a copy of the `movable` load instead.
    fn explore(
        &mut self,
        function: &Function,
        block: Block,
        extent: Extent,
        join: (Block, &Extent),
        ty: Type,
        mut movable: Option<Value>,
    ) -> Option<()> {
        let first = self.nodes.len();
        let mut next = first;
        self.reach(block, extent)?;
        while let Some(&Node { block, extent, .. }) = self.nodes.get(next) {
            let lookup = match self.reloads.get(&(block, extent.place)) {
                Some(&reload) if function.ty(reload) == ty => Lookup::Found(Contents::Loaded(reload)),
                _ => self.look(function, block, self.index.range(block), &extent, ty),
            };
            match lookup {
                Lookup::Found(contents) => self.nodes[next].contents = Some(contents),
                Lookup::Unknown
                    if extent.place == join.1.place
                        && movable.is_some_and(|load| self.can_reload(function, block, load)) =>
                {
                    (self.nodes[next].contents, movable) = (Some(Contents::Reloaded), None);
                }
                Lookup::Transparent if block != join.0 => {
                    self.index.budget =
                        self.index.budget.checked_sub(function.incoming(block).len() as u32 / 2)?;
                    for (at, from) in function.predecessors(block).enumerate() {
                        self.reach(from, translate(function, block, at, &extent)?)?;
                    }
                }
                Lookup::Transparent if extent.place == join.1.place => {}
                Lookup::Transparent | Lookup::Unknown => return None,
            }
            next += 1;
        }
        let explored = &self.nodes[first..];
        let Some(side) = explored.iter().find(|node| node.contents == Some(Contents::Reloaded)) else {
            return Some(());
        };
        // A load that every path made again would save nothing, and one after an invoke is not made if that unwinds.
        let is_on_the_way = |pad| pad == join.0 || self.node(pad).is_some();
        require(
            explored.iter().filter(|node| node.contents.is_some()).count() > 1
                && !function.successors(side.block).skip(1).any(is_on_the_way),
        )
    }

    /// Whether a copy of `load` can stand on the first edge out of `block`.
    fn can_reload(&self, function: &Function, block: Block, load: Value) -> bool {
        let Op::Load { address, .. } = *function.op(load) else { return false };
        let address = function.resolve(address);
        let base =
            if let Op::Address { base, scale: 0, .. } = *function.op(address) { base } else { address };
        let next = || function.first_non_phi(function.outgoing(block)[0].block);
        matches!(function.op(function.terminator(block)), Op::Jump | Op::Call { kind: CallKind::Invoke, .. })
            && function
                .block_of(base)
                .is_none_or(|home| home == function.entry() && !function.op(base).is_terminator())
            && speculative_loads::is_harmless(function, &self.index.aliases, load, address, next())
    }

    /// Makes sure that `block` has a node, which must be for `extent`.
    fn reach(&mut self, block: Block, extent: Extent) -> Option<()> {
        if let Some(at) = self.node(block) {
            return (self.nodes[at].extent.place == extent.place).then_some(());
        }
        self.node_of[block] = self.nodes.len() as u32;
        self.nodes.push(Node { block, extent, contents: None, value: None });
        Some(())
    }

    /// A copy of `load` that reads `extent` on incoming edge number `at` of `join`, unless that edge closes a loop.
    fn load_on_edge(
        &mut self,
        function: &mut Function,
        load: Value,
        join: Block,
        at: usize,
        extent: &Extent,
    ) -> Option<Value> {
        let (edge, Op::Load { address: original, access }) =
            (function.incoming(join)[at], *function.op(load))
        else {
            return None;
        };
        let (pointer, offset) = (function.ty(original), i32::try_from(extent.place.offset).ok()?);
        require(
            !self.order.is_retreating(edge.block, join)
                && !function.op(function.first_non_phi(join)).is_pad(),
        )?;
        let home = match function.op(function.terminator(edge.block)) {
            Op::Jump => edge.block,
            Op::Branch { .. } | Op::Switch { .. } | Op::Call { kind: CallKind::Invoke, .. } => {
                function.split_edge(edge.block, edge.index as usize)
            }
            _ => return None,
        };
        let anchor = function.terminator(home);
        let base = match extent.place.start {
            Object::Global(global) => function.simple_constant(Op::Global { global, offset: 0 }, pointer),
            Object::Value(start) => start,
            Object::Unknown => unreachable!("a place has a start"),
        };
        let index = extent.place.index.map(|Index { value, extension, .. }| {
            let ty = self.index.module.types.index_type(pointer);
            extension.map_or(value, |op| function.insert_op(anchor, Op::cast(op, value), ty))
        });
        let scale = extent.place.index.map_or(0, |index| index.scale);
        let address = Op::Address { flags: Flags::empty(), base, index: index.into(), scale, offset };
        let address = Rewriter::new(function, self.index.module, anchor).emit(address, pointer);
        let moved = function.copy(load);
        function.set_op(moved, Op::Load { address, access });
        function.notes_mut(moved).location = function.notes(anchor).location;
        drop_promises(function, self.index.module, moved);
        function.insert_before(anchor, moved);
        Some(moved)
    }

    /// Replaces `load` by what the nodes bring to `join`, and by the load that has `moved` to one edge.
    fn join(&mut self, function: &mut Function, load: Value, join: Block, moved: Option<(usize, Value)>) {
        let ty = function.ty(load);
        let top = function.create_phi(join, ty);
        let mut phis = SmallVec::<[Value; 8]>::from_slice(&[top]);
        for at in 0..self.nodes.len() {
            let block = self.nodes[at].block;
            self.nodes[at].value = match self.nodes[at].contents.take() {
                Some(Contents::Loaded(earlier)) if earlier == load => Some(top),
                Some(Contents::Reloaded) => {
                    let home = if function.outgoing(block).len() > 1 {
                        function.split_edge(block, 0)
                    } else {
                        block
                    };
                    let reload =
                        self.materialise(function, Contents::Reloaded, load, function.terminator(home));
                    self.reloads.insert((home, self.nodes[at].extent.place), reload);
                    Some(reload)
                }
                Some(contents) => {
                    Some(self.materialise(function, contents, load, function.terminator(block)))
                }
                None if block == join => Some(top),
                None if function.incoming(block).len() == 1 => None,
                None => {
                    phis.push(function.create_phi(block, ty));
                    phis.last().copied()
                }
            };
        }
        for &phi in &phis {
            let block = function.block_of(phi).expect("a new phi is in a block");
            for at in 0..function.incoming(block).len() {
                let source = moved
                    .filter(|&(edge, _)| phi == top && edge == at)
                    .map(|(_, load)| load)
                    .unwrap_or_else(|| {
                        let first = function.incoming(block)[at].block;
                        let mut chain =
                            std::iter::successors(Some(first), |&to| function.predecessors(to).next());
                        chain
                            .find_map(|from| self.nodes[self.node(from)?].value)
                            .expect("each path has a witness")
                    });
                function.push_source(phi, source);
            }
        }
        // The first phi takes the load's id, by which the alias analysis knows it.
        let op = *function.op(top);
        function.unlink(load);
        edit::change_op(function, load, op);
        function.notes_mut(load).location = None.into();
        function.prepend(join, load);
        function.replace(top, load);
        phis[0] = load;
        while let Some(at) = phis.iter().rposition(|&phi| ssa_builder::sole_source(function, phi).is_some()) {
            let phi = phis.swap_remove(at);
            function.replace(phi, ssa_builder::sole_source(function, phi).expect("it was just found"));
        }
    }

    fn materialise(
        &mut self,
        function: &mut Function,
        contents: Contents,
        load: Value,
        anchor: Value,
    ) -> Value {
        let position = if let Contents::Copied { position, .. } = contents { Some(position) } else { None };
        let value = contents.materialise(self.index.module, function, load, anchor);
        self.copied.extend(position.map(|position| (value, position)));
        value
    }

    /// Makes `copy`, which is at `position`, take the bytes from where its source got them.
    fn forward_copy(&mut self, function: &mut Function, copy: Value, position: u32) -> Option<()> {
        let Op::Copy { destination, source, length, destination_align, .. } = *function.op(copy) else {
            return None;
        };
        require(is_in_slot(function, source))?;
        let size = function.as_u64(function.resolve(length))?;
        let read = Extent::new(function, source, Some(size));
        self.index.budget = BUDGET;
        let mut block = function.block_of(copy)?;
        let mut passed = SmallVec::<[_; 4]>::from_elem(self.index.range(block).start..position, 1);
        let (witness, offset) = loop {
            let range = passed.last_mut()?;
            match self.index.search(function, range.clone(), &read, |_| false) {
                Finding::Witness { position, offset } => {
                    range.start = position + 1;
                    break (self.index.inst(position), offset);
                }
                Finding::Nothing if let &[edge] = function.incoming(block) => block = edge.block,
                _ => return None,
            }
            self.index.budget = self.index.budget.checked_sub(1)?;
            passed.push(self.index.range(block));
        };
        let op = match *function.op(witness) {
            Op::Fill { byte, .. } => Op::Fill { destination, byte, length, align: destination_align },
            Op::Copy { source: origin, source_align, .. } if offset <= i32::MAX as u32 => {
                let whole = Extent::new(function, origin, Some(size));
                let bytes = whole.moved_to(
                    function,
                    Place { offset: whole.place.offset + i64::from(offset), ..whole.place },
                );
                let mut between =
                    passed.into_iter().flatten().map(|position| self.index.inst(position)).chain([witness]);
                let aliases = &self.index.aliases;
                require(between.all(|inst| !aliases.may_clobber(function, inst, &bytes)))?;
                let may_overlap = aliases.may_clobber(function, copy, &bytes);
                let overlap = if may_overlap { Overlap::Allowed } else { Overlap::Forbidden };
                let (source, source_align) =
                    (step(function, copy, origin, offset), source_align.at_offset(offset.into()));
                Op::Copy { destination, source, length, destination_align, source_align, overlap }
            }
            _ => return None,
        };
        edit::change_op(function, copy, op);
        Some(())
    }
}

/// Where `extent` is at the end of predecessor number `at` of `block`, unless the block computes it.
fn translate(function: &Function, block: Block, at: usize, extent: &Extent) -> Option<Extent> {
    let incoming = |value: Value| match function.resolve(value) {
        value if function.block_of(value) != Some(block) => Some(value),
        value => function.sources(value).get(at).copied(),
    };
    let mut place = extent.place;
    if let Some(index) = place.index {
        let value = incoming(index.value)?;
        if value != index.value {
            place = place.indexed_by(function, Index { value, ..index });
        }
    }
    if let Object::Value(start) = place.start {
        let address = incoming(start)?;
        if address != start {
            place = place.starting_at(function, address);
        }
    }
    Some(if place == extent.place { *extent } else { extent.moved_to(function, place) })
}
