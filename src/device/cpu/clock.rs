//! A counter that a thread advances, so that kernels can see time pass with one load between groups.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::thread::{self, Thread};
use std::time::Duration;

use super::Error;

const TICK: Duration = Duration::from_millis(2);
/// The clock runs on for this many ticks after the last deadline, so that a stream of short launches need not wake it.
const IDLE_TICKS: i64 = 25;

#[derive(Default)]
struct Counters {
    now: AtomicI64,
    last_deadline: AtomicI64,
}

pub struct Clock {
    counters: &'static Counters,
    ticker: Thread,
}

impl Clock {
    pub fn start() -> Result<Clock, Error> {
        let counters: &'static Counters = Box::leak(Box::default());
        let tick = move || {
            loop {
                thread::park();
                while counters.now.load(Relaxed) < counters.last_deadline.load(Relaxed) + IDLE_TICKS {
                    thread::sleep(TICK);
                    counters.now.fetch_add(1, Relaxed);
                }
            }
        };
        let spawned = thread::Builder::new().name("sunda-clock".into()).spawn(tick);
        let ticker = spawned.map_err(|cause| Error(format!("no clock thread: {cause}")))?.thread().clone();
        Ok(Clock { counters, ticker })
    }

    pub fn now(&self) -> &AtomicI64 {
        &self.counters.now
    }

    /// The reading that the clock will have after `duration`, or up to a tick sooner.
    pub fn deadline(&self, duration: Duration) -> i64 {
        let deadline = self.now().load(Relaxed) + duration.div_duration_f32(TICK).ceil() as i64;
        if self.counters.last_deadline.load(Relaxed) < deadline {
            self.counters.last_deadline.fetch_max(deadline, Relaxed);
            self.ticker.unpark();
        }
        deadline
    }
}
