//! Def-use and liveness.

use midge_analysis::{Dominators, Liveness, Span, SpanEnd, Uses};
use midge_ir::{BinaryOp, Op, Value};

use super::*;

/// Fills the reachable blocks with phis and sums of values that dominate them.
fn fill(f: &mut Function, tree: &Dominators, rng: &mut Rng) {
    let one = f.int(Type::I32, 1);
    let mut pick = |f: &Function, block: Block| {
        let in_scope =
            tree.preorder().iter().filter(|&&a| tree.dominates(a, block)).flat_map(|&a| f.insts(a));
        rng.choice(Vec::from_iter(in_scope.chain([one, f.params()[0]]))).unwrap()
    };
    let mut phis = Vec::new();
    for &block in tree.preorder() {
        phis.extend((block != f.entry()).then(|| (block, f.create_phi(block, Type::I32))));
        for _ in 0..block.index() % 3 {
            f.append_op(block, Op::binary(BinaryOp::Add, pick(f, block), pick(f, block)), Type::I32);
        }
    }
    for (block, phi) in phis {
        for from in Vec::from_iter(f.predecessors(block)) {
            f.push_source(phi, pick(f, from));
        }
    }
}

fn uses(f: &Function, inst: Value, value: Value) -> bool {
    let mut found = false;
    f.for_each_operand(inst, |operand| found |= f.resolve(operand) == value);
    found
}

#[test]
fn each_user_is_listed_once_even_before_a_sweep() {
    for_random_graphs(|mut f, rng| {
        let tree = Dominators::new(&f);
        fill(&mut f, &tree, rng);
        if let Some(inst) = rng.choice(Vec::from_iter(f.all_insts())) {
            f.replace(inst, f.params()[0]);
        }
        let found = Uses::new(&f);
        for value in f.values() {
            assert_eq!(found.of(value), Vec::from_iter(f.all_insts().filter(|&inst| uses(&f, inst, value))));
        }
    });
}

#[test]
fn a_value_is_live_where_a_path_leads_to_a_use_before_its_definition() {
    for_random_graphs(|mut f, rng| {
        let tree = Dominators::new(&f);
        fill(&mut f, &tree, rng);
        let liveness = Liveness::new(&f, tree.order());
        for value in f.values() {
            let last_use = |block| f.insts(block).filter(|&i| !f.op(i).is_phi() && uses(&f, i, value)).last();
            let feeds_phi = |block| {
                let mut edges = f.outgoing(block).iter();
                edges.any(|edge| f.phis(edge.block).any(|phi| f.sources(phi)[edge.index as usize] == value))
            };
            let live_in = |block| {
                let onward = reach(&f, [block], |next| Some(next) != f.block_of(value));
                onward.into_iter().any(|next| last_use(next).is_some() || feeds_phi(next))
            };
            for block in f.block_ids() {
                let counts = tree.order().is_reachable(block) && !f.op(value).is_constant();
                let live_out = counts && (feeds_phi(block) || f.successors(block).any(live_in));
                assert_eq!(liveness.is_live_in(value, block), counts && live_in(block));
                assert_eq!(liveness.is_live_out(value, block), live_out);

                let dies = last_use(block).filter(|_| counts).map(SpanEnd::LastUse);
                let expected = live_out.then_some(SpanEnd::LiveOut).or(dies).map(|end| Span { block, end });
                assert!(
                    liveness.lifespan(value).iter().copied().filter(|span| span.block == block).eq(expected)
                );
            }
        }
    });
}
