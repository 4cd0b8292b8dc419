//! Which back end compiles each cluster, when both are there.
//!
//! LLVM takes about twenty times as long as Cranelift for an instruction, and its code is faster. So it gets the functions
//! that execute the most instructions for their size, until a share of the module is spent, and those that only it
//! compiles well.

use midge_analysis::{Analyses, BlockCounts, CallFrequencies, Heat, TargetFeatures, Workload, cyclic_blocks};
use midge_ir::{Function, Global, GlobalData, GlobalKind, Module, Op, SecondaryMap};
use midge_transforms::remark::{Remark, Remarks, source_name};
use rayon::prelude::*;

use super::clusters::{ClusterId, Clusters};

/// The name by which the remarks on this choice are asked for, as a pass's are.
pub const REMARKS: &str = "backend";

/// A function is not hot unless each of its instructions is thought to run this often, in the mean.
const LEAST_RUNS: f64 = 2.0;

/// What any instruction adds to its function's heat, beside the 1 of an instruction in a cycle without calls.
const BASE_HEAT: f64 = 0.1;

/// A smaller module's share is taken of this many instructions, since most of a small kernel is hot.
const LEAST_SIZE: usize = 4000;

/// How functions are chosen for LLVM.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Choice {
    /// The hottest, until they are this many percent of the instructions, and all that are hot in a profile.
    Hottest(u8),
    /// About half, drawn with this seed. It serves to find faults.
    Random(u64),
}

impl Default for Choice {
    fn default() -> Self {
        Self::Hottest(12)
    }
}

/// Why a cluster goes to LLVM.
#[derive(Clone)]
pub enum Reason {
    Hot(Global),
    Drawn,
    /// That global, or the whole module, needs what Cranelift lacks.
    Needs(Option<Global>, String),
}

/// For each cluster that goes to LLVM, the reason.
pub struct Assignment {
    reasons: Vec<Option<Reason>>,
    /// The place of each hot function among those, from 1 for the hottest.
    ranks: SecondaryMap<Global, Option<usize>>,
}

impl Assignment {
    pub fn new(module: &Module, clusters: &Clusters, choice: Choice) -> Self {
        let _span = tracing::trace_span!("pass", name = REMARKS).entered();
        let mut this = Self { reasons: vec![None; clusters.all().len()], ranks: SecondaryMap::new() };
        let bodies: Vec<&Function> =
            module.functions().filter(|it| clusters.of(it.global()).is_some()).collect();
        let cluster_of = |function| clusters.of(function).expect("the function is a definition");
        if let Some(cluster) = clusters.assembly {
            this.give_to_llvm(cluster, Reason::Needs(None, "assembly".into()));
        }
        let wide: Vec<_> = bodies.par_iter().filter(|body| uses_wide_registers(module, body)).collect();
        for function in wide.into_iter().map(|body| body.global()) {
            this.give_to_llvm(cluster_of(function), Reason::Needs(Some(function), "AVX".into()));
        }
        match choice {
            Choice::Random(seed) => {
                let is_drawn = |id: &ClusterId| {
                    xxhash_rust::xxh3::xxh3_64_with_seed(&(id.0 as u64).to_le_bytes(), seed) & 1 == 1
                };
                clusters
                    .all()
                    .filter(is_drawn)
                    .for_each(|cluster| _ = this.give_to_llvm(cluster, Reason::Drawn));
            }
            Choice::Hottest(percent) => {
                let mut budget = (clusters.total_size().max(LEAST_SIZE) * usize::from(percent)) / 100;
                for ((function, heat), rank) in hottest_first(module, &bodies).into_iter().zip(1..) {
                    this.ranks[function] = Some(rank);
                    if (budget > 0 || heat == Some(Heat::Hot))
                        && this.give_to_llvm(cluster_of(function), Reason::Hot(function))
                    {
                        budget = budget.saturating_sub(clusters[cluster_of(function)].size);
                    }
                }
            }
        }
        this
    }

    /// Says whether `cluster` was Cranelift's until now.
    pub fn give_to_llvm(&mut self, cluster: ClusterId, reason: Reason) -> bool {
        let was_free = !self.is_for_llvm(cluster);
        self.reasons[cluster.0].get_or_insert(reason);
        was_free
    }

    pub fn is_for_llvm(&self, cluster: ClusterId) -> bool {
        self.reasons[cluster.0].is_some()
    }

    pub fn for_llvm(&self) -> impl Iterator<Item = ClusterId> {
        (0..self.reasons.len()).map(ClusterId).filter(|&cluster| self.is_for_llvm(cluster))
    }

    /// A remark on each function. Going to LLVM counts as done.
    pub fn remarks(&self, module: &Module, clusters: &Clusters) -> Vec<Remark> {
        let mut remarks = Remarks::default();
        remarks.listen_to(REMARKS);
        for body in module.functions() {
            let Some(cluster) = clusters.of(body.global()) else { continue };
            let (name, rank) = (source_name(module, body), |global| self.ranks[global].unwrap_or_default());
            let subject = |global: Global| match global == body.global() {
                true => "it".into(),
                false => format!("it must stay with `{}`, which", module.globals[global].name),
            };
            let why = match &self.reasons[cluster.0] {
                &Some(Reason::Hot(hot)) => {
                    format!("{} is hot, with rank {}", subject(hot), rank(hot))
                }
                Some(Reason::Drawn) => "it was drawn at random".into(),
                Some(Reason::Needs(Some(global), feature)) => format!("{} needs {feature}", subject(*global)),
                Some(Reason::Needs(None, feature)) => format!("it is tied to {feature}"),
                None => {
                    let why = match self.ranks[body.global()] {
                        Some(rank) => format!("it has rank {rank}, and hotter ones have spent LLVM's share"),
                        None => "it is not hot".into(),
                    };
                    remarks.missed(body, body.entry(), || format!("`{name}` goes to Cranelift: {why}"));
                    continue;
                }
            };
            remarks.done(body, body.entry(), || format!("`{name}` goes to LLVM: {why}"));
        }
        let mut remarks = remarks.finish();
        // The entry may start with inlined code, but a remark is about the function itself.
        remarks.iter_mut().for_each(|remark| remark.frames = remark.frames.pop().into_iter().collect());
        remarks
    }
}

/// Whether nothing is lost if Cranelift compiles `module`. Each instruction runs at most once, none needs more than the
/// first x86-64 processors had, and there is no variable for a debugger to show.
pub fn is_trivial(module: &Module) -> bool {
    let is_trivial = |body: &Function| {
        let is_basic = |inst| !body.ty(inst).is_vector() && !matches!(body.op(inst), Op::Intrinsic { .. });
        module.globals[body.global()].name.bytes() == b"main"
            && !body.has_records()
            && body.values().all(is_basic)
            && Analyses::default().loops(body).is_empty()
    };
    let is_described = |data: &GlobalData| {
        matches!(data.kind, GlobalKind::Variable { .. })
            && !module.metadata.attachments[data.attachments].is_empty()
    };
    module.triple_has("x86_64")
        && module.functions().all(is_trivial)
        && !module.globals.values().any(is_described)
}

/// The functions among `bodies` that deserve LLVM, with their heat if a profile gives it. Those that it does come first.
fn hottest_first(module: &Module, bodies: &[&Function]) -> Vec<(Global, Option<Heat>)> {
    let measure = |body: &&Function| {
        let counts = BlockCounts::new(module, body, &mut Analyses::default())?;
        let executed: f64 =
            body.blocks().map(|block| counts.of(block) * body.insts(block).count() as f64).sum();
        let heat = body.blocks().map(|block| counts.heat(block)).max().filter(|&heat| heat > Heat::Cold)?;
        Some((heat, executed / body.instructions().count() as f64, body.global()))
    };
    let mut measured: Vec<_> = bodies.par_iter().filter_map(measure).collect();
    measured.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let others =
        estimated_hottest_first(module, bodies).into_iter().filter(|&it| module.entry_count(it).is_none());
    measured
        .into_iter()
        .map(|(heat, _, function)| (function, Some(heat)))
        .chain(others.map(|it| (it, None)))
        .collect()
}

/// The functions among `bodies` that are thought to be hot.
///
/// A loop that calls in every iteration spends its time in the callees. So the loops that count are those that can repeat
/// without a call, even if they have one on a slow path.
fn estimated_hottest_first(module: &Module, bodies: &[&Function]) -> Vec<Global> {
    let estimate = |body: &&Function| {
        let mut analyses = Analyses::default();
        let loops = analyses.loops(body);
        let has_call = |block| body.insts(block).any(|inst| matches!(body.op(inst), Op::Call { .. }));
        let blocks = cyclic_blocks(body, |block| loops.depth(block) > 0 && !has_call(block));
        let cyclic: usize = blocks.into_iter().map(|block| body.insts(block).count()).sum();
        (Workload::new(module, body, &mut analyses), cyclic as f64)
    };
    let (workloads, cyclic): (Vec<_>, Vec<_>) = bodies.par_iter().map(estimate).unzip();
    let calls = CallFrequencies::new(module, &workloads);
    let heat = |(&Workload { function, size, executed, .. }, cyclic)| {
        let (calls, size) = (calls.of(function), f64::from(size));
        // The estimates undervalue the hot part of a large function, so size counts for less than it costs.
        let heat = calls * (cyclic + BASE_HEAT * size) / size.sqrt();
        (calls * executed >= LEAST_RUNS * size).then_some((heat, function))
    };
    let mut hot: Vec<(f64, Global)> = workloads.iter().zip(cyclic).filter_map(heat).collect();
    hot.sort_by(|a, b| b.0.total_cmp(&a.0));
    hot.into_iter().map(|(_, function)| function).collect()
}

/// Whether `body` has vectors that its target holds in one register, and Cranelift would split.
fn uses_wide_registers(module: &Module, body: &Function) -> bool {
    let is_wide = |ty: midge_ir::Type| ty.is_vector() && module.types.bits(ty).is_none_or(|bits| bits > 128);
    body.values().any(|value| is_wide(body.ty(value)))
        && TargetFeatures::of(module.function_attributes(body.signature)).has("avx")
}
