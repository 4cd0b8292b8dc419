//! `midge-ir` alone: builds a function and edits it.

use midge_ir::{BinaryOp, Function, Module, Op, Type};

fn main() {
    let mut module = Module::default();
    let global = module.declare_function(b"triple", module.plain_signature(Type::I32, &[Type::I32]));
    let mut function = Function::new(&module, global);
    let (entry, x) = (function.create_block(), function.params()[0]);
    let twice = function.append_op(entry, Op::binary(BinaryOp::Add, x, x), Type::I32);
    let thrice = function.append_op(entry, Op::binary(BinaryOp::Add, twice, x), Type::I32);
    function.append_op(entry, Op::Return { value: thrice.into() }, Type::VOID);

    // A replacement leaves a forwarding, and a sweep points the uses at the new value.
    let three = function.int(Type::I32, 3);
    let product = function.insert_op(thrice, Op::binary(BinaryOp::Mul, x, three), Type::I32);
    function.replace(thrice, product);
    function.remove(twice);
    function.sweep();

    print!("{function:?}");
    assert_eq!(*function.op(function.terminator(entry)), Op::Return { value: product.into() });
}
