//! The allocators of C, C++ and Rust, which share one heap.

use midge_ir::{Align, Overlap, Touch, Type};

use super::{Builtin, Call, DONE, Reply, builtin};
use crate::error::{Result, undefined};
use crate::machine::Machine;
use crate::memory::{Kind, ObjectId};
use crate::value::Scalar;

pub(super) fn find(name: &str) -> Option<Builtin> {
    // rustc mangles the names of its allocator's entry points, but keeps them at the end.
    match name.rfind("__rust_").map_or(name, |start| &name[start..]) {
        "malloc" | "_Znwm" | "_Znam" | "_Znwj" | "_Znaj" | "__cxa_allocate_exception" => {
            builtin("pi", |machine, call| machine.allocate_heap(machine.number(call, 0)?).map(Reply::from))
        }
        "calloc" => builtin("pii", |machine, call| {
            let size = machine.number(call, 0)?.saturating_mul(machine.number(call, 1)?);
            let pointer = machine.allocate_heap(size)?;
            machine.cleared(pointer, size)
        }),
        "aligned_alloc" => {
            builtin("pii", |machine, call| machine.allocate_aligned(call, 1, 0).map(Reply::from))
        }
        "__rust_alloc" => {
            builtin("pii", |machine, call| machine.allocate_aligned(call, 0, 1).map(Reply::from))
        }
        "__rust_alloc_zeroed" => builtin("pii", |machine, call| {
            let pointer = machine.allocate_aligned(call, 0, 1)?;
            machine.cleared(pointer, machine.number(call, 0)?)
        }),
        "realloc" => builtin("ppi", |machine, call| {
            let new = machine.allocate_heap(machine.number(call, 1)?)?;
            machine.relocate(call.scalar(0), new)
        }),
        "__rust_realloc" => builtin("ppiii", |machine, call| {
            let new = machine.allocate_aligned(call, 3, 2)?;
            machine.relocate(call.scalar(0), new)
        }),
        "free" | "_ZdlPv" | "_ZdaPv" | "_ZdlPvm" | "_ZdaPvm" | "__rust_dealloc" | "__cxa_free_exception" => {
            builtin("vp", |machine, call| machine.free(call.scalar(0)).and(DONE))
        }
        _ => None,
    }
}

impl Machine<'_> {
    pub fn allocate_heap(&mut self, size: u64) -> Result<Scalar> {
        self.allocate_or_null(size, Align::BYTE)
    }

    fn allocate_aligned(&mut self, call: &Call, size: usize, align: usize) -> Result<Scalar> {
        self.allocate_or_null(self.number(call, size)?, Align::covering(self.number(call, align)?))
    }

    /// Only a request that no system could meet fails. Any other that is too large ends the run.
    fn allocate_or_null(&mut self, size: u64, align: Align) -> Result<Scalar> {
        const HOPELESS: u64 = 1 << 48;
        if size >= HOPELESS {
            self.choose()?;
            return Ok(self.null());
        }
        let id = self.allocate(Kind::Heap, size, align.max(Align::covering(16)))?;
        Ok(self.pointer_to(id, Type::POINTER))
    }

    fn cleared(&mut self, pointer: Scalar, size: u64) -> Result<Reply> {
        if !pointer.bits.is_zero() {
            self.fill(&pointer, &Scalar::new(8, 0), size, Align::BYTE)?;
        }
        Ok(pointer.into())
    }

    fn relocate(&mut self, old: &Scalar, new: Scalar) -> Result<Reply> {
        if let (Some(from), Some(to)) = (self.allocation(old)?, self.allocation(&new)?) {
            let length = self.memory[from].size.min(self.memory[to].size);
            self.copy((&new, Align::BYTE), (old, Align::BYTE), length, Overlap::Forbidden)?;
            self.free(old)?;
        }
        Ok(new.into())
    }

    /// The heap object that starts at `pointer`, unless that is null.
    fn allocation(&self, pointer: &Scalar) -> Result<Option<ObjectId>> {
        if self.require(pointer, "a pointer to free")? == 0 {
            return Ok(None);
        }
        match self.bounds(pointer, 0, "a release")? {
            (object, 0) if matches!(object.kind, Kind::Heap | Kind::Input) => Ok(Some(object.id)),
            _ => undefined("a pointer is freed that no allocator returned"),
        }
    }

    pub(super) fn free(&mut self, pointer: &Scalar) -> Result<()> {
        let Some(id) = self.allocation(pointer)? else { return Ok(()) };
        self.locate(pointer, self.memory[id].size, Align::BYTE, Touch::WRITE)?;
        self.memory.destroy(id);
        Ok(())
    }
}
