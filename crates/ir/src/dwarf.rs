//! DWARF expressions: what a debugger computes from the operands of a record.

use std::ops::Range;

/// The code of an operation, as DWARF numbers them. LLVM's own additions start at `0x1000`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DwarfOp(pub u16);

#[allow(missing_docs, reason = "each is DWARF's or LLVM's operation of that name")]
impl DwarfOp {
    pub const DEREF: Self = Self(0x06);
    pub const CONSTU: Self = Self(0x10);
    pub const CONSTS: Self = Self(0x11);
    pub const AND: Self = Self(0x1a);
    pub const DIV: Self = Self(0x1b);
    pub const MINUS: Self = Self(0x1c);
    pub const MOD: Self = Self(0x1d);
    pub const MUL: Self = Self(0x1e);
    pub const OR: Self = Self(0x21);
    pub const PLUS: Self = Self(0x22);
    pub const PLUS_UCONST: Self = Self(0x23);
    pub const SHL: Self = Self(0x24);
    pub const SHR: Self = Self(0x25);
    pub const SHRA: Self = Self(0x26);
    pub const XOR: Self = Self(0x27);
    pub const EQ: Self = Self(0x29);
    pub const GE: Self = Self(0x2a);
    pub const GT: Self = Self(0x2b);
    pub const LE: Self = Self(0x2c);
    pub const LT: Self = Self(0x2d);
    pub const NE: Self = Self(0x2e);
    pub const BREG0: Self = Self(0x70);
    pub const REGX: Self = Self(0x90);
    pub const BREGX: Self = Self(0x92);
    pub const DEREF_SIZE: Self = Self(0x94);
    pub const STACK_VALUE: Self = Self(0x9f);
    pub const FRAGMENT: Self = Self(0x1000);
    pub const CONVERT: Self = Self(0x1001);
    pub const TAG_OFFSET: Self = Self(0x1002);
    pub const ENTRY_VALUE: Self = Self(0x1003);
    pub const ARG: Self = Self(0x1005);
    pub const EXTRACT_BITS_SEXT: Self = Self(0x1006);
    pub const EXTRACT_BITS_ZEXT: Self = Self(0x1007);
}

impl DwarfOp {
    /// How many numbers follow this in one of LLVM's expressions.
    pub fn arity(self) -> usize {
        match self {
            Self::BREGX
            | Self::FRAGMENT
            | Self::CONVERT
            | Self::EXTRACT_BITS_SEXT
            | Self::EXTRACT_BITS_ZEXT => 2,
            Self::CONSTU | Self::CONSTS | Self::PLUS_UCONST | Self::REGX | Self::DEREF_SIZE => 1,
            Self::TAG_OFFSET | Self::ENTRY_VALUE | Self::ARG => 1,
            _ => (Self::BREG0.0..Self::REGX.0).contains(&self.0).into(),
        }
    }

    /// Whether this is one of LLVM's additions, which DWARF does not have.
    pub fn is_extension(self) -> bool {
        self.0 >= Self::FRAGMENT.0
    }

    /// The operation with `argument` as its first argument.
    pub fn with(self, argument: u64) -> DwarfOperation {
        DwarfOperation { op: self, arguments: [argument, 0] }
    }
}

/// One step of a [`DebugExpression`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DwarfOperation {
    /// What it does.
    pub op: DwarfOp,
    /// Its arguments. Those past its [arity](DwarfOp::arity) are zero.
    pub arguments: [u64; 2],
}

impl From<DwarfOp> for DwarfOperation {
    fn from(op: DwarfOp) -> Self {
        op.with(0)
    }
}

/// What a debugger does to the operands of a record, and which part of the variable the result is.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct DebugExpression {
    /// The operations, on a stack.
    pub operations: Vec<DwarfOperation>,
    /// The variable's bits that are described, unless all are.
    pub fragment: Option<Range<u64>>,
}

impl DebugExpression {
    /// The expression that has these codes and arguments, unless an argument is missing or a code is too large.
    pub fn from_elements(mut elements: &[u64]) -> Option<Self> {
        let mut expression = Self::default();
        while let Some(&code) = elements.split_off_first() {
            let mut operation = DwarfOperation::from(DwarfOp(code.try_into().ok()?));
            let arguments = elements.split_off(..operation.op.arity())?;
            operation.arguments[..arguments.len()].copy_from_slice(arguments);
            match (operation.op, operation.arguments, elements) {
                (DwarfOp::FRAGMENT, [start, size], []) => {
                    expression.fragment = Some(start..start.checked_add(size)?)
                }
                _ => expression.operations.push(operation),
            }
        }
        Some(expression)
    }

    /// The operations, and then one that states the fragment.
    pub fn all_operations(&self) -> impl Iterator<Item = DwarfOperation> {
        let fragment = |bits: &Range<u64>| DwarfOperation {
            op: DwarfOp::FRAGMENT,
            arguments: [bits.start, bits.end - bits.start],
        };
        self.operations.iter().copied().chain(self.fragment.as_ref().map(fragment))
    }
}
