//! The natives, here those of `dev.sunda.internal.Native`. No panic gets past any: each becomes an `OffloadException`.
#![allow(unsafe_code)]

/// Exports the static natives of a class, under the names by which the JVM finds them, each inside a [`guard`]. So a
/// body may use `?` on whatever converts to a [`Failure`].
macro_rules! natives {
    (mod $class:ident {
        $(fn $name:ident($env:ident: Env $(, $parameter:ident: $type:ty)* $(,)?) $(-> $result:ty)? $body:block)*
    }) => {$(
        const _: () = {
            #[unsafe(export_name = concat!(stringify!($class), "_", stringify!($name)))]
            extern "system" fn native($env: Env, _: ::jni::objects::JClass $(, $parameter: $type)*) $(-> $result)? {
                $crate::jni::guard($env, || Ok($body))
            }
        };
    )*};
}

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

use jni::objects::JObject;
use jni::sys::{jboolean, jint, jlong, jobject};

use self::arguments::{optional_text, required};
use crate::bytecode::names;
use crate::device::FloatMode;
use crate::device::cpu::DiskCache;
use crate::jvm::{self, Env, Thrown};
use crate::pipeline::Target;
use crate::runtime::{self, Cache, Failure};

/// Runs a native's body. If that fails, an exception is left pending, and Java ignores the result.
fn guard<'e, T: Default>(env: Env<'e>, body: impl FnOnce() -> Result<T, Failure<'e>>) -> T {
    attempt(env, body).map_err(|thrown| env.throw(thrown)).unwrap_or_default()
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

natives!(
    mod Java_dev_sunda_internal_Native {
        fn initialize(env: Env, processors: jint, cache_folder: JObject, cache_bytes: jlong) {
            // The logger is private to this library, so it is set already only if this has been called before.
            _ = env_logger::Builder::from_env(env_logger::Env::new().filter_or("SUNDA_LOG", "warn"))
                .filter_module("jni", log::LevelFilter::Off)
                .format(|out, record| {
                    writeln!(out, "[sunda {}] {}", record.level(), runtime::on_one_line(&record.args().to_string()))
                })
                .try_init();
            let cache =
                optional_text(env, cache_folder)?.map(|folder| DiskCache::new(folder.into(), cache_bytes as u64));
            runtime::initialize(processors.max(1) as usize, cache);
            jvm::initialize(env)?;
        }

        fn newCache(env: Env) -> jlong {
            Box::into_raw(Box::<Cache>::default()) as jlong
        }

        fn freeCache(env: Env, cache: jlong) {
            // SAFETY: Java frees each handle from `newCache` once, when no launch can reach it.
            drop(unsafe { Box::from_raw(cache as *mut Cache) });
        }

        fn isBeingTuned(env: Env, cache: jlong) -> jboolean {
            // SAFETY: Java passes a handle from `newCache`, and keeps its owner reachable.
            unsafe { &*(cache as *const Cache) }.any_code(runtime::is_being_tuned).into()
        }

        fn lastWarning(env: Env, cache: jlong) -> jobject {
            // SAFETY: as above.
            let warning = unsafe { &*(cache as *const Cache) }.last_warning();
            warning
                .map(|text| env.string(&runtime::on_one_line(&text)))
                .transpose()?
                .map(jvm::Object::into_result)
                .unwrap_or_default()
        }

        fn isTunerCompiling(env: Env) -> jboolean {
            runtime::is_tuner_compiling().into()
        }

        fn imitate(env: Env, register_bits: jint, masks: jboolean) {
            let target =
                |register_bits| Target { register_bits, has_mask_registers: masks != 0, converts_halves: false };
            runtime::imitate(register_bits.try_into().ok().map(target));
        }

        fn tuneAtOnce(env: Env, items: jint) {
            runtime::tune_at_once(items);
        }

        fn keepJournal(env: Env, is_kept: jboolean) {
            runtime::keep_journal(is_kept != 0);
        }

        fn counters(env: Env) -> jobject {
            env.long_array(&runtime::counters())?.into_result()
        }

        fn trustedLookup(env: Env) -> jobject {
            env.trusted_lookup()?.map(jvm::Object::into_result).unwrap_or_default()
        }

        fn watchForStackWalkers(env: Env, walker: JObject, file: JObject, hooks: JObject) {
            let (file, hooks) = (required(env, file, "file")?.bytes()?, required(env, hooks, "hooks")?.text()?);
            jvm::watch_for_stack_walkers(&required(env, walker, "walker")?, &file, &hooks).map_err(Failure::Offload)?;
        }

        fn warn(env: Env, message: JObject) {
            let message = required(env, message, "message")?.text()?;
            log::warn!("{message}");
        }
    }
);
