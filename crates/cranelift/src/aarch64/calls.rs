//! Calls, parameters and results under [AAPCS64](super::convention).
//!
//! Cranelift's convention for tail calls has other registers than C's. So a tail call is emitted as a plain call, a mark and a return,
//! which [become a jump](super::encoding) afterwards.

use cranelift_codegen::ir::{self, AbiParam, ArgumentPurpose, types};
use cranelift_codegen::isa::CallConv;
use midge_ir::{Convention, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::convention::{self, Bank, Location, Piece, Placer, REGISTERS, form};
use super::encoding::TAIL_CALL;
use super::{AArch64, variadic};
use crate::chunk::Reference;
use crate::error::Refusal;
use crate::lower::arguments::StackArguments;
use crate::lower::call::{Argument, Call, Callee, Exit, Passing, stated_extension};
use crate::lower::{Lowering, Parts, Place, TRUSTED, pieces, shape};
use crate::target::{Abi, Preserved};

/// A `byval` argument is copied word by word. No front end makes one for this target's C.
const LARGEST_COPY: u32 = 4096;

/// The register `x8`.
fn result_address() -> AbiParam {
    AbiParam::special(types::I64, ArgumentPurpose::StructReturn)
}

impl Abi for AArch64 {
    fn convention(&self, convention: Convention) -> Option<Preserved> {
        match convention {
            Convention::C | Convention::Fast | Convention::Tail => Some(Preserved::AsInC),
            Convention::Cold | Convention::PreserveMost | Convention::PreserveAll => Some(Preserved::More),
            _ => None,
        }
    }

    fn aligns_arguments_as_stated(&self) -> bool {
        true
    }

    fn check_passing(&self, _: &Lowering, _: Type) -> Result<(), Refusal> {
        Ok(())
    }

    fn receive_parameters(&self, lower: &mut Lowering) {
        let (module, function, mut incoming) = (lower.module, lower.function, Incoming::default());
        let prototype = module.function_type(function.signature);
        if convention::results(&module.types, prototype.result).is_none() {
            let (address, slot) = (lower.parameter(result_address()), lower.slot(8, 8));
            lower.store_part(TRUSTED, address, slot);
            lower.frame.result_address = Some(slot);
        }
        for (index, &param) in function.params().iter().enumerate() {
            let parts = match Passing::of(module, &[function.signature], index) {
                Passing::ResultAddress => smallvec![lower.parameter(result_address())],
                Passing::Copy { size, align } => {
                    smallvec![lower.stack_argument(incoming.placer.reserve(size, align))]
                }
                passing => incoming.receive(lower, function.ty(param), passing),
            };
            lower.define(param, &parts);
        }
        if prototype.variadic {
            variadic::save_registers(lower, incoming);
        }
    }

    fn return_value(&self, lower: &mut Lowering, result: Option<Value>) {
        let Some(result) = result else { return lower.return_registers(&[]) };
        let (module, ty, parts) = (lower.module, lower.function.ty(result), lower.settled_parts(result));
        if let Some(slot) = lower.frame.result_address {
            let address = lower.load_part(TRUSTED, types::I64, slot);
            lower.store(TRUSTED, ty, &parts, address.into());
            return lower.return_registers(&[]);
        }
        let stated = &module.attributes[module.signatures[lower.function.signature].result];
        let parts = lower.extended(ty, parts, stated_extension(stated));
        let values =
            pieces::split(lower, form, ty, &parts).into_iter().zip(convention::pieces_of(&module.types, ty));
        let registers: Parts = values.map(|(value, piece)| in_register(lower, piece, value)).collect();
        lower.return_registers(&registers);
    }

    fn needs_stack(&self, lower: &Lowering, call: &Call) -> bool {
        let mut placer = Placer::default();
        for argument in &call.arguments {
            match argument.passing {
                Passing::Copy { .. } => return true,
                Passing::ResultAddress => {}
                passing => _ = placer.place(&lower.module.types, argument.ty, passing),
            }
        }
        placer.stack > 0
    }

    fn call(&self, lower: &mut Lowering, call: Call) -> Parts {
        let (results, mut outgoing) =
            (convention::results(&lower.module.types, call.result), Outgoing::default());
        let room = results.is_none().then(|| lower.room_for_result(&call));
        outgoing.result_address = room.map(|room| lower.address_of(room));
        call.arguments.iter().for_each(|argument| outgoing.pass(lower, argument));
        let callee = match call.callee {
            Callee::Direct(symbol) if lower.unit.avoids_lazy_binding(&symbol) => {
                Callee::Indirect(lower.symbol_address(symbol, Reference::CallThrough))
            }
            other => other,
        };
        let is_tail = call.exit == Exit::Tail;
        if is_tail {
            outgoing.stack.overwrite_own(lower);
            lower.close_frame();
        }
        let wanted: SmallVec<[_; 4]> = results.iter().flatten().map(|piece| piece.register()).collect();
        let (arguments, exit) = (outgoing.line_up(lower), if is_tail { Exit::Return } else { call.exit });
        let registers = lower.call_registers(callee, CallConv::SystemV, &arguments, &wanted, exit);
        if is_tail {
            lower.emit_instruction(TAIL_CALL, &[]);
            lower.return_registers(&registers);
            return Parts::new();
        }
        let Some(results) = results else {
            return lower.load(TRUSTED, call.result, room.expect("the result is in memory"));
        };
        let values: Parts = results
            .iter()
            .zip(registers)
            .map(|(piece, value)| lower.low_bits_as(piece.held, value))
            .collect();
        pieces::join(lower, form, call.result, &mut values.into_iter())
    }

    fn copy_argument_list(&self, lower: &mut Lowering, destination: Place, source: Place) {
        lower.copy_inline(destination, source, variadic::LIST_SIZE);
    }

    fn next_argument(&self, lower: &mut Lowering, ty: Type, list: ir::Value) -> Result<Parts, Refusal> {
        variadic::next_argument(lower, ty, list)
    }
}

/// The `value` of `piece`, in a type that suits its bank.
fn in_register(lower: &mut Lowering, piece: Piece, value: ir::Value) -> ir::Value {
    if piece.bank == Bank::Vector { lower.low_bits_as(piece.register(), value) } else { value }
}

/// The parameters so far.
#[derive(Default)]
pub(super) struct Incoming {
    pub placer: Placer,
    /// How many registers of each bank Cranelift has been told of.
    declared: [u32; 2],
}

impl Incoming {
    fn receive(&mut self, lower: &mut Lowering, ty: Type, passing: Passing) -> Parts {
        let values =
            self.placer.place(&lower.module.types, ty, passing).into_iter().map(|(piece, location)| {
                let value = match location {
                    Location::Register(number) => self.register(lower, piece.bank, number, piece.register()),
                    Location::Stack(offset) => {
                        let address = lower.stack_argument(offset);
                        let is_half_full = piece.bytes < piece.held.bytes();
                        lower.load_part(
                            TRUSTED,
                            if is_half_full { types::I64 } else { piece.held },
                            address.into(),
                        )
                    }
                };
                lower.low_bits_as(piece.held, value)
            });
        let values: Parts = values.collect();
        pieces::join(lower, form, ty, &mut values.into_iter())
    }

    /// The `ty` in the register of `bank` that has this `number`, which is above any so far.
    pub fn register(&mut self, lower: &mut Lowering, bank: Bank, number: u32, ty: ir::Type) -> ir::Value {
        for _ in std::mem::replace(&mut self.declared[bank as usize], number + 1)..number {
            lower.parameter(AbiParam::new(ty));
        }
        lower.parameter(AbiParam::new(ty))
    }
}

/// The arguments of a call, as Cranelift will see them.
#[derive(Default)]
struct Outgoing {
    placer: Placer,
    result_address: Option<ir::Value>,
    /// The registers of each bank.
    registers: [Parts; 2],
    stack: StackArguments,
}

impl Outgoing {
    fn pass(&mut self, lower: &mut Lowering, &Argument { ty, ref parts, passing }: &Argument) {
        let extension = match passing {
            Passing::ResultAddress => return self.result_address = Some(parts[0]),
            Passing::Copy { size, .. } if size > LARGEST_COPY => {
                return lower
                    .refusals
                    .push(Refusal(format!("a `byval` argument of over {LARGEST_COPY} bytes")));
            }
            Passing::Copy { size, align } => {
                return self.stack.push_bytes(lower, self.placer.reserve(size, align), parts[0].into(), size);
            }
            Passing::Extended(signedness) => Some(signedness),
            Passing::Plain | Passing::Aligned(_) => None,
        };
        let parts = lower.extended(ty, parts.clone(), extension);
        let values = pieces::split(lower, form, ty, &parts);
        for (value, (piece, location)) in
            values.into_iter().zip(self.placer.place(&lower.module.types, ty, passing))
        {
            match location {
                Location::Register(number) => {
                    self.fill(lower, piece.bank, number);
                    self.registers[piece.bank as usize].push(in_register(lower, piece, value));
                }
                Location::Stack(offset) if piece.bank == Bank::General => {
                    self.stack.push_bits(lower, offset, value)
                }
                Location::Stack(offset) => {
                    let bits = lower.low_bits_as(shape::integer(8 * piece.bytes), value);
                    self.stack.push_bits(lower, offset, bits);
                }
            }
        }
    }

    /// Gives a value to the registers of `bank` that have been skipped before this `number`. Only general ones ever are.
    fn fill(&mut self, lower: &mut Lowering, bank: Bank, number: u32) {
        self.registers[bank as usize].resize_with(number as usize, || lower.int(types::I64, 0));
    }

    fn line_up(mut self, lower: &mut Lowering) -> SmallVec<[(AbiParam, ir::Value); 8]> {
        if !self.stack.entries.is_empty() {
            self.fill(lower, Bank::General, REGISTERS);
        }
        let registers =
            self.registers.into_iter().flatten().map(|value| (AbiParam::new(lower.type_of(value)), value));
        self.result_address
            .map(|address| (result_address(), address))
            .into_iter()
            .chain(registers)
            .chain(self.stack.entries)
            .collect()
    }
}
