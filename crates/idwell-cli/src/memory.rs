//! Ending with a message and an exit status when memory runs out, where Rust would abort.
//!
//! `audit` and `backfill` keep every row, and allocate in too many places, the standard library's sorts among them,
//! for each to be checked.
#![allow(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

use crate::failure::Status;

#[global_allocator]
static ALLOCATOR: EndsWhenFull = EndsWhenFull;

struct EndsWhenFull;

// SAFETY: every call goes to the system's allocator unchanged, and none unwinds.
unsafe impl GlobalAlloc for EndsWhenFull {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract, which is the same.
        checked(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for `alloc`; the block came from the system's allocator.
        checked(unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as for `realloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() { give_up() } else { block }
}

/// It must not allocate, and standard error has no buffer.
#[cold]
fn give_up() -> ! {
    let message = "error: out of memory\n  help: audit and backfill keep every row in memory; split the file by time, \
                   or allow more\n";
    // The lock is held until the exit, so other threads that run out cannot repeat the message.
    let mut stderr = std::io::stderr().lock();
    stderr.write_all(message.as_bytes()).ok();
    std::process::exit(Status::Unavailable as i32)
}
