//! Facts about Java-level IR. Each is a snapshot, and none changes the function.

mod aliases;
mod arrays;
mod counters;
mod divergence;
mod facts;
mod fixed;
mod footprint;
mod interval;
mod loops;
mod ranges;
mod shapes;
mod sums;
mod width;
mod zones;

pub use aliases::{Aliases, place_of};
pub use arrays::{ArrayUse, Uses, origins};
pub use counters::Counter;
pub use divergence::{Divergence, Node};
pub use facts::Facts;
pub use fixed::Fixed;
pub use footprint::{Footprint, Place};
pub use interval::Interval;
pub use loops::{Loop, Loops, stored_elements};
pub use ranges::Ranges;
pub use shapes::{Grouping, RowWidth, Shape, Shapes, combine_strides};
pub use sums::Sum;
pub use width::{Width, choose_lanes};
pub use zones::{Zones, as_access, is_fresh};
