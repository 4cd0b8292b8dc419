//! Restoring SSA form once values have several definitions.
//!
//! Time: one scan of the function for any number of copies, plus the [SSA builder](crate::ssa_builder) for each value that is
//! used outside its block. A value whose phis would break the function's budget goes through a stack slot instead.

use midge_analysis::Dominators;
use midge_ir::{Access, Block, DebugOperand, Function, Module, Op, RecordId, SecondaryMap, Type, Value};
use rustc_hash::FxHashMap;

use super::RegionCopy;
use crate::ssa_builder::{Accesses, SsaBuilder, remove_trivial_phis};
use crate::{Context, edit};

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

    /// Notes that `version`, which starts a block, stands for `original` from there on.
    pub fn note_version(&mut self, original: Value, version: Value) {
        self.twins.push((original, version));
    }

    /// Gives each use the definition that reaches it, removes what has become unreachable, and sweeps.
    pub fn finish(mut self, function: &mut Function, context: &mut Context) {
        let (module, analyses) = (context.module, &mut context.analyses);
        let mut is_copied = function.value_table::<bool>();
        self.twins.iter().for_each(|&(original, _)| is_copied[original] = true);
        let uses =
            find_uses(function, |value, block| is_copied[value] && home(function, value) != Some(block));
        let mut phis = Vec::new();
        if !uses.is_empty() {
            self.twins.sort_by_key(|&(original, _)| original);
            phis = self.rewrite(function, module, &analyses.dominators(function), &uses);
        }
        edit::remove_unreachable(function, analyses);
        let copied = self.twins.iter().flat_map(|&(original, twin)| [original, twin]);
        phis.extend(copied.filter(|&inst| function.op(inst).is_phi()));
        remove_trivial_phis(function, phis);
        function.sweep();
    }

    /// Returns the phis that it made.
    fn rewrite(
        &self,
        function: &mut Function,
        module: &Module,
        dominators: &Dominators,
        uses: &[Use],
    ) -> Vec<Value> {
        let (mut builder, mut definitions) = (SsaBuilder::new(dominators), Vec::new());
        let (mut assigning, mut reading) = (Vec::new(), Vec::new());
        let is_reachable = |block| dominators.order().is_reachable(block);
        for group in uses.chunk_by(|a, b| a.value == b.value) {
            let value = group[0].value;
            let twins = &self.twins[self.twins.partition_point(|&(original, _)| original < value)..];
            let versions =
                twins.iter().take_while(|&&(original, _)| original == value).map(|&(_, twin)| twin);
            definitions.clear();
            definitions.extend(versions.chain([value]).filter_map(|version| {
                Some((home(function, version).filter(|&block| is_reachable(block))?, version))
            }));
            // The value is dead where its definitions' common dominator starts, so no phi is needed above that.
            let top =
                definitions.iter().map(|&(block, _)| block).reduce(|a, b| dominators.common_dominator(a, b));
            let Some(top) = top else { continue };
            let sites = group.iter().filter(|site| is_reachable(site.block));
            assigning.clear();
            assigning.extend(definitions.iter().map(|&(block, _)| block));
            reading.clear();
            reading.extend(sites.clone().filter(|site| site.is_code()).map(|site| site.block));
            let (ty, variable) = (function.ty(value), function.notes(value).variable.expand());
            if builder.try_place(function, Accesses { top, assigning: &assigning, reading: &reading }) {
                builder.start_placed(ty, variable, &definitions);
            } else if survives_memory(module, ty) {
                pass_through_memory(function, module, ty, &definitions, sites);
                continue;
            } else {
                builder.start(function, ty, variable, top, &definitions);
            }
            let (facts, earlier_phis) = (function.facts(value).copied(), builder.phis().len());
            sites.for_each(|site| site.rewrite(function, &mut builder));
            if facts.is_some() {
                builder.phis()[earlier_phis..].iter().for_each(|&phi| function.set_facts(phi, facts));
            }
        }
        builder.phis().to_vec()
    }
}

/// The block that defines `value`. For a parameter it is the entry.
fn home(function: &Function, value: Value) -> Option<Block> {
    if let Op::Param(_) = function.op(value) { Some(function.entry()) } else { function.block_of(value) }
}

/// Whether a value of type `ty` that is stored and loaded again is sure to be the same, with poison in no other lanes.
fn survives_memory(module: &Module, ty: Type) -> bool {
    let lane = module.types.lane(ty);
    let has_whole_bytes = lane == ty || module.types.scalar_bits(lane).is_multiple_of(8);
    (lane.is_int() || lane.is_float() || lane.is_pointer())
        && has_whole_bytes
        && module.types.size(ty).is_some()
}

/// Stores each of the `definitions` of a value to a new slot, and loads that for the `sites`.
fn pass_through_memory<'a>(
    function: &mut Function,
    module: &Module,
    ty: Type,
    definitions: &[(Block, Value)],
    sites: impl Iterator<Item = &'a Use>,
) {
    let access = Access::plain(module.types.align(ty));
    let address = edit::create_slot(function, module, ty, access.align);
    for &(block, value) in definitions {
        function.insert_op(function.terminator(block), Op::Store { address, value, access }, Type::VOID);
    }
    // Two edges from one block must bring a phi the same value, so there is one load before each instruction.
    let mut loads = FxHashMap::default();
    for site in sites {
        let anchor = if site.role == Role::Operand { site.user } else { function.terminator(site.block) };
        let load = site.is_code().then(|| {
            *loads
                .entry(anchor)
                .or_insert_with(|| function.insert_op(anchor, Op::Load { address, access }, ty))
        });
        site.set(function, load);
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
    /// An operand of this debug record, which stands before the user.
    Record(RecordId),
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
            for (id, record) in function.records_with_ids(user) {
                for operand in &record.operands {
                    if let DebugOperand::Value(value) = *operand {
                        note(value, block, user, Role::Record(id));
                    }
                }
            }
        }
    }
    uses.sort_by_key(|site| (site.value, !site.is_code()));
    // Debug records never change the code, so a value that only they use needs no new versions.
    let mut used = SecondaryMap::<Value, bool>::new();
    uses.retain(|site| {
        used[site.value] |= site.is_code();
        used[site.value]
    });
    uses
}

impl Use {
    fn is_code(&self) -> bool {
        !matches!(self.role, Role::Record(_))
    }

    /// Makes this a use of the version that `builder` finds.
    pub fn rewrite(&self, function: &mut Function, builder: &mut SsaBuilder) {
        let version = match self.is_code() {
            true => Some(builder.read_at_exit(function, self.block)),
            false => builder.peek_at_exit(self.block),
        };
        self.set(function, version);
    }

    /// Makes this a use of `version`, which only a debug record can do without.
    fn set(&self, function: &mut Function, version: Option<Value>) {
        let is_own = |function: &Function, operand| function.resolve(operand) == self.value;
        match (self.role, version) {
            (Role::Operand, Some(version)) => {
                function.map_operands(
                    self.user,
                    |function, operand| if is_own(function, operand) { version } else { operand },
                )
            }
            (Role::Source(at), Some(version)) => function.sources_mut(self.user)[at as usize] = version,
            (Role::Record(id), _) => {
                let mut record = function.record_mut(id).clone();
                record.map_values(|value| match is_own(function, value) {
                    true => version.map_or(DebugOperand::Gone, DebugOperand::Value),
                    false => DebugOperand::Value(value),
                });
                *function.record_mut(id) = record;
            }
            (_, None) => unreachable!("code always gets a version"),
        }
    }
}
