//! Why a kernel has no code for a launch.

use crate::front::Refusal;
use crate::ir::Invalid;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The lambda is beyond what Sunda compiles.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Its objects are more than a launch can marshal.
    #[error("{0}")]
    TooLarge(String),
    /// It is a stream's, and might behave otherwise than under the JDK.
    #[error("{0}")]
    InDoubt(String),
    /// Nothing is wrong with the body, but this launch may not wait for its code.
    #[error("its kernel is still being compiled")]
    Unready,
    /// Nor is anything here, but a trial has lost.
    #[error("its trial has run out of time")]
    Overdue,
    /// Nor here, since garbage counts too, and the next launch may find it collected.
    #[error("it stores references, and the Java heap is nearly full")]
    HeapIsFull,
    /// Nor here, since the caller can offer the items again, to one thread at a time.
    #[error("the JVM might have to finish an item before the next stage has seen the lower ones")]
    OutOfTurn,
    #[error("of a bug in Sunda: {0}")]
    Bug(String),
    #[error("the device failed: {0}")]
    Device(String),
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Error {
        Error::Bug(invalid.to_string())
    }
}
