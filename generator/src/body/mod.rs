//! One function's body, written from the top down.
//!
//! A scope holds what dominates the current point, and each kind of statement draws its operands from that.

/// Appends an instruction that has no result.
macro_rules! emit {
    ($body:expr, $($text:tt)*) => { $body.emit(format_args!($($text)*)) };
}

/// Appends an instruction, and brings its result into scope.
macro_rules! define {
    ($body:expr, $ty:expr, $trust:expr, $($text:tt)*) => { $body.define($ty, $trust, format_args!($($text)*)) };
}

mod arrays;
mod blocks;
mod boxes;
mod callees;
mod calls;
mod control;
mod copies;
mod expressions;
mod globals;
mod integers;
mod kernels;
mod likeness;
mod loops;
mod memory;
mod moves;
mod operands;
mod relations;
mod retyping;
mod variables;

use std::fmt::{Arguments, Display, Write};

pub use globals::TAGS;
pub use memory::{Contents, Object};

use self::blocks::{Block, Label};
use crate::Features;
use crate::debug::Node;
use crate::module::Module;
use crate::prototype::{Habit, Passing};
use crate::types::*;

/// How deeply statements nest.
const MAX_DEPTH: usize = 4;

/// Writes one kind of statement.
type Statement<B> = fn(&mut B);

/// What may be used at some point.
#[derive(Clone, Default)]
struct Scope {
    values: Vec<Value>,
    objects: Vec<Object>,
    /// Slots, each with the type and trust of what it holds.
    variables: Vec<Value>,
    /// Pairs of integers that have been compared, or of which one was derived from the other.
    related: Vec<(Value, Value)>,
    /// The blocks ahead that an early exit may go to.
    exits: Vec<Label>,
    /// The landing pad that calls unwind to.
    handler: Option<Label>,
}

/// A function that is being written.
pub struct Body<'m, 'a, 'c> {
    module: &'m mut Module<'a, 'c>,
    index: usize,
    subprogram: Option<Node>,
    params: Vec<Value>,
    /// The slot that takes the place of calls that observe, so that the function may be found to have no effects.
    digest: Option<Value>,
    /// The allocas of the entry block.
    slots: String,
    blocks: Vec<Block>,
    current: Label,
    scope: Scope,
    names: usize,
    depth: usize,
    /// How many more statements to write.
    budget: usize,
    /// Roughly how often the current point runs in one call.
    frequency: usize,
    cost: usize,
}

impl<'m, 'a, 'c> Body<'m, 'a, 'c> {
    /// The definition of function number `index`, from its result type on.
    pub fn write(module: &'m mut Module<'a, 'c>, index: usize) -> String {
        let prototype = module.prototypes[index].clone();
        let params = prototype.params.iter().zip(0..);
        let params: Vec<_> =
            params.map(|(p, at)| Value::new(p.ty, p.trust, format_args!("%a{at}"))).collect();
        let ordinary = params.iter().zip(&prototype.params).filter(|(_, param)| param.is_ordinary());
        let values = ordinary.map(|(value, _)| value.clone()).collect();
        let mut body = Self {
            subprogram: module.debug_info.as_mut().map(|info| info.subprogram(&format!("f{index}"))),
            scope: Scope { values, objects: module.globals.clone(), ..Scope::default() },
            budget: module.choices.pick(&[2, 4, 6, 8, 12, 20]),
            module,
            index,
            params,
            digest: None,
            slots: String::new(),
            blocks: vec![Block::default()],
            current: Label(0),
            names: 0,
            depth: 0,
            frequency: 1,
            cost: 0,
        };
        if body.percent(25) {
            body.keep_quiet();
        }
        body.adopt_pointer_params();
        while body.budget > 0 {
            body.statement();
        }
        if body.module.wants(Features::EXCEPTIONS, 4) {
            body.throw()
        } else {
            body.leave_function()
        }
        body.module.prototypes[index].cost = body.cost;
        let params = list(prototype.params.iter().zip(&body.params).map(|(ty, name)| format!("{ty} {name}")));
        format!(
            "{} @f{index}({params}){} {{\n{}}}\n",
            prototype.result_type(),
            body.trailer(),
            body.listing()
        )
    }

    /// What stands between the parameters and the body.
    fn trailer(&mut self) -> String {
        let mut text = String::new();
        if self.module.wants(Features::ATTRIBUTES, 50) {
            let hints = [" noinline", " inlinehint", " mustprogress", " cold", " alwaysinline"];
            let usable = hints.len() - usize::from(self.module.has(Features::RECURSION));
            text += self.module.choices.pick(&hints[..usable]);
        }
        text += self.module.target;
        if self.module.has(Features::EXCEPTIONS) {
            self.declare("i32 @__gxx_personality_v0(...)");
            text += " personality ptr @__gxx_personality_v0";
        }
        text.extend(self.subprogram.map(|node| format!(" !dbg {node}")));
        text
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let features = self.module.features;
        let simple = |feature, weight| if features.contains(feature) { weight } else { 0 };
        let nested = |feature, weight| if self.depth < MAX_DEPTH { simple(feature, weight) } else { 0 };
        let repeated = |feature, weight| if self.frequency < 20 { nested(feature, weight) } else { 0 };
        let statements: [(usize, Statement<Self>); _] = [
            (12, Self::compute),
            (simple(Features::RELATIONS, 10), Self::probe),
            (simple(Features::VARIABLES, 12), Self::use_variable),
            (simple(Features::MEMORY, 20), Self::access_memory),
            (simple(Features::COPIES, 8), Self::copy_memory),
            (simple(Features::COPIES, 4), Self::move_along),
            (simple(Features::TYPED, 4), Self::access_record),
            (repeated(Features::TYPED, 3), Self::retype_memory),
            (repeated(Features::HEAP, 2), Self::free_then_read),
            (simple(Features::GLOBALS, 5), Self::use_internal_global),
            (simple(Features::CALLS | Features::ATTRIBUTES | Features::MEMORY, 4), Self::call_both_ways),
            (nested(Features::HEAP, 3), Self::heap_object),
            (nested(Features::HEAP, 5), Self::boxed_values),
            (nested(Features::SWITCHES, 2), Self::tabular_switch),
            (nested(Features::BRANCHES, 3), Self::twin_arms),
            (repeated(Features::RECURSION, 2), Self::recurse_last),
            (repeated(Features::ARRAYS, 7), Self::array_loop),
            (simple(Features::ESCAPES, 3), Self::escape),
            (simple(Features::CALLS, 10), Self::call_earlier),
            (simple(Features::EXCEPTIONS, 3), Self::call_external),
            (nested(Features::LIFETIMES, 3), Self::scoped_slot),
            (nested(Features::BRANCHES, 7), Self::conditional),
            (nested(Features::BRANCHES, 3), Self::early_exit),
            (nested(Features::BRANCHES, 2), Self::correlated_branches),
            (nested(Features::BRANCHES | Features::MEMORY, 2), Self::optional_pointer),
            (simple(Features::MEMORY | Features::COPIES, 3), Self::copy_pointer),
            (nested(Features::BRANCHES, 3), Self::guarded_operation),
            (nested(Features::SWITCHES, 3), Self::switch),
            (nested(Features::EXCEPTIONS, 4), Self::try_region),
            (repeated(Features::RECURSION, 2), Self::recurse),
            (repeated(Features::LOOPS, 3), Self::counted_loop),
            (repeated(Features::LOOPS, 3), Self::converging_loop),
            (repeated(Features::IRREDUCIBLE, 2), Self::tangle),
        ];
        self.module.choices.weighted(&statements)(self);
    }

    /// A few statements, or none, one level down.
    fn statements(&mut self) {
        self.depth += 1;
        for _ in 0..self.below(4) {
            if self.budget > 0 {
                self.statement();
            }
        }
        self.depth -= 1;
    }

    fn leave_function(&mut self) {
        self.reveal_memory();
        if let Some(output) = self.param_passed(Passing::Output) {
            self.fill_output(output);
        }
        match self.module.prototypes[self.index].result {
            None => emit!(self, "ret void"),
            Some((Type::Pointer, _)) => {
                // Any other pointer might be to this frame.
                let pointer = self.param_passed(Passing::Plain).map_or("@shared".into(), |param| param.text);
                emit!(self, "ret ptr {pointer}");
            }
            Some((ty, trust)) => {
                let mut value = self.operand_or_constant(ty, trust);
                if let Some(digest) = self.digest.clone().filter(|_| ty.is_int()) {
                    let digest = define!(self, I64, Trust::Defined, "load i64, {digest:#}");
                    let digest = self.resize(&digest, ty);
                    value = self.binary("xor", &value, &digest);
                }
                emit!(self, "ret {value:#}");
            }
        }
    }

    /// The first pointer parameter that is passed in this way.
    fn param_passed(&self, passing: Passing) -> Option<Value> {
        let mut params = self.module.prototypes[self.index].params.iter();
        let at = params.position(|param| param.ty == Type::Pointer && param.passing == passing)?;
        Some(self.params[at].clone())
    }

    fn below(&mut self, limit: usize) -> usize {
        self.module.choices.below(limit)
    }

    fn percent(&mut self, chance: usize) -> bool {
        self.module.choices.percent(chance)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.module.choices.pick(items)
    }

    fn declare(&mut self, declaration: impl Into<String>) {
        self.module.declarations.insert(declaration.into());
    }

    fn fresh(&mut self, ty: Type, trust: Trust) -> Value {
        self.names += 1;
        Value::new(ty, trust, format_args!("%v{}", self.names))
    }

    fn emit(&mut self, instruction: Arguments) {
        self.cost += self.frequency;
        let location =
            self.module.debug_info.as_mut().zip(self.subprogram).map(|(info, at)| info.location(at));
        let text = &mut self.blocks[self.current.0].text;
        let _ = match location {
            Some(location) => writeln!(text, "  {instruction}, !dbg {location}"),
            None => writeln!(text, "  {instruction}"),
        };
    }

    /// Appends an instruction whose result is kept out of the scope.
    fn temporary(&mut self, ty: Type, trust: Trust, instruction: Arguments) -> Value {
        let value = self.fresh(ty, trust);
        emit!(self, "{value} = {instruction}");
        value
    }

    fn temporary_pointer(&mut self, instruction: Arguments) -> Value {
        self.temporary(Type::Pointer, Trust::Defined, instruction)
    }

    fn define(&mut self, ty: Type, trust: Trust, instruction: Arguments) -> Value {
        let value = self.temporary(ty, trust, instruction);
        if self.names.is_multiple_of(3) {
            self.describe("value", format_args!("{value:#}"), ty.size());
        }
        self.scope.values.push(value.clone());
        value
    }

    /// Appends a debug record, if the module has debug info.
    fn describe(&mut self, kind: &str, operand: Arguments, size: usize) {
        if let Some((info, scope)) = self.module.debug_info.as_mut().zip(self.subprogram) {
            self.blocks[self.current.0].text += &info.record(scope, kind, operand, size);
        }
    }
}
