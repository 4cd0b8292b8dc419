//! The arrays that loops go through, and the accesses to their elements.
//!
//! Each array lies somewhere in a *root* of [`ARRAY_SIZE`] bytes. Roots are few, so arrays often overlap, at
//! distances that are known only at run time.

use super::*;

/// How many elements past the counter an access may be.
pub(super) const STENCIL: usize = 4;

/// Some elements of one type.
#[derive(Clone)]
pub(super) struct Array {
    base: Value,
    pub element: Type,
    reach: Reach,
}

/// Which indices an array has.
#[derive(Clone)]
enum Reach {
    /// All that the counter may be, and [`STENCIL`] more.
    Ample,
    /// Just those below the counter's end, where the root ends too.
    Exact,
    /// Those below this length, which each access checks.
    Checked(Value),
}

/// What the accesses in one loop have in common.
pub(super) struct Walk {
    /// This trip's index.
    pub index: Value,
    pub end: Value,
    /// A number that the loop does not change. It is at most [`STENCIL`], unless accesses are checked.
    pub shift: Value,
    pub arrays: Vec<Array>,
}

impl Body<'_, '_, '_> {
    pub(super) fn array_root(&mut self) -> Value {
        let passings = self.module.prototypes[self.index].params.iter().map(|param| param.passing);
        let given = self.params.iter().zip(passings);
        let given = given.filter(|(_, passing)| matches!(passing, Passing::Array | Passing::OwnArray));
        let given: Vec<_> = given.map(|(root, _)| root.clone()).collect();
        if !given.is_empty() && self.percent(85) {
            return self.pick(&given);
        }
        Value::pointer(self.pick(&["@array0", "@array1", "@array2"]))
    }

    /// A root that nothing else points to, with the contents of another.
    pub(super) fn own_array_root(&mut self) -> Value {
        let (copy, source) = (self.allocate(format_args!("[{ARRAY_SIZE} x i8]"), 8), self.array_root());
        self.copy_root(&copy, &source);
        copy
    }

    pub(super) fn copy_root(&mut self, to: &Value, from: &Value) {
        let [to, from] = [to, from].map(|root| Object::global(&root.text, ARRAY_SIZE, Contents::Defined));
        self.copy("memcpy", &to, &from, &Value::int(I64, ARRAY_SIZE as i128));
    }

    /// An array for a counter that stays below `end`, which is at most `most`.
    pub(super) fn array(&mut self, element: Type, end: &Value, most: usize) -> Array {
        if self.percent(20) {
            let (root, count) = (self.array_root(), self.cast("zext", end, I64, Trust::Defined));
            let first = self.binary("sub", &Value::int(I64, (ARRAY_SIZE / element.size()) as i128), &count);
            return Array {
                base: self.element_address(element, &root, &first),
                element,
                reach: Reach::Exact,
            };
        }
        Array { base: self.array_base(element, most), element, reach: Reach::Ample }
    }

    /// An array whose `length` is at most `most`.
    pub(super) fn checked_array(&mut self, element: Type, length: Value, most: usize) -> Array {
        Array { base: self.array_base(element, most), element, reach: Reach::Checked(length) }
    }

    fn array_base(&mut self, element: Type, most: usize) -> Value {
        let mut root = self.array_root();
        if self.percent(30) {
            let (condition, other) = (self.operand(BOOL, Trust::Defined), self.array_root());
            root = self.select(&condition, &root, &other);
        }
        let room = (ARRAY_SIZE / element.size() - most - STENCIL).min(self.pick(&[3, 9, 40]));
        let first = match self.below(4) {
            0 | 1 => return root,
            2 => Value::int(I64, self.below(room + 1) as i128),
            _ => self.bounded(I64, room),
        };
        self.element_address(element, &root, &first)
    }

    fn element_address(&mut self, element: Type, base: &Value, index: &Value) -> Value {
        let flags = self.pick(&["", " inbounds", " inbounds", " inbounds nuw"]);
        let address = format_args!("getelementptr{flags} {element}, {base:#}, {index:#}");
        self.temporary_pointer(address)
    }

    /// The address of an element that depends on the trip: nearly always the next one, or the one before.
    fn element(&mut self, walk: &Walk, array: &Array) -> Value {
        let ty = walk.index.ty;
        let (one, is_exact) = (Value::int(ty, 1), matches!(array.reach, Reach::Exact));
        let is_checked = matches!(array.reach, Reach::Checked(_));
        let add = if is_checked { "add" } else { self.pick(&["add", "add nsw", "add nuw", "add nuw nsw"]) };
        let index = match self.below(24) {
            0..3 => {
                let last = self.binary("sub", &walk.end, &one);
                self.binary("sub", &last, &walk.index)
            }
            _ if is_exact => walk.index.clone(),
            3..7 => {
                let least = if is_checked { -2 } else { 1 };
                let distance = Value::int(ty, self.module.choices.between(least, STENCIL as i128));
                self.binary(add, &walk.index, &distance)
            }
            7..10 => self.binary(add, &walk.shift, &walk.index),
            10 => walk.shift.clone(),
            11 if is_checked => {
                let stride =
                    if self.percent(70) { Value::int(ty, self.pick(&[2, 3, 4])) } else { walk.shift.clone() };
                self.binary("mul", &walk.index, &stride)
            }
            11 => self.bounded(ty, STENCIL - 1),
            _ => walk.index.clone(),
        };
        if let Reach::Checked(length) = &array.reach {
            self.check_bounds(&index, length);
        }
        let index = self.resize(&index, I64);
        self.element_address(array.element, &array.base, &index)
    }

    /// Goes on only if `index` is below `length`, and otherwise reports both.
    fn check_bounds(&mut self, index: &Value, length: &Value) {
        let [failure, rest] = [(); 2].map(|()| self.block(&[], 0));
        let (predicate, targets) = self.pick(&[("ult", [rest, failure]), ("uge", [failure, rest])]);
        let test = self.temporary(BOOL, Trust::Defined, format_args!("icmp {predicate} {index:#}, {length}"));
        self.branch(&test, targets.map(|target| (target, &[][..])));
        self.enter(failure);
        self.declare(format!("void @out_of_bounds.{0}({0}, {0}) cold noreturn", index.ty));
        self.call(None, format_args!("@out_of_bounds.{}({index:#}, {length:#})", index.ty));
        emit!(self, "unreachable");
        self.enter(rest);
    }

    pub(super) fn load_element(&mut self, walk: &Walk, array: &Array) -> Value {
        let (address, ty) = (self.element(walk, array), array.element);
        let tag = self.plain_tag(ty);
        define!(self, ty, Trust::Defined, "load {ty}, {address:#}, align {}{tag}", ty.size())
    }

    pub(super) fn store_element(&mut self, walk: &Walk, array: &Array, value: &Value) {
        let (address, tag) = (self.element(walk, array), self.plain_tag(value.ty));
        emit!(self, "store {value:#}, {address:#}, align {}{tag}", value.ty.size());
    }
}
