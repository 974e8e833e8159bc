//! What earlier launches of a kernel took, and so how long its chunks should be.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// How long a chunk may take from being queued to being merged. Teardown waits for no more than that.
const SLICE: Duration = Duration::from_millis(50);
/// At 25 GB/s.
const PICOS_PER_BYTE: u64 = 40;
/// A kernel that takes less than one part in this many of its copies' time is not worth hiding behind them.
const COPIES_TO_KERNEL: u64 = 4;
/// Events cost each step some microseconds, so only one launch in this many is timed.
const SAMPLING: u64 = 16;

pub struct Pace {
    /// What the last chunk took for each wave, copies included.
    nanos_per_wave: AtomicU64,
    /// The card's own time for an item, in the last launch that was timed.
    picos_per_item: AtomicU64,
    launches: AtomicU64,
}

impl Default for Pace {
    /// Until it has been measured, a kernel is taken to be slow.
    fn default() -> Pace {
        Pace { nanos_per_wave: u64::MAX.into(), picos_per_item: u64::MAX.into(), launches: 0.into() }
    }
}

impl Pace {
    pub fn waves_in_a_slice(&self) -> usize {
        (SLICE.as_nanos() as u64 / self.nanos_per_wave.load(Relaxed).max(1)).max(1) as usize
    }

    pub fn record_chunk(&self, waves: usize, time: Duration) {
        if let Some(nanos) = (time.as_nanos() as u64).checked_div(waves as u64) {
            self.nanos_per_wave.store(nanos, Relaxed);
        }
    }

    /// Whether a launch that copies so much for each item gains by short chunks, whose copies overlap other kernels.
    pub fn gains_by_overlap(&self, bytes_per_item: usize) -> bool {
        self.picos_per_item.load(Relaxed) > bytes_per_item as u64 * PICOS_PER_BYTE / COPIES_TO_KERNEL
    }

    /// Counts a launch for which that matters, and says whether to time it. The first pays for the card's waking up, so
    /// the second is timed too.
    pub fn take_sample(&self) -> bool {
        let count = self.launches.fetch_add(1, Relaxed);
        count == 1 || count.is_multiple_of(SAMPLING)
    }

    pub fn record_kernels(&self, items: u64, time: Duration) {
        self.picos_per_item.store((time.as_nanos() as u64).saturating_mul(1000) / items, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_kernel_that_is_known_to_be_brief_beside_its_copies_runs_in_one_piece() {
        let pace = Pace::default();
        assert!(pace.gains_by_overlap(8) && pace.waves_in_a_slice() == 1);
        pace.record_kernels(1_000_000, Duration::from_micros(50));
        assert_eq!([1, 4, 8].map(|bytes| pace.gains_by_overlap(bytes)), [true, true, false]);
        assert_eq!(Vec::from_iter((0..40).filter(|_| pace.take_sample())), [0, 1, 16, 32]);
    }
}
