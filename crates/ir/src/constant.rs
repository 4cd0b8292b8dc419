//! Constants as plain values, for initialisers, folding and the rarer operands.

use std::sync::Arc;

use crate::{BinaryOp, CastOp, Flags, Global, Int, Node, Symbol, Text, Type, Types};

handle! {
    /// A [`Constant`] in one function's table.
    ConstantId, "constant"
}

/// A constant of any type. Cloning is cheap, and equal constants compare equal.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Constant {
    /// Its type.
    pub ty: Type,
    /// Its value.
    pub kind: ConstantKind,
}

/// The value of a [`Constant`].
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum ConstantKind {
    /// A scalar integer.
    Int(Int),
    /// The bits of a scalar floating-point number, as a bitcast to an integer gives them.
    Float(Int),
    /// A null pointer, the token `none`, or an aggregate or vector of zeros. Never a scalar number.
    Zero,
    /// Any bits, which may differ at each use.
    Undef,
    /// Poison.
    Poison,
    /// An address within or near a global.
    Global {
        /// The global.
        global: Global,
        /// The distance from its start in bytes.
        offset: i64,
    },
    /// The fields, elements or lanes of a struct, array or vector.
    Aggregate(Arc<[Constant]>),
    /// An array of `i8`.
    Bytes(Arc<[u8]>),
    /// A vector whose lanes are all the same.
    Splat(Arc<Constant>),
    /// The address of a block.
    BlockAddress {
        /// The function that holds the block.
        function: Global,
        /// The block's [label](crate::Function::label).
        label: Symbol,
    },
    /// An operation that only the linker or loader can carry out.
    Expression(Arc<Expression>),
    /// Inline assembly, as a callee.
    Assembly(Arc<InlineAssembly>),
    /// A metadata argument of an intrinsic.
    Metadata(Node),
}

/// Machine instructions that stand in the place of a call.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct InlineAssembly {
    /// The instructions, with holes for the operands.
    pub template: Text,
    /// Where each operand must be, and what else is overwritten.
    pub constraints: Text,
    /// Whether it does more than the constraints say.
    pub has_side_effects: bool,
    /// Whether the stack must be aligned as for a call.
    pub aligns_stack: bool,
    /// Whether the template is in Intel's syntax.
    pub is_intel_dialect: bool,
    /// Whether it may throw.
    pub may_unwind: bool,
}

impl InlineAssembly {
    /// Whether the template has only white space and comments.
    pub fn is_blank(&self) -> bool {
        let mut rest = &*self.template;
        loop {
            let (comment, end): (_, &[u8]) = match rest.trim_ascii_start() {
                [] => return true,
                [b'/', b'*', comment @ ..] => (comment, b"*/"),
                [b'#', comment @ ..] | [b'/', b'/', comment @ ..] => (comment, b"\n"),
                _ => return false,
            };
            let length = comment.windows(end.len()).position(|bytes| bytes == end);
            rest = length.map_or(&[], |length| &comment[length + end.len()..]);
        }
    }
}

/// An operation on constants that is itself a constant.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Expression {
    /// The operation.
    pub op: ExpressionOp,
    /// Its operands.
    pub operands: Box<[Constant]>,
}

/// The operation of an [`Expression`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ExpressionOp {
    /// A conversion of the one operand.
    Cast(CastOp),
    /// Arithmetic on two operands.
    Binary(BinaryOp, Flags),
    /// A pointer plus a number of bytes.
    Offset,
    /// `dso_local_equivalent` of a function.
    LocalEquivalent,
    /// `no_cfi` of a function.
    NoCfi,
    /// `ptrauth`: a signed pointer.
    PointerAuthentication,
}

impl Constant {
    /// The constant of type `ty` whose bits are all zero.
    pub fn zero(ty: Type) -> Self {
        let kind = match (ty.int_width(), ty.float_kind()) {
            (Some(width), _) => ConstantKind::Int(Int::new(width, 0)),
            (_, Some(format)) => ConstantKind::Float(Int::new(format.bits(), 0)),
            _ => ConstantKind::Zero,
        };
        Self { ty, kind }
    }

    /// `undef` of type `ty`.
    pub fn undef(ty: Type) -> Self {
        Self { ty, kind: ConstantKind::Undef }
    }

    /// `poison` of type `ty`.
    pub fn poison(ty: Type) -> Self {
        Self { ty, kind: ConstantKind::Poison }
    }

    /// The integer, if this is one.
    #[inline]
    pub fn as_int(&self) -> Option<&Int> {
        match &self.kind {
            ConstantKind::Int(int) => Some(int),
            _ => None,
        }
    }

    /// The integer that this pointer was made from by `inttoptr`, if it was.
    pub fn as_address_number(&self) -> Option<&Int> {
        match &self.kind {
            ConstantKind::Expression(expression) if expression.op == ExpressionOp::Cast(CastOp::IntToPtr) => {
                expression.operands.first()?.as_int()
            }
            _ => None,
        }
    }

    /// A field, element or lane, whichever way the constant is written.
    pub fn member(&self, types: &Types, index: u64) -> Option<Self> {
        let (ty, _) = types.member(self.ty, index)?;
        Some(match &self.kind {
            ConstantKind::Zero => Self::zero(ty),
            ConstantKind::Undef => Self::undef(ty),
            ConstantKind::Poison => Self::poison(ty),
            ConstantKind::Aggregate(members) => members.get(index as usize)?.clone(),
            ConstantKind::Bytes(bytes) => Int::new(8, (*bytes.get(index as usize)?).into()).into(),
            ConstantKind::Splat(lane) => Self::clone(lane),
            _ => return None,
        })
    }

    /// Calls `visit` on this constant and on all those inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        match &self.kind {
            ConstantKind::Aggregate(members) => members.iter().for_each(|member| member.walk(visit)),
            ConstantKind::Splat(lane) => lane.walk(visit),
            ConstantKind::Expression(expression) => {
                expression.operands.iter().for_each(|operand| operand.walk(visit))
            }
            _ => {}
        }
    }

    /// Calls `visit` on each mention of a global.
    pub fn for_each_global(&self, mut visit: impl FnMut(Global)) {
        self.walk(&mut |constant| {
            if let ConstantKind::Global { global, .. } | ConstantKind::BlockAddress { function: global, .. } =
                constant.kind
            {
                visit(global);
            }
        });
    }
}

impl From<Int> for Constant {
    #[inline]
    fn from(int: Int) -> Self {
        Self { ty: int.ty(), kind: ConstantKind::Int(int) }
    }
}
