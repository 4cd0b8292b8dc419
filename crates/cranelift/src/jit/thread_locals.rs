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

    fn copy(&self) -> *mut u8 {
        let room = vec![0; self.size + self.align].leak();
        let start = room.as_ptr().align_offset(self.align);
        // SAFETY: the contents live as long as the template, and nothing writes them.
        let contents = unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.contents), self.size)
        };
        room[start..][..self.size].copy_from_slice(contents);
        room[start..].as_mut_ptr()
    }
}

/// The current thread's copy of a variable.
pub(super) extern "C" fn find(template: &Template) -> *mut u8 {
    thread_local! {
        // Never freed, since the program's exit handlers run after Rust's destructors and may still use the copies.
        static COPIES: ManuallyDrop<RefCell<FxHashMap<u64, *mut u8>>> = ManuallyDrop::default();
    }
    COPIES.with(|copies| *copies.borrow_mut().entry(template.identity).or_insert_with(|| template.copy()))
}
