//! The calls to `dev.sunda.internal.heap.Survivors`, which gives the heap what a kernel left in its nursery.

use super::Reserve;
use crate::abi::nursery::Survivors;
use crate::bytecode::names;
use crate::jvm::upcalls::Upcall;
use crate::jvm::{Env, JavaValue, Object, Thrown};

static OF: Upcall = Upcall::new(
    names::SURVIVORS,
    "of",
    "([Ljava/lang/Object;[I[Ljava/lang/Object;JJ)Ldev/sunda/internal/heap/Survivors;",
);
static STORE: Upcall = Upcall::new(names::SURVIVORS, "store", "(Ldev/sunda/internal/heap/Survivors;JI)V");
static OBJECT: Upcall =
    Upcall::new(names::SURVIVORS, "object", "(Ldev/sunda/internal/heap/Survivors;I)Ljava/lang/Object;");

/// The survivors of one slice, whose stores have been made.
pub struct Tenured<'e> {
    /// Java reads and marks them where they are.
    survivors: Survivors,
    roots: Object<'e>,
    /// `None` if there are only roots.
    java: Option<Object<'e>>,
}

impl<'e> Tenured<'e> {
    /// Makes the logged stores. `roots` holds the survivors' old objects. `classes` and `plan` are as Java takes them.
    pub fn new(
        env: Env<'e>,
        mut survivors: Survivors,
        roots: Object<'e>,
        classes: &[Option<&Object<'e>>],
        plan: &[i32],
        reserve: &Reserve<'e>,
    ) -> Result<Self, Thrown<'e>> {
        if survivors.words.is_empty() && survivors.stores.is_empty() {
            return Ok(Tenured { survivors, roots, java: None });
        }
        let Survivors { words, shadows, stores, .. } = &mut survivors;
        let addresses = [words.as_mut_ptr() as i64, shadows.as_ptr() as i64].map(JavaValue::long);
        let java = reserve.backing(|| {
            let arrays = [env.object_array(classes)?, env.int_array(plan)?, roots.clone()].map(JavaValue::from);
            OF.object(env, &[&arrays[..], &addresses].concat())
        })?;
        let (first, count) = (JavaValue::long(stores.as_ptr() as i64), JavaValue::int(stores.len() as i32));
        let arguments = [(&java).into(), first, count];
        reserve.backing(|| STORE.call(env, &arguments))?;
        Ok(Tenured { survivors, roots, java: Some(java) })
    }

    /// The same reference always gives the same object.
    pub fn object(&self, reference: u32) -> Result<Option<Object<'e>>, Thrown<'e>> {
        match (reference, &self.java) {
            (0, _) => Ok(None),
            (_, None) => self.roots.reference_at(reference as i32 / 2 - 1),
            (_, Some(java)) => OBJECT.object(java.env(), &[java.into(), JavaValue::int(reference as i32)]).map(Some),
        }
    }

    /// The first words of a new `long[]`, and their shadows.
    pub fn longs(&self, reference: u32, count: usize) -> (&[u64], &[u32]) {
        let first = reference as usize / 2 + crate::abi::nursery::HEADER_WORDS as usize;
        (&self.survivors.words[first..][..count], &self.survivors.shadows[first..][..count])
    }
}
