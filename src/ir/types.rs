//! The types of values and of memory.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    I32,
    I64,
    F32,
    F64,
    /// An index into the launch's table of objects. Zero is null.
    Ref,
    Ptr,
}

impl Scalar {
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Scalar::I32 | Scalar::I64)
    }

    pub fn bits(self) -> u32 {
        match self {
            Scalar::Bool => 1,
            Scalar::I32 | Scalar::F32 | Scalar::Ref => 32,
            Scalar::I64 | Scalar::F64 | Scalar::Ptr => 64,
        }
    }

    /// The number for which the bits of a float or a double stand.
    pub fn float(self, bits: u64) -> f64 {
        if self == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The integer type of the same size.
    pub fn as_integer(self) -> Scalar {
        if self.bits() == 64 { Scalar::I64 } else { Scalar::I32 }
    }
}

/// One scalar, or one for each of the function's lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub is_vector: bool,
}

impl Type {
    pub fn vector(scalar: Scalar) -> Type {
        Type { scalar, is_vector: true }
    }

    /// Another scalar in as many lanes.
    pub fn with(self, scalar: Scalar) -> Type {
        Type { scalar, ..self }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type { scalar, is_vector: false }
    }
}

/// How a value lies in memory. Java arrays of different elements never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Element {
    I8,
    I16,
    U16,
    I32,
    I64,
    F32,
    F64,
    Ref,
    /// A reference on the Java heap, in one of HotSpot's two forms. It is loaded as `ir::heap` says, and never stored.
    Oop,
    CompressedOop,
    Ptr,
}

impl Element {
    pub const COUNT: usize = Element::Ptr as usize + 1;

    /// The type of a loaded element: narrow ones are extended to `I32`.
    pub fn scalar(self) -> Scalar {
        match self {
            Element::I8 | Element::I16 | Element::U16 | Element::I32 => Scalar::I32,
            Element::I64 => Scalar::I64,
            Element::F32 => Scalar::F32,
            Element::F64 => Scalar::F64,
            Element::Ref => Scalar::Ref,
            Element::Oop | Element::CompressedOop | Element::Ptr => Scalar::Ptr,
        }
    }

    /// The element that holds a whole value of this type, which is not `Bool`.
    pub fn holding(scalar: Scalar) -> Element {
        let whole = [Element::I32, Element::I64, Element::F32, Element::F64, Element::Ref, Element::Ptr];
        whole.into_iter().find(|element| element.scalar() == scalar).expect("a condition has no form in memory")
    }

    pub fn bytes(self) -> u32 {
        match self {
            Element::I8 => 1,
            Element::I16 | Element::U16 => 2,
            Element::CompressedOop => 4,
            wide => wide.scalar().bits() / 8,
        }
    }

    pub fn is_narrow(self) -> bool {
        self.bytes() < 4
    }
}
