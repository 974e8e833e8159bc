//! The natives of `dev.sunda.hsail.HsailBackend` and of `dev.sunda.internal.device.HsailKernels`.
//!
//! Java holds the settings and the shutdown hook, so whatever opens the device goes through it.

use jni::objects::JObject;
use jni::sys::{jboolean, jint, jlong, jobject};

use super::arguments::{SPARE_LOCALS, callee, optional_text, required};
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

natives!(
    mod Java_dev_sunda_hsail_HsailBackend {
        fn initialize(env: Env) -> jboolean {
            upcall(env, "initialize", "()Z")?.number().bits() as jboolean
        }

        fn generateKernel(env: Env, text: JObject, name: JObject) -> jlong {
            let (text, name) = (required(env, text, "hsail")?.bytes()?, required(env, name, "name")?.text()?);
            upcall(env, "requireDevice", "()V")?;
            KERNELS.register(Installed::Foreign(Foreign::load(okra::context()?, &text, &name)?))
        }

        fn executeKernelVoid1D(env: Env, kernel: jlong, count: jint, arguments: JObject, heap_bytes_per_item: jint) {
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
            hsail::launch(env, kernel, count, &given)?;
        }
    }
);

natives!(
    mod Java_dev_sunda_internal_device_HsailKernels {
        fn isValid(env: Env, kernel: jlong) -> jboolean {
            KERNELS.is_valid(kernel).into()
        }

        fn check(env: Env, kernel: jlong) {
            KERNELS.find(env, kernel)?;
        }

        fn release(env: Env, kernel: jlong) {
            KERNELS.release(kernel);
        }

        fn compile(
            env: Env,
            owner: JObject,
            name: JObject,
            descriptor: JObject,
            is_static: jboolean,
            classes: JObject,
            axes: JObject,
            dump_directory: JObject,
            handle_cell: JObject,
        ) -> jobject {
            let callee = callee(env, [owner, name, descriptor, classes, axes], is_static != 0)?;
            let dump_directory = optional_text(env, dump_directory)?.map(Into::into);
            let handle_cell = env.argument(handle_cell);
            let okra = handle_cell.as_ref().map(|_| okra::context()).transpose()?;
            let (kernel, text) = MethodKernel::compile(env, callee, okra, dump_directory)?;
            let text = env.string(&text)?;
            if let Some((okra, cell)) = okra.zip(handle_cell) {
                cell.set_longs(&[KERNELS.register(Installed::Method(kernel, okra)) as u64])?;
            }
            text.into_result()
        }
    }
);
