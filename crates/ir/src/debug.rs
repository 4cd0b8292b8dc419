//! Source locations, loop identities and debug records, which each function owns.

use cranelift_entity::packed_option::ReservedValue;
use smallvec::SmallVec;

use crate::{Constant, Node, PackedOption, Value};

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
    /// The values or the address.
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
}
