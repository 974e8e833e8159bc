//! The loops of a nest, and sets of them.

use std::ops::{BitAnd, BitOr, Sub};

use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Axis(u32);
entity_impl!(Axis, "axis");

/// Sets are ordered so that each comes after its subsets, and after any set of loops that are all further out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Axes(u32);

impl Axis {
    pub const OUTERMOST: Axis = Axis(0);
}

impl Axes {
    pub const NONE: Axes = Axes(0);

    pub fn contains(self, axis: Axis) -> bool {
        self.meets(axis.into())
    }

    pub fn meets(self, other: Axes) -> bool {
        self & other != Axes::NONE
    }

    pub fn is_subset(self, other: Axes) -> bool {
        self - other == Axes::NONE
    }

    /// From the outside in.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Axis> {
        (0..u32::BITS - self.0.leading_zeros()).map(Axis).filter(move |&axis| self.contains(axis))
    }
}

impl From<Axis> for Axes {
    fn from(axis: Axis) -> Axes {
        Axes(1 << axis.0)
    }
}

impl<T: Into<Axes>> FromIterator<T> for Axes {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Axes {
        parts.into_iter().fold(Axes::NONE, |all, part| all | part.into())
    }
}

impl BitOr for Axes {
    type Output = Axes;

    fn bitor(self, other: Axes) -> Axes {
        Axes(self.0 | other.0)
    }
}

impl BitAnd for Axes {
    type Output = Axes;

    fn bitand(self, other: Axes) -> Axes {
        Axes(self.0 & other.0)
    }
}

impl Sub for Axes {
    type Output = Axes;

    fn sub(self, other: Axes) -> Axes {
        Axes(self.0 & !other.0)
    }
}
