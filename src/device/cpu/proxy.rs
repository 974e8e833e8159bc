//! A thread that takes the launching thread's part in a slice, when that has too little stack for the kernel.
//!
//! It is a new one, since the helpers may all be parked in another launch that waits for this one's pins. The pauses
//! call the JVM, so the launching thread still makes them.

use std::panic::resume_unwind;
use std::sync::mpsc;
use std::thread;

use crate::device::stack::{WORKER_STACK_BYTES, has_room, in_java_s_mode};
use crate::device::{Error, Progress, Slice};

/// Calls `run` on a thread that has room for such a frame: this one if it can be.
#[inline]
pub fn with_room(
    frame_bytes: usize,
    slice: Slice,
    run: impl FnOnce(Slice) -> Progress + Send,
) -> Result<Progress, Error> {
    if has_room(frame_bytes) { Ok(run(slice)) } else { by_proxy(slice, run) }
}

#[cold]
fn by_proxy(slice: Slice, run: impl FnOnce(Slice) -> Progress + Send) -> Result<Progress, Error> {
    let Slice { inputs, buffers, pending, duration, max_deopts, pause, eden } = slice;
    thread::scope(|scope| {
        let ((request, requests), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        let work = move || {
            let pause =
                &mut |pointers: &[usize]| request.send(pointers.to_vec()).ok().and_then(|()| answers.recv().ok()?);
            run(Slice { inputs, buffers, pending, duration, max_deopts, pause, eden })
        };
        let builder = thread::Builder::new().name("sunda-proxy".into()).stack_size(WORKER_STACK_BYTES);
        let proxy = builder.spawn_scoped(scope, in_java_s_mode(work));
        let proxy = proxy.map_err(|cause| Error(format!("no thread for a kernel: {cause}")))?;
        requests.iter().for_each(|pointers| _ = answer.send(pause(&pointers)));
        Ok(proxy.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
