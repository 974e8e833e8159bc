//! What a kernel keeps of the program from which it was compiled.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::continuations::{Defined, define, is_hidden, unloaded};
use crate::bytecode::{Access, ClassId, Entry, Field, FieldId, Kind, Method, MethodId, ObjectId, ViewArray, names};
use crate::jvm::classes::{Class, Declared};
use crate::jvm::env::Retained;
use crate::jvm::members::MemberId;
use crate::jvm::stores::Offset;
use crate::jvm::{Env, JavaValue, Object, Receiver, Thrown};

/// What the IDs of one compilation stand for. Classes are held weakly, so that a kernel keeps no loader alive.
#[derive(Default)]
pub struct Symbols {
    pub(super) classes: PrimaryMap<ClassId, Retained>,
    pub(super) members: Members,
    /// Strings, and JaCoCo's arrays of probes.
    pub(super) constants: FxHashMap<ObjectId, Retained>,
    pub(super) offsets: Mutex<FxHashMap<FieldId, Offset>>,
    /// How the kernel sees the buffers and segments among its inputs.
    pub view_arrays: Vec<ViewArray>,
    pub(super) continuations: Mutex<FxHashMap<(MethodId, Entry), Arc<Defined>>>,
}

#[derive(Clone, Default)]
pub(super) struct Members {
    pub(super) methods: PrimaryMap<MethodId, (ClassId, MemberId, Arc<Method>)>,
    pub(super) fields: PrimaryMap<FieldId, (Field, Declared)>,
    /// For each class whose code was read, how often it had been redefined by then. A hidden one cannot be.
    pub(super) versions: FxHashMap<ClassId, u64>,
}

impl Symbols {
    /// `None` once the class has been unloaded.
    pub fn class<'e>(&self, env: Env<'e>, class: ClassId) -> Option<Object<'e>> {
        self.classes[class].get(env)
    }

    /// Kernels skip `ThreadLocalRandom.current`, which gives a thread its seed. So this thread needs that call before it
    /// finishes an item that has made it.
    pub fn seed_thread<'e>(&self, env: Env<'e>) -> Result<(), Thrown<'e>> {
        let is_current = |method: &Method| method.class == names::THREAD_LOCAL_RANDOM && method.name == "current";
        for (class, id, _) in self.members.methods.values().filter(|(_, _, method)| is_current(method)) {
            if let Some(class) = self.class(env, *class).filter(|_| self.is_initialized(env, *class)) {
                env.call(Receiver::Class(&class), *id, Some(Kind::Reference), &[])?;
            }
        }
        Ok(())
    }

    /// An unloaded class counts too, as it is no longer waiting.
    pub fn is_initialized(&self, env: Env, class: ClassId) -> bool {
        self.class(env, class).is_none_or(|class| Class::of(class).is_ok_and(|class| class.is_initialized()))
    }

    /// Whether a class's initialiser has ended, normally or not.
    pub fn is_settled(&self, env: Env, class: ClassId) -> bool {
        let is_settled = |class: Class| class.is_initialized() || class.has_failed();
        self.class(env, class).is_none_or(|class| Class::of(class).is_ok_and(is_settled))
    }

    pub fn is_any_unloaded(&self, env: Env) -> bool {
        self.classes.values().any(|class| class.get(env).is_none())
    }

    /// The holder must have the field, which may be final.
    pub fn write<'e>(&self, holder: &Object<'e>, id: FieldId, value: &JavaValue<'e>) -> Result<(), Thrown<'e>> {
        let (field, declared) = &self.members.fields[id];
        let known = self.offsets.lock().get(&id).copied();
        let find = || {
            let owner = self.class(holder.env(), field.owner).expect("an object keeps its classes loaded");
            Offset::of(&owner, declared).inspect(|&offset| _ = self.offsets.lock().insert(id, offset))
        };
        known.map_or_else(find, Ok)?.store(holder, field.kind, value)
    }

    pub fn is_any_redefined(&self, env: Env) -> bool {
        let mut versions = self.members.versions.iter();
        versions
            .any(|(&class, &version)| self.class(env, class).is_some_and(|class| env.redefinitions(&class) != version))
    }

    pub fn constant<'e>(&self, env: Env<'e>, object: ObjectId) -> Option<Object<'e>> {
        self.constants[&object].get(env)
    }

    pub fn field(&self, field: FieldId) -> Field {
        self.members.fields[field].0
    }

    /// The `java.lang.reflect.Field`, or `None` if its class has been unloaded.
    pub fn reflect<'e>(&self, env: Env<'e>, field: FieldId) -> Result<Option<Object<'e>>, Thrown<'e>> {
        let (field, declared) = &self.members.fields[field];
        let reflect = |class| env.reflect_field(&class, declared.id, field.access.any(Access::STATIC));
        self.class(env, field.owner).map_or(Ok(None), reflect)
    }

    /// The holder must have the field, and a static one has no holder. `None` if its class has been unloaded.
    pub fn read<'e>(&self, env: Env<'e>, holder: Option<&Object<'e>>, field: FieldId) -> Option<JavaValue<'e>> {
        let (field, declared) = &self.members.fields[field];
        Some(match holder {
            Some(holder) => env.get_field(Receiver::Object(holder), declared.id, field.kind),
            None => env.get_field(Receiver::Class(&self.class(env, field.owner)?), declared.id, field.kind),
        })
    }

    pub fn continuation<'e>(&self, env: Env<'e>, id: MethodId, entry: Entry) -> Result<Arc<Defined>, Thrown<'e>> {
        if let Some(known) = self.continuations.lock().get(&(id, entry)) {
            return Ok(known.clone());
        }
        let (host, method) = self.frame_of(env, id)?;
        let defined = Arc::new(define(&host, method, entry)?);
        self.continuations.lock().insert((id, entry), defined.clone());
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
