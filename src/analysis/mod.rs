//! Facts about Java-level IR. Each is a snapshot, and none changes the function.

mod affine;
mod aliases;
mod array_uses;
mod divergence;
mod footprint;
mod indirect_loads;
mod induction;
mod interval;
mod launch_invariants;
mod loops;
mod points_to;
mod ranges;
mod specialization;
mod uniformity;
mod vector_width;

pub use affine::Sum;
pub use aliases::{Aliases, place_of};
pub use array_uses::{ArrayUse, Uses, origins};
pub use divergence::{Divergence, Node};
pub use footprint::{Footprint, Place};
pub use indirect_loads::index_into_far_table;
pub use induction::InductionVariable;
pub use interval::Interval;
pub use launch_invariants::LaunchInvariants;
pub use loops::{Loop, Loops, stored_elements};
pub use points_to::{Zones, as_access, is_fresh};
pub use ranges::Ranges;
pub use specialization::Specialization;
pub use uniformity::{Grouping, RowWidth, Shape, Shapes, combine_strides};
pub use vector_width::{Width, choose_lanes};
