//! Products of two unknowns. Two that share a factor are ordered as their other factors are, which shows that
//! `row × width + column` is below `height × width`.

use midge_ir::Signedness::Unsigned;
use midge_ir::{BinaryOp, Function, Intrinsic, Op, Predicate, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Solver, Trust};
use crate::{Comparison, Sum, transfer};

/// The most products of one factor that are compared.
const MOST_PRODUCTS: usize = 4;

/// For each factor, some of its products, each with its other factor.
pub(super) struct Products(FxHashMap<Value, SmallVec<[(Value, Value); 2]>>);

/// The factors of `value` if neither is a constant, and the instruction that may be known not to wrap.
fn factors(function: &Function, value: Value) -> Option<([Value; 2], Value)> {
    let (factors, operation) = match *function.op(value) {
        Op::Binary { op: BinaryOp::Mul, lhs, rhs, .. } => ([lhs, rhs], value),
        Op::ExtractValue { aggregate, index: 0 } => match *function.op(aggregate) {
            Op::Intrinsic { intrinsic: Intrinsic::UMulOverflow, arguments: [lhs, rhs, _], .. } => {
                ([lhs, rhs], aggregate)
            }
            _ => return None,
        },
        _ => return None,
    };
    factors.iter().all(|&factor| !function.op(factor).is_constant()).then_some((factors, operation))
}

impl Products {
    fn new(function: &Function) -> Self {
        let mut products = FxHashMap::<_, SmallVec<_>>::default();
        for (product, [a, b]) in
            function.all_insts().filter_map(|inst| Some((inst, factors(function, inst)?.0)))
        {
            for (shared, other) in [(a, b), (b, a)] {
                let known = products.entry(shared).or_default();
                known.extend((known.len() < MOST_PRODUCTS).then_some((product, other)));
            }
        }
        Self(products)
    }
}

impl Solver<'_> {
    /// If `value` is a product, adds inequalities between its unsigned reading `own` and the larger products that share a
    /// factor with it and do not wrap.
    pub(super) fn compare_products(&mut self, value: Value, own: Sum) {
        let function = self.function;
        let Some(([a, b], _)) =
            factors(function, value).filter(|_| !self.knowledge.has(value, |known| known.is_compared))
        else {
            return;
        };
        self.knowledge.edit(value).is_compared = true;
        for (shared, smaller) in [(a, b), (b, a)] {
            let others = self.products.get_or_insert_with(|| Products::new(function)).0.get(&shared).cloned();
            for (product, larger) in others.into_iter().flatten().filter(|&(product, _)| product != value) {
                let order = Comparison { lhs: smaller, predicate: Predicate::Ult, rhs: larger };
                if self.is_exact_product(product)
                    && self.proves_order(order, Trust::ProofsOnly)
                    && let [Some(whole), Some(step)] =
                        [product, shared].map(|value| self.linear(value, Unsigned, Trust::ProofsOnly))
                    && let Some(next) = own.plus(&step)
                {
                    self.graph.assume_at_most(next, whole, 0, value);
                }
            }
        }
    }

    /// Whether `product` has been computed on the way here, and has not wrapped.
    fn is_exact_product(&self, product: Value) -> bool {
        let Some(([a, b], operation)) = factors(self.function, product) else { return false };
        let fits = |(a, b)| transfer::never_wraps(BinaryOp::Mul, Unsigned, a, b);
        self.function
            .block_of(product)
            .is_some_and(|home| home != self.block && self.dominators.dominates(home, self.block))
            && (self.knowledge.has(operation, |known| known.is_exact[Unsigned as usize])
                || self.facts(a).zip(self.facts(b)).is_some_and(fits))
    }
}
