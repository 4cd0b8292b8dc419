//! Object sizes: how many bytes lie between a pointer and the end of its object, as `llvm.objectsize` asks.
//!
//! A pointer is followed back through address arithmetic, selects, phis and memory to the allocations that it may come
//! from. Each query looks at a bounded number of values.

use midge_ir::{
    AllocSize, Block, ConstantKind, Function, GlobalKind, LibraryFunction, Module, Op, PointeeRole,
    Predicate, Value,
};
use smallvec::{SmallVec, smallvec};

use crate::{Aliases, Extent, Place, constant_string, intrinsic_name, objects_avoid_null};

/// How many values one query may look at.
const BUDGET: usize = 64;
/// How many instructions and edges are searched for what a load reads.
const LOAD_BUDGET: usize = 128;

/// Which answer to give if a pointer may lead to several places.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SizeBound {
    /// The least.
    Lower,
    /// The greatest.
    Upper,
}

/// What a null pointer counts as.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NullSize {
    /// An object of no bytes.
    Zero,
    /// An object of unknown size.
    Unknown,
}

/// A call of `llvm.objectsize`.
#[derive(Clone, Copy, Debug)]
pub struct SizeQuery {
    /// The call.
    pub call: Value,
    /// The pointer that it asks about.
    pub pointer: Value,
    /// Which bound it wants.
    pub bound: SizeBound,
    /// What null counts as.
    pub null: NullSize,
    /// Whether the answer may be computed at run time.
    pub is_dynamic: bool,
}

impl SizeQuery {
    /// The query that `call` makes, if it calls `llvm.objectsize`.
    // Every value of every function is asked about, and nearly all fail the first two tests.
    #[inline(always)]
    pub fn of(module: &Module, function: &Function, call: Value) -> Option<Self> {
        let &Op::Call { callee, operands, .. } = function.op(call) else { return None };
        let [pointer, least, null_is_unknown, dynamic] = *function.list(operands) else { return None };
        let is_set = |flag| function.as_u64(flag) == Some(1);
        let is_query = intrinsic_name(module, function, callee)?.starts_with(b"objectsize")
            && function.ty(pointer).is_pointer()
            && function.ty(call).is_int()
            && !function.op(call).is_terminator();
        is_query.then(|| Self {
            call,
            pointer,
            bound: if is_set(least) { SizeBound::Lower } else { SizeBound::Upper },
            null: if is_set(null_is_unknown) { NullSize::Unknown } else { NullSize::Zero },
            is_dynamic: is_set(dynamic),
        })
    }
}

/// One step of the way from an object to a pointer.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Derivation {
    /// The pointer is `offset` bytes into an object of `bytes` times the unsigned `factors`.
    Object {
        /// The constant part of the size.
        bytes: u64,
        /// The other parts.
        factors: SmallVec<[Value; 2]>,
        /// The distance from the start.
        offset: i64,
    },
    /// It is an [`Op::Address`], a select or a phi, and its operands say the rest.
    Operands,
    /// It is loaded from memory that holds one of these.
    Loaded(SmallVec<[Value; 2]>),
}

/// Answers questions about the sizes of the objects of one function.
#[derive(Clone, Copy)]
pub struct ObjectSizes<'a> {
    /// The function's alias analysis.
    pub aliases: &'a Aliases<'a>,
    /// What null counts as.
    pub null: NullSize,
}

/// How many bytes of an object lie on each side of a pointer. One of them is negative if it points outside.
#[derive(Clone, Copy)]
struct Room {
    before: i128,
    after: i128,
}

impl ObjectSizes<'_> {
    /// A constant bound on the bytes from `pointer` to the end of its object.
    pub fn bound(self, function: &Function, pointer: Value, bound: SizeBound) -> Option<u64> {
        let Room { before, after } = self.room(function, pointer, bound, &mut { BUDGET })?;
        if before < 0 { Some(0) } else { after.max(0).try_into().ok() }
    }

    /// Whether `pointer` is computed straight from an allocation whose size is known, if only at run time.
    pub fn is_in_sized_object(self, function: &Function, mut pointer: Value) -> bool {
        for _ in 0..BUDGET {
            pointer = function.resolve(pointer);
            match *function.op(pointer) {
                Op::Address { base, .. } => pointer = base,
                Op::Load { .. } => break,
                _ => return matches!(self.derivation(function, pointer), Some(Derivation::Object { .. })),
            }
        }
        false
    }

    /// Whether instructions can compute the exact answer from the [derivations](Self::derivation) of `pointer`.
    pub fn is_computable(self, function: &Function, pointer: Value) -> bool {
        let mut needed: SmallVec<[Value; 16]> = smallvec![function.resolve(pointer)];
        let mut at = 0;
        while let Some(&value) = needed.get(at) {
            at += 1;
            let mut sources = SmallVec::<[Value; 4]>::new();
            match self.derivation(function, value) {
                Some(Derivation::Object { .. }) => {}
                Some(Derivation::Loaded(stored)) if stored.len() == 1 => sources.push(stored[0]),
                Some(Derivation::Operands) => {
                    function.for_each_operand(value, |operand| sources.push(operand))
                }
                _ => return false,
            }
            if needed.len() + sources.len() > BUDGET {
                return false;
            }
            for source in sources.into_iter().map(|source| function.resolve(source)) {
                if function.ty(source).is_pointer() && !needed.contains(&source) {
                    needed.push(source);
                }
            }
        }
        true
    }

    /// Where `pointer` comes from, if that is known.
    pub fn derivation(self, function: &Function, pointer: Value) -> Option<Derivation> {
        let module = self.aliases.module();
        let object =
            |bytes, factors: &[Value]| Derivation::Object { bytes, factors: factors.into(), offset: 0 };
        Some(match *function.op(pointer) {
            Op::Address { .. } | Op::Select { .. } | Op::Phi { .. } => Derivation::Operands,
            Op::Alloca { element, count, .. } => object(module.types.size(element)?, &[count]),
            Op::Global { mut global, offset } => {
                let mut offset = i64::from(offset);
                if let GlobalKind::Alias { target, .. } = &module.globals[global].kind
                    && let ConstantKind::Global { global: aliased, offset: further } = target.kind
                    && !module.is_interposable(global)
                {
                    (global, offset) = (aliased, offset.checked_add(further)?);
                }
                match module.globals[global].kind {
                    GlobalKind::Variable { ty, initializer: Some(_), .. }
                        if !module.is_interposable(global) =>
                    {
                        Derivation::Object { bytes: module.types.size(ty)?, factors: SmallVec::new(), offset }
                    }
                    _ => return None,
                }
            }
            Op::Param(index) => match module.param_attributes(function.signature, index as usize).pointee? {
                (PointeeRole::ElementType, _) => return None,
                (_, ty) => object(module.types.size(ty)?, &[]),
            },
            Op::Zero
                if self.null == NullSize::Zero
                    && objects_avoid_null(module, function, function.ty(pointer)) =>
            {
                object(0, &[])
            }
            Op::Undef | Op::Poison => object(0, &[]),
            Op::Call { callee, operands, signature, .. } => {
                let arguments = function.list(operands);
                let declared =
                    function.as_global(callee).and_then(|global| module.globals[global].signature());
                let stated = |signature| module.function_attributes(signature).alloc_size;
                match (stated(signature).or_else(|| stated(declared?)), self.library_name(function, pointer))
                {
                    (Some(AllocSize { element, count }), _) => {
                        let factor = |index: u32| {
                            arguments
                                .get(index as usize)
                                .copied()
                                .filter(|&factor| function.ty(factor).is_int())
                        };
                        object(
                            1,
                            &[element].into_iter().chain(count).map(factor).collect::<Option<Vec<_>>>()?,
                        )
                    }
                    (_, Some(b"malloc" | b"calloc" | b"valloc")) => object(1, arguments),
                    (_, Some(b"realloc" | b"reallocarray" | b"aligned_alloc" | b"memalign")) => {
                        object(1, &arguments[1..])
                    }
                    (_, Some(b"strdup" | b"strndup")) => {
                        let limit =
                            arguments.get(1).map_or(Some(u64::MAX), |&limit| function.as_u64(limit))?;
                        object(
                            limit.min(constant_string(module, function, arguments[0])?.len() as u64) + 1,
                            &[],
                        )
                    }
                    _ => return None,
                }
            }
            Op::Load { access, .. } if access.is_plain() => self.loaded(function, pointer)?,
            _ => return None,
        })
    }

    fn room(self, function: &Function, pointer: Value, bound: SizeBound, budget: &mut usize) -> Option<Room> {
        *budget = budget.checked_sub(1)?;
        let pointer = function.resolve(pointer);
        let choices = match (self.derivation(function, pointer)?, *function.op(pointer)) {
            (Derivation::Object { bytes, factors, offset }, _) => {
                let times = |size: u64, &factor| size.checked_mul(function.as_u64(function.resolve(factor))?);
                let size = factors.iter().try_fold(bytes, times)?;
                return Some(Room { before: offset.into(), after: i128::from(size) - i128::from(offset) });
            }
            (Derivation::Operands, Op::Address { base, index, scale, offset, .. }) => {
                let [least, greatest] =
                    index.expand().map_or(Some([0; 2]), |index| index_range(function, index))?;
                let [near, far] =
                    [least, greatest].map(|index| i128::from(index) * i128::from(scale) + i128::from(offset));
                let (gained, lost) = if bound == SizeBound::Upper { (far, near) } else { (near, far) };
                let Room { before, after } = self.room(function, base, bound, budget)?;
                return Some(Room { before: before + gained, after: after - lost });
            }
            (Derivation::Operands, _) => choices(function, pointer)?,
            (Derivation::Loaded(stored), _) => stored,
        };
        let pick = if bound == SizeBound::Upper { i128::max } else { i128::min };
        let mut rooms = choices.into_iter().map(|choice| self.room(function, choice, bound, budget));
        let first = rooms.next()??;
        rooms.try_fold(first, |a, b| {
            Some(Room { before: pick(a.before, b?.before), after: pick(a.after, b?.after) })
        })
    }

    /// The name of the library function that `call` calls, if it is one.
    fn library_name<'m>(&'m self, function: &Function, call: Value) -> Option<&'m [u8]> {
        let Op::Call { callee, signature, .. } = *function.op(call) else { return None };
        let (module, global) = (self.aliases.module(), function.as_global(callee)?);
        LibraryFunction::declared_by(module, global)?;
        let declared = module.globals[global].signature()?;
        (module.signatures[declared].ty == module.signatures[signature].ty)
            .then(|| module.globals[global].name.bytes())
    }

    /// What `load` reads: the pointers that stores left there, or the object of a successful `posix_memalign`.
    fn loaded(self, function: &Function, load: Value) -> Option<Derivation> {
        let cell = Extent::of_access(self.aliases.module(), function, load)?;
        let is_cell = |address| Place::of(function, address) == cell.place;
        let (mut budget, mut stored, mut sizes) =
            (LOAD_BUDGET, SmallVec::<[Value; 2]>::new(), SmallVec::<[Value; 2]>::new());
        // Each entry is a block, the last of its instructions to examine, and a value that later branches found to be zero.
        let mut work = vec![(function.block_of(load)?, function.previous_inst(load), None)];
        let mut entered = Vec::<(Block, Option<Value>)>::new();
        'paths: while let Some((block, last, zero)) = work.pop() {
            for inst in std::iter::successors(last, |&inst| function.previous_inst(inst)) {
                budget = budget.checked_sub(1)?;
                let (found, list) = match *function.op(inst) {
                    Op::Store { address, value, .. }
                        if is_cell(address) && function.ty(value) == function.ty(load) =>
                    {
                        (function.resolve(value), &mut stored)
                    }
                    Op::Call { operands, .. }
                        if zero == Some(inst)
                            && self.library_name(function, inst) == Some(b"posix_memalign")
                            && let [address, _, size] = *function.list(operands)
                            && is_cell(address) =>
                    {
                        (function.resolve(size), &mut sizes)
                    }
                    // The address would mean another place before its own definition.
                    _ if self.aliases.may_clobber(function, inst, &cell) || cell.place.mentions(inst) => {
                        return None;
                    }
                    _ => continue,
                };
                list.extend(Some(found).filter(|found| !list.contains(found)));
                continue 'paths;
            }
            budget =
                budget.checked_sub(function.incoming(block).len()).filter(|_| block != function.entry())?;
            for edge in function.incoming(block) {
                let state = (edge.block, zero_on_edge(function, edge.block, edge.index).or(zero));
                if !entered.contains(&state) {
                    entered.push(state);
                    work.push((edge.block, function.last_inst(edge.block), state.1));
                }
            }
        }
        match (stored.len(), sizes.len()) {
            (0, 1) => Some(Derivation::Object { bytes: 1, factors: sizes, offset: 0 }),
            (1.., 0) => Some(Derivation::Loaded(stored)),
            _ => None,
        }
    }
}

/// The values that a select or a phi picks from.
fn choices(function: &Function, value: Value) -> Option<SmallVec<[Value; 2]>> {
    match *function.op(value) {
        Op::Select { if_true, if_false, .. } => Some(smallvec![if_true, if_false]),
        Op::Phi { sources, .. } if sources.len() <= BUDGET => Some(function.list(sources).into()),
        _ => None,
    }
}

/// The least and the greatest value of `index`, if it is a constant or picks between constants.
fn index_range(function: &Function, index: Value) -> Option<[i64; 2]> {
    let index = function.resolve(index);
    choices(function, index).unwrap_or(smallvec![index]).into_iter().try_fold(
        [i64::MAX, i64::MIN],
        |[low, high], choice| {
            let number = function.as_int(function.resolve(choice))?.to_i64()?;
            Some([low.min(number), high.max(number)])
        },
    )
}

/// The value that is zero whenever edge number `index` out of `block` is taken.
fn zero_on_edge(function: &Function, block: Block, index: u32) -> Option<Value> {
    let Op::Branch { condition } = *function.op(function.terminator(block)) else { return None };
    let Op::Compare { predicate, lhs, rhs, .. } = *function.op(function.resolve(condition)) else {
        return None;
    };
    let holds = if index == 0 { predicate } else { predicate.negated() };
    (holds == Predicate::Eq && function.as_u64(rhs) == Some(0)).then_some(lhs)
}
