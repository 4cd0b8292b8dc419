//! From a function to its machine code.
//!
//! Cranelift's own optimiser is left out. midge has done that work, and what remains is to select instructions,
//! allocate registers and encode.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{self, ExternalName, InstBuilder};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::{CodegenError, FinalizedMachReloc, FinalizedRelocTarget};
use midge_ir::{Function, Module};
use rayon::prelude::*;

use crate::chunk::{Chunk, Reference, Relocation, Symbol, stated_align};
use crate::data::Labels;
use crate::error::{Error, Refusal};
use crate::{Processor, lower, x86};

/// A compiler for one kind of processor.
pub(crate) struct Compiler {
    isa: OwnedTargetIsa,
}

/// The memory that one thread uses again for each function.
#[derive(Default)]
struct Scratch {
    clif: Option<ir::Function>,
    allocator: regalloc2::Ctx,
}

impl Compiler {
    pub fn new(processor: Processor) -> Result<Self, Error> {
        Ok(Self { isa: x86::isa(processor)? })
    }

    /// The code of each of `bodies`, or the error of the first that has one.
    pub fn compile(
        &self,
        module: &Module,
        bodies: &[&Function],
        labels: &Labels,
    ) -> Result<Vec<Chunk>, Error> {
        x86::check_target(module)?;
        let compile = |scratch: &mut Scratch, (at, body)| (at, self.guarded(module, body, labels, scratch));
        let mut work: Vec<_> = bodies.iter().copied().enumerate().collect();
        let mut results: Vec<_> = if let [only] = work[..] {
            // Waking another thread would take as long as the work.
            vec![compile(&mut Scratch::default(), only)]
        } else {
            // The largest go first, so that no thread is left with a long tail.
            work.sort_by_key(|(_, body)| Reverse(body.value_bound()));
            work.into_iter().par_bridge().map_init(Scratch::default, compile).collect()
        };
        results.sort_by_key(|&(at, _)| at);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn guarded(
        &self,
        module: &Module,
        body: &Function,
        labels: &Labels,
        scratch: &mut Scratch,
    ) -> Result<Chunk, Error> {
        catch_unwind(AssertUnwindSafe(|| self.function(module, body, labels, scratch))).unwrap_or_else(|_| {
            *scratch = Scratch::default();
            Err(internal(module, body, "it panicked"))
        })
    }

    fn function(
        &self,
        module: &Module,
        body: &Function,
        labels: &Labels,
        scratch: &mut Scratch,
    ) -> Result<Chunk, Error> {
        let clif = scratch.clif.get_or_insert_with(ir::Function::new);
        clif.clear();
        let symbols =
            lower::function(module, body, labels, clif).map_err(|why| why.of(module, body.global()))?;
        if cfg!(debug_assertions) {
            cranelift_codegen::verify_function(clif, &*self.isa)
                .map_err(|why| internal(module, body, why))?;
        }
        let order = order_of_layout(clif);
        let code =
            self.isa.compile_function(clif, &order, &mut scratch.allocator, false, &mut Default::default());
        let code = code.map_err(|error| match error {
            CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge => {
                Refusal("a function of this size".into()).of(module, body.global())
            }
            other => internal(module, body, other),
        })?;
        let stated = stated_align(module, body.global())?.unwrap_or(1);
        let (mut bytes, holes) = (code.buffer.data().to_vec(), code.buffer.relocs().iter());
        let relocations = holes.map(|hole| relocation(clif, &symbols, hole, &mut bytes)).collect();
        Ok(Chunk { bytes, align: stated.max(self.isa.function_alignment().preferred.into()), relocations })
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

fn relocation(
    clif: &ir::Function,
    symbols: &[(Symbol, Reference)],
    hole: &FinalizedMachReloc,
    code: &mut [u8],
) -> Relocation {
    let (symbol, reference) = match &hole.target {
        &FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
            symbols[clif.params.user_named_funcs()[name].index as usize].clone()
        }
        FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)) => {
            (Symbol::Library(x86::library_name(*call).into()), Reference::Call)
        }
        other => unreachable!("nothing makes a reference to {other:?}"),
    };
    if hole.kind == Reloc::Abs8 {
        let (offset, addend) = x86::compute_address_instead(code, hole.offset as usize);
        return Relocation { offset, reference: Reference::Address, symbol, addend };
    }
    Relocation { offset: hole.offset as usize, reference, symbol, addend: hole.addend }
}
