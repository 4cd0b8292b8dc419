//! Deciding whether and how to vectorise one loop, without changing it. The cheap questions come first.

use std::cell::OnceCell;

use midge_analysis::{Aliases, TripCount, is_sanitised};
use midge_ir::{Function, Module, Op};

use super::carried::{self, Role, Work};
use super::cost;
use super::dependence::{Dependences, Objects};
use super::flatten::flatten;
use super::graph::Kind;
use super::narrow::Widths;
use super::streams::{Direction, Group, Layout, Streams};
use crate::loops::{Form, Hints, Shape, Transformation};
use crate::region::declares_scopes;
use crate::size::Goal;
use crate::vectorize::common::refusal::{Planned, Refusal};
use crate::vectorize::common::target::Target;

/// The largest loop that is looked at.
const MOST_INSTRUCTIONS: usize = 256;
const MOST_BLOCKS: usize = 32;
const MOST_PHIS: usize = 16;

/// All that it takes to make the vector code.
pub(super) struct Plan {
    pub target: Target,
    /// The count of each of the shape's exits.
    pub counts: Vec<TripCount>,
    pub streams: Streams,
    pub work: Work,
    pub widths: Widths,
    pub loads: Vec<Group>,
    pub stores: Vec<Group>,
    pub dependences: Dependences,
    /// The lanes of the vector loop, and perhaps those of a narrower one that follows it.
    pub stages: Vec<u32>,
}

impl Plan {
    /// Whether a vector load reads past the last field that is used. Those bytes are sure to exist only if another iteration
    /// follows.
    pub fn overshoots(&self) -> bool {
        self.loads.iter().any(|group| self.streams.overshoots(group))
    }

    /// Whether lane 0 holds the earliest iteration. If all accesses go downwards and no value depends on the order of the
    /// lanes, they stay in memory order instead, which saves the reversing shuffles.
    pub fn keeps_order(&self) -> bool {
        let goes_down = |group: &Group| match group.layout {
            Layout::Records(_) => self.streams[group.members[0]].stride < 0,
            layout => layout == Layout::Fixed,
        };
        let graph = &self.work.graph;
        !self.loads.iter().chain(&self.stores).all(goes_down)
            || graph
                .ids()
                .any(|id| matches!(graph[id].kind, Kind::Phi(_) | Kind::Previous(_) | Kind::RunningSum(_)))
            || self
                .work
                .carried
                .iter()
                .any(|carried| matches!(carried.role, Role::Ordered { .. } | Role::Latest(_)))
    }
}

impl std::fmt::Display for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "vectorised: {} iterations at a time", self.stages[0])?;
        self.stages[1..].iter().try_for_each(|lanes| write!(f, ", then {lanes}"))?;
        match self.dependences.tests.len() {
            0 => Ok(()),
            1 => write!(f, ", behind a test for overlap"),
            tests => write!(f, ", behind {tests} tests for overlap"),
        }
    }
}

/// What the plans for the loops of one function share.
pub(super) struct Planner<'a> {
    module: &'a Module,
    form: &'a Form,
    aliases: Aliases<'a>,
    target: OnceCell<Option<Target>>,
}

impl<'a> Planner<'a> {
    pub fn new(module: &'a Module, form: &'a Form) -> Self {
        Self { module, form, aliases: Aliases::new(module), target: OnceCell::new() }
    }

    /// The plan for one loop.
    pub fn plan(&self, function: &Function, shape: &Shape) -> Planned<Plan> {
        let module = self.module;
        let hints = Hints::of(module, function, shape.latch);
        self.screen(function, shape, &hints)?;
        let induction = self.form.induction(module, function, shape);
        let counts: Option<Vec<_>> =
            shape.exits.iter().map(|exit| induction.trip_count(function, exit.from)).collect();
        let counts = counts.filter(|counts| !counts.is_empty()).ok_or(Refusal::UncountedExit)?;
        let mut body = flatten(module, function, shape, &induction)?;
        let target = self.target.get_or_init(|| Target::of(module, function)).ok_or(Refusal::NoVectors)?;
        let work = carried::resolve(function, shape, &induction, target, &mut body)?;
        let streams = body.streams;
        let declares_scopes = shape.insts(function).any(|inst| declares_scopes(module, function, inst));
        let objects = Objects { module, function, aliases: &self.aliases, declares_scopes };
        let mut plan = Plan {
            target,
            counts,
            dependences: Dependences::new(&objects, &streams, &work)?,
            widths: Widths::new(module, function, &work),
            loads: streams.group(work.loads(), Direction::Load),
            stores: streams.group(work.stores.iter().map(|store| store.0), Direction::Store),
            streams,
            work,
            stages: Vec::new(),
        };
        if plan.loads.iter().any(Group::has_gaps) && is_sanitised(module, function) {
            return Err(Refusal::SanitisedGaps);
        }
        plan.stages = cost::choose(&plan, shape, &hints)?;
        Ok(plan)
    }

    /// Refuses the loops that their size, hints or kinds of instruction rule out, before any analysis runs.
    fn screen(&self, function: &Function, shape: &Shape, hints: &Hints) -> Planned<()> {
        if !shape.is_innermost() {
            return Err(Refusal::NotInnermost);
        }
        if shape.blocks.len() > MOST_BLOCKS || function.phis(shape.header).nth(MOST_PHIS).is_some() {
            return Err(Refusal::TooLarge);
        }
        for (count, inst) in shape.insts(function).enumerate() {
            match *function.op(inst) {
                _ if count == MOST_INSTRUCTIONS => return Err(Refusal::TooLarge),
                Op::Phi { .. } | Op::Jump | Op::Branch { .. } | Op::Assume { .. } => {}
                Op::Load { access, .. } | Op::Store { access, .. } if access.is_plain() => {}
                Op::Call { .. } if declares_scopes(self.module, function, inst) => {}
                Op::Call { .. } => return Err(Refusal::Call),
                Op::Switch { .. } => return Err(Refusal::Switch),
                ref op if op.is_pure() => {}
                _ => return Err(Refusal::Effect),
            }
        }
        let wants_size = shape.goal(self.module, function) != Goal::Speed;
        match hints.allow(Transformation::Vectorize) {
            false => Err(Refusal::Forbidden),
            true if wants_size && !hints.says("vectorize.enable") => Err(Refusal::SizeMatters),
            true => Ok(()),
        }
    }
}
