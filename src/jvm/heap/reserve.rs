//! The calls to `dev.sunda.internal.Reserve`.

use crate::bytecode::names;
use crate::jvm::upcalls::Upcall;
use crate::jvm::{Env, Object, Thrown};

static FIND: Upcall = Upcall::new(names::RESERVE, "find", "()Ldev/sunda/internal/Reserve;");
static RELEASE: Upcall = Upcall::new(names::RESERVE, "release", "(Ldev/sunda/internal/Reserve;)V");

/// Room on the heap that no other thread can take while this lives.
#[derive(Default)]
pub struct Reserve<'e>(Option<Object<'e>>);

impl<'e> Reserve<'e> {
    /// `None` if the heap is nearly full.
    pub fn find(env: Env<'e>) -> Result<Option<Self>, Thrown<'e>> {
        RELEASE.find(env)?;
        Ok(FIND.call(env, &[])?.object().map(|reserve| Reserve(Some(reserve.clone()))))
    }

    /// If `work` throws, as it does when the heap is full, it is called once more with the reserve released.
    pub fn backing<T>(&self, mut work: impl FnMut() -> Result<T, Thrown<'e>>) -> Result<T, Thrown<'e>> {
        match (work(), &self.0) {
            (Err(_), Some(reserve)) => RELEASE.call(reserve.env(), &[reserve.into()]).and_then(|_| work()),
            (outcome, _) => outcome,
        }
    }
}
