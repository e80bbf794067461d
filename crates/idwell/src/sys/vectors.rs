//! Running plain loops with wider vectors than the build may assume.

/// Runs `work`, compiled for AVX2 if the processor has it. Only what is inlined gains, so mark it `#[inline(always)]`.
#[inline(always)]
pub(crate) fn widest(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(work) };
    }
    work();
}
