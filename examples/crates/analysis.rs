//! `midge-analysis`: verifies a loop, and asks for its dominators, its depth and what is live in it.

use midge_analysis::{Analyses, Liveness, VerifyError, verify_function};
use midge_ir::{Function, Module, Op, Type};

fn main() -> Result<(), VerifyError> {
    let mut module = Module::default();
    let global = module.declare_function(b"spin", module.plain_signature(Type::I8, &[Type::BOOL, Type::I8]));
    let mut function = Function::new(&module, global);
    let [again, result] = [0, 1].map(|index| function.params()[index]);
    let [entry, test, body, exit] = [(); 4].map(|()| function.create_block());
    function.append_op(test, Op::Branch { condition: again }, Type::VOID);
    [body, exit].into_iter().for_each(|to| function.add_edge(test, to));
    [entry, body].into_iter().for_each(|from| _ = function.append_jump(from, test));
    function.append_op(exit, Op::Return { value: result.into() }, Type::VOID);

    let mut analyses = Analyses::default();
    verify_function(&module, &function, &mut analyses)?;
    let liveness = Liveness::new(&function, &analyses.order(&function));
    for block in function.blocks() {
        let (parent, depth) =
            (analyses.dominators(&function).parent(block), analyses.loops(&function).depth(block));
        println!("{block}: dominated by {parent:?}, in {depth} loops, needs {:?}", liveness.live_in(block));
    }
    assert_eq!([body, exit].map(|block| liveness.live_in(block).len()), [2, 1]);
    Ok(())
}
