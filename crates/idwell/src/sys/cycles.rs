//! The processor's cycle counter, where there is one that runs at a constant rate.

/// The counter's value. It means something only where [`is_steady`] holds.
#[inline(always)]
pub(super) fn read() -> u64 {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: every x86-64 processor has `rdtsc`, and it touches no memory.
    return unsafe { std::arch::x86_64::_rdtsc() };

    #[cfg(all(target_arch = "aarch64", target_os = "linux", not(miri)))]
    {
        let count: u64;
        // SAFETY: Linux lets every process read the virtual counter, and the read touches no memory.
        unsafe {
            std::arch::asm!("mrs {}, cntvct_el0", out(reg) count, options(nomem, nostack, preserves_flags))
        };
        return count;
    }

    #[allow(unreachable_code)]
    0
}

/// Whether the counter keeps its rate through frequency changes and idle states.
pub(super) fn is_steady() -> bool {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    {
        use std::arch::x86_64::__cpuid;
        use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

        // A hypervisor traps `cpuid`, so the answer is kept: 0 unknown, 1 no, 2 yes.
        static ANSWER: AtomicU8 = AtomicU8::new(0);
        if ANSWER.load(Relaxed) == 0 {
            // SAFETY: every x86-64 processor has `cpuid`. Newer compilers declare it safe.
            #[allow(unused_unsafe)]
            let invariant =
                unsafe { __cpuid(0x8000_0000).eax >= 0x8000_0007 && __cpuid(0x8000_0007).edx & 1 << 8 != 0 };
            ANSWER.store(1 + u8::from(invariant), Relaxed);
        }
        return ANSWER.load(Relaxed) == 2;
    }

    #[allow(unreachable_code)]
    {
        cfg!(all(target_arch = "aarch64", target_os = "linux", not(miri)))
    }
}
