//! Noticing forks, and keeping state that a child must not inherit.
//!
//! Nothing here waits on a lock or a `Once` that another thread may hold: that thread does not exist in a child.

use std::fmt;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::time::Duration;

static GENERATION: AtomicU64 = AtomicU64::new(1);
static WATCHING: AtomicBool = AtomicBool::new(false);
static HOLDS: AtomicUsize = AtomicUsize::new(0);
static FORKS_PENDING: AtomicUsize = AtomicUsize::new(0);

const POLL: Duration = Duration::from_micros(100);

/// A number, never zero, that changes in a forked child and after a restore. Read it before making state.
pub fn generation() -> u64 {
    watch();
    GENERATION.load(Relaxed)
}

/// Whether state made in `generation` is this process's own.
#[inline(always)]
pub(crate) fn is_current(generation: u64) -> bool {
    GENERATION.load(Relaxed) == generation
}

pub(crate) fn begin_generation() {
    GENERATION.fetch_add(1, SeqCst);
}

/// Racing threads may each register the handlers, which is harmless: they only count.
fn watch() {
    if WATCHING.load(Acquire) {
        return;
    }
    #[cfg(all(unix, not(miri)))]
    {
        extern "C" fn before() {
            FORKS_PENDING.fetch_add(1, SeqCst);
            while HOLDS.load(SeqCst) > 0 {
                std::thread::sleep(POLL);
            }
        }
        extern "C" fn in_parent() {
            FORKS_PENDING.fetch_sub(1, SeqCst);
        }
        extern "C" fn in_child() {
            FORKS_PENDING.store(0, SeqCst);
            HOLDS.store(0, SeqCst);
            begin_generation();
        }
        // SAFETY: the handlers are plain functions, and the child's touches nothing but atomics.
        let status = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        assert_eq!(status, 0, "no memory to register a fork handler");
    }
    WATCHING.store(true, Release);
}

/// While it lives, no thread can fork. Its owner must not wait for another: a fork that came between would stop both.
pub(super) struct Hold(());

impl Hold {
    pub fn take() -> Self {
        watch();
        loop {
            // Each side announces itself before it looks at the other, so they cannot both go ahead.
            HOLDS.fetch_add(1, SeqCst);
            let hold = Self(());
            if FORKS_PENDING.load(SeqCst) == 0 {
                return hold;
            }
            drop(hold);
            std::thread::sleep(POLL);
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        HOLDS.fetch_sub(1, SeqCst);
    }
}

/// Runs `work` while no thread can fork, so that a child never inherits it half done.
///
/// Calls must not nest, and `work` must not call [`spawn`](super::thread::spawn).
pub fn hold_forks<T>(work: impl FnOnce() -> T) -> T {
    let _hold = Hold::take();
    work()
}

/// A value that each process makes for itself.
///
/// One that was inherited or replaced is leaked, never dropped: its locks may be held by threads that are gone,
/// its sockets are still the parent's, and references to it may be alive.
pub struct ForkLocal<T> {
    entry: AtomicPtr<Entry<T>>,
    /// Makes this `Send` and `Sync` only where sharing and dropping a `T` on any thread is sound.
    owns: PhantomData<std::sync::Arc<T>>,
}

struct Entry<T> {
    generation: u64,
    value: T,
}

impl<T> ForkLocal<T> {
    /// Holds nothing yet.
    pub const fn new() -> Self {
        Self { entry: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }

    /// This process's value, if it has made one.
    #[inline(always)]
    pub fn get(&self) -> Option<&T> {
        self.peek(self.entry.load(Acquire))
    }

    /// This process's value. Racing threads may each call `make`; all but one result are dropped unseen.
    #[inline(always)]
    pub fn get_or_init(&self, make: impl FnMut() -> T) -> &T {
        self.get().unwrap_or_else(|| self.replace(None, make))
    }

    /// Puts a new value in place of `outdated`, unless another thread already has. Returns the one in place.
    #[cold]
    pub(crate) fn replace(&self, outdated: Option<&T>, mut make: impl FnMut() -> T) -> &T {
        loop {
            let old = self.entry.load(Acquire);
            if let Some(value) = self.peek(old).filter(|&value| !outdated.is_some_and(|o| ptr::eq(o, value)))
            {
                return value;
            }
            let new = Box::into_raw(Box::new(Entry { generation: generation(), value: make() }));
            if self.entry.compare_exchange(old, new, AcqRel, Acquire).is_err() {
                // SAFETY: `new` came from a box just above, and no other thread has seen it.
                drop(unsafe { Box::from_raw(new) });
            }
        }
    }

    #[inline(always)]
    fn peek(&self, entry: *mut Entry<T>) -> Option<&T> {
        // SAFETY: `entry` was loaded from `self.entry`, and what is published there is freed only by `drop`.
        unsafe { entry.as_ref() }.filter(|entry| is_current(entry.generation)).map(|entry| &entry.value)
    }
}

impl<T> Default for ForkLocal<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for ForkLocal<T> {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: the entry came from a box, and `&mut self` shows that no reference to it is left.
            drop(unsafe { Box::from_raw(*self.entry.get_mut()) });
        }
    }
}

impl<T> fmt::Debug for ForkLocal<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ForkLocal").finish_non_exhaustive()
    }
}
