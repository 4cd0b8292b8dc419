//! Functions that are compiled when they are first called.
//!
//! Until then a *stand-in* is the function's newest version. It is ordinary code, so exceptions and collectors can pass through it.
//!
//! ```text
//! define @f(arguments) { %newest = call @first_call(deferred, @f); musttail call %newest(arguments) }
//! ```

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use midge_ir::{AttributesId, CallKind, CastOp, Flags, Function, Global, Module, Op, Signature, Type};

pub(super) struct Deferred {
    function: Global,
    name: String,
    compile: Box<dyn Fn(Global) + Send + Sync>,
    /// Whether the stand-in has been replaced. Callers that were linked before may still reach it.
    is_replaced: AtomicBool,
}

impl Deferred {
    pub fn new(module: &Module, function: Global, compile: Box<dyn Fn(Global) + Send + Sync>) -> Arc<Self> {
        Arc::new(Self {
            function,
            name: module.globals[function].name.to_string(),
            compile,
            is_replaced: false.into(),
        })
    }

    pub fn mark_replaced(&self) {
        self.is_replaced.store(true, Ordering::Release);
    }

    /// The stand-in, whose code must not outlive `self`.
    pub fn stand_in(self: &Arc<Self>, module: &Module) -> Function {
        let mut body = Function::new(module, self.function);
        // What the function promises does not hold for compiling it.
        let signature = module
            .signatures
            .intern(Signature { function: AttributesId::NONE, ..module.signatures[body.signature].clone() });
        body.signature = signature;
        let (entry, flags, result) =
            (body.create_block(), Flags::empty(), module.function_type(signature).result);
        let addresses =
            [(first_call as *const ()).expose_provenance(), Arc::as_ptr(self).expose_provenance()];
        let [callee, deferred] = addresses.map(|address| {
            let number = body.int(Type::I64, address as i64);
            body.append_op(entry, Op::cast(CastOp::IntToPtr, number), Type::POINTER)
        });
        let gate = body.constant(module.address_of(self.function));
        let (operands, asking) =
            (body.create_list(&[deferred, gate]), module.plain_signature(Type::POINTER, &[Type::POINTER; 2]));
        let callee = body.append_op(
            entry,
            Op::Call { kind: CallKind::Plain, flags, callee, operands, signature: asking },
            Type::POINTER,
        );
        let params = body.params().to_vec();
        let operands = body.create_list(&params);
        let value = body.append_op(
            entry,
            Op::Call { kind: CallKind::MustTail, flags, callee, operands, signature },
            result,
        );
        body.append_op(
            entry,
            Op::Return { value: (result != Type::VOID).then_some(value).into() },
            Type::VOID,
        );
        body
    }
}

/// Has the function compiled, unless that has happened, and gives back its `gate`.
extern "C-unwind" fn first_call(deferred: &Deferred, gate: *const u8) -> *const u8 {
    let is_replaced = || deferred.is_replaced.load(Ordering::Acquire);
    if !is_replaced() {
        (deferred.compile)(deferred.function);
    }
    assert!(is_replaced(), "@{} was called, and its callback did not define it", deferred.name);
    gate
}
