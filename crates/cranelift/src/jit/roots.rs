//! Finding the managed pointers of a running program, for its collector.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::{Arc, Mutex, MutexGuard};

use super::host::Host;
use super::member::Member;
use crate::error::Error;

/// The unwinder's view of one frame.
type Frame = *mut c_void;
type Visit = extern "C" fn(Frame, *mut c_void) -> c_int;

/// The *roots* of a [`Jit`](super::Jit)'s program: the words that hold its [managed pointers](midge_ir::Type::MANAGED).
///
/// A collector may read and write each of them. One may hold null, or anything else that the program stores in a managed pointer,
/// such as a tagged integer. Clones share one table, which follows all later definitions.
#[derive(Clone)]
pub struct Roots(Arc<Shared>);

struct Shared {
    table: Mutex<Table>,
    backtrace: unsafe extern "C" fn(Visit, *mut c_void) -> c_int,
    /// Where a frame's call returns to, and its stack pointer at that call.
    registers: [unsafe extern "C" fn(Frame) -> usize; 2],
}

#[derive(Default)]
struct Table {
    /// The functions that have roots, by their addresses.
    functions: BTreeMap<usize, Arc<Member>>,
    variables: Vec<usize>,
}

/// Some functions in the table, which leave it when this is dropped.
pub(super) struct Registration(Roots, Vec<usize>);

impl Drop for Registration {
    fn drop(&mut self) {
        self.1.iter().for_each(|address| drop(self.0.table().functions.remove(address)));
    }
}

impl Roots {
    pub(super) fn new(host: &Host) -> Result<Self, Error> {
        // SAFETY: these are the types of the unwinder's routines.
        let (backtrace, registers) = unsafe {
            (
                host.typed_routine("_Unwind_Backtrace")?,
                [host.typed_routine("_Unwind_GetIP")?, host.typed_routine("_Unwind_GetCFA")?],
            )
        };
        Ok(Self(Arc::new(Shared { table: Mutex::default(), backtrace, registers })))
    }

    /// The roots in the frames of the current thread, from the innermost out. They are valid until the caller returns to compiled code.
    ///
    /// The walk passes through the frames of other code too, all of which must have unwind tables.
    pub fn in_frames(&self) -> Vec<*mut usize> {
        extern "C" fn visit(frame: Frame, walk: *mut c_void) -> c_int {
            // SAFETY: `walk` is what was passed below, and the unwinder has made `frame`.
            unsafe {
                let (shared, calls) = &mut *walk.cast::<(&Shared, Vec<[usize; 2]>)>();
                calls.push(shared.registers.map(|register| register(frame)));
            }
            0
        }
        let mut walk = (&*self.0, Vec::<[usize; 2]>::new());
        // SAFETY: `visit` expects this argument.
        unsafe { (self.0.backtrace)(visit, (&raw mut walk).cast()) };
        let (table, mut roots) = (self.table(), Vec::new());
        for [returns_to, stack] in walk.1 {
            // A call that does not return may be the last instruction.
            if let Some((start, member)) = table.functions.range(..returns_to).next_back()
                && returns_to - start <= member.routine.code.bytes.len()
            {
                let offsets = member.routine.stack_map.roots_at((returns_to - start) as u32);
                roots.extend(
                    offsets.map(|offset| {
                        std::ptr::with_exposed_provenance_mut::<usize>(stack + offset as usize)
                    }),
                );
            }
        }
        roots
    }

    /// The roots in the program's global variables. They are valid for as long as its [`Jit`](super::Jit) or any code lives.
    pub fn in_variables(&self) -> Vec<*mut usize> {
        self.table().variables.iter().map(|&address| std::ptr::with_exposed_provenance_mut(address)).collect()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.table.lock().expect("nothing panics with the lock held")
    }

    pub(super) fn register<'a>(
        &self,
        functions: impl Iterator<Item = (usize, &'a Arc<Member>)>,
    ) -> Registration {
        let with_roots = functions.filter(|(_, member)| !member.routine.stack_map.is_empty());
        let addresses = with_roots.map(|(address, member)| {
            self.table().functions.insert(address, Arc::clone(member));
            address
        });
        Registration(self.clone(), addresses.collect())
    }

    pub(super) fn add_variables(&self, roots: &[usize]) {
        self.table().variables.extend(roots);
    }
}
