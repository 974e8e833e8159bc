//! The threads that work beside a launching one.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard, RwLock};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::stack::WORKER_STACK_BYTES;
use super::{Error, FloatMode};

/// How long a helper stays awake for more work. Launches and their slices often follow each other closely, and waking a
/// core takes about as long as this.
const LINGER: Duration = Duration::from_micros(200);

type Task = Box<dyn FnOnce() + Send>;

pub struct Helpers {
    pool: ThreadPool,
    queue: Mutex<Queue>,
    /// The queued tasks that no helper has claimed. Those that linger watch this, and leave the lock alone.
    unclaimed: AtomicUsize,
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<Task>,
    /// The helpers that have been woken, and those of them that are at no task.
    awake: usize,
    idle: usize,
    last_asked: Option<Instant>,
}

impl Helpers {
    pub fn start(count: usize) -> Result<Helpers, Error> {
        let pool = ThreadPoolBuilder::new().num_threads(count).thread_name(|n| format!("sunda-worker-{n}"));
        let pool = pool.stack_size(WORKER_STACK_BYTES).build();
        let pool = pool.map_err(|cause| Error(format!("no worker threads: {cause}")))?;
        Ok(Helpers { pool, queue: Mutex::default(), unclaimed: 0.into() })
    }

    pub fn count(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Whether a helper is awake, or this was asked so lately that one would have stayed awake since.
    pub fn are_in_demand(&self) -> bool {
        let (mut queue, now) = (self.queue.lock(), Instant::now());
        queue.last_asked.replace(now).is_some_and(|last| now - last < LINGER) || queue.idle > 0
    }

    /// Which of the helpers is calling.
    pub fn own_number() -> usize {
        rayon_core::current_thread_index().unwrap_or(0)
    }

    /// Wakes a helper only if none that lingers can take the task, since waking costs this thread microseconds too.
    pub fn post(&'static self, task: impl FnOnce() + Send + 'static) {
        let mut queue = self.queue.lock();
        queue.tasks.push_back(Box::new(task));
        self.unclaimed.fetch_add(1, Relaxed);
        self.wake(queue.tasks.len(), queue);
    }

    /// Has so many helpers linger, for work that is about to come.
    pub fn rouse(&'static self, count: usize) {
        self.wake(count, self.queue.lock());
    }

    fn wake(&'static self, wanted: usize, mut queue: MutexGuard<Queue>) {
        let woken = wanted.saturating_sub(queue.idle).min(self.count() - queue.awake);
        queue.awake += woken;
        queue.idle += woken;
        drop(queue);
        (0..woken).for_each(|_| self.pool.spawn(|| self.serve()));
    }

    fn serve(&self) {
        let _mode = FloatMode::of_java();
        while let Some(task) = self.await_task() {
            task();
            self.queue.lock().idle += 1;
        }
    }

    /// The caller counts as idle until this returns.
    fn await_task(&self) -> Option<Task> {
        let (since, claim) = (Instant::now(), || self.unclaimed.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1)));
        let mut has_claimed = claim().is_ok();
        while !has_claimed && since.elapsed() < LINGER {
            thread::yield_now();
            has_claimed = claim().is_ok();
        }
        let mut queue = self.queue.lock();
        // A task that was posted just now counts on this helper.
        has_claimed = has_claimed || claim().is_ok();
        queue.idle -= 1;
        queue.awake -= usize::from(!has_claimed);
        has_claimed.then(|| queue.tasks.pop_front().expect("each claim has a task"))
    }

    /// Does `work` on each of the parts, here and on at most so many helpers. It waits for no helper to start, since
    /// another launch may be keeping them all busy.
    pub fn share<T>(&'static self, most: usize, parts: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        let (parts, panic) = (Mutex::new(parts), Mutex::new(None));
        let drain = || {
            let all = || std::iter::from_fn(|| parts.lock().next()).for_each(&work);
            catch_unwind(AssertUnwindSafe(all)).unwrap_or_else(|payload| *panic.lock() = Some(payload))
        };
        // SAFETY: helpers call it only under a read lock, and it is taken away below. Nothing unwinds in between.
        let lent = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(&drain) };
        let offer = Arc::new(RwLock::new(Some(lent)));
        for offer in std::iter::repeat_n(offer.clone(), most.min(self.count())) {
            self.post(move || offer.read().iter().for_each(|drain| drain()));
        }
        drain();
        // A part ends sooner than a sleeping thread wakes.
        while offer.try_write().map(|mut offer| offer.take()).is_none() {
            thread::yield_now();
        }
        if let Some(payload) = panic.into_inner() {
            resume_unwind(payload);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, mpsc};

    use super::*;

    fn three() -> &'static Helpers {
        Box::leak(Box::new(Helpers::start(3).unwrap()))
    }

    #[test]
    fn shared_parts_run_side_by_side_and_have_ended_on_return() {
        let (mut parts, together) = ([0; 8], Barrier::new(4));
        three().share(3, parts.iter_mut(), |part| {
            together.wait();
            thread::sleep(Duration::from_millis(2));
            *part += 1;
        });
        assert_eq!(parts, [1; 8]);
    }

    #[test]
    fn no_task_is_lost_as_helpers_fall_asleep() {
        let (helpers, (done, ended), mut random) = (three(), mpsc::channel(), fastrand::Rng::with_seed(1));
        for _ in 0..500 {
            let (count, since, pause) = (random.usize(1..6), Instant::now(), LINGER.mul_f32(0.8 + 0.4 * random.f32()));
            while since.elapsed() < pause {}
            std::iter::repeat_n(done.clone(), count).for_each(|done| helpers.post(move || done.send(()).unwrap()));
            (0..count).for_each(|_| ended.recv_timeout(Duration::from_secs(60)).unwrap());
        }
    }

    #[test]
    fn busy_helpers_are_not_waited_for() {
        let (helpers, mut parts, busy) = (three(), [0; 8], Arc::new(Barrier::new(4)));
        let releases = [(); 3].map(|()| {
            let ((release, released), busy) = (mpsc::channel::<()>(), busy.clone());
            helpers.post(move || _ = (busy.wait(), released.recv()));
            release
        });
        busy.wait();
        helpers.share(3, parts.iter_mut(), |part| *part += 1);
        drop(releases);
        assert_eq!(parts, [1; 8]);
    }

    #[test]
    #[should_panic(expected = "on a helper")]
    fn a_helper_s_panic_reaches_the_caller() {
        let (caller, together) = (thread::current().id(), Barrier::new(2));
        three().share(1, 0..2, |_| {
            together.wait();
            assert!(thread::current().id() == caller, "on a helper");
        });
    }
}
