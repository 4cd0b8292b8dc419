//! What must be known before globals and bodies can be parsed: the target, and what each name means.

use std::ops::Range;
use std::sync::OnceLock;

use midge_ir::{ComdatData, ComdatSelection, DataLayout, EntityRef, Global, Module, Node, Text};

use super::cursor::{Cursor, Id, Result};
use super::outline::Piece;
use super::parser::{Index, NamedType, Parser};
use crate::target::default_layout;

const REDEFINED: &str = "is defined twice";

/// A module with its target, types and comdats, and the index of all names.
pub fn read<'a>(text: &'a [u8], pieces: &[Piece<'a>]) -> Result<(Module, Index<'a>)> {
    let others = || pieces.iter().flat_map(|piece| &piece.others);
    let cursor = |item: &Range<usize>| Cursor { text: &text[..item.end], at: item.start };
    let mut module = empty_module(others().map(cursor))?;
    let mut index = Index { text, ..Index::default() };
    index_globals(&mut index, pieces)?;
    index_nodes(&mut index, pieces)?;

    let mut type_names = Vec::new();
    for item in others() {
        let mut cursor = cursor(item);
        let is_new = match cursor.peek() {
            b'%' => {
                type_names.push(cursor.id()?);
                let named = NamedType { item: item.clone(), resolved: OnceLock::new() };
                index.types.insert(type_names[type_names.len() - 1].clone(), named).is_none()
            }
            b'$' => {
                let (id, data) = comdat(&mut cursor)?;
                index.comdats.insert(id, module.comdats.push(data)).is_none()
            }
            _ => true,
        };
        if !is_new {
            return Err(cursor.blame(item.start, REDEFINED));
        }
    }

    let mut parser = Parser::new(&module, &index);
    for name in &type_names {
        parser.resolve(&index.types[name])?;
    }
    Ok((module, index))
}

/// A module with what `items` say of its source, its target and its assembly.
fn empty_module<'a>(items: impl Iterator<Item = Cursor<'a>>) -> Result<Module> {
    let (mut source_filename, mut triple, mut layout, mut assembly) = (None, None, None, Vec::new());
    for mut cursor in items {
        if cursor.eat_word("source_filename") {
            source_filename = Some(assigned_string(&mut cursor)?);
        } else if cursor.eat_word("module") {
            cursor.expect_word("asm")?;
            assembly.push(cursor.string()?);
        } else if !cursor.eat_word("target") {
            continue;
        } else if cursor.eat_word("triple") {
            triple = Some(assigned_string(&mut cursor)?);
        } else {
            let start = cursor.at;
            cursor.known("`triple` or `datalayout`", |word| (word == b"datalayout").then_some(()))?;
            let text = String::from_utf8_lossy(&assigned_string(&mut cursor)?).into_owned();
            let malformed = |spec: &str| format!("the data layout's `{}` is malformed", spec.escape_debug());
            let parsed = DataLayout::parse(&text).map_err(|spec| cursor.error(start, malformed(spec)))?;
            layout = (!text.is_empty()).then_some(parsed);
        }
        cursor.expect_end()?;
    }
    let layout = layout.unwrap_or_else(|| default_layout(triple.as_deref()));
    Ok(Module { source_filename, triple, assembly, ..Module::new(layout) })
}

fn assigned_string(cursor: &mut Cursor<'_>) -> Result<Text> {
    cursor.expect(b'=')?;
    cursor.string()
}

fn comdat<'a>(cursor: &mut Cursor<'a>) -> Result<(Id<'a>, ComdatData)> {
    let start = cursor.at;
    let id = cursor.id()?;
    let Id::Text(name) = &id else { return Err(cursor.error(start, "a comdat needs a name")) };
    let name = name[..].into();
    cursor.expect(b'=')?;
    cursor.expect_word("comdat")?;
    let selection = cursor.known("a way to select a comdat", ComdatSelection::from_keyword)?;
    cursor.expect_end()?;
    Ok((id, ComdatData { name, selection }))
}

fn index_globals<'a>(index: &mut Index<'a>, pieces: &[Piece<'a>]) -> Result<()> {
    let whole = Cursor { text: index.text, at: 0 };
    index.globals.reserve(pieces.iter().map(|piece| piece.globals.len()).sum());
    let mut last_number = None;
    for (position, item) in pieces.iter().flat_map(|piece| &piece.globals).enumerate() {
        if let Id::Number(number) = item.name
            && last_number.replace(number) > Some(number)
        {
            return Err(whole.blame(item.name_at, "comes after a global with a higher number"));
        }
        if index.globals.insert(item.name.clone(), (Global::new(position), item.builtin)).is_some() {
            return Err(whole.blame(item.name_at, REDEFINED));
        }
    }
    let defined: Vec<bool> =
        pieces.iter().flat_map(|piece| &piece.globals).map(|item| item.body.is_some()).collect();
    for (function, block) in pieces.iter().flat_map(|piece| &piece.block_addresses) {
        if let Some(&(global, _)) = index.globals.get(function).filter(|entry| defined[entry.0.index()]) {
            index.labels.entry(global).or_default().insert(block.clone());
        }
    }
    Ok(())
}

fn index_nodes(index: &mut Index<'_>, pieces: &[Piece<'_>]) -> Result<()> {
    for ((number, item), position) in pieces.iter().flat_map(|piece| &piece.nodes).zip(0..) {
        if *number == position && position == index.nodes_in_order {
            index.nodes_in_order += 1;
        } else if *number < index.nodes_in_order
            || index.other_nodes.insert(*number, Node::from_u32(position)).is_some()
        {
            return Err(Cursor { text: index.text, at: 0 }.blame(item.start, REDEFINED));
        }
    }
    Ok(())
}
