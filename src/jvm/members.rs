//! Reads fields, and calls methods, whatever their types.

use jni::objects::{JMethodID, JStaticMethodID, JValueOwned};
use jni::signature::{Primitive, ReturnType};
use jni::sys::jvalue;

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

/// Calls the raw JNI function for a kind, from a list in the order of `Kind`, and wraps its result.
macro_rules! by_kind {
    ($env:expr, $kind:expr, [$z:ident $b:ident $c:ident $s:ident $i:ident $j:ident $f:ident $d:ident $l:ident]
        $(, $arg:expr)*) => {
        match $kind {
            Kind::Boolean => JavaValue::int(raw!($env, $z $(, $arg)*).into()),
            Kind::Byte => JavaValue::int(raw!($env, $b $(, $arg)*).into()),
            Kind::Char => JavaValue::int(raw!($env, $c $(, $arg)*).into()),
            Kind::Short => JavaValue::int(raw!($env, $s $(, $arg)*).into()),
            Kind::Int => JavaValue::int(raw!($env, $i $(, $arg)*)),
            Kind::Long => JavaValue::long(raw!($env, $j $(, $arg)*)),
            Kind::Float => JavaValue::Number(Number::Float(raw!($env, $f $(, $arg)*))),
            Kind::Double => JavaValue::Number(Number::Double(raw!($env, $d $(, $arg)*))),
            Kind::Reference => JavaValue::Reference($env.local(raw!($env, $l $(, $arg)*))),
        }
    };
}

fn return_type(kind: Option<Kind>) -> ReturnType {
    use Primitive::*;
    let of = |kind| [Boolean, Byte, Char, Short, Int, Long, Float, Double].get(kind as usize).copied();
    kind.map_or(Some(Void), of).map_or(ReturnType::Object, ReturnType::Primitive)
}

/// On a little-endian machine a value's low bytes are its narrower forms.
fn to_jni(value: &JavaValue) -> jvalue {
    match value {
        JavaValue::Number(number) => jvalue { j: number.bits() as i64 },
        JavaValue::Reference(object) => jvalue { l: object.as_ref().map(Object::raw).unwrap_or_default().cast() },
    }
}

impl<'e> Env<'e> {
    fn value(self, value: JValueOwned<'e>) -> JavaValue<'e> {
        match value {
            JValueOwned::Bool(value) => JavaValue::int(value.into()),
            JValueOwned::Byte(value) => JavaValue::int(value.into()),
            JValueOwned::Char(value) => JavaValue::int(value.into()),
            JValueOwned::Short(value) => JavaValue::int(value.into()),
            JValueOwned::Int(value) => JavaValue::int(value),
            JValueOwned::Long(value) => JavaValue::long(value),
            JValueOwned::Float(value) => JavaValue::Number(Number::Float(value)),
            JValueOwned::Double(value) => JavaValue::Number(Number::Double(value)),
            JValueOwned::Object(object) => JavaValue::Reference(self.local(object.into_raw().cast())),
            JValueOwned::Void => JavaValue::Reference(None),
        }
    }

    /// Raw, since a launch reads each input so, and the crate's checks make a small one some 3% slower.
    pub(super) fn get_field(self, receiver: Receiver<'_, 'e>, MemberId(id): MemberId, kind: Kind) -> JavaValue<'e> {
        // SAFETY: the field is of this kind and belongs to the receiver.
        unsafe {
            match receiver {
                Receiver::Class(class) => by_kind!(self, kind, [
                    GetStaticBooleanField GetStaticByteField GetStaticCharField GetStaticShortField GetStaticIntField
                    GetStaticLongField GetStaticFloatField GetStaticDoubleField GetStaticObjectField
                ], class.raw(), id as _),
                Receiver::Object(object) | Receiver::Exactly(object, _) => by_kind!(self, kind, [
                    GetBooleanField GetByteField GetCharField GetShortField GetIntField
                    GetLongField GetFloatField GetDoubleField GetObjectField
                ], object.raw(), id as _),
            }
        }
    }

    /// A void method gives null.
    pub(super) fn call(
        self,
        receiver: Receiver<'_, 'e>,
        MemberId(id): MemberId,
        result: Option<Kind>,
        args: &[JavaValue<'e>],
    ) -> Result<JavaValue<'e>, Thrown<'e>> {
        let (args, of) = (Vec::from_iter(args.iter().map(to_jni)), return_type(result));
        // SAFETY: the method belongs to the receiver, and takes and returns these kinds.
        let returned = self.attempt(|jni| unsafe {
            Ok(match (receiver, result) {
                (Receiver::Class(class), _) => {
                    let id = JStaticMethodID::from_raw(id as _);
                    self.value(jni.call_static_method_unchecked(class.as_class(), id, of, &args)?)
                }
                (Receiver::Object(it), _) => {
                    self.value(jni.call_method_unchecked(it.as_object(), JMethodID::from_raw(id as _), of, &args)?)
                }
                // Raw, since the crate has no calls without dispatch.
                (Receiver::Exactly(it, class), Some(kind)) => by_kind!(self, kind, [
                    CallNonvirtualBooleanMethodA CallNonvirtualByteMethodA CallNonvirtualCharMethodA
                    CallNonvirtualShortMethodA CallNonvirtualIntMethodA CallNonvirtualLongMethodA
                    CallNonvirtualFloatMethodA CallNonvirtualDoubleMethodA CallNonvirtualObjectMethodA
                ], it.raw(), class.raw(), id as _, args.as_ptr().cast()),
                (Receiver::Exactly(it, class), None) => {
                    raw!(self, CallNonvirtualVoidMethodA, it.raw(), class.raw(), id as _, args.as_ptr().cast());
                    JavaValue::Reference(None)
                }
            })
        })?;
        if let Receiver::Exactly(..) = receiver { self.checked(returned) } else { Ok(returned) }
    }

    /// Finds a method or, if the descriptor is not a method's, a field. This initialises the class.
    pub(super) fn initialize_member(
        self,
        class: &Object<'e>,
        name: &str,
        descriptor: &str,
        is_static: bool,
    ) -> Result<MemberId, Thrown<'e>> {
        self.attempt(|jni| {
            Ok(MemberId(match (descriptor.starts_with('('), is_static) {
                (true, true) => jni.get_static_method_id(class.as_class(), name, descriptor)?.into_raw() as usize,
                (true, false) => jni.get_method_id(class.as_class(), name, descriptor)?.into_raw() as usize,
                (false, true) => jni.get_static_field_id(class.as_class(), name, descriptor)?.into_raw() as usize,
                (false, false) => jni.get_field_id(class.as_class(), name, descriptor)?.into_raw() as usize,
            }))
        })
    }

    /// The `java.lang.reflect.Field`. This loads the field's type, and initialises nothing.
    pub(super) fn reflect_field(
        self,
        class: &Object<'e>,
        field: MemberId,
        is_static: bool,
    ) -> Result<Option<Object<'e>>, Thrown<'e>> {
        // SAFETY: the class declares the field. The call is raw since the crate lacks it.
        self.checked(self.local(unsafe { raw!(self, ToReflectedField, class.raw(), field.0 as _, is_static.into()) }))
    }

    /// What `new` does: it initialises the class, and runs no constructor.
    pub fn allocate(self, class: &Object<'e>) -> Result<Object<'e>, Thrown<'e>> {
        self.make(|jni| jni.alloc_object(class.as_class()))
    }
}
