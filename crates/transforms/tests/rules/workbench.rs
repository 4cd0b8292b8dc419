//! Turns a term into instructions, has the real rewriter simplify the last, and compares before and after.

use std::fmt::Write;
use std::panic::Location;
use std::sync::LazyLock;

use midge_ir::*;
use midge_transforms::rules::{Rewrite, Rewriter};
use smallvec::SmallVec;

use crate::UNIVERSE;
use crate::meaning::{self, Possible, refines};
use crate::sites::{Group, Site};
use crate::term::{INPUTS, PROMISED, Term, digit, operator};

/// How many inputs are tried on a term that is not being checked in full.
const SAMPLES: usize = 24;

/// A function without blocks, that has all the inputs of all the types as parameters, and its module.
static BLANK: LazyLock<(Module, Function)> = LazyLock::new(|| {
    let mut module = UNIVERSE.module.clone();
    let params = Vec::from_iter(UNIVERSE.types.iter().flat_map(|&ty| [ty; INPUTS]));
    let plain = module.signatures[module.plain_signature(Type::VOID, &params)].clone();
    let promises = params.iter().enumerate().map(|(at, ty)| {
        let mut attributes = Attributes::default();
        if at % INPUTS == PROMISED {
            attributes.flags.insert(Attribute::NoUndef);
            if ty.is_pointer() {
                attributes.flags.insert(Attribute::NonNull);
            }
        }
        module.attributes.intern(attributes)
    });
    let signature = module.signatures.intern(Signature { params: promises.collect(), ..plain });
    let global = module.declare_function(b"term", signature);
    let function = Function::new(&module, global);
    (module, function)
});

/// Where the terms of one rule are tried.
pub struct Workbench<'a> {
    site: &'a Site,
    function: Function,
    trace: Vec<&'static Location<'static>>,
    /// Roughly how many operations have been evaluated.
    pub work: usize,
}

/// A value, in terms of the steps before it.
enum Step {
    /// An input, and the values that it can have.
    Input(Vec<&'static Constant>),
    Constant(Constant),
    Operation(Op, Type, SmallVec<[usize; 3]>),
}

/// The values of a term up to `source`, and then those that the rewriter added.
struct Program {
    values: Vec<Value>,
    steps: Vec<Step>,
    source: usize,
    target: usize,
}

impl<'a> Workbench<'a> {
    pub fn new(site: &'a Site) -> Self {
        Self { site, function: BLANK.1.clone(), trace: Vec::new(), work: 0 }
    }

    pub fn applies(&mut self, term: &Term) -> bool {
        self.rewrite(term).is_some()
    }

    /// Whether the last term met a rule in the same function as this one.
    pub fn applied_neighbour(&self) -> bool {
        self.trace.iter().any(|location| self.site.is_near(location))
    }

    /// Checks the rewrite of `term` on all inputs, if the rule applies.
    pub fn check(&mut self, term: &Term) -> Result<(), String> {
        self.work += 5;
        let Some(program) = self.compile(term) else { return Ok(()) };
        (0..program.input_count()).try_for_each(|number| self.compare(&program, number))
    }

    /// Checks the rewrite of `term` on a few inputs, if the rule applies.
    pub fn check_some(&mut self, term: &Term, random: &mut fastrand::Rng) -> Result<(), String> {
        let Some(program) = self.compile(term) else { return Ok(()) };
        (0..SAMPLES.min(program.input_count()))
            .try_for_each(|_| self.compare(&program, random.u32(..) as usize))
    }

    /// The value of `term` and what the rewriter makes of it, if the rule applies.
    fn rewrite(&mut self, term: &Term) -> Option<(Value, Value)> {
        if self.function.value_bound() > 2000 {
            self.function = BLANK.1.clone();
        }
        let block = self.function.create_block();
        let source = self.build(block, term);
        let (op, ty) = (*self.function.op(source), term.ty());
        self.trace.clear();
        let uses = std::cell::OnceCell::new();
        let mut rewriter =
            Rewriter::new(&mut self.function, &BLANK.0, source).counting(&uses).traced(&mut self.trace);
        let rewrite = match self.site.group() {
            Group::Simplifier => rewriter.simplify(op, ty),
            Group::Idioms => rewriter.recognise_idiom()?,
            Group::Lanes => rewriter.prepare_for_lanes()?,
        };
        self.trace.iter().find(|location| self.site.is_at(location))?;
        Some(match rewrite {
            Rewrite::Value(target) => (source, target),
            Rewrite::Op(op) => (source, self.function.append_op(block, op, ty)),
        })
    }

    fn build(&mut self, block: Block, term: &Term) -> Value {
        match term {
            Term::Input(ty, number) => {
                let first = UNIVERSE.types.iter().position(|other| other == ty).unwrap() * INPUTS;
                self.function.params()[first + number]
            }
            Term::Constant(constant) => self.function.constant(constant.clone()),
            Term::Apply(index, flags, operands) => {
                let operands: SmallVec<[_; 3]> =
                    operands.iter().map(|operand| self.build(block, operand)).collect();
                let (mut op, ty) = (operator(*index).op.with_flags(*flags), term.ty());
                op.map_inline(|operand| operands[operand.index()]);
                let same = |&inst: &Value| (*self.function.op(inst), self.function.ty(inst)) == (op, ty);
                let known = self.function.insts(block).find(same);
                known.unwrap_or_else(|| self.function.append_op(block, op, ty))
            }
        }
    }

    fn compile(&mut self, term: &Term) -> Option<Program> {
        let (source, target) = self.rewrite(term)?;
        // Among edge values alone, a set of possible results would be incomplete.
        let is_exact = term.parts().iter().all(|part| UNIVERSE.domains[&part.ty()].is_complete);
        let mut program = Program { values: Vec::new(), steps: Vec::new(), source: 0, target: 0 };
        program.source = program.add(&self.function, source, is_exact);
        let is_undef =
            |step: &Step| matches!(step, Step::Constant(Constant { kind: ConstantKind::Undef, .. }));
        if !is_exact && program.steps.iter().any(is_undef) {
            return None;
        }
        for inst in self.function.insts(self.function.block_of(source)?) {
            program.add(&self.function, inst, is_exact);
        }
        program.target = program.add(&self.function, target, is_exact);
        Some(program)
    }

    /// Runs `program` on the inputs with this number.
    fn compare(&mut self, program: &Program, mut number: usize) -> Result<(), String> {
        let mut results: SmallVec<[Possible; 12]> = SmallVec::new();
        for (at, step) in program.steps.iter().enumerate() {
            let result = match step {
                Step::Input(values) => meaning::of_constant(digit::<&Constant>(&mut number, values)),
                Step::Constant(constant) => meaning::of_constant(constant),
                Step::Operation(op, ty, operands) => {
                    let operands: SmallVec<[_; 3]> =
                        operands.iter().map(|&operand| &results[operand]).collect();
                    match meaning::of_operation(op, *ty, &operands, &mut self.work) {
                        // An operand's freeze is the same instruction before and after, so any one choice will do.
                        Some(all) if at < program.source && program.is_freeze(at) => all[..1].into(),
                        Some(all) => all,
                        None if at <= program.source => return Ok(()),
                        None => return Err(self.report(program, &results, "has undefined behaviour")),
                    }
                }
            };
            results.push(result);
        }
        let (source, target) = (&results[program.source], &results[program.target]);
        let [before, after] = [program.source, program.target].map(|at| self.function.ty(program.values[at]));
        if before != after {
            Err(self.report(program, &results, "has another type"))
        } else if !target.iter().all(|target| source.iter().any(|source| refines(target, source))) {
            Err(self.report(program, &results, "is no refinement"))
        } else if program.is_freeze(program.source) && !program.is_freeze(program.target) && target.len() > 1
        {
            Err(self.report(program, &results, "may differ from use to use"))
        } else {
            Ok(())
        }
    }

    fn report(&self, program: &Program, results: &[Possible], fault: &str) -> String {
        let [source, target] = [program.source, program.target].map(|at| program.values[at]);
        let mut text = format!("{source} became {target}, which {fault}:\n");
        for (at, &value) in program.values.iter().enumerate() {
            let possible =
                Vec::from_iter(results.get(at).into_iter().flatten().map(|constant| &constant.kind));
            let (ty, op) = (self.function.ty(value), self.function.op(value));
            let _ = writeln!(text, "  {value}: {ty:?} = {op:?}, here {possible:?}");
        }
        let rules = Vec::from_iter(self.trace.iter().map(ToString::to_string));
        text + "by the rules at " + &rules.join(", ")
    }
}

impl Program {
    /// The index of the step for `value`, which is added after those of its operands if it is new.
    fn add(&mut self, function: &Function, value: Value, with_undef: bool) -> usize {
        if let Some(at) = self.values.iter().position(|&known| known == value) {
            return at;
        }
        let (mut op, ty) = (*function.op(value), function.ty(value));
        let step = match op {
            Op::Param(index) if index as usize % INPUTS == PROMISED => {
                let is_null = |value: &Constant| ty.is_pointer() && value.as_int().is_some_and(Int::is_zero);
                Step::Input(UNIVERSE.domains[&ty].defined.iter().filter(|value| !is_null(value)).collect())
            }
            Op::Param(_) => {
                let values = UNIVERSE.domains[&ty].inputs.iter();
                Step::Input(values.filter(|value| with_undef || value.kind != ConstantKind::Undef).collect())
            }
            _ if let Some(constant) = function.as_constant(value) => Step::Constant(constant),
            _ => {
                let arity =
                    if let Op::Intrinsic { intrinsic, .. } = op { intrinsic.arity() } else { usize::MAX };
                let mut operands = SmallVec::new();
                op.map_inline(|operand| {
                    if operands.len() == arity {
                        return Value::new(0);
                    }
                    operands.push(self.add(function, operand, with_undef));
                    Value::new(operands.len() - 1)
                });
                Step::Operation(op, ty, operands)
            }
        };
        self.values.push(value);
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn is_freeze(&self, at: usize) -> bool {
        matches!(self.steps[at], Step::Operation(Op::Freeze { .. }, ..))
    }

    fn input_count(&self) -> usize {
        let counts =
            self.steps.iter().map(|step| if let Step::Input(values) = step { values.len() } else { 1 });
        counts.fold(1, usize::saturating_mul)
    }
}
