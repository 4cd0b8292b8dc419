//! The graph of packs: for some scalars, the cheapest way that was found to have them in a vector.
//!
//! While it grows, each pack is presumed to make its scalars needless, and to cost nothing once it has been met before.

use midge_analysis::Place;
use midge_ir::{BinaryOp, Function, Op, PrimaryMap, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::layout::Layout;
use super::prices::{Prices, is_splat};
use super::{likeness, runs};
use crate::require;
use crate::vectorize::common::operation::{Kind, bits, is_lane_type};
use crate::vectorize::common::target::Target;

/// How many levels of operands are followed.
const DEEPEST: u32 = 24;
/// In how many packs of one length a scalar is tried.
const MOST_TRIES: u32 = 3;
/// The price of what cannot be made.
const PROHIBITIVE: i64 = 1 << 40;

/// The scalars of one vector, in order.
pub(super) type Lanes = SmallVec<[Value; 8]>;

/// A pack of one [`Graph`]. It is higher than those of its operands, unless it is a phi.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PackId(u32);
cranelift_entity::entity_impl!(PackId);

/// How a vector is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Recipe {
    /// From the scalars themselves.
    Gather,
    /// From the one or two vectors that the scalars are extracted from.
    Shuffle([Value; 2]),
    /// From its operand, which has all its lanes.
    Permute,
    /// From the address of this lane, which is the first to be computed.
    Load(Value),
    /// A store through the address of this lane, which is the first to be computed. It has no result.
    Store(Value),
    Operation(Kind),
    /// Two operations on the same operands, of which each lane takes its own.
    Alternation([Kind; 2]),
    Phi,
}

pub(super) struct Pack {
    pub lanes: Lanes,
    pub recipe: Recipe,
    pub operands: SmallVec<[PackId; 3]>,
    /// The instruction before which it is made.
    pub anchor: Value,
    /// What it costs, weighted by how often it runs.
    pub price: i64,
}

pub(super) type Packs = PrimaryMap<PackId, Pack>;

/// A pack, and what it and its new operands are presumed to save.
type Found = (PackId, i64);

pub(super) struct Graph<'a> {
    pub layout: &'a Layout<'a>,
    pub prices: Prices<'a>,
    pub packs: Packs,
    function: &'a Function,
    known: FxHashMap<Lanes, PackId>,
    /// The latest pack that computes each scalar.
    homes: FxHashMap<Value, PackId>,
    /// The phis whose sources are yet to be packed.
    open_phis: Vec<PackId>,
    /// How often each scalar has been tried in packs of each length.
    tries: FxHashMap<(Value, usize), u32>,
}

impl<'a> Graph<'a> {
    pub fn new(layout: &'a Layout<'a>, target: Target) -> Self {
        let (function, (packs, known, homes, open_phis, tries)) = (layout.function, Default::default());
        Self { layout, prices: Prices { function, target }, packs, function, known, homes, open_phis, tries }
    }

    /// Cuts `run` into the widest roots that look as if they would pay.
    pub fn cover(&mut self, mut run: &[Value]) -> Vec<PackId> {
        let are_stores = matches!(self.function.op(run[0]), Op::Store { .. });
        let lane = self.function.ty(if are_stores { runs::parts(self.function, run[0]).1 } else { run[0] });
        let (widest, mut roots) = ((self.prices.target.register_bits() / bits(lane)) as usize, Vec::new());
        while run.len() > 1 {
            let mut widths = (1..=widest.min(run.len()).ilog2()).rev().map(|power| 1 << power);
            let root = widths.find_map(|width| match are_stores {
                true => self.store(&run[..width]),
                false => self.values(&run[..width]),
            });
            run = &run[root.map_or(1, |root| self.packs[root].lanes.len())..];
            roots.extend(root);
        }
        roots
    }

    /// Packs `lanes`, and the sources of the phis that this meets.
    fn grow(&mut self, lanes: Lanes) -> Found {
        let (pack, mut gain) = self.pack(lanes, 0);
        while let Some(phi) = self.open_phis.pop() {
            gain += self.close(phi);
        }
        (pack, gain)
    }

    /// A pack that computes `values`, unless one of them is in a pack already.
    fn values(&mut self, values: &[Value]) -> Option<PackId> {
        require(values.iter().all(|value| !self.homes.contains_key(value)))?;
        let (pack, gain) = self.grow(values.into());
        (gain >= 0 && matches!(self.packs[pack].recipe, Recipe::Phi | Recipe::Operation(_))).then_some(pack)
    }

    fn store(&mut self, stores: &[Value]) -> Option<PackId> {
        let (value, gain) =
            self.grow(stores.iter().map(|&store| runs::parts(self.function, store).1).collect());
        let (layout, Pack { recipe, anchor, .. }) = (self.layout, &self.packs[value]);
        let (first, last) = layout.ends(stores);
        let is_constant = *recipe == Recipe::Gather && self.packs[value].price == 0;
        let saved = layout.weight(last) * (stores.len() as i64 - 1);
        require(gain + saved >= 0 && !is_constant && layout.position(*anchor) <= layout.position(last))?;
        Some(self.add(stores.into(), Recipe::Store(first), smallvec![value], layout.meet_stores(stores)?).0)
    }

    /// Packs the sources of `phi`, and gives what they save.
    fn close(&mut self, phi: PackId) -> i64 {
        let (function, lanes) = (self.function, self.packs[phi].lanes.clone());
        let edges = 0..function.sources(lanes[0]).len();
        let sources = edges.map(|edge| lanes.iter().map(|&lane| function.sources(lane)[edge]).collect());
        let gain;
        (self.packs[phi].operands, gain) = self.pack_all(sources, 0);
        gain
    }

    fn pack_all(&mut self, all: impl IntoIterator<Item = Lanes>, depth: u32) -> (SmallVec<[PackId; 3]>, i64) {
        let (packs, gains): (_, SmallVec<[i64; 3]>) =
            all.into_iter().map(|lanes| self.pack(lanes, depth)).unzip();
        (packs, gains.into_iter().sum())
    }

    fn pack(&mut self, lanes: Lanes, depth: u32) -> Found {
        if let Some(&known) = self.known.get(&lanes) {
            return (known, 0);
        }
        let made = (depth < DEEPEST).then(|| self.make(&lanes, depth)).flatten();
        let found = match made {
            Some(made) if made.1 >= 0 || self.packs[made.0].recipe == Recipe::Permute => made,
            _ => {
                made.into_iter().chain([self.gather(&lanes)]).max_by_key(|found| found.1).expect("it has one")
            }
        };
        // The lanes of these may lie in several blocks, so their packs need not dominate the lanes' other users.
        if !matches!(self.packs[found.0].recipe, Recipe::Gather | Recipe::Permute | Recipe::Shuffle(_)) {
            self.homes.extend(lanes.iter().map(|&lane| (lane, found.0)));
        }
        self.known.insert(lanes, found.0);
        found
    }

    /// The latest of `anchor` and the anchors of `packs`.
    fn after(&self, anchor: Value, packs: impl Iterator<Item = PackId>) -> Value {
        let later = |a, b| std::cmp::max_by_key(a, b, |&inst| self.layout.position(inst));
        packs.map(|id| self.packs[id].anchor).fold(anchor, later)
    }

    fn add(&mut self, lanes: Lanes, recipe: Recipe, operands: SmallVec<[PackId; 3]>, anchor: Value) -> Found {
        let layout = self.layout;
        let anchor = self.after(anchor, operands.iter().copied());
        let columns: SmallVec<[&[Value]; 3]> = operands.iter().map(|&id| &self.packs[id].lanes[..]).collect();
        let price = layout.weight(anchor) * self.prices.of_pack(recipe, &lanes, &columns);
        let saved = match recipe {
            // A splat is usually shared by several packs, so its price is not counted.
            Recipe::Gather if is_splat(&lanes) => price,
            Recipe::Gather | Recipe::Permute => 0,
            _ => lanes.iter().map(|&lane| layout.weight(lane) * self.prices.of_scalar(lane)).sum(),
        };
        drop(columns);
        (self.packs.push(Pack { lanes, recipe, operands, anchor, price }), saved - price)
    }

    fn gather(&mut self, lanes: &Lanes) -> Found {
        // It waits for the packs that have its lanes, so that these can be extracted.
        let homes = lanes.iter().filter_map(|lane| self.homes.get(lane).copied());
        let anchor = self.layout.just_after(lanes).map(|anchor| self.after(anchor, homes));
        let (id, gain) = self.add(lanes.clone(), Recipe::Gather, SmallVec::new(), anchor.unwrap_or(lanes[0]));
        if anchor.is_some() {
            return (id, gain);
        }
        self.packs[id].price = PROHIBITIVE;
        (id, -PROHIBITIVE)
    }

    /// A pack that does in a vector what `lanes` do.
    fn make(&mut self, lanes: &Lanes, depth: u32) -> Option<Found> {
        let (function, anchor) = (self.function, self.layout.just_after(lanes)?);
        if let Some(sources) = self.extracted_from(lanes) {
            return Some(self.add(lanes.clone(), Recipe::Shuffle(sources), SmallVec::new(), anchor));
        }
        if let Some(&home) = self.homes.get(&lanes[0])
            && self.packs[home].lanes.len() == lanes.len()
            && lanes.iter().all(|lane| self.packs[home].lanes.contains(lane))
        {
            return Some(self.add(lanes.clone(), Recipe::Permute, smallvec![home], anchor));
        }
        let block = function.block_of(lanes[0])?;
        let is_new =
            |at: usize| function.block_of(lanes[at]) == Some(block) && !lanes[..at].contains(&lanes[at]);
        require((0..lanes.len()).all(is_new))?;
        let try_once = |&lane: &Value| {
            *self.tries.entry((lane, lanes.len())).and_modify(|tries| *tries += 1).or_insert(1)
        };
        require(lanes.iter().map(try_once).max()? <= MOST_TRIES)?;
        if lanes.iter().all(|&lane| function.op(lane).is_phi()) {
            let found = self.add(lanes.clone(), Recipe::Phi, SmallVec::new(), anchor);
            self.open_phis.push(found.0);
            return Some(found);
        }
        if let Op::Load { .. } = function.op(lanes[0]) {
            return self.load(lanes, anchor, depth);
        }
        let (recipe, columns) = (self.recipe_of(lanes)?, likeness::operands(function, lanes));
        let is_uniform = |column: &Lanes| {
            let ty = function.ty(column[0]);
            is_lane_type(ty) && ty != Type::POINTER && column.iter().all(|&lane| function.ty(lane) == ty)
        };
        require(columns.iter().all(is_uniform))?;
        let (operands, below) = self.pack_all(columns, depth + 1);
        let (id, own) = self.add(lanes.clone(), recipe, operands, anchor);
        Some((id, own + below))
    }

    /// The vectors, of one type, from whose fixed lanes all of `lanes` come.
    fn extracted_from(&self, lanes: &[Value]) -> Option<[Value; 2]> {
        let mut sources = SmallVec::<[Value; 2]>::new();
        for &lane in lanes {
            let Op::ExtractElement { vector, index } = *self.function.op(lane) else { return None };
            let shape = self.layout.module.types.as_vector(self.function.ty(vector))?;
            require(!shape.scalable && self.function.as_u64(index)? < shape.lanes.into())?;
            sources.extend(Some(vector).filter(|vector| !sources.contains(vector)));
        }
        match *sources {
            [only] => Some([only; 2]),
            [first, second] if self.function.ty(first) == self.function.ty(second) => Some([first, second]),
            _ => None,
        }
    }

    fn load(&mut self, lanes: &Lanes, anchor: Value, depth: u32) -> Option<Found> {
        let (function, ty) = (self.function, self.function.ty(lanes[0]));
        let place = |lane| match *function.op(lane) {
            Op::Load { address, access } if access.is_plain() => Some(Place::of(function, address)),
            _ => None,
        };
        let start = place(lanes[0]).filter(|_| runs::is_number(ty))?;
        let mut sorted: SmallVec<[(i32, Value); 8]> = lanes
            .iter()
            .map(|&lane| Some((start.distance_to(&place(lane)?)?, lane)))
            .collect::<Option<_>>()?;
        sorted.sort_unstable();
        require(sorted.windows(2).all(|pair| pair[1].0.abs_diff(pair[0].0) == bits(ty) / 8))?;
        let sorted: Lanes = sorted.iter().map(|entry| entry.1).collect();
        if sorted == *lanes {
            let (first, meeting) = (self.layout.ends(lanes).0, self.layout.meet_loads(lanes)?);
            return Some(self.add(sorted, Recipe::Load(first), SmallVec::new(), meeting));
        }
        let (operands, below) = self.pack_all([sorted], depth + 1);
        let (id, own) = self.add(lanes.clone(), Recipe::Permute, operands, anchor);
        Some((id, own + below))
    }

    fn recipe_of(&self, lanes: &[Value]) -> Option<Recipe> {
        use BinaryOp::{Add, FAdd, FSub, Sub};
        let mut kinds = SmallVec::<[Kind; 2]>::new();
        for &lane in lanes {
            let kind = Kind::of(*self.function.op(lane))?.0;
            kinds.extend(Some(kind).filter(|kind| !kinds.contains(kind)));
        }
        let is_sum = |kind| matches!(kind, Kind::Binary(Add | Sub | FAdd | FSub, _));
        match *kinds {
            // A scalar that stays would be frozen to other bits than its lane.
            [Kind::Freeze] => None,
            [kind] => Some(Recipe::Operation(kind)),
            [first, second] if is_sum(first) && is_sum(second) => Some(Recipe::Alternation([first, second])),
            _ => None,
        }
    }
}
