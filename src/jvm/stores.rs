//! Fills the fields of an object whose constructor ran on a device.
//!
//! Some are final, and JNI's setters are not to be used on those (JEP 500). So every store goes through the JDK's
//! internal `Unsafe`, as those of the JDK's own deserialisation do.

use once_cell::race::OnceBox;

use super::classes::Declared;
use super::members::MemberId;
use super::{Env, JavaValue, Object, Receiver, Retained, Thrown};
use crate::bytecode::{Kind, names};

/// By kind: the end of each setter's name, and its last parameter.
const NAMES: [&str; 9] = ["Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Reference"];
const TYPES: [&str; 9] = ["Z", "B", "C", "S", "I", "J", "F", "D", "Ljava/lang/Object;"];

/// The `Unsafe`, and its setters by kind.
fn setters(env: Env) -> Result<&'static (Retained, Vec<MemberId>), Thrown> {
    static FOUND: OnceBox<(Retained, Vec<MemberId>)> = OnceBox::new();
    FOUND.get_or_try_init(|| {
        let the = env.call_static(c"jdk/internal/misc/Unsafe", "getUnsafe", "()Ljdk/internal/misc/Unsafe;", &[])?;
        let the = the.object().expect("there is one");
        let find = |(name, of)| {
            env.initialize_member(&the.class(), &format!("put{name}"), &format!("(Ljava/lang/Object;J{of})V"), false)
        };
        Ok(Box::new((the.retain(false), NAMES.iter().zip(TYPES).map(find).collect::<Result<_, _>>()?)))
    })
}

/// Where a field is in its object.
#[derive(Clone, Copy)]
pub struct Offset(pub i64);

impl Offset {
    pub fn of<'e>(owner: &Object<'e>, field: &Declared) -> Result<Offset, Thrown<'e>> {
        let env = owner.env();
        let args = [owner.into(), env.string(&field.name)?.into(), env.string(&field.descriptor)?.into()];
        let descriptor = "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
        Ok(Offset(env.call_static(names::FIELDS, "offsetOf", descriptor, &args)?.number().bits() as i64))
    }

    /// The holder must have the field, which is of this kind.
    pub fn store<'e>(self, holder: &Object<'e>, kind: Kind, value: &JavaValue<'e>) -> Result<(), Thrown<'e>> {
        let env = holder.env();
        let (receiver, methods) = setters(env)?;
        let args = [holder.into(), JavaValue::long(self.0), value.clone()];
        env.call(Receiver::Object(&receiver.for_good(env)), methods[kind as usize], None, &args).map(drop)
    }
}
