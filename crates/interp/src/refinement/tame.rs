//! Rescuing a trial whose inputs were too wild.
//!
//! Real code expects its pointers to lead to structures, and random bytes seldom do. So when the original goes
//! wrong, it gets another try with small numbers and an object for each pointer. Each further try also tames
//! the memory that the one before loaded, and so goes one pointer deeper.

use std::collections::BTreeMap;

use midge_ir::{Align, Int, Type};

use super::subject::Exposure;
use super::world::{Shared, Side, World};
use crate::error::Result;
use crate::machine::Machine;
use crate::value::Scalar;

/// The most cells of memory that are tamed in one trial.
const MAX_CELLS: usize = 64;
/// The size of an object that a tame pointer leads to.
pub(super) const TAME_SIZE: u64 = 1024;

#[derive(Default)]
pub(super) struct Taming {
    /// Whether this is not the first try.
    pub is_on: bool,
    /// The cells that the running try has loaded for the first time, with their types.
    loaded: Vec<((Shared, u64), Type)>,
    /// What cells hold in place of their made-up contents, by object and offset.
    cells: BTreeMap<(Shared, u64), Int>,
}

impl Taming {
    /// The offsets and values of the tamed cells of one object.
    pub fn cells_of(&self, object: Shared) -> impl Iterator<Item = (u64, &Int)> {
        self.cells.range((object, 0)..=(object, u64::MAX)).map(|(&(_, offset), value)| (offset, value))
    }
}

impl World<'_> {
    /// Gives tame values to the cells that the last try loaded, and says whether there were any.
    pub(super) fn tame_loaded_cells(&mut self) -> Result<bool> {
        let loaded = std::mem::take(&mut self.taming.loaded);
        for &(cell, ty) in &loaded {
            let width = self.pair.program(Side::Before).module.types.scalar_bits(ty);
            let small = self.hash(cell) % 8;
            let value = if ty.is_pointer() { self.add_input(TAME_SIZE, Align::BYTE)?.base } else { small };
            self.taming.cells.insert(cell, Int::new(width, value));
        }
        Ok(!loaded.is_empty())
    }
}

impl Machine<'_> {
    /// Notes that the original has loaded a value of type `ty`.
    pub fn note_load(&mut self, pointer: &Scalar, ty: Type) {
        let (world, taming) = (self.world(), &self.world().taming);
        let is_tameable = [Type::POINTER, Type::I8, Type::I16, Type::I32, Type::I64].contains(&ty);
        if !taming.is_on || !is_tameable || taming.cells.len() + taming.loaded.len() >= MAX_CELLS {
            return;
        }
        let Some(object) = self.memory.find(pointer.origin, pointer.word()) else { return };
        let Some((Exposure::Public, shared)) = world.share(object) else { return };
        let cell = (shared, pointer.word() - object.base);
        if !taming.cells.contains_key(&cell) && taming.loaded.iter().all(|(known, _)| *known != cell) {
            self.world_mut().taming.loaded.push((cell, ty));
        }
    }
}
