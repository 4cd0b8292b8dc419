//! Stores that give memory a new type, as C allows for allocated memory.
//!
//! Two pointers that may or may not meet are each used with a type tag of its own. Every store is valid whatever
//! was there before, so an optimiser that reorders accesses by their tags alone leaves other contents.

use super::*;

/// The most elements that are accessed behind one pointer.
const ELEMENTS: usize = 24;

/// The tags of two types that have one width, as `int` and `long` may.
const RIVAL_TAGS: [usize; 2] = [13, 14];

impl Body<'_, '_, '_> {
    /// Accesses through two such pointers, in a loop or in a row.
    pub(super) fn retype_memory(&mut self) {
        let sides = RIVAL_TAGS.map(|tag| (self.retypable_pointer(), tag));
        let (first, second) = (self.retyping_access(), self.retyping_access().max(Role::Fill));
        if self.percent(70) {
            let trips = self.trip_count(I64, ELEMENTS);
            self.repeat(&trips, |body, index| {
                body.access_as(first, &sides[0], index);
                body.access_as(second, &sides[1], index);
            });
        } else {
            // The neighbouring accesses invite packing, and the one in their middle stands in its way.
            let (middle, target) = (self.below(4), self.below(4));
            let mut loaded = Vec::new();
            for at in 0..4 {
                loaded.extend(self.access_as(first, &sides[0], &Value::int(I64, at as i128)));
                if at == middle {
                    self.access_as(second, &sides[1], &Value::int(I64, target as i128));
                }
            }
            for (at, value) in loaded.iter().enumerate() {
                emit!(self, "store {value:#}, ptr getelementptr (i32, ptr @shared, i64 {at})");
            }
        }
    }

    /// A pointer near the start of one of two variables.
    fn retypable_pointer(&mut self) -> Value {
        let roots = ["@retyped0", "@retyped1"].map(|name| {
            self.module.define(format!("{name} = external global [{} x i32], align 8", ELEMENTS + 4));
            Value::pointer(name)
        });
        let condition = self.operand(BOOL, Trust::Defined);
        let root =
            self.temporary_pointer(format_args!("select {condition:#}, {:#}, {:#}", roots[0], roots[1]));
        let first = self.bounded(I64, 2);
        self.temporary_pointer(format_args!("getelementptr inbounds i32, {root:#}, {first:#}"))
    }

    fn retyping_access(&mut self) -> Role {
        self.pick(&[Role::Read, Role::Fill, Role::Count, Role::Count, Role::Fixed])
    }

    /// Makes the access for element number `index`, and gives what it loads, if anything.
    fn access_as(&mut self, role: Role, (pointer, tag): &(Value, usize), index: &Value) -> Option<Value> {
        let index = if role == Role::Fixed { &Value::int(I64, 1) } else { index };
        let address =
            self.temporary_pointer(format_args!("getelementptr inbounds i32, {pointer:#}, {index:#}"));
        let value = match role {
            Role::Read => {
                let value =
                    self.temporary(I32, Trust::Defined, format_args!("load i32, {address:#}, !tbaa !{tag}"));
                let old = self.temporary(I32, Trust::Defined, format_args!("load i32, ptr @own"));
                let total = self.temporary(I32, Trust::Defined, format_args!("add {old:#}, {value}"));
                emit!(self, "store {total:#}, ptr @own");
                return Some(value);
            }
            Role::Fill => Value::int(I32, 0),
            Role::Fixed => Value::int(I32, *tag as i128),
            Role::Count => {
                let narrow = self.temporary(I32, Trust::Defined, format_args!("trunc {index:#} to i32"));
                self.temporary(I32, Trust::Defined, format_args!("mul {narrow:#}, {tag}"))
            }
        };
        emit!(self, "store {value:#}, {address:#}, !tbaa !{tag}");
        None
    }
}

/// What is done through one of the pointers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// Each element is loaded.
    Read,
    /// Each element is cleared, as `memset` would.
    Fill,
    /// Each element gets a multiple of its index.
    Count,
    /// One element is stored to again and again.
    Fixed,
}
