//! Where the record of each kind of description has each field.

use midge_ir::{DescriptionKind, Field};

/// The most operands that a layout lists.
pub const LONGEST: usize = 26;

/// The bit that tells a [`Form::LanguageName`] from a [`Form::Language`].
pub const LANGUAGE_NAME: u64 = 1 << 63;

/// How a field is held in an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A number, which is not stated if it is this one.
    Unless(u64),
    /// A number that is always stated. One that a description lacks is this one.
    Always(u64),
    /// A number that may be below zero.
    Signed,
    /// One more than a number, or zero for none.
    PlusOne,
    /// Some bits of the operand: the position of the lowest, and how many there are.
    Bits(u32, u32),
    /// A language with its version.
    Language,
    /// A language without its version.
    LanguageName,
    /// One more than the id of a string, or zero.
    Text,
    /// The same, for a field that is always stated.
    RequiredText,
    /// One more than the id of any metadata, or zero.
    Node,
    /// The same, for a field that is always stated.
    RequiredNode,
    /// A node or an unsigned constant, if the record has [`Layout::sizes_are_metadata`], and else a number.
    Size,
    /// A node or a signed constant.
    Bound,
    /// A node. A number is held as an expression that pushes it.
    Expression,
}

/// The record of one kind of description. Operand zero says, in its lowest bit, whether the node is distinct.
pub struct Layout {
    pub code: u32,
    /// The other bits that operand zero has in every version of LLVM that is read.
    pub version: u64,
    /// The bit in operand zero that LLVM 21 and later set, if this kind has a size.
    pub sizes_are_metadata: u64,
    /// The number of operands in LLVM 22, before any that are not of fixed number. Older records may have fewer.
    pub length: usize,
    /// Each field, in the order of LLVM's text, with the position of its operand.
    pub fields: &'static [(Field, usize, Form)],
}

/// The kind of description whose records have `code`.
#[inline]
pub fn kind_of(code: u32) -> Option<DescriptionKind> {
    const KINDS: [Option<DescriptionKind>; 64] = {
        let (mut kinds, mut rest) = ([None; 64], DescriptionKind::ALL);
        while let [kind, others @ ..] = rest {
            (kinds[layout(*kind).code as usize], rest) = (Some(*kind), others);
        }
        kinds
    };
    KINDS.get(code as usize)?.filter(|&kind| kind != DescriptionKind::Unknown)
}

/// The layout of `kind`. An enumerator's value, the ratio of a fixed-point type and the operands of a generic node
/// follow the operands that it lists.
#[rustfmt::skip]
pub const fn layout(kind: DescriptionKind) -> Layout {
    use DescriptionKind as Of;
    use Form::{Always, Bits, Bound, Node, PlusOne, RequiredNode, RequiredText, Signed, Text, Unless};
    use Field::*;
    const NUMBER: Form = Unless(0);
    const SIZE: Form = Form::Size;
    const EXPRESSION: Form = Form::Expression;
    const BASE_TYPE: u64 = 0x24;
    const STRING_TYPE: u64 = 0x12;
    const TEMPLATE_VALUE: u64 = 0x30;
    const START_FILE: u64 = 3;

    let (code, version, sizes_are_metadata, length, fields): (_, _, _, _, &[_]) = match kind {
        Of::Unknown => (0, 0, 0, 1, &[]),
        Of::AssignId => (47, 0, 0, 1, &[]),
        Of::BasicType => (15, 0, 2, 9, &[
            (Tag, 1, Unless(BASE_TYPE)), (Name, 2, Text), (Size, 3, SIZE), (Align, 4, NUMBER), (DataSize, 8, NUMBER),
            (Encoding, 5, NUMBER), (ExtraInhabitants, 7, NUMBER), (Flags, 6, NUMBER),
        ]),
        Of::CommonBlock => (44, 0, 0, 6, &[
            (Scope, 1, RequiredNode), (Declaration, 2, Node), (Name, 3, Text), (File, 4, Node), (Line, 5, NUMBER),
        ]),
        Of::CompileUnit => (20, 0, 0, 23, &[
            (Language, 1, Form::Language), (SourceLanguageName, 1, Form::LanguageName),
            (SourceLanguageVersion, 22, NUMBER), (File, 2, RequiredNode), (Producer, 3, Text),
            (IsOptimized, 4, Always(0)), (Flags, 5, Text), (RuntimeVersion, 6, Always(0)),
            (SplitDebugFilename, 7, Text), (EmissionKind, 8, Always(0)), (Enums, 9, Node), (RetainedTypes, 10, Node),
            (Globals, 12, Node), (Imports, 13, Node), (Macros, 15, Node), (DwoId, 14, NUMBER),
            (SplitDebugInlining, 16, Unless(1)), (DebugInfoForProfiling, 17, NUMBER), (NameTableKind, 18, NUMBER),
            (RangesBaseAddress, 19, NUMBER), (Sysroot, 20, Text), (Sdk, 21, Text),
        ]),
        Of::CompositeType => (18, 2, 4, 26, &[
            (Tag, 1, Always(0)), (Name, 2, Text), (Scope, 5, Node), (File, 3, Node), (Line, 4, NUMBER),
            (BaseType, 6, Node), (Size, 7, SIZE), (Align, 8, NUMBER), (Offset, 9, SIZE), (ExtraInhabitants, 22, NUMBER),
            (Flags, 10, NUMBER), (Elements, 11, Node), (RuntimeLanguage, 12, NUMBER), (VtableHolder, 13, Node),
            (TemplateParams, 14, Node), (Identifier, 15, Text), (Discriminator, 16, Node), (DataLocation, 17, Node),
            (Associated, 18, Node), (Allocated, 19, Node), (Rank, 20, Bound), (Annotations, 21, Node),
            (Specification, 23, Node), (EnumKind, 24, Unless(u32::MAX as u64)), (BitStride, 25, Bound),
        ]),
        Of::DerivedType => (17, 0, 2, 15, &[
            (Tag, 1, Always(0)), (Name, 2, Text), (Scope, 5, Node), (File, 3, Node), (Line, 4, NUMBER),
            (BaseType, 6, RequiredNode), (Size, 7, SIZE), (Align, 8, NUMBER), (Offset, 9, SIZE), (Flags, 10, NUMBER),
            (ExtraData, 11, Node), (DwarfAddressSpace, 12, PlusOne), (Annotations, 13, Node),
            (PtrAuthKey, 14, Bits(0, 4)), (PtrAuthIsAddressDiscriminated, 14, Bits(4, 1)),
            (PtrAuthExtraDiscriminator, 14, Bits(5, 16)), (PtrAuthIsaPointer, 14, Bits(21, 1)),
            (PtrAuthAuthenticatesNullValues, 14, Bits(22, 1)),
        ]),
        // Operand one is the width of the value.
        Of::Enumerator => (14, 4, 0, 3, &[(Name, 2, RequiredText), (IsUnsigned, 0, Bits(1, 1))]),
        Of::File => (16, 0, 0, 6, &[
            (Filename, 1, RequiredText), (Directory, 2, RequiredText), (ChecksumKind, 3, NUMBER), (Checksum, 4, Text),
            (Source, 5, Text),
        ]),
        Of::FixedPointType => (49, 0, 2, 9, &[
            (Tag, 1, Unless(BASE_TYPE)), (Name, 2, Text), (Size, 3, SIZE), (Align, 4, NUMBER),
            (Encoding, 5, NUMBER), (Flags, 6, NUMBER), (Kind, 7, Always(0)), (Factor, 8, Signed),
        ]),
        Of::Generic => (12, 0, 0, 4, &[(Tag, 1, Always(0)), (Header, 3, Text)]),
        Of::GenericSubrange => (45, 0, 0, 5, &[
            (Count, 1, EXPRESSION), (LowerBound, 2, EXPRESSION), (UpperBound, 3, EXPRESSION), (Stride, 4, EXPRESSION),
        ]),
        Of::GlobalVariable => (27, 4, 0, 13, &[
            (Name, 2, Text), (LinkageName, 3, Text), (Scope, 1, RequiredNode), (File, 4, Node), (Line, 5, NUMBER),
            (Type, 6, Node), (IsLocal, 7, Always(0)), (IsDefinition, 8, Always(1)), (Declaration, 9, Node),
            (TemplateParams, 10, Node), (Align, 11, NUMBER), (Annotations, 12, Node),
        ]),
        Of::GlobalVariableExpression => (37, 0, 0, 3, &[(Variable, 1, RequiredNode), (Expression, 2, RequiredNode)]),
        Of::ImportedEntity => (31, 0, 0, 8, &[
            (Tag, 1, Always(0)), (Name, 5, Text), (Scope, 2, RequiredNode), (Entity, 3, Node), (File, 6, Node),
            (Line, 4, NUMBER), (Elements, 7, Node),
        ]),
        Of::Label => (40, 0, 0, 7, &[
            (Scope, 1, RequiredNode), (Name, 2, RequiredText), (File, 3, RequiredNode), (Line, 4, Always(0)),
            (Column, 5, NUMBER), (IsArtificial, 0, Bits(1, 1)), (CoroutineSuspendIndex, 6, Unless(u64::MAX)),
        ]),
        Of::LexicalBlock => (22, 0, 0, 5, &[
            (Scope, 1, RequiredNode), (File, 2, Node), (Line, 3, NUMBER), (Column, 4, NUMBER),
        ]),
        Of::LexicalBlockFile => (23, 0, 0, 4, &[(Scope, 1, RequiredNode), (File, 2, Node), (Discriminator, 3, Always(0))]),
        Of::LocalVariable => (28, 2, 0, 10, &[
            (Name, 2, Text), (Argument, 6, NUMBER), (Scope, 1, RequiredNode), (File, 3, Node), (Line, 4, NUMBER),
            (Type, 5, Node), (Flags, 7, NUMBER), (Align, 8, NUMBER), (Annotations, 9, Node),
        ]),
        Of::Macro => (33, 0, 0, 5, &[(Type, 1, Always(0)), (Line, 2, NUMBER), (Name, 3, RequiredText), (Value, 4, Text)]),
        Of::MacroFile => (34, 0, 0, 5, &[
            (Type, 1, Unless(START_FILE)), (Line, 2, NUMBER), (File, 3, RequiredNode), (Nodes, 4, Node),
        ]),
        Of::Module => (32, 0, 0, 9, &[
            (Scope, 2, RequiredNode), (Name, 3, RequiredText), (ConfigMacros, 4, Text), (IncludePath, 5, Text),
            (ApiNotes, 6, Text), (File, 1, Node), (Line, 7, NUMBER), (IsDeclaration, 8, NUMBER),
        ]),
        Of::Namespace => (24, 0, 0, 3, &[(Name, 2, Text), (Scope, 1, RequiredNode), (ExportSymbols, 0, Bits(1, 1))]),
        Of::ObjCProperty => (30, 0, 0, 8, &[
            (Name, 1, Text), (File, 2, Node), (Line, 3, NUMBER), (Setter, 4, Text), (Getter, 5, Text),
            (Attributes, 6, NUMBER), (Type, 7, Node),
        ]),
        Of::StringType => (41, 0, 2, 9, &[
            (Tag, 1, Unless(STRING_TYPE)), (Name, 2, Text), (StringLength, 3, Node), (StringLengthExpression, 4, Node),
            (StringLocationExpression, 5, Node), (Size, 6, SIZE), (Align, 7, NUMBER), (Encoding, 8, NUMBER),
        ]),
        // The last operand asks for key instructions, which are dropped.
        Of::Subprogram => (21, 6, 0, 21, &[
            (Name, 2, Text), (LinkageName, 3, Text), (Scope, 1, RequiredNode), (File, 4, Node), (Line, 5, NUMBER),
            (Type, 6, Node), (ScopeLine, 7, NUMBER), (ContainingType, 8, Node), (VirtualIndex, 10, NUMBER),
            (ThisAdjustment, 16, Signed), (Flags, 11, NUMBER), (SubprogramFlags, 9, Always(0)), (Unit, 12, Node),
            (TemplateParams, 13, Node), (Declaration, 14, Node), (RetainedNodes, 15, Node), (ThrownTypes, 17, Node),
            (Annotations, 18, Node), (TargetFunctionName, 19, Text),
        ]),
        Of::Subrange => (13, 4, 0, 5, &[(Count, 1, Bound), (LowerBound, 2, Bound), (UpperBound, 3, Bound), (Stride, 4, Bound)]),
        Of::SubrangeType => (48, 0, 2, 13, &[
            (Name, 1, Text), (Scope, 4, Node), (File, 2, Node), (Line, 3, NUMBER), (Size, 5, SIZE), (Align, 6, NUMBER),
            (Flags, 7, NUMBER), (BaseType, 8, Node), (LowerBound, 9, Bound), (UpperBound, 10, Bound), (Stride, 11, Bound),
            (Bias, 12, Bound),
        ]),
        Of::SubroutineType => (19, 2, 0, 4, &[(Flags, 1, NUMBER), (Convention, 3, NUMBER), (Types, 2, RequiredNode)]),
        Of::TemplateTypeParameter => (25, 0, 0, 4, &[(Name, 1, Text), (Type, 2, RequiredNode), (Defaulted, 3, NUMBER)]),
        Of::TemplateValueParameter => (26, 0, 0, 6, &[
            (Tag, 1, Unless(TEMPLATE_VALUE)), (Name, 2, Text), (Type, 3, Node), (Defaulted, 4, NUMBER),
            (Value, 5, RequiredNode),
        ]),
    };
    Layout { code, version, sizes_are_metadata, length, fields }
}
