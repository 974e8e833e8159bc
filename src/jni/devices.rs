//! The natives of `dev.sunda.internal.Native` that open, describe and close devices.

use jni::objects::{JClass, JObject};
use jni::sys::{jint, jobject};

use super::arguments::{optional_text, required};
use super::{guard, guard_plain};
use crate::device::{cuda, okra};
use crate::jvm::Env;
use crate::runtime;

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_describeCpu(env: Env, _: JClass) -> jobject {
    guard(env, || Ok(env.string(&runtime::describe_cpu()?)?.into_result()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_countCards(env: Env, _: JClass, library: JObject) -> jint {
    guard(env, || Ok(cuda::cards(optional_text(env, library)?.as_deref())?.len() as jint))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_describeCard(
    env: Env,
    _: JClass,
    card: jint,
    figures: JObject,
) -> jobject {
    guard(env, || {
        let (figures, card) = (required(env, figures, "figures")?, cuda::card(card as usize)?);
        card.check_capability()?;
        figures.set_longs(&[card.cores() as u64, card.memory_bytes as u64])?;
        let (major, minor) = card.capability;
        Ok(env.string(&format!("{}, sm_{major}{minor}", card.name))?.into_result())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_openCard(env: Env, _: JClass, library: JObject, card: jint) {
    guard(env, || Ok(cuda::open(optional_text(env, library)?.as_deref(), card as usize).map(drop)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_shutDownCuda(env: Env, _: JClass) {
    guard_plain(env, cuda::shut_down)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_openOkra(env: Env, _: JClass, library: JObject) -> jobject {
    guard(env, || Ok(env.string(&okra::open(optional_text(env, library)?.as_deref())?.name())?.into_result()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_shutDownOkra(env: Env, _: JClass) {
    guard_plain(env, okra::shut_down)
}
