//! The entries that stand for metadata nodes and have no code: types, namespaces and declarations.
//!
//! An entry is made, empty, when something first refers to it, and is filled later from a queue. So a chain of types of any
//! length takes no recursion.

use gimli::{DwAt, DwTag};
use midge_ir::{Description, DescriptionKind, Field, FieldValue, MetadataOperand, Node};

use super::tree::{Entry, Tree, Value};
use super::unit::CompileUnit;

/// How many namespaces and types around an entry are named.
const DEEPEST_SCOPE: usize = 64;

/// LLVM's `DIFlag`s.
pub(super) mod flag {
    pub const ACCESS: u64 = 3;
    pub const DECLARATION: u64 = 1 << 2;
    pub const VIRTUAL: u64 = 1 << 5;
    pub const ARTIFICIAL: u64 = 1 << 6;
    pub const PROTOTYPED: u64 = 1 << 8;
    pub const OBJECT_POINTER: u64 = 1 << 10;
    pub const VECTOR: u64 = 1 << 11;
    pub const STATIC_MEMBER: u64 = 1 << 12;
    pub const BIT_FIELD: u64 = 1 << 19;
    pub const NO_RETURN: u64 = 1 << 20;
    pub const PASS_BY_VALUE: u64 = 1 << 22;
    pub const PASS_BY_REFERENCE: u64 = 1 << 23;
    pub const ENUM_CLASS: u64 = 1 << 24;
}

/// The flags that are attributes by themselves.
const PLAIN_FLAGS: [(u64, DwAt); 7] = [
    (flag::DECLARATION | flag::STATIC_MEMBER, gimli::DW_AT_declaration),
    (flag::STATIC_MEMBER, gimli::DW_AT_external),
    (flag::ARTIFICIAL, gimli::DW_AT_artificial),
    (flag::PROTOTYPED, gimli::DW_AT_prototyped),
    (flag::VECTOR, gimli::DW_AT_GNU_vector),
    (flag::NO_RETURN, gimli::DW_AT_noreturn),
    (flag::ENUM_CLASS, gimli::DW_AT_enum_class),
];

/// The number in `field`, or zero.
pub(super) fn number(description: &Description, field: Field) -> u64 {
    if let Some(FieldValue::Number(number)) = description.get(field) { number } else { 0 }
}

/// The tag of the entry for `description`, if it has one.
pub(super) fn tag_of(description: &Description) -> Option<DwTag> {
    use DescriptionKind::*;
    Some(match description.kind {
        _ if let tag @ 1.. = number(description, Field::Tag) => DwTag(tag.try_into().ok()?),
        BasicType | FixedPointType => gimli::DW_TAG_base_type,
        StringType => gimli::DW_TAG_string_type,
        SubroutineType => gimli::DW_TAG_subroutine_type,
        Subrange | SubrangeType => gimli::DW_TAG_subrange_type,
        Enumerator => gimli::DW_TAG_enumerator,
        Namespace => gimli::DW_TAG_namespace,
        Module => gimli::DW_TAG_module,
        Subprogram => gimli::DW_TAG_subprogram,
        TemplateTypeParameter => gimli::DW_TAG_template_type_parameter,
        TemplateValueParameter => gimli::DW_TAG_template_value_parameter,
        LocalVariable if number(description, Field::Argument) > 0 => gimli::DW_TAG_formal_parameter,
        LocalVariable | GlobalVariable => gimli::DW_TAG_variable,
        _ => return None,
    })
}

impl<'a> CompileUnit<'a> {
    /// The nodes in the tuple that `field` of `node` holds.
    pub(super) fn list(&self, node: Node, field: Field) -> impl Iterator<Item = Node> + use<'a> {
        let tuple = self.metadata.node_field(node, field).and_then(|tuple| self.metadata.operands(tuple));
        tuple.unwrap_or_default().iter().filter_map(MetadataOperand::as_node)
    }

    /// The entry for `node`, inside those of its scopes.
    pub(super) fn entry_of(&mut self, node: Node) -> Option<Entry> {
        if let Some(&known) = self.entries.get(&node) {
            return Some(known);
        }
        let parent = self.scope_around(node);
        self.shared_entry(parent, node)
    }

    /// The entry for `node`, which goes in `parent` if it is new.
    pub(super) fn shared_entry(&mut self, parent: Entry, node: Node) -> Option<Entry> {
        self.entries.get(&node).copied().or_else(|| {
            let entry = self.new_entry(parent, node)?;
            Some(*self.entries.entry(node).or_insert(entry))
        })
    }

    /// An entry for `node` in `parent`, which nothing else will refer to.
    pub(super) fn new_entry(&mut self, parent: Entry, node: Node) -> Option<Entry> {
        let entry = self.tree.add(parent, tag_of(self.metadata.description(node)?)?);
        self.unfilled.push((entry, node));
        Some(entry)
    }

    /// The entry that gives `node` its qualified name. A type that is local to a function is named as if it were not.
    pub(super) fn scope_around(&mut self, node: Node) -> Entry {
        use DescriptionKind::*;
        let (metadata, mut parent, mut unseen) = (self.metadata, Tree::ROOT, Vec::new());
        let outer = |&node: &Node| {
            let scope = metadata.node_field(node, Field::Scope)?;
            matches!(metadata.description(scope)?.kind, Namespace | CompositeType | Module).then_some(scope)
        };
        for scope in std::iter::successors(outer(&node), outer).take(DEEPEST_SCOPE) {
            if let Some(&known) = self.entries.get(&scope) {
                parent = known;
                break;
            }
            unseen.push(scope);
        }
        if self.tree.depth(parent) + unseen.len() > DEEPEST_SCOPE {
            parent = Tree::ROOT;
        }
        unseen.into_iter().rfold(parent, |parent, scope| self.shared_entry(parent, scope).unwrap_or(parent))
    }

    /// Whether `entry` may have children. Metadata can nest without end, and writers and readers of DWARF recurse.
    pub(super) fn has_room_in(&self, entry: Entry) -> bool {
        self.tree.depth(entry) < 2 * DEEPEST_SCOPE
    }

    /// Makes `attribute` of `entry` refer to the entry for `node`.
    pub(super) fn refer(&mut self, entry: Entry, attribute: DwAt, node: Option<Node>) {
        if let Some(other) = node.and_then(|node| self.entry_of(node)) {
            self.set(entry, attribute, Value::Entry(other));
        }
    }

    /// Gives `entry` the attributes that mean the same for every kind of `node`: its names, its line and its flags.
    pub(super) fn declare(&mut self, entry: Entry, node: Node, description: &Description) {
        for (field, value) in description.fields() {
            match (field, value) {
                (Field::Name | Field::LinkageName, FieldValue::Text(text @ [_, ..])) => {
                    let attribute =
                        if field == Field::Name { gimli::DW_AT_name } else { gimli::DW_AT_linkage_name };
                    self.set_text(entry, attribute, text);
                }
                (Field::Line, FieldValue::Number(line @ 1..)) => {
                    self.set_file(entry, gimli::DW_AT_decl_file, node);
                    self.set(entry, gimli::DW_AT_decl_line, Value::Unsigned(line));
                }
                (Field::Flags, FieldValue::Number(flags)) => self.set_flags(entry, flags),
                _ => {}
            }
        }
    }

    fn set_flags(&mut self, entry: Entry, flags: u64) {
        for (_, attribute) in PLAIN_FLAGS.into_iter().filter(|(mask, _)| flags & mask != 0) {
            self.set(entry, attribute, Value::Present);
        }
        let levels = [
            None,
            Some(gimli::DW_ACCESS_private),
            Some(gimli::DW_ACCESS_protected),
            Some(gimli::DW_ACCESS_public),
        ];
        if let Some(access) = levels[(flags & flag::ACCESS) as usize] {
            self.set(entry, gimli::DW_AT_accessibility, Value::Unsigned(access.0.into()));
        }
        if flags & (flag::PASS_BY_VALUE | flag::PASS_BY_REFERENCE) != 0 {
            let is_by_value = flags & flag::PASS_BY_VALUE != 0;
            let convention =
                if is_by_value { gimli::DW_CC_pass_by_value } else { gimli::DW_CC_pass_by_reference };
            self.set(entry, gimli::DW_AT_calling_convention, Value::Unsigned(convention.0.into()));
        }
    }
}
