//! The kernels of `PtxBackend` and `HsailBackend`, which callers know by handles.

mod arrays;
mod buffer;
mod foreign;
mod handles;
pub mod hsail;
mod method;
pub mod ptx;

pub use buffer::{Arguments, Layout, ResultType};
pub use method::MethodKernel;

use crate::jvm::{Env, Object, Thrown};

pub enum Outcome<'e> {
    /// With zeros above a narrow result, and 0 for none.
    Bits(u64),
    Reference(Option<Object<'e>>),
}

pub fn illegal(env: Env, message: String) -> Thrown {
    env.exception(c"java/lang/IllegalArgumentException", &message)
}
