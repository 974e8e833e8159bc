//! Reads the arguments that several natives take.

use std::sync::Arc;

use jvmti_bindings::sys::jni::{jint, jobject};

use crate::bytecode::{Axis, Kind, Signature};
use crate::jvm::{Callee, Env, Object, Parameter, Thrown};

/// Room for the references that a launch makes besides its arguments.
pub const SPARE_LOCALS: jint = 32;

/// # Safety
/// The reference must be an argument of the native that is running.
pub unsafe fn required<'e>(env: Env<'e>, raw: jobject, name: &str) -> Result<Object<'e>, Thrown<'e>> {
    // SAFETY: the caller vouches for the reference.
    unsafe { env.argument(raw) }.ok_or_else(|| env.exception(c"java/lang/NullPointerException", name))
}

/// # Safety
/// As for [`required`].
pub unsafe fn optional_text(env: Env, raw: jobject) -> Result<Option<String>, Thrown> {
    // SAFETY: the caller vouches for the reference.
    unsafe { env.argument(raw) }.map(|string| string.text()).transpose()
}

/// A method, from its class, its name, its descriptor, its parameters' classes, and for each parameter the axis whose
/// index replaces it or -1.
///
/// # Safety
/// As for [`required`].
pub unsafe fn callee(env: Env, parts: [jobject; 5], is_static: bool) -> Result<Arc<Callee>, Thrown> {
    // SAFETY: the caller vouches for the references.
    let [owner, name, descriptor, classes, axes] =
        parts.map(|raw| unsafe { env.argument(raw) }.expect("Java passes no null"));
    let descriptor = descriptor.text()?;
    let signature = Signature::parse(&descriptor).expect("Java wrote the descriptor");
    let mut parameters = Vec::new();
    for (index, kind) in (0..).zip(signature.parameters) {
        let class = classes.reference_at(index)?.expect("each parameter has a class");
        let axis = Axis::ALL.get(axes.element(Kind::Int, index)?.number().bits() as usize);
        parameters.push(Parameter::new(kind, &class, axis.copied()));
    }
    Ok(Callee::new(&owner, name.text()?, descriptor, is_static, parameters, signature.result))
}
