//! Turning LLVM's instructions and constants into midge's, whichever form they were read from.
//!
//! The readers of text and of bitcode only decode. Whatever is normalised is normalised here, so that both
//! forms of one module give the same IR.

mod address;
mod aggregates;
mod bodies;
mod constants;
mod edges;
mod intrinsics;
mod module;
mod notes;

use hashbrown::HashTable;
use midge_ir::{
    Block, DebugRecord, Function, Global, Location, LoopId, Module, Node, Op, SignatureId, Text, Type, Value,
};
use rustc_hash::FxHashMap;

pub use self::address::Index;
pub use self::bodies::{Hook, Outcome, read_bodies};
pub use self::constants::{Operator, Term, byte_string, expression};
pub use self::edges::Target;
pub use self::intrinsics::CallAttributes;
pub use self::module::{
    AttachmentCache, check_value_type, integer_field, intern_attributes, old_effects, too_deep,
};
use crate::parallel::{is_oversized, recycle};
use crate::type_to_string;

/// Something wrong with the input. Each reader makes a [`ReadError`](crate::ReadError) of it.
pub struct Fault {
    /// The position that the reader gave for the thing at fault.
    pub at: usize,
    /// What that thing is, if the message goes on from there. The text reader quotes it instead.
    pub subject: Option<&'static str>,
    pub message: String,
}

/// The fault is boxed so that most results fit in registers.
pub type Result<T> = std::result::Result<T, Box<Fault>>;

#[cold]
pub fn fault(at: usize, message: impl Into<String>) -> Box<Fault> {
    Box::new(Fault { at, subject: None, message: message.into() })
}

#[cold]
pub fn blame(at: usize, subject: &'static str, predicate: impl Into<String>) -> Box<Fault> {
    Box::new(Fault { at, subject: Some(subject), message: predicate.into() })
}

/// `ty` in backquotes, for a message.
pub fn show(module: &Module, ty: Type) -> String {
    format!("`{}`", type_to_string(module, ty))
}

/// Checks that the value at `at`, of type `found`, has the type `wanted`.
#[inline(always)]
pub fn check_type(module: &Module, at: usize, found: Type, wanted: Type) -> Result<()> {
    if found == wanted { Ok(()) } else { Err(mismatch(module, at, found, wanted)) }
}

#[cold]
fn mismatch(module: &Module, at: usize, found: Type, wanted: Type) -> Box<Fault> {
    let predicate = format!("has type {}, but {} is needed here", show(module, found), show(module, wanted));
    blame(at, "a value", predicate)
}

/// The position, name and signature of an intrinsic that is called but not declared.
pub type Undeclared = (usize, Text, SignatureId);

/// The tables that one thread reuses from body to body.
#[derive(Default)]
pub struct Tables {
    edges: edges::Edges,
    /// Each instruction so far, and the position of the statement that it came from.
    positions: Vec<(Value, usize)>,
    /// The function's copy of each location that is not distinct.
    locations: HashTable<Location>,
    /// Its copy of each node that is distinct or inlined. That is none while the calls around it are being copied.
    location_nodes: FxHashMap<Node, Option<Location>>,
}

/// The builder of one body.
///
/// One of LLVM's instructions, a *statement*, may become several of midge's. A value that is used early gets its
/// handle then, so no operand is ever patched.
pub struct Builder<'a> {
    pub module: &'a Module,
    pub function: Box<Function>,
    /// The block in hand.
    pub block: Block,
    /// The position of the statement in hand.
    pub at: usize,
    /// The debug records that wait for the next instruction.
    pub records: Vec<DebugRecord>,
    tables: &'a mut Tables,
    /// Where the instructions of the statement in hand start in [`Tables::positions`].
    first_position: usize,
    /// Whether a constant expression is being computed, which is done in the entry block.
    is_hoisting: bool,
    loops: FxHashMap<Node, LoopId>,
    /// The lifetime markers whose operands were not known to be allocas.
    doubtful_markers: Vec<Value>,
    undeclared: Vec<Undeclared>,
}

impl<'a> Builder<'a> {
    /// A builder of the body of `global`, which has at most about `size` instructions.
    pub fn new(module: &'a Module, global: Global, tables: &'a mut Tables, size: usize) -> Self {
        tables.edges.clear();
        tables.positions.clear();
        if is_oversized(tables.locations.capacity(), size) {
            tables.locations = HashTable::new();
        }
        tables.locations.clear();
        recycle(&mut tables.location_nodes, size);
        let function = Box::new(Function::new(module, global));
        Self {
            module,
            block: function.entry(),
            function,
            at: 0,
            records: Vec::new(),
            tables,
            first_position: 0,
            is_hoisting: false,
            loops: FxHashMap::default(),
            doubtful_markers: Vec::new(),
            undeclared: Vec::new(),
        }
    }

    /// Adds a block, and makes it the one in hand.
    #[inline]
    pub fn start_block(&mut self) {
        self.block = self.function.create_block();
        self.tables.edges.start_block();
    }

    /// Starts the statement at `at`.
    #[inline(always)]
    pub fn start_statement(&mut self, at: usize) {
        (self.at, self.first_position) = (at, self.tables.positions.len());
    }

    /// The handle for a value of type `ty` that is used before it is defined.
    pub fn promise(&mut self, ty: Type) -> Value {
        self.function.create(Op::Vacant, ty)
    }

    /// Ends the statement in hand with `op`, whose result takes the handle that was `promised`, if one was.
    #[inline(always)]
    pub fn end_statement(&mut self, op: Op, ty: Type, promised: Option<Value>) -> Result<Value> {
        let inst = match promised {
            Some(value) => self.keep_promise(value, op, ty)?,
            None => self.function.create(op, ty),
        };
        if !self.records.is_empty() {
            self.check_takes_records(inst)?;
        }
        self.place(inst);
        match op {
            Op::Phi { .. } => self.tables.edges.add_phi(inst, self.at),
            Op::Lifetime { slot, .. } if !matches!(self.function.op(slot), Op::Alloca { .. }) => {
                self.doubtful_markers.push(inst);
            }
            _ => {}
        }
        Ok(inst)
    }

    fn keep_promise(&mut self, value: Value, op: Op, ty: Type) -> Result<Value> {
        if self.function.ty(value) != ty {
            let (found, used) = (show(self.module, ty), show(self.module, self.function.ty(value)));
            return Err(blame(self.at, "a value", format!("has type {found}, but has been used as {used}")));
        }
        self.function.set_op(value, op);
        Ok(value)
    }

    #[inline(always)]
    fn place(&mut self, inst: Value) {
        self.function.append(self.block, inst);
        self.tables.positions.push((inst, self.at));
        if !self.records.is_empty() {
            self.place_records(inst);
        }
    }

    /// Adds an instruction that the statement in hand needs before its own.
    fn emit(&mut self, op: Op, ty: Type) -> Value {
        let (inst, entry) = (self.function.create(op, ty), self.function.entry());
        if self.is_hoisting && self.block != entry {
            self.function.insert_before(self.function.terminator(entry), inst);
        } else {
            self.place(inst);
        }
        inst
    }

    /// The position of the statement that `inst` came from, and that of the next.
    pub fn position_of(&self, inst: Value) -> Option<(usize, Option<usize>)> {
        let mut rest = self.tables.positions.iter().skip_while(|position| position.0 != inst);
        let start = rest.next()?.1;
        Some((start, rest.map(|position| position.1).find(|&next| next > start)))
    }
}
