//! Process-wide counters.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// In the order that `Native.counters` documents.
#[derive(Clone, Copy)]
pub enum Counter {
    CpuLaunches,
    CpuItems,
    ItemsHandedBack,
    KernelsCompiled,
    CompileNanos,
    PtxLaunches,
    PtxItems,
    HsailLaunches,
    HsailItems,
    BytesToDevice,
    BytesToHost,
    /// This and the next move only while launches are timed.
    KernelNanos,
    CopyNanos,
}

const COUNT: usize = Counter::CopyNanos as usize + 1;

static COUNTERS: [AtomicU64; COUNT] = [const { AtomicU64::new(0) }; COUNT];

impl Counter {
    pub fn add(self, amount: u64) {
        COUNTERS[self as usize].fetch_add(amount, Relaxed);
    }
}

pub fn counters() -> [u64; COUNT] {
    COUNTERS.each_ref().map(|counter| counter.load(Relaxed))
}
