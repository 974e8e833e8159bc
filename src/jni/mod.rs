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

use jni::objects::{JClass, JObject};
use jni::sys::{jboolean, jint, jlong, jobject};

use self::arguments::required;
use crate::bytecode::names;
use crate::device::FloatMode;
use crate::jvm::{self, Env, Thrown};
use crate::pipeline::Target;
use crate::runtime::{self, Cache, Failure};

/// Runs a native's body. If that fails, an exception is left pending, and Java ignores the result.
fn guard<'e, T: Default>(env: Env<'e>, body: impl FnOnce() -> Result<T, Failure<'e>>) -> T {
    attempt(env, body).map_err(|thrown| env.throw(thrown)).unwrap_or_default()
}

/// The same, for a body that only a bug can fail.
fn guard_plain<T: Default>(env: Env, body: impl FnOnce() -> T) -> T {
    guard(env, || Ok(body()))
}

/// Turns every kind of failure, a panic included, into an exception.
fn attempt<'e, T>(env: Env<'e>, body: impl FnOnce() -> Result<T, Failure<'e>>) -> Result<T, Thrown<'e>> {
    let _mode = FloatMode::of_java();
    let outcome = catch_unwind(AssertUnwindSafe(body));
    _ = catch_unwind(AssertUnwindSafe(|| runtime::flush_journal(env)));
    let bug = |panic: Box<_>| Err(Failure::Offload(format!("a bug in Sunda: {}", runtime::describe_panic(&*panic))));
    outcome.unwrap_or_else(bug).map_err(|failure| match failure {
        Failure::Thrown(thrown) => thrown,
        Failure::Offload(message) => env.exception(names::OFFLOAD_EXCEPTION, &message),
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_initialize(env: Env, _: JClass, processors: jint) {
    guard(env, || {
        // The logger is private to this library, so it is set already only if this has been called before.
        _ = env_logger::Builder::from_env(env_logger::Env::new().filter_or("SUNDA_LOG", "warn"))
            .filter_module("jni", log::LevelFilter::Off)
            .format(|out, record| {
                writeln!(out, "[sunda {}] {}", record.level(), runtime::on_one_line(&record.args().to_string()))
            })
            .try_init();
        runtime::initialize(processors.max(1) as usize);
        Ok(jvm::initialize(env)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_newCache(env: Env, _: JClass) -> jlong {
    guard_plain(env, || Box::into_raw(Box::<Cache>::default()) as jlong)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_freeCache(env: Env, _: JClass, cache: jlong) {
    // SAFETY: Java frees each handle from `newCache` once, when no launch can reach it.
    guard_plain(env, || drop(unsafe { Box::from_raw(cache as *mut Cache) }))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_imitate(env: Env, _: JClass, register_bits: jint, masks: jboolean) {
    let target = |register_bits| Target { register_bits, has_mask_registers: masks != 0 };
    guard_plain(env, || runtime::imitate(register_bits.try_into().ok().map(target)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_tuneAtOnce(_: Env, _: JClass, items: jint) {
    runtime::tune_at_once(items);
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_keepJournal(_: Env, _: JClass, is_kept: jboolean) {
    runtime::keep_journal(is_kept != 0);
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_counters(env: Env, _: JClass) -> jobject {
    guard(env, || Ok(env.long_array(&runtime::counters())?.into_result()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_trustedLookup(env: Env, _: JClass) -> jobject {
    guard(env, || Ok(env.trusted_lookup()?.map(jvm::Object::into_result).unwrap_or_default()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_warn(env: Env, _: JClass, message: JObject) {
    guard(env, || Ok(required(env, message, "message")?.text().map(|message| log::warn!("{message}"))?))
}
