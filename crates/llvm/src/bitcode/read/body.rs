//! A function's block, record by record.
//!
//! An instruction's location and the debug records before it follow it in the stream. Names and other attachments
//! come at the end of the block.

use std::sync::OnceLock;

use midge_ir::{
    AttachmentsId, Block, Constant, EntityRef, Global, Location, Module, Op, PackedOption, SignatureId, Text,
    Type, Value,
};
use rustc_hash::FxHashMap;

use super::Context;
use super::constants::{Constants, label_symbol};
use super::globals::Definition;
use super::metadata::{Nodes, Table};
use super::notes::DebugCall;
use super::operands::Operand;
use super::record::Record;
use super::stream::{self, Entry, Extent};
use crate::Rejection;
use crate::bitcode::codes::{block, body};
use crate::build::{AttachmentCache, Builder, Hook, Outcome, Result, Tables, Target, fault};
use crate::parallel::recycle;

/// About how many bits a function's block has for each value, if it has no debug information.
const BITS_PER_VALUE: usize = 40;
/// The same if it has, and how many it then has for each location.
const BITS_PER_LOCATED_VALUE: usize = 96;
const BITS_PER_LOCATION: usize = 160;

/// What a function's block has before its instructions.
pub struct Start<'a> {
    pub global: Global,
    personality: Option<Constant>,
    pub constants: Constants,
    pub metadata: Table<'a>,
    /// How many basic blocks it says that it has.
    block_count: u64,
    /// The rest of the block.
    rest: stream::Block<'a>,
    /// The attachments of the function itself, which are found as its body is read.
    pub attachments: OnceLock<AttachmentsId>,
}

impl<'a> Start<'a> {
    pub fn read(
        module: &Module,
        context: &Context<'a>,
        &Definition { global, ref personality }: &Definition,
        extent: Extent,
        operands: &mut Vec<u64>,
    ) -> Result<Self> {
        let signature = module.globals[global].signature().expect("only a function has a body");
        let mut constants =
            Constants::starting_at(context.constants.end() + module.function_type(signature).params.len());
        let (mut rest, mut metadata, mut block_count) = (context.stream.open(extent), Table::default(), 0);
        loop {
            match rest.next(operands)? {
                Entry::Record(mut record) if record.code == body::BLOCK_COUNT => {
                    block_count = record.next()?
                }
                Entry::Record(record) => break rest.put_back(record),
                Entry::Block(inner) if inner.kind == block::CONSTANTS => {
                    constants.read(module, context, inner, operands)?
                }
                Entry::Block(inner) if inner.kind == block::METADATA => {
                    metadata.index(module, context, inner, operands)?
                }
                _ => return Err(fault(extent.start, "a function's block has no instructions")),
            }
        }
        let (personality, attachments) = (personality.clone(), OnceLock::new());
        Ok(Self { global, personality, constants, metadata, block_count, rest, attachments })
    }

    /// How many bits are left to read.
    pub fn bits(&self) -> usize {
        self.rest.bits_left()
    }
}

/// The tables that one thread reuses from body to body.
#[derive(Default)]
pub struct Scratch {
    operands: Vec<u64>,
    tables: Tables,
    locals: Locals,
}

#[derive(Default)]
pub struct Locals {
    /// The value of each id. A constant gets its own when it is first used.
    pub values: Vec<PackedOption<Value>>,
    /// The ids of the constants that have got one.
    pub used: Vec<u32>,
    /// The values that have been used but not defined, by id, each with the position of its first use.
    pub promised: FxHashMap<u32, (Value, usize)>,
    /// What each of LLVM's instructions has become. A call that stands for a debug record becomes nothing.
    pub instructions: Vec<PackedOption<Value>>,
    /// The id that the first value of each block has.
    pub block_starts: Vec<u32>,
    /// The operand bundles of the next call: the tag and length of each, and all their operands.
    pub bundles: (Vec<(Text, u32)>, Vec<Operand>),
    /// The signature for each function type, list of attributes, convention and number of arguments.
    pub signatures: FxHashMap<(Type, u32, u32, u32), SignatureId>,
    pub attachments: AttachmentCache,
    /// For each id of the module's metadata, the last kind by which it was attached alone, and the set for that.
    pub lone_attachments: Vec<Option<(u64, AttachmentsId)>>,
}

/// The reader of one body.
pub struct Body<'a> {
    pub module: &'a Module,
    pub context: &'a Context<'a>,
    pub start: &'a Start<'a>,
    pub nodes: Nodes<'a>,
    pub locals: &'a mut Locals,
    pub builder: Builder<'a>,
    /// The last location that was stated.
    pub location: Option<Location>,
    /// The call of a debug intrinsic that waits for its location.
    pub debug_call: Option<DebugCall>,
    /// Whether the next instruction starts a block.
    is_between_blocks: bool,
}

/// Reads the body that begins with `start`, and runs `hook` on it.
pub fn read(
    module: &Module,
    context: &Context<'_>,
    Scratch { operands, tables, locals }: &mut Scratch,
    start: &Start<'_>,
    hook: &Hook<'_>,
) -> Result<Outcome> {
    let _span = tracing::trace_span!("task", name = "decode").entered();
    let has_locations = start.metadata.has_subprogram;
    let size = start.bits() / if has_locations { BITS_PER_LOCATED_VALUE } else { BITS_PER_VALUE };
    let mut builder = Builder::new(module, start.global, tables, size);
    builder.function.reserve(size + 2, size.min(start.block_count.try_into().unwrap_or(size)));
    // A body mentions about as many globals as it has constants of its own.
    builder.function.reserve_constants(2 * start.constants.len() + 2);
    if has_locations {
        builder.function.locations.reserve(start.bits() / BITS_PER_LOCATION);
    }
    builder.function.personality.clone_from(&start.personality);

    locals.used.drain(..).for_each(|id| locals.values[id as usize] = None.into());
    locals.values.resize(context.constants.end(), None.into());
    locals.values.extend(builder.function.params().iter().map(|&param| PackedOption::from(param)));
    locals.values.resize(start.constants.end(), None.into());
    recycle(&mut locals.promised, size);
    locals.instructions.clear();
    locals.block_starts.clear();
    locals.bundles = Default::default();

    let nodes = context.nodes(module, Some(start));
    let (location, debug_call) = (None, None);
    let mut body = Body {
        module,
        context,
        start,
        nodes,
        locals,
        builder,
        location,
        debug_call,
        is_between_blocks: true,
    };
    let mut rest = start.rest.clone();
    loop {
        match rest.next(operands)? {
            Entry::Record(record) => body.record(record)?,
            Entry::Block(inner) => body.inner_block(inner, operands)?,
            Entry::End => break,
        }
    }
    body.tie_up(rest.position())?;
    body.builder.finish(hook, |builder, Rejection { value, message }| {
        fault(
            value.and_then(|inst| builder.position_of(inst)).map_or(start.rest.position(), |found| found.0),
            message,
        )
    })
}

impl Body<'_> {
    /// The id of the next value.
    #[inline(always)]
    pub fn next_id(&self) -> u32 {
        self.locals.values.len() as u32
    }

    #[inline(always)]
    fn record(&mut self, record: Record<'_>) -> Result<()> {
        match record.code {
            body::LOCATION | body::SAME_LOCATION => self.locate(record),
            body::RECORD_VALUE..=body::RECORD_DECLARE_VALUE => self.debug_record(record),
            body::BUNDLE => self.bundle(record),
            body::BLOCK_ADDRESS_USERS => Ok(()),
            _ => self.statement(record),
        }
    }

    #[inline(always)]
    fn statement(&mut self, record: Record<'_>) -> Result<()> {
        if self.debug_call.is_some() {
            return Err(record.fault("a call of a debug intrinsic has no location"));
        } else if self.is_between_blocks {
            self.builder.start_block();
            self.locals.block_starts.push(self.next_id());
        }
        self.builder.start_statement(record.at);
        self.instruction(record)
    }

    /// Ends the statement in hand with the operation that `op` makes, whose result has type `ty`.
    ///
    /// An operation that is made only where it is stored goes straight there. One that is first put together in memory is
    /// slow to copy, since the processor cannot forward several narrow stores to one wide load.
    #[inline(always)]
    pub fn define(&mut self, ty: Type, op: impl Fn() -> Op) -> Result<()> {
        let has_result = ty != Type::VOID;
        let inst = match if has_result && !self.locals.promised.is_empty() { self.redeem() } else { None } {
            None => self.builder.end_statement(op(), ty, None)?,
            promised => self.define_promised(op(), ty, promised)?,
        };
        if has_result {
            self.locals.values.push(inst.into());
        }
        self.locals.instructions.push(inst.into());
        self.is_between_blocks = op().is_terminator();
        Ok(())
    }

    /// The same for the rarer instructions.
    #[inline(never)]
    pub fn define_any(&mut self, (op, ty): (Op, Type)) -> Result<()> {
        self.define(ty, || op)
    }

    #[inline(never)]
    fn define_promised(&mut self, op: Op, ty: Type, promised: Option<Value>) -> Result<Value> {
        self.builder.end_statement(op, ty, promised)
    }

    /// Ends the statement in hand, which has become no instruction.
    pub fn define_nothing(&mut self) {
        self.is_between_blocks = false;
        self.locals.instructions.push(None.into());
    }

    /// The handle that the next value has been promised, if it has.
    fn redeem(&mut self) -> Option<Value> {
        self.locals.promised.remove(&self.next_id()).map(|promise| promise.0)
    }

    fn inner_block(&mut self, extent: Extent, operands: &mut Vec<u64>) -> Result<()> {
        match extent.kind {
            block::NAMES => self.names(extent),
            block::ATTACHMENTS => self.attachments(extent, operands),
            block::CONSTANTS | block::METADATA => {
                Err(fault(extent.start, "constants or metadata follow an instruction"))
            }
            // The order of a value's uses means nothing.
            _ => Ok(()),
        }
    }

    /// Checks that nothing is missing at `end`, and ties up what mentions blocks.
    fn tie_up(&mut self, end: usize) -> Result<()> {
        let count = self.locals.block_starts.len();
        if !self.is_between_blocks || count == 0 || count as u64 != self.start.block_count {
            return Err(fault(end, "the body does not have the blocks that it says it has"));
        } else if let Some(at) = self.locals.promised.values().map(|promise| promise.1).min() {
            return Err(fault(at, "a value is used but not defined"));
        }
        let block_at = |Target { key, at }| {
            (key < count)
                .then(|| Block::new(key))
                .ok_or_else(|| fault(at, "a record names a block that is not defined"))
        };
        for &(at, position) in &self.context.labels[self.start.global] {
            let block = block_at(Target { key: position as usize, at })?;
            self.builder.function.set_label(block, Some(label_symbol(self.module, position)));
        }
        self.builder.connect_blocks(block_at)
    }
}
