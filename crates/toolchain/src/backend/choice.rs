//! Which back end compiles each cluster, when both are there.
//!
//! LLVM takes about twenty times as long as Cranelift for an instruction, and its code is faster. So it gets the functions
//! that execute the most instructions for their size, until a share of the module is spent, and those that only it
//! compiles well.

use midge_analysis::{Analyses, CallFrequencies, TargetFeatures, Workload};
use midge_ir::{Function, Global, GlobalData, GlobalKind, Module, Op, SecondaryMap};
use midge_transforms::remark::{Remark, Remarks, source_name};
use rayon::prelude::*;

use super::clusters::{ClusterId, Clusters};

/// The name by which the remarks on this choice are asked for, as a pass's are.
pub const REMARKS: &str = "backend";

/// A function is not hot unless each of its instructions is thought to run this often, in the mean.
const LEAST_HEAT: f32 = 2.0;

/// LLVM may get this many hot instructions, however small the module.
const LEAST_BUDGET: usize = 1000;

/// How functions are chosen for LLVM.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Choice {
    /// The hottest, until they are this many percent of the instructions.
    Hottest(u8),
    /// About half, drawn with this seed. It serves to find faults.
    Random(u64),
}

impl Default for Choice {
    fn default() -> Self {
        Self::Hottest(25)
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
    /// How often each function's instructions run, in the mean.
    heats: SecondaryMap<Global, f32>,
}

impl Assignment {
    pub fn new(module: &Module, clusters: &Clusters, choice: Choice) -> Self {
        let _span = tracing::trace_span!("pass", name = REMARKS).entered();
        let mut this = Self { reasons: vec![None; clusters.all().len()], heats: SecondaryMap::new() };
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
                let mut budget = (clusters.total_size().max(4 * LEAST_BUDGET) * usize::from(percent)) / 100;
                for function in this.rank(module, &bodies) {
                    if budget > 0 && this.give_to_llvm(cluster_of(function), Reason::Hot(function)) {
                        budget = budget.saturating_sub(clusters[cluster_of(function)].size);
                    }
                }
            }
        }
        this
    }

    /// The hot functions among `bodies`, the hottest first.
    fn rank(&mut self, module: &Module, bodies: &[&Function]) -> Vec<Global> {
        let workloads: Vec<_> =
            bodies.par_iter().map(|body| Workload::new(module, body, &mut Analyses::default())).collect();
        let calls = CallFrequencies::new(module, &workloads);
        for &Workload { function, size, executed, .. } in &workloads {
            self.heats[function] = calls.of(function) * executed / size as f32;
        }
        let mut hot: Vec<_> =
            workloads.iter().map(|it| it.function).filter(|&it| self.heats[it] >= LEAST_HEAT).collect();
        hot.sort_by(|&a, &b| self.heats[b].total_cmp(&self.heats[a]));
        hot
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
            let (name, heat) = (source_name(module, body), self.heats[body.global()]);
            let subject = |global: Global| match global == body.global() {
                true => "it".into(),
                false => format!("it must stay with `{}`, which", module.globals[global].name),
            };
            let why = match &self.reasons[cluster.0] {
                &Some(Reason::Hot(hot)) => {
                    format!("{} is hot, with a heat of {:.0}", subject(hot), self.heats[hot])
                }
                Some(Reason::Drawn) => "it was drawn at random".into(),
                Some(Reason::Needs(Some(global), feature)) => format!("{} needs {feature}", subject(*global)),
                Some(Reason::Needs(None, feature)) => format!("it is tied to {feature}"),
                None => {
                    let why = if heat < LEAST_HEAT {
                        "it is not hot"
                    } else {
                        "hotter ones have spent LLVM's share"
                    };
                    remarks.missed(body, body.entry(), || {
                        format!("`{name}` goes to Cranelift: {why}, at a heat of {heat:.1}")
                    });
                    continue;
                }
            };
            remarks.done(body, body.entry(), || format!("`{name}` goes to LLVM: {why}"));
        }
        remarks.finish()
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

/// Whether `body` has vectors that its target holds in one register, and Cranelift would split.
fn uses_wide_registers(module: &Module, body: &Function) -> bool {
    let is_wide = |ty: midge_ir::Type| ty.is_vector() && module.types.bits(ty).is_none_or(|bits| bits > 128);
    body.values().any(|value| is_wide(body.ty(value)))
        && TargetFeatures::of(module.function_attributes(body.signature)).has("avx")
}
