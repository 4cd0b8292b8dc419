//! The state that all parts of the grammar share: what names mean, and one thread's caches.

use std::ops::{Deref, DerefMut, Range};
use std::sync::{Mutex, OnceLock};

use midge_ir::{
    Attributes, AttributesId, Comdat, EntityRef, FieldStack, Global, Module, Node, NodeData, SignatureId,
    Symbol, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::{Cursor, Id, Result};
use crate::builtin::Builtin;
use crate::{build, limits};

/// A `%name = type ...` item, which is parsed when it is first needed.
pub struct NamedType {
    pub item: Range<usize>,
    /// The type, and how deeply it nests.
    pub resolved: OnceLock<(Type, u32)>,
}

/// What each name that is defined at the top level stands for.
#[derive(Default)]
pub struct Index<'a> {
    /// The whole text.
    pub text: &'a [u8],
    pub types: FxHashMap<Id<'a>, NamedType>,
    pub comdats: FxHashMap<Id<'a>, Comdat>,
    pub groups: FxHashMap<u32, Attributes>,
    pub globals: FxHashMap<Id<'a>, (Global, Option<Builtin>)>,
    /// The nodes below this number have their numbers as their handles, as in all that LLVM prints.
    pub nodes_in_order: u32,
    pub other_nodes: FxHashMap<u32, Node>,
    /// The blocks of each function whose addresses are taken.
    pub labels: FxHashMap<Global, FxHashSet<Id<'a>>>,
    /// Held while adding a synchronisation scope, so that their number cannot pass the limit.
    pub adding_scope: Mutex<()>,
}

impl Index<'_> {
    #[inline]
    pub fn node(&self, number: u32) -> Option<Node> {
        if number < self.nodes_in_order {
            return Some(Node::new(number as usize));
        }
        self.other_nodes.get(&number).copied()
    }
}

/// What one thread has interned already. Looking here takes no lock and allocates nothing.
#[derive(Default)]
pub struct Caches<'a> {
    pub arrays: FxHashMap<(Type, u64), Type>,
    pub tuples: FxHashMap<Box<[Type]>, Type>,
    pub attributes: FxHashMap<&'a [u8], AttributesId>,
    pub function_attributes: FxHashMap<&'a [u8], AttributesId>,
    /// Keyed by the result, the function as a whole, and then each argument.
    pub signatures: FxHashMap<Box<[(Type, AttributesId)]>, SignatureId>,
    pub attachments: build::AttachmentCache,
    pub attachment_kinds: FxHashMap<&'a [u8], Symbol>,
    pub nodes: FxHashMap<NodeData, Node>,
    pub empty_expression: Option<Node>,
}

/// A global, with the type and the position of a mention of it.
pub type Mention = (Global, Type, usize);

/// A cursor that knows the module.
pub struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub module: &'a Module,
    pub index: &'a Index<'a>,
    pub caches: Caches<'a>,
    /// How deeply the parser is nested now, and the deepest that it has been.
    pub depth: u32,
    pub deepest: u32,
    /// Whether the definition of a type is being parsed, and it may have typed pointers.
    pub has_typed_pointers: bool,
    /// The mentions of globals that were parsed before the globals themselves.
    pub unchecked: Vec<Mention>,
    /// The fields of the descriptions that are being parsed.
    pub fields: FieldStack,
}

impl<'a> Parser<'a> {
    pub fn new(module: &'a Module, index: &'a Index<'a>) -> Self {
        let (cursor, caches) = Default::default();
        Self {
            cursor,
            module,
            index,
            caches,
            depth: 0,
            deepest: 0,
            has_typed_pointers: false,
            unchecked: Vec::new(),
            fields: FieldStack::default(),
        }
    }

    /// Runs `parse` on the text in `item`, all of which it must take.
    #[inline]
    pub fn within<T>(
        &mut self,
        item: &Range<usize>,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let inner = Cursor { text: &self.index.text[..item.end], at: item.start };
        let outer = std::mem::replace(&mut self.cursor, inner);
        let parsed = parse(self).and_then(|parsed| self.expect_end().map(|()| parsed));
        self.cursor = outer;
        parsed
    }

    /// Runs `parse` one level deeper. All recursion in the grammar passes through here.
    #[inline]
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach(self.at, 1)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Notes that what stands at `start` goes `levels` deeper.
    #[inline]
    pub fn reach(&mut self, start: usize, levels: u32) -> Result<()> {
        self.deepest = self.deepest.max(self.depth + levels);
        if self.depth + levels > limits::NESTING {
            return self.placed(Err(build::too_deep(start)));
        }
        Ok(())
    }

    /// The items that `parse` finds, with commas between them, up to `close`.
    #[inline]
    pub fn list<List: Default + Extend<T>, T>(
        &mut self,
        close: u8,
        mut parse: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<List> {
        let (mut items, mut is_first) = (List::default(), true);
        while self.has_item(std::mem::take(&mut is_first), close)? {
            items.extend([parse(self)?]);
        }
        Ok(items)
    }

    /// What `parse` finds between parentheses.
    pub fn parenthesised<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let parsed = parse(self)?;
        self.expect(b')')?;
        Ok(parsed)
    }

    /// `ty` in backquotes, for a message.
    pub fn show(&self, ty: Type) -> String {
        build::show(self.module, ty)
    }

    /// Checks that what stands at `start`, of type `found`, has the type `wanted`.
    #[inline(always)]
    pub fn check_type(&self, start: usize, found: Type, wanted: Type) -> Result<()> {
        self.placed(build::check_type(self.module, start, found, wanted))
    }
}

impl<'a> Deref for Parser<'a> {
    type Target = Cursor<'a>;

    #[inline(always)]
    fn deref(&self) -> &Cursor<'a> {
        &self.cursor
    }
}

impl DerefMut for Parser<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}
