//! Writing only part of a module, so that a back end can compile the parts apart.

use std::collections::BTreeMap;

use midge_ir::{Constant, Function, Global, GlobalData, GlobalKind, Module, Node, NodeData, Text};
use rustc_hash::FxHashMap;

/// What to write of a module, in the place of all of it. The names of values and blocks are left out.
#[derive(Default)]
pub struct Part {
    /// The globals, as they are to be written: a function that is not `defined` here loses its body. Each global that
    /// their bodies and constants mention must be among them. Metadata that mentions any other loses that operand.
    pub globals: BTreeMap<Global, GlobalData>,
    /// The named lists of metadata.
    pub named: Vec<(Text, Vec<Node>)>,
    /// Listed nodes that are to be written with other contents.
    pub nodes: FxHashMap<Node, NodeData>,
    /// The lines of module-level assembly.
    pub assembly: Vec<Text>,
}

/// A module, or a [`Part`] of one.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub module: &'a Module,
    pub part: Option<&'a Part>,
}

impl<'a> From<&'a Module> for Selection<'a> {
    fn from(module: &'a Module) -> Self {
        Self { module, part: None }
    }
}

impl<'a> Selection<'a> {
    /// The globals, in the module's order.
    pub fn globals(self) -> Vec<Global> {
        match self.part {
            Some(part) => part.globals.keys().copied().collect(),
            None => self.module.globals.keys().filter(|&global| self.has(global)).collect(),
        }
    }

    fn has(self, global: Global) -> bool {
        match self.part {
            Some(part) => part.globals.contains_key(&global),
            None => !matches!(self.module.globals[global].kind, GlobalKind::Removed),
        }
    }

    pub fn global(self, global: Global) -> &'a GlobalData {
        self.part.and_then(|part| part.globals.get(&global)).unwrap_or(&self.module.globals[global])
    }

    pub fn body(self, global: Global) -> Option<&'a Function> {
        self.module.body(global).filter(|_| !self.global(global).is_declaration())
    }

    #[inline]
    pub fn node(self, node: Node) -> &'a NodeData {
        self.part.and_then(|part| part.nodes.get(&node)).unwrap_or_else(|| self.module.metadata.node(node))
    }

    pub fn named(self) -> &'a [(Text, Vec<Node>)] {
        self.part.map_or(&self.module.metadata.named, |part| &part.named)
    }

    pub fn assembly(self) -> &'a [Text] {
        self.part.map_or(&self.module.assembly, |part| &part.assembly)
    }

    /// Whether `constant` names a global that is not written.
    pub fn is_dangling(self, constant: &Constant) -> bool {
        let mut found = false;
        constant.for_each_global(|global| found |= !self.has(global));
        found
    }
}
