//! Lowering that every device shares: objects to arrays, reductions to combiners, Java's arithmetic to a machine's.

pub mod booleans;
pub mod deopt_sites;
mod division;
pub mod halves;
mod heap;
pub mod machine;
pub mod objects;
pub mod reductions;
pub mod scratch;
