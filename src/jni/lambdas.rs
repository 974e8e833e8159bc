//! The natives of `dev.sunda.internal.Native` that take a lambda and its kernel cache.

use jni::objects::JObject;
use jni::sys::{jint, jlong, jobject};

use super::arguments::optional_text;
use super::modes::{bits_of, mode_of};
use super::resident::job_scope_at;
use crate::jvm::{Body, Env};
use crate::runtime::{Backlog, Cache, Launch};

/// # Safety
/// The cache must be from `newCache`, and live as long as the result.
unsafe fn cache_and_body<'a, 'e>(env: Env<'e>, cache: jlong, body: JObject<'e>) -> (&'a Cache, Body<'e>) {
    // SAFETY: the caller vouches for it.
    (unsafe { &*(cache as *const Cache) }, Body::Lambda(env.argument(body).expect("Java rejects a null body")))
}

natives!(
    mod Java_dev_sunda_internal_Native {
        fn forEach(
            env: Env,
            cache: jlong,
            device: jint,
            cores: jint,
            from: jint,
            to: jint,
            body: JObject,
            mode: jint,
            nanos_left: jlong,
            job_scope: jlong,
            dump_directory: JObject,
        ) -> jint {
            // SAFETY: Java keeps the cache alive until this returns.
            let (cache, body) = unsafe { cache_and_body(env, cache, body) };
            let mut mode = mode_of(mode, nanos_left, optional_text(env, dump_directory)?.map(Into::into));
            // SAFETY: Java closes the scope only after the job's last launch.
            mode.job_scope = (job_scope != 0).then(|| unsafe { job_scope_at(job_scope) }.clone());
            bits_of(Launch::new(env, cache, from..to, &body, &mode)?.perform(device, cores as usize)?, (from..to).len())
        }

        fn bytesToMove(env: Env, cache: jlong, count: jint, body: JObject, mode: jint) -> jlong {
            // SAFETY: Java keeps the cache alive until this returns.
            let (cache, body) = unsafe { cache_and_body(env, cache, body) };
            let bytes = Launch::new(env, cache, 0..count, &body, &mode_of(mode, jlong::MAX, None))?.bytes_to_move()?;
            bytes.map_or(jlong::MAX, |bytes| bytes as jlong)
        }

        fn explain(
            env: Env,
            cache: jlong,
            device: jint,
            count: jint,
            body: JObject,
            mode: jint,
            dump_directory: JObject,
        ) -> jobject {
            // SAFETY: Java keeps the cache alive until this returns.
            let (cache, body) = unsafe { cache_and_body(env, cache, body) };
            let mode = mode_of(mode, jlong::MAX, optional_text(env, dump_directory)?.map(Into::into));
            let text = Launch::new(env, cache, 0..count.max(1), &body, &mode)?.explain_on(device, count <= 0)?;
            env.string(&text)?.into_result()
        }
    }
);

natives!(
    mod Java_dev_sunda_internal_threads_Rescue {
        fn finishNext(env: Env, backlog: jlong) {
            // SAFETY: the launch keeps its backlog until `Rescue.end` returns, after which Java makes no such call.
            unsafe { &*(backlog as *const Backlog) }.finish_next(env);
        }
    }
);
