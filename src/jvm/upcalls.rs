//! The Java methods that the library calls.

use std::ffi::CStr;
use std::sync::OnceLock;

use once_cell::race::OnceBox;

use super::env::{Retained, VM};
use super::members::MemberId;
use super::{Env, JavaValue, Object, Receiver, Thrown};
use crate::bytecode::{Kind, Method, names};

/// A static method, which is found on its first use.
pub(super) struct Upcall {
    name: (&'static CStr, &'static str, &'static str),
    found: OnceBox<(Retained, MemberId, Option<Kind>)>,
}

static FIND_CLASS: Upcall =
    Upcall::new(names::UPCALLS, "findClass", "(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Class;");
static IS_INITIALIZING: Upcall = Upcall::new(names::UPCALLS, "isInitializing", "(Ljava/lang/Class;)Z");
pub(super) static IS_ACCESSIBLE: Upcall =
    Upcall::new(names::TRUSTED, "isAccessible", "(Ljava/lang/Class;Ljava/lang/Class;)Z");
static NEW_ARRAY: Upcall = Upcall::new(names::UPCALLS, "newArray", "(Ljava/lang/Class;[I)Ljava/lang/Object;");
static INTERN: Upcall = Upcall::new(names::UPCALLS, "intern", "(Ljava/lang/String;)Ljava/lang/String;");
static RUN_IN_ORDER: Upcall = Upcall::new(names::ORDERED_EXECUTOR, "run", "([ILjava/util/function/IntConsumer;)V");

/// What is needed of the JDK's classes.
struct Jdk {
    accept: MemberId,
    object_class: Retained,
    /// A private field of `Class`, which a later JDK may lack.
    redefinitions: Option<MemberId>,
}

static JDK: OnceLock<Jdk> = OnceLock::new();

/// Must be called, from one of Sunda's own classes, before any other use of this module. It initialises the classes
/// that a launch calls when it may have little stack left.
pub fn initialize(env: Env) -> Result<(), Thrown> {
    for upcall in [&FIND_CLASS, &IS_ACCESSIBLE, &RUN_IN_ORDER] {
        upcall.find(env)?;
    }
    let member = |class, name, descriptor| env.initialize_member(&env.find_class(class)?, name, descriptor, false);
    _ = JDK.set(Jdk {
        accept: member(c"java/util/function/IntConsumer", "accept", "(I)V")?,
        object_class: env.find_class(c"java/lang/Object")?.retain(false),
        redefinitions: member(c"java/lang/Class", "classRedefinedCount", "I").ok(),
    });
    Ok(())
}

/// Calls `work` with this thread's environment. A thread that the JVM does not know is attached meanwhile, and if that
/// fails, as when the JVM is ending, the result is `None`.
pub fn with_thread_env<T>(work: impl FnOnce(Env) -> T) -> Option<T> {
    let vm = VM.get()?;
    let is_foreign = vm.get_env().is_err();
    // SAFETY: the environment is this thread's, and nothing that `work` returns can use it after the detaching.
    unsafe {
        let result = work(Env::from_raw(vm.attach_current_thread_as_daemon().ok()?.get_raw().cast()));
        if is_foreign {
            vm.detach_current_thread();
        }
        Some(result)
    }
}

fn result_of(descriptor: &str) -> Option<Kind> {
    descriptor.rsplit_once(')').and_then(|(_, result)| Kind::of(result).ok())
}

fn jdk() -> &'static Jdk {
    JDK.get().expect("Native.initialize comes first")
}

impl Upcall {
    pub(super) const fn new(class: &'static CStr, name: &'static str, descriptor: &'static str) -> Upcall {
        Upcall { name: (class, name, descriptor), found: OnceBox::new() }
    }

    pub(super) fn find<'e>(&self, env: Env<'e>) -> Result<&(Retained, MemberId, Option<Kind>), Thrown<'e>> {
        self.found.get_or_try_init(|| {
            let (class, name, descriptor) = self.name;
            let class = env.find_class(class)?;
            let method = env.initialize_member(&class, name, descriptor, true)?;
            Ok(Box::new((class.retain(false), method, result_of(descriptor))))
        })
    }

    pub(super) fn call<'e>(&'static self, env: Env<'e>, args: &[JavaValue<'e>]) -> Result<JavaValue<'e>, Thrown<'e>> {
        let (class, method, result) = self.find(env)?;
        env.call(Receiver::Class(&class.for_good(env)), *method, *result, args)
    }

    pub(super) fn is_true<'e>(&'static self, env: Env<'e>, args: &[JavaValue<'e>]) -> Result<bool, Thrown<'e>> {
        Ok(self.call(env, args)?.number().bits() != 0)
    }

    pub(super) fn object<'e>(&'static self, env: Env<'e>, args: &[JavaValue<'e>]) -> Result<Object<'e>, Thrown<'e>> {
        Ok(self.call(env, args)?.object().cloned().expect("this upcall never returns null"))
    }
}

impl<'e> Env<'e> {
    pub(super) fn object_class(self) -> Object<'e> {
        jdk().object_class.for_good(self)
    }

    /// Loads a class as `from` would, without initialising it.
    pub(super) fn load_class(self, from: &Object<'e>, name: &str) -> Result<Object<'e>, Thrown<'e>> {
        FIND_CLASS.object(self, &[from.into(), self.string(name)?.into()])
    }

    /// Loads a class as Sunda's own would.
    pub(super) fn load_own_class(self, name: &str) -> Option<Object<'e>> {
        self.load_class(&FIND_CLASS.found.get()?.0.for_good(self), name).ok()
    }

    /// Calls a static method of Sunda's that is wanted too seldom to be worth keeping. A void one gives null.
    pub fn call_static(
        self,
        class: &CStr,
        name: &str,
        descriptor: &str,
        args: &[JavaValue<'e>],
    ) -> Result<JavaValue<'e>, Thrown<'e>> {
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
        jdk().redefinitions.map_or(0, |field| self.get_field(Receiver::Object(class), field, Kind::Int).number().bits())
    }

    /// Whether this thread is inside the class's static initialiser.
    pub(super) fn is_initializing(self, class: &Object<'e>) -> bool {
        IS_INITIALIZING.is_true(self, &[class.into()]).unwrap_or(false)
    }

    /// The text is modified UTF-8.
    pub fn interned(self, text: &[u8]) -> Result<Object<'e>, Thrown<'e>> {
        INTERN.object(self, &[self.constant_string(text)?.into()])
    }

    /// Adds a frame to an exception's trace, beneath those that were added before.
    pub fn insert_frame(
        self,
        thrown: &Object<'e>,
        class: &Object<'e>,
        method: &Method,
        pc: usize,
    ) -> Result<(), Thrown<'e>> {
        let file = JavaValue::Reference(method.source_file.as_ref().map(|file| self.string(file)).transpose()?);
        let line = JavaValue::int(method.line(pc).unwrap_or(-1));
        let args = [thrown.into(), class.into(), self.string(&method.name)?.into(), file, line];
        let descriptor = "(Ljava/lang/Throwable;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;I)V";
        self.call_static(names::TRACES, "insertFrame", descriptor, &args).map(drop)
    }

    pub fn new_array(self, class: &Object<'e>, lengths: &[i32]) -> Result<Object<'e>, Thrown<'e>> {
        NEW_ARRAY.object(self, &[class.into(), self.int_array(lengths)?.into()])
    }

    /// Runs one item on this thread.
    pub(super) fn accept(self, body: &Object<'e>, item: i32) -> Result<(), Thrown<'e>> {
        self.call(Receiver::Object(body), jdk().accept, None, &[JavaValue::int(item)]).map(drop)
    }

    /// Runs items on the `jvm` device. `bounds` has the first item and the end of each range.
    pub(super) fn run_in_order(self, body: &Object<'e>, bounds: &[i32]) -> Result<(), Thrown<'e>> {
        RUN_IN_ORDER.call(self, &[(&self.int_array(bounds)?).into(), body.into()]).map(drop)
    }
}
