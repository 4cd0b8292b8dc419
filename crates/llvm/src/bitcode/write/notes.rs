//! What stands beside instructions: locations, debug records and attachments, and the nodes of its own that a function
//! needs for them.

use midge_ir::{
    AttachmentsId, Constant, DebugOperand, DebugRecord, EntityRef, Int, Location, LoopId, PlainRecord,
    RecordKind, Type, Value,
};
use smallvec::SmallVec;

use super::body::Body;
use super::draft::{Id, Origin, Symbol};
use crate::bitcode::codes::{body, metadata};
use crate::lower::weights;

impl Body<'_, '_> {
    /// Drafts the attachments of the function itself.
    pub fn own_attachments(&mut self) {
        let (draft, set) =
            (&mut self.drafts.attachments, self.piece.module.globals[self.function.global()].attachments);
        if let Some(subprogram) = self.function.subprogram.map(|node| self.piece.node(node)) {
            self.piece.attach(draft, b"dbg", subprogram);
        } else if set == AttachmentsId::NONE {
            return;
        }
        self.piece.attachments(draft, set);
        draft.end(metadata::ATTACHMENT);
    }

    /// Drafts what follows the record of `inst`.
    #[inline(always)]
    pub fn notes(&mut self, inst: Value) {
        let (function, notes) = (self.function, self.function.notes(inst));
        if let Some(location) = notes.location.expand() {
            self.locate(location);
        }
        if function.has_records() {
            function.records(inst).for_each(|record| self.debug_record(record));
        }
        if function.next_inst(inst).is_none() {
            let edge_notes = [self.weights(), function.loop_id(self.block).map(|id| self.loop_node(id))];
            self.attachments(notes.attachments, edge_notes);
        } else if notes.attachments != AttachmentsId::NONE {
            self.attachments(notes.attachments, [None; 2]);
        }
    }

    /// Attaches `set` to the instruction in hand, and the nodes of its weights and of its loop.
    fn attachments(&mut self, set: AttachmentsId, edge_notes: [Option<Id>; 2]) {
        if set == AttachmentsId::NONE && edge_notes.iter().all(Option::is_none) {
            return;
        }
        let draft = self.drafts.attachments.count(self.instruction_count);
        self.piece.attachments(draft, set);
        for (kind, id) in [&b"prof"[..], b"llvm.loop"].into_iter().zip(edge_notes) {
            id.into_iter().for_each(|id| self.piece.attach(draft, kind, id));
        }
        draft.end(metadata::ATTACHMENT);
    }

    #[inline]
    fn locate(&mut self, location: Location) {
        if self.location.replace(location) == Some(location) {
            return self.drafts.instructions.end(body::SAME_LOCATION);
        }
        let data = &self.function.locations[location];
        let (scope, call) =
            (self.piece.node(data.scope), data.inlined_at.map(|call| self.location_node(call)));
        self.drafts.instructions.number(data.line).number(data.column).optional(Some(scope)).optional(call);
        self.drafts.instructions.number(data.implicit).end(body::LOCATION);
    }

    /// The id of the node of the function's own that has just been drafted.
    fn count_node(&mut self) -> Id {
        self.node_count += 1;
        Origin::Own.plus(self.node_count - 1)
    }

    /// Drafts a node with these operands.
    fn tuple(&mut self, code: u32, operands: impl IntoIterator<Item = Id>) -> Id {
        operands.into_iter().fold(&mut self.drafts.metadata, |draft, id| draft.optional(Some(id))).end(code);
        self.count_node()
    }

    /// The node for `location`. The calls around it get theirs first.
    fn location_node(&mut self, location: Location) -> Id {
        let function = self.function;
        let chain =
            std::iter::successors(Some(location), |&inner| function.locations[inner].inlined_at.expand());
        let new: SmallVec<[Location; 8]> =
            chain.take_while(|&link| self.numbers.locations[link].is_none()).collect();
        for &link in new.iter().rev() {
            let data = &function.locations[link];
            let call = data.inlined_at.expand().and_then(|call| self.numbers.locations[call]);
            self.piece.define_location(&mut self.drafts.metadata, data, call);
            self.numbers.locations[link] = Some(self.count_node());
        }
        self.numbers.locations[location].expect("it has been drafted")
    }

    fn loop_node(&mut self, id: LoopId) -> Id {
        if let Some(known) = self.numbers.loops[id] {
            return known;
        }
        let hints = &self.function.loop_hints[id];
        let mut operands: SmallVec<[Id; 8]> =
            hints.range.iter().map(|&end| self.location_node(end)).collect();
        operands.extend(hints.properties.iter().map(|&property| self.piece.node(property)));
        operands.insert(0, Origin::Own.plus(self.node_count));
        let node = self.tuple(metadata::DISTINCT_TUPLE, operands);
        *self.numbers.loops[id].insert(node)
    }

    /// The node of the weights of the edges out of the block in hand, if they have any.
    #[inline]
    fn weights(&mut self) -> Option<Id> {
        let weights = weights(self.function, self.block)?
            .map(|weight| Symbol::Constant(Int::new(32, weight.into()).into()));
        let symbols = std::iter::once(Symbol::Text(b"branch_weights")).chain(weights);
        let operands: SmallVec<[Id; 8]> = symbols.map(|symbol| self.piece.symbols.id(symbol)).collect();
        Some(self.tuple(metadata::TUPLE, operands))
    }

    fn debug_record(&mut self, record: &DebugRecord) {
        let module = self.piece.module;
        let plain = PlainRecord::new(module, self.function, record);
        let (location, variable) = (self.location_node(record.location), self.piece.node(record.variable));
        let computation =
            plain.computation.clone().map(|expression| module.metadata.intern_expression(expression));
        let Some(expression) = computation.or(record.expression.expand()).map(|node| self.piece.node(node))
        else {
            self.drafts.instructions.id(location).id(variable).end(body::RECORD_LABEL);
            return;
        };
        let values: SmallVec<[(Type, Id); 2]> =
            plain.values().map(|operand| self.debug_value(operand)).collect();
        self.plain(location).plain(variable).plain(expression);
        let value = match values[..] {
            [(_, id)] if !plain.is_list && record.kind == RecordKind::Value && !self.is_ahead(id) => {
                return self.distance(id).drafts.instructions.end(body::RECORD_SIMPLE_VALUE);
            }
            [only] if !plain.is_list => self.wrap(only),
            _ => {
                let ids: SmallVec<[Id; 2]> = values.iter().map(|&value| self.wrap(value)).collect();
                ids.into_iter().for_each(|id| _ = self.drafts.metadata.id(id));
                self.tuple(metadata::ARGUMENT_LIST, [])
            }
        };
        self.plain(value);
        let code = match record.kind {
            RecordKind::Value | RecordKind::Label => body::RECORD_VALUE,
            RecordKind::Declare => body::RECORD_DECLARE,
            RecordKind::DeclareValue => body::RECORD_DECLARE_VALUE,
            RecordKind::Assign { id, address_expression } => {
                let address = self.debug_value(plain.address);
                let ids = [self.piece.node(id), self.piece.node(address_expression), self.wrap(address)];
                ids.into_iter().fold(&mut *self, Self::plain);
                body::RECORD_ASSIGN
            }
        };
        self.drafts.instructions.end(code);
    }

    /// The type and id of what `operand` stands for, which is poison if that has gone.
    fn debug_value(&mut self, operand: &DebugOperand) -> (Type, Id) {
        let function = self.function;
        match operand {
            &DebugOperand::Value(value)
                if let value = function.resolve(value)
                    && (self.numbers.values[value.index()].is_some() || function.op(value).is_constant()) =>
            {
                (function.ty(value), self.id(value))
            }
            DebugOperand::Constant(constant) if !self.piece.selection.is_dangling(constant) => {
                (constant.ty, self.piece.constant(constant))
            }
            _ => (Type::POINTER, self.piece.constant(&Constant::poison(Type::POINTER))),
        }
    }

    /// A value as metadata.
    fn wrap(&mut self, (ty, value): (Type, Id)) -> Id {
        self.drafts.metadata.id(self.piece.ty(ty)).id(value).end(metadata::VALUE);
        self.count_node()
    }
}
