//! Transformations of the IR, one to a file. `compile` calls them in order.

mod booleans;
mod branches;
mod columns;
mod combiners;
mod dead_code;
mod hoist;
mod loop_form;
mod lower;
mod parameters;
mod polls;
mod redundancy;
mod relocation;
mod restarts;
mod rewrite;
mod sites;
mod threads;
mod vectorize;
mod versioning;
mod warps;

pub use booleans::mask_boolean_stores;
pub use branches::simplify_branches;
pub use columns::assign_columns;
pub use combiners::extract_combiner;
pub use dead_code::remove_dead_code;
pub use hoist::hoist_invariants;
pub use loop_form::{close_loops, normalize_loops};
pub use lower::lower;
pub use parameters::remove_trivial_parameters;
pub use polls::{Trips, mark_long_loops};
pub use redundancy::remove_redundancy;
pub use relocation::relocate_pointers;
pub use restarts::mark_restarts;
pub use threads::{Threaded, assign_to_threads};
pub use vectorize::{Remark, SlowAccess, Vectorized, vectorize};
pub use versioning::version_loops;
