//! Facts about Java-level IR. Each is a snapshot, and none changes the function.

mod arrays;
mod counters;
mod divergence;
mod facts;
mod footprint;
mod interval;
mod loops;
mod ranges;
mod shapes;
mod width;
mod zones;

pub use arrays::{ArrayUse, Uses, origins};
pub use counters::Counter;
pub use divergence::{Divergence, Node};
pub use facts::Facts;
pub use footprint::{Footprint, Place};
pub use interval::Interval;
pub use loops::{Loop, Loops, stored_elements};
pub use ranges::Ranges;
pub use shapes::{Grouping, RowWidth, Shape, Shapes, combine_strides};
pub use width::choose_lanes;
pub use zones::{Zones, as_access, is_fresh};
