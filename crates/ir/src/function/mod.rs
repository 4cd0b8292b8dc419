//! A function body, and the ways to edit it.
//!
//! What a value is and where it stands are stored apart, each in one dense array. There are no use
//! lists: [`Function::replace`] leaves a forwarding behind, and [`Function::sweep`] later points all
//! uses at the new value in one pass. Only then is the old id free to be reused.

pub(crate) mod arena;
mod compact;
mod compare;
mod constants;
mod graph;
mod order;
mod prune;
mod records;
mod salvage;
mod values;
mod variables;
mod version;

use rustc_hash::FxHashMap;

pub use graph::{Block, Predecessor, Successor};
pub use order::Insts;
pub use records::RecordId;
pub use values::{Notes, ValueStatistics};
pub use variables::Variable;
pub use version::Version;

use self::arena::Arena;
use self::version::CurrentVersion;
use crate::{
    Constant, Facts, Global, Kinds, Location, LocationData, LoopHints, LoopId, Module, Node, Op, PrimaryMap,
    SignatureId, Type, Value,
};

/// The body of a function.
///
/// # Replacing values
///
/// There are no use lists, so [`replace`](Self::replace) does not touch the users of the old value. It takes the
/// instruction out of its block and leaves a *forwarding*, [`Op::Forward`], in its record. Until the next sweep an operand
/// may therefore name a forwarding, and code that looks at operands calls [`resolve`](Self::resolve) first.
///
/// [`sweep`](Self::sweep) points every operand past the forwardings, in one scan, and frees the ids of all that was
/// replaced or [removed](Self::remove). New values then reuse those ids, so a table that is indexed by values does not
/// outlast a sweep. A pass sweeps once, at its end. [`compact`](Self::compact) also closes the holes among the ids.
///
/// # Edges and phis
///
/// Edges belong to blocks, and a terminator names none: [`Op::Branch`] takes its block's first edge if the condition
/// holds, and else the second. Each end of an edge knows its position at the other end. The [sources](Self::sources) of a
/// phi are in the order of its block's [incoming](Self::incoming) edges. Removing an edge removes its sources too, but
/// after [adding](Self::add_edge) one, the caller must [push](Self::push_source) a source to each phi.
#[derive(Clone)]
pub struct Function {
    global: Global,
    /// Its type and attributes. [`Module::define`] copies this to the global.
    pub signature: SignatureId,
    /// The routine that handles its exceptions.
    pub personality: Option<Constant>,
    /// Its `DISubprogram`.
    pub subprogram: Option<Node>,
    /// The source locations that it mentions.
    pub locations: PrimaryMap<Location, LocationData>,
    /// The loop identities that its blocks carry.
    pub loop_hints: PrimaryMap<LoopId, LoopHints>,
    /// How often inlining has copied the same large body on its way into this one. The inliner ends long chains by it.
    pub inlining_depth: u32,

    params: Vec<Value>,
    definitions: Arena<Value, (Op, Type)>,
    places: PrimaryMap<Value, values::Place>,
    pool: Vec<Value>,
    /// The kinds of all that has been in `definitions` since the last compaction.
    kinds: Kinds,
    ids: values::Recycler,
    facts: FxHashMap<Value, Facts>,
    constants: constants::Constants,
    blocks: Arena<Block, graph::BlockData>,
    graph_version: CurrentVersion,
    variables: variables::Variables,
    records: records::Records,
}

impl Function {
    /// A body for `global`, with parameters but no blocks.
    ///
    /// # Panics
    /// If `global` is not a function.
    pub fn new(module: &Module, global: Global) -> Self {
        let signature = module.globals[global].signature().expect("only a function can have a body");
        let mut function = Self {
            global,
            signature,
            personality: None,
            subprogram: None,
            locations: PrimaryMap::new(),
            loop_hints: PrimaryMap::new(),
            inlining_depth: 0,
            params: Vec::new(),
            definitions: Arena::new(),
            places: PrimaryMap::new(),
            pool: Vec::new(),
            kinds: Kinds::empty(),
            ids: values::Recycler::default(),
            facts: FxHashMap::default(),
            constants: constants::Constants::default(),
            blocks: Arena::new(),
            graph_version: CurrentVersion::default(),
            variables: variables::Variables::default(),
            records: records::Records::default(),
        };
        let params = module.function_type(signature).params.iter().zip(0..);
        function.params = params.map(|(&ty, index)| function.create(Op::Param(index), ty)).collect();
        function
    }

    /// Makes room for this many more values and blocks.
    pub fn reserve(&mut self, values: usize, blocks: usize) {
        self.definitions.reserve(values);
        self.places.reserve(values);
        self.blocks.reserve(blocks);
    }

    /// The global whose body this is.
    #[inline]
    pub fn global(&self) -> Global {
        self.global
    }

    /// The parameters.
    #[inline]
    pub fn params(&self) -> &[Value] {
        &self.params
    }

    /// Makes `params` the parameters, and numbers them. Each must be an [`Op::Param`], old or newly
    /// [created](Self::create), and the old ones that are left out must have been [replaced](Self::replace).
    ///
    /// The [signature](Self::signature) must be changed to match.
    pub fn set_params(&mut self, params: Vec<Value>) {
        params.iter().zip(0..).for_each(|(&param, index)| self.definitions[param].0 = Op::Param(index));
        self.params = params;
        for variable in self.variables.table.values_mut() {
            if variable.default.expand().is_some_and(|old| matches!(self.definitions[old].0, Op::Forward(_)))
            {
                variable.default = None.into();
            }
        }
    }
}

/// Lists the blocks and their instructions in the IR's own terms, for debugging.
impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for value in self.values().filter(|&value| !self.op(value).is_instruction()) {
            writeln!(f, "{value}: {:?} = {:?}", self.ty(value), self.op(value))?;
        }
        for block in self.blocks() {
            writeln!(f, "{block}: from {:?}", self.predecessors(block).collect::<Vec<_>>())?;
            for inst in self.insts(block) {
                let listed = self.op(inst).visit_inline(|_| {}).map_or(&[][..], |list| self.list(list));
                writeln!(f, "  {inst}: {:?} = {:?} {listed:?}", self.ty(inst), self.op(inst))?;
            }
            writeln!(f, "  to {:?}", self.successors(block).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
