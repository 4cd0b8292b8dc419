//! What compiled code calls: the allocator with its collector, `print`, and the handlers of failed checks.
//!
//! The collector is Cheney's. It copies each live object to a new space, and changes every pointer to it.

#![allow(unsafe_code, reason = "the collector follows the program's pointers")]

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::{CStr, c_char};

use anyhow::Result;
use midge_cranelift::{Jit, Roots};
use midge_frontend::{Allocator, Check, ModuleBuilder, Prototype, Returns};
use midge_ir::{Global, Type};

/// The words before an object, which only the runtime sees: its own words, its shape and its owner.
const HEADER: usize = 3;
/// The size of an object that has been copied. Its shape is then its new address.
const MOVED: usize = usize::MAX;

/// The runtime's functions.
#[derive(Clone, Copy)]
pub struct Runtime {
    pub allocate: Global,
    pub print: Global,
    pub fail: Global,
}

struct Heap {
    /// It never grows beyond its capacity, so only a collection moves an object.
    space: Vec<usize>,
    roots: Roots,
    /// The words that are left free after a collection, besides those that are asked for.
    slack: fn(usize) -> usize,
    allocations: u64,
}

thread_local!(static HEAP: RefCell<Option<Heap>> = const { RefCell::new(None) });

fn with_heap<T>(work: impl FnOnce(&mut Heap) -> T) -> T {
    HEAP.with_borrow_mut(|heap| work(heap.as_mut().expect("the runtime has been installed")))
}

/// Declares the runtime. If it `is_stressed`, every allocation moves every object.
pub fn install(unit: &mut ModuleBuilder, jit: &mut Jit, is_stressed: bool) -> Result<Runtime> {
    let slack: fn(usize) -> usize = if is_stressed { |_| 0 } else { |live| live + (1 << 16) };
    HEAP.set(Some(Heap { space: Vec::new(), roots: jit.roots(), slack, allocations: 0 }));
    let mut provide = |name, address, prototype| {
        jit.provide(name, address);
        unit.declare_function(name, &prototype)
    };
    let (int, failing) =
        (Type::I64, |params| Prototype::new(Type::VOID, params).returning(Returns::Never).cold());
    let allocate = provide("allocate", allocate as _, Prototype::new(Type::MANAGED, &[int; 3]))?;
    let print = provide("print", print as _, Prototype::new(Type::VOID, &[int]))?;
    let fail = provide("fail", fail as _, failing(&[Type::POINTER, Type::I64, Type::I64]))?;
    let outside = provide("outside", outside as _, failing(&[Type::I64; 2]))?;
    let unassigned = provide("unassigned", unassigned as _, failing(&[Type::POINTER]))?;
    unit.mark_allocator(allocate, Allocator::default())?;
    unit.on_failure(Check::InBounds, outside)?;
    unit.on_failure(Check::Assigned, unassigned)?;
    unit.set_exception_type(Type::MANAGED)?;
    Ok(Runtime { allocate, print, fail })
}

/// The `shape` of an object in which a word that is no pointer is followed by any number of `element`s. It has a bit for each word
/// of an element, which is set for a pointer, and then one more.
pub fn shape(unit: &ModuleBuilder, element: Type) -> Result<i64> {
    let types = &unit.module().types;
    let words = types.size(element).unwrap_or(0) / 8;
    anyhow::ensure!(words < 63, "{} is too large for the heap", unit.type_name(element));
    Ok(types.managed_offsets(element).iter().fold(1 << words, |shape, offset| shape | 1 << (offset / 8)))
}

extern "C" fn allocate(bytes: usize, shape: usize, owner: usize) -> *mut usize {
    with_heap(|heap| {
        let words = bytes.div_ceil(8);
        if heap.space.capacity() - heap.space.len() < HEADER + words || (heap.slack)(0) == 0 {
            heap.collect(HEADER + words);
        }
        heap.allocations += 1;
        heap.space.extend([words, shape, owner]);
        let start = heap.space.len();
        heap.space.resize(start + words, 0);
        heap.space.as_mut_ptr().wrapping_add(start)
    })
}

/// How many objects have been allocated.
pub fn allocations() -> u64 {
    with_heap(|heap| heap.allocations)
}

/// Collects, and gives the owners of the objects that are left.
pub fn live_owners() -> HashSet<usize> {
    with_heap(|heap| heap.collect(0))
}

impl Heap {
    fn collect(&mut self, wanted: usize) -> HashSet<usize> {
        let mut new = Vec::with_capacity(self.space.len() + wanted + (self.slack)(self.space.len() / 4));
        for root in self.roots.in_frames().into_iter().chain(self.roots.in_variables()) {
            // SAFETY: a root holds null, a tagged integer or an object of the old space.
            unsafe { *root = forward(*root, &mut new) };
        }
        let (mut next, mut owners) = (0, HashSet::new());
        while let Some(&[words, shape, owner]) = new[next..].first_chunk() {
            for word in (1..words).filter(|word| shape >> ((word - 1) % shape.ilog2() as usize) & 1 == 1) {
                // SAFETY: the shape says that this word is a managed pointer.
                new[next + HEADER + word] = unsafe { forward(new[next + HEADER + word], &mut new) };
            }
            owners.insert(owner);
            next += HEADER + words;
        }
        // A pointer that has been missed then leads to nonsense at once.
        std::mem::replace(&mut self.space, new).fill(MOVED - 1);
        owners
    }
}

/// The address that `value` has in the `new` space, which has room for its object.
///
/// # Safety
/// `value` must be null, odd, or the address of an object in the old space.
unsafe fn forward(value: usize, new: &mut Vec<usize>) -> usize {
    if value == 0 || value % 2 == 1 {
        return value;
    }
    let header = std::ptr::with_exposed_provenance_mut::<usize>(value).wrapping_sub(HEADER);
    // SAFETY: the object has a header, which gives its size.
    unsafe {
        if *header != MOVED {
            let address = new.as_mut_ptr().wrapping_add(new.len() + HEADER).expose_provenance();
            new.extend_from_slice(std::slice::from_raw_parts(header, HEADER + *header));
            (*header, *header.add(1)) = (MOVED, address);
        }
        *header.add(1)
    }
}

extern "C" fn print(number: i64) {
    println!("{number}");
}

/// Stops the statement with a panic, which unwinds through the compiled code to the REPL.
fn stop(message: String) -> ! {
    std::panic::resume_unwind(Box::new(message))
}

fn text(string: *const c_char) -> String {
    // SAFETY: the compiler passes only its own strings.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into()
}

extern "C-unwind" fn fail(format: *const c_char, first: i64, second: i64) -> ! {
    stop(text(format).replace("{0}", &first.to_string()).replace("{1}", &second.to_string()))
}

extern "C-unwind" fn outside(index: i64, length: i64) -> ! {
    stop(format!("index {index} is outside 0..{length}"))
}

extern "C-unwind" fn unassigned(name: *const c_char) -> ! {
    stop(format!("`{}` has no value", text(name)))
}
