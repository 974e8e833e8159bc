//! The names of types that PTX and HSAIL have in common.

use crate::ir::{Element, Scalar};

pub fn number(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => unreachable!("each language has a name of its own for a condition"),
        Scalar::I32 | Scalar::Ref => "s32",
        Scalar::I64 | Scalar::Ptr => "s64",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
    }
}

pub fn stored(element: Element) -> &'static str {
    match element {
        Element::I8 => "s8",
        Element::I16 => "s16",
        Element::U16 => "u16",
        wide => number(wide.scalar()),
    }
}
