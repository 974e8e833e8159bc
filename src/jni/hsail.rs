//! The natives of `dev.sunda.hsail.HsailBackend` and of `dev.sunda.internal.device.HsailKernels`.
//!
//! Java holds the settings and the shutdown hook, so whatever opens the device goes through it.

use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{JNIEnv, jboolean, jclass, jint, jlong, jobject};

use super::arguments::{SPARE_LOCALS, callee, optional_text, required};
use super::guard;
use crate::bytecode::{Kind, Number, names};
use crate::device::okra;
use crate::jvm::{Env, JavaValue, Thrown};
use crate::runtime::installed::hsail::{self, Foreign, Installed, KERNELS};
use crate::runtime::installed::{MethodKernel, illegal};

/// Far more than a Java method or Okra takes, and few enough to hold a local reference to each.
const MAX_ARGUMENTS: jint = 4096;

fn upcall<'e>(env: Env<'e>, name: &str, descriptor: &str) -> Result<Option<JavaValue<'e>>, Thrown<'e>> {
    env.call_static(names::HSAIL_KERNELS, name, descriptor, &[])
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_hsail_HsailBackend_initialize(env: *mut JNIEnv, _: jclass) -> jboolean {
    guard(env, 0, |env| Ok(upcall(env, "initialize", "()Z")?.map_or(0, |answer| answer.number().bits() as jboolean)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_hsail_HsailBackend_generateKernel(
    env: *mut JNIEnv,
    _: jclass,
    text: jobject,
    name: jobject,
) -> jlong {
    guard(env, 0, |env| {
        // SAFETY: the references are this call's arguments.
        let (text, name) = unsafe { (required(env, text, "hsail")?.bytes()?, required(env, name, "name")?.text()?) };
        upcall(env, "requireDevice", "()V")?;
        Ok(KERNELS.register(Installed::Foreign(Foreign::load(okra::context()?, &text, &name)?)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_hsail_HsailBackend_executeKernelVoid1D(
    env: *mut JNIEnv,
    _: jclass,
    kernel: jlong,
    count: jint,
    arguments: jobject,
    heap_bytes_per_item: jint,
) {
    guard(env, (), |env| {
        // SAFETY: the reference is this call's argument.
        let arguments = unsafe { required(env, arguments, "args") }?;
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
extern "system" fn Java_dev_sunda_internal_device_HsailKernels_isValid(
    env: *mut JNIEnv,
    _: jclass,
    kernel: jlong,
) -> jboolean {
    guard(env, 0, |_| Ok(KERNELS.is_valid(kernel).into()))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_HsailKernels_check(env: *mut JNIEnv, _: jclass, kernel: jlong) {
    guard(env, (), |env| KERNELS.find(env, kernel).map(drop))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_HsailKernels_release(env: *mut JNIEnv, _: jclass, kernel: jlong) {
    guard(env, (), |_| {
        KERNELS.release(kernel);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_device_HsailKernels_compile(
    env: *mut JNIEnv,
    _: jclass,
    owner: jobject,
    name: jobject,
    descriptor: jobject,
    is_static: jboolean,
    classes: jobject,
    axes: jobject,
    dump_directory: jobject,
    handle_cell: jobject,
) -> jobject {
    guard(env, null_mut(), |env| {
        // SAFETY: the references are this call's arguments.
        let (callee, dump_directory, handle_cell) = unsafe {
            (
                callee(env, [owner, name, descriptor, classes, axes], is_static != 0)?,
                optional_text(env, dump_directory)?.map(Into::into),
                env.argument(handle_cell),
            )
        };
        let okra = handle_cell.as_ref().map(|_| okra::context()).transpose()?;
        let (kernel, text) = MethodKernel::compile(env, callee, okra, dump_directory)?;
        let text = env.string(text.as_bytes())?;
        if let Some((okra, cell)) = okra.zip(handle_cell) {
            let handle = KERNELS.register(Installed::Method(kernel, okra));
            cell.set_element(Kind::Long, 0, &JavaValue::Number(Number::Long(handle)))?;
        }
        Ok(text.into_result())
    })
}
