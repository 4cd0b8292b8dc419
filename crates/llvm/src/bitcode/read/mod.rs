//! Reading a module of bitcode.
//!
//! Each block states its length, so the [`outline`] finds them all without reading them. The types, attributes,
//! constants and globals are read next. A function's block starts with constants and metadata of its own, and those
//! are read in parallel. Then the metadata nodes are made, in parallel, and last the bodies that are needed.

mod attributes;
mod body;
mod budget;
mod calls;
mod constants;
mod demand;
mod descriptions;
mod globals;
mod instructions;
mod metadata;
mod notes;
mod operands;
mod operators;
mod outline;
mod record;
mod stream;
mod types;

use std::cmp::Reverse;
use std::ops::Range;

use midge_ir::{FieldStack, Global, GlobalKind, Module, NodeData, SecondaryMap, SyncScope, Text, Type};

use self::attributes::{AttributeList, Groups};
use self::body::Start;
use self::budget::Budget;
use self::constants::{Constants, Scope};
use self::demand::Demand;
use self::globals::{GlobalRecords, empty_module};
use self::metadata::{Kind, Nodes, Roots, Table, read_kinds};
use self::outline::Outline;
use self::record::Record;
use self::stream::Stream;
use super::codes::block;
use super::container::find_stream;
use crate::build::{Fault, Hook, Result, fault, read_bodies};
use crate::builtin::Builtin;
use crate::{ReadError, limits, parallel};

/// About how many bytes of text one of bitcode stands for.
const DENSITY: usize = 4;
/// How many of the module's nodes one thread makes at a time.
const NODES_PER_JOB: usize = 2048;

/// Reads the bitcode in `file`, with the bodies that the module's own roots and `roots` reach, running `hook` on each.
pub fn read(
    file: &[u8],
    roots: impl FnOnce(&Module) -> Vec<Global>,
    hook: &Hook<'_>,
) -> std::result::Result<Module, Box<ReadError>> {
    let range = find_stream(file).map_err(|message| ReadError { span: 0..0, message })?;
    let locate = |fault: Box<Fault>| {
        let Fault { at, subject, message } = *fault;
        let byte = (range.start + at / 8).min(file.len());
        let message = subject.map(|subject| format!("{subject} {message}")).unwrap_or(message);
        Box::new(ReadError { span: byte..byte, message })
    };
    let mut stream = Stream::new(&file[range.clone()]);
    let outline = Outline::new(&mut stream).map_err(locate)?;
    let mut reader = Reader::new(&stream, &outline, range.len()).map_err(locate)?;
    reader.read_starts(&outline).and_then(|()| reader.make_nodes()).map_err(locate)?;
    let demand = Demand::new(&reader.module, roots(&reader.module));
    reader.read_bodies(&demand, hook, locate)
}

/// Whether `file` is bitcode with a summary for ThinLTO, which a linker keeps apart from other modules.
pub fn is_for_thin_lto(file: &[u8]) -> bool {
    let outline = find_stream(file).ok().and_then(|range| Outline::new(&mut Stream::new(&file[range])).ok());
    outline.is_some_and(|outline| outline.blocks(block::THIN_SUMMARY).next().is_some())
}

/// What the numbers in records stand for, throughout the module.
pub struct Context<'a> {
    stream: &'a Stream<'a>,
    budget: Budget,
    types: Vec<Type>,
    attribute_lists: Vec<AttributeList>,
    constants: Constants,
    metadata: Table<'a>,
    attachment_kinds: Vec<Option<Kind>>,
    bundle_tags: Vec<Text>,
    sync_scopes: Vec<SyncScope>,
    /// The declarations of the intrinsics that become operations.
    builtins: SecondaryMap<Global, Option<Builtin>>,
    /// The positions of the blocks of each function whose addresses are taken, after those of the records that do so.
    labels: SecondaryMap<Global, Vec<(usize, u32)>>,
}

impl Context<'_> {
    /// The constants that the module's own records can refer to.
    fn scope(&self) -> Scope<'_> {
        Scope { module: &self.constants, own: &self.constants, budget: &self.budget }
    }

    /// The list of attributes that the next operand names.
    #[inline]
    fn attribute_list(&self, record: &mut Record<'_>) -> Result<&AttributeList> {
        Ok(record.pick_optional(&self.attribute_lists, "list of attributes")?.unwrap_or(AttributeList::EMPTY))
    }

    /// The metadata that the function that begins with `start` can refer to, or else the module's own records.
    fn nodes<'b>(&'b self, module: &'b Module, start: Option<&'b Start<'b>>) -> Nodes<'b> {
        let (own, constants) =
            start.map_or((Table::EMPTY, &self.constants), |start| (&start.metadata, &start.constants));
        Nodes { module, shared: &self.metadata, own, constants: Scope { own: constants, ..self.scope() } }
    }
}

struct Reader<'a> {
    module: Module,
    context: Context<'a>,
    definitions: Vec<globals::Definition>,
    starts: Vec<Start<'a>>,
    threads: usize,
}

impl<'a> Reader<'a> {
    /// Reads all that comes before the metadata.
    fn new(stream: &'a Stream<'a>, outline: &Outline, bytes: usize) -> Result<Self> {
        let _span = tracing::trace_span!("task", name = "declare").entered();
        let (mut module, budget) = (empty_module(outline)?, Budget::new(bytes));
        let records = |kind| outline.records_of(stream, kind);
        let types = types::read(&module, &budget, &records(block::TYPES)?)?;
        let groups = Groups { module: &module, types: &types, version: outline.version };
        let scopes = records(block::SYNC_SCOPES)?;
        if scopes.len() >= limits::SYNC_SCOPES {
            return Err(scopes
                .get(0)
                .fault(format!("a module has at most {} synchronisation scopes", limits::SYNC_SCOPES)));
        }
        let mut context = Context {
            attribute_lists: groups
                .read_lists(&records(block::ATTRIBUTE_GROUPS)?, &records(block::ATTRIBUTE_LISTS)?)?,
            attachment_kinds: read_kinds(&module, &records(block::ATTACHMENT_KINDS)?)?,
            bundle_tags: records(block::BUNDLE_TAGS)?.iter().map(|record| record.text()).collect(),
            sync_scopes: scopes.iter().map(|record| module.sync_scopes.intern(record.text())).collect(),
            stream,
            budget,
            types,
            constants: Constants::default(),
            metadata: Table::default(),
            builtins: SecondaryMap::new(),
            labels: SecondaryMap::new(),
        };

        let globals = GlobalRecords::new(outline);
        let mut constants = globals.addresses()?;
        if let Some(extent) = outline.only_block(block::CONSTANTS)? {
            constants.read(&module, &context, extent, &mut Vec::new())?;
        }
        context.constants = constants;
        let definitions = globals.define(&mut module, outline, &context)?;
        for (global, data) in module.globals.iter().filter(|(_, data)| data.is_declaration()) {
            context.builtins[global] = Builtin::from_name(data.name.bytes());
        }
        Ok(Self {
            module,
            context,
            definitions,
            starts: Vec::new(),
            threads: parallel::threads_for(DENSITY * bytes),
        })
    }

    /// Indexes the module's metadata, and reads what each function's block has before its instructions.
    fn read_starts(&mut self, outline: &Outline) -> Result<()> {
        let (module, context) = (&self.module, &self.context);
        let extents: Vec<_> = outline.blocks(block::FUNCTION).collect();
        if extents.len() != self.definitions.len() {
            let (bodies, functions) = (extents.len(), self.definitions.len());
            return Err(fault(
                0,
                format!("there are {bodies} bodies for the {functions} functions that are defined"),
            ));
        }
        let jobs: Vec<_> = std::mem::take(&mut self.definitions).into_iter().zip(extents).collect();
        let index_shared = || {
            let (mut table, mut operands) = (Table::default(), Vec::new());
            let indexed = outline
                .blocks(block::METADATA)
                .try_for_each(|extent| table.index(module, context, extent, &mut operands));
            indexed.map(|()| table)
        };
        let read_starts = || {
            parallel::map(self.threads, &jobs, Vec::new, |operands, (definition, extent)| {
                Start::read(module, context, definition, *extent, operands)
            })
        };
        let (shared, starts) = parallel::join(self.threads, index_shared, read_starts);
        (self.context.metadata, self.starts) = (shared?, starts.into_iter().collect::<Result<_>>()?);

        let tables = self.starts.iter().map(|start| &start.constants).chain([&self.context.constants]);
        for &(at, function, block) in tables.flat_map(|table| &table.block_addresses) {
            if !matches!(self.module.globals[function].kind, GlobalKind::Function { defined: true, .. }) {
                return Err(fault(at, "a `blockaddress` names a function that is not defined"));
            }
            self.context.labels[function].push((at, block));
        }
        Ok(())
    }

    /// Gives the module its metadata.
    fn make_nodes(&mut self) -> Result<()> {
        let shared = self.context.metadata.nodes.len();
        let mut count = shared;
        for Start { metadata, .. } in &mut self.starts {
            metadata.first_node = count;
            count += metadata.nodes.len();
        }
        let runs =
            (0..shared).step_by(NODES_PER_JOB).map(|first| (None, first..shared.min(first + NODES_PER_JOB)));
        let own = self.starts.iter().map(|start| (Some(start), 0..start.metadata.nodes.len()));
        let jobs: Vec<(_, Range<usize>)> = runs.chain(own).filter(|job| !job.1.is_empty()).collect();
        let made = parallel::map(self.threads, &jobs, FieldStack::default, |fields, (start, run)| {
            let _span = tracing::trace_span!("task", name = "declare").entered();
            let nodes = self.context.nodes(&self.module, *start);
            let records = &start.map_or(nodes.shared, |start| &start.metadata).nodes;
            let mut made = Vec::with_capacity(run.len());
            run.clone()
                .try_for_each(|at| nodes.define(records.get(at), fields).map(|node| made.push(node)))
                .map(|()| made)
        });
        let mut nodes: Vec<NodeData> = Vec::with_capacity(count);
        made.into_iter().try_for_each(|run| run.map(|mut run| nodes.append(&mut run)))?;
        let roots = Roots::read(&self.context.nodes(&self.module, None), &self.context.attachment_kinds)?;

        self.module.metadata.set_nodes(nodes);
        self.module.metadata.named = roots.named;
        roots.attachments.into_iter().for_each(|(global, set)| self.module.globals[global].attachments = set);
        self.context.metadata.nodes = Default::default();
        self.starts.iter_mut().for_each(|start| start.metadata.nodes = Default::default());
        Ok(())
    }

    fn read_bodies(
        self,
        demand: &Demand,
        hook: &Hook<'_>,
        locate: impl Fn(Box<Fault>) -> Box<ReadError> + Sync,
    ) -> std::result::Result<Module, Box<ReadError>> {
        let Self { mut module, context, starts, threads, .. } = self;
        let mut waiting: Vec<_> = starts.iter().collect();
        if threads > 1 {
            // The few large bodies go first, so that no thread is left with one at the end.
            waiting.sort_by_key(|start| Reverse((start.bits() >> 16).checked_ilog2()));
        }
        read_bodies(&mut module, waiting, |module, waiting| {
            demand.read(module, threads, waiting, |scratch, start| {
                body::read(module, &context, scratch, start, hook).map_err(|fault| {
                    let (is_placed, mut error) = (fault.at != 0, locate(fault));
                    if is_placed {
                        error.message =
                            format!("in @{}: {}", module.globals[start.global].name, error.message);
                    }
                    error
                })
            })
        })?;
        for start in &starts {
            start
                .attachments
                .get()
                .into_iter()
                .for_each(|&set| module.globals[start.global].attachments = set);
        }
        Ok(module)
    }
}
