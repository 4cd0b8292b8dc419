//! Recognising the calls that allocate and free heap memory: by `allockind`, or as C++'s built-in `new` and `delete`.

use midge_ir::{AllocKind, Attribute, Function, Module, Op, Value};

use crate::CallEffects;

/// What a call does to the heap.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum HeapAction {
    /// It returns a new object with undefined contents.
    Allocate,
    /// It returns a new object full of zeros.
    AllocateZeroed,
    /// It ends the object that this pointer leads to.
    Free(Value),
}

/// A call to an allocator. An allocation that nothing observes may be left out, with the calls that free it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct HeapCall<'a> {
    /// What it does.
    pub action: HeapAction,
    /// The name of the allocator.
    pub family: &'a [u8],
}

impl<'a> HeapCall<'a> {
    /// What `inst` does to the heap, if it is such a call.
    pub fn of(module: &'a Module, function: &Function, inst: Value) -> Option<Self> {
        let Op::Call { callee, operands, signature, .. } = *function.op(inst) else { return None };
        let global = &module.globals[function.as_global(callee)?];
        let (declared, arguments) = (global.signature()?, function.list(operands));
        let flags = CallEffects::of(module, function, callee, signature).flags;
        let allocation = |action| function.ty(inst).is_pointer().then_some(action);
        if flags.has(Attribute::Builtin) {
            let action = match global.name.bytes() {
                [b'_', b'Z', b'n', b'w' | b'a', b'j' | b'm' | b'y', rest @ ..] if is_replaceable(rest) => {
                    allocation(HeapAction::Allocate)?
                }
                [b'_', b'Z', b'd', b'l' | b'a', b'P', b'v', rest @ ..] if is_replaceable(rest) => {
                    HeapAction::Free(*arguments.first()?)
                }
                _ => return None,
            };
            return Some(Self { action, family: b"new" });
        }
        let stated =
            if module.function_attributes(declared).alloc_kind.is_empty() { signature } else { declared };
        let attributes = module.function_attributes(stated);
        let is = |kind| attributes.alloc_kind.contains(kind);
        let is_freed =
            |&index: &usize| module.param_attributes(stated, index).has(Attribute::AllocatedPointer);
        let action = match () {
            _ if flags.has(Attribute::NoBuiltin) => return None,
            _ if is(AllocKind::ALLOC | AllocKind::ZEROED) => allocation(HeapAction::AllocateZeroed)?,
            _ if is(AllocKind::ALLOC | AllocKind::UNINITIALIZED) => allocation(HeapAction::Allocate)?,
            _ if is(AllocKind::FREE) => HeapAction::Free(arguments[(0..arguments.len()).find(is_freed)?]),
            _ => return None,
        };
        Some(Self { action, family: attributes.string("alloc-family")? })
    }
}

/// Whether the mangled parameters that follow the first are those of a replaceable `new` or `delete`, and not of a placement form.
fn is_replaceable(parameters: &[u8]) -> bool {
    let optional: [&[u8]; 6] = [b"j", b"m", b"y", b"St11align_val_t", b"RKSt9nothrow_t", b"12__hot_cold_t"];
    optional
        .iter()
        .fold(parameters, |rest, parameter| rest.strip_prefix(*parameter).unwrap_or(rest))
        .is_empty()
}
