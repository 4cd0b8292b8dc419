//! A function's definition: its blocks, operands and attachments.

use midge_ir::{AttachmentsId, Block, Function, Op, Predecessor, Type, Value};

use super::names::Names;
use super::printer::Printer;
use crate::lower::{LocalNodes, order_incoming, weights};
use crate::spelling::{Number, Spell};

/// The printer of one body.
pub struct BodyPrinter<'a, 'body> {
    pub printer: &'body mut Printer<'a>,
    pub function: &'body Function,
    names: &'body Names,
    nodes: &'body LocalNodes,
    /// The block in hand.
    pub block: Block,
    /// The edges into it, each with its position, in the order of the text. It is only kept for phis.
    pub incoming: Vec<(Predecessor, usize)>,
}

impl Printer<'_> {
    /// The definition of `function`, and then those of its own metadata.
    pub fn definition(&mut self, function: &Function, nodes: &LocalNodes, names: &mut Names) {
        let data = &self.module.globals[function.global()];
        names.assign(self.module, function);
        self.put("define").header(data, function.signature, |printer, position| {
            names.copy(names.value(function.params()[position]).unwrap_or_default(), printer.out.put(" "));
        });
        if let Some(personality) = &function.personality {
            self.put(" personality ").typed_constant(personality);
        }
        if let Some(subprogram) = function.subprogram {
            self.put(" !dbg ").node(subprogram);
        }
        self.attachments(" ", data.attachments).put(" {\n");
        let mut body = BodyPrinter::new(self, function, names, nodes);
        function.blocks().for_each(|block| body.print_block(block));
        self.put("}\n").local_nodes(function, nodes);
    }
}

impl<'a, 'body> BodyPrinter<'a, 'body> {
    pub fn new(
        printer: &'body mut Printer<'a>,
        function: &'body Function,
        names: &'body Names,
        nodes: &'body LocalNodes,
    ) -> Self {
        Self { printer, function, names, nodes, block: function.entry(), incoming: Vec::new() }
    }

    #[inline(always)]
    pub fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.printer.put(text);
        self
    }

    #[inline(always)]
    pub fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        if condition { self.put(text) } else { self }
    }

    #[inline(always)]
    pub fn number(&mut self, number: impl Number) -> &mut Self {
        self.printer.number(number);
        self
    }

    #[inline(always)]
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        self.printer.ty(ty);
        self
    }

    /// `value` without its type.
    #[inline(always)]
    pub fn value(&mut self, value: Value) -> &mut Self {
        match self.names.value(value) {
            Some(spelling) => self.names.copy(spelling, &mut self.printer.out),
            None => self.unnamed_value(value),
        }
        self
    }

    fn unnamed_value(&mut self, value: Value) {
        let (function, ty) = (self.function, self.function.ty(value));
        match *function.op(value) {
            Op::Int(word) if let Some(width @ 2..) = ty.int_width() => {
                self.printer.number((word.get() as i64) << (64 - width) >> (64 - width))
            }
            Op::Int(word) => self.printer.put(if word.get() == 0 { "false" } else { "true" }),
            Op::Global { global, offset } => self.printer.global_address(global, offset.into(), ty),
            Op::Constant(id) => self.printer.constant(function.constant_data(id)),
            Op::Forward(_) => self.value(function.resolve(value)).printer,
            _ if let Some(constant) = function.as_constant(value) => self.printer.constant(&constant),
            // Only a broken function gets here, and this shows where it is broken.
            _ => self.printer.put("%<missing ").put(value.to_string()).put(">"),
        };
    }

    /// `value` after its type.
    pub fn operand(&mut self, value: Value) -> &mut Self {
        self.ty(self.function.ty(value)).put(" ").value(value)
    }

    /// Each of `values` after its type, with commas between them.
    pub fn operands(&mut self, values: &[Value]) -> &mut Self {
        values
            .iter()
            .enumerate()
            .fold(self, |body, (position, &value)| body.put_if(position > 0, ", ").operand(value))
    }

    #[inline(always)]
    pub fn block_name(&mut self, block: Block) -> &mut Self {
        self.names.copy(self.names.block(block), &mut self.printer.out);
        self
    }

    /// `label %name` for successor number `position` of the block in hand.
    #[inline]
    pub fn successor(&mut self, position: usize) -> &mut Self {
        match self.function.outgoing(self.block).get(position) {
            Some(edge) => self.put("label ").block_name(edge.block),
            None => self.put("label %<missing>"),
        }
    }

    /// The successors at `positions`, in square brackets.
    pub fn successors(&mut self, positions: std::ops::Range<usize>) -> &mut Self {
        let first = positions.start;
        positions
            .fold(self.put("["), |body, position| body.put_if(position > first, ", ").successor(position))
            .put("]")
    }

    /// Makes `block` the one in hand.
    #[inline]
    pub fn enter(&mut self, block: Block) {
        self.block = block;
        order_incoming(self.function, block, &mut self.incoming);
    }

    /// `inst` after the name of its result, if it has one.
    #[inline(always)]
    pub fn assignment(&mut self, inst: Value) -> &mut Self {
        if let Some(spelling) = self.names.value(inst) {
            self.names.copy(spelling, &mut self.printer.out);
            self.put(" = ");
        }
        self.instruction(inst);
        self
    }

    fn print_block(&mut self, block: Block) {
        let (function, name) = (self.function, self.names.bare_block(block));
        if block != function.entry() {
            self.put("\n").put(name).put(":\n");
        } else if !name[0].is_ascii_digit() {
            self.put(name).put(":\n");
        }
        self.enter(block);
        for inst in function.insts(block) {
            if function.has_records() {
                function
                    .records(inst)
                    .for_each(|record| self.record(record, self.nodes.location(record.location)));
            }
            self.put("  ").assignment(inst).notes(inst);
            if function.next_inst(inst).is_none() {
                self.edge_notes();
            }
            self.put("\n");
        }
    }

    #[inline]
    fn notes(&mut self, inst: Value) {
        let notes = self.function.notes(inst);
        if let Some(location) = notes.location.expand() {
            let number = self.nodes.location(location);
            self.put(", !dbg !").number(number);
        }
        if notes.attachments != AttachmentsId::NONE {
            self.printer.instruction_attachments(notes.attachments);
        }
    }

    /// The weights and the loop that belong on the terminator of the block in hand.
    fn edge_notes(&mut self) {
        if let Some(weights) = weights(self.function, self.block) {
            self.put(", !prof !{!\"branch_weights\"");
            weights.fold(&mut *self, |body, weight| body.put(", i32 ").number(weight)).put("}");
        }
        if let Some(id) = self.function.loop_id(self.block) {
            let number = self.nodes.loop_id(id);
            self.put(", !llvm.loop !").number(number);
        }
    }

    /// Whether `value` is a constant, a parameter or an instruction in a block.
    pub fn can_spell(&self, value: Value) -> bool {
        self.names.value(value).is_some() || self.function.op(value).is_constant()
    }
}
