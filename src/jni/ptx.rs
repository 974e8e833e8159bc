//! The natives of `dev.sunda.ptx.PtxBackend` and of `dev.sunda.internal.device.PtxKernels`, but for launching.
//!
//! Java holds the settings and the shutdown hook, so whatever opens or closes the device goes through it.

use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{JNIEnv, jboolean, jclass, jint, jlong, jobject};

use super::arguments::{callee, optional_text, required};
use super::guard;
use crate::abi;
use crate::bytecode::{Kind, Number, names};
use crate::device::cuda::{self, Foreign};
use crate::jvm::{Env, JavaValue, Thrown};
use crate::runtime::installed::MethodKernel;
use crate::runtime::installed::ptx::{Installed, KERNELS};

pub(super) fn upcall<'e>(
    env: Env<'e>,
    name: &str,
    descriptor: &str,
    args: &[JavaValue<'e>],
) -> Result<Option<JavaValue<'e>>, Thrown<'e>> {
    env.call_static(names::PTX_KERNELS, name, descriptor, args)
}

fn ask_int<'e>(env: Env<'e>, name: &str, descriptor: &str) -> Result<jint, Thrown<'e>> {
    Ok(upcall(env, name, descriptor, &[])?.map_or(0, |answer| answer.number().bits() as jint))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_ptx_PtxBackend_initialize(env: *mut JNIEnv, _: jclass) -> jboolean {
    guard(env, 0, |env| Ok(ask_int(env, "initialize", "()Z")? as jboolean))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_ptx_PtxBackend_generateKernel(
    env: *mut JNIEnv,
    _: jclass,
    text: jobject,
    name: jobject,
) -> jlong {
    guard(env, 0, |env| {
        // SAFETY: the references are this call's arguments.
        let (text, name) =
            unsafe { (required(env, text, "targetCode")?.bytes()?, required(env, name, "name")?.text()?) };
        let card = cuda::card(ask_int(env, "openCard", "()I")? as usize)?;
        Ok(KERNELS.register(Installed::Foreign(Foreign::load(card, &text, &name)?)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_ptx_PtxBackend_getAvailableProcessors0(env: *mut JNIEnv, _: jclass) -> jint {
    guard(env, 0, |env| {
        let ordinal = usize::try_from(ask_int(env, "listedCard", "()I")?).ok();
        Ok(ordinal.and_then(|ordinal| cuda::card(ordinal).ok()).map_or(0, |card| card.cores() as jint))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_ptx_PtxBackend_destroyContext(env: *mut JNIEnv, _: jclass) {
    guard(env, (), |env| Ok(upcall(env, "destroy", "()V", &[]).map(drop)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_entryName(env: *mut JNIEnv, _: jclass) -> jobject {
    guard(env, null_mut(), |env| Ok(env.string(abi::ENTRY.as_bytes())?.into_result()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_isValid(
    env: *mut JNIEnv,
    _: jclass,
    kernel: jlong,
) -> jboolean {
    guard(env, 0, |_| Ok(KERNELS.is_valid(kernel).into()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_check(
    env: *mut JNIEnv,
    _: jclass,
    kernel: jlong,
) -> jboolean {
    guard(env, 0, |env| Ok(matches!(*KERNELS.find(env, kernel)?, Installed::Method(..)).into()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_release(env: *mut JNIEnv, _: jclass, kernel: jlong) {
    guard(env, (), |_| {
        KERNELS.release(kernel);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_compile(
    env: *mut JNIEnv,
    _: jclass,
    owner: jobject,
    name: jobject,
    descriptor: jobject,
    is_static: jboolean,
    classes: jobject,
    axes: jobject,
    card: jint,
    dump_directory: jobject,
    handle_cell: jobject,
) -> jobject {
    guard(env, null_mut(), |env| {
        // SAFETY: the references are this call's arguments.
        let (callee, dump_directory, handle_cell) = unsafe {
            (
                callee(env, [owner, name, descriptor, classes, axes], is_static != 0)?,
                optional_text(env, dump_directory)?.map(Into::into),
                required(env, handle_cell, "handle")?,
            )
        };
        let card = usize::try_from(card).ok().map(cuda::card).transpose()?;
        let (kernel, text) = MethodKernel::compile(env, callee, card, dump_directory)?;
        let text = env.string(text.as_bytes())?;
        let handle = card.map_or(0, |card| KERNELS.register(Installed::Method(kernel, card)));
        handle_cell.set_element(Kind::Long, 0, &JavaValue::Number(Number::Long(handle)))?;
        Ok(text.into_result())
    })
}
