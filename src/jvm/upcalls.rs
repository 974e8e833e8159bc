//! The Java methods that the library calls, found once.

use std::ffi::CStr;
use std::sync::OnceLock;

use jvmti_bindings::mutf8;
use jvmti_bindings::sys::jni::{JavaVM, jclass};

use super::env::Retained;
use super::members::MemberId;
use super::{Env, JavaValue, Object, Receiver, Thrown};
use crate::bytecode::{Kind, Method, names};

/// A static method.
pub(super) struct Upcall {
    class: Retained,
    method: MemberId,
    result: Option<Kind>,
}

struct Upcalls {
    find_class: Upcall,
    link: Upcall,
    is_initializing: Upcall,
    are_nestmates: Upcall,
    is_accessible: Upcall,
    new_array: Upcall,
    intern: Upcall,
    run_in_order: Upcall,
    accept: MemberId,
    object_class: Retained,
    /// A private field of `Class`, which a later JDK may lack.
    redefinitions: Option<MemberId>,
}

static UPCALLS: OnceLock<Upcalls> = OnceLock::new();

/// Must be called, from one of Sunda's own classes, before any other use of this module.
pub fn initialize(env: Env) -> Result<(), Thrown> {
    let find_in = |class, name, descriptor| Upcall::find(env, class, name, descriptor);
    let find = |name, descriptor| find_in(names::UPCALLS, name, descriptor);
    let upcalls = Upcalls {
        find_class: find("findClass", "(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Class;")?,
        link: find("link", "(Ljava/lang/Class;)V")?,
        is_initializing: find("isInitializing", "(Ljava/lang/Class;)Z")?,
        are_nestmates: find("areNestmates", "(Ljava/lang/Class;Ljava/lang/Class;)Z")?,
        is_accessible: find_in(names::TRUSTED, "isAccessible", "(Ljava/lang/Class;Ljava/lang/Class;)Z")?,
        new_array: find("newArray", "(Ljava/lang/Class;[I)Ljava/lang/Object;")?,
        intern: find("intern", "(Ljava/lang/String;)Ljava/lang/String;")?,
        run_in_order: find_in(names::ORDERED_EXECUTOR, "run", "(IILjava/util/function/IntConsumer;)V")?,
        accept: env.initialize_member(&env.find_class(c"java/util/function/IntConsumer")?, "accept", "(I)V", false)?,
        object_class: env.find_class(c"java/lang/Object")?.retain(false),
        redefinitions: env
            .initialize_member(&env.find_class(c"java/lang/Class")?, "classRedefinedCount", "I", false)
            .ok(),
    };
    UPCALLS.get_or_init(|| upcalls);
    Ok(())
}

fn result_of(descriptor: &str) -> Option<Kind> {
    descriptor.rsplit_once(')').and_then(|(_, result)| Kind::of(result).ok())
}

fn upcalls() -> &'static Upcalls {
    UPCALLS.get().expect("Native.initialize comes first")
}

pub(super) fn vm() -> *mut JavaVM {
    upcalls().find_class.class.vm()
}

pub(super) fn object_class() -> jclass {
    upcalls().object_class.raw()
}

impl Upcall {
    pub(super) fn find<'e>(env: Env<'e>, class: &CStr, name: &str, descriptor: &str) -> Result<Upcall, Thrown<'e>> {
        let class = env.find_class(class)?;
        let method = env.initialize_member(&class, name, descriptor, true)?;
        Ok(Upcall { method, class: class.retain(false), result: result_of(descriptor) })
    }

    pub(super) fn call<'e>(&self, env: Env<'e>, args: &[JavaValue<'e>]) -> Result<Option<JavaValue<'e>>, Thrown<'e>> {
        // SAFETY: a global reference that is never deleted is as good as an argument.
        let class = unsafe { env.argument(self.class.raw()) }.expect("a global reference is not null");
        env.call(Receiver::Class(&class), self.method, self.result, args)
    }

    /// A boolean is 0 or 1.
    fn int<'e>(&self, env: Env<'e>, args: &[JavaValue<'e>]) -> Result<i32, Thrown<'e>> {
        Ok(self.call(env, args)?.expect("this upcall is not void").number().bits() as i32)
    }

    pub(super) fn object<'e>(&self, env: Env<'e>, args: &[JavaValue<'e>]) -> Result<Object<'e>, Thrown<'e>> {
        Ok(self.call(env, args)?.and_then(|result| result.object().cloned()).expect("this upcall never returns null"))
    }
}

impl<'e> Env<'e> {
    /// Loads a class as `from` would, without initialising it.
    pub(super) fn load_class(self, from: &Object<'e>, name: &str) -> Result<Object<'e>, Thrown<'e>> {
        upcalls().find_class.object(self, &[from.into(), (&self.string(&mutf8::encode(name))?).into()])
    }

    /// Loads a class as Sunda's own would.
    pub(super) fn load_own_class(self, name: &str) -> Option<Object<'e>> {
        self.load_class(&UPCALLS.get()?.find_class.class.get(self)?, name).ok()
    }

    /// Calls a static method of Sunda's that is wanted too seldom to be worth keeping.
    pub fn call_static(
        self,
        class: &CStr,
        name: &str,
        descriptor: &str,
        args: &[JavaValue<'e>],
    ) -> Result<Option<JavaValue<'e>>, Thrown<'e>> {
        let class = self.find_class(class)?;
        let method = self.initialize_member(&class, name, descriptor, true)?;
        self.call(Receiver::Class(&class), method, result_of(descriptor), args)
    }

    pub fn trusted_lookup(self) -> Result<Option<Object<'e>>, Thrown<'e>> {
        let class = self.find_class(c"java/lang/invoke/MethodHandles$Lookup")?;
        let field = self.initialize_member(&class, "IMPL_LOOKUP", "Ljava/lang/invoke/MethodHandles$Lookup;", true)?;
        Ok(self.get_field(Receiver::Class(&class), field, Kind::Reference).object().cloned())
    }

    /// How often a debugger, an agent or jshell has given the class new code.
    pub(super) fn redefinitions(self, class: &Object<'e>) -> u64 {
        upcalls()
            .redefinitions
            .map_or(0, |field| self.get_field(Receiver::Object(class), field, Kind::Int).number().bits())
    }

    pub(super) fn link(self, class: &Object<'e>) -> Result<(), Thrown<'e>> {
        upcalls().link.call(self, &[class.into()]).map(drop)
    }

    /// Whether this thread is inside the class's static initialiser.
    pub(super) fn is_initializing(self, class: &Object<'e>) -> Result<bool, Thrown<'e>> {
        Ok(upcalls().is_initializing.int(self, &[class.into()])? != 0)
    }

    pub(super) fn are_nestmates(self, one: &Object<'e>, other: &Object<'e>) -> Result<bool, Thrown<'e>> {
        Ok(upcalls().are_nestmates.int(self, &[one.into(), other.into()])? != 0)
    }

    pub(super) fn is_accessible(self, class: &Object<'e>, user: &Object<'e>) -> Result<bool, Thrown<'e>> {
        Ok(upcalls().is_accessible.int(self, &[class.into(), user.into()])? != 0)
    }

    /// The text is modified UTF-8.
    pub fn interned(self, text: &[u8]) -> Result<Object<'e>, Thrown<'e>> {
        upcalls().intern.object(self, &[(&self.string(text)?).into()])
    }

    /// Adds a frame to an exception's trace, beneath those that were added before.
    pub fn insert_frame(
        self,
        thrown: &Object<'e>,
        class: &Object<'e>,
        method: &Method,
        pc: usize,
    ) -> Result<(), Thrown<'e>> {
        let string = |text: &String| self.string(&mutf8::encode(text));
        let (name, file) = (string(&method.name)?, method.source_file.as_ref().map(string).transpose()?);
        let line = JavaValue::int(method.line(pc).unwrap_or(-1));
        let args = [thrown.into(), class.into(), (&name).into(), JavaValue::Reference(file), line];
        let descriptor = "(Ljava/lang/Throwable;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;I)V";
        self.call_static(names::TRACES, "insertFrame", descriptor, &args).map(drop)
    }

    pub fn new_array(self, class: &Object<'e>, lengths: &[i32]) -> Result<Object<'e>, Thrown<'e>> {
        upcalls().new_array.object(self, &[class.into(), (&self.int_array(lengths)?).into()])
    }

    /// Runs one item on this thread.
    pub(super) fn accept(self, body: &Object<'e>, item: i32) -> Result<(), Thrown<'e>> {
        self.call(Receiver::Object(body), upcalls().accept, None, &[JavaValue::int(item)]).map(drop)
    }

    /// Runs items on the `jvm` device.
    pub(super) fn run_in_order(self, body: &Object<'e>, items: std::ops::Range<i32>) -> Result<(), Thrown<'e>> {
        upcalls()
            .run_in_order
            .call(self, &[JavaValue::int(items.start), JavaValue::int(items.end), body.into()])
            .map(drop)
    }
}
