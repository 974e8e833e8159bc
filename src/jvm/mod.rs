//! The live JVM: references, calls and pins through JNI, and classes through JVMTI.
//!
//! The functions here are safe on the understanding that a field, method or array is used with the type that the JVM
//! gave for it, which is what verified bytecode does.
#![allow(unsafe_code)]

/// Calls a function of the JNI table, and not the `jni` crate. Each use says why.
macro_rules! raw {
    ($env:expr, $function:ident $(, $arg:expr)*) => {
        ((**$env.raw()).$function)($env.raw() $(, $arg)*)
    };
}

mod arrays;
mod body;
mod boxes;
mod callee;
mod class_files;
mod classes;
mod env;
mod handlers;
mod heap;
mod leases;
mod lookup;
mod maths;
mod members;
mod pins;
mod program;
mod stalls;
mod stores;
mod upcalls;
mod walker;

pub use body::{Body, Call};
pub use callee::{Callee, Parameter};
pub use env::{Env, JavaValue, Object, Retained, Thrown};
pub use heap::{Blocks, Heap, Reserve, Roots, Tenured};
pub use leases::Lease;
pub use maths::MathCode;
use members::Receiver;
pub use pins::{PinRequest, Pins};
pub use program::{Defined, LiveProgram, Symbols, watch_for_stack_walkers};
pub use upcalls::{initialize, with_thread_env};
pub use walker::{Limits, Walk, Walked, WalkedArray, Walker};
