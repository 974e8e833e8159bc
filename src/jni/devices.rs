//! The natives of `dev.sunda.internal.Native` that open, describe and close devices.

use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint, jobject};

use super::arguments::{optional_text, required};
use super::guard;
use crate::bytecode::{Kind, Number};
use crate::device::{cuda, okra};
use crate::jvm::JavaValue;
use crate::runtime;

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_describeCpu(env: *mut JNIEnv, _: jclass) -> jobject {
    guard(env, null_mut(), |env| Ok(env.string(runtime::describe_cpu()?.as_bytes())?.into_result()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_countCards(env: *mut JNIEnv, _: jclass, library: jobject) -> jint {
    guard(env, 0, |env| {
        // SAFETY: the reference is this call's argument.
        let library = unsafe { optional_text(env, library) }?;
        Ok(cuda::cards(library.as_deref())?.len() as jint)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_describeCard(
    env: *mut JNIEnv,
    _: jclass,
    card: jint,
    figures: jobject,
) -> jobject {
    guard(env, null_mut(), |env| {
        // SAFETY: the reference is this call's argument.
        let (figures, card) = (unsafe { required(env, figures, "figures") }?, cuda::card(card as usize)?);
        card.check_capability()?;
        for (index, figure) in (0..).zip([card.cores() as i64, card.memory_bytes as i64]) {
            figures.set_element(Kind::Long, index, &JavaValue::Number(Number::Long(figure)))?;
        }
        let (major, minor) = card.capability;
        Ok(env.string(format!("{}, sm_{major}{minor}", card.name).as_bytes())?.into_result())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_openCard(env: *mut JNIEnv, _: jclass, library: jobject, card: jint) {
    guard(env, (), |env| {
        // SAFETY: the reference is this call's argument.
        let library = unsafe { optional_text(env, library) }?;
        Ok(cuda::open(library.as_deref(), card as usize).map(drop)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_shutDownCuda(env: *mut JNIEnv, _: jclass) {
    guard(env, (), |_| {
        cuda::shut_down();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_openOkra(env: *mut JNIEnv, _: jclass, library: jobject) -> jobject {
    guard(env, null_mut(), |env| {
        // SAFETY: the reference is this call's argument.
        let library = unsafe { optional_text(env, library) }?;
        Ok(env.string(okra::open(library.as_deref())?.name().as_bytes())?.into_result())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_Native_shutDownOkra(env: *mut JNIEnv, _: jclass) {
    guard(env, (), |_| {
        okra::shut_down();
        Ok(())
    })
}
