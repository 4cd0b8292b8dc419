//! How a function body is written. One that was compact is read back with the same handles in the same order.

use midge_ir::{
    AttachmentsId, Block, Constant, DebugRecord, EntityRef, Function, Notes, Op, Predecessor, SecondaryMap,
    Value, Variable,
};
use smallvec::SmallVec;

use super::codec::{Codec, Reader, Writer};

impl Codec for Function {
    fn write(&self, writer: &mut Writer) {
        writer.put(&self.global()).put(&self.signature).put(&self.personality).put(&self.subprogram);
        writer.put_all(self.locations.values()).put_all(self.loop_hints.values()).put(&self.inlining_depth);
        writer.put(&self.variable_bound()).put(&self.value_bound()).put(&self.block_bound());
        (0..self.variable_bound())
            .for_each(|index| _ = writer.text(self.variable_name(Variable::new(index))));
        self.values().for_each(|value| write_value(self, value, writer));
        let mut last = u32::MAX;
        for block in self.block_ids() {
            writer.put(&self.block_name(block)).put(&self.label(block)).put(&self.loop_id(block));
            // Most instructions follow the one whose id is just below theirs. A step of zero ends the block.
            for inst in self.insts(block) {
                writer.put(&inst.as_u32().wrapping_sub(std::mem::replace(&mut last, inst.as_u32())));
            }
            writer.put(&0u32).put_all(self.incoming(block));
        }
        self.block_ids().flat_map(|block| self.outgoing(block)).for_each(|edge| _ = writer.put(&edge.weight));
        writer.put(&self.has_records());
        if self.has_records() {
            self.instructions()
                .for_each(|inst| _ = writer.put_all(self.records(inst).collect::<SmallVec<[_; 4]>>()));
        }
    }

    fn read(reader: &mut Reader) -> Option<Self> {
        let mut function = Self::new(reader.module, reader.get()?);
        (function.signature, function.personality, function.subprogram) =
            (reader.get()?, reader.get()?, reader.get()?);
        (function.locations, function.loop_hints) = (reader.get_all()?, reader.get_all()?);
        function.inlining_depth = reader.get()?;
        let [variables, values, blocks]: [usize; 3] = reader.get()?;
        function.reserve(values, blocks);
        (0..variables).try_for_each(|_| reader.text().map(|name| _ = function.declare_variable(name)))?;
        (0..values).try_for_each(|index| read_value(&mut function, Value::new(index), reader))?;
        read_blocks(&mut function, blocks, reader)?;
        if reader.get()? {
            for inst in function.instructions().collect::<Vec<_>>() {
                reader
                    .get::<Vec<DebugRecord>>()?
                    .into_iter()
                    .for_each(|record| function.push_record(inst, record));
            }
        }
        Some(function)
    }
}

/// The bits of a value's first byte, which say what follows.
const CONSTANT: u8 = 1;
const LOCATION: u8 = 2;
const ATTACHMENTS: u8 = 4;
const VARIABLE: u8 = 8;
const FACTS: u8 = 16;

fn write_value(function: &Function, value: Value, writer: &mut Writer) {
    let (op, Notes { location, attachments, variable }) = (function.op(value), function.notes(value));
    let start = writer.bytes.len();
    writer.bytes.push(0);
    let constant = if op.is_constant() { function.as_constant(value) } else { None };
    if constant.is_none() {
        writer.put(op).put(&function.ty(value));
        op.visit_inline(|_| {}).into_iter().for_each(|list| _ = writer.put_all(function.list(list)));
    }
    writer.bytes[start] = write_part(writer, CONSTANT, constant)
        | write_part(writer, LOCATION, location.expand())
        | write_part(writer, ATTACHMENTS, Some(attachments).filter(|&set| set != AttachmentsId::NONE))
        | write_part(writer, VARIABLE, variable.expand())
        | write_part(writer, FACTS, function.facts(value).copied());
}

/// Writes `part` if there is one, and then gives its `bit`.
#[inline]
fn write_part(writer: &mut Writer, bit: u8, part: Option<impl Codec>) -> u8 {
    let Some(part) = part else { return 0 };
    writer.put(&part);
    bit
}

#[inline]
fn read_part<T: Codec>(reader: &mut Reader, parts: u8, bit: u8) -> Option<Option<T>> {
    if parts & bit == 0 { Some(None) } else { reader.get().map(Some) }
}

fn read_value(function: &mut Function, value: Value, reader: &mut Reader) -> Option<()> {
    let parts = reader.get()?;
    let made = match read_part::<Constant>(reader, parts, CONSTANT)? {
        Some(constant) => function.constant(constant),
        None => {
            let (mut op, ty): (Op, _) = reader.get()?;
            if let Some(list) = op.map_inline(|operand| operand) {
                *list = function.create_list(&reader.get::<SmallVec<[Value; 8]>>()?);
            }
            match op {
                Op::Param(index) => *function.params().get(index as usize)?,
                _ => function.create(op, ty),
            }
        }
    };
    if made != value {
        return None;
    }
    *function.notes_mut(value) = Notes {
        location: read_part(reader, parts, LOCATION)?.into(),
        attachments: read_part(reader, parts, ATTACHMENTS)?.unwrap_or(AttachmentsId::NONE),
        variable: read_part(reader, parts, VARIABLE)?.into(),
    };
    if let facts @ Some(_) = read_part(reader, parts, FACTS)? {
        function.set_facts(value, facts);
    }
    Some(())
}

fn read_blocks(function: &mut Function, count: usize, reader: &mut Reader) -> Option<()> {
    (0..count).for_each(|_| _ = function.create_block());
    // Edges are added in their order at their destinations. These are the positions that they had at their sources.
    let mut positions: SecondaryMap<Block, SmallVec<[u32; 4]>> = function.block_table();
    let mut last = u32::MAX;
    for block in function.block_ids() {
        function.set_block_name(block, reader.get()?);
        function.set_label(block, reader.get()?);
        function.set_loop_id(block, reader.get()?);
        while let step @ 1.. = reader.get::<u32>()? {
            last = last.wrapping_add(step);
            function.append(block, Value::from_u32(last));
        }
        for edge in reader.get::<SmallVec<[Predecessor; 4]>>()? {
            function.add_edge(edge.block, block);
            positions[edge.block].push(edge.index);
        }
    }
    for (block, positions) in positions.iter_mut() {
        for index in 0..positions.len() {
            while positions[index] as usize != index {
                let home = positions[index] as usize;
                function.swap_edges(block, index, home);
                positions.swap(index, home);
            }
            function.set_weight(block, index, reader.get()?);
        }
    }
    Some(())
}
