//! Source locations, loop identities and debug records, which each function owns.

use cranelift_entity::packed_option::ReservedValue;
use smallvec::SmallVec;

use crate::{BinaryOp, Constant, Node, PackedOption, Predicate, Signedness, Value};

handle! {
    /// A [`LocationData`] of one function.
    Location, "location"
}

/// A place in the source, and the chain of calls through which it was inlined.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct LocationData<Call: ReservedValue = Location> {
    /// The line, or zero for none.
    pub line: u32,
    /// The column, or zero for none.
    pub column: u16,
    /// Whether the compiler made the code up.
    pub implicit: bool,
    /// Whether this differs from every other location with the same fields, as each inlined call's must.
    pub distinct: bool,
    /// The lexical block or subprogram.
    pub scope: Node,
    /// The call through which the scope was inlined. It has a lower handle than this location.
    pub inlined_at: PackedOption<Call>,
}

impl LocationData {
    /// Somewhere in `scope`, on no particular line.
    pub fn unknown(scope: Node) -> Self {
        Self { line: 0, column: 0, implicit: false, distinct: false, scope, inlined_at: None.into() }
    }
}

handle! {
    /// A [`LoopHints`] of one function: what `!llvm.loop` names. The latches of one loop share it.
    LoopId, "loop"
}

/// What the front end says of a loop.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct LoopHints {
    /// Where the loop starts and ends in the source.
    pub range: SmallVec<[Location; 2]>,
    /// Tuples such as `!{!"llvm.loop.mustprogress"}`.
    pub properties: SmallVec<[Node; 2]>,
}

/// A note for the debugger that stands before an instruction. It takes no value id and keeps nothing alive.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct DebugRecord {
    /// What the note says.
    pub kind: RecordKind,
    /// The source variable or label.
    pub variable: Node,
    /// What to compute from the operands. A label has none.
    pub expression: PackedOption<Node>,
    /// The values or the address. One that has been salvaged is a formula in postfix order, with [`DebugStep`]s.
    pub operands: SmallVec<[DebugOperand; 1]>,
    /// Whether the operands are a `DIArgList`, which the expression refers to by number.
    pub is_list: bool,
    /// Where the variable is in scope.
    pub location: Location,
}

/// What a [`DebugRecord`] says.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RecordKind {
    /// From here on the variable has this value.
    Value,
    /// The variable lives at this address.
    Declare,
    /// The variable always has this value.
    DeclareValue,
    /// As [`Self::Value`], tied to a store. The last operand is the address, and not part of the value.
    Assign {
        /// The `DIAssignID` that the store also has.
        id: Node,
        /// What to compute from the address.
        address_expression: Node,
    },
    /// A source label is here.
    Label,
}

/// An operand of a [`DebugRecord`].
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum DebugOperand {
    /// A parameter or instruction.
    Value(Value),
    /// A constant. It may name a global that has since been removed.
    Constant(Box<Constant>),
    /// A value that has been optimised away.
    Gone,
    /// Not a value, but something to do to those before it.
    Step(DebugStep),
}

/// A step by which a debugger works out a value that the program no longer does, on a stack of 64-bit numbers.
/// The bits of each number above its type's width are arbitrary.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DebugStep {
    /// Pushes this number.
    Number(i64),
    /// Adds this to the top number.
    Offset(i64),
    /// Fills the top number from its low `bits`.
    Extend {
        /// How many bits count, from 1 to 63.
        bits: u8,
        /// Whether the highest of them is repeated.
        signedness: Signedness,
    },
    /// Combines the top two by an integer operation other than `udiv` and `srem`.
    Binary(BinaryOp),
    /// Compares the top two, for equality or as signed.
    Compare(Predicate),
}

impl DebugOperand {
    /// By how many numbers this makes the stack grow.
    pub fn growth(&self) -> isize {
        match self {
            Self::Step(DebugStep::Offset(_) | DebugStep::Extend { .. }) => 0,
            Self::Step(DebugStep::Binary(_) | DebugStep::Compare(_)) => -1,
            _ => 1,
        }
    }
}

impl DebugRecord {
    /// Replaces each value that the record mentions, as a copy of the code around it must.
    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> DebugOperand) {
        for operand in &mut self.operands {
            if let DebugOperand::Value(value) = *operand {
                *operand = map(value);
            }
        }
    }
}
