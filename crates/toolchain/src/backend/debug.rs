//! Sharing out what the compile units of the debug information list.
//!
//! Each piece has a copy of each unit, and a back end describes all that a unit lists. So a variable is listed only where it
//! is defined, and everything else only in the main piece.

use midge_ir::{Description, Field, FieldValue, Global, MetadataOperand, Module, Node, NodeData};
use rustc_hash::FxHashMap;

use super::clusters::is_definition;
use super::pieces::Role;

/// The compile units of a module.
pub struct Units {
    nodes: Vec<Node>,
    /// The variable that each of their entries describes, if it has survived.
    variables: FxHashMap<Node, Global>,
}

impl Units {
    pub fn new(module: &Module) -> Self {
        let nodes = module.metadata.list_named("llvm.dbg.cu").into();
        Self { nodes, variables: module.described_variables().collect() }
    }

    /// What each unit becomes in a piece that `defines` some of the variables.
    pub fn for_piece(
        &self,
        module: &Module,
        role: Role,
        defines: impl Fn(Global) -> bool,
    ) -> FxHashMap<Node, NodeData> {
        let metadata = &module.metadata;
        let belongs = |entry: &&MetadataOperand| {
            entry
                .as_node()
                .and_then(|node| self.variables.get(&node))
                .map_or(role == Role::Main, |&it| defines(it))
        };
        let trim = |unit: &Description| {
            let fields = unit.fields().filter_map(|(field, value)| match (field, value) {
                (Field::Globals, FieldValue::Node(list)) => {
                    let operands = metadata.operands(list)?.iter().filter(belongs).cloned().collect();
                    Some((
                        field,
                        FieldValue::Node(metadata.intern(NodeData::Tuple { operands, distinct: false })),
                    ))
                }
                (Field::Enums | Field::RetainedTypes | Field::Imports | Field::Macros, _)
                    if role != Role::Main =>
                {
                    None
                }
                _ => Some((field, value)),
            });
            let mut trimmed = Description::new(unit.kind, fields);
            trimmed.distinct = unit.distinct;
            NodeData::Description(trimmed)
        };
        self.nodes.iter().filter_map(|&node| Some((node, trim(metadata.description(node)?)))).collect()
    }

    /// Makes `module` the main piece, now that it only declares what the others define.
    pub fn trim_to_definitions(&self, module: &mut Module) {
        let units = self.for_piece(module, Role::Main, |variable| is_definition(&module.globals[variable]));
        units.into_iter().for_each(|(node, data)| module.metadata.replace(node, data));
    }
}
