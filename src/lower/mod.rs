//! Lowering that every device shares: objects to arrays, reductions to combiners, Java's arithmetic to a machine's.

mod booleans;
pub(crate) mod deopt_sites;
mod division;
pub(crate) mod machine;
mod objects;
mod reductions;

pub use booleans::mask_boolean_stores;
pub use machine::lower;
pub use objects::lower_objects;
pub use reductions::{check_operator, extract_combiner};
