//! Why a call or a kernel failed.

use crate::constants::{CUDA_ERROR_INVALID_VALUE, Status};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    /// What the caller did wrong. A correct program can meet the failures that have none, such as a full card.
    pub violation: Option<Box<str>>,
}

impl From<Status> for Failure {
    fn from(status: Status) -> Failure {
        Failure { status, violation: None }
    }
}

impl Failure {
    pub fn within(self, place: &str) -> Failure {
        Failure { status: self.status, violation: self.violation.map(|what| format!("{place}: {what}").into()) }
    }
}

#[cold]
pub fn violation(status: Status, what: impl Into<String>) -> Failure {
    Failure { status, violation: Some(what.into().into()) }
}

/// `otherwise` says what is wrong with an argument if the condition is false.
pub fn require(condition: bool, otherwise: &str) -> Outcome {
    if condition { Ok(()) } else { Err(violation(CUDA_ERROR_INVALID_VALUE, otherwise)) }
}
