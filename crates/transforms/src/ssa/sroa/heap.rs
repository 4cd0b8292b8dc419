//! Scalar replacement of heap objects, by [partial escape analysis](midge_analysis::partial_escape).
//!
//! Each holder of a virtual object gets a stack slot, which the rest of SROA then turns into values. The object's address becomes a
//! constant, so tests of its tags fold. Where the object escapes, it is allocated and filled from the slot. Where it may or may
//! not have been, a flag says which.
//!
//! ```text
//! p = new(); p.x = a                  x = a; is_virtual = true
//! if rare { keep(p) }           ⇒     if rare { p = new(); p.x = x; is_virtual = false; keep(p) }
//! use(p.x)                            use(if is_virtual { x } else { p.x })
//! ```
//!
//! An object that another holds has escaped, so boxes within boxes take a run for each level.
//!
//! Time: O(instructions + operands), since a web has only so many fields, tests and allocations. Changes the control-flow graph.

use midge_analysis::partial_escape::{
    self, Action, Allocation, Holder, ObjectUse, PLACEHOLDER, Position, Presence, Web,
};
use midge_ir::{
    Access, Align, BinaryOp, Block, CallKind, CastOp, Compound, Flags, Function, Kinds, LifetimeMarker,
    Module, Op, Overlap, Predecessor, Predicate, StructType, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Changed, Context, edit};

/// The alignment that any allocator may be taken to give.
const LEAST_ALIGN: u64 = 16;

/// The probability that an allocation fails, for branch weights.
const FAILING: f64 = 1e-4;

/// A function with more phis in one block is left alone, since code is inserted after them for each.
const MOST_PHIS: usize = 1024;

/// Runs `sroa<heap>`.
pub fn run_on_heap(function: &mut Function, context: &mut Context) -> Changed {
    let module = context.module;
    if !function.may_have(Kinds::CALL)
        || !function.values().any(|inst| Allocation::of(module, function, inst).is_some())
        || function.blocks().any(|block| function.phis(block).nth(MOST_PHIS).is_some())
    {
        return Changed::No;
    }
    let pruned = edit::prune_unreachable(function, &mut context.analyses);
    let webs = partial_escape::webs(module, function, &mut context.analyses);
    if webs.is_empty() {
        return pruned;
    }
    for web in &webs {
        context.remarks.done(function, web.allocation.call, || match web.materialisations().count() {
            0 => "replaced a heap object by its fields".into(),
            _ => "put off an allocation until its object escapes".into(),
        });
    }
    Rewriter::new(function, module, &webs).rewrite();
    edit::prune_unreachable(function, &mut context.analyses);
    function.sweep();
    super::run(function, context);
    context.exposed.constants = true;
    Changed::Yes
}

/// A holder, and the stack slots that stand for it.
#[derive(Clone, Copy)]
struct Stand<'a> {
    web: &'a Web,
    holder: &'a Holder,
    /// The contents of its object, while that is virtual.
    contents: Value,
    /// For a phi, the contents on their way in. Phis take their sources all at once.
    arriving: Option<Value>,
    is_virtual: Value,
    /// Its value, once the object is real.
    real: Value,
}

struct Rewriter<'a> {
    function: &'a mut Function,
    stands: Vec<Stand<'a>>,
    /// For each phi among the holders, its position there, and the phi that says whether its object is virtual.
    phis: FxHashMap<Value, (usize, Value)>,
    /// What the phis of the block for a failed allocation take, by the call that leads there.
    failure_sources: FxHashMap<Value, SmallVec<[Value; 8]>>,
    /// The calls that go at the end, since removing an `invoke` renumbers edges.
    removed: Vec<Value>,
}

/// The type of a slot for an object of `web`. Its managed pointers are typed fields, so that a garbage collector can find them.
fn slot_type(module: &Module, web: &Web) -> Type {
    let (types, mut members, mut end) = (&module.types, Vec::new(), 0);
    for &(offset, ty) in web.fields.iter().flatten().filter(|field| field.1 == Type::MANAGED) {
        members.extend([types.array(Type::I8, (offset - end).into()), ty]);
        end = offset + 8;
    }
    members.push(types.array(Type::I8, (web.size - end).into()));
    types.intern(Compound::Struct(StructType {
        fields: members.into(),
        packed: true,
        ..StructType::default()
    }))
}

fn slot_align(web: &Web) -> Align {
    web.allocation.align.max(Align::covering(LEAST_ALIGN))
}

impl<'a> Rewriter<'a> {
    fn new(function: &'a mut Function, module: &Module, webs: &'a [Web]) -> Self {
        let (mut stands, mut phis, mut failure_sources) =
            (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for web in webs {
            for holder in &web.holders {
                let (ty, block) = (
                    function.ty(holder.value),
                    function.block_of(holder.value).expect("a holder is in a block"),
                );
                let is_phi = function.op(holder.value).is_phi();
                let mut object =
                    || edit::create_slot(function, module, slot_type(module, web), slot_align(web));
                let (contents, arriving) = (object(), is_phi.then(object));
                let [is_virtual, real] =
                    [Type::BOOL, ty].map(|ty| edit::create_slot(function, module, ty, Align::BYTE));
                if is_phi {
                    let (flag, no) = (function.create_phi(block, Type::BOOL), function.bool(false));
                    (0..function.incoming(block).len()).for_each(|_| function.push_source(flag, no));
                    phis.insert(holder.value, (stands.len(), flag));
                }
                stands.push(Stand { web, holder, contents, arriving, is_virtual, real });
            }
            let from = function.block_of(web.allocation.call).expect("a holder is in a block");
            if let Some(edge) = function.successors(from).position(|to| Some(to) == web.failure) {
                failure_sources.insert(web.allocation.call, edit::phi_sources(function, from, edge));
            }
        }
        Self { function, stands, phis, failure_sources, removed: Vec::new() }
    }

    fn rewrite(mut self) {
        let stands = self.stands.clone();
        stands.iter().for_each(|stand| self.start(stand));
        // An instruction may let one object escape as it accesses another, or the same.
        for escapes in [true, false] {
            for stand in &stands {
                let uses =
                    stand.holder.uses.iter().filter(|found| (found.action == Action::Escape) == escapes);
                uses.for_each(|found| self.rewrite_use(stand, found));
            }
        }
        let (function, mut placeholders) = (self.function, FxHashMap::default());
        for holder in stands.iter().map(|stand| stand.holder) {
            // Flags such as `inbounds` held for the real address, and may not hold for the placeholder.
            for &inst in holder.derived.iter().chain([&holder.value]) {
                function.set_op(inst, function.op(inst).with_flags(Flags::empty()));
            }
            if holder.value == holder.allocation.call {
                let address = Op::cast(CastOp::IntToPtr, function.int(Type::I64, PLACEHOLDER as i64));
                placeholders.insert(
                    holder.value,
                    function.insert_op(holder.value, address, function.ty(holder.value)),
                );
                self.removed.push(holder.value);
            }
        }
        // Debug records keep the call, so that a debugger is not shown the placeholder.
        for inst in function.instructions().collect::<Vec<_>>() {
            function.map_operands(inst, |_, operand| *placeholders.get(&operand).unwrap_or(&operand));
        }
        for call in self.removed {
            if function.op(call).is_terminator() {
                edit::invoke_to_call(function, function.block_of(call).expect("the call is in a block"));
            }
            function.remove(call);
        }
    }

    /// Gives the slots of `stand` their values where its holder is defined.
    fn start(&mut self, stand: &Stand) {
        let Stand { web, holder, contents, .. } = *stand;
        let (anchor, is_virtual) = match stand.arriving {
            Some(arriving) => {
                let (block, flag) = (self.block_of(holder.value), self.phis[&holder.value].1);
                let (anchor, ty) =
                    (edit::first_free_place(self.function, block), self.function.ty(holder.value));
                self.copy_object(anchor, web, contents, arriving);
                // A garbage collector must not take the placeholder for a managed pointer.
                let real = match ty {
                    Type::MANAGED => {
                        let null = self.function.zero(ty);
                        self.function.insert_op(anchor, Op::select(flag, null, holder.value), ty)
                    }
                    _ => holder.value,
                };
                self.store(anchor, stand.real, real);
                (anchor, flag)
            }
            None => {
                self.function.insert_op(
                    holder.value,
                    Op::Lifetime { marker: LifetimeMarker::Start, slot: contents },
                    Type::VOID,
                );
                if holder.allocation.is_zeroed {
                    self.clear_object(holder.value, web, contents);
                }
                (holder.value, self.function.bool(true))
            }
        };
        self.store(anchor, stand.is_virtual, is_virtual);
    }

    fn rewrite_use(&mut self, stand: &Stand, found: &ObjectUse) {
        match (found.action, found.presence) {
            (Action::Escape, _) => self.escape(stand, found),
            (Action::Move, _) => self.move_to_phi(stand, found),
            (Action::Access, Presence::VIRTUAL) => self.access_slot(stand, found, found.user),
            (Action::Free, Presence::VIRTUAL) => self.removed.push(found.user),
            (_, Presence::REAL) => self.use_real(stand, found, found.user),
            _ => self.access_either(stand, found),
        }
    }

    fn escape(&mut self, stand: &Stand, found: &ObjectUse) {
        let anchor = match self.edge_of(found) {
            Some(edge) => {
                let block = self.function.split_edge(edge.block, edge.index as usize);
                self.function.terminator(block)
            }
            None => found.user,
        };
        match found.presence {
            Presence::REAL => {}
            Presence::VIRTUAL => self.materialise(stand, anchor),
            _ => {
                let [if_virtual, _] = self.test(stand, anchor);
                self.materialise(stand, if_virtual);
            }
        }
        match found.source {
            Some(at) => {
                self.function.sources_mut(found.user)[at] = self.real_form(stand, found.operand, anchor)
            }
            None => self.use_real(stand, found, anchor),
        }
    }

    /// Allocates the object of `stand` before `anchor`.
    fn materialise(&mut self, stand: &Stand, anchor: Value) {
        let Stand { web, holder, .. } = *stand;
        let (object, ty) = (self.function.copy(web.allocation.call), self.function.ty(holder.value));
        edit::set_call_kind(self.function, object, CallKind::Plain);
        self.function.insert_before(anchor, object);
        if let Some(failure) = web.failure {
            let null = self.function.zero(self.function.ty(object));
            let has_failed =
                self.function.insert_op(anchor, Op::compare(Predicate::Eq, object, null), Type::BOOL);
            let (head, rest) = self.split(anchor);
            self.function.append_jump(head, rest);
            let sources = self.failure_sources.get(&web.allocation.call).map_or(&[][..], |sources| sources);
            edit::branch_off(self.function, head, has_failed, failure, sources);
            edit::set_shares(self.function, head, [FAILING, 1.0 - FAILING]);
        }
        self.copy_object(anchor, web, object, stand.contents);

        let (function, bias) = (&mut *self.function, holder.bias as i64);
        let bias = function.int(Type::I64, bias);
        let real = if ty.is_pointer() {
            function.insert_op(
                anchor,
                Op::Address { flags: Flags::empty(), base: object, index: bias.into(), scale: 1, offset: 0 },
                ty,
            )
        } else {
            let number = function.insert_op(anchor, Op::cast(CastOp::PtrToInt, object), Type::I64);
            let number = function.insert_op(anchor, Op::binary(BinaryOp::Add, number, bias), Type::I64);
            function.insert_op(anchor, Op::cast(CastOp::Bitcast, number), ty)
        };
        let no = function.bool(false);
        self.store(anchor, stand.real, real);
        self.store(anchor, stand.is_virtual, no);
    }

    fn move_to_phi(&mut self, stand: &Stand, found: &ObjectUse) {
        let edge = self.edge_of(found).expect("a move is along an edge");
        let (anchor, (target, flag)) = (self.function.terminator(edge.block), self.phis[&found.user]);
        let arriving = self.stands[target].arriving.expect("a phi has a slot for what arrives");
        self.copy_object(anchor, stand.web, arriving, stand.contents);
        let (mut is_virtual, mut source) = (self.function.bool(true), found.operand);
        if found.presence.contains(Presence::REAL) {
            is_virtual = self.load(anchor, stand.is_virtual, Type::BOOL);
            let real = self.real_form(stand, found.operand, anchor);
            source =
                self.function.insert_op(anchor, Op::select(is_virtual, source, real), self.function.ty(real));
        }
        // All the edges from one block must bring the same values.
        let to = self.block_of(found.user);
        let edges = self.function.outgoing(edge.block).iter().filter(|it| it.block == to);
        for at in edges.map(|it| it.index as usize).collect::<SmallVec<[_; 2]>>() {
            (self.function.sources_mut(found.user)[at], self.function.sources_mut(flag)[at]) =
                (source, is_virtual);
        }
    }

    /// Makes `user`, which is that of `found` or a copy, access the slot.
    fn access_slot(&mut self, stand: &Stand, found: &ObjectUse, user: Value) {
        let Position { offset, index } = found.position;
        let (index, scale) = (index.map(|it| it.0).into(), index.map_or(0, |it| it.1));
        let address =
            Op::Address { flags: Flags::empty(), base: stand.contents, index, scale, offset: offset as i32 };
        let address = self.function.insert_op(user, address, self.function.ty(stand.contents));
        let (mut op, most) = (*self.function.op(user), slot_align(stand.web));
        op.map_inline(|operand| if operand == found.operand { address } else { operand });
        match &mut op {
            Op::Load { access: Access { align, .. }, .. }
            | Op::Store { access: Access { align, .. }, .. }
            | Op::Fill { align, .. } => *align = most.min(*align),
            Op::Copy { destination_align, source_align, .. } => {
                (*destination_align, *source_align) = (most.min(*destination_align), most.min(*source_align))
            }
            _ => unreachable!("{op:?} is no access"),
        }
        edit::change_op(self.function, user, op);
    }

    /// Makes `user`, which is that of `found` or a copy, use the real object.
    fn use_real(&mut self, stand: &Stand, found: &ObjectUse, user: Value) {
        let real = self.real_form(stand, found.operand, user);
        self.function.map_operands(user, |_, operand| if operand == found.operand { real } else { operand });
    }

    fn access_either(&mut self, stand: &Stand, found: &ObjectUse) {
        let (user, ends) = (found.user, self.test(stand, found.user));
        let copies = ends.map(|end| {
            let copy = self.function.copy(user);
            self.function.insert_before(end, copy);
            copy
        });
        match found.action {
            Action::Free => self.removed.push(copies[0]),
            _ => self.access_slot(stand, found, copies[0]),
        }
        self.use_real(stand, found, copies[1]);
        if self.function.ty(user) == Type::VOID {
            return self.function.remove(user);
        }
        let result = self.function.create_phi(self.block_of(user), self.function.ty(user));
        copies.into_iter().for_each(|copy| self.function.push_source(result, copy));
        self.function.replace(user, result);
    }

    /// Computes `form` again before `anchor`, from the real value of the holder.
    fn real_form(&mut self, stand: &Stand, mut form: Value, anchor: Value) -> Value {
        let mut steps = Vec::new();
        while form != stand.holder.value {
            steps.push((*self.function.op(form), self.function.ty(form)));
            let mut first = None;
            self.function.op(form).visit_inline(|operand| _ = first.get_or_insert(operand));
            form = first.expect("a form is computed from its first operand");
        }
        let start = self.load(anchor, stand.real, self.function.ty(form));
        steps.into_iter().rfold(start, |previous, (mut op, ty)| {
            let mut first = Some(previous);
            op.map_inline(|operand| first.take().unwrap_or(operand));
            self.function.insert_op(anchor, op, ty)
        })
    }

    /// Branches before `anchor` on whether the object is virtual, and gives the ends of the arm for that and of the other.
    fn test(&mut self, stand: &Stand, anchor: Value) -> [Value; 2] {
        let condition = self.load(anchor, stand.is_virtual, Type::BOOL);
        let (head, rest) = self.split(anchor);
        self.function.append_op(head, Op::Branch { condition }, Type::VOID);
        [(); 2].map(|()| {
            let arm = self.function.create_block();
            self.function.add_edge(head, arm);
            let end = self.function.append_jump(arm, rest);
            self.function.notes_mut(end).location = self.function.notes(anchor).location;
            end
        })
    }

    /// Splits the block of `anchor` before that, and gives both halves. The first has no terminator.
    fn split(&mut self, anchor: Value) -> (Block, Block) {
        let head = self.block_of(anchor);
        if head == self.function.entry() {
            edit::hoist_frame_slots(self.function, anchor);
        }
        (head, self.function.split_block(anchor))
    }

    fn copy_object(&mut self, anchor: Value, web: &Web, destination: Value, source: Value) {
        let (Some(fields), align) = (&web.fields, web.allocation.align) else {
            let (length, align) = (self.function.int(Type::I64, web.size.into()), web.allocation.align);
            let copy = Op::Copy {
                destination,
                source,
                length,
                destination_align: align,
                source_align: align,
                overlap: Overlap::Forbidden,
            };
            self.function.insert_op(anchor, copy, Type::VOID);
            return;
        };
        for &(offset, ty) in fields {
            let [to, address] = [destination, source].map(|object| self.field(anchor, object, offset));
            let access = Access::plain(align.at_offset(offset.into()));
            let value = self.function.insert_op(anchor, Op::Load { address, access }, ty);
            self.function.insert_op(anchor, Op::Store { address: to, value, access }, Type::VOID);
        }
    }

    fn clear_object(&mut self, anchor: Value, web: &Web, destination: Value) {
        let Some(fields) = &web.fields else {
            let (byte, length) =
                (self.function.zero(Type::I8), self.function.int(Type::I64, web.size.into()));
            self.function.insert_op(
                anchor,
                Op::Fill { destination, byte, length, align: slot_align(web) },
                Type::VOID,
            );
            return;
        };
        for &(offset, ty) in fields {
            let (address, zero) = (self.field(anchor, destination, offset), self.function.zero(ty));
            self.store(anchor, address, zero);
        }
    }

    fn field(&mut self, anchor: Value, object: Value, offset: u32) -> Value {
        self.function.insert_op(
            anchor,
            Op::offset(object, offset as i32, Flags::empty()),
            self.function.ty(object),
        )
    }

    fn load(&mut self, anchor: Value, address: Value, ty: Type) -> Value {
        self.function.insert_op(anchor, Op::Load { address, access: Access::plain(Align::BYTE) }, ty)
    }

    fn store(&mut self, anchor: Value, address: Value, value: Value) {
        self.function.insert_op(
            anchor,
            Op::Store { address, value, access: Access::plain(Align::BYTE) },
            Type::VOID,
        );
    }

    /// The edge along which the phi of `found` takes the object.
    fn edge_of(&self, found: &ObjectUse) -> Option<Predecessor> {
        Some(self.function.incoming(self.block_of(found.user))[found.source?])
    }

    fn block_of(&self, inst: Value) -> Block {
        self.function.block_of(inst).expect("the instruction is in a block")
    }
}
