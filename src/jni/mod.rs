//! The natives, here those of `dev.sunda.internal.Native`. No panic gets past any: each becomes an `OffloadException`.
#![allow(unsafe_code)]

mod arguments;
mod devices;
mod fingerprint;
mod hsail;
mod lambdas;
mod launch;
mod modes;
mod ptx;
mod resident;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{JNIEnv, jboolean, jclass, jint, jlong, jobject};

use self::arguments::optional_text;
use crate::bytecode::names;
use crate::device::FloatMode;
use crate::jvm::{self, Env, Thrown};
use crate::pipeline::Target;
use crate::runtime::{self, Cache, Failure};

/// Runs a native's body. If that fails, an exception is left pending and the result is `unused`.
fn guard<T>(raw: *mut JNIEnv, unused: T, body: impl for<'e> FnOnce(Env<'e>) -> Result<T, Failure<'e>>) -> T {
    // SAFETY: each native passes the environment that the JVM gave it.
    let env = unsafe { Env::from_raw(raw) };
    attempt(env, body).unwrap_or_else(|thrown| {
        env.throw(thrown);
        unused
    })
}

/// Turns every kind of failure, a panic included, into an exception.
fn attempt<'e, T>(env: Env<'e>, body: impl FnOnce(Env<'e>) -> Result<T, Failure<'e>>) -> Result<T, Thrown<'e>> {
    let _mode = FloatMode::of_java();
    let outcome = catch_unwind(AssertUnwindSafe(|| body(env)));
    _ = catch_unwind(AssertUnwindSafe(|| runtime::flush_journal(env)));
    let bug = |panic: Box<_>| Err(Failure::Offload(format!("a bug in Sunda: {}", runtime::describe_panic(&*panic))));
    outcome.unwrap_or_else(bug).map_err(|failure| match failure {
        Failure::Thrown(thrown) => thrown,
        Failure::Offload(message) => env.exception(names::OFFLOAD_EXCEPTION, &message),
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_initialize(env: *mut JNIEnv, _: jclass, processors: jint) {
    guard(env, (), |env| {
        // The logger is private to this library, so it is set already only if this has been called before.
        _ = env_logger::Builder::from_env(env_logger::Env::new().filter_or("SUNDA_LOG", "warn"))
            .format(|out, record| {
                writeln!(out, "[sunda {}] {}", record.level(), runtime::on_one_line(&record.args().to_string()))
            })
            .try_init();
        runtime::initialize(processors.max(1) as usize);
        Ok(jvm::initialize(env)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_newCache(env: *mut JNIEnv, _: jclass) -> jlong {
    guard(env, 0, |_| Ok(Box::into_raw(Box::<Cache>::default()) as jlong))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_freeCache(env: *mut JNIEnv, _: jclass, cache: jlong) {
    guard(env, (), |_| {
        // SAFETY: Java frees each handle from `newCache` once, when no launch can reach it.
        drop(unsafe { Box::from_raw(cache as *mut Cache) });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_imitate(
    env: *mut JNIEnv,
    _: jclass,
    register_bits: jint,
    masks: jboolean,
) {
    guard(env, (), |_| {
        let target = |register_bits| Target { register_bits, has_mask_registers: masks != 0 };
        runtime::imitate(register_bits.try_into().ok().map(target));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_tuneAtOnce(_: *mut JNIEnv, _: jclass, items: jint) {
    runtime::tune_at_once(items);
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_keepJournal(_: *mut JNIEnv, _: jclass, is_kept: jboolean) {
    runtime::keep_journal(is_kept != 0);
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_counters(env: *mut JNIEnv, _: jclass) -> jobject {
    guard(env, null_mut(), |env| Ok(env.long_array(&runtime::counters())?.into_result()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_trustedLookup(env: *mut JNIEnv, _: jclass) -> jobject {
    guard(env, null_mut(), |env| Ok(env.trusted_lookup()?.map_or(null_mut(), jvm::Object::into_result)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_warn(env: *mut JNIEnv, _: jclass, message: jobject) {
    guard(env, (), |env| {
        // SAFETY: the reference is this call's argument.
        if let Some(message) = unsafe { optional_text(env, message) }? {
            log::warn!("{message}");
        }
        Ok(())
    })
}
