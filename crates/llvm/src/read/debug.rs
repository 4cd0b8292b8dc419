//! Source locations, loop hints and debug records, which are copied into the function that uses them.

use midge_ir::{
    DebugOperand, DebugRecord, Location, LocationData, LoopHints, LoopId, MetadataOperand, Node, NodeData,
    RecordKind,
};
use smallvec::SmallVec;

use super::attributes::Owner;
use super::body::Body;
use super::cursor::Result;

impl Body<'_, '_> {
    /// A node that is a location.
    pub fn location(&mut self) -> Result<Location> {
        let (start, node) = (self.at, self.node()?);
        self.copy_location(start, node)
    }

    /// The function's copy of `node`, which the text mentions at `start`. The calls around it are copied first.
    fn copy_location(&mut self, start: usize, node: Node) -> Result<Location> {
        let mut chain = SmallVec::<[(Node, &LocationData<Node>); 8]>::new();
        let (mut next, mut outer) = (Some(node), None);
        while let Some(node) = next {
            let known = self.scratch.locations.get(&node).copied();
            match (known, self.module.metadata.node(node)) {
                (Some(None), _) => return Err(self.blame(start, "is inlined into itself")),
                (Some(copy), _) => (next, outer) = (None, copy),
                (None, NodeData::Location(data)) => {
                    chain.push((node, data));
                    next = data.inlined_at.expand();
                    // A short chain needs no marks: if it is a cycle, it soon stops being short.
                    if chain.spilled() {
                        self.scratch.locations.insert(node, None);
                    }
                }
                _ if chain.is_empty() => return Err(self.blame(start, "is not a location")),
                _ => return Err(self.blame(start, "is inlined at something that is not a location")),
            }
        }
        for &(node, &LocationData { line, column, implicit, distinct, scope, .. }) in chain.iter().rev() {
            let data = LocationData { line, column, implicit, distinct, scope, inlined_at: outer.into() };
            outer = Some(self.function.locations.push(data));
            self.scratch.locations.insert(node, outer);
        }
        Ok(outer.expect("the chain starts with a location"))
    }

    /// The function's copy of the `!llvm.loop` node at `start`.
    pub fn loop_id(&mut self, start: usize, node: Node) -> Result<LoopId> {
        if let Some(&id) = self.loops.get(&node) {
            return Ok(id);
        }
        let (metadata, mut hints) = (&self.module.metadata, LoopHints::default());
        let operands = metadata.operands(node).unwrap_or_default();
        for hint in operands.iter().filter_map(MetadataOperand::as_node).filter(|&hint| hint != node) {
            match metadata.node(hint) {
                NodeData::Location(_) => hints.range.push(self.copy_location(start, hint)?),
                _ => hints.properties.push(hint),
            }
        }
        Ok(*self.loops.entry(node).or_insert(self.function.loop_hints.push(hints)))
    }

    /// A `#dbg_value(...)` or the like.
    pub fn debug_record(&mut self) -> Result<()> {
        let start = self.at;
        self.at += 1;
        let name = self.peek_word();
        self.advance(name.len());
        self.record(start, name.strip_prefix(b"dbg_").unwrap_or_default(), |body| {
            body.expect(b',')?;
            let location = body.location()?;
            body.expect(b')').map(|()| location)
        })
    }

    /// The rest of a call of the `llvm.dbg.*` intrinsic whose name is at `name_at`.
    pub fn debug_call(&mut self, name_at: usize) -> Result<()> {
        let name = self.text[self.token_at(name_at)].rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        self.record(name_at, name.strip_suffix(b"\"").unwrap_or(name), |body| {
            body.expect(b')')?;
            body.attributes(Owner::Function)?;
            let mut location = None;
            while body.eat(b',') {
                match body.metadata_name()? {
                    b"dbg" => location = Some(body.location()?),
                    _ => _ = body.node()?,
                }
            }
            location.ok_or_else(|| body.blame(name_at, "needs a `!dbg` location"))
        })
    }

    /// The arguments of the record called `name` at `start`. `finish` parses the rest, which has the location.
    fn record(
        &mut self,
        start: usize,
        name: &[u8],
        finish: impl FnOnce(&mut Self) -> Result<Location>,
    ) -> Result<()> {
        let mut kind = match name {
            b"declare" => RecordKind::Declare,
            b"value" | b"assign" => RecordKind::Value,
            b"declare_value" => RecordKind::DeclareValue,
            b"label" => RecordKind::Label,
            _ => return Err(self.blame(start, "is not a kind of debug record")),
        };
        self.argument_after(b'(')?;
        let (mut operands, mut is_list, mut expression) = (SmallVec::new(), false, None);
        let variable = if kind == RecordKind::Label {
            self.node()?
        } else {
            is_list = self.eat_word("!DIArgList");
            if is_list {
                self.expect(b'(')?;
                while self.has_item(operands.is_empty(), b')')? {
                    operands.push(self.debug_operand()?);
                }
            } else {
                operands.push(self.debug_operand()?);
            }
            let variable = self.next_node()?;
            expression = Some(self.next_node()?);
            variable
        };
        if name == b"assign" {
            let id = self.next_node()?;
            self.argument_after(b',')?;
            operands.push(self.debug_operand()?);
            kind = RecordKind::Assign { id, address_expression: self.next_node()? };
        }
        let location = finish(self)?;
        self.records.push(DebugRecord {
            kind,
            variable,
            expression: expression.into(),
            operands,
            is_list,
            location,
        });
        Ok(())
    }

    /// Passes `punctuation`, and the `metadata` with which a call's arguments start.
    fn argument_after(&mut self, punctuation: u8) -> Result<()> {
        self.expect(punctuation)?;
        self.eat_word("metadata");
        Ok(())
    }

    fn next_node(&mut self) -> Result<Node> {
        self.argument_after(b',')?;
        self.node()
    }

    /// An operand of a record. A constant gets no value, since debug information must not change value ids.
    fn debug_operand(&mut self) -> Result<DebugOperand> {
        if self.peek() == b'!' {
            return self.node().map(|_| DebugOperand::Gone);
        }
        let ty = self.value_type()?;
        Ok(match self.peek() {
            b'%' => DebugOperand::Value(self.local(ty)?),
            _ => DebugOperand::Constant(Box::new(self.constant(ty)?)),
        })
    }
}
