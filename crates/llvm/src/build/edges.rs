//! Edges and phis. They name blocks, and so must wait until all of those are defined.

use midge_ir::{Block, EntityRef, MetadataOperand, Node, Value};

use super::{Builder, Result, blame, fault};

/// A mention of a block that may not exist yet.
#[derive(Clone, Copy)]
pub struct Target {
    /// The number by which the reader knows the block.
    pub key: usize,
    pub at: usize,
}

/// The edges and phi entries of a body, as the input gives them.
#[derive(Default)]
pub struct Edges {
    /// Where each edge comes from and leads to, and its weight.
    edges: Vec<(Block, Target, u32)>,
    /// Where the edges of each block start.
    first_edges: Vec<u32>,
    /// Each phi, and the position of its statement.
    phis: Vec<(Value, usize)>,
    /// The blocks in the entries of all phis, in order.
    entries: Vec<Target>,
    /// For each block, its source in the phi in hand and how many entries it has left. All zero between phis.
    sources: Vec<(Value, u32)>,
}

impl Edges {
    pub fn clear(&mut self) {
        self.edges.clear();
        self.first_edges.clear();
        self.phis.clear();
        self.entries.clear();
        self.sources.clear();
    }

    #[inline]
    pub fn start_block(&mut self) {
        self.first_edges.push(self.edges.len() as u32);
    }

    pub fn add_phi(&mut self, phi: Value, at: usize) {
        self.phis.push((phi, at));
    }
}

impl Builder<'_> {
    /// Makes `target` the next successor of the block in hand.
    #[inline]
    pub fn add_successor(&mut self, target: Target) {
        self.tables.edges.edges.push((self.block, target, 0));
    }

    /// Says where the next source of the phi in hand comes from.
    #[inline]
    pub fn add_phi_entry(&mut self, target: Target) {
        self.tables.edges.entries.push(target);
    }

    /// Puts the weights in `node` on the edges out of `block`, if it holds one for each.
    pub fn weigh_edges(&mut self, block: Block, node: Node) -> bool {
        let is = |operand: &MetadataOperand, word: &str| matches!(operand, MetadataOperand::String(text) if **text == *word.as_bytes());
        let weights = match self.module.metadata.operands(node) {
            Some([kind, origin, weights @ ..]) if is(kind, "branch_weights") && is(origin, "expected") => {
                weights
            }
            Some([kind, weights @ ..]) if is(kind, "branch_weights") => weights,
            _ => return false,
        };
        let Edges { edges, first_edges, .. } = &mut self.tables.edges;
        let end = first_edges.get(block.index() + 1).map_or(edges.len(), |&end| end as usize);
        let edges = &mut edges[first_edges[block.index()] as usize..end];
        let fits = edges.len() == weights.len();
        for (edge, weight) in edges.iter_mut().zip(weights).filter(|_| fits) {
            if let MetadataOperand::Constant(weight) = weight {
                edge.2 = weight.as_int().and_then(|int| int.to_u64()?.try_into().ok()).unwrap_or(u32::MAX);
            }
        }
        fits
    }

    /// Adds the edges, and puts each phi's sources in the order of its block's predecessors.
    pub fn connect_blocks(&mut self, block_at: impl Fn(Target) -> Result<Block>) -> Result<()> {
        for &(from, target, weight) in &self.tables.edges.edges {
            self.function.add_edge(from, block_at(target)?);
            if weight != 0 {
                self.function.set_weight(from, self.function.outgoing(from).len() - 1, weight);
            }
        }
        if !self.tables.edges.phis.is_empty() {
            self.tables.edges.sources.resize(self.function.block_bound(), (Value::new(0), 0));
        }
        let mut first_entry = 0;
        for position in 0..self.tables.edges.phis.len() {
            let (phi, at) = self.tables.edges.phis[position];
            self.order_sources(phi, at, first_entry, &block_at)?;
            first_entry += self.function.sources(phi).len();
        }
        Ok(())
    }

    fn order_sources(
        &mut self,
        phi: Value,
        at: usize,
        first_entry: usize,
        block_at: impl Fn(Target) -> Result<Block>,
    ) -> Result<()> {
        let (function, Edges { entries, sources, .. }) = (&mut self.function, &mut self.tables.edges);
        let block = function.block_of(phi).expect("the phi has been placed");
        for (&target, &source) in entries[first_entry..].iter().zip(function.sources(phi)) {
            let (known, count) = &mut sources[block_at(target)?.index()];
            if *count > 0 && *known != source {
                return Err(blame(target.at, "a block", "has two different values in this phi"));
            }
            (*known, *count) = (source, *count + 1);
        }
        let (given, edges) = (function.sources(phi).len(), function.incoming(block).len());
        if given != edges {
            let message =
                format!("this phi needs an entry for each edge into its block: {edges}, not {given}");
            return Err(fault(at, message));
        }
        for position in 0..edges {
            let (source, count) = &mut sources[function.incoming(block)[position].block.index()];
            let stray = || fault(at, "the blocks in this phi are not the predecessors of its block");
            *count = count.checked_sub(1).ok_or_else(stray)?;
            function.sources_mut(phi)[position] = *source;
        }
        Ok(())
    }
}
