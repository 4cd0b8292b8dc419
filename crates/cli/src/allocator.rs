//! The process's allocator: mimalloc for small blocks, and the system's for large ones.
//!
//! Threads free the small blocks that others allocated, for which the system's allocator makes them wait on each other.
//! But mimalloc keeps each size apart, so an array that grows leaves memory behind in every size that it passes through.
//! With the large blocks in a heap that joins them again, midge needs a fifth less memory and is no slower.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

/// The most bytes in a small block.
const LARGEST_SMALL: usize = 2048;

/// Chooses an allocator by the size of the block.
pub struct BySize;

#[inline]
fn is_small(size: usize) -> bool {
    size <= LARGEST_SMALL
}

#[allow(unsafe_code, reason = "no allocator can be written without it")]
// SAFETY: a block comes back with the size that it was given out with, and so goes to the allocator that made it. Each call
// passes its caller's promises on unchanged.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { if is_small(layout.size()) { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe {
            if is_small(layout.size()) { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            if is_small(layout.size()) {
                MiMalloc.dealloc(block, layout)
            } else {
                System.dealloc(block, layout)
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !is_small(layout.size()) && !is_small(size) {
            return unsafe { System.realloc(block, layout, size) };
        }
        // SAFETY: the caller promises that `size` makes a valid layout with this alignment. The two blocks are distinct,
        // and both have as many bytes as are copied.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
