//! Loop transformations.

pub(crate) mod clone;
mod expand;
pub(crate) mod form;
pub(crate) mod licm;
pub(crate) mod safepoints;
pub(crate) mod scalar_promotion;
pub(crate) mod unroll;
pub(crate) mod versioning;
