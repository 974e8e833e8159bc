//! One thread's view of the JVM, and references that free themselves.
//!
//! The `jni` crate makes the calls. What is added here is that an environment and a reference can be shared, and that
//! an exception is a value, which is never left pending.

use std::cell::Cell;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::OnceLock;

use jni::objects::{AutoLocal, GlobalRef, JClass, JObject, JString, JThrowable, WeakRef};
use jni::strings::JNIStr;
use jni::{JNIEnv, JavaVM};
use jvmti_bindings::env::Jvmti;
use jvmti_bindings::mutf8;
use jvmti_bindings::sys::jni::{self as sys, jobject};

use crate::bytecode::Number;

/// Known from the first time that a reference is retained.
pub(super) static VM: OnceLock<JavaVM> = OnceLock::new();

/// Valid on one thread, during one native call, whose first parameter it can be.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env<'e> {
    raw: *mut sys::JNIEnv,
    call: PhantomData<&'e ()>,
}

/// A reference that is not null.
#[derive(Clone)]
pub struct Object<'e> {
    env: Env<'e>,
    raw: jobject,
    /// `None` if the reference ends with the native call.
    _owner: Option<Rc<Owner<'e>>>,
}

#[expect(dead_code, reason = "the fields are only dropped")]
enum Owner<'e> {
    Local(AutoLocal<'e, JObject<'e>>),
    Global(GlobalRef),
}

thread_local! {
    /// How many more local references may be left to the end of the native call.
    static MAY_BE_LEFT: Cell<u32> = const { Cell::new(0) };
}

#[derive(Clone)]
pub enum JavaValue<'e> {
    Number(Number),
    Reference(Option<Object<'e>>),
}

/// A Java exception on its way up.
pub struct Thrown<'e>(pub Object<'e>);

/// A reference that outlasts the native call.
pub struct Retained(ManuallyDrop<Global>);

enum Global {
    Strong(GlobalRef),
    /// It does not keep its object alive. There is none if the JVM had no memory for it.
    Weak(Option<WeakRef>),
}

impl<'e> Env<'e> {
    /// # Safety
    /// `raw` must be the environment of a native call that lasts for `'e`.
    pub unsafe fn from_raw(raw: *mut sys::JNIEnv) -> Self {
        Env { raw, call: PhantomData }
    }

    pub fn raw(self) -> *mut sys::JNIEnv {
        self.raw
    }

    /// Makes calls that throw nothing.
    #[inline(always)]
    pub(super) fn ask<T>(self, call: impl FnOnce(&mut JNIEnv<'e>) -> jni::errors::Result<T>) -> T {
        // SAFETY: the environment is valid for `'e`.
        unsafe { JNIEnv::from_raw(self.raw.cast()) }.and_then(|mut jni| call(&mut jni)).expect("the call cannot fail")
    }

    /// Makes calls that may throw, and takes the exception.
    #[inline(always)]
    pub(super) fn attempt<T>(
        self,
        call: impl FnOnce(&mut JNIEnv<'e>) -> jni::errors::Result<T>,
    ) -> Result<T, Thrown<'e>> {
        self.ask(|jni| Ok(call(jni))).map_err(|error| self.take_exception().unwrap_or_else(|| panic!("JNI: {error}")))
    }

    /// The same, for a call that gives a new local reference.
    pub(super) fn make<T: Into<JObject<'e>>>(
        self,
        call: impl FnOnce(&mut JNIEnv<'e>) -> jni::errors::Result<T>,
    ) -> Result<Object<'e>, Thrown<'e>> {
        self.attempt(call).map(|made| self.local(made.into().into_raw().cast()).expect("the call threw nothing"))
    }

    /// Passes on the result of a raw call, or takes the exception that it left.
    pub fn checked<T>(self, result: T) -> Result<T, Thrown<'e>> {
        self.take_exception().map_or(Ok(result), Err)
    }

    fn take_exception(self) -> Option<Thrown<'e>> {
        let thrown = self.ask(|jni| jni.exception_check()?.then(|| jni.exception_occurred()).transpose())?;
        self.ask(|jni| jni.exception_clear());
        self.local(thrown.into_raw().cast()).map(Thrown)
    }

    pub fn argument(self, argument: JObject<'e>) -> Option<Object<'e>> {
        // SAFETY: a `JObject` is valid for its lifetime.
        unsafe { self.borrow(argument.into_raw().cast()) }
    }

    /// # Safety
    /// `raw` must be null, or a reference that outlasts the result.
    pub unsafe fn borrow(self, raw: jobject) -> Option<Object<'e>> {
        (!raw.is_null()).then_some(Object { env: self, raw, _owner: None })
    }

    /// Takes over a new local reference.
    #[inline]
    pub(super) fn local(self, raw: jobject) -> Option<Object<'e>> {
        // SAFETY: the result deletes it, or the end of the native call does.
        let mut object = unsafe { self.borrow(raw) }?;
        if MAY_BE_LEFT.with(|count| count.replace(count.get().saturating_sub(1))) == 0 {
            object._owner = Some(Rc::new(Owner::Local(self.ask(|jni| Ok(jni.auto_local(object.typed()))))));
        }
        Some(object)
    }

    /// The first `count` local references that `work` makes are never deleted, which halves their cost. The JVM frees
    /// them when the native call returns, so this is for once in a call.
    pub fn leaving_locals<T>(self, count: u32, work: impl FnOnce() -> T) -> T {
        MAY_BE_LEFT.set(count);
        let result = work();
        MAY_BE_LEFT.set(0);
        result
    }

    /// A new JVMTI environment.
    pub(super) fn jvmti(self) -> Result<Jvmti, sys::jint> {
        // SAFETY: the pointer is this JVM's.
        unsafe { Jvmti::from_java_vm_raw(self.ask(|jni| jni.get_java_vm()).get_java_vm_pointer().cast()) }
    }

    pub fn reserve_locals(self, count: i32) -> Result<(), Thrown<'e>> {
        self.attempt(|jni| jni.ensure_local_capacity(count))
    }

    /// Finds one of the JDK's classes or of Sunda's.
    pub(super) fn find_class(self, name: &CStr) -> Result<Object<'e>, Thrown<'e>> {
        let name = name.to_string_lossy();
        // JNI asks the loader of the nearest Java frame, which under the launch function need not be Sunda's.
        self.make(|jni| jni.find_class(&name)).or_else(|missing| self.load_own_class(&name).ok_or(missing))
    }

    /// A new exception, or the one that making it caused.
    pub fn exception(self, class: &CStr, message: &str) -> Thrown<'e> {
        let throw = |class: Object<'e>| self.checked(self.ask(|jni| Ok(jni.throw_new(class.as_class(), message).ok())));
        self.find_class(class).and_then(throw).expect_err("ThrowNew leaves an exception pending")
    }

    /// Leaves the exception pending, for the native call to return with.
    pub fn throw(self, thrown: Thrown<'e>) {
        self.ask(|jni| Ok(jni.throw(thrown.0.typed::<JThrowable>()).ok()));
    }

    pub fn string(self, text: &str) -> Result<Object<'e>, Thrown<'e>> {
        self.make(|jni| jni.new_string(text))
    }

    /// From modified UTF-8, which has no zero bytes, and may have lone surrogates as a `str` may not.
    pub(super) fn constant_string(self, text: &[u8]) -> Result<Object<'e>, Thrown<'e>> {
        let terminated = [text, &[0]].concat();
        // SAFETY: it is a C string.
        self.make(|jni| jni.new_string(unsafe { JNIStr::from_ptr(terminated.as_ptr().cast()) }.to_owned()))
    }
}

impl<'e> Object<'e> {
    pub fn raw(&self) -> jobject {
        self.raw
    }

    pub fn env(&self) -> Env<'e> {
        self.env
    }

    /// The reference as one of the `jni` crate's types, for a call that ends before this is dropped.
    pub(super) fn typed<T: From<JObject<'e>>>(&self) -> T {
        // SAFETY: the reference is valid.
        unsafe { JObject::from_raw(self.raw.cast()) }.into()
    }

    pub(super) fn as_object(&self) -> JObject<'e> {
        self.typed()
    }

    pub(super) fn as_class(&self) -> JClass<'e> {
        self.typed()
    }

    /// A local reference that the native call can return.
    pub fn into_result(self) -> jni::sys::jobject {
        self.env.ask(|jni| jni.new_local_ref(self.as_object())).into_raw()
    }

    /// The same object, held in a way that does not count against the call's local references.
    pub fn into_global(self) -> Object<'e> {
        let global = self.env.ask(|jni| jni.new_global_ref(self.as_object()));
        let (env, raw) = (self.env, global.as_raw().cast());
        if global.is_null() { self } else { Object { env, raw, _owner: Some(Rc::new(Owner::Global(global))) } }
    }

    pub fn retain(&self, is_weak: bool) -> Retained {
        VM.get_or_init(|| self.env.ask(|jni| jni.get_java_vm()));
        Retained(ManuallyDrop::new(if is_weak {
            Global::Weak(self.env.attempt(|jni| jni.new_weak_ref(self.as_object())).unwrap_or(None))
        } else {
            Global::Strong(self.env.ask(|jni| jni.new_global_ref(self.as_object())))
        }))
    }

    pub fn is(&self, other: &Object) -> bool {
        self.env.ask(|jni| jni.is_same_object(self.as_object(), other.as_object()))
    }

    pub fn class(&self) -> Object<'e> {
        let class = self.env.ask(|jni| jni.get_object_class(self.as_object()));
        self.env.local(class.into_raw().cast()).expect("every object has a class")
    }

    pub fn is_instance_of(&self, class: &Object) -> bool {
        self.env.ask(|jni| jni.is_instance_of(self.as_object(), class.as_class()))
    }

    /// Both must be classes.
    pub(super) fn is_subtype_of(&self, other: &Object) -> bool {
        self.env.ask(|jni| jni.is_assignable_from(self.as_class(), other.as_class()))
    }

    /// The text of a `String`.
    pub fn text(&self) -> Result<String, Thrown<'e>> {
        let string: JString = self.typed();
        // SAFETY: it is a string.
        self.env.attempt(|jni| unsafe { jni.get_string_unchecked(&string) }.map(|it| mutf8::decode_cstr_lossy(&it)))
    }
}

impl Thrown<'_> {
    /// Whether it is an instance of one of the JDK's classes or of Sunda's.
    pub fn is_a(&self, class: &CStr) -> bool {
        self.0.env().find_class(class).is_ok_and(|class| self.0.is_instance_of(&class))
    }
}

impl Retained {
    /// `None` if the object has been collected.
    pub fn get<'e>(&self, env: Env<'e>) -> Option<Object<'e>> {
        // SAFETY: the reference is valid, even if it has been cleared.
        env.local(unsafe { env.borrow(self.raw()) }?.into_result().cast())
    }

    pub fn is(&self, other: &Object) -> bool {
        // SAFETY: the reference is valid, even if it has been cleared.
        unsafe { other.env.borrow(self.raw()) }.is_some_and(|this| this.is(other))
    }

    /// A strong reference that is never dropped needs no local one.
    pub(super) fn for_good<'e>(&'static self, env: Env<'e>) -> Object<'e> {
        // SAFETY: the reference is never deleted.
        unsafe { env.borrow(self.raw()) }.expect("a global reference is not null")
    }

    pub(super) fn raw(&self) -> jobject {
        match &*self.0 {
            Global::Strong(strong) => strong.as_raw().cast(),
            Global::Weak(weak) => weak.as_ref().map(WeakRef::as_raw).unwrap_or_default().cast(),
        }
    }
}

impl Drop for Retained {
    /// A thread that the JVM does not know leaks the reference. To attach it could wait for the collector, while a
    /// thread with a pin waits for this one.
    fn drop(&mut self) {
        if VM.get().is_some_and(|vm| vm.get_env().is_ok()) {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}

impl<'e> JavaValue<'e> {
    pub fn int(value: i32) -> Self {
        JavaValue::Number(Number::Int(value))
    }

    pub fn long(value: i64) -> Self {
        JavaValue::Number(Number::Long(value))
    }

    /// See [`Object::into_global`].
    pub fn into_global(self) -> Self {
        if let JavaValue::Reference(Some(object)) = self { object.into_global().into() } else { self }
    }

    pub fn number(&self) -> Number {
        let JavaValue::Number(number) = self else { unreachable!("verified code takes no reference for a number") };
        *number
    }

    /// `None` for null, and for a number.
    pub fn object(&self) -> Option<&Object<'e>> {
        if let JavaValue::Reference(object) = self { object.as_ref() } else { None }
    }
}

impl<'e> From<Object<'e>> for JavaValue<'e> {
    fn from(object: Object<'e>) -> Self {
        JavaValue::Reference(Some(object))
    }
}

impl<'e> From<&Object<'e>> for JavaValue<'e> {
    fn from(object: &Object<'e>) -> Self {
        object.clone().into()
    }
}
