//! From midge's IR to Cranelift's, in one walk over the blocks in their final order.
//!
//! Each value becomes a few of Cranelift's, its [parts](shape). Nothing optimises the result, so the choices that
//! shape the machine code are made here: the order of the blocks, the form of a switch, copies and divisions without
//! calls or dividers, and constants that are made afresh where they are used and so hold no register.
//!
//! Time: O(n log n), for sorting the cases of switches.

pub(crate) mod arguments;
mod assembly;
mod atomic;
mod bits;
pub(crate) mod call;
mod cast;
mod constants;
mod control;
mod copies;
mod divide;
mod exceptions;
mod float;
mod frame;
mod homes;
mod hooks;
mod integer;
mod intrinsic;
mod lanes;
mod memory;
mod order;
pub(crate) mod pieces;
mod protector;
mod reduce;
mod roots;
pub(crate) mod shape;
mod shuffle;
mod support;
mod switch;
pub(crate) mod trace;
mod values;
mod vector;
mod webs;
mod wide;

use std::rc::Rc;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, InsertBuilder, InstBuilder};
use cranelift_codegen::isa::CallConv;
use midge_analysis::{Aliases, Analyses, Loops};
use midge_ir::{Block, CallKind, Function, Module, Op, PackedOption, SecondaryMap, Type, Value};
use smallvec::{SmallVec, smallvec};

pub(crate) use self::memory::{Place, TRUSTED};
use self::shape::Shape;
use crate::chunk::Symbol;
use crate::error::{Refusal, refuse};
use crate::unit::Unit;
use crate::unwind::Handlers;

/// The values of Cranelift's that stand for one of midge's.
pub(crate) type Parts = SmallVec<[ir::Value; 4]>;

/// The state of one function's translation.
pub(crate) struct Lowering<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub cursor: FuncCursor<'a>,
    pub frame: frame::Frame,
    pub unit: &'a Unit<'a>,
    loops: Rc<Loops>,
    order: order::Order,
    /// The block that is being translated.
    block: Block,
    blocks: SecondaryMap<Block, PackedOption<ir::Block>>,
    values: values::Values,
    homes: homes::Homes,
    roots: roots::Roots,
    /// It is made when a query first needs it.
    aliases: Option<Box<Aliases<'a>>>,
    imports: call::Imports,
    exceptions: exceptions::Exceptions,
    trace: Option<trace::Trace>,
    /// What has been refused so far. The translation goes on, to find the rest.
    pub refusals: Vec<Refusal>,
}

/// What goes with a translated function.
pub(crate) struct Lowered {
    /// What its external names stand for.
    pub mentions: Vec<call::Mention>,
    /// An empty slot that comes after all the others.
    pub last_slot: ir::StackSlot,
    /// The managed pointers in its variables, each by a slot and an offset.
    pub roots: Vec<(ir::StackSlot, u32)>,
    pub trace: Option<trace::Trace>,
    /// Its personality function and what that must know, if exceptions stop here.
    pub handlers: Option<(Symbol, Handlers)>,
}

/// Whether a function has managed pointers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Managed {
    None,
    /// It has, and only [bases](crate::roots::with_bases_only) are live across its calls.
    Bases,
}

/// Translates `function` into the empty `clif`, or lists what stands in the way.
pub(crate) fn function(
    unit: &Unit,
    function: &Function,
    managed: Managed,
    clif: &mut ir::Function,
) -> Result<Lowered, Vec<Refusal>> {
    let (module, mut analyses) = (unit.module, Analyses::default());
    let (search, loops) = (analyses.dominators(function), analyses.loops(function));
    let search = search.order();
    let mut refusals = support::requests(unit, function, search);
    let unrepresentable = support::values(module, function, search);
    if !unrepresentable.is_empty() {
        refusals.extend(unrepresentable);
        return Err(refusals);
    }
    clif.signature.call_conv = CallConv::SystemV;
    let values = values::Values::new(module, function, search);
    let (order, mut homes) = (order::Order::new(module, function, search, &loops), homes::Homes::default());
    if values.has_second_returns {
        homes.add_across_second_returns(module, function, search);
    }
    homes.add_long_lived(function, &order);
    let mut roots = roots::Roots::default();
    if managed == Managed::Bases {
        roots = roots::Roots::new(module, function, search, &mut homes);
        refusals
            .extend(values.has_second_returns.then(|| Refusal("a managed pointer beside `setjmp`".into())));
    }
    let mut lowering = Lowering {
        module,
        function,
        cursor: FuncCursor::new(clif),
        frame: frame::Frame::default(),
        unit,
        order,
        loops,
        block: function.entry(),
        blocks: function.block_table(),
        homes,
        roots,
        values,
        aliases: None,
        imports: call::Imports::default(),
        exceptions: exceptions::Exceptions::default(),
        trace: function.subprogram.map(|_| Default::default()),
        refusals,
    };
    match lowering.body() {
        Ok(lowered) if lowering.refusals.is_empty() => Ok(lowered),
        result => Err(lowering.refusals.into_iter().chain(result.err()).collect()),
    }
}

impl<'a> Lowering<'a> {
    /// Appends an instruction to the current block.
    pub fn ins(&mut self) -> InsertBuilder<'_, &mut FuncCursor<'a>> {
        self.cursor.ins()
    }

    pub fn type_of(&self, value: ir::Value) -> ir::Type {
        self.cursor.func.dfg.value_type(value)
    }

    fn shape(&self, ty: Type) -> Shape {
        Shape::of(&self.module.types, ty)
    }

    fn body(&mut self) -> Result<Lowered, Refusal> {
        let (function, blocks) = (self.function, std::mem::take(&mut self.order.blocks));
        webs::oversized(function, &blocks, self.values.phi_sources)
            .into_iter()
            .for_each(|phi| self.pass_in_frame(phi));
        blocks.iter().try_for_each(|&block| self.declare_block(block))?;
        self.cursor.goto_bottom(self.start_of(function.entry()));
        let params = function.params().iter().map(|&param| function.ty(param));
        self.check_passing(Some(function.global()), function.signature, params);
        self.unit.target.receive_parameters(self);
        self.open_frame(&blocks)?;
        self.call_entry_hooks();
        for &block in &blocks {
            self.enter(block);
            for inst in function.insts(block) {
                self.locate(inst);
                if let Err(refusal) = self.instruction(inst) {
                    self.refusals.push(refusal);
                    let any = self.zero(function.ty(inst));
                    self.define(inst, &any);
                }
                // The callee returns in this function's place.
                if let Op::Call { kind: CallKind::MustTail, .. } = function.op(inst) {
                    break;
                }
            }
        }
        let (handlers, mentions) = (self.finish_handlers()?, self.finish_imports());
        self.unit.target.legalise(self);
        let empty = ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, 0, 0);
        let trace = self.finish_trace(blocks);
        Ok(Lowered {
            handlers,
            mentions,
            trace,
            roots: self.finish_roots(),
            last_slot: self.cursor.func.create_sized_stack_slot(empty),
        })
    }

    fn instruction(&mut self, inst: Value) -> Result<(), Refusal> {
        let (op, ty) = (self.function.op(inst), self.function.ty(inst));
        let parts = match *op {
            Op::Phi { .. } | Op::Lifetime { .. } | Op::Assume { .. } => return Ok(()),
            Op::Alloca { .. } | Op::Address { .. } if self.is_in_frame(inst) => return Ok(()),
            Op::Alloca { element, count, align, .. } => smallvec![self.allocate(inst, element, count, align)],
            Op::StackSave => smallvec![self.save_stack()],
            Op::Load { address, access } => self.load_instruction(inst, address, access),
            Op::Atomic { op, address, value, .. } => smallvec![self.modify_atomically(op, address, value)],
            Op::CompareExchange { address, expected, replacement, .. } => {
                self.compare_exchange(address, expected, replacement)
            }
            Op::NextArgument { list } => {
                let list = self.get(list);
                self.unit.target.next_argument(self, ty, list)?
            }
            Op::Call { .. } => return self.call_instruction(inst),
            Op::LandingPad { .. } => self.landing_pad(inst)?,
            _ if op.is_pure() => self.pure(op, ty)?,
            _ if op.is_terminator() => return self.terminator(op),
            _ => return self.effect(op),
        };
        self.define(inst, &parts);
        Ok(())
    }

    /// Translates an instruction that has no result.
    fn effect(&mut self, op: &Op) -> Result<(), Refusal> {
        match *op {
            Op::Store { address, value, access } => self.store_instruction(address, value, access),
            Op::Copy { destination, source, length, overlap, .. } => {
                self.copy(destination, source, length, overlap)
            }
            Op::Fill { byte, .. } if *self.function.op(byte) == Op::Undef => {}
            Op::Fill { destination, byte, length, .. } => self.fill(destination, byte, length),
            Op::StackRestore { saved } => {
                let saved = self.get(saved);
                self.restore_stack(saved);
            }
            Op::Fence { access } => self.fence(access),
            _ => return refuse("a funclet"),
        }
        Ok(())
    }

    fn pure(&mut self, op: &Op, ty: Type) -> Result<Parts, Refusal> {
        let function = self.function;
        let mut operands = SmallVec::<[Value; 3]>::new();
        op.visit_inline(|operand| operands.push(operand));
        if let Op::Intrinsic { intrinsic, .. } = op {
            operands.truncate(intrinsic.arity());
        }
        let from = function.ty(operands[0]);
        Ok(match *op {
            // No part is ever undefined.
            Op::Freeze { value } => self.parts(value),
            Op::ExtractValue { aggregate, index } => {
                self.parts(aggregate)[shape::member_parts(&self.module.types, from, index.into())].into()
            }
            Op::InsertValue { aggregate, element, index } => {
                let (mut parts, element) = (self.parts(aggregate), self.settled_parts(element));
                parts[shape::member_parts(&self.module.types, from, index.into())].copy_from_slice(&element);
                parts
            }
            Op::Select { condition, if_true, if_false, .. } if from == Type::BOOL => {
                let condition = self.get(condition);
                let [if_true, if_false] = [if_true, if_false].map(|arm| self.settled_parts(arm));
                self.select_parts(condition, &if_true, &if_false)
            }
            Op::Cast { op: midge_ir::CastOp::Bitcast, value, .. } => self.bitcast(ty, value),
            _ if ty.is_vector() || from.is_vector() => self.vector_operation(op, ty, &operands),
            _ => {
                let operands: SmallVec<[Parts; 3]> =
                    operands.iter().map(|&operand| self.parts(operand)).collect();
                self.scalar_operation(op, ty, from, &operands)?
            }
        })
    }

    /// Applies `op` to `operands`, the first of which has the scalar type `from`.
    fn scalar_operation(
        &mut self,
        op: &Op,
        ty: Type,
        from: Type,
        operands: &[Parts],
    ) -> Result<Parts, Refusal> {
        if shape::is_wide(ty) || shape::is_wide(from) {
            return self.wide_operation(op, ty, from, operands);
        }
        let operands: Parts = operands.iter().map(|parts| parts[0]).collect();
        Ok(match *op {
            Op::Intrinsic { intrinsic, .. } if let Some((op, signedness)) = intrinsic.overflowing() => {
                self.overflowing(op, signedness, self.width(from), operands[0], operands[1])[..].into()
            }
            _ => smallvec![self.compute(op, ty, from, &operands)],
        })
    }

    /// As [`Self::scalar_operation`], where the operands and the result have one part each.
    fn compute(&mut self, op: &Op, ty: Type, from: Type, operands: &[ir::Value]) -> ir::Value {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        match (*op, from.float_kind()) {
            (Op::Binary { op, .. }, Some(kind)) => self.float_binary(op, kind, first, last),
            (Op::Binary { op, flags, .. }, None) => {
                self.integer_binary(op, flags, self.width(ty), first, last)
            }
            (Op::Negate { .. }, Some(kind)) => self.negate(kind, first),
            (Op::Compare { predicate, .. }, _) => self.compare(predicate, self.width(from), first, last),
            (Op::FloatCompare { predicate, .. }, Some(kind)) => {
                self.float_compare(predicate, kind, first, last)
            }
            (Op::Cast { op, flags, .. }, _) => self.cast(op, flags, ty, from, first),
            (Op::Select { .. }, _) => self.ins().select(first, operands[1], last),
            (Op::Intrinsic { intrinsic, .. }, _) => self.pure_intrinsic(intrinsic, ty, from, operands),
            (Op::Address { scale, offset, .. }, _) => {
                self.address(first, operands.get(1).copied(), scale, offset)
            }
            _ => unreachable!("{op:?} does not compute a scalar from scalars"),
        }
    }

    fn select_parts(&mut self, condition: ir::Value, if_true: &[ir::Value], if_false: &[ir::Value]) -> Parts {
        if_true.iter().zip(if_false).map(|(&yes, &no)| self.ins().select(condition, yes, no)).collect()
    }

    /// The number of bits in a scalar type.
    pub fn width(&self, ty: Type) -> u32 {
        self.module.types.scalar_bits(ty)
    }
}
