//! How each of the IR's plain types, and each fact that crosses a call or concerns the whole module, is written.

use midge_analysis::prover::{Contract, Operand, Relation, When};
use midge_ir::*;
use midge_transforms::{Decision, Interface, Passing, Piece};
use num_bigint::BigInt;

use super::codec::{Reader, Writer};
use super::digests::Handle;
use crate::transcript::{Event, Transcript};

structs! {
    Access { align, volatile, ordering, scope }
    AllocSize { element, count }
    Attributes {
        flags, memory, align, dereferenceable, range, pointee, captures, dereferenceable_or_null, excluded_classes,
        initializes, alloc_kind, alloc_size, stack_align, unwind_table, vscale_range, strings
    }
    Captures { result, other }
    ComdatData { name, selection }
    Constant { ty, kind }
    Contract { result, postconditions, preconditions }
    DebugRecord { kind, variable, expression, operands, is_list, location }
    Expression { op, operands }
    FunctionType { result, params, variadic }
    GlobalData {
        name, kind, linkage, visibility, dso_local, unnamed_address, pointer_type, dll_storage, thread_local, section,
        comdat, align, clauses, attachments
    }
    InlineAssembly { template, constraints, has_side_effects, aligns_stack, is_intel_dialect, may_unwind }
    Interface { params, ceilings, drops_result }
    LocationData<Location> { line, column, implicit, distinct, scope, inlined_at }
    LocationData<Node> { line, column, implicit, distinct, scope, inlined_at }
    LoopHints { range, properties }
    Piece { offset, ty, align }
    Predecessor { block, index }
    Relation { lhs, predicate, rhs }
    Signature { ty, convention, function, result, params, bundles }
    StructType { name, fields, packed, opaque }
    VectorType { element, lanes, scalable }
}

enums! {
    AttachmentKind { Known(kind), Other(name) }
    CallKind { Plain, Tail, MustTail, NoTail, Invoke, Branch }
    Clause { Partition(name), CodeModel(model), Sanitizer(mark), Collector(name), Attributes(set) }
    Compound { Vector(shape), Array { element, length }, Struct(shape), Function(shape), Target(target) }
    ConstantKind {
        Int(int), Float(bits), Zero, Undef, Poison, Global { global, offset }, Aggregate(members), Bytes(bytes),
        Splat(lane), BlockAddress { function, label }, Expression(expression), Assembly(assembly), Metadata(node),
    }
    DebugOperand { Value(value), Constant(constant), Gone, Step(step) }
    DebugStep { Number(number), Offset(offset), Extend { bits, signedness }, Binary(op), Compare(predicate) }
    Decision { MergedInto(twin), WritesAreIdle, Reshaped(interface) }
    Event { Asked(global, answer), Inlined(global) }
    ExpressionOp { Cast(op), Binary(op, flags), Offset, LocalEquivalent, NoCfi, PointerAuthentication }
    GlobalKind {
        Function { signature, defined, prefix, prologue }, Variable { ty, initializer, constant, externally_initialized },
        Alias { ty, target }, IndirectFunction { ty, resolver }, Removed,
    }
    LifetimeMarker { Start, End }
    MetadataOperand { Null, Node(node), String(text), Constant(constant) }
    Name { Text(text), Number(number) }
    NodeData { Tuple { operands, distinct }, Location(location), Expression(expression), Description(description), Leaf(operand) }
    Op {
        Int(word), Global { global, offset }, Zero, Undef, Poison, Constant(id), Param(index), Forward(value), Vacant,
        Binary { op, flags, lhs, rhs }, Negate { flags, value }, Compare { predicate, flags, lhs, rhs },
        FloatCompare { predicate, flags, lhs, rhs }, Cast { op, flags, value },
        Select { flags, condition, if_true, if_false }, Freeze { value }, Intrinsic { intrinsic, flags, arguments },
        Address { flags, base, index, scale, offset }, ExtractValue { aggregate, index },
        InsertValue { aggregate, element, index }, ExtractElement { vector, index },
        InsertElement { vector, element, index }, Shuffle { lhs, rhs, mask }, Phi { flags, sources, room },
        Alloca { element, count, align, kind }, Load { address, access }, Store { address, value, access },
        Copy { destination, source, length, destination_align, source_align, overlap },
        Fill { destination, byte, length, align }, Lifetime { marker, slot }, Assume { condition }, StackSave,
        StackRestore { saved }, Atomic { op, address, value, access },
        CompareExchange { address, expected, replacement, access, failure, weak }, Fence { access },
        NextArgument { list }, Call { kind, flags, callee, operands, signature }, LandingPad { cleanup, clauses },
        Funclet { op, operands }, Jump, Branch { condition }, Switch { value, cases }, IndirectJump { address },
        Return { value }, Resume { value }, Unreachable,
    }
    Overlap { Forbidden, Allowed }
    Passing { Unchanged, Dropped, Constant(constant), Loaded(pieces) }
    RecordKind { Value, Declare, DeclareValue, Assign { id, address_expression }, Label }
    Signedness { Signed, Unsigned }
    SlotKind { Plain, Arguments, SwiftError }
    TargetType { Tile, Extension { name, types, numbers } }
    Operand { Param(index), Result }
    When { Always, Zero, NonZero }
}

macro_rules! keywords {
    ($($ty:ty),*) => {$(
        codec!(for $ty, |&keyword, writer| writer.number(keyword as u64), |reader| Self::ALL.get(reader.get::<usize>()?).copied());
    )*};
}

keywords!(
    AtomicOp,
    AtomicOrdering,
    Attribute,
    BinaryOp,
    CastOp,
    CodeModel,
    ComdatSelection,
    DescriptionKind,
    DllStorage,
    Field,
    FloatKind,
    FloatPredicate,
    FuncletOp,
    Intrinsic,
    KnownAttachment,
    Linkage,
    PointeeRole,
    Predicate,
    SanitizerMark,
    TlsModel,
    UnnamedAddress,
    UnwindTable,
    Visibility
);

macro_rules! bit_sets {
    ($($ty:ty),*) => {$(
        codec!(for $ty, |set, writer| writer.put(&set.bits()), |reader| Self::from_bits(reader.get()?));
    )*};
}

bit_sets!(AllocKind, FloatClasses, PointerParts);
codec!(for Convention, |convention, writer| writer.put(&convention.number()), |reader| reader.get().map(Self::from_number));

/// The handles that a function owns mean the same wherever it is.
macro_rules! local_handles {
    ($($ty:ty),*) => {$(
        codec!(for $ty, |handle, writer| writer.put(&handle.as_u32()), |reader| reader.get().map(Self::from_u32));
    )*};
}

local_handles!(Block, Location, LoopId, Value, Variable);

macro_rules! handles {
    ($($ty:ty => $variant:ident),*) => {$(
        codec!(for $ty, |&handle, writer| writer.handle(Handle::$variant(handle)), |reader| match reader.handle()? {
            Handle::$variant(handle) => Some(handle),
            _ => None,
        });
    )*};
}

handles!(AttachmentsId => Attachments, AttributesId => Attributes, Global => Global, Node => Node, SignatureId => Signature);

// A body writes its constants whole, and each list after its operation.
codec!(for Word, |_, _| (), |_| None);
codec!(for ConstantId, |_, _| (), |_| None);
codec!(for List, |_, _| (), |_| Some(Self::default()));

codec!(for Transcript, |Self(events), writer| writer.put(events), |reader| reader.get().map(Self));
codec!(for Flags, |flags, writer| writer.put(&flags.bits()), |reader| reader.get().map(Self::from_bits_retain));
codec!(for Align, |align, writer| writer.put(&align.bytes()), |reader| Self::new(reader.get()?));
codec!(for Comdat, |&comdat, writer| writer.put(&writer.module().comdats[comdat]), |_| None);
codec!(for Symbol, |&symbol, writer| writer.put(&writer.module().symbols[symbol]), |reader| Some(reader.module.symbols.intern(reader.get()?)));
codec!(
    for SyncScope,
    |&scope, writer| writer.put(&(scope != Self::default()).then(|| writer.module().sync_scopes[scope].clone())),
    |reader| match reader.get::<Option<Text>>()? {
        Some(name) => reader.module.sync_scopes.iter().find(|&(_, known)| *known == name).map(|(scope, _)| scope),
        None => Some(Self::default()),
    }
);
codec!(
    for AttributeFlags,
    |flags, writer| writer.put(&flags.iter().collect::<Vec<_>>()),
    |reader| reader.get::<Vec<Attribute>>().map(|all| {
        let mut flags = Self::default();
        all.into_iter().for_each(|attribute| flags.insert(attribute));
        flags
    })
);
codec!(
    for MemoryEffects,
    |effects, writer| Region::ALL.iter().for_each(|&region| _ = writer.put(&effects.on(region).bits())),
    |reader| Region::ALL.iter().try_fold(Self::NONE, |effects, &region| Some(effects.with(region, Touch::from_bits(reader.get()?)?)))
);
codec!(
    for Int,
    |int, writer| match int.to_u64().filter(|_| int.width() <= 64) {
        Some(bits) => writer.put(&int.width()).put(&bits),
        None => writer.put(&int.width()).text(&int.to_big(Signedness::Signed).to_signed_bytes_le()),
    },
    |reader| Some(match reader.get()? {
        width @ ..=64 => Self::new(width, reader.get()?),
        width => Self::from_big(width, &BigInt::from_signed_bytes_le(reader.text()?)),
    })
);
codec!(for Type, |&ty, writer| write_type(ty, writer), |reader| read_type(reader));
codec!(for Facts, |&facts, writer| write_facts(facts, writer), |reader| facts_from(reader.get()?, reader.get()?, reader.get()?));
codec!(for Description, |description, writer| write_description(description, writer), |reader| read_description(reader));
codec!(
    for DwarfOperation,
    |Self { op, arguments: [first, second] }, writer| writer.put(&op.0).put(first).put(second),
    |reader| Some(Self { op: DwarfOp(reader.get()?), arguments: [reader.get()?, reader.get()?] })
);
codec!(
    for DebugExpression,
    |expression, writer| writer.put(&expression.operations).put(&expression.fragment.as_ref().map(|bits| (bits.start, bits.end))),
    |reader| Some(Self { operations: reader.get()?, fragment: reader.get::<Option<_>>()?.map(|(start, end)| start..end) })
);

const SPECIAL_TYPES: [Type; 4] = [Type::VOID, Type::LABEL, Type::METADATA, Type::TOKEN];

/// A type is one number: its kind in the low bits, and which one of that kind in the others.
#[inline]
fn write_type(ty: Type, writer: &mut Writer) {
    let (kind, which) = match ty {
        _ if let Some(width) = ty.int_width() => (0, width),
        _ if let Some(space) = ty.address_space() => (1, space),
        _ if let Some(format) = ty.float_kind() => (2, format as u32),
        _ if let Some(position) = SPECIAL_TYPES.iter().position(|&known| known == ty) => (3, position as u32),
        _ => (4, 0),
    };
    writer.put(&(which << 3 | kind));
    if kind == 4 {
        writer.handle(Handle::Type(ty));
    }
}

#[inline]
fn read_type(reader: &mut Reader) -> Option<Type> {
    let number: u32 = reader.get()?;
    match (number & 7, number >> 3) {
        (0, width) => Some(Type::int(width)),
        (1, space) => Some(Type::pointer(space)),
        (2, format) => FloatKind::ALL.get(format as usize).copied().map(Type::float),
        (3, position) => SPECIAL_TYPES.get(position as usize).copied(),
        _ if let Handle::Type(ty) = reader.handle()? => Some(ty),
        _ => None,
    }
}

fn write_facts(facts: Facts, writer: &mut Writer) {
    let (width, stretch, bits) = (facts.width(), facts.stretch(), (facts.zeros(), facts.ones()));
    // Making them again tightens them, which may take more than one round to settle.
    writer.is_faithful &= facts_from(width, stretch, bits) == Some(facts);
    writer.put(&width).put(&stretch).put(&bits);
}

fn facts_from(width: u32, (first, span): (u64, u64), (zeros, ones): (u64, u64)) -> Option<Facts> {
    Facts::range(width, first, first.wrapping_add(span) & Facts::any(width).mask()).with_bits(zeros, ones)
}

fn write_description(description: &Description, writer: &mut Writer) {
    writer.put(&description.kind).put(&description.distinct);
    for (field, value) in description.fields() {
        writer.put(&Some(field));
        match value {
            FieldValue::Null => writer.put(&0u8),
            FieldValue::Node(node) => writer.put(&1u8).put(&node),
            FieldValue::Number(number) => writer.put(&2u8).put(&number),
            FieldValue::Negative(number) => writer.put(&3u8).put(&number),
            FieldValue::Text(text) => writer.put(&4u8).text(text),
            FieldValue::Word(word) => writer.put(&5u8).text(word),
        };
    }
    writer.put(&None::<Field>);
}

fn read_description(reader: &mut Reader) -> Option<Description> {
    let (kind, distinct, mut fields) = (reader.get()?, reader.get()?, FieldStack::default());
    let mark = fields.start();
    while let Some(field) = reader.get()? {
        let value = match reader.get::<u8>()? {
            0 => FieldValue::Null,
            1 => FieldValue::Node(reader.get()?),
            2 => FieldValue::Number(reader.get()?),
            3 => FieldValue::Negative(reader.get()?),
            4 => FieldValue::Text(reader.text()?),
            _ => FieldValue::Word(reader.text()?),
        };
        fields.push(field, value);
    }
    Some(fields.finish(mark, kind, distinct))
}
