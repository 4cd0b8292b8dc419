//! Carrying out a plan within the IR, with a stack slot for each register.

use midge_ir::{Access, Function, Module, Op, SlotKind, Type, Value};
use smallvec::SmallVec;

use super::{Move, Plan, Register, Source};

struct Slots<'a> {
    plan: &'a Plan,
    slots: Vec<(Value, Access)>,
}

/// Replaces the phis of `function` by loads and stores.
pub(super) fn carry_out(function: &mut Function, module: &Module, plan: &Plan) {
    let insts: Vec<Value> = function.all_insts().collect();
    let (start, pointer) = (insts[0], Type::pointer(module.types.layout().stack_space));
    let count = function.int(Type::I32, 1);
    let slots = plan.registers().iter().map(|&element| {
        let align = module.types.align(element);
        let slot = Op::Alloca { element, count, align, kind: SlotKind::Plain };
        (function.insert_op(start, slot, pointer), Access::plain(align))
    });
    let slots = Slots { plan, slots: slots.collect() };
    for param in function.params().to_vec() {
        slots.write_home(function, start, param);
    }
    for block in function.block_ids() {
        if !plan.on_entry(block).is_empty() {
            let first = function.first_non_phi(block);
            let anchor = function.next_inst(first).filter(|_| function.op(first).is_pad()).unwrap_or(first);
            slots.make_moves(function, anchor, plan.on_entry(block));
        }
    }
    for inst in insts {
        slots.rewrite(function, inst);
    }
    function.sweep();
}

impl Slots<'_> {
    fn rewrite(&self, function: &mut Function, inst: Value) {
        if function.op(inst).is_phi() {
            return function.remove(inst);
        }
        let block = function.block_of(inst).expect("the instruction is in a block");
        match function.next_inst(inst) {
            Some(next) => self.write_home(function, next, inst),
            None => self.make_moves(function, inst, self.plan.on_exit(block)),
        }
        let mut housed = SmallVec::<[(Value, Register); 4]>::new();
        function.for_each_operand(inst, |operand| {
            housed.extend(self.plan.register_of(operand).map(|register| (operand, register)))
        });
        housed.sort_unstable_by_key(|&(operand, _)| operand);
        housed.dedup();
        let loads: SmallVec<[Value; 4]> =
            housed.iter().map(|&(_, register)| self.read(function, inst, register)).collect();
        function.map_operands(inst, |_, operand| {
            housed.binary_search_by_key(&operand, |&(known, _)| known).map_or(operand, |at| loads[at])
        });
    }

    fn make_moves(&self, function: &mut Function, anchor: Value, moves: &[Move]) {
        for &Move { to, from } in moves {
            let value = match from {
                Source::Register(register) => self.read(function, anchor, register),
                Source::Value(value) => value,
            };
            self.write(function, anchor, to, value);
        }
    }

    /// Puts `value`, which has just been defined, in its register if it has one.
    fn write_home(&self, function: &mut Function, anchor: Value, value: Value) {
        if let Some(register) = self.plan.register_of(value) {
            self.write(function, anchor, register, value);
        }
    }

    fn read(&self, function: &mut Function, anchor: Value, register: Register) -> Value {
        let (address, access) = self.slots[register.index()];
        function.insert_op(anchor, Op::Load { address, access }, self.plan.registers()[register.index()])
    }

    fn write(&self, function: &mut Function, anchor: Value, register: Register, value: Value) {
        let (address, access) = self.slots[register.index()];
        function.insert_op(anchor, Op::Store { address, value, access }, Type::VOID);
    }
}
