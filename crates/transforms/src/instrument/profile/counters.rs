//! Putting counters on edges, and on the targets of indirect calls.

use midge_ir::{Attribute, CastOp, Function, Global, Module, Op, Type};

use super::file::{self, Description, SITE_WORDS};
use super::flow::{Flow, Place};
use super::runtime::{self, Layout};
use crate::edit;
use crate::instrument::common::{Counts, allow_counting, call, is_for_known_linux};

/// The routines that write a profile need the C library of 64-bit little-endian Linux.
#[derive(Debug, thiserror::Error)]
#[error("a profile can be generated only for x86-64 and AArch64 Linux, and not for `{0}`")]
pub struct UnsupportedTarget(String);

/// A function that is to be counted, and the positions of its edges that get counters.
pub(super) struct Plan {
    global: Global,
    pub flow: Flow,
    pub counted: Vec<u32>,
}

impl Plan {
    pub fn for_module(module: &Module) -> Vec<Self> {
        let plan = |function: &Function| {
            let flow = Flow::new(function);
            Self { global: function.global(), counted: flow.counted_edges(function), flow }
        };
        module.functions().filter(|function| super::is_counted(module, function)).map(plan).collect()
    }

    pub fn describe<'a>(&self, module: &'a Module) -> Description<'a> {
        let (name, sites) = (module.globals[self.global].name.bytes(), self.flow.sites.len() as u32);
        Description { name, shape: self.flow.shape(), edges: self.counted.clone(), sites }
    }
}

/// Adds the counters, and the code that adds them to the file that `MIDGE_PROFILE` names when the program ends.
pub fn instrument(module: &mut Module) -> Result<(), UnsupportedTarget> {
    check_target(module)?;
    let plans = Plan::for_module(module);
    if plans.is_empty() {
        return Ok(());
    }
    allow_counting(module);
    let counters: u64 = plans.iter().map(|plan| plan.counted.len() as u64).sum();
    let sites: u64 = plans.iter().map(|plan| plan.flow.sites.len() as u64).sum();
    let words = counters + sites * SITE_WORDS;
    let (record, key) = file::start_of_record(plans.iter().map(|plan| plan.describe(module)), words);
    let counts = Counts::new(module, "profile");
    counts.set_length(module, words);
    let vote = runtime::add(module, &Layout { counts, counters, sites, record, key });

    let mut next = Next { counts, vote, counter: 0, site: counters };
    for plan in plans {
        let mut function = module.bodies[plan.global].take().expect("the plan is for a body");
        next.count(module, &mut function, &plan);
        function.signature =
            module.edit_function_attributes(function.signature, |it| it.flags.insert(Attribute::SkipProfile));
        module.define(function);
    }
    Ok(())
}

fn check_target(module: &Module) -> Result<(), UnsupportedTarget> {
    let triple = module.triple.as_deref().unwrap_or_default();
    match is_for_known_linux(module) {
        true => Ok(()),
        false => Err(UnsupportedTarget(String::from_utf8_lossy(triple).into())),
    }
}

/// The next free words of the module's `counts`.
struct Next {
    counts: Counts,
    /// The routine that notes a call's target.
    vote: Global,
    counter: u64,
    site: u64,
}

impl Next {
    fn count(&mut self, module: &Module, function: &mut Function, Plan { flow, counted, .. }: &Plan) {
        let (one, own) = (function.int(Type::I64, 1), self.counts.enter(module, function));
        for &at in counted {
            // An edge that has no place keeps the count zero.
            if let Some(place) = flow.place(function, flow.edges[at as usize]) {
                let block = match place {
                    Place::Start(block) => block,
                    Place::Middle(from, index) => function.split_edge(from, index),
                };
                let anchor = if block == function.entry() {
                    own.start
                } else {
                    edit::first_free_place(function, block)
                };
                own.add(function, anchor, self.counter, one);
            }
            self.counter += 1;
        }
        let signature = module.globals[self.vote].signature().expect("a routine is a function");
        for &(_, site) in &flow.sites {
            let Op::Call { callee, .. } = *function.op(site) else { unreachable!("a site is a call") };
            let target = function.insert_op(site, Op::cast(CastOp::PtrToInt, callee), Type::I64);
            let arguments = [own.address(function, site, self.site), target, one];
            let op = call(module, function, self.vote, signature, &arguments);
            function.insert_op(site, op, Type::VOID);
            self.site += SITE_WORDS;
        }
    }
}
