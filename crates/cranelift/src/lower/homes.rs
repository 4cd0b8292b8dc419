//! Values that have a *home* in the frame, from which each use loads them, and so are hidden from the register
//! allocator. There are three reasons for one. A collector must be able to change a [root](super::roots).
//!
//! When `setjmp` returns again, the registers and spill slots hold whatever later code left there, so a value that is
//! live across such a call needs a home. It may be computed again before the second return, as in a loop, so each call
//! also saves those homes and restores them whenever it returns.
//!
//! The allocator takes time for each block that each value is live in. Where hundreds are live at once, which no
//! registers could hold anyway, the long-lived ones get homes.
//!
//! Time: O(operands). With `setjmp`, that of [`Liveness`], plus the values that are live across each such call.

use cranelift_codegen::ir::{self, types};
use midge_analysis::{BlockOrder, Liveness, returns_twice};
use midge_ir::{Block, Function, Module, Op, SecondaryMap, Value};
use rustc_hash::FxHashMap;

use super::order::Order;
use super::{Lowering, Place, TRUSTED, shape};

/// The room that a home has for each part.
const PART_SIZE: u32 = 16;

/// How many values must be live in the average block before the long-lived ones get homes.
const CROWD: usize = 128;

/// The blocks that a long-lived value lasts for.
const LONG_LIFE: usize = 64;

#[derive(Default)]
pub(super) struct Homes {
    /// The values that are live across each call that returns twice, in order.
    live_across: FxHashMap<Value, Vec<Value>>,
    /// Each value that needs a home, with that and its number of parts once it is defined.
    places: FxHashMap<Value, Option<(Place, u32)>>,
    /// The slot of each phi that is [passed through the frame](super::webs).
    passed: FxHashMap<Value, Place>,
}

/// Where one part has been saved, and its home.
pub(super) struct Saved {
    copy: Place,
    home: Place,
}

impl Homes {
    /// Gives a home to each value that is live across a call that returns twice.
    pub fn add_across_second_returns(&mut self, module: &Module, function: &Function, order: &BlockOrder) {
        let returns_twice = |inst| returns_twice(module, function, inst);
        self.live_across = Liveness::new(function, order).across(function, order, returns_twice, |_| true);
        self.places.extend(self.live_across.values().flatten().map(|&value| (value, None)));
    }

    /// Gives `value` a home.
    pub fn add(&mut self, value: Value) {
        self.places.insert(value, None);
    }

    /// Gives homes to the long-lived values, if there is a crowd of them. A life is measured from the definition to
    /// the last use in `order`.
    pub fn add_long_lived(&mut self, function: &Function, order: &Order) {
        if order.blocks.len() < 2 * CROWD {
            return;
        }
        let mut lives: SecondaryMap<Value, usize> = function.value_table();
        let mut note = |value, user: Block| {
            if !function.op(value).is_constant() {
                let start = function.block_of(value).map_or(0, |block| order.position(block));
                lives[value] = lives[value].max(order.position(user).saturating_sub(start) as usize);
            }
        };
        for &block in &order.blocks {
            for inst in function.insts(block) {
                match function.op(inst) {
                    Op::Phi { .. } => {
                        let sources = function.sources(inst).iter().zip(function.predecessors(block));
                        sources.for_each(|(&source, from)| note(source, from));
                    }
                    _ => function.for_each_operand(inst, |operand| note(operand, block)),
                }
            }
        }
        // The address of a slot is made afresh at each use.
        let held = || {
            lives
                .iter()
                .filter(|&(value, &life)| life > 0 && !matches!(function.op(value), Op::Alloca { .. }))
        };
        if held().map(|(_, life)| life).sum::<usize>() > CROWD * order.blocks.len() {
            self.places.extend(held().filter(|&(_, &life)| life > LONG_LIFE).map(|(value, _)| (value, None)));
        }
    }

    /// The home of `value`, if it has been given one.
    pub fn place_of(&self, value: Value) -> Option<Place> {
        self.places.get(&value)?.map(|(home, _)| home)
    }

    /// Whether a use may be given an operand of the value that it asks for, which then lives longer than the IR says.
    pub fn allow_looking_through(&self) -> bool {
        self.live_across.is_empty()
    }
}

impl Lowering<'_> {
    pub(super) fn pass_in_frame(&mut self, phi: Value) {
        let slot = self
            .slot(PART_SIZE * shape::part_count(&self.module.types, self.function.ty(phi)) as u32, PART_SIZE);
        self.homes.passed.insert(phi, slot);
    }

    /// Where each part of `phi` is passed, if that is in the frame.
    pub(super) fn places_of_phi(&self, phi: Value) -> Option<impl Iterator<Item = Place> + use<>> {
        self.homes.passed.get(&phi).copied().map(parts_of)
    }

    /// Stores the `parts` of `value` in a new home, if it needs one.
    pub(super) fn store_in_home(&mut self, value: Value, parts: &[ir::Value]) {
        if self.homes.places.contains_key(&value) {
            let home = self.slot(PART_SIZE * parts.len() as u32, PART_SIZE);
            parts.iter().zip(parts_of(home)).for_each(|(&part, place)| self.store_part(TRUSTED, part, place));
            self.homes.places.insert(value, Some((home, parts.len() as u32)));
        }
    }

    /// Replaces the `parts` of `value` with those in its home, and says whether it has one.
    pub(super) fn load_from_home(&mut self, value: Value, parts: &mut [ir::Value]) -> bool {
        let Some(home) = self.homes.place_of(value) else { return false };
        for (part, place) in parts.iter_mut().zip(parts_of(home)) {
            *part = self.load_part(TRUSTED, self.type_of(*part), place);
        }
        true
    }

    /// Saves the homes that are needed after `call`, if it returns twice.
    pub(super) fn save_homes(&mut self, call: Value) -> Vec<Saved> {
        let values = self.homes.live_across.get(&call).into_iter().flatten();
        let homes: Vec<_> = values.filter_map(|value| self.homes.places[value]).collect();
        let parts = homes.into_iter().flat_map(|(home, count)| parts_of(home).take(count as usize));
        let saved = parts.map(|home| {
            let copy = self.slot(PART_SIZE, PART_SIZE);
            self.move_part(copy, home);
            Saved { copy, home }
        });
        saved.collect()
    }

    pub(super) fn restore_homes(&mut self, saved: Vec<Saved>) {
        saved.into_iter().for_each(|Saved { copy, home }| self.move_part(home, copy));
    }

    fn move_part(&mut self, destination: Place, source: Place) {
        let bytes = self.load_part(TRUSTED, types::I8X16, source);
        self.store_part(TRUSTED, bytes, destination);
    }
}

pub(super) fn parts_of(home: Place) -> impl Iterator<Item = Place> {
    (0..).map(move |index| home.plus(i64::from(PART_SIZE) * index))
}
