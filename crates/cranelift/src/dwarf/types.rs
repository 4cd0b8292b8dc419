//! Fills the entries of types and of what they hold: members, variants, bounds, parameters and declarations of methods.

use gimli::DwAte;
use midge_ir::{
    ConstantKind, Description, DescriptionKind, Field, FieldValue, Int, MetadataOperand, Node, NodeData,
    Signedness,
};

use super::entries::{flag, number, tag_of};
use super::expression::Expression;
use super::tree::{Entry, Tree, Value};
use super::unit::CompileUnit;

/// The bits of LLVM's `DISPFlag`s that say whether a method is virtual, as DWARF does.
const VIRTUALITY: u64 = 3;

/// How many typedefs and qualifiers are looked through for the sign of a type.
const LONGEST_CHAIN: usize = 16;

impl<'a> CompileUnit<'a> {
    pub(super) fn fill(&mut self, entry: Entry, node: Node) {
        let Some(description) = self.metadata.description(node) else { return };
        self.declare(entry, node, description);
        if description.kind == DescriptionKind::Subprogram {
            return self.fill_method(entry, node, description);
        }
        self.refer(
            entry,
            gimli::DW_AT_type,
            description.node(Field::BaseType).or(description.node(Field::Type)),
        );
        let (size, flags) = (number(description, Field::Size), number(description, Field::Flags));
        match self.tree.tag(entry) {
            gimli::DW_TAG_base_type => {
                let encoding = number(description, Field::Encoding);
                self.set(entry, gimli::DW_AT_encoding, Value::Unsigned(encoding));
                self.set(entry, gimli::DW_AT_byte_size, Value::Unsigned(size.div_ceil(8)));
            }
            gimli::DW_TAG_member | gimli::DW_TAG_variable if flags & flag::STATIC_MEMBER != 0 => {
                self.set_constant(entry, gimli::DW_AT_const_value, description.get(Field::ExtraData), node);
            }
            gimli::DW_TAG_member | gimli::DW_TAG_inheritance => self.place_member(entry, description),
            gimli::DW_TAG_ptr_to_member_type => {
                self.refer(entry, gimli::DW_AT_containing_type, description.node(Field::ExtraData));
            }
            gimli::DW_TAG_subroutine_type => self.add_prototype(entry, node),
            gimli::DW_TAG_subrange_type => {
                let bounds = [
                    (Field::Count, gimli::DW_AT_count),
                    (Field::LowerBound, gimli::DW_AT_lower_bound),
                    (Field::UpperBound, gimli::DW_AT_upper_bound),
                ];
                for (field, attribute) in bounds {
                    if let Some(FieldValue::Number(bound)) = description.get(field) {
                        self.set(entry, attribute, Value::Unsigned(bound));
                    }
                }
            }
            gimli::DW_TAG_enumerator | gimli::DW_TAG_template_value_parameter => {
                self.set_constant(entry, gimli::DW_AT_const_value, description.get(Field::Value), node);
            }
            gimli::DW_TAG_GNU_template_parameter_pack => self.add_children(entry, node, Field::Value),
            gimli::DW_TAG_namespace if number(description, Field::ExportSymbols) != 0 => {
                self.set(entry, gimli::DW_AT_export_symbols, Value::Present);
            }
            gimli::DW_TAG_variant_part => self.add_variants(entry, node),
            tag if description.kind == DescriptionKind::CompositeType => {
                if flags & flag::DECLARATION == 0
                    && (tag != gimli::DW_TAG_array_type || flags & flag::VECTOR != 0)
                {
                    self.set(entry, gimli::DW_AT_byte_size, Value::Unsigned(size.div_ceil(8)));
                }
                self.refer(entry, gimli::DW_AT_containing_type, description.node(Field::VtableHolder));
                self.add_children(entry, node, Field::TemplateParams);
                self.add_children(entry, node, Field::Elements);
            }
            _ => {}
        }
    }

    /// Adds an entry to `parent` for each node in the list in `field`.
    pub(super) fn add_children(&mut self, parent: Entry, node: Node, field: Field) {
        if !self.has_room_in(parent) {
            return;
        }
        for child in self.list(node, field) {
            // Equal bounds, enumerators and parameters are one node, wherever they are. What has a scope has one parent.
            let has_scope = self.metadata.node_field(child, Field::Scope) == Some(node);
            let is_composite =
                self.metadata.description(child).is_some_and(|it| it.kind == DescriptionKind::CompositeType);
            let is_pack = self.metadata.description(child).and_then(tag_of)
                == Some(gimli::DW_TAG_GNU_template_parameter_pack);
            match field {
                Field::Value if is_pack => {}
                _ if has_scope || is_composite => _ = self.shared_entry(parent, child),
                _ => _ = self.new_entry(parent, child),
            }
        }
    }

    fn place_member(&mut self, entry: Entry, member: &Description) {
        let [offset, size, flags] =
            [Field::Offset, Field::Size, Field::Flags].map(|field| number(member, field));
        if flags & flag::BIT_FIELD != 0 {
            self.set(entry, gimli::DW_AT_bit_size, Value::Unsigned(size));
            self.set(entry, gimli::DW_AT_data_bit_offset, Value::Unsigned(offset));
        } else if flags & flag::VIRTUAL != 0 {
            self.set_expression(entry, gimli::DW_AT_data_member_location, &Expression::virtual_base(offset));
            self.set(entry, gimli::DW_AT_virtuality, Value::Unsigned(gimli::DW_VIRTUALITY_virtual.0.into()));
        } else {
            self.set(entry, gimli::DW_AT_data_member_location, Value::Unsigned(offset / 8));
        }
    }

    /// Each member of a variant part is in a variant, with the value that the discriminant then has.
    fn add_variants(&mut self, part: Entry, node: Node) {
        let discriminant = self.metadata.node_field(node, Field::Discriminator);
        if let Some(member) = discriminant.and_then(|member| self.new_entry(part, member)) {
            self.set(part, gimli::DW_AT_discr, Value::Entry(member));
        }
        for member in self.list(node, Field::Elements) {
            let Some(description) = self.metadata.description(member) else { continue };
            if description.kind == DescriptionKind::DerivedType {
                let variant = self.tree.add(part, gimli::DW_TAG_variant);
                self.set_constant(
                    variant,
                    gimli::DW_AT_discr_value,
                    description.get(Field::ExtraData),
                    discriminant.unwrap_or(node),
                );
                self.new_entry(variant, member);
            }
        }
    }

    /// The types in the subroutine type `node`: its result, and then its parameters. `None` is `void`, or `...`.
    pub(super) fn prototype(&self, node: Option<Node>) -> impl Iterator<Item = Option<Node>> + use<'a> {
        let types =
            node.and_then(|node| self.metadata.operands(self.metadata.node_field(node, Field::Types)?));
        types.unwrap_or_default().iter().map(MetadataOperand::as_node)
    }

    fn add_prototype(&mut self, entry: Entry, node: Node) {
        let mut types = self.prototype(Some(node));
        self.refer(entry, gimli::DW_AT_type, types.next().flatten());
        for ty in types {
            let tag = if ty.is_some() {
                gimli::DW_TAG_formal_parameter
            } else {
                gimli::DW_TAG_unspecified_parameters
            };
            let param = self.tree.add(entry, tag);
            self.refer(param, gimli::DW_AT_type, ty);
            let flags = ty.and_then(|ty| self.metadata.number_field(ty, Field::Flags)).unwrap_or(0);
            if flags & flag::ARTIFICIAL != 0 {
                self.set(param, gimli::DW_AT_artificial, Value::Present);
            }
            if flags & flag::OBJECT_POINTER != 0 {
                self.set(entry, gimli::DW_AT_object_pointer, Value::Entry(param));
            }
        }
    }

    fn fill_method(&mut self, entry: Entry, node: Node, method: &Description) {
        self.set(entry, gimli::DW_AT_declaration, Value::Present);
        self.set_external(entry, method);
        method.node(Field::Type).into_iter().for_each(|ty| self.add_prototype(entry, ty));
        self.add_children(entry, node, Field::TemplateParams);
        if let virtuality @ 1.. = number(method, Field::SubprogramFlags) & VIRTUALITY {
            let index = Expression::virtual_index(number(method, Field::VirtualIndex));
            self.set(entry, gimli::DW_AT_virtuality, Value::Unsigned(virtuality));
            self.set_expression(entry, gimli::DW_AT_vtable_elem_location, &index);
            self.refer(entry, gimli::DW_AT_containing_type, method.node(Field::ContainingType));
        }
    }

    /// Sets `attribute` to `value` if that is a number, which has the type of the node `typed`.
    fn set_constant(&mut self, entry: Entry, attribute: gimli::DwAt, value: Option<FieldValue>, typed: Node) {
        let value = match value {
            Some(FieldValue::Number(number)) => Value::Unsigned(number),
            Some(FieldValue::Negative(number)) => Value::Signed(number),
            Some(FieldValue::Node(leaf))
                if let NodeData::Leaf(operand) = self.metadata.node(leaf)
                    && let MetadataOperand::Constant(constant) = &**operand
                    && let ConstantKind::Int(bits) | ConstantKind::Float(bits) = &constant.kind =>
            {
                let signedness = self.signedness_of(typed);
                constant_value(&mut self.tree, bits, signedness)
            }
            _ => return,
        };
        self.set(entry, attribute, value);
    }

    fn signedness_of(&self, typed: Node) -> Signedness {
        let metadata = self.metadata;
        let base = |&node: &Node| {
            metadata.node_field(node, Field::BaseType).or(metadata.node_field(node, Field::Type))
        };
        let mut chain = std::iter::successors(Some(typed), base).take(LONGEST_CHAIN);
        match chain.find_map(|node| metadata.number_field(node, Field::Encoding)).map(|it| DwAte(it as u8)) {
            Some(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char) => Signedness::Signed,
            _ => Signedness::Unsigned,
        }
    }
}

fn constant_value(tree: &mut Tree, bits: &Int, signedness: Signedness) -> Value {
    match (signedness, bits.to_i64(), bits.to_u64()) {
        (Signedness::Signed, Some(number), _) => Value::Signed(number),
        (Signedness::Unsigned, _, Some(number)) => Value::Unsigned(number),
        _ => {
            let mut bytes = bits.to_big(signedness).to_signed_bytes_le();
            bytes.resize(
                bits.width().div_ceil(8) as usize,
                if bits.to_big(signedness) < 0.into() { 0xff } else { 0 },
            );
            Value::Block(tree.keep(&bytes))
        }
    }
}
