//! Which globals mention which, and how far each one's results can be trusted.
//!
//! A pass can only come upon a global that its function leads to, through bodies and initialisers. So whatever a result
//! depends on lies below it in this graph, and if a function's early result is current, so are those of all below it.

use midge_analysis::CallGraph;
use midge_ir::{EntityRef, Global, Module, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::World;
use super::record::{Early, Late, Record};

/// How far a result can be trusted, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(super) enum State {
    /// It is right.
    Current,
    /// It is right, but the back end may not have it, or all that it needs.
    Uncommitted,
    /// It is right if what it consulted is still the same.
    Doubtful,
    /// It has to be made again.
    #[default]
    Stale,
}

#[derive(Clone, Default)]
pub(super) struct Node {
    /// What its source mentions, sorted.
    pub mentions: Vec<Global>,
    mentioners: FxHashSet<Global>,
    /// The stored result of the early phase.
    pub early: Option<Box<Record<Early>>>,
    pub early_state: State,
    /// Whether `early` was made from an older source.
    pub is_redefined: bool,
    /// The stored result of the late phase.
    pub late: Option<Box<Record<Late>>>,
    /// Never better than `early_state`.
    pub late_state: State,
    /// Whether a back end has had its address, so that it may be called from anywhere.
    pub has_escaped: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: SecondaryMap<Global, Node>,
    /// How many of the module's globals have nodes.
    pub adopted: usize,
    /// The functions that have escaped and are in doubt. Every update needs them.
    pub overdue: Vec<Global>,
}

impl Graph {
    /// Gives `global` the edges of its definition in `module`.
    pub fn redefine(&mut self, module: &Module, global: Global) {
        let mut mentions = Vec::new();
        module.body(global).into_iter().for_each(|body| body.for_each_global(|other| mentions.push(other)));
        for constant in module.globals[global].constants() {
            constant.for_each_global(|other| mentions.push(other));
        }
        mentions.sort_unstable();
        mentions.dedup();
        for old in std::mem::take(&mut self.nodes[global].mentions) {
            self.nodes[old].mentioners.remove(&global);
        }
        mentions.iter().for_each(|&new| _ = self.nodes[new].mentioners.insert(global));
        let node = &mut self.nodes[global];
        (node.mentions, node.is_redefined) = (mentions, true);
    }

    /// Invalidates `global` and all that depends on it, to `state` or worse. Their results stay valid up to the world `last`.
    pub fn cast_doubt(&mut self, global: Global, state: State, last: World) {
        let mut work = vec![global];
        while let Some(global) = work.pop() {
            let node = &mut self.nodes[global];
            if node.early_state >= state {
                continue;
            }
            if node.has_escaped && node.late_state == State::Current {
                self.overdue.push(global);
            }
            (node.early_state, node.late_state) = (state, node.late_state.max(state));
            node.late.iter_mut().for_each(|late| _ = late.result.version.last.get_or_insert(last));
            work.extend(&node.mentioners);
        }
    }

    /// The globals that `roots` lead to and whose early results are not current. Each mentions only those of earlier
    /// waves, and those of its own cycle, which are in its wave.
    pub fn waves(&self, roots: &[Global]) -> Vec<Vec<Global>> {
        // The call graph finds the cycles. The globals that are not current are numbered densely for it.
        let (mut members, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut enlist = |globals: &[Global], members: &mut Vec<Global>| -> Vec<Global> {
            let doubted = globals.iter().filter(|&&global| self.nodes[global].early_state != State::Current);
            let number = |&global: &Global| {
                *numbers.entry(global).or_insert_with(|| {
                    members.push(global);
                    Global::new(members.len() - 1)
                })
            };
            doubted.map(number).collect()
        };
        enlist(roots, &mut members);
        let mut edges = Vec::new();
        while let Some(&global) = members.get(edges.len()) {
            edges.push(enlist(&self.nodes[global].mentions, &mut members));
        }
        let graph = CallGraph::from_callees(members.len(), |number| &edges[number.index()]);

        let (mut waves, mut depths) = (Vec::<Vec<Global>>::new(), Vec::new());
        for cycle in graph.bottom_up().chunk_by(|&a, &b| graph.component(a) == graph.component(b)) {
            let below = cycle.iter().flat_map(|&member| graph.callees(member));
            let finished = below.filter_map(|&other| depths.get(graph.component(other) as usize));
            let depth = finished.max().map_or(0, |&deepest: &usize| deepest + 1);
            depths.push(depth);
            waves.resize_with(waves.len().max(depth + 1), Vec::new);
            waves[depth].extend(cycle.iter().map(|number| members[number.index()]));
        }
        waves
    }
}
