//! `midge-interp`: runs a program, and finds an input on which a rewrite is wrong.

use midge_interp::{Limits, RefinementOptions, module_refines, run_main};

fn main() -> anyhow::Result<()> {
    let program = midge_llvm::read(include_bytes!("../squares.ll"))?;
    assert_eq!(run_main(&program, &[b"squares"], &mut std::io::stdout(), Limits::default())?, 0);

    let halve = |how| {
        midge_llvm::read(format!("define i8 @halve(i8 %x) {{ %half = {how} ret i8 %half }}").as_bytes())
    };
    let verdict =
        module_refines(&halve("sdiv i8 %x, 2")?, &halve("ashr i8 %x, 1")?, &RefinementOptions::default());
    println!("{}", verdict.expect_err("a shift rounds down, and a division towards zero"));
    Ok(())
}
