//! One thread's view of the JVM, and references that free themselves.

use std::cell::Cell;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::rc::Rc;

use jvmti_bindings::mutf8;
use jvmti_bindings::sys::jni::{JNI_OK, JNI_VERSION_10, JNIEnv, JavaVM, jobject};

use crate::bytecode::Number;

/// Valid on one thread, during one native call. No exception is left pending between its methods.
#[derive(Clone, Copy)]
pub struct Env<'e> {
    raw: *mut JNIEnv,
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

struct Owner<'e> {
    env: Env<'e>,
    raw: jobject,
    is_global: bool,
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

/// A reference that outlasts the native call. A weak one does not keep its object alive.
pub struct Retained {
    vm: *mut JavaVM,
    raw: jobject,
    is_weak: bool,
}

// SAFETY: global references and the JavaVM may be used from any thread.
unsafe impl Send for Retained {}
// SAFETY: as above.
unsafe impl Sync for Retained {}

impl<'e> Env<'e> {
    /// # Safety
    /// `raw` must be the environment of a native call that lasts for `'e`.
    pub unsafe fn from_raw(raw: *mut JNIEnv) -> Self {
        Env { raw, call: PhantomData }
    }

    pub(super) fn raw(self) -> *mut JNIEnv {
        self.raw
    }

    /// # Safety
    /// `raw` must be null or an argument of the native call.
    pub unsafe fn argument(self, raw: jobject) -> Option<Object<'e>> {
        (!raw.is_null()).then_some(Object { env: self, raw, _owner: None })
    }

    /// Takes over a new local reference.
    #[inline]
    pub(super) fn local(self, raw: jobject) -> Option<Object<'e>> {
        let is_left = || MAY_BE_LEFT.with(|count| count.replace(count.get().saturating_sub(1)) > 0);
        (!raw.is_null()).then(|| Object { env: self, raw, _owner: (!is_left()).then(|| self.own(raw, false)) })
    }

    fn own(self, raw: jobject, is_global: bool) -> Rc<Owner<'e>> {
        Rc::new(Owner { env: self, raw, is_global })
    }

    /// The first `count` local references that `work` makes are never deleted, which halves their cost. The JVM frees
    /// them when the native call returns, so this is for once in a call.
    pub fn leaving_locals<T>(self, count: u32, work: impl FnOnce() -> T) -> T {
        MAY_BE_LEFT.set(count);
        let result = work();
        MAY_BE_LEFT.set(0);
        result
    }

    pub(super) fn vm(self) -> *mut JavaVM {
        let mut vm = null_mut();
        // SAFETY: the environment is valid.
        unsafe { jni!(self, GetJavaVM, &mut vm) };
        vm
    }

    /// Passes on the result of a JNI call, or takes the exception that it left.
    pub fn checked<T>(self, result: T) -> Result<T, Thrown<'e>> {
        // SAFETY: these may be called with an exception pending.
        unsafe {
            if jni!(self, ExceptionCheck) == 0 {
                return Ok(result);
            }
            let thrown = jni!(self, ExceptionOccurred);
            jni!(self, ExceptionClear);
            Err(Thrown(self.local(thrown).expect("an exception was pending")))
        }
    }

    /// The result of a JNI call that gives null only when it throws.
    pub(super) fn made(self, raw: jobject) -> Result<Object<'e>, Thrown<'e>> {
        self.checked(raw).map(|raw| self.local(raw).expect("the call threw nothing"))
    }

    pub fn reserve_locals(self, count: i32) -> Result<(), Thrown<'e>> {
        // SAFETY: the environment is valid.
        self.checked(unsafe { jni!(self, EnsureLocalCapacity, count) }).map(drop)
    }

    /// Finds one of the JDK's classes or of Sunda's.
    pub(super) fn find_class(self, name: &CStr) -> Result<Object<'e>, Thrown<'e>> {
        // SAFETY: the name is a C string.
        let found = self.made(unsafe { jni!(self, FindClass, name.as_ptr()) });
        // JNI asks the loader of the nearest Java frame, which under the launch function need not be Sunda's.
        found.or_else(|missing| self.load_own_class(&name.to_string_lossy()).ok_or(missing))
    }

    /// A new exception, or the one that making it caused.
    pub fn exception(self, class: &CStr, message: &str) -> Thrown<'e> {
        let message = mutf8::encode_cstring(message);
        // SAFETY: callers name throwable classes.
        let throw = |class: Object| self.checked(unsafe { jni!(self, ThrowNew, class.raw(), message.as_ptr()) });
        self.find_class(class).and_then(throw).expect_err("ThrowNew leaves an exception pending")
    }

    /// Leaves the exception pending, for the native call to return with.
    pub fn throw(self, thrown: Thrown<'e>) {
        // SAFETY: a `Thrown` holds a throwable.
        unsafe { jni!(self, Throw, thrown.0.raw()) };
    }

    /// The text must be modified UTF-8, which has no zero bytes.
    pub fn string(self, text: &[u8]) -> Result<Object<'e>, Thrown<'e>> {
        let terminated = [text, &[0]].concat();
        // SAFETY: it is a C string.
        self.made(unsafe { jni!(self, NewStringUTF, terminated.as_ptr().cast()) })
    }
}

impl<'e> Object<'e> {
    pub fn raw(&self) -> jobject {
        self.raw
    }

    pub(super) fn env(&self) -> Env<'e> {
        self.env
    }

    /// A local reference that the native call can return.
    pub fn into_result(self) -> jobject {
        // SAFETY: the reference is valid.
        unsafe { jni!(self.env(), NewLocalRef, self.raw()) }
    }

    /// The same object, held in a way that does not count against the call's local references.
    pub fn into_global(self) -> Object<'e> {
        // SAFETY: the reference is valid.
        let (env, raw) = (self.env, unsafe { jni!(self.env, NewGlobalRef, self.raw) });
        if raw.is_null() { self } else { Object { env, raw, _owner: Some(env.own(raw, true)) } }
    }

    pub fn retain(&self, is_weak: bool) -> Retained {
        let env = self.env();
        // SAFETY: the reference is valid.
        let raw = unsafe {
            if is_weak { jni!(env, NewWeakGlobalRef, self.raw()) } else { jni!(env, NewGlobalRef, self.raw()) }
        };
        Retained { vm: env.vm(), raw, is_weak }
    }

    pub fn is(&self, other: &Object) -> bool {
        // SAFETY: the references are valid.
        unsafe { jni!(self.env(), IsSameObject, self.raw(), other.raw()) != 0 }
    }

    pub fn class(&self) -> Object<'e> {
        // SAFETY: the reference is valid.
        self.env().local(unsafe { jni!(self.env(), GetObjectClass, self.raw()) }).expect("every object has a class")
    }

    pub fn is_instance_of(&self, class: &Object) -> bool {
        // SAFETY: the references are valid, and the second is a class.
        unsafe { jni!(self.env(), IsInstanceOf, self.raw(), class.raw()) != 0 }
    }

    /// This must be a class.
    pub(super) fn is_throwable_class(&self) -> Result<bool, Thrown<'e>> {
        let throwable = self.env().find_class(c"java/lang/Throwable")?;
        // SAFETY: both references are classes.
        Ok(unsafe { jni!(self.env(), IsAssignableFrom, self.raw(), throwable.raw()) != 0 })
    }

    /// The text of a `String`.
    pub fn text(&self) -> Result<String, Thrown<'e>> {
        // SAFETY: the characters are read between getting and releasing them.
        unsafe {
            let chars = self.env().checked(jni!(self.env(), GetStringUTFChars, self.raw(), null_mut()))?;
            let text = mutf8::decode_cstr_lossy(CStr::from_ptr(chars));
            jni!(self.env(), ReleaseStringUTFChars, self.raw(), chars);
            Ok(text)
        }
    }
}

impl Thrown<'_> {
    /// Whether it is an instance of one of the JDK's classes or of Sunda's.
    pub fn is_a(&self, class: &CStr) -> bool {
        self.0.env().find_class(class).is_ok_and(|class| self.0.is_instance_of(&class))
    }
}

impl Drop for Owner<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the reference's last owner.
        unsafe {
            if self.is_global {
                jni!(self.env, DeleteGlobalRef, self.raw)
            } else {
                jni!(self.env, DeleteLocalRef, self.raw)
            }
        }
    }
}

impl Retained {
    /// `None` if the object has been collected.
    pub fn get<'e>(&self, env: Env<'e>) -> Option<Object<'e>> {
        // SAFETY: the reference is valid, even if it has been cleared.
        env.local(unsafe { jni!(env, NewLocalRef, self.raw) })
    }

    pub(super) fn raw(&self) -> jobject {
        self.raw
    }

    pub(super) fn vm(&self) -> *mut JavaVM {
        self.vm
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        let mut raw = null_mut();
        // SAFETY: the environment is this thread's. On a thread that has none, the reference is leaked.
        unsafe {
            if ((**self.vm).GetEnv)(self.vm, &mut raw, JNI_VERSION_10) == JNI_OK {
                let env = Env::from_raw(raw.cast());
                if self.is_weak {
                    jni!(env, DeleteWeakGlobalRef, self.raw)
                } else {
                    jni!(env, DeleteGlobalRef, self.raw)
                }
            }
        }
    }
}

impl<'e> JavaValue<'e> {
    pub fn int(value: i32) -> Self {
        JavaValue::Number(Number::Int(value))
    }

    /// See [`Object::into_global`].
    pub fn into_global(self) -> Self {
        if let JavaValue::Reference(Some(object)) = self {
            JavaValue::Reference(Some(object.into_global()))
        } else {
            self
        }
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

impl<'e> From<&Object<'e>> for JavaValue<'e> {
    fn from(object: &Object<'e>) -> Self {
        JavaValue::Reference(Some(object.clone()))
    }
}
