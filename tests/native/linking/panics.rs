//! A panic runs destructors on its way, through the standard library's frames too, and is caught.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

static DROPPED: AtomicUsize = AtomicUsize::new(0);

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        DROPPED.fetch_add(1, Ordering::Release);
    }
}

#[inline(never)]
fn descend(depth: usize, items: &[usize]) -> usize {
    let _guard = Guard;
    if depth == 0 { items[black_box(9)] } else { descend(depth - 1, items) + 1 }
}

fn main() {
    let caught = std::panic::catch_unwind(|| descend(black_box(4), &[1, 2]));
    assert!(caught.unwrap_err().downcast::<String>().unwrap().contains("index is 9"));
    assert_eq!(DROPPED.load(Ordering::Acquire), 5);
}
