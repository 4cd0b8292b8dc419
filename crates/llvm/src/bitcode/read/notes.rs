//! What stands beside instructions: locations, debug records, attachments and names.

use midge_ir::{
    AttachmentKind, Block, DebugOperand, DebugRecord, EntityRef, Global, Location, Node, Op, RecordKind,
    Value,
};
use smallvec::SmallVec;

use super::body::Body;
use super::constants::refuse_assembly;
use super::metadata::{Item, Role};
use super::operands::Operand;
use super::record::Record;
use super::stream::Extent;
use crate::bitcode::codes::{body, metadata, single};
use crate::build::{Builder, Result, check_value_type};

/// A debug record that lacks only its location.
pub struct DebugCall {
    kind: RecordKind,
    variable: Node,
    expression: Option<Node>,
    operands: SmallVec<[DebugOperand; 1]>,
    is_list: bool,
}

impl DebugCall {
    fn at(self, location: Location) -> DebugRecord {
        let Self { kind, variable, expression, operands, is_list } = self;
        DebugRecord { kind, variable, expression: expression.into(), operands, is_list, location }
    }
}

impl Body<'_> {
    /// Gives the last instruction the location that `record` states or repeats.
    #[inline(always)]
    pub fn locate(&mut self, mut record: Record<'_>) -> Result<()> {
        if record.code == body::LOCATION {
            let [line, column, scope, call] = record.several()?;
            let data = self
                .nodes
                .location(record.at, [line, column, scope.wrapping_sub(1), call, record.optional()])?;
            self.location = Some(self.builder.copy_location(record.at, &data)?);
        }
        let location = self.location.ok_or_else(|| record.invalid("location"))?;
        match self.debug_call {
            Some(_) => self.builder.records.extend(self.debug_call.take().map(|call| call.at(location))),
            None => self.builder.locate(location),
        }
        Ok(())
    }

    /// Puts the debug record that `record` defines before the last instruction.
    #[inline(never)]
    pub fn debug_record(&mut self, mut record: Record<'_>) -> Result<()> {
        let (at, [location, variable]) = (record.at, record.several()?);
        let location = self.builder.location(at, self.nodes.node(at, location)?)?;
        let call = match record.code {
            body::RECORD_LABEL => self.label(at, variable)?,
            body::RECORD_SIMPLE_VALUE => {
                let (expression, value) = (self.nodes.node(at, record.next()?)?, self.mention(&mut record)?);
                let operands = [self.debug_value(value)?].into();
                DebugCall {
                    kind: RecordKind::Value,
                    expression: Some(expression),
                    operands,
                    ..self.label(at, variable)?
                }
            }
            code => {
                let [expression, value] = record.several()?;
                let mut call = self.variable(at, [value, variable, expression])?;
                match code {
                    body::RECORD_DECLARE => call.kind = RecordKind::Declare,
                    body::RECORD_DECLARE_VALUE => call.kind = RecordKind::DeclareValue,
                    body::RECORD_ASSIGN => {
                        let [id, expression, address] = record.several()?;
                        self.assign(at, &mut call, [id, address, expression])?;
                    }
                    _ => {}
                }
                call
            }
        };
        self.builder.precede_statement(at, call.at(location))
    }

    /// Keeps the debug record that a call of `intrinsic` stands for. `record` has its arguments left.
    pub fn call_debug_intrinsic(&mut self, record: Record<'_>, intrinsic: Global) -> Result<()> {
        let (at, name) = (record.at, self.module.globals[intrinsic].name.bytes());
        let id = |&distance: &u64| u64::from(self.next_id().wrapping_sub(distance as u32));
        let arguments: SmallVec<[u64; 6]> = record.operands.iter().map(id).collect();
        self.debug_call = Some(match (name, &arguments[..]) {
            (b"llvm.dbg.label", &[label]) => self.label(at, label)?,
            (b"llvm.dbg.value", &[a, b, c]) => self.variable(at, [a, b, c])?,
            (b"llvm.dbg.declare", &[a, b, c]) => {
                DebugCall { kind: RecordKind::Declare, ..self.variable(at, [a, b, c])? }
            }
            (b"llvm.dbg.assign", &[a, b, c, d, e, f]) => {
                let mut call = self.variable(at, [a, b, c])?;
                self.assign(at, &mut call, [d, e, f]).map(|()| call)?
            }
            _ => return Err(record.fault("a call of a debug intrinsic has the wrong arguments")),
        });
        Ok(())
    }

    #[inline(always)]
    fn label(&self, at: usize, label: u64) -> Result<DebugCall> {
        let (variable, operands) = (self.nodes.node(at, label)?, SmallVec::new());
        Ok(DebugCall { kind: RecordKind::Label, variable, expression: None, operands, is_list: false })
    }

    /// The record of the value of a variable, from three ids of metadata.
    #[inline(always)]
    fn variable(&mut self, at: usize, [value, variable, expression]: [u64; 3]) -> Result<DebugCall> {
        let expression = Some(self.nodes.node(at, expression)?);
        let mut call = DebugCall { kind: RecordKind::Value, expression, ..self.label(at, variable)? };
        if let (Item::List(position), table) = self.nodes.item(at, value)? {
            let ids = table.others.get(position as usize).operands;
            self.context.budget.spend(ids.len())?;
            call.operands = ids.iter().map(|&id| self.debug_operand(at, id)).collect::<Result<_>>()?;
            call.is_list = true;
        } else {
            call.operands.push(self.debug_operand(at, value)?);
        }
        Ok(call)
    }

    /// Makes `call` the record of an assignment, from three more ids.
    fn assign(&mut self, at: usize, call: &mut DebugCall, [id, address, expression]: [u64; 3]) -> Result<()> {
        call.kind = RecordKind::Assign {
            id: self.nodes.node(at, id)?,
            address_expression: self.nodes.node(at, expression)?,
        };
        call.operands.push(self.debug_operand(at, address)?);
        Ok(())
    }

    /// The value that the metadata `id` wraps. Any other metadata says that the value has gone.
    #[inline(always)]
    fn debug_operand(&mut self, at: usize, id: u64) -> Result<DebugOperand> {
        let Item::Value(id, ty) = self.nodes.item(at, id)?.0 else { return Ok(DebugOperand::Gone) };
        check_value_type(self.module, at, ty)?;
        self.debug_value(Operand { id, ty })
    }

    #[inline(always)]
    fn debug_value(&mut self, operand: Operand) -> Result<DebugOperand> {
        match self.term(operand.id)? {
            Some(term) => Ok(Builder::debug_constant(refuse_assembly(self.builder.at, term)?.clone())),
            None => self.value(operand).map(DebugOperand::Value),
        }
    }

    /// Reads the attachments of the function and of its instructions.
    #[inline(never)]
    pub fn attachments(&mut self, extent: Extent, operands: &mut Vec<u64>) -> Result<()> {
        let mut block = self.context.stream.open(extent);
        self.locals.lone_attachments.resize(self.context.metadata.len(), None);
        while let Some(record) = block.next_record(operands)? {
            // Most records give a load or a store one of a few type tags.
            if let (metadata::ATTACHMENT, &[number, kind, id]) = (record.code, record.operands)
                && let Some(&Some((known, set))) = self.locals.lone_attachments.get(id as usize)
                && let Some(inst) =
                    self.locals.instructions.get(number as usize).and_then(|inst| inst.expand())
                && known == kind
            {
                self.builder.function.notes_mut(inst).attachments = set;
            } else {
                self.attach(record)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn attach(&mut self, mut record: Record<'_>) -> Result<()> {
        if record.code != metadata::ATTACHMENT {
            return Err(record.unknown("attachment"));
        }
        // Those of the function come in pairs, and those of an instruction follow its number.
        let is_of_function = record.operands.len().is_multiple_of(2);
        let inst = if is_of_function {
            None
        } else {
            record.pick(&self.locals.instructions, "instruction")?.expand()
        };
        let (mut set, mut is_plain) = (SmallVec::<[(AttachmentKind, Node); 4]>::new(), true);
        for (kind, node) in self.nodes.attachments(&self.context.attachment_kinds, record)? {
            is_plain &= kind.role == Role::Other;
            match (kind.role, inst) {
                (Role::Debug, None) if is_of_function => self.builder.function.subprogram = Some(node),
                (Role::Debug, _) => return Err(record.invalid("kind of attachment")),
                (Role::Loop, Some(inst)) if let Some(block) = self.block_ended_by(inst) => {
                    self.builder.set_loop(block, record.at, node)?;
                }
                (Role::Profile, Some(inst))
                    if self
                        .block_ended_by(inst)
                        .is_some_and(|block| self.builder.weigh_edges(block, node)) => {}
                _ => set.push((kind.attachment, node)),
            }
        }
        let set = self.locals.attachments.intern(self.module, &set);
        if let (true, &[kind, id]) = (is_plain, record.operands)
            && let Some(lone) = self.locals.lone_attachments.get_mut(id as usize)
        {
            *lone = Some((kind, set));
        }
        match inst {
            Some(inst) => self.builder.function.notes_mut(inst).attachments = set,
            None if is_of_function => _ = self.start.attachments.set(set),
            None => {}
        }
        Ok(())
    }

    fn block_ended_by(&self, inst: Value) -> Option<Block> {
        self.builder.function.block_of(inst).filter(|_| self.builder.function.op(inst).is_terminator())
    }

    /// Reads the names of values and blocks, and gives them out in the order of the text.
    pub fn names(&mut self, extent: Extent) -> Result<()> {
        let records = self.context.stream.records(extent)?;
        let mut named = Vec::with_capacity(records.len());
        for mut record in records.iter() {
            let number = record.number::<u32>("value or block")?;
            // A block comes before its first value.
            let (id, block) = match record.code {
                single::VALUE_NAME => (Some(number), u32::MAX),
                single::BLOCK_NAME => (self.locals.block_starts.get(number as usize).copied(), number),
                _ => return Err(record.unknown("name")),
            };
            named.push((id.ok_or_else(|| record.invalid("block"))?, block, record));
        }
        named.sort_unstable_by_key(|&(id, block, _)| (id, block));
        let mut name = Vec::new();
        for (id, block, record) in named.into_iter().filter(|entry| !entry.2.is_empty()) {
            name.clear();
            name.extend(record.operands.iter().map(|&byte| byte as u8));
            let value = self.local(id).filter(|&value| !self.builder.function.op(value).is_constant());
            let function = &mut self.builder.function;
            match (record.code, value) {
                _ if name.contains(&0) => return Err(record.fault("a name cannot hold a zero byte")),
                (single::BLOCK_NAME, _) => {
                    let variable = function.declare_variable(&name);
                    function.set_block_name(Block::new(block as usize), Some(variable));
                }
                (_, Some(param)) if matches!(function.op(param), Op::Param(_)) => {
                    _ = function.declare_parameter(param, &name)
                }
                (_, Some(inst)) => {
                    function.notes_mut(inst).variable = function.declare_variable(&name).into()
                }
                (_, None) => return Err(record.invalid("value")),
            }
        }
        Ok(())
    }
}
