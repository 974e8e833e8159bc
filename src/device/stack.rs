//! Compilers recurse as deep as branches nest, and a Java thread's stack may be nearly used up.

use std::thread;

use super::Error;

const COMPILER_STACK_BYTES: usize = 64 << 20;

/// Runs `work` on a thread with a stack fit for a compiler, and waits for it. Its panic goes on in this thread.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let running = thread::Builder::new().stack_size(COMPILER_STACK_BYTES).spawn_scoped(scope, work);
        let running = running.map_err(|cause| Error(format!("no thread for a compiler: {cause}")))?;
        Ok(running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Starts `work` on such a thread, and does not wait.
pub fn in_background(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    let spawned = thread::Builder::new().name(name.into()).stack_size(COMPILER_STACK_BYTES).spawn(work);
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
