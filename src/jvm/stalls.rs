//! Keeps pins from giving other threads false `OutOfMemoryError`s.
//!
//! Before JDK 25, a collection that finds an array pinned is put off until the last pin is released. Threads that need
//! memory stall meanwhile, and then compete for it again. One that has stalled three times for one allocation is
//! refused, however empty the heap. No gap of a fixed length prevents that, since nothing bounds when such a thread is
//! next scheduled.
//!
//! So after each collection that was put off, nothing is pinned until every thread has been seen outside an
//! allocation. Threads begin to pin one at a time, so one at most is past the check when such a collection ends. It can
//! put off one more, which makes two stalls for an allocation at worst.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use jvmti_bindings::env::Jvmti;
use jvmti_bindings::sys::jni::jobject;
use jvmti_bindings::sys::jvmti::*;
use parking_lot::{Mutex, MutexGuard};

use super::{Env, Retained};

const FIRST_JDK_WITHOUT_STALLS: i32 = 25;
/// An allocation tries about once for each collection, and a try takes a small part of this much processor time.
const NANOS_BEYOND_A_TRY: i64 = 200_000;
const FIRST_POLL: Duration = Duration::from_micros(250);
const SLOWEST_POLL: Duration = Duration::from_millis(2);
/// A thread that waits for a class's initialiser looks like one that is stalled. So the wait ends when the heap has had
/// room for this long, and in any case after `LONGEST_WAIT`.
const CALM: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

static COLLECTIONS: AtomicU64 = AtomicU64::new(0);
/// The collections that ran while a thread was unpinning, as each one does that a pin has put off.
static PUT_OFF: AtomicU64 = AtomicU64::new(0);
static UNPINNING: AtomicUsize = AtomicUsize::new(0);
/// Those whose threads are waiting for their turn to pin. JVMTI does not show that a carrier is in native code.
static QUEUED_CARRIERS: Mutex<Vec<Weak<Retained>>> = Mutex::new(Vec::new());

thread_local! {
    /// How many sets of pins this thread holds.
    static HELD: Cell<usize> = const { Cell::new(0) };
}

struct Watch {
    jvmti: Jvmti,
    /// The value of `PUT_OFF` when the latest wait began.
    settled: u64,
    /// The processor times of the threads that outlasted a wait. While its time is the same, a thread has not run.
    sleepers: Vec<i64>,
}

// SAFETY: a JVMTI environment works on every thread that is attached to the JVM.
unsafe impl Send for Watch {}

/// A thread that may be inside an allocation, with its processor time and the count of collections at one moment.
struct Suspect {
    thread: jobject,
    nanos: i64,
    collections: u64,
}

/// Calls `pin`, which pins the first array of a set, once that can harm no thread. Unless it gives null,
/// [`last_unpin`] must follow.
pub fn first_pin<T>(env: Env, pin: impl FnOnce() -> *mut T) -> *mut T {
    // A thread that has a pin already must wait for nothing.
    let _turn = (HELD.get() == 0).then(|| await_turn(env));
    let address = pin();
    HELD.set(HELD.get() + usize::from(!address.is_null()));
    address
}

fn await_turn(env: Env) -> Option<MutexGuard<'static, Watch>> {
    static WATCH: OnceLock<Option<Mutex<Watch>>> = OnceLock::new();
    let lock = WATCH.get_or_init(|| Watch::start(env).map(Mutex::new)).as_ref()?;
    if let Some(watch) = lock.try_lock_for(FIRST_POLL).filter(|watch| watch.settled == PUT_OFF.load(SeqCst)) {
        return Some(watch);
    }
    let carrier = current_carrier(env).map(Arc::new);
    QUEUED_CARRIERS.lock().extend(carrier.as_ref().map(Arc::downgrade));
    let mut watch = lock.lock();
    while watch.settled != PUT_OFF.load(SeqCst) {
        watch.settled = PUT_OFF.load(SeqCst);
        watch.await_allocations(env);
    }
    drop(carrier);
    QUEUED_CARRIERS.lock().retain(|other| other.strong_count() > 0);
    Some(watch)
}

/// The platform thread that runs this one. `None` on a JDK without virtual threads.
fn current_carrier(env: Env) -> Option<Retained> {
    let carrier = env.call_static(c"java/lang/Thread", "currentCarrierThread", "()Ljava/lang/Thread;", &[]).ok()?;
    Some(carrier.object()?.retain(false))
}

/// The references are global, or JVMTI gave them in the current frame.
fn is_same(env: Env, one: jobject, other: jobject) -> bool {
    // SAFETY: see above.
    unsafe { env.borrow(one).zip(env.borrow(other)) }.is_some_and(|(one, other)| one.is(&other))
}

/// Calls `unpin`, which releases the last array of a set.
pub fn last_unpin(unpin: impl FnOnce()) {
    UNPINNING.fetch_add(1, SeqCst);
    unpin();
    UNPINNING.fetch_sub(1, SeqCst);
    HELD.set(HELD.get() - 1);
}

/// The JVM calls this with all Java threads stopped, and so before any of them can pin again.
extern "system" fn count_collection(_: *mut jvmtiEnv) {
    COLLECTIONS.fetch_add(1, SeqCst);
    PUT_OFF.fetch_add((UNPINNING.load(SeqCst) > 0).into(), SeqCst);
}

impl Watch {
    /// `None` if this JVM needs no watch, or allows none.
    fn start(env: Env) -> Option<Watch> {
        let jvmti = env.jvmti().ok()?;
        let jdk = (jvmti.get_version_number().ok()? >> 16) & 0xfff;
        if jdk >= FIRST_JDK_WITHOUT_STALLS {
            // SAFETY: nothing else uses this environment.
            _ = unsafe { jvmti.dispose_environment() };
            return None;
        }
        let mut callbacks = jvmtiEventCallbacks::default();
        callbacks.GarbageCollectionFinish = Some(count_collection);
        let granted = jvmti.add_capabilities_with(|wanted| {
            wanted.set_can_generate_garbage_collection_events(true);
            wanted.set_can_get_thread_cpu_time(true);
        });
        granted
            .and_then(|_| jvmti.set_event_callbacks(callbacks))
            .and_then(|()| jvmti.enable_events_global(&[JVMTI_EVENT_GARBAGE_COLLECTION_FINISH]))
            .inspect_err(|code| log::warn!("pins may cause OutOfMemoryErrors, since JVMTI refuses to watch: {code}"))
            .ok()?;
        Some(Watch { jvmti, settled: 0, sleepers: Vec::new() })
    }

    /// Returns once the allocations that were under way have ended.
    fn await_allocations(&mut self, env: Env) {
        let wait =
            |_: &mut jni::JNIEnv| Ok::<_, jni::errors::Error>(self.suspects(env).map(|all| self.await_all(env, all)));
        _ = env.checked(env.ask(|jni| Ok(jni.with_local_frame(0, wait).is_ok())));
    }

    fn suspects(&mut self, env: Env) -> Result<Vec<Suspect>, jvmtiError> {
        let (threads, own_groups) = (self.jvmti.get_all_threads()?, self.jvmti.get_top_thread_groups()?);
        let this_thread = self.jvmti.get_current_thread()?;
        _ = env.reserve_locals(3 * threads.len() as i32);
        // This thread is inside the JVM whenever it asks, and several of the JVM's own wait there for good.
        let is_exempt = |thread| {
            // SAFETY: JVMTI gave the reference, in the current frame.
            unsafe { self.jvmti.get_thread_info(thread) }.is_ok_and(|info| {
                is_same(env, thread, this_thread)
                    || info.name.as_deref() == Some("DestroyJavaVM")
                    || own_groups.iter().any(|&own| is_same(env, own, info.thread_group))
            })
        };
        let all = threads.into_iter().filter_map(|thread| self.observe(thread));
        let (asleep, awake): (Vec<_>, _) =
            all.filter(|each| !is_exempt(each.thread)).partition(|each| self.sleepers.contains(&each.nanos));
        self.sleepers = asleep.iter().map(|each| each.nanos).collect();
        Ok(awake)
    }

    /// `None` if the thread has ended, waits in Java or is in native code, and so is not allocating.
    fn observe(&self, thread: jobject) -> Option<Suspect> {
        // SAFETY: JVMTI gave the reference, in the current frame.
        let state = unsafe { self.jvmti.get_thread_state(thread) }.ok()?;
        let telling = JVMTI_THREAD_STATE_RUNNABLE | JVMTI_THREAD_STATE_IN_NATIVE | JVMTI_THREAD_STATE_SUSPENDED;
        // A carrier is said to wait, for no stated reason, while it runs a virtual thread.
        let reasons = JVMTI_THREAD_STATE_PARKED | JVMTI_THREAD_STATE_IN_OBJECT_WAIT | JVMTI_THREAD_STATE_SLEEPING;
        let is_carrying = state & (JVMTI_THREAD_STATE_WAITING | reasons) == JVMTI_THREAD_STATE_WAITING;
        if state & telling != JVMTI_THREAD_STATE_RUNNABLE && !is_carrying {
            return None;
        }
        // SAFETY: as above.
        let nanos = unsafe { self.jvmti.get_thread_cpu_time(thread) }.ok()?;
        Some(Suspect { thread, nanos, collections: COLLECTIONS.load(SeqCst) })
    }

    fn await_all(&mut self, env: Env, mut suspects: Vec<Suspect>) {
        let (began, mut poll) = (Instant::now(), FIRST_POLL);
        let (mut calm_since, mut collections) = (began, COLLECTIONS.load(SeqCst));
        while !suspects.is_empty() && calm_since.elapsed() < CALM && began.elapsed() < LONGEST_WAIT {
            std::thread::sleep(poll);
            poll = SLOWEST_POLL.min(2 * poll);
            let queued = Vec::from_iter(QUEUED_CARRIERS.lock().iter().filter_map(Weak::upgrade));
            suspects.retain(|suspect| !queued.iter().any(|other| is_same(env, suspect.thread, other.raw())));
            suspects.retain_mut(|suspect| self.observe(suspect.thread).is_some_and(|now| !suspect.is_cleared_by(now)));
            if collections != COLLECTIONS.load(SeqCst) {
                (calm_since, collections) = (Instant::now(), COLLECTIONS.load(SeqCst));
            }
        }
        log::debug!("pins waited {:.1?} for allocations, and gave up on {} threads", began.elapsed(), suspects.len());
        let left: Vec<_> = suspects.iter().filter_map(|each| self.observe(each.thread)).collect();
        self.sleepers.extend(left.iter().map(|each| each.nanos));
    }
}

impl Suspect {
    /// Whether the thread has run for longer than an allocation's tries could explain. If not, and there has been a
    /// collection, its time is counted afresh.
    fn is_cleared_by(&mut self, now: Suspect) -> bool {
        let tries = 1 + (now.collections - self.collections) as i64;
        let is_cleared = now.nanos - self.nanos >= tries * NANOS_BEYOND_A_TRY;
        if tries > 1 {
            *self = now;
        }
        is_cleared
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(micros: i64, collections: u64) -> Suspect {
        Suspect { thread: std::ptr::null_mut(), nanos: 1000 * micros, collections }
    }

    #[test]
    fn failed_tries_never_add_up_to_clear_a_thread_but_work_between_collections_does() {
        let mut suspect = seen(0, 0);
        assert!((1..100).all(|tries| !suspect.is_cleared_by(seen(50 * tries, tries as u64))));
        assert!(!suspect.is_cleared_by(seen(5100, 99)));
        assert!(suspect.is_cleared_by(seen(5200, 99)));
    }
}
