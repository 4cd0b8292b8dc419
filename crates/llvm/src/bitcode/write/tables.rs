//! Numbering the symbols of all pieces, in the order of the pieces, and drafting the tables that define them.

use std::iter::once;

use midge_ir::{Global, SecondaryMap};

use super::attributes::AttributeTables;
use super::draft::{Draft, Id, Origin, Origins, Symbol};
use super::globals::Globals;
use super::piece::Piece;
use super::stream::Bits;
use super::types::TypeTable;
use crate::bitcode::codes::{attribute, block, metadata, single};
use crate::lower::UNUSED;

/// Names that count from zero, each with its record.
#[derive(Default)]
pub struct Names {
    pub draft: Draft,
    count: usize,
}

impl Names {
    fn add(&mut self, code: u32, name: &[u8]) -> Id {
        self.draft.text(name).end(code);
        self.count += 1;
        Origin::Start.plus(self.count - 1)
    }
}

/// All that the module's block has before its bodies, apart from the listed nodes.
#[derive(Default)]
pub struct Tables<'a> {
    pub globals: Globals<'a>,
    pub types: TypeTable,
    pub attributes: AttributeTables,
    pub attachment_kinds: Names,
    pub bundle_tags: Names,
    pub sync_scopes: Names,
    strings: Vec<&'a [u8]>,
    /// The records of the constants that are metadata, and of the inline nodes.
    pub unlisted: Draft,
    unlisted_count: usize,
    /// The number of each listed node among those that are written.
    pub listed: Vec<u32>,
    /// Where the ids of the module's own records count from.
    pub origins: Origins,
    /// The number of each symbol of the module's piece, which has taken in those of all the others.
    pub numbers: Vec<u32>,
}

/// The scopes that have the first numbers in every module.
const FIXED_SCOPES: [&[u8]; 2] = [b"singlethread", b""];

impl<'a> Tables<'a> {
    /// Defines each symbol of `piece`, and those that this brings in. The nodes that are `listed` are drafted elsewhere.
    pub fn new(piece: &mut Piece<'a>, drafted: Globals<'a>, globals: &[Global], listed: Vec<u32>) -> Self {
        let listed_count = listed.iter().filter(|&&number| number != UNUSED).count();
        let mut tables = Self { globals: drafted, listed, ..Self::default() };
        FIXED_SCOPES.iter().for_each(|name| _ = tables.sync_scopes.add(single::SYNC_SCOPE, name));
        let mut positions = SecondaryMap::<Global, Option<usize>>::new();
        globals.iter().enumerate().for_each(|(position, &global)| positions[global] = Some(position));

        let (mut ids, mut intrinsics) = (Vec::new(), Vec::new());
        while let Some(symbol) = piece.symbols.list.get(ids.len()).cloned() {
            ids.push(match symbol {
                Symbol::Global(global) => Origin::Start.plus(positions[global].unwrap_or_else(|| {
                    piece.refuse(format_args!(
                        "a use of `@{}`, which has been removed",
                        piece.module.globals[global].name
                    ));
                    0
                })),
                Symbol::Intrinsic(name, ty) => {
                    piece.ty(ty);
                    intrinsics.push((name, ty, ids.len()));
                    Origin::Intrinsic.plus(0)
                }
                _ => tables.define(piece, symbol),
            });
        }
        // As in text, intrinsics are declared in the order of their names.
        intrinsics.sort_by(|a, b| a.0.cmp(&b.0));
        for (position, (name, ty, symbol)) in intrinsics.iter().enumerate() {
            if position > 0 && intrinsics[position - 1].0 == *name {
                piece.refuse(format_args!("two declarations of `@{}`", name.escape_ascii()));
            }
            tables.globals.declare_intrinsic(piece, name, *ty);
            ids[*symbol].index = position as u32;
        }

        let mut set = |origin: Origin, number: usize| tables.origins[origin as usize] = number as u32;
        let (first_constant, first_listed) =
            (globals.len() + intrinsics.len(), tables.strings.len() + tables.unlisted_count);
        set(Origin::Intrinsic, globals.len());
        set(Origin::Constant, first_constant);
        set(Origin::Param, first_constant + piece.pool.finish() as usize);
        set(Origin::Unlisted, tables.strings.len());
        set(Origin::Listed, first_listed);
        set(Origin::Own, first_listed + listed_count);
        tables.numbers = ids.iter().map(|id| id.resolve(&tables.origins)).collect();
        tables
    }

    fn define(&mut self, piece: &mut Piece<'a>, symbol: Symbol<'a>) -> Id {
        let module = piece.module;
        Origin::Start.plus(match symbol {
            Symbol::Type(ty) => self.types.number(&module.types, ty) as usize,
            Symbol::Stride(bytes) => {
                self.types.number(&module.types, module.types.array(midge_ir::Type::I8, bytes.into()))
                    as usize
            }
            Symbol::Attributes(id) => {
                let signature = &module.signatures[id];
                let whole = [(attribute::OF_FUNCTION, signature.function), (0, signature.result)];
                self.attributes
                    .list(piece, whole.into_iter().chain((1..).zip(signature.params.iter().copied())))
            }
            Symbol::VariableAttributes(set) => {
                self.attributes.list(piece, once((attribute::OF_FUNCTION, set)))
            }
            Symbol::Text(text) => {
                self.strings.push(text);
                self.strings.len() - 1
            }
            Symbol::Constant(constant) => {
                self.unlisted.id(piece.ty(constant.ty)).id(piece.constant(&constant)).end(metadata::VALUE);
                return self.count_unlisted();
            }
            Symbol::Node(node) => {
                piece.define_node(&mut self.unlisted, node);
                return self.count_unlisted();
            }
            Symbol::AttachmentKind(name) => {
                self.attachment_kinds.draft.count(self.attachment_kinds.count);
                return self.attachment_kinds.add(metadata::KIND, name);
            }
            Symbol::BundleTag(name) => return self.bundle_tags.add(single::BUNDLE_TAG, name),
            Symbol::SyncScope(name)
                if let Some(fixed) = FIXED_SCOPES.iter().position(|&known| known == name) =>
            {
                fixed
            }
            Symbol::SyncScope(name) => return self.sync_scopes.add(single::SYNC_SCOPE, name),
            Symbol::Global(_) | Symbol::Intrinsic(..) => unreachable!("the caller numbers these"),
        })
    }

    fn count_unlisted(&mut self) -> Id {
        self.unlisted_count += 1;
        Origin::Unlisted.plus(self.unlisted_count - 1)
    }

    /// Adds the record of the strings of metadata: the length of each, and then all their bytes.
    pub fn encode_strings(&self, bits: &mut Bits) {
        if self.strings.is_empty() {
            return;
        }
        let mut lengths = Bits::default();
        self.strings.iter().for_each(|text| lengths.variable(text.len() as u64, 6));
        let mut blob = lengths.into_bytes();
        let operands = [self.strings.len(), blob.len()].map(|number| number as u64);
        self.strings.iter().for_each(|text| blob.extend_from_slice(text));
        bits.record(block::METADATA, metadata::STRINGS, &operands, &blob);
    }
}
