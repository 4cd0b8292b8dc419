//! The prover's answers to questions that the function does not ask itself.

use midge_analysis::prover::Prover;
use midge_analysis::{Analyses, Comparison};
use midge_ir::Predicate::{Eq, Ne, Ule, Ult};
use midge_ir::{Block, Function, Signedness};

const SCAN: &[u8] = b"
    declare void @fail() noreturn
    define void @scan(ptr %p, i32 %n) {
    entry:
      %is_empty = icmp eq i32 %n, 0
      br i1 %is_empty, label %done, label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %latch ]
      %byte = load i8, ptr %p
      %fits = icmp ult i32 %i, %n
      br i1 %fits, label %latch, label %failed
    latch:
      %next = add i32 %i, 1
      %more = icmp ne i32 %next, %n
      br i1 %more, label %loop, label %done
    failed:
      call void @fail()
      unreachable
    done:
      ret void
    }";

/// The blocks `entry`, `loop`, `latch`, `failed` and `done`.
fn blocks(function: &Function) -> [Block; 5] {
    let way = |block, index: usize| function.outgoing(block)[index].block;
    let (entry, header) = (function.entry(), way(function.entry(), 1));
    [entry, header, way(header, 0), way(header, 1), way(entry, 0)]
}

#[test]
fn answers_follow_from_branches_loop_invariants_and_accesses() {
    let module = midge_llvm::read(SCAN).unwrap();
    let function = module.functions().next().unwrap();
    let (prover, analyses) = (Prover::new(&module, function), &mut Analyses::default());
    let ([entry, header, latch, _, done], &[p, n]) = (blocks(function), function.params()) else { panic!() };
    let [i, next] = [header, latch].map(|block| function.first_inst(block).unwrap());

    let mut decide =
        |block, lhs, predicate, rhs| prover.decide(analyses, block, Comparison { lhs, predicate, rhs });
    assert_eq!(decide(header, i, Ult, n), Some(true));
    assert_eq!(decide(header, i, Eq, n), Some(false));
    assert_eq!(decide(latch, next, Ule, n), Some(true));
    assert_eq!([Ult, Ne].map(|predicate| decide(latch, next, predicate, n)), [None; 2]);

    let mut least =
        |block, value| prover.facts(analyses, block, value).unwrap().bounds(Signedness::Unsigned).0;
    assert_eq!([entry, header, done].map(|block| least(block, n)), [0, 1, 0]);
    assert_eq!([entry, latch, done].map(|block| least(block, p)), [0, 1, 0]);
}

#[test]
fn a_block_that_cannot_be_reached_is_not_visited() {
    let text = String::from_utf8_lossy(SCAN).replace("icmp ult i32 %i, %n", "icmp ne i32 %n, 0");
    let module = midge_llvm::read(text.as_bytes()).unwrap();
    let (function, mut visited) = (module.functions().next().unwrap(), Vec::new());
    Prover::new(&module, function)
        .for_each_block(&mut Analyses::default(), |point| visited.push(point.block()));
    assert_eq!(blocks(function).map(|block| visited.contains(&block)), [true, true, true, false, true]);
}
