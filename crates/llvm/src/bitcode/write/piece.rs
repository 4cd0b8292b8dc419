//! The state that the drafting of one piece of a module shares.

use midge_ir::{AttachmentsId, Global, Module, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::constants::Pool;
use super::draft::{Id, Symbol, Symbols};
use crate::lower::{Marker, Marks, Selection, is_declared_on_demand};

/// A run of bodies, a run of nodes, or the rest of the module.
pub struct Piece<'a> {
    pub module: &'a Module,
    pub selection: Selection<'a>,
    /// What finds the listed nodes that its records lead to.
    pub marker: Marker<'a>,
    pub symbols: Symbols<'a>,
    /// The constants of the function in hand, or of the module.
    pub pool: Pool,
    /// The ids of the globals, and of the kinds and nodes in the sets of attachments, that have been mentioned.
    globals: FxHashMap<Global, Id>,
    pub sets: FxHashMap<AttachmentsId, SmallVec<[Id; 2]>>,
    /// The first thing that was met which bitcode cannot hold.
    pub refusal: Option<String>,
}

impl<'a> Piece<'a> {
    pub fn new(selection: Selection<'a>, marks: &'a Marks<'a>) -> Self {
        let (symbols, pool, globals, sets, refusal) = Default::default();
        Self {
            module: selection.module,
            selection,
            marker: marks.marker(),
            symbols,
            pool,
            globals,
            sets,
            refusal,
        }
    }

    /// Notes that `what` cannot be written. Drafting goes on, but nothing will come of it.
    #[cold]
    pub fn refuse(&mut self, what: impl std::fmt::Display) {
        self.refusal.get_or_insert_with(|| format!("the bitcode of LLVM 22 cannot hold {what}"));
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> Id {
        self.symbols.ty(ty)
    }

    /// The value id of `global`.
    #[inline]
    pub fn global(&mut self, global: Global) -> Id {
        let data = &self.module.globals[global];
        *self.globals.entry(global).or_insert_with(|| {
            self.symbols.id(match data.signature() {
                Some(signature) if is_declared_on_demand(data) => {
                    Symbol::Intrinsic(data.name.bytes().into(), self.module.signatures[signature].ty)
                }
                _ => Symbol::Global(global),
            })
        })
    }
}
