//! Fills the fields of an object whose constructor ran on a device.
//!
//! Some are final, and JNI's setters are not to be used on those (JEP 500). So every store goes through the JDK's
//! internal `Unsafe`, as those of the JDK's own deserialisation do.

use std::sync::OnceLock;

use jvmti_bindings::mutf8;

use super::classes::Declared;
use super::members::MemberId;
use super::{Env, JavaValue, Object, Receiver, Retained, Thrown};
use crate::bytecode::{Kind, Number, names};

const SETTERS: [(Kind, &str, &str); 9] = [
    (Kind::Boolean, "putBoolean", "Z"),
    (Kind::Byte, "putByte", "B"),
    (Kind::Char, "putChar", "C"),
    (Kind::Short, "putShort", "S"),
    (Kind::Int, "putInt", "I"),
    (Kind::Long, "putLong", "J"),
    (Kind::Float, "putFloat", "F"),
    (Kind::Double, "putDouble", "D"),
    (Kind::Reference, "putReference", "Ljava/lang/Object;"),
];

struct Setters {
    receiver: Retained,
    methods: Vec<(Kind, MemberId)>,
}

fn setters(env: Env) -> Result<&'static Setters, Thrown> {
    static FOUND: OnceLock<Setters> = OnceLock::new();
    if let Some(known) = FOUND.get() {
        return Ok(known);
    }
    let receiver = env.call_static(c"jdk/internal/misc/Unsafe", "getUnsafe", "()Ljdk/internal/misc/Unsafe;", &[])?;
    let receiver = receiver.as_ref().and_then(JavaValue::object).expect("there is one");
    let find = |(kind, name, of)| {
        Ok((kind, env.initialize_member(&receiver.class(), name, &format!("(Ljava/lang/Object;J{of})V"), false)?))
    };
    let methods = SETTERS.into_iter().map(find).collect::<Result<_, _>>()?;
    Ok(FOUND.get_or_init(|| Setters { receiver: receiver.retain(false), methods }))
}

/// Where an instance field is in its object.
#[derive(Clone, Copy)]
pub struct Offset(i64);

impl Offset {
    pub fn of<'e>(owner: &Object<'e>, field: &Declared) -> Result<Offset, Thrown<'e>> {
        let env = owner.env();
        let string = |text| env.string(&mutf8::encode(text));
        let args = [owner.into(), (&string(&field.name)?).into(), (&string(&field.descriptor)?).into()];
        let descriptor = "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
        let offset = env.call_static(names::FIELDS, "offsetOf", descriptor, &args)?;
        Ok(Offset(offset.expect("it is not void").number().bits() as i64))
    }

    /// The holder must have the field, which is of this kind.
    pub fn store<'e>(self, holder: &Object<'e>, kind: Kind, value: &JavaValue<'e>) -> Result<(), Thrown<'e>> {
        let env = holder.env();
        let Setters { receiver, methods } = setters(env)?;
        let (_, method) = methods.iter().find(|(each, _)| *each == kind).expect("every kind has a setter");
        let receiver = receiver.get(env).expect("it is held strongly");
        let args = [holder.into(), JavaValue::Number(Number::Long(self.0)), value.clone()];
        env.call(Receiver::Object(&receiver), *method, None, &args).map(drop)
    }
}
