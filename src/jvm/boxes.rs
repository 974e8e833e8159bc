//! The values inside `Integer` and its kin.

use super::{Object, Receiver, Thrown};
use crate::bytecode::{Kind, Number};

/// The classes in `java.lang`, each with the descriptor of its field `value`.
const NAMES: [&str; 8] = ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"];
const DESCRIPTORS: [&str; 8] = ["Z", "B", "C", "S", "I", "J", "F", "D"];

impl<'e> Object<'e> {
    /// `None` if this is not a box.
    pub fn unbox(&self) -> Result<Option<(Kind, Number)>, Thrown<'e>> {
        let (env, name) = (self.env(), self.class_name());
        let found = NAMES.into_iter().zip(DESCRIPTORS).find(|(each, _)| name.strip_prefix("java.lang.") == Some(each));
        let Some((descriptor, Ok(kind))) = found.map(|(_, it)| (it, Kind::of(it))) else { return Ok(None) };
        let field = env.initialize_member(&self.class(), "value", descriptor, false)?;
        Ok(Some((kind, env.get_field(Receiver::Object(self), field, kind).number())))
    }
}
