//! The benchmark's function, made by Cranelift alone, with its optimiser on and its verifier off.

use anyhow::Result;
use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

pub struct Reference {
    module: JITModule,
    context: Context,
    scratch: FunctionBuilderContext,
}

impl Reference {
    pub fn new() -> Result<Self> {
        let flags = [("opt_level", "speed"), ("enable_verifier", "false")];
        let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names())?);
        Ok(Self { context: module.make_context(), module, scratch: FunctionBuilderContext::new() })
    }

    /// The code of what [`Program::build`](crate::Program::build) makes without callees.
    pub fn compile(&mut self, steps: i64, seed: i64) -> Result<*const u8> {
        let signature = &mut self.context.func.signature;
        signature.params.push(AbiParam::new(I64));
        signature.returns.push(AbiParam::new(I64));
        let id =
            self.module.declare_function(&format!("f{seed}"), cranelift_module::Linkage::Local, signature)?;
        let mut body = FunctionBuilder::new(&mut self.context.func, &mut self.scratch);
        build(&mut body, steps, seed);
        body.seal_all_blocks();
        body.finalize(self.module.target_config());
        self.module.define_function(id, &mut self.context)?;
        self.module.clear_context(&mut self.context);
        self.module.finalize_definitions()?;
        Ok(self.module.get_finalized_function(id))
    }
}

fn build(body: &mut FunctionBuilder, steps: i64, seed: i64) {
    let entry = body.create_block();
    body.append_block_params_for_function_params(entry);
    body.switch_to_block(entry);
    let limit = body.block_params(entry)[0];
    if steps == 0 {
        body.ins().return_(&[limit]);
        return;
    }
    let [x, y, counter] = [seed, 0, 0].map(|start| {
        let (variable, start) = (body.declare_var(I64), body.ins().iconst(I64, start));
        body.def_var(variable, start);
        variable
    });
    let [header, first, exit] = [(); 3].map(|()| body.create_block());
    body.ins().jump(header, &[]);
    body.switch_to_block(header);
    let count = body.use_var(counter);
    let goes_on = body.ins().icmp(IntCC::SignedLessThan, count, limit);
    body.ins().brif(goes_on, first, &[], exit, &[]);
    body.switch_to_block(first);
    for step in 0..steps {
        let [old_x, old_y] = [x, y].map(|variable| body.use_var(variable));
        let [factor, amount] = [2 * (seed + step) + 3, step % 13 + 1].map(|it| body.ins().iconst(I64, it));
        let product = body.ins().imul(old_x, factor);
        let shifted = body.ins().ushr(product, amount);
        let mixed = body.ins().bxor(shifted, count);
        body.def_var(x, mixed);
        let is_less = body.ins().icmp(IntCC::UnsignedLessThan, mixed, old_y);
        let [then, otherwise, join] = [(); 3].map(|()| body.create_block());
        body.ins().brif(is_less, then, &[], otherwise, &[]);
        for arm in [then, otherwise] {
            body.switch_to_block(arm);
            let new_y =
                if arm == then { body.ins().isub(old_y, product) } else { body.ins().iadd(old_y, shifted) };
            body.def_var(y, new_y);
            body.ins().jump(join, &[]);
        }
        body.switch_to_block(join);
    }
    let one = body.ins().iconst(I64, 1);
    let next = body.ins().iadd(count, one);
    body.def_var(counter, next);
    body.ins().jump(header, &[]);
    body.switch_to_block(exit);
    let result = body.use_var(y);
    body.ins().return_(&[result]);
}
