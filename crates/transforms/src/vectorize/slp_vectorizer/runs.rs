//! Finding stores to adjacent places.

use midge_analysis::{CallEffects, Place};
use midge_ir::{CallKind, Function, MemoryEffects, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::vectorize::common::operation::{bits, is_lane_type};

/// Stores or phis of one type in one block, in the order of the places that they write or read, with no gap.
pub(super) type Run = Vec<Value>;

/// A longer run is cut up.
const LONGEST: usize = 64;

/// Whether values of `ty` are worth moving in vectors.
pub(super) fn is_number(ty: Type) -> bool {
    is_lane_type(ty) && ty != Type::BOOL && ty != Type::POINTER
}

/// Whether no access may move past `inst`, whatever they both touch.
pub(super) fn is_barrier(module: &Module, function: &Function, inst: Value) -> bool {
    match *function.op(inst) {
        Op::Load { access, .. } | Op::Store { access, .. } => !access.is_plain(),
        Op::Copy { .. } | Op::Fill { .. } | Op::Lifetime { .. } | Op::Assume { .. } | Op::Phi { .. } => false,
        Op::Call { kind: CallKind::Plain | CallKind::Tail, callee, signature, .. } => {
            let effects = CallEffects::of(module, function, callee, signature);
            !effects.is_unobservable() || effects.memory != MemoryEffects::NONE
        }
        ref op => !op.is_pure(),
    }
}

/// The address and the value of `store`.
pub(super) fn parts(function: &Function, store: Value) -> (Value, Value) {
    let Op::Store { address, value, .. } = *function.op(store) else { unreachable!("a run has only stores") };
    (address, value)
}

/// The runs that may be worth packing. None has a barrier in it.
pub(super) fn find(module: &Module, function: &Function) -> Vec<Run> {
    let (mut runs, mut stores) = (Vec::new(), Vec::new());
    for inst in function.all_insts() {
        match *function.op(inst) {
            Op::Store { value, access, .. } if access.is_plain() && is_number(function.ty(value)) => {
                stores.push(inst)
            }
            _ if stores.is_empty() || !is_barrier(module, function, inst) => {}
            _ => {
                if stores.len() > 1 {
                    sort_into_runs(function, &stores, &mut runs);
                }
                stores.clear();
            }
        }
    }
    runs
}

fn sort_into_runs(function: &Function, stores: &[Value], runs: &mut Vec<Run>) {
    let describe = |&store: &Value| {
        let (address, value) = parts(function, store);
        (store, Place::of(function, address), function.ty(value))
    };
    runs.extend(
        by_adjacency(stores.iter().map(describe)).into_iter().filter(|run| is_promising(function, run)),
    );
}

/// The runs among some instructions, each of which comes with a place and the type of what is there.
pub(super) fn by_adjacency(insts: impl Iterator<Item = (Value, Place, Type)>) -> Vec<Run> {
    let mut arrays = FxHashMap::default();
    let describe = |(inst, place, ty): (Value, Place, Type)| {
        let next = arrays.len();
        let array = *arrays.entry((place.start, place.index, ty)).or_insert(next);
        (array, place.offset..place.offset + i64::from(bits(ty) / 8), inst)
    };
    let mut sorted: Vec<_> = insts.map(describe).collect();
    sorted.sort_by_key(|(array, bytes, _)| (*array, bytes.start));
    let adjacent = sorted.chunk_by(|a, b| (a.0, a.1.end) == (b.0, b.1.start));
    let found = adjacent.flat_map(|run| run.chunks(LONGEST)).filter(|run| run.len() > 1);
    found.map(|run| run.iter().map(|entry| entry.2).collect()).collect()
}

/// Most runs fill in the fields of a record. The back end joins those of constants.
fn is_promising(function: &Function, run: &[Value]) -> bool {
    let value = |store| parts(function, store).1;
    let is_alike = |pair: &[Value]| match (function.op(value(pair[0])), function.op(value(pair[1]))) {
        (Op::Binary { op: a, .. }, Op::Binary { op: b, .. }) if a == b => true,
        (a, b) => {
            (run.len() >= 4 || function.ty(value(pair[0])).is_float())
                && !a.is_constant()
                && std::mem::discriminant(a) == std::mem::discriminant(b)
        }
    };
    run.windows(2).any(is_alike)
}
