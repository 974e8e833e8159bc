//! One slice on all cores. Threads claim chunks until the items or the time run out: by [`affinity`] if the launch is
//! short, and otherwise lowest items first.
//!
//! The launching thread never waits for a helper to start, only for those that have started to finish. So launches
//! from many threads at once share the helpers and cannot block each other.
//!
//! An item that outlasts the slice parks its thread. Once every thread is parked or done, the launching thread lets the
//! collector in, from inside its own kernel if need be, and all go on with their pointers moved.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::block::Block;
use super::llvm::Entry;
use super::nursery::{Evacuator, Nursery};
use super::safepoint::{self, Relocation};
use super::workspace::{News, Workspace};
use super::{Compiled, Cpu, affinity, worker};
use crate::abi::cpu::{Decline, Granule, Records, Room};
use crate::abi::nursery::Survivors;
use crate::abi::{DeoptRecord, FOLD, Items};
use crate::device::eden::Eden;
use crate::device::{Helpers, Pause, Progress, Slice, put_back, take_front};

/// How long a chunk should take: so long that threads seldom work on the same cache lines, yet well within a slice.
const CHUNK_PICOS: u64 = 800_000_000;
/// Work that takes less than this is over before a sleeping helper could join in.
const WORTH_WAKING_PICOS: u64 = 30_000_000;
/// The same for one that is awake.
const WORTH_SHARING_PICOS: u64 = 6_000_000;
/// How long the launching thread watches for the helpers to finish before it sleeps.
const SPIN: Duration = Duration::from_micros(100);

struct Job {
    cpu: &'static Cpu,
    entry: Entry,
    records: Arc<Records>,
    block: Block,
    eden: Option<Arc<Eden>>,
    duration: Duration,
    threads: u64,
    /// Chunks are multiples of this many items.
    granule: u64,
    /// The items, if each thread has a share of them.
    shared_out: Option<Items>,
    max_deopts: usize,
    queue: Mutex<Queue>,
    /// Changed only under the queue's lock.
    helpers_at_work: AtomicUsize,
    /// Tells the launching thread that a helper has finished or parked.
    helper_stopped: Condvar,
    pause_ended: Condvar,
}

#[derive(Default)]
struct Queue {
    pending: VecDeque<Items>,
    remaining: u64,
    is_begun: bool,
    is_closed: bool,
    declined: Option<Decline>,
    deoptimized: Vec<DeoptRecord>,
    survivors: Survivors,
    /// The helpers that wait for the next pause to end, and the pointers that they hold.
    parked: usize,
    pointers: Vec<usize>,
    pauses: u64,
    /// What came of the last pause, or `None` if it failed.
    relocation: Option<Arc<Relocation>>,
}

/// Returns the progress, and the latest cost of an item in picoseconds. `picos` is the last such cost, or 0.
pub fn run(loaded: &Compiled, cores: usize, room: Room, slice: Slice, picos: u64) -> (Progress, u64) {
    let cpu = loaded.cpu;
    let count: u64 = slice.pending.iter().map(|items| items.len() as u64).sum();
    let work = if picos == 0 { u64::MAX } else { picos.saturating_mul(count) };
    let is_worthwhile =
        |helpers: &&Helpers| work >= WORTH_WAKING_PICOS || work >= WORTH_SHARING_PICOS && helpers.are_in_demand();
    let helpers = cpu.helpers.as_ref().filter(is_worthwhile);
    let threads = count.min(cores.clamp(1, 1 + helpers.map_or(0, Helpers::count)) as u64);

    let most_threads = cores.min(cpu.cores());
    let block = Block::new(&slice, &cpu.clock, &loaded.records, Workspace::new(room, most_threads));
    let ends_soon = work < slice.duration.as_nanos() as u64 * 1000 * threads;
    let is_all =
        |items: &&Items| items.len() as u64 == count && (items.start as usize).is_multiple_of(room.row_width.max(1));
    let job = Job {
        shared_out: slice.pending.front().filter(is_all).filter(|_| ends_soon && threads > 1).cloned(),
        cpu,
        entry: loaded.code.entry,
        records: loaded.records.clone(),
        block,
        eden: slice.eden,
        duration: slice.duration,
        threads,
        granule: granule(&loaded.records, room, count, threads),
        max_deopts: slice.max_deopts,
        queue: Mutex::new(Queue { pending: std::mem::take(slice.pending), remaining: count, ..Queue::default() }),
        helpers_at_work: AtomicUsize::new(0),
        helper_stopped: Condvar::new(),
        pause_ended: Condvar::new(),
    };
    let lead = |job: &Job, pause: Pause| {
        let outcome = (job.work(0, picos, &mut |pointers| job.lead_pause(pause, pointers)), job.close(pause));
        if loaded.is_nest() {
            let (mut known, news) = (loaded.news.lock(), *job.block.workspace.news.lock());
            *known = News { extents: news.extents.or(known.extents), ..news };
        }
        outcome
    };
    let (picos, queue) = match helpers.filter(|_| threads > 1) {
        None => lead(&job, slice.pause),
        Some(helpers) => {
            let job = Arc::new(job);
            for job in std::iter::repeat_n(job.clone(), threads as usize - 1) {
                helpers.post(move || job.help(picos));
            }
            lead(&job, slice.pause)
        }
    };
    let Queue { pending, remaining, deoptimized, declined, survivors, .. } = queue;
    *slice.pending = pending;
    (Progress { started: count - remaining, deoptimized, declined, survivors }, picos)
}

/// With few items, idle lanes are better than idle cores.
fn granule(records: &Records, room: Room, count: u64, threads: u64) -> u64 {
    let Some(Granule { rows, best_rows }) = records.granule else {
        return if records.folds { FOLD as u64 } else { (records.lanes as u64).min(count.div_ceil(threads)) };
    };
    // Each thread gets the same number of chunks.
    let row = room.row_width.max(1) as u64;
    let chunks = count.div_ceil(best_rows as u64 * row).next_multiple_of(threads);
    let unit = [rows as u64 * row, row].into_iter().find(|unit| unit * threads <= count).unwrap_or(1);
    count.div_ceil(chunks).next_multiple_of(unit)
}

impl Job {
    fn help(&self, picos: u64) {
        {
            let queue = self.queue.lock();
            if queue.is_closed {
                return;
            }
            self.helpers_at_work.fetch_add(1, Ordering::Relaxed);
        }
        self.work((1 + Helpers::own_number() as u64) % self.threads, picos, &mut |pointers| self.await_pause(pointers));
        let _queue = self.queue.lock();
        self.helpers_at_work.fetch_sub(1, Ordering::Relaxed);
        self.helper_stopped.notify_one();
    }

    /// Parks a helper.
    fn await_pause(&self, pointers: Vec<usize>) -> Option<Arc<Relocation>> {
        let mut queue = self.queue.lock();
        let pauses = queue.pauses;
        queue.parked += 1;
        queue.pointers.extend(pointers);
        self.helper_stopped.notify_one();
        self.pause_ended.wait_while(&mut queue, |queue| queue.pauses == pauses);
        queue.relocation.clone()
    }

    /// Parks the launching thread.
    fn lead_pause(&self, pause: Pause, pointers: Vec<usize>) -> Option<Arc<Relocation>> {
        let mut queue = self.stop_helpers();
        queue.pointers.extend(pointers);
        self.pause(&mut queue, pause);
        queue.relocation.clone()
    }

    /// Stops further claims, and waits until each helper has finished or parked.
    fn stop_helpers(&self) -> MutexGuard<'_, Queue> {
        let mut queue = self.queue.lock();
        queue.is_closed = true;
        self.helper_stopped.wait_while(&mut queue, |queue| self.helpers_at_work.load(Ordering::Relaxed) > queue.parked);
        queue
    }

    /// The helpers must have been stopped. They go on afterwards.
    fn pause(&self, queue: &mut Queue, pause: Pause) {
        self.eden.iter().for_each(|eden| eden.close());
        let pointers = [&std::mem::take(&mut queue.pointers)[..], &queue.survivors.roots].concat();
        queue.relocation = Relocation::after(pause, &self.block, pointers, || self.cpu.clock.deadline(self.duration));
        if let Some(relocation) = &queue.relocation {
            queue.survivors.roots.iter_mut().for_each(|root| *root = relocation.follow(*root));
        }
        (queue.parked, queue.pauses) = (0, queue.pauses + 1);
        self.pause_ended.notify_all();
    }

    /// Stops further claims, and waits for the chunks that are running.
    fn close(&self, pause: Pause) -> Queue {
        if self.threads == 1 {
            return std::mem::take(&mut self.queue.lock());
        }
        self.queue.lock().is_closed = true;
        let is_busy = || self.helpers_at_work.load(Ordering::Relaxed) > 0;
        if is_busy() {
            let start = Instant::now();
            while is_busy() && start.elapsed() < SPIN {
                std::hint::spin_loop();
            }
        }
        loop {
            let mut queue = self.stop_helpers();
            if queue.parked == 0 {
                return std::mem::replace(&mut queue, Queue { is_closed: true, ..Queue::default() });
            }
            self.pause(&mut queue, pause);
        }
    }

    /// Runs chunks while there are any. Returns what an item cost on average, or `picos` if it ran none.
    fn work(&self, thread: u64, mut picos: u64, wait: safepoint::Wait) -> u64 {
        let own = self.shared_out.as_ref().map(|items| affinity::share(items, thread, self.threads, self.granule));
        let (mut items_run, mut picos_spent) = (0, 0);
        let mut evacuator = Evacuator::new(&self.records, self.eden.as_deref());
        while let Some(chunk) = self.claim(own.as_ref(), CHUNK_PICOS.checked_div(picos).unwrap_or(1)) {
            let (start, survivors) = (Instant::now(), || MutexGuard::map(self.queue.lock(), |it| &mut it.survivors));
            let evacuate = |nursery: &Nursery, ran, deoptimized: &mut [DeoptRecord]| {
                evacuator.evacuate(nursery, ran, deoptimized, survivors) && !self.is_late()
            };
            // SAFETY: the code is loaded, and the buffers are valid, until `close` has seen this thread finish. They
            // move only while it is parked.
            let (next, deoptimized) =
                unsafe { worker::call(self.entry, &self.records, &self.block, chunk.clone(), wait, evacuate) };
            if Decline::of(next).is_none() {
                let (items, spent) = ((next - chunk.start) as u64, start.elapsed().as_nanos() as u64 * 1000);
                (items_run, picos_spent, picos) = (items_run + items, picos_spent + spent, (spent / items).max(1));
            }
            if next != chunk.end || !deoptimized.is_empty() {
                self.give_back(chunk, next, deoptimized);
            }
        }
        picos_spent.checked_div(items_run).map_or(picos, |average| average.max(1))
    }

    fn is_late(&self) -> bool {
        self.cpu.clock.now().load(Ordering::Relaxed) >= self.block.deadline() as i64
    }

    fn claim(&self, own: Option<&Items>, wanted: u64) -> Option<Items> {
        let mut queue = self.queue.lock();
        if queue.is_closed
            || queue.declined.is_some()
            || queue.deoptimized.len() >= self.max_deopts
            || self.block.nursery.is_full(&queue.survivors)
            || self.eden.as_deref().is_some_and(Eden::has_run_out)
            || (self.is_late() && queue.is_begun)
        {
            return None;
        }
        queue.is_begun = true;
        // Chunks shrink towards the end, so that the threads finish together.
        let share = if self.threads > 1 { (queue.remaining / (2 * self.threads)).max(wanted / 128) } else { wanted };
        let size = wanted.min(share).max(1).next_multiple_of(self.granule);
        let chunk = if let Some(own) = own {
            affinity::take(&mut queue.pending, own, size, self.granule)?
        } else {
            // A chunk that begins within a row of a grid ends with one.
            let (start, row) =
                (queue.pending.front()?.start as u64, self.block.workspace.offered.row_width.max(1) as u64);
            take_front(&mut queue.pending, if size >= row { size - (start + size) % row } else { size } as usize)?
        };
        queue.remaining -= chunk.len() as u64;
        Some(chunk)
    }

    fn give_back(&self, chunk: Items, next: i32, deoptimized: Vec<DeoptRecord>) {
        let mut queue = self.queue.lock();
        queue.declined = queue.declined.filter(|&it| it == Decline::Abandoned).or(Decline::of(next)).or(queue.declined);
        queue.deoptimized.extend(deoptimized);
        let rest = chunk.start.max(next)..chunk.end;
        queue.remaining += rest.len() as u64;
        put_back(&mut queue.pending, rest);
    }
}
