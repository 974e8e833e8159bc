//! Optimisations of Java-level IR that serve every device. `pipeline` puts them in order.
//!
//! Each pass opens with an example in the IR's text form, less its types and whatever else is beside the point.

pub mod bounds_checks;
pub mod cast_parameters;
pub mod cold_blocks;
pub mod dce;
pub mod guard_hoisting;
pub mod gvn;
pub mod identities;
pub mod invariant_loads;
pub mod jump_threading;
pub mod loops;
pub mod range_propagation;
pub mod restarts;
pub mod rewrite;
pub mod simplify_cfg;
pub mod snapshots;
pub mod trivial_parameters;

pub use loops::safepoints::TripCounts;
