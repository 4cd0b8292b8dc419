//! A function's body, statement by statement.
//!
//! A value that is used early gets its handle then, so no operand is ever patched. Blocks get theirs
//! in the order of definition, so edges and phis are [tied up](super::edges) at the end.

use std::ops::{Deref, DerefMut, Range};

use midge_ir::{
    AttachmentKind, Block, DebugRecord, Function, Global, KnownAttachment, Location, LoopId, Node, Notes, Op,
    SignatureId, Text, Type, Value, Variable,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Hook;
use super::constants::label_symbol;
use super::cursor::{Cursor, Id, Result};
use super::edges::Edges;
use super::globals::Header;
use super::locals::{Local, Locals};
use super::parser::Parser;
use super::scan::line_end;
use crate::parallel::recycle;
use crate::{ReadError, Rejection};

/// A function whose body is still text.
pub struct Definition {
    pub global: Global,
    pub name_at: usize,
    pub body: Range<usize>,
    pub header: Header,
}

/// The position, name and signature of an intrinsic that is called but not declared.
pub type Undeclared = (usize, Text, SignatureId);

/// What came of a body without faults.
pub enum Outcome {
    Done(Box<Function>),
    /// It must be read again once these have been declared.
    Needs(Vec<Undeclared>),
}

/// The tables that one thread reuses from body to body.
#[derive(Default)]
pub struct Scratch<'a> {
    pub locals: Locals<'a>,
    pub edges: Edges,
    /// Each instruction so far, and where its statement starts.
    positions: Vec<(Value, usize)>,
    /// The function's copy of each location. It is none while the calls around it are being copied.
    pub locations: FxHashMap<Node, Option<Location>>,
}

/// The parser of one body.
pub struct Body<'a, 'thread> {
    pub parser: &'thread mut Parser<'a>,
    pub scratch: &'thread mut Scratch<'a>,
    pub function: &'thread mut Function,
    pub block: Block,
    /// Where the statement in hand starts.
    pub start: usize,
    /// The debug records that wait for the next instruction.
    pub records: Vec<DebugRecord>,
    pub loops: FxHashMap<Node, LoopId>,
    /// The lifetime markers whose operands were not known to be allocas.
    pub doubtful_markers: Vec<Value>,
    pub undeclared: Vec<Undeclared>,
}

/// Parses the body of `definition` and runs `hook` on it.
pub fn read<'a>(
    parser: &mut Parser<'a>,
    scratch: &mut Scratch<'a>,
    definition: &Definition,
    hook: &Hook<'_>,
) -> Result<Outcome> {
    let _span = tracing::trace_span!("task", name = "parse").entered();
    let bytes = definition.body.len();
    let mut function = Box::new(Function::new(parser.module, definition.global));
    reserve(&mut function, &parser.index.text[definition.body.clone()]);
    function.personality = definition.header.personality.clone();
    function.subprogram = definition.header.subprogram;
    parser.cursor = Cursor::new(&parser.index.text[..definition.body.end], definition.body.start + 1);
    scratch.locals.reset(bytes);
    scratch.edges.clear();
    scratch.positions.clear();
    recycle(&mut scratch.locations, bytes);

    let (records, loops, doubtful_markers, undeclared) = Default::default();
    let (block, start) = (function.entry(), parser.at);
    let mut body = Body {
        parser,
        scratch,
        function: &mut function,
        block,
        start,
        records,
        loops,
        doubtful_markers,
        undeclared,
    };
    body.parameters(&definition.header)?;
    body.blocks()?;
    body.expect_end()?;
    body.finish(definition)?;
    if !body.undeclared.is_empty() {
        return Ok(Outcome::Needs(body.undeclared));
    }
    hook(body.module, body.function).map_err(|rejection| body.rejected(definition, rejection))?;
    Ok(Outcome::Done(function))
}

/// Sizes the tables of `function` for `text`, which has about a line for each value and a colon for each block.
fn reserve(function: &mut Function, text: &[u8]) {
    const SHORTEST_STATEMENT: usize = 16;
    let lines = memchr::memchr_iter(b'\n', text).count().min(text.len() / SHORTEST_STATEMENT);
    let labels = memchr::memchr_iter(b':', text).count().min(lines / 4);
    function.reserve(lines + lines / 16 + 2, labels + 1);
}

impl<'a> Body<'a, '_> {
    fn parameters(&mut self, header: &Header) -> Result<()> {
        for (position, &name_at) in header.param_names.iter().enumerate() {
            let param = self.function.params()[position];
            let id = name_at.map(|at| Cursor { text: self.text, at }.id()).transpose()?;
            if let Some(Id::Text(name)) = &id {
                self.function.declare_parameter(param, name);
            }
            let slot = self.declare(name_at.unwrap_or(0), id)?;
            self.scratch.locals.set(slot, Local::Value(param));
        }
        Ok(())
    }

    fn blocks(&mut self) -> Result<()> {
        loop {
            self.block_header()?;
            while !self.statement()? {}
            // The order of a value's uses means nothing.
            while self.eat_word("uselistorder") {
                self.operand()?;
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
        let Some(Id::Text(name)) = id else { return None };
        Some(self.function.declare_variable(name))
    }

    fn block_header(&mut self) -> Result<()> {
        let (start, mut ahead) = (self.at, self.cursor);
        let id = if self.peek() == b'%' { None } else { ahead.bare_id().ok().filter(|_| ahead.eat(b':')) };
        if id.is_some() {
            self.cursor = ahead;
        }
        self.block = self.function.create_block();
        let variable = self.variable(&id);
        self.function.set_block_name(self.block, variable);
        let slot = self.declare(start, id)?;
        if self.scratch.locals.get(slot) != Local::Unknown {
            return Err(self.blame(start, "is a block, but has been used as a value"));
        }
        self.scratch.locals.set(slot, Local::Block(self.block));
        Ok(())
    }

    /// One instruction or debug record. Says whether it ended the block.
    #[inline(always)]
    fn statement(&mut self) -> Result<bool> {
        self.start = self.at;
        let (first_position, first_edge) = (self.scratch.positions.len(), self.scratch.edges.count());
        let mut id = None;
        if self.peek() == b'%' {
            id = Some(self.id()?);
            self.expect(b'=')?;
        } else if self.peek() == b'#' {
            return self.debug_record().map(|()| false);
        }
        let Some((op, ty)) = self.instruction()? else { return Ok(false) };
        let mut notes = Notes { variable: self.variable(&id).into(), ..Notes::default() };
        if self.peek() == b',' {
            self.attachments(&op, first_edge, &mut notes)?;
        }
        // These are the earlier links of a chain that ends in this instruction.
        for &(link, _) in &self.scratch.positions[first_position..] {
            self.function.notes_mut(link).location = notes.location;
        }
        if !self.records.is_empty() && (op.is_phi() || op.is_pad()) {
            return Err(self.error(self.start, "a debug record cannot stand before a phi or a pad"));
        }
        let inst = self.define(id, op, ty)?;
        *self.function.notes_mut(inst) = notes;
        self.place(inst);
        match op {
            Op::Phi { .. } => self.scratch.edges.add_phi(inst, self.start),
            Op::Lifetime { slot, .. } if !matches!(self.function.op(slot), Op::Alloca { .. }) => {
                self.doubtful_markers.push(inst);
            }
            _ => {}
        }

        Ok(op.is_terminator())
    }

    /// The value for an instruction's result, which may have been promised.
    #[inline(always)]
    fn define(&mut self, id: Option<Id<'a>>, op: Op, ty: Type) -> Result<Value> {
        if ty == Type::VOID {
            return match id {
                None => Ok(self.function.create(op, ty)),
                Some(_) => Err(self.blame(self.start, "names an instruction that has no result")),
            };
        }
        let slot = self.declare(self.start, id)?;
        let value = if let Local::Promised(value) = self.scratch.locals.get(slot) {
            if self.function.ty(value) != ty {
                return Err(self.broken_promise(ty, self.function.ty(value)));
            }
            self.function.set_op(value, op);
            value
        } else {
            self.function.create(op, ty)
        };
        self.scratch.locals.set(slot, Local::Value(value));
        Ok(value)
    }

    #[cold]
    fn broken_promise(&self, found: Type, used: Type) -> Box<ReadError> {
        self.blame(
            self.start,
            &format!("has type {}, but has been used as {}", self.show(found), self.show(used)),
        )
    }

    #[inline(always)]
    fn place(&mut self, inst: Value) {
        self.function.append(self.block, inst);
        self.scratch.positions.push((inst, self.start));
        if !self.records.is_empty() {
            self.place_records(inst);
        }
    }

    /// Adds an instruction that the statement in hand needs before its own.
    pub fn emit(&mut self, op: Op, ty: Type) -> Value {
        let inst = self.function.create(op, ty);
        self.place(inst);
        inst
    }

    fn place_records(&mut self, inst: Value) {
        self.records.drain(..).for_each(|record| self.function.push_record(inst, record));
    }

    /// The `, !kind !node` pairs after an instruction, whose edges are those from `first_edge` on.
    fn attachments(&mut self, op: &Op, first_edge: usize, notes: &mut Notes) -> Result<()> {
        let mut set = SmallVec::<[(AttachmentKind, Node); 4]>::new();
        while self.eat(b',') {
            if self.eat_word("!dbg") {
                notes.location = self.location()?.into();
                continue;
            }
            if self.eat_word("!tbaa") {
                set.push((AttachmentKind::Known(KnownAttachment::Tbaa), self.node()?));
                continue;
            }
            let name = self.metadata_name()?;
            let (start, node) = (self.at, self.node()?);
            match name {
                b"llvm.loop" if op.is_terminator() => {
                    let id = self.loop_id(start, node)?;
                    // One that has only locations is debug information, which must not sway any pass.
                    let says_anything = !self.function.loop_hints[id].properties.is_empty();
                    self.function.set_loop_id(self.block, says_anything.then_some(id));
                }
                b"prof" if op.is_terminator() && self.weigh_edges(first_edge, node) => {}
                _ => set.push((self.attachment_kind(name), node)),
            }
        }
        notes.attachments = self.intern_attachments(&set);
        Ok(())
    }

    fn finish(&mut self, definition: &Definition) -> Result<()> {
        let undefined = self.scratch.locals.first_broken_promise().map(|at| self.blame(at, "is not defined"));
        let faults = undefined.into_iter().chain(self.connect_blocks().err());
        faults.min_by_key(|fault| fault.span.start).map_or(Ok(()), Err)?;
        self.label_blocks(definition)?;
        self.settle_markers();
        Ok(())
    }

    /// Labels the blocks whose addresses are taken anywhere in the module.
    fn label_blocks(&mut self, definition: &Definition) -> Result<()> {
        let index = self.index;
        let Some(ids) = index.labels.get(&definition.global) else { return Ok(()) };
        let mut labelled = FxHashMap::default();
        for id in ids {
            let (slot, symbol) = (self.scratch.locals.slot(id.clone()), label_symbol(self.module, id));
            match self.scratch.locals.get(slot) {
                Local::Block(block) if labelled.insert(symbol, block).is_none() => {
                    self.function.set_label(block, Some(symbol));
                }
                _ => return Err(self.blame(definition.name_at, "lacks a block that a `blockaddress` names")),
            }
        }
        Ok(())
    }

    fn rejected(&self, definition: &Definition, Rejection { value, message }: Rejection) -> Box<ReadError> {
        let Some(at) = self.scratch.positions.iter().position(|&(inst, _)| Some(inst) == value) else {
            return self.error(definition.name_at, message);
        };
        let start = self.scratch.positions[at].1;
        let next = self.scratch.positions[at..].iter().map(|position| position.1).find(|&next| next > start);
        let line = &self.text[start..line_end(self.text, start).min(next.unwrap_or(usize::MAX))];
        Box::new(ReadError { span: start..start + line.trim_ascii_end().len(), message })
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
