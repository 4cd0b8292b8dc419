//! Reading a module of text.
//!
//! The [`outline`] finds the top-level items. The few small ones that others depend on (the
//! target, types, comdats, attribute groups) are parsed first, then globals and metadata in parallel,
//! and last the bodies, in parallel too. Time and memory are linear in the text.

mod address;
mod attributes;
mod body;
mod calls;
mod constants;
mod cursor;
mod debug;
mod descriptions;
mod edges;
mod globals;
mod instructions;
mod locals;
mod metadata;
mod outline;
mod parser;
mod prelude;
mod scan;
mod types;

use std::cmp::Reverse;
use std::ops::Range;

use midge_ir::{EntityRef, Function, GlobalData, GlobalKind, LocationData, Module, Name, Node, NodeData};

use self::body::{Definition, Scratch};
use self::cursor::{Cursor, Result};
use self::globals::Header;
use self::outline::{GlobalItem, Piece};
use self::parser::{Index, Mention, Parser};
use crate::build::{Hook, read_bodies};
use crate::spelling::BYTE_ORDER_MARK;
use crate::{ReadError, parallel};

/// Where the global called `name` is declared or defined in `text`, unless that is bitcode.
pub fn locate_global(text: &[u8], name: &Name) -> Option<Range<usize>> {
    (!crate::is_bitcode(text)).then_some(())?;
    let piece = outline::by_tokens(text, first_byte(text)).ok()?;
    let item = piece.globals.iter().find(|item| Name::from(item.name.clone()) == *name)?;
    Some(Cursor::new(text, item.name_at).token_at(item.name_at))
}

fn first_byte(text: &[u8]) -> usize {
    if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
}

/// The encoding that a byte order mark shows, or the zero bytes of the first characters, if it is UTF-16 or UTF-32.
fn wide_encoding(text: &[u8]) -> Option<&'static str> {
    match text {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Some("UTF-16"),
        [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..] => Some("UTF-16LE"),
        [0, b'\t'..=b'~', 0, b'\t'..=b'~', ..] => Some("UTF-16BE"),
        _ => None,
    }
}

/// Reads the module in `text`, running `hook` on each body.
pub fn read(text: &[u8], hook: &Hook<'_>) -> Result<Module> {
    if let Some(encoding) = wide_encoding(text) {
        let message =
            format!("this text is in {encoding}, not UTF-8; convert it with `iconv -f {encoding} -t UTF-8`");
        return Err(Box::new(ReadError { span: 0..0, message }));
    }
    let (start, threads) = (first_byte(text), parallel::threads_for(text.len()));
    let by_lines =
        outline::by_lines(text, start, threads).and_then(|pieces| Reader::new(text, &pieces, threads).ok());
    let mut reader = match by_lines {
        Some(reader) if reader.error.is_none() => reader,
        guess => {
            drop(guess);
            Reader::new(text, &[outline::by_tokens(text, start)?], threads)?
        }
    };
    reader.read_bodies(hook);
    reader.error.map_or(Ok(reader.module), Err)
}

/// The globals and the metadata in one piece of the text.
struct ParsedPiece {
    globals: Vec<Result<(GlobalData, Header)>>,
    nodes: Vec<NodeData>,
    node_error: Option<Box<ReadError>>,
    mentions: Vec<Mention>,
}

impl ParsedPiece {
    fn new(parser: &mut Parser<'_>, piece: &Piece<'_>) -> Self {
        let _span = tracing::trace_span!("task", name = "declare").entered();
        let globals = piece.globals.iter().map(|item| parser.global_item(item)).collect();
        let mut nodes = Vec::with_capacity(piece.nodes.len());
        let parse = |(_, item): &_| parser.within(item, Parser::node_definition).map(|node| nodes.push(node));
        let node_error = piece.nodes.iter().try_for_each(parse).err();
        // A location stands in for the nodes after a fault, because no body can object to one.
        let (scope, inlined_at) = (Node::new(0), None.into());
        let stand_in =
            LocationData { line: 0, column: 0, implicit: false, distinct: false, scope, inlined_at };
        nodes.resize(piece.nodes.len(), NodeData::Location(stand_in));
        Self { globals, nodes, node_error, mentions: std::mem::take(&mut parser.unchecked) }
    }
}

/// A module that lacks only its bodies.
struct Reader<'a> {
    module: Module,
    index: Index<'a>,
    definitions: Vec<Definition>,
    threads: usize,
    /// The earliest fault so far.
    error: Option<Box<ReadError>>,
}

impl<'a> Reader<'a> {
    /// Parses all but the bodies. A fault that leaves them readable is only noted, as one of them may have an earlier one.
    fn new(text: &'a [u8], pieces: &[Piece<'a>], threads: usize) -> Result<Self> {
        let (module, index) = prelude::read(text, pieces)?;
        let mut reader = Self { module, index, definitions: Vec::new(), threads, error: None };
        reader.read_groups_and_lists(pieces);
        let parsed = parallel::map(threads, pieces, || reader.parser(), ParsedPiece::new);

        let mut nodes = Vec::with_capacity(parsed.iter().map(|piece| piece.nodes.len()).sum());
        let mut mentions = Vec::new();
        reader.module.globals.reserve(reader.index.globals.len());
        for (piece, mut parsed) in pieces.iter().zip(parsed) {
            piece
                .globals
                .iter()
                .zip(parsed.globals)
                .for_each(|(item, global)| reader.add_global(item, global));
            parsed.node_error.into_iter().for_each(|error| reader.note(error));
            nodes.append(&mut parsed.nodes);
            mentions.push(parsed.mentions);
        }
        reader.module.metadata.set_nodes(nodes);
        if let Err(error) = reader.check_mentions(mentions.iter().flatten()) {
            reader.note(error);
        }
        Ok(reader)
    }

    fn parser(&self) -> Parser<'_> {
        Parser::new(&self.module, &self.index)
    }

    /// Parses the attribute groups and the named metadata.
    fn read_groups_and_lists(&mut self, pieces: &[Piece<'a>]) {
        let (mut parser, mut groups, mut lists) = (self.parser(), Vec::new(), Vec::new());
        let outcome = pieces.iter().flat_map(|piece| &piece.others).try_for_each(|item| {
            match self.index.text[item.start] {
                b'!' => parser.within(item, Parser::named_list).map(|list| lists.push(list)),
                b'a' => parser.within(item, Parser::attribute_group).map(|group| groups.push(group)),
                _ => Ok(()),
            }
        });
        self.error = outcome.err();
        self.index.groups.extend(groups);
        self.module.metadata.named = lists;
    }

    /// Checks the types of the globals that were mentioned before they had been parsed.
    fn check_mentions<'m>(&self, mut mentions: impl Iterator<Item = &'m Mention>) -> Result<()> {
        let mut parser = self.parser();
        parser.text = self.index.text;
        mentions.try_for_each(|&(global, ty, at)| match &self.module.globals[global] {
            GlobalData { kind: GlobalKind::Removed, .. } => Ok(()),
            data => parser.check_type(at, data.pointer_type, ty),
        })
    }

    fn note(&mut self, error: Box<ReadError>) {
        if self.error.as_ref().is_none_or(|known| error.span.start < known.span.start) {
            self.error = Some(error);
        }
    }

    fn add_global(&mut self, item: &GlobalItem<'_>, parsed: Result<(GlobalData, Header)>) {
        match parsed {
            Ok((data, header)) => {
                let global = self.module.globals.push(data);
                let definition = |body| Definition { global, name_at: item.name_at, body, header };
                self.definitions.extend(item.body.clone().map(definition));
            }
            Err(error) => {
                self.module.globals.push(GlobalData::new(item.name.clone().into(), GlobalKind::Removed));
                self.note(error);
            }
        }
    }

    fn read_bodies(&mut self, hook: &Hook<'_>) {
        let mut waiting = std::mem::take(&mut self.definitions);
        // A module with a fault is not fit for the hook to see.
        let hook = if self.error.is_none() { hook } else { &|_: &Module, _: &mut Function| Ok(()) };
        if self.threads > 1 {
            // The few large bodies go first, so that no thread is left with one at the end.
            waiting.sort_by_key(|definition| Reverse((definition.body.len() >> 15).checked_ilog2()));
        }
        let outcome = read_bodies(&mut self.module, waiting, |module, definitions| {
            let new_state = || (Parser::new(module, &self.index), Scratch::default());
            parallel::map(self.threads, definitions, new_state, |(parser, scratch), definition| {
                body::read(parser, scratch, definition, hook)
            })
        });
        outcome.err().into_iter().for_each(|error| self.note(error));
    }
}
