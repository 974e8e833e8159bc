//! The natives of `dev.sunda.internal.device.Residency`.

use jni::objects::{JClass, JObject};
use jni::sys::jint;

use super::arguments::{SPARE_LOCALS, required};
use super::{guard, guard_plain};
use crate::jvm::{Env, Object, Thrown};
use crate::runtime::resident;

fn list<'e>(env: Env<'e>, arrays: JObject<'e>) -> Result<Object<'e>, Thrown<'e>> {
    env.reserve_locals(SPARE_LOCALS).and_then(|()| required(env, arrays, "arrays"))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_name(env: Env, _: JClass, arrays: JObject) {
    guard(env, || Ok(resident::name(env, &list(env, arrays)?)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_release(env: Env, _: JClass, arrays: JObject) {
    guard(env, || resident::release(env, &list(env, arrays)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_bringBack(env: Env, _: JClass, arrays: JObject) {
    guard(env, || resident::fetch(env, &list(env, arrays)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_discard(env: Env, _: JClass, arrays: JObject) {
    guard(env, || Ok(resident::discard(env, &list(env, arrays)?)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_beginYields(env: Env, _: JClass, count: jint) {
    guard_plain(env, || resident::begin_yields(count as usize))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_endOneYield(env: Env, _: JClass) {
    guard_plain(env, resident::end_yield)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_vacateCards(env: Env, _: JClass) {
    guard(env, || Ok(resident::vacate_gpus(env)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_vacateCardsForGood(env: Env, _: JClass) {
    guard_plain(env, || resident::vacate_gpus_for_good(env))
}
