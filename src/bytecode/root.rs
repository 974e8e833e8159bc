//! The method that each item runs, and where its arguments come from.

use super::{ClassId, Kind, MethodId, ObjectId};

/// An axis of a grid of items. The item at `(x, y, z)` is number `x + extent_x * (y + extent_y * z)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];
}

pub struct Root {
    pub method: MethodId,
    /// The receiver, which is not null in any launch, or `None` for a static method.
    pub receiver: Option<Sample>,
    pub arguments: Vec<Argument>,
    /// The number of items along each axis in the launch at hand, or `None` if every launch has one dimension.
    pub extents: Option<[i32; 3]>,
}

pub enum Argument {
    /// An int: the item's index on this axis.
    Index(Axis),
    Number(Kind),
    /// The item's element of an array of this descriptor, which every launch makes long enough.
    Element(String),
    Reference {
        descriptor: String,
        sample: Sample,
    },
}

/// What is known of a reference that each launch supplies.
#[derive(Clone, Copy)]
pub enum Sample {
    /// Its value in the launch at hand.
    Object(ObjectId),
    /// It is null, or there is no launch yet. Later ones will probably pass exactly this class.
    Class(ClassId),
    Unknown,
}
