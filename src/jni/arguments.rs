//! Reads the arguments that several natives take.

use std::sync::Arc;

use jni::objects::JObject;

use crate::bytecode::{Axis, Signature};
use crate::jvm::{Callee, Env, Object, Parameter, Thrown};

/// Room for the references that a launch makes besides its arguments.
pub const SPARE_LOCALS: i32 = 32;

pub fn required<'e>(env: Env<'e>, argument: JObject<'e>, name: &str) -> Result<Object<'e>, Thrown<'e>> {
    env.argument(argument).ok_or_else(|| env.exception(c"java/lang/NullPointerException", name))
}

pub fn optional_text<'e>(env: Env<'e>, argument: JObject<'e>) -> Result<Option<String>, Thrown<'e>> {
    env.argument(argument).map(|string| string.text()).transpose()
}

/// A method, from its class, its name, its descriptor, its parameters' classes, and for each parameter the axis whose
/// index replaces it or -1.
pub fn callee<'e>(env: Env<'e>, parts: [JObject<'e>; 5], is_static: bool) -> Result<Arc<Callee>, Thrown<'e>> {
    let [owner, name, descriptor, classes, axes] = parts.map(|part| env.argument(part).expect("Java passes no null"));
    let descriptor = descriptor.text()?;
    let signature = Signature::parse(&descriptor).expect("Java wrote the descriptor");
    let mut parameters = Vec::new();
    for (index, kind) in (0..).zip(signature.parameters) {
        let class = classes.reference_at(index)?.expect("each parameter has a class");
        parameters.push(Parameter::new(kind, &class, Axis::ALL.get(axes.int_at(index)? as usize).copied()));
    }
    let (owner, name, result) = (owner.retain(true), name.text()?, signature.result);
    Ok(Arc::new(Callee { owner, name, descriptor, is_static, parameters, result }))
}
