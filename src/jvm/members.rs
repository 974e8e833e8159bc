//! Reads fields, and calls methods, whatever their types.

use std::ptr::null_mut;

use jvmti_bindings::mutf8::encode_cstring;
use jvmti_bindings::sys::jni::{jfieldID, jmethodID, jvalue};

use super::{Env, JavaValue, Object, Thrown};
use crate::bytecode::{Kind, Number};

/// A field or method ID, which is valid while its class is loaded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemberId(pub(super) usize);

/// What a field or method is reached through.
#[derive(Clone, Copy)]
pub enum Receiver<'a, 'e> {
    Class(&'a Object<'e>),
    Object(&'a Object<'e>),
    /// An object, and the class whose method is to run on it without dispatch.
    Exactly(&'a Object<'e>, &'a Object<'e>),
}

/// Calls the JNI function for a kind, from a list in the order of `Kind`, and wraps its result.
macro_rules! get {
    ($env:expr, $kind:expr, [$z:ident $b:ident $c:ident $s:ident $i:ident $j:ident $f:ident $d:ident $l:ident] $(, $arg:expr)*) => {
        match $kind {
            Kind::Boolean => JavaValue::int(jni!($env, $z $(, $arg)*).into()),
            Kind::Byte => JavaValue::int(jni!($env, $b $(, $arg)*).into()),
            Kind::Char => JavaValue::int(jni!($env, $c $(, $arg)*).into()),
            Kind::Short => JavaValue::int(jni!($env, $s $(, $arg)*).into()),
            Kind::Int => JavaValue::int(jni!($env, $i $(, $arg)*)),
            Kind::Long => JavaValue::Number(Number::Long(jni!($env, $j $(, $arg)*))),
            Kind::Float => JavaValue::Number(Number::Float(jni!($env, $f $(, $arg)*))),
            Kind::Double => JavaValue::Number(Number::Double(jni!($env, $d $(, $arg)*))),
            Kind::Reference => JavaValue::Reference($env.local(jni!($env, $l $(, $arg)*))),
        }
    };
}

/// On a little-endian machine a value's low bytes are its narrower forms.
fn to_jni(value: &JavaValue) -> jvalue {
    match value {
        JavaValue::Number(number) => jvalue { j: number.bits() as i64 },
        JavaValue::Reference(object) => jvalue { l: object.as_ref().map_or(null_mut(), Object::raw) },
    }
}

impl<'e> Env<'e> {
    pub(super) fn get_field(self, receiver: Receiver<'_, 'e>, field: MemberId, kind: Kind) -> JavaValue<'e> {
        let id = field.0 as jfieldID;
        // SAFETY: the field is of this kind and belongs to the receiver.
        unsafe {
            match receiver {
                Receiver::Class(class) => get!(self, kind, [
                    GetStaticBooleanField GetStaticByteField GetStaticCharField GetStaticShortField GetStaticIntField
                    GetStaticLongField GetStaticFloatField GetStaticDoubleField GetStaticObjectField
                ], class.raw(), id),
                Receiver::Object(object) | Receiver::Exactly(object, _) => get!(self, kind, [
                    GetBooleanField GetByteField GetCharField GetShortField GetIntField
                    GetLongField GetFloatField GetDoubleField GetObjectField
                ], object.raw(), id),
            }
        }
    }

    /// A void method gives `None`.
    pub(super) fn call(
        self,
        receiver: Receiver<'_, 'e>,
        method: MemberId,
        result: Option<Kind>,
        args: &[JavaValue<'e>],
    ) -> Result<Option<JavaValue<'e>>, Thrown<'e>> {
        let values: Vec<jvalue> = args.iter().map(to_jni).collect();
        let (id, args) = (method.0 as jmethodID, values.as_ptr());
        // SAFETY: the method belongs to the receiver, and takes and returns these kinds.
        let returned = unsafe {
            match (receiver, result) {
                (Receiver::Class(class), Some(kind)) => Some(get!(self, kind, [
                    CallStaticBooleanMethodA CallStaticByteMethodA CallStaticCharMethodA CallStaticShortMethodA
                    CallStaticIntMethodA CallStaticLongMethodA CallStaticFloatMethodA CallStaticDoubleMethodA
                    CallStaticObjectMethodA
                ], class.raw(), id, args)),
                (Receiver::Object(object), Some(kind)) => Some(get!(self, kind, [
                    CallBooleanMethodA CallByteMethodA CallCharMethodA CallShortMethodA CallIntMethodA
                    CallLongMethodA CallFloatMethodA CallDoubleMethodA CallObjectMethodA
                ], object.raw(), id, args)),
                (Receiver::Exactly(object, class), Some(kind)) => Some(get!(self, kind, [
                    CallNonvirtualBooleanMethodA CallNonvirtualByteMethodA CallNonvirtualCharMethodA
                    CallNonvirtualShortMethodA CallNonvirtualIntMethodA CallNonvirtualLongMethodA
                    CallNonvirtualFloatMethodA CallNonvirtualDoubleMethodA CallNonvirtualObjectMethodA
                ], object.raw(), class.raw(), id, args)),
                (receiver, None) => {
                    match receiver {
                        Receiver::Class(class) => jni!(self, CallStaticVoidMethodA, class.raw(), id, args),
                        Receiver::Object(object) => jni!(self, CallVoidMethodA, object.raw(), id, args),
                        Receiver::Exactly(object, class) => {
                            jni!(self, CallNonvirtualVoidMethodA, object.raw(), class.raw(), id, args)
                        }
                    }
                    None
                }
            }
        };
        self.checked(returned)
    }

    /// Finds a method or, if the descriptor is not a method's, a field. This initialises the class.
    pub(super) fn initialize_member(
        self,
        class: &Object<'e>,
        name: &str,
        descriptor: &str,
        is_static: bool,
    ) -> Result<MemberId, Thrown<'e>> {
        let (c_name, c_descriptor) = (encode_cstring(name), encode_cstring(descriptor));
        let (class, name, type_) = (class.raw(), c_name.as_ptr(), c_descriptor.as_ptr());
        // SAFETY: the reference is a class, and the names are C strings.
        let id = unsafe {
            match (descriptor.starts_with('('), is_static) {
                (true, true) => jni!(self, GetStaticMethodID, class, name, type_),
                (true, false) => jni!(self, GetMethodID, class, name, type_),
                (false, true) => jni!(self, GetStaticFieldID, class, name, type_),
                (false, false) => jni!(self, GetFieldID, class, name, type_),
            }
        };
        self.checked(MemberId(id as usize))
    }

    /// The `java.lang.reflect.Field`. This loads the field's type, and initialises nothing.
    pub(super) fn reflect_field(
        self,
        class: &Object<'e>,
        field: MemberId,
        is_static: bool,
    ) -> Result<Object<'e>, Thrown<'e>> {
        // SAFETY: the class declares the field.
        self.made(unsafe { jni!(self, ToReflectedField, class.raw(), field.0 as jfieldID, is_static.into()) })
    }

    /// What `new` does: it initialises the class, and runs no constructor.
    pub fn allocate(self, class: &Object<'e>) -> Result<Object<'e>, Thrown<'e>> {
        // SAFETY: the reference is a class.
        self.made(unsafe { jni!(self, AllocObject, class.raw()) })
    }
}
