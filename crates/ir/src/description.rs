//! The debug nodes that describe the source program: its files, types, scopes and variables.
//!
//! A large module has millions, and little ever looks inside one. So the fields of each are packed into one run of
//! bytes, and decoded when they are asked for.

use crate::Node;

keywords! {
    /// What a [`Description`] describes. One of an `Unknown` kind starts with the field `UnknownKind`, which names that.
    DescriptionKind {
        LocalVariable = "DILocalVariable",
        DerivedType = "DIDerivedType",
        Subprogram = "DISubprogram",
        LexicalBlock = "DILexicalBlock",
        CompositeType = "DICompositeType",
        SubroutineType = "DISubroutineType",
        Enumerator = "DIEnumerator",
        TemplateTypeParameter = "DITemplateTypeParameter",
        Namespace = "DINamespace",
        AssignId = "DIAssignID",
        BasicType = "DIBasicType",
        CommonBlock = "DICommonBlock",
        CompileUnit = "DICompileUnit",
        File = "DIFile",
        FixedPointType = "DIFixedPointType",
        GenericSubrange = "DIGenericSubrange",
        GlobalVariable = "DIGlobalVariable",
        GlobalVariableExpression = "DIGlobalVariableExpression",
        ImportedEntity = "DIImportedEntity",
        Label = "DILabel",
        LexicalBlockFile = "DILexicalBlockFile",
        Macro = "DIMacro",
        MacroFile = "DIMacroFile",
        Module = "DIModule",
        ObjCProperty = "DIObjCProperty",
        StringType = "DIStringType",
        Subrange = "DISubrange",
        SubrangeType = "DISubrangeType",
        TemplateValueParameter = "DITemplateValueParameter",
        Generic = "GenericDINode",
        Unknown = "<unknown>",
    }
}

keywords! {
    /// A field of a [`Description`]. Each means what LLVM's language reference says of it.
    ///
    /// A field that LLVM 22 lacks is kept as an `UnknownName` and then an `UnknownValue`.
    // The commonest come first, since a name is looked up from the start.
    Field {
        Name = "name",
        Line = "line",
        Scope = "scope",
        File = "file",
        Type = "type",
        Tag = "tag",
        BaseType = "baseType",
        Size = "size",
        Align = "align",
        Offset = "offset",
        Flags = "flags",
        Elements = "elements",
        LinkageName = "linkageName",
        ScopeLine = "scopeLine",
        SubprogramFlags = "spFlags",
        Unit = "unit",
        TemplateParams = "templateParams",
        RetainedNodes = "retainedNodes",
        Declaration = "declaration",
        Identifier = "identifier",
        Value = "value",
        IsUnsigned = "isUnsigned",
        Argument = "arg",
        Column = "column",
        Types = "types",
        ExtraData = "extraData",
        Encoding = "encoding",
        Count = "count",
        Variable = "var",
        Expression = "expr",
        IsLocal = "isLocal",
        IsDefinition = "isDefinition",
        Entity = "entity",
        Discriminator = "discriminator",
        Allocated = "allocated",
        Annotations = "annotations",
        ApiNotes = "apinotes",
        Associated = "associated",
        Attributes = "attributes",
        Bias = "bias",
        BitStride = "bitStride",
        Convention = "cc",
        Checksum = "checksum",
        ChecksumKind = "checksumkind",
        ConfigMacros = "configMacros",
        ContainingType = "containingType",
        CoroutineSuspendIndex = "coroSuspendIdx",
        DataLocation = "dataLocation",
        DataSize = "dataSize",
        DebugInfoForProfiling = "debugInfoForProfiling",
        Defaulted = "defaulted",
        Denominator = "denominator",
        Directory = "directory",
        DwarfAddressSpace = "dwarfAddressSpace",
        DwoId = "dwoId",
        EmissionKind = "emissionKind",
        EnumKind = "enumKind",
        Enums = "enums",
        ExportSymbols = "exportSymbols",
        Factor = "factor",
        Filename = "filename",
        Getter = "getter",
        Globals = "globals",
        Header = "header",
        Imports = "imports",
        IncludePath = "includePath",
        IsArtificial = "isArtificial",
        IsDeclaration = "isDecl",
        IsOptimized = "isOptimized",
        Kind = "kind",
        Language = "language",
        LowerBound = "lowerBound",
        Macros = "macros",
        NameTableKind = "nameTableKind",
        Nodes = "nodes",
        ExtraInhabitants = "num_extra_inhabitants",
        Numerator = "numerator",
        Operands = "operands",
        Producer = "producer",
        PtrAuthAuthenticatesNullValues = "ptrAuthAuthenticatesNullValues",
        PtrAuthExtraDiscriminator = "ptrAuthExtraDiscriminator",
        PtrAuthIsAddressDiscriminated = "ptrAuthIsAddressDiscriminated",
        PtrAuthIsaPointer = "ptrAuthIsaPointer",
        PtrAuthKey = "ptrAuthKey",
        RangesBaseAddress = "rangesBaseAddress",
        Rank = "rank",
        RetainedTypes = "retainedTypes",
        RuntimeLanguage = "runtimeLang",
        RuntimeVersion = "runtimeVersion",
        Sdk = "sdk",
        Setter = "setter",
        Source = "source",
        SourceLanguageName = "sourceLanguageName",
        SourceLanguageVersion = "sourceLanguageVersion",
        Specification = "specification",
        SplitDebugFilename = "splitDebugFilename",
        SplitDebugInlining = "splitDebugInlining",
        Stride = "stride",
        StringLength = "stringLength",
        StringLengthExpression = "stringLengthExpression",
        StringLocationExpression = "stringLocationExpression",
        Sysroot = "sysroot",
        TargetFunctionName = "targetFuncName",
        ThisAdjustment = "thisAdjustment",
        ThrownTypes = "thrownTypes",
        UpperBound = "upperBound",
        VirtualIndex = "virtualIndex",
        Virtuality = "virtuality",
        VtableHolder = "vtableHolder",
        UnknownKind = "<kind>",
        UnknownName = "<name>",
        UnknownValue = "<value>",
    }
}

/// What a [`Field`] holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FieldValue<'a> {
    /// No node.
    Null,
    /// Another node. An integer that needs over 64 bits is a [leaf](crate::NodeData::Leaf).
    Node(Node),
    /// A count, a truth value, a set of flags or one of DWARF's constants.
    Number(u64),
    /// A number below zero.
    Negative(i64),
    /// A string.
    Text(&'a [u8]),
    /// A name whose meaning is not known, such as a constant of another version of LLVM. It is only written back.
    Word(&'a [u8]),
}

impl FieldValue<'_> {
    /// A number that may be below zero.
    #[inline]
    pub fn signed(number: i64) -> Self {
        u64::try_from(number).map_or(Self::Negative(number), Self::Number)
    }
}

/// A debug node other than a location or an expression.
///
/// ```
/// use midge_ir::{Description, DescriptionKind, Field, FieldValue};
///
/// let fields = [(Field::Name, FieldValue::Text(b"int")), (Field::Size, FieldValue::Number(32))];
/// let int = Description::new(DescriptionKind::BasicType, fields);
/// assert_eq!(int.get(Field::Size), Some(FieldValue::Number(32)));
/// assert_eq!(int.get(Field::Align), None);
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Description {
    /// What it describes.
    pub kind: DescriptionKind,
    /// Whether it differs from every other node with the same fields.
    pub distinct: bool,
    /// For each field, its number, a tag that says what follows, and its value.
    packed: Box<[u8]>,
}

const NULL: u8 = 0;
const NODE: u8 = 1;
const SHORT_NUMBER: u8 = 2;
const LONG_NUMBER: u8 = 3;
const NEGATIVE: u8 = 4;
const TEXT: u8 = 5;
const WORD: u8 = 6;

/// The fields of descriptions that are being put together. One may be started while another is unfinished.
#[derive(Default)]
pub struct FieldStack(Vec<u8>);

/// Where the fields of one description start in a [`FieldStack`].
#[derive(Clone, Copy)]
pub struct FieldMark(usize);

impl FieldStack {
    /// Starts a description.
    #[inline]
    pub fn start(&self) -> FieldMark {
        FieldMark(self.0.len())
    }

    /// Adds a field to the description that was started last.
    #[inline]
    pub fn push(&mut self, field: Field, value: FieldValue<'_>) {
        let mut put_word = |tag, word: u32| {
            let [a, b, c, d] = word.to_le_bytes();
            self.0.extend_from_slice(&[field as u8, tag, a, b, c, d]);
        };
        match value {
            FieldValue::Null => put_word(NULL, 0),
            FieldValue::Node(node) => put_word(NODE, node.as_u32()),
            FieldValue::Number(number) if let Ok(short) = number.try_into() => put_word(SHORT_NUMBER, short),
            FieldValue::Number(number) => {
                put_word(LONG_NUMBER, number as u32);
                self.0.extend_from_slice(&number.to_le_bytes()[4..]);
            }
            FieldValue::Negative(number) => {
                put_word(NEGATIVE, number as u32);
                self.0.extend_from_slice(&number.to_le_bytes()[4..]);
            }
            FieldValue::Text(text) | FieldValue::Word(text) => {
                let length = text.len().min(u32::MAX as usize);
                put_word(if matches!(value, FieldValue::Text(_)) { TEXT } else { WORD }, length as u32);
                self.0.extend_from_slice(&text[..length]);
            }
        }
    }

    /// Takes the fields since `mark` off the stack, as a description.
    #[inline]
    pub fn finish(&mut self, mark: FieldMark, kind: DescriptionKind, distinct: bool) -> Description {
        let packed = self.0[mark.0..].into();
        self.0.truncate(mark.0);
        Description { kind, distinct, packed }
    }
}

impl Description {
    /// A description that is not distinct.
    pub fn new<'a>(kind: DescriptionKind, fields: impl IntoIterator<Item = (Field, FieldValue<'a>)>) -> Self {
        let mut stack = FieldStack::default();
        let mark = stack.start();
        fields.into_iter().for_each(|(field, value)| stack.push(field, value));
        stack.finish(mark, kind, false)
    }

    /// The fields that are stated, in the order in which they were given.
    #[inline]
    pub fn fields(&self) -> impl Iterator<Item = (Field, FieldValue<'_>)> {
        let mut rest = &*self.packed;
        std::iter::from_fn(move || {
            let (&[field, tag, a, b, c, d], after) = rest.split_first_chunk()?;
            let word = u32::from_le_bytes([a, b, c, d]);
            rest = after;
            let value = match tag {
                NULL => FieldValue::Null,
                NODE => FieldValue::Node(Node::from_u32(word)),
                SHORT_NUMBER => FieldValue::Number(word.into()),
                TEXT => FieldValue::Text(rest.split_off(..word as usize)?),
                WORD => FieldValue::Word(rest.split_off(..word as usize)?),
                _ => {
                    let high = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
                    let bits = u64::from(high) << 32 | u64::from(word);
                    if tag == NEGATIVE { FieldValue::Negative(bits as i64) } else { FieldValue::Number(bits) }
                }
            };
            Some((Field::ALL[usize::from(field)], value))
        })
    }

    /// The value of `field`, if it is stated.
    #[inline]
    pub fn get(&self, field: Field) -> Option<FieldValue<'_>> {
        self.fields().find(|entry| entry.0 == field).map(|entry| entry.1)
    }

    /// The value of `field`, if that is a node.
    #[inline]
    pub fn node(&self, field: Field) -> Option<Node> {
        if let FieldValue::Node(node) = self.get(field)? { Some(node) } else { None }
    }

    /// The scope around this, if it is a lexical block, a local variable or a label.
    pub(crate) fn local_scope(&self) -> Option<Node> {
        use DescriptionKind::*;
        matches!(self.kind, LexicalBlock | LexicalBlockFile | LocalVariable | Label)
            .then(|| self.node(Field::Scope))?
    }
}

impl std::fmt::Debug for Description {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?}", if self.distinct { "distinct " } else { "" }, self.kind)?;
        f.debug_map().entries(self.fields()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_come_back_as_they_went_in() {
        let values = [
            FieldValue::Null,
            FieldValue::Node(Node::from_u32(1 << 31 | 7)),
            FieldValue::Number(u32::MAX.into()),
            FieldValue::Number(u64::MAX - 1),
            FieldValue::Negative(i64::MIN + 1),
            FieldValue::Text(b""),
            FieldValue::Word(b"DW_TAG_new"),
            FieldValue::Text(b"\0\xff"),
        ];
        let fields: Vec<_> = Field::ALL.iter().copied().zip(values.into_iter().cycle()).collect();
        assert!(Description::new(DescriptionKind::Generic, fields.clone()).fields().eq(fields));
    }
}
