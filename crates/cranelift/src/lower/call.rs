//! Calls, up to where the calling convention takes over, and the symbols that a function mentions.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, AbiParam, BlockArg, ExternalName, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use midge_analysis::CallEffects;
use midge_ir::{Attribute, Attributes, Global, Module, PointeeRole, SignatureId, Signedness, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Lowering, Parts};
use crate::chunk::{Reference, Symbol};
use crate::error::{Refusal, refuse};
use crate::x86::Stub;

pub(crate) struct Call {
    pub callee: Callee,
    pub result: Type,
    pub arguments: SmallVec<[Argument; 4]>,
    /// Whether the callee may be variadic, and compiled by someone else.
    pub is_variadic: bool,
    /// Whether it comes back, and only once, so that a stub may stand between it and its caller.
    pub returns_once: bool,
}

pub(crate) enum Callee {
    Direct(Symbol),
    Indirect(ir::Value),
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

/// What has been declared in Cranelift's function, so that nothing is declared twice.
#[derive(Default)]
pub(super) struct Imports {
    symbols: Vec<(Symbol, Reference)>,
    names: FxHashMap<(Symbol, Reference), ir::UserExternalNameRef>,
    signatures: FxHashMap<ir::Signature, ir::SigRef>,
}

impl Imports {
    pub fn into_symbols(self) -> Vec<(Symbol, Reference)> {
        self.symbols
    }
}

impl Lowering<'_> {
    pub(super) fn call_instruction(
        &mut self,
        result: Type,
        callee: Value,
        operands: &[Value],
        signature: SignatureId,
    ) -> Result<Parts, Refusal> {
        let (module, function) = (self.module, self.function);
        let global =
            function.as_global(callee).filter(|&global| module.globals[global].signature().is_some());
        if let Some(data) = global.map(|global| &module.globals[global]) {
            if let Some(name) = data.name.bytes().strip_prefix(b"llvm.") {
                let parts = self.intrinsic_call(&String::from_utf8_lossy(name), result, operands);
                return parts.map_or_else(|| refuse(format_args!("the intrinsic `{}`", data.name)), Ok);
            }
            if data.is_declaration() && data.name.bytes().starts_with(b"midge.") {
                return refuse(format_args!("`{}`, before the optimiser has lowered it,", data.name));
            }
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
        let promises = CallEffects::of(module, function, callee, signature).flags;
        let call = Call {
            returns_once: !promises.has(Attribute::NoReturn) && !promises.has(Attribute::ReturnsTwice),
            arguments: arguments.collect(),
            callee: global
                .map_or_else(|| Callee::Indirect(self.get(callee)), |it| Callee::Direct(Symbol::Global(it))),
            result,
            is_variadic: module.function_type(signature).variadic
                && !global.is_some_and(|global| module.has_exact_definition(global)),
        };
        let is_builtin = !promises.has(Attribute::NoBuiltin);
        Ok(match global {
            Some(global) if is_builtin && self.is_square_root(global, &call) => {
                smallvec![self.square_root(call)]
            }
            _ => self.emit_call(call),
        })
    }

    fn is_square_root(&self, callee: Global, call: &Call) -> bool {
        let data = &self.module.globals[callee];
        matches!((data.name.bytes(), call.result), (b"sqrt", Type::F64) | (b"sqrtf", Type::F32))
            && data.is_declaration()
            && matches!(&call.arguments[..], [only] if only.ty == call.result)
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
        let symbol = Stub::standing_in_for(name).map_or_else(|| Symbol::Library(name.into()), Symbol::Stub);
        let plain = |&(ty, value): &(Type, ir::Value)| Argument {
            ty,
            parts: smallvec![value],
            passing: Passing::Plain,
        };
        let arguments = arguments.iter().map(plain).collect();
        self.emit_call(Call {
            callee: Callee::Direct(symbol),
            result,
            arguments,
            is_variadic: false,
            returns_once: true,
        })
    }

    /// Makes a call whose arguments and results have been cut into what Cranelift can place.
    pub(crate) fn call_registers(
        &mut self,
        callee: Callee,
        call_conv: CallConv,
        arguments: &[(AbiParam, ir::Value)],
        results: &[ir::Type],
    ) -> Parts {
        let (params, values): (Vec<_>, SmallVec<[_; 8]>) = arguments.iter().copied().unzip();
        let returns = results.iter().copied().map(AbiParam::new).collect();
        let known = self.imports.signatures.entry(ir::Signature { params, returns, call_conv });
        let signature =
            *known.or_insert_with_key(|signature| self.cursor.func.import_signature(signature.clone()));
        let call = match callee {
            Callee::Indirect(address) => self.ins().call_indirect(signature, address, &values),
            Callee::Direct(symbol) => {
                let name = self.external_name(symbol, Reference::Call);
                let callee = ir::ExtFuncData { name, signature, colocated: true, patchable: false };
                let callee = self.cursor.func.import_function(callee);
                self.ins().call(callee, &values)
            }
        };
        self.cursor.func.dfg.inst_results(call).into()
    }

    /// Every symbol is addressed as if it were near. Whoever places the code mends that for those that are not.
    pub(crate) fn symbol_address(&mut self, symbol: Symbol, reference: Reference) -> ir::Value {
        let (name, tls) = (self.external_name(symbol, reference), reference == Reference::ThreadLocal);
        let symbol = ir::GlobalValueData::Symbol { name, offset: 0.into(), colocated: true, tls };
        let symbol = self.cursor.func.create_global_value(symbol);
        if tls {
            self.ins().tls_value(types::I64, symbol)
        } else {
            self.ins().symbol_value(types::I64, symbol)
        }
    }

    fn external_name(&mut self, symbol: Symbol, reference: Reference) -> ExternalName {
        let Imports { symbols, names, .. } = &mut self.imports;
        ExternalName::User(*names.entry((symbol, reference)).or_insert_with_key(|key| {
            symbols.push(key.clone());
            self.cursor
                .func
                .declare_imported_user_function(ir::UserExternalName::new(0, symbols.len() as u32 - 1))
        }))
    }
}
