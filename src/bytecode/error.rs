//! Why bytecode cannot be read.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unreadable bytecode: {0}")]
pub struct Malformed(pub &'static str);

pub const TOO_SHORT: Malformed = Malformed("it ends too soon");

impl From<bytes::TryGetError> for Malformed {
    fn from(_: bytes::TryGetError) -> Self {
        TOO_SHORT
    }
}
