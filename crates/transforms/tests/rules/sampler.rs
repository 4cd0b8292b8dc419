//! Draws terms that are likely to meet one rule, favouring the operations that its source names.

use fastrand::Rng;
use midge_ir::{Constant, ConstantKind, Int, Op, Type};
use rustc_hash::FxHashMap;

use crate::UNIVERSE;
use crate::sites::Site;
use crate::term::{PROMISED, Term, operator};

/// Operators, each with the sum of its weight and those before it.
#[derive(Default)]
struct Lottery(Vec<(f64, usize)>);

impl Lottery {
    fn add(&mut self, index: usize, weight: f64) {
        self.0.push((self.total() + weight, index));
    }

    fn total(&self) -> f64 {
        self.0.last().map_or(0.0, |&(sum, _)| sum)
    }

    fn draw(&self, random: &mut Rng) -> usize {
        let ticket = random.f64() * self.total();
        self.0[self.0.partition_point(|&(sum, _)| sum < ticket)].1
    }
}

pub struct Sampler {
    random: Rng,
    roots: Lottery,
    by_type: FxHashMap<Type, Lottery>,
    /// The parts of the term that is being drawn, which may be used again.
    parts: Vec<Term>,
    /// How often in ten times they are.
    reuse: u32,
    /// The operand types of its root.
    root_types: &'static [Type],
}

impl Sampler {
    pub fn new(site: &Site) -> Self {
        let names: Vec<_> = UNIVERSE.operators.iter().map(|operator| operator.name()).collect();
        // All the operators of one name share its weight.
        let mut counts = FxHashMap::<_, f64>::default();
        for (name, operator) in names.iter().zip(&UNIVERSE.operators) {
            *counts.entry((name, None)).or_default() += 1.0;
            *counts.entry((name, Some(operator.ty))).or_default() += 1.0;
        }
        let (mut roots, mut by_type) = (Lottery::default(), FxHashMap::<_, Lottery>::default());
        for (index, (name, operator)) in names.iter().zip(&UNIVERSE.operators).enumerate() {
            let usual = if matches!(operator.op, Op::Intrinsic { .. }) { 1 } else { 5 };
            let weight = f64::from(site.hints.get(name).map_or(usual, |&hint| hint));
            roots.add(index, weight / counts[&(name, None)]);
            by_type.entry(operator.ty).or_default().add(index, weight / counts[&(name, Some(operator.ty))]);
        }
        Self { random: Rng::with_seed(1), roots, by_type, parts: Vec::new(), reuse: 0, root_types: &[] }
    }

    pub fn random(&mut self) -> &mut Rng {
        &mut self.random
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.random.usize(..items.len())]
    }

    pub fn draw(&mut self) -> Term {
        self.parts.clear();
        let (root, depth) = (self.roots.draw(&mut self.random), self.random.u32(1..=2));
        (self.reuse, self.root_types) = (*self.pick(&[1, 2, 3, 7]), &operator(root).operands);
        self.apply(root, depth)
    }

    fn apply(&mut self, index: usize, depth: u32) -> Term {
        let operator = operator(index);
        // Constants mostly stand on the right.
        let operands = operator
            .operands
            .iter()
            .zip([1, 5, 4])
            .map(|(&ty, constants)| self.term(ty, depth, constants))
            .collect();
        Term::Apply(index, *self.pick(&operator.flags), operands)
    }

    /// A term of type `ty`. If it is a new leaf, it is a constant in `constants` cases of eight.
    fn term(&mut self, ty: Type, depth: u32, constants: u32) -> Term {
        let known = || self.parts.iter().filter(|part| part.ty() == ty);
        let count = known().count();
        let term = match () {
            _ if count > 0 && self.random.u32(..10) < self.reuse => {
                return known().nth(self.random.usize(..count)).unwrap().clone();
            }
            _ if depth > 0 && self.random.u32(..10) < 6 => {
                let index = self.operator_for(ty);
                self.apply(index, depth - 1)
            }
            _ if self.random.u32(..8) < constants => Term::Constant(self.constant(ty)),
            _ => Term::Input(ty, *self.pick(&[0, 0, 0, 0, 1, 1, PROMISED])),
        };
        self.parts.push(term.clone());
        term
    }

    /// An operator that gives `ty`. A comparison is often of a type that the root has too.
    fn operator_for(&mut self, ty: Type) -> usize {
        let first = self.by_type[&ty].draw(&mut self.random);
        let Op::Compare { .. } = operator(first).op else { return first };
        let is_akin = |&index: &usize| {
            operator(index).op == operator(first).op
                && self.root_types.last() == operator(index).operands.last()
        };
        let akin =
            self.random.bool().then(|| self.by_type[&ty].0.iter().map(|&(_, index)| index).find(is_akin));
        akin.flatten().unwrap_or(first)
    }

    fn constant(&mut self, ty: Type) -> Constant {
        match ty.int_width() {
            Some(width) if self.random.bool() => Int::signed(width, self.random.i64(-1..=1)).into(),
            _ => self.pick(&UNIVERSE.domains[&ty].constants).clone(),
        }
    }

    /// One of `terms`, changed in one or two ways.
    pub fn vary(&mut self, terms: &[Term]) -> Term {
        let term = self.pick(terms);
        let once = self.change(term);
        if self.random.bool() { once } else { self.change(&once) }
    }

    fn change(&mut self, term: &Term) -> Term {
        let parts = term.parts();
        let part = *self.pick(&parts);
        self.parts = parts[1..].iter().map(|&part| part.clone()).collect();
        match (self.random.u32(..8), part) {
            (0, _) => term.instance(self.random.u32(..) as usize),
            (1 | 2, _) => {
                let other = *self.pick(&UNIVERSE.types[..8]);
                self.retype(term, part.ty(), other).unwrap_or_else(|| term.clone())
            }
            (3..6, Term::Apply(index, _, operands)) => {
                let old = operator(*index);
                let mut others =
                    std::iter::repeat_with(|| self.by_type[&old.ty].draw(&mut self.random)).take(30);
                let index = others.find(|&other| operator(other).operands == old.operands).unwrap_or(*index);
                let mut operands = operands.clone();
                if self.random.u32(..4) == 0 && old.operands.iter().all(|&ty| ty == old.operands[0]) {
                    operands.reverse();
                }
                term.replace(part, &Term::Apply(index, *self.pick(&operator(index).flags), operands))
            }
            _ if std::ptr::eq(part, term) => term.clone(),
            _ => term.replace(part, &self.term(part.ty(), 1, 4)),
        }
    }

    /// `term` with the type `new` in the place of `old`, if all its operators allow that.
    fn retype(&mut self, term: &Term, old: Type, new: Type) -> Option<Term> {
        let pair = |ty| UNIVERSE.module.types.tuple(&[ty, Type::BOOL]);
        let change = |ty: Type| match ty {
            _ if ty == old => new,
            _ if ty.is_aggregate() && ty == pair(old) => pair(new),
            _ => ty,
        };
        let ty = change(term.ty());
        let lottery = self.by_type.get(&ty)?;
        Some(match term {
            Term::Input(_, number) => Term::Input(ty, *number),
            Term::Constant(Constant { kind: ConstantKind::Poison, .. }) => {
                Term::Constant(Constant::poison(ty))
            }
            Term::Constant(constant) if constant.ty == ty => term.clone(),
            Term::Constant(constant) => {
                Term::Constant(match (constant.as_int().and_then(Int::to_i64), ty.int_width()) {
                    (Some(value @ -1..=1), Some(width)) => Int::signed(width, value).into(),
                    _ => self.constant(ty),
                })
            }
            Term::Apply(index, flags, operands) => {
                let before = operator(*index);
                let types = || before.operands.iter().map(|&ty| change(ty));
                let mut candidates = lottery.0.iter().map(|&(_, index)| (index, operator(index)));
                let (index, _) = candidates.find(|(_, after)| {
                    after.op == before.op
                        && after.operands.iter().copied().eq(types())
                        && after.flags.contains(flags)
                })?;
                Term::Apply(
                    index,
                    *flags,
                    operands.iter().map(|operand| self.retype(operand, old, new)).collect::<Option<_>>()?,
                )
            }
        })
    }
}
