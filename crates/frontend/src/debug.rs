//! The debug information that line tables need.

use midge_ir::{
    Description, DescriptionKind, Field, FieldValue, Global, Int, MetadataOperand, Node, NodeData,
};

use crate::{Error, ModuleBuilder, Result};

/// DWARF's number for C, which every debugger knows.
const LANGUAGE_C: u64 = 2;
/// LLVM's number for a unit that has only line tables.
const LINE_TABLES_ONLY: u64 = 2;
/// LLVM's flags for a subprogram that is a definition, and optimised.
const OPTIMIZED_DEFINITION: u64 = 0b11000;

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
                (Field::EmissionKind, FieldValue::Number(LINE_TABLES_ONLY)),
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
