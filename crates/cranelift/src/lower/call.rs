//! Calls, up to where the calling convention takes over, and the symbols that a function mentions.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, AbiParam, BlockArg, ExternalName, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use midge_analysis::CallEffects;
use midge_ir::{
    Attribute, AttributeFlags, Attributes, CallKind, ConstantKind, Convention, Global, Module, Op,
    PointeeRole, SignatureId, Signedness, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Lowering, Parts};
use crate::chunk::{Reference, Symbol, is_emitted};
use crate::error::{Refusal, refuse};
use crate::unit::Destination;

pub(crate) struct Call {
    pub callee: Callee,
    pub convention: Convention,
    pub result: Type,
    pub arguments: SmallVec<[Argument; 4]>,
    pub is_variadic: bool,
    /// Whether a stub with a frame of its own may stand between the callee and its caller.
    pub allows_stub: bool,
    pub exit: Exit,
}

/// Where control goes when a callee is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    /// To the next instruction. An exception leaves the function.
    Return,
    /// To the next instruction, or to `pad` with the exceptions that this action wants.
    Unwind { pad: ir::Block, action: u32 },
    /// To the function's own caller.
    Tail,
}

pub(crate) enum Callee {
    Direct(Symbol),
    /// A direct call, before which the target says how variable arguments are passed.
    Variadic(Symbol),
    Indirect(ir::Value),
}

/// A callee as Cranelift knows it.
#[derive(Clone, Copy)]
enum Imported {
    Function(ir::FuncRef),
    Address(ir::Value),
}

pub(crate) struct Argument {
    pub ty: Type,
    pub parts: Parts,
    pub passing: Passing,
}

/// What an argument's attributes say of how it is passed.
#[derive(Clone, Copy)]
pub(crate) enum Passing {
    Plain,
    Extended(Signedness),
    /// It is where the callee puts its result: `sret`.
    ResultAddress,
    /// On the stack it has this alignment: `alignstack`.
    Aligned(u32),
    /// What it points to is copied.
    Copy {
        size: u32,
        align: u32,
    },
}

impl Passing {
    /// What the first of `signatures` that has anything to say of parameter number `index` says.
    pub fn of(module: &Module, signatures: &[SignatureId], index: usize) -> Self {
        let stated = signatures.iter().find_map(|&signature| {
            let attributes = module.param_attributes(signature, index);
            Some(match attributes.pointee {
                Some((PointeeRole::ByValue, ty)) => Self::Copy {
                    size: module.types.size(ty)? as u32,
                    align: attributes.align.unwrap_or(module.types.align(ty)).bytes() as u32,
                },
                Some((PointeeRole::StructReturn, _)) => Self::ResultAddress,
                _ if let Some(align) = attributes.stack_align => Self::Aligned(align.bytes() as u32),
                _ => Self::Extended(stated_extension(attributes)?),
            })
        });
        stated.unwrap_or(Self::Plain)
    }
}

/// How a narrow integer with these attributes must fill its register.
pub(crate) fn stated_extension(attributes: &Attributes) -> Option<Signedness> {
    if attributes.has(Attribute::SignExtend) {
        Some(Signedness::Signed)
    } else {
        attributes.has(Attribute::ZeroExtend).then_some(Signedness::Unsigned)
    }
}

/// What one of Cranelift's external names stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Mention {
    pub symbol: Symbol,
    pub reference: Reference,
    /// The signature with which it is called, if it is.
    pub signature: Option<ir::SigRef>,
    pub is_variadic: bool,
}

impl Mention {
    pub fn plain(symbol: Symbol, reference: Reference) -> Self {
        Self { symbol, reference, signature: None, is_variadic: false }
    }
}

/// What has been declared in Cranelift's function, so that nothing is declared twice.
#[derive(Default)]
pub(super) struct Imports {
    mentions: Vec<Mention>,
    functions: FxHashMap<Mention, ir::FuncRef>,
    addresses: FxHashMap<Mention, ir::GlobalValue>,
    signatures: FxHashMap<ir::Signature, ir::SigRef>,
    /// The signatures of the tail calls, whose results are the function's own.
    tail_signatures: Vec<ir::SigRef>,
}

impl Lowering<'_> {
    /// What the external names stand for, once the whole body has been translated.
    pub(super) fn finish_imports(&mut self) -> Vec<Mention> {
        let clif = &mut *self.cursor.func;
        for &signature in &self.imports.tail_signatures {
            clif.dfg.signatures[signature].returns = clif.signature.returns.clone();
        }
        std::mem::take(&mut self.imports.mentions)
    }

    /// Whether the function has a call that must reuse its frame.
    pub(crate) fn makes_tail_calls(&self) -> bool {
        self.values.has_tail_calls
    }

    /// Translates the call `inst` and defines its result. An `invoke` also ends its block.
    pub(super) fn call_instruction(&mut self, inst: Value) -> Result<(), Refusal> {
        let function = self.function;
        let Op::Call { kind, callee, operands, signature, .. } = *function.op(inst) else {
            unreachable!("it is a call")
        };
        let operands = function.list(operands);
        let operands = &operands[..operands.len() - self.module.signatures[signature].bundle_operand_count()];
        let promises = CallEffects::of(self.module, function, callee, signature).flags;
        let inline = self.call_without_callee(function.ty(inst), callee, operands)?;
        let exit = match kind {
            CallKind::Branch => return refuse("`callbr`"),
            CallKind::MustTail if inline.is_some() => return refuse("`musttail` of an intrinsic"),
            CallKind::MustTail => Exit::Tail,
            CallKind::Invoke => self.exit_to_landing_pad()?,
            _ if inline.is_some()
                || promises.has(Attribute::NoUnwind)
                || promises.has(Attribute::ReturnsTwice) =>
            {
                Exit::Return
            }
            _ => self.exit_of_throwing_call(),
        };
        let parts = if let Some(parts) = inline {
            self.keep_reachable(exit);
            parts
        } else {
            let saved = self.save_homes(inst);
            let parts = self.with_roots_of(inst, |this| {
                this.call_function(callee, operands, signature, promises, exit)
            })?;
            if exit == Exit::Tail {
                return Ok(());
            }
            self.restore_homes(saved);
            parts
        };
        self.define(inst, &parts);
        if kind == CallKind::Invoke {
            self.follow_edge(0, &[]);
        }
        Ok(())
    }

    /// The result of a call of an intrinsic or of inline assembly, if this is one.
    fn call_without_callee(
        &mut self,
        result: Type,
        callee: Value,
        operands: &[Value],
    ) -> Result<Option<Parts>, Refusal> {
        let function = self.function;
        if let Op::Constant(id) = *function.op(callee)
            && let ConstantKind::Assembly(assembly) = &function.constant_data(id).kind
        {
            return self
                .empty_assembly(assembly, result, operands)
                .map_or_else(|| refuse("inline assembly"), |it| Ok(Some(it)));
        }
        let declared = function.as_global(callee).map(|global| &self.module.globals[global]);
        let Some(data) = declared.filter(|data| data.signature().is_some()) else { return Ok(None) };
        if let Some(name) = data.name.bytes().strip_prefix(b"llvm.") {
            let parts = self.intrinsic_call(&String::from_utf8_lossy(name), result, operands);
            return parts
                .map_or_else(|| refuse(format_args!("the intrinsic `{}`", data.name)), |it| Ok(Some(it)));
        }
        if data.is_declaration() && data.name.bytes().starts_with(b"midge.") {
            return refuse(format_args!("`{}`, before the optimiser has lowered it,", data.name));
        }
        Ok(None)
    }

    fn call_function(
        &mut self,
        callee: Value,
        operands: &[Value],
        signature: SignatureId,
        promises: AttributeFlags,
        exit: Exit,
    ) -> Result<Parts, Refusal> {
        let (module, function, prototype) =
            (self.module, self.function, self.module.function_type(signature));
        let global =
            function.as_global(callee).filter(|&global| module.globals[global].signature().is_some());
        self.check_passing(global, signature, operands.iter().map(|&operand| function.ty(operand)));
        if exit == Exit::Tail && prototype.variadic {
            return refuse("`musttail` with variable arguments");
        }
        // A call of a function of the same type also has the attributes that the function is declared with.
        let declared = global.and_then(|global| module.globals[global].signature());
        let declared =
            declared.filter(|&declared| module.signatures[declared].ty == module.signatures[signature].ty);
        let signatures = [signature, declared.unwrap_or(signature)];
        let arguments = operands.iter().enumerate().map(|(index, &operand)| Argument {
            ty: function.ty(operand),
            parts: self.settled_parts(operand),
            passing: Passing::of(module, &signatures, index),
        });
        let call = Call {
            arguments: arguments.collect(),
            callee: global
                .map_or_else(|| Callee::Indirect(self.get(callee)), |it| Callee::Direct(Symbol::Global(it))),
            convention: module.signatures[signature].convention,
            result: prototype.result,
            is_variadic: prototype.variadic,
            allows_stub: self.allows_stubs()
                && !promises.has(Attribute::NoReturn)
                && !promises.has(Attribute::ReturnsTwice),
            exit,
        };
        self.check_branch_targets(&call, promises)?;
        // Only a call of the function's own type is sure to find room for its arguments where the function's are.
        if exit == Exit::Tail
            && prototype != module.function_type(function.signature)
            && self.unit.target.needs_stack(self, &call)
        {
            return refuse("`musttail` with another prototype and with arguments on the stack");
        }
        Ok(match global {
            Some(global) if !promises.has(Attribute::NoBuiltin) && self.is_square_root(global, &call) => {
                smallvec![self.square_root(call)]
            }
            _ => self.emit_call(call),
        })
    }

    fn emit_call(&mut self, call: Call) -> Parts {
        self.unit.target.call(self, call)
    }

    /// A stub calls indirectly, and so cannot reach a function that is not marked as a target of that.
    fn allows_stubs(&self) -> bool {
        !self.unit.marks_branch_targets
    }

    /// Refuses a call that would fault where indirect branches are checked.
    fn check_branch_targets(&self, call: &Call, promises: AttributeFlags) -> Result<(), Refusal> {
        let direct = match call.callee {
            _ if !self.unit.marks_branch_targets => return Ok(()),
            Callee::Direct(Symbol::Global(global)) => Some(global),
            _ => None,
        };
        let is_known = direct.is_some_and(|global| self.unit.is_declared_to_return_twice(global));
        if promises.has(Attribute::ReturnsTwice) && !(is_known && call.exit == Exit::Return) {
            return refuse(
                "under `cf-protection-branch`, a call that returns twice and is not a plain direct one",
            );
        }
        if promises.has(Attribute::NoControlFlowCheck) && direct.is_none() {
            return refuse("under `cf-protection-branch`, an indirect call with `nocf_check`");
        }
        Ok(())
    }

    /// Refuses the `arguments` and the result of `callee` that another compiler's code could look for elsewhere. The
    /// JIT's host uses only the C convention.
    pub(super) fn check_passing(
        &mut self,
        callee: Option<Global>,
        signature: SignatureId,
        arguments: impl Iterator<Item = Type>,
    ) {
        let (mut types, convention) = (
            arguments.chain([self.module.function_type(signature).result]),
            self.module.signatures[signature].convention,
        );
        // LLVM's `tailcc` has the callee pop the stack, where this back end's follows C.
        let popping = (convention == Convention::Tail).then(|| crate::requests::of_convention(convention));
        if let Some(refusal) =
            popping.or_else(|| types.find_map(|ty| self.unit.target.check_passing(self, ty).err()))
            && !(matches!(convention, Convention::Fast | Convention::Tail)
                && self.unit.destination == Destination::Memory)
            && !callee.is_some_and(|callee| self.unit.has_only_own_callers(callee))
        {
            self.refusals.push(refusal);
        }
    }

    /// `parts`, with the last one extended to 32 bits or to its full size, if an integer's attributes ask for that.
    pub(crate) fn extended(&mut self, ty: Type, mut parts: Parts, extension: Option<Signedness>) -> Parts {
        if let (Some(width), Some(signedness)) = (ty.int_width(), extension) {
            let last = parts.len() - 1;
            let held = if width < 32 { types::I32 } else { self.type_of(parts[last]) };
            parts[last] = self.extend(held, parts[last], width - 64 * last as u32, signedness);
        }
        parts
    }

    fn is_square_root(&self, callee: Global, call: &Call) -> bool {
        let (data, own) =
            (&self.module.globals[callee], self.module.function_attributes(self.function.signature));
        matches!((data.name.bytes(), call.result), (b"sqrt", Type::F64) | (b"sqrtf", Type::F32))
            && data.is_declaration()
            && call.exit == Exit::Return
            && matches!(&call.arguments[..], [only] if only.ty == call.result)
            && own.allows_builtin(data.name.bytes())
    }

    /// The library's square root is needed only to set `errno`, when there is no root.
    fn square_root(&mut self, call: Call) -> ir::Value {
        let root = self.ins().sqrt(call.arguments[0].parts[0]);
        let (ty, [done, failed]) = (self.type_of(root), [(); 2].map(|()| self.next_block()));
        let result = self.cursor.func.dfg.append_block_param(done, ty);
        let exists = self.ins().fcmp(FloatCC::Ordered, root, root);
        self.ins().brif(exists, done, &[BlockArg::Value(root)], failed, &[]);

        self.cursor.func.layout.set_cold(failed);
        self.cursor.goto_bottom(failed);
        let reported = self.emit_call(call)[0];
        self.ins().jump(done, &[BlockArg::Value(reported)]);
        self.cursor.goto_bottom(done);
        result
    }

    /// Calls a routine of the C library or the compiler's runtime.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        result: Type,
        arguments: &[(Type, ir::Value)],
    ) -> Parts {
        self.emit_call(Call {
            allows_stub: self.allows_stubs(),
            ..self.library_call(name, result, arguments)
        })
    }

    /// Calls the function `name`, which the module may define, with nothing between the two frames.
    pub(super) fn call_by_name(&mut self, name: &str, arguments: &[(Type, ir::Value)]) {
        let call = self.library_call(name, Type::VOID, arguments);
        let own = self.module.find_global(name.as_bytes()).filter(|&it| is_emitted(self.module, it));
        self.emit_call(Call {
            callee: own.map_or(call.callee, |it| Callee::Direct(Symbol::Global(it))),
            ..call
        });
    }

    /// Ends the block with a call of a routine that does not return.
    pub(super) fn call_for_good(&mut self, name: &str, arguments: &[(Type, ir::Value)]) {
        self.call_by_name(name, arguments);
        self.trap();
    }

    fn library_call(&self, name: &str, result: Type, arguments: &[(Type, ir::Value)]) -> Call {
        let symbol =
            self.unit.target.stand_in(name).map_or_else(|| Symbol::Library(name.into()), Symbol::Stub);
        let plain = |&(ty, value): &(Type, ir::Value)| Argument {
            ty,
            parts: smallvec![value],
            passing: Passing::Plain,
        };
        let (callee, arguments) = (Callee::Direct(symbol), arguments.iter().map(plain).collect());
        Call {
            callee,
            convention: Convention::C,
            result,
            arguments,
            is_variadic: false,
            allows_stub: false,
            exit: Exit::Return,
        }
    }

    /// Makes a call whose arguments and results have been cut into what Cranelift can place.
    pub(crate) fn call_registers(
        &mut self,
        callee: Callee,
        call_conv: CallConv,
        arguments: &[(AbiParam, ir::Value)],
        results: &[ir::Type],
        exit: Exit,
    ) -> Parts {
        let (params, values): (Vec<_>, SmallVec<[_; 8]>) = arguments.iter().copied().unzip();
        let signature = ir::Signature {
            params,
            returns: results.iter().copied().map(AbiParam::new).collect(),
            call_conv,
        };
        let signature = if exit == Exit::Tail {
            self.close_frame();
            *self.imports.tail_signatures.push_mut(self.cursor.func.import_signature(signature))
        } else {
            let known = self.imports.signatures.entry(signature);
            *known.or_insert_with_key(|signature| self.cursor.func.import_signature(signature.clone()))
        };
        let callee = match callee {
            Callee::Indirect(address) => Imported::Address(address),
            Callee::Direct(symbol) => Imported::Function(self.import_function(symbol, signature, false)),
            Callee::Variadic(symbol) => Imported::Function(self.import_function(symbol, signature, true)),
        };
        let call = match (exit, callee) {
            (Exit::Return, Imported::Function(callee)) => self.ins().call(callee, &values),
            (Exit::Return, Imported::Address(callee)) => self.ins().call_indirect(signature, callee, &values),
            (Exit::Tail, Imported::Function(callee)) => self.ins().return_call(callee, &values),
            (Exit::Tail, Imported::Address(callee)) => {
                self.ins().return_call_indirect(signature, callee, &values)
            }
            (Exit::Unwind { pad, action }, _) => {
                let (returned, clif) = (self.next_block(), &mut *self.cursor.func);
                let normal: SmallVec<[_; 4]> = (0..results.len() as u32).map(BlockArg::TryCallRet).collect();
                let normal = clif.dfg.block_call(returned, &normal);
                let thrown = clif.dfg.block_call(pad, &[0, 1].map(BlockArg::TryCallExn));
                let handler = ir::ExceptionTableItem::Tag(ir::ExceptionTag::from_u32(action), thrown);
                let table =
                    clif.dfg.exception_tables.push(ir::ExceptionTableData::new(signature, normal, [handler]));
                let call = match callee {
                    Imported::Function(callee) => self.ins().try_call(callee, &values, table),
                    Imported::Address(callee) => self.ins().try_call_indirect(callee, &values, table),
                };
                self.note_roots(call);
                self.cursor.goto_bottom(returned);
                return results
                    .iter()
                    .map(|&ty| self.cursor.func.dfg.append_block_param(returned, ty))
                    .collect();
            }
        };
        self.note_roots(call);
        self.cursor.func.dfg.inst_results(call).into()
    }

    /// Emits the target's own `instruction`, or none, which reads `arguments` and changes no register.
    pub(crate) fn emit_instruction(
        &mut self,
        instruction: &'static [u8],
        arguments: &[(AbiParam, ir::Value)],
    ) {
        let callee = Callee::Direct(Symbol::Instruction(instruction));
        self.call_registers(callee, CallConv::PreserveAll, arguments, &[], Exit::Return);
    }

    /// Every symbol is addressed as if it were near. Whoever places the code mends that for those that are not.
    pub(crate) fn symbol_address(&mut self, symbol: Symbol, reference: Reference) -> ir::Value {
        // The target tells the placeholder for an instruction by its form, which is that of an address far away.
        let (colocated, tls) =
            (!matches!(symbol, Symbol::Instruction(_)), reference == Reference::ThreadLocal);
        let (Imports { mentions, addresses, .. }, clif) = (&mut self.imports, &mut *self.cursor.func);
        let symbol = *addresses.entry(Mention::plain(symbol, reference)).or_insert_with_key(|mention| {
            let name = external_name(clif, mentions, mention);
            clif.create_global_value(ir::GlobalValueData::Symbol { name, offset: 0.into(), colocated, tls })
        });
        if tls {
            self.ins().tls_value(types::I64, symbol)
        } else {
            self.ins().symbol_value(types::I64, symbol)
        }
    }

    fn import_function(&mut self, symbol: Symbol, signature: ir::SigRef, is_variadic: bool) -> ir::FuncRef {
        let reference =
            if self.unit.avoids_lazy_binding(&symbol) { Reference::CallFromTable } else { Reference::Call };
        let (Imports { mentions, functions, .. }, clif) = (&mut self.imports, &mut *self.cursor.func);
        let mention = Mention { symbol, reference, signature: Some(signature), is_variadic };
        *functions.entry(mention).or_insert_with_key(|mention| {
            let name = external_name(clif, mentions, mention);
            clif.import_function(ir::ExtFuncData { name, signature, colocated: true, patchable: false })
        })
    }
}

fn external_name(clif: &mut ir::Function, mentions: &mut Vec<Mention>, mention: &Mention) -> ExternalName {
    mentions.push(mention.clone());
    ExternalName::User(
        clif.declare_imported_user_function(ir::UserExternalName::new(0, mentions.len() as u32 - 1)),
    )
}
