//! The calls to `dev.sunda.internal.memory.Leases`, which keeps memory outside the Java heap from being freed.

use once_cell::race::OnceBox;

use super::members::MemberId;
use super::upcalls::Upcall;
use super::{Env, Object, Receiver, Thrown};
use crate::bytecode::{Kind, names};

static TAKE: Upcall = Upcall::new(names::LEASES, "take", "(Ljava/lang/Object;)Ljava/lang/Object;");
static END: Upcall = Upcall::new(names::LEASES, "end", "(Ljava/lang/Object;)V");

/// Those of `Leases.Held`.
struct Flags {
    may_be_mapped: MemberId,
    is_recalled: MemberId,
}

/// While this lives, the memory of a direct buffer or a native segment stays where it is. To drop it calls Java.
pub struct Lease<'e> {
    /// Memory that has no arena lasts as long as this is reachable.
    view: Object<'e>,
    /// `None` if it has no arena that another thread could close, and no file.
    held: Option<Object<'e>>,
    flags: &'static Flags,
}

impl<'e> Lease<'e> {
    /// `None` if this thread may not use the view: its arena is closed, or is confined to another.
    pub fn take(env: Env<'e>, view: &Object<'e>) -> Result<Option<Lease<'e>>, Thrown<'e>> {
        static FLAGS: OnceBox<Flags> = OnceBox::new();
        let flags = FLAGS.get_or_try_init(|| {
            let find = |name| env.initialize_member(&env.find_class(names::LEASES_HELD)?, name, "Z", false);
            Ok(Box::new(Flags { may_be_mapped: find("mayBeMapped")?, is_recalled: find("isRecalled")? }))
        })?;
        let taken = TAKE.call(env, &[view.into()])?.object().cloned();
        Ok(taken.map(|taken| Lease { view: view.clone(), held: (!taken.is(view)).then_some(taken), flags }))
    }

    /// Whether another thread's `close()` is waiting for this to end.
    pub fn is_recalled(&self) -> bool {
        self.held.as_ref().is_some_and(|held| is_set(held, self.flags.is_recalled))
    }

    /// False if its memory is known to be no file's.
    pub fn may_be_mapped(&self) -> bool {
        self.held.as_ref().is_some_and(|held| is_set(held, self.flags.may_be_mapped))
    }
}

impl<'e> Drop for Lease<'e> {
    fn drop(&mut self) {
        // The JVM reports an earlier item's fault in a mapped file late, perhaps here. To end a lease twice is
        // harmless.
        let fails = |held: &Object<'e>| (0..2).all(|_| END.call(self.view.env(), &[held.into()]).is_err());
        if self.held.as_ref().is_some_and(fails) {
            log::warn!("an arena could not be released after a launch, and so cannot be closed");
        }
    }
}

fn is_set(held: &Object, flag: MemberId) -> bool {
    held.env().get_field(Receiver::Object(held), flag, Kind::Boolean).number().bits() != 0
}
