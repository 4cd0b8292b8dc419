//! Lowering of `llvm.objectsize`, which `_FORTIFY_SOURCE` uses to ask how much room there is behind a pointer.
//!
//! A call becomes a constant as soon as its answer is exact, and a dynamic one becomes arithmetic on the size and the
//! offset. Inlining may reveal more, so only [the last run](lower_sizes) settles for a bound or for "unknown". It must come
//! before stack slots are merged, which changes their sizes. A fortified call such as `__memcpy_chk` that then cannot
//! fail is folded at once, so that its slot can be replaced by scalars.
//!
//! Time: O(instructions), since each query has a budget. Preserves the control-flow graph.

use midge_analysis::{Aliases, Derivation, ObjectSizes, SizeBound, SizeQuery};
use midge_ir::{BinaryOp, Fortified, Function, Int, Module, Op, Predicate, Signedness, Type, Value};
use rustc_hash::FxHashMap;

use crate::expand::Expander;
use crate::{Changed, Context, library};

/// Answers the calls whose answer is exact.
pub fn lower_exact_sizes(function: &mut Function, context: &mut Context) -> Changed {
    lower(function, context.module, Patience::Wait)
}

/// Answers all the calls.
pub fn lower_sizes(function: &mut Function, context: &mut Context) -> Changed {
    lower(function, context.module, Patience::Settle)
}

/// What to do with a call that has no exact answer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Patience {
    Wait,
    Settle,
}

fn lower(function: &mut Function, module: &Module, patience: Patience) -> Changed {
    let calls: Vec<_> = function.values().filter_map(|inst| SizeQuery::of(module, function, inst)).collect();
    if calls.is_empty() {
        return Changed::No;
    }
    let aliases = Aliases::new(module);
    for query in calls {
        if let Some(answer) =
            answer(query, function, ObjectSizes { aliases: &aliases, null: query.null }, patience)
        {
            function.replace(query.call, answer);
        }
    }
    let changed = Changed::when(function.needs_sweep());
    for inst in function.values().filter(|_| changed == Changed::Yes) {
        if let Op::Call { callee, .. } = *function.op(inst)
            && function
                .as_global(callee)
                .is_some_and(|global| Fortified::named(module.globals[global].name.bytes()).is_some())
        {
            function.resolve_operands(inst);
            library::fold(function, module, inst);
        }
    }
    function.sweep();
    changed
}

/// The value for `query`, if there is one yet.
fn answer(
    query: SizeQuery,
    function: &mut Function,
    sizes: ObjectSizes,
    patience: Patience,
) -> Option<Value> {
    let (ty, module) = (function.ty(query.call), sizes.aliases.module());
    let (width, index) = (module.types.scalar_bits(ty), module.types.index_type(function.ty(query.pointer)));
    let bound =
        |bound| sizes.bound(function, query.pointer, bound).filter(|size| size.unbounded_shr(width) == 0);
    let known = bound(query.bound);
    let is_exact = known.is_some() && bound(SizeBound::Lower) == bound(SizeBound::Upper);
    if !is_exact && query.is_dynamic && ty == index && sizes.is_computable(function, query.pointer) {
        let mut evaluator = Evaluator { function, sizes, ty, known: FxHashMap::default() };
        return Some(evaluator.room(query.pointer, query.call));
    }
    let unknown = Int::signed(width, if query.bound == SizeBound::Lower { 0 } else { -1 });
    (is_exact || patience == Patience::Settle)
        .then(|| function.constant(known.map_or(unknown, |size| Int::new(width, size))))
}

/// Computes, beside each pointer on the way from an object, the size of that object and the offset into it.
struct Evaluator<'a> {
    function: &'a mut Function,
    sizes: ObjectSizes<'a>,
    /// The type of sizes and offsets.
    ty: Type,
    known: FxHashMap<Value, [Value; 2]>,
}

impl Evaluator<'_> {
    /// The bytes behind `pointer`, computed before `anchor`. There are none if it is outside its object.
    fn room(&mut self, pointer: Value, anchor: Value) -> Value {
        let ([size, offset], ty) = (self.size_and_offset(pointer), self.ty);
        let mut expander = self.before(anchor);
        let (room, zero) = (expander.binary(BinaryOp::Sub, size, offset), expander.constant(0, ty));
        let is_outside = expander.emit(Op::compare(Predicate::Ult, size, offset), Type::BOOL);
        expander.emit(Op::select(is_outside, zero, room), ty)
    }

    fn before(&mut self, anchor: Value) -> Expander<'_> {
        Expander::new(self.function, self.sizes.aliases.module(), anchor)
    }

    fn size_and_offset(&mut self, pointer: Value) -> [Value; 2] {
        let (pointer, ty) = (self.function.resolve(pointer), self.ty);
        if let Some(&known) = self.known.get(&pointer) {
            return known;
        }
        let derivation = self.sizes.derivation(self.function, pointer).expect("the size is computable");
        let pair = match (derivation, *self.function.op(pointer)) {
            // If there are factors, the pointer is an instruction. If not, all folds to constants.
            (Derivation::Object { bytes, factors, offset }, _) => {
                let mut expander = self.before(pointer);
                let size = factors.into_iter().fold(expander.constant(bytes.into(), ty), |size, factor| {
                    let factor = expander.resize(expander.function.resolve(factor), Signedness::Unsigned, ty);
                    expander.binary(BinaryOp::Mul, factor, size)
                });
                [size, expander.constant(offset.into(), ty)]
            }
            (Derivation::Loaded(stored), _) => self.size_and_offset(stored[0]),
            (Derivation::Operands, Op::Address { base, index, scale, offset: step, .. }) => {
                let [size, offset] = self.size_and_offset(base);
                let mut expander = self.before(pointer);
                let [zero, scale, step] =
                    [0, scale.into(), step.into()].map(|number| expander.constant(number, ty));
                let index = index.expand().map_or(zero, |index| expander.function.resolve(index));
                let scaled = expander.binary(BinaryOp::Mul, index, scale);
                let moved = expander.binary(BinaryOp::Add, offset, scaled);
                [size, expander.binary(BinaryOp::Add, moved, step)]
            }
            (Derivation::Operands, Op::Select { condition, if_true, if_false, .. }) => {
                let (a, b) = (self.size_and_offset(if_true), self.size_and_offset(if_false));
                let condition = self.function.resolve(condition);
                [0, 1].map(|part| self.before(pointer).emit(Op::select(condition, a[part], b[part]), ty))
            }
            (Derivation::Operands, _) => self.merge(pointer),
        };
        self.known.insert(pointer, pair);
        pair
    }

    /// Two phis beside the phi `pointer`. They are known before their sources are, which may lead back to them.
    fn merge(&mut self, pointer: Value) -> [Value; 2] {
        let block = self.function.block_of(pointer).expect("a phi is in a block");
        let phis = [(); 2].map(|()| self.function.create_phi(block, self.ty));
        self.known.insert(pointer, phis);
        let sources = self.function.sources(pointer).to_vec();
        let pairs: Vec<_> = sources.into_iter().map(|source| self.size_and_offset(source)).collect();
        for pair in pairs {
            phis.into_iter().zip(pair).for_each(|(phi, source)| self.function.push_source(phi, source));
        }
        phis
    }
}
