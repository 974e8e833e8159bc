//! The simulator against NVIDIA's compiler, assembler and header, against recordings, and against its own rules.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "nearly every line here calls the C API")]

mod compiled_c;
mod driver_rules;
mod header;
mod instructions;
mod kernel_faults;
mod recordings;
mod refusals;
mod streams;
mod support;
