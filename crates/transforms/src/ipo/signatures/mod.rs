//! Interprocedural constant propagation, dead argument elimination and argument promotion, for the functions whose
//! calls are all known.
//!
//! Constants flow from arguments to parameters, and liveness flows the other way, along the same few edges. Both
//! analyses are optimistic, so a value that only goes round a recursion is found to be constant or dead.
//!
//! Time: O(instructions + arguments × log). Preserves each function's control-flow graph.

mod uses;

use midge_ir::{Constant, EntitySet, Global, GlobalKind, Module, PointeeRole, SecondaryMap, Type};

pub use self::uses::CallUses;
use self::uses::{Argument, Port};
use super::{Decision, Decisions, Interface, Passing, Piece};
use crate::tuning::signatures::MOST_PARAMS;

/// The lattice value of a parameter: what the calls seen so far pass for it.
#[derive(Clone, Copy, PartialEq, Default)]
enum Passed<'a> {
    #[default]
    Nothing,
    Always(&'a Constant),
    /// Several integers, none of them negative or greater than this.
    AtMost(u64),
    Various,
}

impl Passed<'_> {
    fn ceiling(self) -> Option<u64> {
        match self {
            Self::Always(constant) => constant.as_int().filter(|number| !number.is_negative())?.to_u64(),
            Self::AtMost(ceiling) => Some(ceiling),
            Self::Nothing | Self::Various => None,
        }
    }

    fn join(self, other: Self) -> Self {
        match self.ceiling().zip(other.ceiling()) {
            _ if self == Self::Nothing || self == other => other,
            Some((own, theirs)) => Self::AtMost(own.max(theirs)),
            None => Self::Various,
        }
    }
}

#[derive(Default)]
struct State<'a> {
    passed: Passed<'a>,
    is_needed: bool,
    pieces: Option<&'a [Piece]>,
}

/// The state of each port of each candidate.
struct Ports<'a> {
    /// The position of each candidate's result. Its parameters follow.
    starts: SecondaryMap<Global, Option<u32>>,
    states: Vec<State<'a>>,
}

/// Gives new interfaces to the `candidates`, from the `uses` in all bodies.
pub fn run(module: &mut Module, candidates: &EntitySet<Global>, uses: &[CallUses]) -> Decisions {
    let mut decisions = Decisions::default();
    let mut free = candidates.clone();
    for &global in uses.iter().flat_map(|uses| &uses.pinned) {
        free.remove(global);
    }
    let mut ports = Ports::new(module, &free);
    ports.spread_constants(uses);
    ports.spread_need(uses);
    for (port, pieces) in uses.iter().flat_map(|uses| &uses.loaded) {
        ports.position(*port).into_iter().for_each(|at| ports.states[at].pieces = Some(pieces));
    }
    for global in free.iter() {
        let interface = ports.interface(module, global);
        let new = module.globals[global].signature().map(|old| interface.signature(module, old));
        if let (GlobalKind::Function { signature, .. }, Some(new)) = (&mut module.globals[global].kind, new)
            && (new != std::mem::replace(signature, new) || interface.changes_values())
        {
            decisions.0[global] = Some(Decision::Reshaped(interface.into()));
        }
    }
    decisions
}

impl<'a> Ports<'a> {
    fn new(module: &Module, functions: &EntitySet<Global>) -> Self {
        let mut ports = Self { starts: SecondaryMap::new(), states: Vec::new() };
        for (global, signature) in
            functions.iter().filter_map(|global| Some((global, module.globals[global].signature()?)))
        {
            let start = ports.states.len();
            ports.starts[global] = Some(start as u32);
            ports
                .states
                .resize_with(start + 1 + module.function_type(signature).params.len(), State::default);
        }
        ports
    }

    /// The index of `port` in `states`. A function that keeps its interface has none.
    fn position(&self, port: Port) -> Option<usize> {
        Some((self.starts[port.function]? + port.param.map_or(0, |index| index + 1)) as usize)
    }

    fn spread_constants(&mut self, uses: &'a [CallUses]) {
        let (mut work, mut edges) = (Vec::new(), Vec::new());
        for (port, argument) in uses.iter().flat_map(|uses| &uses.arguments) {
            let Some(to) = self.position(*port) else { continue };
            match argument {
                Argument::Constant(constant) => work.push((to, Passed::Always(constant))),
                Argument::Forwarded(source) if let Some(from) = self.position(*source) => {
                    edges.push((from, to))
                }
                _ => work.push((to, Passed::Various)),
            }
        }
        edges.sort_unstable();
        // The greatest numbers go first, so that no upper bound is raised and propagated many times.
        work.sort_by_key(|(_, passed)| passed.ceiling());
        while let Some((at, passed)) = work.pop() {
            let known = &mut self.states[at].passed;
            if *known != known.join(passed) {
                *known = known.join(passed);
                work.extend(targets(&edges, at).map(|to| (to, *known)));
            }
        }
    }

    fn spread_need(&mut self, uses: &[CallUses]) {
        let (mut work, mut edges) = (Vec::new(), Vec::new());
        for &(port, receiver) in uses.iter().flat_map(|uses| &uses.needs) {
            match (self.position(port), receiver.and_then(|receiver| self.position(receiver))) {
                (Some(source), Some(receiver)) => edges.push((receiver, source)),
                (Some(source), None) => work.push(source),
                (None, _) => {}
            }
        }
        edges.sort_unstable();
        while let Some(at) = work.pop() {
            if !std::mem::replace(&mut self.states[at].is_needed, true) {
                work.extend(targets(&edges, at));
            }
        }
    }

    fn interface(&self, module: &Module, function: Global) -> Interface {
        let signature = module.globals[function].signature().expect("a candidate is a function");
        let ty = module.function_type(signature);
        let start = self.position(Port { function, param: None }).expect("a candidate has ports");
        let states = &self.states[start + 1..][..ty.params.len()];
        let is_kept = |state: &&State| state.is_needed && !matches!(state.passed, Passed::Always(_));
        let mut room = MOST_PARAMS.saturating_sub(states.iter().filter(is_kept).count());
        // An `sret` parameter must stay the first or the second.
        let is_followed_by_result = |index| {
            matches!(
                module.param_attributes(signature, index + 1).pointee,
                Some((PointeeRole::StructReturn, _))
            )
        };
        let passing = |(index, state): (usize, &State)| match (state.passed, state.pieces) {
            (Passed::Always(constant), _) => Passing::Constant(constant.clone()),
            _ if !state.is_needed => Passing::Dropped,
            (_, Some(pieces)) if pieces.len() <= room + 1 && !is_followed_by_result(index) => {
                room = room + 1 - pieces.len();
                Passing::Loaded(pieces.into())
            }
            _ => Passing::Unchanged,
        };
        let drops_result = !self.states[start].is_needed && ty.result != Type::VOID;
        let ceiling =
            |state: &State| if let Passed::AtMost(ceiling) = state.passed { Some(ceiling) } else { None };
        let ceilings = states.iter().map(ceiling).collect();
        Interface { params: states.iter().enumerate().map(passing).collect(), ceilings, drops_result }
    }
}

/// Where the sorted `edges` lead from `from`.
fn targets(edges: &[(usize, usize)], from: usize) -> impl Iterator<Item = usize> {
    let rest = &edges[edges.partition_point(|edge| edge.0 < from)..];
    rest.iter().take_while(move |edge| edge.0 == from).map(|edge| edge.1)
}
