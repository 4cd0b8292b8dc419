//! Terminators and phis: what names blocks, and so must wait until all of them are defined.

use midge_ir::{Block, EntityRef, Flags, FuncletOp, MetadataOperand, Node, Op, Type, Value};
use smallvec::SmallVec;

use super::body::Body;
use super::cursor::Result;
use super::locals::Label;

/// The edges and phi entries of a body, as its text gives them.
#[derive(Default)]
pub struct Edges {
    /// Where each edge comes from and leads to, and its weight.
    edges: Vec<(Block, Label, u32)>,
    /// Each phi, and where its statement starts.
    phis: Vec<(Value, usize)>,
    /// The blocks in the entries of all phis, in order.
    entries: Vec<Label>,
    /// For each block, its source in the phi in hand and how many entries it has left. All zero between phis.
    sources: Vec<(Value, u32)>,
}

impl Edges {
    pub fn clear(&mut self) {
        self.edges.clear();
        self.phis.clear();
        self.entries.clear();
        self.sources.clear();
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.edges.len()
    }

    pub fn add_phi(&mut self, phi: Value, start: usize) {
        self.phis.push((phi, start));
    }
}

impl Body<'_, '_> {
    /// A `label %name` that is the next successor of the block in hand.
    #[inline]
    pub fn successor(&mut self) -> Result<()> {
        self.expect_word("label")?;
        let label = self.label()?;
        self.scratch.edges.edges.push((self.block, label, 0));
        Ok(())
    }

    /// Successors between square brackets.
    pub fn successor_list(&mut self) -> Result<()> {
        self.expect(b'[')?;
        let before = self.scratch.edges.count();
        while self.parser.has_item(self.scratch.edges.count() == before, b']')? {
            self.successor()?;
        }
        Ok(())
    }

    pub fn branch(&mut self) -> Result<Op> {
        if self.sees("label") {
            return self.successor().map(|()| Op::Jump);
        }
        let condition = self.operand_and_comma()?;
        self.successor()?;
        self.expect(b',')?;
        self.successor()?;
        Ok(Op::Branch { condition })
    }

    pub fn switch(&mut self) -> Result<Op> {
        let value = self.operand_and_comma()?;
        self.successor()?;
        self.expect(b'[')?;
        let mut cases = SmallVec::<[Value; 16]>::new();
        while !self.eat(b']') {
            let (start, ty) = (self.at, self.ty()?);
            self.check_type(start, ty, self.function.ty(value))?;
            let case = self.int(ty)?;
            cases.push(self.function.constant(case));
            self.expect(b',')?;
            self.successor()?;
        }
        Ok(Op::Switch { value, cases: self.function.create_list(&cases) })
    }

    /// An instruction of funclet-based exception handling, after its keyword.
    pub fn funclet(&mut self, mut op: FuncletOp) -> Result<(Op, Type)> {
        let is_return = matches!(op, FuncletOp::CatchReturn | FuncletOp::CleanupReturn);
        self.expect_word(if is_return { "from" } else { "within" })?;
        let mut operands = vec![self.value(Type::TOKEN)?];
        match op {
            FuncletOp::CatchPad | FuncletOp::CleanupPad => {
                self.expect(b'[')?;
                while self.has_item(operands.len() == 1, b']')? {
                    operands.push(self.operand()?);
                }
            }
            FuncletOp::CatchReturn => {
                self.expect_word("to")?;
                self.successor()?;
            }
            FuncletOp::CleanupReturn => _ = self.unwind_destination()?,
            FuncletOp::CatchSwitch | FuncletOp::CatchSwitchUnwinding => {
                self.successor_list()?;
                if self.unwind_destination()? {
                    op = FuncletOp::CatchSwitchUnwinding;
                }
            }
        }
        let operands = self.function.create_list(&operands);
        Ok((Op::Funclet { op, operands }, if is_return { Type::VOID } else { Type::TOKEN }))
    }

    /// `unwind to caller`, or else `unwind` and a successor. Says which.
    fn unwind_destination(&mut self) -> Result<bool> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            self.expect_word("caller").map(|()| false)
        } else {
            self.successor().map(|()| true)
        }
    }

    /// A phi, whose sources are in the text's order until [`Self::connect_blocks`].
    pub fn phi(&mut self) -> Result<(Op, Type)> {
        let flags = self.flags(Flags::FAST);
        let ty = self.value_type()?;
        let mut sources = SmallVec::<[Value; 8]>::new();
        while if sources.is_empty() { self.peek() == b'[' } else { self.eat_operand_comma() } {
            self.expect(b'[')?;
            sources.push(self.value(ty)?);
            self.expect(b',')?;
            let label = self.label()?;
            self.scratch.edges.entries.push(label);
            self.expect(b']')?;
        }
        Ok((Op::Phi { flags, sources: self.function.create_list(&sources), room: sources.len() as u32 }, ty))
    }

    /// Puts the weights in `node` on the edges from `first` on, if it holds one for each.
    pub fn weigh_edges(&mut self, first: usize, node: Node) -> bool {
        let is = |operand: &MetadataOperand, word: &str| matches!(operand, MetadataOperand::String(text) if **text == *word.as_bytes());
        let weights = match self.module.metadata.operands(node) {
            Some([kind, origin, weights @ ..]) if is(kind, "branch_weights") && is(origin, "expected") => {
                weights
            }
            Some([kind, weights @ ..]) if is(kind, "branch_weights") => weights,
            _ => return false,
        };
        let edges = &mut self.scratch.edges.edges[first..];
        let fits = edges.len() == weights.len();
        for (edge, weight) in edges.iter_mut().zip(weights).filter(|_| fits) {
            if let MetadataOperand::Constant(weight) = weight {
                edge.2 = weight.as_int().and_then(|int| int.to_u64()?.try_into().ok()).unwrap_or(u32::MAX);
            }
        }
        fits
    }

    /// Adds the edges, and puts each phi's sources in the order of its block's predecessors.
    pub fn connect_blocks(&mut self) -> Result<()> {
        for at in 0..self.scratch.edges.count() {
            let (from, label, weight) = self.scratch.edges.edges[at];
            let to = self.block_at(label)?;
            self.function.add_edge(from, to);
            if weight != 0 {
                self.function.set_weight(from, self.function.outgoing(from).len() - 1, weight);
            }
        }
        if !self.scratch.edges.phis.is_empty() {
            self.scratch.edges.sources.resize(self.function.block_bound(), (Value::new(0), 0));
        }
        let mut first_entry = 0;
        for at in 0..self.scratch.edges.phis.len() {
            let (phi, start) = self.scratch.edges.phis[at];
            self.order_sources(phi, start, first_entry)?;
            first_entry += self.function.sources(phi).len();
        }
        Ok(())
    }

    fn order_sources(&mut self, phi: Value, start: usize, first_entry: usize) -> Result<()> {
        let block = self.function.block_of(phi).expect("the phi has been placed");
        let (entries, edges) = (self.function.sources(phi).len(), self.function.incoming(block).len());
        for position in 0..entries {
            let (label, source) =
                (self.scratch.edges.entries[first_entry + position], self.function.sources(phi)[position]);
            let from = self.block_at(label)?;
            let (known, count) = self.scratch.edges.sources[from.index()];
            if count > 0 && known != source {
                return Err(self.blame(label.at, "has two different values in this phi"));
            }
            self.scratch.edges.sources[from.index()] = (source, count + 1);
        }
        if entries != edges {
            return Err(self.error(
                start,
                format!("this phi needs an entry for each edge into its block: {edges}, not {entries}"),
            ));
        }
        for position in 0..edges {
            let (source, count) =
                &mut self.scratch.edges.sources[self.function.incoming(block)[position].block.index()];
            let Some(left) = count.checked_sub(1) else {
                return Err(self.error(start, "the blocks in this phi are not the predecessors of its block"));
            };
            *count = left;
            self.function.sources_mut(phi)[position] = *source;
        }
        Ok(())
    }
}
