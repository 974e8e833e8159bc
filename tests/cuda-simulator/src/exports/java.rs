//! The natives of the Java tests' `Simulator` class, through which a test steers the simulator in its own process.

use std::ffi::CString;
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{JNIEnv, jboolean, jclass, jlong, jstring};

use crate::driver::{contexts, report};

/// # Safety
/// `env` must be this thread's.
unsafe fn string(env: *mut JNIEnv, text: Option<&str>) -> jstring {
    let Some(text) = text.and_then(|text| CString::new(text).ok()) else { return null_mut() };
    // SAFETY: the caller vouches for `env`, and the text ends with a NUL.
    unsafe { ((**env).NewStringUTF)(env, text.as_ptr()) }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_behaviour_harness_Simulator_watch(_: *mut JNIEnv, _: jclass, failing: jlong) {
    report::WATCH.set(report::Watch { calls: 0, failing: failing as u64, failed: None });
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_behaviour_harness_Simulator_calls(_: *mut JNIEnv, _: jclass) -> jlong {
    report::WATCH.get().calls as jlong
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_behaviour_harness_Simulator_failedCall(env: *mut JNIEnv, _: jclass) -> jstring {
    // SAFETY: the JVM passed `env`.
    unsafe { string(env, report::WATCH.get().failed) }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_behaviour_harness_Simulator_hasContext(_: *mut JNIEnv, _: jclass) -> jboolean {
    contexts::current_handle().is_ok_and(|handle| handle != 0).into()
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_behaviour_harness_Simulator_report(env: *mut JNIEnv, _: jclass) -> jstring {
    // SAFETY: the JVM passed `env`.
    unsafe { string(env, Some(&report::text())) }
}
