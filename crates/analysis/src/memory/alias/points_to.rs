//! Points-to sets: the few objects that a phi or select of pointers may lead into.
//!
//! Time: O(values), since the search from each has a budget.

use midge_ir::{Function, Kinds, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Object;

/// The most objects in a set, and the most sources that are looked at to find them.
const MOST_OBJECTS: usize = 3;
const BUDGET: usize = 32;

/// Some objects.
pub type Objects = SmallVec<[Object; MOST_OBJECTS]>;

/// What the pointers of one function may point into.
#[derive(Clone, Debug, Default)]
pub struct PointsTo(Sets);

/// For each merge of pointers, its objects unless they are too many.
type Sets = FxHashMap<Value, Option<Objects>>;

impl PointsTo {
    /// Follows each phi and select of pointers back to its objects.
    pub fn new(function: &Function) -> Self {
        let mut sets = FxHashMap::default();
        if function.may_have(Kinds::PHI | Kinds::SELECT) {
            for merge in function
                .values()
                .filter(|&value| is_merge(function, value) && function.ty(value).is_pointer())
            {
                sets.insert(merge, search(function, merge, &sets));
            }
        }
        Self(sets)
    }

    /// The objects that `object` stands for. A merge of too many stands for itself.
    #[inline]
    pub(crate) fn expand(&self, function: &Function, object: Object) -> Objects {
        match object {
            Object::Value(value)
                if is_merge(function, value)
                    && let Some(Some(objects)) = self.0.get(&value) =>
            {
                objects.clone()
            }
            _ => Objects::from_buf_and_len([object; MOST_OBJECTS], 1),
        }
    }

    /// The objects that `pointer` may point into.
    #[inline]
    pub fn objects(&self, function: &Function, pointer: Value) -> Objects {
        self.expand(function, Object::of(function, pointer))
    }

    /// Whether `inst` only makes a pointer from others, in a way that these sets follow.
    #[inline]
    pub(crate) fn follows(&self, function: &Function, inst: Value) -> bool {
        function.ty(inst).is_pointer()
            && match function.op(inst) {
                Op::Address { .. } => Object::of(function, inst) != Object::Unknown,
                Op::Phi { .. } | Op::Select { .. } => matches!(self.0.get(&inst), Some(Some(_))),
                _ => false,
            }
    }
}

#[inline]
pub(super) fn is_merge(function: &Function, value: Value) -> bool {
    matches!(function.op(value), Op::Phi { .. } | Op::Select { .. })
}

/// The objects of `merge`. The search ends at the merges whose sets are `known`.
fn search(function: &Function, merge: Value, known: &Sets) -> Option<Objects> {
    let (mut merges, mut objects) = (SmallVec::<[Value; 16]>::from_slice(&[merge]), Objects::new());
    let (mut at, mut budget) = (0, BUDGET);
    while let Some(&merge) = merges.get(at) {
        at += 1;
        let sources = match *function.op(merge) {
            Op::Select { if_true, if_false, .. } => &[if_true, if_false],
            _ => Some(function.sources(merge)).filter(|sources| !sources.is_empty())?,
        };
        budget = budget.checked_sub(sources.len())?;
        for &source in
            sources.iter().filter(|&&source| !matches!(function.op(source), Op::Undef | Op::Poison))
        {
            let found = match Object::of(function, source) {
                Object::Unknown => return None,
                Object::Value(inner) if is_merge(function, inner) => match known.get(&inner) {
                    Some(set) => &set.as_ref()?[..],
                    None => {
                        merges.extend(Some(inner).filter(|inner| !merges.contains(inner)));
                        continue;
                    }
                },
                object => &[object],
            };
            for &object in found {
                if !objects.contains(&object) {
                    (objects.len() < MOST_OBJECTS).then(|| objects.push(object))?;
                }
            }
        }
    }
    Some(objects)
}
