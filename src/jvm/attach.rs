//! An environment for a caller that brought none.

use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{JNI_OK, JNI_VERSION_10, JNIEnv};

/// Calls `work` with this thread's environment. A thread that the JVM does not know is attached meanwhile, and if that
/// fails, as when the JVM is ending, the result is `None`.
pub fn with_thread_env<T>(work: impl FnOnce(*mut JNIEnv) -> T) -> Option<T> {
    let (vm, mut env) = (super::upcalls::vm(), null_mut());
    // SAFETY: the pointer is this JVM's, and a thread is detached only if it was attached here.
    unsafe {
        if ((**vm).GetEnv)(vm, &mut env, JNI_VERSION_10) == JNI_OK {
            return Some(work(env.cast()));
        }
        if ((**vm).AttachCurrentThreadAsDaemon)(vm, &mut env, null_mut()) != JNI_OK {
            return None;
        }
        let result = work(env.cast());
        ((**vm).DetachCurrentThread)(vm);
        Some(result)
    }
}
