//! The natives of `dev.sunda.ptx.PtxBackend` and of `dev.sunda.internal.device.PtxKernels`, but for launching.
//!
//! Java holds the settings and the shutdown hook, so whatever opens or closes the device goes through it.

use jni::objects::{JClass, JObject};
use jni::sys::{jboolean, jint, jlong, jobject};

use super::arguments::{callee, optional_text, required};
use super::{guard, guard_plain};
use crate::abi;
use crate::bytecode::names;
use crate::device::cuda::{self, Foreign};
use crate::jvm::{Env, JavaValue, Thrown};
use crate::runtime::installed::MethodKernel;
use crate::runtime::installed::ptx::{Installed, KERNELS};

pub(super) fn upcall<'e>(
    env: Env<'e>,
    name: &str,
    descriptor: &str,
    args: &[JavaValue<'e>],
) -> Result<JavaValue<'e>, Thrown<'e>> {
    env.call_static(names::PTX_KERNELS, name, descriptor, args)
}

fn ask_int<'e>(env: Env<'e>, name: &str, descriptor: &str) -> Result<jint, Thrown<'e>> {
    Ok(upcall(env, name, descriptor, &[])?.number().bits() as jint)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_ptx_PtxBackend_initialize(env: Env, _: JClass) -> jboolean {
    guard(env, || Ok(ask_int(env, "initialize", "()Z")? as jboolean))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_ptx_PtxBackend_generateKernel(
    env: Env,
    _: JClass,
    text: JObject,
    name: JObject,
) -> jlong {
    guard(env, || {
        let (text, name) = (required(env, text, "targetCode")?.bytes()?, required(env, name, "name")?.text()?);
        let card = cuda::card(ask_int(env, "openCard", "()I")? as usize)?;
        Ok(KERNELS.register(Installed::Foreign(Foreign::load(card, &text, &name)?)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_ptx_PtxBackend_getAvailableProcessors0(env: Env, _: JClass) -> jint {
    guard(env, || {
        let ordinal = usize::try_from(ask_int(env, "listedCard", "()I")?).ok();
        Ok(ordinal.and_then(|ordinal| cuda::card(ordinal).ok()).map_or(0, |card| card.cores() as jint))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_ptx_PtxBackend_destroyContext(env: Env, _: JClass) {
    guard(env, || Ok(upcall(env, "destroy", "()V", &[]).map(drop)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_entryName(env: Env, _: JClass) -> jobject {
    guard(env, || Ok(env.string(abi::ENTRY)?.into_result()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_isValid(env: Env, _: JClass, kernel: jlong) -> jboolean {
    guard(env, || Ok(KERNELS.is_valid(kernel).into()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_check(env: Env, _: JClass, kernel: jlong) -> jboolean {
    guard(env, || Ok(matches!(*KERNELS.find(env, kernel)?, Installed::Method(..)).into()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_release(env: Env, _: JClass, kernel: jlong) {
    guard_plain(env, || KERNELS.release(kernel))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_PtxKernels_compile(
    env: Env,
    _: JClass,
    owner: JObject,
    name: JObject,
    descriptor: JObject,
    is_static: jboolean,
    classes: JObject,
    axes: JObject,
    card: jint,
    dump_directory: JObject,
    handle_cell: JObject,
) -> jobject {
    guard(env, || {
        let callee = callee(env, [owner, name, descriptor, classes, axes], is_static != 0)?;
        let dump_directory = optional_text(env, dump_directory)?.map(Into::into);
        let card = usize::try_from(card).ok().map(cuda::card).transpose()?;
        let (kernel, text) = MethodKernel::compile(env, callee, card, dump_directory)?;
        let text = env.string(&text)?;
        let handle = card.map_or(0, |card| KERNELS.register(Installed::Method(kernel, card)));
        required(env, handle_cell, "handle")?.set_longs(&[handle as u64])?;
        Ok(text.into_result())
    })
}
