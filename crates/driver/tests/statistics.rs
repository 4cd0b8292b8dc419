//! The counts that `--stats` prints.

use midge_driver::{Optimizer, Options, Pipeline};
use midge_transforms::prove::Tally;

#[test]
fn the_prover_counts_each_kind_of_edit() {
    let mut module = midge_llvm::read(
        b"declare void @use(i32, i32)
        define void @f(i32 %x, i32 %y) {
          %five = icmp eq i32 %x, 5
          br i1 %five, label %known, label %done
        known:
          %small = icmp ult i32 %y, 9
          br i1 %small, label %both, label %done
        both:
          %half = sdiv i32 %y, 2
          call void @use(i32 %x, i32 %half)
          %large = icmp ugt i32 %y, 20
          br i1 %large, label %never, label %done
        never:
          ret void
        done:
          ret void
        }",
    )
    .unwrap();
    let options = Options { pipeline: Pipeline::parse("prove").unwrap(), ..Options::default() };
    let statistics = Optimizer::new(options).optimize(&mut module).unwrap();
    let one_each = Tally {
        uses_substituted: 1,
        instructions_removed: 1,
        simple_replacements: 1,
        blocks_made_unreachable: 1,
    };
    assert_eq!((statistics.proved, statistics.instructions_read), (one_each, 10));
}
