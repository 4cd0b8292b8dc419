//! `midge-driver`: optimises a module with a pass, an inlining policy and a thread pool of its own.

use midge_driver::{Optimizer, Options, Phase, Pipeline, Position};
use midge_transforms::Changed;
use midge_transforms::inline::CostModel;

fn main() -> anyhow::Result<()> {
    let mut module = midge_llvm::read(include_bytes!("../squares.ll"))?;
    let mut pipeline = Pipeline::default();
    pipeline.add(Position::EndOf(Phase::Late), "measure", |function, context| {
        let name = &context.module.globals[function.global()].name;
        println!("@{name} ends with {} instructions", function.all_insts().count());
        Changed::No
    })?;
    // Any `InlinePolicy` will do. This is the standard one, made more eager.
    let policy = CostModel { threshold: 1000, ..CostModel::DEFAULT };

    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let options = Options { pipeline, ..Options::default() };
    let statistics = pool.install(|| Optimizer::new(options).with_policy(policy).optimize(&mut module))?;
    println!("{} calls were inlined", statistics.calls_inlined);
    assert!(statistics.functions_left < statistics.functions_read);
    Ok(())
}
