//! Call frequencies: how often each function of a module runs, from [block frequencies](BlockFrequencies) carried down the
//! call graph.
//!
//! The figures serve to rank functions, not to count their calls. A branch's probability is a guess, and the errors multiply
//! along a chain of tests, while the nesting of loops is known. So a block is weighed by the square root of its frequency,
//! and by a factor for each loop around it. Nothing in a `cold` function counts.
//!
//! An indirect call goes, in equal shares, to each function of its type whose address is taken. Calls that close a cycle
//! are not followed, and their callees count as recursive instead.
//!
//! Time: O(globals + instructions).

use std::rc::Rc;

use midge_ir::{Attribute, Block, EntityRef, EntitySet, Function, Global, Module, Op, Type};
use rustc_hash::FxHashMap;

use crate::{Analyses, BlockFrequencies, CallGraph, Loops};

/// How often a recursive function runs for each call from outside its cycle.
const RECURSION: f64 = 4.0;

/// The power to which a frequency is raised at each call, since the deepest chain of callers would otherwise dominate.
const DAMPING: f64 = 0.8;

/// The factor for each loop around a block, and the most loops that count.
const NESTING: u32 = 4;
const DEEPEST: u32 = 8;

/// No frequency is higher, so that sums and products of them stay finite.
const HIGHEST: f64 = 1e200;

/// How much each block of a function counts in these estimates, if the entry counts once.
pub struct BlockWeights {
    /// There is nothing to estimate in a function of one block that is no loop.
    estimates: Option<(BlockFrequencies, Rc<Loops>)>,
    of_entry: f64,
}

impl BlockWeights {
    /// Weighs the blocks of `function`.
    pub fn new(module: &Module, function: &Function, analyses: &mut Analyses) -> Self {
        let is_cold = module.function_attributes(function.signature).has(Attribute::Cold);
        let estimates = (!function.outgoing(function.entry()).is_empty())
            .then(|| (BlockFrequencies::new(function, analyses), analyses.loops(function)));
        Self { estimates, of_entry: f64::from(!is_cold) }
    }

    /// The weight of `block`.
    pub fn of(&self, block: Block) -> f64 {
        let Some((frequencies, loops)) = &self.estimates else { return self.of_entry };
        self.of_entry
            * f64::from(frequencies.of(block).sqrt())
            * f64::from(NESTING.pow(loops.depth(block).min(DEEPEST)))
    }
}

/// What one call of a function does.
#[derive(Clone, Debug)]
pub struct Workload {
    /// The function.
    pub function: Global,
    /// How many instructions it has.
    pub size: u32,
    /// How many it executes, without those of its callees.
    pub executed: f64,
    calls: Vec<(Callee, f64)>,
    /// The globals that it mentions other than as callees.
    addresses: Vec<Global>,
}

#[derive(Clone, Copy, Debug)]
enum Callee {
    Direct(Global),
    /// Any function of this type.
    Indirect(Type),
}

impl Workload {
    /// Estimates the workload of `function`.
    pub fn new(module: &Module, function: &Function, analyses: &mut Analyses) -> Self {
        let weights = BlockWeights::new(module, function, analyses);
        let (mut size, mut executed, mut calls, mut addresses) = (0, 0.0, Vec::new(), Vec::new());
        for block in function.blocks() {
            let weight = weights.of(block);
            for inst in function.insts(block) {
                (size, executed) = (size + 1, executed + weight);
                let mut note = |operand| addresses.extend(function.as_global(operand));
                let Op::Call { callee, operands, signature, .. } = *function.op(inst) else {
                    function.for_each_operand(inst, note);
                    continue;
                };
                function.list(operands).iter().copied().for_each(&mut note);
                let indirect = Callee::Indirect(module.signatures[signature].ty);
                calls.push((function.as_global(callee).map_or(indirect, Callee::Direct), weight));
            }
        }
        Self { function: function.global(), size, executed, calls, addresses }
    }

    /// The callee of each direct call, and the [weight](BlockWeights) of its block.
    pub fn direct_calls(&self) -> impl Iterator<Item = (Global, f64)> {
        self.calls.iter().filter_map(|&(callee, weight)| match callee {
            Callee::Direct(global) => Some((global, weight)),
            Callee::Indirect(_) => None,
        })
    }
}

/// How often each function is called, if each that another module can reach is called once from there.
#[derive(Clone, Debug)]
pub struct CallFrequencies(Vec<f64>);

impl CallFrequencies {
    /// Carries `workloads`, one for each body of `module`, down the call graph.
    pub fn new(module: &Module, workloads: &[Workload]) -> Self {
        let mut addressed = EntitySet::new();
        addressed.extend(workloads.iter().flat_map(|workload| &workload.addresses).copied());
        for constant in module.globals.values().flat_map(|data| data.constants()) {
            constant.for_each_global(|global| _ = addressed.insert(global));
        }

        // Each type of indirect call is one more node of the graph, which calls all the functions that it may reach.
        let mut calls = vec![Vec::new(); module.globals.len()];
        let mut types = FxHashMap::default();
        let mut node_for = |ty, calls: &mut Vec<Vec<(Global, f64)>>| {
            *types.entry(ty).or_insert_with(|| {
                calls.push(Vec::new());
                Global::new(calls.len() - 1)
            })
        };
        let mut frequencies = vec![0.0; module.globals.len()];
        for Workload { function, calls: own, .. } in workloads {
            for &(callee, frequency) in own {
                let callee = match callee {
                    Callee::Direct(global) => global,
                    Callee::Indirect(ty) => node_for(ty, &mut calls),
                };
                calls[function.index()].push((callee, frequency));
            }
            let data = &module.globals[*function];
            if let Some(signature) = data.signature().filter(|_| addressed.contains(*function)) {
                let node = node_for(module.signatures[signature].ty, &mut calls);
                calls[node.index()].push((*function, 1.0));
            }
            frequencies[function.index()] =
                (!data.linkage.is_local() || addressed.contains(*function)).into();
        }
        for targets in &mut calls[module.globals.len()..] {
            let share = 1.0 / targets.len() as f64;
            targets.iter_mut().for_each(|target| target.1 = share);
        }
        frequencies.resize(calls.len(), 0.0);
        propagate(&calls, &mut frequencies);
        Self(frequencies)
    }

    /// The frequency of calls to `function`.
    pub fn of(&self, function: Global) -> f64 {
        self.0[function.index()]
    }
}

/// Adds to the frequency of each function that of the `calls` to it, callers first.
fn propagate(calls: &[Vec<(Global, f64)>], frequencies: &mut [f64]) {
    let callees: Vec<Vec<Global>> = calls.iter().map(|own| own.iter().map(|call| call.0).collect()).collect();
    let graph = CallGraph::from_callees(calls.len(), |caller| &callees[caller.index()]);
    let mut done = EntitySet::new();
    for &caller in graph.bottom_up().iter().rev() {
        if graph.callers(caller).iter().any(|&other| !done.contains(other)) {
            frequencies[caller.index()] *= RECURSION;
        }
        done.insert(caller);
        let own = frequencies[caller.index()].min(HIGHEST).powf(DAMPING);
        frequencies[caller.index()] = own;
        for &(callee, frequency) in calls[caller.index()].iter().filter(|call| !done.contains(call.0)) {
            frequencies[callee.index()] += own * frequency;
        }
    }
}
