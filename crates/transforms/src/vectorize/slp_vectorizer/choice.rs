//! Choosing the roots that pay, once it is known which scalars would really go.
//!
//! Roots that share packs are kept or dropped together, since neither alone would make the scalars dead.

use midge_analysis::is_removable;
use midge_ir::{EntitySet, Op, SecondaryMap, Value};

use super::packs::{Graph, PackId, Recipe};

/// About how many instructions a processor could run in each cycle that it waits.
const ISSUE_WIDTH: i64 = 4;

/// What becomes of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Fate {
    #[default]
    Gone,
    /// Its users take it from a lane of this pack.
    Extracted(PackId),
    Kept,
}

pub(super) struct Choice {
    /// The packs of stores, phis and terms from which the others were reached.
    pub roots: Vec<PackId>,
    /// Those and all the packs that they need, in order.
    pub packs: Vec<PackId>,
    pub fates: SecondaryMap<Value, Fate>,
    groups: Groups,
}

/// A union-find of the packs that are kept or dropped together. Each set is represented by one of its roots.
#[derive(Default)]
struct Groups(SecondaryMap<PackId, Option<PackId>>);

impl Groups {
    fn of(&mut self, mut pack: PackId) -> PackId {
        while let Some(parent) = self.0[pack].filter(|&parent| parent != pack) {
            self.0[pack] = self.0[parent];
            pack = parent;
        }
        pack
    }

    /// Adds `root` and what it needs, and lists the packs that are new.
    fn add(&mut self, graph: &Graph, root: PackId, packs: &mut Vec<PackId>) {
        let mut work = vec![root];
        while let Some(pack) = work.pop() {
            if self.0[pack].is_none() {
                self.0[pack] = Some(root);
                packs.push(pack);
                work.extend(&graph.packs[pack].operands);
            } else if graph.packs[pack].recipe != Recipe::Gather || graph.packs[pack].price > 0 {
                let other = self.of(pack);
                self.0[other] = Some(root);
            }
        }
    }
}

impl Choice {
    /// What it takes to make `roots`.
    pub fn of(graph: &Graph, roots: Vec<PackId>) -> Self {
        let (mut groups, mut packs) = (Groups::default(), Vec::new());
        roots.iter().for_each(|&root| groups.add(graph, root, &mut packs));
        packs.sort_unstable();
        let fates = if roots.is_empty() { SecondaryMap::new() } else { Marker::run(graph, &packs) };
        Self { roots, packs, fates, groups }
    }

    /// Drops the roots that do not pay, and gives them.
    pub fn sift(&mut self, graph: &Graph) -> Vec<PackId> {
        let (layout, mut is_counted) = (graph.layout, EntitySet::new());
        let mut gains = SecondaryMap::<PackId, i64>::new();
        let (delays, mut waits) = (delays(graph, &self.packs), SecondaryMap::<PackId, i64>::new());
        for &id in &self.packs {
            let (pack, group) = (&graph.packs[id], self.groups.of(id));
            let gain = &mut gains[group];
            *gain -= pack.price;
            if pack.recipe == Recipe::Phi && layout.weight(pack.lanes[0]) > 1 {
                let sources = pack.operands.iter().filter_map(|&source| delays[source]);
                waits[group] = sources.fold(waits[group], i64::max);
            }
            for &lane in
                pack.lanes.iter().filter(|&&lane| pack.recipe != Recipe::Gather && is_counted.insert(lane))
            {
                let remaining = match self.fates[lane] {
                    Fate::Gone => 0,
                    Fate::Extracted(_) => graph.prices.of_crossing(layout.function.ty(lane)),
                    Fate::Kept => continue,
                };
                *gain += layout.weight(lane) * (graph.prices.of_scalar(lane) - remaining);
            }
        }
        let pays = |group| gains[group] > ISSUE_WIDTH * waits[group];
        let (kept, dropped): (_, Vec<_>) = self.roots.iter().partition(|&&root| pays(self.groups.of(root)));
        if !dropped.is_empty() {
            *self = Self::of(graph, kept);
        }
        dropped
    }
}

/// How much later than its scalars each of `packs` is ready, if it is computed from a phi. The scalars run side by
/// side, so a loop that waits for its last round gains nothing from fewer instructions, and loses by slower ones.
fn delays(graph: &Graph, packs: &[PackId]) -> SecondaryMap<PackId, Option<i64>> {
    let mut delays = SecondaryMap::new();
    for (id, pack) in packs.iter().map(|&id| (id, &graph.packs[id])) {
        let (lane, before) =
            (pack.lanes[0], pack.operands.iter().filter_map(|&operand| delays[operand]).max());
        let scalar = || graph.layout.weight(lane) * graph.prices.of_scalar(lane);
        delays[id] = match pack.recipe {
            Recipe::Phi => Some(0),
            Recipe::Permute => before.map(|delay: i64| delay + pack.price),
            Recipe::Operation(_) | Recipe::Alternation(_) => {
                before.map(|delay| delay + pack.price - scalar())
            }
            _ => None,
        };
    }
    delays
}

/// A place in the code after the packing. The packs stand before their anchors, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment(u32, u32);

impl Moment {
    fn of_pack(graph: &Graph, id: PackId) -> Self {
        Self(graph.layout.position(graph.packs[id].anchor), id.as_u32())
    }

    fn of_inst(graph: &Graph, inst: Value) -> Self {
        Self(graph.layout.position(inst), u32::MAX)
    }
}

/// Marks what is still needed, as dead code elimination would after the packing.
struct Marker<'a> {
    graph: &'a Graph<'a>,
    /// The first pack that computes each value, where one does. A load is as cheap as an extraction, and has none.
    homes: SecondaryMap<Value, Option<PackId>>,
    fates: SecondaryMap<Value, Fate>,
    work: Vec<Value>,
}

impl<'a> Marker<'a> {
    fn run(graph: &'a Graph, packs: &[PackId]) -> SecondaryMap<Value, Fate> {
        let (layout, function) = (graph.layout, graph.layout.function);
        let mut marker =
            Self { graph, homes: function.value_table(), fates: function.value_table(), work: Vec::new() };
        let mut is_replaced = EntitySet::new();
        for &id in packs.iter().rev() {
            let lanes = graph.packs[id].lanes.iter().copied();
            match graph.packs[id].recipe {
                Recipe::Store(_) => is_replaced.extend(lanes),
                Recipe::Operation(_) | Recipe::Alternation(_) | Recipe::Phi => {
                    lanes.for_each(|lane| marker.homes[lane] = Some(id))
                }
                _ => {}
            }
        }
        for (id, pack) in packs.iter().map(|&id| (id, &graph.packs[id])) {
            let mut need = |value| marker.need(value, Moment::of_pack(graph, id));
            match pack.recipe {
                Recipe::Gather => pack.lanes.iter().copied().for_each(need),
                Recipe::Shuffle(sources) => sources.into_iter().for_each(need),
                Recipe::Load(first) | Recipe::Store(first)
                    if let Op::Load { address, .. } | Op::Store { address, .. } = *function.op(first) =>
                {
                    need(address)
                }
                _ => {}
            }
        }
        let has_effect =
            |&inst: &Value| !is_removable(layout.module, function, inst) && !is_replaced.contains(inst);
        function
            .instructions()
            .filter(has_effect)
            .for_each(|inst| marker.need(inst, Moment::of_inst(graph, inst)));
        while let Some(inst) = marker.work.pop() {
            let is_phi = function.op(inst).is_phi();
            crate::edit::for_each_use(function, inst, |operand, block| {
                marker.need(
                    operand,
                    Moment::of_inst(graph, if is_phi { function.terminator(block) } else { inst }),
                )
            });
        }
        marker.fates
    }

    /// Notes that `value` is used at `moment`.
    fn need(&mut self, value: Value, moment: Moment) {
        let is_ready = |&home: &PackId| Moment::of_pack(self.graph, home) < moment;
        if self.fates[value] != Fate::Kept {
            self.fates[value] = self.homes[value].filter(is_ready).map_or(Fate::Kept, Fate::Extracted);
            self.work.extend((self.fates[value] == Fate::Kept).then_some(value));
        }
    }
}
