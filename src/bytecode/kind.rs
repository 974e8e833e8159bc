//! Java's types as the JVM sees them, and the descriptors that spell them.

use super::Malformed;

/// The type of a field, parameter or array element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// The kind that a field descriptor such as `I` or `[[F` names.
    pub fn of(descriptor: &str) -> Result<Kind, Malformed> {
        use Kind::*;
        let first = descriptor.chars().next().map(|letter| if letter == '[' { 'L' } else { letter });
        let mut kinds = [Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference].into_iter();
        kinds.find(|kind| Some(kind.letter()) == first).ok_or(Malformed("a type descriptor is not valid"))
    }

    /// The numeric kind that a word such as `Int` names, as it does within the JDK's names.
    pub fn named(word: &str) -> Option<Kind> {
        Kind::of(if word == "Long" { "J" } else { word }).ok().filter(|kind| format!("{kind:?}") == word)
    }

    /// How its descriptor begins.
    pub fn letter(self) -> char {
        b"ZBCSIJFDL"[self as usize].into()
    }

    /// The size of an array element. A reference counts as a handle.
    pub fn bytes(self) -> usize {
        match self {
            Kind::Boolean | Kind::Byte => 1,
            Kind::Char | Kind::Short => 2,
            Kind::Int | Kind::Float | Kind::Reference => 4,
            Kind::Long | Kind::Double => 8,
        }
    }

    /// Whether a value takes two local or stack slots.
    pub fn is_wide(self) -> bool {
        matches!(self, Kind::Long | Kind::Double)
    }

    pub fn slots(self) -> usize {
        1 + usize::from(self.is_wide())
    }
}

/// A method descriptor, less its class names. The receiver is not among the parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<Kind>,
    pub result: Option<Kind>,
}

impl Signature {
    pub fn parse(descriptor: &str) -> Result<Signature, Malformed> {
        const INVALID: Malformed = Malformed("a method descriptor is not valid");
        let mut rest = descriptor.strip_prefix('(').ok_or(INVALID)?;
        let mut parameters = Vec::new();
        while !rest.starts_with(')') {
            parameters.push(Kind::of(rest)?);
            let element = rest.trim_start_matches('[');
            let length = if element.starts_with('L') { element.find(';').ok_or(INVALID)? + 1 } else { 1 };
            rest = element.get(length..).ok_or(INVALID)?;
        }
        let result = if rest == ")V" { None } else { Some(Kind::of(&rest[1..])?) };
        Ok(Signature { parameters, result })
    }

    /// The stack slots that the parameters take.
    pub fn slots(&self) -> usize {
        self.parameters.iter().map(|kind| kind.slots()).sum()
    }
}

/// The classes that a field's or a method's descriptor names, those of arrays' elements included.
pub fn named_classes(descriptor: &str) -> impl Iterator<Item = &str> {
    descriptor.split_terminator(';').filter_map(|part| Some(part.split_once('L')?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_name_may_hold_a_bracket() {
        let signature = Signature::parse("(J[[La)b;[DZ)F").unwrap();
        assert_eq!(signature.parameters, [Kind::Long, Kind::Reference, Kind::Reference, Kind::Boolean]);
        assert_eq!((signature.result, signature.slots()), (Some(Kind::Float), 5));
    }

    #[test]
    fn broken_descriptors_are_errors() {
        for descriptor in ["", "I", "(", "(I", "(L)V", "([", "()", "([é)V"] {
            assert!(Signature::parse(descriptor).is_err(), "{descriptor}");
        }
    }
}
