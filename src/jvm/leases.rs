//! The calls to `dev.sunda.internal.heap.Leases`, which keeps memory outside the Java heap from being freed.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

use super::members::MemberId;
use super::upcalls::Upcall;
use super::{Env, Object, Receiver, Thrown};
use crate::bytecode::Kind;

struct Methods {
    take: Upcall,
    end: Upcall,
    is_mapped: MemberId,
}

static METHODS: OnceLock<Methods> = OnceLock::new();

/// While this lives, the memory of a direct buffer or a native segment stays where it is. To drop it calls Java.
pub struct Lease<'e> {
    /// Memory that has no arena lasts as long as this is reachable.
    view: Object<'e>,
    /// `None` if it has neither an arena nor a file.
    held: Option<Object<'e>>,
    methods: &'static Methods,
}

impl<'e> Lease<'e> {
    /// `None` if this thread may not use the view: its arena is closed, or is confined to another.
    pub fn take(env: Env<'e>, view: &Object<'e>) -> Result<Option<Lease<'e>>, Thrown<'e>> {
        let methods = match METHODS.get() {
            Some(known) => known,
            None => {
                let find = |name, descriptor| Upcall::find(env, c"dev/sunda/internal/heap/Leases", name, descriptor);
                let take = find("take", "(Ljava/lang/Object;)Ljava/lang/Object;")?;
                let end = find("end", "(Ljava/lang/Object;)V")?;
                let held = env.find_class(c"dev/sunda/internal/heap/Leases$Held")?;
                let is_mapped = env.initialize_member(&held, "isMapped", "Z", false)?;
                METHODS.get_or_init(|| Methods { take, end, is_mapped })
            }
        };
        let taken = methods.take.call(env, &[view.into()])?.and_then(|result| result.object().cloned());
        Ok(taken.map(|taken| Lease { view: view.clone(), held: (!taken.is(view)).then_some(taken), methods }))
    }

    /// False if the view is of a file that has been cut short of this address, where an access would end the process.
    pub fn reaches(&self, address: u64) -> bool {
        static MEMORY: OnceLock<Option<File>> = OnceLock::new();
        let is_mapped = |held: &Object<'e>| {
            held.env().get_field(Receiver::Object(held), self.methods.is_mapped, Kind::Boolean).number().bits() != 0
        };
        // Read through this file, such memory gives an error and no signal.
        !self.held.as_ref().is_some_and(is_mapped)
            || (MEMORY.get_or_init(|| File::open("/proc/self/mem").ok()).as_ref())
                .is_none_or(|memory| memory.read_exact_at(&mut [0], address).is_ok())
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if self.held.as_ref().is_some_and(|held| self.methods.end.call(self.view.env(), &[held.into()]).is_err()) {
            log::warn!("an arena could not be released after a launch, and so cannot be closed");
        }
    }
}
