//! Source locations and debug records.

use midge_ir::{DebugOperand, DebugRecord, Location, Node, RecordKind};
use smallvec::SmallVec;

use super::attributes::Owner;
use super::body::Body;
use super::cursor::Result;
use crate::build::Builder;

impl Body<'_, '_> {
    /// A node that is a location.
    pub fn location(&mut self) -> Result<Location> {
        let (start, node) = (self.at, self.node()?);
        self.parser.placed(self.builder.location(start, node))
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
        self.builder.records.push(DebugRecord {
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

    /// An operand of a record.
    fn debug_operand(&mut self) -> Result<DebugOperand> {
        if self.peek() == b'!' {
            return self.node().map(|_| DebugOperand::Gone);
        }
        let ty = self.value_type()?;
        Ok(match self.peek() {
            b'%' => DebugOperand::Value(self.local(ty)?),
            _ => Builder::debug_constant(self.term(ty)?),
        })
    }
}
