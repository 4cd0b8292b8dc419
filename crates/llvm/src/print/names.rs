//! Giving each value and block of a function a name of its own, or else a number.

use std::hash::BuildHasher;

use midge_ir::{Block, EntityRef, Function, Module, Type, Value, Variable};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::lower::LONGEST_NAME;
use crate::parallel::recycle;
use crate::spelling::Spell;

/// A spelling of up to this many bytes is copied as one block of fixed size, which needs no call.
const BLOCK: usize = 16;

/// Where a spelling is in [`Names::text`].
#[derive(Clone, Copy, Default)]
pub struct Spelling {
    start: u32,
    length: u32,
}

/// The spellings, each with its `%`, of one function's values and blocks.
#[derive(Default)]
pub struct Names {
    text: Vec<u8>,
    values: Vec<Spelling>,
    blocks: Vec<Spelling>,
    /// The hashes of the names so far. Two names that share one only cost the second a suffix.
    taken: FxHashMap<u64, ()>,
    suffixed: Vec<u8>,
    next_number: u32,
    next_suffix: u32,
}

impl Names {
    /// Names everything in `function`, in the order of printing.
    pub fn assign(&mut self, module: &Module, function: &Function) {
        self.reset(function);
        // Constants elsewhere name these blocks by their labels, so those go first and stay as they are.
        for block in function.blocks() {
            if let Some(label) = function.label(block) {
                self.blocks[block.index()] = self.unique(&module.symbols[label]);
            }
        }
        let name_value = |names: &mut Self, value: Value| {
            names.values[value.index()] = names.spell(function, function.notes(value).variable.expand());
        };
        function.params().iter().for_each(|&param| name_value(self, param));
        for block in function.blocks() {
            if function.label(block).is_none() {
                self.blocks[block.index()] = self.spell(function, function.block_name(block));
            }
            function
                .insts(block)
                .filter(|&inst| function.ty(inst) != Type::VOID)
                .for_each(|inst| name_value(self, inst));
        }
        self.text.extend_from_slice(&[0; BLOCK]);
    }

    fn reset(&mut self, function: &Function) {
        self.text.clear();
        for (table, length) in
            [(&mut self.values, function.value_bound()), (&mut self.blocks, function.block_bound())]
        {
            table.clear();
            table.resize(length, Spelling::default());
        }
        recycle(&mut self.taken, function.value_bound());
        (self.next_number, self.next_suffix) = (0, 0);
    }

    #[inline]
    fn spell(&mut self, function: &Function, variable: Option<Variable>) -> Spelling {
        match variable.map(|variable| function.variable_name(variable)) {
            Some(name) if (1..=LONGEST_NAME).contains(&name.len()) => self.unique(name),
            _ => {
                let start = self.text.len();
                self.text.put("%").number(self.next_number);
                self.next_number += 1;
                self.since(start)
            }
        }
    }

    fn unique(&mut self, name: &[u8]) -> Spelling {
        let start = self.text.len();
        self.text.put("%");
        if self.taken.insert(FxBuildHasher.hash_one(name), ()).is_none() {
            self.text.name(name);
            return self.since(start);
        }
        self.suffixed.clear();
        self.suffixed.put(name).put(".");
        loop {
            self.next_suffix += 1;
            self.suffixed.truncate(name.len() + 1);
            self.suffixed.number(self.next_suffix);
            if self.taken.insert(FxBuildHasher.hash_one(&self.suffixed[..]), ()).is_none() {
                self.text.name(&self.suffixed);
                return self.since(start);
            }
        }
    }

    #[inline]
    fn since(&self, start: usize) -> Spelling {
        Spelling { start: start as u32, length: (self.text.len() - start) as u32 }
    }

    /// The spelling of `value`, if it is a parameter or an instruction in a block.
    #[inline(always)]
    pub fn value(&self, value: Value) -> Option<Spelling> {
        Some(self.values[value.index()]).filter(|spelling| spelling.length != 0)
    }

    #[inline(always)]
    pub fn block(&self, block: Block) -> Spelling {
        self.blocks[block.index()]
    }

    /// The spelling of `block` without its `%`.
    pub fn bare_block(&self, block: Block) -> &[u8] {
        let Spelling { start, length } = self.block(block);
        &self.text[start as usize + 1..(start + length) as usize]
    }

    #[inline(always)]
    pub fn copy(&self, spelling: Spelling, out: &mut Vec<u8>) {
        let (text, length) = (&self.text[spelling.start as usize..], spelling.length as usize);
        if length <= BLOCK {
            out.extend_from_slice(&text[..BLOCK]);
            out.truncate(out.len() - BLOCK + length);
        } else {
            out.extend_from_slice(&text[..length]);
        }
    }
}
