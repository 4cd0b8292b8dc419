//! Restoring SSA form once values have several definitions.
//!
//! Time: one scan of the function for any number of copies, plus the [SSA builder](crate::ssa) for each value that is
//! used outside its block.

use midge_analysis::{Analyses, Dominators};
use midge_ir::{Block, DebugOperand, Function, SecondaryMap, Type, Value};

use super::RegionCopy;
use crate::edit;
use crate::ssa::{SsaBuilder, remove_trivial_phis};

/// The copies whose values have yet to be merged with their originals.
#[derive(Default)]
pub struct Repair {
    /// Each original instruction with one of its copies.
    twins: Vec<(Value, Value)>,
}

impl Repair {
    /// Notes a fresh `copy`, which will be entered at one block only. Its instructions and their originals must stay
    /// where they are until the repair is finished.
    pub fn note(&mut self, function: &Function, copy: &RegionCopy) {
        let originals = copy.pairs.iter().flat_map(|&(block, _)| function.insts(block));
        let results = originals.filter(|&inst| function.ty(inst) != Type::VOID);
        self.twins.extend(results.map(|inst| (inst, copy.value(inst))));
    }

    /// Gives each use the definition that reaches it, removes what has become unreachable, and sweeps.
    pub fn finish(mut self, function: &mut Function, analyses: &mut Analyses) {
        let mut is_copied = function.value_table::<bool>();
        self.twins.iter().for_each(|&(original, _)| is_copied[original] = true);
        let uses =
            find_uses(function, |value, block| is_copied[value] && function.block_of(value) != Some(block));
        let mut phis = Vec::new();
        if !uses.is_empty() {
            self.twins.sort_by_key(|&(original, _)| original);
            phis = self.rewrite(function, &analyses.dominators(function), &uses);
        }
        edit::remove_unreachable(function, analyses);
        let copied = self.twins.iter().flat_map(|&(original, twin)| [original, twin]);
        phis.extend(copied.filter(|&inst| function.op(inst).is_phi()));
        remove_trivial_phis(function, phis);
        function.sweep();
    }

    /// Returns the phis that it made.
    fn rewrite(&self, function: &mut Function, dominators: &Dominators, uses: &[Use]) -> Vec<Value> {
        let (mut builder, mut definitions) = (SsaBuilder::new(dominators), Vec::new());
        let is_reachable = |block| dominators.order().is_reachable(block);
        for group in uses.chunk_by(|a, b| a.value == b.value) {
            let value = group[0].value;
            let twins = &self.twins[self.twins.partition_point(|&(original, _)| original < value)..];
            let versions =
                twins.iter().take_while(|&&(original, _)| original == value).map(|&(_, twin)| twin);
            definitions.clear();
            definitions.extend(versions.chain([value]).filter_map(|version| {
                Some((function.block_of(version).filter(|&block| is_reachable(block))?, version))
            }));
            // The value is dead where its definitions' common dominator starts, so no phi is needed above that.
            let top =
                definitions.iter().map(|&(block, _)| block).reduce(|a, b| dominators.common_dominator(a, b));
            let Some(top) = top else { continue };
            builder.start(
                function,
                function.ty(value),
                function.notes(value).variable.expand(),
                top,
                &definitions,
            );
            group
                .iter()
                .filter(|site| is_reachable(site.block))
                .for_each(|site| site.rewrite(function, &mut builder));
        }
        builder.phis().to_vec()
    }
}

/// One use of a value.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub value: Value,
    /// Where it is read. A phi reads its source at the end of the predecessor.
    pub block: Block,
    user: Value,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Operand,
    Source(u32),
    /// An operand of a debug record before the user.
    Record,
}

/// The uses that `is_wanted` accepts of a value in a block, grouped by value, and with debug records last in each group.
pub(crate) fn find_uses(function: &Function, is_wanted: impl Fn(Value, Block) -> bool) -> Vec<Use> {
    let (mut uses, is_swept) = (Vec::new(), !function.needs_sweep());
    let mut note = |value, block, user, role| {
        let value = if is_swept { value } else { function.resolve(value) };
        if is_wanted(value, block) {
            uses.push(Use { value, block, user, role });
        }
    };
    for user in function.values() {
        let Some(block) = function.block_of(user) else { continue };
        if function.op(user).is_phi() {
            for ((&source, from), at) in
                function.sources(user).iter().zip(function.predecessors(block)).zip(0..)
            {
                note(source, from, user, Role::Source(at));
            }
        } else {
            function.for_each_operand(user, |operand| note(operand, block, user, Role::Operand));
        }
        if function.has_records() {
            for operand in function.records(user).flat_map(|record| &record.operands) {
                if let DebugOperand::Value(value) = *operand {
                    note(value, block, user, Role::Record);
                }
            }
        }
    }
    uses.sort_by_key(|site| (site.value, site.role == Role::Record));
    // Debug records never change the code, so a value that only they use needs no new versions.
    let mut used = SecondaryMap::<Value, bool>::new();
    uses.retain(|site| {
        used[site.value] |= site.role != Role::Record;
        used[site.value]
    });
    uses
}

impl Use {
    /// Makes this a use of the version that `builder` finds.
    pub fn rewrite(&self, function: &mut Function, builder: &mut SsaBuilder) {
        let is_own = |function: &Function, operand| function.resolve(operand) == self.value;
        match self.role {
            Role::Operand => {
                let version = builder.read_at_exit(function, self.block);
                function.map_operands(
                    self.user,
                    |function, operand| if is_own(function, operand) { version } else { operand },
                );
            }
            Role::Source(at) => {
                function.sources_mut(self.user)[at as usize] = builder.read_at_exit(function, self.block)
            }
            Role::Record => {
                for mut record in function.take_records(self.user) {
                    for operand in &mut record.operands {
                        if matches!(*operand, DebugOperand::Value(value) if is_own(function, value)) {
                            *operand = builder
                                .peek_at_exit(self.block)
                                .map_or(DebugOperand::Gone, DebugOperand::Value);
                        }
                    }
                    function.push_record(self.user, record);
                }
            }
        }
    }
}
