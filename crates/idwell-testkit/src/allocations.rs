//! Counting what one thread allocates, and what the whole process keeps.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

static IN_USE: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static COUNT: Cell<u64> = const { Cell::new(0) };
}

/// The `#[global_allocator]` of a test binary that calls [`allocations`] or [`bytes_in_use`].
#[derive(Debug)]
pub struct CountingAllocator;

// SAFETY: the system's allocator does all the work. The trait's other methods go through these two.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        IN_USE.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(block, layout) }
    }
}

/// How often this thread allocates in so many `calls` of `work`, after a first call that may set things up.
pub fn allocations<T>(calls: usize, mut work: impl FnMut() -> T) -> u64 {
    black_box(work());
    let start = COUNT.get();
    black_box(Box::new(0u8));
    assert_eq!(COUNT.get(), start + 1, "CountingAllocator is not the global allocator");
    for _ in 0..calls {
        black_box(work());
    }
    COUNT.get() - start - 1
}

/// How much all threads together have allocated and not freed.
pub fn bytes_in_use() -> usize {
    let bytes = IN_USE.load(Relaxed);
    assert!(bytes > 0, "CountingAllocator is not the global allocator");
    bytes
}
