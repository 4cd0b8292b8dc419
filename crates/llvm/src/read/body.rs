//! A function's body, statement by statement.

use std::ops::{Deref, DerefMut, Range};

use midge_ir::{AttachmentKind, Global, KnownAttachment, Node, Op, Type, Value, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::constants::label_symbol;
use super::cursor::{Cursor, Id, Result};
use super::globals::Header;
use super::locals::{Local, Locals};
use super::parser::Parser;
use super::scan::line_end;
use crate::build::{Builder, Hook, Outcome, Tables};
use crate::{ReadError, Rejection};

/// A function whose body is still text.
pub struct Definition {
    pub global: Global,
    pub name_at: usize,
    pub body: Range<usize>,
    pub header: Header,
}

/// The tables that one thread reuses from body to body.
#[derive(Default)]
pub struct Scratch<'a> {
    locals: Locals<'a>,
    tables: Tables,
}

/// The parser of one body.
pub struct Body<'a, 'thread> {
    pub parser: &'thread mut Parser<'a>,
    pub locals: &'thread mut Locals<'a>,
    pub builder: Builder<'thread>,
}

/// Parses the body of `definition` and runs `hook` on it.
pub fn read<'a>(
    parser: &mut Parser<'a>,
    Scratch { locals, tables }: &mut Scratch<'a>,
    definition: &Definition,
    hook: &Hook<'_>,
) -> Result<Outcome> {
    let _span = tracing::trace_span!("task", name = "parse").entered();
    let (values, blocks) = estimate_size(&parser.index.text[definition.body.clone()]);
    let mut builder = Builder::new(parser.module, definition.global, tables, values);
    builder.function.reserve(values, blocks);
    builder.function.personality = definition.header.personality.clone();
    builder.function.subprogram = definition.header.subprogram;
    parser.cursor = Cursor::new(&parser.index.text[..definition.body.end], definition.body.start + 1);
    locals.reset(definition.body.len());

    let mut body = Body { parser, locals, builder };
    body.parameters(&definition.header)?;
    body.blocks()?;
    body.expect_end()?;
    body.resolve_names(definition)?;
    let cursor = body.cursor;
    body.builder.finish(hook, |builder, Rejection { value, message }| {
        let Some((start, next)) = value.and_then(|inst| builder.position_of(inst)) else {
            return cursor.error(definition.name_at, message);
        };
        let line = &cursor.text[start..line_end(cursor.text, start).min(next.unwrap_or(usize::MAX))];
        Box::new(ReadError { span: start..start + line.trim_ascii_end().len(), message })
    })
}

/// The numbers of values and of blocks in `text`, which has about a line for each value and a colon for each block.
fn estimate_size(text: &[u8]) -> (usize, usize) {
    const SHORTEST_STATEMENT: usize = 16;
    let lines = memchr::memchr_iter(b'\n', text).count().min(text.len() / SHORTEST_STATEMENT);
    let labels = memchr::memchr_iter(b':', text).count().min(lines / 4);
    (lines + lines / 16 + 2, labels + 1)
}

impl<'a> Body<'a, '_> {
    fn parameters(&mut self, header: &Header) -> Result<()> {
        for (position, &name_at) in header.param_names.iter().enumerate() {
            let param = self.builder.function.params()[position];
            let id = name_at.map(|at| Cursor { text: self.text, at }.id()).transpose()?;
            if let Some(name) = id.as_ref().and_then(Id::name) {
                self.builder.function.declare_parameter(param, name);
            }
            let slot = self.declare(name_at.unwrap_or(0), id)?;
            self.locals.set(slot, Local::Value(param));
        }
        Ok(())
    }

    fn blocks(&mut self) -> Result<()> {
        loop {
            self.block_header()?;
            while !self.statement()? {}
            // The order of a value's uses means nothing.
            while self.eat_word("uselistorder") {
                match self.eat_word("label") {
                    true => _ = self.label()?,
                    false => _ = self.operand()?,
                }
                b",{".iter().try_for_each(|&byte| self.expect(byte))?;
                self.list::<(), _>(b'}', |parser| parser.number::<u32>().map(drop))?;
            }
            if self.eat(b'}') {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn variable(&mut self, id: &Option<Id<'_>>) -> Option<Variable> {
        Some(self.builder.function.declare_variable(id.as_ref()?.name()?))
    }

    fn block_header(&mut self) -> Result<()> {
        let (start, mut ahead) = (self.at, self.cursor);
        let id = if self.peek() == b'%' { None } else { ahead.bare_id().ok().filter(|_| ahead.eat(b':')) };
        if id.is_some() {
            self.cursor = ahead;
        }
        self.builder.start_block();
        let variable = self.variable(&id);
        self.builder.function.set_block_name(self.builder.block, variable);
        let slot = self.declare(start, id)?;
        if self.locals.get(slot) != Local::Unknown {
            return Err(self.blame(start, "is a block, but has been used as a value"));
        }
        self.locals.set(slot, Local::Block(self.builder.block));
        Ok(())
    }

    /// One instruction or debug record. Says whether it ended the block.
    #[inline(always)]
    fn statement(&mut self) -> Result<bool> {
        self.builder.start_statement(self.parser.at);
        let mut id = None;
        if self.peek() == b'%' {
            id = Some(self.id()?);
            self.expect(b'=')?;
        } else if self.peek() == b'#' {
            return self.debug_record().map(|()| false);
        }
        let Some((op, ty)) = self.instruction()? else { return Ok(false) };
        let inst = self.define(id, op, ty)?;
        if self.peek() == b',' {
            self.attachments(inst, op.is_terminator())?;
        }
        Ok(op.is_terminator())
    }

    /// Ends the statement with `op`, whose result is called `id` and may have been promised.
    #[inline(always)]
    fn define(&mut self, id: Option<Id<'a>>, op: Op, ty: Type) -> Result<Value> {
        let start = self.builder.at;
        if ty == Type::VOID {
            return match id.filter(|id| !id.is_empty()) {
                None => self.parser.placed(self.builder.end_statement(op, ty, None)),
                Some(_) => Err(self.blame(start, "names an instruction that has no result")),
            };
        }
        let variable = self.variable(&id);
        let slot = self.declare(start, id)?;
        let promised = if let Local::Promised(value) = self.locals.get(slot) { Some(value) } else { None };
        let value = self.parser.placed(self.builder.end_statement(op, ty, promised))?;
        self.builder.function.notes_mut(value).variable = variable.into();
        self.locals.set(slot, Local::Value(value));
        Ok(value)
    }

    /// The `, !kind !node` pairs after `inst`.
    fn attachments(&mut self, inst: Value, is_terminator: bool) -> Result<()> {
        let mut set = SmallVec::<[(AttachmentKind, Node); 4]>::new();
        while self.eat(b',') {
            if self.eat_word("!dbg") {
                let location = self.location()?;
                self.builder.locate(location);
                continue;
            }
            if self.eat_word("!tbaa") {
                set.push((AttachmentKind::Known(KnownAttachment::Tbaa), self.node()?));
                continue;
            }
            let name = self.metadata_name()?;
            let (start, node, block) = (self.at, self.node()?, self.builder.block);
            match name {
                b"llvm.loop" if is_terminator => {
                    self.parser.placed(self.builder.set_loop(block, start, node))?
                }
                b"prof" if is_terminator && self.builder.weigh_edges(block, node) => {}
                _ => set.push((self.attachment_kind(name), node)),
            }
        }
        self.builder.function.notes_mut(inst).attachments = self.intern_attachments(&set);
        Ok(())
    }

    /// Checks that each name has been defined, and ties up what mentions blocks.
    fn resolve_names(&mut self, definition: &Definition) -> Result<()> {
        let undefined = self.locals.first_broken_promise().map(|at| self.blame(at, "is not defined"));
        let connected =
            self.parser.placed(self.builder.connect_blocks(|target| self.locals.block_at(target)));
        undefined
            .into_iter()
            .chain(connected.err())
            .min_by_key(|fault| fault.span.start)
            .map_or(Ok(()), Err)?;
        self.label_blocks(definition)
    }

    /// Labels the blocks whose addresses are taken anywhere in the module.
    fn label_blocks(&mut self, definition: &Definition) -> Result<()> {
        let index = self.index;
        let Some(ids) = index.labels.get(&definition.global) else { return Ok(()) };
        let mut labelled = FxHashMap::default();
        for id in ids {
            let (slot, symbol) = (self.locals.slot(id.clone()), label_symbol(self.module, id));
            match self.locals.get(slot) {
                Local::Block(block) if labelled.insert(symbol, block).is_none() => {
                    self.builder.function.set_label(block, Some(symbol));
                }
                _ => return Err(self.blame(definition.name_at, "lacks a block that a `blockaddress` names")),
            }
        }
        Ok(())
    }
}

impl<'a> Deref for Body<'a, '_> {
    type Target = Parser<'a>;

    #[inline(always)]
    fn deref(&self) -> &Parser<'a> {
        self.parser
    }
}

impl DerefMut for Body<'_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.parser
    }
}
