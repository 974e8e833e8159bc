//! A strict stand-in for NVIDIA's driver, which executes PTX text. `docs/internals/simulator.md` says what it checks.
//!
//! It is written from the PTX ISA and `cuda.h`, and shares no code with Sunda, so that the two share no mistake.

mod block;
pub mod constants;
mod driver;
#[allow(unsafe_code)]
pub mod exports;
mod failure;
mod machine;
mod ptx;
#[allow(unsafe_code)]
mod region;
mod shared;
mod spaces;
