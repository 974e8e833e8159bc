//! The continuations of a kernel's methods, which the JVM defines when an item first needs them.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Symbols;
use crate::bytecode::{Continuation, Entry, Kind, Method, MethodId, names};
use crate::jvm::env::Retained;
use crate::jvm::members::MemberId;
use crate::jvm::{Env, JavaValue, Object, Receiver, Thrown};

#[derive(Default)]
pub struct Continuations(Mutex<FxHashMap<(MethodId, Entry), Arc<Defined>>>);

/// Held weakly. Java keeps each for as long as the class of its original.
pub struct Defined {
    class: Retained,
    handle: Retained,
    method: MemberId,
    result: Option<Kind>,
}

impl Symbols {
    pub fn continuation<'e>(&self, env: Env<'e>, id: MethodId, entry: Entry) -> Result<Arc<Defined>, Thrown<'e>> {
        if let Some(known) = self.continuations.0.lock().get(&(id, entry)) {
            return Ok(known.clone());
        }
        let (host, method) = self.frame_of(env, id)?;
        let defined = Arc::new(define(&host, method, entry)?);
        self.continuations.0.lock().insert((id, entry), defined.clone());
        Ok(defined)
    }

    /// Adds a frame to an exception's trace, beneath those that were added before. Where there is no stack or memory
    /// for that, the trace goes without it, since the exception must not be lost.
    pub fn insert_frame(&self, thrown: &Thrown, id: MethodId, pc: usize) {
        let env = thrown.0.env();
        if let Some((host, method)) = self.frame_of(env, id).ok().filter(|(_, method)| !is_hidden(method)) {
            _ = env.insert_frame(&thrown.0, &host, method, pc);
        }
    }

    fn frame_of<'e>(&self, env: Env<'e>, id: MethodId) -> Result<(Object<'e>, &Method), Thrown<'e>> {
        let (owner, _, method) = &self.members.methods[id];
        Ok((self.class(env, *owner).ok_or_else(|| unloaded(env))?, method))
    }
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
        env.call(Receiver::Class(&class), self.method, self.result, &args)
    }
}

/// The JVM hides the frames of hidden classes, whose names here have a dot. Sunda's own stand in for the JDK's.
fn is_hidden(method: &Method) -> bool {
    method.class.contains('.') || method.class.starts_with(names::INTERNAL)
}

fn define<'e>(host: &Object<'e>, method: &Method, entry: Entry) -> Result<Defined, Thrown<'e>> {
    let env = host.env();
    // An exception's trace leaves out its own constructors.
    let is_hidden = is_hidden(method) || (method.name == "<init>" && host.is_throwable_class()?);
    let bug = |cause| env.exception(names::OFFLOAD_EXCEPTION, &format!("a bug in Sunda: {cause}"));
    let continuation = Continuation::of(method, entry, is_hidden).map_err(bug)?;
    let file = env.byte_array(&continuation.file)?;
    let args = [host.into(), (&file).into(), JavaValue::int(is_hidden.into())];
    let descriptor = "(Ljava/lang/Class;[BZ)[Ljava/lang/Object;";
    let pair = env.call_static(names::CONTINUATIONS, "define", descriptor, &args)?;
    let pair = pair.as_ref().and_then(JavaValue::object).expect("it gives a pair");
    let (class, handle) = pair.reference_at(0)?.zip(pair.reference_at(1)?).expect("neither is null");
    Ok(Defined {
        method: env.initialize_member(&class, &continuation.method, &continuation.descriptor, true)?,
        result: continuation.result,
        class: class.retain(true),
        handle: handle.retain(true),
    })
}

fn unloaded(env: Env) -> Thrown {
    env.exception(c"java/lang/NoClassDefFoundError", "a class was unloaded while an item was inside one of its methods")
}
