//! Compilers recurse as deep as branches nest, a kernel's frame may be large, and a Java thread's stack may be nearly
//! used up.

use std::cell::Cell;
use std::thread;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};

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

thread_local! {
    /// Whether this thread is on the stack of a [`Suspendable`], and that stack while it is not.
    static IS_SUSPENDABLE: Cell<bool> = const { Cell::new(false) };
    static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) };
}

/// Work on a stack of its own, which has room for any kernel.
pub struct Suspendable;

impl Suspendable {
    /// `drive` is called again and again, and must each time call its argument once, unless it fails. That runs `work`
    /// until it ends, or calls its own argument to be suspended. If `drive` fails, that call returns the error.
    pub fn run<T, E>(
        work: impl FnOnce(&mut dyn FnMut() -> Result<(), E>) -> T,
        mut drive: impl FnMut(&mut dyn FnMut()) -> Result<(), E>,
    ) -> Result<T, E> {
        let mut stack =
            SPARE.take().unwrap_or_else(|| DefaultStack::new(WORKER_STACK_BYTES).expect("a stack is mapped"));
        // SAFETY: the coroutine is dropped before this function returns, and so before anything that it borrows.
        let mut coroutine = unsafe {
            Coroutine::with_stack_unchecked(&mut stack, |yielder, _: Result<(), E>| work(&mut || yielder.suspend(())))
        };
        let mut resume = |outcome| {
            let _restore = scopeguard::guard(IS_SUSPENDABLE.replace(true), |was| IS_SUSPENDABLE.set(was));
            coroutine.resume(outcome)
        };
        let mut is_begun = false;
        let outcome = loop {
            let mut step = None;
            let driven = drive(&mut || step = Some(resume(Ok(()))));
            is_begun |= step.is_some();
            match (step, driven) {
                (Some(CoroutineResult::Return(result)), driven) => break driven.map(|()| result),
                (_, Err(error)) if !is_begun => break Err(error),
                (_, Err(error)) => break Ok(resume(Err(error)).as_return().expect("work ends after an error")),
                (_, Ok(())) => {}
            }
        };
        drop(coroutine);
        SPARE.set(Some(stack));
        outcome
    }
}

/// Whether a thread that came from Java can call a kernel with such a frame.
#[inline]
pub fn has_room(frame_bytes: usize) -> bool {
    frame_bytes <= SMALL_FRAME_BYTES
        || IS_SUSPENDABLE.get()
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
