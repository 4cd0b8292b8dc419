//! A pipeline is data: a list of stages, each with its place in the run and its steps.
//!
//! | Module | What it holds |
//! | --- | --- |
//! | `passes` | Each pass, with its name and options |
//! | `levels` | The stages of `-O0`, `-O1` and `-O2` |
//! | `order` | Which pass must come before which, and why |
//! | `conditions` | When the rest of a stage is skipped |
//! | `text`, `added` | Lists of passes, and an embedder's own |

mod added;
mod conditions;
mod levels;
mod order;
mod passes;
mod text;

pub use added::Position;
pub(crate) use added::{AddedPass, Anchor};
pub(crate) use conditions::{Condition, Conditions, Declared};
pub(crate) use passes::{Action, ModulePass, VARIANTS, VariantId, steps};
pub use passes::{PASSES, Pass};
pub use text::UnknownPass;

/// How hard to optimise.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Level {
    /// Only what the input demands.
    O0,
    /// One round of the main passes.
    O1,
    /// Everything.
    #[default]
    O2,
}

/// What will turn the optimised module into machine code.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub enum Backend {
    /// LLVM's, which has passes of its own to fit code to the processor.
    #[default]
    Llvm,
    /// `midge-cranelift`, which compiles each instruction where it stands.
    Cranelift,
    /// One or the other for each function. Those that go to Cranelift then need [`Pipeline::lowering`].
    Mixed,
}

/// One of the three rounds over a module's functions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Phase {
    /// Each body alone, as soon as it has been parsed.
    Read,
    /// Callees before their callers.
    Early,
    /// The functions that are still needed.
    Late,
}

impl std::fmt::Display for Phase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Where a stage runs: on each function in one of the phases, or on the whole module between two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Place {
    Read,
    BeforeEarly,
    Early,
    BeforeLate,
    Late,
    AfterLate,
}

impl From<Phase> for Place {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::Read => Self::Read,
            Phase::Early => Self::Early,
            Phase::Late => Self::Late,
        }
    }
}

/// One entry in a stage.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Step {
    /// Runs a pass. The number matters only to one that is [counted](Action::Counted).
    Run(VariantId, u32),
    /// Ends the group or stage that it stands in, unless the condition holds.
    OnlyIf(Condition),
    /// Runs a group of steps this many times, or until a condition ends it.
    Repeat(u32, &'static [Step]),
}

impl Step {
    const fn run(variant: usize) -> Self {
        Self::Run(VariantId(variant), 1)
    }

    fn module_pass(self) -> Option<(VariantId, ModulePass)> {
        match self {
            Self::Run(variant, _) if let Action::Module(pass) = variant.get().action => Some((variant, pass)),
            _ => None,
        }
    }

    /// The passes in it, in order.
    fn runs(self) -> Vec<Self> {
        match self {
            Self::Run(..) => vec![self],
            Self::OnlyIf(_) => Vec::new(),
            Self::Repeat(_, steps) => steps.iter().flat_map(|step| step.runs()).collect(),
        }
    }
}

/// Steps that serve one purpose.
#[derive(Clone, Debug)]
struct Stage {
    place: Place,
    name: &'static str,
    steps: Vec<Step>,
}

/// When a pipeline leaves out a pass that has run on the function before.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Skipping {
    /// If that run changed nothing, and nothing has changed since.
    Unchanged,
    /// Also if the only changes are its own, or for a [pointwise](Action::Pointwise) pass those of
    /// [cleaning](Action::Cleaning) passes. Another run would rarely repay its time.
    Unpromising,
}

/// The passes to run, in order.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// In the order of their places.
    stages: Vec<Stage>,
    pub(crate) skipping: Skipping,
    /// The positions in [`PASSES`] of those that are left out.
    disabled: Vec<usize>,
    /// The embedder's own passes, each with its place.
    added: Vec<(Anchor, AddedPass)>,
}

impl Pipeline {
    fn new(mut stages: Vec<Stage>, skipping: Skipping) -> Self {
        stages.sort_by_key(|stage| stage.place);
        Self { stages, skipping, disabled: Vec::new(), added: Vec::new() }
    }

    fn from_tables(tables: &[levels::Stages]) -> Self {
        let stages = tables.concat().into_iter().map(|(place, name, steps)| Stage {
            place,
            name,
            steps: steps.into(),
        });
        Self::new(stages.collect(), Skipping::Unpromising)
    }

    /// The standard pipeline of a level.
    pub fn for_level(level: Level) -> Self {
        Self::for_backend(level, Backend::Llvm)
    }

    /// The standard pipeline of a level, with the passes that `backend` leaves to the optimiser.
    pub fn for_backend(level: Level, backend: Backend) -> Self {
        let stages = match level {
            Level::O0 => levels::O0,
            Level::O1 => levels::O1,
            Level::O2 => levels::O2,
        };
        let pipeline = Self::from_tables(&[stages, Self::lowering_stages(level, backend)]);
        if cfg!(debug_assertions) && level == Level::O2 {
            pipeline.check_order();
        }
        pipeline
    }

    /// Only the passes that `backend` leaves to the optimiser, for [`Optimizer::lower`](crate::Optimizer::lower).
    pub fn lowering(level: Level, backend: Backend) -> Self {
        Self::from_tables(&[Self::lowering_stages(level, backend)])
    }

    fn lowering_stages(level: Level, backend: Backend) -> levels::Stages {
        match (backend, level) {
            (Backend::Cranelift, Level::O0) => &[],
            (Backend::Cranelift, _) => levels::FOR_CRANELIFT,
            (Backend::Llvm | Backend::Mixed, _) => levels::FOR_LLVM,
        }
    }

    /// The same pipeline without the pass called `name`, with whatever options. Without `inline`, the calls that are marked
    /// `alwaysinline` are still inlined.
    pub fn without(mut self, name: &str) -> Result<Self, UnknownPass> {
        let pass =
            PASSES.iter().position(|pass| pass.name == name).ok_or_else(|| UnknownPass(name.to_owned()))?;
        let is_left_out =
            |step: &Step| step.module_pass().is_some_and(|(variant, _)| variant.get().pass == pass);
        self.stages.iter_mut().for_each(|stage| stage.steps.retain(|step| !is_left_out(step)));
        self.disabled.push(pass);
        Ok(self)
    }

    pub(crate) fn leaves_out(&self, variant: VariantId) -> bool {
        self.disabled.contains(&variant.get().pass)
    }

    /// The steps of each stage that runs at `place`.
    pub(crate) fn stages_at(&self, place: Place) -> impl Iterator<Item = &[Step]> {
        self.stages.iter().filter(move |stage| stage.place == place).map(|stage| &stage.steps[..])
    }

    /// The passes on the whole module that run at `place`.
    pub(crate) fn module_passes(&self, place: Place) -> Vec<(VariantId, ModulePass)> {
        self.stages_at(place).flatten().filter_map(|step| step.module_pass()).collect()
    }

    /// Each run of a pass, with its place.
    fn runs(&self) -> impl Iterator<Item = (Place, Step)> {
        let steps = self.stages.iter().flat_map(|stage| stage.steps.iter().map(|&step| (stage.place, step)));
        steps.flat_map(|(place, step)| step.runs().into_iter().map(move |run| (place, run)))
    }

    /// Whether some stage has `step`, other than in a group.
    pub(crate) fn has(&self, step: Step) -> bool {
        self.stages.iter().any(|stage| stage.steps.contains(&step))
    }

    pub(crate) fn inlines_late(&self) -> bool {
        self.stages_at(Place::Late)
            .flatten()
            .any(|&step| step == steps::INLINE || step == steps::ALWAYS_INLINE)
    }

    pub(crate) fn inlines_late_by_cost(&self) -> bool {
        let is_on = matches!(steps::INLINE, Step::Run(variant, _) if !self.leaves_out(variant));
        is_on && self.stages_at(Place::Late).flatten().any(|&step| step == steps::INLINE)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.stages.is_empty() && self.added.is_empty()
    }
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::for_level(Level::default())
    }
}
