//! `midge-cranelift`: compiles a function, unoptimised, and has it call back into Rust.

use anyhow::Context;
use midge_cranelift::Jit;

extern "C" fn square(x: i64) -> i64 {
    x * x
}

fn main() -> anyhow::Result<()> {
    let module = midge_llvm::read(
        b"declare i64 @square(i64)
        define i64 @fourth(i64 %x) {
          %second = call i64 @square(i64 %x)
          %fourth = call i64 @square(i64 %second)
          ret i64 %fourth
        }",
    )?;
    let mut jit = Jit::new()?;
    jit.provide("square", square as *const u8);
    jit.define_module(&module)?;
    let code = module.find_global(b"fourth").and_then(|global| jit.code(global)).context("no code")?;
    #[allow(unsafe_code, reason = "this is the function's type, and `code` outlives the call")]
    let result = unsafe { code.as_fn::<extern "C" fn(i64) -> i64>() }(3);
    println!("fourth(3) = {result}");
    assert_eq!(result, 81);
    Ok(())
}
