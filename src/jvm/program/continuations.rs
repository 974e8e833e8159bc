//! The continuations of a kernel's methods, which the JVM defines when an item first needs them.

use crate::bytecode::{Continuation, Entry, Kind, Method, names};
use crate::jvm::env::Retained;
use crate::jvm::members::MemberId;
use crate::jvm::{Env, JavaValue, Object, Receiver, Thrown};

/// Held weakly. Java keeps each for as long as the class of its original.
pub struct Defined {
    class: Retained,
    handle: Retained,
    method: MemberId,
    result: Option<Kind>,
}

impl Defined {
    /// A `MethodHandle` to it, for its caller's continuation.
    pub fn handle<'e>(&self, env: Env<'e>) -> Result<Object<'e>, Thrown<'e>> {
        self.handle.get(env).ok_or_else(|| unloaded(env))
    }

    /// Runs it on the slots at the start of a `long[]` and an `Object[]`.
    pub fn run<'e>(&self, numbers: &Object<'e>, references: &Object<'e>) -> Result<Option<JavaValue<'e>>, Thrown<'e>> {
        let env = numbers.env();
        let class = self.class.get(env).ok_or_else(|| unloaded(env))?;
        let args = [numbers.into(), references.into(), JavaValue::int(0)];
        env.call(Receiver::Class(&class), self.method, self.result, &args).map(|value| self.result.map(|_| value))
    }
}

/// The JVM hides the frames of hidden classes, whose names here have a dot. Sunda's own stand in for the JDK's.
pub fn is_hidden(method: &Method) -> bool {
    method.class.contains('.') || method.class.starts_with(names::INTERNAL)
}

pub fn define<'e>(host: &Object<'e>, method: &Method, entry: Entry) -> Result<Defined, Thrown<'e>> {
    let env = host.env();
    // An exception's trace leaves out its own constructors.
    let is_hidden =
        is_hidden(method) || (method.name == "<init>" && host.is_subtype_of(&env.find_class(c"java/lang/Throwable")?));
    let bug = |cause| env.exception(names::OFFLOAD_EXCEPTION, &format!("a bug in Sunda: {cause}"));
    let continuation = Continuation::of(method, entry, is_hidden).map_err(bug)?;
    let args = [
        env.byte_array(&continuation.file)?.into(),
        JavaValue::int(is_hidden.into()),
        host.into(),
        env.string(&method.name)?.into(),
        env.string(&method.descriptor)?.into(),
        env.int_array(continuation.offsets.as_flattened())?.into(),
    ];
    let descriptor = "([BZLjava/lang/Class;Ljava/lang/String;Ljava/lang/String;[I)[Ljava/lang/Object;";
    let pair = env.call_static(names::CONTINUATIONS, "define", descriptor, &args)?;
    let pair = pair.object().expect("it gives a pair");
    let (class, handle) = pair.reference_at(0)?.zip(pair.reference_at(1)?).expect("neither is null");
    Ok(Defined {
        method: env.initialize_member(&class, &continuation.method, &continuation.descriptor, true)?,
        result: continuation.result,
        class: class.retain(true),
        handle: handle.retain(true),
    })
}

pub fn unloaded(env: Env) -> Thrown {
    env.exception(c"java/lang/NoClassDefFoundError", "a class was unloaded while an item was inside one of its methods")
}
