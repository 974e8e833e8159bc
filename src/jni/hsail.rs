//! The natives of `dev.sunda.hsail.HsailBackend` and of `dev.sunda.internal.device.HsailKernels`.
//!
//! Java holds the settings and the shutdown hook, so whatever opens the device goes through it.

use jni::objects::{JClass, JObject};
use jni::sys::{jboolean, jint, jlong, jobject};

use super::arguments::{SPARE_LOCALS, callee, optional_text, required};
use super::{guard, guard_plain};
use crate::bytecode::names;
use crate::device::okra;
use crate::jvm::{Env, JavaValue, Thrown};
use crate::runtime::installed::hsail::{self, Foreign, Installed, KERNELS};
use crate::runtime::installed::{MethodKernel, illegal};

/// Far more than a Java method or Okra takes, and few enough to hold a local reference to each.
const MAX_ARGUMENTS: jint = 4096;

fn upcall<'e>(env: Env<'e>, name: &str, descriptor: &str) -> Result<JavaValue<'e>, Thrown<'e>> {
    env.call_static(names::HSAIL_KERNELS, name, descriptor, &[])
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_hsail_HsailBackend_initialize(env: Env, _: JClass) -> jboolean {
    guard(env, || Ok(upcall(env, "initialize", "()Z")?.number().bits() as jboolean))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_hsail_HsailBackend_generateKernel(
    env: Env,
    _: JClass,
    text: JObject,
    name: JObject,
) -> jlong {
    guard(env, || {
        let (text, name) = (required(env, text, "hsail")?.bytes()?, required(env, name, "name")?.text()?);
        upcall(env, "requireDevice", "()V")?;
        Ok(KERNELS.register(Installed::Foreign(Foreign::load(okra::context()?, &text, &name)?)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_hsail_HsailBackend_executeKernelVoid1D(
    env: Env,
    _: JClass,
    kernel: jlong,
    count: jint,
    arguments: JObject,
    heap_bytes_per_item: jint,
) {
    guard(env, || {
        let arguments = required(env, arguments, "args")?;
        let length = arguments.array_length();
        if heap_bytes_per_item < 0 {
            return Err(illegal(env, format!("allocBytesPerWorkitem is negative: {heap_bytes_per_item}")).into());
        }
        if length > MAX_ARGUMENTS {
            return Err(illegal(env, format!("wrong number of arguments: no kernel takes {length}")).into());
        }
        env.reserve_locals(length + SPARE_LOCALS)?;
        let given: Vec<_> = (0..length).map(|index| arguments.reference_at(index)).collect::<Result<_, _>>()?;
        hsail::launch(env, kernel, count, &given)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_HsailKernels_isValid(env: Env, _: JClass, kernel: jlong) -> jboolean {
    guard(env, || Ok(KERNELS.is_valid(kernel).into()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_HsailKernels_check(env: Env, _: JClass, kernel: jlong) {
    guard(env, || KERNELS.find(env, kernel).map(drop))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_HsailKernels_release(env: Env, _: JClass, kernel: jlong) {
    guard_plain(env, || KERNELS.release(kernel))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_HsailKernels_compile(
    env: Env,
    _: JClass,
    owner: JObject,
    name: JObject,
    descriptor: JObject,
    is_static: jboolean,
    classes: JObject,
    axes: JObject,
    dump_directory: JObject,
    handle_cell: JObject,
) -> jobject {
    guard(env, || {
        let callee = callee(env, [owner, name, descriptor, classes, axes], is_static != 0)?;
        let dump_directory = optional_text(env, dump_directory)?.map(Into::into);
        let handle_cell = env.argument(handle_cell);
        let okra = handle_cell.as_ref().map(|_| okra::context()).transpose()?;
        let (kernel, text) = MethodKernel::compile(env, callee, okra, dump_directory)?;
        let text = env.string(&text)?;
        if let Some((okra, cell)) = okra.zip(handle_cell) {
            cell.set_longs(&[KERNELS.register(Installed::Method(kernel, okra)) as u64])?;
        }
        Ok(text.into_result())
    })
}
