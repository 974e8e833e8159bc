//! How a launch fails, and what becomes of a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::device;
use crate::jvm::{Body, Thrown};
use crate::pipeline;

/// Why a launch did not end normally.
pub enum Failure<'e> {
    /// An item's exception, or the JVM's own.
    Thrown(Thrown<'e>),
    /// The message of an `OffloadException`.
    Offload(String),
}

impl Failure<'_> {
    pub fn not_compiled(body: &Body, cause: &pipeline::Error) -> Self {
        let subject = if let Body::Lambda(_) = body { "the lambda".into() } else { body.name() };
        Failure::Offload(format!("{subject} does not compile, because {cause}"))
    }
}

impl<'e> From<Thrown<'e>> for Failure<'e> {
    fn from(thrown: Thrown<'e>) -> Self {
        Failure::Thrown(thrown)
    }
}

impl From<device::Error> for Failure<'_> {
    fn from(error: device::Error) -> Self {
        Failure::Offload(error.0)
    }
}

/// Turns a panic of the compiler's into an error, so that the body can still run on the JVM.
pub fn guarded<T>(step: impl FnOnce() -> Result<T, pipeline::Error>) -> Result<T, pipeline::Error> {
    catch_unwind(AssertUnwindSafe(step))
        .unwrap_or_else(|panic| Err(pipeline::Error::Bug(describe_panic(&*panic).into())))
}

pub fn describe_panic(panic: &(dyn std::any::Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
