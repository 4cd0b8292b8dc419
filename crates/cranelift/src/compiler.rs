//! From a function to its machine code.
//!
//! Cranelift's own optimiser is left out. midge has done that work, and what remains is to select instructions,
//! allocate registers and encode.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{self, ExternalName, InstBuilder};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{
    CodegenError, CompiledCode, FinalizedMachExceptionHandler, FinalizedMachReloc, FinalizedRelocTarget,
};
use midge_analysis::TargetFeatures;
use midge_ir::{Function, Module};
use rayon::prelude::*;

use crate::chunk::{CallSite, Handler, Reference, Relocation, Routine, Symbol, stated_align};
use crate::dwarf::CodeMap;
use crate::error::{Error, Obstacles, Refusal};
use crate::lower::call::Mention;
use crate::lower::{self, Lowered, Managed};
use crate::roots::{self, StackMap};
use crate::target::{Emitted, Finished, Hole, Processor, Target};
use crate::unit::Unit;
use crate::{requests, reuse};

/// What a function is aligned to, unless its size matters more than its speed.
const FUNCTION_ALIGN: u64 = 16;

/// A compiler for one kind of processor.
pub(crate) struct Compiler {
    isa: OwnedTargetIsa,
    /// For the functions that forbid a feature of that processor.
    portable: OwnedTargetIsa,
    /// For the functions that come one at a time, as in a REPL.
    scratch: Scratch,
}

/// The memory that one thread uses again for each function.
#[derive(Default)]
struct Scratch {
    clif: Option<ir::Function>,
    allocator: regalloc2::Ctx,
}

impl Compiler {
    pub fn new(target: &dyn Target, processor: Processor) -> Result<Self, Error> {
        let mut shared = settings::builder();
        for (name, value) in [
            ("enable_verifier", "false"),
            ("unwind_info", "true"),
            // Arguments on the stack are found from the frame pointer.
            ("preserve_frame_pointers", "true"),
            ("enable_llvm_abi_extensions", "true"),
            ("use_colocated_libcalls", "true"),
            ("tls_model", "elf_gd"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ] {
            shared.set(name, value).expect("Cranelift has this setting");
        }
        let isa = |processor| target.isa(processor, settings::Flags::new(shared.clone()));
        Ok(Self { isa: isa(processor)?, portable: isa(Processor::Portable)?, scratch: Scratch::default() })
    }

    /// The code of each of `bodies`, unless something is added to `obstacles`.
    pub fn compile(&mut self, unit: &Unit, bodies: &[&Function], obstacles: &mut Obstacles) -> Vec<Routine> {
        obstacles.extend(requests::of_module(unit.module).into_iter().map(|why| Error::Target(why.0)));
        self.compile_each(unit, bodies).into_iter().filter_map(|result| obstacles.take(result)).collect()
    }

    /// The code of each of `bodies`, or why it has none.
    pub fn compile_each(&mut self, unit: &Unit, bodies: &[&Function]) -> Vec<Result<Routine, Error>> {
        // Waking another thread would take as long as the work.
        if let [only] = bodies {
            let mut scratch = std::mem::take(&mut self.scratch);
            let result = self.guarded(unit, only, &mut scratch);
            self.scratch = scratch;
            return vec![result];
        }
        let compile = |scratch: &mut Scratch, (at, body)| (at, self.guarded(unit, body, scratch));
        let mut work: Vec<_> = bodies.iter().copied().enumerate().collect();
        // The largest go first, so that no thread is left with a long tail.
        work.sort_by_key(|(_, body)| Reverse(body.value_bound()));
        let mut results: Vec<_> = work.into_iter().par_bridge().map_init(Scratch::default, compile).collect();
        results.sort_by_key(|&(at, _)| at);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn guarded(&self, unit: &Unit, body: &Function, scratch: &mut Scratch) -> Result<Routine, Error> {
        catch_unwind(AssertUnwindSafe(|| self.function(unit, body, scratch))).unwrap_or_else(|_| {
            *scratch = Scratch::default();
            Err(internal(unit.module, body, "it panicked"))
        })
    }

    fn isa_for(&self, unit: &Unit, body: &Function) -> &dyn TargetIsa {
        let mut features = TargetFeatures::listed(unit.module.function_attributes(body.signature));
        let forbids_some = features.any(|(feature, is_on)| !is_on && unit.target.uses(&*self.isa, feature));
        if forbids_some { &*self.portable } else { &*self.isa }
    }

    fn function(&self, unit: &Unit, body: &Function, scratch: &mut Scratch) -> Result<Routine, Error> {
        let (module, isa) = (unit.module, self.isa_for(unit, body));
        let clif = scratch.clif.get_or_insert_with(ir::Function::new);
        clif.clear();
        // Cranelift's `clear` leaves these, and they would become part of the next function's key in the cache.
        clif.dfg.exception_tables.clear();
        let rewritten = roots::has_managed_pointers(module, body).then(|| roots::with_bases_only(body));
        let (body, managed) = rewritten.as_ref().map_or((body, Managed::None), |body| (body, Managed::Bases));
        let lowered = lower::function(unit, body, managed, clif)
            .map_err(|why| Error::refusing(module, body.global(), why))?;
        if cfg!(debug_assertions) {
            cranelift_codegen::verify_function(clif, isa).map_err(|why| internal(module, body, why))?;
        }
        let code = reuse::unless_cached(unit.cache, isa, clif, || {
            let order = order_of_layout(clif);
            isa.compile_function(clif, &order, &mut scratch.allocator, false, &mut Default::default())
        });
        let code = code.map_err(|error| match error {
            CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge => {
                Refusal("a function of this size".into()).of(module, body.global())
            }
            other => internal(module, body, other),
        })?;
        let stated = stated_align(module, body.global())?.unwrap_or(1);
        let mut routine = routine(unit, isa, body, clif, lowered, &code.apply_params(&clif.params));
        let is_packed = module.function_attributes(body.signature).prefer_small_code();
        routine.code.align = stated.max(if is_packed { routine.code.align } else { FUNCTION_ALIGN });
        Ok(routine)
    }
}

fn internal(module: &Module, body: &Function, message: impl ToString) -> Error {
    Error::Internal { name: module.globals[body.global()].name.to_string(), message: message.to_string() }
}

/// Makes Cranelift keep the blocks of `clif` in the order that they have.
///
/// Its code generator wants a dominator tree, but only to take the block order from it. This is the tree of a
/// function in which each block jumps to the next.
fn order_of_layout(clif: &ir::Function) -> DominatorTree {
    let mut chain = ir::Function::new();
    for _ in 0..clif.dfg.num_blocks() {
        chain.dfg.make_block();
    }
    let mut cursor = FuncCursor::new(&mut chain);
    for block in clif.layout.blocks() {
        cursor.insert_block(block);
        match clif.layout.next_block(block) {
            Some(next) => cursor.ins().jump(next, &[]),
            None => cursor.ins().return_(&[]),
        };
    }
    DominatorTree::with_function(&chain, &ControlFlowGraph::with_function(&chain))
}

fn routine(
    unit: &Unit,
    isa: &dyn TargetIsa,
    body: &Function,
    clif: &ir::Function,
    lowered: Lowered,
    code: &CompiledCode,
) -> Routine {
    let (target, buffer) = (unit.target, &code.buffer);
    let calls = buffer.call_sites().map(|call| CallSite {
        return_address: call.ret_addr,
        origin: call.ret_addr,
        handler: match *call.exception_handlers {
            [FinalizedMachExceptionHandler::Tag(action, landing_pad)] => {
                Some(Handler { landing_pad, action: action.as_u32() })
            }
            _ => None,
        },
    });
    let holes = buffer.relocs().iter().map(|it| hole(target, clif, &lowered, it)).collect();
    let emitted = Emitted { clif, code, holes, calls: calls.collect(), last_slot: lowered.last_slot };
    let Finished { mut routine, calls, layout } = target.finish(unit, body, emitted);
    routine.stack_map = stack_map(code, &lowered.roots, &calls);
    let map = lowered.trace.and_then(|trace| CodeMap::new(unit.module, body, &trace, isa, code, &layout));
    routine.debug = map.map(Box::new);
    let length = routine.code.bytes.len();
    routine.handlers = lowered.handlers.map(|(personality, it)| (personality, it.table(&calls, length)));
    routine
}

/// The stack map of `code`, whose variables have these `roots` and whose `calls` have been given their final places.
fn stack_map(code: &CompiledCode, roots: &[(ir::StackSlot, u32)], calls: &[CallSite]) -> StackMap {
    let (frame, maps) =
        (code.buffer.frame_layout().expect("Cranelift describes each frame"), code.buffer.user_stack_maps());
    let roots_of = |call: &CallSite| {
        let (.., map) = &maps[maps.binary_search_by_key(&call.origin, |map| map.0).ok()?];
        Some((call.return_address, map.entries().map(|(_, offset)| offset).collect()))
    };
    StackMap {
        always: roots.iter().map(|&(slot, offset)| frame.stackslots[slot].offset + offset).collect(),
        calls: calls.iter().filter_map(roots_of).collect(),
    }
}

fn hole<'a>(
    target: &dyn Target,
    clif: &'a ir::Function,
    lowered: &Lowered,
    hole: &FinalizedMachReloc,
) -> Hole<'a> {
    let Mention { symbol, reference, signature, is_variadic } = match &hole.target {
        &FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
            lowered.mentions[clif.params.user_named_funcs()[name].index as usize].clone()
        }
        FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)) => {
            Mention::plain(Symbol::Library(target.library_name(*call).into()), Reference::Call)
        }
        other => unreachable!("nothing makes a reference to {other:?}"),
    };
    let relocation = Relocation { offset: hole.offset as usize, reference, symbol, addend: hole.addend };
    Hole { relocation, signature: signature.map(|it| &clif.dfg.signatures[it]), is_variadic }
}
