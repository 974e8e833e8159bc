//! The natives of `dev.sunda.ptx.PtxBackend` and of `dev.sunda.internal.device.PtxKernels`, but for launching.
//!
//! Java holds the settings and the shutdown hook, so whatever opens or closes the device goes through it.

use jni::objects::JObject;
use jni::sys::{jboolean, jint, jlong, jobject};

use super::arguments::{callee, optional_text, required};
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

natives!(
    mod Java_dev_sunda_ptx_PtxBackend {
        fn initialize(env: Env) -> jboolean {
            ask_int(env, "initialize", "()Z")? as jboolean
        }

        fn generateKernel(env: Env, text: JObject, name: JObject) -> jlong {
            let (text, name) = (required(env, text, "targetCode")?.bytes()?, required(env, name, "name")?.text()?);
            let card = cuda::card(ask_int(env, "openCard", "()I")? as usize)?;
            KERNELS.register(Installed::Foreign(Foreign::load(card, &text, &name)?))
        }

        fn getAvailableProcessors0(env: Env) -> jint {
            let ordinal = usize::try_from(ask_int(env, "listedCard", "()I")?).ok();
            ordinal.and_then(|ordinal| cuda::card(ordinal).ok()).map_or(0, |card| card.cores() as jint)
        }

        fn destroyContext(env: Env) {
            upcall(env, "destroy", "()V", &[])?;
        }
    }
);

natives!(
    mod Java_dev_sunda_internal_device_PtxKernels {
        fn entryName(env: Env) -> jobject {
            env.string(abi::ENTRY)?.into_result()
        }

        fn isValid(env: Env, kernel: jlong) -> jboolean {
            KERNELS.is_valid(kernel).into()
        }

        fn check(env: Env, kernel: jlong) -> jboolean {
            matches!(*KERNELS.find(env, kernel)?, Installed::Method(..)).into()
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
            card: jint,
            dump_directory: JObject,
            handle_cell: JObject,
        ) -> jobject {
            let callee = callee(env, [owner, name, descriptor, classes, axes], is_static != 0)?;
            let dump_directory = optional_text(env, dump_directory)?.map(Into::into);
            let card = usize::try_from(card).ok().map(cuda::card).transpose()?;
            let (kernel, text) = MethodKernel::compile(env, callee, card, dump_directory)?;
            let text = env.string(&text)?;
            let handle = card.map_or(0, |card| KERNELS.register(Installed::Method(kernel, card)));
            required(env, handle_cell, "handle")?.set_longs(&[handle as u64])?;
            text.into_result()
        }
    }
);
