//! Compilers recurse as deep as branches nest, a kernel's frame may be large, and a Java thread's stack may be nearly
//! used up.

use std::thread;

use super::{Error, FloatMode};

const COMPILER_STACK_BYTES: usize = 64 << 20;
/// A kernel with a larger frame is refused.
pub const MAX_FRAME_BYTES: usize = 4 << 20;
pub const WORKER_STACK_BYTES: usize = MAX_FRAME_BYTES + (1 << 20);
/// HotSpot calls a native only with 80 KB to spare, which is enough for such a frame and for a pause beneath it.
const SMALL_FRAME_BYTES: usize = 8 << 10;
/// What must be left beneath a larger frame: those 80 KB for a pause's calls, a signal's frame, the JVM's maths
/// routines, and its guard zones, which take up to 256 KB where pages have 64.
const RESERVE_BYTES: usize = 384 << 10;

/// Whether a thread that came from Java can call a kernel with such a frame.
#[inline]
pub fn has_room(frame_bytes: usize) -> bool {
    frame_bytes <= SMALL_FRAME_BYTES
        || stacker::remaining_stack().is_some_and(|left| left >= frame_bytes + RESERVE_BYTES) && !is_primordial()
}

/// A program that embeds the JVM may call it on its first thread. The JVM then puts guard pages where `-Xss` says, far
/// above the end that the system reports.
fn is_primordial() -> bool {
    // SAFETY: the call has no arguments, and cannot fail.
    let thread = unsafe { libc::syscall(libc::SYS_gettid) };
    thread == i64::from(std::process::id())
}

/// A new thread starts in its parent's mode.
pub fn in_java_s_mode<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    || {
        let _mode = FloatMode::of_java();
        work()
    }
}

/// Runs `work` on a thread with a stack fit for a compiler, and waits for it. Its panic goes on in this thread.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let running = thread::Builder::new().stack_size(COMPILER_STACK_BYTES).spawn_scoped(scope, in_java_s_mode(work));
        let running = running.map_err(|cause| Error(format!("no thread for a compiler: {cause}")))?;
        Ok(running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Starts `work` on such a thread, and does not wait.
pub fn in_background(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    let spawned = thread::Builder::new().name(name.into()).stack_size(COMPILER_STACK_BYTES).spawn(in_java_s_mode(work));
    spawned.map(drop).map_err(|cause| Error(format!("no thread for a compiler: {cause}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_work_has_far_more_stack_than_a_thread_usually_does() {
        assert!(on_large_stack(stacker::remaining_stack).unwrap().unwrap() > 32 << 20);
    }
}
