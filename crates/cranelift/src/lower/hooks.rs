//! The calls on entry and exit that profilers ask for.
//!
//! The optimiser adds those that come before inlining, so only the `-inlined` ones are left, unless it has not run.

use cranelift_codegen::ir::{InstBuilder, types};
use midge_ir::Type;

use super::Lowering;
use crate::requests::Hook;

impl Lowering<'_> {
    pub(super) fn call_entry_hooks(&mut self) {
        self.call_hooks(["instrument-function-entry-inlined", "instrument-function-entry"]);
    }

    pub(super) fn call_exit_hooks(&mut self) {
        self.call_hooks(["instrument-function-exit", "instrument-function-exit-inlined"]);
    }

    fn call_hooks(&mut self, keys: [&str; 2]) {
        let attributes = self.module.function_attributes(self.function.signature);
        for hook in keys.into_iter().filter_map(|key| Hook::called(attributes.string(key)?)) {
            let arguments = hook.takes_addresses.then(|| {
                let addresses = [
                    self.global_address(self.function.global(), 0),
                    self.ins().get_return_address(types::I64),
                ];
                addresses.map(|address| (Type::POINTER, address))
            });
            self.call_by_name(hook.name, arguments.as_ref().map_or(&[], |both| both));
        }
    }
}
