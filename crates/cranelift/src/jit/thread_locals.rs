//! Thread-local variables, which the system's loader cannot provide for code that it did not load.
//!
//! Compiled code passes a [`Template`] to [`find`], as it would pass the loader's record to the C library.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use crate::data::Contents;

/// What each thread's copy of a variable starts as.
pub(super) struct Template {
    /// Unlike the template's address, this is never used again for a variable of a later program.
    identity: u64,
    contents: usize,
    size: usize,
    align: usize,
}

impl Template {
    /// A template whose `contents` will be at `address`.
    pub fn new(address: usize, contents: &Contents) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let identity = MADE.fetch_add(1, Ordering::Relaxed);
        Self {
            identity,
            contents: address,
            size: contents.size as usize,
            align: contents.chunk.align as usize,
        }
    }

    fn copy(&self) -> Instance {
        let mut room = vec![0; self.size + self.align];
        let start = room.as_ptr().align_offset(self.align);
        // SAFETY: the contents live as long as the template, and nothing writes them.
        let contents = unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.contents), self.size)
        };
        room[start..][..self.size].copy_from_slice(contents);
        (room, start)
    }
}

/// One thread's copy of a variable, and the offset at which it starts.
type Instance = (Vec<u8>, usize);

thread_local! {
    // Rust would drop these too early: before the program's own destructors and exit handlers, which may still use them.
    static COPIES: ManuallyDrop<RefCell<FxHashMap<u64, Instance>>> = ManuallyDrop::default();
}

/// The current thread's copy of a variable.
pub(super) extern "C" fn find(template: &Template) -> *mut u8 {
    COPIES.with(|copies| {
        let mut copies = copies.borrow_mut();
        #[cfg(unix)]
        if copies.is_empty() {
            exit::free_after(exit::ROUNDS);
        }
        let (room, start) = copies.entry(template.identity).or_insert_with(|| template.copy());
        room.as_mut_ptr().wrapping_add(*start)
    })
}

/// Frees a thread's copies when it ends, in the last of the rounds in which the system runs the destructors of its keys.
#[cfg(unix)]
mod exit {
    use std::ffi::c_void;
    use std::sync::LazyLock;

    /// POSIX promises so many.
    pub const ROUNDS: usize = 4;

    static KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: the destructor has the right type, and takes its argument for a number.
        assert_eq!(
            unsafe { libc::pthread_key_create(&mut key, Some(count_down)) },
            0,
            "the process has no key left"
        );
        key
    });

    pub fn free_after(rounds: usize) {
        // SAFETY: the key has been created, and is never deleted.
        unsafe { libc::pthread_setspecific(*KEY, std::ptr::without_provenance(rounds)) };
    }

    extern "C" fn count_down(rounds: *mut c_void) {
        match rounds.addr() {
            1 => drop(super::COPIES.with(|copies| copies.take())),
            rounds => free_after(rounds - 1),
        }
    }
}
