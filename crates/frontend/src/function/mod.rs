//! The builder of one body.
//!
//! Each variable is a stack slot, so no phi is ever made here. What remains of SSA's rules is that a value must
//! dominate its uses, and scopes see to that: a temporary ends with the arm or loop that computed it, and control can
//! enter those only at the top.

mod access;
mod arithmetic;
mod atomics;
mod calls;
mod checks;
mod control;
mod exceptions;
mod locations;
mod passing;
mod vectors;

use midge_ir::{
    Access, Align, Attribute, Block, EntitySet, Function, Global, LifetimeMarker, Location, Module, Op,
    SlotKind, Type, Value,
};

use rustc_hash::FxHashSet;

pub use calls::{Binding, CallHints, Callee};
pub use control::{Label, Loop, ValueBlock};

use crate::abi::{Interface, Mode, Passed};
use crate::debug::Named;
use crate::place::Handle;
use crate::{Error, Inlining, Local, ModuleBuilder, Result, Temporary};
use control::{Construct, LabelData, Scope};

/// Builds the body of one function, statement by statement.
///
/// Operations mean what LLVM's of the same name do. So a division by zero has undefined behaviour, and a front end that
/// wants an error tests for it. Statements may follow a return or a jump: they are checked, and then dropped.
pub struct FunctionBuilder<'a> {
    unit: &'a mut ModuleBuilder,
    id: u32,
    function: Function,
    /// Where statements go. The entry block is kept for slots and their first values.
    block: Block,
    start: Block,
    location: Option<Location>,
    result: Passed,
    /// For each parameter, the lowered function's, if that is the same value.
    params: Vec<Option<Value>>,
    /// The parameters, and then the other variables.
    variables: Vec<Slot>,
    /// Each temporary, and the scope and epoch in which it was computed.
    temporaries: Vec<(Value, usize, u32)>,
    labels: Vec<LabelData>,
    scopes: Vec<Scope>,
    exceptions: exceptions::Exceptions,
    /// The variables that a debugger is told of, each with its slot.
    named: Vec<(Value, Named)>,
    /// Their names.
    names: FxHashSet<String>,
    /// The last number that a scope or an epoch got.
    clock: u32,
}

#[derive(Clone, Copy)]
struct Slot {
    address: Value,
    ty: Type,
    is_checked: bool,
}

impl Slot {
    fn at(address: Value, ty: Type) -> Self {
        Self { address, ty, is_checked: false }
    }
}

impl<'a> FunctionBuilder<'a> {
    pub(crate) fn new(unit: &'a mut ModuleBuilder, global: Global, interface: Interface, id: u32) -> Self {
        let mut function = Function::new(&unit.module, global);
        let (_entry, start) = (function.create_block(), function.create_block());
        let (variables, temporaries, labels, scopes, exceptions, named, names) = Default::default();
        let mut builder = Self {
            unit,
            id,
            function,
            block: start,
            start,
            location: None,
            result: interface.result,
            params: Vec::new(),
            variables,
            temporaries,
            labels,
            scopes,
            exceptions,
            named,
            names,
            clock: 0,
        };
        builder.open(Construct::Function);
        builder.set_inlining(Inlining::ByCost);
        builder.on_entry(|builder| builder.receive_parameters(&interface.params));
        builder
    }

    /// Makes a variable of each parameter.
    fn receive_parameters(&mut self, params: &[Passed]) {
        let hidden = usize::from(matches!(self.result.mode, Mode::Memory(_)));
        let mut lowered = self.function.params().to_vec().into_iter().skip(hidden);
        for param in params {
            let (slot, value) = (self.add_slot(param.ty), self.receive_parameter(param, &mut lowered));
            self.store(slot.into(), value);
            self.variables.push(slot);
            self.params.push(matches!(param.mode, Mode::Whole).then_some(value));
        }
    }

    /// The module's builder, to declare more while this body is being built.
    pub fn unit(&mut self) -> &mut ModuleBuilder {
        self.unit
    }

    /// Says whether calls to this function should be inlined.
    pub fn set_inlining(&mut self, inlining: Inlining) {
        self.function.signature = self
            .module()
            .edit_function_attributes(self.function.signature, |attributes| inlining.state(attributes));
    }

    /// Names the parameter with this index, and gives it as a variable.
    pub fn parameter(&mut self, index: u32, name: &str) -> Result<Local> {
        let slot = self.parameter_slot(index)?;
        let variable = match self.params[index as usize] {
            Some(param) => self.function.declare_parameter(param, name.as_bytes()),
            None => self.function.declare_variable(name.as_bytes()),
        };
        self.function.notes_mut(slot.address).variable = variable.into();
        self.name_for_debugger(slot, name, Some(index));
        Ok(Local(self.handle(index as usize)))
    }

    /// A new variable, which is zero when the function starts. It lasts as long as the function does.
    ///
    /// In a function with locations, a debugger knows it by its name, unless that is empty.
    pub fn variable(&mut self, name: &str, ty: Type) -> Result<Local> {
        let slot = self.add_named_slot(name, ty)?;
        let zero = self.function.zero(ty);
        self.on_entry(|builder| builder.store(slot.into(), zero));
        Ok(self.add_variable(slot))
    }

    /// A new variable that starts without a value. Until all of it is assigned, any other use
    /// [fails](crate::Check::Assigned), even of its address. The check costs nothing where assignment is certain.
    pub fn checked_variable(&mut self, name: &str, ty: Type) -> Result<Local> {
        let slot = Slot { is_checked: true, ..self.add_named_slot(name, ty)? };
        self.on_entry(|builder| builder.start_lifetime(slot));
        Ok(self.add_variable(slot))
    }

    /// Takes away the value of a checked variable, as at the start of its scope in a loop.
    pub fn unassign(&mut self, variable: Local) -> Result {
        let slot = Some(self.slot(variable)?).filter(|slot| slot.is_checked).ok_or(Error::NotChecked)?;
        self.start_lifetime(slot);
        Ok(())
    }

    /// The type of a temporary.
    pub fn type_of(&self, temporary: Temporary) -> Result<Type> {
        Ok(self.function.ty(self.look_up(temporary.0, &self.temporaries, "temporary")?.0))
    }

    /// The finished body, for [`ModuleBuilder::define`]. A function without a result returns at its end.
    pub fn finish(mut self) -> Result<Function> {
        self.check_complete()?;
        let (entry, last) = (self.function.entry(), self.block);
        self.expose_slots_if_resumed();
        self.function.append_jump(entry, self.start);
        let reachable = self.reachable_blocks();
        if reachable.contains(last) && self.result.ty != Type::VOID {
            return Err(Error::MissingReturn(self.module().globals[self.function.global()].name.to_string()));
        }
        self.emit(Op::Return { value: None.into() }, Type::VOID);
        for block in self.function.block_ids().filter(|&block| !reachable.contains(block)) {
            self.function.remove_block(block);
        }
        self.finish_debug_information();
        self.function.sweep();
        Ok(self.function)
    }

    /// Lets the address of each slot escape, if some call returns twice. No edge leads to its second return, so the
    /// optimiser sees the assignments before that only if it must assume that calls read and write the variables.
    fn expose_slots_if_resumed(&mut self) {
        let returns_twice = |inst| match *self.function.op(inst) {
            Op::Call { signature, .. } => {
                self.module().function_attributes(signature).has(Attribute::ReturnsTwice)
            }
            _ => false,
        };
        if !self.function.values().any(returns_twice) {
            return;
        }
        let insts = self.function.insts(self.function.entry());
        let slots: Vec<_> =
            insts.filter(|&inst| matches!(self.function.op(inst), Op::Alloca { .. })).collect();
        let address = self.add_slot(Type::POINTER).address;
        let access = Access { volatile: true, ..Access::plain(self.module().types.align(Type::POINTER)) };
        for value in slots {
            self.on_entry(|builder| builder.emit(Op::Store { address, value, access }, Type::VOID));
        }
    }

    /// The blocks that control can reach. The ways out of a cleanup that nothing takes are made empty.
    fn reachable_blocks(&mut self) -> EntitySet<Block> {
        let (mut reachable, mut work) = (EntitySet::new(), vec![self.function.entry()]);
        let mut resumptions = std::mem::take(&mut self.exceptions.resumptions);
        while let Some(block) = work.pop() {
            work.extend(
                resumptions
                    .meet(block)
                    .filter(|&it| reachable.insert(it))
                    .into_iter()
                    .flat_map(|it| self.function.successors(it)),
            );
            if !resumptions.is_one(block) && reachable.insert(block) {
                work.extend(self.function.successors(block));
            }
        }
        for block in resumptions.never_taken() {
            self.function.clear_block(block);
            self.function.append_op(block, Op::Unreachable, Type::VOID);
            reachable.insert(block);
        }
        reachable
    }

    fn module(&self) -> &Module {
        &self.unit.module
    }

    fn emit(&mut self, op: Op, ty: Type) -> Value {
        let inst = self.function.append_op(self.block, op, ty);
        self.function.notes_mut(inst).location = self.location.into();
        inst
    }

    /// Has what `build` emits run once, when the function starts.
    fn on_entry<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.block, self.location);
        (self.block, self.location) = (self.function.entry(), None);
        let result = build(self);
        (self.block, self.location) = outer;
        result
    }

    fn add_slot(&mut self, ty: Type) -> Slot {
        self.add_aligned_slot(ty, self.module().types.align(ty))
    }

    fn add_aligned_slot(&mut self, ty: Type, align: Align) -> Slot {
        let count = self.function.int(Type::I32, 1);
        let alloca = Op::Alloca { element: ty, count, align, kind: SlotKind::Plain };
        Slot::at(self.on_entry(|builder| builder.emit(alloca, Type::POINTER)), ty)
    }

    fn add_named_slot(&mut self, name: &str, ty: Type) -> Result<Slot> {
        self.unit.check_sized(ty)?;
        let slot = self.add_slot(ty);
        self.function.notes_mut(slot.address).variable =
            self.function.declare_variable(name.as_bytes()).into();
        self.name_for_debugger(slot, name, None);
        Ok(slot)
    }

    fn add_variable(&mut self, slot: Slot) -> Local {
        self.variables.push(slot);
        Local(self.handle(self.variables.len() - 1))
    }

    fn start_lifetime(&mut self, slot: Slot) {
        self.emit(Op::Lifetime { marker: LifetimeMarker::Start, slot: slot.address }, Type::VOID);
    }

    fn slot(&self, variable: Local) -> Result<Slot> {
        self.look_up(variable.0, &self.variables, "variable")
    }

    fn parameter_slot(&self, index: u32) -> Result<Slot> {
        let count = self.params.len();
        self.variables[..count].get(index as usize).copied().ok_or(Error::NoSuchParameter { index, count })
    }

    fn handle(&self, index: usize) -> Handle {
        Handle { builder: self.id, index }
    }

    /// What `handle`, which is a `kind`, stands for in `table`.
    fn look_up<T: Copy>(&self, handle: Handle, table: &[T], kind: &'static str) -> Result<T> {
        table.get(handle.index).copied().filter(|_| handle.builder == self.id).ok_or(Error::Foreign(kind))
    }

    fn keep(&mut self, value: Value) -> Temporary {
        self.temporaries.push((value, self.scopes.len() - 1, self.scope().epoch));
        Temporary(self.handle(self.temporaries.len() - 1))
    }

    fn compute(&mut self, op: Op, ty: Type) -> Result<Temporary> {
        let value = self.emit(op, ty);
        Ok(self.keep(value))
    }

    fn temporary(&self, temporary: Temporary) -> Result<Value> {
        let (value, depth, epoch) = self.look_up(temporary.0, &self.temporaries, "temporary")?;
        match self.scopes.get(depth) {
            _ if self.function.ty(value) == Type::VOID => Err(Error::NoResult),
            Some(scope) if scope.epoch == epoch => Ok(value),
            _ => Err(Error::OutOfScope),
        }
    }
}
