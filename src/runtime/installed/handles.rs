//! One back end's kernels, by handle.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::illegal;
use crate::device::Gate;
use crate::jvm::Env;
use crate::runtime::Failure;

/// Keeps handles far from the small numbers that a caller might pass by mistake, and from another back end's.
const SERIES_LENGTH: i64 = 1 << 40;

/// A handle is never reused. A launch shares its kernel, which so outlives a release meanwhile.
pub struct Handles<K> {
    first: i64,
    next: AtomicI64,
    kernels: Mutex<BTreeMap<i64, Arc<K>>>,
    gate: &'static Gate,
}

impl<K> Handles<K> {
    /// Each back end has its own positive `series`. No kernel is valid once the gate has closed.
    pub(super) const fn new(series: i64, gate: &'static Gate) -> Self {
        let first = series * SERIES_LENGTH;
        Handles { first, next: AtomicI64::new(first), kernels: Mutex::new(BTreeMap::new()), gate }
    }

    pub fn register(&self, kernel: K) -> i64 {
        let handle = self.next.fetch_add(1, Relaxed);
        self.kernels.lock().insert(handle, Arc::new(kernel));
        handle
    }

    pub fn release(&self, handle: i64) {
        // Unloading calls the driver and the JVM, so it happens outside the lock.
        let kernel = self.kernels.lock().remove(&handle);
        drop(kernel);
    }

    pub fn is_valid(&self, handle: i64) -> bool {
        self.gate.check_open().is_ok() && self.kernels.lock().contains_key(&handle)
    }

    pub fn find<'e>(&self, env: Env<'e>, handle: i64) -> Result<Arc<K>, Failure<'e>> {
        self.gate.check_open()?;
        let kernel = self.kernels.lock().get(&handle).cloned();
        Ok(kernel.ok_or_else(|| {
            if (self.first..self.next.load(Relaxed)).contains(&handle) {
                let message =
                    format!("the kernel handle {handle:#x} is stale: its kernel was invalidated or collected");
                env.exception(c"java/lang/IllegalStateException", &message)
            } else {
                illegal(env, format!("no kernel has the handle {handle:#x}"))
            }
        })?)
    }
}
