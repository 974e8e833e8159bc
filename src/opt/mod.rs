//! Optimisations of Java-level IR that serve every device. `pipeline` puts them in order.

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

pub use cold_blocks::mark_rare_arms;
pub use dce::remove_dead_code;
pub use guard_hoisting::{Premises, assume_premises};
pub use gvn::remove_redundancy;
pub use identities::skip_identities;
pub use invariant_loads::mark_unwritten;
pub use loops::form::{close_loops, normalize_loops};
pub use loops::licm::hoist_invariants;
pub use loops::safepoints::{Trips, mark_long_loops};
pub use loops::scalar_promotion::promote_element;
pub use loops::unroll::{FixedLoop, unroll_loops};
pub use loops::versioning::version_loops;
pub use range_propagation::apply_facts;
pub use restarts::mark_restarts;
pub use simplify_cfg::simplify_branches;
pub use trivial_parameters::remove_trivial_parameters;
