//! Sunda's compiler and runtime, loaded into a JVM. `docs/internals/architecture.md` describes the rooms.

pub mod abi;
pub mod analysis;
pub mod back;
pub mod bytecode;
pub mod compile;
pub mod device;
pub mod front;
pub mod ir;
mod jni;
mod jvm;
pub mod passes;
mod runtime;
