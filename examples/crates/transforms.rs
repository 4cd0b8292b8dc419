//! `midge-transforms`: calls single passes on one function, with no driver, and then leaves SSA form.

use midge_transforms::leave_ssa::Plan;
use midge_transforms::{Context, dce, mem2reg, simplify};

fn main() -> anyhow::Result<()> {
    let mut module = midge_llvm::read(include_bytes!("../squares.ll"))?;
    for mut function in module.bodies.values_mut().filter_map(Option::take).collect::<Vec<_>>() {
        let mut context = Context::new(&module);
        for pass in [mem2reg::run, simplify::run, dce::run] {
            pass(&mut function, &mut context);
        }
        let plan = Plan::new(&mut function, &mut context);
        let text = midge_llvm::function_to_string(&module, &function);
        println!("{text}; its phis need registers for {:?}\n", plan.registers());
        assert!(!text.contains("alloca"));
    }
    Ok(())
}
