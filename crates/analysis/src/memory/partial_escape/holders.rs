//! Follows each allocation to the phis that hold its object, and finds whether the object is virtual or real at each use.

use midge_ir::{Block, EntitySet, Function, Op, Value};
use rustc_hash::FxHashMap;

use super::roles::{Address, Role};
use super::{Action, Allocation, Context, Holder, Mode, ObjectUse, Position, Presence};
use crate::DisjointSets;

/// A holder, and what the verdict on its web depends on.
pub(super) struct Traced {
    pub holder: Holder,
    /// The blocks where the object is live on entry, each with whether it may be virtual or real there.
    pub live_in: FxHashMap<Block, Presence>,
    /// Whether a likely path comes to the end of its object's life while that is virtual.
    pub dies_virtual: bool,
    /// Whether the object flows into a phi while this holder stays live, or into two phis along one edge.
    pub is_shared: bool,
}

pub(super) struct Search<'a> {
    context: &'a Context<'a>,
    mode: Mode,
    /// The holders that an earlier search has claimed.
    taken: &'a EntitySet<Value>,
    traced: Vec<Traced>,
    /// The index of each phi in `traced`.
    phis: FxHashMap<Value, usize>,
    steps: usize,
}

/// The block at whose end, or within which, `found` uses its object.
pub(super) fn block_of(function: &Function, found: &ObjectUse) -> Block {
    let block = function.block_of(found.user).expect("a user is in a block");
    found.source.map_or(block, |at| function.incoming(block)[at].block)
}

/// The uses among `uses`, which are sorted, that are in `block`.
fn uses_in<'u>(function: &Function, uses: &'u mut [ObjectUse], block: Block) -> &'u mut [ObjectUse] {
    let start = uses.partition_point(|it| block_of(function, it) < block);
    let count = uses[start..].partition_point(|it| block_of(function, it) == block);
    &mut uses[start..][..count]
}

impl<'a> Search<'a> {
    /// The holders of the objects of `allocations`, in webs, unless finding them takes more than so many `steps`.
    pub fn run(
        context: &'a Context<'a>,
        mode: Mode,
        allocations: &[Allocation],
        taken: &'a EntitySet<Value>,
        steps: usize,
    ) -> Option<Vec<Vec<Traced>>> {
        let mut search = Self { context, mode, taken, traced: Vec::new(), phis: FxHashMap::default(), steps };
        allocations.iter().for_each(|&allocation| search.add(allocation.call, allocation, 0));
        let mut next = 0;
        while next < search.traced.len() {
            search.gather_uses(next);
            search.find_live_blocks(next)?;
            search.restrict_moves(next);
            search.spread_presence(next);
            next += 1;
        }
        search.mark_mixed();
        search.ignore_real_phis(allocations.len());
        Some(search.into_webs())
    }

    fn add(&mut self, value: Value, allocation: Allocation, bias: u64) {
        let holder =
            Holder { value, allocation, bias, is_mixed: false, derived: Vec::new(), uses: Vec::new() };
        self.traced.push(Traced {
            holder,
            live_in: FxHashMap::default(),
            dies_virtual: false,
            is_shared: false,
        });
    }

    /// Lists the uses of a holder by block, and in each in the order in which they happen.
    fn gather_uses(&mut self, number: usize) {
        let (Context { function, uses, ranks, .. }, holder) = (self.context, &mut self.traced[number].holder);
        let address = Address::new(self.context, self.mode, holder.allocation);
        let mut forms = vec![(holder.value, Position { offset: holder.bias, index: None })];
        while let Some((operand, position)) = forms.pop() {
            for &user in uses.of(operand) {
                let action = match address.role(user, operand, position) {
                    Role::Acts(action) => action,
                    role => {
                        holder.derived.push(user);
                        forms.extend(if let Role::Derives(form) = role { Some((user, form)) } else { None });
                        continue;
                    }
                };
                let found =
                    ObjectUse { user, operand, source: None, position, action, presence: Presence::empty() };
                if function.op(user).is_phi() {
                    let sources = function.sources(user).iter().enumerate().filter(|&(_, &it)| it == operand);
                    self.steps = self.steps.saturating_sub(function.sources(user).len());
                    holder.uses.extend(sources.map(|(at, _)| ObjectUse { source: Some(at), ..found }));
                } else {
                    holder.uses.push(found);
                }
            }
        }
        holder.uses.sort_by_key(|it| {
            let rank = if it.source.is_some() { u32::MAX } else { ranks[it.user] };
            (block_of(function, it), rank, function.block_of(it.user), it.action)
        });
    }

    fn find_live_blocks(&mut self, number: usize) -> Option<()> {
        let (function, Traced { holder, live_in, .. }) = (self.context.function, &mut self.traced[number]);
        let mut work: Vec<_> = holder.uses.iter().map(|found| block_of(function, found)).collect();
        while let Some(block) = work.pop() {
            self.steps = self.steps.checked_sub(1)?;
            if Some(block) != function.block_of(holder.value)
                && live_in.insert(block, Presence::empty()).is_none()
            {
                self.steps = self.steps.checked_sub(function.outgoing(block).len())?;
                work.extend(function.predecessors(block));
            }
        }
        Some(())
    }

    /// Turns into escapes the moves to phis that cannot take the object. If objects may become real, each has one holder at a time.
    fn restrict_moves(&mut self, number: usize) {
        let (function, mut uses) =
            (self.context.function, std::mem::take(&mut self.traced[number].holder.uses));
        let edge = |it: &ObjectUse| it.source.map(|_| (block_of(function, it), function.block_of(it.user)));
        for together in uses.chunk_by_mut(|a, b| edge(a) == edge(b)).filter(|run| run[0].source.is_some()) {
            let to = function.block_of(together[0].user).expect("a user is in a block");
            let is_shared = together.len() > 1 || self.traced[number].live_in.contains_key(&to);
            self.traced[number].is_shared |= is_shared;
            for found in together {
                if is_shared && self.mode == Mode::Partial
                    || found.action == Action::Move && !self.join(number, found)
                {
                    found.action = Action::Escape;
                }
            }
        }
        self.traced[number].holder.uses = uses;
    }

    /// Registers the phi that `found` flows into as a holder. Returns false if an earlier search has claimed that phi, or
    /// if it holds an incompatible allocation or offset.
    fn join(&mut self, number: usize, found: &ObjectUse) -> bool {
        let (&Context { module, function, .. }, own) = (self.context, self.traced[number].holder.allocation);
        if self.taken.contains(found.user) {
            return false;
        }
        let at = *self.phis.entry(found.user).or_insert(self.traced.len());
        if at == self.traced.len() {
            self.add(found.user, own, found.position.offset);
        }
        let Holder { allocation, bias, .. } = self.traced[at].holder;
        let kind = |it: Allocation| (function.ty(it.call), it.family(module, function), it.align);
        bias == found.position.offset
            && kind(allocation) == kind(own)
            && (self.mode == Mode::Whole || allocation.stands_for(function, &own))
    }

    /// Propagates the presence forwards from a holder to its uses, assuming that the object starts out virtual.
    fn spread_presence(&mut self, number: usize) {
        let (Context { function, cold, .. }, traced) = (self.context, &mut self.traced[number]);
        let home = function.block_of(traced.holder.value).expect("a holder is in a block");
        let (mut work, failure) =
            (vec![(home, Presence::VIRTUAL)], traced.holder.allocation.null_check(function));
        while let Some((block, mut presence)) = work.pop() {
            let uses = uses_in(function, &mut traced.holder.uses, block);
            let (within, on_edges) = uses.split_at_mut(uses.partition_point(|it| it.source.is_none()));
            let is_likely_virtual =
                |presence: Presence| presence.contains(Presence::VIRTUAL) && !cold.contains(block);
            for found in within {
                found.presence |= presence;
                traced.dies_virtual |= found.action == Action::Free && is_likely_virtual(presence);
                if found.action == Action::Escape {
                    presence = Presence::REAL;
                }
            }
            traced.dies_virtual |= is_likely_virtual(presence)
                && matches!(function.op(function.terminator(block)), Op::Return { .. });
            let mut edges = FxHashMap::default();
            for found in on_edges {
                // Of several phis that take the object along one edge, the first makes it real for the others.
                let before = edges.entry((function.block_of(found.user), found.source)).or_insert(presence);
                found.presence |= *before;
                if found.action == Action::Escape {
                    *before = Presence::REAL;
                }
            }
            for edge in function.outgoing(block) {
                let after = edges.get(&(Some(edge.block), Some(edge.index as usize))).copied();
                match traced.live_in.get_mut(&edge.block) {
                    Some(known) if !known.contains(after.unwrap_or(presence)) => {
                        *known |= after.unwrap_or(presence);
                        work.push((edge.block, *known));
                    }
                    None if after.is_none() && !cold.contains(edge.block) && failure != Some(edge.block) => {
                        traced.dies_virtual |= is_likely_virtual(presence);
                    }
                    _ => {}
                }
            }
        }
    }

    /// Marks the phis that have a source other than a virtual object. Each use of such a phi may see a real object.
    fn mark_mixed(&mut self) {
        let mut virtual_sources = vec![0; self.traced.len()];
        for found in self.traced.iter().flat_map(|it| &it.holder.uses) {
            if found.action == Action::Move && found.presence == Presence::VIRTUAL {
                virtual_sources[self.phis[&found.user]] += 1;
            }
        }
        let has_others = |(&phi, &at): (&Value, &usize)| {
            (virtual_sources[at] < self.context.function.sources(phi).len()).then_some(at)
        };
        let mut work: Vec<_> = self.phis.iter().filter_map(has_others).collect();
        while let Some(at) = work.pop() {
            let holder = &mut self.traced[at].holder;
            if !std::mem::replace(&mut holder.is_mixed, true) {
                holder.uses.iter_mut().for_each(|found| found.presence |= Presence::REAL);
                work.extend(
                    holder.uses.iter().filter(|it| it.action == Action::Move).map(|it| self.phis[&it.user]),
                );
            }
        }
    }

    /// Clears `dies_virtual` for the phis that no virtual object reaches. The first `allocations` holders are the
    /// allocation calls.
    fn ignore_real_phis(&mut self, allocations: usize) {
        let (mut work, mut is_reached) = (Vec::from_iter(0..allocations), vec![false; self.traced.len()]);
        while let Some(at) = work.pop() {
            if !std::mem::replace(&mut is_reached[at], true) {
                let moves = self.traced[at].holder.uses.iter().filter(|it| it.action == Action::Move);
                work.extend(
                    moves.filter(|it| it.presence.contains(Presence::VIRTUAL)).map(|it| self.phis[&it.user]),
                );
            }
        }
        self.traced
            .iter_mut()
            .zip(is_reached)
            .for_each(|(traced, is_reached)| traced.dies_virtual &= is_reached);
    }

    fn into_webs(self) -> Vec<Vec<Traced>> {
        let mut sets = DisjointSets::new(self.traced.len());
        for (at, traced) in self.traced.iter().enumerate() {
            let moves = traced.holder.uses.iter().filter(|found| found.action == Action::Move);
            moves.for_each(|found| sets.join(at, self.phis[&found.user]));
        }
        let mut webs: Vec<Vec<Traced>> = self.traced.iter().map(|_| Vec::new()).collect();
        self.traced.into_iter().enumerate().for_each(|(at, traced)| webs[sets.find(at)].push(traced));
        webs.retain(|web| {
            web.first().is_some_and(|first| first.holder.value == first.holder.allocation.call)
        });
        webs
    }
}
