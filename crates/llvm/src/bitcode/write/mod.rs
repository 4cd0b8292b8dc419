//! Writing a module as the bitcode of LLVM 22.
//!
//! A record refers to types, attributes and metadata by their numbers in tables that come before it. So the module is cut
//! into pieces, whose records are first [drafted](mod@draft) in parallel. That also finds the metadata nodes in use, which
//! are drafted next. One thread then [numbers](tables) what the pieces mention, in their order, and last the pieces are
//! encoded in parallel.

mod attributes;
mod body;
mod calls;
mod constants;
mod descriptions;
mod draft;
mod globals;
mod instructions;
mod metadata;
mod notes;
mod piece;
mod stream;
mod tables;
mod types;

use std::io::{self, Write};
use std::ops::Range;

use midge_ir::{EntityRef, Function, Global, Module, Node};

use self::body::{Bodies, Numbers};
use self::draft::{Draft, Encoder};
use self::globals::Globals;
use self::piece::Piece;
use self::stream::{Bits, TOP_ID_WIDTH};
use self::tables::Tables;
use super::codes::{MAGIC, block, module, single, ty};
use crate::lower::{Contents, Marks, Part, Selection, UNUSED, node_runs};
use crate::parallel;

/// What readers are told wrote the file. Some look for a version of LLVM in it.
const PRODUCER: &[u8] = b"LLVM22.1-midge";

/// How many of the printer's batches make one piece. Pieces list their symbols apart, so they should not be too small.
const BATCHES_PER_PIECE: usize = 8;

/// A small module has smaller pieces, so that there are about this many to share among the threads.
const FEWEST_PIECES: usize = 12;

/// Writes `module` as the bitcode of LLVM 22.
///
/// # Errors
/// One of the kind [`InvalidInput`](io::ErrorKind::InvalidInput) names something that bitcode cannot hold, such as a field
/// in the wrong kind of debug node. Nothing has been written then.
pub fn write_bitcode(module: &Module, out: &mut impl Write) -> io::Result<()> {
    out.write_all(&encode(module.into()).map_err(refused)?)
}

/// The bitcode of `part` of `module`, as a module of its own. It fails as [`write_bitcode`] does.
pub fn bitcode_of_part(module: &Module, part: &Part) -> io::Result<Vec<u8>> {
    encode(Selection { module, part: Some(part) }).map_err(refused)
}

fn refused(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}

/// The drafts of one piece.
enum Drafted {
    Bodies(Box<Bodies>, Draft),
    Nodes(Draft),
}

fn encode(selection: Selection<'_>) -> Result<Vec<u8>, String> {
    let (contents, marks) = (Contents::new(selection), Marks::new(selection));
    let (threads, new_piece) = (contents.threads, || Piece::new(selection, &marks));
    let joined = |runs: &[Range<usize>]| {
        let batches = (runs.len() / FEWEST_PIECES).clamp(1, BATCHES_PER_PIECE);
        Vec::from_iter(runs.chunks(batches).map(|runs| runs[0].start..runs[runs.len() - 1].end))
    };
    let (mut whole, runs) = (new_piece(), joined(&contents.global_runs));
    let draft_run = |numbers: &mut _, run: &Range<usize>| {
        draft_bodies(new_piece(), numbers, &contents.globals[run.clone()])
    };
    let (globals, bodies) = parallel::join(
        threads,
        || Globals::new(&mut whole, &contents.globals),
        || parallel::map(threads, &runs, Numbers::default, draft_run),
    );
    // Those have marked all the nodes that they lead to.
    let listed = marks.number();
    let runs = joined(&node_runs(&listed));
    let mut pieces =
        parallel::map(threads, &runs, || (), |(), run| draft_nodes(new_piece(), &listed, run.clone()));
    pieces.extend(bodies);

    let mut drafts = Vec::with_capacity(pieces.len());
    for (piece, drafted) in pieces {
        whole.refusal = whole.refusal.or(piece.refusal);
        let symbols: Vec<_> =
            piece.symbols.list.into_iter().map(|symbol| whole.symbols.id(symbol).symbol()).collect();
        drafts.push((symbols, drafted));
    }
    let tables = Tables::new(&mut whole, globals, &contents.globals, listed);
    whole.refusal.map_or(Ok(()), Err)?;

    let encode_pieces = || {
        parallel::map(
            threads,
            &drafts,
            || (),
            |(), (symbols, drafted)| encode_piece(&tables, symbols, drafted),
        )
    };
    let (head, encoded) = parallel::join(threads, || encode_head(&tables, &whole.pool.draft), encode_pieces);
    let (nodes, bodies) = encoded.split_at(runs.len());
    Ok(assemble(&tables, &head, nodes, bodies))
}

fn draft_bodies<'a>(mut piece: Piece<'a>, numbers: &mut Numbers, globals: &[Global]) -> (Piece<'a>, Drafted) {
    let _span = tracing::trace_span!("task", name = "draft").entered();
    let (selection, mut drafts) = (piece.selection, Box::<Bodies>::default());
    let bodies = globals.iter().filter_map(|&global| selection.body(global));
    drafts.instructions.reserve(bodies.clone().map(Function::value_bound).sum());
    bodies.for_each(|function| body::draft(&mut piece, &mut drafts, numbers, function));
    let constants = std::mem::take(&mut piece.pool).draft;
    (piece, Drafted::Bodies(drafts, constants))
}

/// Drafts those of the nodes with handles in `run` that are `listed`.
fn draft_nodes<'a>(mut piece: Piece<'a>, listed: &[u32], run: Range<usize>) -> (Piece<'a>, Drafted) {
    let (_span, mut draft) = (tracing::trace_span!("task", name = "draft").entered(), Draft::default());
    run.filter(|&at| listed[at] != UNUSED).for_each(|at| piece.define_node(&mut draft, Node::new(at)));
    (piece, Drafted::Nodes(draft))
}

/// The bits of one piece, each of whose symbols is given by its position among those of the whole module.
fn encode_piece(tables: &Tables<'_>, symbols: &[usize], drafted: &Drafted) -> Bits {
    let _span = tracing::trace_span!("task", name = "encode").entered();
    let symbols = symbols.iter().map(|&position| tables.numbers[position]);
    let (mut encoder, mut bits) = (Encoder::new(tables.origins, &tables.listed, symbols), Bits::default());
    match drafted {
        Drafted::Bodies(bodies, constants) => bodies.encode(&mut bits, &mut encoder, constants),
        Drafted::Nodes(draft) => encoder.records(&mut bits, block::METADATA, &mut draft.reader()),
    }
    bits
}

/// The encoder of the module's own records.
fn encoder<'a>(tables: &'a Tables<'_>) -> Encoder<'a> {
    Encoder::new(tables.origins, &tables.listed, tables.numbers.iter().copied())
}

/// What the module's block has before its metadata.
fn encode_head(tables: &Tables<'_>, constants: &Draft) -> Bits {
    let (encoder, mut bits) = (encoder(tables), Bits::default());
    bits.record(block::MODULE, module::VERSION, &[2], &[]);
    bits.share_abbreviations();
    bits.block(block::TYPES, |bits| {
        bits.record(block::TYPES, ty::COUNT, &[tables.types.len() as u64], &[]);
        encoder.records(bits, block::TYPES, &mut tables.types.draft.reader());
    });
    encoder.block(&mut bits, block::ATTRIBUTE_GROUPS, &mut tables.attributes.groups.reader());
    encoder.block(&mut bits, block::ATTRIBUTE_LISTS, &mut tables.attributes.lists.reader());
    encoder.records(&mut bits, block::MODULE, &mut tables.globals.preamble.reader());
    encoder.records(&mut bits, block::MODULE, &mut tables.globals.records.reader());
    encoder.block(&mut bits, block::CONSTANTS, &mut constants.reader());
    encoder.block(&mut bits, block::ATTACHMENT_KINDS, &mut tables.attachment_kinds.draft.reader());
    encoder.block(&mut bits, block::BUNDLE_TAGS, &mut tables.bundle_tags.draft.reader());
    encoder.block(&mut bits, block::SYNC_SCOPES, &mut tables.sync_scopes.draft.reader());
    bits
}

/// The whole file.
fn assemble(tables: &Tables<'_>, head: &Bits, nodes: &[Bits], bodies: &[Bits]) -> Vec<u8> {
    let (encoder, mut bits) = (encoder(tables), Bits::default());
    bits.bytes(MAGIC);
    bits.block_within(TOP_ID_WIDTH, block::IDENTIFICATION, |bits| {
        bits.record(block::IDENTIFICATION, single::PRODUCER, &[], PRODUCER);
        bits.record(block::IDENTIFICATION, single::EPOCH, &[0], &[]);
    });
    bits.block_within(TOP_ID_WIDTH, block::MODULE, |bits| {
        bits.append(head);
        bits.block(block::METADATA, |bits| {
            tables.encode_strings(bits);
            encoder.records(bits, block::METADATA, &mut tables.unlisted.reader());
            nodes.iter().for_each(|run| bits.append(run));
            encoder.records(bits, block::METADATA, &mut tables.globals.roots.reader());
        });
        bodies.iter().for_each(|run| bits.append(run));
    });
    bits.block_within(TOP_ID_WIDTH, block::STRING_TABLE, |bits| {
        bits.define_abbreviations(block::STRING_TABLE);
        bits.record(block::STRING_TABLE, single::STRING_TABLE, &[], &tables.globals.string_table);
    });
    bits.into_bytes()
}
