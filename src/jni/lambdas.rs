//! The natives of `dev.sunda.internal.Native` that take a lambda and its kernel cache.

use jvmti_bindings::mutf8;
use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint, jlong, jobject};

use super::arguments::optional_text;
use super::guard;
use super::modes::{bits_of, mode_of};
use crate::abi::Items;

use crate::jvm::{Body, Env};

use crate::runtime::{Backlog, Cache, Explanation, Failure, Launch};

/// What each of these natives is told.
struct Request {
    cache: jlong,
    items: Items,
    body: jobject,
    mode: jint,
    nanos_left: jlong,
    dump_directory: jobject,
}

impl Request {
    /// # Safety
    /// The references must be the running native's arguments, and the cache must live until that returns.
    unsafe fn with_launch<'e, T>(
        self,
        env: Env<'e>,
        work: impl FnOnce(&mut Launch<'_, 'e>) -> Result<T, Failure<'e>>,
    ) -> Result<T, Failure<'e>> {
        // SAFETY: the caller vouches for all three.
        let (cache, body, dump) = unsafe {
            (&*(self.cache as *const Cache), env.argument(self.body), optional_text(env, self.dump_directory)?)
        };
        let mode = mode_of(self.mode, self.nanos_left, dump.map(Into::into));
        let body = Body::Lambda(body.expect("Java rejects a null body"));
        work(&mut Launch::new(env, cache, self.items, &body, &mode)?)
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_forEach(
    env: *mut JNIEnv,
    _: jclass,
    cache: jlong,
    device: jint,
    cores: jint,
    from: jint,
    to: jint,
    body: jobject,
    mode: jint,
    nanos_left: jlong,
    dump_directory: jobject,
) -> jint {
    guard(env, 0, |env| {
        let request = Request { cache, items: from..to, body, mode, nanos_left, dump_directory };
        // SAFETY: the references are this call's arguments, and Java keeps the cache alive until it returns.
        unsafe { request.with_launch(env, |launch| launch.perform(device, cores as usize).map(bits_of)) }
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_bytesToMove(
    env: *mut JNIEnv,
    _: jclass,
    cache: jlong,
    count: jint,
    body: jobject,
    mode: jint,
) -> jlong {
    guard(env, 0, |env| {
        let request = Request {
            cache,
            items: 0..count,
            body,
            mode,
            nanos_left: jlong::MAX,
            dump_directory: std::ptr::null_mut(),
        };
        // SAFETY: the body is this call's argument, and Java keeps the cache alive until it returns.
        let bytes = unsafe { request.with_launch(env, |launch| launch.bytes_to_move()) }?;
        Ok(bytes.map_or(jlong::MAX, |bytes| bytes as jlong))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_explain(
    env: *mut JNIEnv,
    _: jclass,
    cache: jlong,
    device: jint,
    count: jint,
    body: jobject,
    mode: jint,
    dump_directory: jobject,
) -> jobject {
    guard(env, std::ptr::null_mut(), |env| {
        let request = Request { cache, items: 0..count.max(1), body, mode, nanos_left: jlong::MAX, dump_directory };
        // SAFETY: the references are this call's arguments, and Java keeps the cache alive until it returns.
        let Explanation { refusal, details } =
            unsafe { request.with_launch(env, |launch| launch.explain_on(device, count <= 0)) }?;
        Ok(env.string(&mutf8::encode(&format!("{}\n{details}", refusal.unwrap_or_default())))?.into_result())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_threads_Rescue_finishNext(env: *mut JNIEnv, _: jclass, backlog: jlong) {
    guard(env, (), |env| {
        // SAFETY: the launch keeps its backlog until `Rescue.end` has returned, after which Java makes no such call.
        unsafe { &*(backlog as *const Backlog) }.finish_next(env);
        Ok(())
    })
}
