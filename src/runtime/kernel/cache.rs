//! The kernels of one lambda class or one method. There is more than one only if launches differ in what a kernel
//! assumes, such as the class of an object that decides a call or a cast.
//!
//! A cache is freed with its class, which may be never. So all caches share one bound, past which the kernel that has
//! gone longest without a launch makes room.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

use super::Kernel;
use crate::bytecode::names;
use crate::jvm::{Body, Env, JavaValue};
use crate::runtime::Mode;
use crate::runtime::code::Code;

/// Past this many, the oldest kernel of a class makes room.
const MAX_KERNELS: usize = 64;

/// The entries of every cache, and some that are gone.
static ALL: Mutex<Vec<Weak<Entry>>> = Mutex::new(Vec::new());
/// Advances only when a kernel is added, so that launches seldom write to memory that they share.
static CLOCK: AtomicU64 = AtomicU64::new(0);

/// It is replaced whole, so that no lock is held while the JVM is called.
type List = RwLock<Arc<[Arc<Entry>]>>;

type Found<'e> = (Arc<Kernel>, Vec<JavaValue<'e>>);

#[derive(Default)]
pub struct Cache(Arc<List>);

struct Entry {
    kernel: Arc<Kernel>,
    list: Weak<List>,
    used_at: AtomicU64,
}

impl Cache {
    /// Does nothing if another thread has replaced the kernel meanwhile.
    pub fn replace(&self, old: &Arc<Kernel>, new: Arc<Kernel>) {
        let new = self.enrol(new);
        edit(&self.0, |known| Some(if Arc::ptr_eq(&known.kernel, old) { &new } else { known }.clone()));
    }

    /// Whether the code of any of its kernels passes a test.
    pub fn any_code(&self, test: impl Fn(&Code) -> bool) -> bool {
        self.0.read().iter().any(|entry| entry.kernel.code.as_ref().is_ok_and(&test))
    }

    /// What was logged of the newest kernel that had anything to log.
    pub fn last_warning(&self) -> Option<String> {
        self.0.read().iter().rev().find_map(|entry| entry.kernel.warning.get().cloned())
    }

    /// As [`Self::kernel_for`], but `None` if the launch is hurried and that would have to compile.
    pub fn ready_kernel_for<'e>(&self, env: Env<'e>, body: &Body<'e>, mode: &Mode) -> Option<Found<'e>> {
        if !mode.is_hurried {
            return Some(self.kernel_for(env, body, mode));
        }
        let known = self.0.read().clone();
        find(&known, env, body, mode)
    }

    /// The kernel for this body as things stand, which may be a refusal, and the values of its inputs.
    pub fn kernel_for<'e>(&self, env: Env<'e>, body: &Body<'e>, mode: &Mode) -> Found<'e> {
        let mut fresh: Option<Arc<Kernel>> = None;
        loop {
            let known = self.0.read().clone();
            if let Some(found) = find(&known, env, body, mode) {
                return found;
            }
            // Analysis loads classes, and so runs Java. Threads may race through it, but only one result is kept and
            // goes on to the slow half of compiling.
            let Some(kernel) = fresh.take() else {
                fresh.insert(Arc::new(Kernel::analyze(env, body, mode))).note_refusal(body);
                continue;
            };
            if !kernel.is_worth_keeping() {
                return (kernel, Vec::new());
            }
            let current: Vec<_> = known.iter().filter(|entry| !entry.kernel.is_outdated(env)).cloned().collect();
            let kept = current[current.len().saturating_sub(MAX_KERNELS - 1)..].iter().cloned();
            let mut list = self.0.write();
            if Arc::ptr_eq(&list, &known) {
                *list = kept.chain([self.enrol(kernel.clone())]).collect();
                drop(list);
                evict_surplus(env);
            } else {
                fresh = Some(kernel);
            }
        }
    }

    fn enrol(&self, kernel: Arc<Kernel>) -> Arc<Entry> {
        let used_at = AtomicU64::new(CLOCK.fetch_add(1, Relaxed));
        let entry = Arc::new(Entry { kernel, list: Arc::downgrade(&self.0), used_at });
        let mut all = ALL.lock();
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&entry));
        entry
    }
}

impl Entry {
    fn take_for_launch(&self) -> Arc<Kernel> {
        let now = CLOCK.load(Relaxed);
        if self.used_at.load(Relaxed) != now {
            self.used_at.store(now, Relaxed);
        }
        self.kernel.clone()
    }

    fn is_idle(&self) -> bool {
        Arc::strong_count(&self.kernel) == 1
    }
}

fn find<'e>(known: &[Arc<Entry>], env: Env<'e>, body: &Body<'e>, mode: &Mode) -> Option<Found<'e>> {
    let mut alike = known.iter().rev().filter(|entry| entry.kernel.follows(mode.rules));
    alike.find_map(|entry| entry.kernel.inputs(env, body).map(|inputs| (entry.take_for_launch(), inputs)))
}

/// Frees what it removes only after the lock is released, since that calls the JVM and the drivers.
fn edit(list: &List, change: impl FnMut(&Arc<Entry>) -> Option<Arc<Entry>>) {
    let mut list = list.write();
    let changed = list.iter().filter_map(change).collect();
    let _old = std::mem::replace(&mut *list, changed);
    drop(list);
}

/// Kernels that are running stay. If the bound cannot be read, for want of stack, the next new kernel makes up for it.
fn evict_surplus(env: Env) {
    let Ok(bound) = env.call_static(names::KERNEL_CACHE, "bound", "()I", &[]) else { return };
    let mut entries: Vec<Arc<Entry>> = ALL.lock().iter().filter_map(Weak::upgrade).collect();
    let surplus = entries.len().saturating_sub(bound.number().bits() as usize);
    entries.sort_by_cached_key(|entry| entry.used_at.load(Relaxed));
    for entry in entries.iter().filter(|entry| entry.is_idle()).take(surplus) {
        if let Some(list) = entry.list.upgrade() {
            edit(&list, |known| (!Arc::ptr_eq(known, entry)).then(|| known.clone()));
        }
    }
}
