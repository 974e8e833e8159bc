//! The calls to `dev.sunda.internal.memory.Leases`, which keeps memory outside the Java heap from being freed.

use std::sync::OnceLock;

use super::members::MemberId;
use super::upcalls::Upcall;
use super::{Env, Object, Receiver, Thrown};
use crate::bytecode::{Kind, names};

struct Methods {
    take: Upcall,
    end: Upcall,
    may_be_mapped: MemberId,
    is_recalled: MemberId,
}

static METHODS: OnceLock<Methods> = OnceLock::new();

/// While this lives, the memory of a direct buffer or a native segment stays where it is. To drop it calls Java.
pub struct Lease<'e> {
    /// Memory that has no arena lasts as long as this is reachable.
    view: Object<'e>,
    /// `None` if it has no arena that another thread could close, and no file.
    held: Option<Object<'e>>,
    methods: &'static Methods,
}

impl<'e> Lease<'e> {
    /// `None` if this thread may not use the view: its arena is closed, or is confined to another.
    pub fn take(env: Env<'e>, view: &Object<'e>) -> Result<Option<Lease<'e>>, Thrown<'e>> {
        let methods = match METHODS.get() {
            Some(known) => known,
            None => {
                let find = |name, descriptor| Upcall::find(env, names::LEASES, name, descriptor);
                let take = find("take", "(Ljava/lang/Object;)Ljava/lang/Object;")?;
                let end = find("end", "(Ljava/lang/Object;)V")?;
                let held = env.find_class(names::LEASES_HELD)?;
                let may_be_mapped = env.initialize_member(&held, "mayBeMapped", "Z", false)?;
                let is_recalled = env.initialize_member(&held, "isRecalled", "Z", false)?;
                METHODS.get_or_init(|| Methods { take, end, may_be_mapped, is_recalled })
            }
        };
        let taken = methods.take.call(env, &[view.into()])?.and_then(|result| result.object().cloned());
        Ok(taken.map(|taken| Lease { view: view.clone(), held: (!taken.is(view)).then_some(taken), methods }))
    }

    /// Whether another thread's `close()` is waiting for this to end.
    pub fn is_recalled(&self) -> bool {
        self.held.as_ref().is_some_and(|held| is_set(held, self.methods.is_recalled))
    }

    /// False if its memory is known to be no file's.
    pub fn may_be_mapped(&self) -> bool {
        self.held.as_ref().is_some_and(|held| is_set(held, self.methods.may_be_mapped))
    }
}

impl<'e> Drop for Lease<'e> {
    fn drop(&mut self) {
        // The JVM reports an earlier item's fault in a mapped file late, perhaps here. To end a lease twice is
        // harmless.
        let fails = |held: &Object<'e>| (0..2).all(|_| self.methods.end.call(self.view.env(), &[held.into()]).is_err());
        if self.held.as_ref().is_some_and(fails) {
            log::warn!("an arena could not be released after a launch, and so cannot be closed");
        }
    }
}

fn is_set(held: &Object, flag: MemberId) -> bool {
    held.env().get_field(Receiver::Object(held), flag, Kind::Boolean).number().bits() != 0
}
