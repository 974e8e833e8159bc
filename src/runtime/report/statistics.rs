//! Process-wide counters. Those that Flight Recorder reports go to the journal too.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::journal::{self, Note};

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
    /// Those of the CPU's items that a tuned variant started.
    TunedItems,
    /// What the CPU took to make sure that a trial would be quick, where it was.
    VettingNanos,
    /// Those of the CPU's items that ran in a nest.
    NestItems,
}

const COUNT: usize = Counter::NestItems as usize + 1;

static COUNTERS: [AtomicU64; COUNT] = [const { AtomicU64::new(0) }; COUNT];

impl Counter {
    pub fn add(self, amount: u64) {
        COUNTERS[self as usize].fetch_add(amount, Relaxed);
        match self {
            Counter::CompileNanos => journal::add_compile_time(Duration::from_nanos(amount)),
            Counter::BytesToDevice => journal::note(|| Note::Copy { direction: "to card", bytes: amount }),
            Counter::BytesToHost => journal::note(|| Note::Copy { direction: "from card", bytes: amount }),
            _ => {}
        }
    }
}

pub fn counters() -> [u64; COUNT] {
    COUNTERS.each_ref().map(|counter| counter.load(Relaxed))
}
