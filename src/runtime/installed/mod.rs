//! The kernels of `PtxBackend`, which callers know by handles and launch with a buffer of arguments.

mod buffer;
mod foreign;
mod method;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

pub use buffer::{Arguments, Layout, ResultType};
pub use method::MethodKernel;

use super::Failure;
use crate::device::cuda::{self, Foreign};
use crate::jvm::{Env, Object, Thrown};

/// Far from the small numbers that a caller might pass by mistake.
const FIRST_HANDLE: i64 = 1 << 40;

static HANDLES: Mutex<Handles> = Mutex::new(Handles { next: FIRST_HANDLE, kernels: BTreeMap::new() });

/// A handle is never reused. A launch shares its kernel, which so outlives a release meanwhile.
struct Handles {
    next: i64,
    kernels: BTreeMap<i64, Arc<Installed>>,
}

pub enum Installed {
    Method(MethodKernel, &'static cuda::Card),
    Foreign(Foreign),
}

pub enum Outcome<'e> {
    /// With zeros above a narrow result, and 0 for none.
    Bits(u64),
    Reference(Option<Object<'e>>),
}

pub fn register(kernel: Installed) -> i64 {
    let mut handles = HANDLES.lock();
    let handle = handles.next;
    handles.next += 1;
    handles.kernels.insert(handle, Arc::new(kernel));
    handle
}

pub fn release(handle: i64) {
    // Unloading calls the driver and the JVM, so it happens outside the lock.
    let kernel = HANDLES.lock().kernels.remove(&handle);
    drop(kernel);
}

pub fn is_valid(handle: i64) -> bool {
    cuda::check_open().is_ok() && HANDLES.lock().kernels.contains_key(&handle)
}

pub fn find<'e>(env: Env<'e>, handle: i64) -> Result<Arc<Installed>, Failure<'e>> {
    cuda::check_open()?;
    let (kernel, next) = {
        let handles = HANDLES.lock();
        (handles.kernels.get(&handle).cloned(), handles.next)
    };
    Ok(kernel.ok_or_else(|| {
        if (FIRST_HANDLE..next).contains(&handle) {
            let message = format!("the kernel handle {handle:#x} is stale: its kernel was invalidated or collected");
            env.exception(c"java/lang/IllegalStateException", &message)
        } else {
            illegal(env, format!("no kernel has the handle {handle:#x}"))
        }
    })?)
}

/// Runs a thread for each point of a grid.
pub fn launch<'e>(
    env: Env<'e>,
    handle: i64,
    extents: [i32; 3],
    arguments: &Arguments<'_, 'e>,
) -> Result<Outcome<'e>, Failure<'e>> {
    let kernel = find(env, handle)?;
    let count = extents.iter().map(|&extent| i128::from(extent.max(0))).product::<i128>();
    let Ok(count) = i32::try_from(count) else {
        let [x, y, z] = extents;
        return Err(illegal(env, format!("a grid of {x} by {y} by {z} has more than {} threads", i32::MAX)).into());
    };
    let outcome = match &*kernel {
        Installed::Method(method, card) => method.launch(env, card, extents, count, arguments),
        Installed::Foreign(foreign) => foreign::launch(env, foreign, extents, count, arguments),
    };
    Ok(match (outcome?, arguments.result) {
        (Outcome::Bits(bits), ResultType::Primitive { bytes }) => Outcome::Bits(bits & u64::MAX >> (64 - 8 * bytes)),
        (outcome, _) => outcome,
    })
}

pub fn illegal(env: Env, message: String) -> Thrown {
    env.exception(c"java/lang/IllegalArgumentException", &message)
}
