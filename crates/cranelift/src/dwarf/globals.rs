//! The entries of global variables, and of what a unit lists though nothing may mention it.

use midge_ir::{DebugExpression, DwarfOp, DwarfOperation, Field, Global, Node};
use rustc_hash::FxHashMap;

use super::entries::number;
use super::expression::Expression;
use super::tree::{Entry, Tree, Value};
use super::unit::CompileUnit;

impl CompileUnit<'_> {
    /// Describes the variables of the unit `node` that have `storage` or a constant value.
    pub fn add_globals(&mut self, node: Node, storage: &FxHashMap<Node, Global>) {
        let metadata = self.metadata;
        for pair in self.list(node, Field::Globals) {
            let expression =
                metadata.node_field(pair, Field::Expression).and_then(|it| metadata.expression(it));
            let (attribute, value) = match (storage.get(&pair), expression) {
                (Some(&global), _) if let Some(location) = self.location_in(global, expression) => {
                    (gimli::DW_AT_location, Value::FromVariable(global, self.tree.keep(location.bytes())))
                }
                (None, Some(expression)) if let Some(value) = constant_of(expression) => {
                    (gimli::DW_AT_const_value, value)
                }
                _ => continue,
            };
            if let Some(entry) = metadata.node_field(pair, Field::Variable).and_then(|it| self.add_global(it))
            {
                self.set(entry, attribute, value);
            }
        }
    }

    fn location_in(&self, global: Global, expression: Option<&DebugExpression>) -> Option<Expression> {
        let is_thread_local = self.module.globals[global].thread_local.is_some();
        if is_thread_local {
            crate::target::of(self.module).ok().filter(|target| target.describes_thread_locals())?;
        }
        let offset = match expression.map(|it| (&it.operations[..], &it.fragment)) {
            None | Some(([], None)) => 0,
            Some((&[DwarfOperation { op: DwarfOp::PLUS_UCONST, arguments: [offset, _] }], None)) => offset,
            _ => return None,
        };
        Some(Expression::in_global(is_thread_local, offset))
    }

    fn add_global(&mut self, variable: Node) -> Option<Entry> {
        let description = self.metadata.description(variable)?;
        let (declaration, scope) = (description.node(Field::Declaration), description.node(Field::Scope));
        let function = scope.and_then(|scope| self.metadata.subprogram_of(scope));
        let parent = match function.and_then(|it| self.origins.get(&it).or(self.definitions.get(&it))) {
            Some(&function) => function,
            None if declaration.is_some() => Tree::ROOT,
            None => self.scope_around(variable),
        };
        let entry = self.shared_entry(parent, variable)?;
        self.refer(entry, gimli::DW_AT_specification, declaration);
        if number(description, Field::IsLocal) == 0 {
            self.set(entry, gimli::DW_AT_external, Value::Present);
        }
        Some(entry)
    }

    /// Describes the types that the unit `node` lists, and the namespaces that it uses.
    pub(super) fn add_listed(&mut self, node: Node) {
        let types = self.list(node, Field::Enums).chain(self.list(node, Field::RetainedTypes));
        types.for_each(|ty| _ = self.entry_of(ty));
        for import in self.list(node, Field::Imports) {
            if self.metadata.number_field(import, Field::Tag) == Some(gimli::DW_TAG_imported_module.0.into())
                && self
                    .metadata
                    .node_field(import, Field::Scope)
                    .is_none_or(|it| self.metadata.subprogram_of(it).is_none())
                && let Some(entry) = self.entry_of(import)
            {
                self.refer(entry, gimli::DW_AT_import, self.metadata.node_field(import, Field::Entity));
            }
        }
    }
}

fn constant_of(expression: &DebugExpression) -> Option<Value> {
    let ([push, DwarfOperation { op: DwarfOp::STACK_VALUE, .. }], None) =
        (&expression.operations[..], &expression.fragment)
    else {
        return None;
    };
    match push.op {
        DwarfOp::CONSTU => Some(Value::Unsigned(push.arguments[0])),
        DwarfOp::CONSTS => Some(Value::Signed(push.arguments[0] as i64)),
        _ => None,
    }
}
