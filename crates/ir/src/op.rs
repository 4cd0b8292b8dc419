//! What a value is: a parameter, a constant, or an operation on other values.

use crate::{
    Access, Align, AtomicOp, AtomicOrdering, BinaryOp, CallKind, CastOp, ConstantId, Flags, FloatPredicate,
    FuncletOp, Global, Intrinsic, LifetimeMarker, Overlap, PackedOption, Predicate, SignatureId, SlotKind,
    Type,
};

generational_handle! {
    /// A parameter, constant or instruction of one function. An instruction stands for its result.
    ///
    /// The id of a removed value is reused after the next [sweep](crate::Function::sweep), and
    /// [compaction](crate::Function::compact) renumbers the rest. In a debug build, a function panics if it is given a
    /// handle whose id has since passed to another value.
    Value, "v"
}

/// A run of operands in a function's pool; see [`Function::list`](crate::Function::list).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct List {
    pub(crate) start: u32,
    pub(crate) length: u32,
}

impl List {
    /// The number of operands.
    #[inline]
    pub fn len(self) -> usize {
        self.length as usize
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }
}

/// The bits of an integer constant, zero-extended, and aligned so as to keep [`Op`] small.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(Rust, packed(4))]
pub struct Word(pub(crate) u64);

impl Word {
    /// The bits.
    #[inline]
    pub fn get(self) -> u64 {
        self.0
    }
}

/// The definition of a [`Value`].
///
/// Each operation means what LLVM's language reference says of the instruction or intrinsic of that
/// name. A terminator's destinations are not operands: they are its block's
/// [successors](crate::Function::successors), in the order given here.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Op {
    /// A scalar integer constant of at most 64 bits.
    Int(Word),
    /// The address of `global`, plus `offset` bytes.
    Global { global: Global, offset: i32 },
    /// A null pointer, the token `none`, or an aggregate or vector of zeros. Never a scalar number.
    Zero,
    /// Any bits, which may differ at each use.
    Undef,
    /// The result of an operation that broke its promise.
    Poison,
    /// Any other constant; see [`Function::as_constant`](crate::Function::as_constant).
    Constant(ConstantId),
    /// The function's parameter with this index.
    Param(u32),

    /// A value that was replaced by another. Uses of it last until the next [sweep](crate::Function::sweep).
    Forward(Value),
    /// An id that stands for nothing: not defined yet, removed, or free.
    Vacant,

    /// Integer or floating-point arithmetic.
    Binary { op: BinaryOp, flags: Flags, lhs: Value, rhs: Value },
    /// `fneg`.
    Negate { flags: Flags, value: Value },
    /// `icmp`.
    Compare { predicate: Predicate, flags: Flags, lhs: Value, rhs: Value },
    /// `fcmp`.
    FloatCompare { predicate: FloatPredicate, flags: Flags, lhs: Value, rhs: Value },
    /// A conversion of `value` to the instruction's type.
    Cast { op: CastOp, flags: Flags, value: Value },
    /// `if_true` or `if_false`. Poison in the other is ignored.
    Select { flags: Flags, condition: Value, if_true: Value, if_false: Value },
    /// `value`, with undef and poison made into some fixed bits.
    Freeze { value: Value },
    /// A pure intrinsic. The places in `arguments` past its arity repeat the first.
    Intrinsic { intrinsic: Intrinsic, flags: Flags, arguments: [Value; 3] },
    /// `base + index × scale + offset`, in bytes. The flags speak of the index step and then of the offset step.
    ///
    /// `index` has the pointer's index type, and `scale` is zero exactly when there is none. Either operand may be a vector.
    Address { flags: Flags, base: Value, index: PackedOption<Value>, scale: u32, offset: i32 },
    /// One field or element of an aggregate.
    ExtractValue { aggregate: Value, index: u32 },
    /// An aggregate with one field or element replaced.
    InsertValue { aggregate: Value, element: Value, index: u32 },
    /// One lane of a vector.
    ExtractElement { vector: Value, index: Value },
    /// A vector with one lane replaced.
    InsertElement { vector: Value, element: Value, index: Value },
    /// The lanes of `lhs` and `rhs` that the constant `mask` picks.
    Shuffle { lhs: Value, rhs: Value, mask: Value },
    /// Source number *i* when control came from predecessor number *i*. The pool has `room` places for them.
    Phi { flags: Flags, sources: List, room: u32 },

    /// A stack slot for `count` values of type `element`.
    Alloca { element: Type, count: Value, align: Align, kind: SlotKind },
    /// Reads the instruction's type from `address`.
    Load { address: Value, access: Access },
    /// Writes `value` to `address`.
    Store { address: Value, value: Value, access: Access },
    /// `memcpy` or `memmove` of `length` bytes. It is not volatile; one that is remains a call.
    Copy {
        destination: Value,
        source: Value,
        length: Value,
        destination_align: Align,
        source_align: Align,
        overlap: Overlap,
    },
    /// `memset` of `length` bytes. It is not volatile; one that is remains a call.
    Fill { destination: Value, byte: Value, length: Value, align: Align },
    /// `llvm.lifetime.start` or `end` of `slot`, which is an alloca or poison.
    Lifetime { marker: LifetimeMarker, slot: Value },
    /// `llvm.assume` without bundles: the behaviour is undefined unless `condition` holds.
    Assume { condition: Value },
    /// `llvm.stacksave`.
    StackSave,
    /// `llvm.stackrestore`.
    StackRestore { saved: Value },
    /// `atomicrmw`.
    Atomic { op: AtomicOp, address: Value, value: Value, access: Access },
    /// `cmpxchg`. The ordering in `access` is that on success.
    CompareExchange {
        address: Value,
        expected: Value,
        replacement: Value,
        access: Access,
        failure: AtomicOrdering,
        weak: bool,
    },
    /// `fence`, with the ordering and scope in `access`.
    Fence { access: Access },
    /// `va_arg`: the next argument in the `va_list` at `list`.
    NextArgument { list: Value },
    /// A call, which ends its block if `kind` says so. `operands` are the arguments, then the operands of the signature's bundles.
    Call { kind: CallKind, flags: Flags, callee: Value, operands: List, signature: SignatureId },
    /// The start of a block that invokes unwind to. A clause of array type is a filter; any other is a catch.
    LandingPad { cleanup: bool, clauses: List },
    /// Funclet-based exception handling.
    Funclet { op: FuncletOp, operands: List },

    /// Goes to the one successor.
    Jump,
    /// Goes to the first successor if `condition` holds, and to the second if not.
    Branch { condition: Value },
    /// Goes to successor *i* + 1 if `value` equals constant number *i* of `cases`, or else to the first.
    Switch { value: Value, cases: List },
    /// `indirectbr`: goes to the successor whose address is `address`.
    IndirectJump { address: Value },
    /// Returns to the caller.
    Return { value: PackedOption<Value> },
    /// Goes on unwinding with the exception in `value`.
    Resume { value: Value },
    /// Has undefined behaviour.
    Unreachable,
}

const _: () = assert!(size_of::<(Op, Type)>() == 24);

/// Calls `$visit` on each operand that `$op` holds inline, and yields the list that holds the others.
/// Shared and exclusive references both use it, so that the operands are spelt out once.
macro_rules! visit_operands {
    ($op:expr, $visit:ident, $visit_optional:ident) => {{
        let mut list = None;
        match $op {
            Op::Int(_)
            | Op::Global { .. }
            | Op::Zero
            | Op::Undef
            | Op::Poison
            | Op::Constant(_)
            | Op::Param(_) => {}
            Op::Forward(_) | Op::Vacant | Op::StackSave | Op::Fence { .. } | Op::Jump | Op::Unreachable => {}
            Op::Negate { value: a, .. }
            | Op::Cast { value: a, .. }
            | Op::Freeze { value: a }
            | Op::ExtractValue { aggregate: a, .. }
            | Op::Alloca { count: a, .. }
            | Op::Load { address: a, .. }
            | Op::Lifetime { slot: a, .. }
            | Op::Assume { condition: a }
            | Op::StackRestore { saved: a }
            | Op::NextArgument { list: a }
            | Op::Branch { condition: a }
            | Op::IndirectJump { address: a }
            | Op::Resume { value: a } => $visit(a),
            Op::Binary { lhs: a, rhs: b, .. }
            | Op::Compare { lhs: a, rhs: b, .. }
            | Op::FloatCompare { lhs: a, rhs: b, .. }
            | Op::InsertValue { aggregate: a, element: b, .. }
            | Op::ExtractElement { vector: a, index: b }
            | Op::Store { address: a, value: b, .. }
            | Op::Atomic { address: a, value: b, .. } => {
                $visit(a);
                $visit(b);
            }
            Op::Select { condition: a, if_true: b, if_false: c, .. }
            | Op::Intrinsic { arguments: [a, b, c], .. }
            | Op::InsertElement { vector: a, element: b, index: c }
            | Op::Shuffle { lhs: a, rhs: b, mask: c }
            | Op::Copy { destination: a, source: b, length: c, .. }
            | Op::Fill { destination: a, byte: b, length: c, .. }
            | Op::CompareExchange { address: a, expected: b, replacement: c, .. } => {
                $visit(a);
                $visit(b);
                $visit(c);
            }
            Op::Address { base, index, .. } => {
                $visit(base);
                $visit_optional!(index);
            }
            Op::Return { value } => $visit_optional!(value),
            Op::Call { callee: a, operands: rest, .. } | Op::Switch { value: a, cases: rest } => {
                $visit(a);
                list = Some(rest);
            }
            Op::Phi { sources: rest, .. }
            | Op::LandingPad { clauses: rest, .. }
            | Op::Funclet { operands: rest, .. } => {
                list = Some(rest);
            }
        }
        list
    }};
}

impl Op {
    /// Arithmetic without flags.
    #[inline]
    pub fn binary(op: BinaryOp, lhs: Value, rhs: Value) -> Self {
        Self::Binary { op, flags: Flags::empty(), lhs, rhs }
    }

    /// An integer comparison without flags.
    #[inline]
    pub fn compare(predicate: Predicate, lhs: Value, rhs: Value) -> Self {
        Self::Compare { predicate, flags: Flags::empty(), lhs, rhs }
    }

    /// A conversion without flags.
    #[inline]
    pub fn cast(op: CastOp, value: Value) -> Self {
        Self::Cast { op, flags: Flags::empty(), value }
    }

    /// A select without flags.
    #[inline]
    pub fn select(condition: Value, if_true: Value, if_false: Value) -> Self {
        Self::Select { flags: Flags::empty(), condition, if_true, if_false }
    }

    /// A pure intrinsic without flags.
    #[inline]
    pub fn intrinsic(intrinsic: Intrinsic, arguments: &[Value]) -> Self {
        debug_assert_eq!(arguments.len(), intrinsic.arity());
        let arguments = std::array::from_fn(|at| *arguments.get(at).unwrap_or(&arguments[0]));
        Self::Intrinsic { intrinsic, flags: Flags::empty(), arguments }
    }

    /// The address `offset` bytes from `base`.
    #[inline]
    pub fn offset(base: Value, offset: i32, flags: Flags) -> Self {
        Self::Address { flags, base, index: None.into(), scale: 0, offset }
    }

    /// Whether this is a constant.
    #[inline]
    pub fn is_constant(&self) -> bool {
        matches!(
            self,
            Self::Int(_) | Self::Global { .. } | Self::Zero | Self::Undef | Self::Poison | Self::Constant(_)
        )
    }

    /// Whether this is an operation, which belongs in a block.
    #[inline]
    pub fn is_instruction(&self) -> bool {
        !self.is_constant() && !matches!(self, Self::Param(_) | Self::Forward(_) | Self::Vacant)
    }

    /// Whether this is a phi.
    #[inline]
    pub fn is_phi(&self) -> bool {
        matches!(self, Self::Phi { .. })
    }

    /// Whether this ends a block.
    #[inline]
    pub fn is_terminator(&self) -> bool {
        match self {
            Self::Jump | Self::Branch { .. } | Self::Switch { .. } | Self::IndirectJump { .. } => true,
            Self::Return { .. } | Self::Resume { .. } | Self::Unreachable => true,
            Self::Call { kind, .. } => matches!(kind, CallKind::Invoke | CallKind::Branch),
            Self::Funclet { op, .. } => !matches!(op, FuncletOp::CatchPad | FuncletOp::CleanupPad),
            _ => false,
        }
    }

    /// Whether this must come first in its block after the phis, because exceptions arrive there.
    #[inline]
    pub fn is_pad(&self) -> bool {
        match self {
            Self::Funclet { op, .. } => !matches!(op, FuncletOp::CatchReturn | FuncletOp::CleanupReturn),
            other => matches!(other, Self::LandingPad { .. }),
        }
    }

    /// Whether the result depends on the operands alone and nothing else happens. A division counts, though it may
    /// have undefined behaviour; a phi does not.
    #[inline]
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Self::Binary { .. }
                | Self::Negate { .. }
                | Self::Compare { .. }
                | Self::FloatCompare { .. }
                | Self::Cast { .. }
                | Self::Select { .. }
                | Self::Freeze { .. }
                | Self::Intrinsic { .. }
                | Self::Address { .. }
                | Self::ExtractValue { .. }
                | Self::InsertValue { .. }
                | Self::ExtractElement { .. }
                | Self::InsertElement { .. }
                | Self::Shuffle { .. }
        )
    }

    #[inline]
    fn flags_mut(&mut self) -> Option<&mut Flags> {
        match self {
            Self::Binary { flags, .. }
            | Self::Negate { flags, .. }
            | Self::Compare { flags, .. }
            | Self::FloatCompare { flags, .. }
            | Self::Cast { flags, .. }
            | Self::Select { flags, .. }
            | Self::Intrinsic { flags, .. }
            | Self::Address { flags, .. }
            | Self::Phi { flags, .. }
            | Self::Call { flags, .. } => Some(flags),
            _ => None,
        }
    }

    /// The operation's flags.
    #[inline]
    pub fn flags(mut self) -> Flags {
        self.flags_mut().map_or(Flags::empty(), |flags| *flags)
    }

    /// This operation with other flags, if it can have any.
    #[inline]
    pub fn with_flags(mut self, flags: Flags) -> Self {
        if let Some(own) = self.flags_mut() {
            *own = flags;
        }
        self
    }

    /// Visits the operands that are held inline, and returns the list that holds the others.
    #[inline(always)]
    pub fn visit_inline(&self, mut visit: impl FnMut(Value)) -> Option<List> {
        let mut visit = |value: &Value| visit(*value);
        macro_rules! optional {
            ($slot:ident) => {
                $slot.expand().iter().for_each(&mut visit)
            };
        }
        visit_operands!(self, visit, optional).copied()
    }

    /// Rewrites the operands that are held inline, and returns the list that holds the others.
    #[inline(always)]
    pub fn map_inline(&mut self, mut map: impl FnMut(Value) -> Value) -> Option<&mut List> {
        let mut visit = |value: &mut Value| *value = map(*value);
        macro_rules! optional {
            ($slot:ident) => {
                if let Some(mut value) = $slot.expand() {
                    visit(&mut value);
                    *$slot = value.into();
                }
            };
        }
        visit_operands!(self, visit, optional)
    }
}
