//! Sunda's compiler and runtime, loaded into a JVM. `docs/internals/architecture.md` describes the rooms.

pub mod abi;
pub mod analysis;
pub mod bytecode;
pub mod device;
pub mod front;
pub mod ir;
mod jni;
mod jvm;
pub mod lower;
pub mod opt;
pub mod pipeline;
mod runtime;
pub mod target;
