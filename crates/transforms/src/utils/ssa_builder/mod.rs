//! SSA construction and updating, for one variable at a time.
//!
//! A variable may need a phi in each block of the iterated dominance frontier of its definitions. Those blocks and the
//! defining ones each dominate a subtree of the dominator tree, which is an interval of its preorder. The version that
//! reaches a block is then found by binary search, and a phi is made only when a search arrives at it. Nothing visits the
//! blocks through which the variable merely passes.
//!
//! Time: O((definitions + frontier + reads + phi sources) × log definitions).

mod placement;

use midge_analysis::Dominators;
use midge_ir::{Block, Function, PackedOption, Type, Value, Variable};

pub(crate) use placement::Accesses;
use placement::Placement;

/// Finds the versions of variables in one function whose control-flow graph stays the same meanwhile.
pub struct SsaBuilder<'a> {
    dominators: &'a Dominators,
    placement: Placement,
    ty: Type,
    variable: Option<Variable>,
    points: Vec<Point>,
    /// From each of these positions in the preorder until the next, the point whose version holds.
    regions: Vec<(u32, Option<u32>)>,
    /// Every phi made so far. Those from `complete` on have no sources yet.
    phis: Vec<Value>,
    complete: usize,
}

/// A block in which the variable may get a new version.
#[derive(Clone, Copy)]
struct Point {
    position: u32,
    block: Block,
    is_join: bool,
    phi: PackedOption<Value>,
    /// The block's last definition.
    definition: PackedOption<Value>,
}

impl<'a> SsaBuilder<'a> {
    /// A builder with no variable yet.
    pub fn new(dominators: &'a Dominators) -> Self {
        Self {
            dominators,
            placement: Placement::default(),
            ty: Type::VOID,
            variable: None,
            points: Vec::new(),
            regions: Vec::new(),
            phis: Vec::new(),
            complete: 0,
        }
    }

    /// Turns to a new variable, given the value that it has at the end of each block that assigns it.
    ///
    /// It may then be read in the blocks that `top` strictly dominates. `top` is the entry, or else assigns it.
    pub fn start(
        &mut self,
        function: &Function,
        ty: Type,
        variable: Option<Variable>,
        top: Block,
        definitions: &[(Block, Value)],
    ) {
        self.start_with_joins(function, ty, variable, top, definitions, &[]);
    }

    /// As [`Self::start`], where the variable also passes through a phi in each of `joins` if it is read beyond.
    pub(crate) fn start_with_joins(
        &mut self,
        function: &Function,
        ty: Type,
        variable: Option<Variable>,
        top: Block,
        definitions: &[(Block, Value)],
        joins: &[Block],
    ) {
        let assigning = definitions.iter().map(|&(block, _)| block).chain(joins.iter().copied());
        self.placement.place(function, self.dominators, top, assigning);
        self.placement.joins.extend_from_slice(joins);
        self.start_placed(ty, variable, definitions);
    }

    /// Finds where a variable may need phis, for [`Self::start_placed`], unless they would break the function's budget.
    pub(crate) fn try_place(&mut self, function: &Function, accesses: Accesses) -> bool {
        self.placement.try_place(function, self.dominators, accesses)
    }

    /// As [`Self::start`], for the variable that has just been placed.
    pub(crate) fn start_placed(
        &mut self,
        ty: Type,
        variable: Option<Variable>,
        definitions: &[(Block, Value)],
    ) {
        (self.ty, self.variable) = (ty, variable);
        let dominators = self.dominators;
        let point = |block, definition: Option<Value>| Point {
            position: dominators.preorder_index(block),
            block,
            is_join: definition.is_none(),
            phi: None.into(),
            definition: definition.into(),
        };
        self.points.clear();
        self.points.extend(definitions.iter().map(|&(block, value)| point(block, Some(value))));
        self.points.extend(self.placement.joins.iter().map(|&block| point(block, None)));
        self.points.sort_unstable_by_key(|point| (point.position, point.is_join));
        self.points.dedup_by(|join, point| {
            point.is_join |= join.block == point.block;
            join.block == point.block
        });
        self.find_regions();
    }

    /// Flattens the nested intervals of the points into consecutive regions.
    fn find_regions(&mut self) {
        self.regions.clear();
        self.regions.push((0, None));
        let mut open: smallvec::SmallVec<[(u32, u32); 16]> = Default::default();
        let starts = self.points.iter().map(Some).chain([None]);
        for (index, point) in (0..).zip(starts) {
            while let Some(&(end, _)) =
                open.last().filter(|&&(end, _)| point.is_none_or(|point| end <= point.position))
            {
                open.pop();
                self.regions.push((end, open.last().map(|&(_, outer)| outer)));
            }
            if let Some(point) = point {
                open.push((point.position + self.dominators.subtree(point.block).len() as u32, index));
                self.regions.push((point.position, Some(index)));
            }
        }
    }

    /// The version that holds at the start of `block`.
    pub fn read_at_entry(&mut self, function: &mut Function, block: Block) -> Value {
        let value = match self.ruling_point(block) {
            Some(at) if self.points[at].block == block && self.points[at].is_join => {
                self.phi_at(function, at)
            }
            Some(at) if self.points[at].block == block => {
                let above = self.dominators.parent(block).and_then(|parent| self.ruling_point(parent));
                self.version_after(function, above)
            }
            ruling => self.version_after(function, ruling),
        };
        self.fill_phis(function);
        value
    }

    /// The version that holds at the end of `block`.
    pub fn read_at_exit(&mut self, function: &mut Function, block: Block) -> Value {
        let value = self.version_after(function, self.ruling_point(block));
        self.fill_phis(function);
        value
    }

    /// The version that holds at the end of `block`, if reading it would make no phi.
    pub(crate) fn peek_at_exit(&self, block: Block) -> Option<Value> {
        let point = self.points[self.ruling_point(block)?];
        // A join that has been pruned may lie between the two.
        let is_certain = !self.placement.is_pruned || point.block == block;
        point.definition.expand().or(point.phi.expand()).filter(|_| is_certain)
    }

    /// The nearest point that dominates `block`.
    fn ruling_point(&self, block: Block) -> Option<usize> {
        let position = self.dominators.preorder_index(block);
        let (_, point) = self.regions[self.regions.partition_point(|&(start, _)| start <= position) - 1];
        point.map(|at| at as usize)
    }

    fn version_after(&mut self, function: &mut Function, point: Option<usize>) -> Value {
        match point {
            Some(at) => self.points[at].definition.expand().unwrap_or_else(|| self.phi_at(function, at)),
            None => function.undef(self.ty),
        }
    }

    fn phi_at(&mut self, function: &mut Function, at: usize) -> Value {
        self.points[at].phi.expand().unwrap_or_else(|| {
            let phi = function.create_phi(self.points[at].block, self.ty);
            function.notes_mut(phi).variable = self.variable.into();
            self.points[at].phi = phi.into();
            self.phis.push(phi);
            phi
        })
    }

    fn fill_phis(&mut self, function: &mut Function) {
        while let Some(&phi) = self.phis.get(self.complete) {
            self.complete += 1;
            let block = function.block_of(phi).expect("a new phi is in a block");
            self.placement.entries.spend(function.incoming(block).len());
            for index in 0..function.incoming(block).len() {
                let ruling = self.ruling_point(function.incoming(block)[index].block);
                let source = self.version_after(function, ruling);
                function.push_source(phi, source);
            }
        }
    }

    /// The phis made so far, for all variables.
    pub(crate) fn phis(&self) -> &[Value] {
        &self.phis
    }

    /// Replaces the new phis that turned out to have only one source.
    pub fn finish(mut self, function: &mut Function) {
        self.phis.sort_by_cached_key(|&phi| {
            function.block_of(phi).map(|block| self.dominators.preorder_index(block))
        });
        remove_trivial_phis(function, self.phis);
    }
}

/// Replaces those of `phis` that have only one source. All their blocks' predecessors must be reachable.
pub fn remove_trivial_phis(function: &mut Function, mut phis: Vec<Value>) {
    // One round removes a whole chain of trivial phis if it starts at the right end. Branches chain them forwards and
    // nested loops backwards, so the rounds alternate in direction. The simplifier removes any that remain.
    const ROUNDS: usize = 16;
    for _ in 0..ROUNDS {
        let before = phis.len();
        phis.retain(|&phi| sole_source(function, phi).map(|source| function.replace(phi, source)).is_none());
        if phis.len() == before {
            break;
        }
        phis.reverse();
    }
}

/// The one value, other than itself, that `phi` ever takes.
pub fn sole_source(function: &Function, phi: Value) -> Option<Value> {
    let mut others =
        function.sources(phi).iter().map(|&source| function.resolve(source)).filter(|&source| source != phi);
    let first = others.next()?;
    others.all(|source| source == first).then_some(first)
}
