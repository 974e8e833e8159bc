//! The memory outside the heap that a launch has borrowed: its leases on arenas, and its aliases of mapped files.

use std::ops::Range;
use std::sync::Arc;

use super::{Marshalled, Unfit};
use crate::bytecode::names;
use crate::device::files::{self, Alias, Refusal};
use crate::jvm::{Env, Lease, Object, Pins, Thrown};

#[derive(Default)]
pub struct Loans<'e> {
    /// Each with its view.
    leases: Vec<(Lease<'e>, Object<'e>)>,
    /// Each with whether the kernel writes it.
    files: Vec<(Arc<Alias>, bool)>,
}

impl<'e> Loans<'e> {
    /// `None` if this thread may not use the view, and otherwise whether its memory may be a file's.
    pub fn lease(&mut self, env: Env<'e>, view: &Object<'e>) -> Result<Option<bool>, Unfit<'e>> {
        match Lease::take(env, view) {
            Ok(lease) => Ok(lease.map(|lease| (lease.may_be_mapped(), self.leases.push((lease, view.clone()))).0)),
            Err(thrown) if thrown.is_a(c"java/lang/LinkageError") => {
                Err(refuse("memory whose arena cannot be held open on this JDK"))
            }
            Err(thrown) => Err(thrown.into()),
        }
    }

    /// Where a device is to find the memory, which leased views cover. `None` if it is of a file that has faulted.
    pub fn place(
        &mut self,
        env: Env<'e>,
        view: &Object<'e>,
        memory: Range<usize>,
        may_be_mapped: bool,
        is_written: bool,
    ) -> Result<Option<usize>, Unfit<'e>> {
        files::check_mapped(&memory).map_err(refuse)?;
        if !may_be_mapped {
            return Ok(Some(memory.start));
        }
        // The JVM's checker, whose pins are copies, reports a handler that is not the JVM's own.
        let may_catch = !Pins::are_copies(env)?;
        let Some(alias) = files::alias(view.identity_hash(), &memory, may_catch).map_err(refuse)? else {
            return Ok(Some(memory.start));
        };
        // Kernels take different addresses for different memory.
        if self.files.iter().any(|(other, is_also_written)| (is_written || *is_also_written) && alias.overlaps(other)) {
            return Err(refuse("two mappings of the same part of a file, and writes to one"));
        }
        let address = alias.is_whole().then(|| alias.address());
        self.files.extend(address.map(|_| (alias, is_written)));
        Ok(address)
    }

    /// Whether some items may have read zeros in place of a file, or lost their stores to it. It does not call the JVM.
    pub fn has_faulted(&self) -> bool {
        self.files.iter().any(|(alias, _)| alias.has_faulted())
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// Whether another thread is waiting to close an arena.
    pub fn is_recalled(&self) -> bool {
        self.leases.iter().any(|(lease, _)| lease.is_recalled())
    }
}

impl<'e> Marshalled<'e> {
    /// Whether another thread could close the arena of one of its views.
    pub fn has_closable_arena(&self) -> Result<bool, Thrown<'e>> {
        for (_, view) in &self.loans.borrow().leases {
            let answer =
                self.env().call_static(names::LEASES, "isClosable", "(Ljava/lang/Object;)Z", &[view.into()])?;
            if answer.number().bits() != 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn refuse<'e>(what: Refusal) -> Unfit<'e> {
    Unfit::TooLarge(format!("it uses {what}"))
}
