//! The debug nodes for files, functions, variables and types.

use midge_ir::{
    Description, DescriptionKind, Field, FieldValue, Global, Int, LocationData, MetadataOperand, Node,
    NodeData, Type,
};

use crate::layouts::Shape;
use crate::{Error, ModuleBuilder, Result};

/// DWARF's number for C, which every debugger knows.
const LANGUAGE_C: u64 = 2;
/// LLVM's number for a unit that describes variables too.
const FULL_DEBUG: u64 = 1;
/// LLVM's flags for a subprogram that is a definition, and optimised.
const OPTIMIZED_DEFINITION: u64 = 0b11000;

/// DWARF's numbers for the kinds of types.
mod tag {
    pub const ARRAY: u64 = 0x01;
    pub const MEMBER: u64 = 0x0d;
    pub const POINTER: u64 = 0x0f;
    pub const STRUCT: u64 = 0x13;
}

/// DWARF's numbers for the kinds of numbers.
mod encoding {
    pub const BOOLEAN: u64 = 2;
    pub const FLOAT: u64 = 4;
    pub const SIGNED: u64 = 5;
}

/// A variable of the source.
pub(crate) struct Named {
    pub name: String,
    pub ty: Type,
    /// Its index, if it is a parameter.
    pub parameter: Option<u32>,
    /// Where it was declared, if that had a location.
    pub location: Option<LocationData>,
}

/// The nodes that the functions of one source file refer to.
#[derive(Clone, Copy)]
pub(crate) struct SourceFile {
    file: Node,
    unit: Node,
    function_type: Node,
}

impl ModuleBuilder {
    /// Names the file that the [locations](crate::FunctionBuilder::set_location) of later bodies are in.
    pub fn set_source_file(&mut self, directory: &str, name: &str) {
        let metadata = &mut self.module.metadata;
        let fields = [(Field::Filename, name), (Field::Directory, directory)];
        let fields = fields.map(|(field, text)| (field, FieldValue::Text(text.as_bytes())));
        let file = metadata.add(NodeData::Description(Description::new(DescriptionKind::File, fields)));
        let unit = metadata.add(distinct(
            DescriptionKind::CompileUnit,
            &[
                (Field::Language, FieldValue::Number(LANGUAGE_C)),
                (Field::File, FieldValue::Node(file)),
                (Field::IsOptimized, FieldValue::Number(1)),
                (Field::RuntimeVersion, FieldValue::Number(0)),
                (Field::EmissionKind, FieldValue::Number(FULL_DEBUG)),
            ],
        ));
        let fields = [(Field::Types, FieldValue::Node(metadata.add_tuple([].into())))];
        let function_type =
            metadata.add(NodeData::Description(Description::new(DescriptionKind::SubroutineType, fields)));
        self.source_file = Some(SourceFile { file, unit, function_type });
        self.add_to_list("llvm.dbg.cu", unit);

        const VERSION: &str = "Debug Info Version";
        if self.module.flag(VERSION).is_none() {
            let number = |number| MetadataOperand::Constant(Int::new(32, number).into());
            // The 2 asks the linker to warn if modules disagree.
            let flag = [number(2), MetadataOperand::String(VERSION.as_bytes().into()), number(3)];
            let flag = self.module.metadata.add_tuple(flag.into());
            self.add_to_list("llvm.module.flags", flag);
        }
    }

    /// A new scope for a body of `function` that starts at `line`.
    pub(crate) fn subprogram(&mut self, function: Global, line: u32) -> Result<Node> {
        let SourceFile { file, unit, function_type } = self.source_file.ok_or(Error::NoSourceFile)?;
        let fields = [
            (Field::Name, FieldValue::Text(self.module.globals[function].name.bytes())),
            (Field::Scope, FieldValue::Node(file)),
            (Field::File, FieldValue::Node(file)),
            (Field::Line, FieldValue::Number(line.into())),
            (Field::Type, FieldValue::Node(function_type)),
            (Field::ScopeLine, FieldValue::Number(line.into())),
            (Field::SubprogramFlags, FieldValue::Number(OPTIMIZED_DEFINITION)),
            (Field::Unit, FieldValue::Node(unit)),
        ];
        Ok(self.module.metadata.add(distinct(DescriptionKind::Subprogram, &fields)))
    }

    /// A new scope within that of `location`, which starts there.
    pub(crate) fn lexical_block(&mut self, location: LocationData) -> Node {
        let file = self
            .module
            .metadata
            .node_field(location.scope, Field::File)
            .map_or(FieldValue::Null, FieldValue::Node);
        let fields = [
            (Field::Scope, FieldValue::Node(location.scope)),
            (Field::File, file),
            (Field::Line, FieldValue::Number(location.line.into())),
        ];
        self.module.metadata.add(distinct(DescriptionKind::LexicalBlock, &fields))
    }

    /// The node for `variable`, which is declared at `location`.
    pub(crate) fn describe_variable(&mut self, variable: &Named, location: LocationData) -> Node {
        let file = self
            .module
            .metadata
            .node_field(location.scope, Field::File)
            .map_or(FieldValue::Null, FieldValue::Node);
        let mut fields = vec![(Field::Name, FieldValue::Text(variable.name.as_bytes()))];
        fields.extend(
            variable.parameter.map(|index| (Field::Argument, FieldValue::Number(u64::from(index) + 1))),
        );
        fields.extend([
            (Field::Scope, FieldValue::Node(location.scope)),
            (Field::File, file),
            (Field::Line, FieldValue::Number(location.line.into())),
            (Field::Type, FieldValue::Node(self.describe_type(variable.ty))),
        ]);
        self.add_node(DescriptionKind::LocalVariable, &fields)
    }

    fn describe_type(&mut self, ty: Type) -> Node {
        use FieldValue::{Null, Number, Text};
        if let Some(&known) = self.descriptions.get(&ty) {
            return known;
        }
        let (name, size, types) =
            (self.type_name(ty), (Field::Size, Number(8 * self.size(ty))), &self.module.types);
        let (name, members) = ((Field::Name, Text(name.as_bytes())), types.member_count(ty));
        let node = match (self.shape(ty), members) {
            (Some(Shape::Struct(positions)), _) => {
                let mut fields = Vec::from_iter(positions.iter().map(|(name, &at)| (at, name.clone())));
                fields.sort_unstable();
                let members: Vec<_> =
                    fields.iter().map(|(at, name)| self.describe_field(ty, *at, name)).collect();
                let members = self.list(&members);
                self.add_node(
                    DescriptionKind::CompositeType,
                    &[(Field::Tag, Number(tag::STRUCT)), name, size, members],
                )
            }
            (_, Some(count)) => {
                let element = match self.shape(ty) {
                    Some(&Shape::Array { element, .. }) => element,
                    _ => types.lane(ty),
                };
                let (element, range) = (
                    self.describe_type(element),
                    self.add_node(DescriptionKind::Subrange, &[(Field::Count, Number(count))]),
                );
                let fields = [
                    (Field::Tag, Number(tag::ARRAY)),
                    (Field::BaseType, FieldValue::Node(element)),
                    size,
                    self.list(&[range]),
                ];
                self.add_node(DescriptionKind::CompositeType, &fields)
            }
            _ if ty.is_pointer() => self.add_node(
                DescriptionKind::DerivedType,
                &[(Field::Tag, Number(tag::POINTER)), (Field::BaseType, Null), size],
            ),
            _ => {
                let encoding = match ty {
                    Type::BOOL => encoding::BOOLEAN,
                    Type::F32 | Type::F64 => encoding::FLOAT,
                    _ => encoding::SIGNED,
                };
                self.add_node(DescriptionKind::BasicType, &[name, size, (Field::Encoding, Number(encoding))])
            }
        };
        *self.descriptions.entry(ty).or_insert(node)
    }

    fn describe_field(&mut self, whole: Type, position: u32, name: &str) -> Node {
        let (ty, offset) = self.module.types.member(whole, position.into()).expect("the field was declared");
        let fields = [
            (Field::Tag, FieldValue::Number(tag::MEMBER)),
            (Field::Name, FieldValue::Text(name.as_bytes())),
            (Field::BaseType, FieldValue::Node(self.describe_type(ty))),
            (Field::Size, FieldValue::Number(8 * self.size(ty))),
            (Field::Offset, FieldValue::Number(8 * offset)),
        ];
        self.add_node(DescriptionKind::DerivedType, &fields)
    }

    /// The field that lists these `elements`.
    fn list(&mut self, elements: &[Node]) -> (Field, FieldValue<'static>) {
        (
            Field::Elements,
            FieldValue::Node(
                self.module.metadata.add_tuple(elements.iter().copied().map(MetadataOperand::Node).collect()),
            ),
        )
    }

    fn add_node(&mut self, kind: DescriptionKind, fields: &[(Field, FieldValue<'_>)]) -> Node {
        self.module.metadata.add(NodeData::Description(Description::new(kind, fields.iter().copied())))
    }

    fn add_to_list(&mut self, name: &str, node: Node) {
        let lists = &mut self.module.metadata.named;
        match lists.iter_mut().find(|(known, _)| **known == *name.as_bytes()) {
            Some((_, nodes)) => nodes.push(node),
            None => lists.push((name.as_bytes().into(), vec![node])),
        }
    }
}

fn distinct(kind: DescriptionKind, fields: &[(Field, FieldValue<'_>)]) -> NodeData {
    let mut description = Description::new(kind, fields.iter().copied());
    description.distinct = true;
    NodeData::Description(description)
}
