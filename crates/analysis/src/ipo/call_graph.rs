//! Which functions call which, and an order in which callees come first.
//!
//! Cycles of calls are found by Tarjan's algorithm. A function joins the stack of open components when its
//! search ends rather than when it starts, so each component comes off that stack in postorder.
//!
//! Time: O(globals + calls).

use midge_ir::{EntityRef, Function, Global, Module, Op};

use crate::groups::Groups;

/// The direct calls of a module. Every global is a node, though only a function with a body has callees.
#[derive(Clone, Debug)]
pub struct CallGraph {
    callees: Groups<Global, Global>,
    callers: Groups<Global, Global>,
    bottom_up: Vec<Global>,
    components: Vec<u32>,
}

impl CallGraph {
    /// Finds the calls in the bodies of `module` whose callee is a global.
    pub fn new(module: &Module) -> Self {
        let calls = module
            .functions()
            .flat_map(|function| direct_callees(function).map(|callee| (function.global(), callee)));
        Self::from_calls(module.globals.len(), calls)
    }

    /// Builds the graph from a list of callees, which may repeat, for each global below `global_count`.
    pub fn from_callees<'a>(global_count: usize, callees: impl Fn(Global) -> &'a [Global]) -> Self {
        let calls = (0..global_count)
            .map(Global::new)
            .flat_map(|caller| callees(caller).iter().map(move |&callee| (caller, callee)));
        Self::from_calls(global_count, calls)
    }

    /// Builds the graph from pairs of caller and callee, sorted by caller.
    fn from_calls(count: usize, calls: impl Iterator<Item = (Global, Global)>) -> Self {
        let mut latest_caller = vec![None; count];
        let mut edges: Vec<_> = calls
            .filter(|&(caller, callee)| latest_caller[callee.index()].replace(caller) != Some(caller))
            .collect();
        let callees = Groups::new(count, &edges);
        edges.iter_mut().for_each(|(caller, callee)| std::mem::swap(caller, callee));
        let Search { closed, components, .. } = Search::run(count, &callees);
        Self { callees, callers: Groups::new(count, &edges), bottom_up: closed, components }
    }

    /// What `global` calls, each once, in the order of the first calls.
    #[inline]
    pub fn callees(&self, global: Global) -> &[Global] {
        self.callees.get(global)
    }

    /// What calls `global`, each once, in the module's order.
    #[inline]
    pub fn callers(&self, global: Global) -> &[Global] {
        self.callers.get(global)
    }

    /// Every global, after its callees in other components. Each component is in one piece, in the postorder of
    /// a depth-first search that follows the module's order.
    #[inline]
    pub fn bottom_up(&self) -> &[Global] {
        &self.bottom_up
    }

    /// The number of the strongly connected component that holds `global`. They count up along [`Self::bottom_up`].
    #[inline]
    pub fn component(&self, global: Global) -> u32 {
        self.components[global.index()]
    }

    /// Whether some chain of direct calls leads from `global` back to it. This looks at each of its callees.
    pub fn is_recursive(&self, global: Global) -> bool {
        self.callees(global).iter().any(|&callee| self.component(callee) == self.component(global))
    }
}

fn direct_callees(function: &Function) -> impl Iterator<Item = Global> {
    function.all_insts().filter_map(|inst| match *function.op(inst) {
        Op::Call { callee, .. } => function.as_global(function.resolve(callee)),
        _ => None,
    })
}

/// A discovery or component number that has not been given yet.
const UNKNOWN: u32 = u32::MAX;

/// The state of Tarjan's algorithm.
#[derive(Default)]
struct Search<'a> {
    path: Vec<Frame<'a>>,
    discoveries: Vec<u32>,
    discovered: u32,
    /// The globals that have been searched, but whose components are still incomplete.
    open: Vec<Global>,
    closed: Vec<Global>,
    components: Vec<u32>,
}

struct Frame<'a> {
    global: Global,
    untried: std::slice::Iter<'a, Global>,
    /// The least discovery number in an incomplete component that it is known to reach.
    low: u32,
    /// How many globals were open when it was discovered.
    open_before: usize,
}

impl<'a> Search<'a> {
    fn run(count: usize, callees: &'a Groups<Global, Global>) -> Self {
        let unknown = vec![UNKNOWN; count];
        let mut search = Self { discoveries: unknown.clone(), components: unknown, ..Self::default() };
        for root in (0..count).map(Global::new) {
            search.follow(root, callees);
            while let Some(frame) = search.path.last_mut() {
                match frame.untried.next() {
                    Some(&callee) => search.follow(callee, callees),
                    None => search.finish(),
                }
            }
        }
        search
    }

    fn follow(&mut self, global: Global, callees: &'a Groups<Global, Global>) {
        if self.discoveries[global.index()] == UNKNOWN {
            self.discoveries[global.index()] = self.discovered;
            let untried = callees.get(global).iter();
            self.path.push(Frame { global, untried, low: self.discovered, open_before: self.open.len() });
            self.discovered += 1;
        } else if self.components[global.index()] == UNKNOWN {
            self.lower(self.discoveries[global.index()]);
        }
    }

    fn lower(&mut self, low: u32) {
        if let Some(frame) = self.path.last_mut() {
            frame.low = frame.low.min(low);
        }
    }

    fn finish(&mut self) {
        let Some(frame) = self.path.pop() else { return };
        self.open.push(frame.global);
        if frame.low < self.discoveries[frame.global.index()] {
            return self.lower(frame.low);
        }
        let component = self.closed.last().map_or(0, |last| self.components[last.index()] + 1);
        for member in self.open.drain(frame.open_before..) {
            self.components[member.index()] = component;
            self.closed.push(member);
        }
    }
}
