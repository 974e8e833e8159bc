//! Optimisations of Java-level IR that serve every device. `pipeline` puts them in order.
//!
//! Each pass opens with an example in the IR's text form, less its types and whatever else is beside the point.

mod bounds_checks;
mod cold_blocks;
mod dce;
mod guard_hoisting;
mod gvn;
mod identities;
mod invariant_loads;
pub(crate) mod loops;
mod range_propagation;
pub(crate) mod restarts;
pub(crate) mod rewrite;
mod simplify_cfg;
mod trivial_parameters;

pub use bounds_checks::eliminate_bounds_checks;
pub use cold_blocks::mark_cold_blocks;
pub use dce::eliminate_dead_code;
pub use guard_hoisting::{HoistedGuards, hoist_guards};
pub use gvn::number_values;
pub use identities::skip_identities;
pub use invariant_loads::mark_invariant_loads;
pub use loops::form::{form_lcssa, simplify_loops};
pub use loops::licm::hoist_loop_invariants;
pub use loops::safepoints::{TripCounts, place_safepoints};
pub use loops::scalar_promotion::promote_scalar;
pub use loops::unroll::{FixedLoop, unroll_loops};
pub use loops::versioning::version_loops;
pub use range_propagation::propagate_ranges;
pub use restarts::mark_restarts;
pub use simplify_cfg::simplify_cfg;
pub use trivial_parameters::remove_trivial_parameters;
