//! Blocks of metadata.
//!
//! The module has one block, and each function may have another whose ids follow on. Records refer to later ones, so a
//! block is first only indexed. Once all are, each node knows its handle, and the nodes can be made in parallel.

use midge_ir::{
    AttachmentKind, AttachmentsId, ConstantKind, DebugExpression, DescriptionKind, EntityRef, FieldStack,
    KnownAttachment, LocationData, MetadataOperand, Module, Node, NodeData, Text, Type,
};
use smallvec::SmallVec;

use super::Context;
use super::constants::{Scope, refuse_assembly};
use super::record::{Record, Records};
use super::stream::{Bits, Extent};
use crate::bitcode::codes::{EXPRESSION_VERSION, metadata};
use crate::bitcode::layouts::kind_of;
use crate::build::{Result, fault};

/// About how many bits a block has for each id, and for each operand of a node.
const BITS_PER_ITEM: usize = 80;
const BITS_PER_OPERAND: usize = 16;

/// What a metadata id stands for.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Text(&'a [u8]),
    /// The node of this record in [`Table::nodes`].
    Listed(u32),
    /// An expression, which refers to nothing and so is interned at once.
    Inline(Node),
    /// A constant, parameter or instruction, by its value id.
    Value(u32, Type),
    /// The `DIArgList` of this record in [`Table::others`].
    List(u32),
}

/// The index of one block.
#[derive(Default)]
pub struct Table<'a> {
    items: Vec<Item<'a>>,
    /// The records of the nodes that the module lists.
    pub nodes: Records,
    /// The handle of the first of those.
    pub first_node: usize,
    /// The records of lists of arguments, of named lists and of attachments to globals.
    pub others: Records,
    /// Whether it has a subprogram, as that of a function with debug information usually does.
    pub has_subprogram: bool,
}

impl<'a> Table<'a> {
    pub const EMPTY: &'static Table<'static> = &Table {
        items: Vec::new(),
        nodes: Records::EMPTY,
        first_node: 0,
        others: Records::EMPTY,
        has_subprogram: false,
    };

    /// How many ids it has.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Adds what the block at `extent` holds.
    pub fn index(
        &mut self,
        module: &Module,
        context: &Context<'a>,
        extent: Extent,
        operands: &mut Vec<u64>,
    ) -> Result<()> {
        let mut block = context.stream.open(extent);
        let (items, words) = (block.bits_left() / BITS_PER_ITEM, block.bits_left() / BITS_PER_OPERAND);
        self.items.reserve(items);
        self.nodes.reserve(items, words);
        while let Some(mut record) = block.next_record(operands)? {
            let item = match record.code {
                metadata::STRINGS => {
                    self.add_strings(record, block.blob).ok_or_else(|| record.invalid("table of strings"))?;
                    continue;
                }
                metadata::INDEX | metadata::INDEX_OFFSET => continue,
                metadata::NAME | metadata::NAMED_LIST | metadata::GLOBAL_ATTACHMENT => {
                    self.others.push(record);
                    continue;
                }
                metadata::VALUE => {
                    let ty = *record.pick(&context.types, "type")?;
                    Item::Value(record.number("value")?, ty)
                }
                metadata::ARGUMENT_LIST => {
                    self.others.push(record);
                    Item::List(self.others.len() as u32 - 1)
                }
                metadata::EXPRESSION => {
                    let is_current = record.next()? >> 1 == EXPRESSION_VERSION;
                    let expression = DebugExpression::from_elements(record.operands).filter(|_| is_current);
                    Item::Inline(
                        module
                            .metadata
                            .intern_expression(expression.ok_or_else(|| record.invalid("expression"))?),
                    )
                }
                code => {
                    self.has_subprogram |= kind_of(code) == Some(DescriptionKind::Subprogram);
                    self.nodes.push(record);
                    Item::Listed(self.nodes.len() as u32 - 1)
                }
            };
            self.items.push(item);
        }
        Ok(())
    }

    /// The blob has the length of each string, and then from an offset on all their bytes.
    fn add_strings(&mut self, mut record: Record<'_>, blob: &'a [u8]) -> Option<()> {
        let [count, offset] = record.several().ok()?;
        let (lengths, mut bytes) = blob.split_at_checked(offset.try_into().ok()?)?;
        (count <= lengths.len() as u64 * 8 / 6).then_some(())?;
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            self.items.push(Item::Text(bytes.split_off(..usize::try_from(lengths.variable(6)).ok()?)?));
        }
        Some(())
    }
}

/// The metadata that one function, or the module, can refer to.
#[derive(Clone, Copy)]
pub struct Nodes<'a> {
    pub module: &'a Module,
    pub shared: &'a Table<'a>,
    pub own: &'a Table<'a>,
    pub constants: Scope<'a>,
}

impl<'a> Nodes<'a> {
    /// What `id` stands for, and the table that has it.
    #[inline(always)]
    pub fn item(&self, at: usize, id: u64) -> Result<(Item<'a>, &'a Table<'a>)> {
        let id = usize::try_from(id).unwrap_or(usize::MAX);
        let (table, position) =
            id.checked_sub(self.shared.items.len()).map_or((self.shared, id), |own| (self.own, own));
        let item = table
            .items
            .get(position)
            .ok_or_else(|| fault(at, "a record names metadata that is not defined"))?;
        Ok((*item, table))
    }

    /// The node with this id.
    #[inline(always)]
    pub fn node(&self, at: usize, id: u64) -> Result<Node> {
        match self.item(at, id)? {
            (Item::Listed(position), table) => Ok(Node::new(table.first_node + position as usize)),
            (Item::Inline(node), _) => Ok(node),
            _ => Err(fault(at, "a record needs a node, and names other metadata")),
        }
    }

    /// The metadata whose id is one less than `encoded`, or else null.
    #[inline(always)]
    pub fn operand(&self, at: usize, encoded: u64) -> Result<MetadataOperand> {
        let Some(id) = encoded.checked_sub(1) else { return Ok(MetadataOperand::Null) };
        Ok(match self.item(at, id)?.0 {
            Item::Text(text) => MetadataOperand::String(self.constants.budget.copy(text)?.into()),
            Item::Value(value, _) => match self.constants.find(value.into())? {
                Some(term) => {
                    MetadataOperand::Constant(refuse_assembly(at, term)?.clone().into_constant(at)?)
                }
                None => return Err(fault(at, "a local value can only be metadata in debug information")),
            },
            _ => MetadataOperand::Node(self.node(at, id)?),
        })
    }

    /// The node, string or constant with this id, as a node.
    #[inline(always)]
    pub fn any(&self, at: usize, id: u64) -> Result<Node> {
        match self.item(at, id)?.0 {
            Item::Text(_) | Item::Value(..) => self.leaf(at, id),
            _ => self.node(at, id),
        }
    }

    #[inline(never)]
    fn leaf(&self, at: usize, id: u64) -> Result<Node> {
        Ok(self.module.metadata.intern(NodeData::Leaf(Box::new(self.operand(at, id + 1)?))))
    }

    /// The node that `record` defines.
    #[inline(always)]
    pub fn define(&self, mut record: Record<'_>, fields: &mut FieldStack) -> Result<NodeData> {
        match record.code {
            metadata::TUPLE | metadata::DISTINCT_TUPLE => {
                self.tuple(record, record.code == metadata::DISTINCT_TUPLE)
            }
            metadata::LOCATION => {
                let [distinct, line, column, scope, call] = record.several()?;
                let data = self.location(record.at, [line, column, scope, call, record.optional()])?;
                Ok(NodeData::Location(LocationData { distinct: distinct != 0, ..data }))
            }
            code => {
                let kind = kind_of(code).ok_or_else(|| record.unknown("metadata"))?;
                self.description(record, kind, fields).map(NodeData::Description)
            }
        }
    }

    /// The tuple of what is left of `record`.
    pub fn tuple(&self, record: Record<'_>, distinct: bool) -> Result<NodeData> {
        let mut operands = Vec::with_capacity(record.operands.len());
        for &encoded in record.operands {
            operands.push(self.operand(record.at, encoded)?);
        }
        Ok(NodeData::Tuple { operands: operands.into(), distinct })
    }

    /// The location with these operands. The id of the call is one too high, so that zero can stand for none.
    #[inline(always)]
    pub fn location(
        &self,
        at: usize,
        [line, column, scope, call, implicit]: [u64; 5],
    ) -> Result<LocationData<Node>> {
        Ok(LocationData {
            line: line as u32,
            // As in LLVM, a column that is too large is unknown.
            column: column.try_into().unwrap_or(0),
            implicit: implicit != 0,
            distinct: false,
            scope: self.node(at, scope)?,
            inlined_at: call.checked_sub(1).map(|call| self.node(at, call)).transpose()?.into(),
        })
    }

    /// The kinds and nodes that alternate in what is left of `record`.
    pub fn attachments(
        &self,
        kinds: &[Option<Kind>],
        mut record: Record<'_>,
    ) -> Result<SmallVec<[(Kind, Node); 4]>> {
        let mut attached = SmallVec::new();
        while !record.is_empty() {
            let kind = record
                .pick(kinds, "kind of attachment")?
                .ok_or_else(|| record.invalid("kind of attachment"))?;
            attached.push((kind, self.node(record.at, record.next()?)?));
        }
        Ok(attached)
    }
}

/// A kind of attachment, and whether it is one that may become part of a body instead.
#[derive(Clone, Copy)]
pub struct Kind {
    pub attachment: AttachmentKind,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Debug,
    Loop,
    Profile,
    Other,
}

/// The kinds of attachment that `records` name, each at its number.
pub fn read_kinds(module: &Module, records: &Records) -> Result<Vec<Option<Kind>>> {
    let mut kinds = vec![None; records.len()];
    for mut record in records.iter().filter(|record| record.code == metadata::KIND) {
        let (number, name): (usize, _) = (record.number("kind of attachment")?, record.text());
        let role = match &*name {
            b"dbg" => Role::Debug,
            b"llvm.loop" => Role::Loop,
            b"prof" => Role::Profile,
            _ => Role::Other,
        };
        let known = KnownAttachment::from_keyword(&name).map(AttachmentKind::Known);
        let slot = kinds.get_mut(number).filter(|_| !name.is_empty());
        let attachment = known.unwrap_or_else(|| AttachmentKind::Other(module.symbols.intern(name)));
        *slot.ok_or_else(|| record.invalid("kind of attachment"))? = Some(Kind { attachment, role });
    }
    Ok(kinds)
}

/// What the module's block says beside its nodes.
#[derive(Default)]
pub struct Roots {
    pub named: Vec<(Text, Vec<Node>)>,
    pub attachments: Vec<(midge_ir::Global, AttachmentsId)>,
}

impl Roots {
    pub fn read(nodes: &Nodes<'_>, kinds: &[Option<Kind>]) -> Result<Self> {
        let (mut roots, mut name) = (Self::default(), Text::default());
        for mut record in nodes.shared.others.iter() {
            match record.code {
                metadata::NAME => name = record.text(),
                metadata::NAMED_LIST if name.is_empty() => {
                    return Err(record.fault("a list of metadata has no name"));
                }
                metadata::NAMED_LIST => {
                    let list =
                        record.operands.iter().map(|&id| nodes.node(record.at, id)).collect::<Result<_>>()?;
                    roots.named.push((std::mem::take(&mut name), list));
                }
                metadata::GLOBAL_ATTACHMENT => {
                    let ConstantKind::Global { global, offset: 0 } =
                        nodes.constants.constant(record.at, record.next()?)?.kind
                    else {
                        return Err(record.invalid("global"));
                    };
                    let set = nodes
                        .attachments(kinds, record)?
                        .iter()
                        .map(|(kind, node)| (kind.attachment, *node))
                        .collect();
                    roots.attachments.push((global, nodes.module.metadata.attachments.intern(set)));
                }
                _ => {}
            }
        }
        Ok(roots)
    }
}
