//! Analyses of Java-level IR. None changes the function, and each holds only until a pass does.

mod aliases;
mod array_uses;
mod divergence;
mod evolution;
mod footprint;
mod indirect_loads;
mod induction;
mod interval;
mod launch_invariants;
mod loops;
mod points_to;
mod ranges;
mod slice;
mod specialization;
mod store_dependence;
mod termination;
mod uniformity;
mod vector_width;

pub use aliases::Aliases;
pub use array_uses::{ArrayUse, Uses, origins, place_of};
pub use divergence::{Divergence, Node};
pub use evolution::{AddRec, Evolution, constant_step, polynomials, step_operands};
pub use footprint::{Footprint, Place};
pub use indirect_loads::index_into_far_table;
pub use induction::{ExitTest, InductionVariable};
pub use interval::Interval;
pub use launch_invariants::LaunchInvariants;
pub use loops::{Loop, Loops, stored_elements};
pub use points_to::{Zones, as_access, is_fresh};
pub use ranges::Ranges;
pub use slice::backward_slice;
pub use specialization::Specialization;
pub use store_dependence::stores_depend_on;
pub use termination::limits_by_loop;
pub use uniformity::{Grouping, RowWidth, Shape, Shapes};
pub use vector_width::{Width, choose_lanes};
