//! The names of types and of atomic operations that PTX and HSAIL have in common.

use crate::ir::{Element, Op, Scalar, Update};

/// The type with which a value is computed. Each language has a name of its own for a `condition`.
pub fn number(scalar: Scalar, condition: &'static str) -> &'static str {
    match scalar {
        Scalar::Bool => condition,
        Scalar::I32 | Scalar::Ref => "s32",
        Scalar::I64 | Scalar::Ptr => "s64",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
    }
}

pub fn stored(element: Element) -> String {
    let letter = if element == Element::U16 { "u" } else { &number(element.scalar(), "")[..1] };
    format!("{letter}{}", element.bytes() * 8)
}

/// An atomic operation, and the first letter of its type.
pub fn atomic(update: Update) -> (String, char) {
    match update.combiner() {
        Some(op) => (Op::Binary(op).to_string(), 's'),
        None => (if update == Update::Exchange { "exch" } else { "cas" }.into(), 'b'),
    }
}
