//! Keeps kernels short on a card that drives a display. Its driver ends a kernel after about 2 s on Windows and 5 s
//! under X, and with it every use of CUDA in the process.

use std::time::Duration;

use parking_lot::Mutex;

use crate::abi::gpu::Interface;
use crate::abi::{FOLD, Items};

/// What a kernel aims to take. Its items may then cost ten times what those before them did.
const TARGET: Duration = Duration::from_millis(200);
const GROWTH: usize = 4;
const WARP: usize = 32;
/// Items without loops differ little in cost, so their kernels may have this many waves. Others have one.
const STEADY_WAVES: usize = 16;

/// How many items one kernel may have. That starts at a warp for each multiprocessor, and follows the kernels' times.
pub struct Ramp {
    /// Every size is a multiple of this, and so of the blocks of a kernel that folds.
    unit: usize,
    most: usize,
    has_loops: bool,
    latest: Mutex<Latest>,
}

struct Latest {
    size: usize,
    /// Of the items that were last given out.
    end: i32,
}

impl Ramp {
    /// A wave is as many items as the GPU runs at once.
    pub fn of(multiprocessors: u32, wave: usize, interface: &Interface) -> Ramp {
        let block = if interface.folds { FOLD as usize } else { WARP };
        Ramp::new(block * multiprocessors.max(1) as usize, wave, interface.has_loops)
    }

    fn new(unit: usize, wave: usize, has_loops: bool) -> Ramp {
        let most = (if has_loops { wave } else { STEADY_WAVES * wave } / unit).max(1) * unit;
        Ramp { unit, most, has_loops, latest: Mutex::new(Latest { size: unit, end: -1 }) }
    }

    /// The most items for a kernel that begins at `first`. Loops may be longer in each launch, so with them it starts
    /// afresh unless the kernel continues the one before.
    pub fn size_at(&self, first: i32) -> usize {
        let latest = &mut *self.latest.lock();
        if self.has_loops && latest.end != first {
            latest.size = self.unit;
        }
        latest.size
    }

    pub fn begin(&self, items: &Items) {
        self.latest.lock().end = items.end;
    }

    /// `time` may include waits and copies, which only makes later kernels smaller.
    pub fn record(&self, items: &Items, time: Duration) {
        let fitting = (items.len() as f64 * TARGET.div_duration_f64(time)) as usize;
        let latest = &mut *self.latest.lock();
        // A few quick items, as at the end of a launch, say nothing against more.
        let size = fitting.min(latest.size.max(GROWTH * items.len()));
        latest.size = (size / self.unit * self.unit).clamp(self.unit, self.most);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes of a launch's first kernels, given what an item of each takes.
    fn sizes(ramp: &Ramp, micros_per_item: &[u64]) -> Vec<usize> {
        let mut first = 0;
        let run = |&micros: &u64| {
            let items = first..first + ramp.size_at(first) as i32;
            ramp.begin(&items);
            ramp.record(&items, Duration::from_micros(micros * items.len() as u64));
            first = items.end;
            items.len()
        };
        micros_per_item.iter().map(run).collect()
    }

    #[test]
    fn kernels_grow_while_they_are_short_and_shrink_when_they_are_not() {
        let ramp = Ramp::new(100, 5000, true);
        assert_eq!(sizes(&ramp, &[1, 1, 1, 1, 190, 190, 9000, 0]), [100, 400, 1600, 5000, 5000, 1000, 1000, 100]);
    }

    #[test]
    fn only_a_kernel_without_loops_keeps_its_size_for_the_next_launch() {
        let next = |has_loops| {
            let ramp = Ramp::new(100, 5000, has_loops);
            sizes(&ramp, &[1; 9]);
            ramp.size_at(0)
        };
        assert_eq!([next(true), next(false)], [100, 80_000]);
    }
}
