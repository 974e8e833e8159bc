//! Loop transformations.

pub mod clone;
pub mod exit_merging;
mod expand;
pub mod form;
pub mod licm;
pub mod safepoints;
pub mod scalar_promotion;
pub mod unroll;
pub mod versioning;
