//! The threads that work beside a launching one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::Error;

/// How long a helper stays awake for more work. Launches and their slices often follow each other closely, and waking a
/// core takes about as long as this.
const LINGER: Duration = Duration::from_micros(200);

pub struct Helpers {
    pool: ThreadPool,
    /// The tasks that no helper has started.
    waiting: AtomicUsize,
}

impl Helpers {
    pub fn start(count: usize) -> Result<Helpers, Error> {
        let pool = ThreadPoolBuilder::new().num_threads(count).thread_name(|n| format!("sunda-worker-{n}")).build();
        Ok(Helpers { pool: pool.map_err(|cause| Error(format!("no worker threads: {cause}")))?, waiting: 0.into() })
    }

    pub fn count(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub fn post(&'static self, task: impl FnOnce() + Send + 'static) {
        self.waiting.fetch_add(1, Relaxed);
        self.pool.spawn(move || {
            self.waiting.fetch_sub(1, Relaxed);
            task();
            let done = Instant::now();
            while self.waiting.load(Relaxed) == 0 && done.elapsed() < LINGER {
                thread::yield_now();
            }
        });
    }
}
