//! Saying where in the program a problem arose.

use midge_ir::{CallKind, Function, Module, Op, Value};

use super::{Frame, Machine};
use crate::error::{Error, Problem, Site};

impl Machine<'_> {
    /// `problem`, placed at the running instruction.
    pub fn error(&self, problem: Problem) -> Error {
        Error { problem, site: self.frames.last().map(|frame| site(self.module(), frame).into()) }
    }
}

fn site(module: &Module, frame: &Frame) -> Site {
    let (body, inst) = (frame.body, frame.inst);
    let name = |variable| String::from_utf8_lossy(body.variable_name(variable)).into_owned();
    let (notes, block) = (body.notes(inst), frame.block());
    let result = notes.variable.expand().map_or(String::new(), |variable| format!("%{} = ", name(variable)));
    let ordinal = body.insts(block).take_while(|&other| other != inst).count() + 1;
    let block =
        body.block_name(block).map_or_else(|| block.to_string(), |variable| format!("%{}", name(variable)));
    Site {
        global: body.global(),
        value: inst,
        function: module.globals[body.global()].name.to_string(),
        instruction: format!("`{result}{}`, instruction {ordinal} of {block}", operation(module, body, inst)),
        position: notes
            .location
            .map(|location| (body.locations[location].line, body.locations[location].column)),
    }
}

/// What LLVM calls the operations that can go wrong.
fn operation(module: &Module, body: &Function, inst: Value) -> String {
    let keyword = match *body.op(inst) {
        Op::Call { kind, callee, .. } => {
            let verb = if kind == CallKind::Invoke { "invoke" } else { "call" };
            let callee = body.as_global(callee).map(|global| &module.globals[global].name);
            return callee.map_or(verb.to_owned(), |name| format!("{verb} @{name}"));
        }
        Op::Binary { op, .. } => op.keyword(),
        Op::Cast { op, .. } => op.keyword(),
        Op::Intrinsic { intrinsic, .. } => intrinsic.keyword(),
        Op::Address { .. } => "getelementptr",
        Op::Alloca { .. } => "alloca",
        Op::Load { .. } => "load",
        Op::Store { .. } => "store",
        Op::Copy { .. } => "llvm.memcpy",
        Op::Fill { .. } => "llvm.memset",
        Op::Assume { .. } => "llvm.assume",
        Op::Atomic { .. } => "atomicrmw",
        Op::CompareExchange { .. } => "cmpxchg",
        Op::NextArgument { .. } => "va_arg",
        Op::Jump | Op::Branch { .. } => "br",
        Op::Switch { .. } => "switch",
        Op::IndirectJump { .. } => "indirectbr",
        Op::Return { .. } => "ret",
        Op::Resume { .. } => "resume",
        Op::Unreachable => "unreachable",
        _ => "...",
    };
    keyword.to_owned()
}
