//! The calls to `dev.sunda.internal.heap.Leases`, which keeps memory outside the Java heap from being freed.

use std::sync::OnceLock;

use super::upcalls::Upcall;
use super::{Env, Object, Thrown};

struct Methods {
    take: Upcall,
    end: Upcall,
}

static METHODS: OnceLock<Methods> = OnceLock::new();

/// While this lives, the memory of a direct buffer or a native segment stays where it is. To drop it calls Java.
pub struct Lease<'e> {
    /// Memory that has no arena lasts as long as this is reachable.
    view: Object<'e>,
    session: Object<'e>,
    methods: &'static Methods,
}

impl<'e> Lease<'e> {
    /// `None` if this thread may not use the view: its arena is closed, or is confined to another.
    pub fn take(env: Env<'e>, view: &Object<'e>) -> Result<Option<Lease<'e>>, Thrown<'e>> {
        let methods = match METHODS.get() {
            Some(known) => known,
            None => {
                let find = |name, descriptor| Upcall::find(env, c"dev/sunda/internal/heap/Leases", name, descriptor);
                let take = find("take", "(Ljava/lang/Object;)Ljava/lang/Runnable;")?;
                let end = find("end", "(Ljava/lang/Runnable;)V")?;
                METHODS.get_or_init(|| Methods { take, end })
            }
        };
        let session = methods.take.call(env, &[view.into()])?.and_then(|result| result.object().cloned());
        Ok(session.map(|session| Lease { view: view.clone(), session, methods }))
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if self.methods.end.call(self.view.env(), &[(&self.session).into()]).is_err() {
            log::warn!("an arena could not be released after a launch, and so cannot be closed");
        }
    }
}
