//! Tail merging, or cross-jumping, and code hoisting: keeps one copy of code that stands on several paths.
//!
//! [`merge_blocks`] merges whole blocks. [`merge_arms`] moves what the arms of a conditional have in common to before the
//! branch or to after the join.

mod arms;
mod blocks;

use midge_analysis::CallEffects;
use midge_ir::{Attribute, CallKind, Flags, Function, LocationData, Module, Op, Type, Value};
use smallvec::SmallVec;

pub use arms::merge_arms;
pub use blocks::merge_blocks;

use crate::{Changed, Context};

type Operands = SmallVec<[Value; 8]>;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    merge_blocks(function, context) | merge_arms(function, context)
}

/// What `inst` does, with its operands and flags left out.
fn shape(function: &Function, inst: Value) -> (Op, Type) {
    let mut op = function.op(inst).with_flags(Flags::empty());
    if let Some(list) = op.map_inline(|_| Value::from_u32(0)) {
        *list = Default::default();
    }
    (op, function.ty(inst))
}

/// The operands of `inst`, in the order in which [`Function::map_operands`] visits them.
fn operands(function: &Function, inst: Value) -> Operands {
    let mut operands = Operands::new();
    function.for_each_operand(inst, |operand| operands.push(function.resolve(operand)));
    operands
}

/// Whether one instruction may stand for `inst` and for others like it.
fn may_be_shared(function: &Function, module: &Module, inst: Value) -> bool {
    match *function.op(inst) {
        Op::Call { kind: CallKind::MustTail | CallKind::Branch, .. } => false,
        Op::Call { callee, signature, .. } => {
            let flags = CallEffects::of(module, function, callee, signature).flags;
            let is_assembly = matches!(function.op(callee), Op::Constant(_));
            ![Attribute::NoMerge, Attribute::Convergent, Attribute::ReturnsTwice]
                .into_iter()
                .any(|attribute| flags.has(attribute))
                && !is_assembly
                && function.ty(inst) != Type::TOKEN
                && module.signatures[signature].bundles.is_empty()
        }
        Op::Phi { .. } | Op::Alloca { .. } | Op::Funclet { .. } | Op::IndirectJump { .. } => false,
        _ => true,
    }
}

/// Leaves `kept` with only the flags and metadata that `other` has too, and with a source location that is true of both.
fn unify(function: &mut Function, module: &Module, kept: Value, other: Value) {
    let op = *function.op(kept);
    function.set_op(kept, op.with_flags(op.flags() & function.op(other).flags()));
    function.set_facts(kept, None);
    let (own, others) = (function.notes(kept), function.notes(other));
    let is_common = |kind, node| module.metadata.attachments[others.attachments].contains(&(kind, node));
    function.notes_mut(kept).attachments = module.metadata.filter(own.attachments, is_common);
    let [here, there] = [own, others].map(|notes| notes.location.map(|at| function.locations[at]));
    if here != there {
        let common = here.zip(there).filter(|(a, b)| (a.scope, a.inlined_at) == (b.scope, b.inlined_at));
        let merged = common
            .map(|(a, b)| LocationData { line: if a.line == b.line { a.line } else { 0 }, column: 0, ..a })
            .or(function.subprogram.map(LocationData::unknown));
        function.notes_mut(kept).location = merged.map(|data| function.locations.push(data)).into();
    }
}
