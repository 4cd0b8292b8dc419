//! The debug information that line tables need.

use std::fmt::Write;

use midge_ir::{Description, DescriptionKind, Global, Int, MetadataOperand, Node, NodeData};

use crate::{Error, ModuleBuilder, Result};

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
        let file = format!(
            "!DIFile(filename: \"{}\", directory: \"{}\")",
            escape(name.as_bytes()),
            escape(directory.as_bytes())
        );
        let file = self.describe(DescriptionKind::Other, &[(&file, None)]);
        let unit = self.describe(
            DescriptionKind::Other,
            &[
                ("distinct !DICompileUnit(language: DW_LANG_C, file: ", Some(file)),
                (", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly)", None),
            ],
        );
        let none = self.module.metadata.add_tuple([].into());
        let function_type =
            self.describe(DescriptionKind::Other, &[("!DISubroutineType(types: ", Some(none)), (")", None)]);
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
        let name = escape(self.module.globals[function].name.bytes());
        Ok(self.describe(
            DescriptionKind::Subprogram,
            &[
                (&format!("distinct !DISubprogram(name: \"{name}\", scope: "), Some(file)),
                (", file: ", Some(file)),
                (&format!(", line: {line}, type: "), Some(function_type)),
                (
                    &format!(", scopeLine: {line}, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: "),
                    Some(unit),
                ),
                (")", None),
            ],
        ))
    }

    /// Adds a node from runs of text, each with the node that follows it.
    fn describe(&mut self, kind: DescriptionKind, parts: &[(&str, Option<Node>)]) -> Node {
        let mut template = Vec::new();
        for &(text, node) in parts {
            template.extend_from_slice(text.as_bytes());
            node.into_iter().for_each(|node| Description::push_hole(&mut template, node));
        }
        self.module.metadata.add(NodeData::Description(Description { kind, template: template.into() }))
    }

    fn add_to_list(&mut self, name: &str, node: Node) {
        let lists = &mut self.module.metadata.named;
        match lists.iter_mut().find(|(known, _)| **known == *name.as_bytes()) {
            Some((_, nodes)) => nodes.push(node),
            None => lists.push((name.as_bytes().into(), vec![node])),
        }
    }
}

/// `bytes` as they stand between LLVM's quotes.
fn escape(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, &byte| {
        match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:02X}"),
        }
        text
    })
}
