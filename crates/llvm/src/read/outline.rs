//! Finding the top-level items of a text without parsing them.
//!
//! Compilers start each item on a line of its own, and [`by_lines`] assumes so, which lets it work on
//! many pieces of the text at once. Parsing the items later confirms the guess. If it was wrong,
//! [`by_tokens`] finds them in any layout. Both match the braces of a body exactly.

use std::ops::Range;

use memchr::memmem::Finder;
use memchr::{memchr, memchr3, memrchr3};

use super::cursor::{Cursor, Id, Result};
use super::scan::{block_comment_end, line_end};
use crate::builtin::Builtin;
use crate::parallel;

/// The least that a piece of the text holds.
const PIECE_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Global,
    Node,
    Other,
}

/// A variable, alias or function.
pub struct GlobalItem<'a> {
    /// All of it but the body.
    pub header: Range<usize>,
    pub name: Id<'a>,
    pub name_at: usize,
    pub builtin: Option<Builtin>,
    /// From the opening brace to just after the closing one.
    pub body: Option<Range<usize>>,
}

/// The items in one piece of the text.
#[derive(Default)]
pub struct Piece<'a> {
    pub globals: Vec<GlobalItem<'a>>,
    /// The number and extent of each metadata node.
    pub nodes: Vec<(u32, Range<usize>)>,
    /// Types, comdats, attribute groups and the like.
    pub others: Vec<Range<usize>>,
    /// The function and the block in each `blockaddress`.
    pub block_addresses: Vec<(Id<'a>, Id<'a>)>,
}

impl<'a> Piece<'a> {
    fn add(
        &mut self,
        text: &'a [u8],
        kind: Kind,
        item: Range<usize>,
        body: Option<Range<usize>>,
    ) -> Result<()> {
        let mut cursor = Cursor { text: &text[..item.end], at: item.start };
        match kind {
            Kind::Global => {
                cursor.seek_global_name()?;
                let (name_at, name) = (cursor.at, cursor.id()?);
                let builtin =
                    if let (Id::Text(name), None) = (&name, &body) { Builtin::from_name(name) } else { None };
                self.globals.push(GlobalItem { header: item, name, name_at, builtin, body });
            }
            Kind::Node => {
                cursor.at += 1;
                self.nodes.push((cursor.number()?, item));
            }
            Kind::Other => self.others.push(item),
        }
        Ok(())
    }

    fn number_unnamed_globals(&mut self) {
        let mut next = 0;
        for item in &mut self.globals {
            if item.name.is_empty() {
                item.name = Id::Number(next);
            }
            if let Id::Number(number) = item.name {
                next = number.saturating_add(1);
            }
        }
    }

    /// Notes the blocks whose addresses are taken from `start` on. Few texts have any to look for.
    fn find_block_addresses(&mut self, text: &'a [u8], start: usize) {
        let Some(last) = Finder::new("blockaddress").find_iter(&text[start..]).last() else { return };
        let mut cursor = Cursor::new(text, start);
        while cursor.at <= start + last {
            if !cursor.eat_word("blockaddress") {
                cursor.skip_token();
            } else if let Ok(operands) = cursor.block_address_operands() {
                self.block_addresses.push(operands);
            }
        }
    }
}

impl<'a> Cursor<'a> {
    /// The `(@function, %block)` after `blockaddress`.
    pub fn block_address_operands(&mut self) -> Result<(Id<'a>, Id<'a>)> {
        self.expect(b'(')?;
        let function = if self.peek() == b'@' { self.id()? } else { return Err(self.expected("a function")) };
        self.expect(b',')?;
        let block = if self.peek() == b'%' { self.id()? } else { return Err(self.expected("a block")) };
        self.expect(b')')?;
        Ok((function, block))
    }

    /// Goes to the first `@` that is not in a string or a comment. Only those make it go token by token.
    fn seek_global_name(&mut self) -> Result<()> {
        let (start, rest) = (self.at, self.rest());
        if let Some(length) =
            memchr(b'@', rest).filter(|&length| memchr3(b'"', b';', b'/', &rest[..length]).is_none())
        {
            self.at += length;
        }
        while self.peek() != b'@' {
            if self.is_at_end() {
                return Err(self.error(start, "this function has no name"));
            }
            self.skip_token();
        }
        Ok(())
    }

    /// What kind of item the next token would start.
    fn item_kind(&self) -> Option<Kind> {
        match self.peek() {
            b'!' if self.peek_second().is_ascii_digit() => Some(Kind::Node),
            b'@' => Some(Kind::Global),
            b'!' | b'%' | b'$' | b'^' => Some(Kind::Other),
            _ => match self.peek_word() {
                b"define" | b"declare" => Some(Kind::Global),
                b"attributes" | b"target" | b"module" | b"source_filename" => Some(Kind::Other),
                b"uselistorder" | b"uselistorder_bb" => Some(Kind::Other),
                _ => None,
            },
        }
    }

    /// Whether the next token starts an item, and does not just mention one.
    fn starts_item(mut self) -> bool {
        if self.item_kind().is_none() {
            return false;
        } else if self.peek().is_ascii_alphabetic() {
            return !(self.eat_word("target") && self.peek() == b'(');
        }
        if self.metadata_name().is_err() {
            self.skip_token();
        }
        self.peek() == b'='
    }
}

/// The items from `start` on, if each seems to start a line.
pub fn by_lines(text: &[u8], mut start: usize, threads: usize) -> Option<Vec<Piece<'_>>> {
    let stride = PIECE_BYTES.max(text.len() / (32 * threads));
    let mut ranges = Vec::new();
    while start < text.len() {
        let from = text.len().min(start + stride);
        let mut lines = memchr::memchr_iter(b'\n', &text[from..]).map(|at| from + at + 1);
        let starts_item = |&at: &usize| {
            matches!(text[at..], [b'@' | b'!', ..] | [b'd', b'e', b'f', b'i', b'n', b'e', b' ', ..])
        };
        let end = lines.find(starts_item).unwrap_or(text.len());
        ranges.push(std::mem::replace(&mut start, end)..end);
    }
    let pieces =
        parallel::map(threads, &ranges, || (), |(), range| piece_by_lines(&text[..range.end], range.start));
    pieces.into_iter().collect()
}

fn piece_by_lines(text: &[u8], start: usize) -> Option<Piece<'_>> {
    let _span = tracing::trace_span!("task", name = "outline").entered();
    let mut piece = Piece::default();
    let mut cursor = Cursor::new(text, start);
    while !cursor.is_at_end() {
        let mut item = cursor.at..line_end(text, cursor.at);
        let mut body = None;
        if matches!(cursor.peek(), b'^' | b'u') {
            // Summaries and use-list orders are never parsed, so nothing would confirm where they end.
            return None;
        } else if cursor.sees("define") {
            item.end = item.start + text[item.clone()].trim_ascii_end().strip_suffix(b"{")?.len();
            body = Some(item.end..closing_brace(text, item.end)?);
            // The brace must not be the end of a comment.
            let mut header = Cursor { text, at: item.start };
            let has_semicolon = memchr(b';', &text[item.clone()]).is_some();
            while has_semicolon && header.at < item.end {
                header.skip_token();
            }
            if header.at > item.end {
                return None;
            }
        }
        let end = body.as_ref().unwrap_or(&item).end;
        piece.add(text, cursor.item_kind()?, item, body).ok()?;
        cursor = Cursor::new(text, end);
    }
    piece.find_block_addresses(text, start);
    // A global without a name takes its number from those in earlier pieces.
    piece.globals.iter().all(|item| !item.name.is_empty()).then_some(piece)
}

/// The items from `start` on, in any layout.
pub fn by_tokens(text: &[u8], start: usize) -> Result<Piece<'_>> {
    let mut piece = Piece::default();
    let mut cursor = Cursor::new(text, start);
    while !cursor.is_at_end() {
        let kind = cursor.item_kind().ok_or_else(|| cursor.expected("a definition or a declaration"))?;
        let (first, is_definition) = (cursor.at, cursor.sees("define"));
        let mut braces = None;
        cursor.skip_token();
        while !cursor.is_at_end() && !cursor.starts_item() {
            let open = cursor.at;
            match cursor.peek() {
                b'{' => {
                    let end =
                        closing_brace(text, open).ok_or_else(|| cursor.blame(open, "is never closed"))?;
                    (braces, cursor) = (Some(open..end), Cursor::new(text, end));
                }
                b'"' => _ = cursor.raw_string()?,
                b'/' if cursor.peek_second() == b'*' => {
                    return Err(cursor.error(open, "this comment never ends"));
                }
                _ => _ = cursor.skip_token(),
            }
        }
        // What follows the last braces of a definition is an error that the body's parser will find.
        let body = braces.filter(|_| is_definition).map(|braces| braces.start..cursor.at);
        piece.add(text, kind, first..body.as_ref().map_or(cursor.at, |body| body.start), body)?;
    }
    piece.find_block_addresses(text, start);
    piece.number_unnamed_globals();
    Ok(piece)
}

/// The position after the brace that matches the one at `open`.
///
/// It leaps from one brace or quote to the next, and only then looks whether it has landed in a comment.
fn closing_brace(text: &[u8], open: usize) -> Option<usize> {
    let (mut at, mut depth) = (open + 1, 1usize);
    while depth > 0 {
        let found = at + memchr3(b'{', b'}', b'"', &text[at..])?;
        while at <= found {
            let stop = memchr(b'/', &text[at..found]).map_or(found, |length| at + length);
            let gap = &text[at..stop];
            at = stop + 1;
            match text[stop] {
                _ if memrchr3(b';', b'\n', b'\r', gap).is_some_and(|last| gap[last] == b';') => {
                    at = line_end(text, stop);
                }
                b'{' => depth += 1,
                b'}' => depth -= 1,
                b'"' => at += memchr(b'"', &text[at..])? + 1,
                _ if text.get(at) == Some(&b'*') => at = block_comment_end(text, stop)?,
                _ => {}
            }
        }
    }
    Some(at)
}
