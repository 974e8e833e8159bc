//! The natives of `dev.sunda.internal.Native` that take a lambda and its kernel cache.

use std::time::{Duration, Instant};

use jvmti_bindings::mutf8;
use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint, jlong, jobject};

use super::arguments::optional_text;
use super::guard;
use crate::abi::Items;
use crate::device::{cuda, okra};
use crate::jvm::{Body, Env};
use crate::pipeline::{Maths, Rules};
use crate::runtime::{Backlog, Cache, Explanation, Failure, InPlace, Launch, OnCard, OnCpu, Runner, Settings};

/// These are as `Native` has them.
const NO_CARD: jint = -1;
const OKRA: jint = -2;
const STRICT: jint = 1;
const TENTATIVE: jint = 2;
const OPTIONAL: jint = 4;
const PREPARE: jint = 8;
const VIRTUAL: jint = 16;
const HEAPLESS: jint = 32;
const AUTO: jint = 64;
const STREAM: jint = 128;
const PORTABLE_MATH: jint = 256;
const HURRIED: jint = 512;
const CPU_LEADS: jint = 1024;
const CATCHLESS: jint = 2048;
const TAKEN: jint = 1;
const GPU_FAILED: jint = 2;
const MAY_BLOCK: jint = 4;
const UNREADY: jint = 8;
const CONFINED: jint = 16;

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
        let settings = Settings {
            is_strict: self.mode & STRICT != 0,
            is_tentative: self.mode & TENTATIVE != 0,
            is_hurried: self.mode & HURRIED != 0,
            deadline: (self.nanos_left < jlong::MAX)
                .then(|| Instant::now() + Duration::from_nanos(self.nanos_left.max(0) as u64)),
            rules: Rules {
                is_auto: self.mode & AUTO != 0,
                is_stream: self.mode & STREAM != 0,
                maths: if self.mode & PORTABLE_MATH != 0 { Maths::Portable } else { Maths::Jvm },
            },
            dump_directory: dump.map(Into::into),
        };
        let body = Body::Lambda(body.expect("Java rejects a null body"));
        work(&mut Launch::new(env, cache, self.items, &body, &settings)?)
    }
}

fn use_device<'e>(launch: &mut Launch<'_, 'e>, card: jint, cores: usize, mode: jint) -> Result<jint, Failure<'e>> {
    launch.holds_carrier = mode & VIRTUAL != 0;
    let cpu = OnCpu::with_cores(cores).hurried_if(mode & HURRIED != 0);
    let is_unasked = mode & (OPTIONAL | PREPARE) == OPTIONAL;
    let enter = if card == OKRA { okra::enter_unasked } else { cuda::enter_unasked };
    let pass = (is_unasked && card != NO_CARD).then(enter).transpose();
    let opened = pass.and_then(|_pass| match card {
        NO_CARD => Ok(use_runner(launch, cpu, cpu, mode)),
        OKRA => okra::context().map(|okra| use_runner(launch, InPlace::on(okra), cpu, mode)),
        _ => cuda::card(card as usize)
            .map(|card| use_runner(launch, OnCard::new(card, cores, launch.settings()), cpu, mode)),
    });
    let is_taken = match opened {
        // The JVM's shutdown has just closed a GPU that nobody asked for.
        Err(_) if is_unasked => launch.finish_on(&mut { cpu })?,
        opened => opened??,
    };
    let bits = [
        (is_taken, TAKEN),
        (launch.has_device_failed(), GPU_FAILED),
        (launch.needs_platform_thread, MAY_BLOCK),
        (launch.is_unready, UNREADY),
        (launch.is_confined, CONFINED),
    ];
    Ok(bits.iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum())
}

/// `cpu` takes over from a GPU that is optional.
fn use_runner<'e>(
    launch: &mut Launch<'_, 'e>,
    mut runner: impl Runner,
    cpu: OnCpu,
    mode: jint,
) -> Result<bool, Failure<'e>> {
    match (mode & PREPARE != 0, mode & OPTIONAL != 0) {
        (true, is_optional) => launch.prepare(&mut runner, is_optional, mode & HEAPLESS == 0, mode & CATCHLESS == 0),
        (false, true) => launch.finish_on_either(&mut runner, cpu, mode & CPU_LEADS != 0),
        (false, false) => launch.finish_on(&mut runner),
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_forEach(
    env: *mut JNIEnv,
    _: jclass,
    cache: jlong,
    card: jint,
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
        unsafe { request.with_launch(env, |launch| use_device(launch, card, cores as usize, mode)) }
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
    card: jint,
    count: jint,
    body: jobject,
    mode: jint,
    dump_directory: jobject,
) -> jobject {
    guard(env, std::ptr::null_mut(), |env| {
        let request = Request { cache, items: 0..count.max(1), body, mode, nanos_left: jlong::MAX, dump_directory };
        // SAFETY: the references are this call's arguments, and Java keeps the cache alive until it returns.
        let Explanation { refusal, details } =
            unsafe { request.with_launch(env, |launch| explain(launch, card, count <= 0)) }?;
        Ok(env.string(&mutf8::encode(&format!("{}\n{details}", refusal.unwrap_or_default())))?.into_result())
    })
}

fn explain<'e>(launch: &mut Launch<'_, 'e>, card: jint, is_count_open: bool) -> Result<Explanation, Failure<'e>> {
    match card {
        NO_CARD => launch.explain(&mut OnCpu::with_cores(1), is_count_open),
        OKRA => launch.explain(&mut InPlace::on(okra::context()?), is_count_open),
        _ => launch.explain(&mut OnCard::new(cuda::card(card as usize)?, 1, launch.settings()), is_count_open),
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_threads_Rescue_finishNext(env: *mut JNIEnv, _: jclass, backlog: jlong) {
    guard(env, (), |env| {
        // SAFETY: the launch keeps its backlog until `Rescue.end` has returned, after which Java makes no such call.
        unsafe { &*(backlog as *const Backlog) }.finish_next(env);
        Ok(())
    })
}
