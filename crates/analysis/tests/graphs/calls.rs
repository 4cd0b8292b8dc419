//! The call graph. Blocks stand for functions, so that the same random graphs serve.

use midge_analysis::CallGraph;
use midge_ir::{CallKind, Flags, Global, List, Op};

use super::*;

fn global(block: Block) -> Global {
    Global::new(block.index())
}

#[test]
fn components_are_whole_and_follow_their_callees() {
    for_random_graphs(|f, _| {
        let lists =
            Vec::from_iter(f.block_ids().map(|block| Vec::from_iter(f.successors(block).map(global))));
        let calls = CallGraph::from_callees(lists.len(), |caller| &lists[caller.index()]);
        assert_eq!(set(calls.bottom_up()).len(), lists.len());
        assert!(calls.bottom_up().is_sorted_by_key(|&member| calls.component(member)));
        for a in f.block_ids() {
            assert_eq!(set(calls.callees(global(a))), f.successors(a).map(global).collect());
            assert_eq!(set(calls.callers(global(a))), f.predecessors(a).map(global).collect());
            assert_eq!(calls.is_recursive(global(a)), reach(&f, f.successors(a), |_| true).contains(&a));
            let onward = reach(&f, [a], |_| true);
            for b in f.block_ids() {
                let order = calls.component(global(b)).cmp(&calls.component(global(a)));
                assert!(order.is_le() || !onward.contains(&b));
                assert_eq!(order.is_eq(), onward.contains(&b) && reach(&f, [b], |_| true).contains(&a));
            }
        }
    });
}

#[test]
fn a_cycle_of_calls_in_a_module_comes_in_postorder() {
    let mut module = Module::default();
    let signature = module.plain_signature(Type::VOID, &[]);
    let [a, b, c, leaf] = [b"a", b"b", b"c", b"d"].map(|name| module.declare_function(name, signature));
    for (caller, callees) in [(a, [b, c]), (b, [a, a]), (c, [a, leaf])] {
        let mut f = Function::new(&module, caller);
        let entry = f.create_block();
        for callee in callees {
            let callee = f.constant(module.address_of(callee));
            let (flags, operands) = (Flags::empty(), List::default());
            f.append_op(
                entry,
                Op::Call { kind: CallKind::Plain, flags, callee, operands, signature },
                Type::VOID,
            );
        }
        module.define(f);
    }
    assert_eq!(CallGraph::new(&module).bottom_up(), [leaf, b, c, a]);
}
