//! The mistakes that a front end can make.

/// What a builder gives.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// A mistake in the use of a builder. Types are spelt out as text.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
#[non_exhaustive]
pub enum Error {
    #[error("{what} must have type {expected}, not {found}")]
    WrongType { what: String, expected: String, found: String },
    #[error("{what} must be {expected}, not {found}")]
    WrongKind { what: String, expected: &'static str, found: String },
    #[error("the type {0} is neither a supported scalar nor a layout of this module")]
    UnknownType(String),
    #[error("{0} has no fixed size, so it can only stand behind a pointer")]
    Unsized(String),
    #[error("{what} is too large: the limit is {limit} bytes")]
    TooLarge { what: String, limit: u64 },
    #[error("a {what} may be nested at most {limit} deep")]
    TooDeep { what: &'static str, limit: u32 },
    #[error("{value} does not fit in {ty}")]
    DoesNotFit { value: i64, ty: String },
    #[error("{from} cannot be converted to {to}")]
    NoConversion { from: String, to: String },
    #[error("`{operation}` cannot make that promise")]
    WrongFlags { operation: &'static str },

    #[error("{what} must be {range}")]
    OutOfRange { what: &'static str, range: &'static str },
    #[error("{ty} has {expected} members, not {found}")]
    MemberCount { ty: String, expected: u64, found: usize },
    #[error("{access} cannot have the ordering `{ordering}`")]
    WrongOrdering { access: &'static str, ordering: &'static str },

    #[error("the module has no `{}`", .0.escape_debug())]
    NotInRuntime(String),
    #[error("the module has a `{}` of another type", .0.escape_debug())]
    OtherPrototype(String),
    #[error("`{}` is declared twice", .0.escape_debug())]
    Duplicate(String),
    #[error("`{}` cannot be a name: it is empty, holds a NUL, or starts with `llvm.` or `midge.`", .0.escape_debug())]
    BadName(String),
    #[error("`{0}` is not a function that a front end can use")]
    NotAFunction(String),
    #[error("`{}` is not a function of the C library that the optimiser knows", .0.escape_debug())]
    NotInLibrary(String),
    #[error("`{0}` is not a static")]
    NotAStatic(String),
    #[error("`{0}` cannot be hidden before it is defined")]
    NotDefined(String),
    #[error("the {0} belongs to another builder")]
    Foreign(&'static str),

    #[error("{ty} has no field `{}`", .field.escape_debug())]
    NoSuchField { ty: String, field: String },
    #[error("there is no parameter {index}: the function has {count}")]
    NoSuchParameter { index: u32, count: usize },
    #[error("{0} is not in memory, so it has no address and cannot be assigned")]
    NotInMemory(&'static str),
    #[error("a collector cannot follow the address of a part of a managed object; use the place itself")]
    InteriorPointer,
    #[error("a constant cannot be assigned")]
    ReadOnly,
    #[error("the first value of a static must be a constant, and {0} is not")]
    NotConstant(&'static str),
    #[error("only a checked variable can be unassigned")]
    NotChecked,
    #[error("the result of a call that returns nothing is used")]
    NoResult,
    #[error(
        "a temporary is used outside the arm or loop that computed it, or past a label; keep it in a variable"
    )]
    OutOfScope,
    #[error("`{callee}` takes {expected} arguments, not {found}")]
    ArgumentCount { callee: String, expected: usize, found: usize },

    #[error("`{called}` does not fit here: the innermost open construct is {open}")]
    Unbalanced { called: &'static str, open: &'static str },
    #[error("the loop has already ended")]
    LoopEnded,
    #[error("the block has already ended")]
    BlockEnded,
    #[error("this cannot be a tail call: {0}")]
    NoTailCall(&'static str),
    #[error("a label is placed outside the arm or loop that made it, or jumped to from there")]
    LabelOutOfScope,
    #[error("a label is placed twice")]
    LabelPlacedTwice,
    #[error("a label is jumped to but never placed")]
    LabelNotPlaced,
    #[error("the switch has two cases for {0}")]
    DuplicateCase(i64),
    #[error("`{0}` can reach its end without returning a value")]
    MissingReturn(String),
    #[error("a source location is given before `set_source_file`")]
    NoSourceFile,
}
