//! Forking while idwell's threads start and end. It slows the allocator, so it has a test binary to itself.
#![cfg(unix)]
#![allow(unsafe_code)]

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::channel;
use std::time::Duration;

use common::in_child;
use idwell::internal::process::spawn;

const NAME: &str = "a name of a length that nothing else has here";

/// Pauses as a thread's name is freed, which the standard library does under its lock as the thread ends.
struct SlowToFreeNames;

// SAFETY: every call is passed on to the system's allocator as it came.
unsafe impl GlobalAlloc for SlowToFreeNames {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if layout.size() == NAME.len() {
            std::thread::sleep(Duration::from_millis(2));
        }
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: SlowToFreeNames = SlowToFreeNames;

fn answer_of_a_thread() -> String {
    let (answer, answered) = channel();
    spawn(NAME, move || answer.send("started").unwrap()).unwrap();
    answered.recv().unwrap().into()
}

#[test]
fn a_child_forked_while_threads_end_can_start_its_own() {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    let churn = || {
        while !IS_DONE.load(Relaxed) {
            answer_of_a_thread();
        }
    };
    spawn("churn", churn).unwrap();
    for _ in 0..30 {
        assert_eq!(in_child(answer_of_a_thread), "started");
    }
    IS_DONE.store(true, Relaxed);
}
