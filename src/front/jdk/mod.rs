//! The JDK methods that are not compiled from their own bytecode.

pub mod atomics;
pub mod concatenation;
pub mod generators;
pub mod intrinsics;
pub mod maths;
pub mod natives;
