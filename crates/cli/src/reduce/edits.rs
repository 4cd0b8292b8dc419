//! The ways to make a module smaller. None keeps its meaning, and not all keep it valid: the reducer checks.
//!
//! Edits are listed once and then applied in any grouping, so each first checks that its target is still there.

use midge_analysis::BlockOrder;
use midge_ir::{
    AttachmentsId, Attributes, Block, Constant, ConstantKind, EntitySet, Function, Global, GlobalKind,
    Linkage, Module, Op, Type, Value,
};

/// One step towards a smaller module.
#[derive(Clone, Copy)]
pub enum Edit {
    /// Drops the named metadata, and all that functions and globals have attached.
    StripMetadata,
    /// Turns a definition into a declaration.
    DropBody(Global),
    /// Removes a global that nothing uses.
    Remove(Global),
    /// Makes a variable start as zeros.
    ZeroContents(Global),
    /// Drops the attributes that a function has as a whole.
    StripAttributes(Global),
    /// Changes the body of a function.
    Body(Global, BodyEdit),
}

/// One step towards a smaller function.
#[derive(Clone, Copy)]
pub enum BodyEdit {
    /// Makes a block return instead of going on.
    Return(Block),
    /// Makes a block always take its first edge.
    TakeFirstEdge(Block),
    /// Makes a block always take its last edge.
    TakeLastEdge(Block),
    /// Removes the case for this constant from a block's switch.
    RemoveCase(Block, Value),
    /// Joins a block to the only one before it.
    Merge(Block),
    /// Removes an instruction. Its users get zero.
    ReplaceByZero(Value),
    /// Removes an instruction. Its users get this operand of it.
    ReplaceByOperand(Value, Value),
}

/// Lists the places in a module where one kind of edit applies.
pub type List = fn(&Module) -> Vec<Edit>;

/// The kinds of edit, coarsest first, each with what the progress report says of it.
pub const KINDS: &[(&str, List)] = &[
    ("dropped bodies", |module| {
        module.functions().map(|function| Edit::DropBody(function.global())).collect()
    }),
    ("stripped metadata", |_| vec![Edit::StripMetadata]),
    ("removed globals", unused_globals),
    ("returned early", |module| at_blocks(module, 1, BodyEdit::Return)),
    ("took first edges", |module| at_blocks(module, 2, BodyEdit::TakeFirstEdge)),
    ("took last edges", |module| at_blocks(module, 2, BodyEdit::TakeLastEdge)),
    ("removed cases", |module| at_insts(module, cases)),
    ("removed instructions", |module| at_insts(module, removal)),
    ("bypassed instructions", |module| at_insts(module, bypasses)),
    ("merged blocks", merges),
    ("zeroed variables", nonzero_variables),
    ("stripped attributes", attributed_functions),
];

fn unused_globals(module: &Module) -> Vec<Edit> {
    let mut used = EntitySet::new();
    for (user, data) in &module.globals {
        let mut mark = |global| _ = global != user && used.insert(global);
        data.constants().for_each(|constant| constant.for_each_global(&mut mark));
        module.body(user).into_iter().for_each(|function| function.for_each_global(&mut mark));
    }
    let unused = |&global: &Global| {
        !used.contains(global) && !matches!(module.globals[global].kind, GlobalKind::Removed)
    };
    module.globals.keys().filter(unused).map(Edit::Remove).collect()
}

fn nonzero_variables(module: &Module) -> Vec<Edit> {
    let nonzero = |&global: &Global| match &module.globals[global].kind {
        GlobalKind::Variable { initializer: Some(contents), .. } => {
            contents.kind != ConstantKind::Undef && *contents != Constant::zero(contents.ty)
        }
        _ => false,
    };
    module.globals.keys().filter(nonzero).map(Edit::ZeroContents).collect()
}

fn attributed_functions(module: &Module) -> Vec<Edit> {
    let attributed = |&global: &Global| {
        let signature = module.globals[global].signature();
        signature.is_some_and(|signature| *module.function_attributes(signature) != Attributes::default())
    };
    module.globals.keys().filter(attributed).map(Edit::StripAttributes).collect()
}

fn in_bodies(module: &Module, list: impl Fn(&Function) -> Vec<BodyEdit>) -> Vec<Edit> {
    let edits = |function: &Function| {
        let global = function.global();
        list(function).into_iter().map(move |edit| Edit::Body(global, edit))
    };
    module.functions().flat_map(edits).collect()
}

/// `edit` at each block that has at least `edges` successors.
fn at_blocks(module: &Module, edges: usize, edit: fn(Block) -> BodyEdit) -> Vec<Edit> {
    in_bodies(module, |function| {
        function.blocks().filter(|&block| function.outgoing(block).len() >= edges).map(edit).collect()
    })
}

fn at_insts(module: &Module, list: fn(&Function, Value) -> Vec<BodyEdit>) -> Vec<Edit> {
    in_bodies(module, |function| function.all_insts().flat_map(|inst| list(function, inst)).collect())
}

fn merges(module: &Module) -> Vec<Edit> {
    in_bodies(module, |function| {
        function
            .blocks()
            .filter(|&block| merge_target(function, block).is_some())
            .map(BodyEdit::Merge)
            .collect()
    })
}

fn cases(function: &Function, inst: Value) -> Vec<BodyEdit> {
    let (&Op::Switch { cases, .. }, Some(block)) = (function.op(inst), function.block_of(inst)) else {
        return Vec::new();
    };
    function.list(cases).iter().map(|&case| BodyEdit::RemoveCase(block, case)).collect()
}

fn is_optional(op: &Op) -> bool {
    op.is_instruction() && !op.is_terminator() && !op.is_pad()
}

fn removal(function: &Function, inst: Value) -> Vec<BodyEdit> {
    Vec::from_iter(is_optional(function.op(inst)).then_some(BodyEdit::ReplaceByZero(inst)))
}

fn bypasses(function: &Function, inst: Value) -> Vec<BodyEdit> {
    let mut edits = Vec::new();
    function.for_each_operand(inst, |operand| {
        if function.ty(operand) == function.ty(inst) && is_optional(function.op(inst)) {
            edits.push(BodyEdit::ReplaceByOperand(inst, operand));
        }
    });
    edits
}

/// Makes all of `edits`, and removes the blocks that they cut off.
pub fn apply(module: &mut Module, edits: &[Edit]) {
    let mut touched = EntitySet::new();
    for &edit in edits {
        match edit {
            Edit::StripMetadata => strip_metadata(module),
            Edit::DropBody(global) => drop_body(module, global),
            Edit::Remove(global) => {
                drop_body(module, global);
                module.globals[global].kind = GlobalKind::Removed;
            }
            Edit::ZeroContents(global) => {
                if let GlobalKind::Variable { ty, initializer, .. } = &mut module.globals[global].kind {
                    *initializer = Some(Constant::zero(*ty));
                }
            }
            Edit::StripAttributes(global) => strip_attributes(module, global),
            Edit::Body(global, edit) => {
                let Some(mut function) = module.bodies[global].take() else { continue };
                edit_body(module, &mut function, edit);
                module.bodies[global] = Some(function);
                touched.insert(global);
            }
        }
    }
    for function in
        module.bodies.values_mut().flatten().filter(|function| touched.contains(function.global()))
    {
        remove_unreachable(function);
        function.sweep();
    }
}

fn drop_body(module: &mut Module, global: Global) {
    module.bodies[global] = None;
    let data = &mut module.globals[global];
    (data.linkage, data.comdat, data.attachments) = (Linkage::External, None, AttachmentsId::NONE);
    if let GlobalKind::Function { defined, prefix, prologue, .. } = &mut data.kind {
        (*defined, *prefix, *prologue) = (false, None, None);
    }
}

fn strip_attributes(module: &mut Module, global: Global) {
    let Some(old) = module.globals[global].signature() else { return };
    let new = module.edit_function_attributes(old, |attributes| *attributes = Attributes::default());
    if let GlobalKind::Function { signature, .. } = &mut module.globals[global].kind {
        *signature = new;
    }
    if let Some(function) = &mut module.bodies[global] {
        function.signature = new;
    }
}

fn strip_metadata(module: &mut Module) {
    module.metadata.named.clear();
    module.globals.values_mut().for_each(|data| data.attachments = AttachmentsId::NONE);
    for function in module.bodies.values_mut().flatten() {
        function.subprogram = None;
        for block in function.block_ids() {
            function.set_loop_id(block, None);
            function.edit_insts(block, |function, inst| {
                function.take_records(inst);
                let notes = function.notes_mut(inst);
                (notes.location, notes.attachments) = (None.into(), AttachmentsId::NONE);
            });
        }
    }
}

fn edit_body(module: &Module, function: &mut Function, edit: BodyEdit) {
    match edit {
        BodyEdit::Return(block) if !function.outgoing(block).is_empty() => {
            let result = module.function_type(function.signature).result;
            let value = (result != Type::VOID).then(|| function.zero(result));
            function.remove_successors(block);
            replace_terminator(function, block, Op::Return { value: value.into() });
        }
        BodyEdit::TakeFirstEdge(block) if function.outgoing(block).len() > 1 => take_edge(function, block, 0),
        BodyEdit::TakeLastEdge(block) if let edges @ 2.. = function.outgoing(block).len() => {
            take_edge(function, block, edges - 1);
        }
        BodyEdit::RemoveCase(block, case) => {
            if let Some(&Op::Switch { cases, .. }) = function.last_inst(block).map(|inst| function.op(inst))
                && let Some(index) = function.list(cases).iter().position(|&other| other == case)
            {
                function.remove_case(block, index);
            }
        }
        BodyEdit::Merge(block) if let Some(before) = merge_target(function, block) => {
            merge(function, before, block)
        }
        BodyEdit::ReplaceByZero(inst) if is_optional(function.op(inst)) => discard(function, inst),
        BodyEdit::ReplaceByOperand(inst, operand)
            if is_optional(function.op(inst)) && is_still_operand(function, inst, operand) =>
        {
            function.replace(inst, operand);
        }
        _ => {}
    }
}

/// An earlier edit may have replaced `operand`, and its id may even have gone to something new.
fn is_still_operand(function: &Function, inst: Value, operand: Value) -> bool {
    let mut found = false;
    function.for_each_operand(inst, |other| found |= other == operand);
    found && function.resolve(operand) != inst && function.ty(operand) == function.ty(inst)
}

fn discard(function: &mut Function, inst: Value) {
    match function.ty(inst) {
        Type::VOID => function.remove(inst),
        ty => {
            let zero = function.zero(ty);
            function.replace(inst, zero);
        }
    }
}

fn replace_terminator(function: &mut Function, block: Block, op: Op) {
    let old = function.terminator(block);
    function.insert_op(old, op, Type::VOID);
    discard(function, old);
}

fn take_edge(function: &mut Function, block: Block, index: usize) {
    function.swap_edges(block, 0, index);
    while function.outgoing(block).len() > 1 {
        function.remove_edge(block, 1);
    }
    replace_terminator(function, block, Op::Jump);
}

/// The block that `block` can be appended to: its only predecessor, if that just jumps here.
fn merge_target(function: &Function, block: Block) -> Option<Block> {
    let [edge] = function.incoming(block) else { return None };
    let jumps = *function.op(function.terminator(edge.block)) == Op::Jump;
    (jumps && edge.block != block && function.label(block).is_none()).then_some(edge.block)
}

fn merge(function: &mut Function, before: Block, block: Block) {
    function.edit_phis(block, |function, phi| match function.resolve(function.sources(phi)[0]) {
        source if source == phi => discard(function, phi),
        source => function.replace(phi, source),
    });
    function.remove_successors(before);
    function.remove(function.terminator(before));
    function.move_range(function.first_non_phi(block), function.terminator(block), before, None);
    function.move_successors(block, before);
    function.remove_block(block);
}

fn remove_unreachable(function: &mut Function) {
    let order = BlockOrder::new(function);
    let unreachable: Vec<_> = function.blocks().filter(|&block| !order.is_reachable(block)).collect();
    for block in unreachable {
        if function.label(block).is_some() {
            function.clear_block(block);
            function.append_op(block, Op::Unreachable, Type::VOID);
        } else {
            function.remove_block(block);
        }
    }
}
