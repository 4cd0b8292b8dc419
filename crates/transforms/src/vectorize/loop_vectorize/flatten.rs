//! If-conversion: the body of a loop becomes a [`Graph`], in which both arms of each branch run and a select chooses.
//!
//! Places in memory are merged at joins just as phis are. So an iteration comes down to reading some places, computing,
//! and writing some places. It may read only those that every path touches, and write only those that every path does.

use midge_analysis::{Induction, is_speculatable};
use midge_ir::{Block, Function, Module, Op, Successor, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::choices::Choices;
use super::graph::{Graph, Kind, NodeId, PhiId};
use super::streams::Streams;
use crate::loops::Shape;
use crate::vectorize::common::operation::PlaceId;
use crate::vectorize::common::refusal::{Planned, Refusal};

/// The largest graph, which bounds the depth of the recursions over it.
const MOST_NODES: usize = 512;

/// One iteration that takes no exit.
pub(super) struct Body {
    pub graph: Graph,
    pub streams: Streams,
    /// What each place that is written holds at the end.
    pub stores: Vec<(PlaceId, NodeId)>,
    /// The node for each phi of the header, and for its next value.
    pub phis: Vec<(NodeId, NodeId)>,
    /// The places that every path touches, as a bit each.
    pub touched: u32,
}

/// What is known at the end of a block.
#[derive(Clone, Default)]
struct State {
    /// What each place holds.
    contents: SmallVec<[NodeId; 8]>,
    /// The places that every path so far has touched, and those that every path has written.
    touched: u32,
    written: u32,
}

struct Flattener<'a> {
    function: &'a Function,
    shape: &'a Shape,
    graph: Graph,
    choices: Choices<'a>,
    nodes: FxHashMap<Value, NodeId>,
    /// The state after each block so far, in the shape's order.
    states: Vec<State>,
}

/// Flattens a loop that has only plain loads and stores for effects, and no switch.
pub(super) fn flatten(
    module: &Module,
    function: &Function,
    shape: &Shape,
    induction: &Induction,
) -> Planned<Body> {
    let (mut streams, mut places) = (Streams::default(), Vec::new());
    for inst in shape.insts(function) {
        if matches!(function.op(inst), Op::Load { .. } | Op::Store { .. }) {
            places.push(streams.add(function, induction, inst)?);
        }
    }
    let (graph, nodes, states) = Default::default();
    let mut flattener =
        Flattener { function, shape, graph, choices: Choices::new(module, function), nodes, states };
    let mut places = places.into_iter();
    for &block in &shape.blocks {
        let mut state = if block == shape.header { flattener.start(&streams) } else { flattener.join(block) };
        for inst in function.insts(block).skip_while(|&inst| function.op(inst).is_phi()) {
            flattener.instruction(inst, &mut state, &mut places);
        }
        flattener.states.push(state);
        if flattener.graph.ids().len() > MOST_NODES {
            return Err(Refusal::TooLarge);
        }
    }

    let State { contents, touched, written, .. } = flattener.state(shape.latch).clone();
    let stored = (0..streams.places.len()).filter(|&at| streams.places[at].first_store.is_some());
    let stores: Vec<_> = stored.map(|at| (PlaceId(at), contents[at])).collect();
    if stores.len() != written.count_ones() as usize {
        return Err(Refusal::ConditionalStore);
    }
    let ends = |phi| (flattener.node(phi), flattener.node(induction.start_and_next(function, phi).1));
    let phis = function.phis(shape.header).map(ends).collect();
    Ok(Body { graph: flattener.graph, streams, stores, phis, touched })
}

impl Flattener<'_> {
    fn state(&self, block: Block) -> &State {
        &self.states
            [self.shape.blocks.iter().position(|&own| own == block).expect("the block is in the loop")]
    }

    fn node(&mut self, value: Value) -> NodeId {
        let (function, graph) = (self.function, &mut self.graph);
        *self.nodes.entry(value).or_insert_with(|| {
            let number = function.as_int(value).and_then(|int| int.to_i64());
            graph.push(number.map_or(Kind::Invariant(value), Kind::Number), function.ty(value), &[])
        })
    }

    fn start(&mut self, streams: &Streams) -> State {
        for (at, phi) in self.function.phis(self.shape.header).enumerate() {
            self.nodes.insert(phi, self.graph.push(Kind::Phi(PhiId(at)), self.function.ty(phi), &[]));
        }
        let mut state = State::default();
        for (at, place) in streams.places.iter().enumerate() {
            self.graph.location = self.function.notes(place.accesses[0]).location;
            state.contents.push(self.graph.push(Kind::Load(PlaceId(at)), place.ty, &[]));
        }
        state
    }

    /// The one of `sources` that belongs to the edge by which control reaches `join`, given that it does.
    ///
    /// Working backwards, each block gets the source that it leads to, and each branch selects between two.
    fn merge(&mut self, join: Block, sources: &[NodeId]) -> NodeId {
        if sources.iter().all(|&source| source == sources[0]) {
            return sources[0];
        }
        let (function, blocks) = (self.function, &self.shape.blocks[..self.states.len()]);
        let mut leads_to = vec![None; blocks.len()];
        for (at, &block) in blocks.iter().enumerate().rev() {
            let along = |edge: &Successor| match edge.block == join {
                true => Some(sources[edge.index as usize]),
                false => leads_to[blocks.iter().position(|&own| own == edge.block)?],
            };
            let ways: SmallVec<[NodeId; 2]> = function.outgoing(block).iter().filter_map(along).collect();
            leads_to[at] = match (&*ways, *function.op(function.terminator(block))) {
                (&[if_true, if_false], Op::Branch { condition }) => {
                    let (operands, ty) = ([self.node(condition), if_true, if_false], self.graph[if_true].ty);
                    Some(self.choices.apply(&mut self.graph, Kind::Select, ty, &operands))
                }
                _ => ways.first().copied(),
            };
        }
        leads_to[0].expect("the header leads to every block")
    }

    fn join(&mut self, block: Block) -> State {
        let function = self.function;
        for phi in function.phis(block) {
            let sources: SmallVec<[_; 4]> =
                function.sources(phi).iter().map(|&source| self.node(source)).collect();
            let merged = self.merge(block, &sources);
            self.nodes.insert(phi, merged);
        }
        let mut state = self.state(function.incoming(block)[0].block).clone();
        for (at, contents) in state.contents.iter_mut().enumerate() {
            let sources: SmallVec<[_; 4]> =
                function.predecessors(block).map(|from| self.state(from).contents[at]).collect();
            *contents = self.merge(block, &sources);
        }
        for from in function.predecessors(block) {
            state.touched &= self.state(from).touched;
            state.written &= self.state(from).written;
        }
        state
    }

    fn instruction(&mut self, inst: Value, state: &mut State, places: &mut impl Iterator<Item = PlaceId>) {
        let (op, ty) = (*self.function.op(inst), self.function.ty(inst));
        self.graph.location = self.function.notes(inst).location;
        let mut touch = || {
            let PlaceId(at) = places.next().expect("each access has a place");
            state.touched |= 1 << at;
            at
        };
        let node = match (op, Kind::of(op)) {
            (Op::Store { value, .. }, _) => {
                let at = touch();
                state.contents[at] = self.node(value);
                state.written |= 1 << at;
                return;
            }
            (Op::Load { .. }, _) => state.contents[touch()],
            _ if ty == Type::VOID => return,
            (_, Some((kind, operands))) if is_speculatable(self.function, inst) => {
                let operands: SmallVec<[_; 3]> =
                    operands.into_iter().map(|operand| self.node(operand)).collect();
                self.choices.apply(&mut self.graph, kind, ty, &operands)
            }
            _ => self.graph.push(Kind::Opaque(Refusal::Operation), ty, &[]),
        };
        self.nodes.insert(inst, node);
    }
}
