//! The values inside `Integer` and its kin.

use super::{Object, Receiver, Thrown};
use crate::bytecode::{Kind, Number};

/// Each class in `java.lang`, and the name and the descriptor of the method that unboxes it.
const BOXES: [(&str, Kind, &str, &str); 8] = [
    ("Boolean", Kind::Boolean, "booleanValue", "()Z"),
    ("Byte", Kind::Byte, "byteValue", "()B"),
    ("Character", Kind::Char, "charValue", "()C"),
    ("Short", Kind::Short, "shortValue", "()S"),
    ("Integer", Kind::Int, "intValue", "()I"),
    ("Long", Kind::Long, "longValue", "()J"),
    ("Float", Kind::Float, "floatValue", "()F"),
    ("Double", Kind::Double, "doubleValue", "()D"),
];

impl<'e> Object<'e> {
    /// `None` if this is not a box.
    pub fn unbox(&self) -> Result<Option<(Kind, Number)>, Thrown<'e>> {
        let (env, class, name) = (self.env(), self.class(), self.class_name());
        let found = BOXES.iter().find(|(simple_name, ..)| name.strip_prefix("java.lang.") == Some(simple_name));
        let Some(&(_, kind, method, descriptor)) = found else { return Ok(None) };
        let method = env.initialize_member(&class, method, descriptor, false)?;
        Ok(env.call(Receiver::Exactly(self, &class), method, Some(kind), &[])?.map(|value| (kind, value.number())))
    }
}
