//! The natives of `dev.sunda.internal.device.Residency`.

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint, jobject};

use super::arguments::{SPARE_LOCALS, required};
use super::guard;
use crate::jvm::{Env, Object};
use crate::runtime::{Failure, resident};

/// # Safety
/// The reference must be an argument of the native that is running.
unsafe fn with_list(
    env: *mut JNIEnv,
    arrays: jobject,
    work: impl for<'e> FnOnce(Env<'e>, &Object<'e>) -> Result<(), Failure<'e>>,
) {
    guard(env, (), |env| {
        env.reserve_locals(SPARE_LOCALS)?;
        // SAFETY: the caller vouches for the reference.
        work(env, &unsafe { required(env, arrays, "arrays") }?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_name(env: *mut JNIEnv, _: jclass, arrays: jobject) {
    // SAFETY: the reference is this call's argument.
    unsafe { with_list(env, arrays, |env, list| Ok(resident::name(env, list)?)) }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_release(env: *mut JNIEnv, _: jclass, arrays: jobject) {
    // SAFETY: the reference is this call's argument.
    unsafe { with_list(env, arrays, resident::release) }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_bringBack(env: *mut JNIEnv, _: jclass, arrays: jobject) {
    // SAFETY: the reference is this call's argument.
    unsafe { with_list(env, arrays, resident::fetch) }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_discard(env: *mut JNIEnv, _: jclass, arrays: jobject) {
    // SAFETY: the reference is this call's argument.
    unsafe { with_list(env, arrays, |env, list| Ok(resident::discard(env, list)?)) }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_beginYields(env: *mut JNIEnv, _: jclass, count: jint) {
    guard(env, (), |_| {
        resident::begin_yields(count as usize);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_endOneYield(env: *mut JNIEnv, _: jclass) {
    guard(env, (), |_| {
        resident::end_yield();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_vacateCards(env: *mut JNIEnv, _: jclass) {
    guard(env, (), |env| Ok(resident::vacate_cards(env)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_Residency_vacateCardsForGood(env: *mut JNIEnv, _: jclass) {
    guard(env, (), |env| {
        resident::vacate_cards_for_good(env);
        Ok(())
    })
}
